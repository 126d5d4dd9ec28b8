//! The default model, the number of factors, and the choice of a method.

pub mod fit;
pub mod refine;
pub mod retention;
#[cfg(test)]
mod tests;
