//! Normal data from a common factor model: Y = H P' + E.

use faer::{Mat, MatRef};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::error::require_memory;
use crate::num::dense::{Eigen, add_product, product};
use crate::rng::{Purpose, Rng, normal_matrix, stream};
use crate::{Exec, Result};

/// The cells that one task draws.
const BLOCK: usize = 1 << 16;

/// Factor scores with the correlations `phi`.
pub fn scores(rng: &mut Rng, rows: usize, phi: MatRef<f64>) -> Result<Mat<f64>> {
    let root = Eigen::new(phi)?.map(|value| value.max(0.0).sqrt());
    let independent = normal_matrix(rng, rows, phi.nrows());
    Ok(product(independent.as_ref(), root.as_ref()))
}

/// Variables that load on `scores`, with independent errors of variance `uniqueness`.
pub fn indicators(
    rng: &mut Rng,
    scores: MatRef<f64>,
    loadings: MatRef<f64>,
    uniqueness: &[f64],
) -> Mat<f64> {
    let spread: Vec<f64> = uniqueness.iter().map(|variance| variance.sqrt()).collect();
    let mut data = Mat::from_fn(scores.nrows(), spread.len(), |_, j| {
        spread[j] * rng.sample::<f64, _>(StandardNormal)
    });
    add_product(data.as_mut(), scores, loadings.transpose(), 1.0);
    data
}

/// A sample of the factors and of the variables, in that order.
pub fn sample(
    rows: usize,
    loadings: MatRef<f64>,
    phi: MatRef<f64>,
    uniqueness: &[f64],
    seed: u64,
    exec: Exec,
) -> Result<(Mat<f64>, Mat<f64>)> {
    let (variables, factors) = loadings.shape();
    // The caller copies the result.
    require_memory(rows.saturating_mul(3 * (variables + factors)))?;
    let scores = scores(&mut stream(seed, Purpose::Simulation, 0), rows, phi)?;
    let width = BLOCK.div_ceil(rows);
    exec.plan(variables);
    let blocks = exec.map((0..variables).step_by(width), |first| {
        let count = width.min(variables - first);
        let block = indicators(
            &mut stream(seed, Purpose::Simulation, 1 + first / width),
            scores.as_ref(),
            loadings.subrows(first, count),
            &uniqueness[first..first + count],
        );
        exec.advance(count);
        Ok(block)
    })?;
    let data = Mat::from_fn(rows, variables, |i, j| blocks[j / width][(i, j % width)]);
    Ok((scores, data))
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;
    use crate::exec::on_threads;
    use crate::num::dense::gram;

    #[test]
    fn covariances_are_the_models_on_any_threads() {
        let draw = |threads| {
            on_threads(threads, |exec| {
                let loadings = mat![[0.8, 0.0], [0.0, -0.5], [0.6, 0.4]];
                let phi = mat![[1.0, 0.5], [0.5, 1.0]];
                let uniqueness = [0.36, 2.0, 0.0];
                sample(
                    50_000,
                    loadings.as_ref(),
                    phi.as_ref(),
                    &uniqueness,
                    1,
                    exec,
                )
            })
        };
        let (_, data) = draw(1).unwrap();
        let implied = mat![[1.0, -0.2, 0.64], [-0.2, 2.25, -0.35], [0.64, -0.35, 0.76]];
        assert!((gram(data.as_ref()) / 50_000.0 - implied).norm_max() < 0.05);
        assert_eq!(draw(3).unwrap().1, data);
    }
}
