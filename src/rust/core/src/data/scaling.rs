//! Means and standard deviations, and standardized blocks of rows. NaN marks a missing cell.

use faer::{Mat, MatMut, MatRef};

use crate::error::out_of_range;
use crate::num::blocks::{PARALLEL_CELLS, row_blocks};
use crate::num::dense::{cells, cells_mut};
use crate::num::simd::{keep_if, sum_by, vectorize};
use crate::{Exec, Result};

/// Beyond these standard deviations, a difference of two values or its reciprocal can overflow.
const SCALES: std::ops::Range<f64> = 1e-304..1e304;

/// Column means, and standard deviations with divisor N. A constant column has scale 0.
#[derive(Clone, Debug)]
pub struct Scaling {
    pub center: Vec<f64>,
    pub scale: Vec<f64>,
}

#[inline(always)]
fn or_zero(x: f64) -> f64 {
    if x.is_nan() { 0.0 } else { x }
}

/// The count, mean and standard deviation of the observed cells. Shifting by one of them and
/// dividing by the spread keeps every digit for values near 1e9 or 1e-200.
#[inline(always)]
pub fn summarize(column: &[f64]) -> [f64; 3] {
    let Some(&first) = column.iter().find(|x| !x.is_nan()) else {
        return [0.0; 3];
    };
    let count = sum_by(column, |x| f64::from(!x.is_nan()));
    let spread = sum_by(column, |x| or_zero(x - first).abs()) / count;
    if !spread.is_normal() {
        return [count, first, spread];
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
            vectorize!({
                for j in first..items.min(first + width) {
                    block.push(summarize(cells(data, j)));
                }
            });
            Ok(block)
        })?;
        let part = |index: usize| blocks.iter().flatten().map(|x| x[index]).collect();
        let (center, scale): (_, Vec<f64>) = (part(1), part(2));
        if !scale.iter().all(|x| *x == 0.0 || SCALES.contains(x)) {
            return Err(out_of_range());
        }
        Ok((Self { center, scale }, part(0)))
    }

    /// Writes the standardized `data` to `out`, with 0 for a missing cell. Returns whether any was.
    pub fn apply(&self, data: MatRef<f64>, mut out: MatMut<f64>) -> bool {
        let mut missing = false;
        vectorize!(for j in 0..data.ncols() {
            missing |= self.standardize(j, cells(data, j), 1.0, cells_mut(&mut out, j));
        });
        missing
    }

    /// The same for the one variable `item`, times `weight`.
    #[inline(always)]
    pub fn standardize(&self, item: usize, column: &[f64], weight: f64, out: &mut [f64]) -> bool {
        let (center, scale) = (self.center[item], self.scale[item]);
        let (unit, mut missing) = (keep_if(scale != 0.0, weight / scale), false);
        for (z, &x) in out.iter_mut().zip(column) {
            missing |= x.is_nan();
            *z = or_zero((x - center) * unit);
        }
        missing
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
    for (first, raw) in row_blocks(data, height) {
        exec.check()?;
        let mut block = buffer.subrows_mut(0, raw.nrows());
        let missing = scaling.apply(raw, block.as_mut());
        work(first, raw, block, missing)?;
    }
    Ok(())
}
