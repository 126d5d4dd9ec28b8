//! The starts from which a path is traced, with each solution the next one's start.

use super::branches::Branches;
use super::model::{Cell, Kind, Settings};
use super::penalty::Penalty;
use super::solver::{Point, Solver, TIE};
use super::start::{random_start, start};
use crate::rng::{Purpose, stream};
use crate::{Error, Result};

/// No standardized gradient withstands a lasso this steep.
const STEEP: f64 = 1e3;
/// The threshold is raised by this factor, so that rounding lets nothing enter there.
const CLEARANCE: f64 = 1.0 + 1e-4;
/// The tolerance of solutions that only serve as starts.
const ROUGH: f64 = 1e-4;
/// The rotations that are tried where the penalty has to say what the factors are.
const ROTATIONS: usize = 8;
/// They are fitted at this share of the natural lambda, which rotates but keeps true loadings.
/// Adaptive weights differ widely, and the natural lambda is that of the lightest.
const ROTATING: f64 = 0.05;
const ROTATING_ADAPTIVE: f64 = 0.005;
/// The ratio of successive lambdas on the way down.
pub const FALL: f64 = 0.7;
/// The steps of the path with held variances, which span two decades.
const HELD_STEPS: i32 = 12;

pub struct Tracer<'a> {
    pub solver: Solver<'a>,
    /// The solution without the penalized parameters.
    pub null: Point,
    /// The least lasso lambda at which `null` is stationary.
    pub threshold: f64,
}

impl<'a> Tracer<'a> {
    pub fn new(solver: Solver<'a>) -> Result<Self> {
        let parameters = &solver.shrinkage.parameters;
        let penalized = || (0..parameters.len()).filter(|&j| parameters[j].is_penalized());
        let theta = start(solver.objective, |theta| {
            penalized().for_each(|j| theta[j] = parameters[j].target);
        });
        let cause = "No starting values give a positive definite covariance matrix. Check the \
                     fixed variances and covariances of the model.";
        let theta = (theta.or_else(|| start(solver.objective, |_| ())))
            .ok_or_else(|| Error::Estimation(cause.into()))?;

        // Under a steep lasso, every parameter that the constraints allow goes to its target.
        let mut steep = solver.shrinkage.clone();
        steep.penalty = Penalty::LASSO;
        for j in penalized() {
            (steep.parameters[j].weight, steep.scales[j]) = (1.0, 1.0 / solver.objective.units[j]);
        }
        let from = fit_intercepts(solver, theta)?;
        let null = solver.under(&steep).solve(&from, STEEP)?;
        let removed = |j: usize| parameters[j].is_removed(null.theta[j]);
        Ok(Self {
            solver,
            threshold: solver.shrinkage.threshold(&null.gradient, removed) * CLEARANCE,
            null: if null.is_found() { null } else { from },
        })
    }

    /// The best solutions found at `lambdas`, which fall.
    pub fn trace(&self, lambdas: &[f64], starts: &[Point]) -> Result<Vec<Point>> {
        let Solver { settings, exec, .. } = self.solver;
        let count = lambdas.len();
        exec.plan(count * (1 + starts.len()));
        let mut branches = Branches::new(self.solver, lambdas);
        branches.sweep(&self.null, 0..count)?;
        for start in starts {
            let above = lambdas.partition_point(|&lambda| lambda > start.lambda);
            branches.sweep(start, (0..above).rev())?;
            branches.sweep(start, above..count)?;
        }
        if lambdas[count - 1] == 0.0 {
            branches.offer(count - 1, self.solve_cold(0, 0, 0.0)?, None);
        }
        if !self.solver.shrinkage.penalty.is_convex() {
            // Each lasso solution is a start too: its zeros were chosen by a convex penalty.
            let lasso = self.as_lasso(|lasso| lasso.trace(lambdas, starts))?;
            for (k, from) in lasso.iter().enumerate().filter(|(_, from)| from.is_found()) {
                branches.offer(k, self.solver.solve(from, lambdas[k])?, None);
            }
        }
        exec.plan(count * (settings.starts - 1));
        for (k, &lambda) in lambdas.iter().enumerate().filter(|_| settings.starts > 1) {
            let tasks = (1..settings.starts).map(|start| start * count + k);
            let points = exec.map(tasks, |task| self.solve_cold(settings.seed, task, lambda))?;
            branches.offer(k, best(points), None);
            exec.advance(settings.starts - 1);
        }
        branches.settle()
    }

    /// Solutions that a path from `null` may miss. Where the penalty has to say what the factors
    /// are, that is the best of several rotations.
    pub fn branch_starts(&self) -> Result<Vec<Point>> {
        let (solver, model) = (self.solver, self.solver.objective.model);
        if model.is_anchored() && self.null.status.converged() {
            let predicts = |cell: &Cell| cell.kind != Kind::Loading && model.penalizes(cell);
            let selects = model.cells().any(predicts) && solver.shrinkage.selects();
            let wanted = selects && solver.objective.sample.is_wide();
            return if wanted {
                self.wide_start()
            } else {
                Ok(Vec::new())
            };
        }
        let started = (model.parameters.iter()).any(|x| x.is_penalized() && x.start.is_finite());
        let tasks = 0..if started || model.latent <= 1 {
            1
        } else {
            ROTATIONS
        };
        let share = if solver.settings.adaptive {
            ROTATING_ADAPTIVE
        } else {
            ROTATING
        };
        let lambda = share * self.natural_lambda();
        let points =
            self.as_lasso(|lasso| (solver.exec).map(tasks, |k| lasso.solve_cold(0, k, lambda)))?;
        Ok(Vec::from_iter(Some(best(points)).filter(Point::is_found)))
    }

    /// In wide data, the path from `null` may fall straight into an exact fit, as the shrinking
    /// residual variances weaken the penalty. With the variances held it cannot. Each point of that
    /// path is stationary at some lambda once they are let go, and the start is the last one that
    /// is stable a little above that lambda.
    fn wide_start(&self) -> Result<Vec<Point>> {
        let (solver, shrinkage) = (self.solver, self.solver.shrinkage);
        let variances: Vec<usize> = solver.objective.model.variances().collect();
        let held = shrinkage.holding(&self.null.theta, |j| variances.contains(&j));
        let (mut point, mut starts) = (self.null.clone(), Vec::new());
        for step in 1..=HELD_STEPS {
            let lambda = self.threshold / shrinkage.lasso_share() * FALL.powi(step);
            point = solver.under(&held).solve(&point, lambda)?;
            let rest = shrinkage.holding(&point.theta, |j| !variances.contains(&j));
            let released = solver.under(&rest).solve(&point, lambda)?;
            let stationary =
                shrinkage.threshold(&released.gradient, |_| true) / shrinkage.lasso_share();
            let start = solver.solve(&released, 1.05 * stationary)?;
            if start.status.converged() && self.is_denser(&start) {
                starts = vec![start];
            } else if !starts.is_empty() || !released.is_found() {
                break;
            }
        }
        Ok(starts)
    }

    /// Solves from the ordinary start for task 0, and from a random one for the others.
    fn solve_cold(&self, seed: u64, task: usize, lambda: f64) -> Result<Point> {
        let solver = self.solver;
        let theta = match task {
            0 => start(solver.objective, |_| ()),
            _ => random_start(solver.objective, &mut stream(seed, Purpose::Starts, task)),
        };
        let theta = theta.unwrap_or_else(|| self.null.theta.clone());
        solver.solve(&fit_intercepts(solver, theta)?, lambda)
    }

    /// Does `work` roughly, with the lasso in place of a concave penalty.
    fn as_lasso<T>(&self, work: impl FnOnce(&Tracer) -> T) -> T {
        let mut lasso = self.solver.shrinkage.clone();
        if !lasso.penalty.is_convex() {
            lasso.penalty = Penalty::LASSO;
        }
        let mut rough = *self.solver.settings;
        (rough.tolerance, rough.starts) = (rough.tolerance.max(ROUGH), 1);
        work(&Tracer {
            solver: self.solver.under(&lasso).with(&rough),
            null: self.null.clone(),
            threshold: self.threshold,
        })
    }

    /// For each penalized parameter, the lambda whose slope is 1 in standardized units.
    pub fn natural_lambdas(&self) -> impl Iterator<Item = f64> {
        let (shrinkage, units) = (self.solver.shrinkage, &self.solver.objective.units);
        let slopes = shrinkage.slopes();
        slopes.map(move |(j, slope)| 1.0 / (slope * units[j]))
    }

    /// A lambda that bears heavily on every penalized parameter.
    pub fn natural_lambda(&self) -> f64 {
        self.natural_lambdas().reduce(f64::max).unwrap_or(1.0)
    }

    pub fn is_denser(&self, point: &Point) -> bool {
        let model = self.solver.objective.model;
        model.zeros(&point.theta) < model.zeros(&self.null.theta)
    }

    pub fn beats_null(&self, point: &Point) -> bool {
        let penalty = self.solver.shrinkage.value(&self.null.theta, point.lambda);
        point.objective < self.null.deviance + penalty - TIE && self.is_denser(point)
    }
}

fn best(points: Vec<Point>) -> Point {
    let better = |a: Point, b: Point| if b.is_better_than(&a) { b } else { a };
    let best = points.into_iter().reduce(better);
    best.expect("there is at least one start")
}

/// Fits the intercepts alone. Far-off means would otherwise throw the variances in the first step.
fn fit_intercepts(solver: Solver, mut theta: Vec<f64>) -> Result<Point> {
    let model = solver.objective.model;
    let is_moved = |cell: &&Cell| model.is_intercept(cell) && !model.penalizes(cell);
    let moved = Vec::from_iter(model.cells().filter(is_moved).filter_map(|x| x.parameter));
    if !moved.is_empty() {
        let holding = solver.shrinkage.holding(&theta, |j| !moved.contains(&j));
        // The deviance is quadratic in them, so a step and a correction are enough.
        let brief = Settings {
            max_iterations: 2,
            ..*solver.settings
        };
        let from = Point::start(solver.objective, theta);
        theta = solver.under(&holding).with(&brief).solve(&from, 0.0)?.theta;
    }
    Ok(Point::start(solver.objective, theta))
}
