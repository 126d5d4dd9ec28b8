//! Bartlett scores, and the covariance of their errors, for rows with any cells missing.
//!
//! Items are divided by their unique standard deviations, so that y = L f + e with Cov(e) = I. Over
//! a row's observed items, let t = L'y and M = L'L. Its scores are M⁻¹t, with error covariance M⁻¹.

use faer::{Mat, MatRef};

use super::FactorModel;
use super::incidence::{Incidence, Loading, Stack};
use crate::data::holes::Holes;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::num::dense::{cells, product, spd_inverse};
use crate::num::order::largest;
use crate::{Error, Result};

/// Relative to the information in a complete row. It keeps M invertible when a factor has no item.
const RIDGE: f64 = 1e-9;
/// A row has a score if the ridge is less than this share of its information.
const SCORED: f64 = 1e-3;

/// The scored rows, sorted by pattern. Items that load on no factor are left out.
pub struct Scores<'a> {
    pub model: &'a FactorModel,
    pub incidence: Incidence,
    /// The positions among its loadings of those that are not estimated: the small ones.
    pub held: Vec<usize>,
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

impl<'a> Scores<'a> {
    /// `data` is in raw units, with NaN in the missing cells.
    pub fn new(data: MatRef<f64>, scaling: &Scaling, model: &'a FactorModel) -> Result<Self> {
        let (count, factors) = (data.nrows(), model.loadings.ncols());
        let loads = |&j: &usize| model.loadings.row(j).iter().any(|&value| value != 0.0);
        let used: Vec<usize> = (0..data.ncols()).filter(loads).collect();
        let patterns = Holes::new(count, used.iter().map(|&j| cells(data, j))).patterns(0..count);
        require_memory(count * (used.len() + 12 * factors) + 8 * patterns.len() * factors.pow(2))?;
        let order: Vec<usize> = patterns.values().flatten().copied().collect();

        let unique_sd = Vec::from_iter(used.iter().map(|&j| model.uniqueness[j].sqrt()));
        let scaled = |item: usize, q| model.loadings[(used[item], q)] / unique_sd[item];
        let loadings = Mat::from_fn(used.len(), factors, scaled);
        let mut items = Mat::zeros(count, used.len());
        for (item, &j) in used.iter().enumerate() {
            let (column, center) = (cells(data, j), scaling.center[j]);
            let weight = 1.0 / (scaling.scale[j] * unique_sd[item]);
            for (cell, &row) in items.col_as_slice_mut(item).iter_mut().zip(&order) {
                let value = (column[row] - center) * weight;
                *cell = if value.is_nan() { 0.0 } else { value };
            }
        }

        let incidence = Incidence::new(loadings.as_ref(), patterns);
        let value = |a: usize| incidence.loadings[a].value;
        let is_small = |&a: &usize| {
            let Loading { item, factor, .. } = incidence.loadings[a];
            (model.small.as_ref()).is_some_and(|small| small[(used[item], factor)] != 0.0)
        };
        let positions = 0..incidence.loadings.len();
        let mut held: Vec<usize> = positions.clone().filter(is_small).collect();
        // Small loadings would fix a factor's scale, but barely. Its largest loading does so well.
        for q in (0..factors).filter(|_| model.small.is_some()) {
            let own = positions
                .clone()
                .filter(|&a| incidence.loadings[a].factor == q);
            held.extend(largest(own, |a| value(a).abs()));
        }
        let mut ridge = Mat::zeros(factors, factors);
        for q in 0..factors {
            ridge[(q, q)] = RIDGE * (1.0 + loadings.col(q).squared_norm_l2());
        }
        let mut errors = incidence.gather(ridge.as_ref(), |a, b| value(a) * value(b));
        let mut sums = product(items.as_ref(), loadings.as_ref());
        let none = Mat::zeros(factors, factors);
        let salient = incidence.gather(none.as_ref(), |a, b| f64::from(a == b && !is_small(&a)));
        for (p, pattern) in incidence.patterns.iter().enumerate() {
            let mut precision = errors.get_mut(p);
            // Small loadings alone do not measure a factor, and would only blur the others.
            for q in (0..factors).filter(|&q| salient.get(p)[(q, q)] == 0.0) {
                precision.as_mut().row_mut(q).copy_from(ridge.row(q));
                precision.as_mut().col_mut(q).copy_from(ridge.col(q));
                sums.get_mut(pattern.rows.clone(), q).fill(0.0);
            }
            let inverse = spd_inverse(precision.as_ref()).ok_or_else(unidentified)?;
            precision.copy_from(inverse);
        }
        Ok(Self {
            values: incidence.by_pattern(sums.as_ref(), &errors),
            model,
            incidence,
            held,
            order,
            items,
            sums,
            errors,
            ridge,
        })
    }

    /// The error variance of factor `q`'s score in each row; infinite without a score.
    pub fn error_variances(&self, q: usize) -> Vec<f64> {
        let mut variances = vec![f64::INFINITY; self.order.len()];
        for (p, pattern) in self.incidence.patterns.iter().enumerate() {
            let variance = self.errors.get(p)[(q, q)];
            if variance * self.ridge[(q, q)] < SCORED {
                variances[pattern.rows.clone()].fill(variance);
            }
        }
        variances
    }
}

pub fn unidentified() -> Error {
    Error::Estimation(
        "The loadings do not identify the factors' measurement error, so it cannot be corrected. \
         Fit fewer factors or fewer nonzero loadings, or set `correct = FALSE`."
            .into(),
    )
}
