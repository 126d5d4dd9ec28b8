//! Paths on parts of the data: cross-validation, a test set, and resamples.

use faer::{Mat, MatRef, Side};
use rand::seq::SliceRandom;

use super::likelihood::{Conditional, Likelihood, saturated};
use super::model::{Model, Settings};
use super::objective::Objective;
use super::path::{Grid, path};
use super::sample::{Group, Sample};
use crate::data::resample::{Scheme, take_rows};
use crate::num::dense::{product, spd_inverse};
use crate::rng::{Purpose, Rng, normal_matrix, stream};
use crate::{Error, Exec, Result};

/// Raw data: the observed variables and then the covariates, with the rows of each group.
#[derive(Clone)]
pub struct Rows<'a> {
    pub data: MatRef<'a, f64>,
    pub groups: Vec<Vec<usize>>,
}

impl Rows<'_> {
    pub fn sample(&self, model: &Model) -> Result<Sample> {
        let group = |rows: &Vec<usize>| Group::from_rows(self.data, rows, model.observed, None);
        let groups = self.groups.iter().map(group).collect::<Result<_>>()?;
        Ok(Sample { groups })
    }

    /// Deals each group's shuffled rows out to `count` folds, and gives every row's fold.
    pub fn folds(&self, count: usize, seed: u64) -> Vec<usize> {
        let mut rng = stream(seed, Purpose::Folds, 0);
        let mut dealt = self.groups.clone();
        dealt.iter_mut().for_each(|rows| rows.shuffle(&mut rng));
        let mut folds = vec![0; self.data.nrows()];
        for (turn, &row) in dealt.iter().flatten().enumerate() {
            folds[row] = turn % count;
        }
        folds
    }

    /// The rows that are not `held_out`, and those that are.
    pub fn split(&self, held_out: impl Fn(usize) -> bool) -> (Self, Self) {
        let part = |side: bool| {
            self.with(|own| {
                own.iter()
                    .copied()
                    .filter(|&row| held_out(row) == side)
                    .collect()
            })
        };
        (part(false), part(true))
    }

    /// A resample, drawn within groups.
    pub fn resample(&self, scheme: Scheme, rng: &mut Rng) -> Self {
        self.with(|own| {
            scheme
                .rows(rng, own.len())
                .iter()
                .map(|&i| own[i])
                .collect()
        })
    }

    /// The sample with its missing cells drawn from its own unrestricted model. After a bootstrap,
    /// that is a proper imputation.
    pub fn imputed(&self, model: &Model, rng: &mut Rng, exec: Exec) -> Result<Sample> {
        let mut sample = self.sample(model)?;
        for (group, rows) in sample.groups.iter_mut().zip(&self.groups) {
            let completed = complete(take_rows(self.data, rows), group, rng, exec)?;
            let all: Vec<usize> = (0..rows.len()).collect();
            *group = Group::from_rows(completed.as_ref(), &all, model.observed, None)?;
        }
        Ok(sample)
    }

    fn with(&self, rows: impl FnMut(&Vec<usize>) -> Vec<usize>) -> Self {
        Self {
            data: self.data,
            groups: self.groups.iter().map(rows).collect(),
        }
    }
}

/// Fits the path to `training`, and gives `-2 log L` per case of `test` at each lambda. It is NaN
/// where the fit did not converge.
pub fn test_deviances(
    model: &Model,
    training: &Sample,
    test: &Rows,
    settings: &Settings,
    grid: &Grid,
    exec: Exec,
) -> Result<Vec<f64>> {
    let objective = Objective::new(model, training)?;
    let points = path(&objective, settings, grid, exec)?.points;
    let size = test.groups.iter().map(Vec::len).sum::<usize>() as f64;
    let mut deviances = vec![0.0; points.len()];
    for (g, rows) in test
        .groups
        .iter()
        .enumerate()
        .filter(|(_, rows)| !rows.is_empty())
    {
        let centre = Some(&training.groups[g].centre[..]);
        let group = Group::from_rows(test.data, rows, model.observed, centre)?;
        let constant = group.coverage.iter().sum::<f64>() * std::f64::consts::TAU.ln();
        for (sum, point) in deviances.iter_mut().zip(&points) {
            let normal = point
                .converged
                .then(|| objective.layouts[g].implied(&point.theta).normal);
            let likelihood = normal.and_then(|normal| Likelihood::new(&normal, &group));
            *sum += group.size / size * likelihood.map_or(f64::NAN, |own| own.deviance + constant);
        }
    }
    Ok(deviances)
}

/// Fills the missing cells of a group's `data` with draws given each row's other values.
fn complete(mut data: Mat<f64>, group: &Group, rng: &mut Rng, exec: Exec) -> Result<Mat<f64>> {
    let singular = || Error::Estimation("The data are too few to impute from.".into());
    let (normal, _) = saturated(group, exec)?.ok_or_else(singular)?;
    let precision = spd_inverse(normal.covariance.as_ref()).ok_or_else(singular)?;
    let factor = normal.covariance.llt(Side::Lower).map_err(|_| singular())?;
    let (observed, size) = (precision.nrows(), data.nrows());
    let regressors = Mat::from_fn(normal.slopes.ncols(), size, |j, i| {
        let centre = group.centre.get(observed + j);
        centre.map_or(1.0, |centre| data[(i, observed + j)] - centre)
    });
    // An unconditional draw, moved by the regression on its distance from the observed values.
    let draws = product(normal.slopes.as_ref(), regressors.as_ref())
        + product(factor.L(), normal_matrix(rng, observed, size).as_ref());
    let mut conditional = Conditional::default();
    for i in 0..size {
        let drawn = |j: usize| group.centre[j] + draws[(j, i)];
        let mut gaps: Vec<f64> = (0..observed).map(|j| data[(i, j)] - drawn(j)).collect();
        let missing: Vec<usize> = (0..observed).filter(|&j| gaps[j].is_nan()).collect();
        conditional.set(&precision, &missing).ok_or_else(singular)?;
        conditional.fill(&precision, &missing, &mut gaps);
        missing
            .iter()
            .for_each(|&j| data[(i, j)] = drawn(j) + gaps[j]);
    }
    Ok(data)
}
