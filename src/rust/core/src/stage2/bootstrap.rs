//! Both stages, repeated in resamples.

use faer::{Mat, MatRef};

use super::analysis::Analysis;
use super::columns::Columns;
use super::scores::Scores;
use super::{Design, Measurement, oblique};
use crate::data::resample::generator;
use crate::data::scaling::Scaling;
use crate::explore::Settings;
use crate::pipeline::bootstrap::{Population, Replicate};
use crate::{Error, Exec, Result};

pub struct Bootstrap<'a> {
    /// One for each imputation. The resamples take them in turn.
    pub populations: Vec<Population>,
    pub settings: &'a Settings,
    /// The loadings to which each resample's factors are matched.
    pub target: MatRef<'a, f64>,
    /// Its multipliers are the populations' columns after the items.
    pub design: Option<Design<'a>>,
    pub correct: bool,
    pub seed: u64,
}

pub struct Draw {
    /// The positions of the nonzero loadings, column by column, and their values.
    pub cells: Vec<usize>,
    pub loadings: Vec<f64>,
    pub congruence: Vec<f64>,
    /// Of the factors, or without the correction, of their scores.
    pub phi: Mat<f64>,
    pub paths: Option<Vec<f64>>,
}

impl Bootstrap<'_> {
    pub fn draw(&self, number: usize, exec: Exec) -> Result<Draw> {
        let mut rng = generator(self.seed, number);
        let data = self.populations[number % self.populations.len()].draw(&mut rng);
        let (items, multipliers) = data.split_at_col(self.target.nrows());
        let replicate = Replicate::new(items, self.settings, self.target, &mut rng, exec)?;
        let design = self.design.map(|design| Design {
            multipliers,
            ..design
        });
        let (phi, paths) = if self.correct {
            let paths = design.map(|design| self.corrected(&replicate, items, &design, exec));
            (replicate.fit.common.phi.clone(), paths)
        } else {
            let (scores, phi) = replicate.scores(items, exec)?;
            (
                phi,
                design.map(|design| uncorrected(scores.as_ref(), &design)),
            )
        };
        let all = replicate
            .fit
            .loadings
            .col_iter()
            .flat_map(|column| column.iter().copied());
        let (cells, loadings) = all.enumerate().filter(|&(_, value)| value != 0.0).unzip();
        Ok(Draw {
            cells,
            loadings,
            congruence: replicate.congruence,
            phi,
            paths: paths.transpose()?,
        })
    }

    fn corrected(
        &self,
        replicate: &Replicate,
        items: MatRef<f64>,
        design: &Design,
        exec: Exec,
    ) -> Result<Vec<f64>> {
        let mut common = replicate.fit.common.clone();
        if common.phi_structure == crate::common::PhiStructure::Identity {
            common = oblique(&replicate.sample, common, exec)?;
        }
        let model = Measurement::new(&replicate.sample.scaling, &common);
        estimate(items, model, design, |analysis| analysis.estimates())
    }
}

/// Takes each factor's scores for an item that has no error.
fn uncorrected(scores: MatRef<f64>, design: &Design) -> Result<Vec<f64>> {
    let factors = scores.ncols();
    let identity = Mat::identity(factors, factors);
    let model = Measurement {
        scaling: &Scaling {
            center: vec![0.0; factors],
            scale: vec![1.0; factors],
        },
        loadings: identity.as_ref(),
        uniqueness: &vec![1e-12; factors],
        phi: identity.as_ref(),
    };
    estimate(scores, model, design, |analysis| analysis.unscaled())
}

fn estimate(
    data: MatRef<f64>,
    model: Measurement,
    design: &Design,
    read: fn(&Analysis) -> Vec<f64>,
) -> Result<Vec<f64>> {
    let scores = Scores::new(data, model)?;
    let columns = Columns::new(&scores, design)?;
    let estimates = read(&Analysis::new(&columns, design.target, columns.damping())?);
    // Without some category only its own coefficient is lost, but without the reference category
    // all of them change their meaning.
    let mut terms = estimates.iter().zip(columns.values.col_iter());
    if terms.any(|(estimate, column)| estimate.is_nan() && column.norm_max() > 0.0) {
        return Err(Error::Estimation("The predictors are collinear.".into()));
    }
    Ok(estimates)
}

/// The standard deviation of the draws that are not NaN, and their percentile interval.
///
/// The quantile at p has rank p(n + 1), as is usual in the bootstrap: type 6 in R.
pub fn summarize(draws: impl Iterator<Item = f64>, level: f64) -> [f64; 3] {
    let mut sorted: Vec<f64> = draws.filter(|value| !value.is_nan()).collect();
    if sorted.len() < 2 {
        return [f64::NAN; 3];
    }
    sorted.sort_unstable_by(f64::total_cmp);
    let count = sorted.len() as f64;
    let mean = sorted.iter().sum::<f64>() / count;
    let squares: f64 = sorted.iter().map(|value| (value - mean).powi(2)).sum();
    let quantile = |p: f64| {
        let position = (p * (count + 1.0)).clamp(1.0, count) - 1.0;
        let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
        below + position.fract() * (above - below)
    };
    [
        (squares / (count - 1.0)).sqrt(),
        quantile(0.5 - level / 2.0),
        quantile(0.5 + level / 2.0),
    ]
}
