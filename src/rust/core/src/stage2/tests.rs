use faer::Mat;

use super::*;
use crate::num::dense::gram;
use crate::rng::{Purpose, normal_matrix, stream};

const ITEMS: usize = 7;

/// Two correlated factors and a cross-loading, with the values that make the data.
struct Population {
    scaling: Scaling,
    loadings: Mat<f64>,
    uniqueness: Vec<f64>,
    phi: Mat<f64>,
}

impl Population {
    fn new() -> Self {
        let columns = [
            [0.8, 0.6, -0.7, 0.4, 0.0, 0.0, 0.0],
            [0.0, 0.0, 0.0, 0.4, 0.7, 0.5, 0.8],
        ];
        Self {
            scaling: Scaling {
                center: vec![0.0; ITEMS],
                scale: vec![1.0; ITEMS],
            },
            loadings: Mat::from_fn(ITEMS, 2, |j, q| columns[q][j]),
            uniqueness: vec![0.36, 0.64, 0.51, 0.55, 0.51, 0.75, 0.36],
            phi: faer::mat![[1.0, 0.4], [0.4, 1.0]],
        }
    }

    fn model(&self) -> Measurement<'_> {
        Measurement {
            scaling: &self.scaling,
            loadings: self.loadings.as_ref(),
            uniqueness: &self.uniqueness,
            phi: self.phi.as_ref(),
        }
    }

    /// Items with a fifth of the cells missing, and the multipliers of 1, f1, f2, f1 * g and an
    /// outcome with coefficients 1, 0.5, 0 and -0.3.
    fn draw(&self, rows: usize) -> (Mat<f64>, Mat<f64>) {
        let z = normal_matrix(&mut stream(1, Purpose::Simulation, 0), rows, 4 + 2 * ITEMS);
        let factor = |i, q| [z[(i, 0)], 0.4 * z[(i, 0)] + 0.84_f64.sqrt() * z[(i, 1)]][q];
        let items = Mat::from_fn(rows, ITEMS, |i, j| {
            let common: f64 = (0..2)
                .map(|q: usize| self.loadings[(j, q)] * factor(i, q))
                .sum();
            let value = common + self.uniqueness[j].sqrt() * z[(i, 4 + j)];
            if z[(i, 4 + ITEMS + j)] > 0.84 {
                f64::NAN
            } else {
                value
            }
        });
        let multipliers = Mat::from_fn(rows, 5, |i, c| {
            let group = f64::from(z[(i, 2)] > 0.0);
            [
                1.0,
                1.0,
                1.0,
                group,
                1.0 + (0.5 - 0.3 * group) * factor(i, 0) + 0.5 * z[(i, 3)],
            ][c]
        });
        (items, multipliers)
    }
}

fn regression(multipliers: MatRef<'_, f64>) -> Design<'_> {
    Design {
        multipliers,
        factor_of: &[None, Some(0), Some(1), Some(0), None],
        target: Target::Regression,
    }
}

#[test]
fn a_large_sample_gives_the_true_coefficients() {
    let population = Population::new();
    let (items, multipliers) = population.draw(100_000);
    let design = regression(multipliers.as_ref());
    let solution = solve(items.as_ref(), population.model(), &design, Exec::DIRECT).unwrap();
    for (k, truth) in [1.0, 0.5, 0.0, -0.3].into_iter().enumerate() {
        assert!((solution.estimates[k] - truth).abs() < 4.0 * solution.covariance[(k, k)].sqrt());
        assert!(solution.covariance[(k, k)].sqrt() < 0.006);
    }
    assert!((solution.r_squared.unwrap() - 0.145 / 0.395).abs() < 0.01);
}

#[test]
fn the_gradient_is_that_of_the_moments() {
    let population = Population::new();
    let (items, multipliers) = population.draw(200);
    let design = regression(multipliers.as_ref());
    let left = faer::col![0.3, 1.0, -0.5, 0.7, 0.2];
    let right = faer::col![-0.1, 0.4, 0.9, -0.6, 1.0];
    let weights = faer::col![0.9, 0.7];
    let moment = |population: &Population| {
        let scores = Scores::new(items.as_ref(), population.model()).unwrap();
        let columns = Columns::new(&scores, &design).unwrap();
        left.transpose()
            * ((gram(columns.values.as_ref()) - columns.error_products(weights.as_ref())) * &right)
    };
    let scores = Scores::new(items.as_ref(), population.model()).unwrap();
    let columns = Columns::new(&scores, &design).unwrap();
    let information = Information::new(&scores, population.phi.as_ref()).unwrap();
    let sides = [&left, &right].map(|side| columns.combine(side.as_ref()));
    let gradient = columns
        .linearize(sides, columns.kept.as_ref(), weights.as_ref(), &information)
        .gradient;

    let step = 1e-6;
    let check = |position: usize, change: &dyn Fn(&mut Population)| {
        let mut moved = Population::new();
        change(&mut moved);
        let slope = (moment(&moved) - moment(&population)) / step;
        assert!((slope - gradient[position]).abs() < 1e-4 * gradient.norm_max());
    };
    let loadings = &scores.layout.loadings;
    for (a, at) in loadings.iter().enumerate() {
        check(a, &|p| {
            p.loadings[(at.item, at.factor)] += step * p.uniqueness[at.item].sqrt()
        });
    }
    for j in 0..ITEMS {
        check(loadings.len() + j, &|p| p.uniqueness[j] *= 1.0 + step);
    }
}

/// With u the rows' likelihood scores and I the information, the sum of (g'I⁻¹u)² tends to g'I⁻¹g
/// only if both are right. Here it is the variance of one log unique variance.
#[test]
fn the_information_is_the_variance_of_the_likelihood_scores() {
    let population = Population::new();
    let (items, _) = population.draw(100_000);
    let scores = Scores::new(items.as_ref(), population.model()).unwrap();
    let information = Information::new(&scores, population.phi.as_ref()).unwrap();
    let first_item = scores.layout.loadings.len();
    for position in first_item..first_item + ITEMS {
        let gradient = Col::from_fn(first_item + ITEMS + 4, |k| f64::from(k == position));
        let expected = information
            .solve(gradient.as_ref(), 0.0, Exec::DIRECT)
            .unwrap()[position];
        let influence = information
            .influence(gradient.as_ref(), 0.0, Exec::DIRECT)
            .unwrap();
        assert!((influence.squared_norm_l2() / expected - 1.0).abs() < 0.04);
    }
}
