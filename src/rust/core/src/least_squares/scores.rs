//! The score step: the best H for given loadings.
//!
//! The best scores lie in the span of YP. With an orthonormal basis U of that span, H = U R, and
//! the paper's updates act on the Q x Q matrix T = U'YP in place of YP. H itself is never formed.

use faer::{Mat, MatRef};

use crate::common::PhiStructure;
use crate::covariance::Covariance;
use crate::num::dense::{product, product_into};
use crate::num::order::largest;
use crate::num::simd::{add_scaled, dot, unroll};
use crate::num::square::{Square, multiply, multiply_transposed, whiten};
use crate::{Exec, Result};

/// Correlated scores are updated in turn until their squared change is this small. Every pass lowers
/// the loss, so the alternation loses nothing if the passes run out first.
const SETTLED: f64 = 1e-18;
const MAX_PASSES: usize = 200;

/// The variables' correlations with the best uncorrelated scores for `loadings`.
pub fn structure(covariance: &Covariance, loadings: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    let mut scores = ScoreStep::new(loadings.nrows(), loadings.ncols());
    scores.run(covariance, loadings, PhiStructure::Identity, exec)?;
    Ok(scores.structure)
}

pub struct ScoreStep {
    /// A = Y'H/N.
    pub structure: Mat<f64>,
    pub phi: Square,
    /// S times the loadings, or times `repaired` if that is set.
    image: Mat<f64>,
    /// The loadings, with each empty or merged factor replaced by a variable that is left over.
    repaired: Option<Mat<f64>>,
    /// Takes the loadings to the weights.
    mix: Square,
    whitener: Square,
    target: Square,
    rotation: Square,
    scratch: [Square; 2],
}

impl ScoreStep {
    pub fn new(items: usize, factors: usize) -> Self {
        let square = || Square::identity(factors);
        Self {
            structure: Mat::zeros(items, factors),
            phi: square(),
            image: Mat::zeros(items, factors),
            repaired: None,
            mix: square(),
            whitener: square(),
            target: square(),
            rotation: square(),
            scratch: [square(), square()],
        }
    }

    pub fn run(
        &mut self,
        covariance: &Covariance,
        loadings: MatRef<f64>,
        phi_structure: PhiStructure,
        exec: Exec,
    ) -> Result<()> {
        self.find_basis(covariance, loadings, exec)?;
        let (factors, orthogonal) = (loadings.ncols(), phi_structure == PhiStructure::Identity);
        if orthogonal {
            // Equation 15.
            std::mem::swap(&mut self.rotation, &mut self.target);
            self.rotation.orthogonalize(&mut self.scratch)?;
        } else {
            product_into(self.scratch[0].as_mut(), loadings.transpose(), loadings);
            self.update_columns();
        }
        unroll!(factors, |size| {
            let (rotation, mix) = (&self.rotation.cells, &mut self.mix.cells);
            if !orthogonal {
                multiply_transposed(size, &mut self.phi.cells, rotation, rotation, mix);
            }
            multiply(size, mix, &self.whitener.cells, rotation);
        });
        let (image, mix) = (self.image.as_ref(), self.mix.as_ref());
        product_into(self.structure.as_mut(), image, mix);
        Ok(())
    }

    /// The weights W of the last step, for which H = YW. `loadings` are those that it was given.
    pub fn weights(&self, loadings: MatRef<f64>) -> Mat<f64> {
        let basis = self.repaired.as_ref().map_or(loadings, Mat::as_ref);
        product(basis, self.mix.as_ref())
    }

    /// Sets `image`, `whitener` and `target` for a basis of full rank.
    fn find_basis(
        &mut self,
        covariance: &Covariance,
        loadings: MatRef<f64>,
        exec: Exec,
    ) -> Result<()> {
        let factors = loadings.ncols();
        let [cross, with_loadings] = &mut self.scratch;
        self.repaired = None;
        for _ in 0..=2 * factors {
            let basis = self.repaired.as_ref().map_or(loadings, Mat::as_ref);
            covariance.times(basis, self.image.as_mut(), exec)?;
            product_into(cross.as_mut(), self.image.transpose(), basis);
            let with_loadings = if self.repaired.is_some() {
                product_into(with_loadings.as_mut(), self.image.transpose(), loadings);
                &with_loadings.cells
            } else {
                &cross.cells
            };
            let target = &mut self.target.cells;
            let dependent = unroll!(factors, |size| {
                let (whitener, spare) = (&mut self.whitener.cells, &mut self.mix.cells);
                let dependent = whiten(size, &cross.cells, whitener);
                multiply_transposed(size, target, whitener, with_loadings, spare);
                dependent
            });
            let Some(factor) = dependent else {
                return Ok(());
            };
            let explained = product(self.image.as_ref(), self.whitener.as_ref());
            let left = |j: usize| covariance.variance(j) - explained.row(j).squared_norm_l2();
            let item = largest(0..covariance.items(), left);
            let basis = self.repaired.get_or_insert_with(|| loadings.to_owned());
            basis.col_mut(factor).fill(0.0);
            basis[(item.expect("there are items"), factor)] = 1.0;
        }
        Err(covariance.rank_error(factors, exec))
    }

    /// Appendix A's update of one factor at a time, until the scores settle. `scratch[0]` is P'P.
    fn update_columns(&mut self) {
        let [overlap, direction] = &mut self.scratch;
        let (target, rotation) = (&self.target.cells, &mut self.rotation.cells);
        unroll!(overlap.size, |size| {
            let direction = &mut direction.cells[..size];
            for (i, cell) in rotation.iter_mut().enumerate() {
                *cell = f64::from(i % (size + 1) == 0);
            }
            for _ in 0..MAX_PASSES {
                let mut change = 0.0;
                for q in 0..size {
                    direction.copy_from_slice(&target[q * size..][..size]);
                    for t in (0..size).filter(|&t| t != q) {
                        let other = &rotation[t * size..][..size];
                        add_scaled(direction, -overlap.cells[q * size + t], other);
                    }
                    let length = dot(direction, direction).sqrt();
                    // An empty factor keeps its scores, and may fill again from them.
                    if length > 0.0 {
                        for (old, new) in rotation[q * size..][..size].iter_mut().zip(&*direction) {
                            let new = new * length.recip();
                            change += (new - *old) * (new - *old);
                            *old = new;
                        }
                    }
                }
                if change < SETTLED {
                    break;
                }
            }
        });
    }
}
