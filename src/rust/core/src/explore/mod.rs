//! The default model, the number of factors, and the choice of a method.

mod agreement;
mod fit;
mod flaws;
mod method;
pub mod retention;
mod salience;
mod settings;
#[cfg(test)]
mod tests;

pub use agreement::agreement;
pub use fit::{Fit, fit};
pub use flaws::Flaws;
pub use method::curve;
pub use settings::{Count, Lambda, Method, Settings};
