//! The LASSO at one penalty, and the search for the penalty that leaves a given count.
//!
//! Penalties are held as thresholds on a loading, lambda / 2N. At 1 or more nothing is left.

use faer::Mat;

use super::alternate::Solution;
use super::budget::Budget;
use super::engine::Engine;
use super::problem::{Problem, Rule};
use super::search::{Found, SAME, search};
use crate::common::PhiStructure;
use crate::{Exec, Result};

/// Shrinking a factor's other loadings lowers its weakest, so the threshold that keeps that one is
/// about this share of it.
const BELOW_WEAKEST: f64 = 0.85;
/// A bracket is closed when it is this narrow, or has this little chance to hold another count.
const NARROW: f64 = 1e-8;
const UNLIKELY: f64 = 1e-3;
const MAX_BISECTIONS: usize = 60;
/// An interpolation takes at least this share off the bracket.
const LEAST_CUT: f64 = 0.02;

/// The LASSO always has correlated factors.
pub fn problem<'a>(engine: &'a Engine, threshold: f64) -> Problem<'a> {
    engine.problem(Rule::Shrink(threshold), PhiStructure::Free)
}

/// The multi-start solution at one threshold.
pub fn at(engine: &Engine, threshold: f64, given: Option<&Mat<f64>>, exec: Exec) -> Result<Found> {
    let mut found = search(problem(engine, threshold), &engine.starts, given, exec)?;
    found.threshold = Some(threshold);
    Ok(found)
}

/// Whether a solution is a real improvement on a known one.
pub(super) fn improves(new: &Solution, known: &Solution) -> bool {
    new.objective.value > known.objective.value * (1.0 + SAME)
}

/// The binary-search oracle. The count can skip `target`; then the nearest one is returned.
///
/// `guide` is a cardinality solution with about that count.
pub fn leaving(engine: &Engine, target: usize, guide: &Mat<f64>, exec: Exec) -> Result<Found> {
    let sizes = guide
        .col_iter()
        .flat_map(|column| column.iter().map(|p| p.abs()));
    let mut threshold = BELOW_WEAKEST * sizes.filter(|&size| size > 0.0).fold(1.0, f64::min);
    let mut anchor = at(engine, threshold, Some(guide), exec)?;
    let miss = |found: &Found| found.best.objective.nonzero.abs_diff(target);
    let mut nearest: Option<Found> = None;
    for _ in 0..Budget::RETRACES {
        if miss(&anchor) == 0 {
            return Ok(anchor);
        }
        let best;
        (threshold, best) = bisect(engine, target, threshold, anchor.best, exec)?;
        anchor = at(engine, threshold, Some(&best.loadings), exec)?;
        let settled = !improves(&anchor.best, &best);
        let candidate = Found { best, ..anchor };
        nearest = nearest
            .filter(|known| miss(known) < miss(&candidate))
            .or(Some(candidate));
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
    for step in 0..MAX_BISECTIONS {
        let count = solution.objective.nonzero;
        let rank = |count: usize| (count.abs_diff(target), count < target);
        if rank(count) <= rank(nearest.1.objective.nonzero) {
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
        let width = high.0 - low.0;
        if count == target || width < NARROW || width * (cells as f64) < UNLIKELY {
            break;
        }
        // Interpolation is quick where the count is smooth, and halving ends the search elsewhere.
        let share = match step % 3 == 2 && step > 4 {
            true => 0.5,
            false => (low.1 - target) as f64 / (low.1 - high.1) as f64,
        };
        threshold = low.0 + share.clamp(LEAST_CUT, 1.0 - LEAST_CUT) * width;
        exec.plan(1);
        let mut solver = problem(engine, threshold).solver(exec);
        solution = solver.run(start.clone(), engine.budget.tolerance)?;
        exec.advance(1);
    }
    Ok(nearest)
}
