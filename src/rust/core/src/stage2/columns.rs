//! The columns of a design, and the errors' part in their sums of products.

use faer::{Col, ColRef, Mat};

use super::{Design, Target};
use crate::common::bartlett::Scores;
use crate::data::resample::take_rows;
use crate::error::{out_of_range, require_memory};
use crate::num::dense::gram;
use crate::num::qr::independent_columns;
use crate::{Error, Exec, Result};

/// A row is left out when its score has over this many times the variance of the median row's.
/// Such a row adds more noise than information, and one without any item has no score at all.
const MAX_RELATIVE_VARIANCE: f64 = 3.0;
/// With this many rows per unit of a factor's noise-to-signal ratio, half of its error is removed.
const HALF_CORRECTION: f64 = 160.0;
/// A reliability counts as at least this, which keeps that ratio finite.
const LEAST_RELIABILITY: f64 = 0.01;

/// The scores of one factor, centred in the rows that measure it.
pub struct Factor {
    /// 1 in those rows, and 0 in the others.
    pub measured: Col<f64>,
    pub centred: Col<f64>,
    pub count: f64,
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

/// The columns of a design, in the order of the scores' rows.
pub struct Columns<'a> {
    pub scores: &'a Scores<'a>,
    pub design: &'a Design<'a>,
    pub factors: Vec<Factor>,
    /// 1 in the rows that are analysed, and 0 in the others.
    pub kept: Col<f64>,
    pub rows: f64,
    pub values: Mat<f64>,
    /// Each column that holds a factor, with that factor, by which they are sorted.
    pub latent: Vec<(usize, usize)>,
    /// What multiplies the factor in each of those.
    pub multipliers: Mat<f64>,
    /// The columns that are not aliased, and their R.
    pub active: Vec<usize>,
    pub root: Mat<f64>,
    /// R⁻¹, with a row of zeros for each aliased column.
    pub inverse_root: Mat<f64>,
}

impl<'a> Columns<'a> {
    pub fn new(scores: &'a Scores, design: &'a Design, exec: Exec) -> Result<Self> {
        let (count, width) = design.multipliers.shape();
        let statistics = match design.target {
            Target::Regression => width,
            Target::Moments => width * (width + 1) / 2,
        };
        require_memory((count + 4 * statistics) * (2 * statistics + 4 * width))?;
        let factors = Vec::from_iter((0..scores.values.ncols()).map(|q| Factor::new(scores, q)));
        let mut values = take_rows(design.multipliers, &scores.order);
        let mut kept = Col::ones(count);
        for (column, factor) in values.col_iter().zip(&design.factor_of) {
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
            values.row_mut(i).fill(0.0);
        }
        let mut latent = Vec::from_iter((0..width).filter_map(|c| Some((c, design.factor_of[c]?))));
        latent.sort_by_key(|&(_, q)| q);
        let multipliers = Mat::from_fn(count, latent.len(), |i, k| values[(i, latent[k].0)]);
        for &(c, q) in &latent {
            (0..count).for_each(|i| values[(i, c)] *= factors[q].centred[i]);
        }
        let in_range = |length: f64| length == 0.0 || length.powi(2).is_normal();
        if !values.col_iter().all(|column| in_range(column.norm_l2())) {
            return Err(out_of_range());
        }

        let (active, root) = independent_columns(values.as_ref(), exec)?;
        let complete = match design.target {
            Target::Regression => active.len() > 1 && active.last() == Some(&(width - 1)),
            Target::Moments => active.len() == width,
        };
        if !complete {
            let cause =
                "A variable of the model is constant, or an exact combination of the others.";
            return Err(Error::Estimation(cause.into()));
        }
        let mut inverse_root = Mat::from_fn(width, active.len(), |c, k| f64::from(c == active[k]));
        (root.transpose()).solve_lower_triangular_in_place(inverse_root.as_mut().transpose_mut());
        Ok(Self {
            scores,
            design,
            factors,
            kept,
            rows,
            values,
            latent,
            multipliers,
            active,
            root,
            inverse_root,
        })
    }

    /// The share of each factor's error deviation that is worth removing. With noisy scores and few
    /// rows, the whole correction costs more in variance than it saves in bias. What is left falls
    /// as 1 / N², so it is gone long before the sampling error is.
    pub fn damping(&self) -> Col<f64> {
        let weight = |factor: &Factor| {
            let noise = 1.0 / factor.reliability().max(LEAST_RELIABILITY) - 1.0;
            1.0 / (HALF_CORRECTION * noise / self.rows).hypot(1.0)
        };
        self.factors.iter().map(weight).collect()
    }

    /// What the errors, each times its factor's weight, are expected to add to the sums of products
    /// of the latent columns.
    pub fn error_products(&self, weights: ColRef<f64>, exec: Exec) -> Result<Mat<f64>> {
        let mut out = Mat::zeros(self.latent.len(), self.latent.len());
        for (p, pattern) in self.scores.incidence.patterns.iter().enumerate() {
            exec.check()?;
            let crossed = gram(self.multipliers.get(pattern.rows.clone(), ..));
            let errors = self.scores.errors.get(p);
            for (d, &(_, r)) in self.latent.iter().enumerate() {
                for (c, &(_, q)) in self.latent.iter().enumerate() {
                    out[(c, d)] += crossed[(c, d)] * errors[(q, r)] * weights[q] * weights[r];
                }
            }
        }
        out.is_all_finite().then_some(out).ok_or_else(out_of_range)
    }
}
