//! What the fit indices and the choice of lambda need to know of a path.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};

use super::discrepancy::Discrepancy;
use super::implied::Ram;
use super::path::Path;
use super::sample::Rows;
use super::solver::Point;
use crate::moments::cases::Cases;
use crate::moments::likelihood::{Effort, Normal, saturated};
use crate::num::dense::{add_product, product};
use crate::{Exec, Result};

/// The weight that makes the equalities as good as exact in the information.
const BINDING: f64 = 1e7;
/// Relative to the information's diagonal. It keeps that of an unidentified model invertible.
const RIDGE: f64 = 1e-10;

/// The models with which a path is compared. A number that does not exist is NaN.
pub struct Comparison {
    /// The deviances of the unrestricted and of the independence model.
    pub saturated: f64,
    pub baseline: f64,
    /// The distance from the unrestricted model at each lambda.
    pub srmr: Vec<f64>,
    /// The mean number of observed values per case.
    pub cells: f64,
}

impl Path<'_> {
    /// The independence model lets the observed variables in `exogenous` covary.
    pub fn compare(&self, exogenous: &[usize], exec: Exec) -> Result<Comparison> {
        let sample = self.objective.sample;
        let mut sums = Comparison {
            saturated: 0.0,
            baseline: 0.0,
            srmr: vec![0.0; self.points.len()],
            cells: 0.0,
        };
        for (g, share) in sample.shares().enumerate() {
            let (group, ram) = (&sample.groups[g], &self.objective.rams[g]);
            let unrestricted = saturated(group, Effort::FULL, exec)?;
            sums.saturated += share * unrestricted.deviance;
            sums.baseline += share * independence(group, exogenous, exec)?;
            sums.cells += share * group.coverage.iter().sum::<f64>();
            let observed = moments(ram, &unrestricted.normal);
            for (sum, point) in sums.srmr.iter_mut().zip(&self.points) {
                let exists = point.is_found() && unrestricted.status.converged();
                let residual = exists.then(|| root_mean_residual(ram, &observed, &point.theta));
                *sum += share * residual.unwrap_or(f64::NAN);
            }
        }
        Ok(sums)
    }

    /// `-2 log L` per case of `test` at each lambda. It is NaN where the fit did not converge.
    pub fn test_deviances(&self, test: &Rows, exec: Exec) -> Result<Vec<f64>> {
        let size = test.groups.iter().map(Vec::len).sum::<usize>() as f64;
        let mut deviances = vec![0.0; self.points.len()];
        for g in (0..test.groups.len()).filter(|&g| !test.groups[g].is_empty()) {
            let centre = Some(&self.objective.sample.groups[g].centre[..]);
            let cases = test.with_group(g, |x| Cases::of_rows(x, test.observed, centre, exec))?;
            let constant = cases.coverage.iter().sum::<f64>() * std::f64::consts::TAU.ln();
            for (sum, point) in deviances.iter_mut().zip(&self.points) {
                exec.check()?;
                let evaluate =
                    || cases.evaluate(&self.objective.rams[g].implied(&point.theta).normal);
                let misfit = point.status.converged().then(evaluate).flatten();
                *sum += cases.size / size * misfit.map_or(f64::NAN, |x| x.value() + constant);
            }
        }
        Ok(deviances)
    }

    /// The effective number of parameters at each lambda.
    pub fn complexity(&self, exec: Exec) -> Result<Vec<f64>> {
        (exec.nested()).map(&self.points, |point| self.effective_parameters(point))
    }

    /// The parameters that are left, less the equalities among them. A ridge part `R` makes this
    /// `trace((H + R)^-1 H)` for the information `H`.
    fn effective_parameters(&self, point: &Point) -> Result<f64> {
        if !point.is_found() {
            return Ok(f64::NAN);
        }
        let (objective, shrinkage) = (&self.objective, &self.shrinkage);
        let is_left = |&j: &usize| !shrinkage.parameters[j].is_removed(point.theta[j]);
        let left: Vec<usize> = (0..point.theta.len()).filter(is_left).collect();
        let rank = (objective.constraints).rank(&objective.slots(&left), &objective.units);
        let count = (left.len() - rank) as f64;
        let ridge = Vec::from_iter(left.iter().map(|&j| shrinkage.curvature(j, point.lambda)));
        if !ridge.iter().any(|&curvature| curvature > 0.0) {
            return Ok(count);
        }
        let Some(mut total) = objective.constrained_information(&point.theta, &left, BINDING)?
        else {
            return Ok(count);
        };
        for (k, &j) in left.iter().enumerate() {
            total[(k, k)] += ridge[k] + RIDGE * (total[(k, k)] + objective.units[j].powi(-2));
        }
        let shrunk = |inverse: Mat<f64>| (0..left.len()).map(|k| inverse[(k, k)] * ridge[k]).sum();
        Ok(count - (total.llt(Side::Lower)).map_or(f64::NAN, |factor| shrunk(factor.inverse())))
    }
}

fn independence(group: &Cases, exogenous: &[usize], exec: Exec) -> Result<f64> {
    let alone = (0..group.coverage.len()).filter(|j| !exogenous.contains(j));
    let mut sum = group.independence(alone);
    if !exogenous.is_empty() {
        sum += saturated(&group.select(exogenous), Effort::FULL, exec)?.deviance;
    }
    Ok(sum)
}

/// The covariances of the observed variables with themselves and the covariates, then their means.
fn moments(ram: &Ram, normal: &Normal) -> Mat<f64> {
    let (slopes, means) = normal.slopes.split_at_col(ram.model.covariates);
    let mixed = product(slopes, ram.covariate_covariance.as_ref());
    let mut joint = normal.covariance.clone();
    add_product(joint.as_mut(), mixed.as_ref(), slopes.transpose(), 1.0);
    faer::concat![[joint, mixed, means]]
}

/// Bentler's SRMR of one group. The covariates' own moments count, with residuals of zero.
fn root_mean_residual(ram: &Ram, sample: &Mat<f64>, theta: &[f64]) -> f64 {
    let implied = moments(ram, &ram.implied(theta).normal);
    let (observed, width) = (sample.nrows(), sample.ncols() - 1);
    let variance = |j: usize| match j.checked_sub(observed) {
        None => sample[(j, j)],
        Some(k) if j < width => ram.covariate_covariance[(k, k)].max(f64::MIN_POSITIVE),
        Some(_) => 1.0,
    };
    let mut squares = 0.0;
    for j in 0..=width {
        for i in 0..observed.min(j + 1) {
            squares += (sample[(i, j)] - implied[(i, j)]).powi(2) / variance(i) / variance(j);
        }
    }
    let means = if ram.model.means { width } else { 0 };
    (squares / (width * (width + 1) / 2 + means) as f64).sqrt()
}
