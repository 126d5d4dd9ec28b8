//! The LASSO at one penalty, and the search for the penalty that leaves a given count.
//!
//! Penalties are held as thresholds on a loading, lambda / 2N. At 1 or more nothing is left.

use faer::Mat;

use super::alternate::Solution;

use super::engine::Engine;
use super::loadings::Rule;
use super::search::{Found, search};

use crate::{Exec, Result};

/// How often a search over penalties starts again after a multi-start has found a lower loss.
pub const RETRACES: usize = 4;

/// A LASSO solution with its threshold.
pub struct Shrunk {
    pub found: Found,
    pub threshold: f64,
}

/// The multi-start solution at one threshold.
pub fn at(engine: &Engine, threshold: f64, given: &[Mat<f64>], exec: Exec) -> Result<Shrunk> {
    let problem = engine.problem(Rule::Shrink(threshold), false);
    Ok(Shrunk {
        found: search(problem, &engine.starts, given, exec)?,
        threshold,
    })
}

pub fn warm(
    engine: &Engine,
    threshold: f64,
    start: &Mat<f64>,
    tolerance: f64,
    exec: Exec,
) -> Result<Solution> {
    let problem = engine.problem(Rule::Shrink(threshold), false);
    problem.solver(exec).run(start.clone(), tolerance)
}

/// Whether a multi-start found a real improvement on the merit `value` of a warm start.
pub fn improves(shrunk: &Shrunk, value: f64) -> bool {
    shrunk.found.best.merit.value > value * (1.0 + 1e-4)
}

/// The binary-search oracle. The count can skip `target`; then the nearest one is returned.
///
/// `guide` is a cardinality solution with about that count.
pub fn leaving(engine: &Engine, target: usize, guide: &Mat<f64>, exec: Exec) -> Result<Shrunk> {
    let sizes = guide
        .col_iter()
        .flat_map(|column| column.iter().map(|p| p.abs()));
    let smallest = sizes.filter(|&size| size > 0.0).fold(1.0, f64::min);
    // Shrinking a factor's other loadings lowers its weakest, so the threshold lies a little below.
    let mut anchor = at(engine, 0.85 * smallest, std::slice::from_ref(guide), exec)?;
    let miss = |shrunk: &Shrunk| shrunk.found.best.merit.nonzero.abs_diff(target);
    let mut nearest: Option<Shrunk> = None;
    for _ in 0..RETRACES {
        if miss(&anchor) == 0 {
            return Ok(anchor);
        }
        let (threshold, best) = bisect(engine, target, anchor.threshold, anchor.found.best, exec)?;
        anchor = at(
            engine,
            threshold,
            std::slice::from_ref(&best.loadings),
            exec,
        )?;
        let settled = !improves(&anchor, best.merit.value);
        let candidate = Shrunk {
            found: Found {
                best,
                ..anchor.found
            },
            threshold,
        };
        if nearest
            .as_ref()
            .is_none_or(|nearest| miss(&candidate) <= miss(nearest))
        {
            nearest = Some(candidate);
        }
        if settled {
            break;
        }
    }
    Ok(nearest.expect("the search ran"))
}

/// Narrows a bracket of thresholds, warm-starting from its denser end where there is one.
fn bisect(
    engine: &Engine,
    target: usize,
    mut threshold: f64,
    mut solution: Solution,
    exec: Exec,
) -> Result<(f64, Solution)> {
    let cells = solution.loadings.nrows() * solution.loadings.ncols();
    let (mut low, mut high) = ((0.0, cells), (1.0, 0));
    let mut start = solution.loadings.clone();
    let mut nearest = (threshold, solution.clone());
    for step in 0..60 {
        let count = solution.merit.nonzero;
        let rank = |count: usize| (count.abs_diff(target), count < target);
        if rank(count) <= rank(nearest.1.merit.nonzero) {
            nearest = (threshold, solution.clone());
        }
        if count > target || low.0 == 0.0 {
            start = solution.loadings;
        }
        if count > target && low.0 == 0.0 {
            // Loadings leave at a higher penalty than they enter, so the way down is no guide.
            high = (1.0, 0);
        }
        *(if count > target { &mut low } else { &mut high }) = (threshold, count);
        if count == target || high.0 - low.0 < 1e-8 || (high.0 - low.0) * (cells as f64) < 1e-3 {
            break;
        }
        // Interpolation is quick where the count is smooth, and halving ends the search elsewhere.
        let share = (low.1 - target) as f64 / (low.1 - high.1) as f64;
        let share = if step % 3 == 2 && step > 4 {
            0.5
        } else {
            share.clamp(0.02, 0.98)
        };
        threshold = low.0 + share * (high.0 - low.0);
        exec.plan(1);
        solution = warm(engine, threshold, &start, engine.settings.tolerance, exec)?;
        exec.advance(1);
    }
    Ok(nearest)
}
