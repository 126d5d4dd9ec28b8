//! The columns of a design, the errors' part in their sums of products, and the derivatives of both.

use faer::{Col, ColRef, Mat, MatRef, unzip, zip};

use super::information::Information;
use super::scores::Scores;
use super::{Design, Target, row_products};
use crate::data::resample::take_rows;
use crate::error::require_memory;
use crate::num::dense::product;
use crate::{Error, Result};

/// A row is left out when its score has over this many times the variance of the median row's.
/// Such a row adds more noise than information, and one without any item has no score at all.
const MAX_RELATIVE_VARIANCE: f64 = 3.0;
/// With this many rows per unit of a factor's noise-to-signal ratio, half of its error is removed.
const HALF_CORRECTION: f64 = 160.0;

/// The scores of one factor, centred in the rows that measure it.
pub struct Factor {
    /// 1 in those rows, and 0 in the others.
    measured: Col<f64>,
    centred: Col<f64>,
    count: f64,
    pub variance: f64,
    /// The mean error variance.
    pub error: f64,
}

impl Factor {
    fn new(scores: &Scores, factor: usize) -> Self {
        let errors = scores.error_variances(factor);
        let mut finite: Vec<f64> = errors.iter().copied().filter(|e| e.is_finite()).collect();
        finite.sort_by(f64::total_cmp);
        let median = finite.get(finite.len() / 2).unwrap_or(&0.0);
        let limit = MAX_RELATIVE_VARIANCE * (1.0 + median) - 1.0;
        let measured: Col<f64> = errors.iter().map(|&e| f64::from(e <= limit)).collect();
        let count = measured.sum().max(1.0);
        let values = scores.values.col(factor);
        let mean = measured.transpose() * values / count;
        let centred = Col::from_fn(errors.len(), |i| measured[i] * (values[i] - mean));
        Self {
            variance: centred.squared_norm_l2() / count,
            error: errors.iter().filter(|&&e| e <= limit).sum::<f64>() / count,
            centred,
            measured,
            count,
        }
    }

    pub fn reliability(&self) -> f64 {
        (1.0 - self.error / self.variance).max(0.0)
    }
}

/// A variable that is linear in the scores, and zero in the rows that are left out.
#[derive(Clone)]
pub struct Variable {
    values: Col<f64>,
    /// The derivative of each row's value by its scores.
    slopes: Mat<f64>,
}

/// The first-order behaviour of a statistic.
pub struct Linearized {
    /// Each row's influence, were the measurement model known.
    pub direct: Col<f64>,
    /// By the measurement model's parameters.
    pub gradient: Col<f64>,
    /// Its variance, were the factors' means known too.
    pub variance: f64,
}

/// The columns of a design, in the order of the scores' rows.
pub struct Columns<'a> {
    pub scores: &'a Scores,
    pub factors: Vec<Factor>,
    pub factor_of: &'a [Option<usize>],
    /// 1 in the rows that are analysed, and 0 in the others.
    pub kept: Col<f64>,
    pub rows: f64,
    multipliers: Mat<f64>,
    pub values: Mat<f64>,
}

impl<'a> Columns<'a> {
    pub fn new(scores: &'a Scores, design: &Design<'a>) -> Result<Self> {
        let (count, width) = design.multipliers.shape();
        let statistics = match design.target {
            Target::Regression => width,
            Target::Moments => width * (width + 1) / 2,
        };
        require_memory((count + 4 * statistics) * (statistics + 5 * width))?;
        let factors: Vec<Factor> = (0..scores.layout.factors)
            .map(|q| Factor::new(scores, q))
            .collect();
        let mut multipliers = take_rows(design.multipliers, &scores.order);
        let mut kept = Col::ones(count);
        for (column, factor) in multipliers.col_iter().zip(design.factor_of) {
            for (i, value) in column.iter().enumerate() {
                if value.is_nan() || factor.is_some_and(|q| factors[q].measured[i] == 0.0) {
                    kept[i] = 0.0;
                }
            }
        }
        let rows = kept.sum();
        if rows <= width as f64 {
            return Err(Error::Estimation(format!(
                "The model needs more than {width} rows with its variables and factors observed, \
                 and there are {rows}."
            )));
        }
        for i in (0..count).filter(|&i| kept[i] == 0.0) {
            multipliers.row_mut(i).fill(0.0);
        }
        let values = Mat::from_fn(count, width, |i, c| {
            multipliers[(i, c)] * design.factor_of[c].map_or(1.0, |q| factors[q].centred[i])
        });
        Ok(Self {
            scores,
            factors,
            factor_of: design.factor_of,
            kept,
            rows,
            multipliers,
            values,
        })
    }

    /// Each column that holds a factor, with that factor.
    pub fn latent(&self) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.factor_of.iter().enumerate();
        columns.filter_map(|(c, factor)| Some((c, (*factor)?)))
    }

    /// The share of each factor's error deviation that is worth removing. With noisy scores and few
    /// rows, the whole correction costs more in variance than it saves in bias. What is left falls
    /// as 1 / N², so it is gone long before the sampling error is.
    pub fn damping(&self) -> Col<f64> {
        let weight = |factor: &Factor| {
            let noise = 1.0 / factor.reliability().max(0.01) - 1.0;
            1.0 / (HALF_CORRECTION * noise / self.rows).hypot(1.0)
        };
        self.factors.iter().map(weight).collect()
    }

    /// What the errors, each times its factor's weight, are expected to add to `values' values`.
    pub fn error_products(&self, weights: ColRef<f64>) -> Mat<f64> {
        let latent: Vec<(usize, usize)> = self.latent().collect();
        let mut out = Mat::zeros(self.factor_of.len(), self.factor_of.len());
        for (p, pattern) in self.scores.layout.patterns.iter().enumerate() {
            let block = self.multipliers.get(pattern.rows.clone(), ..);
            let crossed = product(block.transpose(), block);
            let errors = self.scores.errors.get(p);
            for &(c, q) in &latent {
                for &(d, r) in &latent {
                    out[(c, d)] += crossed[(c, d)] * errors[(q, r)] * weights[q] * weights[r];
                }
            }
        }
        out
    }

    /// The sum of the columns times `coefficients`.
    pub fn combine(&self, coefficients: ColRef<f64>) -> Variable {
        let mut by_factor = Mat::zeros(coefficients.nrows(), self.factors.len());
        self.latent()
            .for_each(|(c, q)| by_factor[(c, q)] = coefficients[c]);
        Variable {
            values: &self.values * coefficients,
            slopes: product(self.multipliers.as_ref(), by_factor.as_ref()),
        }
    }

    /// Linearizes the corrected variance of a factor.
    pub fn linearize_variance(
        &self,
        factor: usize,
        weights: ColRef<f64>,
        information: &Information,
    ) -> Linearized {
        let own = &self.factors[factor];
        let mut slopes = Mat::zeros(own.measured.nrows(), self.factors.len());
        slopes
            .col_mut(factor)
            .copy_from(&own.measured / own.count.sqrt());
        let values = &own.centred / own.count.sqrt();
        let variable = Variable { values, slopes };
        self.linearize(
            [variable.clone(), variable],
            own.measured.as_ref(),
            weights,
            information,
        )
    }

    /// Linearizes the sum of `left * right` over `rows`, less the weighted errors' part in it.
    pub fn linearize(
        &self,
        [mut left, mut right]: [Variable; 2],
        rows: ColRef<f64>,
        weights: ColRef<f64>,
        information: &Information,
    ) -> Linearized {
        let (scores, layout) = (self.scores, &self.scores.layout);
        let with_errors = |x: MatRef<f64>| layout.by_pattern(x, &scores.errors);
        let mut by_scores = Mat::zeros(rows.nrows(), self.factors.len());
        for (q, mut out) in by_scores.col_iter_mut().enumerate() {
            let slopes = (left.slopes.col_mut(q), right.slopes.col_mut(q));
            zip!(&mut out, &left.values, &right.values, slopes.0, slopes.1).for_each(
                |unzip!(out, left, right, left_slope, right_slope)| {
                    *out = right * *left_slope + left * *right_slope;
                    *left_slope *= weights[q];
                    *right_slope *= weights[q];
                },
            );
        }
        let [left_errors, right_errors] =
            [&left, &right].map(|side| with_errors(side.slopes.as_ref()));
        let error_part = row_products(left_errors.as_ref(), right.slopes.as_ref());
        let mut direct = Col::from_fn(rows.nrows(), |i| {
            left.values[i] * right.values[i] - error_part[i]
        });
        direct -= direct.sum() / rows.sum() * rows;
        let variance = direct.squared_norm_l2();

        for (mut column, factor) in by_scores.col_iter_mut().zip(&self.factors) {
            // The factor's mean is estimated too.
            let by_mean = column.sum() / factor.count;
            zip!(&mut column, &factor.measured).for_each(|unzip!(x, one)| *x -= by_mean * one);
            zip!(&mut direct, &factor.centred).for_each(|unzip!(x, score)| *x -= by_mean * score);
        }
        let by_sums = with_errors(by_scores.as_ref());
        let mut by_precision = layout.cross(left_errors.as_ref(), right_errors.as_ref());
        by_precision.0 -= layout.cross(by_sums.as_ref(), scores.values.as_ref()).0;
        let gradient = information.gradient(by_sums.as_ref(), &by_precision);
        Linearized {
            direct,
            gradient,
            variance,
        }
    }
}
