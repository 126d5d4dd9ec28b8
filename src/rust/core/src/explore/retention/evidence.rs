//! The number of factors by the default model's evidence, when there are more rows than variables.

use std::collections::BTreeMap;

use crate::common::PhiStructure;
use crate::common::pattern::Pattern;
use crate::covariance::Components;
use crate::explore::salience::{Axes, Mode, Problem, main_only};
use crate::least_squares::starts::Starts;
use crate::moments::Moments;
use crate::num::simd::{count_nonzero, dot, keep_if};
use crate::num::square::Square;
use crate::{Exec, Result};

/// What is known of a factor correlation beforehand is worth this many rows.
const PRIOR_ROWS: f64 = 30.0;
/// The log odds of one factor more, where parallel analysis has found some.
const ONE_MORE: f64 = 1.0;
/// A factor's own variables hold more than this share of its squared loadings.
const OWN_SHARE: f64 = 2.0 / 3.0;
/// Two variables are a pair within the other factors, if those explain this much of their own.
const WITHIN: f64 = 0.25;
/// The evidence has long stopped changing by then.
const MAX_PASSES: usize = 100;

/// A fit at one number of factors.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub evidence: f64,
    /// The factors that count. The others are minor: a response style, a pair, a weak trend.
    pub major: usize,
}

struct Walk<'a> {
    moments: &'a Moments,
    components: Components,
    worth: f64,
    tried: BTreeMap<usize, Candidate>,
    exec: Exec<'a>,
}

/// Walks from `guess` to the best evidence among the fits with at most one minor factor. Returns
/// its number of major factors, and the fits on the way.
pub fn count(
    moments: &Moments,
    guess: usize,
    most: usize,
    exec: Exec,
) -> Result<(usize, BTreeMap<usize, Candidate>)> {
    let mut walk = Walk {
        moments,
        components: moments.covariance.components(guess + 1, exec)?,
        worth: 1.0,
        tried: BTreeMap::new(),
        exec,
    };
    // One misfit serves every fit, so that they weigh the same rows.
    let available = walk.components.variances.len();
    walk.worth = walk.axes(available)?.misfit.recip();
    let mut at = guess.min(most).min(available);
    while walk.at(at)?.major + 1 < at {
        at = walk.at(at)?.major + 1;
    }
    let first = at;
    while at < most && walk.has(at + 1)? {
        let (here, next) = (walk.at(at)?, walk.at(at + 1)?);
        if next.evidence <= here.evidence || next.major < at {
            break;
        }
        at += 1;
    }
    while at <= first && at > 1 && walk.at(at - 1)?.evidence > walk.at(at)?.evidence {
        at -= 1;
    }
    Ok((walk.at(at)?.major.max(1), walk.tried))
}

impl Walk<'_> {
    /// Whether the rank of the data allows so many factors.
    fn has(&mut self, factors: usize) -> Result<bool> {
        if self.components.variances.len() < factors {
            self.components = self.moments.covariance.components(factors + 1, self.exec)?;
        }
        Ok(self.components.variances.len() >= factors)
    }

    fn axes(&self, factors: usize) -> Result<Axes> {
        let loadings = self.components.loadings.subcols(0, factors).to_owned();
        Axes::new(self.moments, loadings, self.components.squares, self.exec)
    }

    fn at(&mut self, factors: usize) -> Result<Candidate> {
        if let Some(&known) = self.tried.get(&factors) {
            return Ok(known);
        }
        let problem = Problem {
            moments: self.moments,
            pattern: &Pattern::open(self.moments.items(), factors),
            phi_structure: PhiStructure::Free,
            worth: self.worth,
            max_passes: MAX_PASSES,
        };
        let axes = Starts::new(self.axes(factors)?.loadings, 0, self.exec)?;
        // Further starts can find a facet of three items, where promax leaves a minor factor.
        let mode = problem.search(&axes, None, Some(1), self.exec)?.0;
        // Each correlation is a parameter, and every order and sign of the factors is a mode.
        let per_correlation = 0.5 * (problem.n() / PRIOR_ROWS).ln_1p();
        let of_factor = |q| (2.0 * (q + 1) as f64).ln() + ONE_MORE - q as f64 * per_correlation;
        let candidate = Candidate {
            evidence: mode.evidence + (0..factors).map(of_factor).sum::<f64>(),
            major: major_factors(&mode),
        };
        self.tried.insert(factors, candidate);
        Ok(candidate)
    }
}

/// A major factor is the main one of three variables, or the only one of two that stand apart. Those
/// variables hold most of its loadings.
fn major_factors(mode: &Mode) -> usize {
    let (all, probability) = (mode.rows.means(), mode.rows.probability());
    let ((items, factors), mut main) = (all.shape(), main_only(&all.to_owned()));
    faer::zip!(&mut main, probability).for_each(|faer::unzip!(x, &p)| *x = keep_if(p > 0.5, *x));
    let precision = Square::copy_of(mode.phi.as_ref()).invert().0;
    let is_major = |&q: &usize| {
        let own = main.col_as_slice(q);
        let others = || (0..factors).filter(move |&t| t != q);
        let is_pure = |&j: &usize| own[j] != 0.0 && others().all(|t| probability[(j, t)] <= 0.5);
        let stands_apart = 1.0 - precision[(q, q)].recip() < WITHIN;
        (count_nonzero(own) >= 3 || (stands_apart && (0..items).filter(is_pure).count() == 2))
            && dot(own, own) > OWN_SHARE * all.col(q).squared_norm_l2()
    };
    (0..factors).filter(is_major).count()
}
