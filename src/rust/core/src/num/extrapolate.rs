//! Speeds up a slowly converging iteration by stepping further along its last move.

use faer::Mat;

use super::simd::{keep_if, squared_distance, sum_pairs, vectorize};

/// The longest step, in multiples of the last move. The rate is estimated too roughly for more.
const LONGEST: f64 = 10.0;

/// Parameters that lie in columns of equal length.
pub trait Columns {
    fn column(&self, k: usize) -> &[f64];
    fn column_mut(&mut self, k: usize) -> &mut [f64];
}

impl Columns for Mat<f64> {
    fn column(&self, k: usize) -> &[f64] {
        self.col_as_slice(k)
    }

    fn column_mut(&mut self, k: usize) -> &mut [f64] {
        self.col_as_slice_mut(k)
    }
}

/// Anderson's method with one step of memory. The caller checks each proposal against its
/// objective, and calls [`Self::reset`] when one fails.
pub struct Extrapolation {
    /// The last step's output less its input.
    residual: Mat<f64>,
    known: bool,
}

impl Extrapolation {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self {
            residual: Mat::zeros(rows, columns),
            known: false,
        }
    }

    pub fn reset(&mut self) {
        self.known = false;
    }

    /// A step took `input` to `output`, and the one before gave `previous`. Overwrites `input` with
    /// the next point to try, and returns whether that is anything but `output`.
    pub fn propose<T: Columns>(&mut self, input: &mut T, output: &T, previous: &T) -> bool {
        vectorize!({
            let (mut along, mut length) = (0.0, 0.0);
            for k in 0..self.residual.ncols() {
                let (new, old) = (input.column_mut(k), self.residual.column_mut(k));
                for (x, y) in new.iter_mut().zip(output.column(k)) {
                    *x = y - *x;
                }
                along += sum_pairs(new, old, |new, old| new * (old - new));
                length += squared_distance(old, new);
                old.copy_from_slice(new);
            }
            let step = keep_if(self.known && along > 0.0, (along / length).min(LONGEST));
            self.known = true;
            for k in 0..self.residual.ncols() {
                let moves = output.column(k).iter().zip(previous.column(k));
                for (x, (&new, old)) in input.column_mut(k).iter_mut().zip(moves) {
                    *x = keep_if(new != 0.0, new + step * (new - old));
                }
            }
            step != 0.0
        })
    }
}
