//! The solutions over a grid of lambdas, from large to small with warm starts.

use faer::Side;

use super::front::Front;
use super::model::{Cell, Kind, Settings};
use super::objective::Objective;
use super::penalty::Penalty;
use super::shrinkage::Shrinkage;
use super::solver::{Point, Solver};
use super::start::{random_start, start, variances};
use crate::rng::{Purpose, stream};
use crate::{Error, Exec, Result};

#[derive(Clone, Debug)]
pub enum Grid {
    Given(Vec<f64>),
    /// This many lambdas, falling from the least one that removes every penalized parameter.
    Automatic(usize),
}

pub struct Path {
    pub shrinkage: Shrinkage,
    /// In the order of the grid.
    pub points: Vec<Point>,
}

pub fn path(objective: &Objective, settings: &Settings, grid: &Grid, exec: Exec) -> Result<Path> {
    let scale = |unit: &f64| {
        if settings.standardize {
            1.0 / unit
        } else {
            1.0
        }
    };
    let mut shrinkage = Shrinkage {
        penalty: settings.penalty,
        parameters: objective.model.parameters.clone(),
        scales: objective.units.iter().map(scale).collect(),
    };
    if settings.adaptive {
        adapt(objective, settings, &mut shrinkage, exec)?;
    }
    let solver = Solver {
        objective,
        shrinkage: &shrinkage,
        settings,
        exec,
    };
    let points = Tracer::new(solver)?.run(grid)?;
    Ok(Path { shrinkage, points })
}

/// Divides each weight by the size of a first estimate: the unpenalized one where it is unique,
/// and otherwise the lasso's at a small lambda.
fn adapt(
    objective: &Objective,
    settings: &Settings,
    shrinkage: &mut Shrinkage,
    exec: Exec,
) -> Result<()> {
    let lasso = Settings {
        adaptive: false,
        standardize: true,
        ..*settings
    };
    let last = |grid: Grid| -> Result<Option<Point>> {
        let points = path(objective, &lasso, &grid, exec.nested())?.points;
        Ok(points.into_iter().rfind(|point| point.converged))
    };
    let first = match last(Grid::Given(vec![0.0]))? {
        Some(point) if is_identified(objective, &point)? => Some(point),
        _ => last(Grid::Automatic(10))?,
    };
    let cause = "The adaptive lasso needs first estimates, and none could be found.";
    let first = first.ok_or_else(|| Error::Estimation(cause.into()))?;
    for (j, own) in shrinkage.parameters.iter_mut().enumerate() {
        let size = (first.theta[j] - own.target)
            .abs()
            .max(1e-8 * objective.units[j]);
        own.weight /= shrinkage.scales[j] * size;
    }
    Ok(())
}

fn is_identified(objective: &Objective, point: &Point) -> Result<bool> {
    let all: Vec<usize> = (0..point.theta.len()).collect();
    let Some(evaluation) = objective.evaluate(&point.theta) else {
        return Ok(false);
    };
    let mut information = objective.information(&evaluation, &all)?;
    (objective.constraints).add_equalities(1.0, &objective.slots(&all), &mut information);
    for j in all {
        information[(j, j)] -= 1e-9 * information[(j, j)];
    }
    Ok(information.llt(Side::Lower).is_ok())
}

struct Tracer<'a> {
    solver: Solver<'a>,
    /// The solution without the penalized parameters.
    null: Point,
    /// The least lasso lambda at which `null` is stationary.
    threshold: f64,
}

impl<'a> Tracer<'a> {
    fn new(solver: Solver<'a>) -> Result<Self> {
        let parameters = &solver.shrinkage.parameters;
        let theta = start(solver.objective, |theta| {
            let penalized = theta.iter_mut().zip(parameters);
            (penalized.filter(|(_, own)| own.is_penalized())).for_each(|(x, own)| *x = own.target);
        });
        let cause = "No starting values give a positive definite covariance matrix. Check the \
                     fixed variances and covariances of the model.";
        let theta = (theta.or_else(|| start(solver.objective, |_| ())))
            .ok_or_else(|| Error::Estimation(cause.into()))?;

        // Under a steep lasso, every parameter that the constraints allow goes to its target.
        let mut steep = solver.shrinkage.clone();
        steep.penalty = Penalty::LASSO;
        for (j, own) in steep.parameters.iter_mut().enumerate() {
            steep.scales[j] = 1.0 / solver.objective.units[j];
            own.weight = f64::from(own.is_penalized());
        }
        let from = fit_intercepts(solver, theta)?;
        let null = solver.under(&steep).solve(&from, 1e3)?;
        let removed = |j: usize| parameters[j].is_removed(null.theta[j]);
        Ok(Self {
            solver,
            threshold: threshold(solver.shrinkage, &null, removed) * (1.0 + 1e-4),
            null: if null.is_found() { null } else { from },
        })
    }

    fn run(&self, grid: &Grid) -> Result<Vec<Point>> {
        let mut seeds = self.seeds()?;
        let mut top = self.threshold / self.lasso_share();
        if !self.solver.objective.model.equalities.is_empty() {
            top = self.descend(top)?;
        }
        for seed in &seeds {
            top = top.max(self.climb(seed)?);
        }
        if top < 1e-9 * self.natural_lambda() {
            top = self.natural_lambda();
        }
        let count = match grid {
            Grid::Given(lambdas) => return self.trace_given(lambdas, top, &seeds),
            Grid::Automatic(count) => *count,
        };
        let mut bottom = self.bottom(top);
        let mut points = Vec::new();
        for _ in 0..4 {
            let spaced = |k: usize| top * (bottom / top).powf(k as f64 / (count - 1) as f64);
            let lambdas: Vec<f64> = (0..count).map(spaced).collect();
            points = self.trace_given(&lambdas, top, &seeds)?;
            if self.solver.objective.sample.is_wide() {
                // Below some lambda these data admit no minimum, and the grid ends there.
                points.truncate(1 + points.iter().rposition(Point::is_found).unwrap_or(0));
            }
            if self.beats_null(&points[0]) && self.selects() {
                top = self.climb(&points[0])?;
                seeds.push(points[0].clone());
            } else if points.len() < count / 2 {
                bottom = lambdas[points.len()];
            } else {
                break;
            }
        }
        Ok(points)
    }

    /// The share of lambda that acts as a lasso. Ridge counts as a faint one, to place its grid.
    fn lasso_share(&self) -> f64 {
        self.solver.shrinkage.penalty.slope(0.0, 1.0).max(0.01)
    }

    /// Does the grid start where the penalty removes everything?
    fn selects(&self) -> bool {
        self.lasso_share() > 0.01
    }

    /// The last lambda of an automatic grid. A standard error falls with the root of the sample
    /// size, and the adaptive lasso's threshold goes with its square. Without standardization, the
    /// grid must also reach the parameter whose units make it enter last.
    fn bottom(&self, top: f64) -> f64 {
        let noise = (0.5 / self.solver.objective.sample.size().sqrt()).min(0.01);
        let top = top * self.lasso_share();
        match self.solver.settings {
            Settings { adaptive: true, .. } => top * 10.0 * noise * noise,
            Settings {
                standardize: true, ..
            } => top * noise,
            _ => self.natural_lambdas().fold(top, f64::min) * noise,
        }
    }

    /// For each penalized parameter, the lambda whose slope is 1 in standardized units.
    fn natural_lambdas(&self) -> impl Iterator<Item = f64> {
        let Shrinkage {
            parameters, scales, ..
        } = self.solver.shrinkage;
        let penalized = (0..scales.len()).filter(|&j| parameters[j].is_penalized());
        penalized.map(|j| 1.0 / (parameters[j].weight * scales[j] * self.solver.objective.units[j]))
    }

    /// A lambda that bears heavily on every penalized parameter.
    fn natural_lambda(&self) -> f64 {
        self.natural_lambdas().reduce(f64::max).unwrap_or(1.0)
    }

    /// Solutions that a path from `null` may miss. Where the penalty has to say what the factors
    /// are, that is the best of several rotations.
    fn seeds(&self) -> Result<Vec<Point>> {
        let Solver {
            objective,
            settings,
            exec,
            ..
        } = self.solver;
        let model = objective.model;
        if model.is_anchored() && self.null.converged {
            let predicts = |cell: &Cell| cell.kind != Kind::Loading && model.penalizes(cell);
            let wide = objective.sample.is_wide() && model.cells().any(predicts) && self.selects();
            return if wide {
                self.seed_wide()
            } else {
                Ok(Vec::new())
            };
        }
        let started = model
            .parameters
            .iter()
            .any(|own| own.is_penalized() && own.start.is_finite());
        let tries = if started || model.latent <= 1 { 1 } else { 8 };
        let lambda = self.natural_lambda() * if settings.adaptive { 0.005 } else { 0.05 };
        let points =
            self.as_lasso(|own| exec.map(0..tries, |task| own.solve_cold(0, task, lambda)))?;
        Ok(best(points).into_iter().filter(Point::is_found).collect())
    }

    /// In wide data, the path from `null` may fall straight into an exact fit, as the shrinking
    /// residual variances weaken the penalty. With the variances held it cannot. Each point of that
    /// path is stationary at some lambda once they are let go, and the last stable one is the seed.
    fn seed_wide(&self) -> Result<Vec<Point>> {
        let Solver {
            objective,
            shrinkage,
            ..
        } = self.solver;
        let variances: Vec<usize> = variances(objective.model).collect();
        let held = shrinkage.holding(&self.null.theta, |j| variances.contains(&j));
        let (mut point, mut seeds) = (self.null.clone(), Vec::new());
        for step in 1..=12 {
            let lambda = self.threshold / self.lasso_share() * 0.7_f64.powi(step);
            point = self.solver.under(&held).solve(&point, lambda)?;
            let rest = shrinkage.holding(&point.theta, |j| !variances.contains(&j));
            let released = self.solver.under(&rest).solve(&point, lambda)?;
            let stationary = threshold(shrinkage, &released, |_| true) / self.lasso_share();
            let seed = self.solver.solve(&released, 1.05 * stationary)?;
            if seed.converged && self.is_denser(&seed) {
                seeds = vec![seed];
            } else if !seeds.is_empty() || !released.is_found() {
                break;
            }
        }
        Ok(seeds)
    }

    /// Solves from the ordinary start for task 0, and from a random one for the others.
    fn solve_cold(&self, seed: u64, task: usize, lambda: f64) -> Result<Point> {
        let objective = self.solver.objective;
        let theta = match task {
            0 => start(objective, |_| ()),
            _ => random_start(objective, &mut stream(seed, Purpose::Starts, task)),
        };
        let theta = theta.unwrap_or_else(|| self.null.theta.clone());
        self.solver
            .solve(&fit_intercepts(self.solver, theta)?, lambda)
    }

    fn is_denser(&self, point: &Point) -> bool {
        let model = self.solver.objective.model;
        model.zeros(&point.theta) < model.zeros(&self.null.theta)
    }

    fn beats_null(&self, point: &Point) -> bool {
        let penalty = self.solver.shrinkage.value(&self.null.theta, point.lambda);
        point.objective < self.null.deviance + penalty - 1e-8 && self.is_denser(point)
    }

    /// Follows a solution upward to the lambda at which `null` takes over.
    fn climb(&self, from: &Point) -> Result<f64> {
        let mut point = from.clone();
        while self.beats_null(&point) && point.lambda < 1e3 * from.lambda {
            point = self.solver.solve(&point, 1.25 * point.lambda)?;
        }
        Ok(point.lambda)
    }

    /// Lowers `top` while nothing enters. Under equalities the gradient can overstate it.
    fn descend(&self, mut top: f64) -> Result<f64> {
        let mut point = self.null.clone();
        for _ in 0..30 {
            point = self.solver.solve(&point, 0.7 * top)?;
            if self.is_denser(&point) {
                break;
            }
            top *= 0.7;
        }
        Ok(top)
    }

    /// The solutions at `wanted`, reached in moderate steps from `top`. The steps go on below the
    /// wanted lambdas, because a better branch may only show itself there.
    fn trace_given(&self, wanted: &[f64], top: f64, seeds: &[Point]) -> Result<Vec<Point>> {
        let mut lambdas = wanted.to_vec();
        for bridge in (1..=4).map(|halvings| top * 0.5_f64.powi(halvings)) {
            if !wanted.iter().any(|own| (own / bridge).ln().abs() < 0.35) {
                lambdas.push(bridge);
            }
        }
        lambdas.sort_by(|a, b| b.total_cmp(a));
        let points = self.trace(&lambdas, seeds)?;
        let find = |lambda: &f64| points[lambdas.partition_point(|own| own > lambda)].clone();
        Ok(wanted.iter().map(find).collect())
    }

    /// Does `work` roughly, with the lasso in place of a concave penalty.
    fn as_lasso<T>(&self, work: impl FnOnce(&Tracer) -> T) -> T {
        let Solver {
            shrinkage,
            settings,
            ..
        } = self.solver;
        let mut lasso = shrinkage.clone();
        if !lasso.penalty.is_convex() {
            lasso.penalty = Penalty::LASSO;
        }
        let rough = Settings {
            tolerance: settings.tolerance.max(1e-4),
            starts: 1,
            ..*settings
        };
        work(&Tracer {
            solver: Solver {
                settings: &rough,
                ..self.solver.under(&lasso)
            },
            null: self.null.clone(),
            threshold: self.threshold,
        })
    }

    /// The best solutions found at `lambdas`, which fall.
    fn trace(&self, lambdas: &[f64], seeds: &[Point]) -> Result<Vec<Point>> {
        let Solver {
            shrinkage,
            settings,
            exec,
            ..
        } = self.solver;
        let count = lambdas.len();
        exec.plan(count * (1 + seeds.len()));
        let mut front = Front::new(self.solver, lambdas);
        front.sweep(&self.null, 0..count)?;
        for seed in seeds {
            let above = lambdas.partition_point(|&own| own > seed.lambda);
            front.sweep(seed, (0..above).rev())?;
            front.sweep(seed, above..count)?;
        }
        if lambdas[count - 1] == 0.0 {
            front.offer(count - 1, self.solve_cold(0, 0, 0.0)?, None);
        }
        if !shrinkage.penalty.is_convex() {
            // Each lasso solution is a start too: its zeros were chosen by a convex penalty.
            for (k, from) in self
                .as_lasso(|lasso| lasso.trace(lambdas, seeds))?
                .iter()
                .enumerate()
            {
                if from.is_found() {
                    front.offer(k, self.solver.solve(from, lambdas[k])?, None);
                }
            }
        }
        exec.plan(count * (settings.starts - 1));
        for (k, &lambda) in lambdas.iter().enumerate().filter(|_| settings.starts > 1) {
            let tasks = (1..settings.starts).map(|own| own * count + k);
            let points = exec.map(tasks, |task| self.solve_cold(settings.seed, task, lambda))?;
            best(points)
                .into_iter()
                .for_each(|own| front.offer(k, own, None));
            exec.advance(settings.starts - 1);
        }
        front.settle()
    }
}

/// The least lasso lambda that balances the gradient of the penalized parameters that `among` picks.
fn threshold(shrinkage: &Shrinkage, at: &Point, among: impl Fn(usize) -> bool) -> f64 {
    let parameters = &shrinkage.parameters;
    let chosen = (0..at.gradient.len()).filter(|&j| parameters[j].is_penalized() && among(j));
    let entry = |j: usize| at.gradient[j].abs() / (parameters[j].weight * shrinkage.scales[j]);
    chosen.map(entry).fold(0.0, f64::max)
}

fn best(points: Vec<Point>) -> Option<Point> {
    let better = |best: Point, next: Point| {
        if next.is_better_than(&best) {
            next
        } else {
            best
        }
    };
    points.into_iter().reduce(better)
}

/// Fits the intercepts alone. Far-off means would otherwise throw the variances in the first step.
fn fit_intercepts(solver: Solver, theta: Vec<f64>) -> Result<Point> {
    let model = solver.objective.model;
    let mut held = vec![true; theta.len()];
    for cell in model.cells().filter(|cell| model.is_intercept(cell)) {
        if let Some(j) = cell
            .parameter
            .filter(|&j| !model.parameters[j].is_penalized())
        {
            held[j] = false;
        }
    }
    let from = Point::start(solver.objective, theta);
    if !held.contains(&false) {
        return Ok(from);
    }
    let holding = solver.shrinkage.holding(&from.theta, |j| held[j]);
    let brief = Settings {
        max_iterations: 2,
        ..*solver.settings
    };
    let solver = Solver {
        settings: &brief,
        ..solver.under(&holding)
    };
    Ok(Point::start(
        solver.objective,
        solver.solve(&from, 0.0)?.theta,
    ))
}
