//! Regularized exploratory factor models by least squares.
//!
//! Y is the standardized N x J data and S = Y'Y/N. P holds the J x Q loadings and H the scores,
//! with Phi = H'H/N and A = Y'H/N. Sums of squares are per observation, so the total is J.
//! Equation numbers are those of Le, Vermunt, Ballhausen and Van Deun (2026).

pub mod alternate;
mod anneal;
pub mod budget;
mod cardinality;
pub mod curve;
mod cutoff;
pub mod engine;
pub mod lasso;
pub mod lasso_path;
mod loadings;
pub mod problem;
pub mod scores;
pub mod search;
pub mod starts;
