//! The score step: the best H for given loadings.
//!
//! The best scores lie in the span of YP. With an orthonormal basis U of that span, H = U R, and
//! the paper's updates act on the Q x Q matrix T = U'YP in place of YP. H itself is never formed.

use faer::{Mat, MatRef};

use crate::covariance::sample::Sample;
use crate::num::dense::{product, product_into};
use crate::num::simd::{add_scaled, dot, unrolled};
use crate::num::square::{Square, multiply, multiply_transposed, whiten};
use crate::{Exec, Result};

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
        sample: &Sample,
        loadings: MatRef<f64>,
        orthogonal: bool,
        exec: Exec,
    ) -> Result<()> {
        self.find_basis(sample, loadings, exec)?;
        let factors = loadings.ncols();
        if orthogonal {
            // Equation 15.
            std::mem::swap(&mut self.rotation, &mut self.target);
            self.rotation.orthogonalize(&mut self.scratch)?;
        } else {
            product_into(self.scratch[0].as_mut(), loadings.transpose(), loadings);
            self.update_columns();
        }
        unrolled(
            factors,
            #[inline(always)]
            |size| {
                let (rotation, mix) = (&self.rotation.cells, &mut self.mix.cells);
                if !orthogonal {
                    multiply_transposed(size, &mut self.phi.cells, rotation, rotation, mix);
                }
                multiply(size, mix, &self.whitener.cells, rotation);
            },
        );
        product_into(
            self.structure.as_mut(),
            self.image.as_ref(),
            self.mix.as_ref(),
        );
        Ok(())
    }

    /// The weights W of the last step, for which H = YW. `loadings` are those that it was given.
    pub fn weights(&self, loadings: MatRef<f64>) -> Mat<f64> {
        let basis = self.repaired.as_ref().map_or(loadings, Mat::as_ref);
        product(basis, self.mix.as_ref())
    }

    /// Sets `image`, `whitener` and `target` for a basis of full rank.
    fn find_basis(&mut self, sample: &Sample, loadings: MatRef<f64>, exec: Exec) -> Result<()> {
        let factors = loadings.ncols();
        let [cross, with_loadings] = &mut self.scratch;
        self.repaired = None;
        for _ in 0..=2 * factors {
            let basis = self.repaired.as_ref().map_or(loadings, Mat::as_ref);
            sample.times(basis, self.image.as_mut(), exec)?;
            product_into(cross.as_mut(), self.image.transpose(), basis);
            let with_loadings = if self.repaired.is_some() {
                product_into(with_loadings.as_mut(), self.image.transpose(), loadings);
                &with_loadings.cells
            } else {
                &cross.cells
            };
            let dependent = unrolled(
                factors,
                #[inline(always)]
                |size| {
                    let (whitener, spare) = (&mut self.whitener.cells, &mut self.mix.cells);
                    let dependent = whiten(size, &cross.cells, whitener);
                    multiply_transposed(
                        size,
                        &mut self.target.cells,
                        whitener,
                        with_loadings,
                        spare,
                    );
                    dependent
                },
            );
            let Some(factor) = dependent else {
                return Ok(());
            };
            let explained = product(self.image.as_ref(), self.whitener.as_ref());
            let left = |j: usize| sample.variance(j) - explained.row(j).squared_norm_l2();
            let item = (0..sample.items()).max_by(|&a, &b| left(a).total_cmp(&left(b)));
            let basis = self.repaired.get_or_insert_with(|| loadings.to_owned());
            basis.col_mut(factor).fill(0.0);
            basis[(item.expect("there are items"), factor)] = 1.0;
        }
        Err(sample.rank_error(factors))
    }

    /// Appendix A's update of one factor at a time, until the scores settle. `scratch[0]` is P'P.
    fn update_columns(&mut self) {
        let [overlap, direction] = &mut self.scratch;
        let (target, rotation) = (&self.target.cells, &mut self.rotation.cells);
        unrolled(
            overlap.size,
            #[inline(always)]
            |size| {
                let direction = &mut direction.cells[..size];
                for (i, cell) in rotation.iter_mut().enumerate() {
                    *cell = f64::from(i % (size + 1) == 0);
                }
                for _ in 0..200 {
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
                            for (old, new) in
                                rotation[q * size..][..size].iter_mut().zip(&*direction)
                            {
                                let new = new * length.recip();
                                change += (new - *old) * (new - *old);
                                *old = new;
                            }
                        }
                    }
                    if change < 1e-18 {
                        break;
                    }
                }
            },
        );
    }
}
