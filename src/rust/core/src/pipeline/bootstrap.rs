//! Samples like the data, and the whole fit repeated in each.

use faer::{Mat, MatRef};
use rand::RngExt;

use crate::common::predict::score;
use crate::covariance::Root;
use crate::data::holes::observed_rows;
use crate::data::resample::{Scheme, take_rows};
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::explore::{Fit, Settings, fit};
use crate::moments::Moments;
use crate::num::align::align;
use crate::num::dense::product;
use crate::rng::{Rng, normal_matrix};
use crate::{Error, Exec, Result};

/// What samples are drawn from. Its columns are the items, and then any other variables.
pub enum Population {
    Rows(Mat<f64>, Scheme),
    /// Normal, with correlations `root' root + diag(unseen)`.
    Normal {
        rows: usize,
        root: Mat<f64>,
        unseen: Vec<f64>,
        scaling: Scaling,
        /// The cells that are missing in every sample.
        blanks: Vec<(usize, usize)>,
    },
}

impl Population {
    /// From the rows that have an item. Without a `scheme`, it is normal with their moments.
    pub fn of_rows(
        items: MatRef<f64>,
        others: MatRef<f64>,
        scheme: Option<Scheme>,
        factors: usize,
        exec: Exec,
    ) -> Result<Self> {
        let (first_other, width) = (items.ncols(), items.ncols() + others.ncols());
        require_memory(items.nrows() * width * (1 + 3 * exec.threads()))?;
        let observed = observed_rows(items);
        let rows: Vec<usize> = (0..items.nrows()).filter(|&i| observed[i]).collect();
        let data = Mat::from_fn(rows.len(), width, |i, j| match j.checked_sub(first_other) {
            None => items[(rows[i], j)],
            Some(other) => others[(rows[i], other)],
        });
        if let Some(scheme) = scheme {
            return Ok(Self::Rows(data, scheme));
        }
        let cells = (0..width).flat_map(|j| (0..rows.len()).map(move |i| (i, j)));
        let blanks = cells.filter(|&cell| data[cell].is_nan()).collect();
        Self::normal(Moments::of_rows(data.as_ref(), factors, exec)?, blanks)
    }

    pub fn normal(sample: Moments, blanks: Vec<(usize, usize)>) -> Result<Self> {
        let rows = sample.n as usize;
        require_memory(3 * rows * sample.items())?;
        let Root { rows: root, unseen } = sample.covariance.into_root()?;
        Ok(Self::Normal {
            rows,
            root,
            unseen,
            scaling: sample.scaling,
            blanks,
        })
    }

    pub fn draw(&self, rng: &mut Rng) -> Mat<f64> {
        match self {
            Self::Rows(data, scheme) => take_rows(data.as_ref(), &scheme.rows(rng, data.nrows())),
            Self::Normal {
                rows,
                root,
                unseen,
                scaling,
                blanks,
            } => {
                let mut data = product(
                    normal_matrix(rng, *rows, root.nrows()).as_ref(),
                    root.as_ref(),
                );
                for (mut column, variance) in data.col_iter_mut().zip(unseen) {
                    column += variance.sqrt() * normal_matrix(rng, *rows, 1).col(0);
                }
                for (j, (center, scale)) in scaling.center.iter().zip(&scaling.scale).enumerate() {
                    data.col_as_slice_mut(j)
                        .iter_mut()
                        .for_each(|z| *z = center + scale * *z);
                }
                blanks.iter().for_each(|&cell| data[cell] = f64::NAN);
                data
            }
        }
    }
}

/// The fit to one sample, with its factors in the order and direction of a target's.
pub struct Replicate {
    pub sample: Moments,
    pub fit: Fit,
    pub congruence: Vec<f64>,
}

impl Replicate {
    pub fn new(
        items: MatRef<f64>,
        settings: &Settings,
        target: MatRef<f64>,
        rng: &mut Rng,
        exec: Exec,
    ) -> Result<Self> {
        let sample = Moments::of_rows(items, settings.factors, exec)?;
        let mut fit = fit(&sample, settings, rng.random(), exec)?;
        if !fit.status.converged() {
            return Err(Error::Estimation("The fit did not converge.".into()));
        }
        let alignment = align(fit.loadings.as_ref(), target);
        fit.rearrange(&alignment);
        Ok(Self {
            sample,
            fit,
            congruence: alignment.congruence,
        })
    }

    /// The scores of the sample's rows, and their correlations.
    pub fn scores(&self, items: MatRef<f64>, exec: Exec) -> Result<(Mat<f64>, Mat<f64>)> {
        let (scaling, fit) = (&self.sample.scaling, &self.fit);
        let scores = score(items, scaling, fit.weights.as_ref(), &fit.common, exec)?;
        let correlations = Moments::pearson(scores.as_ref(), exec)?.covariance.matrix();
        Ok((scores, correlations))
    }
}
