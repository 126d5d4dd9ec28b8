//! Properties of whole fits, checked on the full data and the full residuals.

use faer::Mat;

use super::*;
use crate::Exec;
use crate::common::predict::score;
use crate::exec::on_threads;
use crate::moments::Moments;
use crate::rng::{Purpose, normal_matrix, stream};

/// Simulated data: variable j loads on factor j mod 3.
fn three_factors(rows: usize, items: usize, seed: u64) -> Mat<f64> {
    let mut rng = stream(seed, Purpose::Simulation, 0);
    let scores = normal_matrix(&mut rng, rows, 3);
    let noise = normal_matrix(&mut rng, rows, items);
    Mat::from_fn(rows, items, |i, j| {
        5.0 + scores[(i, j % 3)] + 0.3 * scores[(i, 0)] + 0.6 * noise[(i, j)]
    })
}

fn every_method(items: usize) -> Vec<Settings> {
    let methods = [
        Method::Refined,
        Method::TwoStep,
        Method::Cardinality(Count::Tuned),
        Method::Cardinality(Count::Total(items)),
        Method::Cardinality(Count::PerFactor(vec![items / 3; 3])),
        Method::Lasso(Lambda::Tuned),
        Method::Lasso(Lambda::Leaving(items)),
    ];
    methods.map(|method| Settings::new(3, method)).into()
}

#[test]
fn the_loss_is_the_sum_of_squared_residuals() {
    for (seed, (rows, items)) in [(60, 12), (15, 45), (30, 30)].into_iter().enumerate() {
        let data = three_factors(rows, items, seed as u64);
        let moments = Moments::of_rows(data.as_ref(), 3, Exec::DIRECT).unwrap();
        let scaling = &moments.scaling;
        let y = Mat::from_fn(rows, items, |i, j| {
            (data[(i, j)] - scaling.center[j]) / scaling.scale[j]
        });
        for settings in every_method(items) {
            let fit = fit(&moments, &settings, 1, Exec::DIRECT).unwrap();
            let weights = fit.weights.as_ref();
            let scores = score(data.as_ref(), scaling, weights, &fit.common, Exec::DIRECT).unwrap();
            let residuals = &y - &scores * fit.loadings.transpose();
            assert!(fit.status.converged());
            assert!((residuals.squared_norm_l2() / fit.loss - 1.0).abs() < 1e-9);
            assert!((scores.transpose() * &scores / rows as f64 - &fit.phi).norm_max() < 1e-9);
        }
    }
}

#[test]
fn a_clear_structure_is_recovered() {
    let data = three_factors(400, 15, 7);
    let moments = Moments::of_rows(data.as_ref(), 3, Exec::DIRECT).unwrap();
    for settings in every_method(15) {
        let loadings = fit(&moments, &settings, 1, Exec::DIRECT).unwrap().loadings;
        let main = |j: usize| (0..3).max_by(|&a, &b| loadings[(j, a)].total_cmp(&loadings[(j, b)]));
        assert!((3..15).all(|j| main(j) == main(j % 3)));
        assert!(main(0) != main(1) && main(1) != main(2) && main(0) != main(2));
    }
}

#[test]
fn a_constant_variable_gets_no_loading_and_changes_nothing() {
    let data = three_factors(80, 12, 3);
    let wider = Mat::from_fn(80, 13, |i, j| if j < 12 { data[(i, j)] } else { 2.0 });
    let settings = Settings::new(3, Method::Refined);
    let [plain, padded] = [data, wider].map(|data| {
        let moments = Moments::of_rows(data.as_ref(), 3, Exec::DIRECT).unwrap();
        fit(&moments, &settings, 1, Exec::DIRECT).unwrap()
    });
    assert!(padded.loadings.row(12).iter().all(|&p| p == 0.0));
    assert!((padded.loadings.subrows(0, 12) - plain.loadings).norm_max() < 1e-5);
}

#[test]
fn threads_change_no_bit() {
    let loadings = |threads| {
        on_threads(threads, |exec| {
            let mut data = three_factors(40, 12_000, 5);
            (0..12_000).for_each(|j| data[(j * 7 % 40, j)] = f64::NAN);
            let moments = Moments::of_rows(data.as_ref(), 3, exec)?;
            Ok(fit(&moments, &Settings::new(3, Method::Refined), 9, exec)?.loadings)
        })
        .unwrap()
    };
    assert!(loadings(1) == loadings(3));
}
