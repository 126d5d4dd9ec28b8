//! Products with S.

use faer::{Mat, MatMut, MatRef};

use super::Covariance;
use crate::num::blocks::{PARALLEL_CELLS, block_width, row_panels, row_product};
use crate::num::dense::{cells, cells_mut, product_into};
use crate::num::simd::{add_scaled, count_nonzero, dot, vectorize};
use crate::num::square::Square;
use crate::{Exec, Result};

/// From this order on, a product with all J x J cells is long enough to cut into four tasks.
const SHARED_ORDER: usize = 1000;
/// Below this order, skipping zeros costs more than it saves.
const SPARSE_ORDER: usize = 48;

/// S B, for a matrix B whose rows change one at a time.
pub struct Image<'a> {
    covariance: &'a Covariance,
    /// B, or ZB when J > N. Its products with a stored column are that variable's row of SB.
    carrier: Mat<f64>,
}

impl Covariance {
    /// `out = S x`.
    pub fn times(&self, x: MatRef<f64>, mut out: MatMut<f64>, exec: Exec) -> Result<()> {
        let (stored, items) = (self.stored.as_ref(), self.items());
        if !self.is_wide() && items < SHARED_ORDER {
            sparse_product(stored, x, out);
            return Ok(());
        }
        let exec = exec.parallel_if(self.depth() * items > 4 * PARALLEL_CELLS);
        if !self.is_wide() {
            exec.map(row_panels(out, items.div_ceil(4)), |(first, panel)| {
                sparse_product(stored.subrows(first, panel.nrows()), x, panel);
                Ok(())
            })?;
            return Ok(());
        }
        let inner = row_product(stored, x, exec)?;
        let panels = row_panels(out.as_mut(), block_width(self.depth()));
        exec.map(panels, |(first, panel)| {
            let block = stored.subcols(first, panel.nrows());
            product_into(panel, block.transpose(), inner.as_ref());
            Ok(())
        })?;
        for q in 0..x.ncols() {
            let terms = cells(x, q).iter().zip(&self.unseen);
            for (out, (x, unseen)) in cells_mut(&mut out, q).iter_mut().zip(terms) {
                *out += unseen * x;
            }
        }
        Ok(())
    }

    /// S B and B'S B.
    pub fn image(&self, b: Mat<f64>, exec: Exec) -> Result<(Image<'_>, Square)> {
        let (items, factors) = b.shape();
        let (carrier, mut cross);
        if self.is_wide() {
            carrier = row_product(self.stored.as_ref(), b.as_ref(), exec)?;
            cross = Square::product(carrier.transpose(), carrier.as_ref());
            if !self.unseen.is_empty() {
                let hidden = Mat::from_fn(items, factors, |j, q| self.unseen[j] * b[(j, q)]);
                cross = cross.plus(&Square::product(hidden.transpose(), b.as_ref()));
            }
        } else {
            let mut whole = Mat::zeros(items, factors);
            self.times(b.as_ref(), whole.as_mut(), exec)?;
            cross = Square::product(whole.transpose(), b.as_ref());
            carrier = b;
        }
        let covariance = self;
        Ok((
            Image {
                covariance,
                carrier,
            },
            cross,
        ))
    }
}

impl Image<'_> {
    /// Cell (`item`, `q`) of S B, given the same cell of B.
    #[inline(always)]
    pub fn get(&self, item: usize, q: usize, b: f64) -> f64 {
        let Covariance { stored, unseen, .. } = self.covariance;
        let seen = dot(stored.col_as_slice(item), self.carrier.col_as_slice(q));
        unseen.get(item).map_or(seen, |unseen| seen + unseen * b)
    }

    /// Adds `change` to cell (`item`, `q`) of B.
    #[inline(always)]
    pub fn add(&mut self, item: usize, q: usize, change: f64) {
        if !self.covariance.is_wide() {
            self.carrier[(item, q)] += change;
        } else if change != 0.0 {
            let column = self.covariance.stored.col_as_slice(item);
            add_scaled(self.carrier.col_as_slice_mut(q), change, column);
        }
    }

    /// Multiplies column `q` of B by `scale`.
    pub fn rescale(&mut self, q: usize, scale: f64) {
        let mut column = self.carrier.col_mut(q);
        column *= scale;
    }
}

/// `out = s * x`, skipping the zeros of `x` when they are most of it.
fn sparse_product(s: MatRef<f64>, x: MatRef<f64>, mut out: MatMut<f64>) {
    let (items, factors) = x.shape();
    let nonzero = |q| count_nonzero(cells(x, q));
    if items < SPARSE_ORDER || 3 * (0..factors).map(nonzero).sum::<usize>() > items * factors {
        return product_into(out, s, x);
    }
    out.fill(0.0);
    vectorize!({
        for q in 0..factors {
            let sum = cells_mut(&mut out, q);
            for (j, &p) in cells(x, q).iter().enumerate() {
                if p != 0.0 {
                    add_scaled(sum, p, cells(s, j));
                }
            }
        }
    });
}
