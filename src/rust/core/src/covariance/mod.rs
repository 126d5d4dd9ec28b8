//! The covariance matrix as an operator.

pub mod components;
pub mod sample;
