//! Whether a correlation matrix is worth factoring.

use faer::linalg::solvers::DenseSolveCore;

use crate::covariance::Covariance;
use crate::num::dense::{cholesky, log_determinant};

pub struct Adequacy {
    /// Kaiser, Meyer and Olkin's measure, in all and for each variable.
    pub kmo: f64,
    pub item_kmo: Vec<f64>,
    /// Of the matrix, for Bartlett's test of sphericity.
    pub log_determinant: f64,
}

impl Adequacy {
    /// `None` unless the matrix is positive definite.
    pub fn of(covariance: &Covariance) -> Option<Self> {
        let s = covariance.matrix();
        let factor = cholesky(s.as_ref())?;
        let (inverse, items) = (factor.inverse(), s.nrows());
        // A variable's squared correlations with the others: plain, and partial.
        let squares = |j: usize| {
            let partial = |k: usize| inverse[(k, j)].powi(2) / inverse[(k, k)] / inverse[(j, j)];
            [
                s.col(j).squared_norm_l2() - 1.0,
                (0..items).map(partial).sum::<f64>() - 1.0,
            ]
        };
        let squares: Vec<[f64; 2]> = (0..items).map(squares).collect();
        let measure = |[plain, partial]: [f64; 2]| plain / (plain + partial);
        Some(Self {
            kmo: measure([0, 1].map(|k| squares.iter().map(|own| own[k]).sum())),
            item_kmo: squares.into_iter().map(measure).collect(),
            log_determinant: log_determinant(factor.L()),
        })
    }
}
