//! The default model: each loading is a small part, plus a salient part that most loadings lack.
//!
//! The small parts are N(0, tau^2). A variable's first salient loading is its main one, and any more
//! are cross-loadings; `prior.rs` has their sizes and chances. One criterion, the evidence, judges
//! every start and every number of factors:
//!
//! evidence = log L(P, psi, Phi) + sum over j of [log m(j) - log L(j)] + log p(Phi, prior, sizes)
//!
//! L is the normal likelihood of N / misfit rows. L(j) is that of variable j given the others, at
//! its loadings, and m(j) is its mean over the prior. P holds the posterior means, and the
//! sizes are the factors' expected numbers of salient loadings.

mod axes;
mod pass;
mod prior;
mod row;
mod select;
mod set;
mod settle;
mod starts;
#[cfg(test)]
mod tests;

use faer::Mat;

use crate::common::PhiStructure;
use crate::common::pattern::{Entry, Pattern};
use crate::error::require_memory;
use crate::least_squares::starts::Starts;
use crate::moments::Moments;
use crate::num::lanes::LANES;
use crate::{Exec, Result};
pub use axes::Axes;
pub use select::{Salience, demote_slight, select};
pub use settle::Mode;
use starts::Start;
pub use starts::main_only;

/// From this many variables per factor on, the data leave few modes, and one start is enough.
const PLENTY: usize = 100;
/// Starts whose evidence is this close have reached the same mode.
const SAME: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub moments: &'a Moments,
    pub pattern: &'a Pattern,
    pub phi_structure: PhiStructure,
    /// What a row counts for: one over the misfit, so that a large sample does not chase the minor
    /// factors that no model has.
    pub worth: f64,
    pub max_passes: usize,
}

impl Problem<'_> {
    /// The rows that count for a typical variable.
    pub fn n(self) -> f64 {
        self.worth * self.moments.counts.iter().sum::<f64>() / self.moments.items() as f64
    }

    /// The best mode from `count` starts, or from as many as the problem needs. Also returns the
    /// number of starts, and of those that reached it. `axes` are the principal axes after varimax.
    pub fn search(
        self,
        axes: &Starts,
        keys: Option<&Mat<f64>>,
        count: Option<usize>,
        exec: Exec,
    ) -> Result<(Mode, (usize, usize))> {
        let (items, factors) = self.pattern.shape();
        let free = self.pattern.count(Entry::Free) > 0;
        let free = free.then(|| starts::free_markers(self, &axes.varimax));
        let mut planned = Vec::from_iter(keys.into_iter().chain(&free).map(Start::Markers));
        let markers = planned.len();
        planned.extend([Start::Promax, Start::Spare, Start::Main]);
        let count = count.unwrap_or(if items < PLENTY * factors {
            planned.len()
        } else {
            markers + 1
        });

        let (mut best, mut evidence) = (None::<Mode>, Vec::new());
        // A task's rows hold three Q x Q matrices in each lane.
        require_memory(exec.threads() * 3 * LANES * factors * factors)?;
        exec.plan(count);
        // Only a few modes are held at a time.
        for first in (0..count).step_by(8) {
            let modes = exec.map(first..count.min(first + 8), |index| {
                let start = planned.get(index).copied().unwrap_or(Start::Turned(index));
                let (model, tau) = start.get(self, axes, exec)?;
                let mode = settle::settle(self, model, tau, exec);
                exec.advance(1);
                mode
            })?;
            evidence.extend(modes.iter().map(|mode| mode.evidence));
            let better = |old: Mode, new: Mode| {
                if new.evidence > old.evidence + SAME {
                    new
                } else {
                    old
                }
            };
            best = best.into_iter().chain(modes).reduce(better);
        }
        let best = best.expect("there is a start");
        let reached = evidence.iter().filter(|&&own| own >= best.evidence - SAME);
        let reached = reached.count();
        Ok((best, (count, reached)))
    }
}
