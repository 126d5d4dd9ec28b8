//! The moments of one group, and their plain estimates.

use faer::MatRef;

use crate::covariance::Covariance;
use crate::data::holes::observed_rows;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::{Exec, Result, Status};

#[derive(Clone)]
pub struct Moments {
    /// Of the standardized variables.
    pub covariance: Covariance,
    pub scaling: Scaling,
    /// The number of observations, in all and of each variable.
    pub n: f64,
    pub counts: Vec<f64>,
    pub status: Status,
}

impl Moments {
    /// Takes a missing cell at its variable's mean. That shrinks the correlations, so with missing
    /// cells this only starts another estimator.
    pub fn pearson(data: MatRef<f64>, exec: Exec) -> Result<Self> {
        require_memory(8 * data.ncols())?;
        let (scaling, counts) = Scaling::of(data, exec)?;
        let mut n = data.nrows() as f64;
        if !counts.contains(&n) {
            n = observed_rows(data).iter().filter(|&&seen| seen).count() as f64;
        }
        Ok(Self {
            covariance: Covariance::of_rows(data, &scaling, &counts, exec)?,
            scaling,
            n,
            counts,
            status: Status::Converged,
        })
    }

    /// From the covariances or correlations of `n` observations.
    pub fn of_covariance(values: MatRef<f64>, n: f64) -> Result<Self> {
        let items = values.nrows();
        require_memory(4 * items * items)?;
        let (covariance, scale) = Covariance::of_matrix(values.to_owned());
        let center = vec![0.0; items];
        Ok(Self {
            covariance,
            scaling: Scaling { center, scale },
            n,
            counts: vec![n; items],
            status: Status::Converged,
        })
    }

    pub fn items(&self) -> usize {
        self.counts.len()
    }

    pub fn is_complete(&self) -> bool {
        self.counts.iter().all(|&count| count == self.n)
    }
}
