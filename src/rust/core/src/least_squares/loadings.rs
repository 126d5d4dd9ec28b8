//! The loading step: the best P for given scores, under each kind of sparseness.

use faer::Mat;

use super::cardinality::Cardinality;
use super::cutoff::Quota;
use super::problem::{Problem, Rule};
use super::scores::ScoreStep;
use crate::common::pattern::Entry;
use crate::num::simd::{add_scaled, keep_if, squared_distance, vectorize};

/// A pass whose squared change is below this has moved only the last digits.
const SETTLED: f64 = 1e-20;

#[derive(Default)]
pub struct LoadingStep {
    cardinality: Vec<Cardinality>,
    column: Vec<f64>,
}

impl LoadingStep {
    /// Replaces `loadings`. Coordinate descent starts from them.
    pub fn run(&mut self, scores: &ScoreStep, problem: Problem, loadings: &mut Mat<f64>) {
        let (items, factors) = loadings.shape();
        self.cardinality.resize_with(factors, Default::default);
        let quota = match problem.rule {
            Rule::Tuned => Quota::Sparseness(items * factors),
            Rule::Total(count) => Quota::Count(count),
            Rule::PerFactor(_) | Rule::Shrink(_) => {
                for _ in 0..problem.budget.sweeps() {
                    let change = vectorize!(self.sweep(scores, problem, loadings));
                    if problem.is_orthogonal() || change < SETTLED {
                        break;
                    }
                }
                return;
            }
        };
        self.cardinality[0].run(scores, problem, quota, loadings);
    }

    /// Appendix A's update of each factor's loadings given the others'. Returns the squared change.
    #[inline(always)]
    fn sweep(&mut self, scores: &ScoreStep, problem: Problem, loadings: &mut Mat<f64>) -> f64 {
        let mut change = 0.0;
        for q in 0..loadings.ncols() {
            self.column.clear();
            self.column.extend(scores.structure.col_as_slice(q));
            let (column, entries) = (&mut self.column[..], problem.pattern.column(q));
            for t in (0..loadings.ncols()).filter(|&t| t != q && !problem.is_orthogonal()) {
                add_scaled(column, -scores.phi[(t, q)], loadings.col_as_slice(t));
            }
            if let Rule::PerFactor(counts) = problem.rule {
                let quota = Quota::Count(counts[q]);
                self.cardinality[q].keep_largest(&mut [(&mut *column, entries)], quota);
            } else if let Rule::Shrink(threshold) = problem.rule {
                for (p, &entry) in column.iter_mut().zip(entries) {
                    let cut = keep_if(entry == Entry::Select, threshold);
                    let kept = (entry != Entry::Zero) & (p.abs() > cut);
                    *p = keep_if(kept, *p - cut.copysign(*p));
                }
            }
            let old = loadings.col_as_slice_mut(q);
            change += squared_distance(old, column);
            old.copy_from_slice(column);
        }
        change
    }
}
