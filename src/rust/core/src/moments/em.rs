//! The means and correlations that complete data would be expected to show, by EM.
//!
//! The missing cells follow a working factor model with unrestricted loadings, so the estimates
//! hold when cells are missing at random, and exist when J > N or when no row is complete. The
//! observed cells enter as they are.

use faer::{MatMut, MatRef};

use super::Moments;
use super::uneven::pairwise;
use crate::common::estimate::{Limits, Order, estimate};
use crate::common::impute::Imputer;
use crate::common::{FactorModel, PhiStructure};
use crate::covariance::{Covariance, Unseen};
use crate::data::holes::pair_counts;
use crate::error::require_memory;
use crate::num::dense::cholesky;
use crate::{Exec, Result, Status};

/// Passes stop when each variable's estimates are within this many standard errors of their limit.
const CLOSE: f64 = 0.25;
const MAX_PASSES: usize = 200;
/// The slowest rate of convergence that is believed. Slower moves are along what the data leave open.
const SLOWEST: f64 = 0.9;
/// The most factors that the working model takes beyond those asked for.
const EXTRA_FACTORS: usize = 6;
/// Such a factor must beat the largest eigenvalue of noise by this ratio.
const CLEAR: f64 = 1.1;
/// A correlation over fewer rows than this is a worse start than the shrunken one.
const FEWEST_PAIRS: f64 = 10.0;
/// Undoing the shrinkage leaves no variable more common variance than this.
const MOST_COMMON: f64 = 0.9;

/// Takes the Pearson moments of `data` to the expected ones.
pub fn complete(
    mut moments: Moments,
    data: MatRef<f64>,
    factors: usize,
    order: Order,
    exec: Exec,
) -> Result<Moments> {
    let ((rows, items), n) = (data.shape(), moments.n);
    require_memory(2 * rows.min(items) * items + 10 * items * (factors + 1))?;
    let pairwise = rows >= 2 * items && use_pairwise(&mut moments.covariance, data, exec)?;
    let mut model = starting_model(&moments, factors, pairwise, exec)?;
    // Each pass goes on from the last, so it need not finish the M-step where sweeps are costly.
    let limits = Limits {
        tolerance: 1e-3 / n,
        sweeps: if items > rows.min(200) { 2 } else { 20 },
        order,
    };
    let mut last_total = f64::INFINITY;
    for pass in 0..MAX_PASSES {
        model = estimate(&moments.covariance, model, limits, exec)?.0;
        let shrunken = pass == 0 && !pairwise;
        if shrunken {
            undo_shrinkage(&mut model, &moments);
        }
        let changes = expect(&mut moments, data, &Imputer::new(&model), exec)?;
        // A variable's estimates close in at about the rate of its missing share.
        let total: f64 = changes.iter().sum();
        let is_close = |(change, &count): (&f64, &f64)| {
            let rate = (1.0 - count / n).max(total / last_total).min(SLOWEST);
            change * rate / (1.0 - rate) * count.sqrt() < CLOSE
        };
        moments.status = Status::of(changes.iter().zip(&moments.counts).all(is_close));
        if moments.status.converged() && !shrunken {
            break;
        }
        last_total = total;
    }
    Ok(moments)
}

/// Takes the pairwise correlations, if every pair was seen together and they are positive definite.
/// When cells are missing completely at random, that leaves the passes little to do.
fn use_pairwise(covariance: &mut Covariance, data: MatRef<f64>, exec: Exec) -> Result<bool> {
    let pairs = pair_counts(data, exec)?;
    let correlations = pairwise(covariance, &pairs);
    let usable = pairs.min() >= Some(FEWEST_PAIRS) && cholesky(correlations.as_ref()).is_some();
    if usable {
        *covariance = Covariance::of_matrix(correlations).0;
    }
    Ok(usable)
}

/// Filling in means shrinks a variable's loadings by the root of its observed share.
fn undo_shrinkage(model: &mut FactorModel, moments: &Moments) {
    for (j, mut loadings) in model.loadings.row_iter_mut().enumerate() {
        let common = 1.0 - model.uniqueness[j];
        let shrinkage = moments.n / moments.counts[j].max(1.0);
        let growth = shrinkage.min(MOST_COMMON / common).max(1.0);
        model.uniqueness[j] = 1.0 - growth * common;
        loadings *= growth.sqrt();
    }
}

/// Principal components: those asked for, and further ones that stand clear of noise. Without
/// `pairwise` correlations a further one could be the pattern of the holes, so none is taken.
fn starting_model(
    moments: &Moments,
    factors: usize,
    pairwise: bool,
    exec: Exec,
) -> Result<FactorModel> {
    let (items, n) = (moments.items() as f64, moments.n);
    let extra = if pairwise { EXTRA_FACTORS } else { 0 };
    let components = moments.covariance.components(factors + extra, exec)?;
    let variances = &components.variances;
    if variances.is_empty() {
        return Err(moments.covariance.rank_error(factors, exec));
    }
    let observed = moments.counts.iter().sum::<f64>() / (n * items);
    let noise = (1.0 + (items / n).sqrt() / observed).powi(2);
    let clear = variances.partition_point(|&variance| variance > CLEAR * noise);
    let count = clear.max(factors).min(variances.len());
    let loadings = components.loadings.subcols(0, count);
    Ok(FactorModel::uncorrelated_start(
        loadings,
        PhiStructure::Free,
    ))
}

/// The E-step. Returns how far each variable's mean and typical correlation have moved.
fn expect(
    moments: &mut Moments,
    data: MatRef<f64>,
    imputer: &Imputer,
    exec: Exec,
) -> Result<Vec<f64>> {
    let (scaling, n) = (&mut moments.scaling, moments.n);
    let fill = |raw: MatRef<f64>, block: MatMut<f64>, unseen: Unseen| {
        imputer.fill(raw, block, unseen, exec)
    };
    let (covariance, moved) = Covariance::of_filled_rows(data, scaling, n, &fill, exec)?;
    let mut changes = covariance.distances(&moments.covariance, n);
    moments.covariance = covariance;
    for (j, change) in changes.iter_mut().enumerate() {
        let (center, scale) = (scaling.center[j], scaling.scale[j]);
        scaling.center[j] += moved.center[j] * scale;
        scaling.scale[j] *= moved.scale[j];
        // Far from zero, a mean may have no digits left for the move.
        *change = change.max(0.5 * (scaling.center[j] - center).abs() / scale);
    }
    Ok(changes)
}
