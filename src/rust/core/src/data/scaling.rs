//! Means and standard deviations, and standardized blocks of rows. NaN marks a missing cell.

use faer::{Mat, MatMut, MatRef};

use crate::num::simd::{sum_by, vectorized};
use crate::{Exec, Result};

/// Work on fewer cells than this stays on one thread.
pub const PARALLEL_CELLS: usize = 100_000;

/// Column means, and standard deviations with divisor N. A constant column has scale 0.
#[derive(Clone, Debug)]
pub struct Scaling {
    pub center: Vec<f64>,
    pub scale: Vec<f64>,
}

#[inline(always)]
pub fn cells(matrix: MatRef<'_, f64>, column: usize) -> &[f64] {
    let column = matrix.col(column).try_as_col_major();
    column.expect("matrices are stored by columns").as_slice()
}

#[inline(always)]
pub fn cells_mut<'a>(matrix: &'a mut MatMut<f64>, column: usize) -> &'a mut [f64] {
    let column = matrix.as_mut().col_mut(column).try_as_col_major_mut();
    column
        .expect("matrices are stored by columns")
        .as_slice_mut()
}

#[inline(always)]
fn or_zero(x: f64) -> f64 {
    if x.is_nan() { 0.0 } else { x }
}

/// The count, mean and standard deviation of the observed cells. Shifting by one of them and
/// dividing by the spread keeps every digit for values near 1e9 or 1e-200.
#[inline(always)]
fn describe(column: &[f64]) -> [f64; 3] {
    let Some(&first) = column.iter().find(|x| !x.is_nan()) else {
        return [0.0; 3];
    };
    let count = sum_by(column, |x| f64::from(!x.is_nan()));
    let spread = sum_by(column, |x| or_zero(x - first).abs()) / count;
    if spread < f64::MIN_POSITIVE {
        return [count, first, 0.0];
    }
    let mean = first + sum_by(column, |x| or_zero(x - first)) / count;
    let unit = spread.recip();
    let squares = sum_by(column, |x| or_zero((x - mean) * unit).powi(2));
    [count, mean, spread * (squares / count).sqrt()]
}

impl Scaling {
    /// The scaling of the observed cells, and their number in each column.
    pub fn of(data: MatRef<f64>, exec: Exec) -> Result<(Self, Vec<f64>)> {
        let (rows, items) = data.shape();
        let width = (PARALLEL_CELLS / rows.max(1)).max(1);
        let exec = exec.parallel_if(rows * items > 2 * PARALLEL_CELLS);
        let blocks = exec.map((0..items).step_by(width), |first| {
            let mut block = Vec::with_capacity(width.min(items));
            vectorized(
                #[inline(always)]
                || {
                    for j in first..items.min(first + width) {
                        block.push(describe(cells(data, j)));
                    }
                },
            );
            Ok(block)
        })?;
        let part = |index: usize| blocks.iter().flatten().map(|x| x[index]).collect();
        let scaling = Self {
            center: part(1),
            scale: part(2),
        };
        Ok((scaling, part(0)))
    }

    /// Writes `weight` times the standardized `data` to `out`, with 0 for a missing cell.
    /// `data` holds the variables from `first` on. Returns whether any cell was missing.
    pub fn apply(
        &self,
        data: MatRef<f64>,
        first: usize,
        weight: f64,
        mut out: MatMut<f64>,
    ) -> bool {
        vectorized(
            #[inline(always)]
            || {
                let mut missing = false;
                for j in 0..data.ncols() {
                    let (center, scale) = (self.center[first + j], self.scale[first + j]);
                    let unit = if scale > 0.0 { weight / scale } else { 0.0 };
                    for (z, &x) in cells_mut(&mut out, j).iter_mut().zip(cells(data, j)) {
                        missing |= x.is_nan();
                        *z = or_zero((x - center) * unit);
                    }
                }
                missing
            },
        )
    }
}

/// The rows in a block that is standardized at once: enough for fast products, within the cache.
pub fn block_rows(items: usize) -> usize {
    (32_768 / items).clamp(128, 512)
}

/// Calls `work` on successive blocks of rows with the first row's position, the raw block, the
/// standardized one, and whether a cell is missing.
pub fn for_blocks(
    data: MatRef<f64>,
    scaling: &Scaling,
    exec: Exec,
    mut work: impl FnMut(usize, MatRef<f64>, MatMut<f64>, bool) -> Result<()>,
) -> Result<()> {
    let (rows, items) = data.shape();
    let height = block_rows(items).min(rows).max(1);
    let mut buffer = Mat::zeros(height, items);
    for first in (0..rows).step_by(height) {
        exec.check()?;
        let raw = data.subrows(first, height.min(rows - first));
        let mut block = buffer.subrows_mut(0, raw.nrows());
        let missing = scaling.apply(raw, 0, 1.0, block.as_mut());
        work(first, raw, block, missing)?;
    }
    Ok(())
}

/// Whether each row has an observed cell.
pub fn observed_rows(data: MatRef<f64>) -> Vec<bool> {
    let mut seen = vec![false; data.nrows()];
    for j in 0..data.ncols() {
        for (seen, x) in seen.iter_mut().zip(cells(data, j)) {
            *seen |= !x.is_nan();
        }
        if !seen.contains(&false) {
            break;
        }
    }
    seen
}
