//! Bartlett scores, and the covariance of their errors, for rows with any cells missing.
//!
//! Items are divided by their unique standard deviations, so that y = L f + e with Cov(e) = I. Over
//! a row's observed items, let t = L'y and M = L'L. Its scores are M⁻¹t, with error covariance M⁻¹.

use std::collections::BTreeMap;
use std::ops::Range;

use faer::{Mat, MatMut, MatRef};

use crate::common::FactorModel;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::num::dense::{product, product_into, spd_inverse};
use crate::{Error, Result};

/// Relative to the information in a complete row. It keeps M invertible when a factor has no item.
const RIDGE: f64 = 1e-9;

/// The common factor model of standardized items, and what standardizes them.
#[derive(Clone, Copy)]
pub struct Measurement<'a> {
    pub scaling: &'a Scaling,
    pub loadings: MatRef<'a, f64>,
    pub uniqueness: &'a [f64],
    pub phi: MatRef<'a, f64>,
}

impl<'a> Measurement<'a> {
    pub fn new(scaling: &'a Scaling, common: &'a FactorModel) -> Self {
        Self {
            scaling,
            loadings: common.loadings.as_ref(),
            uniqueness: &common.uniqueness,
            phi: common.phi.as_ref(),
        }
    }
}

/// A nonzero entry of L.
#[derive(Clone, Copy)]
pub struct Loading {
    pub item: usize,
    pub factor: usize,
    pub value: f64,
}

/// The rows that lack the same items.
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
pub struct Layout {
    pub factors: usize,
    pub loadings: Vec<Loading>,
    /// Every ordered pair of loadings that belong to one item, item by item.
    pub pairs: Vec<(usize, usize)>,
    pairs_of_item: Vec<Range<usize>>,
    pub patterns: Vec<Pattern>,
}

impl Layout {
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

/// The scored rows, sorted by pattern. Items that load on no factor are left out.
pub struct Scores {
    pub layout: Layout,
    /// The row of the data in each position.
    pub order: Vec<usize>,
    /// y, with zeros in the missing cells.
    pub items: Mat<f64>,
    /// t.
    pub sums: Mat<f64>,
    /// M⁻¹t.
    pub values: Mat<f64>,
    /// M⁻¹.
    pub errors: Stack,
    ridge: Mat<f64>,
}

impl Scores {
    /// `data` is in raw units, with NaN in the missing cells.
    pub fn new(data: MatRef<f64>, model: Measurement) -> Result<Self> {
        let (count, factors) = (data.nrows(), model.loadings.ncols());
        let loads = |&j: &usize| model.loadings.row(j).iter().any(|&value| value != 0.0);
        let used: Vec<usize> = (0..data.ncols()).filter(loads).collect();
        let (order, patterns) = sort_by_pattern(data, &used);
        require_memory(count * (used.len() + 12 * factors) + 8 * patterns.len() * factors.pow(2))?;

        let mut layout = Layout {
            factors,
            loadings: Vec::new(),
            pairs: Vec::new(),
            pairs_of_item: Vec::new(),
            patterns,
        };
        let mut items = Mat::zeros(count, used.len());
        for (item, &j) in used.iter().enumerate() {
            let unique_sd = model.uniqueness[j].sqrt();
            let (first, first_pair) = (layout.loadings.len(), layout.pairs.len());
            for factor in (0..factors).filter(|&q| model.loadings[(j, q)] != 0.0) {
                let value = model.loadings[(j, factor)] / unique_sd;
                layout.loadings.push(Loading {
                    item,
                    factor,
                    value,
                });
            }
            let own = first..layout.loadings.len();
            let pairs = own.clone().flat_map(|a| own.clone().map(move |b| (a, b)));
            layout.pairs.extend(pairs);
            layout.pairs_of_item.push(first_pair..layout.pairs.len());

            let (column, center) = (data.col(j), model.scaling.center[j]);
            let weight = 1.0 / (model.scaling.scale[j] * unique_sd);
            for (cell, &row) in items.col_as_slice_mut(item).iter_mut().zip(&order) {
                let value = (column[row] - center) * weight;
                *cell = if value.is_nan() { 0.0 } else { value };
            }
        }

        let value = |a: usize| layout.loadings[a].value;
        let mut dense = Mat::zeros(used.len(), factors);
        for loading in &layout.loadings {
            dense[(loading.item, loading.factor)] = loading.value;
        }
        let mut ridge = Mat::zeros(factors, factors);
        (0..factors).for_each(|q| ridge[(q, q)] = RIDGE * (1.0 + dense.col(q).squared_norm_l2()));
        let mut errors = layout.gather(ridge.as_ref(), |a, b| value(a) * value(b));
        for p in 0..layout.patterns.len() {
            let inverse = spd_inverse(errors.get(p)).ok_or_else(unidentified)?;
            errors.get_mut(p).copy_from(inverse);
        }
        let sums = product(items.as_ref(), dense.as_ref());
        Ok(Self {
            values: layout.by_pattern(sums.as_ref(), &errors),
            layout,
            order,
            items,
            sums,
            errors,
            ridge,
        })
    }

    /// The error variance of one factor's score in each row; infinite without a score.
    pub fn error_variances(&self, factor: usize) -> Vec<f64> {
        let patterns = self.layout.patterns.iter().enumerate();
        let repeated = |(p, pattern): (usize, &Pattern)| {
            let variance = self.errors.get(p)[(factor, factor)];
            let scored = variance * self.ridge[(factor, factor)] < 1e-3;
            std::iter::repeat_n(
                if scored { variance } else { f64::INFINITY },
                pattern.rows.len(),
            )
        };
        patterns.flat_map(repeated).collect()
    }
}

pub fn unidentified() -> Error {
    Error::Estimation(
        "The loadings do not identify the factors' measurement error, so it cannot be corrected. \
         Fit fewer factors or fewer nonzero loadings, or set `correct = FALSE`."
            .into(),
    )
}

fn sort_by_pattern(data: MatRef<f64>, used: &[usize]) -> (Vec<usize>, Vec<Pattern>) {
    let mut missing = vec![Vec::new(); data.nrows()];
    for (item, &j) in used.iter().enumerate() {
        for (row, value) in data.col(j).iter().enumerate() {
            if value.is_nan() {
                missing[row].push(item);
            }
        }
    }
    let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for (row, items) in missing.into_iter().enumerate() {
        groups.entry(items).or_default().push(row);
    }
    let mut order = Vec::with_capacity(data.nrows());
    let place = |(missing, members): (Vec<usize>, Vec<usize>)| {
        let rows = order.len()..order.len() + members.len();
        order.extend(members);
        Pattern { rows, missing }
    };
    let patterns = groups.into_iter().map(place).collect();
    (order, patterns)
}
