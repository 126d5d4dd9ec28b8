//! The default model, the number of factors, and the choice of a method.

mod fit;
mod method;
mod refine;
pub mod retention;
mod retest;
mod settings;
#[cfg(test)]
mod tests;

pub use fit::{Fit, fit};
pub use method::curve;
pub use settings::{Count, Lambda, Method, Settings};
