//! The derivatives against finite differences, and whole paths against closed forms.

use faer::Mat;

use super::objective::Objective;
use super::*;
use crate::Exec;
use crate::exec::on_threads;
use crate::moments::cases::Cases;
use crate::rng::{Purpose, normal_matrix, stream};

const FREE: Parameter = Parameter {
    lower: f64::NEG_INFINITY,
    upper: f64::INFINITY,
    start: f64::NAN,
    weight: 0.0,
    target: 0.0,
};

const SETTINGS: Settings = Settings {
    penalty: Penalty::LASSO,
    adaptive: false,
    standardize: false,
    tolerance: 1e-9,
    max_iterations: 200,
    starts: 1,
    seed: 1,
};

/// One group with a parameter per cell, of which the first `penalized` are penalized.
fn model(sizes: [usize; 3], cells: &[(Kind, usize, usize)], penalized: usize) -> Model {
    let cell = |(j, &(kind, row, column))| Cell {
        kind,
        row,
        column,
        parameter: Some(j),
        fixed: 0.0,
    };
    let parameter = |j| Parameter {
        weight: f64::from(j < penalized),
        ..FREE
    };
    Model {
        observed: sizes[0],
        latent: sizes[1],
        covariates: sizes[2],
        means: true,
        groups: vec![cells.iter().enumerate().map(cell).collect()],
        parameters: (0..cells.len()).map(parameter).collect(),
        equalities: Vec::new(),
        proper: true,
    }
}

/// Three outcomes, one factor and two covariates, with a loop and a cell of every kind.
fn tangled() -> (Model, Vec<f64>) {
    use Kind::*;
    let paths = [
        (Loading, 0, 3),
        (Loading, 1, 3),
        (Regression, 2, 1),
        (Regression, 3, 2),
    ];
    let slopes = [(Slope, 3, 0), (Slope, 2, 1), (Slope, 0, 2), (Slope, 3, 2)];
    let covariances = [(0, 2), (0, 0), (1, 1), (2, 2), (3, 3)].map(|(i, j)| (Covariance, i, j));
    let theta = [
        0.7, -0.5, 0.4, 0.3, 0.6, -0.2, 0.5, 0.8, 0.2, 1.1, 0.9, 1.3, 0.8,
    ];
    let cells = [&paths[..], &slopes, &covariances].concat();
    (model([3, 1, 2], &cells, 2), theta.to_vec())
}

/// Simulated columns that share a factor and have means of 1. Gaps fall in the first three.
fn simulated(rows: usize, columns: usize, gaps: bool) -> Mat<f64> {
    let draws = normal_matrix(&mut stream(1, Purpose::Simulation, 0), rows, columns + 4);
    Mat::from_fn(rows, columns, |i, j| match j {
        0..3 if gaps && draws[(i, columns + j)] > 0.8 => f64::NAN,
        _ => 1.0 + draws[(i, j)] + draws[(i, columns + 3)],
    })
}

fn rows(data: &Mat<f64>) -> Rows<'_> {
    Rows {
        data: data.as_ref(),
        observed: 3,
        groups: vec![(0..data.nrows()).collect()],
    }
}

fn moved(theta: &[f64], j: usize, by: f64) -> Vec<f64> {
    let mut moved = theta.to_vec();
    moved[j] += by;
    moved
}

#[test]
fn the_gradient_is_that_of_the_deviance() {
    let (model, theta) = tangled();
    for gaps in [false, true] {
        let sample = rows(&simulated(200, 5, gaps)).sample(Exec::DIRECT).unwrap();
        let objective = Objective::new(&model, &sample).unwrap();
        let gradient = objective.gradient(&objective.evaluate(&theta).unwrap());
        for (j, slope) in gradient.iter().enumerate() {
            let at = |by| objective.evaluate(&moved(&theta, j, by)).unwrap().deviance;
            assert!(
                ((at(1e-5) - at(-1e-5)) / 2e-5 - slope).abs() < 1e-7,
                "parameter {j}"
            );
        }
    }
}

#[test]
fn the_information_is_the_hessian_where_the_model_is_true() {
    let (model, theta) = tangled();
    // Every intercept is restricted, so the parameters do not depend on the data's centre.
    let model = Model {
        parameters: vec![
            Parameter {
                lower: -9.0,
                ..FREE
            };
            theta.len()
        ],
        ..model
    };
    let moments = |covariance: &Mat<f64>, means: Vec<f64>| Sample {
        groups: vec![Cases::of_moments(covariance.as_ref(), means, 100.0, 3).unwrap()],
    };
    let any = moments(&Mat::identity(5, 5), vec![0.0, 0.0, 0.0, 1.0, -2.0]);
    let normal = Objective::new(&model, &any).unwrap().rams[0]
        .implied(&theta)
        .normal;
    let mut effects = Mat::<f64>::zeros(5, 2);
    effects
        .get_mut(..3, ..)
        .copy_from(normal.slopes.get(.., ..2));
    (effects[(3, 0)], effects[(4, 1)]) = (1.0, 1.0);
    let mut covariance = &effects * effects.transpose();
    let mut outcomes = covariance.get_mut(..3, ..3);
    outcomes += &normal.covariance;
    let sample = moments(
        &covariance,
        [normal.slopes.col_as_slice(2), &[1.0, -2.0]].concat(),
    );

    let objective = Objective::new(&model, &sample).unwrap();
    let all: Vec<usize> = (0..theta.len()).collect();
    let information = objective
        .information(&objective.evaluate(&theta).unwrap(), &all)
        .unwrap();
    for &j in &all {
        let at = |by| objective.gradient(&objective.evaluate(&moved(&theta, j, by)).unwrap());
        let (above, below) = (at(1e-5), at(-1e-5));
        for &i in &all {
            assert!(
                ((above[i] - below[i]) / 2e-5 - information[(i, j)]).abs() < 1e-6,
                "{i}, {j}"
            );
        }
    }
}

#[test]
fn one_slope_with_a_known_variance_is_soft_thresholded() {
    let mut model = model([1, 0, 1], &[(Kind::Slope, 0, 0), (Kind::Slope, 0, 1)], 1);
    model.groups[0].push(Cell {
        kind: Kind::Covariance,
        row: 0,
        column: 0,
        parameter: None,
        fixed: 1.0,
    });
    let covariance = faer::mat![[2.0, 0.6], [0.6, 1.0]];
    let group = Cases::of_moments(covariance.as_ref(), vec![5.0, 2.0], 50.0, 1).unwrap();
    let sample = Sample {
        groups: vec![group],
    };
    let problem = Problem {
        model,
        settings: SETTINGS,
        grid: Grid::Automatic(8),
    };
    let path = problem.fit(&sample, Exec::DIRECT).unwrap();
    assert!((path.points[0].lambda - 1.2).abs() < 1e-3 && path.points[0].theta[0] == 0.0);
    for (point, theta) in path.points.iter().zip(path.estimates().col_iter()) {
        let slope = (0.6 - point.lambda / 2.0).max(0.0);
        assert!(point.status.converged() && (theta[0] - slope).abs() < 1e-8);
        assert!((theta[1] - (5.0 - 2.0 * slope)).abs() < 1e-8);
    }
}

#[test]
fn threads_do_not_change_a_path() {
    let run = |threads| {
        let work = |exec: Exec| {
            let mut problem = Problem {
                model: tangled().0,
                settings: SETTINGS,
                grid: Grid::Automatic(5),
            };
            problem.settings.starts = 4;
            let sample = rows(&simulated(200, 5, true)).sample(exec)?;
            Ok(problem.fit(&sample, exec)?.estimates())
        };
        on_threads(threads, work).unwrap()
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn imputation_keeps_the_moments() {
    let data = simulated(20_000, 5, true);
    let mut rng = stream(1, Purpose::Resamples, 0);
    let group = &rows(&data).imputed(&mut rng, Exec::DIRECT).unwrap().groups[0];
    assert!(group.patterns.is_empty());
    assert!((group.centre[0] - 1.0).abs() < 0.04 && (group.variances[0] - 2.0).abs() < 0.08);
    assert!((group.correlations()[(0, 1)] - 0.5).abs() < 0.02);
}
