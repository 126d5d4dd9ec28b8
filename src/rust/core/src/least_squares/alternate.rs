//! The alternating loop that serves every least-squares method.

use faer::Mat;

use super::loadings::LoadingStep;
use super::problem::{Objective, Problem, Rule};
use super::scores::ScoreStep;
use crate::common::pattern::Pattern;
use crate::num::extrapolate::Extrapolation;
use crate::{Exec, Result, Status};

/// A run is given up when this many steps like its last would not reach the record.
const HOPELESS: f64 = 10.0;

#[derive(Clone)]
pub struct Solution {
    pub loadings: Mat<f64>,
    pub objective: Objective,
    pub iterations: usize,
    pub status: Status,
}

/// A problem with the memory that its iterations reuse.
pub struct Solver<'a> {
    pub problem: Problem<'a>,
    pub scores: ScoreStep,
    loadings: LoadingStep,
    extrapolation: Extrapolation,
    exec: Exec<'a>,
}

impl<'a> Problem<'a> {
    pub fn solver(self, exec: Exec<'a>) -> Solver<'a> {
        let (items, factors) = self.pattern.shape();
        Solver {
            problem: self,
            scores: ScoreStep::new(items, factors),
            loadings: LoadingStep::default(),
            extrapolation: Extrapolation::new(items, factors),
            exec,
        }
    }

    /// The least-squares fit on the pattern of `loadings`, without a penalty.
    pub fn refit(self, loadings: &Mat<f64>, tolerance: f64, exec: Exec) -> Result<Solution> {
        let fixed = Problem {
            pattern: &Pattern::of(loadings.as_ref()),
            rule: Rule::UNPENALIZED,
            ..self
        };
        fixed.solver(exec).run(loadings.clone(), tolerance)
    }
}

impl Solver<'_> {
    fn update_scores(&mut self, loadings: &Mat<f64>) -> Result<()> {
        let (problem, exec) = (self.problem, self.exec);
        exec.check()?;
        self.scores.run(
            problem.covariance,
            loadings.as_ref(),
            problem.phi_structure,
            exec,
        )
    }

    /// One score step from `input`, and one loading step into `output`.
    fn step(&mut self, input: &Mat<f64>, output: &mut Mat<f64>) -> Result<Objective> {
        output.copy_from(input);
        self.disturbed_step(output, |_, _| ())
    }

    /// The objective of `loadings` with their best scores, which are left in `self.scores`.
    pub fn evaluate(&mut self, loadings: &Mat<f64>) -> Result<Objective> {
        self.update_scores(loadings)?;
        Ok(self.problem.objective(&self.scores, loadings))
    }

    /// A step in place, with the scores' correlations disturbed before the loadings are chosen.
    pub fn disturbed_step(
        &mut self,
        loadings: &mut Mat<f64>,
        disturb: impl FnOnce(&mut ScoreStep, &Mat<f64>),
    ) -> Result<Objective> {
        self.update_scores(loadings)?;
        disturb(&mut self.scores, loadings);
        self.loadings.run(&self.scores, self.problem, loadings);
        Ok(self.problem.objective(&self.scores, loadings))
    }

    /// Iterates from `start` until a step gains less than `tolerance` of the total variance.
    pub fn run(&mut self, start: Mat<f64>, tolerance: f64) -> Result<Solution> {
        self.run_to_beat(start, tolerance, f64::MIN)
    }

    /// As [`Self::run`], but gives up once it gains too slowly to reach `record`. The
    /// objective never falls.
    pub fn run_to_beat(
        &mut self,
        mut input: Mat<f64>,
        tolerance: f64,
        record: f64,
    ) -> Result<Solution> {
        let (budget, total) = (
            self.problem.budget,
            self.problem.covariance.total_variance(),
        );
        let mut output = input.clone();
        let mut best = Solution {
            objective: self.step(&input, &mut output)?,
            loadings: output.clone(),
            iterations: 1,
            status: Status::IterationLimit,
        };
        input.copy_from(&output);
        self.extrapolation.reset();
        let mut extrapolated = false;
        while best.iterations < budget.max_iterations {
            let objective = self.step(&input, &mut output)?;
            best.iterations += 1;
            let gain = objective.value - best.objective.value;
            if gain >= 0.0 {
                std::mem::swap(&mut best.loadings, &mut output);
                best.objective = objective;
            }
            let stalled = gain <= tolerance * total;
            if stalled && !extrapolated {
                best.status = Status::Converged;
                break;
            } else if gain > 0.0 && best.objective.value + HOPELESS * gain < record {
                break;
            } else if stalled || budget.start.is_some() {
                input.copy_from(&best.loadings);
                self.extrapolation.reset();
                extrapolated = false;
            } else {
                let extrapolation = &mut self.extrapolation;
                extrapolated = extrapolation.propose(&mut input, &best.loadings, &output);
            }
        }
        Ok(best)
    }
}
