//! Fits repeated on resamples: the bootstrap, cross-validation and stability, for both engines.
//!
//! A resample depends only on the seed and its own number, so the work can be cut into chunks in
//! any way, and sent to any machine, without changing a result.

pub mod factors;
pub mod paths;
mod population;

use faer::ColRef;

use crate::data::screen::{Column, spread};
use crate::num::order::quantile;
use crate::rng::{Purpose, Rng, stream};
use crate::{Error, Exec, Result};

/// Some of the resamples of a seed.
pub struct Resamples {
    pub numbers: Vec<usize>,
    pub seed: u64,
}

impl Resamples {
    /// Runs `task` with each number and its random stream, each on one thread.
    ///
    /// A resample that admits no estimate gives `None`. Any other error stops the run.
    fn run<T: Send>(
        &self,
        exec: Exec,
        task: impl Fn(usize, &mut Rng, Exec) -> Result<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        exec.plan(self.numbers.len());
        exec.map(&self.numbers, |&number| {
            let mut rng = stream(self.seed, Purpose::Resamples, number);
            let outcome = task(number, &mut rng, exec.nested());
            exec.advance(1);
            match outcome {
                Err(Error::Rank { .. } | Error::Estimation(_)) => Ok(None),
                other => other.map(Some),
            }
        })
    }
}

/// The standard deviation of the draws that are not NaN, and their percentile interval.
pub fn summarize(draws: ColRef<f64>, level: f64) -> [f64; 3] {
    let mut sorted = Vec::from_iter(draws.iter().copied().filter(|value| !value.is_nan()));
    if sorted.len() < 2 {
        return [f64::NAN; 3];
    }
    sorted.sort_unstable_by(f64::total_cmp);
    let [low, high] = [-0.5, 0.5].map(|side| quantile(&sorted, 0.5 + side * level));
    [spread(Column::Reals(&sorted)), low, high]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::exec::on_threads;

    fn numbered(numbers: std::ops::Range<usize>) -> Resamples {
        let numbers = numbers.collect();
        Resamples { numbers, seed: 7 }
    }

    #[test]
    fn chunks_and_threads_change_nothing() {
        let draw = |numbers, threads| {
            let run = |exec: Exec| numbered(numbers).run(exec, |_, rng, _| Ok(rng.random::<u64>()));
            on_threads(threads, run).unwrap()
        };
        assert_eq!([draw(0..4, 1), draw(4..10, 2)].concat(), draw(0..10, 3));
    }

    #[test]
    fn only_a_failure_to_estimate_is_passed_over() {
        let failing = |error: Error| {
            numbered(0..2).run(Exec::DIRECT, |number, _, _| match number {
                0 => Err(error.clone()),
                _ => Ok(number),
            })
        };
        let no_estimate = Error::Estimation("singular".into());
        assert_eq!(failing(no_estimate), Ok(vec![None, Some(1)]));
        assert_eq!(failing(Error::Interrupted), Err(Error::Interrupted));
    }
}
