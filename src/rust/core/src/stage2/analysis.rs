//! The estimates for factors of unit variance, and their sandwich covariance.

use faer::{Col, Mat};

use super::Target;
use super::columns::Columns;
use super::correction::{Correction, Statistic};
use super::linearize::{Linearized, Linearizer, Variable};
use crate::common::bartlett::unidentified;
use crate::common::information::Information;
use crate::error::out_of_range;
use crate::num::blocks::{col_panels, outer_product, row_blocks};
use crate::num::dense::{product, row_products};
use crate::{Exec, Result};

/// A task takes up to this many statistics at once, which makes their products with a wide design
/// fast. Few statistics get a task each.
const BATCH: usize = 16;
/// Each cell of the items takes part in several sums for each statistic.
const PARALLEL_CELLS: usize = 10_000;
/// The rows whose leverages are found between two looks for an interrupt.
const LEVERAGE_ROWS: usize = 1024;

pub struct Analysis<'a> {
    columns: &'a Columns<'a>,
    pub correction: Correction<'a>,
    statistics: Vec<Option<Statistic>>,
    /// The corrected variance of each factor's scores.
    variances: Vec<f64>,
}

impl<'a> Analysis<'a> {
    /// `weights` are the most that the correction may take of each factor's error deviation.
    pub fn new(columns: &'a Columns, weights: Col<f64>, exec: Exec) -> Result<Self> {
        let correction = Correction::new(columns, weights, exec)?;
        let factors = columns.factors.iter().zip(correction.weights.iter());
        let variances: Vec<f64> = factors
            .map(|(factor, weight)| factor.variance - weight * weight * factor.error)
            .collect();
        if columns.latent.iter().any(|&(_, q)| variances[q] <= 0.0) {
            return Err(unidentified());
        }
        Ok(Self {
            statistics: correction.statistics(),
            columns,
            correction,
            variances,
        })
    }

    /// For factors of unit variance if `standardized`, and otherwise on the scale of their scores.
    pub fn estimates(&self, standardized: bool) -> Vec<f64> {
        let estimate = |statistic: &Option<Statistic>| match statistic {
            Some(statistic) if standardized => statistic.unscaled * self.scale(statistic),
            Some(statistic) => statistic.unscaled,
            None => f64::NAN,
        };
        self.statistics.iter().map(estimate).collect()
    }

    /// The factors whose standard deviations multiply a statistic, each with its power.
    fn powers(&self, statistic: &Statistic) -> impl Iterator<Item = (usize, f64)> {
        let factor_of = &self.columns.design.factor_of;
        (statistic.powers.iter()).filter_map(|&(c, power)| Some((factor_of[c]?, power)))
    }

    /// What gives the statistic's factors unit variance.
    fn scale(&self, statistic: &Statistic) -> f64 {
        let deviation = |(q, power): (usize, f64)| self.variances[q].powf(power / 2.0);
        self.powers(statistic).map(deviation).product()
    }

    /// The sum over the rows of the products of their influences, adjusted for small samples.
    ///
    /// A row with leverage h draws a regression toward itself, so its squared residual falls short
    /// by h times the residual variance. Adding that, unlike dividing by 1 - h, also suits a
    /// category of one row. The additions are a second set of influences, below the first.
    pub fn covariance(&self, information: &Information, exec: Exec) -> Result<Mat<f64>> {
        let (columns, count) = (self.columns, self.statistics.len());
        let (rows, width) = columns.values.shape();
        let exec = exec.parallel_if(rows * (columns.scores.items.ncols() + width) > PARALLEL_CELLS);
        let linearizer = Linearizer {
            columns,
            information,
            weights: self.correction.weights.as_ref(),
        };
        let of_variances = exec.map(0..columns.factors.len(), |q| {
            let used = columns.design.factor_of.contains(&Some(q));
            Ok(used.then(|| linearizer.variance(q)))
        })?;
        let free_rows = columns.rows - (columns.active.len() - 1) as f64;
        let (inflation, leverage_roots) = match columns.design.target {
            Target::Regression => (1.0, self.leverage_roots(exec)? / free_rows.sqrt()),
            Target::Moments => (columns.rows / free_rows, Col::zeros(0)),
        };
        let mut influences = Mat::zeros(rows + leverage_roots.nrows(), count);
        let batches = col_panels(influences.as_mut(), count.div_ceil(2 * BATCH).min(BATCH));
        exec.plan(count);
        exec.map(batches, |(first, mut out)| {
            let batch = &self.statistics[first..first + out.ncols()];
            let side = |c, k: usize| batch[k / 2].as_ref().map_or(0.0, |x| x.sides[k % 2][c]);
            let sides = linearizer.combine(Mat::from_fn(width, 2 * batch.len(), side));
            for (k, statistic) in batch.iter().enumerate() {
                let Some(statistic) = statistic else { continue };
                let [left, right] = [sides(2 * k), sides(2 * k + 1)];
                let (mut own, mut added) = out.as_mut().col_mut(k).split_at_row_mut(rows);
                let size = self.scale(statistic) * right.values.norm_l2();
                (0..added.nrows())
                    .for_each(|i| added[i] = size * leverage_roots[i] * left.values[i]);
                let sides = [left, right];
                own.copy_from(self.influence(
                    statistic,
                    sides,
                    &linearizer,
                    &of_variances,
                    exec,
                )?);
            }
            exec.advance(batch.len());
            Ok(())
        })?;
        Ok(inflation * outer_product(influences.transpose(), exec)?)
    }

    fn influence(
        &self,
        statistic: &Statistic,
        sides: [Variable; 2],
        linearizer: &Linearizer,
        of_variances: &[Option<Linearized>],
        exec: Exec,
    ) -> Result<Col<f64>> {
        exec.check()?;
        let mut sum = linearizer.sum_of_products(sides, self.columns.kept.as_ref());
        if !sum.variance.is_finite() {
            return Err(out_of_range());
        }
        for (q, power) in self.powers(statistic) {
            let variance = of_variances[q].as_ref().expect("q is in the design");
            let slope = statistic.unscaled * power / (2.0 * self.variances[q]);
            sum.direct += slope * &variance.direct;
            sum.gradient += slope * &variance.gradient;
        }
        let indirect =
            (linearizer.information).influence(sum.gradient.as_ref(), sum.variance, exec)?;
        Ok(self.scale(statistic) * (sum.direct + indirect))
    }

    /// The square root of each row's leverage among the predictors.
    fn leverage_roots(&self, exec: Exec) -> Result<Col<f64>> {
        let columns = self.columns;
        let predictors = columns.inverse_root.get(.., ..columns.active.len() - 1);
        let blocks = row_blocks(columns.values.as_ref(), LEVERAGE_ROWS);
        let leverages = exec.map(blocks, |(_, block)| {
            let basis = product(block, predictors);
            Ok(row_products(basis.as_ref(), basis.as_ref()))
        })?;
        Ok(leverages.iter().flatten().map(|h| h.sqrt()).collect())
    }
}
