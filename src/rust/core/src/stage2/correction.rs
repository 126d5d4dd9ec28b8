//! The corrected sums of products, kept positive definite, and the statistics read from them.
//!
//! With Z = QR for the columns, and E for the errors' part in Z'Z, they are Z'Z - E = R'HR = T'T.
//! Working from the triangular R and T keeps the digits of covariates with a large mean.

use faer::{Col, Mat, Side};

use super::Target;
use super::columns::Columns;
use crate::common::bartlett::unidentified;
use crate::num::dense::{between, gram, product};
use crate::num::eigenvalues::eigenvalues;
use crate::{Exec, Result};

/// Fuller's estimator removes no more error than leaves the sums of products positive semidefinite,
/// and then only N / (N + this) of it. It so has finite moments, and stays consistent.
const FULLER: f64 = 4.0;

/// An estimate whose error is, to first order, that of the sum of products of two combinations of
/// the columns, before the factors are scaled to unit variance.
pub struct Statistic {
    pub unscaled: f64,
    pub sides: [Col<f64>; 2],
    /// The columns whose factors' standard deviations multiply it, each with a power.
    pub powers: [(usize, f64); 2],
}

pub struct Correction<'a> {
    columns: &'a Columns<'a>,
    /// T, over the columns that are not aliased.
    root: Mat<f64>,
    /// T⁻¹, with a row of zeros for each aliased column.
    inverse_root: Mat<f64>,
    /// The share of each factor's error deviation that is removed.
    pub weights: Col<f64>,
}

impl<'a> Correction<'a> {
    /// `weights` are the most that may be taken of each factor's error deviation.
    pub fn new(columns: &'a Columns, weights: Col<f64>, exec: Exec) -> Result<Self> {
        let (latent, size) = (&columns.latent, columns.active.len());
        // E lies in the latent columns alone, so the eigenvalues of I - H are a small matrix's.
        let errors = columns.error_products(weights.as_ref(), exec)?;
        let row = |k: usize| columns.inverse_root.row(latent[k].0);
        let outer = Mat::from_fn(size, latent.len(), |i, k| row(k)[i]);
        let small = between(outer.qr().thin_R(), errors.as_ref());
        let largest = eigenvalues(small.as_ref(), exec)?
            .into_iter()
            .fold(1.0, f64::max);
        let share = columns.rows / (columns.rows + FULLER) / largest;
        let signal =
            Mat::<f64>::identity(size, size) - share * between(outer.as_ref(), errors.as_ref());
        let factor = signal.llt(Side::Lower).map_err(|_| unidentified())?;
        exec.check()?;
        let mut inverse_root = columns.inverse_root.clone();
        (factor.L()).solve_lower_triangular_in_place(inverse_root.as_mut().transpose_mut());
        Ok(Self {
            columns,
            root: product(factor.L().transpose(), columns.root.as_ref()),
            inverse_root,
            weights: share.sqrt() * weights,
        })
    }

    /// `None` stands for the coefficient of an aliased column.
    pub fn statistics(&self) -> Vec<Option<Statistic>> {
        match self.columns.design.target {
            Target::Regression => self.coefficients(),
            Target::Moments => self.moments().into_iter().map(Some).collect(),
        }
    }

    /// The share of the last column's variance that the others explain. Without a constant first
    /// column, it is a share of the sum of squares, as in `lm()`.
    pub fn r_squared(&self) -> f64 {
        let constant = self.columns.values.col(0) == self.columns.kept.as_ref();
        let last = self.root.ncols() - 1;
        let total = self.root.get(usize::from(constant).., last).norm_l2();
        1.0 - (self.root[(last, last)] / total).powi(2)
    }

    fn coefficients(&self) -> Vec<Option<Statistic>> {
        let (outcome, last) = (self.inverse_root.nrows() - 1, self.root.ncols() - 1);
        let predictors = gram(self.inverse_root.get(.., ..last).transpose());
        let residual = self.inverse_root.col(last) * self.root[(last, last)];
        let coefficient = |c| {
            self.columns.active.contains(&c).then(|| Statistic {
                unscaled: -residual[c],
                sides: [predictors.col(c).to_owned(), residual.clone()],
                powers: [(c, 1.0), (outcome, -1.0)],
            })
        };
        (0..outcome).map(coefficient).collect()
    }

    fn moments(&self) -> Vec<Statistic> {
        let (width, rows) = (self.root.ncols(), self.columns.rows);
        let unit = |c: usize| Col::from_fn(width, |d| f64::from(c == d));
        let statistic = |left: Col<f64>, right: Col<f64>, a, b| Statistic {
            unscaled: (&self.root * &left).transpose() * (&self.root * &right) / rows,
            sides: [left / rows, right],
            powers: [(a, -1.0), (b, -1.0)],
        };
        let mut out = Vec::from_iter((1..width).map(|a| statistic(unit(0), unit(a), 0, a)));
        let means: Vec<f64> = out.iter().map(|mean| mean.unscaled).collect();
        let centred = |c: usize| unit(c) - means[c - 1] * unit(0);
        for b in 1..width {
            out.extend((b..width).map(|a| statistic(centred(a), centred(b), a, b)));
        }
        out
    }
}
