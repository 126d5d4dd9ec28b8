//! The triangular factor R of X = QR. It keeps the digits that X'X would lose.

use faer::{Mat, MatRef};

use super::blocks::{PARALLEL_CELLS, row_blocks};
use crate::{Exec, Result};

/// A column is aliased when less than this share of its length is its own, as in `lm()`.
const ALIASED: f64 = 1e-7;

/// The columns of a tall `x` that are not combinations of earlier ones, and their R.
pub fn independent_columns(x: MatRef<f64>, exec: Exec) -> Result<(Vec<usize>, Mat<f64>)> {
    let width = x.ncols();
    // The rows join in blocks, so that the work can be cancelled. Carrying R adds a quarter at most.
    let mut r = Mat::zeros(0, width);
    for (_, block) in row_blocks(x, (PARALLEL_CELLS / width).max(4 * width)) {
        exec.check()?;
        r = faer::concat![[r], [block]].qr().thin_R().to_owned();
    }
    let mut kept = Vec::new();
    for c in 0..width {
        exec.check()?;
        let rank = kept.len();
        if r.get(rank.., c).norm_l2() > ALIASED * r.col(c).norm_l2() {
            // Each aliased column so far has left a row, which a Givens rotation clears.
            for i in rank + 1..=c {
                let length = r[(rank, c)].hypot(r[(i, c)]);
                let (cos, sin) = (r[(rank, c)] / length, r[(i, c)] / length);
                for j in (c..width).filter(|_| length > 0.0) {
                    let (upper, lower) = (r[(rank, j)], r[(i, j)]);
                    (r[(rank, j)], r[(i, j)]) =
                        (cos * upper + sin * lower, cos * lower - sin * upper);
                }
                r[(i, c)] = 0.0;
            }
            kept.push(c);
        }
    }
    let root = Mat::from_fn(kept.len(), kept.len(), |i, k| r[(i, kept[k])]);
    Ok((kept, root))
}
