//! The penalty on all of a model's parameters, in the pieces that the solver needs.

use super::model::{Parameter, Settings};
use super::objective::Objective;
use super::penalty::Penalty;
use super::quadratic::Term;

/// Ridge counts as a lasso this faint, which places its grid.
const FAINT: f64 = 0.01;

/// `sum(penalty(scale * |theta - target|, lambda * weight))`.
#[derive(Clone)]
pub struct Shrinkage {
    pub penalty: Penalty,
    pub parameters: Vec<Parameter>,
    pub scales: Vec<f64>,
}

impl Shrinkage {
    pub fn new(objective: &Objective, settings: &Settings) -> Self {
        let scale = |unit: &f64| {
            if settings.standardize {
                1.0 / unit
            } else {
                1.0
            }
        };
        Self {
            penalty: settings.penalty,
            parameters: objective.model.parameters.clone(),
            scales: objective.units.iter().map(scale).collect(),
        }
    }

    /// The share of lambda that acts as a lasso.
    pub fn lasso_share(&self) -> f64 {
        self.penalty.slope(0.0, 1.0).max(FAINT)
    }

    /// Does a large lambda remove everything?
    pub fn selects(&self) -> bool {
        self.lasso_share() > FAINT
    }

    /// Each penalized parameter, with its slope under a lasso whose lambda is 1.
    pub fn slopes(&self) -> impl Iterator<Item = (usize, f64)> {
        let penalized = (0..self.scales.len()).filter(|&j| self.parameters[j].is_penalized());
        penalized.map(|j| (j, self.parameters[j].weight * self.scales[j]))
    }

    /// The least lasso lambda that balances `gradient` in the `chosen` parameters.
    pub fn threshold(&self, gradient: &[f64], chosen: impl Fn(usize) -> bool) -> f64 {
        let slopes = self.slopes().filter(|&(j, _)| chosen(j));
        let entries = slopes.filter_map(|(j, slope)| Some(gradient.get(j)?.abs() / slope));
        entries.fold(0.0, f64::max)
    }

    fn size(&self, j: usize, value: f64) -> f64 {
        self.scales[j] * (value - self.parameters[j].target).abs()
    }

    pub fn value(&self, theta: &[f64], lambda: f64) -> f64 {
        let part = |j: usize| {
            let level = lambda * self.parameters[j].weight;
            self.penalty.value(self.size(j, theta[j]), level)
        };
        let is_off = |&j: &usize| theta[j] != self.parameters[j].target;
        (0..theta.len()).filter(is_off).map(part).sum()
    }

    /// The lasso that touches the concave part at `value`.
    #[inline(always)]
    fn term(&self, j: usize, value: f64, lambda: f64) -> Term {
        let (parameter, size) = (&self.parameters[j], self.size(j, value));
        Term {
            kink: parameter.target,
            slope: self.scales[j] * self.penalty.slope(size, lambda * parameter.weight),
            lower: parameter.lower,
            upper: parameter.upper,
        }
    }

    /// The second derivative of the ridge part.
    pub fn curvature(&self, j: usize, lambda: f64) -> f64 {
        self.scales[j].powi(2) * self.penalty.curvature(lambda * self.parameters[j].weight)
    }

    /// The gradient of all that is smooth, and the lasso terms that stand for the rest.
    pub fn linearize(&self, theta: &[f64], gradient: &[f64], lambda: f64) -> (Vec<f64>, Vec<Term>) {
        let part = |j: usize| {
            let term = self.term(j, theta[j], lambda);
            let ridge = self.curvature(j, lambda) * (theta[j] - term.kink);
            (gradient[j] + ridge, term)
        };
        (0..theta.len()).map(part).unzip()
    }

    /// A change in the gradient over `step`, with the change in the ridge part's gradient added.
    pub fn with_ridge(&self, change: &[f64], step: &[f64], lambda: f64) -> Vec<f64> {
        let part = |j: usize| change[j] + self.curvature(j, lambda) * step[j];
        (0..step.len()).map(part).collect()
    }

    /// Adds the change in a concave penalty's slope, so that BFGS learns its curvature too.
    pub fn add_concavity(&self, change: &mut [f64], from: &[f64], to: &[f64], lambda: f64) {
        if self.penalty.is_convex() {
            return;
        }
        for (j, change) in (change.iter_mut().enumerate()).filter(|&(j, _)| from[j] != to[j]) {
            let [old, new] = [from, to].map(|theta| self.term(j, theta[j], lambda));
            if (from[j] - old.kink) * (to[j] - old.kink) >= 0.0 {
                *change += (new.slope - old.slope) * (from[j] + to[j] - 2.0 * old.kink).signum();
            }
        }
    }

    /// The same shrinkage, with the parameters that `held` picks fixed at `theta`.
    pub fn holding(&self, theta: &[f64], held: impl Fn(usize) -> bool) -> Self {
        let mut copy = self.clone();
        for j in (0..theta.len()).filter(|&j| held(j)) {
            (copy.parameters[j].lower, copy.parameters[j].upper) = (theta[j], theta[j]);
        }
        copy
    }
}
