//! The common-factor likelihood, Sigma = P Phi P' + diag(psi), through Q x Q matrices alone.
//!
//! With B = diag(1/psi) P, the factors given the data have covariance V = (P'B + Phi^-1)^-1 and
//! means YBV. Taking one variable out of both is a rank-one change, and its regression on the means
//! that remain maximizes the likelihood over its own loadings and unique variance.

use faer::MatRef;

use super::{FactorModel, PhiStructure};
use crate::covariance::{Covariance, Image};
use crate::num::dense::Eigen;
use crate::num::simd::{add_scaled, count_nonzero, dot, keep_if, scratch, unroll};
use crate::num::square::Square;
use crate::num::subset::Subset;
use crate::{Exec, Result};

/// The least unique variance, as in `factanal()`.
pub const FLOOR: f64 = 0.005;
/// No standardized variable needs more unique variance, but an extrapolation may propose it.
const CEILING: f64 = 1.5;
/// The least ratio of true to error variance in any direction, which keeps Phi positive definite.
const LEAST_SIGNAL: f64 = 1e-3;
/// What an EM step keeps of each correlation, so that merged factors stay apart.
const APART: f64 = 1.0 - 1e-6;
/// The bisections that find a share to ten digits.
const HALVINGS: usize = 36;

/// Says which factors each variable loads on.
pub trait Choice {
    /// Whether sweeps leave a variable as it is.
    fn is_held(&self, item: usize) -> bool;

    /// Writes to `new` the regression of a variable with the loadings `old` on factors with the
    /// cross-products `gram`, with which it has the covariances `cross`.
    fn choose(&mut self, item: usize, gram: &[f64], cross: &[f64], old: &[f64], new: &mut [f64]);

    /// Prepares for a sweep, and returns the price of the pattern on the discrepancy's scale.
    fn review(&mut self, _loadings: MatRef<f64>) -> f64 {
        0.0
    }

    /// The rows whose factors have changed since the review.
    fn changes(&self) -> usize {
        0
    }

    /// The least unique variance.
    fn floor(&self) -> f64 {
        FLOOR
    }
}

pub struct Posterior<'a> {
    /// log det Sigma + tr(S Sigma^-1).
    pub discrepancy: f64,
    image: Image<'a>,
    factors: Factors,
}

/// The factors given the data: V, and the cross-products of their means.
struct Factors {
    spread: Square,
    gram: Square,
}

impl Factors {
    /// From P'B and `cross` = B'SB. Also returns log det(I + Phi P'B).
    fn new(phi: &Square, information: &Square, cross: &Square) -> (Self, f64) {
        let (precision, prior) = phi.invert();
        let (spread, posterior) = precision.plus(information).invert();
        let gram = cross.between(spread.as_ref());
        (Self { spread, gram }, prior + posterior)
    }

    /// Takes in a variable with loadings `p` and unique variance `psi`, or takes it out if `psi` is
    /// negated. `cross` holds its covariances with the means, before and after.
    #[inline(always)]
    fn absorb(&mut self, size: usize, p: &[f64], psi: f64, cross: &mut [f64], spare: &mut [f64]) {
        let (p, cross) = (&p[..size], &mut cross[..size]);
        let spread = &mut self.spread.cells[..size * size];
        let gram = &mut self.gram.cells[..size * size];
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
        let used: Vec<bool> = p.iter().map(|&p| p != 0.0).collect();
        let (mut subset, mut gram) = (Subset::new(size), self.gram.cells.clone());
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..HALVINGS {
            let kappa = 0.5 * (low + high);
            gram.copy_from_slice(&self.gram.cells);
            add_scaled(&mut gram, kappa, &self.spread.cells);
            subset.start(size, &gram, cross, |q| used[q]);
            subset.coefficients(size, p);
            let (residual, uncertain) = self.residual(size, p, cross);
            match 1.0 - residual / (floor + uncertain) > kappa {
                true => low = kappa,
                false => high = kappa,
            }
        }
    }
}

/// The factors' covariances, given the other parameters.
fn best_phi(model: &FactorModel, information: &Square, cross: &Square) -> Result<Square> {
    let (size, free) = (cross.size, model.phi_structure == PhiStructure::Free);
    let (whitener, identified) = information.whitener();
    if free && identified {
        // The exact maximum: the covariance of the Bartlett scores, less that of their errors.
        let mut signal = cross.between(whitener.as_ref().transpose());
        (0..size).for_each(|q| signal[(q, q)] -= 1.0 + LEAST_SIGNAL);
        if !signal.whitener().1 {
            signal = Square::copy_of(Eigen::new(signal.as_ref())?.map(|x| x.max(0.0)).as_ref());
        }
        (0..size).for_each(|q| signal[(q, q)] += LEAST_SIGNAL);
        return Ok(signal.between(whitener.as_ref()));
    }
    // Two EM steps.
    let mut phi = Square::copy_of(model.phi.as_ref());
    for _ in 0..2 {
        let Factors { spread, gram } = Factors::new(&phi, information, cross).0;
        phi = gram.plus(&spread);
        for i in (0..size * size).filter(|i| i % (size + 1) != 0) {
            phi.cells[i] *= keep_if(free, APART);
        }
    }
    Ok(phi)
}

impl<'a> Posterior<'a> {
    /// Also updates the Phi of `model`, and rescales it to unit factor variances.
    pub fn new(covariance: &'a Covariance, model: &mut FactorModel, exec: Exec) -> Result<Self> {
        for psi in &mut model.uniqueness {
            *psi = psi.clamp(FLOOR, CEILING);
        }
        let (weighted, mut information) = model.information();
        let (mut image, mut cross) = covariance.image(weighted, exec)?;
        let mut phi = best_phi(model, &information, &cross)?;
        // An indefinite S, or factors that have merged, can lead out of the positive definite
        // matrices. Staying put never lowers the likelihood.
        if model.phi_structure == PhiStructure::Fixed || !phi.whitener().1 {
            phi.as_mut().copy_from(&model.phi);
        }

        let scale: Vec<f64> = (0..phi.size).map(|q| phi[(q, q)].sqrt()).collect();
        phi.rescale(&scale.iter().map(|x| x.recip()).collect::<Vec<_>>());
        model.phi.copy_from(phi.as_ref());
        information.rescale(&scale);
        cross.rescale(&scale);
        for (q, mut column) in model.loadings.col_iter_mut().enumerate() {
            column *= scale[q];
            image.rescale(q, scale[q]);
        }

        let (factors, log_determinant) = Factors::new(&phi, &information, &cross);
        let mut unique = 0.0;
        // One logarithm serves a run of variables; the floor keeps their product in range.
        for (run, psi) in model.uniqueness.chunks(64).enumerate() {
            let share = |(k, psi)| covariance.variance(64 * run + k) / psi;
            let shares: f64 = psi.iter().enumerate().map(share).sum();
            unique += psi.iter().product::<f64>().ln() + shares;
        }
        let discrepancy = log_determinant + unique - dot(&factors.spread.cells, &cross.cells);
        Ok(Self {
            discrepancy,
            image,
            factors,
        })
    }

    /// Updates each variable in turn, on the factors that are chosen for it.
    pub fn sweep(
        mut self,
        model: &mut FactorModel,
        choice: &mut impl Choice,
        exec: Exec,
    ) -> Result<()> {
        unroll!(model.phi.nrows(), |size| {
            let (mut stack, mut heap) = ([0.0; 96], Vec::new());
            let scratch = scratch(6 * size, &mut stack, &mut heap);
            for item in 0..model.uniqueness.len() {
                exec.check()?;
                if !choice.is_held(item) {
                    self.update(size, item, model, choice, scratch);
                }
            }
            Ok(())
        })
    }

    /// Takes variable `item` out, estimates it afresh from the others, and takes it in again.
    #[inline(always)]
    fn update(
        &mut self,
        size: usize,
        item: usize,
        model: &mut FactorModel,
        choice: &mut impl Choice,
        scratch: &mut [f64],
    ) {
        let (spare, rest) = scratch.split_at_mut(2 * size);
        let (old, rest) = rest.split_at_mut(size);
        let (new, rest) = rest.split_at_mut(size);
        let (image, cross) = rest.split_at_mut(size);
        let old_psi = model.uniqueness[item];
        for q in 0..size {
            old[q] = model.loadings[(item, q)];
            image[q] = self.image.get(item, q, old[q] / old_psi);
        }
        for (q, cell) in cross.iter_mut().enumerate() {
            *cell = dot(image, &self.factors.spread.cells[q * size..]);
        }
        if count_nonzero(old) > 0 {
            self.factors.absorb(size, old, -old_psi, cross, spare);
        }
        choice.choose(item, &self.factors.gram.cells, cross, old, new);
        let mut psi = 1.0;
        if count_nonzero(new) > 0 {
            let (residual, uncertain) = self.factors.residual(size, new, cross);
            psi = (residual - uncertain).max(choice.floor());
            if psi == choice.floor() {
                self.factors.hold_at_floor(psi, new, cross);
            }
            self.factors.absorb(size, new, psi, cross, spare);
        }
        model.uniqueness[item] = psi;
        for q in 0..size {
            model.loadings[(item, q)] = new[q];
            self.image.add(item, q, new[q] / psi - old[q] / old_psi);
        }
    }
}
