//! Estimates whose cells rest on unequal information, with the variance of each under noise.
//!
//! The number of factors needs those variances, and an estimate that assumes no factors, so it
//! cannot take the EM estimate. Nor can it fill cells with means: that shrinks some correlations
//! more than others, which looks like a factor.

use faer::{Mat, MatRef};

use super::pearson::Moments;
use crate::covariance::Covariance;
use crate::data::holes::{Holes, pair_counts};
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::num::blocks::outer_product;
use crate::num::simd::keep_if;
use crate::{Exec, Result};

pub struct Uneven {
    pub matrix: Mat<f64>,
    /// The variance of each cell over that for complete data; 0 for a cell that is left out.
    pub inflation: Mat<f64>,
    /// The share of the complete data that would give products of three cells the same size, if
    /// the holes tell.
    pub share: Option<f64>,
}

/// One over the number of terms in a mean. A pair that was hardly seen together is left out.
fn per_pair(shared: f64) -> f64 {
    keep_if(shared >= 2.0, shared.recip())
}

/// Pearson's correlations, with each product averaged over the `pairs` that were observed.
pub(super) fn pairwise(pearson: &Covariance, pairs: &Mat<f64>) -> Mat<f64> {
    let mut s = pearson.matrix();
    for k in 0..s.ncols() {
        for j in (0..s.nrows()).filter(|&j| j != k) {
            s[(j, k)] *= (pairs[(j, j)] * pairs[(k, k)]).sqrt() * per_pair(pairs[(j, k)]);
        }
    }
    s
}

impl Uneven {
    /// For means of `all` terms, of which a cell has `shared` and each term enters `counts` rows.
    fn of_means(matrix: Mat<f64>, all: f64, shared: Mat<f64>, counts: &[usize]) -> Self {
        let sum = |power| counts.iter().map(|&n| (n as f64).powi(power)).sum::<f64>();
        Self {
            matrix,
            inflation: faer::zip!(&shared).map(|faer::unzip!(&n)| all * per_pair(n)),
            share: Some(sum(2).powi(3) / sum(3).powi(2) / all),
        }
    }

    /// The pairwise correlations of `data`, from its Pearson moments.
    pub fn correlations(moments: &Moments, data: MatRef<f64>, exec: Exec) -> Result<Self> {
        require_memory(4 * data.ncols().pow(2) + 2 * data.nrows())?;
        let pairs = pair_counts(data, exec)?;
        let matrix = pairwise(&moments.covariance, &pairs);
        Ok(Self::of_means(
            matrix,
            moments.n,
            pairs,
            &Holes::of(data).observed(),
        ))
    }

    /// The mean products of the standardized rows that are not empty, over the variables that each
    /// two share.
    pub fn row_products(
        scaling: &Scaling,
        counts: &[f64],
        data: MatRef<f64>,
        exec: Exec,
    ) -> Result<Self> {
        let (rows, items) = data.shape();
        require_memory(rows * items + 4 * rows * rows)?;
        let mut z = Mat::zeros(rows, items);
        scaling.apply(data, z.as_mut());
        let (sums, shared) = (
            outer_product(z.as_ref(), exec)?,
            Holes::of(data).overlaps(exec)?,
        );
        let seen: Vec<usize> = (0..rows).filter(|&i| shared[(i, i)] > 0.0).collect();
        let n = seen.len();
        let shared = Mat::from_fn(n, n, |i, l| shared[(seen[i], seen[l])]);
        let mean = |i: usize, l: usize| sums[(seen[i], seen[l])] * per_pair(shared[(i, l)]);
        let matrix = Mat::from_fn(n, n, mean);
        let counts: Vec<usize> = counts.iter().map(|&count| count as usize).collect();
        Ok(Self::of_means(matrix, items as f64, shared, &counts))
    }

    /// The mean correlations of stacked imputations, and their number of observations. By Rubin's
    /// rules a variance is 1 / (n - 1) plus 1 + 1 / m times that between the m imputations.
    pub fn pooled(data: MatRef<f64>, imputations: usize, exec: Exec) -> Result<(Self, f64)> {
        let (rows, items, m) = (data.nrows() / imputations, data.ncols(), imputations as f64);
        require_memory(6 * items * items)?;
        let (mut matrix, mut squares) = (Mat::zeros(items, items), Mat::zeros(items, items));
        let mut n = 0.0;
        for set in 0..imputations {
            let moments = Moments::pearson(data.subrows(set * rows, rows), exec)?;
            let s = moments.covariance.matrix();
            squares += Mat::from_fn(items, items, |j, k| s[(j, k)].powi(2) / m);
            matrix += s / m;
            n = moments.n;
        }
        let inflation = Mat::from_fn(items, items, |j, k| {
            let between = squares[(j, k)] - f64::powi(matrix[(j, k)], 2);
            1.0 + (n - 1.0) * (m + 1.0) / (m - 1.0) * between
        });
        let share = None;
        Ok((
            Self {
                matrix,
                inflation,
                share,
            },
            n,
        ))
    }
}
