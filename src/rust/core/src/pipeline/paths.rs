//! A penalized path, repeated in resamples. The strata are the model's groups.

use faer::MatRef;

use super::Resamples;
use crate::data::resample::Plan;
use crate::sem::{Point, Problem, Rows};
use crate::{Exec, Result};

pub struct Refit<'a> {
    pub problem: Problem,
    pub data: MatRef<'a, f64>,
    pub plan: Plan,
}

/// What one resample selects along the path.
pub struct Selection {
    /// For each lambda in turn, which of the watched parameters are off their targets.
    pub kept: Vec<bool>,
    pub deviance: Vec<f64>,
    pub complexity: Vec<f64>,
    pub converged: Vec<bool>,
}

impl Refit<'_> {
    /// For each resample, the deviance per case of the rows that it leaves out, at each lambda.
    pub fn validate(&self, resamples: &Resamples, exec: Exec) -> Result<Vec<Option<Vec<f64>>>> {
        resamples.run(exec, |number, rng, exec| {
            let training = self.rows(self.plan.draw(number, rng));
            let test = self.rows(self.plan.left_out(&training.groups));
            let sample = training.sample(exec)?;
            self.problem.fit(&sample, exec)?.test_deviances(&test, exec)
        })
    }

    /// With `impute`, each resample's missing cells are drawn before it is fitted.
    pub fn select(
        &self,
        watched: &[usize],
        impute: bool,
        resamples: &Resamples,
        exec: Exec,
    ) -> Result<Vec<Option<Selection>>> {
        let parameters = &self.problem.model.parameters;
        resamples.run(exec, |number, rng, exec| {
            let rows = self.rows(self.plan.draw(number, rng));
            let sample = if impute {
                rows.imputed(rng, exec)
            } else {
                rows.sample(exec)
            }?;
            let path = self.problem.fit(&sample, exec)?;
            let kept = |point: &Point| {
                let is_kept =
                    |&j: &usize| !point.is_found() || !parameters[j].is_removed(point.theta[j]);
                Vec::from_iter(watched.iter().map(is_kept))
            };
            Ok(Selection {
                kept: path.points.iter().flat_map(kept).collect(),
                deviance: path.points.iter().map(|point| point.deviance).collect(),
                complexity: path.complexity(exec)?,
                converged: path.points.iter().map(|x| x.status.converged()).collect(),
            })
        })
    }

    fn rows(&self, groups: Vec<Vec<usize>>) -> Rows<'_> {
        Rows {
            data: self.data,
            observed: self.problem.model.observed,
            groups,
        }
    }
}
