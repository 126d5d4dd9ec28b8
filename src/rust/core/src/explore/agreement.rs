//! How well a common-factor model reproduces the data: the numbers behind the fit indices.

use faer::{Mat, MatRef};

use crate::common::FactorModel;
use crate::common::estimate::{Limits, estimate};
use crate::covariance::Covariance;
use crate::data::Source;
use crate::data::holes::{observed_rows, pair_counts};
use crate::data::resample::take_rows;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::moments::cases::Cases;
use crate::moments::likelihood::{Effort, Likelihood, Normal, saturated};
use crate::num::dense::{between, cholesky, log_determinant};
use crate::{Exec, Result};

/// With missing cells, EM stops when a step changes the chi-square by less than this.
const LEAST_GAIN: f64 = 1e-3;
/// It may spend this many multiplications, a few seconds' worth, in at most so many steps.
const MOST_WORK: f64 = 2e10;
const MOST_STEPS: f64 = 1000.0;

pub struct Agreement {
    /// The likelihood-ratio statistics of the model and of independent variables.
    pub chisq: f64,
    pub baseline: f64,
    /// The observed correlations less the model's. NaN for a pair that no row has.
    pub residuals: Mat<f64>,
}

/// `None` where the unrestricted model has no estimate, as with more variables than rows. Missing
/// cells get the full-information likelihood. `source` is not imputed.
pub fn agreement(source: Source, model: &FactorModel, exec: Exec) -> Result<Option<Agreement>> {
    let items = model.uniqueness.len();
    let (values, n) = match source {
        Source::Covariance { values, n } => (values, n),
        Source::Rows { values, .. } => (values, values.nrows() as f64),
    };
    if n <= items as f64 {
        return Ok(None);
    }
    require_memory(12 * items * items)?;
    if let Source::Covariance { .. } = source {
        return Ok(of_correlations(
            &Covariance::of_matrix(values.to_owned()).0.matrix(),
            n,
            model,
        ));
    }
    let (scaling, counts) = Scaling::of(values, exec)?;
    if counts.iter().all(|&count| count == n) {
        let s = Covariance::of_rows(values, &scaling, &counts, exec)?.matrix();
        return Ok(of_correlations(&s, n, model));
    }
    let observed = observed_rows(values);
    let rows = Vec::from_iter((0..values.nrows()).filter(|&i| observed[i]));
    of_incomplete(take_rows(values, &rows).as_ref(), model.clone(), exec)
}

fn implied(model: &FactorModel) -> Mat<f64> {
    let mut sigma = between(model.loadings.as_ref(), model.phi.as_ref());
    (model.uniqueness.iter().enumerate()).for_each(|(j, psi)| sigma[(j, j)] += psi);
    sigma
}

fn of_correlations(s: &Mat<f64>, n: f64, model: &FactorModel) -> Option<Agreement> {
    let sigma = implied(model);
    let (of_data, of_model) = (cholesky(s.as_ref())?, cholesky(sigma.as_ref())?);
    let mut ratio = of_data.L().to_owned();
    of_model.L().solve_lower_triangular_in_place(ratio.as_mut());
    let discrepancy = ratio.squared_norm_l2() - log_determinant(ratio.as_ref()) - s.nrows() as f64;
    Some(Agreement {
        chisq: n * discrepancy,
        baseline: -n * log_determinant(of_data.L()),
        residuals: s - sigma,
    })
}

/// The model's estimates are near the maximum of this likelihood, and EM takes them to it.
fn of_incomplete(
    data: MatRef<f64>,
    mut model: FactorModel,
    exec: Exec,
) -> Result<Option<Agreement>> {
    let items = data.ncols();
    let cases = Cases::of_rows(data, items, None, exec)?;
    let holes = cases.patterns.iter().map(|own| own.missing.len().pow(3));
    let work = holes.sum::<usize>() + items * items * (items + cases.outcomes().ncols());
    let effort = Effort {
        least_gain: LEAST_GAIN / cases.size,
        steps: (MOST_WORK / work as f64).min(MOST_STEPS) as usize,
    };
    let unrestricted = saturated(&cases, effort, exec)?;
    if !unrestricted.status.converged() {
        return Ok(None);
    }

    let (observed, mut deviations) = Covariance::of_matrix(unrestricted.normal.covariance);
    let (mut slopes, mut deviance) = (unrestricted.normal.slopes, f64::INFINITY);
    // Each step goes on from the last, so it need not finish its sweeps.
    let limits = Limits {
        sweeps: 5,
        ..Limits::precise(items)
    };
    for _ in 0..effort.steps {
        let sigma = implied(&model);
        let cell = |j, k| sigma[(j, k)] * deviations[j] * deviations[k];
        let covariance = Mat::from_fn(items, items, cell);
        let normal = Normal { slopes, covariance };
        let Some(expected) = Likelihood::new(&normal, &cases) else {
            return Ok(None);
        };
        if std::mem::replace(&mut deviance, expected.deviance) - deviance < effort.least_gain {
            break;
        }
        let complete;
        (complete, deviations) =
            Covariance::of_matrix(expected.scatter - &expected.cross * expected.cross.transpose());
        slopes = normal.slopes + expected.cross;
        model = estimate(&complete, model, limits, exec)?.0;
    }

    let mut residuals = observed.matrix() - implied(&model);
    faer::zip!(&mut residuals, &pair_counts(data, exec)?)
        .for_each(|faer::unzip!(cell, &rows)| *cell = if rows > 0.0 { *cell } else { f64::NAN });
    Ok(Some(Agreement {
        chisq: cases.size * (deviance - unrestricted.deviance),
        baseline: cases.size * (cases.independence(0..items) - unrestricted.deviance),
        residuals,
    }))
}
