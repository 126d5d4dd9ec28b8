//! The one way from rows, or from a given matrix, to S.

use faer::{Mat, MatMut, MatRef};

use super::Covariance;
use crate::data::holes::observed_rows;
use crate::data::scaling::{Scaling, for_blocks};
use crate::error::require_memory;
use crate::num::blocks::{
    PARALLEL_CELLS, add_cross_products, block_width, col_panels, row_groups, sum_in_order,
};
use crate::num::dense::{cells, cells_mut, mirror_lower};
use crate::num::simd::{dot, keep_if, sum_by, vectorize};
use crate::{Exec, Result};

/// Where to add up the covariances of missing cells about the values that fill them.
pub enum Unseen<'a> {
    Ignored,
    Variances(&'a mut [f64]),
    /// The lower triangle of a J x J matrix.
    Covariances(&'a mut Mat<f64>),
}

/// Takes a raw block of rows, and fills the missing cells of its standardized copy.
type Fill<'a> = &'a (dyn Fn(MatRef<f64>, MatMut<f64>, Unseen) -> Result<()> + Sync);

impl Covariance {
    /// From the lower triangle of covariances. Also returns the standard deviations.
    pub fn of_matrix(mut s: Mat<f64>) -> (Self, Vec<f64>) {
        let deviations: Vec<f64> = (0..s.nrows()).map(|j| s[(j, j)].max(0.0).sqrt()).collect();
        let unit = |&deviation: &f64| keep_if(deviation > 0.0, deviation.recip());
        let units: Vec<f64> = deviations.iter().map(unit).collect();
        for j in 0..s.ncols() {
            for (cell, unit) in s.col_as_slice_mut(j).iter_mut().zip(&units).skip(j) {
                *cell = *cell * unit * units[j];
            }
        }
        mirror_lower(s.as_mut());
        (Self::new(s, vec![], &deviations), deviations)
    }

    /// With each missing cell at its variable's mean. `counts` are those of the observed cells.
    pub fn of_rows(
        data: MatRef<f64>,
        scaling: &Scaling,
        counts: &[f64],
        exec: Exec,
    ) -> Result<Self> {
        let (rows, items) = data.shape();
        let side = rows.min(items);
        require_memory(side * items + 3 * side * side)?;
        if items <= rows {
            let mut sums = cross_products(data, scaling, None, exec)?;
            sums.truncate(items, items);
            return Ok(Self::of_matrix(sums).0);
        }
        let mut z = Mat::zeros(rows, items);
        exec.map(
            col_panels(z.as_mut(), block_width(rows)),
            |(first, mut panel)| {
                vectorize!(for k in 0..panel.ncols() {
                    let (j, out) = (first + k, cells_mut(&mut panel, k));
                    scaling.standardize(j, cells(data, j), counts[j].sqrt().recip(), out);
                });
                Ok(())
            },
        )?;
        Ok(Self::new(z, vec![], &scaling.scale))
    }

    /// From `n` rows whose missing cells are filled. Also returns the means and standard deviations
    /// of the filled rows, in the units of `scaling`.
    pub fn of_filled_rows(
        data: MatRef<f64>,
        scaling: &Scaling,
        n: f64,
        fill: Fill,
        exec: Exec,
    ) -> Result<(Self, Scaling)> {
        let (rows, items) = data.shape();
        if items <= rows {
            let sums = cross_products(data, scaling, Some(fill), exec)?;
            let center: Vec<f64> = sums.col(items).iter().map(|sum| sum / n).collect();
            let centred = |j: usize, k: usize| sums[(j, k)] / n - center[j] * center[k];
            let (covariance, scale) = Self::of_matrix(Mat::from_fn(items, items, centred));
            return Ok((covariance, Scaling { center, scale }));
        }
        let mut z = Mat::zeros(rows, items);
        let [mut center, mut scale, mut unseen] = [(); 3].map(|()| vec![0.0; items]);
        scaling.apply(data, z.as_mut());
        fill(data, z.as_mut(), Unseen::Variances(&mut unseen))?;
        let counted = observed_rows(data);
        for j in (0..items).filter(|&j| scaling.scale[j] > 0.0) {
            let column = z.col_as_slice_mut(j);
            center[j] = sum_by(column, |x| x) / n;
            for (x, &counts) in column.iter_mut().zip(&counted) {
                *x -= keep_if(counts, center[j]);
            }
            let squares = dot(column, column) + unseen[j];
            column.iter_mut().for_each(|x| *x *= squares.sqrt().recip());
            (scale[j], unseen[j]) = ((squares / n).sqrt(), unseen[j] / squares);
        }
        Ok((Self::new(z, unseen, &scale), Scaling { center, scale }))
    }
}

/// The lower triangle of the standardized rows' cross-products. A further column holds their sums,
/// which are zero unless cells are filled.
fn cross_products(
    data: MatRef<f64>,
    scaling: &Scaling,
    fill: Option<Fill>,
    exec: Exec,
) -> Result<Mat<f64>> {
    let items = data.ncols();
    let exec = exec.parallel_if(fill.is_some() || data.nrows() * items > PARALLEL_CELLS);
    let parts = exec.map(row_groups(data), |group| {
        let mut sums = Mat::zeros(items, items + 1);
        for_blocks(group, scaling, exec, |_, raw, mut block, _| {
            if let Some(fill) = fill {
                fill(raw, block.as_mut(), Unseen::Covariances(&mut sums))?;
                for j in 0..items {
                    sums[(j, items)] += sum_by(cells(block.as_ref(), j), |x| x);
                }
            }
            add_cross_products(sums.subcols_mut(0, items), block.as_ref(), exec)
        })?;
        Ok(sums)
    })?;
    Ok(sum_in_order(parts))
}
