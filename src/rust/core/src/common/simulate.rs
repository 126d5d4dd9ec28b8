//! Normal data from a common factor model: Y = H P' + E.

use faer::Mat;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::FactorModel;
use crate::error::require_memory;
use crate::num::blocks::col_panels;
use crate::num::dense::{Eigen, add_product, product};
use crate::rng::{Purpose, normal_matrix, stream};
use crate::{Exec, Result};

/// The cells that one task draws.
const BLOCK: usize = 1 << 16;

/// A sample of the factors and of the variables, in that order.
pub fn sample(
    model: &FactorModel,
    rows: usize,
    seed: u64,
    exec: Exec,
) -> Result<(Mat<f64>, Mat<f64>)> {
    let (variables, factors) = model.loadings.shape();
    // The caller copies the result.
    require_memory(rows.saturating_mul(2 * (variables + factors)))?;
    let independent = normal_matrix(&mut stream(seed, Purpose::Simulation, 0), rows, factors);
    let root = Eigen::new(model.phi.as_ref())?.root();
    let scores = product(independent.as_ref(), root.as_ref());
    let (mut data, width) = (Mat::zeros(rows, variables), BLOCK.div_ceil(rows));
    exec.plan(variables);
    exec.map(col_panels(data.as_mut(), width), |(first, mut block)| {
        let mut rng = stream(seed, Purpose::Simulation, 1 + first / width);
        for (column, variance) in block
            .as_mut()
            .col_iter_mut()
            .zip(&model.uniqueness[first..])
        {
            let spread = variance.sqrt();
            for cell in column.iter_mut() {
                *cell = spread * rng.sample::<f64, _>(StandardNormal);
            }
        }
        let loadings = model.loadings.subrows(first, block.ncols());
        add_product(block, scores.as_ref(), loadings.transpose(), 1.0);
        exec.advance(loadings.nrows());
        Ok(())
    })?;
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
            let model = FactorModel {
                loadings: mat![[0.8, 0.0], [0.0, -0.5], [0.6, 0.4]],
                small: None,
                uniqueness: vec![0.36, 2.0, 0.0],
                phi: mat![[1.0, 0.5], [0.5, 1.0]],
                phi_structure: crate::common::PhiStructure::Free,
            };
            on_threads(threads, move |exec| sample(&model, 50_000, 1, exec))
        };
        let (_, data) = draw(1).unwrap();
        let implied = mat![[1.0, -0.2, 0.64], [-0.2, 2.25, -0.35], [0.64, -0.35, 0.76]];
        assert!((gram(data.as_ref()) / 50_000.0 - implied).norm_max() < 0.05);
        assert_eq!(draw(3).unwrap().1, data);
    }
}
