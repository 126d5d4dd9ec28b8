//! Eigenvalues of the correlations of pure noise, without making any data.
//!
//! A Wishart matrix has the eigenvalues of a tridiagonal one made of 2p - 1 chi-squares (Dumitriu
//! and Edelman, 2002). Standardizing, and missing cells, change the mean, spread and skew of the
//! eigenvalues, so each draw is given the known values of those three.

use rand::RngExt;
use rand_distr::ChiSquared;

use crate::error::require_memory;
use crate::num::blocks::PARALLEL_CELLS;
use crate::num::simd::vectorize;
use crate::rng::{Purpose, Rng, stream};
use crate::{Exec, Result};

/// The draws that are searched side by side, in vector registers.
const LANES: usize = 16;
/// The bisections that find an eigenvalue to six digits, far more than the draws agree to.
const HALVINGS: usize = 22;

/// The law of a random symmetric matrix's eigenvalues.
#[derive(Clone, Copy)]
pub struct Noise {
    order: usize,
    /// The degrees of freedom of a correlation matrix of this order that has the same skew.
    freedom: f64,
    mean: f64,
    /// The expected sum of the eigenvalues' squared deviations, and the variance of that sum.
    squares: f64,
    squares_variance: f64,
    /// The variance of a cell over that for complete data.
    pub inflation: f64,
}

impl Noise {
    /// For the correlations of `n` complete rows. The moments are exact (Schott, 2005).
    pub fn of_correlations(items: usize, n: f64) -> Self {
        let (pairs, freedom) = ((items * (items - 1)) as f64, n - 1.0);
        Self {
            order: items,
            freedom,
            mean: 1.0,
            squares: pairs / freedom,
            squares_variance: 4.0 * pairs * (freedom - 1.0) / (freedom.powi(2) * (freedom + 2.0)),
            inflation: 1.0,
        }
    }

    /// The same for the eigenvalues that can be nonzero, which are n - 1 when the data are wide.
    pub fn of_nonzero(items: usize, n: f64) -> Self {
        let all = Self::of_correlations(items, n);
        let (items, rank) = (items as f64, n - 1.0);
        if items <= rank {
            return all;
        }
        Self {
            order: rank as usize,
            freedom: items,
            mean: items / rank,
            squares: items * (rank - 1.0) / rank,
            ..all
        }
    }

    /// For wide data with this `rank`, which may be less than their rows allow.
    pub fn of_rank(self, items: f64, rank: usize) -> Self {
        if rank >= self.order {
            return self;
        }
        let (mean, share) = (self.inflation, self.freedom / items);
        Self::of_nonzero(items as usize, rank as f64 + 1.0).inflated(mean, mean * mean, share)
    }

    /// For cells whose variances are multiples of the complete data's, with this mean and this
    /// mean square, and which rest on a `share` of the degrees of freedom.
    pub fn inflated(self, mean: f64, mean_square: f64, share: f64) -> Self {
        Self {
            freedom: self.freedom * share,
            squares: self.squares * mean,
            squares_variance: self.squares_variance * mean_square,
            inflation: mean,
            ..self
        }
    }

    pub fn draw(&self, count: usize, seed: u64, exec: Exec) -> Result<Draws> {
        require_memory((count + LANES) * (2 * self.order + 8))?;
        let exec = exec.parallel_if(worth_threads(count, self.order));
        let batches = exec.map(0..count.div_ceil(LANES), |task| {
            Ok(self.batch(&mut stream(seed, Purpose::NullData, 1 + task)))
        })?;

        // A draw's skew goes with its spread, so the new spreads keep the order of the old.
        let mut rng = stream(seed, Purpose::NullData, 0);
        let freedom = 2.0 * self.squares.powi(2) / self.squares_variance;
        let spread = |_| (self.squares * chi_square(&mut rng, freedom) / freedom).sqrt();
        let mut sorted: Vec<f64> = (0..count).map(spread).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let own = |&draw: &usize| batches[draw / LANES].spread[draw % LANES];
        let mut ranked: Vec<usize> = (0..count).collect();
        ranked.sort_by(|a, b| own(a).total_cmp(&own(b)));
        let mut spreads = vec![0.0; count];
        for (draw, spread) in ranked.into_iter().zip(sorted) {
            spreads[draw] = spread;
        }
        Ok(Draws {
            batches,
            spreads,
            mean: self.mean,
        })
    }

    fn batch(&self, rng: &mut Rng) -> Batch {
        let order = self.order as f64;
        // A free diagonal adds to the third moment what these extra degrees of freedom take away.
        let freedom = (self.freedom * (order + 4.0).powi(2) / (order * (order + 2.0))).max(2.0);
        let (size, long) = (order.min(freedom) as usize, order.max(freedom));
        let mut batch = Batch {
            rows: vec![[[0.0; LANES]; 2]; size],
            spread: [0.0; LANES],
        };
        for lane in 0..LANES {
            // T = B B' for a lower bidiagonal B, whose squared cells are the chi-squares.
            let (mut previous, mut trace) = (0.0, 0.0);
            for (i, [diagonal, coupling]) in batch.rows.iter_mut().enumerate() {
                let own = chi_square(rng, long - i as f64);
                let left = match i {
                    0 => 0.0,
                    _ => chi_square(rng, (size - i) as f64),
                };
                (diagonal[lane], coupling[lane]) = (own + left, previous * left);
                (previous, trace) = (own, trace + own + left);
            }
            let mean = trace / order;
            let cells = |[diagonal, coupling]: &[[f64; LANES]; 2]| {
                (diagonal[lane] - mean).powi(2) + 2.0 * coupling[lane]
            };
            let zeros = order - size as f64;
            let squares = batch.rows.iter().map(cells).sum::<f64>() + zeros * mean * mean;
            for [diagonal, coupling] in &mut batch.rows {
                diagonal[lane] = (diagonal[lane] - mean) / squares.sqrt();
                coupling[lane] /= squares;
            }
            batch.spread[lane] = squares.sqrt() / mean;
        }
        batch
    }
}

fn chi_square(rng: &mut Rng, freedom: f64) -> f64 {
    rng.sample(ChiSquared::new(freedom).expect("the degrees of freedom are positive"))
}

/// Each row of each draw is passed over many times, so a fifth of the usual cells suffice.
fn worth_threads(count: usize, order: usize) -> bool {
    5 * count * order > PARALLEL_CELLS
}

/// Tridiagonal matrices, centred and scaled so that their eigenvalues lie between -1 and 1.
struct Batch {
    /// Each row's diagonal cell, and the square of the cell to its left.
    rows: Vec<[[f64; LANES]; 2]>,
    /// The spread of the eigenvalues before scaling, over their mean.
    spread: [f64; LANES],
}

impl Batch {
    /// Eigenvalue `k` from the top, by bisection: the positive pivots of T - xI count those above x.
    #[inline(always)]
    fn eigenvalue(&self, k: usize) -> [f64; LANES] {
        let (mut x, mut step) = ([0.0; LANES], 0.5);
        for _ in 0..HALVINGS {
            let (mut pivot, mut above) = ([1.0; LANES], [0.0; LANES]);
            for [diagonal, coupling] in &self.rows {
                for lane in 0..LANES {
                    pivot[lane] = diagonal[lane] - x[lane] - coupling[lane] / pivot[lane];
                    above[lane] += if pivot[lane] >= 0.0 { 1.0 } else { 0.0 };
                }
            }
            for (x, above) in x.iter_mut().zip(above) {
                *x += if above > k as f64 { step } else { -step };
            }
            step *= 0.5;
        }
        x
    }
}

/// Noise matrices whose eigenvalues are found on demand, since only the first few matter.
pub struct Draws {
    batches: Vec<Batch>,
    spreads: Vec<f64>,
    mean: f64,
}

impl Draws {
    /// The number of eigenvalues in each draw.
    pub fn size(&self) -> usize {
        self.batches[0].rows.len()
    }

    /// Eigenvalue `k` from the top, in each draw.
    pub fn eigenvalues(&self, k: usize, exec: Exec) -> Result<Vec<f64>> {
        let exec = exec.parallel_if(worth_threads(self.spreads.len(), self.size()));
        let found = exec.map(&self.batches, |batch| Ok(vectorize!(batch.eigenvalue(k))))?;
        let scaled = found.iter().flatten().zip(&self.spreads);
        Ok(scaled.map(|(x, spread)| self.mean + spread * x).collect())
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::num::dense::Eigen;

    #[test]
    fn bisection_finds_every_eigenvalue() {
        let batch = Noise::of_nonzero(12, 30.0).batch(&mut stream(1, Purpose::NullData, 0));
        for lane in 0..LANES {
            let dense = Mat::from_fn(12, 12, |i, j| match i.checked_sub(j) {
                Some(0) => batch.rows[i][0][lane],
                Some(1) => batch.rows[i][1][lane].sqrt(),
                _ => 0.0,
            });
            let values = Eigen::new(dense.as_ref()).unwrap().values;
            assert!((values.iter().map(|x| x * x).sum::<f64>() - 1.0).abs() < 1e-12);
            for (k, value) in values.iter().enumerate() {
                assert!((batch.eigenvalue(k)[lane] - value).abs() < 1e-6);
            }
        }
    }
}
