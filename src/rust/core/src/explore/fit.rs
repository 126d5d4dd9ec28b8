//! Runs the chosen method, and puts its solution in the form that is returned.

use faer::Mat;

use super::method;
use super::salience::Salience;
use super::settings::{Count, Method, Settings};
use crate::common::estimate::{Limits, estimate};
use crate::common::posterior::Posterior;
use crate::common::{FactorModel, PhiStructure};
use crate::least_squares::alternate::Solution;
use crate::least_squares::engine::{Engine, Point};
use crate::least_squares::lasso;
use crate::least_squares::problem::Rule;
use crate::least_squares::scores::ScoreStep;
use crate::moments::Moments;
use crate::num::align::{Alignment, align};
use crate::num::dense::product;
use crate::num::order::descending;
use crate::{Exec, Result, Status};

/// Loadings whose sum is below this cancel, as far as the iterations can tell.
const CANCEL: f64 = 1e-5;

#[derive(Clone, Debug)]
pub struct Fit {
    /// The least-squares loadings.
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
    /// The leading eigenvalues of the correlation matrix.
    pub eigenvalues: Vec<f64>,
    /// Equation 4 or 5, for the loadings that are returned.
    pub loss: f64,
    /// The worst among the stages that the loadings rest on.
    pub status: Status,
    pub iterations: usize,
    pub starts: usize,
    pub starts_at_best: usize,
    pub selection: Option<Selection>,
    pub common: FactorModel,
    /// The worst among the stages that `common` rests on.
    pub common_status: Status,
    /// For the default method.
    pub salience: Option<Salience>,
}

/// What the Index of Sparseness chose first, and how the returned pattern differs from that.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub point: Point,
    pub added: usize,
    pub dropped: usize,
}

pub fn fit(moments: &Moments, settings: &Settings, seed: u64, exec: Exec) -> Result<Fit> {
    let (engine, covariance) = (
        method::engine(moments, settings, seed, exec)?,
        &moments.covariance,
    );
    let method::Outcome {
        found,
        sparse,
        common,
        salience,
    } = method::run(&engine, settings, exec)?;
    let (mut best, threshold, budget) = (found.best, found.threshold, &settings.budget);
    let iterations = best.iterations;
    let mut status = sparse
        .iter()
        .fold(best.status, |worst, first| worst.max(first.status));

    let mut problem = engine.problem(Rule::UNPENALIZED, settings.phi_structure);
    let searched = budget.start.is_none() && common.is_none();
    let unfinished = settings.phi_structure == PhiStructure::Free && searched;
    if let Some(threshold) = threshold.filter(|_| !settings.unshrink) {
        problem = lasso::problem(&engine, threshold);
    } else if threshold.is_some() || (unfinished && status.converged()) {
        // This undoes shrinkage, and finishes a correlated fit whose greedy step has stalled.
        best = problem.refit(&best.loadings, budget.tolerance, exec)?;
        status = status.max(best.status);
    }
    // A last score step gives the weights, and every figure that describes the fit.
    let mut solver = problem.solver(exec);
    let objective = solver.evaluate(&best.loadings)?;
    let (loadings, total) = (best.loadings, covariance.total_variance());
    let (weights, phi) = scoring(&solver.scores, &loadings);
    let (variance, communalities) = explained(&solver.scores, &loadings, total);
    drop(solver);

    let (common, common_status) = match common {
        Some(estimates) => estimates,
        None => common_model(moments, &loadings, &phi, settings.phi_structure, exec)?,
    };
    let mut fit = Fit {
        selection: sparse.map(|first| selection(&engine, &first, &loadings)),
        loadings,
        weights,
        phi,
        variance,
        communalities,
        point: engine.point(objective, threshold),
        pev_pca: engine.pev_pca,
        eigenvalues: engine.eigenvalues.clone(),
        loss: moments.n * (total - objective.value).max(0.0),
        status: status.max(engine.status),
        iterations,
        starts: found.starts.0,
        starts_at_best: found.starts.1,
        common,
        common_status,
        salience,
    };
    fit.rearrange(&arrangement(&fit, settings, engine.pattern.is_open()));
    Ok(fit)
}

/// The factors go in the order of the user's pattern, counts or keys, and otherwise by size.
fn arrangement(fit: &Fit, settings: &Settings, open: bool) -> Alignment {
    let loadings = fit.reported();
    let tied = !open || matches!(settings.method, Method::Cardinality(Count::PerFactor(_)));
    // The correlations with the factors find a key's place even if its loading is zero.
    let structure = || product(fit.common.loadings.as_ref(), fit.common.phi.as_ref());
    let keyed = (settings.keys.as_ref()).map(|keys| (keys, &loadings + 0.1 * structure()));
    let order = match &keyed {
        _ if tied => (0..settings.factors).collect(),
        Some((keys, marks)) => align(marks.as_ref(), keys.as_ref()).order,
        None => descending(settings.factors, |q| fit.variance[q]),
    };
    let sign = |(place, &q): (usize, &usize)| match &keyed {
        Some((keys, marks)) => f64::signum(keys.col(place).transpose() * marks.col(q)),
        None => direction(loadings.col_as_slice(q)),
    };
    Alignment {
        signs: order.iter().enumerate().map(sign).collect(),
        order,
        congruence: vec![],
    }
}

/// The common-factor estimates on the pattern of least-squares `loadings`.
///
/// If they run away, the correlations are held at `phi`, those of the scores. For an indefinite
/// matrix even that may fail, and leave only the start.
fn common_model(
    moments: &Moments,
    loadings: &Mat<f64>,
    phi: &Mat<f64>,
    phi_structure: PhiStructure,
    exec: Exec,
) -> Result<(FactorModel, Status)> {
    let start = |structure| FactorModel::start(loadings.as_ref(), phi.as_ref(), structure);
    let limits = Limits::precise(moments.items());
    let with = |structure| estimate(&moments.covariance, start(structure), limits, exec);
    let usual = loadings.norm_max().clamp(1.0, 2.0);
    let is_sound = |model: &FactorModel| !model.has_run_away(usual);
    let (model, status) = with(phi_structure)?;
    if is_sound(&model) {
        return Ok((model, status.max(moments.status)));
    }
    let held = Some(with(PhiStructure::Fixed)?.0).filter(is_sound);
    Ok((held.unwrap_or_else(|| start(phi_structure)), Status::Failed))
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
    let (items, factors) = loadings.shape();
    let (mut variance, mut communalities) = (vec![0.0; factors], vec![0.0; items]);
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
        for (&now, &then) in loadings.col(q).iter().zip(first.loadings.col(t).iter()) {
            added += usize::from(now != 0.0 && then == 0.0);
            dropped += usize::from(now == 0.0 && then != 0.0);
        }
    }
    Selection {
        point: engine.point(first.objective, None),
        added,
        dropped,
    }
}

/// The sign that makes the loadings sum to a positive number or, where they cancel, the first one.
fn direction(loadings: &[f64]) -> f64 {
    let sum: f64 = loadings.iter().sum();
    let first = loadings.iter().copied().find(|&p| p != 0.0).unwrap_or(1.0);
    (if sum.abs() > CANCEL { sum } else { first }).signum()
}

impl Fit {
    /// The loadings that the user sees: for the default method, the salient common-factor ones.
    pub fn reported(&self) -> Mat<f64> {
        match self.salience {
            Some(_) => self.common.salient(),
            None => self.loadings.clone(),
        }
    }

    /// Of the default method's salient loadings.
    pub fn standard_errors(&self, moments: &Moments, exec: Exec) -> Result<Option<Mat<f64>>> {
        let Some(Salience { tau, .. }) = self.salience else {
            return Ok(None);
        };
        let mut model = self.common.clone();
        model.phi_structure = PhiStructure::Fixed;
        let posterior = Posterior::new(&moments.covariance, &mut model, exec)?;
        (posterior.standard_errors(&model, tau, &moments.counts, exec)).map(Some)
    }

    /// Reorders and reverses the factors.
    pub fn rearrange(&mut self, to: &Alignment) {
        self.loadings = to.columns(self.loadings.as_ref());
        self.weights = to.columns(self.weights.as_ref());
        self.phi = to.correlations(self.phi.as_ref());
        self.variance = to.order.iter().map(|&q| self.variance[q]).collect();
        self.common.rearrange(to);
        if let Some(Salience { probability, .. }) = &mut self.salience {
            let cell = |j, q: usize| probability[(j, to.order[q])];
            *probability = Mat::from_fn(probability.nrows(), to.order.len(), cell);
        }
    }
}
