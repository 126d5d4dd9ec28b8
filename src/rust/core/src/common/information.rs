//! How each row moves a statistic by way of the measurement model's estimates.
//!
//! A statistic with gradient g in the parameters gains a'u from a row whose likelihood score is u,
//! where (information) a = g. Conjugate gradients need only the information's product with a
//! vector, which takes time in proportion to the number of loadings. Where factors nearly merge
//! they are slow, and one factorization then serves all the statistics.
//!
//! A change of the parameters is a vector of three parts: dL, one entry per nonzero loading; the
//! relative change δ of each unique variance; and Z, where dΦ = ΦZΦ. Over a pattern's observed
//! items, X = L'dL, T = Z + L'δL - X - X', and V = (Φ⁻¹ + M)⁻¹ is the factors' posterior covariance.
//! The factors' scales are left free, so a statistic must not depend on them. The small loadings
//! are taken as known, so their entries stay zero.

use std::sync::OnceLock;

use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::{Col, ColRef, Mat, MatRef};

use super::bartlett::{Scores, unidentified};
use super::incidence::Stack;
use crate::error::require_memory;
use crate::num::dense::{add_product, between, product_into, row_products, spd_inverse};
use crate::num::simd::vectorize;
use crate::{Exec, Result};

/// Relative to the information's diagonal. It bounds the solution where the likelihood is flat.
const RIDGE: f64 = 1e-8;
/// The relative error of a standard error.
const TOLERANCE: f64 = 1e-5;
const MAX_ITERATIONS: usize = 5000;
/// The most parameters whose information is factored, which takes a second and cannot be cancelled.
const MAX_FACTORED: usize = 3000;

pub struct Information<'a> {
    scores: &'a Scores<'a>,
    phi: MatRef<'a, f64>,
    posterior: Stack,
    /// The factors' posterior means, Vt.
    pub means: Mat<f64>,
    /// For each item, the rows that observe it.
    observed: Vec<f64>,
    /// For each pair of loadings, its cell of V summed over those rows.
    summed_posterior: Vec<f64>,
    /// Close to the information's diagonal.
    preconditioner: Col<f64>,
    factored: OnceLock<Result<PartialPivLu<f64>>>,
}

impl<'a> Information<'a> {
    pub fn new(scores: &'a Scores) -> Result<Self> {
        let (incidence, phi) = (&scores.incidence, scores.model.phi.as_ref());
        let count = scores.order.len() as f64;
        let mut posterior = Stack::zeros(incidence.factors, incidence.patterns.len());
        let mut summed = posterior.clone();
        let mut observed = vec![count; scores.items.ncols()];
        for (p, pattern) in incidence.patterns.iter().enumerate() {
            // V = Φ - Φ(Φ + M⁻¹)⁻¹Φ also holds when Φ is singular.
            let total = phi + scores.errors.get(p);
            let inverse = spd_inverse(total.as_ref()).ok_or_else(unidentified)?;
            let own = phi - between(phi, inverse.as_ref());
            let rows = pattern.rows.len() as f64;
            summed.get_mut(p).copy_from(rows * &own);
            posterior.get_mut(p).copy_from(own);
            pattern.missing.iter().for_each(|&j| observed[j] -= rows);
        }
        let mut information = Self {
            scores,
            phi,
            means: incidence.by_pattern(scores.sums.as_ref(), &posterior),
            posterior,
            observed,
            summed_posterior: incidence.scatter(&summed).0,
            preconditioner: Col::zeros(0),
            factored: OnceLock::new(),
        };
        information.preconditioner = information.diagonal();
        Ok(information)
    }

    fn diagonal(&self) -> Col<f64> {
        let incidence = &self.scores.incidence;
        let loadings = &incidence.loadings;
        // Per loading, LV and the factor's posterior variance; per item, 1 - LVL'.
        let mut weight = vec![0.0; loadings.len()];
        let mut variance = weight.clone();
        let mut own_share = vec![1.0; self.observed.len()];
        for (&(a, b), sum) in incidence.pairs.iter().zip(&self.summed_posterior) {
            let mean = sum / self.observed[loadings[a].item];
            weight[b] += loadings[a].value * mean;
            own_share[loadings[a].item] -= loadings[a].value * mean * loadings[b].value;
            if a == b {
                variance[a] = mean;
            }
        }
        let of_loadings = loadings.iter().enumerate().map(|(a, loading)| {
            let per_row = own_share[loading.item] * (1.0 - variance[a]) + weight[a].powi(2);
            self.observed[loading.item] * per_row
        });
        let of_items =
            (self.observed.iter().zip(&own_share)).map(|(n, share)| n * share * share / 2.0);
        let rows = self.scores.order.len() as f64;
        let of_phi = std::iter::repeat_n(rows / 2.0, self.phi.nrows().pow(2));
        of_loadings.chain(of_items).chain(of_phi).collect()
    }

    /// The gradient of a statistic, from its derivatives by each row's t and each pattern's M.
    pub fn gradient(&self, by_sums: MatRef<f64>, by_precision: &Stack) -> Col<f64> {
        let incidence = &self.scores.incidence;
        let loadings = &incidence.loadings;
        let first_item = loadings.len();
        let mut out = Col::zeros(self.preconditioner.nrows());
        for (a, loading) in loadings.iter().enumerate() {
            out[a] = self.scores.items.col(loading.item).transpose() * by_sums.col(loading.factor);
            out[first_item + loading.item] -= loading.value * out[a];
        }
        for (&(a, b), sum) in incidence
            .pairs
            .iter()
            .zip(incidence.scatter(by_precision).0)
        {
            out[a] += sum * loadings[b].value;
            out[b] += sum * loadings[a].value;
            out[first_item + loadings[a].item] -= sum * loadings[a].value * loadings[b].value;
        }
        self.scores.held.iter().for_each(|&a| out[a] = 0.0);
        out
    }

    /// Each row's influence, through the estimates, on a statistic with this gradient. `variance` is
    /// of the order of the statistic's, and says how small a gradient is negligible.
    pub fn influence(&self, gradient: ColRef<f64>, variance: f64, exec: Exec) -> Result<Col<f64>> {
        let change = self.solve(gradient, variance, exec)?;
        let mut influence = self.row_derivatives(&self.split(&change));
        // The scores do not sum to zero when a unique variance is at its bound.
        let mean = influence.sum() / influence.nrows() as f64;
        influence.iter_mut().for_each(|value| *value -= mean);
        Ok(influence)
    }

    pub fn solve(&self, gradient: ColRef<f64>, variance: f64, exec: Exec) -> Result<Col<f64>> {
        let size = gradient.nrows();
        let solution = if size > MAX_FACTORED {
            (self.iterate(gradient, variance, MAX_ITERATIONS, exec)?).ok_or_else(unidentified)?
        } else if let Some(solution) = self.iterate(gradient, variance, 50 + size / 16, exec)? {
            solution
        } else {
            let factored = self.factored.get_or_init(|| self.factor(exec));
            factored.as_ref().map_err(Clone::clone)?.solve(gradient)
        };
        // Where the ridge holds the solution, the statistic depends on what is not identified.
        let held = RIDGE * (solution.transpose() * (self.preconditioner.as_diagonal() * &solution));
        let identified = 2.0 * held <= variance + solution.transpose() * gradient;
        identified.then_some(solution).ok_or_else(unidentified)
    }

    /// Conjugate gradients. `None` if they need more than so many `steps`.
    pub(crate) fn iterate(
        &self,
        gradient: ColRef<f64>,
        variance: f64,
        steps: usize,
        exec: Exec,
    ) -> Result<Option<Col<f64>>> {
        let inverse: Col<f64> = self.preconditioner.iter().map(|d| 1.0 / d).collect();
        let mut solution = Col::zeros(gradient.nrows());
        let mut residual = gradient.to_owned();
        let mut direction = inverse.as_diagonal() * &residual;
        let mut size = residual.transpose() * &direction;
        let goal = TOLERANCE.powi(2) * (size + variance);
        for _ in 0..steps {
            if size <= goal {
                return Ok(Some(solution));
            }
            exec.check()?;
            let ridge = RIDGE * (self.preconditioner.as_diagonal() * &direction);
            let image = self.times(&self.split(&direction)) + ridge;
            let step = size / (direction.transpose() * &image);
            solution += step * &direction;
            residual -= step * image;
            let scaled = inverse.as_diagonal() * &residual;
            let previous = std::mem::replace(&mut size, residual.transpose() * &scaled);
            direction = scaled + size / previous * direction;
        }
        Ok(None)
    }

    pub(crate) fn factor(&self, exec: Exec) -> Result<PartialPivLu<f64>> {
        let (size, factors) = (self.preconditioner.nrows(), self.phi.nrows());
        require_memory(4 * size * size)?;
        let (mut matrix, first) = (Mat::zeros(size, size), size - factors * factors);
        for k in 0..size {
            exec.check()?;
            // Z is symmetric, so each of its cells moves with its mirror image.
            let mirror = |cell| first + cell % factors * factors + cell / factors;
            let twin = k.checked_sub(first).map_or(k, mirror);
            let unit = Col::from_fn(size, |i| 0.5 * (f64::from(i == k) + f64::from(i == twin)));
            matrix.col_mut(k).copy_from(self.times(&self.split(&unit)));
            matrix[(k, k)] += RIDGE * self.preconditioner[k];
        }
        Ok(matrix.partial_piv_lu())
    }

    fn split<'c>(&self, vector: &'c Col<f64>) -> Change<'c> {
        let incidence = &self.scores.incidence;
        let cells = vector.try_as_col_major().expect("a column is contiguous");
        let (loadings, rest) = cells.as_slice().split_at(incidence.loadings.len());
        let (uniqueness, z) = rest.split_at(self.observed.len());
        let z = MatRef::from_column_major_slice(z, incidence.factors, incidence.factors);
        let t = incidence.gather(z, |a, b| {
            let (left, right) = (incidence.loadings[a], incidence.loadings[b]);
            left.value * (uniqueness[left.item] * right.value - loadings[b])
                - loadings[a] * right.value
        });
        Change {
            loadings,
            uniqueness,
            z,
            t,
        }
    }

    /// The expected information times a change.
    ///
    /// With K = VTV and F = V(Z - X)Φ, a row gives dL(Φ - V) + δLV + L(F - K) for the loadings,
    /// the diagonal of (dL - δL)VL' + (LKL' + δ)/2 for δ, and (ΦZΦ - F - F' + K)/2 for Z.
    fn times(&self, change: &Change) -> Col<f64> {
        let incidence = &self.scores.incidence;
        let loadings = &incidence.loadings;
        let mut k = change.t.clone();
        let mut f = incidence.gather(change.z, |a, b| -loadings[a].value * change.loadings[b]);
        let mut half = Mat::zeros(incidence.factors, incidence.factors);
        for (p, pattern) in incidence.patterns.iter().enumerate() {
            let (posterior, rows) = (self.posterior.get(p), pattern.rows.len() as f64);
            for (stack, right) in [(&mut k, posterior), (&mut f, self.phi)] {
                half.fill(0.0);
                add_product(half.as_mut(), posterior, stack.get(p), rows);
                product_into(stack.get_mut(p), half.as_ref(), right);
            }
        }
        let ((k, k_total), (f, f_total)) = (incidence.scatter(&k), incidence.scatter(&f));

        let mut of_loadings = vec![0.0; loadings.len()];
        let counts = self.observed.iter().zip(change.uniqueness);
        let mut of_items = Vec::from_iter(counts.map(|(rows, delta)| rows * delta / 2.0));
        for (pair, &(a, b)) in incidence.pairs.iter().enumerate() {
            let (item, value) = (loadings[a].item, loadings[a].value);
            let moved = change.loadings[a];
            let through_posterior =
                (moved - change.uniqueness[item] * value) * self.summed_posterior[pair];
            of_loadings[b] += moved * self.observed[item] * self.phi[incidence.cell((a, b))]
                - through_posterior
                + value * (f[pair] - k[pair]);
            of_items[item] += (through_posterior + value * k[pair] / 2.0) * loadings[b].value;
        }
        self.scores.held.iter().for_each(|&a| of_loadings[a] = 0.0);
        let d_phi = between(self.phi, change.z);
        let whole = self.scores.order.len() as f64 * d_phi + k_total - 2.0 * f_total;
        let symmetric = 0.25 * (&whole + whole.transpose());
        let of_z = symmetric.col_iter().flat_map(|x| x.iter().copied());
        Col::from_iter(of_loadings.into_iter().chain(of_items).chain(of_z))
    }

    /// The derivative of each row's log-likelihood along a change, but for a constant. With
    /// posterior mean m it is m'(dL - δL)'y + (m'Tm + tr TV + the sum of δ(y² - 1)) / 2.
    fn row_derivatives(&self, change: &Change) -> Col<f64> {
        let (incidence, items) = (&self.scores.incidence, &self.scores.items);
        let slopes = incidence.by_pattern(self.means.as_ref(), &change.t);
        let mut twice = row_products(slopes.as_ref(), self.means.as_ref());
        let mut previous = None;
        vectorize!(
            for (loading, moved) in incidence.loadings.iter().zip(change.loadings) {
                let delta = change.uniqueness[loading.item];
                let of_product = 2.0 * (moved - delta * loading.value);
                // An item's square counts once, with its first loading.
                let first = previous.replace(loading.item) != Some(loading.item);
                let of_square = if first { delta } else { 0.0 };
                let means = self.means.col_as_slice(loading.factor);
                let cells = items.col_as_slice(loading.item).iter().zip(means);
                for (sum, (y, mean)) in twice.iter_mut().zip(cells) {
                    *sum += y * (of_square * y + of_product * mean);
                }
            }
        );
        for (p, pattern) in incidence.patterns.iter().enumerate() {
            let diagonal = row_products(change.t.get(p), self.posterior.get(p));
            let unseen: f64 = pattern.missing.iter().map(|&j| change.uniqueness[j]).sum();
            let constant = diagonal.iter().sum::<f64>() + unseen;
            let rows = &mut twice[pattern.rows.clone()];
            rows.iter_mut().for_each(|sum| *sum += constant);
        }
        twice.into_iter().map(|sum| sum / 2.0).collect()
    }
}

/// A change of the parameters, with T for each pattern.
struct Change<'a> {
    loadings: &'a [f64],
    uniqueness: &'a [f64],
    z: MatRef<'a, f64>,
    t: Stack,
}
