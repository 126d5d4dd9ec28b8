//! One least-squares problem, and how good a solution of it is.

use faer::Mat;

use super::budget::Budget;
use super::scores::ScoreStep;
use crate::common::PhiStructure;
use crate::common::pattern::{Entry, Pattern, nonzero};
use crate::covariance::Covariance;
use crate::num::simd::{dot, sum_by, sum_pairs, vectorize};

#[derive(Clone, Copy)]
pub enum Rule<'a> {
    /// The count with the highest Index of Sparseness, chosen anew at each step.
    Tuned,
    Total(usize),
    PerFactor(&'a [usize]),
    /// The LASSO's soft threshold, lambda / 2N.
    Shrink(f64),
}

impl Rule<'_> {
    /// Fits the pattern as it is.
    pub const UNPENALIZED: Self = Self::Shrink(0.0);
}

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub covariance: &'a Covariance,
    pub budget: &'a Budget,
    pub pattern: &'a Pattern,
    pub rule: Rule<'a>,
    pub phi_structure: PhiStructure,
}

/// How good a pair of scores and loadings is.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    /// What the iteration raises: the explained variance less the penalty, or, when the count is
    /// tuned, times the share of zeros.
    pub value: f64,
    pub explained: f64,
    pub nonzero: usize,
}

impl Problem<'_> {
    pub fn is_orthogonal(self) -> bool {
        self.phi_structure == PhiStructure::Identity
    }

    /// The approximate cost of one iteration, in multiplications. Choosing a loading costs ten
    /// times more when each row needs a forward selection.
    pub fn cost(self) -> usize {
        let (items, factors) = self.pattern.shape();
        let by_rows = !self.is_orthogonal() && matches!(self.rule, Rule::Tuned | Rule::Total(_));
        let choosing = if by_rows { 400 } else { 40 };
        items * factors * (self.covariance.depth() + 4 * factors + choosing) + 20 * factors.pow(3)
    }

    /// The explained variance is 2 tr(A'P) - tr(Phi P'P), so no residual is formed.
    pub fn objective(self, scores: &ScoreStep, loadings: &Mat<f64>) -> Objective {
        let (mut explained, mut penalty, nonzero) = (0.0, 0.0, nonzero(loadings));
        vectorize!(for q in 0..loadings.ncols() {
            let (column, structure) = (loadings.col_as_slice(q), scores.structure.col_as_slice(q));
            explained += sum_pairs(column, structure, |p, a| p * (2.0 * a - p));
            for t in (0..q).filter(|_| !self.is_orthogonal()) {
                explained -= 2.0 * scores.phi[(t, q)] * dot(column, loadings.col_as_slice(t));
            }
            if let Rule::Shrink(threshold @ f64::MIN_POSITIVE..) = self.rule {
                let free: f64 = free(column, self.pattern.column(q)).map(f64::abs).sum();
                penalty += 2.0 * threshold * (sum_by(column, f64::abs) - free);
            }
        });
        let value = match self.rule {
            Rule::Tuned => explained * self.pattern.zero_share(nonzero),
            _ => explained - penalty,
        };
        Objective {
            value,
            explained,
            nonzero,
        }
    }
}

/// The free ones among `values`. Usually there are none, which one vector pass shows.
#[inline(always)]
pub(super) fn free(values: &[f64], entries: &[Entry]) -> impl Iterator<Item = f64> {
    let mut any = false;
    for &entry in entries {
        any |= entry == Entry::Free;
    }
    let pairs = values.iter().zip(if any { entries } else { &[] });
    pairs.filter_map(|(&value, &entry)| (entry == Entry::Free).then_some(value))
}
