//! The estimates for factors of unit variance, and their sandwich covariance.

use faer::{Col, Mat};

use super::columns::{Columns, Linearized};
use super::correction::{Correction, Statistic};
use super::information::Information;
use super::scores::unidentified;
use super::{Target, row_products};
use crate::num::dense::{gram, product};
use crate::{Exec, Result};

pub struct Analysis<'a> {
    columns: &'a Columns<'a>,
    target: Target,
    pub correction: Correction,
    statistics: Vec<Option<Statistic>>,
    /// The corrected variance of each factor's scores.
    variances: Vec<f64>,
}

impl<'a> Analysis<'a> {
    /// `weights` are the most that the correction may take of each factor's error deviation.
    pub fn new(columns: &'a Columns, target: Target, weights: Col<f64>) -> Result<Self> {
        let correction = Correction::new(columns, target, weights)?;
        let factors = columns.factors.iter().zip(correction.weights.iter());
        let variances: Vec<f64> = factors
            .map(|(factor, weight)| factor.variance - weight * weight * factor.error)
            .collect();
        if columns.latent().any(|(_, q)| variances[q] <= 0.0) {
            return Err(unidentified());
        }
        Ok(Self {
            statistics: correction.statistics(target)?,
            columns,
            target,
            correction,
            variances,
        })
    }

    pub fn estimates(&self) -> Vec<f64> {
        let scaled = |statistic: &Statistic| statistic.unscaled * self.scale(statistic);
        self.statistics
            .iter()
            .map(|own| own.as_ref().map_or(f64::NAN, scaled))
            .collect()
    }

    /// The estimates for factors on the scale of their scores.
    pub fn unscaled(&self) -> Vec<f64> {
        let value = |own: &Option<Statistic>| own.as_ref().map_or(f64::NAN, |own| own.unscaled);
        self.statistics.iter().map(value).collect()
    }

    /// The factors whose standard deviations multiply a statistic, each with its power.
    fn powers(&self, statistic: &Statistic) -> impl Iterator<Item = (usize, f64)> {
        let of_factor = |&(c, power): &(usize, f64)| Some((self.columns.factor_of[c]?, power));
        statistic.powers.iter().filter_map(of_factor)
    }

    /// What gives the statistic's factors unit variance.
    fn scale(&self, statistic: &Statistic) -> f64 {
        let deviation = |(q, power): (usize, f64)| self.variances[q].powf(power / 2.0);
        self.powers(statistic).map(deviation).product()
    }

    /// The sum over the rows of the products of their influences, adjusted for small samples.
    pub fn covariance(&self, information: &Information, exec: Exec) -> Result<Mat<f64>> {
        let columns = self.columns;
        let exec = exec.parallel_if(columns.kept.nrows() * columns.scores.items.ncols() > 10_000);
        let weights = self.correction.weights.as_ref();
        let of_variances = exec.map(0..columns.factors.len(), |q| {
            let used = columns.factor_of.contains(&Some(q));
            Ok(used.then(|| columns.linearize_variance(q, weights, information)))
        })?;
        let mut influences = Mat::zeros(columns.kept.nrows(), self.statistics.len());
        exec.plan(self.statistics.len());
        let tasks = self.statistics.iter().zip(influences.col_iter_mut());
        exec.map(tasks, |(statistic, mut out)| {
            if let Some(statistic) = statistic {
                out.copy_from(self.influence(statistic, &of_variances, information, exec)?);
            }
            exec.advance(1);
            Ok(())
        })?;
        let sandwich = gram(influences.as_ref());
        let free_rows = columns.rows - (self.correction.active.len() - 1) as f64;
        Ok(match self.target {
            Target::Regression => sandwich + self.leverage_part() / free_rows,
            Target::Moments => sandwich * (columns.rows / free_rows),
        })
    }

    fn influence(
        &self,
        statistic: &Statistic,
        of_variances: &[Option<Linearized>],
        information: &Information,
        exec: Exec,
    ) -> Result<Col<f64>> {
        let columns = self.columns;
        let sides = [&statistic.left, &statistic.right].map(|side| columns.combine(side.as_ref()));
        let weights = self.correction.weights.as_ref();
        let mut own = columns.linearize(sides, columns.kept.as_ref(), weights, information);
        for (q, power) in self.powers(statistic) {
            let variance = of_variances[q]
                .as_ref()
                .expect("the factor is in the design");
            let slope = statistic.unscaled * power / (2.0 * self.variances[q]);
            own.direct += slope * &variance.direct;
            own.gradient += slope * &variance.gradient;
        }
        let indirect = information.influence(own.gradient.as_ref(), own.variance, exec)?;
        Ok(self.scale(statistic) * (own.direct + indirect))
    }

    /// A row with leverage h draws a regression toward itself, so its squared residual falls short
    /// by h times the residual variance. Adding that, unlike dividing by 1 - h, also suits a
    /// category of one row. This is the addition times the residual degrees of freedom.
    fn leverage_part(&self) -> Mat<f64> {
        let values = self.columns.values.as_ref();
        let predictors = self.correction.active.len() - 1;
        let basis = product(values, self.correction.inverse_root.get(.., ..predictors));
        let leverage = row_products(basis.as_ref(), basis.as_ref());
        let mut weights = Mat::zeros(values.ncols(), self.statistics.len());
        for (mut out, statistic) in weights.col_iter_mut().zip(&self.statistics) {
            if let Some(statistic) = statistic {
                let residuals = values * &statistic.right;
                out.copy_from(self.scale(statistic) * residuals.norm_l2() * &statistic.left);
            }
        }
        let roots: Col<f64> = leverage.iter().map(|h| h.sqrt()).collect();
        gram((roots.as_diagonal() * product(values, weights.as_ref())).as_ref())
    }
}
