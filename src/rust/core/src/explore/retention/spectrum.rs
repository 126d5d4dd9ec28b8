//! The eigenvalues of the data, and the law that they would follow if the data were noise.

use faer::{Col, Mat, MatRef};

use super::noise::Noise;
use crate::data::Source;
use crate::moments::Moments;
use crate::moments::uneven::Uneven;
use crate::num::eigenvalues::eigenvalues;
use crate::num::simd::keep_if;
use crate::{Error, Exec, Result};

/// Sinkhorn's iteration levels the sums to within a percent in this many steps.
const BALANCING_STEPS: usize = 12;

pub struct Spectrum {
    /// The eigenvalues that can be nonzero, from the largest down.
    pub values: Vec<f64>,
    pub n: f64,
    pub items: f64,
    pub(super) noise: Noise,
}

/// What the eigenvalues came from, where the count has further use for it.
pub enum Origin {
    /// Complete data with N >= J, or a given matrix.
    Moments(Moments),
    /// The products of the rows, when J > N.
    Products(Mat<f64>),
    /// Correlations from unequal information, and whether some pair has none.
    Uneven { gaps: bool },
}

impl Spectrum {
    pub fn of(source: Source, exec: Exec) -> Result<(Self, Origin)> {
        let (data, imputations) = match source {
            Source::Rows {
                values,
                imputations,
            } => (values, imputations),
            Source::Covariance { values, n } => {
                return Self::of_complete(Moments::of_covariance(values, n)?, exec);
            }
        };
        if imputations > 1 {
            let (pooled, n) = Uneven::pooled(data, imputations, exec)?;
            return Self::of_correlations(pooled, n, exec);
        }
        let moments = Moments::pearson(data, exec)?;
        if moments.is_complete() {
            Self::of_complete(moments, exec)
        } else if data.ncols() <= data.nrows() {
            Self::of_correlations(Uneven::correlations(&moments, data, exec)?, moments.n, exec)
        } else {
            Self::of_wide(moments, data, exec)
        }
    }

    fn of_complete(moments: Moments, exec: Exec) -> Result<(Self, Origin)> {
        let (items, n) = (moments.items(), moments.n);
        let (values, origin) = match moments.covariance.row_products(exec)? {
            Some(products) => (
                eigenvalues(products.as_ref(), exec)?,
                Origin::Products(products),
            ),
            None => (
                moments.covariance.eigenvalues(exec)?,
                Origin::Moments(moments),
            ),
        };
        Ok((
            Self::new(values, items, n, Noise::of_nonzero(items, n)),
            origin,
        ))
    }

    fn of_correlations(estimate: Uneven, n: f64, exec: Exec) -> Result<(Self, Origin)> {
        let items = estimate.matrix.nrows();
        let gaps = estimate.inflation.as_ref().min() == Some(0.0);
        let (s, noise) = balance(estimate, Noise::of_correlations(items, n))?;
        let values = eigenvalues(s.as_ref(), exec)?;
        Ok((Self::new(values, items, n, noise), Origin::Uneven { gaps }))
    }

    /// When J > N, the products of the rows stand in for the correlations, as they do for complete
    /// data.
    fn of_wide(moments: Moments, data: MatRef<f64>, exec: Exec) -> Result<(Self, Origin)> {
        let (items, n) = (moments.items(), moments.n);
        drop(moments.covariance);
        let products = Uneven::row_products(&moments.scaling, &moments.counts, data, exec)?;
        let (g, noise) = balance(products, Noise::of_nonzero(items, n))?;
        // Centred data have no variance along the constant vector, and J in all.
        let means: Vec<f64> = g.col_iter().map(|column| column.sum() / n).collect();
        let (order, grand) = (means.len(), means.iter().sum::<f64>() / n);
        let centred = Mat::from_fn(order, order, |i, l| g[(i, l)] - means[i] - means[l] + grand);
        let unit = items as f64 / centred.diagonal().column_vector().sum();
        let products = centred * unit;
        let values = eigenvalues(products.as_ref(), exec)?;
        Ok((
            Self::new(values, items, n, noise),
            Origin::Products(products),
        ))
    }

    /// The variance beyond k components, for each k. A floor keeps ratios and logarithms finite.
    pub fn rest(&self) -> Vec<f64> {
        let mut rest = vec![self.floor(); self.values.len() + 1];
        for (k, value) in self.values.iter().enumerate().rev() {
            rest[k] = rest[k + 1] + value.max(self.floor());
        }
        rest
    }

    pub fn floor(&self) -> f64 {
        1e-12 * self.items
    }

    pub(super) fn new(mut values: Vec<f64>, items: usize, n: f64, noise: Noise) -> Self {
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

/// Replaces `matrix - I` by `D (matrix - I) D`, with the diagonal D that gives every row the same
/// sum of noise variances (Sinkhorn's iteration). One poorly observed variable then cannot stand
/// out as a factor, and the number of eigenvalues above 1 stays as it was.
///
/// Returns that matrix, and its law if that of complete data is `noise`.
fn balance(estimate: Uneven, noise: Noise) -> Result<(Mat<f64>, Noise)> {
    let (mut matrix, mut variances) = (estimate.matrix, estimate.inflation);
    let order = matrix.nrows();
    variances.diagonal_mut().fill(0.0);
    if variances.sum() == 0.0 {
        let cause = "Too many cells are missing: no two variables were observed together.";
        return Err(Error::Estimation(cause.into()));
    }
    let mut weights = Col::<f64>::ones(order);
    for _ in 0..BALANCING_STEPS {
        let sums = &variances * &weights;
        for (weight, &sum) in weights.iter_mut().zip(sums.iter()) {
            *weight = keep_if(sum > 0.0, (*weight / sum).sqrt());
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
    let (mean, mean_square) = (variances.sum() / cells, variances.squared_norm_l2() / cells);
    let share = estimate.share.unwrap_or(1.0 / mean);
    Ok((matrix, noise.inflated(mean, mean_square, share)))
}
