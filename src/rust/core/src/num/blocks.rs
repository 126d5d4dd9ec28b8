//! Large products, cut into tasks by the shape of the data alone.

use faer::{Mat, MatMut, MatRef};

use super::dense::{add_lower_gram, add_product, mirror_lower, product};
use crate::{Exec, Result};

/// Work on fewer cells than this takes less time than waking a thread for it.
pub const PARALLEL_CELLS: usize = 100_000;

/// The columns that one task takes of a wide matrix: enough for fast products, in whole vectors.
pub fn block_width(rows: usize) -> usize {
    (PARALLEL_CELLS / rows).max(64).next_multiple_of(8)
}

/// Cuts the rows into tasks, few enough that their J x J sums weigh little beside the data.
pub fn row_groups(data: MatRef<'_, f64>) -> impl Iterator<Item = MatRef<'_, f64>> {
    let (rows, items) = data.shape();
    let groups = (4 * rows * items / PARALLEL_CELLS)
        .min(rows / (4 * items))
        .clamp(1, 32);
    row_blocks(data, rows.div_ceil(1 << groups.ilog2())).map(|(_, group)| group)
}

/// Adds `x' x` to the lower triangle of `out`, a panel of columns per task.
pub fn add_cross_products(out: MatMut<f64>, x: MatRef<f64>, exec: Exec) -> Result<()> {
    // A multiple of the width of every product kernel.
    const PANEL: usize = 192;
    let exec = exec.parallel_if(x.ncols() > PANEL);
    exec.map(col_panels(out, PANEL), |(first, panel)| {
        let width = panel.ncols();
        let (diagonal, below) = panel.get_mut(first.., ..).split_at_row_mut(width);
        let own = x.subcols(first, width);
        add_lower_gram(diagonal, own);
        add_product(below, x.get(.., first + width..).transpose(), own, 1.0);
        Ok(())
    })?;
    Ok(())
}

/// Disjoint parts for tasks, each with its first column.
pub fn col_panels(mut x: MatMut<'_, f64>, width: usize) -> Vec<(usize, MatMut<'_, f64>)> {
    let mut panels = Vec::new();
    while x.ncols() > 0 {
        let cut = width.min(x.ncols());
        let (panel, rest) = x.split_at_col_mut(cut);
        panels.push((panels.len() * width, panel));
        x = rest;
    }
    panels
}

pub fn row_panels(
    x: MatMut<'_, f64>,
    height: usize,
) -> impl Iterator<Item = (usize, MatMut<'_, f64>)> {
    let panels = col_panels(x.transpose_mut(), height).into_iter();
    panels.map(|(first, panel)| (first, panel.transpose_mut()))
}

/// Successive blocks of rows, each with its first row.
pub fn row_blocks(
    x: MatRef<'_, f64>,
    height: usize,
) -> impl Iterator<Item = (usize, MatRef<'_, f64>)> {
    let block = move |first| (first, x.subrows(first, height.min(x.nrows() - first)));
    (0..x.nrows()).step_by(height).map(block)
}

/// `z z'`, which has the nonzero eigenvalues of `z' z`.
pub fn outer_product(z: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    // A task can be cancelled after this many columns.
    const STRETCH: usize = 1024;
    let (rows, items) = z.shape();
    // The tasks are few enough that their sums weigh little beside `z`.
    let width = block_width(rows).max(4 * rows).max(items.div_ceil(16));
    let parts = exec.map(row_blocks(z.transpose(), width), |(_, group)| {
        let mut sum = Mat::zeros(rows, rows);
        for (_, block) in row_blocks(group, STRETCH) {
            add_cross_products(sum.as_mut(), block, exec)?;
        }
        Ok(sum)
    })?;
    let mut sum = sum_in_order(parts);
    mirror_lower(sum.as_mut());
    Ok(sum)
}

/// `z * x`, summed over fixed blocks of variables.
pub fn row_product(z: MatRef<f64>, x: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    let parts = exec.map(row_blocks(x, block_width(z.nrows())), |(first, block)| {
        Ok(product(z.subcols(first, block.nrows()), block))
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
