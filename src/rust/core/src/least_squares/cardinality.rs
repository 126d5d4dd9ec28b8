//! The loading step under a total count of nonzero loadings, given or tuned.

use std::borrow::Cow;

use faer::Mat;

use super::cutoff::{EXCLUDED, Kept, Quota, Selector};
use super::problem::{Problem, free};
use super::scores::ScoreStep;
use crate::common::pattern::{Entry, Pattern};
use crate::num::order::largest;
use crate::num::simd::{keep_if, sum_by, unroll, vectorize};
use crate::num::subset::Subset;

/// Gains below this share of the last cut-off are not worked out, unless they prove needed.
const FAR_BELOW: f64 = 0.125;

#[derive(Default)]
pub struct Cardinality {
    selector: Selector,
    gains: Vec<f64>,
    /// For correlated factors: the order in which each variable takes them.
    order: Vec<u32>,
}

/// A loading's gain if it is open to selection.
#[inline(always)]
fn competing(entry: Entry, gain: f64) -> f64 {
    let open = entry == Entry::Select;
    if open { gain } else { EXCLUDED }
}

impl Cardinality {
    /// Keeps the largest of the `values` in each column, in place (equation 17).
    pub fn keep_largest(&mut self, columns: &mut [(&mut [f64], &[Entry])], quota: Quota) {
        let items = columns[0].0.len();
        self.gains.resize(items * columns.len(), 0.0);
        vectorize!({
            let mut forced = Kept::default();
            for ((values, entries), gains) in columns.iter().zip(self.gains.chunks_mut(items)) {
                for ((gain, a), &entry) in gains.iter_mut().zip(&**values).zip(*entries) {
                    *gain = competing(entry, a * a);
                }
                free(values, entries).for_each(|a| forced.add(1, a * a));
            }
            let mut cutoff = self.selector.select(&self.gains, forced, quota);
            let level = cutoff.level;
            if sum_by(&self.gains, |gain| f64::from(gain == level)) as usize > cutoff.ties {
                for gain in &mut self.gains {
                    *gain = if cutoff.keeps(*gain) { *gain } else { EXCLUDED };
                }
            }
            for ((values, entries), gains) in columns.iter_mut().zip(self.gains.chunks(items)) {
                for ((a, &gain), &entry) in values.iter_mut().zip(gains).zip(*entries) {
                    *a = keep_if((gain >= level) | (entry == Entry::Free), *a);
                }
            }
        });
    }

    /// The best loadings for the scores, with at least one on each factor.
    pub fn run(&mut self, scores: &ScoreStep, problem: Problem, quota: Quota, out: &mut Mat<f64>) {
        let (items, factors) = out.shape();
        let mut pattern = Cow::Borrowed(problem.pattern);
        for _ in 0..=factors {
            if problem.is_orthogonal() {
                out.copy_from(&scores.structure);
                let mut columns: Vec<_> = (out.col_iter_mut().enumerate())
                    .map(|(q, column)| {
                        let column = column.try_as_col_major_mut().expect("stored by columns");
                        (column.as_slice_mut(), pattern.column(q))
                    })
                    .collect();
                self.keep_largest(&mut columns, quota);
            } else {
                unroll!(factors, |size| self
                    .share_among_rows(size, scores, &pattern, quota, out));
            }
            let is_empty = |&q: &usize| out.col_as_slice(q).iter().all(|&p| p == 0.0);
            let Some(factor) = (0..factors).find(is_empty) else {
                return;
            };
            let open = (0..items).filter(|&j| pattern.get(j, factor) == Entry::Select);
            let Some(item) = largest(open, |j| scores.structure[(j, factor)].abs()) else {
                return;
            };
            pattern.to_mut().set(item, factor, Entry::Free);
        }
    }

    /// Correlated factors: each variable orders the factors by forward selection, and the count is
    /// shared among the variables by their gains.
    #[inline(always)]
    fn share_among_rows(
        &mut self,
        size: usize,
        scores: &ScoreStep,
        pattern: &Pattern,
        quota: Quota,
        out: &mut Mat<f64>,
    ) {
        let (items, phi) = (out.nrows(), &scores.phi.cells[..]);
        self.gains.resize(items * size, 0.0);
        self.order.resize(items * size, 0);
        let (mut subset, mut row) = (Subset::new(size), vec![0.0; size]);
        let mut floor = FAR_BELOW * self.selector.level;
        let mut cutoff = loop {
            let mut forced = Kept::default();
            self.gains.fill(EXCLUDED);
            for (j, gains) in self.gains.chunks_exact_mut(size).enumerate() {
                start_row(scores, pattern, j, &mut row[..size], &mut subset);
                forced.add(subset.chosen.len(), subset.explained);
                let open = |q, gain| competing(pattern.get(j, q), gain);
                let mut steps = 0;
                while let Some((factor, gain)) = subset.best(size, phi, open) {
                    (gains[steps], self.order[j * size + steps]) = (gain, factor as u32);
                    steps += 1;
                    if gain < floor || steps == size {
                        break;
                    }
                    subset.add(size, phi, factor);
                }
                pool_rising(&mut gains[..steps]);
            }
            let cutoff = self.selector.select(&self.gains, forced, quota);
            if cutoff.level >= floor {
                break cutoff;
            }
            floor = 0.0;
        };
        for (j, gains) in self.gains.chunks_exact(size).enumerate() {
            start_row(scores, pattern, j, &mut row[..size], &mut subset);
            for step in (0..size).take_while(|&step| cutoff.keeps(gains[step])) {
                subset.add(size, phi, self.order[j * size + step] as usize);
            }
            subset.coefficients(size, &mut row);
            for q in 0..size {
                out[(j, q)] = row[q];
            }
        }
    }
}

/// Starts the regression of variable `j` with the factors that it must load on.
#[inline(always)]
fn start_row(scores: &ScoreStep, pattern: &Pattern, j: usize, row: &mut [f64], fit: &mut Subset) {
    for (q, cell) in row.iter_mut().enumerate() {
        *cell = scores.structure[(j, q)];
    }
    let free = |q| pattern.get(j, q) == Entry::Free;
    fit.start(row.len(), &scores.phi.cells, row, free);
}

/// Averages gains that rise, since a later factor cannot be had without the earlier ones.
#[inline(always)]
fn pool_rising(gains: &mut [f64]) {
    for end in 1..gains.len() {
        let (mut start, mut sum) = (end, gains[end]);
        while start > 0 && gains[start - 1] * ((end - start + 1) as f64) < sum {
            start -= 1;
            sum += gains[start];
        }
        gains[start..=end].fill(sum / (end - start + 1) as f64);
    }
}
