//! The covariance matrix S of standardized variables, as an operator.

mod build;
mod components;
mod products;

use faer::Mat;

use crate::Result;
use crate::num::dense::{Eigen, gram};
use crate::num::simd::squared_distance;
pub use build::Unseen;
pub use components::{Components, NEGATIVE_ROUNDING, indefinite};
pub use products::Image;

#[derive(Clone)]
pub struct Covariance {
    /// S itself when N >= J, so that a product does not depend on N. Otherwise Z, with
    /// S = Z'Z + diag(unseen).
    stored: Mat<f64>,
    /// For Z, the variance that missing cells hide. It is empty otherwise, and for complete data.
    unseen: Vec<f64>,
    /// Whether each variable varies.
    varies: Vec<bool>,
}

/// S = rows' rows + diag(unseen), where `unseen` may be empty.
pub struct Root {
    pub rows: Mat<f64>,
    pub unseen: Vec<f64>,
}

impl Covariance {
    fn new(stored: Mat<f64>, unseen: Vec<f64>, deviations: &[f64]) -> Self {
        let varies = deviations.iter().map(|&sd| sd > 0.0).collect();
        Self {
            stored,
            unseen,
            varies,
        }
    }

    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.depth() < self.items()
    }

    #[inline(always)]
    pub fn items(&self) -> usize {
        self.stored.ncols()
    }

    /// What a product with S costs per loading, in multiplications.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.stored.nrows()
    }

    /// The diagonal of S: 1, or 0 for a constant variable.
    #[inline(always)]
    pub fn variance(&self, item: usize) -> f64 {
        f64::from(self.varies[item])
    }

    pub fn total_variance(&self) -> f64 {
        self.varies.iter().filter(|&&varies| varies).count() as f64
    }

    /// All J x J cells.
    pub fn matrix(&self) -> Mat<f64> {
        if !self.is_wide() {
            return self.stored.clone();
        }
        let mut s = gram(self.stored.as_ref());
        for (j, unseen) in self.unseen.iter().enumerate() {
            s[(j, j)] += unseen;
        }
        s
    }

    pub fn into_root(self) -> Result<Root> {
        let rows = match self.is_wide() {
            true => self.stored,
            false => Eigen::new(self.stored.as_ref())?.root(),
        };
        let unseen = self.unseen;
        Ok(Root { rows, unseen })
    }

    /// How far each variable's typical correlation lies from that in another estimate from the
    /// same `n` rows.
    pub fn distances(&self, other: &Self, n: f64) -> Vec<f64> {
        let terms = if self.is_wide() {
            n
        } else {
            self.items() as f64
        };
        let squares =
            |j| squared_distance(self.stored.col_as_slice(j), other.stored.col_as_slice(j));
        (0..self.items())
            .map(|j| (squares(j) / terms).sqrt())
            .collect()
    }
}
