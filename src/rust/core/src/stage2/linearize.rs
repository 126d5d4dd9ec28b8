//! The first-order behaviour of corrected sums of products, in the rows and in the measurement
//! model's parameters.

use faer::{Col, ColRef, Mat, unzip, zip};

use super::columns::Columns;
use crate::common::bartlett::Scores;
use crate::common::information::Information;
use crate::num::dense::{product, row_products};

/// A variable that is linear in the scores, and zero in the rows that are left out.
#[derive(Clone)]
pub struct Variable {
    pub values: Col<f64>,
    /// The derivative of each row's value by its scores.
    slopes: Mat<f64>,
}

pub struct Linearized {
    /// Each row's influence, were the measurement model known.
    pub direct: Col<f64>,
    /// By the measurement model's parameters.
    pub gradient: Col<f64>,
    /// Its variance, were the factors' means known too.
    pub variance: f64,
}

pub struct Linearizer<'a> {
    pub columns: &'a Columns<'a>,
    pub information: &'a Information<'a>,
    /// The share of each factor's error deviation that is removed.
    pub weights: ColRef<'a, f64>,
}

impl Linearizer<'_> {
    /// A function from k to the sum of the design's columns times column k of `coefficients`.
    pub fn combine(&self, coefficients: Mat<f64>) -> impl Fn(usize) -> Variable {
        let Columns {
            latent,
            multipliers,
            ..
        } = self.columns;
        let values = &self.columns.values * &coefficients;
        let (mut by_factor, mut first) = (Vec::new(), 0);
        for own in latent.chunk_by(|a, b| a.1 == b.1) {
            let rows = Mat::from_fn(own.len(), values.ncols(), |i, k| {
                coefficients[(own[i].0, k)]
            });
            let slopes = product(multipliers.subcols(first, own.len()), rows.as_ref());
            by_factor.push((own[0].1, slopes));
            first += own.len();
        }
        move |k| {
            let mut slopes = Mat::zeros(values.nrows(), self.weights.nrows());
            for (q, all) in &by_factor {
                slopes.col_mut(*q).copy_from(all.col(k));
            }
            let values = values.col(k).to_owned();
            Variable { values, slopes }
        }
    }

    /// The corrected variance of factor `q`.
    pub fn variance(&self, q: usize) -> Linearized {
        let factor = &self.columns.factors[q];
        let root = factor.count.sqrt();
        let mut slopes = Mat::zeros(factor.measured.nrows(), self.weights.nrows());
        slopes.col_mut(q).copy_from(&factor.measured / root);
        let values = &factor.centred / root;
        let variable = Variable { values, slopes };
        self.sum_of_products([variable.clone(), variable], factor.measured.as_ref())
    }

    /// The sum of `left * right` over `rows`, less the weighted errors' part in it.
    pub fn sum_of_products(&self, sides: [Variable; 2], rows: ColRef<f64>) -> Linearized {
        let [mut left, mut right] = sides;
        let Scores {
            incidence,
            errors,
            values,
            ..
        } = self.columns.scores;
        let mut by_scores = Mat::zeros(rows.nrows(), self.weights.nrows());
        for (q, mut out) in by_scores.col_iter_mut().enumerate() {
            let (slopes, weight) = (
                (left.slopes.col_mut(q), right.slopes.col_mut(q)),
                self.weights[q],
            );
            zip!(&mut out, &left.values, &right.values, slopes.0, slopes.1).for_each(
                |unzip!(out, left, right, left_slope, right_slope)| {
                    *out = right * *left_slope + left * *right_slope;
                    *left_slope *= weight;
                    *right_slope *= weight;
                },
            );
        }
        let with_errors = |x: &Mat<f64>| incidence.by_pattern(x.as_ref(), errors);
        let [left_errors, right_errors] = [&left.slopes, &right.slopes].map(with_errors);
        let error_part = row_products(left_errors.as_ref(), right.slopes.as_ref());
        let corrected = |i: usize| left.values[i] * right.values[i] - error_part[i];
        let mut direct = Col::from_fn(rows.nrows(), corrected);
        direct -= direct.sum() / rows.sum() * rows;
        let variance = direct.squared_norm_l2();

        for (mut column, factor) in by_scores.col_iter_mut().zip(&self.columns.factors) {
            // The factor's mean is estimated too.
            let by_mean = column.sum() / factor.count;
            zip!(&mut column, &factor.measured).for_each(|unzip!(x, one)| *x -= by_mean * one);
            zip!(&mut direct, &factor.centred).for_each(|unzip!(x, score)| *x -= by_mean * score);
        }
        let by_sums = with_errors(&by_scores);
        let mut by_precision = incidence.cross(left_errors.as_ref(), right_errors.as_ref());
        by_precision.0 -= incidence.cross(by_sums.as_ref(), values.as_ref()).0;
        Linearized {
            direct,
            gradient: self.information.gradient(by_sums.as_ref(), &by_precision),
            variance,
        }
    }
}
