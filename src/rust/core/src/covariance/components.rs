//! Principal components: the benchmark of explained variance, and the origin of the starts.

use faer::{Mat, MatMut, MatRef, Side};

use super::Covariance;
use crate::num::blocks::outer_product;
use crate::num::dense::{Eigen, SINGULAR, product};
use crate::num::eigenvalues::eigenvalues;
use crate::num::lanczos::{leading, leading_from};
use crate::{Error, Exec, Result, Status};

/// Rounding can put the eigenvalues of a singular correlation matrix this far below zero.
pub const NEGATIVE_ROUNDING: f64 = 1e-8;

pub fn indefinite() -> Error {
    let cause = "The covariance matrix has a negative eigenvalue, so no data could give it.";
    Error::Estimation(cause.into())
}

pub struct Components {
    pub variances: Vec<f64>,
    pub loadings: Mat<f64>,
    /// The sum of the squared correlations, on both sides of the diagonal.
    pub squares: f64,
    pub status: Status,
}

/// The number of eigenvalues that are more than rounding error.
fn rank(values: &[f64]) -> usize {
    let counts = |&&value: &&f64| value > SINGULAR * values[0].max(1.0);
    values.iter().take_while(counts).count()
}

fn up_to_rank(eigen: Eigen) -> Eigen {
    let rank = rank(&eigen.values);
    eigen.truncated(rank)
}

impl Covariance {
    /// All eigenvalues of S that can be nonzero, from the largest down. When J > N they leave out
    /// the variance that missing cells hide.
    pub fn eigenvalues(&self, exec: Exec) -> Result<Vec<f64>> {
        eigenvalues(
            self.row_products(exec)?
                .as_ref()
                .unwrap_or(&self.stored)
                .as_ref(),
            exec,
        )
    }

    /// When J > N, the matrix Z Z', which has the nonzero eigenvalues of S.
    pub fn row_products(&self, exec: Exec) -> Result<Option<Mat<f64>>> {
        let products = || outer_product(self.stored.as_ref(), exec);
        self.is_wide().then(products).transpose()
    }

    /// The least eigenvalue, if it is below zero by more than rounding error.
    pub fn negative_eigenvalue(&self, exec: Exec) -> Result<Option<f64>> {
        let mut lifted = self.matrix();
        lifted.diagonal_mut().fill(1.0 + NEGATIVE_ROUNDING);
        // The factorization costs a fraction of the eigenvalues.
        if lifted.llt(Side::Lower).is_ok() {
            return Ok(None);
        }
        Ok(self.eigenvalues(exec)?.last().copied())
    }

    /// The correlations that are left when the negative eigenvalues are taken as zero.
    pub fn smoothed(&self) -> Result<Self> {
        let eigen = Eigen::new(self.matrix().as_ref())?;
        Ok(Self::of_matrix(eigen.map(|value| value.max(0.0))).0)
    }

    /// The error for data in which no scores on this many factors can be found.
    pub fn rank_error(&self, factors: usize, exec: Exec) -> Error {
        let values = match self.eigenvalues(exec) {
            Ok(values) => values,
            Err(error) => return error,
        };
        if rank(&values) >= factors && values.iter().any(|&value| value < -NEGATIVE_ROUNDING) {
            return indefinite();
        }
        let rank = rank(&values).min(factors - 1);
        Error::Rank { factors, rank }
    }

    /// The first `count` components, or as many as the rank allows.
    pub fn components(&self, count: usize, exec: Exec) -> Result<Components> {
        let products = self.row_products(exec)?;
        let matrix = products.as_ref().unwrap_or(&self.stored);
        let (mut eigen, mut status) = leading(matrix.as_ref(), count, exec)?;
        if self.is_wide() {
            (eigen, status) = self.leading_of_rows(eigen, status, exec)?;
        }
        let seen = |j| self.variance(j) - self.unseen.get(j).unwrap_or(&0.0);
        let diagonal: f64 = (0..self.items()).map(|j| seen(j).powi(2)).sum();
        let Eigen {
            values: variances,
            vectors: mut loadings,
        } = up_to_rank(eigen);
        for (mut column, variance) in loadings.col_iter_mut().zip(&variances) {
            // A sign that depends on the data alone keeps the starts the same across input forms.
            let terms = column.as_ref().iter().zip(1..);
            let skew: f64 = terms.map(|(x, j)| x / f64::from(j)).sum();
            column *= variance.sqrt().copysign(skew);
        }
        Ok(Components {
            variances,
            loadings,
            squares: matrix.squared_norm_l2() - diagonal,
            status,
        })
    }

    /// Z' takes the eigenvectors of Z Z' to those of Z'Z, which start the search for those of S.
    fn leading_of_rows(&self, eigen: Eigen, status: Status, exec: Exec) -> Result<(Eigen, Status)> {
        let z = self.stored.as_ref();
        let Eigen { values, vectors } = up_to_rank(eigen);
        let unit = |i, k: usize| vectors[(i, k)] / values[k].sqrt();
        let units = Mat::from_fn(z.nrows(), values.len(), unit);
        let vectors = product(z.transpose(), units.as_ref());
        if self.unseen.is_empty() || values.is_empty() {
            return Ok((Eigen { values, vectors }, status));
        }
        let times = |x: MatRef<f64>, out: MatMut<f64>| self.times(x, out, exec);
        leading_from(vectors, values.len(), times, exec)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::scaling::Scaling;
    use crate::rng::{Purpose, normal_matrix, stream};

    #[test]
    fn leading_components_match_the_singular_values() {
        let shapes = [
            (400, 150, 150),
            (130, 300, 300),
            (20, 60, 60),
            (300, 200, 2),
        ];
        for (rows, items, rank) in shapes {
            let mut rng = stream(3, Purpose::Simulation, rows);
            let data = normal_matrix(&mut rng, rows, rank) * normal_matrix(&mut rng, rank, items);
            let (scaling, counts) = Scaling::of(data.as_ref(), Exec::DIRECT).unwrap();
            let covariance = Covariance::of_rows(data.as_ref(), &scaling, &counts, Exec::DIRECT);
            let mut z = data.clone();
            scaling.apply(data.as_ref(), z.as_mut());
            z /= (rows as f64).sqrt();
            let singular = z.singular_values().unwrap();
            let components = covariance.unwrap().components(3, Exec::DIRECT).unwrap();
            assert_eq!(components.variances.len(), rank.min(3));
            for (k, variance) in components.variances.iter().enumerate() {
                assert!((variance / singular[k].powi(2) - 1.0).abs() < 1e-9);
                let length = (&z * components.loadings.col(k)).norm_l2();
                assert!((length / variance - 1.0).abs() < 1e-9);
            }
        }
    }
}
