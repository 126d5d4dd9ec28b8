//! What to fit, and how hard to try.

use faer::Mat;

use crate::common::PhiStructure;
use crate::common::pattern::Pattern;
use crate::least_squares::budget::Budget;

/// The number of nonzero loadings.
#[derive(Clone, Debug, PartialEq)]
pub enum Count {
    /// The count with the highest Index of Sparseness.
    Tuned,
    Total(usize),
    PerFactor(Vec<usize>),
}

/// The LASSO's penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lambda {
    /// The penalty with the highest Index of Sparseness.
    Tuned,
    /// On the scale of equation 4.
    Given(f64),
    /// The penalty that leaves this many loadings.
    Leaving(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Refined,
    TwoStep,
    Cardinality(Count),
    Lasso(Lambda),
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub factors: usize,
    pub method: Method,
    pub pattern: Option<Pattern>,
    /// 1 or -1 for the variables by which the user knows each factor, and otherwise 0.
    pub keys: Option<Mat<f64>>,
    pub phi_structure: PhiStructure,
    /// Refit a LASSO solution on its pattern, without the penalty?
    pub unshrink: bool,
    pub budget: Budget,
    /// For the refined method: the fewest variables on a factor, and the least loading.
    pub min_items: usize,
    pub min_loading: f64,
}

impl Settings {
    pub fn new(factors: usize, method: Method) -> Self {
        Self {
            factors,
            method,
            pattern: None,
            keys: None,
            phi_structure: PhiStructure::Free,
            unshrink: true,
            budget: Budget::default(),
            min_items: 2,
            min_loading: 0.0,
        }
    }
}
