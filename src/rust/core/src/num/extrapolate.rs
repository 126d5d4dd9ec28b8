//! Speeds up a slowly converging iteration by stepping further along its last move.

use faer::Mat;

use super::simd::{sum_pairs, vectorized};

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
    pub fn propose(
        &mut self,
        input: &mut Mat<f64>,
        output: &Mat<f64>,
        previous: &Mat<f64>,
    ) -> bool {
        vectorized(
            #[inline(always)]
            || {
                let (mut along, mut length) = (0.0, 0.0);
                for q in 0..input.ncols() {
                    let (new, old) = (input.col_as_slice_mut(q), self.residual.col_as_slice(q));
                    for (x, y) in new.iter_mut().zip(output.col_as_slice(q)) {
                        *x = y - *x;
                    }
                    along += sum_pairs(new, old, |new, old| new * (old - new));
                    length += sum_pairs(new, old, |new, old| (old - new) * (old - new));
                }
                std::mem::swap(input, &mut self.residual);
                let shrinking = self.known && along > 0.0;
                let step = if shrinking {
                    (along / length).min(10.0)
                } else {
                    0.0
                };
                self.known = true;
                for q in 0..input.ncols() {
                    let moves = output.col_as_slice(q).iter().zip(previous.col_as_slice(q));
                    for (x, (&new, old)) in input.col_as_slice_mut(q).iter_mut().zip(moves) {
                        *x = if new == 0.0 {
                            0.0
                        } else {
                            new + step * (new - old)
                        };
                    }
                }
                step != 0.0
            },
        )
    }
}
