//! What is believed of a variable's loadings before it is seen, and how that is learned.

/// The main loadings of a usual questionnaire, and the number of loadings that this belief is worth.
const USUAL: Slab = Slab {
    mean: 0.55,
    variance: 0.12 * 0.12,
};
const USUAL_WORTH: f64 = 3.0;
/// A cross-loading's mean and standard deviation, as shares of the main loadings' mean. A data set
/// has too few of them to learn these from, and they would close in on the small loadings.
const CROSS: [f64; 2] = [2.0 / 3.0, 1.0 / 6.0];
/// Imagined variables that took, and that declined, a first, a second and a further salient loading.
const OFFERS: [[f64; 2]; 3] = [[7.0, 0.3], [2.0, 14.0], [0.1, 3.0]];
/// A factor with fewer salient loadings than this is unlikely: by these log odds for each it lacks.
pub const SOUND_SIZE: f64 = 3.0;
pub const LACK: f64 = 2.0;
/// One step leaves at least this share of tau^2, since the evidence curves less on the way down.
const STEEPEST_FALL: f64 = 0.25;
/// As good as exact zeros at any sample size.
const LEAST_TAU: f64 = 1e-4;
/// Past the tau of a questionnaire, the log prior falls at this rate with tau^2. Few variables would
/// otherwise have their cross-loadings taken for small ones. Thousands outweigh it.
pub const USUAL_TAU: f64 = 0.1;
const EXCESS: f64 = 1500.0;

/// A salient loading is plus or minus a normal number.
#[derive(Clone, Copy)]
pub struct Slab {
    pub mean: f64,
    pub variance: f64,
}

#[derive(Clone)]
pub struct Prior {
    /// tau^2, the variance of the small parts.
    pub small: f64,
    pub main: Slab,
    /// The chance of one more salient loading, for a variable that has none, one, or more.
    pub more: [f64; 3],
}

/// Posterior expectations, summed over the variables.
#[derive(Clone, Copy, Default)]
pub struct Tally<T> {
    /// The log of each row's marginal likelihood, less that of its likelihood at its loadings.
    pub evidence: T,
    /// Twice the slope of the evidence by tau^2, and twice its expected curvature.
    pub slope: T,
    pub curvature: T,
    /// The information on the small parts. Times tau^2, it is their effective number.
    pub information: T,
    /// The number of main loadings, and the sums of their sizes and of their squares.
    pub main: [T; 3],
    /// The offers of one more salient loading that were taken, and those that were declined.
    pub taken: [T; 3],
    pub declined: [T; 3],
}

impl<T> Tally<T> {
    /// Changes each sum with the help of the same one in `other`.
    #[inline(always)]
    pub fn combine<U: Copy>(&mut self, other: &Tally<U>, change: impl Fn(&mut T, U)) {
        change(&mut self.evidence, other.evidence);
        change(&mut self.slope, other.slope);
        change(&mut self.curvature, other.curvature);
        change(&mut self.information, other.information);
        for k in 0..3 {
            change(&mut self.main[k], other.main[k]);
            change(&mut self.taken[k], other.taken[k]);
            change(&mut self.declined[k], other.declined[k]);
        }
    }
}

impl Prior {
    pub fn new(tau: f64) -> Self {
        Self {
            small: tau * tau,
            main: USUAL,
            more: OFFERS.map(|[yes, no]| yes / (yes + no)),
        }
    }

    #[inline(always)]
    pub fn cross(&self) -> Slab {
        let [mean, deviation] = CROSS.map(|share| share * self.main.mean);
        let variance = deviation * deviation;
        Slab { mean, variance }
    }

    /// A step of Fisher scoring for tau^2, and of EM for the rest.
    pub fn learn(&mut self, tally: &Tally<f64>) {
        if tally.curvature > 0.0 {
            let scored = |slope: f64| self.small + slope / tally.curvature;
            let most = scored(tally.slope - 2.0 * EXCESS).max(USUAL_TAU * USUAL_TAU);
            let least = (STEEPEST_FALL * self.small).max(LEAST_TAU * LEAST_TAU);
            self.small = scored(tally.slope).min(most).max(least);
        }
        let [count, sizes, squares] = tally.main;
        let mean = (sizes + USUAL_WORTH * USUAL.mean) / (count + USUAL_WORTH);
        let spread = squares - 2.0 * mean * sizes + mean * mean * count;
        let variance = (spread + USUAL_WORTH * USUAL.variance) / (count + USUAL_WORTH);
        self.main = Slab { mean, variance };
        for (k, [yes, no]) in OFFERS.into_iter().enumerate() {
            let taken = tally.taken[k] + yes;
            self.more[k] = taken / (taken + tally.declined[k] + no);
        }
    }

    /// The log density of what was learned, but for a constant.
    pub fn log_density(&self) -> f64 {
        let chance = |([yes, no], p): ([f64; 2], f64)| yes * p.ln() + no * (1.0 - p).ln();
        let ratio = USUAL.variance / self.main.variance;
        OFFERS.into_iter().zip(self.more).map(chance).sum::<f64>()
            - EXCESS * (self.small - USUAL_TAU * USUAL_TAU).max(0.0)
            - 0.5 * USUAL_WORTH * (ratio - ratio.ln())
    }
}
