//! The numerical core of resem. It sees doubles and indices, and knows nothing of R.

#![forbid(unsafe_code)]

pub mod common;
pub mod covariance;
pub mod data;
pub mod error;
pub mod exec;
pub mod explore;
pub mod least_squares;
pub mod moments;
pub mod num;
pub mod pipeline;
pub mod rng;
pub mod sem;
pub mod stage2;
mod status;

pub use error::{Error, Result};
pub use exec::Exec;
pub use status::Status;
