//! Penalized estimation of structural equation models.
//!
//! `model` and `sample` describe the problem. `objective` joins the model's `implied` moments with
//! a `discrepancy`. `solver` finds the minimum at one lambda, and `path` follows it over a `grid`.

mod branches;
mod constraints;
mod curvature;
mod discrepancy;
mod grid;
mod implied;
mod measures;
mod model;
mod objective;
mod path;
mod penalty;
mod predict;
mod quadratic;
mod sample;
mod shrinkage;
mod solver;
mod start;
#[cfg(test)]
mod tests;
mod tracer;

pub use grid::Grid;
pub use model::{Cell, Equality, Kind, Model, Parameter, Settings};
pub use path::{Path, Problem};
pub use penalty::Penalty;
pub use predict::predict;
pub use sample::{Rows, Sample};
pub use solver::Point;
