//! The expected values of missing cells, given the rest of their row, under a common-factor model.

use faer::{Mat, MatMut, MatRef};

use super::FactorModel;
use crate::covariance::Unseen;
use crate::data::holes::Holes;
use crate::num::dense::product;
use crate::num::simd::{add_scaled, dot, scratch, unroll};
use crate::num::square::{Square, whiten};
use crate::{Exec, Result};

/// A hole whose factors add less variance than this is taken to be independent of the other holes.
/// With many variables that is nearly all of them, and their pairs would cost more than the fit.
const SLIGHT: f64 = 0.01;

pub struct Imputer {
    /// The loadings, variable by variable.
    loadings: Vec<f64>,
    uniqueness: Vec<f64>,
    /// diag(1/psi) P.
    weighted: Mat<f64>,
    /// The precision of the factors given a complete row.
    precision: Square,
}

impl Imputer {
    pub fn new(model: &FactorModel) -> Self {
        let (weighted, information) = model.information();
        let prior = Square::copy_of(model.phi.as_ref()).invert().0;
        let rows = model.loadings.row_iter();
        Self {
            loadings: rows.flat_map(|row| row.iter().copied()).collect(),
            uniqueness: model.uniqueness.clone(),
            weighted,
            precision: prior.plus(&information),
        }
    }

    /// Fills the cells of `block` that are NaN in `raw`. `block` is standardized, with zeros there.
    /// A row without any observed cell stays zero, and counts for nothing.
    pub fn fill(
        &self,
        raw: MatRef<f64>,
        mut block: MatMut<f64>,
        mut unseen: Unseen,
        exec: Exec,
    ) -> Result<()> {
        let (rows, items) = raw.shape();
        let evidence = product(block.as_ref(), self.weighted.as_ref());
        let (index, mut holes, mut spreads) = (Holes::of(raw), Vec::new(), Vec::new());
        unroll!(self.precision.size, |size| {
            let (mut stack, mut heap) = ([0.0; 96], Vec::new());
            let scratch = scratch(size * (2 * size + 2), &mut stack, &mut heap);
            for i in 0..rows {
                holes.clear();
                index.in_row(i).for_each(|j| holes.push(j));
                if holes.is_empty() || holes.len() == items {
                    continue;
                }
                exec.check()?;
                spreads.resize(spreads.len().max(holes.len() * size), 0.0);
                let (own, scratch) = scratch.split_at_mut(size);
                for (q, own) in own.iter_mut().enumerate() {
                    *own = evidence[(i, q)];
                }
                let row = block.as_mut().row_mut(i);
                self.fill_row(size, &holes, own, scratch, &mut spreads, row);
                self.record(size, &mut holes, &mut spreads, &mut unseen);
            }
            Ok(())
        })
    }

    /// Leaves in `spreads` a vector per hole; their products are the covariances that the
    /// uncertain factors give the holes.
    #[inline(always)]
    fn fill_row(
        &self,
        size: usize,
        holes: &[usize],
        evidence: &[f64],
        scratch: &mut [f64],
        spreads: &mut [f64],
        mut row: faer::RowMut<f64>,
    ) {
        let (precision, rest) = scratch.split_at_mut(size * size);
        let (root, mean) = rest.split_at_mut(size * size);
        precision.copy_from_slice(&self.precision.cells[..size * size]);
        for &j in holes {
            let p = &self.loadings[j * size..][..size];
            let unit = -self.uniqueness[j].recip();
            for q in 0..size {
                add_scaled(&mut precision[q * size..][..=q], p[q] * unit, p);
            }
        }
        // The factors' covariance is root root', and their mean is root times `mean`.
        whiten(size, precision, root);
        for q in 0..size {
            mean[q] = dot(&root[q * size..][..=q], evidence);
        }
        for (&j, spread) in holes.iter().zip(spreads.chunks_exact_mut(size)) {
            let (p, mut value) = (&self.loadings[j * size..][..size], 0.0);
            for q in 0..size {
                spread[q] = dot(&root[q * size..][..=q], p);
                value += spread[q] * mean[q];
            }
            row[j] = value;
        }
    }

    #[inline(always)]
    fn record(&self, size: usize, holes: &mut [usize], spreads: &mut [f64], unseen: &mut Unseen) {
        let mut uncertain = 0;
        for place in 0..holes.len() {
            let (j, spread) = (holes[place], &spreads[place * size..][..size]);
            let variance = dot(spread, spread);
            match unseen {
                Unseen::Ignored => return,
                Unseen::Variances(sums) => sums[j] += self.uniqueness[j] + variance,
                Unseen::Covariances(sums) if variance < SLIGHT => {
                    sums[(j, j)] += self.uniqueness[j] + variance;
                }
                Unseen::Covariances(_) => {
                    if uncertain < place {
                        holes[uncertain] = j;
                        spreads.copy_within(place * size..(place + 1) * size, uncertain * size);
                    }
                    uncertain += 1;
                }
            }
        }
        let Unseen::Covariances(sums) = unseen else {
            return;
        };
        for (place, &j) in holes[..uncertain].iter().enumerate() {
            let (later, column) = (&spreads[place * size..], sums.col_as_slice_mut(j));
            column[j] += self.uniqueness[j];
            for (&k, other) in holes[place..uncertain].iter().zip(later.chunks_exact(size)) {
                column[k] += dot(&later[..size], other);
            }
        }
    }
}
