//! Cronbach's alpha of a keyed scale, without the items' covariance matrix.
//!
//! With k items of mean variance v and mean covariance c, alpha = k c / (v + (k - 1) c). A row's
//! products over all pairs of items sum to (sum x)^2 - sum x^2, so c takes one pass. With missing
//! cells, c is the mean product over all observed pairs.

use super::screen::Column;

/// Alpha of the raw and of the standardized items. A negative `scale` reverses an item.
pub fn keyed(columns: &[Column], rows: usize, center: &[f64], scale: &[f64]) -> [f64; 2] {
    // Raw items are measured in units of the largest spread, so that no square underflows.
    let unit = scale.iter().fold(0.0, |unit: f64, s| unit.max(s.abs()));
    let (mut raw, mut standard, mut counts) = (vec![0.0; rows], vec![0.0; rows], vec![0.0; rows]);
    let (mut raw_squares, mut squares, mut raw_variance) = (0.0, 0.0, 0.0);
    for ((column, &center), &scale) in columns.iter().zip(center).zip(scale) {
        let (inverse, size) = (scale.recip(), scale.abs() / unit);
        let mut own_squares = 0.0;
        let sums = raw.iter_mut().zip(&mut standard).zip(&mut counts);
        for (((raw, standard), count), &x) in sums.zip(column.to_reals().iter()) {
            let z = if x.is_nan() {
                0.0
            } else {
                (x - center) * inverse
            };
            *raw += size * z;
            *standard += z;
            *count += f64::from(!x.is_nan());
            own_squares += z * z;
        }
        squares += own_squares;
        raw_squares += size * size * own_squares;
        raw_variance += size * size;
    }
    let k = columns.len() as f64;
    let pairs: f64 = counts.iter().map(|count| count * (count - 1.0)).sum();
    let alpha = |sums: &[f64], squares: f64, variance: f64| {
        let covariance = (sums.iter().map(|sum| sum * sum).sum::<f64>() - squares) / pairs;
        k * covariance / (variance + (k - 1.0) * covariance)
    };
    [
        alpha(&raw, raw_squares, raw_variance / k),
        alpha(&standard, squares, 1.0),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reversed_copy_in_other_units_is_perfectly_reliable_when_standardized() {
        let columns = [Column::Reals(&[1.0, 3.0]), Column::Reals(&[2.0, -2.0])];
        let [raw, standard] = keyed(&columns, 2, &[2.0, 0.0], &[1.0, -2.0]);
        // 2 (1 - (1 + 4) / 9)
        assert!((raw - 8.0 / 9.0).abs() < 1e-14 && (standard - 1.0).abs() < 1e-14);
    }
}
