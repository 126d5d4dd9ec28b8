//! One set of salient loadings, for several variables side by side.
//!
//! A row's likelihood is exp(h'b - b'Lb / 2). Adding a normal part to one loading and integrating it
//! out leaves a likelihood of the same form, times a weight. That one step serves the small parts,
//! the loadings that the user frees, and each salient loading. After the last step h is the "pull":
//! a part's posterior mean is its prior mean plus its variance times the pull on its loading.

use super::prior::Prior;
use crate::num::lanes::{Lanes, inner};

/// The prior variance of a loading that the user frees, which is as good as flat.
const FREE: f64 = 4.0;
/// The log weight of what cannot be.
pub const NEVER: f64 = -1e30;
/// One logarithm serves this many factors, whose product stays in range.
const RUN: usize = 8;

#[derive(Clone)]
pub struct Set {
    /// The likelihood that is left when the set is integrated out. L is stored by columns.
    pub h: Vec<Lanes>,
    pub l: Vec<Lanes>,
    /// The log of the prior chance of getting this far, times the marginal likelihood.
    pub weight: Lanes,
    /// The number of salient loadings.
    pub count: Lanes,
    /// 1 for each factor that may still be added, and for the main one.
    pub open: Vec<Lanes>,
    pub main: Vec<Lanes>,
    /// The prior mean and variance of each salient part.
    pub centre: Vec<Lanes>,
    pub spread: Vec<Lanes>,
    /// The log odds that each factor adds to a loading, because it has too few.
    pub need: Vec<Lanes>,
}

/// One more part on one loading. Its weight is exp(`exponent`) times the root of `shrinkage`.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub exponent: Lanes,
    pub shrinkage: Lanes,
    /// Its prior mean, with the likelier sign.
    pub centre: Lanes,
}

impl Step {
    /// From the loading's cells of h and L, and the part's prior.
    #[inline(always)]
    pub fn new(h: Lanes, l: Lanes, [mean, variance]: [Lanes; 2]) -> Self {
        let (shrinkage, centre) = ((variance * l + 1.0).recip(), mean.signed_as(h));
        Self {
            exponent: shrinkage * (centre * h + (variance * h * h - mean * mean * l) * 0.5),
            shrinkage,
            centre,
        }
    }

    /// The odds of the other sign.
    #[inline(always)]
    pub fn reversed(&self, h: Lanes) -> Lanes {
        (self.centre * h * self.shrinkage * -2.0).exp()
    }
}

/// The chance of one more salient loading, after `count`.
#[inline(always)]
pub fn more(prior: &Prior, count: Lanes) -> Lanes {
    let [first, second, further] = prior.more;
    count.choose((count - 1.0).choose(further, second), first)
}

impl Set {
    pub fn new(size: usize) -> Self {
        let vector = || vec![Lanes::ZERO; size];
        Self {
            h: vector(),
            l: vec![Lanes::ZERO; size * size],
            weight: Lanes::ZERO,
            count: Lanes::ZERO,
            open: vector(),
            main: vector(),
            centre: vector(),
            spread: vector(),
            need: vector(),
        }
    }

    /// From a row's whole likelihood in h and L, to the set of its `free` loadings. Those to
    /// `select` get a small part. Returns the log marginal likelihood, which weights leave out.
    #[inline(always)]
    pub fn start(
        &mut self,
        [select, free]: [&[Lanes]; 2],
        prior: &Prior,
        column: &mut [Lanes],
    ) -> Lanes {
        let size = column.len();
        (self.weight, self.count) = (Lanes::ZERO, inner(free, free));
        let (mut marginal, mut shrinkage) = (Lanes::ZERO, Lanes::ONE);
        for q in 0..size {
            (self.open[q], self.spread[q]) = (select[q], free[q] * FREE);
            (self.main[q], self.centre[q]) = (Lanes::ZERO, Lanes::ZERO);
            for (t, cell) in column.iter_mut().enumerate() {
                *cell = self.l[q.max(t) * size + q.min(t)];
            }
            let variance = select[q] * prior.small + self.spread[q];
            let step = Step::new(self.h[q], column[q], [Lanes::ZERO, variance]);
            self.absorb(column, self.h[q], step, variance);
            marginal += step.exponent;
            shrinkage *= step.shrinkage;
            if q % RUN == RUN - 1 || q == size - 1 {
                marginal += std::mem::replace(&mut shrinkage, Lanes::ONE).ln() * 0.5;
            }
        }
        self.mirror();
        marginal
    }

    /// Adds the loading that is `picked` in each lane. A lane without one drops out.
    #[inline(always)]
    pub fn extend(&mut self, picked: &[Lanes], prior: &Prior, column: &mut [Lanes]) {
        let size = column.len();
        for (q, cell) in column.iter_mut().enumerate() {
            *cell = inner(picked, &self.l[q * size..]);
        }
        let (slab, h) = (self.slab(prior), inner(picked, &self.h));
        let step = Step::new(h, inner(picked, column), slab);
        let odds = self.chance(prior) * (step.reversed(h) + 1.0) * step.shrinkage.sqrt();
        let weight = self.weight + step.exponent + odds.ln() + inner(picked, &self.need);
        self.weight = inner(picked, picked).choose(weight, NEVER);
        self.absorb(column, h, step, slab[1]);
        self.mirror();
        for (q, &picked) in picked.iter().enumerate() {
            self.open[q] -= picked;
            self.main[q] += self.count.choose(0.0, picked);
            self.centre[q] += picked * step.centre;
            self.spread[q] += picked * slab[1];
        }
        self.count += 1.0;
    }

    /// Integrates out a part of the loading whose `column` of L is given. That updates only the
    /// upper triangle of L, until it is mirrored.
    #[inline(always)]
    fn absorb(&mut self, column: &[Lanes], h: Lanes, step: Step, variance: Lanes) {
        let mean = (step.centre + variance * h) * step.shrinkage;
        let gain = variance * step.shrinkage;
        for (q, cells) in self.l.chunks_exact_mut(column.len()).enumerate() {
            self.h[q] -= column[q] * mean;
            let factor = column[q] * gain;
            for (cell, &other) in cells[..=q].iter_mut().zip(column) {
                *cell -= factor * other;
            }
        }
    }

    #[inline(always)]
    fn mirror(&mut self) {
        let size = self.h.len();
        for q in 0..size {
            (0..q).for_each(|t| self.l[t * size + q] = self.l[q * size + t]);
        }
    }

    /// The prior mean and variance of the next salient loading.
    #[inline(always)]
    pub fn slab(&self, prior: &Prior) -> [Lanes; 2] {
        let (main, cross) = (prior.main, prior.cross());
        [
            self.count.choose(cross.mean, main.mean),
            self.count.choose(cross.variance, main.variance),
        ]
    }

    #[inline(always)]
    pub fn open_count(&self) -> Lanes {
        inner(&self.open, &self.open)
    }

    /// The prior chance of one more loading, on a given factor and with a given sign. It counts
    /// every place that it could have had among the cross-loadings, since only one is followed.
    #[inline(always)]
    pub fn chance(&self, prior: &Prior) -> Lanes {
        more(prior, self.count) * self.count.max(1.0) / self.open_count().max(1.0) * 0.5
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.h.copy_from_slice(&other.h);
        self.l.copy_from_slice(&other.l);
        self.open.copy_from_slice(&other.open);
        self.main.copy_from_slice(&other.main);
        self.centre.copy_from_slice(&other.centre);
        self.spread.copy_from_slice(&other.spread);
        self.need.copy_from_slice(&other.need);
        (self.weight, self.count) = (other.weight, other.count);
    }
}
