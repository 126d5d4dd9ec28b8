//! The default model, the number of factors, and the choice of a method.

mod agreement;
mod fit;
mod method;
pub mod retention;
mod salience;
mod settings;
#[cfg(test)]
mod tests;

pub use agreement::agreement;
pub use fit::{Fit, fit};
pub use method::{curve, moments};
pub use settings::{Count, Lambda, Method, Settings};
