//! Where the passes start. No start depends on the seed, or on the order or signs of the variables.

use faer::{Mat, MatRef};

use super::Problem;
use super::axes::Axes;
use super::prior::USUAL_TAU;
use crate::common::pattern::Entry;
use crate::common::{FactorModel, PhiStructure};
use crate::least_squares::starts::{Starts, random_rotation};
use crate::num::dense::{gram, product, row_products};
use crate::num::order::{descending, largest};
use crate::num::simd::keep_if;
use crate::num::square::Square;
use crate::rng::{Purpose, stream};
use crate::{Exec, Result};

/// tau at first, for a start that has no small loadings, and for one that takes zeros as exact.
const CLEAN: f64 = 0.06;
const EXACT: f64 = 0.02;
/// The loading that a marker starts with.
const MARKER: f64 = 0.6;
/// The share of its correlations that a start keeps, since a singular Phi stays singular.
const APART: f64 = 0.95;

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Promax,
    /// Each variable's largest loading in promax.
    Main,
    /// The strongest of one factor more. A weak factor can hide behind a minor one until then.
    Spare,
    /// Signed markers: the user's keys, or the loadings that the pattern frees.
    Markers(&'a Mat<f64>),
    /// One of a fixed series of rotations.
    Turned(usize),
}

impl Start<'_> {
    /// The model, and tau. `axes` are those of `problem`, rotated by varimax.
    pub fn get(self, problem: Problem, axes: &Starts, exec: Exec) -> Result<(FactorModel, f64)> {
        let (factors, pattern) = (axes.varimax.ncols(), problem.pattern);
        let (loadings, tau) = match self {
            Self::Promax => (pattern.arrange(axes.promax()), USUAL_TAU),
            Self::Main => (pattern.arrange(main_only(&axes.promax())), EXACT),
            Self::Spare => (pattern.arrange(strongest(problem, exec)?), CLEAN),
            Self::Turned(index) => {
                let rotation = random_rotation(&mut stream(0, Purpose::Starts, index), factors)?;
                let turned = product(anchored(&axes.varimax).as_ref(), rotation.as_ref());
                (pattern.arrange(main_only(&turned)), CLEAN)
            }
            Self::Markers(markers) => {
                let mut loadings = main_only(&pattern.arrange(axes.promax()));
                for q in (0..factors).filter(|&q| markers.col(q).norm_max() > 0.0) {
                    loadings.col_mut(q).copy_from(MARKER * markers.col(q));
                }
                (loadings, CLEAN)
            }
        };
        Ok((model(problem, loadings, axes.varimax.as_ref()), tau))
    }
}

/// The free loadings, each signed as its variable correlates with the factor's best one.
pub fn free_markers(problem: Problem, axes: &Mat<f64>) -> Mat<f64> {
    let (items, factors) = axes.shape();
    let common = row_products(axes.as_ref(), axes.as_ref());
    let mut markers = Mat::zeros(items, factors);
    for q in 0..factors {
        let free = || (0..items).filter(move |&j| problem.pattern.get(j, q) == Entry::Free);
        if let Some(best) = largest(free(), |j| common[j]) {
            let sign = |j| f64::signum(axes.row(j) * axes.row(best).transpose());
            free().for_each(|j| markers[(j, q)] = sign(j));
        }
    }
    markers
}

/// Each variable's largest loading alone.
pub fn main_only(loadings: &Mat<f64>) -> Mat<f64> {
    let mut main = Mat::zeros(loadings.nrows(), loadings.ncols());
    for j in 0..loadings.nrows() {
        let q = largest(0..loadings.ncols(), |q| loadings[(j, q)].abs()).unwrap_or(0);
        main[(j, q)] = loadings[(j, q)];
    }
    main
}

fn strongest(problem: Problem, exec: Exec) -> Result<Mat<f64>> {
    let (items, factors) = problem.pattern.shape();
    let components = problem.moments.covariance.components(factors + 1, exec)?;
    let axes = Axes::new(
        problem.moments,
        components.loadings,
        components.squares,
        exec,
    )?;
    let main = main_only(&Starts::new(axes.loadings, 0, exec)?.promax());
    let order = descending(main.ncols(), |q| main.col(q).squared_norm_l2());
    Ok(Mat::from_fn(items, factors, |j, q| main[(j, order[q])]))
}

/// With the signs that make the best-explained variable's loadings positive.
fn anchored(axes: &Mat<f64>) -> Mat<f64> {
    let common = row_products(axes.as_ref(), axes.as_ref());
    let best = largest(0..common.len(), |j| common[j]).unwrap_or(0);
    Mat::from_fn(axes.nrows(), axes.ncols(), |j, q| {
        axes[(j, q)] * axes[(best, q)].signum()
    })
}

/// The `loadings` that the pattern allows, with the correlations that bring them nearest the `axes`.
fn model(problem: Problem, mut loadings: Mat<f64>, axes: MatRef<f64>) -> FactorModel {
    let (items, factors) = loadings.shape();
    for q in 0..factors {
        for j in 0..items {
            let allowed = problem.pattern.get(j, q) != Entry::Zero;
            loadings[(j, q)] *= keep_if(allowed, problem.moments.covariance.variance(j));
        }
    }
    let inverse = Square::copy_of(gram(loadings.as_ref()).as_ref()).invert().0;
    let directions = product(axes.transpose(), loadings.as_ref()) * inverse.as_ref();
    let mut phi = Square::product(directions.transpose(), directions.as_ref());
    (0..factors).for_each(|q| phi[(q, q)] += f64::MIN_POSITIVE);
    phi.standardize();
    let kept = keep_if(problem.phi_structure == PhiStructure::Free, APART);
    phi.shrink(kept);
    FactorModel::start(loadings.as_ref(), phi.as_ref(), problem.phi_structure)
}
