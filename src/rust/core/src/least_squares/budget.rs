//! How hard to search. A `cost` is that of one iteration, in multiplications.
//!
//! The amounts are where more effort stopped finding better optima in simulations, cut back as
//! iterations grow costly. They depend on the problem alone, never on the clock or the threads.

use faer::Mat;

#[derive(Clone, Debug)]
pub struct Budget {
    /// `None` lets the search decide.
    pub starts: Option<usize>,
    /// Loadings from which to run the paper's plain iteration once, in place of the search.
    pub start: Option<Mat<f64>>,
    /// The change of the loss, as a share of the total variance, at which iterations stop.
    pub tolerance: f64,
    pub max_iterations: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            starts: None,
            start: None,
            tolerance: 1e-12,
            max_iterations: 10_000,
        }
    }
}

impl Budget {
    /// The tolerances for comparing starts, for a path of penalties, and for a path of counts.
    /// Neighbours on a path differ less than starts do.
    const ROUGH: f64 = 2e-6;
    pub const PENALTY_PATH: f64 = Self::ROUGH / 10.0;
    pub const COUNT_PATH: f64 = Self::ROUGH / 100.0;
    /// The annealing steps before a start is iterated, and the most in a move of a chain.
    pub const START_STEPS: usize = 8;
    pub const MOVE_STEPS: usize = 5;
    /// How often a search over penalties starts again after a multi-start has found a lower loss.
    pub const RETRACES: usize = 4;

    /// The tolerance at which solutions are compared. Only the winner is iterated further.
    pub fn rough(&self) -> f64 {
        Self::ROUGH.max(self.tolerance)
    }

    /// The passes of coordinate descent in a loading step. The next score step moves its optimum,
    /// so only the plain iteration runs it to the end.
    pub fn sweeps(&self) -> usize {
        if self.start.is_some() { 10_000 } else { 2 }
    }

    /// The starts in a round, and in all. Counts have more local optima than penalties.
    pub fn rounds(&self, cost: usize, counted: bool) -> (usize, usize) {
        let round = if counted && cost < 2_000_000 { 8 } else { 4 };
        (round, self.starts.unwrap_or(3 * round))
    }

    /// The moves of a chain in one round, the idle rounds that end it, and its most rounds.
    pub fn chains(cost: usize, anneals: bool, agreed: bool) -> (usize, usize, usize) {
        let moves = (20_000_000 / cost).clamp(2, 20);
        let patience = match (anneals && moves >= 10, agreed) {
            (false, _) => 1,
            (true, true) => 2,
            (true, false) => 4,
        };
        (moves, patience, 5 * patience)
    }

    /// The penalties on the LASSO's coarse grid.
    pub fn penalties(cost: usize) -> usize {
        if cost > 200_000 { 25 } else { 100 }
    }
}
