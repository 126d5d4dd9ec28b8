//! The leading eigenpairs of a symmetric matrix, by restarted block Lanczos.
//!
//! faer's `partial_self_adjoint_eigen` takes one vector at a time, and two to six times as long on
//! data with factors.

use faer::{Mat, MatMut, MatRef};

use super::dense::{Eigen, add_product, product, product_into};
use crate::rng::{Purpose, normal_matrix, stream};
use crate::{Exec, Result, Status};

/// The blocks in the basis between restarts.
const BLOCKS: usize = 5;
/// Further vectors in a block, which speed up the last wanted one when the next lies close.
const SPARE: usize = 2;
const MAX_RESTARTS: usize = 1000;
/// The relative error of a vector. An eigenvalue's error is its square.
const TOLERANCE: f64 = 1e-6;
/// Far above rounding error, and far below the tolerance.
const NUDGE: f64 = 1e-10;

pub fn leading(matrix: MatRef<f64>, count: usize, exec: Exec) -> Result<(Eigen, Status)> {
    let size = matrix.nrows();
    // Up to here the whole decomposition is faster.
    if size <= 64 + 12 * count {
        return Ok((Eigen::new(matrix)?.truncated(count), Status::Converged));
    }
    let start = normal_matrix(&mut stream(0, Purpose::Starts, 0), size, count + SPARE);
    let times = |x: MatRef<f64>, out: MatMut<f64>| {
        product_into(out, matrix, x);
        Ok(())
    };
    leading_from(start, count, times, exec)
}

/// For a matrix that is known by its products, starting from the columns of `block`.
pub fn leading_from(
    mut block: Mat<f64>,
    count: usize,
    times: impl Fn(MatRef<f64>, MatMut<f64>) -> Result<()>,
    exec: Exec,
) -> Result<(Eigen, Status)> {
    let (size, width) = block.shape();
    let span = BLOCKS * width;
    if span > size {
        let mut whole = Mat::zeros(size, size);
        times(Mat::identity(size, size).as_ref(), whole.as_mut())?;
        return leading(whole.as_ref(), count, exec);
    }
    let (mut basis, mut image) = (Mat::zeros(size, span), Mat::zeros(size, span));
    let mut restarts = 0;
    loop {
        for first in (0..span).step_by(width) {
            exec.check()?;
            block = orthogonalized(block, basis.subcols(0, first));
            basis.subcols_mut(first, width).copy_from(&block);
            times(block.as_ref(), image.subcols_mut(first, width))?;
            block.copy_from(image.subcols(first, width));
        }
        let Eigen { values, vectors } =
            Eigen::new(product(basis.transpose(), image.as_ref()).as_ref())?;
        product_into(block.as_mut(), basis.as_ref(), vectors.subcols(0, width));
        let mapped = product(image.as_ref(), vectors.subcols(0, count));
        let error = |k: usize| (mapped.col(k) - values[k] * block.col(k)).norm_l2();
        let close = |k| error(k) <= TOLERANCE * f64::max(values[k], TOLERANCE * values[0]);
        let converged = (0..count).all(close);
        restarts += 1;
        if converged || restarts == MAX_RESTARTS {
            let vectors = block;
            return Ok((
                Eigen { values, vectors }.truncated(count),
                Status::of(converged),
            ));
        }
    }
}

/// Orthonormal columns that are orthogonal to `basis`, and with it span those of `block`.
fn orthogonalized(mut block: Mat<f64>, basis: MatRef<f64>) -> Mat<f64> {
    let project = |block: &mut Mat<f64>| {
        let overlap = product(basis.transpose(), block.as_ref());
        add_product(block.as_mut(), basis, overlap.as_ref(), -1.0);
        *block = block.qr().compute_thin_Q();
        overlap.norm_l2()
    };
    // Twice, because a block that is nearly in the span loses orthogonality once.
    project(&mut block);
    if project(&mut block) > 0.5 {
        // A column was exactly in the span, as with tied eigenvalues, so noise gives it a direction.
        let mut rng = stream(0, Purpose::Starts, basis.ncols());
        block += NUDGE * normal_matrix(&mut rng, block.nrows(), block.ncols());
        project(&mut block);
        project(&mut block);
    }
    block
}
