//! The moments of each pattern of missing cells, which are all that a full-information likelihood
//! needs. They are held as a few centred pseudo-cases with the cross-products of the real ones.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::Moments;
use crate::covariance::{Covariance, NEGATIVE_ROUNDING, indefinite};
use crate::data::holes::Holes;
use crate::data::scaling::Scaling;
use crate::error::require_memory;
use crate::num::dense::gram;
use crate::{Exec, Result};

/// The pseudo-cases that lack the same variables.
#[derive(Clone)]
pub struct Pattern {
    pub missing: Vec<usize>,
    pub cases: Range<usize>,
    /// Their share of the real cases.
    pub share: f64,
}

/// Data on observed variables, and then on covariates, which have no missing cells.
pub struct Cases {
    pub size: f64,
    /// The means that were subtracted from the observed variables and the covariates.
    pub centre: Vec<f64>,
    /// The share of the cases that have each observed variable.
    pub coverage: Vec<f64>,
    /// Of each observed variable and covariate, over the cases that have it.
    pub variances: Vec<f64>,
    /// The incomplete patterns.
    pub patterns: Vec<Pattern>,
    /// A column per pseudo-case: the observed variables (0 where missing), the covariates and the
    /// constant. Their cross-product is the mean one of the real cases.
    values: Mat<f64>,
}

impl Cases {
    /// `centre` is `None` for the means of `data`.
    pub fn of_rows(
        data: MatRef<f64>,
        observed: usize,
        centre: Option<&[f64]>,
        exec: Exec,
    ) -> Result<Self> {
        let (rows, width) = data.shape();
        // At worst every row has a pattern of its own, and is kept.
        require_memory(3 * rows * (width + 1))?;
        let centre = match centre {
            Some(centre) => centre.to_vec(),
            None => Scaling::of(data, exec)?.0.center,
        };
        let (mut cells, mut patterns) = (Vec::new(), Vec::new());
        for (missing, members) in Holes::of(data.subcols(0, observed)).patterns(0..rows) {
            let (first, share) = (cells.len(), members.len() as f64 / rows as f64);
            let value = |i: usize, j: usize| match data[(members[i], j)] {
                value if value.is_nan() => centre[j],
                value => value,
            };
            if members.len() == rows && missing.is_empty() {
                push_moments(&mut cells, Moments::pearson(data, exec)?, &centre, share)?;
            } else if members.len() > width + 1 {
                // The missing variables are constant here, so they give no pseudo-cases.
                let block = Mat::from_fn(members.len(), width, value);
                let moments = Moments::pearson(block.as_ref(), exec)?;
                push_moments(&mut cells, moments, &centre, share)?;
            } else {
                let weight = (rows as f64).sqrt().recip();
                for i in 0..members.len() {
                    let centred = (0..width).map(|j| value(i, j) - centre[j]);
                    cells.extend(centred.chain([1.0]).map(|cell| weight * cell));
                }
            }
            patterns.push(Pattern {
                missing,
                cases: first / (width + 1)..cells.len() / (width + 1),
                share,
            });
        }
        Ok(Self::new(rows as f64, centre, observed, patterns, &cells))
    }

    /// `covariance` has divisor `size`.
    pub fn of_moments(
        covariance: MatRef<f64>,
        means: Vec<f64>,
        size: f64,
        observed: usize,
    ) -> Result<Self> {
        let (moments, mut cells) = (Moments::of_covariance(covariance, size)?, Vec::new());
        push_moments(&mut cells, moments, &vec![0.0; means.len()], 1.0)?;
        Ok(Self::new(size, means, observed, Vec::new(), &cells))
    }

    fn new(
        size: f64,
        centre: Vec<f64>,
        observed: usize,
        mut patterns: Vec<Pattern>,
        cells: &[f64],
    ) -> Self {
        let height = centre.len() + 1;
        let values = MatRef::from_column_major_slice(cells, height, cells.len() / height);
        patterns.retain(|pattern| !pattern.missing.is_empty());
        let mut coverage = vec![1.0; centre.len()];
        for Pattern { missing, share, .. } in &patterns {
            missing.iter().for_each(|&j| coverage[j] -= share);
        }
        let variance = |j: usize| values.row(j).squared_norm_l2() / coverage[j];
        Self {
            size,
            variances: (0..centre.len()).map(variance).collect(),
            centre,
            coverage: coverage[..observed].to_vec(),
            patterns,
            values: values.to_owned(),
        }
    }

    /// Some of the observed variables, without the covariates.
    pub fn select(&self, variables: &[usize]) -> Self {
        let restrict = |pattern: &Pattern| Pattern {
            missing: (0..variables.len())
                .filter(|&i| pattern.missing.contains(&variables[i]))
                .collect(),
            ..pattern.clone()
        };
        let rows = [variables, &[self.centre.len()]].concat();
        let cases = self.values.col_iter();
        let cells = Vec::from_iter(cases.flat_map(|case| rows.iter().map(move |&j| case[j])));
        let centre = variables.iter().map(|&j| self.centre[j]).collect();
        let patterns = self.patterns.iter().map(restrict).collect();
        Self::new(self.size, centre, variables.len(), patterns, &cells)
    }

    /// The observed variables by the pseudo-cases.
    pub fn outcomes(&self) -> MatRef<'_, f64> {
        self.values.get(..self.coverage.len(), ..)
    }

    /// The covariates and the constant, by the pseudo-cases.
    pub fn regressors(&self) -> MatRef<'_, f64> {
        self.values.get(self.coverage.len().., ..)
    }

    /// Rough correlations of the observed variables: missing cells count as means.
    pub fn correlations(&self) -> Mat<f64> {
        let (correlations, _) = Covariance::of_matrix(gram(self.outcomes().transpose()));
        correlations.matrix()
    }

    /// The deviance of `variables` that are independent of all others.
    pub fn independence(&self, variables: impl Iterator<Item = usize>) -> f64 {
        (variables.map(|j| self.coverage[j] * (self.variances[j].ln() + 1.0))).sum()
    }

    /// With no more cases than variables, some model fits the data exactly.
    pub fn is_wide(&self) -> bool {
        self.size <= self.centre.len() as f64
    }
}

/// Appends the pseudo-cases of a `share` of the data: a root of its covariances, and its means.
fn push_moments(cells: &mut Vec<f64>, moments: Moments, centre: &[f64], share: f64) -> Result<()> {
    let Scaling { center, scale } = moments.scaling;
    let varying = scale.iter().filter(|&&deviation| deviation > 0.0).count();
    let root = moments.covariance.into_root()?.rows;
    // The root leaves out the negative eigenvalues, so it exceeds the trace by their sum.
    if root.squared_norm_l2() > varying as f64 + NEGATIVE_ROUNDING {
        return Err(indefinite());
    }
    let weight = share.sqrt();
    for row in root.row_iter().filter(|row| row.norm_max() > 0.0) {
        let spread = row.iter().zip(&scale).map(|(z, scale)| weight * z * scale);
        cells.extend(spread.chain([0.0]));
    }
    let means = center
        .iter()
        .zip(centre)
        .map(|(mean, centre)| mean - centre);
    cells.extend(means.chain([1.0]).map(|cell| weight * cell));
    Ok(())
}
