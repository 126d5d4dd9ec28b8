//! The common-factor model.

pub mod estimate;
pub mod impute;
pub mod posterior;
pub mod predict;
pub mod retest;
pub mod simulate;
