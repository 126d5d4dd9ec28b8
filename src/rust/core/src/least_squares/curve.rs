//! The explained variance and the Index of Sparseness along a path of counts or penalties.

use faer::Mat;

use super::alternate::Problem;
use super::engine::Engine;
use super::lasso_path;
use super::loadings::Rule;
use super::search::{ROUGH, search};
use super::settings::{Entry, Method, Settings};
use crate::covariance::sample::Sample;
use crate::{Exec, Result};

/// The most counts on either side of the best one.
const SIDE: usize = 150;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub nonzero: usize,
    /// NaN for a cardinality constraint.
    pub lambda: f64,
    pub pev: f64,
    pub index: f64,
}

/// The curve on which the method of `settings` tunes, from few loadings to many.
pub fn curve(sample: &Sample, settings: &Settings, seed: u64, exec: Exec) -> Result<Vec<Point>> {
    let settings = &Settings {
        start: None,
        ..settings.clone()
    };
    let engine = Engine::new(sample, settings, seed, exec)?;
    if let Method::Lasso(_) = settings.method {
        return Ok(lasso_path::tune(&engine, exec)?.1);
    }
    let orthogonal = settings.orthogonal || !matches!(settings.method, Method::Cardinality(_));
    let problem = engine.problem(Rule::Tuned, orthogonal);
    let peak = search(problem, &engine.starts, &[], exec)?.best;
    let free = engine.pattern.count(Entry::Free);
    let unanchored = |&q: &usize| !engine.pattern.column(q).contains(&Entry::Free);
    let fewest = free + (0..settings.factors).filter(unanchored).count();
    let most = free + engine.pattern.count(Entry::Select);
    let sides = exec.map([fewest, most], |end| {
        walk(
            &engine,
            problem,
            peak.loadings.clone(),
            peak.merit.nonzero,
            end,
            exec,
        )
    })?;
    let mut points = sides.concat();
    points.push(engine.point(peak.merit, f64::NAN));
    points.sort_by_key(|point| point.nonzero);
    points.dedup_by_key(|point| point.nonzero);
    Ok(points)
}

/// Warm-started fits from the count `from`, which is left out, to `to`.
fn walk(
    engine: &Engine,
    problem: Problem,
    mut loadings: Mat<f64>,
    from: usize,
    to: usize,
    exec: Exec,
) -> Result<Vec<Point>> {
    let steps = from.abs_diff(to).min(SIDE);
    exec.plan(steps);
    (1..=steps)
        .map(|step| {
            let count = Rule::Total((from * (steps - step) + to * step) / steps);
            let mut solver = problem.with_rule(count).solver(exec);
            let solution = solver.run(loadings.clone(), ROUGH / 100.0)?;
            exec.advance(1);
            loadings = solution.loadings;
            Ok(engine.point(solution.merit, f64::NAN))
        })
        .collect()
}
