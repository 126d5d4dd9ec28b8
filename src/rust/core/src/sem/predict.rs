//! Conditional means of the variables, row by row.

use faer::Mat;

use super::implied::Layout;
use super::likelihood::Conditional;
use super::model::Model;
use super::resampling::Rows;
use super::sample::Sample;
use crate::num::dense::spd_inverse;
use crate::num::simd::dot;
use crate::{Error, Exec, Result};

/// The observed and latent variables of each row, given its values that are not NaN. `theta` is an
/// estimate from `sample`. A row that is in no group, or that lacks a covariate, is NaN.
pub fn predict(
    model: &Model,
    sample: &Sample,
    theta: &[f64],
    rows: &Rows,
    exec: Exec,
) -> Result<Mat<f64>> {
    let (data, observed) = (rows.data, model.observed);
    let mut expected = Mat::full(data.nrows(), model.variables(), f64::NAN);
    let singular = || Error::Estimation("The implied covariance matrix is singular.".into());
    let mut conditional = Conditional::default();
    for ((cells, group), members) in model.groups.iter().zip(&sample.groups).zip(&rows.groups) {
        let layout = Layout::new(model, cells, group, &vec![false; theta.len()]);
        let implied = layout.implied(theta);
        let precision = spd_inverse(implied.normal.covariance.as_ref()).ok_or_else(singular)?;
        let slopes = implied.normal.slopes.transpose().to_owned();
        for &row in members {
            exec.check()?;
            let centred = |j: usize| data[(row, j)] - group.centre[j];
            let regressors: Vec<f64> = (observed..data.ncols()).map(centred).chain([1.0]).collect();
            let mean = |j: usize| dot(slopes.col_as_slice(j), &regressors);
            let mut residuals: Vec<f64> = (0..observed).map(|j| centred(j) - mean(j)).collect();
            let missing: Vec<usize> = (0..observed).filter(|&j| centred(j).is_nan()).collect();
            conditional.set(&precision, &missing).ok_or_else(singular)?;
            conditional.fill(&precision, &missing, &mut residuals);
            let weigh = |j: usize| dot(precision.col_as_slice(j), &residuals);
            let weighted: Vec<f64> = (0..observed).map(weigh).collect();
            for j in 0..model.variables() {
                expected[(row, j)] = if j < observed {
                    group.centre[j] + mean(j) + residuals[j]
                } else {
                    layout.score(&implied, j, &regressors, &weighted)
                };
            }
        }
    }
    Ok(expected)
}
