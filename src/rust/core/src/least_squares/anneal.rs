//! Ways out of a local optimum of the cardinality constraint.

use std::ops::Range;

use faer::Mat;
use rand::RngExt;

use super::alternate::Solver;
use super::problem::Rule;
use crate::Result;
use crate::common::pattern::nonzero;
use crate::num::simd::{add_scaled, dot, vectorize};
use crate::rng::Rng;

/// No one strength suits all data, so each move draws its own: the share of a variable's pull that
/// is undone, the noise in multiples of that pull, and the angle of a turn in radians.
const UNDO: Range<f64> = 0.15..0.75;
const HEAT: Range<f64> = 0.0..3.0;
const ANGLE: Range<f64> = -0.8..0.8;
/// The share of the kicks that are turns.
const TURNS: f64 = 0.4;

/// A variable pulls its factor toward itself, so loadings near the cut-off stay on whichever side
/// they began. These steps choose them with that pull taken out, under noise that dies down, and at
/// a slightly different count.
pub fn anneal(
    solver: &mut Solver,
    loadings: &mut Mat<f64>,
    steps: usize,
    rng: &mut Rng,
) -> Result<()> {
    let (items, factors) = loadings.shape();
    let (rule, orthogonal) = (solver.problem.rule, solver.problem.is_orthogonal());
    let count = match (rule, nonzero(loadings)) {
        (Rule::Tuned, count) if count < items * factors => Some(count),
        (Rule::Tuned, _) => Some(solver.disturbed_step(loadings, |_, _| ())?.nonzero),
        (Rule::Total(count), _) => Some(count),
        _ => None,
    };
    if let Some(count) = count.map(|count| count as f64) {
        let shifted = count + rng.random_range(-0.5..0.5) * count.sqrt();
        solver.problem.rule = Rule::Total((shifted.round() as usize).max(factors));
    }
    let (undo, heat) = (rng.random_range(UNDO), rng.random_range(HEAT));
    let (mut own, mut draws) = (vec![0.0; items], vec![0_u8; items * factors]);
    for step in 0..steps {
        let noise = heat * (steps - step) as f64 / steps as f64 / 255.0;
        rng.fill(&mut draws[..]);
        solver.disturbed_step(loadings, |scores, loadings| {
            vectorize!({
                for (q, draws) in draws.chunks_exact(items).enumerate() {
                    let column = loadings.col_as_slice(q);
                    let structure = scores.structure.col_as_slice_mut(q);
                    own.copy_from_slice(structure);
                    for t in (0..factors).filter(|&t| t != q && !orthogonal) {
                        add_scaled(&mut own, -scores.phi[(t, q)], loadings.col_as_slice(t));
                    }
                    let give = dot(column, column).max(1.0).recip();
                    let entries = structure.iter_mut().zip(&own).zip(column).zip(draws);
                    for (((a, own), &p), &draw) in entries {
                        let pull = own * (1.0 - *a * *a) * give;
                        let side = if p == 0.0 { undo } else { -undo };
                        *a += pull * (side + noise * (f64::from(draw) - 127.5));
                    }
                }
            });
        })?;
    }
    solver.problem.rule = rule;
    Ok(())
}

/// A larger move: turns two factors in their plane, or starts one afresh from a single variable.
pub fn kick(loadings: &mut Mat<f64>, rng: &mut Rng) {
    let (items, factors) = loadings.shape();
    if factors > 1 && rng.random_bool(TURNS) {
        let first = rng.random_range(0..factors);
        let second = (first + rng.random_range(1..factors)) % factors;
        let (sine, cosine) = rng.random_range(ANGLE).sin_cos();
        for j in 0..items {
            let (a, b) = (loadings[(j, first)], loadings[(j, second)]);
            loadings[(j, first)] = cosine * a + sine * b;
            loadings[(j, second)] = cosine * b - sine * a;
        }
        return;
    }
    // Of two draws, the smaller factor and the worse fitted variable.
    let mut lesser = |count: usize, size: &dyn Fn(usize) -> f64| {
        let (a, b) = (rng.random_range(0..count), rng.random_range(0..count));
        if size(a) < size(b) { a } else { b }
    };
    let factor = lesser(factors, &|q| loadings.col(q).squared_norm_l2());
    let item = lesser(items, &|j| loadings.row(j).squared_norm_l2());
    loadings.col_mut(factor).fill(0.0);
    loadings.row_mut(item).fill(0.0);
    loadings[(item, factor)] = 1.0;
}
