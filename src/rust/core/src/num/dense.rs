//! Dense linear algebra on faer, always on the calling thread.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Llt};
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};

use crate::{Error, Result};

/// A variable depends on others when they leave less than this share of its variance. Rounding
/// leaves about 1e-16, so what passes still has five good digits.
pub const SINGULAR: f64 = 1e-11;

/// One column of a matrix that is stored by columns.
#[inline(always)]
pub fn cells(matrix: MatRef<'_, f64>, column: usize) -> &[f64] {
    let column = matrix.col(column).try_as_col_major();
    column.expect("stored by columns").as_slice()
}

#[inline(always)]
pub fn cells_mut<'a>(matrix: &'a mut MatMut<f64>, column: usize) -> &'a mut [f64] {
    let column = matrix.as_mut().col_mut(column).try_as_col_major_mut();
    column.expect("stored by columns").as_slice_mut()
}

/// `left * right`.
pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    product_into(out.as_mut(), left, right);
    out
}

/// `out = left * right`.
pub fn product_into(out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// `out += weight * left * right`.
pub fn add_product(out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>, weight: f64) {
    matmul(out, Accum::Add, left, right, weight, Par::Seq);
}

/// `outer * inner * outer'`.
pub fn between(outer: MatRef<f64>, inner: MatRef<f64>) -> Mat<f64> {
    product(product(outer, inner).as_ref(), outer.transpose())
}

/// The dot product of each row of `left` with the same row of `right`.
pub fn row_products(left: MatRef<f64>, right: MatRef<f64>) -> Vec<f64> {
    let mut out = vec![0.0; left.nrows()];
    for j in 0..left.ncols() {
        let pairs = cells(left, j).iter().zip(cells(right, j));
        (out.iter_mut().zip(pairs)).for_each(|(sum, (left, right))| *sum += left * right);
    }
    out
}

/// `x' x`, exactly symmetric.
pub fn gram(x: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(x.ncols(), x.ncols());
    add_lower_gram(out.as_mut(), x);
    mirror_lower(out.as_mut());
    out
}

/// Adds `x' x` to the lower triangle of `out`.
pub fn add_lower_gram(out: MatMut<f64>, x: MatRef<f64>) {
    triangular::matmul(
        out,
        BlockStructure::TriangularLower,
        Accum::Add,
        x.transpose(),
        BlockStructure::Rectangular,
        x,
        BlockStructure::Rectangular,
        1.0,
        Par::Seq,
    );
}

/// Copies the lower triangle to the upper one.
pub fn mirror_lower(mut x: MatMut<f64>) {
    for j in 0..x.ncols() {
        for i in 0..j {
            x[(i, j)] = x[(j, i)];
        }
    }
}

/// The Cholesky factor of a symmetric matrix, or `None` if it is indefinite or [`SINGULAR`].
pub fn cholesky(x: MatRef<f64>) -> Option<Llt<f64>> {
    let factor = x.llt(Side::Lower).ok()?;
    let independent = |j| factor.L()[(j, j)].powi(2) > SINGULAR * x[(j, j)];
    (0..x.nrows()).all(independent).then_some(factor)
}

/// Of the matrix that has this triangular `root`.
pub fn log_determinant(root: MatRef<f64>) -> f64 {
    2.0 * (0..root.nrows()).map(|j| root[(j, j)].ln()).sum::<f64>()
}

/// The inverse of a matrix that has a [`cholesky`] factor.
pub fn spd_inverse(x: MatRef<f64>) -> Option<Mat<f64>> {
    Some(cholesky(x)?.inverse())
}

/// A symmetric eigendecomposition, from the largest value down.
pub struct Eigen {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
}

impl Eigen {
    /// Reads the lower triangle of `x`.
    pub fn new(x: MatRef<f64>) -> Result<Self> {
        let failure = || Error::Internal("an eigendecomposition failed".into());
        // faer returns `Ok` for NaN input.
        if !x.is_all_finite() {
            return Err(failure());
        }
        let eigen = x.self_adjoint_eigen(Side::Lower).map_err(|_| failure())?;
        Ok(Self {
            values: eigen.S().column_vector().iter().rev().copied().collect(),
            vectors: eigen.U().reverse_cols().to_owned(),
        })
    }

    /// Keeps at most `count` pairs.
    pub fn truncated(mut self, count: usize) -> Self {
        self.values.truncate(count);
        self.vectors
            .truncate(self.vectors.nrows(), self.values.len());
        self
    }

    /// The symmetric square root, with any negative value taken as zero.
    pub fn root(&self) -> Mat<f64> {
        self.map(|value| value.max(0.0).sqrt())
    }

    /// The matrix with the same vectors, and `f` applied to each value.
    pub fn map(&self, f: impl Fn(f64) -> f64) -> Mat<f64> {
        let mapped: Vec<f64> = self.values.iter().map(|&value| f(value)).collect();
        let size = mapped.len();
        let scaled = Mat::from_fn(size, size, |i, j| self.vectors[(i, j)] * mapped[j]);
        product(scaled.as_ref(), self.vectors.transpose())
    }
}
