//! Whole fits, repeated over resamples.

pub mod bootstrap;
