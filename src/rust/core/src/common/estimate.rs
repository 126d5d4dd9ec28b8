//! Common-factor estimates by maximum likelihood, at any number of variables.

use faer::{Mat, MatRef};

use super::posterior::{FLOOR, Posterior, loadings_of};
use super::retest::Retest;
use crate::covariance::sample::Sample;
use crate::least_squares::settings::{Entry, Pattern};
use crate::num::dense::product;
use crate::num::extrapolate::Extrapolation;
use crate::num::square::Square;
use crate::{Exec, Result};

/// The standardized common-factor model, Sigma = P Phi P' + diag(psi).
#[derive(Clone, Debug)]
pub struct Common {
    pub loadings: Mat<f64>,
    pub uniqueness: Vec<f64>,
    pub phi: Mat<f64>,
    /// Of each factor's Bartlett scores; 0 for a factor without loadings.
    pub reliability: Vec<f64>,
    pub converged: bool,
}

/// When sweeps stop.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The change of the discrepancy, per variable.
    pub tolerance: f64,
    pub sweeps: usize,
}

impl Limits {
    /// Estimates that are far closer to the maximum than their standard errors.
    pub fn precise(sample: &Sample) -> Self {
        let items = sample.items() as f64;
        Self {
            tolerance: 1e-11 * (items / 100.0).max(1.0).powi(2).min(1e4),
            sweeps: (2e6 / items).clamp(200.0, 2000.0) as usize,
        }
    }
}

impl Common {
    /// A starting point from least-squares loadings and the correlations of their scores.
    pub fn start(loadings: MatRef<f64>, phi: MatRef<f64>) -> Self {
        let structure = product(loadings, phi);
        let mut uniqueness = vec![1.0; loadings.nrows()];
        for (p, a) in loadings.col_iter().zip(structure.col_iter()) {
            for ((psi, p), a) in uniqueness.iter_mut().zip(p.iter()).zip(a.iter()) {
                *psi -= p * a;
            }
        }
        uniqueness.iter_mut().for_each(|psi| *psi = psi.max(0.05));
        let factors = phi.nrows();
        Self {
            loadings: faer::zip!(loadings).map(|faer::unzip!(p)| p.clamp(-1.5, 1.5)),
            uniqueness,
            phi: Mat::from_fn(factors, factors, |q, t| {
                if q == t { 1.0 } else { 0.99 * phi[(q, t)] }
            }),
            reliability: vec![0.0; factors],
            converged: false,
        }
    }
}

/// The estimates on the pattern of `start`, whose zeros stay zero.
///
/// A factor with a single variable is taken to be that variable, since nothing tells their
/// difference from error.
pub fn estimate(
    sample: &Sample,
    mut start: Common,
    orthogonal: bool,
    limits: Limits,
    exec: Exec,
) -> Result<Common> {
    let pattern = Pattern::of(start.loadings.as_ref());
    let mut retest = Retest::new(sample, &pattern, 0, 0.0);
    for q in 0..start.phi.nrows() {
        let mut items = (0..sample.items()).filter(|&j| pattern.get(j, q) == Entry::Free);
        if let (Some(only), None) = (items.next(), items.next()) {
            retest.hold(only);
            start.uniqueness[only] = FLOOR;
        }
    }
    Ok(settle(sample, start, retest, orthogonal, limits, exec)?.0)
}

/// Sweeps until the pattern and the estimates settle. Returns them with their criterion, on the
/// scale of -2 log likelihood.
pub(crate) fn settle(
    sample: &Sample,
    start: Common,
    mut retest: Retest,
    orthogonal: bool,
    limits: Limits,
    exec: Exec,
) -> Result<(Common, f64)> {
    let (items, factors) = start.loadings.shape();
    let mut posterior = Posterior::new(sample, Square::copy_of(start.phi.as_ref()));
    let mut model = start.loadings;
    model.resize_with(items, factors + 1, |j, _| start.uniqueness[j]);
    let (mut swept, mut previous) = (model.clone(), model.clone());
    let mut extrapolation = Extrapolation::new(items, factors + 1);
    let (mut criterion, mut extrapolated, mut converged) = (f64::INFINITY, false, false);
    for sweep in 0.. {
        let changes = retest.changes;
        let discrepancy = posterior.refresh(&mut model, orthogonal, exec)?;
        let value = sample.n * discrepancy + retest.review(loadings_of(&model));
        let gain = (criterion - value) / (sample.n * items as f64);
        if gain < 0.0 && extrapolated && changes == 0 {
            model.copy_from(&swept);
            extrapolation.reset();
            extrapolated = false;
            continue;
        }

        criterion = value;
        let still = gain.abs() < limits.tolerance && changes <= items / 50;
        converged = still && !extrapolated;
        if converged || sweep >= limits.sweeps {
            break;
        }
        std::mem::swap(&mut swept, &mut previous);
        swept.copy_from(&model);
        posterior.sweep(&mut swept, &mut retest, exec)?;
        if still || retest.changes > items / 50 {
            extrapolation.reset();
        }
        extrapolated = extrapolation.propose(&mut model, &swept, &previous);
    }
    let error = posterior.information.invert().0;
    let reliability = |q: usize| {
        if error[(q, q)] > 0.0 {
            1.0 / (1.0 + error[(q, q)])
        } else {
            0.0
        }
    };
    let uniqueness = model.col_as_slice(factors).to_vec();
    model.truncate(items, factors);
    let common = Common {
        loadings: model,
        uniqueness,
        phi: posterior.phi.as_ref().to_owned(),
        reliability: (0..factors).map(reliability).collect(),
        converged,
    };
    Ok((common, criterion))
}
