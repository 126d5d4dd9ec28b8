//! The Q x Q matrices of the inner loops, which allocate nothing.

use std::ops::{Index, IndexMut};

use faer::{MatMut, MatRef};

use super::dense::{SINGULAR, between, product_into};
use super::simd::{add_scaled, dot, sum_by, unroll, vectorize};
use crate::{Error, Result};

/// A matrix that needs more Newton-Schulz steps than this is nearly singular.
const NEWTON_STEPS: usize = 20;
/// The steps converge quadratically, so one from this close to 1 leaves only rounding error.
const NEARLY_ORTHOGONAL: f64 = 1e-7;

/// Stored by columns, without padding.
#[derive(Clone, Debug)]
pub struct Square {
    pub size: usize,
    pub cells: Vec<f64>,
}

impl Square {
    pub fn identity(size: usize) -> Self {
        let cells = (0..size * size)
            .map(|i| f64::from(i % (size + 1) == 0))
            .collect();
        Self { size, cells }
    }

    pub fn copy_of(matrix: MatRef<f64>) -> Self {
        let mut square = Self::identity(matrix.nrows());
        square.as_mut().copy_from(matrix);
        square
    }

    pub fn as_ref(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.cells, self.size, self.size)
    }

    pub fn as_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.cells, self.size, self.size)
    }

    /// The orthogonal factor U V' of the singular value decomposition, in place.
    ///
    /// Scaled Newton-Schulz steps cost a tenth of a decomposition, which serves near singularity.
    pub fn orthogonalize(&mut self, scratch: &mut [Square; 2]) -> Result<()> {
        let [gram, next] = scratch;
        let converged = unroll!(self.size, |size| {
            for iteration in 0..NEWTON_STEPS {
                // Bold first steps lift small singular values fast; later ones would overshoot.
                let floor = if iteration < 2 { 0.04 } else { 0.25 };
                let done =
                    newton_schulz(size, &self.cells, &mut gram.cells, &mut next.cells, floor);
                std::mem::swap(&mut self.cells, &mut next.cells);
                if done {
                    return true;
                }
            }
            false
        });
        if !converged {
            let failure = |_| Error::Internal("a singular value decomposition failed".into());
            let svd = self.as_ref().svd().map_err(failure)?;
            product_into(self.as_mut(), svd.U(), svd.V().transpose());
        }
        Ok(())
    }

    /// `left * right`.
    pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Self {
        let mut out = Self::identity(left.nrows());
        product_into(out.as_mut(), left, right);
        out
    }

    /// `outer * self * outer'`.
    pub fn between(&self, outer: MatRef<f64>) -> Self {
        Self::copy_of(between(outer, self.as_ref()).as_ref())
    }

    /// The matrix of [`whiten`], and whether the rank is full.
    pub fn whitener(&self) -> (Self, bool) {
        let mut mix = self.clone();
        let full = whiten(self.size, &self.cells, &mut mix.cells).is_none();
        (mix, full)
    }

    /// The matrix and the log determinant of [`invert`].
    pub fn invert(&self) -> (Self, f64) {
        let (mut inverse, mut spare) = (self.clone(), self.cells.clone());
        let found = vectorize!(invert(
            self.size,
            &self.cells,
            &mut inverse.cells,
            &mut spare
        ));
        (inverse, found.0)
    }

    pub fn plus(mut self, other: &Square) -> Self {
        add_scaled(&mut self.cells, 1.0, &other.cells);
        self
    }

    /// Turns covariances into correlations, and returns the standard deviations.
    pub fn standardize(&mut self) -> Vec<f64> {
        let deviations = Vec::from_iter((0..self.size).map(|q| self[(q, q)].sqrt()));
        self.rescale(&Vec::from_iter(deviations.iter().map(|x| x.recip())));
        deviations
    }

    /// Keeps this share of each correlation.
    pub fn shrink(&mut self, kept: f64) {
        self.cells.iter_mut().for_each(|cell| *cell *= kept);
        self.as_mut().diagonal_mut().fill(1.0);
    }

    /// Multiplies row and column q by `scale[q]`.
    pub fn rescale(&mut self, scale: &[f64]) {
        for (column, outer) in self.cells.chunks_exact_mut(self.size).zip(scale) {
            for (x, inner) in column.iter_mut().zip(scale) {
                *x *= inner * outer;
            }
        }
    }
}

impl Index<(usize, usize)> for Square {
    type Output = f64;

    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.cells[j * self.size + i]
    }
}

impl IndexMut<(usize, usize)> for Square {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.cells[j * self.size + i]
    }
}

/// `out = left * right`. At these sizes a library call costs more than the arithmetic.
#[inline(always)]
pub fn multiply(size: usize, out: &mut [f64], left: &[f64], right: &[f64]) {
    let (out, left) = (&mut out[..size * size], &left[..size * size]);
    let right = &right[..size * size];
    out.fill(0.0);
    for j in 0..size {
        let column = &mut out[j * size..][..size];
        for k in 0..size {
            add_scaled(column, right[j * size + k], &left[k * size..]);
        }
    }
}

/// `out = left' * right`. `spare` is overwritten.
#[inline(always)]
pub fn multiply_transposed(
    size: usize,
    out: &mut [f64],
    left: &[f64],
    right: &[f64],
    spare: &mut [f64],
) {
    let (left, spare) = (&left[..size * size], &mut spare[..size * size]);
    for j in 0..size {
        for i in 0..size {
            spare[j * size + i] = left[i * size + j];
        }
    }
    multiply(size, out, spare, right);
}

/// Writes to `next` the cubic in `x` that brings its singular values closest to 1, supposing that
/// their squares are at least `floor` times the largest. Returns whether they have got there.
#[inline(always)]
fn newton_schulz(size: usize, x: &[f64], gram: &mut [f64], next: &mut [f64], floor: f64) -> bool {
    let gram = &mut gram[..size * size];
    multiply_transposed(size, gram, x, x, next);
    // Gershgorin's bounds on the squared singular values.
    let (mut low, mut high) = (f64::MAX, 1e-100);
    for j in 0..size {
        let reach = sum_by(&gram[j * size..][..size], f64::abs);
        let least = 2.0 * gram[j * (size + 1)] - reach;
        low = if least < low { least } else { low };
        high = if reach > high { reach } else { high };
    }
    let ratio = (low / high).max(floor).sqrt();
    let stretch = (3.0 / ((1.0 + ratio + ratio * ratio) * high)).sqrt();
    for cell in gram.iter_mut() {
        *cell *= -0.5 * stretch.powi(3);
    }
    for j in 0..size {
        gram[j * (size + 1)] += 1.5 * stretch;
    }
    multiply(size, next, x, gram);
    ratio > 1.0 - NEARLY_ORTHOGONAL
}

/// Gram-Schmidt on vectors known by their cross-products: an upper triangular `mix` for which
/// `mix' gram mix` is the identity. A dependent vector gets a zero column; the first is returned.
#[inline(always)]
pub fn whiten(size: usize, gram: &[f64], mix: &mut [f64]) -> Option<usize> {
    let (gram, mix) = (&gram[..size * size], &mut mix[..size * size]);
    let mut dependent = None;
    for j in 0..size {
        let (earlier, rest) = mix.split_at_mut(j * size);
        let (column, cross) = (&mut rest[..size], &gram[j * size..][..size]);
        column.fill(0.0);
        column[j] = 1.0;
        let mut residual = cross[j];
        for k in 0..j {
            let basis = &earlier[k * size..][..k + 1];
            let overlap = dot(basis, cross);
            residual -= overlap * overlap;
            for i in 0..=k {
                column[i] -= overlap * basis[i];
            }
        }
        let scale = if residual > SINGULAR * cross[j] {
            residual.sqrt().recip()
        } else {
            dependent = dependent.or(Some(j));
            0.0
        };
        for x in &mut column[..=j] {
            *x *= scale;
        }
    }
    dependent
}

/// Writes the inverse of a symmetric matrix, over its independent columns. Returns their log
/// determinant, and whether they are all the columns. `spare` is overwritten.
#[inline(always)]
pub fn invert(size: usize, gram: &[f64], inverse: &mut [f64], spare: &mut [f64]) -> (f64, bool) {
    let full = whiten(size, gram, spare).is_none();
    let mut log_determinant = 0.0;
    inverse[..size * size].fill(0.0);
    for k in 0..size {
        let mix = &spare[k * size..][..=k];
        if mix[k] > 0.0 {
            log_determinant -= 2.0 * mix[k].ln();
            for j in 0..=k {
                add_scaled(&mut inverse[j * size..], mix[j], mix);
            }
        }
    }
    (log_determinant, full)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::num::dense::gram;
    use crate::rng::{Purpose, normal_matrix, stream};
    use faer::Mat;

    #[test]
    fn orthogonalizing_gives_the_polar_factor() {
        let mut rng = stream(1, Purpose::Simulation, 0);
        for size in 1..12 {
            let matrix = normal_matrix(&mut rng, size, size);
            let svd = matrix.svd().unwrap();
            let mut square = Square::copy_of(matrix.as_ref());
            let mut scratch = [square.clone(), square.clone()];
            square.orthogonalize(&mut scratch).unwrap();
            assert!((square.as_ref() - svd.U() * svd.V().transpose()).norm_max() < 1e-11);
        }
    }

    #[test]
    fn a_singular_matrix_is_completed() {
        for rank in 0..3 {
            let mut square =
                Square::copy_of(Mat::from_fn(3, 3, |i, j| f64::from(i == j && i < rank)).as_ref());
            let mut scratch = [square.clone(), square.clone()];
            square.orthogonalize(&mut scratch).unwrap();
            assert!((gram(square.as_ref()) - Mat::<f64>::identity(3, 3)).norm_max() < 1e-12);
        }
    }

    #[test]
    fn whitening_skips_a_dependent_vector() {
        let mut vectors = normal_matrix(&mut stream(2, Purpose::Simulation, 0), 9, 4);
        let sum = vectors.col(0) + vectors.col(1);
        vectors.col_mut(2).copy_from(sum);
        let cross = Square::copy_of(gram(vectors.as_ref()).as_ref());
        let mut mix = Square::identity(4);
        assert_eq!(whiten(4, &cross.cells, &mut mix.cells), Some(2));
        let expected = Mat::from_fn(4, 4, |i, j| f64::from(i == j && j != 2));
        assert!((gram((vectors * mix.as_ref()).as_ref()) - expected).norm_max() < 1e-12);
    }
}
