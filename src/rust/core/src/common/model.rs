//! The parameters of the model.

use faer::{Mat, MatRef};

use crate::num::align::Alignment;
use crate::num::dense::{product, row_products};
use crate::num::extrapolate::Columns;
use crate::num::simd::keep_if;
use crate::num::square::Square;

/// A start lies this far inside the space of proper models: least-squares loadings overstate the
/// common variance, and a sweep leaves the boundary slowly.
const START_UNIQUENESS: f64 = 0.05;
const START_LOADING: f64 = 1.5;
const START_CORRELATION: f64 = 0.99;
/// Common-factor loadings are seldom above 1 or the least-squares ones, and never by this ratio.
const RUNAWAY: f64 = 1.5;

/// Which correlations the factors may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PhiStructure {
    Free,
    Identity,
    /// Those that the model has.
    Fixed,
}

/// Sigma = P Phi P' + diag(psi), for standardized variables and factors.
#[derive(Clone, Debug)]
pub struct FactorModel {
    pub loadings: Mat<f64>,
    /// The loadings that are not salient, with zeros for those that are. Estimation holds them.
    pub small: Option<Mat<f64>>,
    pub uniqueness: Vec<f64>,
    pub phi: Mat<f64>,
    pub phi_structure: PhiStructure,
}

impl FactorModel {
    /// A starting point from least-squares loadings and the correlations of their scores.
    pub fn start(loadings: MatRef<f64>, phi: MatRef<f64>, phi_structure: PhiStructure) -> Self {
        let common = row_products(product(loadings, phi).as_ref(), loadings);
        let clamp = |faer::unzip!(p): faer::Zip!(&f64)| p.clamp(-START_LOADING, START_LOADING);
        let shrunk = |q, t| {
            if q == t {
                1.0
            } else {
                START_CORRELATION * phi[(q, t)]
            }
        };
        Self {
            loadings: faer::zip!(loadings).map(clamp),
            small: None,
            uniqueness: Vec::from_iter(common.iter().map(|h| START_UNIQUENESS.max(1.0 - h))),
            phi: Mat::from_fn(phi.nrows(), phi.nrows(), shrunk),
            phi_structure,
        }
    }

    /// The same from uncorrelated scores.
    pub fn uncorrelated_start(loadings: MatRef<f64>, phi_structure: PhiStructure) -> Self {
        let identity = Mat::identity(loadings.ncols(), loadings.ncols());
        Self::start(loadings, identity.as_ref(), phi_structure)
    }

    /// The loadings with zeros in place of the small ones.
    pub fn salient(&self) -> Mat<f64> {
        let Some(small) = &self.small else {
            return self.loadings.clone();
        };
        faer::zip!(&self.loadings, small).map(|faer::unzip!(&p, &small)| keep_if(small == 0.0, p))
    }

    /// Where a pattern does not identify the factors' correlations, the likelihood is flat, or rises
    /// as two factors merge and their loadings grow to cancel. `usual` is the largest sound loading.
    pub fn has_run_away(&self, usual: f64) -> bool {
        !self.loadings.is_all_finite() || self.loadings.norm_max() > RUNAWAY * usual
    }

    /// B = diag(1/psi) P, and P'B, the inverse of the error covariance of Bartlett scores.
    pub fn information(&self) -> (Mat<f64>, Square) {
        let mut weighted = self.loadings.clone();
        for q in 0..weighted.ncols() {
            let pairs = weighted.column_mut(q).iter_mut().zip(&self.uniqueness);
            pairs.for_each(|(b, psi)| *b /= psi);
        }
        let information = Square::product(self.loadings.transpose(), weighted.as_ref());
        (weighted, information)
    }

    /// Of each factor's Bartlett scores; 0 for a factor without loadings of its own.
    pub fn reliability(&self) -> Vec<f64> {
        let error = self.information().1.invert().0;
        let of_factor = |q| keep_if(error[(q, q)] > 0.0, 1.0 / (1.0 + error[(q, q)]));
        (0..error.size).map(of_factor).collect()
    }

    /// Reorders and reverses the factors.
    pub fn rearrange(&mut self, to: &Alignment) {
        self.loadings = to.columns(self.loadings.as_ref());
        self.small = self.small.as_ref().map(|small| to.columns(small.as_ref()));
        self.phi = to.correlations(self.phi.as_ref());
    }

    /// Takes the values of a model of the same size, without allocating.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.loadings.copy_from(&other.loadings);
        self.uniqueness.copy_from_slice(&other.uniqueness);
        self.phi.copy_from(&other.phi);
    }
}

/// The loadings on each factor, and then the unique variances.
impl Columns for FactorModel {
    fn column(&self, k: usize) -> &[f64] {
        match k < self.phi.nrows() {
            true => self.loadings.column(k),
            false => &self.uniqueness,
        }
    }

    fn column_mut(&mut self, k: usize) -> &mut [f64] {
        match k < self.phi.nrows() {
            true => self.loadings.column_mut(k),
            false => &mut self.uniqueness,
        }
    }
}
