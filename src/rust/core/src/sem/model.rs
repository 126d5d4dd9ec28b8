//! A model in RAM form, given its fixed covariates: `v = A v + G z + e`, with `cov(e) = S`.
//!
//! `v` holds the observed variables and then the latent ones. `z` holds the covariates and then
//! the constant 1, so an intercept is a slope on the last regressor.

use super::penalty::Penalty;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A cell of `A` by which a latent variable is measured.
    Loading,
    /// Any other cell of `A`.
    Regression,
    /// A cell of `S`, given once for both triangles.
    Covariance,
    /// A cell of `G`.
    Slope,
}

/// One cell of a model matrix. A path runs from `column` to `row`.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub kind: Kind,
    pub row: usize,
    pub column: usize,
    /// The free parameter that fills the cell, if any.
    pub parameter: Option<usize>,
    /// The value of a fixed cell.
    pub fixed: f64,
}

impl Cell {
    pub fn value(&self, theta: &[f64]) -> f64 {
        self.parameter.map_or(self.fixed, |j| theta[j])
    }

    pub fn is_path(&self) -> bool {
        matches!(self.kind, Kind::Loading | Kind::Regression)
    }

    pub fn is_variance(&self) -> bool {
        self.kind == Kind::Covariance && self.row == self.column
    }
}

/// A free parameter. One that fills no cell is defined by an equality: it is the slack of an
/// inequality, or a difference between groups.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub lower: f64,
    pub upper: f64,
    /// NaN leaves the start to the estimator.
    pub start: f64,
    /// Multiplies lambda; 0 leaves the parameter unpenalized.
    pub weight: f64,
    /// The value that the penalty shrinks toward.
    pub target: f64,
}

impl Parameter {
    pub fn is_penalized(&self) -> bool {
        self.weight > 0.0
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.lower, self.upper)
    }

    /// Has the penalty taken this parameter out of the model?
    pub fn is_removed(&self, value: f64) -> bool {
        self.is_penalized() && value == self.target
    }
}

/// `sum(coefficient * theta[parameter]) = constant`.
#[derive(Clone, Debug)]
pub struct Equality {
    pub terms: Vec<(usize, f64)>,
    pub constant: f64,
}

impl Equality {
    pub fn residual(&self, theta: &[f64]) -> f64 {
        self.terms.iter().map(|&(j, c)| c * theta[j]).sum::<f64>() - self.constant
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub observed: usize,
    pub latent: usize,
    pub covariates: usize,
    /// Does the model restrict or report the means?
    pub means: bool,
    /// The cells of each group, without those that are fixed at zero.
    pub groups: Vec<Vec<Cell>>,
    pub parameters: Vec<Parameter>,
    pub equalities: Vec<Equality>,
    /// Keep `S` positive semidefinite? The bounds of its variances are those of the parameters.
    pub proper: bool,
}

impl Model {
    pub fn variables(&self) -> usize {
        self.observed + self.latent
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.groups.iter().flatten()
    }

    /// The parameters that are variances.
    pub fn variances(&self) -> impl Iterator<Item = usize> {
        let cells = self.cells().filter(|cell| cell.is_variance());
        cells.filter_map(|cell| cell.parameter)
    }

    pub fn is_intercept(&self, cell: &Cell) -> bool {
        cell.kind == Kind::Slope && cell.column == self.covariates
    }

    /// Is the cell free and penalized?
    pub fn penalizes(&self, cell: &Cell) -> bool {
        cell.parameter
            .is_some_and(|j| self.parameters[j].is_penalized())
    }

    /// The number of parameters that the penalty has taken out of the model.
    pub fn zeros(&self, theta: &[f64]) -> usize {
        let pairs = self.parameters.iter().zip(theta);
        pairs.filter(|(x, value)| x.is_removed(**value)).count()
    }

    /// Has every factor with penalized loadings two others that say what it is? If not, the model
    /// without the penalized parameters is a poor start: its gradient may well be zero.
    pub fn is_anchored(&self) -> bool {
        self.groups.iter().all(|cells| {
            (self.observed..self.variables()).all(|factor| {
                let (penalized, anchors): (Vec<&Cell>, Vec<&Cell>) =
                    loadings(cells, factor).partition(|cell| self.penalizes(cell));
                penalized.is_empty() || anchors.len() >= 2
            })
        })
    }
}

/// The cells by which `factor` is measured.
pub fn loadings(cells: &[Cell], factor: usize) -> impl Iterator<Item = &Cell> {
    let measures = move |cell: &&Cell| cell.kind == Kind::Loading && cell.column == factor;
    cells.iter().filter(measures)
}

/// The variance of `variable`, if it is fixed above zero.
pub fn fixed_variance(cells: &[Cell], variable: usize) -> Option<f64> {
    let variance = cells
        .iter()
        .find(|cell| cell.is_variance() && cell.row == variable)?;
    (variance.parameter.is_none() && variance.fixed > 0.0).then_some(variance.fixed)
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub penalty: Penalty,
    /// Divide each weight by the size of a first estimate?
    pub adaptive: bool,
    /// Penalize the parameters as if the variables had unit variance?
    pub standardize: bool,
    /// The largest standardized violation of the optimality conditions.
    pub tolerance: f64,
    pub max_iterations: usize,
    /// One start follows the path; the others are random.
    pub starts: usize,
    pub seed: u64,
}
