//! The solutions of a model over a grid of lambdas.

use faer::Mat;

use super::grid::Grid;
use super::model::{Model, Settings};
use super::objective::Objective;
use super::sample::Sample;
use super::shrinkage::Shrinkage;
use super::solver::{Point, Solver};
use super::tracer::Tracer;
use crate::num::dense::spd_inverse;
use crate::{Error, Exec, Result};

/// A standardized first estimate counts as at least this, which keeps its weight finite.
const LEAST_ESTIMATE: f64 = 1e-8;

/// All of an estimation but its data.
pub struct Problem {
    pub model: Model,
    pub settings: Settings,
    pub grid: Grid,
}

impl Problem {
    pub fn fit<'a>(&'a self, sample: &'a Sample, exec: Exec) -> Result<Path<'a>> {
        let objective = Objective::new(&self.model, sample)?;
        let mut shrinkage = Shrinkage::new(&objective, &self.settings);
        if self.settings.adaptive {
            let first = first_estimates(&objective, &self.settings, exec.nested())?;
            for (j, parameter) in shrinkage.parameters.iter_mut().enumerate() {
                let size = (first[j] - parameter.target).abs();
                let size = size.max(LEAST_ESTIMATE * objective.units[j]);
                parameter.weight /= shrinkage.scales[j] * size;
            }
        }
        Ok(Path {
            points: trace(&objective, &shrinkage, &self.settings, &self.grid, exec)?,
            objective,
            shrinkage,
        })
    }
}

pub struct Path<'a> {
    pub objective: Objective<'a>,
    pub shrinkage: Shrinkage,
    /// In the order of the grid.
    pub points: Vec<Point>,
}

impl Path<'_> {
    /// Parameters by lambdas, on the scale of the data. NaN where there is no solution.
    pub fn estimates(&self) -> Mat<f64> {
        let mut estimates = Mat::full(self.objective.units.len(), self.points.len(), f64::NAN);
        for (k, point) in self.points.iter().enumerate() {
            if point.is_found() {
                let theta = estimates.col_as_slice_mut(k);
                theta.copy_from_slice(&point.theta);
                (self.objective.rams.iter()).for_each(|ram| ram.restore_intercepts(theta));
            }
        }
        estimates
    }
}

fn trace(
    objective: &Objective,
    shrinkage: &Shrinkage,
    settings: &Settings,
    grid: &Grid,
    exec: Exec,
) -> Result<Vec<Point>> {
    let solver = Solver {
        objective,
        shrinkage,
        settings,
        exec,
    };
    Tracer::new(solver)?.trace_grid(grid)
}

/// What the adaptive lasso divides its weights by: the unpenalized estimates where they are
/// unique, and otherwise the lasso's at a small lambda.
fn first_estimates(objective: &Objective, settings: &Settings, exec: Exec) -> Result<Vec<f64>> {
    let lasso = Settings {
        adaptive: false,
        standardize: true,
        ..*settings
    };
    let shrinkage = Shrinkage::new(objective, &lasso);
    let last = |grid: Grid| -> Result<Option<Point>> {
        let points = trace(objective, &shrinkage, &lasso, &grid, exec)?;
        Ok(points.into_iter().rfind(|point| point.status.converged()))
    };
    let first = match last(Grid::Given(vec![0.0]))? {
        Some(point) if is_identified(objective, &point)? => Some(point),
        _ => last(Grid::Automatic(10))?,
    };
    let cause = "The adaptive lasso needs first estimates, and none could be found.";
    Ok(first.ok_or_else(|| Error::Estimation(cause.into()))?.theta)
}

fn is_identified(objective: &Objective, point: &Point) -> Result<bool> {
    /// Taking this share off the diagonal makes a singular matrix indefinite, despite rounding.
    const MARGIN: f64 = 1e-9;
    let all: Vec<usize> = (0..point.theta.len()).collect();
    let Some(mut information) = objective.constrained_information(&point.theta, &all, 1.0)? else {
        return Ok(false);
    };
    for j in all {
        information[(j, j)] *= 1.0 - MARGIN;
    }
    Ok(spd_inverse(information.as_ref()).is_some())
}
