//! The multivariate normal distribution of some variables, given the others.
//!
//! With precision `W` and mean zero, the set `m` given the rest `o` has covariance `W_mm^-1` and
//! mean `-W_mm^-1 W_mo x_o`. So a pattern of missing cells costs little more than `|m|^3`.

use faer::Mat;

use super::simd::dot;
use super::square::invert;

/// Its memory serves one missing set after another: they are so small and so many that
/// allocating would take most of the time.
pub struct Conditional<'a> {
    precision: &'a Mat<f64>,
    missing: &'a [usize],
    covariance: Vec<f64>,
    block: Vec<f64>,
    spare: Vec<f64>,
}

impl<'a> Conditional<'a> {
    pub fn new(precision: &'a Mat<f64>) -> Self {
        Self {
            precision,
            missing: &[],
            covariance: Vec::new(),
            block: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Turns to the set `missing`, and returns log det `W_mm`, unless that block is singular.
    pub fn set(&mut self, missing: &'a [usize]) -> Option<f64> {
        let size = missing.len();
        self.missing = missing;
        self.block.clear();
        for &j in missing {
            let column = self.precision.col_as_slice(j);
            self.block.extend(missing.iter().map(|&i| column[i]));
        }
        self.covariance.resize(size * size, 0.0);
        self.spare.resize(size * size, 0.0);
        let (log_determinant, full) =
            invert(size, &self.block, &mut self.covariance, &mut self.spare);
        full.then_some(log_determinant)
    }

    /// Each missing variable, with its column of the conditional covariance matrix.
    pub fn columns(&self) -> impl Iterator<Item = (&usize, &[f64])> {
        let columns = self.covariance.chunks_exact(self.missing.len().max(1));
        self.missing.iter().zip(columns)
    }

    /// Puts the conditional means in the missing places of `case`.
    pub fn fill(&mut self, case: &mut [f64]) {
        self.missing.iter().for_each(|&j| case[j] = 0.0);
        for (sum, &j) in self.spare.iter_mut().zip(self.missing) {
            *sum = dot(self.precision.col_as_slice(j), case);
        }
        for (&j, column) in self.columns() {
            case[j] = -dot(column, &self.spare);
        }
    }
}
