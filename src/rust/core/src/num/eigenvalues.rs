//! All the eigenvalues of a symmetric matrix.
//!
//! faer's reduction to tridiagonal form runs on one thread and cannot be interrupted, which at 4000
//! rows takes many seconds. So a large matrix is reduced here, a column at a time.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiagonal_self_adjoint_evd;
use faer::linalg::temp_mat_scratch;
use faer::{Col, ColRef, MatRef, Par, Side};

use super::simd::{add_scaled, dot, keep_if, vectorize};
use crate::{Error, Exec, Result};

/// Below this order faer takes a fraction of a second.
const LARGE: usize = 1000;
/// A smaller remainder is reduced faster than a thread wakes.
const PARALLEL_ROWS: usize = 400;
/// A column whose squares sum to less is already reduced, and its length would lose its digits.
const UNDERFLOW: f64 = 1e-280;
/// Column j belongs to task j modulo this, so the tasks stay equal as the matrix shrinks.
const TASKS: usize = 8;

/// From the largest down. Reads the lower triangle of `x`.
pub fn eigenvalues(x: MatRef<f64>, exec: Exec) -> Result<Vec<f64>> {
    let size = x.nrows();
    let values = if size < LARGE {
        x.self_adjoint_eigenvalues(Side::Lower)
    } else {
        let (diagonal, below) = tridiagonalize(x, exec)?;
        let mut values = Col::zeros(size);
        let mut memory = MemBuffer::new(temp_mat_scratch::<f64>(size, 1).array(2));
        tridiagonal_self_adjoint_evd(
            ColRef::from_slice(&diagonal).as_diagonal(),
            ColRef::from_slice(&below).as_diagonal(),
            values.as_mut().as_diagonal_mut(),
            None,
            Par::Seq,
            MemStack::new(&mut memory),
            Default::default(),
        )
        .map(|()| values.iter().copied().collect())
    };
    let values = values.map_err(|_| Error::Internal("an eigendecomposition failed".into()))?;
    Ok(values.into_iter().rev().collect())
}

/// Householder's method. The reflection I - v v' turns A into A - v w' - w v', and one pass over
/// the matrix both makes that change and multiplies by the next v.
fn tridiagonalize(x: MatRef<f64>, exec: Exec) -> Result<(Vec<f64>, Vec<f64>)> {
    let size = x.nrows();
    let lower = |j: usize| x.col(j).iter().skip(j).copied().collect();
    let mut tasks: Vec<Vec<Vec<f64>>> = (0..TASKS)
        .map(|task| (task..size).step_by(TASKS).rev().map(lower).collect())
        .collect();
    let (mut v, mut w) = (vec![0.0; size], vec![0.0; size]);
    let (mut diagonal, mut below) = (Vec::new(), Vec::new());
    exec.plan(size);
    for k in 0..size {
        let mut column = tasks[k % TASKS].pop().expect("column k is still there");
        reflect(&mut column, &v, &w);
        diagonal.push(column.remove(0));
        let Some(&first) = column.first() else { break };
        let mut next = column;
        let length = dot(&next, &next).sqrt().copysign(first);
        below.push(-length);
        next[0] += length;
        let squares = length * next[0];
        let unit = keep_if(squares > UNDERFLOW, squares.sqrt().recip());
        next.iter_mut().for_each(|cell| *cell *= unit);

        let left = next.len();
        let parts = exec
            .parallel_if(left > PARALLEL_ROWS)
            .map(&mut tasks, |columns| {
                let mut product = vec![0.0; left];
                vectorize!({
                    for column in columns.iter_mut() {
                        reflect(column, &v, &w);
                        let j = left - column.len();
                        product[j] += dot(column, &next[j..]);
                        add_scaled(&mut product[j + 1..], next[j], &column[1..]);
                    }
                });
                Ok(product)
            })?;
        w = vec![0.0; left];
        parts.iter().for_each(|part| add_scaled(&mut w, 1.0, part));
        let along = dot(&w, &next);
        add_scaled(&mut w, -0.5 * along, &next);
        v = next;
        exec.advance(1);
    }
    Ok((diagonal, below))
}

/// Subtracts v w' + w v' from a column that runs from the diagonal down. All three end together.
#[inline(always)]
fn reflect(column: &mut [f64], v: &[f64], w: &[f64]) {
    let j = v.len() - column.len();
    let (own_v, own_w) = (v[j], w[j]);
    for ((cell, v), w) in column.iter_mut().zip(&v[j..]).zip(&w[j..]) {
        *cell -= v * own_w + w * own_v;
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::exec::on_threads;
    use crate::num::dense::gram;
    use crate::rng::{Purpose, normal_matrix, stream};

    #[test]
    fn large_matrices_agree_with_faer_on_any_threads() {
        let random = |rows| {
            let data = normal_matrix(&mut stream(1, Purpose::Simulation, 0), rows, LARGE + 3);
            gram(data.as_ref())
        };
        for x in [random(1200), random(5), Mat::identity(LARGE, LARGE)] {
            let expected = x.self_adjoint_eigenvalues(Side::Lower).unwrap();
            let on = |threads| {
                let x = x.clone();
                on_threads(threads, move |exec| eigenvalues(x.as_ref(), exec)).unwrap()
            };
            let found = on(1);
            for (value, expected) in found.iter().rev().zip(expected) {
                assert!((value - expected).abs() < 1e-12 * found[0]);
            }
            assert_eq!(on(3), found);
        }
    }
}
