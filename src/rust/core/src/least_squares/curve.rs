//! The explained variance and the Index of Sparseness along a path of counts.

use super::budget::Budget;
use super::engine::{Engine, Point};
use super::problem::Rule;
use super::search::search;
use crate::common::PhiStructure;
use crate::common::pattern::Entry;
use crate::{Exec, Result};

/// The most counts on either side of the best one, which is as many as a plot can show.
const SIDE: usize = 150;

/// From few loadings to many, by warm starts from the best count.
pub fn over_counts(engine: &Engine, phi_structure: PhiStructure, exec: Exec) -> Result<Vec<Point>> {
    let (pattern, tuned) = (&engine.pattern, engine.problem(Rule::Tuned, phi_structure));
    let peak = search(tuned, &engine.starts, None, exec)?.best;
    let (from, free) = (peak.objective.nonzero, pattern.count(Entry::Free));
    let unanchored = |&q: &usize| !pattern.column(q).contains(&Entry::Free);
    let fewest = free + (0..pattern.shape().1).filter(unanchored).count();
    let most = free + pattern.count(Entry::Select);
    let sides = exec.map([fewest, most], |to| {
        let (mut loadings, mut points) = (peak.loadings.clone(), Vec::new());
        let steps = from.abs_diff(to).min(SIDE);
        exec.plan(steps);
        for step in 1..=steps {
            let count = Rule::Total((from * (steps - step) + to * step) / steps);
            let mut solver = engine.problem(count, phi_structure).solver(exec);
            let solution = solver.run(loadings, Budget::COUNT_PATH)?;
            points.push(engine.point(solution.objective, None));
            loadings = solution.loadings;
            exec.advance(1);
        }
        Ok(points)
    })?;
    let mut points = sides.concat();
    points.push(engine.point(peak.objective, None));
    points.sort_by_key(|point| point.nonzero);
    points.dedup_by_key(|point| point.nonzero);
    Ok(points)
}
