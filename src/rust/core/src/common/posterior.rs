//! The common-factor likelihood, Sigma = P Phi P' + diag(psi), through Q x Q matrices alone.
//!
//! With B = diag(1/psi) P, the factors given the data have covariance V = (P'B + Phi^-1)^-1 and
//! means YBV. Taking one variable out of both is a rank-one change, and its regression on the means
//! that remain maximizes the likelihood over its own loadings and unique variance.

use faer::{Mat, MatRef};

use super::retest::Retest;
use crate::covariance::sample::{Moments, Sample};
use crate::num::blocks::row_product;
use crate::num::dense::Eigen;
use crate::num::simd::{add_scaled, dot, unrolled, with_scratch};
use crate::num::square::Square;
use crate::num::subset::Subset;
use crate::{Exec, Result};

/// The least unique variance, as in `factanal()`.
pub const FLOOR: f64 = 0.005;
/// The least ratio of true to error variance in any direction, which keeps Phi positive definite.
const LEAST_SIGNAL: f64 = 1e-3;

/// A model holds the loadings in its first Q columns, and the unique variances in its last.
pub fn loadings_of(model: &Mat<f64>) -> MatRef<'_, f64> {
    model.subcols(0, model.ncols() - 1)
}

pub struct Posterior<'a> {
    sample: &'a Sample,
    pub phi: Square,
    /// P'B, the inverse of the error covariance of Bartlett scores.
    pub information: Square,
    /// B, or ZB when J > N: its products with a stored column are that variable's row of SB.
    carrier: Mat<f64>,
    factors: Factors,
}

/// The factors given the data: V, and the cross-products of their means.
#[derive(Clone)]
struct Factors {
    spread: Square,
    gram: Square,
}

impl Factors {
    /// Takes in a variable with loadings `p` and unique variance `psi`, or takes it out if `psi` is
    /// negated. `cross` holds its covariances with the means, before and after.
    #[inline(always)]
    fn absorb(&mut self, size: usize, p: &[f64], psi: f64, cross: &mut [f64], spare: &mut [f64]) {
        let (p, cross) = (&p[..size], &mut cross[..size]);
        let (spread, gram) = (
            &mut self.spread.cells[..size * size],
            &mut self.gram.cells[..size * size],
        );
        let (gain, error) = spare[..2 * size].split_at_mut(size);
        gain.fill(0.0);
        error.copy_from_slice(cross);
        for q in 0..size {
            if p[q] != 0.0 {
                add_scaled(gain, p[q], &spread[q * size..][..size]);
                add_scaled(error, -p[q], &gram[q * size..][..size]);
            }
        }
        let unit = (psi + dot(p, gain)).recip();
        let left = 1.0 - dot(p, cross);
        let half_square = 0.5 * (left - dot(p, error)) * unit;
        add_scaled(cross, left * unit, gain);
        for q in 0..size {
            error[q] = (error[q] + half_square * gain[q]) * unit;
        }
        for q in 0..size {
            add_scaled(&mut spread[q * size..][..size], -gain[q] * unit, gain);
            for (t, cell) in gram[q * size..][..size].iter_mut().enumerate() {
                *cell += gain[q] * error[t] + error[q] * gain[t];
            }
        }
    }

    /// The residual variance of a regression `p` on the means, and the part p'Vp of it that is the
    /// factors' own uncertainty.
    #[inline(always)]
    fn residual(&self, size: usize, p: &[f64], cross: &[f64]) -> (f64, f64) {
        let (p, mut residual, mut uncertain) = (&p[..size], 1.0, 0.0);
        for q in 0..size {
            if p[q] != 0.0 {
                residual += p[q] * (dot(p, &self.gram.cells[q * size..]) - 2.0 * cross[q]);
                uncertain += p[q] * dot(p, &self.spread.cells[q * size..]);
            }
        }
        (residual, uncertain)
    }

    /// The best loadings on the pattern of `p` with the unique variance at its floor. They solve
    /// (gram + kappa V) p = cross, where kappa is the share by which the model overstates the residual.
    #[cold]
    fn hold_at_floor(&self, floor: f64, p: &mut [f64], cross: &[f64]) {
        let size = p.len();
        let used: Vec<usize> = (0..size).filter(|&q| p[q] != 0.0).collect();
        let (mut subset, mut gram) = (Subset::new(size), self.gram.cells.clone());
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..36 {
            let kappa = 0.5 * (low + high);
            gram.copy_from_slice(&self.gram.cells);
            add_scaled(&mut gram, kappa, &self.spread.cells);
            subset.reset(size, &gram, cross);
            used.iter().for_each(|&q| subset.add(size, &gram, q));
            subset.coefficients(size, p);
            let (residual, uncertain) = self.residual(size, p, cross);
            let overstated = 1.0 - residual / (floor + uncertain);
            *(if overstated > kappa {
                &mut low
            } else {
                &mut high
            }) = kappa;
        }
    }
}

impl<'a> Posterior<'a> {
    pub fn new(sample: &'a Sample, phi: Square) -> Self {
        let factors = Factors {
            spread: phi.clone(),
            gram: phi.clone(),
        };
        Self {
            sample,
            information: phi.clone(),
            phi,
            carrier: Mat::new(),
            factors,
        }
    }

    /// Updates Phi for `model`, rescales both to unit factor variances, and returns
    /// log det Sigma + tr(S Sigma^-1).
    pub fn refresh(&mut self, model: &mut Mat<f64>, orthogonal: bool, exec: Exec) -> Result<f64> {
        let (items, size) = (model.nrows(), self.phi.size);
        model
            .col_as_slice_mut(size)
            .iter_mut()
            .for_each(|psi| *psi = psi.clamp(FLOOR, 1.5));
        let mut weighted = loadings_of(model).to_owned();
        for q in 0..size {
            let pairs = weighted
                .col_as_slice_mut(q)
                .iter_mut()
                .zip(model.col_as_slice(size));
            pairs.for_each(|(b, psi)| *b /= psi);
        }
        self.information = Square::product(loadings_of(model).transpose(), weighted.as_ref());
        let mut cross;
        if let Moments::Rows { z, unseen } = &self.sample.moments {
            self.carrier = row_product(z.as_ref(), weighted.as_ref(), exec)?;
            cross = Square::product(self.carrier.transpose(), self.carrier.as_ref());
            if !unseen.is_empty() {
                let hidden = Mat::from_fn(items, size, |j, q| unseen[j] * weighted[(j, q)]);
                cross = cross.plus(&Square::product(hidden.transpose(), weighted.as_ref()));
            }
        } else {
            let mut image = Mat::zeros(items, size);
            self.sample.times(weighted.as_ref(), image.as_mut(), exec)?;
            cross = Square::product(image.transpose(), weighted.as_ref());
            self.carrier = weighted;
        }
        self.update_phi(&cross, orthogonal)?;

        let scale: Vec<f64> = (0..size).map(|q| self.phi[(q, q)].sqrt()).collect();
        self.phi
            .rescale(&scale.iter().map(|x| x.recip()).collect::<Vec<_>>());
        self.information.rescale(&scale);
        cross.rescale(&scale);
        for (q, scale) in scale.iter().enumerate() {
            let cells = model
                .col_as_slice_mut(q)
                .iter_mut()
                .chain(self.carrier.col_as_slice_mut(q));
            cells.for_each(|x| *x *= scale);
        }
        let log_determinant = self.condition(&cross);
        let mut unique = 0.0;
        // One logarithm serves a run of variables; the floor keeps their product in range.
        for (run, psi) in model.col_as_slice(size).chunks(64).enumerate() {
            let shares = psi
                .iter()
                .enumerate()
                .map(|(k, psi)| self.sample.variance(64 * run + k) / psi);
            unique += psi.iter().product::<f64>().ln() + shares.sum::<f64>();
        }
        Ok(log_determinant + unique - dot(&self.factors.spread.cells, &cross.cells))
    }

    /// Sets the factors' moments from `cross` = B'SB, and returns log det(I + Phi P'B).
    fn condition(&mut self, cross: &Square) -> f64 {
        let (precision, prior) = self.phi.invert();
        let (spread, posterior) = precision.plus(&self.information).invert();
        self.factors.gram = cross.between(spread.as_ref());
        self.factors.spread = spread;
        prior + posterior
    }

    fn update_phi(&mut self, cross: &Square, orthogonal: bool) -> Result<()> {
        let size = self.phi.size;

        let (whitener, identified) = self.information.whitener();
        if !orthogonal && identified {
            // The exact maximum: the covariance of the Bartlett scores, less that of their errors.
            let mut signal = cross.between(whitener.as_ref().transpose());
            (0..size).for_each(|q| signal[(q, q)] -= 1.0 + LEAST_SIGNAL);
            if !signal.whitener().1 {
                signal = Square::copy_of(Eigen::new(signal.as_ref())?.map(|x| x.max(0.0)).as_ref());
            }
            (0..size).for_each(|q| signal[(q, q)] += LEAST_SIGNAL);
            self.phi = signal.between(whitener.as_ref());

            return Ok(());
        }
        // EM steps. Shrinking the correlations a little keeps merged factors apart.
        let kept = if orthogonal { 0.0 } else { 1.0 - 1e-6 };
        for _ in 0..2 {
            self.condition(cross);
            self.phi = self.factors.gram.clone().plus(&self.factors.spread);
            for (i, cell) in self.phi.cells.iter_mut().enumerate() {
                *cell *= if i % (size + 1) == 0 { 1.0 } else { kept };
            }
        }
        Ok(())
    }

    /// Updates each variable in turn, on the factors that `retest` chooses for it.
    pub fn sweep(&mut self, model: &mut Mat<f64>, retest: &mut Retest, exec: Exec) -> Result<()> {
        unrolled(
            self.phi.size,
            #[inline(always)]
            |size| {
                with_scratch(
                    6 * size,
                    #[inline(always)]
                    |scratch| {
                        for item in 0..model.nrows() {
                            exec.check()?;
                            if !retest.is_held(item) {
                                self.update(size, item, model, retest, scratch);
                            }
                        }
                        Ok(())
                    },
                )
            },
        )
    }

    /// Takes variable `item` out, estimates it afresh from the others, and takes it in again.
    #[inline(always)]
    fn update(
        &mut self,
        size: usize,
        item: usize,
        model: &mut Mat<f64>,
        retest: &mut Retest,
        scratch: &mut [f64],
    ) {
        let (spare, rest) = scratch.split_at_mut(2 * size);
        let (old, rest) = rest.split_at_mut(size);
        let (new, rest) = rest.split_at_mut(size);
        let (image, cross) = rest.split_at_mut(size);
        let (column, old_psi) = (self.sample.stored().col_as_slice(item), model[(item, size)]);
        let unseen = match &self.sample.moments {
            Moments::Rows { unseen, .. } => Some(unseen.get(item).copied().unwrap_or(0.0)),
            Moments::Correlations(_) => None,
        };
        let hidden = unseen.unwrap_or(0.0) / old_psi;
        for q in 0..size {
            old[q] = model[(item, q)];
            image[q] = dot(column, self.carrier.col_as_slice(q)) + hidden * old[q];
        }
        for (q, cell) in cross.iter_mut().enumerate() {
            *cell = dot(image, &self.factors.spread.cells[q * size..]);
        }
        if old.iter().any(|&p| p != 0.0) {
            self.factors.absorb(size, old, -old_psi, cross, spare);
        }
        retest.choose(size, item, &self.factors.gram.cells, cross, old, new);
        let mut psi = 1.0;
        if new.iter().any(|&p| p != 0.0) {
            let (residual, uncertain) = self.factors.residual(size, new, cross);
            psi = (residual - uncertain).max(retest.floor);
            if psi == retest.floor {
                self.factors.hold_at_floor(psi, new, cross);
            }
            self.factors.absorb(size, new, psi, cross, spare);
        }
        model[(item, size)] = psi;
        for q in 0..size {
            model[(item, q)] = new[q];
            let change = new[q] / psi - old[q] / old_psi;
            if unseen.is_none() {
                self.carrier[(item, q)] += change;
            } else if change != 0.0 {
                add_scaled(self.carrier.col_as_slice_mut(q), change, column);
            }
        }
    }
}
