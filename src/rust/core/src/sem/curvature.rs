//! A guess at the second derivatives, corrected by BFGS.
//!
//! Near the end of a search the same parameters stay free, and a new Cholesky factor would be most
//! of each step's cost. So the corrections wait, and act on the last factor by the two-loop
//! recursion, until the free set changes.

use faer::{Mat, MatRef};

use super::quadratic::{Face, Quadratic};
use crate::num::dense::{add_product, product};
use crate::num::simd::{add_scaled, dot};

/// Powell's limit: one update leaves at least this share of the curvature along its step.
const FLATTEST: f64 = 0.2;
/// The curvature along a step is rounding error below this.
const NO_CURVATURE: f64 = 1e-28;

pub struct Curvature {
    /// The parameters that can move.
    pub chosen: Vec<usize>,
    slots: Vec<Option<usize>>,
    matrix: Mat<f64>,
    /// Steps, each with its change in the gradient, that `matrix` does not reflect yet.
    waiting: Vec<(Vec<f64>, Vec<f64>)>,
    /// The face on which the last step stayed, and the curvature that was expected along that step.
    last: Option<(Face, f64)>,
}

impl Curvature {
    pub fn new(chosen: Vec<usize>, slots: Vec<Option<usize>>, matrix: Mat<f64>) -> Self {
        Self {
            chosen,
            slots,
            matrix,
            waiting: Vec::new(),
            last: None,
        }
    }

    pub fn includes(&self, parameter: usize) -> bool {
        self.slots[parameter].is_some()
    }

    /// A value for each chosen parameter.
    pub fn gather<T>(&self, value: impl Fn(usize) -> T) -> Vec<T> {
        self.chosen.iter().map(|&j| value(j)).collect()
    }

    /// Notes that the gradient changed by `change` over `step`.
    pub fn update(&mut self, step: &[f64], change: &[f64]) {
        let (step, change) = (self.gather(|j| step[j]), self.gather(|j| change[j]));
        let found = dot(&step, &change);
        self.last
            .take_if(|(_, expected)| found <= FLATTEST * *expected);
        self.waiting.push((step, change));
    }

    /// Makes the next step start from a new factor.
    pub fn refactor(&mut self) {
        self.last = None;
    }

    /// The minimum of `local` under this curvature.
    pub fn minimize(&mut self, local: &Quadratic) -> Option<Vec<f64>> {
        let last = self.last.take().map(|(face, _)| face);
        let quick = last.and_then(|face| {
            let goal = local.step_within(&face, |slopes| self.solve(&face, slopes))?;
            Some((goal, Some(face)))
        });
        let (goal, face) = quick.or_else(|| {
            for (step, change) in std::mem::take(&mut self.waiting) {
                self.correct(&step, change);
            }
            local.minimize(&self.matrix)
        })?;
        self.last = face.map(|face| (face, -local.gain(&goal)));
        Some(goal)
    }

    /// Divides `values` by the corrected curvature of the face.
    fn solve(&self, face: &Face, values: &mut [f64]) {
        let restrict = |all: &[f64]| Vec::from_iter(face.free.iter().map(|&j| all[j]));
        let mut unwound = Vec::with_capacity(self.waiting.len());
        for (step, change) in self.waiting.iter().rev() {
            let (step, change) = (restrict(step), restrict(change));
            let found = dot(&step, &change);
            let along = dot(&step, values) / found;
            add_scaled(values, -along, &change);
            unwound.push((step, change, found, along));
        }
        face.solve(values);
        for (step, change, found, along) in unwound.iter().rev() {
            add_scaled(values, along - dot(change, values) / found, step);
        }
    }

    /// The BFGS update, with Powell's damping where the objective is flatter than expected.
    fn correct(&mut self, step: &[f64], mut change: Vec<f64>) {
        let size = step.len();
        let column = MatRef::from_column_major_slice(step, size, 1);
        let expected = product(self.matrix.as_ref(), column);
        let expected = expected.col_as_slice(0);
        let (predicted, mut found) = (dot(step, expected), dot(step, &change));
        if predicted < NO_CURVATURE {
            return;
        }
        if found < FLATTEST * predicted {
            let kept = (1.0 - FLATTEST) * predicted / (predicted - found);
            change.iter_mut().for_each(|value| *value *= kept);
            add_scaled(&mut change, 1.0 - kept, expected);
            found = FLATTEST * predicted;
        }
        let pair = |first: f64, second: f64| {
            Mat::from_fn(size, 2, |i, j| [first * change[i], second * expected[i]][j])
        };
        let (left, right) = (pair(1.0, 1.0), pair(1.0 / found, -1.0 / predicted));
        add_product(self.matrix.as_mut(), left.as_ref(), right.transpose(), 1.0);
    }
}
