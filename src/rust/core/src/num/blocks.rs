//! Large products, cut into tasks by the shape of the data alone.

use faer::{Mat, MatMut, MatRef};

use super::dense::{add_lower_gram, add_product, product};
use crate::data::scaling::PARALLEL_CELLS;
use crate::{Exec, Result};

/// The columns of Z that one task takes.
pub fn block_width(rows: usize) -> usize {
    (PARALLEL_CELLS / rows).max(64).next_multiple_of(8)
}

/// Cuts the rows into tasks, few enough that their J x J sums weigh little beside the data.
pub fn row_groups(data: MatRef<'_, f64>) -> impl Iterator<Item = MatRef<'_, f64>> {
    let (rows, items) = data.shape();
    let groups = (rows * items / 25_000).min(rows / (4 * items)).clamp(1, 32);
    let height = rows.div_ceil(1 << groups.ilog2());
    (0..rows)
        .step_by(height)
        .map(move |first| data.subrows(first, height.min(rows - first)))
}

/// Adds `x' x` to the lower triangle of `out`, a panel of columns per task.
pub fn add_cross_products(out: MatMut<f64>, x: MatRef<f64>, exec: Exec) -> Result<()> {
    const PANEL: usize = 192;
    let panels = out.into_col_panels(PANEL);
    exec.parallel_if(x.ncols() > PANEL)
        .map(panels, |(first, panel)| {
            let width = panel.ncols();
            let (diagonal, below) = panel.get_mut(first.., ..).split_at_row_mut(width);
            let own = x.subcols(first, width);
            add_lower_gram(diagonal, own);
            add_product(below, x.get(.., first + width..).transpose(), own, 1.0);
            Ok(())
        })?;
    Ok(())
}

/// Cutting a matrix into disjoint parts for tasks, each with its first position.
pub trait Panels: Sized {
    fn into_col_panels(self, width: usize) -> Vec<(usize, Self)>;
    fn into_row_panels(self, height: usize) -> Vec<(usize, Self)>;
}

impl Panels for MatMut<'_, f64> {
    fn into_col_panels(mut self, width: usize) -> Vec<(usize, Self)> {
        let mut panels = Vec::new();
        while self.ncols() > 0 {
            let cut = width.min(self.ncols());
            let (panel, rest) = self.split_at_col_mut(cut);
            panels.push((panels.len() * width, panel));
            self = rest;
        }
        panels
    }

    fn into_row_panels(self, height: usize) -> Vec<(usize, Self)> {
        let panels = self.transpose_mut().into_col_panels(height).into_iter();
        panels
            .map(|(first, panel)| (first, panel.transpose_mut()))
            .collect()
    }
}

/// `z * x`, summed over fixed blocks of variables.
pub fn row_product(z: MatRef<f64>, x: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    let width = block_width(z.nrows());
    let parts = exec.map((0..z.ncols()).step_by(width), |first| {
        let width = width.min(z.ncols() - first);
        Ok(product(z.subcols(first, width), x.subrows(first, width)))
    })?;
    Ok(sum_in_order(parts))
}

pub fn sum_in_order(parts: Vec<Mat<f64>>) -> Mat<f64> {
    let sum = parts.into_iter().reduce(|mut sum, part| {
        sum += part;
        sum
    });
    sum.expect("there is at least one task")
}
