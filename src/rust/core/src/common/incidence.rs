//! Sums over the nonzero loadings of each pattern's observed items. They take time in proportion
//! to the loadings and the holes, however many items there are.

use std::collections::BTreeMap;
use std::ops::Range;

use faer::{Mat, MatMut, MatRef};

use crate::num::dense::product_into;

/// A nonzero loading.
#[derive(Clone, Copy)]
pub struct Loading {
    pub item: usize,
    pub factor: usize,
    pub value: f64,
}

/// The rows that lack the same items, once the rows are sorted by pattern.
pub struct Pattern {
    pub rows: Range<usize>,
    pub missing: Vec<usize>,
}

/// A factors x factors matrix for each pattern.
#[derive(Clone)]
pub struct Stack(pub Mat<f64>);

impl Stack {
    pub fn zeros(factors: usize, patterns: usize) -> Self {
        Self(Mat::zeros(factors, factors * patterns))
    }

    pub fn get(&self, pattern: usize) -> MatRef<'_, f64> {
        self.0.subcols(pattern * self.0.nrows(), self.0.nrows())
    }

    pub fn get_mut(&mut self, pattern: usize) -> MatMut<'_, f64> {
        let size = self.0.nrows();
        self.0.subcols_mut(pattern * size, size)
    }
}

/// Which items load on which factors, and which rows lack which items.
pub struct Incidence {
    pub factors: usize,
    pub loadings: Vec<Loading>,
    /// Every ordered pair of loadings that belong to one item, item by item.
    pub pairs: Vec<(usize, usize)>,
    pairs_of_item: Vec<Range<usize>>,
    pub patterns: Vec<Pattern>,
}

impl Incidence {
    /// `patterns` gives the rows that lack each set of items.
    pub fn new(dense: MatRef<f64>, patterns: BTreeMap<Vec<usize>, Vec<usize>>) -> Self {
        let (mut loadings, mut pairs, mut pairs_of_item) = (Vec::new(), Vec::new(), Vec::new());
        for (item, row) in dense.row_iter().enumerate() {
            let (first, first_pair) = (loadings.len(), pairs.len());
            for (factor, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                loadings.push(Loading {
                    item,
                    factor,
                    value,
                });
            }
            let own = first..loadings.len();
            pairs.extend(own.clone().flat_map(|a| own.clone().map(move |b| (a, b))));
            pairs_of_item.push(first_pair..pairs.len());
        }
        let mut rows = 0..0;
        let place = |(missing, members): (_, Vec<usize>)| {
            rows = rows.end..rows.end + members.len();
            let rows = rows.clone();
            Pattern { rows, missing }
        };
        Self {
            factors: dense.ncols(),
            loadings,
            pairs,
            pairs_of_item,
            patterns: patterns.into_iter().map(place).collect(),
        }
    }

    /// The factors of a pair of loadings.
    pub fn cell(&self, (a, b): (usize, usize)) -> (usize, usize) {
        (self.loadings[a].factor, self.loadings[b].factor)
    }

    /// For each pattern, `base` plus the values of the pairs of its observed items, in their cells.
    pub fn gather(&self, base: MatRef<f64>, value: impl Fn(usize, usize) -> f64) -> Stack {
        let values: Vec<f64> = self.pairs.iter().map(|&(a, b)| value(a, b)).collect();
        let mut complete = base.to_owned();
        for (&pair, value) in self.pairs.iter().zip(&values) {
            complete[self.cell(pair)] += value;
        }
        let mut out = Stack::zeros(self.factors, self.patterns.len());
        for (p, pattern) in self.patterns.iter().enumerate() {
            let mut own = out.get_mut(p);
            own.copy_from(&complete);
            for k in self.missing_pairs(pattern) {
                own[self.cell(self.pairs[k])] -= values[k];
            }
        }
        out
    }

    /// For each pair, the sum of its cell over the patterns that observe its item: the transpose of
    /// `gather`. Also returns the sum of the whole stack.
    pub fn scatter(&self, stack: &Stack) -> (Vec<f64>, Mat<f64>) {
        let mut total = Mat::zeros(self.factors, self.factors);
        let mut out = vec![0.0; self.pairs.len()];
        for (p, pattern) in self.patterns.iter().enumerate() {
            let own = stack.get(p);
            total += own;
            for k in self.missing_pairs(pattern) {
                out[k] -= own[self.cell(self.pairs[k])];
            }
        }
        for (sum, &pair) in out.iter_mut().zip(&self.pairs) {
            *sum += total[self.cell(pair)];
        }
        (out, total)
    }

    fn missing_pairs(&self, pattern: &Pattern) -> impl Iterator<Item = usize> {
        let pairs = |&item: &usize| self.pairs_of_item[item].clone();
        pattern.missing.iter().flat_map(pairs)
    }

    /// Each row of `x` times its pattern's matrix.
    pub fn by_pattern(&self, x: MatRef<f64>, stack: &Stack) -> Mat<f64> {
        let mut out = Mat::zeros(x.nrows(), self.factors);
        for (p, Pattern { rows, .. }) in self.patterns.iter().enumerate() {
            let block = x.get(rows.clone(), ..);
            product_into(out.get_mut(rows.clone(), ..), block, stack.get(p));
        }
        out
    }

    /// `left' right` within each pattern.
    pub fn cross(&self, left: MatRef<f64>, right: MatRef<f64>) -> Stack {
        let mut out = Stack::zeros(self.factors, self.patterns.len());
        for (p, Pattern { rows, .. }) in self.patterns.iter().enumerate() {
            let (left, right) = (left.get(rows.clone(), ..), right.get(rows.clone(), ..));
            product_into(out.get_mut(p), left.transpose(), right);
        }
        out
    }
}
