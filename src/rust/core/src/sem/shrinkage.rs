//! The penalty on all of a model's parameters, in the pieces that the solver needs.

use super::model::Parameter;
use super::penalty::Penalty;
use super::quadratic::Term;

/// `sum(penalty(scale * |theta - target|, lambda * weight))`.
#[derive(Clone)]
pub struct Shrinkage {
    pub penalty: Penalty,
    pub parameters: Vec<Parameter>,
    pub scales: Vec<f64>,
}

impl Shrinkage {
    fn size(&self, j: usize, value: f64) -> f64 {
        self.scales[j] * (value - self.parameters[j].target).abs()
    }

    pub fn value(&self, theta: &[f64], lambda: f64) -> f64 {
        let own = |j: usize| {
            let level = lambda * self.parameters[j].weight;
            self.penalty.value(self.size(j, theta[j]), level)
        };
        (0..theta.len()).map(own).sum()
    }

    /// The lasso that touches the concave part at `value`.
    fn term(&self, j: usize, value: f64, lambda: f64) -> Term {
        let own = &self.parameters[j];
        Term {
            kink: own.target,
            slope: self.scales[j] * (self.penalty).slope(self.size(j, value), lambda * own.weight),
            lower: own.lower,
            upper: own.upper,
        }
    }

    /// The second derivative of the ridge part.
    pub fn curvature(&self, j: usize, lambda: f64) -> f64 {
        self.scales[j].powi(2) * self.penalty.curvature(lambda * self.parameters[j].weight)
    }

    /// The gradient of all that is smooth, and the lasso terms that stand for the rest.
    pub fn linearize(&self, theta: &[f64], gradient: &[f64], lambda: f64) -> (Vec<f64>, Vec<Term>) {
        let own = |j: usize| {
            let term = self.term(j, theta[j], lambda);
            let ridge = self.curvature(j, lambda) * (theta[j] - term.kink);
            (gradient[j] + ridge, term)
        };
        (0..theta.len()).map(own).unzip()
    }

    /// A change in the gradient over `step`, with the change in the ridge part's gradient added.
    pub fn with_ridge(&self, change: &[f64], step: &[f64], lambda: f64) -> Vec<f64> {
        let own = |j: usize| change[j] + self.curvature(j, lambda) * step[j];
        (0..step.len()).map(own).collect()
    }

    /// Adds the change in a concave penalty's slope, so that BFGS learns its curvature too.
    pub fn add_concavity(&self, change: &mut [f64], from: &[f64], to: &[f64], lambda: f64) {
        if self.penalty.is_convex() {
            return;
        }
        for (j, change) in change.iter_mut().enumerate() {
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
