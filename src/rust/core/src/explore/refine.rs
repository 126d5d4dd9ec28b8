//! The refined method: a pattern re-tested under the common-factor model.

use faer::Mat;

use super::retest::{MAX_LOADING, Retest};
use super::settings::Settings;
use crate::common::estimate::{Limits, settle};
use crate::common::pattern::{Entry, keep_zeros, nonzero};
use crate::common::posterior::FLOOR;
use crate::common::{FactorModel, PhiStructure};
use crate::least_squares::alternate::Solution;
use crate::least_squares::engine::Engine;
use crate::least_squares::problem::Rule;
use crate::least_squares::scores::structure;
use crate::least_squares::starts::arrange;
use crate::num::order::descending;
use crate::num::simd::count_nonzero;
use crate::{Exec, Result};

/// A random start replaces the two planned ones only if its criterion is lower by this much. In a
/// small moments, the best of many close optima is more often wrong than the first.
const MARGIN: f64 = 10.0;

/// Re-tests the pattern from several starts, the first being `sparse`, the Index of Sparseness
/// solution. Returns the least-squares fit on the best pattern, and the estimates that chose it.
pub fn refine(
    engine: &Engine,
    settings: &Settings,
    sparse: &Mat<f64>,
    exec: Exec,
) -> Result<(Solution, FactorModel)> {
    let problem = engine.problem(Rule::UNPENALIZED, settings.phi_structure);
    let hard = settings.factors > 1 && engine.moments.items() < 100 * settings.factors;
    let runs = if hard { 6 } else { 2 };
    exec.plan(runs);
    let runs = exec.map(0..runs, |run| {
        let start = match run {
            0 => sparse.clone(),
            1 => one_per_row(engine, arrange(engine.starts.promax(), problem)),
            _ => {
                let structure = [PhiStructure::Identity, PhiStructure::Free][run % 4 / 2];
                let rough = engine.problem(Rule::Total(engine.moments.items()), structure);
                // The same starts under every seed keep the result the same too.
                let start = engine.starts.get(rough, run, 0, exec)?;
                one_per_row(engine, rough.solver(exec).run(start, 1e-4)?.loadings)
            }
        };
        let (common, criterion) = retest_from(engine, settings, start, exec)?;
        exec.advance(1);
        Ok((common, criterion + if run < 2 { 0.0 } else { MARGIN }))
    })?;
    let best = runs.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
    let mut common = best.expect("there are runs").0;
    fill_small_factors(engine, settings, &mut common.loadings, exec)?;
    Ok((
        fit_pattern(engine, settings, &common.loadings, exec)?,
        common,
    ))
}

/// The least-squares fit on the pattern of `start`, less the loadings that come out of range.
fn fit_pattern(
    engine: &Engine,
    settings: &Settings,
    start: &Mat<f64>,
    exec: Exec,
) -> Result<Solution> {
    let problem = engine.problem(Rule::UNPENALIZED, settings.phi_structure);
    let (mut loadings, mut tolerance) = (start.clone(), engine.budget.rough());
    loop {
        let mut solution = problem.refit(&loadings, tolerance, exec)?;
        if untangle(engine, settings, &mut solution.loadings) {
            // The solution has run astray, so the next fit starts from the beginning.
            loadings.copy_from(start);
            keep_zeros(&mut loadings, &solution.loadings);
            continue;
        }
        if !drop_small_loadings(engine, settings, &mut solution.loadings) {
            if tolerance == engine.budget.tolerance {
                return Ok(solution);
            }
            tolerance = engine.budget.tolerance;
        }
        loadings = solution.loadings;
    }
}

fn retest_from(
    engine: &Engine,
    settings: &Settings,
    mut start: Mat<f64>,
    exec: Exec,
) -> Result<(FactorModel, f64)> {
    let moments = engine.moments;
    fill_small_factors(engine, settings, &mut start, exec)?;
    // A loading within a standard error of `min_loading` is left to the evidence.
    let least = settings.min_loading - moments.n.sqrt().recip();
    // In a small sample a unique variance far below the others' is chance, and lets one variable
    // take over a factor. The floor fades as the sample grows.
    let model = |loadings: &Mat<f64>| {
        FactorModel::uncorrelated_start(loadings.as_ref(), settings.phi_structure)
    };
    let mut unique = model(&engine.starts.varimax).uniqueness;
    let place = (moments.items() / 10).min(2 * settings.factors);
    let low = *unique.select_nth_unstable_by(place, f64::total_cmp).1;
    let floor = FLOOR.max(low * f64::min(1.0, 150.0 / (100.0 + moments.n)));
    let mut retest = Retest::new(moments, &engine.pattern, settings.min_items, least, floor);
    // Thousands of variables never all settle: the factors keep turning for slighter and slighter gains.
    let limits = Limits {
        tolerance: (4e-6 * moments.items() as f64).clamp(0.002, 0.01) / moments.n,
        sweeps: engine.budget.max_iterations.min(100),
    };
    let mut common = model(&start);
    let (criterion, _) = settle(&moments.covariance, &mut common, &mut retest, limits, exec)?;
    // In a large sample a rotation can gain by lifting slight loadings over the minimum. So between
    // runs, a loading costs about what one of that size would gain.
    let surcharge = (moments.n * least.max(0.0).powi(2) - moments.n.ln()).max(0.0);
    let criterion = moments.n * criterion + surcharge * nonzero(&common.loadings) as f64;
    Ok((common, criterion))
}

/// Keeps each variable's free loadings, or else its largest.
fn one_per_row(engine: &Engine, mut loadings: Mat<f64>) -> Mat<f64> {
    let factors = loadings.ncols();
    for j in 0..loadings.nrows() {
        let is = |entry| move |q: &usize| engine.pattern.get(j, *q) == entry;
        let size = |q: &usize| loadings[(j, *q)].abs();
        let largest = (0..factors)
            .filter(is(Entry::Select))
            .max_by(|a, b| size(a).total_cmp(&size(b)));
        let kept = largest.filter(|_| !(0..factors).any(|q| is(Entry::Free)(&q)));
        for q in (0..factors).filter(|q| Some(*q) != kept && !is(Entry::Free)(q)) {
            loadings[(j, q)] = 0.0;
        }
    }
    loadings
}

fn size(loadings: &Mat<f64>, factor: usize) -> usize {
    count_nonzero(loadings.col_as_slice(factor))
}

/// Gives each factor `min_items` variables, from those that correlate most with it.
fn fill_small_factors(
    engine: &Engine,
    settings: &Settings,
    loadings: &mut Mat<f64>,
    exec: Exec,
) -> Result<()> {
    let (items, factors) = loadings.shape();
    let least = settings.min_items;
    if (0..factors).all(|q| size(loadings, q) >= least) {
        return Ok(());
    }
    let covariance = &engine.moments.covariance;
    let correlations = structure(covariance, loadings.as_ref(), exec)?;
    for q in 0..factors {
        let structure = correlations.col(q);
        let mut wanted = least.saturating_sub(size(loadings, q));
        for j in descending(if wanted > 0 { items } else { 0 }, |j| structure[j].abs()) {
            if wanted > 0 && loadings[(j, q)] == 0.0 && engine.pattern.get(j, q) != Entry::Zero {
                loadings[(j, q)] = 0.3_f64.copysign(structure[j]) * covariance.variance(j);
                wanted -= 1;
            }
        }
    }
    Ok(())
}

/// Zeroes the least selected loading of each variable that has an oversized one. Returns whether any.
fn untangle(engine: &Engine, settings: &Settings, loadings: &mut Mat<f64>) -> bool {
    let (items, factors) = loadings.shape();
    let mut sizes: Vec<usize> = (0..factors).map(|q| size(loadings, q)).collect();
    let mut dropped = false;
    for j in 0..items {
        let magnitude = |q: usize| loadings[(j, q)].abs();
        let spare = |&q: &usize| {
            magnitude(q) > 0.0
                && engine.pattern.get(j, q) == Entry::Select
                && sizes[q] > settings.min_items
        };
        if (0..factors).all(|q| magnitude(q) <= MAX_LOADING) {
            continue;
        }
        if let Some(q) = (0..factors)
            .filter(spare)
            .min_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b)))
        {
            (loadings[(j, q)], dropped) = (0.0, true);
            sizes[q] -= 1;
        }
    }
    dropped
}

/// Zeroes selected loadings under `min_loading`, as far as `min_items` allows. Returns whether any.
fn drop_small_loadings(engine: &Engine, settings: &Settings, loadings: &mut Mat<f64>) -> bool {
    let mut dropped = false;
    for q in 0..loadings.ncols() {
        let spare = size(loadings, q).saturating_sub(settings.min_items);
        let column = loadings.col_as_slice_mut(q);
        let is_small = |&j: &usize| {
            column[j] != 0.0
                && column[j].abs() < settings.min_loading
                && engine.pattern.get(j, q) == Entry::Select
        };
        let mut small: Vec<usize> = (0..column.len()).filter(is_small).collect();
        small.sort_by(|&a, &b| column[a].abs().total_cmp(&column[b].abs()));
        for &j in small.iter().take(spare) {
            column[j] = 0.0;
            dropped = true;
        }
    }
    dropped
}
