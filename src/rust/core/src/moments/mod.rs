//! Estimators of the means and covariances.

pub mod cases;
mod em;
pub mod likelihood;
mod pearson;
pub mod uneven;

use faer::MatRef;

use crate::common::estimate::Order;
use crate::data::Source;
use crate::{Exec, Result};
pub use pearson::Moments;

impl Moments {
    /// The estimates that a fit with this many `factors` uses. Imputations are pooled as one data
    /// set, in which each row has a weight of one over their number.
    pub fn estimate(source: Source, factors: usize, order: Order, exec: Exec) -> Result<Self> {
        match source {
            Source::Covariance { values, n } => Self::of_covariance(values, n),
            Source::Rows {
                values,
                imputations,
            } => {
                let mut moments = Self::in_order(values, factors, order, exec)?;
                for count in moments.counts.iter_mut().chain([&mut moments.n]) {
                    *count /= imputations as f64;
                }
                Ok(moments)
            }
        }
    }

    /// From every observed cell. The missing ones follow a model with at least `factors` factors.
    pub fn of_rows(data: MatRef<f64>, factors: usize, exec: Exec) -> Result<Self> {
        Self::in_order(data, factors, Order::Given, exec)
    }

    fn in_order(data: MatRef<f64>, factors: usize, order: Order, exec: Exec) -> Result<Self> {
        let moments = Self::pearson(data, exec)?;
        if moments.is_complete() {
            return Ok(moments);
        }
        em::complete(moments, data, factors, order, exec)
    }
}
