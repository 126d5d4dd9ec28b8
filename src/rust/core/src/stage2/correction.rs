//! The corrected sums of products, kept positive definite, and the statistics read from them.

use faer::{Col, ColRef, Mat, MatRef};

use super::Target;
use super::columns::Columns;
use crate::num::dense::{Eigen, product, spd_inverse};
use crate::{Error, Result};

/// A column is aliased when less than this share of its length is its own, as in `lm()`.
const ALIASED: f64 = 1e-7;
/// Fuller's estimator removes no more error than leaves the sums of products positive semidefinite,
/// and then only N / (N + this) of it. It so has finite moments, and stays consistent.
const FULLER: f64 = 4.0;

/// An estimate whose error is, to first order, that of the sum of products of two combinations of
/// the columns, before the factors are scaled to unit variance.
pub struct Statistic {
    pub unscaled: f64,
    pub left: Col<f64>,
    pub right: Col<f64>,
    /// The columns whose factors' standard deviations multiply it, each with a power.
    pub powers: Vec<(usize, f64)>,
}

/// With Z = QR for the columns, the corrected sums of products are R'HR. Working from R keeps the
/// digits of covariates with a large mean.
pub struct Correction {
    /// The columns that are not aliased.
    pub active: Vec<usize>,
    root: Mat<f64>,
    /// R⁻¹, with a row of zeros for each aliased column.
    pub inverse_root: Mat<f64>,
    signal: Mat<f64>,
    rows: f64,
    /// The share of each factor's error deviation that is removed.
    pub weights: Col<f64>,
}

impl Correction {
    pub fn new(columns: &Columns, target: Target, weights: Col<f64>) -> Result<Self> {
        let (rows, width) = (columns.rows, columns.values.ncols());
        let (active, root) = decompose(columns.values.as_ref());
        let complete = match target {
            Target::Regression => active.len() > 1 && active.last() == Some(&(width - 1)),
            Target::Moments => active.len() == width,
        };
        if !complete {
            return Err(Error::Estimation(
                "A variable of the model is constant, or an exact combination of the others."
                    .into(),
            ));
        }
        let size = active.len();
        let mut inverse = Mat::identity(size, size);
        root.solve_upper_triangular_in_place(&mut inverse);
        let mut inverse_root = Mat::zeros(width, size);
        for (k, &c) in active.iter().enumerate() {
            inverse_root.row_mut(c).copy_from(inverse.row(k));
        }
        let errors = columns.error_products(weights.as_ref());
        let error_shares =
            Eigen::new(sandwich(inverse_root.transpose(), errors.as_ref()).as_ref())?;
        let share = rows / (rows + FULLER) / error_shares.values[0].max(1.0);
        Ok(Self {
            signal: error_shares.map(|error| 1.0 - share * error),
            weights: share.sqrt() * weights,
            active,
            root,
            inverse_root,
            rows,
        })
    }

    /// `None` stands for the coefficient of an aliased column.
    pub fn statistics(&self, target: Target) -> Result<Vec<Option<Statistic>>> {
        match target {
            Target::Regression => self.coefficients(),
            Target::Moments => Ok(self.moments().into_iter().map(Some).collect()),
        }
    }

    /// The share of the last column's variance that the others explain. Without a constant first
    /// column, it is a share of the sum of squares, as in `lm()`.
    pub fn r_squared(&self, columns: &Columns) -> Result<f64> {
        let (size, outcome) = (self.active.len(), self.inverse_root.nrows() - 1);
        let mut total = self.root.col(size - 1).to_owned();
        if columns.values.col(0) == columns.kept.as_ref() {
            total[0] = 0.0;
        }
        let residual = 1.0 / self.inverse(size)?[(outcome, outcome)];
        Ok(1.0 - residual / (total.transpose() * (&self.signal * &total)))
    }

    /// The inverse of the corrected sums of products of the first `size` active columns.
    fn inverse(&self, size: usize) -> Result<Mat<f64>> {
        let inner = spd_inverse(self.signal.get(..size, ..size))
            .ok_or_else(|| Error::Internal("the corrected moments are singular".into()))?;
        Ok(sandwich(self.inverse_root.get(.., ..size), inner.as_ref()))
    }

    fn coefficients(&self) -> Result<Vec<Option<Statistic>>> {
        let outcome = self.inverse_root.nrows() - 1;
        let whole = self.inverse(self.active.len())?;
        let predictors = self.inverse(self.active.len() - 1)?;
        let residual = whole.col(outcome) / whole[(outcome, outcome)];
        let coefficient = |c| {
            self.active.contains(&c).then(|| Statistic {
                unscaled: -residual[c],
                left: predictors.col(c).to_owned(),
                right: residual.clone(),
                powers: vec![(c, 1.0), (outcome, -1.0)],
            })
        };
        Ok((0..outcome).map(coefficient).collect())
    }

    fn moments(&self) -> Vec<Statistic> {
        let width = self.active.len();
        let unit = |c: usize| Col::from_fn(width, |d| f64::from(c == d));
        let statistic = |left: Col<f64>, right: Col<f64>, a, b| Statistic {
            unscaled: self.sum_of_products(left.as_ref(), right.as_ref()) / self.rows,
            left: left / self.rows,
            right,
            powers: vec![(a, -1.0), (b, -1.0)],
        };
        let mut out: Vec<Statistic> = (1..width)
            .map(|a| statistic(unit(0), unit(a), 0, a))
            .collect();
        let means: Vec<f64> = out.iter().map(|mean| mean.unscaled).collect();
        let centred = |c: usize| unit(c) - means[c - 1] * unit(0);
        for b in 1..width {
            out.extend((b..width).map(|a| statistic(centred(a), centred(b), a, b)));
        }
        out
    }

    fn sum_of_products(&self, left: ColRef<f64>, right: ColRef<f64>) -> f64 {
        (&self.root * left).transpose() * (&self.signal * (&self.root * right))
    }
}

/// The columns that are not combinations of earlier ones, and their R.
fn decompose(values: MatRef<f64>) -> (Vec<usize>, Mat<f64>) {
    let whole = values.qr().thin_R().to_owned();
    let mut basis = Mat::zeros(whole.nrows(), 0);
    let mut active = Vec::new();
    for (c, column) in whole.col_iter().enumerate() {
        // The second projection removes the first one's rounding error.
        let project = |x: Col<f64>| &x - &basis * (basis.transpose() * &x);
        let own = project(project(column.to_owned()));
        if own.norm_l2() > ALIASED * column.norm_l2() {
            basis.push_col((&own / own.norm_l2()).as_ref());
            active.push(c);
        }
    }
    let size = active.len();
    let coordinates = product(basis.transpose(), whole.as_ref());
    let root = Mat::from_fn(size, size, |i, k| {
        if i <= k {
            coordinates[(i, active[k])]
        } else {
            0.0
        }
    });
    (active, root)
}

/// `outer * inner * outer'`.
fn sandwich(outer: MatRef<f64>, inner: MatRef<f64>) -> Mat<f64> {
    product(product(outer, inner).as_ref(), outer.transpose())
}
