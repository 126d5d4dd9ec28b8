//! A model together with a sample: the deviance over all groups, and the parameters' units.

use faer::Mat;

use super::constraints::Constraints;
use super::discrepancy::{Discrepancy, Misfit};
use super::implied::{Implied, Ram};
use super::model::{Cell, Kind, Model, fixed_variance, loadings};
use super::sample::Sample;
use crate::error::require_memory;
use crate::num::dense::mirror_lower;
use crate::{Error, Result};

/// A standardized loading this large says that its factor's scale is shrinking without end.
const RUNAWAY: f64 = 100.0;

pub struct Objective<'a> {
    pub model: &'a Model,
    pub sample: &'a Sample,
    pub rams: Vec<Ram<'a>>,
    /// The standard deviations of the observed and latent variables.
    pub deviations: Vec<f64>,
    /// The size of each parameter that would be 1 if the variables had unit variance.
    pub units: Vec<f64>,
    pub constraints: Constraints,
    discrepancies: Vec<&'a dyn Discrepancy>,
}

/// The deviance at one point, and what its derivatives need.
pub struct Evaluation {
    pub deviance: f64,
    groups: Vec<(Implied, Box<dyn Misfit>)>,
}

impl<'a> Objective<'a> {
    pub fn new(model: &'a Model, sample: &'a Sample) -> Result<Self> {
        let per_group = 24 * model.variables().pow(2) + model.covariates.pow(2);
        require_memory(model.groups.len() * per_group)?;
        for group in &sample.groups {
            // The second derivatives hold squared variances. A covariate may be constant.
            let is_usable = |(j, variance): (usize, &f64)| {
                variance.powi(2).is_normal() || (j >= model.observed && *variance == 0.0)
            };
            if !group.variances.iter().enumerate().all(is_usable) {
                let cause = "A variable is constant, or too large or too small for its variance to \
                             be computed. Leave it out, or change its units.";
                return Err(Error::Estimation(cause.into()));
            }
        }
        let deviations = deviations(model, sample);
        let units = units(model, sample, &deviations);
        let unrestricted = unrestricted(model);
        let rams = (model.groups.iter().zip(&sample.groups))
            .map(|(cells, group)| Ram::new(model, cells, group, &unrestricted))
            .collect();
        Ok(Self {
            model,
            sample,
            rams,
            constraints: Constraints::new(model, &deviations, &units),
            deviations,
            units,
            discrepancies: sample.groups.iter().map(|group| group as _).collect(),
        })
    }

    /// `None` outside the discrepancy's domain.
    pub fn evaluate(&self, theta: &[f64]) -> Option<Evaluation> {
        let mut deviance = 0.0;
        let mut groups = Vec::with_capacity(self.rams.len());
        for (g, share) in self.sample.shares().enumerate() {
            let implied = self.rams[g].implied(theta);
            let misfit = self.discrepancies[g].evaluate(&implied.normal)?;
            deviance += share * misfit.value();
            groups.push((implied, misfit));
        }
        Some(Evaluation { deviance, groups })
    }

    pub fn gradient(&self, at: &Evaluation) -> Vec<f64> {
        let mut gradient = vec![0.0; self.units.len()];
        for (g, share) in self.sample.shares().enumerate() {
            let (implied, misfit) = &at.groups[g];
            self.rams[g].add_gradient(implied, misfit.as_ref(), share, &mut gradient);
        }
        gradient
    }

    /// The expected second derivatives among the `chosen` parameters.
    pub fn information(&self, at: &Evaluation, chosen: &[usize]) -> Result<Mat<f64>> {
        require_memory(4 * chosen.len().pow(2))?;
        let slots = self.slots(chosen);
        let mut information = Mat::zeros(chosen.len(), chosen.len());
        for (g, share) in self.sample.shares().enumerate() {
            let (implied, misfit) = &at.groups[g];
            let jacobian = self.rams[g].jacobian(implied, &slots);
            misfit.add_information(&jacobian, share, &mut information);
        }
        mirror_lower(information.as_mut());
        Ok(information)
    }

    /// The information at `theta` plus `weight C'C`, for the equalities' coefficients `C`.
    pub fn constrained_information(
        &self,
        theta: &[f64],
        chosen: &[usize],
        weight: f64,
    ) -> Result<Option<Mat<f64>>> {
        let Some(evaluation) = self.evaluate(theta) else {
            return Ok(None);
        };
        let mut information = self.information(&evaluation, chosen)?;
        (self.constraints).add_equalities(weight, &self.slots(chosen), &mut information);
        Ok(Some(information))
    }

    /// Each parameter's position among the `chosen` ones.
    pub fn slots(&self, chosen: &[usize]) -> Vec<Option<usize>> {
        let mut slots = vec![None; self.units.len()];
        for (slot, &j) in chosen.iter().enumerate() {
            slots[j] = Some(slot);
        }
        slots
    }

    /// Is the deviance falling without a bound?
    pub fn is_unbounded(&self, at: &Evaluation) -> bool {
        let wide = self.sample.is_wide();
        (at.groups.iter()).any(|(_, misfit)| misfit.is_unbounded(wide))
    }

    /// Is a factor on its way to losing its marker? Its scale can then shrink for ever, taking the
    /// penalty on the paths into it along, while its other loadings grow.
    pub fn has_escaped(&self, theta: &[f64]) -> bool {
        let loadings = self.model.cells().filter(|cell| cell.kind == Kind::Loading);
        let mut free = loadings.filter_map(|cell| cell.parameter);
        free.any(|j| theta[j].abs() > RUNAWAY * self.units[j])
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
    let deviation = |factor: usize, known: &[f64]| {
        let indicators = || (model.groups.iter()).flat_map(|cells| loadings(cells, factor));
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
                deviations[factor] = deviation(factor, &deviations);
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
    let in_equalities = model.equalities.iter().flat_map(|x| &x.terms);
    in_equalities.for_each(|&(j, _)| uses[j] += 2);
    (model.cells().filter_map(|cell| cell.parameter)).for_each(|j| uses[j] += 1);
    (model.parameters.iter().zip(uses))
        .map(|(x, uses)| {
            uses == 1 && !x.is_penalized() && x.lower.is_infinite() && x.upper.is_infinite()
        })
        .collect()
}
