use faer::Mat;
use faer::linalg::solvers::Solve;

use super::linearize::Linearizer;
use super::*;
use crate::num::dense::{between, gram};
use crate::rng::{Purpose, normal_matrix, stream};

const ITEMS: usize = 7;

/// Two correlated factors and a cross-loading.
fn population() -> FactorModel {
    let columns = [
        [0.8, 0.6, -0.7, 0.4, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.4, 0.7, 0.5, 0.8],
    ];
    FactorModel {
        small: None,
        loadings: Mat::from_fn(ITEMS, 2, |j, q| columns[q][j]),
        uniqueness: vec![0.36, 0.64, 0.51, 0.55, 0.51, 0.75, 0.36],
        phi: faer::mat![[1.0, 0.4], [0.4, 1.0]],
        phi_structure: PhiStructure::Free,
    }
}

fn score<'a>(items: &Mat<f64>, model: &'a FactorModel) -> Scores<'a> {
    let (center, scale) = (vec![0.0; ITEMS], vec![1.0; ITEMS]);
    Scores::new(items.as_ref(), &Scaling { center, scale }, model).unwrap()
}

/// Items with a fifth of the cells missing, and the multipliers of 1, f1, f2, f1 * g and an
/// outcome with coefficients 1, 0.5, 0 and -0.3.
fn draw(model: &FactorModel, rows: usize) -> (Mat<f64>, Mat<f64>) {
    let z = normal_matrix(&mut stream(1, Purpose::Simulation, 0), rows, 4 + 2 * ITEMS);
    let factor = |i, q| [z[(i, 0)], 0.4 * z[(i, 0)] + 0.84_f64.sqrt() * z[(i, 1)]][q];
    let items = Mat::from_fn(rows, ITEMS, |i, j| {
        let part = |q: usize| model.loadings[(j, q)] * factor(i, q);
        let value = part(0) + part(1) + model.uniqueness[j].sqrt() * z[(i, 4 + j)];
        let missing = z[(i, 4 + ITEMS + j)] > 0.84;
        if missing { f64::NAN } else { value }
    });
    let multipliers = Mat::from_fn(rows, 5, |i, c| {
        let group = f64::from(z[(i, 2)] > 0.0);
        let outcome = 1.0 + (0.5 - 0.3 * group) * factor(i, 0) + 0.5 * z[(i, 3)];
        [1.0, 1.0, 1.0, group, outcome][c]
    });
    (items, multipliers)
}

fn regression(multipliers: MatRef<'_, f64>) -> Design<'_> {
    Design {
        multipliers,
        factor_of: vec![None, Some(0), Some(1), Some(0), None],
        target: Target::Regression,
    }
}

#[test]
fn a_large_sample_gives_the_true_coefficients() {
    let model = population();
    let (items, multipliers) = draw(&model, 100_000);
    let design = regression(multipliers.as_ref());
    let solution = solve(&score(&items, &model), &design, Exec::DIRECT).unwrap();
    for (k, truth) in [1.0, 0.5, 0.0, -0.3].into_iter().enumerate() {
        assert!((solution.estimates[k] - truth).abs() < 4.0 * solution.covariance[(k, k)].sqrt());
        assert!(solution.covariance[(k, k)].sqrt() < 0.006);
    }
    assert!((solution.r_squared.unwrap() - 0.145 / 0.395).abs() < 0.01);
}

#[test]
fn the_gradient_is_that_of_the_moments() {
    let model = population();
    let (items, multipliers) = draw(&model, 200);
    let design = regression(multipliers.as_ref());
    let sides = faer::mat![[0.3, 1.0, -0.5, 0.7, 0.2], [-0.1, 0.4, 0.9, -0.6, 1.0]];
    let weights = faer::col![0.9, 0.7];
    let moment = |model: &FactorModel| {
        let scores = score(&items, model);
        let columns = Columns::new(&scores, &design, Exec::DIRECT).unwrap();
        let errors = columns.error_products(weights.as_ref(), Exec::DIRECT);
        let latent = Mat::from_fn(2, 3, |side, k| sides[(side, columns.latent[k].0)]);
        let whole = between(sides.as_ref(), gram(columns.values.as_ref()).as_ref());
        (whole - between(latent.as_ref(), errors.unwrap().as_ref()))[(0, 1)]
    };
    let scores = score(&items, &model);
    let linearizer = Linearizer {
        columns: &Columns::new(&scores, &design, Exec::DIRECT).unwrap(),
        information: &Information::new(&scores).unwrap(),
        weights: weights.as_ref(),
    };
    let variables = [0, 1].map(linearizer.combine(sides.transpose().to_owned()));
    let kept = linearizer.columns.kept.as_ref();
    let gradient = linearizer.sum_of_products(variables, kept).gradient;

    let step = 1e-6;
    let check = |position: usize, change: &dyn Fn(&mut FactorModel)| {
        let mut moved = population();
        change(&mut moved);
        let slope = (moment(&moved) - moment(&model)) / step;
        assert!((slope - gradient[position]).abs() < 1e-4 * gradient.norm_max());
    };
    let loadings = &scores.incidence.loadings;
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
    let model = population();
    let (items, _) = draw(&model, 100_000);
    let scores = score(&items, &model);
    let information = Information::new(&scores).unwrap();
    let first_item = scores.incidence.loadings.len();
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

#[test]
fn the_factored_information_gives_what_conjugate_gradients_do() {
    let model = population();
    let scores = score(&draw(&model, 200).0, &model);
    let information = Information::new(&scores).unwrap();
    let first_item = scores.incidence.loadings.len();
    let gradient = Col::from_fn(first_item + ITEMS + 4, |k| f64::from(k == first_item));
    let iterated = information.iterate(gradient.as_ref(), 0.0, 100, Exec::DIRECT);
    let factored = information.factor(Exec::DIRECT).unwrap().solve(&gradient);
    // The other parameters also move with the factors' scales, which nothing determines.
    let gap = (&factored - iterated.unwrap().unwrap())
        .subrows(first_item, ITEMS)
        .norm_max();
    assert!(gap < 1e-5 * factored.norm_max());
}
