//! What is amiss with the data of a fit, and does not show in its estimates.

use faer::{Mat, MatRef, Side};

use crate::common::FactorModel;
use crate::covariance::NEGATIVE_ROUNDING;
use crate::data::Source;
use crate::moments::Moments;
use crate::num::dense::{cells, gram};
use crate::num::eigenvalues::eigenvalues;
use crate::{Exec, Result};

#[derive(Default)]
pub struct Flaws {
    /// The least eigenvalue of a given matrix, if it is negative.
    pub negative: Option<f64>,
    /// With missing cells: 1 for two factors if no row has a salient variable of each.
    pub unseen: Option<Mat<f64>>,
}

impl Flaws {
    pub fn of(source: Source, moments: &Moments, model: &FactorModel, exec: Exec) -> Result<Self> {
        let mut flaws = Self::default();
        match source {
            Source::Covariance { .. } => flaws.negative = negative_eigenvalue(moments, exec)?,
            Source::Rows { values, .. } if !moments.is_complete() => {
                flaws.unseen = Some(unseen(values, &model.salient()));
            }
            Source::Rows { .. } => (),
        }
        Ok(flaws)
    }
}

fn negative_eigenvalue(moments: &Moments, exec: Exec) -> Result<Option<f64>> {
    let mut lifted = moments.covariance.matrix();
    lifted.diagonal_mut().fill(1.0 + NEGATIVE_ROUNDING);
    // The factorization costs a fraction of the eigenvalues.
    if lifted.llt(Side::Lower).is_ok() {
        return Ok(None);
    }
    Ok((eigenvalues(lifted.as_ref(), exec)?.last()).map(|least| least - NEGATIVE_ROUNDING))
}

fn unseen(data: MatRef<f64>, salient: &Mat<f64>) -> Mat<f64> {
    let mut measured = Mat::zeros(data.nrows(), salient.ncols());
    for q in 0..salient.ncols() {
        let rows = measured.col_as_slice_mut(q);
        for j in (0..salient.nrows()).filter(|&j| salient[(j, q)] != 0.0) {
            (rows.iter_mut().zip(cells(data, j)))
                .for_each(|(sum, x)| *sum += f64::from(!x.is_nan()));
        }
    }
    let together = gram(measured.as_ref());
    let is_unseen = |q, t| together[(q, t)] == 0.0 && together[(q, q)] * together[(t, t)] > 0.0;
    Mat::from_fn(salient.ncols(), salient.ncols(), |q, t| {
        f64::from(is_unseen(q, t))
    })
}
