//! Penalized maximum likelihood for structural equation models.
//!
//! `model` and `sample` describe the problem, `objective` gives its deviance and derivatives,
//! `solver` finds the minimum at one lambda, and `path` follows it over many.

mod constraints;
mod curvature;
mod front;
mod implied;
mod likelihood;
mod measures;
mod model;
mod objective;
mod path;
pub mod penalty;
mod predict;
mod quadratic;
mod resampling;
mod sample;
mod shrinkage;
mod solver;
mod start;
#[cfg(test)]
mod tests;

pub use measures::{Estimate, Fit, estimate, fit};
pub use model::{Cell, Equality, Kind, Model, Parameter, Settings};
pub use path::Grid;
pub use predict::predict;
pub use resampling::{Rows, test_deviances};
pub use sample::{Group, Sample};
