//! Stage 2: regressions and covariances of factors and observed variables, corrected for the error
//! in the factors' scores, with a sandwich covariance that includes the measurement model.

mod analysis;
pub mod bootstrap;
mod columns;
mod correction;
mod information;
mod scores;
#[cfg(test)]
mod tests;

use faer::{Col, Mat, MatRef};

use crate::common::estimate::{Limits, estimate};
use crate::common::{FactorModel, PhiStructure};
use crate::data::scaling::Scaling;
use crate::moments::Moments;
use crate::{Exec, Result};
use analysis::Analysis;
use columns::{Columns, Factor};
use information::Information;
pub use scores::Measurement;
use scores::Scores;

/// What to estimate from the columns of a design.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// The coefficients of the last column's regression on the others. NaN for an aliased column.
    Regression,
    /// The first column is constant. The means of the others, and then the lower triangle of their
    /// covariance matrix, column by column.
    Moments,
}

/// Each column is an observed variable, or an observed variable times a factor of unit variance.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    /// The observed part of each column. A row with a NaN is left out.
    pub multipliers: MatRef<'a, f64>,
    pub factor_of: &'a [Option<usize>],
    pub target: Target,
}

pub struct Solution {
    pub estimates: Vec<f64>,
    pub covariance: Mat<f64>,
    /// The rows that were analysed.
    pub rows: usize,
    /// The share of each factor's estimated error variance that was removed.
    pub shares: Vec<f64>,
    /// Of each factor's scores.
    pub reliability: Vec<f64>,
    /// Each factor's expected value given a row's items; NaN in the rows that are left out.
    pub factor_means: Mat<f64>,
    /// For a regression.
    pub r_squared: Option<f64>,
}

/// The measurement model of `data`, on the pattern of `start`.
pub fn measure(
    data: MatRef<f64>,
    start: FactorModel,
    exec: Exec,
) -> Result<(Scaling, FactorModel)> {
    let sample = Moments::of_rows(data, start.phi.nrows(), exec)?;
    let common = oblique(&sample, start, exec)?;
    Ok((sample.scaling, common))
}

/// Stage 2 estimates the factors' correlations, so the measurement model must leave them free.
fn oblique(sample: &Moments, mut start: FactorModel, exec: Exec) -> Result<FactorModel> {
    for constant in (0..sample.items()).filter(|&j| sample.covariance.variance(j) == 0.0) {
        start.loadings.row_mut(constant).fill(0.0);
    }
    start.phi_structure = PhiStructure::Free;
    Ok(estimate(
        &sample.covariance,
        start,
        Limits::precise(sample.items()),
        exec,
    )?
    .0)
}

/// The corrected estimates and their covariance. `model` must have been estimated from `data`.
pub fn solve(
    data: MatRef<f64>,
    model: Measurement,
    design: &Design,
    exec: Exec,
) -> Result<Solution> {
    let scores = Scores::new(data, model)?;
    let columns = Columns::new(&scores, design)?;
    let information = Information::new(&scores, model.phi)?;
    let analysis = Analysis::new(&columns, design.target, columns.damping())?;
    let estimates = analysis.estimates();

    // Damping trades variance for bias, so the intervals must allow for that bias.
    let undamped =
        Analysis::new(&columns, design.target, Col::ones(model.phi.nrows()))?.estimates();
    let difference = |(own, other): (&f64, f64)| if own.is_nan() { 0.0 } else { own - other };
    let bias: Col<f64> = estimates.iter().zip(undamped).map(difference).collect();
    let covariance = analysis.covariance(&information, exec)? + &bias * bias.transpose();

    let mut factor_means = Mat::full(data.nrows(), model.phi.nrows(), f64::NAN);
    for (i, &row) in scores.order.iter().enumerate() {
        if columns.kept[i] > 0.0 {
            factor_means
                .row_mut(row)
                .copy_from(information.means.row(i));
        }
    }
    let correction = &analysis.correction;
    let regression = design.target == Target::Regression;
    Ok(Solution {
        estimates,
        covariance,
        rows: columns.rows as usize,
        shares: correction
            .weights
            .iter()
            .map(|weight| weight * weight)
            .collect(),
        reliability: columns.factors.iter().map(Factor::reliability).collect(),
        factor_means,
        r_squared: regression
            .then(|| correction.r_squared(&columns))
            .transpose()?,
    })
}

/// The dot product of each row of `left` with the same row of `right`.
fn row_products(left: MatRef<f64>, right: MatRef<f64>) -> Vec<f64> {
    let mut out = vec![0.0; left.nrows()];
    for (left, right) in left.col_iter().zip(right.col_iter()) {
        faer::zip!(faer::ColMut::from_slice_mut(&mut out), left, right)
            .for_each(|faer::unzip!(sum, left, right)| *sum += left * right);
    }
    out
}
