//! Starting loadings: rotations of the principal components, and the neighbourhoods of variables.

use faer::{Mat, MatRef};
use rand::RngExt;

use super::problem::{Problem, Rule};
use super::scores::structure;
use crate::num::dense::{add_product, product, product_into};
use crate::num::order::descending;
use crate::num::simd::{dot, vectorize};
use crate::num::square::Square;
use crate::rng::{Purpose, Rng, normal_matrix, stream};
use crate::{Exec, Result};

/// Varimax stops at this relative gain or after these steps. It is only a start, so any rotation
/// will do, and it has no status.
const VARIMAX_GAIN: f64 = 1e-5;
const VARIMAX_STEPS: usize = 200;

pub struct Starts {
    pub varimax: Mat<f64>,
    pub seed: u64,
}

impl Starts {
    pub fn new(components: Mat<f64>, seed: u64, exec: Exec) -> Result<Self> {
        let varimax = varimax(components, exec)?;
        Ok(Self { varimax, seed })
    }

    /// Varimax, made oblique toward its own fourth power.
    pub fn promax(&self) -> Mat<f64> {
        let loadings = self.varimax.as_ref();
        let (items, factors) = loadings.shape();
        let power = |x: f64| x * x.abs().powi(3);
        let target = Mat::from_fn(items, factors, |j, q| power(loadings[(j, q)]));
        let inverse = Square::product(loadings.transpose(), loadings).invert().0;
        let cross = Square::product(loadings.transpose(), target.as_ref());
        let mut mix = Square::product(inverse.as_ref(), cross.as_ref());
        let (phi, _) = Square::product(mix.as_ref().transpose(), mix.as_ref()).invert();
        for q in 0..factors {
            (0..factors).for_each(|t| mix[(t, q)] *= phi[(q, q)].sqrt());
        }
        product(loadings, mix.as_ref())
    }

    /// Start number `index` for `problem`: varimax, promax, and then random ones.
    pub fn get(&self, problem: Problem, index: usize, seed: u64, exec: Exec) -> Result<Mat<f64>> {
        let (items, factors) = self.varimax.shape();
        let mut rng = stream(seed, Purpose::Starts, index);
        let start = match index {
            0 => self.varimax.clone(),
            1 if factors > 1 => self.promax(),
            _ if factors > 1 && index % 2 == 0 => {
                let rotation = random_rotation(&mut rng, factors)?;
                product(self.varimax.as_ref(), rotation.as_ref())
            }
            // Tight clusters of variables can lie outside the span of the components.
            _ => {
                let mut chosen = Mat::zeros(items, factors);
                (0..factors).for_each(|q| chosen[(rng.random_range(0..items), q)] = 1.0);
                structure(problem.covariance, chosen.as_ref(), exec)?
            }
        };
        let ordered = index < 2 || !problem.pattern.is_open();
        Ok(if ordered {
            arrange(start, problem)
        } else {
            start
        })
    }
}

/// Puts the factors of a start in the order that the user's pattern or counts suggest.
fn arrange(start: Mat<f64>, problem: Problem) -> Mat<f64> {
    let (Rule::PerFactor(counts), true) = (problem.rule, problem.pattern.is_open()) else {
        return problem.pattern.arrange(start);
    };
    let (items, factors) = start.shape();
    let by_size = descending(factors, |q| start.col(q).squared_norm_l2());
    let by_count = descending(factors, |q| counts[q] as f64);
    let mut order = vec![0; factors];
    for (q, t) in by_count.into_iter().zip(by_size) {
        order[q] = t;
    }
    Mat::from_fn(items, factors, |j, q| start[(j, order[q])])
}

pub fn random_rotation(rng: &mut Rng, factors: usize) -> Result<Square> {
    let mut rotation = Square::copy_of(normal_matrix(rng, factors, factors).as_ref());
    rotation.orthogonalize(&mut [rotation.clone(), rotation.clone()])?;
    Ok(rotation)
}

/// Kaiser's criterion on the raw loadings, so that variables that are only noise weigh little.
fn varimax(components: Mat<f64>, exec: Exec) -> Result<Mat<f64>> {
    let (items, factors) = components.shape();
    let (mut rotated, mut gradient) = (components.clone(), components.clone());
    let mut scratch = [Square::identity(factors), Square::identity(factors)];
    let mut criterion = 0.0;
    for _ in 0..if factors > 1 { VARIMAX_STEPS } else { 0 } {
        exec.check()?;
        let previous = std::mem::take(&mut criterion);
        vectorize!({
            for q in 0..factors {
                let (column, slopes) = (rotated.col_as_slice(q), gradient.col_as_slice_mut(q));
                let mean = dot(column, column) / items as f64;
                for (slope, x) in slopes.iter_mut().zip(column) {
                    *slope = x * (x * x - mean);
                }
                criterion += dot(slopes, column);
            }
        });
        if criterion <= previous * (1.0 + VARIMAX_GAIN) {
            break;
        }
        let mut rotation = gradient_step(components.as_ref(), gradient.as_ref(), rotated.as_ref());
        rotation.orthogonalize(&mut scratch)?;
        product_into(rotated.as_mut(), components.as_ref(), rotation.as_ref());
    }
    Ok(rotated)
}

/// The rotation that the gradient points to. Half a unit of inertia stops the plain step from
/// swinging between two rotations when the structure is very simple.
fn gradient_step(components: MatRef<f64>, gradient: MatRef<f64>, rotated: MatRef<f64>) -> Square {
    let mut step = Square::product(components.transpose(), gradient);
    let inertia = 0.5 * rotated.squared_norm_l2() / (rotated.nrows() * rotated.ncols()) as f64;
    add_product(step.as_mut(), components.transpose(), rotated, inertia);
    step
}
