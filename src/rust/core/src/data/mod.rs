//! Rows of data: their scaling, missing cells, screening and resampling.

pub mod alpha;
pub mod holes;
pub mod resample;
pub mod scaling;
pub mod screen;

use faer::MatRef;

/// The forms in which data arrive.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Raw rows with NaN in the missing cells, or several imputed data sets, stacked.
    Rows {
        values: MatRef<'a, f64>,
        imputations: usize,
    },
    /// The covariances or correlations of `n` observations.
    Covariance { values: MatRef<'a, f64>, n: f64 },
}
