//! Ranks and quantiles.

/// The positions up to `count`, from the largest `size` down.
pub fn descending(count: usize, size: impl Fn(usize) -> f64) -> Vec<usize> {
    let sizes: Vec<f64> = (0..count).map(size).collect();
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    order
}

/// The last of the `candidates` with the largest `size`.
pub fn largest(
    candidates: impl Iterator<Item = usize>,
    size: impl Fn(usize) -> f64,
) -> Option<usize> {
    candidates.max_by(|&a, &b| size(a).total_cmp(&size(b)))
}

/// R's type 6, which a new draw exceeds with probability `1 - share`.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let count = sorted.len() as f64;
    let position = (share * (count + 1.0)).clamp(1.0, count) - 1.0;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + position.fract() * (above - below)
}

#[test]
fn quantiles_are_type_6() {
    let found = [0.1, 0.5, 0.625, 0.99].map(|share| quantile(&[1.0, 2.0, 4.0], share));
    assert_eq!(found, [1.0, 2.0, 3.0, 4.0]);
}
