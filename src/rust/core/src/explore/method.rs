//! The steps by which each method finds its loadings. No other place picks a method.

use super::refine::refine;
use super::settings::{Count, Lambda, Method, Settings};
use crate::common::pattern::{Entry, Pattern};
use crate::common::{FactorModel, PhiStructure};
use crate::least_squares::alternate::Solution;
use crate::least_squares::curve::over_counts;
use crate::least_squares::engine::{Engine, Point};
use crate::least_squares::problem::Rule;
use crate::least_squares::search::{Found, search};
use crate::least_squares::{lasso, lasso_path};
use crate::moments::Moments;
use crate::{Exec, Result};

/// A method's result, before it is put in order.
pub struct Outcome {
    pub found: Found,
    /// The Index of Sparseness solution, if the method went on from it.
    pub sparse: Option<Solution>,
    /// The common-factor estimates, if they chose the pattern.
    pub common: Option<FactorModel>,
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
    let (mut sparse, mut common) = (None, None);
    let found = match &settings.method {
        _ if engine.pattern.count(Entry::Select) == 0 => {
            solve(Rule::UNPENALIZED, settings.phi_structure)?
        }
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
        Method::Refined => {
            let mut problem = engine.problem(Rule::Tuned, PhiStructure::Identity);
            let budget = settings.budget.for_first_step(problem.cost());
            problem.budget = &budget;
            let first = search(problem, &engine.starts, None, exec)?;
            let (best, model) = refine(engine, settings, &first.best.loadings, exec)?;
            (sparse, common) = (Some(first.best), Some(model));
            Found { best, ..first }
        }
    };
    Ok(Outcome {
        found,
        sparse,
        common,
    })
}

/// The curve on which the method of `settings` tunes, from few loadings to many.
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
