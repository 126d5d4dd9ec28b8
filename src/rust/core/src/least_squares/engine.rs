//! What the methods share, and the steps by which each finds its loadings.

use super::alternate::{Problem, Solution};
use super::curve::Point;
use super::lasso::{self, Shrunk};
use super::lasso_path;
use super::loadings::{Merit, Rule, zero_share};
use super::search::{Found, iteration_cost, search};
use super::settings::{Count, Entry, Lambda, Method, Pattern, Settings};
use super::starts::Starts;
use crate::common::estimate::Common;
use crate::covariance::sample::Sample;
use crate::error::require_memory;
use crate::explore::refine::refine;
use crate::{Exec, Result};

pub struct Engine<'a> {
    pub sample: &'a Sample,
    pub settings: &'a Settings,
    pub pattern: Pattern,
    pub starts: Starts,
    pub pev_pca: f64,
}

impl<'a> Engine<'a> {
    pub fn new(sample: &'a Sample, settings: &'a Settings, seed: u64, exec: Exec) -> Result<Self> {
        let (items, factors) = (sample.items(), settings.factors);
        // Each running start holds about ten matrices of loadings.
        require_memory(items * (factors + 1) * (12 + 10 * exec.threads().min(8)))?;
        let components = sample.components(factors, exec)?;
        if components.variances.len() < factors {
            return Err(sample.rank_error(factors));
        }
        Ok(Self {
            sample,
            settings,
            pattern: (settings.pattern.clone()).unwrap_or_else(|| Pattern::open(items, factors)),
            pev_pca: components.variances.iter().sum::<f64>() / sample.total_variance(),
            starts: Starts::new(components.loadings, seed, exec)?,
        })
    }

    pub fn problem<'b>(&'b self, rule: Rule<'b>, orthogonal: bool) -> Problem<'b> {
        Problem {
            sample: self.sample,
            settings: self.settings,
            pattern: &self.pattern,
            rule,
            orthogonal,
        }
    }

    /// Equation 6.
    pub fn point(&self, merit: Merit, lambda: f64) -> Point {
        let pev = merit.explained / self.sample.total_variance();
        let zeros = zero_share(merit.nonzero, self.pattern.entries().len());
        Point {
            nonzero: merit.nonzero,
            lambda,
            pev,
            index: self.pev_pca * pev * zeros,
        }
    }

    /// The point of a LASSO solution as it would be returned, with or without its shrinkage.
    pub fn lasso_point(
        &self,
        solution: &Solution,
        threshold: f64,
        tolerance: f64,
        exec: Exec,
    ) -> Result<Point> {
        let problem = self.problem(Rule::Shrink(0.0), false);
        let merit = if self.settings.unshrink {
            problem.refit(&solution.loadings, tolerance, exec)?.merit
        } else {
            solution.merit
        };
        Ok(self.point(merit, 2.0 * self.sample.n * threshold))
    }

    fn count(&self, count: &Count, orthogonal: bool, exec: Exec) -> Result<Found> {
        let rule = match count {
            Count::Tuned => Rule::Tuned,
            Count::Total(total) => Rule::Total(*total),
            Count::PerFactor(counts) => Rule::PerFactor(counts),
        };
        search(self.problem(rule, orthogonal), &self.starts, &[], exec)
    }

    fn lasso(&self, lambda: Lambda, exec: Exec) -> Result<Shrunk> {
        match lambda {
            Lambda::Tuned => Ok(lasso_path::tune(self, exec)?.0),
            Lambda::Given(lambda) => lasso::at(self, lambda / (2.0 * self.sample.n), &[], exec),
            Lambda::Leaving(count) => {
                let guide = self.count(&Count::Total(count), true, exec)?.best;
                lasso::leaving(self, count, &guide.loadings, exec)
            }
        }
    }
}

/// A method's result, before it is put in order.
pub struct Outcome {
    pub found: Found,
    /// The LASSO's threshold, if one chose the pattern.
    pub threshold: Option<f64>,
    /// The Index of Sparseness solution, if the method went on from it.
    pub sparse: Option<Solution>,
    /// The common-factor estimates, if they chose the pattern.
    pub common: Option<Common>,
}

pub fn run_method(engine: &Engine, exec: Exec) -> Result<Outcome> {
    let settings = engine.settings;
    let plain = |found| Outcome {
        found,
        threshold: None,
        sparse: None,
        common: None,
    };
    let shrunk = |Shrunk { found, threshold }| Outcome {
        threshold: Some(threshold),
        ..plain(found)
    };
    if engine.pattern.count(Entry::Select) == 0 {
        let problem = engine.problem(Rule::Shrink(0.0), settings.orthogonal);
        return Ok(plain(search(problem, &engine.starts, &[], exec)?));
    }
    Ok(match &settings.method {
        Method::Cardinality(count) => plain(engine.count(count, settings.orthogonal, exec)?),
        Method::Lasso(lambda) => shrunk(engine.lasso(*lambda, exec)?),
        Method::TwoStep => {
            let sparse = engine.count(&Count::Tuned, true, exec)?.best;
            let second = lasso::leaving(engine, sparse.merit.nonzero, &sparse.loadings, exec)?;
            Outcome {
                sparse: Some(sparse),
                ..shrunk(second)
            }
        }
        Method::Refined => {
            // The re-test moves far from its start, so a costly search for that start is wasted.
            let mut problem = engine.problem(Rule::Tuned, true);
            let costly = (iteration_cost(problem) > 10_000_000).then_some(1);
            let settings = Settings {
                starts: settings.starts.or(costly),
                ..settings.clone()
            };
            problem.settings = &settings;
            let first = search(problem, &engine.starts, &[], exec)?;
            let (best, common) = refine(engine, &first.best.loadings, exec)?;
            let found = Found { best, ..first };
            Outcome {
                sparse: Some(first.best),
                common: Some(common),
                ..plain(found)
            }
        }
    })
}
