//! The steps by which each method finds its loadings. No other place picks a method.

use super::salience::{self, Axes, Salience};
use super::settings::{Count, Lambda, Method, Settings};
use crate::common::estimate::{Limits, Order, estimate};
use crate::common::pattern::{Entry, Pattern};
use crate::common::posterior::FLOOR;
use crate::common::{FactorModel, PhiStructure};
use crate::data::Source;
use crate::least_squares::alternate::Solution;
use crate::least_squares::curve::over_counts;
use crate::least_squares::engine::{Engine, Point};
use crate::least_squares::problem::Rule;
use crate::least_squares::search::{Found, search};
use crate::least_squares::starts::Starts;
use crate::least_squares::{lasso, lasso_path};
use crate::moments::Moments;
use crate::{Exec, Result, Status};

/// A unique variance below this may truly be at its bound.
const NEAR_FLOOR: f64 = 0.1;

/// A method's result, before it is put in order.
pub struct Outcome {
    pub found: Found,
    /// The Index of Sparseness solution, if the method went on from it.
    pub sparse: Option<Solution>,
    /// The common-factor estimates and their status, if they chose the pattern.
    pub common: Option<(FactorModel, Status)>,
    pub salience: Option<Salience>,
}

/// The moments that the method fits, and the least eigenvalue of a given matrix if it is negative.
/// The paper's methods take such a matrix as it is, but it has no likelihood.
pub fn moments(source: Source, settings: &Settings, exec: Exec) -> Result<(Moments, Option<f64>)> {
    let refined = settings.method == Method::Refined;
    let order = if refined { Order::BySize } else { Order::Given };
    let mut moments = Moments::estimate(source, settings.factors, order, exec)?;
    let negative = match source {
        Source::Covariance { .. } => moments.covariance.negative_eigenvalue(exec)?,
        Source::Rows { .. } => None,
    };
    if negative.is_some() && refined {
        moments.covariance = moments.covariance.smoothed()?;
    }
    Ok((moments, negative))
}

pub fn engine<'a>(
    moments: &'a Moments,
    settings: &'a Settings,
    seed: u64,
    exec: Exec,
) -> Result<Engine<'a>> {
    let open = || Pattern::open(moments.items(), settings.factors);
    let pattern = settings.pattern.clone().unwrap_or_else(open);
    Engine::new(moments, pattern, &settings.budget, seed, exec)
}

pub fn run(engine: &Engine, settings: &Settings, exec: Exec) -> Result<Outcome> {
    let solve =
        |rule, structure| search(engine.problem(rule, structure), &engine.starts, None, exec);
    let (mut sparse, mut salience) = (None, None);
    let found = match &settings.method {
        method if engine.pattern.count(Entry::Select) == 0 => {
            salience = (*method == Method::Refined).then(|| Salience::given(&engine.pattern));
            solve(Rule::UNPENALIZED, settings.phi_structure)?
        }
        Method::Refined => return refined(engine, settings, exec),
        Method::Cardinality(count) => {
            let rule = match count {
                Count::Tuned => Rule::Tuned,
                Count::Total(total) => Rule::Total(*total),
                Count::PerFactor(counts) => Rule::PerFactor(counts),
            };
            solve(rule, settings.phi_structure)?
        }
        Method::Lasso(Lambda::Tuned) => lasso_path::tune(engine, settings.unshrink, exec)?.0,
        Method::Lasso(Lambda::Given(lambda)) => {
            lasso::at(engine, lambda / (2.0 * engine.moments.n), None, exec)?
        }
        Method::Lasso(Lambda::Leaving(count)) => {
            let guide = solve(Rule::Total(*count), PhiStructure::Identity)?.best;
            lasso::leaving(engine, *count, &guide.loadings, exec)?
        }
        Method::TwoStep => {
            let first = sparse.insert(solve(Rule::Tuned, PhiStructure::Identity)?.best);
            lasso::leaving(engine, first.objective.nonzero, &first.loadings, exec)?
        }
    };
    Ok(Outcome {
        found,
        sparse,
        common: None,
        salience,
    })
}

/// The evidence chooses the pattern and the small loadings. Maximum likelihood then takes the
/// prior's pull off the salient ones, and least squares on their pattern gives the scores.
fn refined(engine: &Engine, settings: &Settings, exec: Exec) -> Result<Outcome> {
    let (moments, budget) = (engine.moments, engine.budget);
    let axes = Axes::new(moments, engine.starts.varimax.clone(), engine.squares, exec)?;
    let problem = salience::Problem {
        moments,
        pattern: &engine.pattern,
        phi_structure: settings.phi_structure,
        worth: axes.misfit.recip(),
        max_passes: budget.max_iterations,
    };
    let axes = Starts::new(axes.loadings, 0, exec)?;
    let (mode, starts) = problem.search(&axes, settings.keys.as_ref(), budget.starts, exec)?;
    let (posterior, salience) = salience::select(problem, &mode, settings.min_items);

    let limits = Limits::precise(moments.items());
    let (mut model, mut status) = estimate(&moments.covariance, posterior.clone(), limits, exec)?;
    // Few rows or weak factors let the likelihood run to a bound that the posterior is far from.
    let mut variances = model.uniqueness.iter().zip(&posterior.uniqueness);
    if model.has_run_away(1.0) || variances.any(|(&ml, &mean)| ml <= FLOOR && mean > NEAR_FLOOR) {
        (model, status) = (posterior, Status::Failed);
    }
    let (min_loading, min_items) = (settings.min_loading, settings.min_items);
    salience::demote_slight(&mut model, &engine.pattern, min_loading, min_items);

    let least_squares = engine.problem(Rule::UNPENALIZED, settings.phi_structure);
    let mut best = least_squares.refit(&model.salient(), budget.tolerance, exec)?;
    (best.iterations, best.status) = (mode.passes, best.status.max(mode.status));
    Ok(Outcome {
        found: Found {
            best,
            starts,
            threshold: None,
        },
        sparse: None,
        common: Some((model, status.max(moments.status))),
        salience: Some(salience),
    })
}

/// The curve on which the method of `settings` tunes, from few loadings to many. The default has
/// none, and gets that of the two-step method.
pub fn curve(moments: &Moments, settings: &Settings, seed: u64, exec: Exec) -> Result<Vec<Point>> {
    let mut settings = settings.clone();
    settings.budget.start = None;
    let engine = engine(moments, &settings, seed, exec)?;
    match settings.method {
        Method::Lasso(_) => Ok(lasso_path::tune(&engine, settings.unshrink, exec)?.1),
        Method::Cardinality(_) => over_counts(&engine, settings.phi_structure, exec),
        Method::TwoStep | Method::Refined => over_counts(&engine, PhiStructure::Identity, exec),
    }
}
