//! Parallel analysis for rows that differ in spread, which would otherwise pass for factors.

use faer::{Col, Mat, MatRef};

use super::{Settings, Spectrum, parallel};
use crate::data::Source;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::num::dense::SINGULAR;
use crate::num::lanczos::leading;
use crate::num::simd::keep_if;
use crate::{Exec, Result};

/// The rows' noise is level to within its sampling error after this many rescalings.
const RESCALINGS: usize = 3;

/// The number of factors when J > N, from the `products` of the rows.
///
/// Each row is scaled so that the factors found so far leave it unit variance. Scaling by all its
/// variance would give a row with extreme scores too little noise. Removing batch means or
/// covariates takes dimensions from the noise, so its rows are counted by the rank.
pub fn count_wide(
    spectrum: &Spectrum,
    products: MatRef<f64>,
    settings: &Settings,
    seed: u64,
    exec: Exec,
) -> Result<usize> {
    let least = SINGULAR * spectrum.items;
    let rank = spectrum.values.partition_point(|&value| value > least);
    if rank < 3 {
        return Ok(rank.min(1));
    }
    let noise = spectrum.noise.of_rank(spectrum.items, rank);
    let (mut weights, mut known) = (Col::<f64>::ones(products.nrows()), 0);
    loop {
        for _ in 0..RESCALINGS {
            level(&mut weights, products, known, exec)?;
        }
        // More than twice as many are not believed until the rows are levelled for them.
        let (matrix, wanted) = (weighted(products, &weights), (2 * known + 1).min(rank - 1));
        let unit = spectrum.items / matrix.diagonal().column_vector().sum();
        let mut values = leading((matrix * unit).as_ref(), wanted, exec)?.0.values;
        let left = spectrum.items - values.iter().sum::<f64>();
        values.resize(rank, (left / (rank - wanted) as f64).max(0.0));
        let levelled = Spectrum::new(values, spectrum.items as usize, rank as f64 + 1.0, noise);
        let found = parallel(&levelled, settings, seed, exec)?
            .factors
            .min(wanted);
        if found <= known {
            return Ok(found);
        }
        known = found;
    }
}

/// The products of the rows times their `weights`, about their weighted mean.
fn weighted(products: MatRef<f64>, weights: &Col<f64>) -> Mat<f64> {
    let shares = Col::from_iter(weights.iter().map(|w| w * w)) / weights.squared_norm_l2();
    let means = products * &shares;
    let grand = shares.transpose() * &means;
    let cell = |i, l| weights[i] * weights[l] * (products[(i, l)] - means[i] - means[l] + grand);
    Mat::from_fn(weights.nrows(), weights.nrows(), cell)
}

/// Divides each weight by the deviation that the mean and `factors` components leave in its row.
fn level(weights: &mut Col<f64>, products: MatRef<f64>, factors: usize, exec: Exec) -> Result<()> {
    let (matrix, total) = (weighted(products, weights), weights.squared_norm_l2());
    let mut left = matrix.diagonal().column_vector().to_owned();
    let mut freedom = Col::from_iter(weights.iter().map(|w| 1.0 - w * w / total));
    if factors > 0 {
        let eigen = leading(matrix.as_ref(), factors, exec)?.0;
        for (value, vector) in eigen.values.iter().zip(eigen.vectors.col_iter()) {
            for (i, u) in vector.iter().enumerate() {
                left[i] -= value * u * u;
                freedom[i] -= u * u;
            }
        }
    }
    // A row that is all factor, or all mean, tells nothing of its noise.
    let typical = left.sum() / freedom.sum();
    for (i, weight) in weights.iter_mut().enumerate() {
        let variance = left[i] / freedom[i] / typical;
        if variance > SINGULAR.sqrt() && freedom[i] > SINGULAR.sqrt() {
            *weight /= variance.sqrt();
        }
    }
    Ok(())
}

/// Whether the rows of `data` have a factor once they all have the same length, when N >= J.
pub fn has_factor(
    data: MatRef<f64>,
    imputations: usize,
    settings: &Settings,
    seed: u64,
    exec: Exec,
) -> Result<bool> {
    let (rows, items) = data.shape();
    require_memory(rows * (items + 2))?;
    let mut z = Mat::zeros(rows, items);
    Scaling::of(data, exec)?.0.apply(data, z.as_mut());
    let (mut squares, mut counts) = (vec![f64::MIN_POSITIVE; rows], vec![0.0; rows]);
    for j in 0..items {
        for (i, z) in z.col_as_slice(j).iter().enumerate() {
            squares[i] += z * z;
            counts[i] += keep_if(!data[(i, j)].is_nan(), 1.0);
        }
    }
    for j in 0..items {
        for (i, z) in z.col_as_slice_mut(j).iter_mut().enumerate() {
            let levelled = *z * (counts[i] / squares[i]).sqrt();
            *z = if data[(i, j)].is_nan() {
                f64::NAN
            } else {
                levelled
            };
        }
    }
    let values = z.as_ref();
    let spectrum = Spectrum::of(
        Source::Rows {
            values,
            imputations,
        },
        exec,
    )?
    .0;
    Ok(parallel(&spectrum, settings, seed, exec)?.factors > 0)
}
