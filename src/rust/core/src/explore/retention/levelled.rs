//! Parallel analysis for rows that differ in spread, which would otherwise pass for factors.

use faer::{Col, Mat, MatRef};

use super::Spectrum;
use crate::data::Source;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::num::dense::{Eigen, SINGULAR, add_product, cells, product};
use crate::num::lanczos::leading;
use crate::num::simd::{dot, keep_if, vectorize};
use crate::{Exec, Result};

/// The rows' noise is level to within its sampling error after this many rescalings.
const RESCALINGS: usize = 2;
/// Rows whose kurtosis is less than this times the normal one make no eigenvalue stand out.
const UNEVEN: f64 = 1.1;

/// The number of factors when J > N, by `parallel` analysis of the `products` of the rows.
///
/// Removing batch means or covariates takes dimensions from the noise, so its rows are counted by
/// the rank. Unequal rows and the scaling that levels them can each add a factor, and so the
/// smaller of the two counts stands.
pub fn count_wide(
    spectrum: &Spectrum,
    products: MatRef<f64>,
    parallel: impl Fn(&Spectrum) -> Result<usize>,
    exec: Exec,
) -> Result<usize> {
    let (size, least) = (products.nrows(), SINGULAR * spectrum.items);
    let rank = spectrum.values.partition_point(|&value| value > least);
    if rank < 3 {
        return Ok(rank.min(1));
    }
    let noise = spectrum.noise.of_rank(spectrum.items, rank);
    let count = |values| {
        let spectrum = Spectrum::new(values, spectrum.items as usize, rank as f64 + 1.0, noise);
        parallel(&spectrum)
    };
    let most = count(spectrum.values.clone())?.min(rank - 1);
    let mut rows = Rows {
        products,
        removed: match size - rank {
            1 => Mat::ones(size, 1),
            _ => Eigen::new(products)?.vectors.get(.., rank..).to_owned(),
        },
        weights: Col::ones(size),
    };
    // No more factors are believed than the rows are levelled for.
    let mut believed = 0;
    rows.level(0, exec)?;
    while believed < most {
        believed = most.min(believed + 2 + believed / 2);
        for _ in 0..RESCALINGS {
            rows.level(believed, exec)?;
        }
        let matrix = rows.weighted().0;
        let unit = spectrum.items / matrix.diagonal().column_vector().sum();
        let mut values = leading((matrix * unit).as_ref(), believed, exec)?.0.values;
        let left = spectrum.items - values.iter().sum::<f64>();
        values.resize(rank, left / (rank - believed) as f64);
        let found = count(values)?;
        if found < believed {
            return Ok(found);
        }
    }
    Ok(most)
}

struct Rows<'a> {
    products: MatRef<'a, f64>,
    /// What was taken out of the variables: their means, and perhaps batches.
    removed: Mat<f64>,
    weights: Col<f64>,
}

impl Rows<'_> {
    /// The products of the weighted rows, with what was removed taken out by weighted least squares.
    /// Also returns the share of each row's noise that is then left.
    fn weighted(&self) -> (Mat<f64>, Col<f64>) {
        let weights = self.weights.as_diagonal();
        let basis = (weights * &self.removed).qr().compute_thin_Q();
        let mut matrix = weights * self.products * weights;
        for _ in 0..2 {
            let along = product(basis.transpose(), matrix.as_ref());
            add_product(matrix.as_mut(), basis.as_ref(), along.as_ref(), -1.0);
            matrix = matrix.transpose().to_owned();
        }
        (
            matrix,
            basis
                .row_iter()
                .map(|row| 1.0 - row.squared_norm_l2())
                .collect(),
        )
    }

    /// Divides each weight by the deviation that `factors` components leave in its row. Dividing by
    /// all its deviation would give a row with extreme scores too little noise.
    fn level(&mut self, factors: usize, exec: Exec) -> Result<()> {
        let (matrix, mut freedom) = self.weighted();
        let mut left = matrix.diagonal().column_vector().to_owned();
        if factors > 0 {
            let eigen = leading(matrix.as_ref(), factors, exec)?.0;
            for (value, vector) in eigen.values.iter().zip(eigen.vectors.col_iter()) {
                for (i, u) in vector.iter().enumerate() {
                    left[i] -= value * u * u;
                    freedom[i] -= u * u;
                }
            }
        }
        // A row that is all factor, or all batch, tells nothing of its noise.
        let typical = left.sum() / freedom.sum();
        for (i, weight) in self.weights.iter_mut().enumerate() {
            let variance = left[i] / freedom[i] / typical;
            if variance > SINGULAR.sqrt() && freedom[i] > SINGULAR.sqrt() {
                *weight /= variance.sqrt();
            }
        }
        Ok(())
    }
}

/// The spectrum of `source` with all rows at the same length, if they differ in spread. N >= J.
pub fn levelled_tall(
    source: Source,
    spectrum: &Spectrum,
    scaling: &Scaling,
    exec: Exec,
) -> Result<Option<Spectrum>> {
    let Source::Rows {
        values,
        imputations,
    } = source
    else {
        return Ok(None);
    };
    let (rows, items) = values.shape();
    let (mut squares, mut counts) = (vec![0.0; rows], vec![0.0; rows]);
    vectorize!(for j in 0..items {
        let (center, unit) = (scaling.center[j], scaling.scale[j].recip());
        for ((sum, count), x) in squares.iter_mut().zip(&mut counts).zip(cells(values, j)) {
            *sum += keep_if(!x.is_nan(), ((x - center) * unit).powi(2));
            *count += keep_if(!x.is_nan(), 1.0);
        }
    });
    // The mean square of a row's squared length, over that for normal data.
    let share = 2.0 * dot(&spectrum.values, &spectrum.values) / spectrum.items.powi(2);
    if dot(&squares, &squares) < UNEVEN * (1.0 + share) * dot(&counts, &counts) {
        return Ok(None);
    }
    require_memory(rows * items)?;
    let weight = |(sum, count): (&f64, &f64)| keep_if(*sum > 0.0, (count / sum).sqrt());
    let weights = Vec::from_iter(squares.iter().zip(&counts).map(weight));
    let cell = |i: usize, j: usize| (values[(i, j)] - scaling.center[j]) * weights[i];
    let values = Mat::from_fn(rows, items, cell);
    let values = values.as_ref();
    Ok(Some(
        Spectrum::of(
            Source::Rows {
                values,
                imputations,
            },
            exec,
        )?
        .0,
    ))
}
