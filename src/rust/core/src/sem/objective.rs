//! A model together with a sample: the deviance over all groups, and the parameters' units.

use faer::Mat;

use super::constraints::Constraints;
use super::implied::{Implied, Layout};
use super::likelihood::Likelihood;
use super::model::{Cell, Kind, Model, fixed_variance, loadings};
use super::sample::Sample;
use crate::error::require_memory;
use crate::num::dense::mirror_lower;
use crate::{Error, Result};

pub struct Objective<'a> {
    pub model: &'a Model,
    pub sample: &'a Sample,
    pub layouts: Vec<Layout<'a>>,
    /// The standard deviations of the observed and latent variables.
    pub deviations: Vec<f64>,
    /// The size of each parameter that would be 1 if the variables had unit variance.
    pub units: Vec<f64>,
    pub constraints: Constraints,
    /// The variances of the observed variables in each group.
    variances: Vec<Vec<f64>>,
}

/// The deviance at one point, and what its derivatives need.
pub struct Evaluation {
    pub deviance: f64,
    groups: Vec<(Implied, Likelihood)>,
}

impl<'a> Objective<'a> {
    pub fn new(model: &'a Model, sample: &'a Sample) -> Result<Self> {
        let per_group = 24 * model.variables().pow(2) + model.covariates.pow(2);
        require_memory(model.groups.len() * per_group)?;
        let variances: Vec<Vec<f64>> = (sample.groups.iter())
            .map(|group| (0..model.observed).map(|j| group.variance(j)).collect())
            .collect();
        if !variances
            .iter()
            .flatten()
            .all(|variance| variance.is_normal())
        {
            let cause = "A variable is constant, or too large or too small for its variance to \
                         be computed.";
            return Err(Error::Estimation(cause.into()));
        }
        let deviations = deviations(model, sample);
        let units = units(model, sample, &deviations);
        let unrestricted = unrestricted(model);
        let layouts = (model.groups.iter().zip(&sample.groups))
            .map(|(cells, group)| Layout::new(model, cells, group, &unrestricted))
            .collect();
        Ok(Self {
            model,
            sample,
            layouts,
            constraints: Constraints::new(model, &deviations, &units),
            deviations,
            units,
            variances,
        })
    }

    /// Each group's share of the cases.
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        let size = self.sample.size();
        self.sample.groups.iter().map(move |g| g.size / size)
    }

    /// `None` where an implied covariance matrix is not positive definite.
    pub fn evaluate(&self, theta: &[f64]) -> Option<Evaluation> {
        let mut deviance = 0.0;
        let mut groups = Vec::with_capacity(self.layouts.len());
        for (g, share) in self.shares().enumerate() {
            let implied = self.layouts[g].implied(theta);
            let likelihood = Likelihood::new(&implied.normal, &self.sample.groups[g])?;
            deviance += share * likelihood.deviance;
            groups.push((implied, likelihood));
        }
        Some(Evaluation { deviance, groups })
    }

    pub fn gradient(&self, at: &Evaluation) -> Vec<f64> {
        let mut gradient = vec![0.0; self.units.len()];
        for (g, share) in self.shares().enumerate() {
            let (implied, likelihood) = &at.groups[g];
            self.layouts[g].add_gradient(implied, likelihood, share, &mut gradient);
        }
        gradient
    }

    /// The expected second derivatives among the `chosen` parameters.
    pub fn information(&self, at: &Evaluation, chosen: &[usize]) -> Result<Mat<f64>> {
        require_memory(4 * chosen.len().pow(2))?;
        let slots = self.slots(chosen);
        let mut information = Mat::zeros(chosen.len(), chosen.len());
        for (g, share) in self.shares().enumerate() {
            let (implied, likelihood) = &at.groups[g];
            let precision = likelihood.precision.as_ref();
            self.layouts[g].add_information(implied, precision, share, &slots, &mut information);
        }
        mirror_lower(information.as_mut());
        Ok(information)
    }

    /// Each parameter's position among the `chosen` ones.
    pub fn slots(&self, chosen: &[usize]) -> Vec<Option<usize>> {
        let mut slots = vec![None; self.units.len()];
        for (slot, &j) in chosen.iter().enumerate() {
            slots[j] = Some(slot);
        }
        slots
    }

    /// Is the fit on its way to reproducing a variable exactly? The deviance then has no minimum.
    pub fn has_collapsed(&self, at: &Evaluation) -> bool {
        let least = if self.sample.is_wide() { 1e-5 } else { 1e-12 };
        let mut groups = at.groups.iter().zip(&self.variances);
        groups.any(|((_, likelihood), variances)| likelihood.least_residual(variances) < least)
    }

    /// Is a factor on its way to losing its marker? Its scale can then shrink for ever, taking the
    /// penalty on the paths into it along, while its other loadings grow.
    pub fn has_escaped(&self, theta: &[f64]) -> bool {
        let loadings = self.model.cells().filter(|cell| cell.kind == Kind::Loading);
        (loadings.filter_map(|cell| cell.parameter)).any(|j| theta[j].abs() > 100.0 * self.units[j])
    }

    /// The largest difference between two points, in the parameters' units.
    pub fn distance(&self, from: &[f64], to: &[f64]) -> f64 {
        let gap = |j: usize| (to[j] - from[j]).abs() / self.units[j];
        (0..from.len()).map(gap).fold(0.0, f64::max)
    }
}

/// A latent variable takes its fixed standard deviation, or else that of its marker, or else the
/// mean one of its indicators.
fn deviations(model: &Model, sample: &Sample) -> Vec<f64> {
    let mut deviations: Vec<f64> = (0..model.observed).map(|j| sample.deviation(j)).collect();
    deviations.resize(model.variables(), f64::NAN);
    let own = |factor: usize, known: &[f64]| {
        let indicators = || {
            model
                .groups
                .iter()
                .flat_map(|cells| loadings(cells, factor))
        };
        let fixed = model.groups.iter().find_map(|c| fixed_variance(c, factor));
        let marker = indicators().find(|cell| cell.parameter.is_none());
        let marked = marker.map(|cell| known[cell.row] / cell.fixed.abs());
        fixed.map(f64::sqrt).or(marked).unwrap_or_else(|| {
            indicators().map(|cell| known[cell.row]).sum::<f64>() / indicators().count() as f64
        })
    };
    // An indicator may be latent itself, so each round settles one more level.
    for _ in 0..model.latent {
        for factor in model.observed..model.variables() {
            if deviations[factor].is_nan() {
                deviations[factor] = own(factor, &deviations);
            }
        }
    }
    deviations.into_iter().map(positive_or_one).collect()
}

/// A parameter in several cells takes the geometric mean of their units.
fn units(model: &Model, sample: &Sample, deviations: &[f64]) -> Vec<f64> {
    let mut regressors: Vec<f64> = (0..model.covariates)
        .map(|j| positive_or_one(sample.deviation(model.observed + j)))
        .collect();
    regressors.push(1.0);
    let unit = |cell: &Cell| match cell.kind {
        Kind::Covariance => deviations[cell.row] * deviations[cell.column],
        Kind::Slope => deviations[cell.row] / regressors[cell.column],
        _ => deviations[cell.row] / deviations[cell.column],
    };
    let mut sums = vec![(0.0, 0.0); model.parameters.len()];
    for cell in model.cells() {
        if let Some(j) = cell.parameter {
            sums[j] = (sums[j].0 + unit(cell).ln(), sums[j].1 + 1.0);
        }
    }
    let mut units: Vec<f64> = sums.iter().map(|(sum, n)| (sum / n).exp()).collect();
    for equality in &model.equalities {
        let sizes = equality.terms.iter().map(|&(j, c)| c.abs() * units[j]);
        let largest = sizes.fold(0.0, f64::max);
        for &(j, _) in &equality.terms {
            if units[j].is_nan() {
                units[j] = largest;
            }
        }
    }
    units.into_iter().map(positive_or_one).collect()
}

fn positive_or_one(value: f64) -> f64 {
    if value.is_normal() { value } else { 1.0 }
}

/// The parameters that fill one cell, with no penalty, bound or equality.
fn unrestricted(model: &Model) -> Vec<bool> {
    let mut uses = vec![0; model.parameters.len()];
    let in_equalities = model.equalities.iter().flat_map(|own| &own.terms);
    in_equalities.for_each(|&(j, _)| uses[j] += 2);
    (model.cells().filter_map(|cell| cell.parameter)).for_each(|j| uses[j] += 1);
    (model.parameters.iter().zip(uses))
        .map(|(own, uses)| {
            uses == 1 && !own.is_penalized() && own.lower.is_infinite() && own.upper.is_infinite()
        })
        .collect()
}
