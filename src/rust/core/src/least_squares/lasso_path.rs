//! The LASSO tuned by the Index of Sparseness, over a grid of thresholds.

use std::collections::BTreeMap;

use faer::Mat;

use super::alternate::Solution;
use super::budget::Budget;
use super::engine::{Engine, Point};
use super::lasso::{at, improves, problem};
use super::search::Found;
use crate::common::pattern::Entry;
use crate::{Exec, Result};

/// The path takes every fifth place on the grid, and every place near its peak.
const COARSE: usize = 5;

/// The lowest loss seen at each place. Warm starts can stay on a branch after it has stopped being
/// the best, so the curve is the envelope of all the paths that were traced.
struct Envelope<'a> {
    engine: &'a Engine<'a>,
    unshrink: bool,
    /// Place k is the threshold k / places.
    places: usize,
    /// The count at lambda_max, where each factor has one loading left.
    fewest: usize,
    points: BTreeMap<usize, (f64, Point)>,
    /// The loadings at each path's highest index.
    guides: Vec<Mat<f64>>,
}

impl Envelope<'_> {
    fn threshold(&self, place: usize) -> f64 {
        place as f64 / self.places as f64
    }

    /// The point of a solution as it would be returned, with or without its shrinkage.
    fn point(
        &self,
        place: usize,
        solution: &Solution,
        tolerance: f64,
        exec: Exec,
    ) -> Result<Point> {
        let mut merit = solution.merit;
        if self.unshrink {
            let unpenalized = problem(self.engine, 0.0);
            merit = unpenalized
                .refit(&solution.loadings, tolerance, exec)?
                .merit;
        }
        Ok(self.engine.point(merit, Some(self.threshold(place))))
    }

    /// Warm-starts from `start` through `places`, on either side of `center`.
    fn trace(
        &mut self,
        start: &Mat<f64>,
        center: usize,
        places: Vec<usize>,
        exec: Exec,
    ) -> Result<()> {
        let (upward, mut downward): (Vec<_>, Vec<_>) =
            places.iter().partition(|&&place| place >= center);
        downward.reverse();
        exec.plan(places.len());
        let sides = exec.map([upward, downward], |side: Vec<usize>| {
            let (mut loadings, mut found) = (start.clone(), Vec::new());
            let mut peak = (f64::MIN, start.clone());
            for &place in &side {
                let mut solver = problem(self.engine, self.threshold(place)).solver(exec);
                let solution = solver.run(loadings, Budget::PENALTY_PATH)?;
                let point = self.point(place, &solution, Budget::PENALTY_PATH, exec)?;
                exec.advance(1);
                found.push((place, solution.merit.value, point));
                loadings = solution.loadings;
                if point.index > peak.0 {
                    peak = (point.index, loadings.clone());
                }
                if place >= center && point.nonzero <= self.fewest {
                    break;
                }
            }
            exec.advance(side.len() - found.len());
            Ok((found, peak))
        })?;
        let (found, peaks): (Vec<_>, Vec<_>) = sides.into_iter().unzip();
        for (place, value, point) in found.into_iter().flatten() {
            if self.points.get(&place).is_none_or(|known| value > known.0) {
                self.points.insert(place, (value, point));
            }
        }
        self.guides.extend(
            peaks
                .into_iter()
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map(|peak| peak.1),
        );
        Ok(())
    }

    fn peak(&self) -> usize {
        let best = self
            .points
            .iter()
            .max_by(|a, b| a.1.1.index.total_cmp(&b.1.1.index));
        *best.expect("a path has points").0
    }
}

/// The penalty with the highest Index of Sparseness, and the curve.
pub fn tune(engine: &Engine, unshrink: bool, exec: Exec) -> Result<(Found, Vec<Point>)> {
    let places = COARSE * Budget::penalties(problem(engine, 0.0).cost());
    let mut envelope = Envelope {
        engine,
        unshrink,
        places,
        fewest: engine
            .pattern
            .shape()
            .1
            .max(engine.pattern.count(Entry::Free)),
        points: BTreeMap::new(),
        guides: Vec::new(),
    };
    // The index usually peaks near the size of a typical varimax loading.
    let varimax = &engine.starts.varimax;
    let typical = varimax.norm_l2() / ((varimax.nrows() * varimax.ncols()) as f64).sqrt();
    let mut place = (typical.min(0.5) * places as f64).ceil() as usize;
    let mut start = at(engine, envelope.threshold(place), &[], exec)?
        .best
        .loadings;
    let mut chosen: Option<(Point, Found)> = None;
    for _ in 0..Budget::RETRACES {
        envelope.trace(
            &start,
            place,
            (COARSE..places).step_by(COARSE).collect(),
            exec,
        )?;
        place = envelope.peak();
        for guide in std::mem::take(&mut envelope.guides) {
            let near = (place + 1).saturating_sub(COARSE).max(1)..places.min(place + COARSE);
            envelope.trace(&guide, place, near.collect(), exec)?;
        }
        place = envelope.peak();
        let shrunk = at(engine, envelope.threshold(place), &envelope.guides, exec)?;
        let (best, tolerance) = (&shrunk.best, engine.budget.tolerance);
        let point = envelope.point(place, best, tolerance, exec)?;
        let known = envelope.points.insert(place, (best.merit.value, point));
        let settled = known.is_some_and(|known| !improves(&shrunk, known.0));
        start = best.loadings.clone();
        if chosen
            .as_ref()
            .is_none_or(|chosen| point.index > chosen.0.index)
        {
            chosen = Some((point, shrunk));
        }
        if settled {
            break;
        }
    }
    let (peak, shrunk) = chosen.expect("the search ran");
    let mut curve = Vec::new();
    // A point that no multi-start has confirmed cannot stand above the chosen one.
    for (_, point) in envelope.points.values() {
        if point.index < peak.index || point.lambda == peak.lambda {
            curve.push(if point.lambda == peak.lambda {
                peak
            } else {
                *point
            });
        } else if point.nonzero == peak.nonzero && point.index < peak.index * (1.0 + 1e-5) {
            curve.push(Point {
                lambda: point.lambda,
                ..peak
            });
        }
        if point.lambda >= peak.lambda && point.nonzero <= envelope.fewest {
            break;
        }
    }
    curve.reverse();
    Ok((shrunk, curve))
}
