//! The regression of one variable on a growing subset of the factors.

use super::dense::SINGULAR;
use super::simd::add_scaled;

/// A factor whose variance is below this is judged as if it had this much, so that one which is
/// nothing but rounding error counts as dependent.
const FAINT: f64 = 1e-3;

/// Gram-Schmidt on the factors' cross-products. `size` is passed to each call, so that callers who
/// know it as a constant get unrolled loops.
pub struct Subset {
    pub chosen: Vec<usize>,
    pub explained: f64,
    /// Row k: every factor's coordinate on the k-th orthonormal direction.
    directions: Vec<f64>,
    /// The variable's coordinates on those directions.
    coordinates: Vec<f64>,
    /// What the chosen factors leave of each factor's variance, and of its covariance with y.
    variance: Vec<f64>,
    covariance: Vec<f64>,
}

impl Subset {
    pub fn new(size: usize) -> Self {
        Self {
            chosen: Vec::with_capacity(size),
            explained: 0.0,
            directions: vec![0.0; size * size],
            coordinates: vec![0.0; size],
            variance: vec![0.0; size],
            covariance: vec![0.0; size],
        }
    }

    /// Starts from the subset of the factors that belong. `cross` holds the variable's covariances
    /// with all of them.
    #[inline(always)]
    pub fn start(
        &mut self,
        size: usize,
        gram: &[f64],
        cross: &[f64],
        belongs: impl Fn(usize) -> bool,
    ) {
        self.chosen.clear();
        self.explained = 0.0;
        self.covariance[..size].copy_from_slice(&cross[..size]);
        for (q, variance) in self.variance[..size].iter_mut().enumerate() {
            *variance = gram[q * (size + 1)];
        }
        for factor in 0..size {
            if belongs(factor) {
                self.add(size, gram, factor);
            }
        }
    }

    /// The variance that adding `factor` would explain, unless it is chosen or adds nothing new.
    #[inline(always)]
    pub fn gain(&self, size: usize, gram: &[f64], factor: usize) -> Option<f64> {
        let variance = self.variance[factor];
        let new = variance > SINGULAR * gram[factor * (size + 1)].max(FAINT);
        new.then(|| self.covariance[factor].powi(2) / variance)
    }

    /// The factor whose gain has the most `worth`, and that gain. A negative worth rules it out.
    #[inline(always)]
    pub fn best(
        &self,
        size: usize,
        gram: &[f64],
        worth: impl Fn(usize, f64) -> f64,
    ) -> Option<(usize, f64)> {
        let (mut best, mut most) = (0, -1.0);
        for factor in 0..size {
            let gain = self.gain(size, gram, factor);
            let worth = gain.map_or(-1.0, |gain| worth(factor, gain));
            // A branch here would be mispredicted in nearly every row.
            best = best.max(usize::from(worth > most) * factor);
            most = if worth > most { worth } else { most };
        }
        let gain = self.gain(size, gram, best).filter(|_| most >= 0.0)?;
        Some((best, gain))
    }

    /// Adds `factor`, unless it adds nothing new.
    #[inline(always)]
    pub fn add(&mut self, size: usize, gram: &[f64], factor: usize) {
        let Some(gain) = self.gain(size, gram, factor) else {
            return;
        };
        let step = self.chosen.len();
        let (earlier, rest) = self.directions.split_at_mut(step * size);
        let direction = &mut rest[..size];
        direction.copy_from_slice(&gram[factor * size..][..size]);
        for other in earlier.chunks_exact(size) {
            add_scaled(direction, -other[factor], other);
        }
        let unit = self.variance[factor].sqrt().recip();
        let coordinate = self.covariance[factor] * unit;
        let (variance, covariance) = (&mut self.variance[..size], &mut self.covariance[..size]);
        for q in 0..size {
            direction[q] *= unit;
            variance[q] -= direction[q] * direction[q];
            covariance[q] -= direction[q] * coordinate;
        }
        variance[factor] = 0.0;
        self.coordinates[step] = coordinate;
        self.explained += gain;
        self.chosen.push(factor);
    }

    /// Writes the coefficients, with zeros for the factors that are not chosen.
    #[inline(always)]
    pub fn coefficients(&self, size: usize, out: &mut [f64]) {
        let out = &mut out[..size];
        out.fill(0.0);
        for (step, &factor) in self.chosen.iter().enumerate().rev() {
            let direction = &self.directions[step * size..][..size];
            let mut rest = self.coordinates[step];
            for &later in &self.chosen[step + 1..] {
                rest -= direction[later] * out[later];
            }
            out[factor] = rest / direction[factor];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::num::dense::gram;
    use crate::num::square::Square;
    use crate::rng::{Purpose, normal_matrix, stream};
    use faer::Mat;
    use faer::linalg::solvers::SolveLstsq;

    #[test]
    fn a_subset_gives_its_least_squares_fit() {
        let mut rng = stream(5, Purpose::Simulation, 0);
        let x = normal_matrix(&mut rng, 30, 5);
        let y = normal_matrix(&mut rng, 30, 1);
        let products = Square::copy_of(gram(x.as_ref()).as_ref());
        let cross = x.transpose() * &y;
        let mut subset = Subset::new(5);
        subset.start(5, &products.cells, cross.col_as_slice(0), |q| q == 3);
        let order = [3, 0, 4];
        for factor in [0, 3, 4] {
            subset.add(5, &products.cells, factor);
        }
        assert_eq!(subset.chosen, order);
        let design = Mat::from_fn(30, 3, |i, k| x[(i, order[k])]);
        let expected = design.qr().solve_lstsq(&y);
        let mut found = [0.0; 5];
        subset.coefficients(5, &mut found);
        assert!((0..3).all(|k| (found[order[k]] - expected[(k, 0)]).abs() < 1e-12));
        assert!((subset.explained - (design * expected).squared_norm_l2()).abs() < 1e-12);
    }
}
