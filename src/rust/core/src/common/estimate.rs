//! Common-factor estimates by maximum likelihood, at any number of variables.

use super::FactorModel;
use super::pattern::{Entry, Pattern};
use super::posterior::{FLOOR, Layout, Posterior};
use crate::covariance::Covariance;
use crate::num::extrapolate::Extrapolation;
use crate::num::order::descending;
use crate::{Exec, Result, Status};

/// How sweeps run, and when they stop.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The change of the discrepancy, per variable.
    pub tolerance: f64,
    pub sweeps: usize,
    pub order: Order,
}

/// In which order a sweep takes the variables. That matters where sweeps stop early.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Given,
    /// From the largest loadings down, whatever the order of the columns.
    BySize,
}

impl Limits {
    /// Estimates that are far closer to the maximum than their standard errors. Many variables pin
    /// the factors down, so their sweeps converge sooner, and cost more.
    pub fn precise(items: usize) -> Self {
        let items = items as f64;
        Self {
            tolerance: 1e-11 * (items / 100.0).max(1.0).powi(2).min(1e4),
            sweeps: (2e6 / items).clamp(200.0, 2000.0) as usize,
            order: Order::Given,
        }
    }
}

/// The estimates on the pattern of `model`, whose zeros and small loadings stay as they are.
///
/// A factor with a single variable is taken to be that variable, since nothing tells their
/// difference from error.
pub fn estimate(
    covariance: &Covariance,
    mut model: FactorModel,
    limits: Limits,
    exec: Exec,
) -> Result<(FactorModel, Status)> {
    let (items, factors) = model.loadings.shape();
    let pattern = Pattern::of(model.salient().as_ref());
    let mut held: Vec<bool> = (0..items).map(|j| covariance.variance(j) == 0.0).collect();
    for q in 0..factors {
        let mut members = (0..items).filter(|&j| pattern.get(j, q) == Entry::Free);
        if let (Some(only), None) = (members.next(), members.next()) {
            (held[only], model.uniqueness[only]) = (true, FLOOR);
        }
    }
    let mut order = match limits.order {
        Order::Given => (0..items).collect(),
        Order::BySize => descending(items, |j| model.loadings.row(j).squared_norm_l2()),
    };
    order.retain(|&j| !held[j]);
    let mut layout = Layout {
        pattern,
        small: model.small.take(),
        order,
        stretch: vec![1.0; factors],
    };

    let (mut swept, mut previous) = (model.clone(), model.clone());
    let mut extrapolation = Extrapolation::new(items, factors + 1);
    let (mut discrepancy, mut extrapolated, mut converged) = (f64::INFINITY, false, false);
    for sweep in 0.. {
        let posterior = Posterior::new(covariance, &mut model, exec)?;
        let gain = (discrepancy - posterior.discrepancy) / items as f64;
        if gain < 0.0 && extrapolated {
            model.copy_from(&swept);
            extrapolation.reset();
            extrapolated = false;
            continue;
        }
        discrepancy = posterior.discrepancy;
        if sweep > 0 && layout.small.is_some() {
            let scales = layout.stretch.iter_mut().zip(&posterior.scale);
            scales.for_each(|(stretch, scale)| *stretch *= scale);
        }
        let still = gain.abs() < limits.tolerance;
        converged = still && !extrapolated;
        if converged || sweep >= limits.sweeps {
            break;
        }
        std::mem::swap(&mut swept, &mut previous);
        swept.copy_from(&model);
        posterior.sweep(&mut swept, &layout, exec)?;
        if still {
            extrapolation.reset();
        }
        extrapolated = extrapolation.propose(&mut model, &swept, &previous);
    }
    for (mut column, stretch) in model.loadings.col_iter_mut().zip(layout.stretch) {
        column /= stretch;
    }
    model.small = layout.small;
    Ok((model, Status::of(converged)))
}
