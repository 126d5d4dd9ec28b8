//! The alternating loop that serves every least-squares method.

use faer::Mat;

use super::loadings::{LoadingStep, Merit, Rule, merit};
use super::scores::ScoreStep;
use super::settings::{Pattern, Settings};
use crate::covariance::sample::Sample;
use crate::num::extrapolate::Extrapolation;
use crate::{Exec, Result};

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub sample: &'a Sample,
    pub settings: &'a Settings,
    pub pattern: &'a Pattern,
    pub rule: Rule<'a>,
    pub orthogonal: bool,
}

#[derive(Clone)]
pub struct Solution {
    pub loadings: Mat<f64>,
    pub merit: Merit,
    pub iterations: usize,
    pub converged: bool,
}

/// A problem with the memory that its iterations reuse.
pub struct Solver<'a> {
    pub problem: Problem<'a>,
    pub scores: ScoreStep,
    loadings: LoadingStep,
    extrapolation: Extrapolation,
    total: f64,
    exec: Exec<'a>,
}

impl<'a> Problem<'a> {
    pub fn with_rule(self, rule: Rule<'a>) -> Self {
        Self { rule, ..self }
    }

    pub fn solver(self, exec: Exec<'a>) -> Solver<'a> {
        let (items, factors) = (self.sample.items(), self.settings.factors);
        Solver {
            problem: self,
            scores: ScoreStep::new(items, factors),
            loadings: LoadingStep::default(),
            extrapolation: Extrapolation::new(items, factors),
            total: self.sample.total_variance(),
            exec,
        }
    }

    /// The least-squares fit on the pattern of `loadings`, without a penalty.
    pub fn refit(self, loadings: &Mat<f64>, tolerance: f64, exec: Exec) -> Result<Solution> {
        let fixed = Problem {
            pattern: &Pattern::of(loadings.as_ref()),
            rule: Rule::Shrink(0.0),
            ..self
        };
        fixed.solver(exec).run(loadings.clone(), tolerance)
    }
}

impl Solver<'_> {
    /// The paper's iteration is kept as it stands when the user gives the start.
    fn is_plain(&self) -> bool {
        self.problem.settings.start.is_some()
    }

    fn update_scores(&mut self, loadings: &Mat<f64>) -> Result<()> {
        self.exec.check()?;
        let (sample, orthogonal) = (self.problem.sample, self.problem.orthogonal);
        self.scores
            .run(sample, loadings.as_ref(), orthogonal, self.exec)
    }

    /// One score step from `input`, and one loading step into `output`.
    fn step(&mut self, input: &Mat<f64>, output: &mut Mat<f64>) -> Result<Merit> {
        output.copy_from(input);
        self.disturbed_step(output, |_, _| ())
    }

    /// The merit of `loadings` with their best scores, which are left in `self.scores`.
    pub fn evaluate(&mut self, loadings: &Mat<f64>) -> Result<Merit> {
        self.update_scores(loadings)?;
        Ok(merit(&self.scores, self.problem, loadings))
    }

    /// A step in place, with the scores' correlations disturbed before the loadings are chosen.
    pub fn disturbed_step(
        &mut self,
        loadings: &mut Mat<f64>,
        disturb: impl FnOnce(&mut ScoreStep, &Mat<f64>),
    ) -> Result<Merit> {
        self.update_scores(loadings)?;
        disturb(&mut self.scores, loadings);
        let sweeps = if self.is_plain() { 10_000 } else { 2 };

        Ok(self
            .loadings
            .run(&self.scores, self.problem, sweeps, loadings))
    }

    /// Iterates from `start` until a step gains less than `tolerance` of the total variance.
    pub fn run(&mut self, start: Mat<f64>, tolerance: f64) -> Result<Solution> {
        self.run_to_beat(start, tolerance, f64::MIN)
    }

    /// As [`Self::run`], but gives up once it gains too slowly to reach `record`. The merit never falls.
    pub fn run_to_beat(
        &mut self,
        mut input: Mat<f64>,
        tolerance: f64,
        record: f64,
    ) -> Result<Solution> {
        let mut output = input.clone();
        let mut best = Solution {
            merit: self.step(&input, &mut output)?,
            loadings: output.clone(),
            iterations: 1,
            converged: false,
        };
        input.copy_from(&output);
        self.extrapolation.reset();
        let mut extrapolated = false;
        while best.iterations < self.problem.settings.max_iterations {
            let merit = self.step(&input, &mut output)?;
            best.iterations += 1;
            let gain = merit.value - best.merit.value;
            if gain >= 0.0 {
                std::mem::swap(&mut best.loadings, &mut output);
                best.merit = merit;
            }
            let stalled = gain <= tolerance * self.total;
            if stalled && !extrapolated {
                best.converged = true;
                break;
            } else if gain > 0.0 && best.merit.value + 10.0 * gain < record {
                break;
            } else if stalled || self.is_plain() {
                input.copy_from(&best.loadings);
                self.extrapolation.reset();
                extrapolated = false;
            } else {
                extrapolated = self
                    .extrapolation
                    .propose(&mut input, &best.loadings, &output);
            }
        }

        Ok(best)
    }
}
