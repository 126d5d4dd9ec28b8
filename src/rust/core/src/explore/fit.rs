//! Runs the chosen method, and puts its solution in the form that is returned.

use faer::Mat;

use crate::common::estimate::{Common, Limits, estimate};
use crate::covariance::sample::Sample;
use crate::least_squares::alternate::{Problem, Solution};
use crate::least_squares::curve::Point;
use crate::least_squares::engine::{Engine, run_method};
use crate::least_squares::loadings::{Rule, keep_zeros};
use crate::least_squares::scores::ScoreStep;
use crate::least_squares::settings::{Count, Method, Pattern, Settings};
use crate::least_squares::starts::descending;
use crate::num::align::{Alignment, align};
use crate::num::dense::product;
use crate::{Exec, Result};

#[derive(Clone, Debug)]
pub struct Fit {
    pub loadings: Mat<f64>,
    /// The scores are the standardized data times these.
    pub weights: Mat<f64>,
    /// The correlations of the scores.
    pub phi: Mat<f64>,
    /// The explained share of the total variance, by factor and in each variable.
    pub variance: Vec<f64>,
    pub communalities: Vec<f64>,
    pub point: Point,
    pub pev_pca: f64,
    /// Equation 4 or 5, for the loadings that are returned.
    pub loss: f64,
    pub converged: bool,
    pub iterations: usize,
    pub starts: usize,
    pub starts_at_best: usize,
    pub selection: Option<Selection>,
    pub common: Common,
}

/// What the Index of Sparseness chose first, and how the returned pattern differs from that.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub point: Point,
    pub added: usize,
    pub dropped: usize,
}

pub fn fit(sample: &Sample, settings: &Settings, seed: u64, exec: Exec) -> Result<Fit> {
    let engine = Engine::new(sample, settings, seed, exec)?;
    let outcome = run_method(&engine, exec)?;
    let (mut best, orthogonal) = (outcome.found.best, settings.orthogonal);
    let (iterations, threshold) = (best.iterations, outcome.threshold);
    let mut converged =
        best.converged && outcome.sparse.as_ref().is_none_or(|first| first.converged);

    let pattern = Pattern::of(best.loadings.as_ref());
    let mut problem = Problem {
        pattern: &pattern,
        ..engine.problem(Rule::Shrink(0.0), orthogonal)
    };
    if let Some(threshold) = threshold.filter(|_| !settings.unshrink) {
        problem = engine.problem(Rule::Shrink(threshold), false);
    } else if threshold.is_some() || (!orthogonal && converged && settings.start.is_none()) {
        // This undoes shrinkage, and finishes a correlated fit whose greedy step has stalled.
        best = problem
            .solver(exec)
            .run(best.loadings, settings.tolerance)?;
        converged &= best.converged;
    }
    // A last score step gives the weights, and every figure that describes the fit.
    let mut solver = problem.solver(exec);
    let merit = solver.evaluate(&best.loadings)?;
    let (loadings, total) = (best.loadings, sample.total_variance());
    let (weights, phi) = scoring(&solver.scores, &loadings);
    let (variance, communalities) = explained(&solver.scores, &loadings, total);
    drop(solver);

    let mut start =
        (outcome.common).unwrap_or_else(|| Common::start(loadings.as_ref(), phi.as_ref()));
    keep_zeros(&mut start.loadings, &loadings);
    let mut fit = Fit {
        common: estimate(sample, start, orthogonal, Limits::precise(sample), exec)?,
        selection: outcome
            .sparse
            .map(|first| selection(&engine, &first, &loadings)),
        loadings,
        weights,
        phi,
        variance,
        communalities,
        point: engine.point(merit, threshold.map_or(f64::NAN, |t| 2.0 * sample.n * t)),
        pev_pca: engine.pev_pca,
        loss: sample.n * (total - merit.value).max(0.0),
        converged,
        iterations,
        starts: outcome.found.starts,
        starts_at_best: outcome.found.at_best,
    };
    let by_variance = engine.pattern.is_open()
        && !matches!(settings.method, Method::Cardinality(Count::PerFactor(_)));
    let order = descending(settings.factors, |q| {
        f64::from(by_variance) * fit.variance[q]
    });
    let signs = order
        .iter()
        .map(|&q| direction(fit.loadings.col_as_slice(q)))
        .collect();
    fit.rearrange(&Alignment {
        order,
        signs,
        congruence: vec![],
    });
    Ok(fit)
}

/// The weights and the correlations of the scores. A factor without loadings scores zero.
fn scoring(scores: &ScoreStep, loadings: &Mat<f64>) -> (Mat<f64>, Mat<f64>) {
    let mut weights = scores.weights(loadings.as_ref());
    let mut phi = scores.phi.as_ref().to_owned();
    for q in (0..loadings.ncols()).filter(|&q| loadings.col(q).iter().all(|&p| p == 0.0)) {
        weights.col_mut(q).fill(0.0);
        phi.col_mut(q).fill(0.0);
        phi.row_mut(q).fill(0.0);
    }
    phi.diagonal_mut().fill(1.0);
    (weights, phi)
}

/// The explained variance by factor, as a share of `total`, and by variable.
fn explained(scores: &ScoreStep, loadings: &Mat<f64>, total: f64) -> (Vec<f64>, Vec<f64>) {
    let implied = product(loadings.as_ref(), scores.phi.as_ref());
    let (mut variance, mut communalities) =
        (vec![0.0; loadings.ncols()], vec![0.0; loadings.nrows()]);
    for (q, variance) in variance.iter_mut().enumerate() {
        for (j, communality) in communalities.iter_mut().enumerate() {
            let part = loadings[(j, q)] * (2.0 * scores.structure[(j, q)] - implied[(j, q)]);
            *communality += part;
            *variance += part / total;
        }
    }
    (variance, communalities)
}

fn selection(engine: &Engine, first: &Solution, loadings: &Mat<f64>) -> Selection {
    let order = align(first.loadings.as_ref(), loadings.as_ref()).order;
    let (mut added, mut dropped) = (0, 0);
    for (q, &t) in order.iter().enumerate() {
        for (&now, &then) in loadings
            .col_as_slice(q)
            .iter()
            .zip(first.loadings.col_as_slice(t))
        {
            added += usize::from(now != 0.0 && then == 0.0);
            dropped += usize::from(now == 0.0 && then != 0.0);
        }
    }
    Selection {
        point: engine.point(first.merit, f64::NAN),
        added,
        dropped,
    }
}

/// The sign that makes the loadings sum to a positive number or, where they cancel, the first one.
fn direction(loadings: &[f64]) -> f64 {
    let sum: f64 = loadings.iter().sum();
    let first = loadings.iter().copied().find(|&p| p != 0.0).unwrap_or(1.0);
    (if sum.abs() > 1e-5 { sum } else { first }).signum()
}

impl Fit {
    /// Reorders and reverses the factors.
    pub fn rearrange(&mut self, to: &Alignment) {
        for matrix in [
            &mut self.loadings,
            &mut self.weights,
            &mut self.common.loadings,
        ] {
            *matrix = to.columns(matrix.as_ref());
            // A reversed zero would print as -0.
            faer::zip!(matrix).for_each(|faer::unzip!(x)| *x += 0.0);
        }
        for phi in [&mut self.phi, &mut self.common.phi] {
            *phi = to.columns(to.columns(phi.as_ref()).transpose());
        }
        for values in [&mut self.variance, &mut self.common.reliability] {
            *values = to.order.iter().map(|&q| values[q]).collect();
        }
    }
}
