//! The moments that the model implies for one group, and their derivatives.
//!
//! With `B = (I - A)^-1` and `L` its observed rows, `Sigma = L S L'` and the slopes are `L G`.
//! A cell's derivative of `Sigma` is `u v' + v u'`, where `u` is a column of `L`, and `v` is one of
//! `L` or of `K = L S B'`. So the gradient and the information need only a few small products.
//!
//! The data are centred, which turns the intercepts `a` into `a + A c + G c - c`. Where an
//! intercept is wholly free, that centred value is the parameter: it is then far from collinear
//! with the slopes, however large the means. A latent variable without an intercept is centred on
//! its implied mean, if the intercepts downstream can take that up.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::discrepancy::{Derivative, Jacobian, Misfit};
use super::model::{Cell, Kind, Model};
use crate::moments::cases::Cases;
use crate::moments::likelihood::Normal;
use crate::num::dense::{gram, product};
use crate::num::simd::{add_scaled, dot};

/// One group's cells, arranged for its data.
pub struct Ram<'a> {
    pub model: &'a Model,
    cells: &'a [Cell],
    /// The variables from which paths start, and each variable's place among them.
    sources: Vec<usize>,
    place: Vec<usize>,
    /// The variables whose intercept is kept in centred form.
    centred: Vec<bool>,
    /// The latent variables that are centred on their implied means, from upstream down.
    floating: Vec<usize>,
    centre: &'a [f64],
    pub covariate_covariance: Mat<f64>,
}

pub struct Implied {
    pub normal: Normal,
    /// `L`.
    effects: Mat<f64>,
    /// The sources' columns of `K`: their covariances with the observed variables.
    covariances: Mat<f64>,
    /// The regressors by the sources: the sources' rows of `B G`, transposed.
    source_slopes: Mat<f64>,
}

impl<'a> Ram<'a> {
    /// `unrestricted` marks the parameters that fill one cell, with no penalty, bound or equality.
    pub fn new(
        model: &'a Model,
        cells: &'a [Cell],
        group: &'a Cases,
        unrestricted: &[bool],
    ) -> Self {
        let mut sources = Vec::new();
        let mut place = vec![usize::MAX; model.variables()];
        let mut centred = vec![!model.means; model.variables()];
        for cell in cells {
            if cell.is_path() && place[cell.column] == usize::MAX {
                place[cell.column] = sources.len();
                sources.push(cell.column);
            }
            if model.is_intercept(cell) && cell.parameter.is_some_and(|j| unrestricted[j]) {
                centred[cell.row] = true;
            }
        }
        let mut floating = Vec::new();
        let can_float = |latent: usize, centred: &[bool]| {
            let binds = |cell: &Cell| match cell.is_path() {
                true => cell.column == latent && !centred[cell.row],
                false => cell.row == latent && model.is_intercept(cell),
            };
            !centred[latent] && !cells.iter().any(binds)
        };
        while let Some(latent) = (model.observed..centred.len()).find(|&j| can_float(j, &centred)) {
            centred[latent] = true;
            floating.insert(0, latent);
        }
        let covariates = group.regressors().get(..model.covariates, ..);
        Self {
            model,
            cells,
            sources,
            place,
            centred,
            floating,
            centre: &group.centre,
            covariate_covariance: gram(covariates.transpose()),
        }
    }

    /// The mean that was subtracted from the variable at which a path or slope starts.
    fn origin_centre(&self, cell: &Cell) -> f64 {
        let observed = self.model.observed;
        match cell.kind {
            Kind::Slope => *self.centre.get(observed + cell.column).unwrap_or(&0.0),
            _ if cell.is_path() && cell.column < observed => self.centre[cell.column],
            _ => 0.0,
        }
    }

    /// The derivative of the row's centred intercept with respect to the cell.
    fn shift(&self, cell: &Cell) -> f64 {
        if self.centred[cell.row] {
            0.0
        } else {
            self.origin_centre(cell)
        }
    }

    /// What centring adds to each variable's intercept.
    fn offsets(&self, theta: &[f64]) -> Vec<f64> {
        let mut offsets = vec![0.0; self.model.variables()];
        add_scaled(&mut offsets[..self.model.observed], -1.0, self.centre);
        for cell in self.cells {
            offsets[cell.row] += cell.value(theta) * self.origin_centre(cell);
        }
        offsets
    }

    /// Puts the centred intercepts in `theta` back on the scale of the data.
    pub fn restore_intercepts(&self, theta: &mut [f64]) {
        let mut offsets = self.offsets(theta);
        for &latent in &self.floating {
            for cell in (self.cells.iter()).filter(|cell| cell.is_path() && cell.column == latent) {
                offsets[cell.row] += cell.value(theta) * offsets[latent];
            }
        }
        for cell in self.cells {
            let centred = self.model.is_intercept(cell) && self.centred[cell.row];
            if let Some(j) = cell.parameter.filter(|_| centred) {
                theta[j] -= offsets[cell.row];
            }
        }
    }

    pub fn implied(&self, theta: &[f64]) -> Implied {
        let (observed, variables) = (self.model.observed, self.model.variables());
        let constant = self.model.covariates;
        let mut paths = Mat::<f64>::zeros(variables, self.sources.len());
        let mut slopes = Mat::<f64>::zeros(variables, constant + 1);
        for cell in self.cells {
            match cell.kind {
                Kind::Covariance => {}
                Kind::Slope => slopes[(cell.row, cell.column)] += cell.value(theta),
                _ => paths[(cell.row, self.place[cell.column])] += cell.value(theta),
            }
        }
        if self.centred.contains(&false) {
            let offsets = self.offsets(theta);
            for row in (0..variables).filter(|&row| !self.centred[row]) {
                slopes[(row, constant)] += offsets[row];
            }
        }

        let total = self.total_effects(paths);
        let effects = total.get(..observed, ..).to_owned();
        let source_rows = Mat::from_fn(self.sources.len(), variables, |s, j| {
            total[(self.sources[s], j)]
        });
        let mut spread = Mat::<f64>::zeros(observed, variables);
        for cell in self.cells.iter().filter(|c| c.kind == Kind::Covariance) {
            let mut add = |to, from| {
                let to = spread.col_as_slice_mut(to);
                add_scaled(to, cell.value(theta), effects.col_as_slice(from));
            };
            add(cell.row, cell.column);
            if cell.row != cell.column {
                add(cell.column, cell.row);
            }
        }
        Implied {
            normal: Normal {
                slopes: product(effects.as_ref(), slopes.as_ref()),
                covariance: product(spread.as_ref(), effects.transpose()),
            },
            covariances: product(spread.as_ref(), source_rows.transpose()),
            source_slopes: product(slopes.transpose(), source_rows.transpose()),
            effects,
        }
    }

    /// `B`, from the sources' columns of `A`. Only the paths between sources need an inverse.
    fn total_effects(&self, mut paths: Mat<f64>) -> Mat<f64> {
        let count = self.sources.len();
        let inner = Mat::from_fn(count, count, |i, j| paths[(self.sources[i], j)]);
        if inner.norm_max() > 0.0 {
            let inverse = (Mat::<f64>::identity(count, count) - inner)
                .partial_piv_lu()
                .inverse();
            paths = product(paths.as_ref(), inverse.as_ref());
        }
        let mut total = Mat::identity(paths.nrows(), paths.nrows());
        for (s, &source) in self.sources.iter().enumerate() {
            add_scaled(total.col_as_slice_mut(source), 1.0, paths.col_as_slice(s));
        }
        total
    }

    /// The conditional mean of a latent variable, given the regressors and `W` times the residuals.
    /// It is NaN for one from which no path starts.
    pub fn score(&self, at: &Implied, latent: usize, regressors: &[f64], weighted: &[f64]) -> f64 {
        match self.place[latent] {
            usize::MAX => f64::NAN,
            source => {
                dot(at.source_slopes.col_as_slice(source), regressors)
                    + dot(at.covariances.col_as_slice(source), weighted)
            }
        }
    }

    /// Adds `share` times the gradient of the deviance.
    pub fn add_gradient(&self, at: &Implied, fit: &dyn Misfit, share: f64, gradient: &mut [f64]) {
        let [by_sigma, by_slopes] = fit.derivatives(at.effects.as_ref());
        for cell in self.cells {
            let Some(j) = cell.parameter else { continue };
            let sigma = by_sigma.col_as_slice(cell.row);
            let means = by_slopes.col_as_slice(cell.row);
            let shifted = self.shift(cell) * means[self.model.covariates];
            let half = match cell.kind {
                Kind::Covariance => halved(cell) * dot(sigma, at.effects.col_as_slice(cell.column)),
                Kind::Slope => -means[cell.column] - shifted,
                _ => {
                    let source = self.place[cell.column];
                    dot(sigma, at.covariances.col_as_slice(source))
                        - dot(means, at.source_slopes.col_as_slice(source))
                        - shifted
                }
            };
            gradient[j] += 2.0 * share * half;
        }
    }

    /// The derivatives by the parameters that have a slot.
    pub fn jacobian(&self, at: &Implied, slots: &[Option<usize>]) -> Jacobian {
        let (variables, sources) = (self.model.variables(), self.sources.len());
        let (constant, zero) = (self.model.covariates, variables + sources);
        let (mut derivatives, mut origins) = (Vec::new(), Vec::new());
        for cell in self.cells {
            let Some(slot) = cell.parameter.and_then(|j| slots[j]) else {
                continue;
            };
            let (v, mean, origin) = match cell.kind {
                Kind::Covariance => (cell.column, 0.0, None),
                Kind::Slope if cell.column == constant => (zero, 1.0, None),
                Kind::Slope => (zero, self.shift(cell), Some(sources + cell.column)),
                _ => {
                    let source = self.place[cell.column];
                    let mean = at.source_slopes[(constant, source)] + self.shift(cell);
                    (variables + source, mean, (constant > 0).then_some(source))
                }
            };
            derivatives.push(Derivative {
                slot,
                u: cell.row,
                v,
                factor: halved(cell),
                mean,
                origin: origin.map_or(0, |origin| 1 + place_in(&mut origins, origin)),
            });
        }
        derivatives.sort_by_key(|derivative| derivative.slot);
        // The columns of L and K, and a column of zeros for the cells that leave Sigma alone.
        let zeros = Mat::<f64>::zeros(self.model.observed, 1);
        Jacobian {
            vectors: faer::concat![[at.effects, at.covariances, zeros]],
            derivatives,
            explained: self.explained_covariance(at, &origins),
        }
    }

    /// The covariances of the parts that the covariates explain in `origins`, which number the
    /// sources and then the covariates. A first row and column of zeros stand for no origin.
    fn explained_covariance(&self, at: &Implied, origins: &[usize]) -> Mat<f64> {
        let sources = self.sources.len();
        let slopes = at.source_slopes.get(..self.model.covariates, ..);
        let mixed = product(self.covariate_covariance.as_ref(), slopes);
        let inner = product(slopes.transpose(), mixed.as_ref());
        Mat::from_fn(origins.len() + 1, origins.len() + 1, |i, j| {
            if i == 0 || j == 0 {
                return 0.0;
            }
            let (a, b) = (origins[i - 1], origins[j - 1]);
            match (a.min(b), a.max(b)) {
                (low, high) if high < sources => inner[(low, high)],
                (low, high) if low < sources => mixed[(high - sources, low)],
                (low, high) => self.covariate_covariance[(high - sources, low - sources)],
            }
        })
    }
}

/// A variance fills one cell of `S`, and a covariance two.
fn halved(cell: &Cell) -> f64 {
    if cell.is_variance() { 0.5 } else { 1.0 }
}

/// The position of `item` in `list`, to which it is added if new.
fn place_in(list: &mut Vec<usize>, item: usize) -> usize {
    list.iter().position(|&x| x == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
