//! How each row moves a statistic by way of the measurement model's estimates.
//!
//! A statistic with gradient g in the parameters gains a'u from a row whose likelihood score is u,
//! where (information) a = g. The information is never formed: conjugate gradients need only its
//! product with a vector, which takes time in proportion to the number of loadings.
//!
//! A change of the parameters is a vector of three parts: dL, one entry per nonzero loading; the
//! relative change δ of each unique variance; and Z, where dΦ = ΦZΦ. Over a pattern's observed
//! items, X = L'dL, T = Z + L'δL - X - X', and V = (Φ⁻¹ + M)⁻¹ is the factors' posterior covariance.
//! The factors' scales are left free, so a statistic must not depend on them.

use faer::{Col, ColRef, Mat, MatRef};

use super::scores::{Scores, Stack, unidentified};
use crate::num::dense::{add_product, product, product_into, spd_inverse};
use crate::num::simd::vectorized;
use crate::{Exec, Result};

/// Relative to the information's diagonal. It bounds the solution where the likelihood is flat.
const RIDGE: f64 = 1e-8;
/// The relative error of a standard error.
const TOLERANCE: f64 = 1e-5;
const MAX_ITERATIONS: usize = 5000;

pub struct Information<'a> {
    scores: &'a Scores,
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
}

impl<'a> Information<'a> {
    pub fn new(scores: &'a Scores, phi: MatRef<'a, f64>) -> Result<Self> {
        let layout = &scores.layout;
        let count = scores.order.len() as f64;
        let mut posterior = Stack::zeros(layout.factors, layout.patterns.len());
        let mut summed = posterior.clone();
        let mut observed = vec![count; scores.items.ncols()];
        for (p, pattern) in layout.patterns.iter().enumerate() {
            // V = Φ - Φ(Φ + M⁻¹)⁻¹Φ also holds when Φ is singular.
            let total = phi + scores.errors.get(p);
            let inverse = spd_inverse(total.as_ref()).ok_or_else(unidentified)?;
            let own = phi - product(product(phi, inverse.as_ref()).as_ref(), phi);
            let rows = pattern.rows.len() as f64;
            summed.get_mut(p).copy_from(rows * &own);
            posterior.get_mut(p).copy_from(own);
            pattern.missing.iter().for_each(|&j| observed[j] -= rows);
        }
        let mut information = Self {
            scores,
            phi,
            means: layout.by_pattern(scores.sums.as_ref(), &posterior),
            posterior,
            observed,
            summed_posterior: layout.scatter(&summed).0,
            preconditioner: Col::zeros(0),
        };
        information.preconditioner = information.diagonal();
        Ok(information)
    }

    fn diagonal(&self) -> Col<f64> {
        let layout = &self.scores.layout;
        let loadings = &layout.loadings;
        // Per loading, LV and the factor's posterior variance; per item, 1 - LVL'.
        let mut weight = vec![0.0; loadings.len()];
        let mut variance = weight.clone();
        let mut own_share = vec![1.0; self.observed.len()];
        for (&(a, b), sum) in layout.pairs.iter().zip(&self.summed_posterior) {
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
        let of_phi = std::iter::repeat_n(
            self.scores.order.len() as f64 / 2.0,
            self.phi.nrows().pow(2),
        );
        of_loadings.chain(of_items).chain(of_phi).collect()
    }

    /// The gradient of a statistic, from its derivatives by each row's t and each pattern's M.
    pub fn gradient(&self, by_sums: MatRef<f64>, by_precision: &Stack) -> Col<f64> {
        let layout = &self.scores.layout;
        let loadings = &layout.loadings;
        let first_item = loadings.len();
        let mut out = Col::zeros(self.preconditioner.nrows());
        for (a, loading) in loadings.iter().enumerate() {
            out[a] = self.scores.items.col(loading.item).transpose() * by_sums.col(loading.factor);
            out[first_item + loading.item] -= loading.value * out[a];
        }
        for (&(a, b), sum) in layout.pairs.iter().zip(layout.scatter(by_precision).0) {
            out[a] += sum * loadings[b].value;
            out[b] += sum * loadings[a].value;
            out[first_item + loadings[a].item] -= sum * loadings[a].value * loadings[b].value;
        }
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
        let diagonal = self.preconditioner.as_diagonal();
        let inverse: Col<f64> = self.preconditioner.iter().map(|d| 1.0 / d).collect();
        let mut solution = Col::zeros(gradient.nrows());
        let mut residual = gradient.to_owned();
        let mut direction = inverse.as_diagonal() * &residual;
        let mut size = residual.transpose() * &direction;
        let goal = TOLERANCE.powi(2) * (size + variance);
        for _ in 0..MAX_ITERATIONS {
            if size <= goal {
                // Where the ridge holds the solution, the statistic depends on what is not identified.
                let held = RIDGE * (solution.transpose() * (diagonal * &solution));
                let identified = 2.0 * held <= variance + solution.transpose() * gradient;
                return identified.then_some(solution).ok_or_else(unidentified);
            }
            exec.check()?;
            let image = self.times(&self.split(&direction)) + RIDGE * (diagonal * &direction);
            let step = size / (direction.transpose() * &image);
            solution += step * &direction;
            residual -= step * image;
            let scaled = inverse.as_diagonal() * &residual;
            let previous = std::mem::replace(&mut size, residual.transpose() * &scaled);
            direction = scaled + size / previous * direction;
        }
        Err(unidentified())
    }

    fn split<'c>(&self, vector: &'c Col<f64>) -> Change<'c> {
        let layout = &self.scores.layout;
        let cells = vector.try_as_col_major().expect("a column is contiguous");
        let (loadings, rest) = cells.as_slice().split_at(layout.loadings.len());
        let (uniqueness, z) = rest.split_at(self.observed.len());
        let z = MatRef::from_column_major_slice(z, layout.factors, layout.factors);
        let t = layout.gather(z, |a, b| {
            let (left, right) = (layout.loadings[a], layout.loadings[b]);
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
        let layout = &self.scores.layout;
        let loadings = &layout.loadings;
        let mut k = change.t.clone();
        let mut f = layout.gather(change.z, |a, b| -loadings[a].value * change.loadings[b]);
        let mut half = Mat::zeros(layout.factors, layout.factors);
        for (p, pattern) in layout.patterns.iter().enumerate() {
            let posterior = self.posterior.get(p);
            for (stack, right) in [(&mut k, posterior), (&mut f, self.phi)] {
                half.fill(0.0);
                add_product(
                    half.as_mut(),
                    posterior,
                    stack.get(p),
                    pattern.rows.len() as f64,
                );
                product_into(stack.get_mut(p), half.as_ref(), right);
            }
        }
        let ((k, k_total), (f, f_total)) = (layout.scatter(&k), layout.scatter(&f));

        let mut of_loadings = vec![0.0; loadings.len()];
        let halved = |(rows, delta): (&f64, &f64)| rows * delta / 2.0;
        let mut of_items: Vec<f64> = self
            .observed
            .iter()
            .zip(change.uniqueness)
            .map(halved)
            .collect();
        for (pair, &(a, b)) in layout.pairs.iter().enumerate() {
            let (item, value) = (loadings[a].item, loadings[a].value);
            let moved = change.loadings[a];
            let through_posterior =
                (moved - change.uniqueness[item] * value) * self.summed_posterior[pair];
            of_loadings[b] += moved * self.observed[item] * self.phi[layout.cell((a, b))]
                - through_posterior
                + value * (f[pair] - k[pair]);
            of_items[item] += (through_posterior + value * k[pair] / 2.0) * loadings[b].value;
        }
        let d_phi = product(product(self.phi, change.z).as_ref(), self.phi);
        let whole = self.scores.order.len() as f64 * d_phi + k_total - 2.0 * f_total;
        let symmetric = 0.25 * (&whole + whole.transpose());
        let of_z = symmetric
            .col_iter()
            .flat_map(|column| column.iter().copied());
        of_loadings
            .into_iter()
            .chain(of_items)
            .chain(of_z)
            .collect()
    }

    /// The derivative of each row's log-likelihood along a change, but for a constant. With
    /// posterior mean m it is m'(dL - δL)'y + (m'Tm + tr TV + the sum of δ(y² - 1)) / 2.
    fn row_derivatives(&self, change: &Change) -> Col<f64> {
        let Scores { layout, items, .. } = self.scores;
        let slopes = layout.by_pattern(self.means.as_ref(), &change.t);
        let mut twice = super::row_products(slopes.as_ref(), self.means.as_ref());
        vectorized(
            #[inline(always)]
            || {
                let mut previous = None;
                for (loading, moved) in layout.loadings.iter().zip(change.loadings) {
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
            },
        );
        for (p, pattern) in layout.patterns.iter().enumerate() {
            let trace: f64 = super::row_products(change.t.get(p), self.posterior.get(p))
                .iter()
                .sum();
            let unseen: f64 = pattern.missing.iter().map(|&j| change.uniqueness[j]).sum();
            twice[pattern.rows.clone()]
                .iter_mut()
                .for_each(|sum| *sum += trace + unseen);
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
