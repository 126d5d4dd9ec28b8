//! The common-factor model.

pub mod bartlett;
pub mod estimate;
pub mod impute;
pub mod incidence;
pub mod information;
mod model;
pub mod pattern;
pub mod posterior;
pub mod predict;
pub mod simulate;

pub use model::{FactorModel, PhiStructure};
