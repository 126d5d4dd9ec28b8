//! Stage 2: regressions and covariances of factors and observed variables, corrected for the error
//! in the factors' scores, with a sandwich covariance that includes the measurement model.

mod analysis;
mod columns;
mod correction;
mod linearize;
#[cfg(test)]
mod tests;

use faer::{Col, Mat, MatRef};

use crate::common::bartlett::Scores;
use crate::common::estimate::{Limits, estimate};
use crate::common::information::Information;
use crate::common::{FactorModel, PhiStructure};
use crate::data::scaling::Scaling;
use crate::moments::Moments;
use crate::{Error, Exec, Result, Status};
use analysis::Analysis;
use columns::{Columns, Factor};

/// The unique variance of an item that stands for scores without error.
const NO_ERROR: f64 = 1e-12;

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
#[derive(Clone)]
pub struct Design<'a> {
    /// The observed part of each column. A row with a NaN is left out.
    pub multipliers: MatRef<'a, f64>,
    pub factor_of: Vec<Option<usize>>,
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

/// The measurement model on the pattern of `start`, and the worst status of it and the moments.
/// Stage 2 estimates the factors' correlations, so this model leaves them free.
pub fn measure(
    moments: &Moments,
    mut start: FactorModel,
    exec: Exec,
) -> Result<(FactorModel, Status)> {
    let (covariance, items) = (&moments.covariance, moments.items());
    // A variable without a salient loading stays out of the scores, so that it can be a covariate.
    let salient = start.salient();
    let is_out = |&j: &usize| covariance.variance(j) == 0.0 || salient.row(j).norm_max() == 0.0;
    for j in (0..items).filter(is_out) {
        for loadings in start.small.iter_mut().chain([&mut start.loadings]) {
            loadings.row_mut(j).fill(0.0);
        }
    }
    start.phi_structure = PhiStructure::Free;
    let (model, status) = estimate(covariance, start, Limits::precise(items), exec)?;
    Ok((model, status.max(moments.status)))
}

/// The corrected estimates and their covariance. The model of `scores` must have been estimated
/// from the same rows.
pub fn solve(scores: &Scores, design: &Design, exec: Exec) -> Result<Solution> {
    let factors = scores.values.ncols();
    let columns = Columns::new(scores, design, exec)?;
    let information = Information::new(scores)?;
    let analysis = Analysis::new(&columns, columns.damping(), exec)?;
    let estimates = analysis.estimates(true);

    // Damping trades variance for bias, so the intervals must allow for that bias.
    let undamped = Analysis::new(&columns, Col::ones(factors), exec)?.estimates(true);
    let difference =
        |(damped, whole): (&f64, f64)| if damped.is_nan() { 0.0 } else { damped - whole };
    let bias: Col<f64> = estimates.iter().zip(undamped).map(difference).collect();
    let covariance = analysis.covariance(&information, exec)? + &bias * bias.transpose();

    let mut factor_means = Mat::full(scores.order.len(), factors, f64::NAN);
    for (i, &row) in scores.order.iter().enumerate() {
        if columns.kept[i] > 0.0 {
            (factor_means.row_mut(row)).copy_from(information.means.row(i));
        }
    }
    let correction = &analysis.correction;
    Ok(Solution {
        estimates,
        covariance,
        rows: columns.rows as usize,
        shares: correction.weights.iter().map(|x| x * x).collect(),
        reliability: columns.factors.iter().map(Factor::reliability).collect(),
        factor_means,
        r_squared: (design.target == Target::Regression).then(|| correction.r_squared()),
    })
}

/// The corrected estimates of a resample, which need no covariance.
pub fn corrected(scores: &Scores, design: &Design, exec: Exec) -> Result<Vec<f64>> {
    estimates(scores, design, true, exec)
}

/// The same for `scores` as they are: each is taken for an item that has no error.
pub fn uncorrected(scores: MatRef<f64>, design: &Design, exec: Exec) -> Result<Vec<f64>> {
    let factors = scores.ncols();
    let scaling = Scaling {
        center: vec![0.0; factors],
        scale: vec![1.0; factors],
    };
    let model = FactorModel {
        loadings: Mat::identity(factors, factors),
        small: None,
        uniqueness: vec![NO_ERROR; factors],
        phi: Mat::identity(factors, factors),
        phi_structure: PhiStructure::Identity,
    };
    estimates(&Scores::new(scores, &scaling, &model)?, design, false, exec)
}

fn estimates(scores: &Scores, design: &Design, standardized: bool, exec: Exec) -> Result<Vec<f64>> {
    let columns = Columns::new(scores, design, exec)?;
    // Without some category only its own coefficient is lost, but without the reference category
    // all of them change their meaning.
    let present = columns.values.col_iter().filter(|x| x.norm_max() > 0.0);
    if present.count() > columns.active.len() {
        return Err(Error::Estimation("The predictors are collinear.".into()));
    }
    Ok(Analysis::new(&columns, columns.damping(), exec)?.estimates(standardized))
}
