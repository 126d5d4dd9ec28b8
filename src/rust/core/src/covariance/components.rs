//! Principal components: the benchmark of explained variance, and the origin of the starts.

use faer::{Mat, MatMut, MatRef};

use super::sample::{Moments, Sample};
use crate::num::blocks::{add_cross_products, block_width, sum_in_order};
use crate::num::dense::{Eigen, add_product, mirror_lower, product, product_into};
use crate::num::eigenvalues::eigenvalues;
use crate::rng::{Purpose, normal_matrix, stream};
use crate::{Error, Exec, Result};

pub struct Components {
    pub variances: Vec<f64>,
    pub loadings: Mat<f64>,
}

/// The number of eigenvalues that are more than rounding error.
pub fn rank(values: &[f64]) -> usize {
    let floor = 1e-9 * values[0].max(1.0);
    values.iter().take_while(|&&value| value > floor).count()
}

impl Sample {
    /// All eigenvalues of S that can be nonzero, from the largest down. When J > N they leave out
    /// the variance that missing cells hide.
    pub fn eigenvalues(&self, exec: Exec) -> Result<Vec<f64>> {
        match &self.moments {
            Moments::Correlations(s) => eigenvalues(s.as_ref(), exec),
            Moments::Rows { z, .. } => eigenvalues(outer_product(z.as_ref(), exec)?.as_ref(), exec),
        }
    }

    /// The first `count` components, or as many as the rank allows.
    pub(crate) fn components(&self, count: usize, exec: Exec) -> Result<Components> {
        let times = |x: MatRef<f64>, out: MatMut<f64>| self.times(x, out, exec);
        let Eigen {
            mut values,
            mut vectors,
        } = match &self.moments {
            Moments::Correlations(s) => leading_of(s.as_ref(), count, exec)?,
            Moments::Rows { z, unseen } => {
                let mut eigen = leading_of(outer_product(z.as_ref(), exec)?.as_ref(), count, exec)?;
                eigen.values.truncate(rank(&eigen.values));
                let unit = |i, k| eigen.vectors[(i, k)] / f64::sqrt(eigen.values[k]);
                let units = Mat::from_fn(z.nrows(), eigen.values.len(), unit);
                eigen.vectors = product(z.transpose(), units.as_ref());
                if unseen.is_empty() {
                    eigen
                } else {
                    leading(eigen.values.len(), eigen.vectors, times, exec)?
                }
            }
        };
        values.truncate(rank(&values));
        vectors.truncate(self.items(), values.len());
        for (k, value) in values.iter().enumerate() {
            let column = vectors.col_as_slice_mut(k);
            // A sign that depends on the data alone keeps the starts the same across input forms.
            let skew: f64 = column
                .iter()
                .enumerate()
                .map(|(j, x)| x / (j + 1) as f64)
                .sum();
            let length = value.sqrt().copysign(skew);
            column.iter_mut().for_each(|x| *x *= length);
        }
        Ok(Components {
            variances: values,
            loadings: vectors,
        })
    }
}

/// Z Z', which has the nonzero eigenvalues of Z'Z.
pub(crate) fn outer_product(z: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    let (rows, items) = z.shape();
    let width = block_width(rows).max(4 * rows).max(items.div_ceil(16));
    let parts = exec.map((0..items).step_by(width), |first| {
        let mut sum = Mat::zeros(rows, rows);
        let group = z.subcols(first, width.min(items - first));
        for start in (0..group.ncols()).step_by(1024) {
            let block = group.subcols(start, 1024.min(group.ncols() - start));
            add_cross_products(sum.as_mut(), block.transpose(), exec)?;
        }
        Ok(sum)
    })?;
    let mut sum = sum_in_order(parts);
    mirror_lower(sum.as_mut());
    Ok(sum)
}

fn truncated(matrix: MatRef<f64>, count: usize) -> Result<Eigen> {
    let (mut eigen, size) = (Eigen::new(matrix)?, matrix.nrows());
    eigen.values.truncate(count);
    eigen.vectors.truncate(size, count.min(size));
    Ok(eigen)
}

/// The leading eigenpairs of a symmetric matrix.
fn leading_of(matrix: MatRef<f64>, count: usize, exec: Exec) -> Result<Eigen> {
    let size = matrix.nrows();
    if size <= 64 + 12 * count {
        return truncated(matrix, count);
    }
    let start = normal_matrix(&mut stream(0, Purpose::Starts, 0), size, count + 2);
    let times = |x: MatRef<f64>, out: MatMut<f64>| {
        product_into(out, matrix, x);
        Ok(())
    };
    leading(count, start, times, exec)
}

/// The `count` leading eigenpairs by restarted block Lanczos, from the columns of `block`.
fn leading(
    count: usize,
    mut block: Mat<f64>,
    times: impl Fn(MatRef<f64>, MatMut<f64>) -> Result<()>,
    exec: Exec,
) -> Result<Eigen> {
    let (size, width) = block.shape();
    let span = 5 * width;
    if span > size {
        let mut whole = Mat::zeros(size, size);
        times(Mat::identity(size, size).as_ref(), whole.as_mut())?;
        return truncated(whole.as_ref(), count);
    }
    let (mut basis, mut image) = (Mat::zeros(size, span), Mat::zeros(size, span));
    for _ in 0..1000 {
        for first in (0..span).step_by(width) {
            exec.check()?;
            // Twice, because a block that is nearly in the span loses orthogonality once.
            for _ in 0..2 {
                let earlier = basis.subcols(0, first);
                let overlap = product(earlier.transpose(), block.as_ref());
                add_product(block.as_mut(), earlier, overlap.as_ref(), -1.0);
                block = block.qr().compute_thin_Q();
            }
            basis.subcols_mut(first, width).copy_from(&block);
            times(block.as_ref(), image.subcols_mut(first, width))?;
            block.copy_from(image.subcols(first, width));
        }
        let mut ritz = Eigen::new(product(basis.transpose(), image.as_ref()).as_ref())?;
        product_into(
            block.as_mut(),
            basis.as_ref(),
            ritz.vectors.subcols(0, width),
        );
        let mapped = product(image.as_ref(), ritz.vectors.subcols(0, count));
        let error = |k: usize| (mapped.col(k) - ritz.values[k] * block.col(k)).norm_l2();
        // An eigenvalue's error is the square of its vector's.
        if (0..count).all(|k| error(k) <= 1e-6 * ritz.values[k].max(1e-6 * ritz.values[0])) {
            ritz.values.truncate(count);
            block.truncate(size, count);
            return Ok(Eigen {
                values: ritz.values,
                vectors: block,
            });
        }
    }
    Err(Error::Internal(
        "the principal components did not converge".into(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leading_components_match_the_singular_values() {
        for (rows, items, rank) in [
            (400, 150, 150),
            (130, 300, 300),
            (20, 60, 60),
            (300, 200, 2),
        ] {
            let mut rng = stream(3, Purpose::Simulation, rows);
            let data = normal_matrix(&mut rng, rows, rank) * normal_matrix(&mut rng, rank, items);
            let sample = Sample::from_data(data.as_ref(), 1, 3, Exec::DIRECT).unwrap();
            let mut z = data.clone();
            let weight = (rows as f64).sqrt().recip();
            sample.scaling.apply(data.as_ref(), 0, weight, z.as_mut());
            let singular = z.singular_values().unwrap();
            let components = sample.components(3, Exec::DIRECT).unwrap();
            assert_eq!(components.variances.len(), rank.min(3));
            for (k, variance) in components.variances.iter().enumerate() {
                assert!((variance / singular[k].powi(2) - 1.0).abs() < 1e-9);
                let length = (&z * components.loadings.col(k)).norm_l2();
                assert!((length / variance - 1.0).abs() < 1e-9);
            }
        }
    }
}
