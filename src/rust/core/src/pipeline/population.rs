//! What the samples of a factor fit are drawn from.

use faer::{Mat, MatRef};

use crate::common::estimate::Order;
use crate::covariance::Root;
use crate::data::Source;
use crate::data::holes::{Holes, observed_rows};
use crate::data::resample::{Plan, Scheme, take_rows};
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::moments::Moments;
use crate::rng::{Rng, normal_matrix};
use crate::{Exec, Result};

/// Its columns are the items, and then any other variables.
pub enum Population {
    Rows(Mat<f64>, Plan),
    Normal {
        rows: usize,
        root: Root,
        scaling: Scaling,
        /// The cells that are missing in every sample.
        holes: Option<Holes>,
    },
}

impl Population {
    /// One for each imputation, from the rows that have an item. Without a `scheme`, or without
    /// rows, it is normal with the data's moments.
    pub fn all(
        source: Source,
        others: Option<MatRef<f64>>,
        scheme: Option<Scheme>,
        factors: usize,
        exec: Exec,
    ) -> Result<Vec<Self>> {
        let Source::Rows {
            values,
            imputations,
        } = source
        else {
            return Ok(vec![Self::normal(
                Moments::estimate(source, factors, Order::Given, exec)?,
                None,
            )?]);
        };
        let others = others.unwrap_or(values.subcols(0, 0));
        let (height, width) = (
            values.nrows() / imputations,
            values.ncols() + others.ncols(),
        );
        let population = |set: usize| {
            require_memory(height * width * (2 + 3 * exec.threads()))?;
            let [items, others] = [values, others].map(|x| x.subrows(set * height, height));
            let (data, observed) = (faer::concat![[items, others]], observed_rows(items));
            let rows = Vec::from_iter((0..height).filter(|&i| observed[i]));
            let Some(scheme) = scheme.clone() else {
                let data = take_rows(data.as_ref(), &rows);
                let moments = Moments::of_rows(data.as_ref(), factors, exec)?;
                return Self::normal(moments, Some(Holes::of(data.as_ref())));
            };
            let strata = vec![rows];
            Ok(Self::Rows(data, Plan { scheme, strata }))
        };
        (0..imputations).map(population).collect()
    }

    fn normal(moments: Moments, holes: Option<Holes>) -> Result<Self> {
        let rows = moments.n as usize;
        require_memory(rows.saturating_mul(3 * moments.items()))?;
        Ok(Self::Normal {
            rows,
            root: moments.covariance.into_root()?,
            scaling: moments.scaling,
            holes,
        })
    }

    pub fn draw(&self, number: usize, rng: &mut Rng) -> Mat<f64> {
        match self {
            Self::Rows(data, plan) => take_rows(data.as_ref(), &plan.draw(number, rng).concat()),
            Self::Normal {
                rows,
                root,
                scaling,
                holes,
            } => {
                let mut data = normal_matrix(rng, *rows, root.rows.nrows()) * &root.rows;
                for (mut column, variance) in data.col_iter_mut().zip(&root.unseen) {
                    column += variance.sqrt() * normal_matrix(rng, *rows, 1).col(0);
                }
                for (j, (center, scale)) in scaling.center.iter().zip(&scaling.scale).enumerate() {
                    let column = data.col_as_slice_mut(j);
                    column.iter_mut().for_each(|z| *z = center + scale * *z);
                }
                if let Some(holes) = holes {
                    (0..*rows).for_each(|i| holes.in_row(i).for_each(|j| data[(i, j)] = f64::NAN));
                }
                data
            }
        }
    }
}
