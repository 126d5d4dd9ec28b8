//! Conditional means of the variables, row by row.

use faer::Mat;

use super::implied::Ram;
use super::model::Model;
use super::sample::{Rows, Sample};
use crate::error::require_memory;
use crate::{Exec, Result};

/// The observed and latent variables of each row, given its values that are not NaN. `theta` is an
/// estimate from `sample`. A row that is in no group, or that lacks a covariate, is NaN.
pub fn predict(
    model: &Model,
    sample: &Sample,
    theta: &[f64],
    rows: &Rows,
    exec: Exec,
) -> Result<Mat<f64>> {
    require_memory(rows.data.nrows() * (6 * model.variables() + 2 * model.covariates))?;
    let mut expected = Mat::full(rows.data.nrows(), model.variables(), f64::NAN);
    for (g, group) in sample.groups.iter().enumerate() {
        let ram = Ram::new(model, &model.groups[g], group, &vec![false; theta.len()]);
        let (implied, centre) = (ram.implied(theta), &group.centre);
        rows.with_group(g, |data| {
            let [means, regressors] = implied.normal.means(data, centre);
            let [residuals, precision] = implied.normal.residuals(data, centre, &means, exec)?;
            let weighted = precision * &residuals;
            for (i, &row) in rows.groups[g].iter().enumerate() {
                let (regressors, weighted) = (regressors.col_as_slice(i), weighted.col_as_slice(i));
                for j in 0..model.variables() {
                    expected[(row, j)] = if j < model.observed {
                        centre[j] + means[(j, i)] + residuals[(j, i)]
                    } else {
                        ram.score(&implied, j, regressors, weighted)
                    };
                }
            }
            Ok(())
        })?;
    }
    Ok(expected)
}
