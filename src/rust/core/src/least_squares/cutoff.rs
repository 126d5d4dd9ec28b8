//! Which of many gains to keep, found by selection near the last cut-off rather than by sorting.

use crate::num::simd::{keep_if, sum_by};

/// The gain of an entry that does not compete.
pub const EXCLUDED: f64 = -1.0;
/// These steer only the speed: the first guess at a cut-off, the largest ratio between two
/// guesses, and the most guesses before the rest is sorted.
const FIRST_LEVEL: f64 = 0.1;
const LONGEST_STRIDE: f64 = 16.0;
const MAX_GUESSES: usize = 16;

#[derive(Clone, Copy)]
pub enum Quota {
    Count(usize),
    /// The count that maximizes the Index of Sparseness among this many loadings.
    Sparseness(usize),
}

/// The number and the total gain of the entries kept.
#[derive(Clone, Copy, Default)]
pub struct Kept {
    pub count: usize,
    pub sum: f64,
}

impl Kept {
    #[inline(always)]
    pub fn add(&mut self, count: usize, gain: f64) {
        (self.count, self.sum) = (self.count + count, self.sum + gain);
    }
}

impl Quota {
    /// Whether the next largest gain is kept too. Down the sorted gains this turns false once:
    /// equation 6 is the product of a concave sum and a falling line.
    fn admits(self, kept: Kept, gain: f64) -> bool {
        match self {
            Self::Count(count) => kept.count < count,
            Self::Sparseness(cells) => gain * (cells as f64 - kept.count as f64 - 1.0) > kept.sum,
        }
    }
}

/// Keeps the gains above `level`, and the first `ties` that equal it.
#[derive(Clone, Copy)]
pub struct Cutoff {
    pub level: f64,
    pub ties: usize,
}

impl Cutoff {
    #[inline(always)]
    pub fn keeps(&mut self, gain: f64) -> bool {
        if gain == self.level && self.ties > 0 {
            self.ties -= 1;
            return true;
        }
        gain > self.level
    }
}

#[derive(Default)]
pub struct Selector {
    /// The last cut-off, and the guess for the next.
    pub level: f64,
    band: Vec<f64>,
}

impl Selector {
    /// The cut-off for `gains`, given the entries that are kept in any case.
    ///
    /// Counting passes narrow a bracket from the last cut-off; only what is left in it gets sorted.
    #[inline(always)]
    pub fn select(&mut self, gains: &[f64], forced: Kept, quota: Quota) -> Cutoff {
        // Sorting this many costs about as much as another pass.
        let few = 6 + gains.len() / 100;
        let (mut low, mut above_low) = (EXCLUDED, gains.len() + forced.count);
        let (mut high, mut kept) = (f64::MAX, forced);
        let known = self.level > 0.0;
        let mut level = if known { self.level } else { FIRST_LEVEL };
        let mut stride = 1.0 + 3.0 * few as f64 / gains.len() as f64;
        for _ in 0..MAX_GUESSES {
            let above = Kept {
                count: forced.count + gains.iter().filter(|&&gain| gain > level).count(),
                sum: match quota {
                    Quota::Count(_) => 0.0,
                    _ => forced.sum + sum_by(gains, |gain| keep_if(gain > level, gain)),
                },
            };
            if quota.admits(above, level) {
                (high, kept) = (level, above);
            } else {
                (low, above_low) = (level, above.count);
            }
            if above_low - kept.count <= few {
                break;
            }
            level = match (low > 0.0, high < f64::MAX) {
                (true, true) => 0.5 * (low + high),
                (true, false) => low * stride,
                _ => high / stride,
            };
            stride = (stride * stride).min(LONGEST_STRIDE);
        }
        self.band.clear();
        let inside = |gain: f64| (gain > low) & (gain <= high);
        for chunk in gains.chunks(8) {
            if chunk.iter().fold(false, |any, &gain| any | inside(gain)) {
                self.band.extend(chunk.iter().filter(|&&gain| inside(gain)));
            }
        }
        self.band.sort_unstable_by(|a, b| b.total_cmp(a));
        let (mut level, mut ties) = (high, 0);
        for &gain in &self.band {
            if !quota.admits(kept, gain) {
                break;
            }
            kept.add(1, gain);
            (level, ties) = (gain, if gain == level { ties + 1 } else { 1 });
        }
        self.level = keep_if(level < f64::MAX, level);
        Cutoff { level, ties }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, stream};
    use rand::RngExt;

    #[test]
    fn selection_agrees_with_sorting() {
        let mut rng = stream(4, Purpose::Simulation, 0);
        let mut selector = Selector::default();
        for case in 0..2000 {
            let cells = rng.random_range(2..80);
            // Few distinct values make ties.
            let draw = |_| (f64::from(rng.random_range(1..30_u8)) / 29.0).powi(2);
            let gains: Vec<f64> = (0..cells).map(draw).collect();
            let mut sorted = gains.clone();
            sorted.sort_by(|a, b| b.total_cmp(a));
            let top = |count: usize| sorted[..count].iter().sum::<f64>();
            let index = |count: usize| top(count) * (cells - count) as f64;
            let wanted = case % (cells + 1);
            for quota in [Quota::Count(wanted), Quota::Sparseness(cells)] {
                let mut cutoff = selector.select(&gains, Kept::default(), quota);
                let kept: Vec<f64> = gains.iter().copied().filter(|&x| cutoff.keeps(x)).collect();
                assert!((kept.iter().sum::<f64>() - top(kept.len())).abs() < 1e-12);
                match quota {
                    Quota::Count(_) => assert_eq!(kept.len(), wanted),
                    Quota::Sparseness(_) => {
                        assert!((0..=cells).all(|count| index(count) <= index(kept.len()) + 1e-10));
                    }
                }
            }
        }
    }
}
