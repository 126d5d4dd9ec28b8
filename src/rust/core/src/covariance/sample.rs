//! The data, compressed once to what the estimators need: products with S.

use faer::{Mat, MatMut, MatRef};

use crate::data::scaling::{PARALLEL_CELLS, Scaling, cells, cells_mut, for_blocks, observed_rows};
use crate::error::require_memory;
use crate::num::blocks::{
    Panels, add_cross_products, block_width, row_groups, row_product, sum_in_order,
};
use crate::num::dense::{mirror_lower, product_into};
use crate::num::simd::{add_scaled, vectorized};
use crate::{Error, Exec, Result};

#[derive(Clone)]
pub(crate) enum Moments {
    /// S itself, when N >= J: an iteration then does not depend on N.
    Correlations(Mat<f64>),
    /// S = Z'Z + diag(unseen), when J > N. `unseen` is the variance that missing cells hide, and is
    /// empty for complete data.
    Rows { z: Mat<f64>, unseen: Vec<f64> },
}

#[derive(Clone)]
pub struct Sample {
    pub(crate) moments: Moments,
    pub scaling: Scaling,
    /// The number of observations.
    pub n: f64,
    /// The number of observations of each variable.
    pub counts: Vec<f64>,
}

impl Sample {
    /// Standardizes and compresses raw data, using every observed cell; NaN marks a missing one.
    ///
    /// `copies` is the number of imputed data sets stacked in `data`, usually 1. Missing cells are
    /// handled under a model with at least `factors` factors.
    pub fn from_data(data: MatRef<f64>, copies: usize, factors: usize, exec: Exec) -> Result<Self> {
        let mut sample = Self::mean_filled(data, exec)?;
        if !sample.is_complete() {
            sample = crate::moments::em::complete(sample, data, factors, exec)?;
        }
        sample.n /= copies as f64;
        sample
            .counts
            .iter_mut()
            .for_each(|count| *count /= copies as f64);
        Ok(sample)
    }

    /// As [`Self::from_data`], with each missing cell at its variable's mean. That shrinks the
    /// correlations, so it suits only a start or a comparison with noise treated alike.
    pub fn mean_filled(data: MatRef<f64>, exec: Exec) -> Result<Self> {
        let (rows, items) = data.shape();
        let side = rows.min(items);
        require_memory(side * items + 3 * side * side + 8 * items)?;
        let (scaling, counts) = Scaling::of(data, exec)?;
        let n = if counts.contains(&(rows as f64)) {
            rows
        } else {
            observed_rows(data).iter().filter(|&&seen| seen).count()
        };
        let moments = if items <= rows {
            Moments::Correlations(correlations(data, &scaling, exec)?)
        } else {
            let mut z = Mat::zeros(rows, items);
            let panels = z.as_mut().into_col_panels(block_width(rows));
            exec.map(panels, |(first, mut panel)| {
                for j in 0..panel.ncols() {
                    let weight = counts[first + j].sqrt().recip();
                    let raw = data.subcols(first + j, 1);
                    scaling.apply(raw, first + j, weight, panel.as_mut().subcols_mut(j, 1));
                }
                Ok(())
            })?;
            Moments::Rows { z, unseen: vec![] }
        };
        Ok(Self {
            moments,
            scaling,
            n: n as f64,
            counts,
        })
    }

    /// From the covariances or correlations of `n` observations.
    pub fn from_covariance(covariance: MatRef<f64>, n: f64) -> Result<Self> {
        let items = covariance.nrows();
        require_memory(4 * items * items)?;
        let mut s = covariance.to_owned();
        let scaling = Scaling {
            center: vec![0.0; items],
            scale: to_correlations(&mut s),
        };
        Ok(Self {
            moments: Moments::Correlations(s),
            scaling,
            n,
            counts: vec![n; items],
        })
    }

    pub fn into_scaling(self) -> Scaling {
        self.scaling
    }

    pub fn items(&self) -> usize {
        self.counts.len()
    }

    pub fn is_complete(&self) -> bool {
        self.counts.iter().all(|&count| count == self.n)
    }

    /// The diagonal of S: 1, or 0 for a constant variable.
    #[inline(always)]
    pub fn variance(&self, item: usize) -> f64 {
        f64::from(self.scaling.scale[item] > 0.0)
    }

    pub fn total_variance(&self) -> f64 {
        (0..self.items()).map(|j| self.variance(j)).sum()
    }

    /// The rows of the stored matrix: a product with S costs about this much per loading.
    pub(crate) fn depth(&self) -> usize {
        self.stored().nrows()
    }

    pub(crate) fn stored(&self) -> &Mat<f64> {
        match &self.moments {
            Moments::Correlations(stored) | Moments::Rows { z: stored, .. } => stored,
        }
    }

    /// `out = S x`.
    pub fn times(&self, x: MatRef<f64>, mut out: MatMut<f64>, exec: Exec) -> Result<()> {
        let exec = exec.parallel_if(self.depth() * self.items() > 4 * PARALLEL_CELLS);
        let (z, unseen) = match &self.moments {
            Moments::Correlations(s) if self.items() < 1000 => {
                sparse_product(s.as_ref(), x, out);
                return Ok(());
            }
            Moments::Correlations(s) => {
                let panels = out.into_row_panels(self.items().div_ceil(4));
                exec.map(panels, |(first, panel)| {
                    sparse_product(s.subrows(first, panel.nrows()), x, panel);
                    Ok(())
                })?;
                return Ok(());
            }
            Moments::Rows { z, unseen } => (z, unseen),
        };
        let inner = row_product(z.as_ref(), x, exec)?;
        let panels = out.as_mut().into_row_panels(block_width(z.nrows()));
        exec.map(panels, |(first, panel)| {
            let block = z.subcols(first, panel.nrows());
            product_into(panel, block.transpose(), inner.as_ref());
            Ok(())
        })?;
        for q in 0..x.ncols() {
            for ((out, x), unseen) in cells_mut(&mut out, q)
                .iter_mut()
                .zip(cells(x, q))
                .zip(unseen)
            {
                *out += unseen * x;
            }
        }
        Ok(())
    }

    pub(crate) fn rank_error(&self, factors: usize) -> Error {
        match self.eigenvalues(Exec::DIRECT) {
            Ok(values) => Error::Rank {
                factors,
                rank: super::components::rank(&values).min(factors - 1),
            },
            Err(error) => error,
        }
    }
}

/// `out = s * x`, skipping the zeros of `x` when they are most of it.
fn sparse_product(s: MatRef<f64>, x: MatRef<f64>, mut out: MatMut<f64>) {
    let (items, factors) = x.shape();
    let nonzero = |q| cells(x, q).iter().filter(|&&p| p != 0.0).count();
    if items < 48 || 3 * (0..factors).map(nonzero).sum::<usize>() > items * factors {
        return product_into(out, s, x);
    }
    out.fill(0.0);
    vectorized(
        #[inline(always)]
        || {
            for q in 0..factors {
                let sum = cells_mut(&mut out, q);
                for (j, &p) in cells(x, q).iter().enumerate() {
                    if p != 0.0 {
                        add_scaled(sum, p, cells(s, j));
                    }
                }
            }
        },
    );
}

fn correlations(data: MatRef<f64>, scaling: &Scaling, exec: Exec) -> Result<Mat<f64>> {
    let items = data.ncols();
    let exec = exec.parallel_if(data.nrows() * items > PARALLEL_CELLS);
    let parts = exec.map(row_groups(data), |group| {
        let mut sum = Mat::zeros(items, items);
        for_blocks(group, scaling, exec, |_, _, block, _| {
            add_cross_products(sum.as_mut(), block.as_ref(), exec)
        })?;
        Ok(sum)
    })?;
    let mut s = sum_in_order(parts);
    to_correlations(&mut s);
    Ok(s)
}

/// Turns the lower triangle of covariances into a whole correlation matrix, and returns the
/// standard deviations.
pub(crate) fn to_correlations(s: &mut Mat<f64>) -> Vec<f64> {
    let deviations: Vec<f64> = (0..s.nrows()).map(|j| s[(j, j)].max(0.0).sqrt()).collect();
    let unit = |&deviation: &f64| {
        if deviation > 0.0 {
            1.0 / deviation
        } else {
            0.0
        }
    };
    let units: Vec<f64> = deviations.iter().map(unit).collect();
    for j in 0..s.ncols() {
        for (cell, unit) in s.col_as_slice_mut(j).iter_mut().zip(&units).skip(j) {
            *cell = *cell * unit * units[j];
        }
    }
    mirror_lower(s.as_mut());
    deviations
}
