//! The best solutions along a grid of lambdas.
//!
//! The deviance is not convex, so the minimum may jump from one branch to another. Wherever
//! neighbours lie on different branches, each is tried at the other's lambda.

use std::collections::HashSet;

use super::solver::{Point, Solver};
use crate::Result;

/// A point that has not converged may gain a little for ever, so the rounds are limited.
const ROUNDS: usize = 5;

/// The best solution so far at each lambda, and the branch on which it lies.
pub struct Branches<'a> {
    solver: Solver<'a>,
    lambdas: &'a [f64],
    best: Vec<(Point, usize)>,
    count: usize,
    /// The branches that have been followed to each lambda.
    tried: HashSet<(usize, usize)>,
}

impl<'a> Branches<'a> {
    pub fn new(solver: Solver<'a>, lambdas: &'a [f64]) -> Self {
        let unsolved = |&lambda: &f64| {
            let mut point = Point::start(solver.objective, Vec::new());
            point.lambda = lambda;
            (point, 0)
        };
        Self {
            solver,
            lambdas,
            best: lambdas.iter().map(unsolved).collect(),
            count: 0,
            tried: HashSet::new(),
        }
    }

    fn new_branch(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    pub fn offer(&mut self, k: usize, point: Point, branch: Option<usize>) {
        if point.is_better_than(&self.best[k].0) {
            self.best[k] = (point, branch.unwrap_or_else(|| self.new_branch()));
        }
    }

    /// Takes a solution on `branch` to lambda number `k`.
    fn follow(&mut self, from: &Point, branch: usize, k: usize) -> Result<(Point, usize)> {
        let point = self.solver.solve(from, self.lambdas[k])?;
        let reached = if point.jumped {
            self.new_branch()
        } else {
            branch
        };
        self.tried.extend([(branch, k), (reached, k)]);
        self.offer(k, point.clone(), Some(reached));
        Ok((point, reached))
    }

    /// Follows a solution through the lambdas in `order`. It steps over those that have no minimum,
    /// except in wide data, where the first of them ends the branch.
    pub fn sweep(&mut self, from: &Point, order: impl Iterator<Item = usize>) -> Result<()> {
        let mut last = (from.clone(), self.new_branch());
        for k in order {
            let next = self.follow(&last.0, last.1, k)?;
            self.solver.exec.advance(1);
            if next.0.is_found() {
                last = next;
            } else if self.solver.objective.sample.is_wide() {
                break;
            }
        }
        Ok(())
    }

    /// Tries neighbours at each other's lambdas until nothing improves.
    pub fn settle(mut self) -> Result<Vec<Point>> {
        let count = self.lambdas.len();
        let upward = (1..count).rev().map(|k| (k, k - 1));
        let moves: Vec<_> = upward.chain((1..count).map(|k| (k - 1, k))).collect();
        for _ in 0..ROUNDS {
            for &(from, to) in &moves {
                let (point, branch) = &self.best[from];
                if point.is_found() && !self.tried.contains(&(*branch, to)) {
                    self.follow(&point.clone(), *branch, to)?;
                }
            }
        }
        Ok(self.best.into_iter().map(|(point, _)| point).collect())
    }
}
