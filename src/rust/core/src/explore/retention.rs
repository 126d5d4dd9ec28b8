//! The number of factors: by the evidence, and by rules on the eigenvalues.

mod adequacy;
mod evidence;
mod levelled;
mod noise;
mod spectrum;

use std::collections::BTreeMap;

use crate::common::estimate::Order;
use crate::data::Source;
use crate::moments::Moments;
use crate::num::order::{largest, quantile};
use crate::{Exec, Result};
use adequacy::Adequacy;
use evidence::Candidate;
use levelled::{count_wide, levelled_tall};
use spectrum::{Origin, Spectrum};

/// An eigenvalue beats a reference by more than rounding error.
const MARGIN: f64 = 1e-9;
/// The criteria look at this many eigenvalues at least, and at `BEYOND` past the parallel analysis.
const SHOWN: usize = 15;
const BEYOND: usize = 5;
/// The seed of the noise behind the evidence, so that no seed changes a default fit.
const SAME_NOISE: u64 = 0;
/// Onatski's regression takes this many eigenvalues, and settles well within these rounds.
const SCREE_WINDOW: usize = 5;
const SCREE_ROUNDS: usize = 10;

pub struct Settings {
    /// The number of noise matrices in the parallel analysis.
    pub draws: usize,
    /// The share of them whose first eigenvalue a factor must beat.
    pub quantile: f64,
    /// Where the criteria that compare candidates stop looking. `None` takes it from the data.
    pub max_factors: Option<usize>,
}

/// Each criterion's number of factors. Those that compare neighbours need three eigenvalues.
pub struct Retention {
    pub eigenvalues: Vec<f64>,
    pub evidence: Evidence,
    pub parallel: Parallel,
    pub kaiser: usize,
    pub empirical_kaiser: usize,
    pub scree: Option<usize>,
    pub eigenvalue_ratio: Option<usize>,
    pub growth_ratio: Option<usize>,
    pub bai_ng: usize,
    /// The largest candidate of the last four.
    pub max_factors: usize,
}

/// What needs more than the eigenvalues. Only `factors` exists when J > N.
#[derive(Default)]
pub struct Evidence {
    pub factors: usize,
    /// The fits that were compared, by their number of factors.
    pub tried: BTreeMap<usize, Candidate>,
    pub adequacy: Option<Adequacy>,
}

/// A parallel analysis, with its references for the leading eigenvalues.
#[derive(Debug, Default, PartialEq)]
pub struct Parallel {
    pub factors: usize,
    pub mean: Vec<f64>,
    pub quantile: Vec<f64>,
    pub threshold: Vec<f64>,
}

pub fn retain(source: Source, settings: &Settings, seed: u64, exec: Exec) -> Result<Retention> {
    let (spectrum, origin) = Spectrum::of(source, exec)?;
    let (values, n, items) = (&spectrum.values, spectrum.n, spectrum.items);
    let (size, rest, floor) = (values.len(), spectrum.rest(), spectrum.floor());
    let parallel = parallel(&spectrum, settings, seed, exec)?;
    let evidence = weigh(source, &spectrum, origin, settings, exec)?;

    let usual = (size / 2).min(SHOWN.max(parallel.factors + BEYOND));
    let limit = settings.max_factors.unwrap_or(usual);
    let limit = limit.min(size.saturating_sub(2));

    let edge = (1.0 + (items * spectrum.noise.inflation / n).sqrt()).powi(2);
    let above = |reference: &dyn Fn(usize) -> f64| {
        let beats = |&k: &usize| values[k] > reference(k) + MARGIN;
        (0..size).take_while(beats).count()
    };
    let growth = |k: usize| (rest[k - 1] / rest[k]).ln();
    let penalty = (n + items) / (n * items) * n.min(items).ln();
    let bai_ng = |k: usize| -rest[k].ln() - penalty * k as f64;
    let ratio = |k: usize| values[k - 1] / values[k].max(floor);
    let fewest = parallel.factors.min(1);
    Ok(Retention {
        eigenvalues: values.clone(),
        evidence,
        parallel,
        kaiser: above(&|_| 1.0),
        // Braeken and van Assen (2017), with missing cells counted against the sample size.
        empirical_kaiser: above(&|k| (edge * rest[k] / (items - k as f64)).max(1.0)),
        scree: (limit > 0).then(|| scree(values, fewest, limit)),
        // Ahn and Horenstein (2013).
        eigenvalue_ratio: largest((1..=limit).rev(), ratio),
        growth_ratio: largest((1..=limit).rev(), |k| growth(k) / growth(k + 1)),
        // IC_p2 of Bai and Ng (2002).
        bai_ng: largest((0..=limit).rev(), bai_ng).unwrap_or(0),
        max_factors: limit,
    })
}

/// Parallel analysis says whether there is any factor, and gives a guess at how many.
fn weigh(
    source: Source,
    spectrum: &Spectrum,
    origin: Origin,
    settings: &Settings,
    exec: Exec,
) -> Result<Evidence> {
    let count = |spectrum: &Spectrum| Ok(parallel(spectrum, settings, SAME_NOISE, exec)?.factors);
    if let Origin::Products(products) = origin {
        let factors = count_wide(spectrum, products.as_ref(), count, exec)?;
        return Ok(Evidence {
            factors,
            ..Evidence::default()
        });
    }
    let guess = count(spectrum)?;
    let mut found = Evidence {
        factors: guess,
        ..Evidence::default()
    };
    let gaps = matches!(origin, Origin::Uneven { gaps: true });
    let mut moments = match origin {
        _ if spectrum.items > spectrum.n => return Ok(found),
        Origin::Moments(moments) => moments,
        _ => Moments::estimate(source, guess + 1, Order::BySize, exec)?,
    };
    found.adequacy = Adequacy::of(&moments.covariance);
    if found.adequacy.is_none() && moments.covariance.negative_eigenvalue(exec)?.is_some() {
        moments.covariance = moments.covariance.smoothed()?;
    }
    if let Some(levelled) = levelled_tall(source, spectrum, &moments.scaling, exec)? {
        found.factors = guess.min(count(&levelled)?);
    }
    // A factor needs two variables.
    let most = (moments.items() / 2).min(settings.max_factors.unwrap_or(usize::MAX));
    if found.factors > 0 {
        (found.factors, found.tried) = evidence::count(&moments, found.factors, most, exec)?;
    }
    // A spare factor is free to invent the correlations of pairs that no row has. So a factor stands
    // only if it is found again when the missing cells follow a model without it.
    while gaps && found.factors > 1 {
        let moments = Moments::estimate(source, found.factors - 1, Order::BySize, exec)?;
        let fewer = evidence::count(&moments, found.factors - 1, most, exec)?;
        if fewer.0 >= found.factors {
            break;
        }
        (found.factors, found.tried) = fewer;
    }
    Ok(found)
}

/// Horn's parallel analysis: factor k must beat the mean of the k-th eigenvalue of noise.
///
/// That alone finds a factor in half of all noise, and spare ones after any weak factor. So it must
/// also beat the quantile of the first eigenvalue of noise, scaled to the variance and dimensions
/// that the earlier factors leave.
fn parallel(spectrum: &Spectrum, settings: &Settings, seed: u64, exec: Exec) -> Result<Parallel> {
    let (size, rest) = (spectrum.values.len(), spectrum.rest());
    let long = spectrum.items.max(spectrum.n - 1.0);
    // The Marchenko-Pastur edge of what k factors leave.
    let edge = |k: usize| {
        let (short, long) = ((size - k) as f64, long - k as f64);
        rest[k] / short * (1.0 + (short / long).sqrt()).powi(2)
    };
    let draws = spectrum.noise.draw(settings.draws, seed, exec)?;
    let mut out = Parallel::default();
    for k in 0..size.min(draws.size()) {
        // The references past the choice are for the reader.
        if k >= SHOWN.max(out.factors + BEYOND + 1) {
            break;
        }
        let mut noise = draws.eigenvalues(k, exec)?;
        let mean = noise.iter().sum::<f64>() / noise.len() as f64;
        out.mean.push(mean);
        noise.sort_unstable_by(f64::total_cmp);
        out.quantile.push(quantile(&noise, settings.quantile));
        let threshold = mean.max(out.quantile[0] * edge(k) / edge(0));
        out.threshold.push(threshold);
        if out.factors == k && spectrum.values[k] > threshold {
            out.factors += 1;
        }
    }
    Ok(out)
}

/// The scree test as Onatski (2010) made it a rule: the last drop that is twice as steep as the
/// scree after it, where eigenvalue k + 1 of noise falls with k^(2/3).
///
/// A smooth fall has no such drop even when it starts far above noise, and then gets `fewest`.
fn scree(values: &[f64], fewest: usize, limit: usize) -> usize {
    let mut factors = limit;
    for _ in 0..SCREE_ROUNDS {
        let window = factors..values.len().min(factors + SCREE_WINDOW);
        let x = |k: usize| (k as f64).powf(2.0 / 3.0);
        let centre = window.clone().map(x).sum::<f64>() / window.len() as f64;
        let moment = |y: &dyn Fn(usize) -> f64| -> f64 {
            window.clone().map(|k| (x(k) - centre) * y(k)).sum()
        };
        let steep = 2.0 * (moment(&|k| values[k]) / moment(&x)).abs() + MARGIN;
        let last_drop = (1..=limit).rfind(|&k| values[k - 1] - values[k] > steep);
        factors = last_drop.unwrap_or(fewest);
    }
    factors
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::common::{FactorModel, PhiStructure, simulate};
    use crate::exec::on_threads;

    #[test]
    fn every_criterion_finds_strong_factors_on_any_threads() {
        let retention = |threads| {
            on_threads(threads, |exec| {
                let loadings = Mat::from_fn(600, 3, |j, q| 0.9 * f64::from(j % 3 == q));
                let mut model =
                    FactorModel::uncorrelated_start(loadings.as_ref(), PhiStructure::Free);
                model.uniqueness.fill(0.2);
                let (_, data) = simulate::sample(&model, 1000, 1, exec)?;
                let settings = Settings {
                    draws: 100,
                    quantile: 0.99,
                    max_factors: None,
                };
                let (values, imputations) = (data.as_ref(), 1);
                retain(
                    Source::Rows {
                        values,
                        imputations,
                    },
                    &settings,
                    1,
                    exec,
                )
            })
            .unwrap()
        };
        let found = retention(1);
        let counts = [
            found.evidence.factors,
            found.kaiser,
            found.empirical_kaiser,
            found.bai_ng,
        ];
        assert_eq!((found.parallel.factors, counts), (3, [3; 4]));
        let compared = [found.scree, found.eigenvalue_ratio, found.growth_ratio];
        assert_eq!(compared, [Some(3); 3]);
        assert_eq!(retention(3).parallel, found.parallel);
    }
}
