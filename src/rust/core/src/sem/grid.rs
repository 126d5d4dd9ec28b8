//! Where the lambdas of a path lie.

use super::solver::Point;
use super::tracer::{FALL, Tracer};
use crate::Result;

/// A threshold below this share of the natural lambda is rounding error: the gradient was zero.
const NO_THRESHOLD: f64 = 1e-9;
/// An automatic grid is laid again when its ends prove wrong. The second one nearly always holds.
const ATTEMPTS: usize = 4;
/// The path also visits this many halvings of the top, unless a wanted lambda is `NEAR` one.
const BRIDGES: i32 = 4;
/// Half of a halving, on the log scale.
const NEAR: f64 = 0.35;
/// The ratio of successive lambdas on the way up: small enough to stay on a branch.
const RISE: f64 = 1.25;
/// A climb ends at this many times its first lambda, and a descent after this many steps.
const MAX_RISE: f64 = 1e3;
const MAX_FALLS: usize = 30;

pub enum Grid {
    Given(Vec<f64>),
    /// This many lambdas, falling from the least one that removes every penalized parameter.
    Automatic(usize),
}

impl Tracer<'_> {
    pub fn trace_grid(&self, grid: &Grid) -> Result<Vec<Point>> {
        let mut starts = self.branch_starts()?;
        let top = self.top(&starts)?;
        let (count, mut top, mut bottom) = match grid {
            Grid::Given(lambdas) => return self.trace_bridged(lambdas, top, &starts),
            Grid::Automatic(count) => (*count, top, self.bottom(top)),
        };
        let mut points = Vec::new();
        for _ in 0..ATTEMPTS {
            let spaced = |k: usize| top * (bottom / top).powf(k as f64 / (count - 1) as f64);
            let lambdas: Vec<f64> = (0..count).map(spaced).collect();
            points = self.trace_bridged(&lambdas, top, &starts)?;
            if self.solver.objective.sample.is_wide() {
                // Below some lambda these data admit no minimum, and the grid ends there.
                points.truncate(1 + points.iter().rposition(Point::is_found).unwrap_or(0));
            }
            if self.beats_null(&points[0]) && self.solver.shrinkage.selects() {
                top = self.climb(&points[0])?;
                starts.push(points[0].clone());
            } else if points.len() < count / 2 {
                bottom = lambdas[points.len()];
            } else {
                break;
            }
        }
        Ok(points)
    }

    /// The lambda from which the null solution is the best one known.
    fn top(&self, starts: &[Point]) -> Result<f64> {
        let mut top = self.threshold / self.solver.shrinkage.lasso_share();
        if !self.solver.objective.model.equalities.is_empty() {
            top = self.descend(top)?;
        }
        for start in starts {
            top = top.max(self.climb(start)?);
        }
        if top < NO_THRESHOLD * self.natural_lambda() {
            top = self.natural_lambda();
        }
        Ok(top)
    }

    /// The last lambda of an automatic grid. A standard error falls with the root of the sample
    /// size, and the adaptive lasso's threshold goes with its square. Without standardization, the
    /// grid must also reach the parameter whose units make it enter last.
    fn bottom(&self, top: f64) -> f64 {
        let noise = (0.5 / self.solver.objective.sample.size().sqrt()).min(0.01);
        let top = top * self.solver.shrinkage.lasso_share();
        if self.solver.settings.adaptive {
            top * 10.0 * noise * noise
        } else if self.solver.settings.standardize {
            top * noise
        } else {
            self.natural_lambdas().fold(top, f64::min) * noise
        }
    }

    /// Follows a solution upward to the lambda at which the null solution takes over.
    fn climb(&self, from: &Point) -> Result<f64> {
        let mut point = from.clone();
        while self.beats_null(&point) && point.lambda < MAX_RISE * from.lambda {
            point = self.solver.solve(&point, RISE * point.lambda)?;
        }
        Ok(point.lambda)
    }

    /// Lowers `top` while nothing enters. Under equalities the gradient can overstate it.
    fn descend(&self, mut top: f64) -> Result<f64> {
        let mut point = self.null.clone();
        for _ in 0..MAX_FALLS {
            point = self.solver.solve(&point, FALL * top)?;
            if self.is_denser(&point) {
                break;
            }
            top *= FALL;
        }
        Ok(top)
    }

    /// The solutions at `wanted`, reached in moderate steps from `top`. The steps go on below the
    /// wanted lambdas, because a better branch may only show itself there.
    fn trace_bridged(&self, wanted: &[f64], top: f64, starts: &[Point]) -> Result<Vec<Point>> {
        let bridges = (1..=BRIDGES).map(|halvings| top * 0.5_f64.powi(halvings));
        let is_far = |bridge: &f64| !wanted.iter().any(|x| (x / bridge).ln().abs() < NEAR);
        let mut lambdas = Vec::from_iter(bridges.filter(is_far).chain(wanted.iter().copied()));
        lambdas.sort_by(|a, b| b.total_cmp(a));
        let points = self.trace(&lambdas, starts)?;
        let place = |lambda: &f64| lambdas.partition_point(|x| x.total_cmp(lambda).is_gt());
        Ok(wanted.iter().map(|x| points[place(x)].clone()).collect())
    }
}
