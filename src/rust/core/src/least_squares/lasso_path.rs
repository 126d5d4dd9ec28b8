//! The LASSO tuned by the Index of Sparseness, over a grid of thresholds.

use std::collections::BTreeMap;

use super::alternate::Solution;
use super::budget::Budget;
use super::engine::{Engine, Point};
use super::lasso::{at, improves, problem};
use super::search::Found;
use crate::common::pattern::Entry;
use crate::error::require_memory;
use crate::num::order::largest;
use crate::num::simd::keep_if;
use crate::{Exec, Result};

/// The path takes every fifth place on the grid, and every place near its peak.
const COARSE: usize = 5;
/// Points with one count and indices within this share are one solution, converged more or less.
const SAME_INDEX: f64 = 1e-5;

/// The solution with the lowest loss seen at a place.
struct Stop {
    solution: Solution,
    point: Point,
    /// The record of the multi-start that has confirmed it, if one has.
    starts: Option<(usize, usize)>,
}

/// Warm starts can stay on a branch after it has stopped being the best, so the curve is the
/// envelope of all the paths that were traced.
struct Envelope<'a> {
    engine: &'a Engine<'a>,
    unshrink: bool,
    /// Place k is the threshold k / places.
    places: usize,
    /// The count at lambda_max, where each factor has one loading left.
    fewest: usize,
    stops: BTreeMap<usize, Stop>,
}

impl Envelope<'_> {
    fn threshold(&self, place: usize) -> f64 {
        place as f64 / self.places as f64
    }

    /// The point is that of the solution as it would be returned, with or without its shrinkage.
    fn stop(&self, place: usize, solution: Solution, tolerance: f64, exec: Exec) -> Result<Stop> {
        let unshrunk = || problem(self.engine, 0.0).refit(&solution.loadings, tolerance, exec);
        let returned = self.unshrink.then(unshrunk).transpose()?;
        let objective = returned.as_ref().unwrap_or(&solution).objective;
        Ok(Stop {
            point: self.engine.point(objective, Some(self.threshold(place))),
            solution,
            starts: None,
        })
    }

    /// Warm-starts from `start` through `places`, on either side of `center`.
    fn trace(
        &mut self,
        start: Solution,
        center: usize,
        places: impl Iterator<Item = usize>,
        exec: Exec,
    ) -> Result<()> {
        let places = Vec::from_iter(places);
        require_memory(places.len() * start.loadings.nrows() * start.loadings.ncols())?;
        exec.plan(places.len());
        let (below, above) = places.split_at(places.partition_point(|&place| place < center));
        let sides = [above.to_vec(), below.iter().rev().copied().collect()];
        let sides = exec.map(sides, |side| {
            let (mut loadings, mut stops) = (start.loadings.clone(), Vec::new());
            for &place in &side {
                let mut solver = problem(self.engine, self.threshold(place)).solver(exec);
                let solution = solver.run(loadings, Budget::PENALTY_PATH)?;
                loadings = solution.loadings.clone();
                let stop = self.stop(place, solution, Budget::PENALTY_PATH, exec)?;
                let is_last = place >= center && stop.point.nonzero <= self.fewest;
                stops.push((place, stop));
                exec.advance(1);
                if is_last {
                    break;
                }
            }
            exec.advance(side.len() - stops.len());
            Ok(stops)
        })?;
        for (place, stop) in sides.into_iter().flatten() {
            let beats = |known: &Stop| match known.starts {
                Some(_) => improves(&stop.solution, &known.solution),
                None => stop.solution.objective.value > known.solution.objective.value,
            };
            if self.stops.get(&place).is_none_or(beats) {
                self.stops.insert(place, stop);
            }
        }
        Ok(())
    }

    /// The place with the highest index, and among equals a confirmed one.
    fn peak(&self) -> usize {
        let height = |place: usize| {
            let stop = &self.stops[&place];
            stop.point.index + keep_if(stop.starts.is_some(), f64::EPSILON)
        };
        largest(self.stops.keys().copied(), height).expect("a path has points")
    }

    /// Puts a multi-start's solution at `place`. Returns whether it is a real improvement.
    fn confirm(&mut self, place: usize, exec: Exec) -> Result<bool> {
        let (warm, threshold) = (&self.stops[&place].solution, self.threshold(place));
        let found = at(self.engine, threshold, Some(&warm.loadings), exec)?;
        let improved = improves(&found.best, warm);
        let mut stop = self.stop(place, found.best, self.engine.budget.tolerance, exec)?;
        stop.starts = Some(found.starts);
        for Stop { point, .. } in self.stops.values_mut() {
            let close = (point.index / stop.point.index - 1.0).abs() < SAME_INDEX;
            if close && point.nonzero == stop.point.nonzero {
                (point.pev, point.index) = (stop.point.pev, stop.point.index);
            }
        }
        self.stops.insert(place, stop);
        Ok(improved)
    }
}

/// The penalty with the highest Index of Sparseness, and the curve from few loadings to many.
pub fn tune(engine: &Engine, unshrink: bool, exec: Exec) -> Result<(Found, Vec<Point>)> {
    let places = COARSE * Budget::penalties(problem(engine, 0.0).cost());
    let (items, factors) = engine.pattern.shape();
    let fewest = factors.max(engine.pattern.count(Entry::Free));
    let mut path = Envelope {
        engine,
        unshrink,
        places,
        fewest,
        stops: BTreeMap::new(),
    };
    // The index usually peaks near the size of a typical varimax loading.
    let typical = engine.starts.varimax.norm_l2() / ((items * factors) as f64).sqrt();
    let mut place = (typical.min(0.5) * places as f64).ceil() as usize;
    let mut branch = Some(at(engine, path.threshold(place), None, exec)?.best);
    let mut traces = 0;
    // The search ends when a multi-start has confirmed the highest point of the whole curve.
    let starts = loop {
        if let Some(start) = branch.take() {
            path.trace(start, place, (COARSE..places).step_by(COARSE), exec)?;
            place = path.peak();
            let near = (place + 1).saturating_sub(COARSE).max(1)..places.min(place + COARSE);
            path.trace(path.stops[&place].solution.clone(), place, near, exec)?;
            traces += 1;
        }
        place = path.peak();
        if let Some(starts) = path.stops[&place].starts {
            break starts;
        }
        if path.confirm(place, exec)? && traces < Budget::RETRACES {
            branch = Some(path.stops[&place].solution.clone());
        }
    };
    let is_last = |(_, stop): &(_, &Stop)| stop.point.nonzero <= fewest;
    let last = path.stops.range(place..).find(is_last);
    let shown = path.stops.range(..=last.map_or(places, |(&last, _)| last));
    let found = Found {
        best: path.stops[&place].solution.clone(),
        starts,
        threshold: Some(path.threshold(place)),
    };
    Ok((found, shown.rev().map(|(_, stop)| stop.point).collect()))
}
