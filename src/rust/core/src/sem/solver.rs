//! The minimum at one lambda, by proximal quasi-Newton steps.
//!
//! The curvature starts as the Fisher information of the parameters that can move, and BFGS
//! corrects it once the steps are short. A concave penalty enters each step as the lasso that
//! touches it from above. Constraints enter through an augmented Lagrangian, whose multipliers are
//! updated whenever it is at its minimum. The search stops on the optimality conditions.

use super::constraints::{Augmentation, Multipliers};
use super::curvature::Curvature;
use super::model::Settings;
use super::objective::{Evaluation, Objective};
use super::quadratic::{Quadratic, Term};
use super::shrinkage::Shrinkage;
use crate::{Exec, Result, Status};

/// Constraints hold to within this, in standardized units.
const FEASIBLE: f64 = 1e-9;
/// Rho grows tenfold, up to `MAX_RHO`, when a round leaves over this share of the violation.
const SLOW_ROUND: f64 = 0.25;
const MAX_RHO: f64 = 1e7;
/// Levenberg's damping, in standardized units. The least keeps a singular curvature invertible, and
/// at the most a step is too short to measure.
const FIRST_DAMPING: f64 = 1e-6;
const LEAST_DAMPING: f64 = 1e-9;
const MAX_DAMPING: f64 = 1e8;
/// Trouble raises the damping at once to where it has an effect.
const AFTER_BACKTRACK: f64 = 1e-5;
const AFTER_FAILURE: f64 = 1e-4;
/// After a standardized step this long, or this many short ones, the information is computed afresh.
const LONG_STEP: f64 = 0.15;
const SHORT_STEPS: usize = 40;
/// Armijo's rule: a step shrinks by `BACKTRACK` until it gains `SUFFICIENT` of what it promised.
const SUFFICIENT: f64 = 1e-4;
const BACKTRACK: f64 = 0.4;
const MAX_BACKTRACKS: usize = 12;
/// The relative rounding error of the augmented Lagrangian.
const ROUNDING: f64 = 1e-13;
/// A parameter at its target stays out of the curvature below this share of the slope that frees it.
const RESTING: f64 = 0.7;
/// Objectives closer than this are tied, so a path keeps its factors' order and signs.
pub const TIE: f64 = 1e-8;
/// A point that has not converged must be this much lower to beat one that has.
const HANDICAP: f64 = 1e-5;

/// Where a search starts or ends.
#[derive(Clone, Debug)]
pub struct Point {
    pub theta: Vec<f64>,
    pub multipliers: Multipliers,
    pub lambda: f64,
    pub deviance: f64,
    /// The deviance plus the penalty. It is infinite where the search found no minimum.
    pub objective: f64,
    /// The gradient of the deviance and the constraints.
    pub gradient: Vec<f64>,
    /// The step that led here, and the change in the gradient over it.
    trend: Option<(Vec<f64>, Vec<f64>)>,
    /// The largest standardized violation of the optimality conditions.
    pub residual: f64,
    pub status: Status,
    pub iterations: usize,
    /// Did the search end far from where its first step led? It may then have changed minima.
    pub jumped: bool,
}

impl Point {
    pub fn start(objective: &Objective, theta: Vec<f64>) -> Self {
        Self {
            theta,
            multipliers: objective.constraints.relaxed(),
            lambda: f64::NAN,
            deviance: f64::NAN,
            objective: f64::INFINITY,
            gradient: Vec::new(),
            trend: None,
            residual: f64::NAN,
            status: Status::Failed,
            iterations: 0,
            jumped: true,
        }
    }

    pub fn is_found(&self) -> bool {
        self.objective.is_finite()
    }

    pub fn is_better_than(&self, other: &Self) -> bool {
        let score = |x: &Self| x.objective + if x.status.converged() { 0.0 } else { HANDICAP };
        score(self) < score(other) - TIE
    }
}

/// The search at one lambda.
#[derive(Clone, Copy)]
pub struct Solver<'a> {
    pub objective: &'a Objective<'a>,
    pub shrinkage: &'a Shrinkage,
    pub settings: &'a Settings,
    pub exec: Exec<'a>,
}

struct Iterate {
    theta: Vec<f64>,
    evaluation: Evaluation,
    augmentation: Augmentation,
    /// The augmented Lagrangian: the deviance, the penalty and the constraints' term.
    lagrangian: f64,
}

impl<'a> Solver<'a> {
    /// The same search under another penalty.
    pub fn under(self, shrinkage: &'a Shrinkage) -> Self {
        Self { shrinkage, ..self }
    }

    /// The same search under other settings.
    pub fn with(self, settings: &'a Settings) -> Self {
        Self { settings, ..self }
    }

    pub fn solve(&self, from: &Point, lambda: f64) -> Result<Point> {
        let mut end = Point::start(self.objective, from.theta.clone());
        (end.lambda, end.multipliers) = (lambda, from.multipliers.clone());
        let Some(mut now) = self.iterate(from.theta.clone(), &end) else {
            return Ok(end);
        };
        let mut gradient = self.gradient(&now);
        // Residuals are in standardized units, and more lenient where the deviance is steep.
        let mut scales = self.objective.units.clone();
        let mut curvature: Option<Curvature> = None;
        let (mut damping, mut last_violation) = (FIRST_DAMPING, f64::INFINITY);
        let mut first_step = None;
        end.status = loop {
            self.exec.check()?;
            let (smooth, terms) = self.shrinkage.linearize(&now.theta, &gradient, lambda);
            let residual = |j: usize| terms[j].residual(now.theta[j], smooth[j]) * scales[j];
            let residuals = Vec::from_iter((0..smooth.len()).map(residual));
            end.residual = residuals.iter().copied().fold(0.0, f64::max);
            let violation = now.augmentation.violation;
            if end.residual <= self.settings.tolerance && violation <= FEASIBLE {
                break Status::Converged;
            } else if end.iterations >= self.settings.max_iterations {
                break Status::IterationLimit;
            } else if damping > MAX_DAMPING {
                break Status::Failed;
            }
            end.iterations += 1;
            if violation > FEASIBLE && end.residual <= self.settings.tolerance.max(violation) {
                end.multipliers = now.augmentation.next.clone();
                if violation > SLOW_ROUND * last_violation && end.multipliers.rho < MAX_RHO {
                    (end.multipliers.rho, curvature) = (10.0 * end.multipliers.rho, None);
                }
                last_violation = violation;
                let Some(updated) = self.assemble(now.theta, now.evaluation, &end) else {
                    return Ok(end);
                };
                (gradient, now) = (self.gradient(&updated), updated);
                continue;
            }

            let covers =
                |x: &Curvature| (0..smooth.len()).all(|j| residuals[j] == 0.0 || x.includes(j));
            let mut guess = match curvature.take().filter(covers) {
                Some(guess) => guess,
                None => {
                    let mut guess = self.curvature(&now, &smooth, &terms, lambda, &mut scales)?;
                    if let Some((step, change)) = &from.trend {
                        guess.update(step, &self.shrinkage.with_ridge(change, step, lambda));
                    }
                    guess
                }
            };
            let Some((next, length)) = self.step(&now, &smooth, &terms, &mut guess, damping, &end)
            else {
                damping = (100.0 * damping).max(AFTER_FAILURE);
                continue;
            };
            let escaped = lambda > 0.0 && self.objective.has_escaped(&next.theta);
            if escaped || self.objective.is_unbounded(&next.evaluation) {
                return Ok(end);
            }
            damping = match length {
                1.0 => (damping / 10.0).max(LEAST_DAMPING),
                _ => (damping / length).max(AFTER_BACKTRACK / length),
            };
            let next_gradient = self.gradient(&next);
            let short = self.objective.distance(&now.theta, &next.theta) < LONG_STEP;
            let [before, after] = [&now, &next].map(|at| at.augmentation.next.at_boundary());
            if short && before == after && end.iterations % SHORT_STEPS != 0 {
                let step = difference(&next.theta, &now.theta);
                let change = difference(&next_gradient, &gradient);
                let mut change = self.shrinkage.with_ridge(&change, &step, lambda);
                self.shrinkage
                    .add_concavity(&mut change, &now.theta, &next.theta, lambda);
                guess.update(&step, &change);
                if length < 1.0 {
                    guess.refactor();
                }
                curvature = Some(guess);
            }
            first_step.get_or_insert_with(|| next.theta.clone());
            (now, gradient) = (next, next_gradient);
        };

        // A continuous path ends within half of the first step, or a small distance, of that step.
        end.jumped = first_step.is_some_and(|first| {
            let expected = self.objective.distance(&from.theta, &first);
            self.objective.distance(&first, &now.theta) > (0.5 * expected).clamp(0.005, 0.1)
        });
        if !end.jumped && !from.gradient.is_empty() {
            let step = difference(&now.theta, &from.theta);
            end.trend = Some((step, difference(&gradient, &from.gradient)));
        }
        (end.theta, end.gradient) = (now.theta, gradient);
        if end.status.converged() {
            self.snap(&mut end.theta);
        }
        end.deviance = now.evaluation.deviance;
        end.objective = end.deviance + self.shrinkage.value(&end.theta, lambda);
        Ok(end)
    }

    /// The state at `theta`, under the lambda and the multipliers of `under`.
    fn iterate(&self, theta: Vec<f64>, under: &Point) -> Option<Iterate> {
        let evaluation = self.objective.evaluate(&theta)?;
        self.assemble(theta, evaluation, under)
    }

    fn assemble(&self, theta: Vec<f64>, evaluation: Evaluation, under: &Point) -> Option<Iterate> {
        let augmentation = (self.objective.constraints).augment(&theta, &under.multipliers)?;
        let penalty = self.shrinkage.value(&theta, under.lambda);
        Some(Iterate {
            lagrangian: evaluation.deviance + augmentation.value + penalty,
            theta,
            evaluation,
            augmentation,
        })
    }

    fn gradient(&self, at: &Iterate) -> Vec<f64> {
        let mut gradient = self.objective.gradient(&at.evaluation);
        (self.objective.constraints).add_gradient(&at.augmentation, &mut gradient);
        gradient
    }

    /// Chooses the parameters that are moving or nearly so, and sets the scales of their residuals.
    fn curvature(
        &self,
        at: &Iterate,
        smooth: &[f64],
        terms: &[Term],
        lambda: f64,
        scales: &mut [f64],
    ) -> Result<Curvature> {
        let can_move = |&j: &usize| {
            let term = &terms[j];
            let resting = at.theta[j] == term.kink && smooth[j].abs() < RESTING * term.slope;
            term.lower < term.upper && !resting
        };
        let chosen: Vec<usize> = (0..smooth.len()).filter(can_move).collect();
        let slots = self.objective.slots(&chosen);
        let mut matrix = self.objective.information(&at.evaluation, &chosen)?;
        for (slot, &j) in chosen.iter().enumerate() {
            let unit = self.objective.units[j];
            // Ten times the distance at which the deviance has risen by a half.
            scales[j] = (10.0 / matrix[(slot, slot)].abs().sqrt()).clamp(1e-4 * unit, unit);
            matrix[(slot, slot)] += self.shrinkage.curvature(j, lambda);
        }
        (self.objective.constraints).add_curvature(&at.augmentation, &slots, &mut matrix);
        Ok(Curvature::new(chosen, slots, matrix))
    }

    /// Steps toward the minimum of the local model, and gives the share of the way that it went.
    fn step(
        &self,
        from: &Iterate,
        smooth: &[f64],
        terms: &[Term],
        guess: &mut Curvature,
        damping: f64,
        under: &Point,
    ) -> Option<(Iterate, f64)> {
        let units = &self.objective.units;
        let local = Quadratic {
            origin: &guess.gather(|j| from.theta[j]),
            gradient: &guess.gather(|j| smooth[j]),
            damping: &guess.gather(|j| damping / (units[j] * units[j])),
            terms: &guess.gather(|j| terms[j]),
            tolerances: &guess.gather(|j| 0.01 * self.settings.tolerance / units[j]),
        };
        let goal = guess.minimize(&local)?;
        let moves = || guess.chosen.iter().copied().zip(goal.iter().copied());
        let promised = local.gain(&goal);
        let rounding = ROUNDING * (1.0 + from.lagrangian.abs());
        let mut length = 1.0;
        for _ in 0..MAX_BACKTRACKS {
            let mut theta = from.theta.clone();
            for (j, to) in moves() {
                let short = (1.0 - length) * (theta[j] - to);
                theta[j] = (to + short).clamp(terms[j].lower, terms[j].upper);
            }
            let enough = from.lagrangian + SUFFICIENT * length * promised + rounding;
            match self.iterate(theta, under) {
                Some(next) if next.lagrangian <= enough => return Some((next, length)),
                _ => length *= BACKTRACK,
            }
        }
        None
    }

    /// An equality holds only to within `FEASIBLE`. This makes the zeros that it implies exact,
    /// and then solves it for its last parameter that is left.
    fn snap(&self, theta: &mut [f64]) {
        let parameters = &self.shrinkage.parameters;
        for equality in &self.objective.model.equalities {
            for &(j, _) in &equality.terms {
                let (limits, reach) = (&parameters[j], 10.0 * FEASIBLE * self.objective.units[j]);
                if limits.is_penalized() && (theta[j] - limits.target).abs() < reach {
                    theta[j] = limits.clamp(limits.target);
                }
            }
            let is_inside = |&&(j, _): &&(usize, f64)| {
                let limits = &parameters[j];
                !limits.is_removed(theta[j]) && limits.lower < theta[j] && theta[j] < limits.upper
            };
            if let Some(&(j, coefficient)) = equality.terms.iter().rfind(is_inside) {
                theta[j] = 0.0;
                theta[j] = parameters[j].clamp(-equality.residual(theta) / coefficient);
            }
        }
    }
}

fn difference(to: &[f64], from: &[f64]) -> Vec<f64> {
    to.iter().zip(from).map(|(to, from)| to - from).collect()
}
