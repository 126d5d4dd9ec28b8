//! Matches the factors of two loading matrices, whose order and signs are arbitrary.

use faer::{Mat, MatRef};

use super::dense::product;

/// Each field has one entry per factor of the target.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The column of the loadings that plays this factor.
    pub order: Vec<usize>,
    /// -1 where that column points the other way, and otherwise 1.
    pub signs: Vec<f64>,
    /// Tucker's congruence after the change of sign. It is 0 if either column is empty.
    pub congruence: Vec<f64>,
}

impl Alignment {
    /// A matrix with a column per factor, such as loadings or scores, in the target's terms.
    pub fn columns(&self, x: MatRef<f64>) -> Mat<f64> {
        // Without the added zero, a reversed zero would print as -0.
        let cell = |i, q: usize| self.signs[q] * x[(i, self.order[q])] + 0.0;
        Mat::from_fn(x.nrows(), self.order.len(), cell)
    }

    /// The factors' correlations in the target's terms.
    pub fn correlations(&self, phi: MatRef<f64>) -> Mat<f64> {
        self.columns(self.columns(phi).transpose())
    }
}

/// The matching with the largest sum of absolute congruences. Both matrices have the same shape.
pub fn align(loadings: MatRef<f64>, target: MatRef<f64>) -> Alignment {
    assert_eq!(loadings.shape(), target.shape());
    let (target, loadings) = (unit_columns(target), unit_columns(loadings));
    let cosines = product(target.transpose(), loadings.as_ref());
    let order = assign(cosines.nrows(), |q, r| -cosines[(q, r)].abs());
    let matched = || order.iter().enumerate().map(|(q, &r)| cosines[(q, r)]);
    let sign = |cosine| if cosine < 0.0 { -1.0 } else { 1.0 };
    Alignment {
        signs: matched().map(sign).collect(),
        congruence: matched().map(|cosine| cosine.abs().min(1.0)).collect(),
        order,
    }
}

/// Columns of length 1, or of zeros where there is no direction.
fn unit_columns(x: MatRef<f64>) -> Mat<f64> {
    let norms: Vec<f64> = x.col_iter().map(|column| column.norm_l2()).collect();
    Mat::from_fn(x.nrows(), x.ncols(), |i, q| {
        let cell = x[(i, q)] / norms[q];
        if cell.is_finite() { cell } else { 0.0 }
    })
}

/// The column of each row in a cheapest assignment: the Hungarian method, in O(size^3).
///
/// Rows join one by one along a shortest augmenting path. The prices keep the reduced costs
/// nonnegative, and column `size` is the root of each path.
fn assign(size: usize, cost: impl Fn(usize, usize) -> f64) -> Vec<usize> {
    let mut row_price = vec![0.0; size];
    let mut column_price = vec![0.0; size + 1];
    let mut holder: Vec<Option<usize>> = vec![None; size + 1];
    for newcomer in 0..size {
        let mut slack = vec![f64::INFINITY; size];
        let mut previous = vec![size; size];
        let mut reached = vec![false; size + 1];
        let mut column = size;
        holder[size] = Some(newcomer);
        while let Some(row) = holder[column] {
            reached[column] = true;
            let mut nearest = size;
            for j in (0..size).filter(|&j| !reached[j]) {
                let reduced = cost(row, j) - row_price[row] - column_price[j];
                if reduced < slack[j] {
                    (slack[j], previous[j]) = (reduced, column);
                }
                if nearest == size || slack[j] < slack[nearest] {
                    nearest = j;
                }
            }
            let step = slack[nearest];
            for j in 0..=size {
                match holder[j].filter(|_| reached[j]) {
                    Some(held_by) => {
                        row_price[held_by] += step;
                        column_price[j] -= step;
                    }
                    None => slack[j] -= step,
                }
            }
            column = nearest;
        }
        while column != size {
            holder[column] = holder[previous[column]];
            column = previous[column];
        }
    }
    let mut order = vec![0; size];
    for (column, row) in holder[..size].iter().flatten().enumerate() {
        order[*row] = column;
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, normal_matrix, stream};

    fn cheapest(cost: MatRef<f64>, row: usize, free: &[usize]) -> f64 {
        let through = |&column: &usize| {
            let rest: Vec<usize> = free.iter().copied().filter(|&j| j != column).collect();
            cost[(row, column)] + cheapest(cost, row + 1, &rest)
        };
        free.iter().map(through).reduce(f64::min).unwrap_or(0.0)
    }

    #[test]
    fn assignments_match_an_exhaustive_search() {
        for task in 0..120 {
            let size = 1 + task % 6;
            let draws = normal_matrix(&mut stream(1, Purpose::Simulation, task), size, size);
            // Rounding makes ties.
            let cost = Mat::from_fn(size, size, |i, j| (3.0 * draws[(i, j)]).round());
            let mut order = assign(size, |i, j| cost[(i, j)]);
            let total: f64 = order.iter().enumerate().map(|(i, &j)| cost[(i, j)]).sum();
            order.sort_unstable();
            assert_eq!(order, (0..size).collect::<Vec<_>>());
            assert_eq!(total, cheapest(cost.as_ref(), 0, &order));
        }
    }

    #[test]
    fn shuffled_and_flipped_factors_are_restored() {
        let target = normal_matrix(&mut stream(2, Purpose::Simulation, 0), 40, 30);
        let shuffled = Mat::from_fn(40, 30, |i, q| {
            target[(i, (7 * q + 3) % 30)] * if q % 3 == 0 { -1.0 } else { 1.0 }
        });
        let alignment = align(shuffled.as_ref(), target.as_ref());
        assert_eq!(alignment.columns(shuffled.as_ref()), target);
        assert!(alignment.congruence.iter().all(|c| 1.0 - c < 1e-12));
    }

    #[test]
    fn an_empty_factor_has_no_congruence() {
        let target = faer::mat![[1.0, 0.0], [0.0, 1.0]];
        let loadings = faer::mat![[0.0, 0.0], [-2.0, 0.0]];
        let expected = Alignment {
            order: vec![1, 0],
            signs: vec![1.0, -1.0],
            congruence: vec![0.0, 1.0],
        };
        assert_eq!(align(loadings.as_ref(), target.as_ref()), expected);
    }
}
