//! What the methods share: the data, the pattern, the starts and the Index of Sparseness.

use super::budget::Budget;
use super::problem::{Objective, Problem, Rule};
use super::starts::Starts;
use crate::common::PhiStructure;
use crate::common::pattern::Pattern;
use crate::error::require_memory;
use crate::moments::Moments;
use crate::{Exec, Result, Status};

pub struct Engine<'a> {
    pub moments: &'a Moments,
    pub budget: &'a Budget,
    pub pattern: Pattern,
    pub starts: Starts,
    pub pev_pca: f64,
    /// The leading eigenvalues of S, and the sum of its squared correlations.
    pub eigenvalues: Vec<f64>,
    pub squares: f64,
    /// Of the moments and their principal components.
    pub status: Status,
}

/// A solution's place on a tuning curve.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub nonzero: usize,
    /// NaN for a cardinality constraint.
    pub lambda: f64,
    pub pev: f64,
    pub index: f64,
}

impl<'a> Engine<'a> {
    pub fn new(
        moments: &'a Moments,
        pattern: Pattern,
        budget: &'a Budget,
        seed: u64,
        exec: Exec,
    ) -> Result<Self> {
        let ((items, factors), covariance) = (pattern.shape(), &moments.covariance);
        // Each running start holds about ten matrices of loadings.
        require_memory(items * (factors + 1) * (12 + 10 * exec.threads().min(8)))?;
        let components = covariance.components(factors, exec)?;
        if components.variances.len() < factors {
            return Err(covariance.rank_error(factors, exec));
        }
        Ok(Self {
            moments,
            budget,
            pattern,
            pev_pca: components.variances.iter().sum::<f64>() / covariance.total_variance(),
            eigenvalues: components.variances,
            squares: components.squares,
            starts: Starts::new(components.loadings, seed, exec)?,
            status: moments.status.max(components.status),
        })
    }

    pub fn problem<'b>(&'b self, rule: Rule<'b>, phi_structure: PhiStructure) -> Problem<'b> {
        Problem {
            covariance: &self.moments.covariance,
            budget: self.budget,
            pattern: &self.pattern,
            rule,
            phi_structure,
        }
    }

    /// Equation 6.
    pub fn point(&self, objective: Objective, threshold: Option<f64>) -> Point {
        let pev = objective.explained / self.moments.covariance.total_variance();
        Point {
            nonzero: objective.nonzero,
            lambda: threshold.map_or(f64::NAN, |threshold| 2.0 * self.moments.n * threshold),
            pev,
            index: self.pev_pca * pev * self.pattern.zero_share(objective.nonzero),
        }
    }
}
