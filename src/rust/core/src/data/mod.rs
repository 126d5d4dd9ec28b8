//! Rows of data: their scaling, missing cells, screening and resampling.

pub mod alpha;
pub mod resample;
pub mod scaling;
pub mod screen;
