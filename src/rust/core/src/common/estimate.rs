//! Common-factor estimates by maximum likelihood, at any number of variables.

use super::FactorModel;
use super::pattern::{Entry, Pattern};
use super::posterior::{Choice, FLOOR, Posterior};
use crate::covariance::Covariance;
use crate::num::extrapolate::Extrapolation;
use crate::num::subset::Subset;
use crate::{Exec, Result, Status};

/// A pattern has settled when a sweep changes no more than one row in this many.
const RESTLESS: usize = 50;

/// When sweeps stop.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The change of the discrepancy, per variable.
    pub tolerance: f64,
    pub sweeps: usize,
}

impl Limits {
    /// Estimates that are far closer to the maximum than their standard errors. Many variables pin
    /// the factors down, so their sweeps converge sooner, and cost more.
    pub fn precise(items: usize) -> Self {
        let items = items as f64;
        Self {
            tolerance: 1e-11 * (items / 100.0).max(1.0).powi(2).min(1e4),
            sweeps: (2e6 / items).clamp(200.0, 2000.0) as usize,
        }
    }
}

/// Keeps every variable on the factors that it has.
struct Fixed {
    pattern: Pattern,
    held: Vec<bool>,
    subset: Subset,
}

impl Choice for Fixed {
    #[inline(always)]
    fn is_held(&self, item: usize) -> bool {
        self.held[item]
    }

    #[inline(always)]
    fn choose(&mut self, item: usize, gram: &[f64], cross: &[f64], _: &[f64], new: &mut [f64]) {
        let free = |q| self.pattern.get(item, q) == Entry::Free;
        self.subset.start(new.len(), gram, cross, free);
        self.subset.coefficients(new.len(), new);
    }
}

/// The estimates on the pattern of `model`, whose zeros stay zero.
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
    let mut fixed = Fixed {
        pattern: Pattern::of(model.loadings.as_ref()),
        held: (0..items).map(|j| covariance.variance(j) == 0.0).collect(),
        subset: Subset::new(factors),
    };
    for q in 0..factors {
        let mut members = (0..items).filter(|&j| model.loadings[(j, q)] != 0.0);
        if let (Some(only), None) = (members.next(), members.next()) {
            (fixed.held[only], model.uniqueness[only]) = (true, FLOOR);
        }
    }
    let (_, status) = settle(covariance, &mut model, &mut fixed, limits, exec)?;
    Ok((model, status))
}

/// Sweeps until the pattern and the estimates settle. Returns their criterion: the discrepancy plus
/// the price of the pattern.
pub fn settle(
    covariance: &Covariance,
    model: &mut FactorModel,
    choice: &mut impl Choice,
    limits: Limits,
    exec: Exec,
) -> Result<(f64, Status)> {
    let (items, factors) = model.loadings.shape();
    let (mut swept, mut previous) = (model.clone(), model.clone());
    let mut extrapolation = Extrapolation::new(items, factors + 1);
    let (mut criterion, mut extrapolated, mut converged) = (f64::INFINITY, false, false);
    // The rows whose factors the last sweep changed.
    let mut changes = 0;
    for sweep in 0.. {
        let posterior = Posterior::new(covariance, model, exec)?;
        let value = posterior.discrepancy + choice.review(model.loadings.as_ref());
        let gain = (criterion - value) / items as f64;
        if gain < 0.0 && extrapolated && changes == 0 {
            model.copy_from(&swept);
            extrapolation.reset();
            extrapolated = false;
            continue;
        }
        criterion = value;
        let still = gain.abs() < limits.tolerance && changes <= items / RESTLESS;
        converged = still && !extrapolated;
        if converged || sweep >= limits.sweeps {
            break;
        }
        std::mem::swap(&mut swept, &mut previous);
        swept.copy_from(model);
        posterior.sweep(&mut swept, choice, exec)?;
        changes = choice.changes();
        if still || changes > items / RESTLESS {
            extrapolation.reset();
        }
        extrapolated = extrapolation.propose(model, &swept, &previous);
    }
    Ok((criterion, Status::of(converged)))
}
