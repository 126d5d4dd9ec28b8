//! The eigenvalues of the data, and the law that they would follow if the data were noise.
//!
//! With missing cells, each cross-product is averaged over the pairs that were observed. Filling
//! the cells with means would shrink some correlations more than others, which looks like a factor.

use faer::{Mat, MatRef};

use super::noise::Noise;
use crate::covariance::components::outer_product;
use crate::covariance::sample::{Moments, Sample};
use crate::error::require_memory;
use crate::moments::em::pair_counts;
use crate::num::dense::gram;
use crate::num::eigenvalues::eigenvalues;
use crate::{Error, Exec, Result};

pub struct Spectrum {
    /// The eigenvalues that can be nonzero, from the largest down.
    pub values: Vec<f64>,
    pub n: f64,
    pub items: f64,
    pub(super) noise: Noise,
}

impl Spectrum {
    /// `data` has NaN for a missing cell, or holds `copies` imputed data sets, stacked.
    pub fn of_data(data: MatRef<f64>, copies: usize, exec: Exec) -> Result<Self> {
        if copies > 1 {
            return Self::of_imputations(data, copies, exec);
        }
        let sample = Sample::mean_filled(data, exec)?;
        if sample.is_complete() {
            return Self::of_sample(&sample, exec);
        }
        let (items, n) = (sample.items(), sample.n);
        let (values, noise) = match sample.moments {
            Moments::Correlations(s) => pairwise_correlations(s, data, n, exec)?,
            Moments::Rows { z, .. } => pairwise_rows(z, &sample.counts, data, exec)?,
        };
        Ok(Self::new(values, items, n, noise))
    }

    /// For a sample without missing cells.
    pub fn of_sample(sample: &Sample, exec: Exec) -> Result<Self> {
        let (items, n) = (sample.items(), sample.n);
        let noise = Noise::of_nonzero(items, n);
        Ok(Self::new(sample.eigenvalues(exec)?, items, n, noise))
    }

    /// Pools the correlations. By Rubin's rules, their variance under noise is 1 / (n - 1) plus
    /// 1 + 1 / m times that between the m imputations.
    fn of_imputations(data: MatRef<f64>, copies: usize, exec: Exec) -> Result<Self> {
        let (rows, items, m) = (data.nrows() / copies, data.ncols(), copies as f64);
        require_memory(6 * items * items)?;
        let (mut pooled, mut squares) = (Mat::zeros(items, items), Mat::zeros(items, items));
        let mut n = 0.0;
        for copy in 0..copies {
            let sample = Sample::mean_filled(data.subrows(copy * rows, rows), exec)?;
            let s = match sample.moments {
                Moments::Correlations(s) => s,
                Moments::Rows { z, .. } => gram(z.as_ref()),
            };
            squares += Mat::from_fn(items, items, |j, k| s[(j, k)].powi(2) / m);
            pooled += s / m;
            n = sample.n;
        }
        let variance = |j, k| {
            let between = squares[(j, k)] - f64::powi(pooled[(j, k)], 2);
            1.0 + (n - 1.0) * (m + 1.0) / (m - 1.0) * between
        };
        let variances = Mat::from_fn(items, items, variance);
        let (mean, mean_square) = balance(&mut pooled, variances)?;
        let noise = Noise::of_correlations(items, n).inflated(mean, mean_square, 1.0 / mean);
        Ok(Self::new(
            eigenvalues(pooled.as_ref(), exec)?,
            items,
            n,
            noise,
        ))
    }

    fn new(mut values: Vec<f64>, items: usize, n: f64, noise: Noise) -> Self {
        values.truncate(n as usize - 1);
        values.iter_mut().for_each(|value| *value = value.max(0.0));
        Self {
            values,
            n,
            items: items as f64,
            noise,
        }
    }
}

/// From the correlations `s` of the data with means in their missing cells.
fn pairwise_correlations(
    mut s: Mat<f64>,
    data: MatRef<f64>,
    n: f64,
    exec: Exec,
) -> Result<(Vec<f64>, Noise)> {
    let items = s.nrows();
    let (shared, share) = overlaps(data, exec)?;
    let variances = Mat::from_fn(items, items, |j, k| per_pair(n, shared[(j, k)]));
    for k in 0..items {
        for j in (0..items).filter(|&j| j != k) {
            s[(j, k)] *= (shared[(j, j)] * shared[(k, k)]).sqrt() * variances[(j, k)] / n;
        }
    }
    let (mean, mean_square) = balance(&mut s, variances)?;
    let noise = Noise::of_correlations(items, n).inflated(mean, mean_square, share / n);
    Ok((eigenvalues(s.as_ref(), exec)?, noise))
}

/// When J > N, the products of the rows stand in for the correlations, as they do for complete
/// data. The columns of `z` have length 1, with `counts` observed cells.
fn pairwise_rows(
    mut z: Mat<f64>,
    counts: &[f64],
    data: MatRef<f64>,
    exec: Exec,
) -> Result<(Vec<f64>, Noise)> {
    let items = counts.len() as f64;
    for (mut column, count) in z.col_iter_mut().zip(counts) {
        column *= count.sqrt();
    }
    let sums = outer_product(z.as_ref(), exec)?;
    let (shared, share) = overlaps(data.transpose(), exec)?;
    let rows: Vec<usize> = (0..z.nrows()).filter(|&i| shared[(i, i)] > 0.0).collect();
    let n = rows.len();
    let variances = Mat::from_fn(n, n, |i, l| per_pair(items, shared[(rows[i], rows[l])]));
    let mut g = Mat::from_fn(n, n, |i, l| {
        sums[(rows[i], rows[l])] * variances[(i, l)] / items
    });
    let (mean, mean_square) = balance(&mut g, variances)?;

    // Centred data have no variance along the constant vector, and J in all.
    let means: Vec<f64> = g.col_iter().map(|column| column.sum() / n as f64).collect();
    let grand = means.iter().sum::<f64>() / n as f64;
    let centred = Mat::from_fn(n, n, |i, l| g[(i, l)] - means[i] - means[l] + grand);
    let unit = items / centred.diagonal().column_vector().sum();
    let noise = Noise::of_nonzero(counts.len(), n as f64);
    Ok((
        eigenvalues((centred * unit).as_ref(), exec)?,
        noise.inflated(mean, mean_square, share / items),
    ))
}

/// How many times the variance of a mean of `all` products is that of a mean of `shared`. A pair
/// that was hardly seen together gets 0, and is left out.
fn per_pair(all: f64, shared: f64) -> f64 {
    if shared >= 2.0 { all / shared } else { 0.0 }
}

/// The number of rows in which both of two columns are observed, and the number of complete rows
/// that would give products of three correlations the same size.
fn overlaps(x: MatRef<f64>, exec: Exec) -> Result<(Mat<f64>, f64)> {
    require_memory(4 * x.ncols() * x.ncols())?;
    let shared = pair_counts(x, exec)?;
    let mut counts = vec![0.0; x.nrows()];
    for column in x.col_iter() {
        for (count, cell) in counts.iter_mut().zip(column.iter()) {
            *count += f64::from(!cell.is_nan());
        }
    }
    let [squares, cubes] = [2, 3].map(|power| counts.iter().map(|count| count.powi(power)).sum());
    Ok((shared, f64::powi(squares, 3) / f64::powi(cubes, 2)))
}

/// Replaces `matrix - I` by `D (matrix - I) D`, with the diagonal D that gives every
/// row the same sum of noise `variances` (Sinkhorn's iteration). One poorly observed variable then
/// cannot stand out as a factor, and the number of eigenvalues above 1 stays as it was.
///
/// Returns the mean and the mean square of the new variances off the diagonal.
fn balance(matrix: &mut Mat<f64>, mut variances: Mat<f64>) -> Result<(f64, f64)> {
    let order = matrix.nrows();
    variances.diagonal_mut().fill(0.0);
    if variances.sum() == 0.0 {
        return Err(Error::Estimation(
            "Too many cells are missing: no two variables were observed together.".into(),
        ));
    }
    let mut weights = faer::Col::<f64>::ones(order);
    for _ in 0..12 {
        let sums = &variances * &weights;
        for (weight, &sum) in weights.iter_mut().zip(sums.iter()) {
            *weight = if sum > 0.0 {
                (*weight / sum).sqrt()
            } else {
                0.0
            };
        }
        weights *= order as f64 / weights.sum();
    }
    for k in 0..order {
        for j in 0..order {
            let (both, identity) = (weights[j] * weights[k], f64::from(j == k));
            matrix[(j, k)] = identity + both.sqrt() * (matrix[(j, k)] - identity);
            variances[(j, k)] *= both;
        }
    }
    let cells = (order * (order - 1)) as f64;
    Ok((variances.sum() / cells, variances.squared_norm_l2() / cells))
}
