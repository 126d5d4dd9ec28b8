//! Passes from one start, until the loadings, the factors and the prior agree with each other.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::Problem;
use super::pass::{Rows, pass};
use super::prior::{Prior, SOUND_SIZE};
use crate::common::{FactorModel, PhiStructure};
use crate::covariance::indefinite;
use crate::num::dense::{product, product_into};
use crate::num::simd::{add_scaled, squared_distance, vectorize};
use crate::num::square::Square;
use crate::{Exec, Result, Status};

/// The share of their moves that the rows make. They all move at once, so whole moves overshoot.
const STEP: f64 = 0.75;
/// The same for the rotation. A bolder one can leap to another mode, and not in every sample.
const TURN: f64 = 1.0 / 3.0;
/// The same for the probabilities from which the factors' sizes are counted.
const JOINING: f64 = 0.4;
/// After this many passes the steps shorten, which ends any cycle among the sets that are weighed.
const PATIENCE: f64 = 40.0;
/// Passes stop when the typical row, and tau, move by less than this. Under `FEW_ROWS` it grows with
/// the standard errors.
const TOLERANCE: f64 = 1e-3;
const FEW_ROWS: f64 = 400.0;
/// The prior on Phi is worth this many rows of uncorrelated factors.
const UNCORRELATED_ROWS: f64 = 5.0;
/// Added to each factor's sum of squared salient loadings, so that an empty factor does not turn.
const RIDGE: f64 = 0.05;

/// A local maximum of the evidence.
pub struct Mode {
    pub rows: Rows,
    pub phi: Mat<f64>,
    /// The variance of the small parts, and their effective number.
    pub small: f64,
    pub small_count: f64,
    /// About how much of the evidence is owed to them.
    pub small_gain: f64,
    pub evidence: f64,
    pub passes: usize,
    pub status: Status,
}

pub fn settle(problem: Problem, mut model: FactorModel, tau: f64, exec: Exec) -> Result<Mode> {
    let (items, factors) = model.loadings.shape();
    let (mut rows, mut spare) = (Rows::new(items, factors), Mat::zeros(items, factors));
    let (mut prior, mut before) = (Prior::new(tau), model.loadings.clone());
    let mut members = Mat::full(items, factors, (SOUND_SIZE / items as f64).min(1.0));
    let tolerance = TOLERANCE * (FEW_ROWS / problem.moments.n).max(1.0).sqrt();
    for passes in 1.. {
        let (tally, squares) = pass(
            problem,
            (&model, &prior, &members),
            (&mut rows, &mut spare),
            exec,
        )?;
        let log_determinant = Square::copy_of(model.phi.as_ref()).invert().1;
        let evidence =
            tally.evidence + prior.log_density() + 0.5 * UNCORRELATED_ROWS * log_determinant;
        if !evidence.is_finite() {
            return Err(indefinite());
        }

        let pace = f64::min(1.0, PATIENCE / passes as f64);
        let step = |old: &mut f64, new: f64| *old += pace * STEP * (new - *old);
        spare.copy_from(&model.loadings);
        faer::zip!(&mut spare, rows.means()).for_each(|faer::unzip!(old, &new)| step(old, new));
        (model.uniqueness.iter_mut().zip(rows.uniqueness())).for_each(|(old, &new)| step(old, new));
        // Every row sees the same lack, so they would all fill it at once.
        faer::zip!(&mut members, rows.probability())
            .for_each(|faer::unzip!(old, &new)| *old += pace * JOINING * (new - *old));
        let mix = move_factors(&mut model, squares, problem.n(), turn(&rows, pace));
        std::mem::swap(&mut before, &mut model.loadings);
        product_into(model.loadings.as_mut(), spare.as_ref(), mix.as_ref());

        let small = prior.small;
        prior.learn(&tally);
        prior.small = small + pace * (prior.small - small);
        let moved = |q| squared_distance(before.col_as_slice(q), model.loadings.col_as_slice(q));
        let change = (vectorize!((0..factors).map(moved).sum::<f64>()) / items as f64).sqrt();
        let converged = change.max((prior.small.sqrt() - small.sqrt()).abs()) < tolerance;
        if converged || passes >= problem.max_passes {
            return Ok(Mode {
                rows,
                phi: model.phi,
                small,
                small_count: small * tally.information,
                small_gain: 0.25 * small * small * tally.curvature,
                evidence,
                passes,
                status: Status::of(converged),
            });
        }
    }
    unreachable!("the passes have a limit")
}

/// Toward the rotation at which the small parts on each factor are unrelated to the salient parts
/// on the others. The likelihood is the same at every rotation, so passes alone find it slowly.
fn turn(rows: &Rows, pace: f64) -> Mat<f64> {
    let salient = rows.salient();
    let mut squares = Square::product(salient.transpose(), salient);
    let mut with_small = Square::product(salient.transpose(), rows.means());
    add_scaled(&mut with_small.cells, -1.0, &squares.cells);
    (0..squares.size).for_each(|q| squares[(q, q)] += RIDGE);
    pace * TURN * product(squares.invert().0.as_ref(), with_small.as_ref())
}

/// Updates Phi from the factors' expected `squares` in `n` rows, and turns it. Returns the matrix
/// that takes the loadings along. They must follow the factors' scale too, or wide data drift
/// toward nothing but small loadings.
fn move_factors(model: &mut FactorModel, squares: Square, n: f64, mut turn: Mat<f64>) -> Mat<f64> {
    let (size, mut phi) = (squares.size, squares);
    let before = phi.standardize();
    let free = model.phi_structure == PhiStructure::Free;
    if !free {
        turn = 0.5 * (&turn - turn.transpose());
    }
    turn.diagonal_mut().fill(1.0);
    let kept = if free {
        n / (n + UNCORRELATED_ROWS)
    } else {
        0.0
    };
    phi.shrink(kept);
    phi = phi.between(turn.as_ref());
    let after = phi.standardize();
    if free {
        model.phi.copy_from(phi.as_ref());
    }
    let back = turn.partial_piv_lu().inverse();
    Mat::from_fn(size, size, |q, t| before[q] * back[(q, t)] * after[t])
}
