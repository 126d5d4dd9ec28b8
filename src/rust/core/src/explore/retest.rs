//! The choice of one variable's factors, by a BIC whose prior on their number is learned.

use faer::MatRef;

use crate::common::pattern::{Entry, Pattern};
use crate::common::posterior::Choice;
use crate::moments::Moments;
use crate::num::subset::Subset;

/// Fewer variables than this do not identify a factor by themselves, and chance makes such factors
/// easily. Each one that is lacking has a price.
const SOUND_SIZE: usize = 3;
const PRICE_OF_LACK: f64 = 5.0;

/// Larger loadings arise when a variable leans on the small difference between two factors, which
/// then close in on each other without limit.
pub const MAX_LOADING: f64 = 1.1;

pub struct Retest<'a> {
    moments: &'a Moments,
    pattern: &'a Pattern,
    min_items: usize,
    min_loading: f64,
    /// The number of variables on each factor.
    sizes: Vec<usize>,
    /// The price of k loadings in a row, on the scale of -2 log likelihood.
    prices: Vec<f64>,
    subset: Subset,
    trial: Vec<f64>,
    /// The rows whose factors changed since the last review.
    changes: usize,
    /// The least unique variance.
    floor: f64,
}

impl<'a> Retest<'a> {
    pub fn new(
        moments: &'a Moments,
        pattern: &'a Pattern,
        min_items: usize,
        min_loading: f64,
        floor: f64,
    ) -> Self {
        let factors = pattern.shape().1;
        Self {
            moments,
            pattern,
            min_items,
            min_loading,
            sizes: vec![0; factors],
            prices: vec![0.0; factors + 1],
            subset: Subset::new(factors),
            trial: vec![0.0; factors],
            changes: 0,
            floor,
        }
    }

    /// Starts from the factors that variable `item`, with the loadings `old`, has to keep.
    #[inline(always)]
    fn restart(&mut self, size: usize, item: usize, gram: &[f64], cross: &[f64], old: &[f64]) {
        self.subset.start(size, gram, cross, |q| {
            self.pattern.get(item, q) == Entry::Free
                || (old[q] != 0.0 && self.sizes[q] <= self.min_items)
        });
    }

    #[inline(always)]
    fn cost(&self, item: usize, explained: f64, count: usize) -> f64 {
        let fit = if count == 0 {
            0.0
        } else {
            (1.0 - explained).max(1e-6).ln()
        };
        self.moments.counts[item] * fit + self.prices[count]
    }

    /// What the factor saves by having a variable with the loadings `old`.
    #[inline(always)]
    fn credit(&self, factor: usize, old: &[f64]) -> f64 {
        let others = self.sizes[factor] - usize::from(old[factor] != 0.0);
        if others < SOUND_SIZE {
            PRICE_OF_LACK
        } else {
            0.0
        }
    }

    /// Makes the present subset the choice, unless one of its last loadings is too small or too large.
    #[inline(always)]
    fn adopt(&mut self, size: usize, forced: usize, new: &mut [f64]) -> bool {
        self.subset.coefficients(size, &mut self.trial);
        let selected = &self.subset.chosen[forced..];
        let most = if self.subset.chosen.len() > 1 {
            MAX_LOADING
        } else {
            f64::MAX
        };
        let sound = selected
            .iter()
            .all(|&q| (self.min_loading..most).contains(&self.trial[q].abs()));
        if sound {
            new[..size].copy_from_slice(&self.trial[..size]);
        }
        sound
    }
}

impl Choice for Retest<'_> {
    #[inline(always)]
    fn is_held(&self, item: usize) -> bool {
        self.moments.covariance.variance(item) == 0.0
    }

    fn changes(&self) -> usize {
        self.changes
    }

    fn floor(&self) -> f64 {
        self.floor
    }

    /// Learns the prices from `loadings`, and returns the price of their whole pattern.
    fn review(&mut self, loadings: MatRef<f64>) -> f64 {
        let (items, factors) = loadings.shape();
        let mut per_row = vec![0_u32; items];
        for (size, column) in self.sizes.iter_mut().zip(loadings.col_iter()) {
            *size = 0;
            for (count, &p) in per_row.iter_mut().zip(column.iter()) {
                *count += u32::from(p != 0.0);
                *size += usize::from(p != 0.0);
            }
        }
        // A weak prior, worth a few rows, that a variable loads on one factor.
        let prior = |k: usize| match k {
            0 => 0.3,
            1 => 6.0,
            _ => 0.1_f64.powi(k as i32 - 2).max(1e-3),
        };
        let mut rows: Vec<f64> = (0..=factors).map(prior).collect();
        per_row.iter().for_each(|&k| rows[k as usize] += 1.0);
        let (total, mut subsets, mut sum) = (rows.iter().sum::<f64>(), 1.0, 0.0);
        for (k, price) in self.prices.iter_mut().enumerate() {
            let surprise = -2.0 * (rows[k] / total).ln();
            let own = k as f64 * self.moments.n.ln() + 2.0 * f64::ln(subsets);
            *price = own + surprise;
            sum += rows[k] * surprise + (rows[k] - prior(k)) * own;
            subsets *= (factors - k) as f64 / (k + 1) as f64;
        }
        self.changes = 0;
        let lacking: usize = self
            .sizes
            .iter()
            .map(|&size| SOUND_SIZE.saturating_sub(size))
            .sum();
        (sum + PRICE_OF_LACK * lacking as f64) / self.moments.n
    }

    #[inline(always)]
    fn choose(&mut self, item: usize, gram: &[f64], cross: &[f64], old: &[f64], new: &mut [f64]) {
        let (size, pattern) = (new.len(), self.pattern);
        let open = |factor| pattern.get(item, factor) == Entry::Select;
        self.restart(size, item, gram, cross, old);
        self.subset.coefficients(size, new);
        if !(0..size).any(open) {
            return;
        }
        let forced = self.subset.chosen.len();
        let mut best = self.cost(item, self.subset.explained, forced);
        let (mut credit, unit) = (0.0, self.moments.counts[item].recip());
        // Forward selection. It looks past a weak first step, since a pair can suppress each other.
        loop {
            let left = (1.0 - self.subset.explained) * unit;
            let worth = |q, gain| {
                if open(q) {
                    gain + left * self.credit(q, old)
                } else {
                    -1.0
                }
            };
            let Some((factor, gain)) = self.subset.best(size, gram, worth) else {
                break;
            };
            credit += self.credit(factor, old);
            let count = self.subset.chosen.len() + 1;
            let cost = self.cost(item, self.subset.explained + gain, count) - credit;
            if cost >= best && count > forced + 1 {
                break;
            }
            self.subset.add(size, gram, factor);
            if cost < best && self.adopt(size, forced, new) {
                best = cost;
            }
        }
        let differs = |new: &[f64], q: usize| (old[q] == 0.0) != (new[q] == 0.0);
        if !(0..size).any(|q| differs(new, q)) {
            return;
        }
        // The present factors stay unless they are beaten, so the criterion does not rise.
        self.restart(size, item, gram, cross, old);
        for factor in (0..size).filter(|&q| old[q] != 0.0) {
            self.subset.add(size, gram, factor);
        }
        let credit: f64 = self.subset.chosen[forced..]
            .iter()
            .map(|&q| self.credit(q, old))
            .sum();
        let cost = self.cost(item, self.subset.explained, self.subset.chosen.len()) - credit;
        if cost <= best && self.adopt(size, forced, new) {
            return;
        }
        self.changes += 1;
        for q in 0..size {
            self.sizes[q] = self.sizes[q] + usize::from(new[q] != 0.0) - usize::from(old[q] != 0.0);
        }
    }
}
