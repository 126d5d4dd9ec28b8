//! The common-factor model.

pub mod estimate;
pub mod impute;
mod model;
pub mod pattern;
pub mod posterior;
pub mod predict;
pub mod simulate;

pub use model::{FactorModel, PhiStructure};
