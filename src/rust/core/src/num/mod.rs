//! Numerical building blocks, which know nothing of data or models.

pub mod align;
pub mod blocks;
pub mod dense;
pub mod eigenvalues;
pub mod extrapolate;
pub mod lanczos;
pub mod lanes;
pub mod normal;
pub mod order;
pub mod qr;
pub mod simd;
pub mod square;
pub mod subset;
