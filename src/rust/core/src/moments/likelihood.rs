//! The normal likelihood of data with any cells missing, and its unrestricted maximum.
//!
//! A deviance here is `-2 log L / N` without its `log(2 pi)` terms. Missing residuals are replaced
//! by their conditional means, after which the complete-data formulas hold. For `W = Sigma^-1` and
//! a missing set `m`, the observed block of `Sigma` has determinant `det(Sigma) det(W_mm)`.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};

use super::cases::Cases;
use crate::data::holes::Holes;
use crate::num::dense::{SINGULAR, add_product, gram, log_determinant, product, spd_inverse};
use crate::num::normal::Conditional;
use crate::num::simd::dot;
use crate::num::square::Square;
use crate::{Error, Exec, Result, Status};

/// When EM stops.
#[derive(Clone, Copy)]
pub struct Effort {
    pub least_gain: f64,
    pub steps: usize,
}

impl Effort {
    /// Down to the deviance's rounding error. EM is slow where two variables are seldom seen together.
    pub const FULL: Self = Self {
        least_gain: 1e-13,
        steps: 20_000,
    };
}

/// The observed variables given the regressors `z`: normal with mean `slopes * z`.
pub struct Normal {
    pub slopes: Mat<f64>,
    pub covariance: Mat<f64>,
}

impl Normal {
    /// The means of the observed variables in the rows of `data`, and the regressors that give
    /// them. Both have a column per row, and are measured from `centre`.
    pub fn means(&self, data: MatRef<f64>, centre: &[f64]) -> [Mat<f64>; 2] {
        let (observed, count) = self.slopes.shape();
        let regressors = Mat::from_fn(count, data.nrows(), |j, i| {
            let centre = centre.get(observed + j);
            centre.map_or(1.0, |centre| data[(i, observed + j)] - centre)
        });
        [&self.slopes * &regressors, regressors]
    }

    /// What `data` leave of `means`, with its conditional mean in each missing cell. Also returns
    /// the precision matrix.
    pub fn residuals(
        &self,
        data: MatRef<f64>,
        centre: &[f64],
        means: &Mat<f64>,
        exec: Exec,
    ) -> Result<[Mat<f64>; 2]> {
        let singular = || Error::Estimation("The implied covariance matrix is singular.".into());
        let precision = spd_inverse(self.covariance.as_ref()).ok_or_else(singular)?;
        let (observed, rows) = means.shape();
        let mut residuals = Mat::from_fn(observed, rows, |j, i| {
            data[(i, j)] - centre[j] - means[(j, i)]
        });
        let patterns = Holes::of(data.subcols(0, observed)).patterns(0..rows);
        let mut conditional = Conditional::new(&precision);
        for (missing, members) in &patterns {
            exec.check()?;
            conditional.set(missing).ok_or_else(singular)?;
            for &i in members {
                conditional.fill(residuals.col_as_slice_mut(i));
            }
        }
        Ok([residuals, precision])
    }
}

/// A deviance, with the expected complete-data moments of the residuals.
pub struct Likelihood {
    pub deviance: f64,
    pub precision: Mat<f64>,
    /// The mean product of the residuals with themselves.
    pub scatter: Mat<f64>,
    /// The mean product of the residuals with the regressors.
    pub cross: Mat<f64>,
    /// The least share of a variable's variance that the other variables leave unexplained.
    pub least_residual: f64,
}

impl Likelihood {
    /// `None` if the covariance matrix is not positive definite.
    pub fn new(normal: &Normal, cases: &Cases) -> Option<Self> {
        let factor = normal.covariance.llt(Side::Lower).ok()?;
        let mut deviance = log_determinant(factor.L());
        let precision = factor.inverse();
        let size = precision.nrows();
        let mut residuals = cases.outcomes().to_owned();
        let (slopes, regressors) = (normal.slopes.as_ref(), cases.regressors());
        add_product(residuals.as_mut(), slopes, regressors, -1.0);

        let mut unseen = Mat::<f64>::zeros(size, size);
        let mut conditional = Conditional::new(&precision);
        for pattern in &cases.patterns {
            deviance += pattern.share * conditional.set(&pattern.missing)?;
            for case in pattern.cases.clone() {
                conditional.fill(residuals.col_as_slice_mut(case));
            }
            for (&j, column) in conditional.columns() {
                for (&i, value) in pattern.missing.iter().zip(column) {
                    unseen[(i, j)] += pattern.share * value;
                }
            }
        }
        let scatter = gram(residuals.transpose());
        deviance += (0..size)
            .map(|j| dot(precision.col_as_slice(j), scatter.col_as_slice(j)))
            .sum::<f64>();
        let inflations = (0..size).map(|j| precision[(j, j)] * cases.variances[j]);
        let least_residual = inflations.fold(0.0, f64::max).recip();
        deviance.is_finite().then(|| Self {
            deviance,
            precision,
            scatter: scatter + unseen,
            cross: product(residuals.as_ref(), regressors.transpose()),
            least_residual,
        })
    }
}

/// The unrestricted model, by EM.
pub struct Saturated {
    pub normal: Normal,
    /// NaN unless the steps converged. They fail where the likelihood has no maximum.
    pub deviance: f64,
    pub status: Status,
}

pub fn saturated(cases: &Cases, effort: Effort, exec: Exec) -> Result<Saturated> {
    let (size, regressors) = (cases.coverage.len(), cases.regressors());
    let variance = |i, j| if i == j { cases.variances[j] } else { 0.0 };
    let mut normal = Normal {
        slopes: Mat::zeros(size, regressors.nrows()),
        covariance: Mat::from_fn(size, size, variance),
    };
    let end = |normal, deviance, status| Saturated {
        normal,
        deviance,
        status,
    };
    if cases.is_wide() {
        return Ok(end(normal, f64::NAN, Status::Failed));
    }
    // This inverse passes over collinear covariates, among which a penalty can still choose.
    let (inverse, _) = Square::product(regressors, regressors.transpose()).invert();
    let mut previous = f64::INFINITY;
    for step in 0..effort.steps {
        exec.check()?;
        let expected = Likelihood::new(&normal, cases);
        let Some(expected) = expected.filter(|fit| fit.least_residual > SINGULAR) else {
            return Ok(end(normal, f64::NAN, Status::Failed));
        };
        if previous - expected.deviance < effort.least_gain
            || (step == 1 && cases.patterns.is_empty())
        {
            return Ok(end(normal, expected.deviance, Status::Converged));
        }
        previous = expected.deviance;
        let change = &expected.cross * inverse.as_ref();
        normal.covariance = expected.scatter - &change * expected.cross.transpose();
        normal.slopes += change;
    }
    Ok(end(normal, f64::NAN, Status::IterationLimit))
}
