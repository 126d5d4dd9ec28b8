//! The loading step: the best P for given scores, under each kind of sparseness.

use faer::Mat;

use super::alternate::Problem;
use super::cardinality::Cardinality;
use super::cutoff::Quota;
use super::scores::ScoreStep;
use super::settings::Entry;
use crate::num::simd::{add_scaled, dot, sum_pairs, vectorized};

#[derive(Clone, Copy)]
pub enum Rule<'a> {
    /// The count with the highest Index of Sparseness, chosen anew at each step.
    Tuned,
    Total(usize),
    PerFactor(&'a [usize]),
    /// The LASSO's soft threshold, lambda / 2N. At 0 it fits the pattern without a penalty.
    Shrink(f64),
}

/// How good a pair of scores and loadings is.
#[derive(Clone, Copy, Debug)]
pub struct Merit {
    /// What the iteration raises: the explained variance less the penalty, or, when the count is
    /// tuned, times the share of zeros.
    pub value: f64,
    pub explained: f64,
    pub nonzero: usize,
}

#[derive(Default)]
pub struct LoadingStep {
    cardinality: Vec<Cardinality>,
    column: Vec<f64>,
}

impl LoadingStep {
    /// Replaces `loadings`. Coordinate descent starts from them, and makes at most `sweeps` passes.
    pub fn run(
        &mut self,
        scores: &ScoreStep,
        problem: Problem,
        sweeps: usize,
        loadings: &mut Mat<f64>,
    ) -> Merit {
        let (pattern, rule, orthogonal) = (problem.pattern, problem.rule, problem.orthogonal);
        let (items, factors) = loadings.shape();
        self.cardinality.resize_with(factors, Default::default);
        let total = match rule {
            Rule::Tuned => Some(Quota::Sparseness(items * factors)),
            Rule::Total(count) => Some(Quota::Count(count)),
            _ => None,
        };
        if let Some(quota) = total {
            self.cardinality[0].run(scores, pattern, quota, orthogonal, loadings);
        } else {
            for _ in 0..if orthogonal { 1 } else { sweeps } {
                if self.sweep(scores, problem, loadings) < 1e-20 {
                    break;
                }
            }
        }
        merit(scores, problem, loadings)
    }

    /// Appendix A's update of each factor's loadings given the others'. Returns the squared change.
    fn sweep(&mut self, scores: &ScoreStep, problem: Problem, loadings: &mut Mat<f64>) -> f64 {
        let (pattern, rule, orthogonal) = (problem.pattern, problem.rule, problem.orthogonal);
        vectorized(
            #[inline(always)]
            || {
                let mut change = 0.0;
                for q in 0..loadings.ncols() {
                    self.column.clear();
                    self.column.extend(scores.structure.col_as_slice(q));
                    let (column, entries) = (&mut self.column[..], pattern.column(q));
                    for t in (0..loadings.ncols()).filter(|&t| t != q && !orthogonal) {
                        add_scaled(column, -scores.phi[(t, q)], loadings.col_as_slice(t));
                    }
                    if let Rule::PerFactor(counts) = rule {
                        let quota = Quota::Count(counts[q]);
                        self.cardinality[q].keep_largest(&mut [(&mut *column, entries)], quota);
                    } else if let Rule::Shrink(threshold) = rule {
                        for (p, &entry) in column.iter_mut().zip(entries) {
                            let cut = if entry == Entry::Select {
                                threshold
                            } else {
                                0.0
                            };
                            let kept = (entry != Entry::Zero) & (p.abs() > cut);
                            *p = if kept { *p - cut.copysign(*p) } else { 0.0 };
                        }
                    }
                    let old = loadings.col_as_slice_mut(q);
                    change += sum_pairs(old, column, |a, b| (a - b) * (a - b));
                    old.copy_from_slice(column);
                }
                change
            },
        )
    }
}

/// The explained variance is 2 tr(A'P) - tr(Phi P'P), so no residual is formed.
pub fn merit(scores: &ScoreStep, problem: Problem, loadings: &Mat<f64>) -> Merit {
    let (pattern, rule, orthogonal) = (problem.pattern, problem.rule, problem.orthogonal);
    let (items, factors) = loadings.shape();
    let (mut explained, mut penalty, nonzero) = (0.0, 0.0, count_nonzero(loadings));
    vectorized(
        #[inline(always)]
        || {
            for q in 0..factors {
                let column = loadings.col_as_slice(q);
                let structure = scores.structure.col_as_slice(q);
                explained += sum_pairs(column, structure, |p, a| p * (2.0 * a - p));

                for t in (0..q).filter(|_| !orthogonal) {
                    explained -= 2.0 * scores.phi[(t, q)] * dot(column, loadings.col_as_slice(t));
                }
                if let Rule::Shrink(threshold @ f64::MIN_POSITIVE..) = rule {
                    penalty += 2.0 * threshold * penalized_size(column, pattern.column(q));
                }
            }
        },
    );
    let value = match rule {
        Rule::Tuned => explained * zero_share(nonzero, items * factors),
        _ => explained - penalty,
    };
    Merit {
        value,
        explained,
        nonzero,
    }
}

pub fn count_nonzero(loadings: &Mat<f64>) -> usize {
    vectorized(
        #[inline(always)]
        || {
            let mut count = 0;
            for q in 0..loadings.ncols() {
                count += loadings
                    .col_as_slice(q)
                    .iter()
                    .filter(|&&p| p != 0.0)
                    .count();
            }
            count
        },
    )
}

/// Zeroes the `loadings` that are zero in `model`.
pub fn keep_zeros(loadings: &mut Mat<f64>, model: &Mat<f64>) {
    faer::zip!(loadings, model).for_each(|faer::unzip!(own, p)| {
        *own = if *p == 0.0 { 0.0 } else { *own };
    });
}

pub fn zero_share(nonzero: usize, cells: usize) -> f64 {
    1.0 - nonzero as f64 / cells as f64
}

#[inline(always)]
fn penalized_size(column: &[f64], entries: &[Entry]) -> f64 {
    let mut size = sum_pairs(column, column, |p, _| p.abs());
    if entries
        .iter()
        .fold(false, |any, &entry| any | (entry == Entry::Free))
    {
        let free = column
            .iter()
            .zip(entries)
            .filter(|(_, e)| **e == Entry::Free);
        size -= free.map(|(p, _)| p.abs()).sum::<f64>();
    }
    size
}
