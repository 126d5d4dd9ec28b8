//! Estimators of the means and covariances.

pub mod em;
