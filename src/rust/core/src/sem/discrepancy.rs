//! The fit function: how far the moments that a model implies lie from one group's data.
//!
//! The solver sees it only through these traits. It is on the scale of `-2 log L / N`, and is
//! called the deviance. The normal likelihood implements it.

use faer::{Mat, MatRef};

use crate::moments::cases::Cases;
use crate::moments::likelihood::{Likelihood, Normal};
use crate::num::dense::{SINGULAR, add_product, product};

/// In wide data, a variable with less than this share of its variance left is sure to lose it all,
/// and following it down would waste most of the path's time.
const WIDE_RESIDUAL: f64 = 1e-5;

pub trait Discrepancy: Sync {
    /// `None` outside the function's domain.
    fn evaluate(&self, implied: &Normal) -> Option<Box<dyn Misfit>>;
}

/// A discrepancy at one point.
pub trait Misfit {
    fn value(&self) -> f64;

    /// With `D` its derivative by `Sigma` and `-2 E` that by the slopes, `D` and `E'` times `x`.
    fn derivatives(&self, x: MatRef<f64>) -> [Mat<f64>; 2];

    /// Adds `share` times its expected second derivatives to the lower triangle of `information`.
    fn add_information(&self, jacobian: &Jacobian, share: f64, information: &mut Mat<f64>);

    /// Is it falling without a bound? `wide` says that there are no more cases than variables.
    fn is_unbounded(&self, wide: bool) -> bool;
}

/// The derivatives of the implied moments by some parameters.
pub struct Jacobian {
    /// The vectors that the derivatives refer to.
    pub vectors: Mat<f64>,
    /// One for each of the parameters' cells, sorted by slot.
    pub derivatives: Vec<Derivative>,
    /// The covariances of the parts that the covariates explain in the origins.
    pub explained: Mat<f64>,
}

/// A cell moves `Sigma` by `factor (u v' + v u')`, and the means by `u` times its origin.
pub struct Derivative {
    /// The parameter's row in the information.
    pub slot: usize,
    pub u: usize,
    pub v: usize,
    pub factor: f64,
    /// The origin's mean, and its place among the explained covariances.
    pub mean: f64,
    pub origin: usize,
}

impl Discrepancy for Cases {
    fn evaluate(&self, implied: &Normal) -> Option<Box<dyn Misfit>> {
        Some(Box::new(Likelihood::new(implied, self)?))
    }
}

impl Misfit for Likelihood {
    fn value(&self) -> f64 {
        self.deviance
    }

    /// `D = W - W scatter W`, and `E = W cross`.
    fn derivatives(&self, x: MatRef<f64>) -> [Mat<f64>; 2] {
        let precision = self.precision.as_ref();
        let mut weighted = product(precision, x);
        let scattered = product(self.scatter.as_ref(), weighted.as_ref());
        let by_slopes = product(self.cross.transpose(), weighted.as_ref());
        add_product(weighted.as_mut(), precision, scattered.as_ref(), -1.0);
        [weighted, by_slopes]
    }

    /// Those of complete data: `tr(W dSigma W dSigma) + 2 E(dmu' W dmu)`.
    fn add_information(&self, jacobian: &Jacobian, share: f64, information: &mut Mat<f64>) {
        let (vectors, derivatives) = (jacobian.vectors.as_ref(), &jacobian.derivatives);
        let weighted = product(self.precision.as_ref(), vectors);
        let products = product(vectors.transpose(), weighted.as_ref());
        for b in derivatives {
            let (with_u, with_v) = (products.col_as_slice(b.u), products.col_as_slice(b.v));
            let explained = jacobian.explained.col_as_slice(b.origin);
            let out = information.col_as_slice_mut(b.slot);
            for a in &derivatives[derivatives.partition_point(|a| a.slot < b.slot)..] {
                let sigma = with_u[a.u] * with_v[a.v] + with_v[a.u] * with_u[a.v];
                let means = with_u[a.u] * (a.mean * b.mean + explained[a.origin]);
                out[a.slot] += 2.0 * share * (a.factor * b.factor * sigma + means);
            }
        }
    }

    /// It is, once the model is on its way to reproducing a variable exactly.
    fn is_unbounded(&self, wide: bool) -> bool {
        self.least_residual < if wide { WIDE_RESIDUAL } else { SINGULAR }
    }
}
