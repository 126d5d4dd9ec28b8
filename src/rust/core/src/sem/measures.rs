//! A fitted path, with what the fit indices need.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::likelihood::{Normal, saturated};
use super::model::{Model, Settings};
use super::objective::Objective;
use super::path::{Grid, Path, path};
use super::sample::{Group, Sample};
use super::shrinkage::Shrinkage;
use super::solver::Point;
use crate::num::dense::{Eigen, add_product, product};
use crate::{Exec, Result};

/// The solution at one lambda. Where there is none, the numbers are NaN.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub lambda: f64,
    pub theta: Vec<f64>,
    /// `-2 log L / N`, without its `log(2 pi)` terms.
    pub deviance: f64,
    pub penalty: f64,
    /// The effective number of parameters.
    pub complexity: f64,
    pub residual: f64,
    pub converged: bool,
    pub iterations: usize,
    /// Is a block of `S` held at the edge of the positive definite matrices?
    pub at_boundary: bool,
}

pub struct Fit {
    pub estimates: Vec<Estimate>,
    pub srmr: Vec<f64>,
    /// The deviances of the unrestricted and of the independence model; NaN if there is none.
    pub saturated: f64,
    pub baseline: f64,
    /// The mean number of observed values per case.
    pub cells: f64,
    /// What multiplies each parameter, and what multiplies lambda, in the penalty.
    pub scales: Vec<f64>,
    pub weights: Vec<f64>,
    pub units: Vec<f64>,
}

/// Fits the path. The independence model lets the observed variables in `exogenous` covary.
pub fn fit(
    model: &Model,
    sample: &Sample,
    settings: &Settings,
    grid: &Grid,
    exogenous: &[usize],
    exec: Exec,
) -> Result<Fit> {
    let objective = Objective::new(model, sample)?;
    let path = path(&objective, settings, grid, exec)?;
    let (mut unrestricted, mut baseline, mut cells) = (0.0, 0.0, 0.0);
    let mut srmr = vec![0.0; path.points.len()];
    for (g, share) in objective.shares().enumerate() {
        let group = &sample.groups[g];
        cells += share * group.coverage.iter().sum::<f64>();
        baseline += share * independence(group, exogenous, exec)?;
        let Some((normal, deviance)) = saturated(group, exec)? else {
            unrestricted = f64::NAN;
            srmr.fill(f64::NAN);
            continue;
        };
        unrestricted += share * deviance;
        let observed = moments(&objective, g, &normal);
        for (sum, point) in srmr.iter_mut().zip(&path.points) {
            *sum += share * root_mean_residual(&objective, g, &observed, point);
        }
    }
    Ok(Fit {
        estimates: estimates(&objective, &path)?,
        srmr,
        saturated: unrestricted,
        baseline,
        cells,
        weights: path
            .shrinkage
            .parameters
            .iter()
            .map(|own| own.weight)
            .collect(),
        scales: path.shrinkage.scales,
        units: objective.units,
    })
}

/// Fits the path without the fit indices.
pub fn estimate(
    model: &Model,
    sample: &Sample,
    settings: &Settings,
    grid: &Grid,
    exec: Exec,
) -> Result<Vec<Estimate>> {
    let objective = Objective::new(model, sample)?;
    estimates(&objective, &path(&objective, settings, grid, exec)?)
}

fn estimates(objective: &Objective, path: &Path) -> Result<Vec<Estimate>> {
    let estimate = |point: &Point| {
        let mut theta = vec![f64::NAN; objective.units.len()];
        let mut complexity = f64::NAN;
        if point.is_found() {
            complexity = effective_parameters(objective, &path.shrinkage, point)?;
            theta.clone_from(&point.theta);
            (objective.layouts.iter()).for_each(|own| own.restore_intercepts(&mut theta));
        }
        Ok(Estimate {
            lambda: point.lambda,
            theta,
            deviance: point.deviance,
            penalty: point.objective - point.deviance,
            complexity,
            residual: point.residual,
            converged: point.converged,
            iterations: point.iterations,
            at_boundary: point.multipliers.at_boundary(),
        })
    };
    path.points.iter().map(estimate).collect()
}

/// The parameters that are left, less the equalities among them. A ridge part `R` makes this
/// `trace((H + R)^-1 H)` for the information `H`.
fn effective_parameters(
    objective: &Objective,
    shrinkage: &Shrinkage,
    point: &Point,
) -> Result<f64> {
    let (parameters, units) = (&shrinkage.parameters, &objective.units);
    let left = |&j: &usize| !parameters[j].is_removed(point.theta[j]);
    let chosen: Vec<usize> = (0..units.len()).filter(left).collect();
    let slots = objective.slots(&chosen);
    let mut count = (chosen.len() - equality_rank(objective, &slots)?) as f64;

    let ridge: Vec<f64> = chosen
        .iter()
        .map(|&j| shrinkage.curvature(j, point.lambda))
        .collect();
    let ridged = ridge.iter().any(|&own| own > 0.0);
    if let Some(evaluation) = ridged.then(|| objective.evaluate(&point.theta)).flatten() {
        let mut total = objective.information(&evaluation, &chosen)?;
        objective
            .constraints
            .add_equalities(1e7, &slots, &mut total);
        for (slot, &j) in chosen.iter().enumerate() {
            total[(slot, slot)] += ridge[slot] + 1e-10 * (total[(slot, slot)] + units[j].powi(-2));
        }
        let inverse = total.llt(faer::Side::Lower).map(|factor| factor.inverse());
        count -= inverse.map_or(f64::NAN, |inverse| {
            (0..chosen.len()).map(|j| inverse[(j, j)] * ridge[j]).sum()
        });
    }
    Ok(count)
}

/// The number of independent equalities among the parameters that have a slot.
fn equality_rank(objective: &Objective, slots: &[Option<usize>]) -> Result<usize> {
    let equalities = objective.constraints.equalities();
    if equalities.is_empty() {
        return Ok(0);
    }
    let mut coefficients = Mat::<f64>::zeros(equalities.len(), slots.len());
    for (i, equality) in equalities.iter().enumerate() {
        for &(j, c) in equality.terms.iter().filter(|(j, _)| slots[*j].is_some()) {
            coefficients[(i, j)] += c * objective.units[j];
        }
    }
    let products = product(coefficients.as_ref(), coefficients.transpose());
    let values = Eigen::new(products.as_ref())?.values;
    Ok(values.iter().filter(|&&value| value > 1e-12).count())
}

fn independence(group: &Group, exogenous: &[usize], exec: Exec) -> Result<f64> {
    let alone = (0..group.coverage.len()).filter(|j| !exogenous.contains(j));
    let sum: f64 = alone
        .map(|j| group.coverage[j] * (group.variance(j).ln() + 1.0))
        .sum();
    if exogenous.is_empty() {
        return Ok(sum);
    }
    let joint = saturated(&group.select(exogenous), exec)?;
    Ok(sum + joint.map_or(f64::NAN, |(_, deviance)| deviance))
}

/// The covariances of the observed variables with themselves and the covariates, then their means.
fn moments(objective: &Objective, g: usize, normal: &Normal) -> Mat<f64> {
    let Model {
        observed,
        covariates,
        ..
    } = *objective.model;
    let slopes = normal.slopes.get(.., ..covariates);
    let mixed = product(slopes, objective.layouts[g].covariate_covariance());
    let mut out = Mat::zeros(observed, observed + covariates + 1);
    let mut among = out.get_mut(.., ..observed);
    among.copy_from(&normal.covariance);
    add_product(among, mixed.as_ref(), slopes.transpose(), 1.0);
    out.get_mut(.., observed..observed + covariates)
        .copy_from(mixed);
    (out.col_mut(observed + covariates)).copy_from(normal.slopes.col(covariates));
    out
}

/// Bentler's SRMR of one group. The covariates' own moments count, with residuals of zero.
fn root_mean_residual(objective: &Objective, g: usize, sample: &Mat<f64>, point: &Point) -> f64 {
    if !point.is_found() {
        return f64::NAN;
    }
    let layout = &objective.layouts[g];
    let implied = moments(objective, g, &layout.implied(&point.theta).normal);
    let (observed, width) = (sample.nrows(), sample.ncols() - 1);
    let variance = |j: usize| match j.checked_sub(observed) {
        None => sample[(j, j)],
        Some(own) if j < width => layout.covariate_covariance()[(own, own)].max(f64::MIN_POSITIVE),
        Some(_) => 1.0,
    };
    let mut squares = 0.0;
    for j in 0..=width {
        for i in 0..observed.min(j + 1) {
            squares += (sample[(i, j)] - implied[(i, j)]).powi(2) / variance(i) / variance(j);
        }
    }
    let means = if objective.model.means { width } else { 0 };
    (squares / (width * (width + 1) / 2 + means) as f64).sqrt()
}
