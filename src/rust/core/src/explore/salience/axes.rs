//! Principal axes: the unrotated factors that the starts come from, and the misfit that they leave.

use faer::Mat;

use crate::common::posterior::FLOOR;
use crate::moments::Moments;
use crate::num::dense::{Eigen, gram, product, row_products};
use crate::{Exec, Result};

/// With this many variables per factor, components are nearly the axes, and one step is enough.
const MANY: usize = 50;
const STEPS: usize = 10;
/// The variance of an axis for which the data have none left.
const LEAST_VARIANCE: f64 = 0.05;

pub struct Axes {
    pub loadings: Mat<f64>,
    /// The mean square of the residual correlations over what sampling explains, and at least 1.
    pub misfit: f64,
}

impl Axes {
    /// Iterates from components, whose rotation it roughly keeps. `squares` is the sum of the
    /// squared correlations.
    pub fn new(
        moments: &Moments,
        mut loadings: Mat<f64>,
        squares: f64,
        exec: Exec,
    ) -> Result<Self> {
        let ((items, factors), covariance) = (loadings.shape(), &moments.covariance);
        let (mut image, mut misfit) = (loadings.clone(), 1.0);
        for _ in 0..if items > MANY * factors { 1 } else { STEPS } {
            covariance.times(loadings.as_ref(), image.as_mut(), exec)?;
            let common = row_products(loadings.as_ref(), loadings.as_ref());
            let unique = |j: usize| (covariance.variance(j) - common[j]).max(FLOOR);
            let unique: Vec<f64> = (0..items).map(unique).collect();
            let overlap = gram(loadings.as_ref());

            // Sums over the pairs of variables: of the squared residuals, and of their variances.
            let explained: f64 = row_products(loadings.as_ref(), image.as_ref()).iter().sum();
            let diagonal = |j: usize| common[j] * (2.0 * covariance.variance(j) - common[j]);
            let left = squares - 2.0 * explained
                + overlap.squared_norm_l2()
                + (0..items).map(diagonal).sum::<f64>();
            let total: f64 = unique.iter().sum();
            misfit = moments.n * left / unique.iter().map(|psi| psi * (total - psi)).sum::<f64>();

            // A step of subspace iteration on S - diag(unique).
            for q in 0..factors {
                let terms = loadings.col_as_slice(q).iter().zip(&unique);
                let cells = image.col_as_slice_mut(q).iter_mut();
                cells
                    .zip(terms)
                    .for_each(|(cell, (p, psi))| *cell -= p * psi);
            }
            let basis = inverse_root(overlap, f64::MIN_POSITIVE)?;
            let reduced = product(loadings.transpose(), image.as_ref());
            let mix = &basis * inverse_root(&basis * reduced * &basis, LEAST_VARIANCE)?;
            loadings = product(image.as_ref(), mix.as_ref());
        }
        let misfit = misfit.max(1.0);
        Ok(Self { loadings, misfit })
    }
}

fn inverse_root(matrix: Mat<f64>, least: f64) -> Result<Mat<f64>> {
    let eigen = Eigen::new(matrix.as_ref())?;
    let least = least.max(1e-12 * eigen.values[0]);
    Ok(eigen.map(|value| value.max(least).sqrt().recip()))
}
