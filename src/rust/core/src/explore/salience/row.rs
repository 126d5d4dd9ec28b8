//! The posterior of a variable's loadings, as an average over the plausible sets of salient ones.
//!
//! Those are: none, every single loading, every pair whose main loading is one of the two best
//! singles, and then every addition to the best set so far, for as long as that set is in the race.

use super::prior::{Prior, Tally};
use super::set::{NEVER, Set, Step, more};
use crate::num::lanes::Lanes;
use crate::num::simd::vectorize;

/// A set whose log weight is this far below the best one's gets nothing added to it.
const HOPELESS: f64 = 4.0;

/// Several variables side by side.
pub struct Row {
    /// The caller puts the likelihood in its h and L, and sets its `need`.
    pub set: Set,
    /// 1 for each loading that is to be selected, and for each that the user frees.
    pub select: Vec<Lanes>,
    pub free: Vec<Lanes>,
    pub sums: Sums,
    runner_up: Set,
    picked: [Vec<Lanes>; 2],
    column: Vec<Lanes>,
}

/// Sums over the sets, weighted in units of exp(`top`). They end as posterior means.
pub struct Sums {
    pub pull: Vec<Lanes>,
    pub salient: Vec<Lanes>,
    pub probability: Vec<Lanes>,
    pub tally: Tally<Lanes>,
    top: Lanes,
    total: Lanes,
    /// For each addition to the last set: its step, its weight, and its weighted mean and square.
    steps: Vec<Step>,
    weights: Vec<Lanes>,
    means: Vec<Lanes>,
    squares: Vec<Lanes>,
}

impl Row {
    pub fn new(size: usize) -> Self {
        let vector = || vec![Lanes::ZERO; size];
        Self {
            set: Set::new(size),
            select: vector(),
            free: vector(),
            sums: Sums {
                pull: vector(),
                salient: vector(),
                probability: vector(),
                tally: Tally::default(),
                top: Lanes::ZERO,
                total: Lanes::ZERO,
                steps: vec![Step::default(); size],
                weights: vector(),
                means: vector(),
                squares: vector(),
            },
            runner_up: Set::new(size),
            picked: [vector(), vector()],
            column: vector(),
        }
    }

    /// Takes the likelihood in `self.set` to the posterior means in `self.sums`.
    #[inline(always)]
    pub fn weigh(&mut self, prior: &Prior) {
        let (set, sums, column) = (&mut self.set, &mut self.sums, &mut self.column);
        let marginal = set.start([&self.select, &self.free], prior, column);
        let (select, forced, [best, second]) = (&self.select, set.count, &mut self.picked);
        sums.scale(Lanes::ZERO);
        sums.top = Lanes::ZERO;

        let alone = set
            .open_count()
            .choose(Lanes::ONE - more(prior, forced), 1.0);
        sums.add(set, select, forced, alone, prior);
        let possible = Lanes::from(0.5 * NEVER);
        let mut goes_on = select.len() > 1 && sums.pick(best, possible);
        // After a free loading both are cross-loadings, and their order does not make another set.
        if goes_on && sums.pick(second, forced.choose(-NEVER, possible)) {
            self.runner_up.copy_from(set);
            self.runner_up.extend(second, prior, column);
            sums.add(&self.runner_up, select, forced, Lanes::ZERO, prior);
        }
        while goes_on {
            set.extend(best, prior, column);
            sums.add(set, select, forced, Lanes::ZERO, prior);
            goes_on = sums.pick(best, sums.top - HOPELESS);
        }
        let total = sums.total;
        sums.scale(total.recip());
        sums.tally.evidence = marginal + sums.top + total.ln();
    }
}

impl Sums {
    #[inline(always)]
    fn scale(&mut self, by: Lanes) {
        for sums in [&mut self.pull, &mut self.salient, &mut self.probability] {
            sums.iter_mut().for_each(|sum| *sum *= by);
        }
        self.tally.combine(&Tally::default(), |sum, ()| *sum *= by);
        self.total *= by;
    }

    /// Marks the best of the last steps, if it is above `least`, and passes over it from then on.
    /// Returns whether any lane has one.
    #[inline(always)]
    fn pick(&mut self, picked: &mut [Lanes], least: Lanes) -> bool {
        let best = (self.steps.iter()).fold(least, |best, step| best.max(step.exponent));
        let found = (best - least).choose(1.0, 0.0);
        let mut wanted = found;
        for (step, picked) in self.steps.iter_mut().zip(picked) {
            *picked = (best - step.exponent).choose(0.0, wanted);
            step.exponent = picked.choose(NEVER, step.exponent);
            wanted -= *picked;
        }
        found.sum() > 0.0
    }

    /// Adds every set that has one loading more than `set`, and `set` itself with the weight `alone`.
    /// The user has `forced` some loadings on all of them.
    #[inline(never)]
    fn add(&mut self, set: &Set, select: &[Lanes], forced: Lanes, alone: Lanes, prior: &Prior) {
        vectorize!({
            let children = self.add_last_loadings(set, prior);
            let alone = alone * (Lanes::ZERO - self.top).exp();
            self.add_other_parts(set, select, children + alone);
            self.add_offers(set, forced, children, alone);
            self.total += children + alone;
        })
    }

    /// Returns the weight of the sets that they make.
    #[inline(always)]
    fn add_last_loadings(&mut self, set: &Set, prior: &Prior) -> Lanes {
        let (size, slab, mut top) = (set.h.len(), set.slab(prior), self.top);
        let stops = Lanes::ONE - more(prior, set.count + 1.0);
        let chance = set.chance(prior) * (set.open_count() - 1.0).choose(stops, 1.0);
        let base = set.weight + chance.ln();
        for (q, step) in self.steps.iter_mut().enumerate() {
            *step = Step::new(set.h[q], set.l[q * (size + 1)], slab);
            step.exponent = set.open[q].choose(base + step.exponent + set.need[q], NEVER);
            top = top.max(step.exponent);
        }
        self.scale((self.top - top).exp());
        self.top = top;

        let (mut sums, variance) = ([Lanes::ZERO; 3], slab[1]);
        for (q, step) in self.steps.iter().enumerate() {
            // The weight and the posterior mean under the likelier sign, and under the other.
            let likelier = (step.exponent - top).exp() * step.shrinkage.sqrt() * set.open[q];
            let other = likelier * step.reversed(set.h[q]);
            let near = (variance * set.h[q] + step.centre) * step.shrinkage;
            let far = (variance * set.h[q] - step.centre) * step.shrinkage;
            let weight = likelier + other;
            self.weights[q] = weight;
            self.means[q] = likelier * near + other * far;
            self.squares[q] =
                likelier * near * near + other * far * far + weight * variance * step.shrinkage;
            self.salient[q] += self.means[q];
            self.probability[q] += weight;
            sums[0] += weight;
            sums[1] += (likelier * near - other * far).abs();
            sums[2] += self.squares[q];
        }
        for (tally, sum) in self.tally.main.iter_mut().zip(sums) {
            *tally += set.count.choose(0.0, sum);
        }
        sums[0]
    }

    /// The small parts, and the salient ones that sets of this `weight` have from `set`.
    #[inline(always)]
    fn add_other_parts(&mut self, set: &Set, select: &[Lanes], weight: Lanes) {
        let tally = &mut self.tally;
        for (q, column) in set.l.chunks_exact(select.len()).enumerate() {
            let (mut shift, mut moved, mut curvature) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
            for ((&cell, &mean), &square) in column.iter().zip(&self.means).zip(&self.squares) {
                shift += cell * mean;
                moved += cell * cell * square;
                curvature += cell * cell;
            }
            let pull = weight * set.h[q] - shift;
            // The squared pull, less what chance alone would give.
            let slope = set.h[q] * (pull - shift) + moved - weight * column[q];
            let (centre, spread) = (set.centre[q], set.spread[q]);
            let part = weight * centre + spread * pull;
            self.pull[q] += pull;
            self.salient[q] += part;
            self.probability[q] += spread.choose(weight, 0.0);
            tally.slope += select[q] * slope;
            tally.curvature += select[q] * weight * curvature;
            tally.information += set.open[q] * (weight - self.weights[q]) * column[q];
            let square = centre * (part + spread * pull) + spread * (weight + spread * slope);
            for (tally, sum) in tally.main.iter_mut().zip([weight, part.abs(), square]) {
                *tally += set.main[q] * sum;
            }
        }
    }

    /// A set took each offer after the forced loadings, and declined the next if there was one.
    #[inline(always)]
    fn add_offers(&mut self, set: &Set, forced: Lanes, children: Lanes, alone: Lanes) {
        let (open, count) = (set.open_count(), set.count + 1.0);
        let taken = offers(forced, count);
        let (next, first) = (offers(count, count + 1.0), offers(forced, forced + 1.0));
        for k in 0..3 {
            self.tally.taken[k] += children * taken[k];
            self.tally.declined[k] +=
                (open - 1.0).choose(children * next[k], 0.0) + open.choose(alone * first[k], 0.0);
        }
    }
}

/// The offers of a first, a second and a further loading that lie between two counts.
#[inline(always)]
fn offers(from: Lanes, to: Lanes) -> [Lanes; 3] {
    let (all, later, further) = (
        to - from,
        to.max(1.0) - from.max(1.0),
        to.max(2.0) - from.max(2.0),
    );
    [all - later, later - further, further]
}
