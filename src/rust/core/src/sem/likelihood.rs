//! The normal likelihood of one group, with or without missing cells.
//!
//! A deviance here is `-2 log L / N` without its `log(2 pi)` terms. Missing residuals are replaced
//! by their conditional means, after which the complete-data formulas hold. For `W = Sigma^-1` and
//! a missing set `m`, the conditional covariance is `W_mm^-1`, and the observed block of `Sigma`
//! has determinant `det(Sigma) det(W_mm)`, so a pattern costs little more than `|m|^3`.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};

use super::sample::{Group, scaled_eigen};
use crate::num::dense::{add_product, gram, product};
use crate::num::simd::{add_scaled, dot};
use crate::{Exec, Result};

/// The observed variables given the regressors `z`: normal with mean `slopes * z`.
#[derive(Clone, Debug)]
pub struct Normal {
    pub slopes: Mat<f64>,
    pub covariance: Mat<f64>,
}

/// A deviance, with the expected complete-data moments of the residuals.
pub struct Likelihood {
    pub deviance: f64,
    pub precision: Mat<f64>,
    /// The mean product of the residuals with themselves.
    pub scatter: Mat<f64>,
    /// The mean product of the residuals with the regressors.
    pub cross: Mat<f64>,
}

impl Likelihood {
    /// `None` if the covariance matrix is not positive definite.
    pub fn new(normal: &Normal, group: &Group) -> Option<Self> {
        let factor = normal.covariance.llt(Side::Lower).ok()?;
        let pivots = factor.L().diagonal().column_vector();
        let mut deviance = 2.0 * pivots.iter().map(|pivot| pivot.ln()).sum::<f64>();
        let precision = factor.inverse();
        let size = precision.nrows();
        let mut residuals = group.outcomes().to_owned();
        let (slopes, regressors) = (normal.slopes.as_ref(), group.regressors());
        add_product(residuals.as_mut(), slopes, regressors, -1.0);

        let mut unseen = Mat::<f64>::zeros(size, size);
        let mut conditional = Conditional::default();
        for pattern in &group.patterns {
            deviance += pattern.share * conditional.set(&precision, &pattern.missing)?;
            for case in pattern.cases.clone() {
                let case = residuals.col_as_slice_mut(case);
                conditional.fill(&precision, &pattern.missing, case);
            }
            for (&j, column) in pattern.missing.iter().zip(conditional.columns()) {
                for (&i, value) in pattern.missing.iter().zip(column) {
                    unseen[(i, j)] += pattern.share * value;
                }
            }
        }
        let mut scatter = gram(residuals.transpose());
        deviance += (0..size)
            .map(|j| dot(precision.col_as_slice(j), scatter.col_as_slice(j)))
            .sum::<f64>();
        scatter += unseen;
        deviance.is_finite().then(|| Self {
            deviance,
            precision,
            scatter,
            cross: product(residuals.as_ref(), regressors.transpose()),
        })
    }

    /// The least share of a variable's variance that the other variables leave unexplained.
    pub fn least_residual(&self, variances: &[f64]) -> f64 {
        let inflation = |j: usize| self.precision[(j, j)] * variances[j];
        (0..variances.len())
            .map(inflation)
            .fold(0.0, f64::max)
            .recip()
    }
}

/// The distribution of a case's missing residuals, given its other ones.
#[derive(Default)]
pub struct Conditional {
    covariance: Vec<f64>,
    pulls: Vec<f64>,
}

impl Conditional {
    /// Inverts `W_mm` by Gauss-Jordan steps, and returns its log determinant. These blocks are so
    /// small and so many that a general routine would spend its time on allocation.
    pub fn set(&mut self, precision: &Mat<f64>, missing: &[usize]) -> Option<f64> {
        let size = missing.len();
        self.pulls.resize(size, 0.0);
        let block = &mut self.covariance;
        block.clear();
        for &j in missing {
            let column = precision.col_as_slice(j);
            block.extend(missing.iter().map(|&i| column[i]));
        }
        let mut log_determinant = 0.0;
        for k in 0..size {
            let pivot = Some(block[k * size + k]).filter(|&pivot| pivot > 0.0)?;
            log_determinant += pivot.ln();
            block[k * size + k] = 1.0;
            for (pull, value) in self.pulls.iter_mut().zip(&block[k * size..]) {
                *pull = value / pivot;
            }
            for (j, line) in block.chunks_exact_mut(size).enumerate() {
                if j == k {
                    line.copy_from_slice(&self.pulls);
                } else {
                    let factor = std::mem::take(&mut line[k]);
                    add_scaled(line, -factor, &self.pulls);
                }
            }
        }
        Some(log_determinant)
    }

    /// The columns of the conditional covariance matrix.
    pub fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.covariance.chunks_exact(self.pulls.len().max(1))
    }

    /// Puts the conditional means, `-W_mm^-1 W_mo e_o`, in the missing places of `residuals`.
    pub fn fill(&mut self, precision: &Mat<f64>, missing: &[usize], residuals: &mut [f64]) {
        missing.iter().for_each(|&j| residuals[j] = 0.0);
        for (pull, &j) in self.pulls.iter_mut().zip(missing) {
            *pull = dot(precision.col_as_slice(j), residuals);
        }
        for (&j, column) in missing.iter().zip(self.columns()) {
            residuals[j] = -dot(column, &self.pulls);
        }
    }
}

/// The unrestricted model and its deviance, by EM. `None` if the likelihood has no maximum.
pub fn saturated(group: &Group, exec: Exec) -> Result<Option<(Normal, f64)>> {
    if group.is_wide() {
        return Ok(None);
    }
    let inverse = generalized_inverse(gram(group.regressors().transpose()).as_ref())?;
    let size = group.coverage.len();
    let variances: Vec<f64> = (0..size).map(|j| group.variance(j)).collect();
    let mut normal = Normal {
        slopes: Mat::zeros(size, inverse.nrows()),
        covariance: Mat::from_fn(size, size, |i, j| if i == j { variances[j] } else { 0.0 }),
    };
    let mut previous = f64::INFINITY;
    for iteration in 0..20_000 {
        exec.check()?;
        let expected = Likelihood::new(&normal, group);
        let Some(expected) = expected.filter(|own| own.least_residual(&variances) > 1e-12) else {
            break;
        };
        if previous - expected.deviance < 1e-13 || (iteration == 1 && group.patterns.is_empty()) {
            return Ok(Some((normal, expected.deviance)));
        }
        previous = expected.deviance;
        let step = product(expected.cross.as_ref(), inverse.as_ref());
        normal.covariance = expected.scatter;
        let covariance = normal.covariance.as_mut();
        add_product(covariance, step.as_ref(), expected.cross.transpose(), -1.0);
        normal.slopes += step;
    }
    Ok(None)
}

/// Covariates may be collinear: a penalty can still choose among them.
fn generalized_inverse(products: MatRef<f64>) -> Result<Mat<f64>> {
    let (scales, eigen) = scaled_eigen(products)?;
    let inverse = eigen.map(|value| if value > 1e-12 { 1.0 / value } else { 0.0 });
    Ok(Mat::from_fn(scales.len(), scales.len(), |i, j| {
        inverse[(i, j)] / scales[i] / scales[j]
    }))
}
