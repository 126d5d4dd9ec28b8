//! The loading step under a total count of nonzero loadings, given or tuned.

use faer::Mat;

use super::cutoff::{EXCLUDED, Kept, Quota, Selector};
use super::scores::ScoreStep;
use super::settings::{Entry, Pattern};
use crate::num::simd::{sum_pairs, unrolled, vectorized};
use crate::num::subset::Subset;

#[derive(Default)]
pub struct Cardinality {
    selector: Selector,
    gains: Vec<f64>,
    /// For correlated factors: the order in which each variable takes them.
    order: Vec<u32>,
}

/// Sets the gains of orthogonal loadings `values`, and returns those that are kept in any case.
#[inline(always)]
fn squares(values: &[f64], entries: &[Entry], gains: &mut [f64]) -> Kept {
    for ((gain, a), &entry) in gains.iter_mut().zip(values).zip(entries) {
        *gain = if entry == Entry::Select {
            a * a
        } else {
            EXCLUDED
        };
    }
    let mut forced = Kept::default();
    if entries
        .iter()
        .fold(false, |any, &entry| any | (entry == Entry::Free))
    {
        for (a, _) in values
            .iter()
            .zip(entries)
            .filter(|(_, e)| **e == Entry::Free)
        {
            (forced.count, forced.sum) = (forced.count + 1, forced.sum + a * a);
        }
    }
    forced
}

impl Cardinality {
    /// Keeps the largest of the `values` in each column, in place (equation 17).
    pub fn keep_largest(&mut self, columns: &mut [(&mut [f64], &[Entry])], quota: Quota) {
        let items = columns[0].0.len();
        self.gains.resize(items * columns.len(), 0.0);
        vectorized(
            #[inline(always)]
            || {
                let mut forced = Kept::default();
                for ((values, entries), gains) in columns.iter().zip(self.gains.chunks_mut(items)) {
                    let own = squares(values, entries, gains);
                    (forced.count, forced.sum) = (forced.count + own.count, forced.sum + own.sum);
                }
                let mut cutoff = self.selector.select(&self.gains, forced, quota);
                let level = cutoff.level;
                let tied = sum_pairs(&self.gains, &self.gains, |gain, _| f64::from(gain == level));
                if tied as usize > cutoff.ties {
                    for gain in &mut self.gains {
                        *gain = if cutoff.keeps(*gain) { *gain } else { EXCLUDED };
                    }
                }
                for ((values, entries), gains) in columns.iter_mut().zip(self.gains.chunks(items)) {
                    for ((a, &gain), &entry) in values.iter_mut().zip(gains).zip(*entries) {
                        *a = if (gain >= level) | (entry == Entry::Free) {
                            *a
                        } else {
                            0.0
                        };
                    }
                }
            },
        );
    }

    /// The best loadings for the scores, with at least one on each factor.
    pub fn run(
        &mut self,
        scores: &ScoreStep,
        pattern: &Pattern,
        quota: Quota,
        orthogonal: bool,
        out: &mut Mat<f64>,
    ) {
        let mut anchored: Option<Pattern> = None;
        for _ in 0..=out.ncols() {
            let current = anchored.as_ref().unwrap_or(pattern);
            if orthogonal {
                out.copy_from(&scores.structure);
                let mut columns: Vec<_> = (out.col_iter_mut().enumerate())
                    .map(|(q, column)| {
                        let column = column.try_as_col_major_mut().expect("stored by columns");
                        (column.as_slice_mut(), current.column(q))
                    })
                    .collect();
                self.keep_largest(&mut columns, quota);
            } else {
                self.share_among_rows(scores, current, quota, out);
            }
            let is_empty = |&q: &usize| out.col_as_slice(q).iter().all(|&p| p == 0.0);
            let Some(factor) = (0..out.ncols()).find(is_empty) else {
                return;
            };
            let size = |j: usize| scores.structure[(j, factor)].abs();
            let open = (0..out.nrows()).filter(|&j| current.get(j, factor) == Entry::Select);
            let Some(item) = open.max_by(|&a, &b| size(a).total_cmp(&size(b))) else {
                return;
            };
            let anchored = anchored.get_or_insert_with(|| pattern.clone());
            anchored.set(item, factor, Entry::Free);
        }
    }

    /// Correlated factors: each variable orders the factors by forward selection, and the count is
    /// shared among the variables by their gains.
    fn share_among_rows(
        &mut self,
        scores: &ScoreStep,
        pattern: &Pattern,
        quota: Quota,
        out: &mut Mat<f64>,
    ) {
        let (items, factors) = out.shape();
        self.gains.resize(items * factors, 0.0);
        self.order.resize(items * factors, 0);
        let (mut subset, mut row) = (Subset::new(factors), vec![0.0; factors]);
        let phi = &scores.phi.cells[..];
        unrolled(
            factors,
            #[inline(always)]
            |size| {
                // Gains far below the last cut-off are not worked out, unless they prove needed.
                let mut floor = self.selector.level / 8.0;
                let mut cutoff = loop {
                    let mut forced = Kept::default();
                    self.gains.fill(EXCLUDED);
                    let rows = self
                        .gains
                        .chunks_exact_mut(size)
                        .zip(self.order.chunks_exact_mut(size));
                    for (j, (gains, order)) in rows.enumerate() {
                        start_row(size, scores, pattern, j, &mut row, &mut subset);
                        forced.count += subset.chosen.len();
                        forced.sum += subset.explained;
                        let open = |q, gain| {
                            if pattern.get(j, q) == Entry::Select {
                                gain
                            } else {
                                -1.0
                            }
                        };
                        let mut steps = 0;
                        while let Some((factor, gain)) = subset.best(size, phi, open) {
                            (gains[steps], order[steps]) = (gain, factor as u32);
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
                let rows = self
                    .gains
                    .chunks_exact(size)
                    .zip(self.order.chunks_exact(size));
                for (j, (gains, order)) in rows.enumerate() {
                    start_row(size, scores, pattern, j, &mut row, &mut subset);
                    for (_, &factor) in gains
                        .iter()
                        .zip(order)
                        .take_while(|(g, _)| cutoff.keeps(**g))
                    {
                        subset.add(size, phi, factor as usize);
                    }
                    subset.coefficients(size, &mut row);
                    for q in 0..size {
                        out[(j, q)] = row[q];
                    }
                }
            },
        );
    }
}

/// Starts the regression of variable `item` with the factors that it must load on.
#[inline(always)]
fn start_row(
    size: usize,
    scores: &ScoreStep,
    pattern: &Pattern,
    item: usize,
    row: &mut [f64],
    subset: &mut Subset,
) {
    for (q, cell) in row[..size].iter_mut().enumerate() {
        *cell = scores.structure[(item, q)];
    }
    subset.reset(size, &scores.phi.cells, row);
    for factor in 0..size {
        if pattern.get(item, factor) == Entry::Free {
            subset.add(size, &scores.phi.cells, factor);
        }
    }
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
