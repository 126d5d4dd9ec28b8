//! The data of all groups.

use faer::{Mat, MatRef, Side};

use crate::data::resample::take_rows;
use crate::error::require_memory;
use crate::moments::cases::Cases;
use crate::moments::likelihood::{Effort, saturated};
use crate::rng::{Rng, normal_matrix};
use crate::{Error, Exec, Result};

pub struct Sample {
    pub groups: Vec<Cases>,
}

impl Sample {
    pub fn size(&self) -> f64 {
        self.groups.iter().map(|group| group.size).sum()
    }

    /// Each group's share of the cases.
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        let size = self.size();
        self.groups.iter().map(move |group| group.size / size)
    }

    pub fn is_wide(&self) -> bool {
        self.groups.iter().any(Cases::is_wide)
    }

    /// The standard deviation of a variable over all groups, as R's `sd()` gives it.
    pub fn deviation(&self, variable: usize) -> f64 {
        let total = |term: &dyn Fn(&Cases) -> f64| -> f64 {
            let count = |group: &Cases| group.size * group.coverage.get(variable).unwrap_or(&1.0);
            self.groups.iter().map(|g| count(g) * term(g)).sum()
        };
        let count = total(&|_| 1.0);
        let mean = total(&|group| group.centre[variable]) / count;
        let squares = total(&|group| group.variances[variable])
            + total(&|group| (group.centre[variable] - mean).powi(2));
        (squares / (count - 1.0)).sqrt()
    }
}

/// Raw data, with the rows of each group.
pub struct Rows<'a> {
    /// The observed variables, and then the covariates.
    pub data: MatRef<'a, f64>,
    pub observed: usize,
    pub groups: Vec<Vec<usize>>,
}

impl Rows<'_> {
    pub fn sample(&self, exec: Exec) -> Result<Sample> {
        self.reduce(|data| Cases::of_rows(data, self.observed, None, exec))
    }

    /// The sample with its missing cells drawn from its own unrestricted model. After a bootstrap,
    /// that is a proper imputation.
    pub fn imputed(&self, rng: &mut Rng, exec: Exec) -> Result<Sample> {
        let too_few = || Error::Estimation("The data are too few to impute from.".into());
        self.reduce(|data| {
            let cases = Cases::of_rows(data, self.observed, None, exec)?;
            let fit =
                Some(saturated(&cases, Effort::FULL, exec)?).filter(|fit| fit.status.converged());
            let (normal, centre) = (fit.ok_or_else(too_few)?.normal, &cases.centre);
            let factor = normal.covariance.llt(Side::Lower).map_err(|_| too_few())?;
            // An unconditional draw, moved by the regression on its distance from the seen values.
            let [means, _] = normal.means(data, centre);
            let draws = means + factor.L() * normal_matrix(rng, self.observed, data.nrows());
            let [gaps, _] = normal.residuals(data, centre, &draws, exec)?;
            let completed = Mat::from_fn(data.nrows(), data.ncols(), |i, j| match data[(i, j)] {
                value if value.is_nan() => centre[j] + draws[(j, i)] + gaps[(j, i)],
                value => value,
            });
            Cases::of_rows(completed.as_ref(), self.observed, None, exec)
        })
    }

    /// Calls `work` on the rows of one group, which are copied unless they are the whole data.
    pub fn with_group<T>(
        &self,
        group: usize,
        work: impl FnOnce(MatRef<f64>) -> Result<T>,
    ) -> Result<T> {
        let rows = &self.groups[group];
        if rows.iter().copied().eq(0..self.data.nrows()) {
            return work(self.data);
        }
        require_memory(rows.len() * self.data.ncols())?;
        work(take_rows(self.data, rows).as_ref())
    }

    fn reduce(&self, mut cases: impl FnMut(MatRef<f64>) -> Result<Cases>) -> Result<Sample> {
        let groups = (0..self.groups.len()).map(|g| self.with_group(g, &mut cases));
        let groups = groups.collect::<Result<_>>()?;
        Ok(Sample { groups })
    }
}
