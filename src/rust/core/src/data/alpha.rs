//! Cronbach's alpha of a keyed scale, without the items' covariance matrix.
//!
//! With k items of mean variance v and mean covariance c, alpha = k c / (v + (k - 1) c). A row's
//! products over all pairs of items sum to (sum x)^2 - sum x^2, so c takes one pass. With missing
//! cells, c is the mean product over all observed pairs.

use super::scaling::Scaling;
use super::screen::{Column, holes};
use crate::num::simd::{add_scaled, dot};

/// Alpha of the raw and of the standardized items. A negative scale reverses an item.
pub fn keyed(columns: &[Column], rows: usize, scaling: &Scaling) -> [f64; 2] {
    // Raw items are measured in units of the largest spread, so that no square underflows.
    let unit = (scaling.scale.iter()).fold(0.0, |unit: f64, scale| unit.max(scale.abs()));
    let (mut raw, mut standard, mut z) = (vec![0.0; rows], vec![0.0; rows], vec![0.0; rows]);
    let (mut raw_squares, mut squares, mut raw_variance) = (0.0, 0.0, 0.0);
    for (j, column) in columns.iter().enumerate() {
        scaling.standardize(j, &column.to_reals(), 1.0, &mut z);
        let (size, own_squares) = (scaling.scale[j].abs() / unit, dot(&z, &z));
        add_scaled(&mut raw, size, &z);
        add_scaled(&mut standard, 1.0, &z);
        squares += own_squares;
        raw_squares += size * size * own_squares;
        raw_variance += size * size;
    }
    let k = columns.len() as f64;
    let counts = holes(columns, rows).observed();
    let pairs = counts.iter().map(|n| n * n - n).sum::<usize>() as f64;
    let alpha = |sums: &[f64], squares: f64, variance: f64| {
        let covariance = (dot(sums, sums) - squares) / pairs;
        k * covariance / (variance + (k - 1.0) * covariance)
    };
    let of_raw = alpha(&raw, raw_squares, raw_variance / k);
    [of_raw, alpha(&standard, squares, 1.0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reversed_copy_in_other_units_is_perfectly_reliable_when_standardized() {
        let columns = [Column::Reals(&[1.0, 3.0]), Column::Reals(&[2.0, -2.0])];
        let (center, scale) = (vec![2.0, 0.0], vec![1.0, -2.0]);
        let [raw, standard] = keyed(&columns, 2, &Scaling { center, scale });
        // 2 (1 - (1 + 4) / 9)
        assert!((raw - 8.0 / 9.0).abs() < 1e-14 && (standard - 1.0).abs() < 1e-14);
    }
}
