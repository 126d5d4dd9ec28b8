//! The common-factor likelihood, Sigma = P Phi P' + diag(psi), through Q x Q matrices alone.
//!
//! With B = diag(1/psi) P, the factors given the data have covariance V = (P'B + Phi^-1)^-1 and
//! means YBV. Taking one variable out of both is a rank-one change, and its regression on the means
//! that remain maximizes the likelihood over its own loadings and unique variance.

use faer::Mat;

use super::pattern::{Entry, Pattern};
use super::{FactorModel, PhiStructure};
use crate::covariance::{Covariance, Image};
use crate::num::dense::Eigen;
use crate::num::simd::{add_scaled, count_nonzero, dot, keep_if, scratch, unroll, vectorize};
use crate::num::square::{Square, invert};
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
/// The standard deviation that stands for loadings which are exactly zero.
const NO_SMALL: f64 = 1e-8;

/// What a sweep estimates.
pub struct Layout {
    /// The loadings that are free. The others have their value in `small`, or else are zero.
    pub pattern: Pattern,
    pub small: Option<Mat<f64>>,
    /// The variables that it updates.
    pub order: Vec<usize>,
    /// Small loadings are shrunken, so the likelihood would stretch each factor to make up for them,
    /// and the rows' regressions would undo that. A sweep keeps the stretch, and so comes to rest
    /// at a point that does not depend on the order of the rows.
    pub stretch: Vec<f64>,
}

/// One variable's regression on factors, with the memory that the next one reuses.
struct Regression<'a> {
    layout: &'a Layout,
    subset: Subset,
    left: Vec<f64>,
}

impl Regression<'_> {
    /// Writes to `p` the loadings of a variable on factors with the cross-products `gram`, with
    /// which it has the covariances `cross`.
    #[inline(always)]
    fn run(&mut self, item: usize, gram: &[f64], cross: &[f64], p: &mut [f64]) {
        let (size, Layout { pattern, small, .. }) = (p.len(), self.layout);
        let left = &mut self.left[..size];
        left.copy_from_slice(cross);
        if let Some(small) = small {
            (0..size).for_each(|q| add_scaled(left, -small[(item, q)], &gram[q * size..]));
        }
        (self.subset).start(size, gram, left, |q| pattern.get(item, q) == Entry::Free);
        self.subset.coefficients(size, p);
        if let Some(small) = small {
            (0..size).for_each(|q| p[q] += small[(item, q)]);
        }
    }
}

pub struct Posterior<'a> {
    /// log det Sigma + tr(S Sigma^-1).
    pub discrepancy: f64,
    /// What the loadings on each factor were multiplied by.
    pub scale: Vec<f64>,
    image: Image<'a>,
    factors: Factors,
}

/// The factors given the data: V, and the cross-products of their means.
pub struct Factors {
    pub spread: Square,
    pub gram: Square,
    /// log det(I + Phi P'B).
    log_determinant: f64,
}

impl Factors {
    /// From P'B and `cross` = B'SB.
    pub fn new(phi: &Square, information: &Square, cross: &Square) -> Self {
        let (precision, prior) = phi.invert();
        let (spread, posterior) = precision.plus(information).invert();
        Self {
            gram: cross.between(spread.as_ref()),
            spread,
            log_determinant: prior + posterior,
        }
    }

    /// log det Sigma + tr(S Sigma^-1).
    pub fn discrepancy(&self, covariance: &Covariance, uniqueness: &[f64], cross: &Square) -> f64 {
        let mut unique = 0.0;
        // One logarithm serves a run of variables; the floor keeps their product in range.
        for (run, psi) in uniqueness.chunks(64).enumerate() {
            let share = |(k, psi)| covariance.variance(64 * run + k) / psi;
            let shares: f64 = psi.iter().enumerate().map(share).sum();
            unique += psi.iter().product::<f64>().ln() + shares;
        }
        self.log_determinant + unique - dot(&self.spread.cells, &cross.cells)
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

    /// The best loadings with the unique variance at its floor. They solve (gram + kappa V) p = cross,
    /// where kappa is the share by which the model overstates the residual.
    #[cold]
    fn hold_at_floor(
        &self,
        regression: &mut Regression,
        item: usize,
        cross: &[f64],
        p: &mut [f64],
    ) {
        let (size, mut gram) = (p.len(), self.gram.cells.clone());
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..HALVINGS {
            let kappa = 0.5 * (low + high);
            gram.copy_from_slice(&self.gram.cells);
            add_scaled(&mut gram, kappa, &self.spread.cells);
            regression.run(item, &gram, cross, p);
            let (residual, uncertain) = self.residual(size, p, cross);
            match 1.0 - residual / (FLOOR + uncertain) > kappa {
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
        let Factors { spread, gram, .. } = Factors::new(&phi, information, cross);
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

        let scale = phi.standardize();
        model.phi.copy_from(phi.as_ref());
        information.rescale(&scale);
        cross.rescale(&scale);
        for (q, mut column) in model.loadings.col_iter_mut().enumerate() {
            column *= scale[q];
            image.rescale(q, scale[q]);
        }

        let factors = Factors::new(&phi, &information, &cross);
        Ok(Self {
            discrepancy: factors.discrepancy(covariance, &model.uniqueness, &cross),
            scale,
            image,
            factors,
        })
    }

    /// Updates each variable in turn.
    pub fn sweep(mut self, model: &mut FactorModel, layout: &Layout, exec: Exec) -> Result<()> {
        let factors = model.phi.nrows();
        let mut regression = Regression {
            layout,
            subset: Subset::new(factors),
            left: vec![0.0; factors],
        };
        unroll!(factors, |size| {
            let (mut stack, mut heap) = ([0.0; 96], Vec::new());
            let scratch = scratch(5 * size, &mut stack, &mut heap);
            for &item in &layout.order {
                exec.check()?;
                self.update(size, item, model, &mut regression, scratch);
            }
            Ok(())
        })
    }

    /// Takes variable `item` out of the factors. Writes its loadings to `p`, and its covariances
    /// with the means that remain to `cross`.
    #[inline(always)]
    fn take_out(&mut self, item: usize, model: &FactorModel, [p, cross, spare]: [&mut [f64]; 3]) {
        let (size, psi) = (p.len(), model.uniqueness[item]);
        for q in 0..size {
            p[q] = model.loadings[(item, q)];
            spare[q] = self.image.get(item, q, p[q] / psi);
        }
        for (q, cell) in cross.iter_mut().enumerate() {
            *cell = dot(&spare[..size], &self.factors.spread.cells[q * size..]);
        }
        if count_nonzero(p) > 0 {
            self.factors.absorb(size, p, -psi, cross, spare);
        }
    }

    /// Takes variable `item` out, estimates it afresh from the others, and takes it in again.
    #[inline(always)]
    fn update(
        &mut self,
        size: usize,
        item: usize,
        model: &mut FactorModel,
        regression: &mut Regression,
        scratch: &mut [f64],
    ) {
        let (spare, rest) = scratch.split_at_mut(2 * size);
        let (old, rest) = rest.split_at_mut(size);
        let (new, cross) = rest.split_at_mut(size);
        self.take_out(item, model, [old, cross, spare]);
        regression.run(item, &self.factors.gram.cells, cross, new);
        let mut psi = 1.0;
        if count_nonzero(new) > 0 {
            let (residual, uncertain) = self.factors.residual(size, new, cross);
            psi = (residual - uncertain).max(FLOOR);
            if psi == FLOOR {
                self.factors.hold_at_floor(regression, item, cross, new);
            }
            (0..size).for_each(|q| new[q] *= regression.layout.stretch[q]);
            self.factors.absorb(size, new, psi, cross, spare);
        }
        let old_psi = std::mem::replace(&mut model.uniqueness[item], psi);
        for q in 0..size {
            model.loadings[(item, q)] = new[q];
            self.image.add(item, q, new[q] / psi - old[q] / old_psi);
        }
    }

    /// The standard errors of the salient loadings, and NaN for the others. The small ones have the
    /// standard deviation `tau`, and each variable was observed `counts` times.
    ///
    /// A row of loadings is a standardized regression on the factors as the other variables measure
    /// them, and has that variance (Yuan and Chan, 2011).
    pub fn standard_errors(
        mut self,
        model: &FactorModel,
        tau: f64,
        counts: &[f64],
        exec: Exec,
    ) -> Result<Mat<f64>> {
        let (salient, size) = (model.salient(), model.phi.nrows());
        let mut errors = Mat::full(counts.len(), size, f64::NAN);
        let [mut p, mut cross, mut spare] = [size, size, 2 * size].map(|length| vec![0.0; length]);
        let [mut precision, mut variance, mut mix] = [(); 3].map(|()| vec![0.0; size * size]);
        let is_salient = |j, q| salient[(j, q)] != 0.0;
        for j in (0..counts.len()).filter(|&j| (0..size).any(|q| is_salient(j, q))) {
            exec.check()?;
            vectorize!({
                self.take_out(j, model, [&mut p, &mut cross, &mut spare]);
                let (gram, n) = (&self.factors.gram, counts[j]);
                let noise = self.factors.residual(size, &p, &cross).0.max(FLOOR);
                precision.fill(0.0);
                add_scaled(&mut precision, n / noise, &gram.cells);
                for q in (0..size).filter(|&q| !is_salient(j, q)) {
                    precision[q * (size + 1)] += tau.max(NO_SMALL).powi(-2);
                }
                let identified = invert(size, &precision, &mut variance, &mut mix).1;
                for q in (0..size).filter(|&q| identified && is_salient(j, q)) {
                    let shared = dot(&p, &gram.cells[q * size..]).powi(2) / gram[(q, q)];
                    let standardizing = p[q] * p[q] * (1.0 - 2.0 * noise - shared) / n;
                    errors[(j, q)] = (variance[q * (size + 1)] + standardizing).sqrt();
                }
                (self.factors).absorb(size, &p, model.uniqueness[j], &mut cross, &mut spare);
            });
        }
        Ok(errors)
    }
}
