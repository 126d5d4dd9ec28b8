//! Resampling, for both engines.
//!
//! A resample depends only on the seed and its own number, so the work can be cut into chunks in
//! any way, and sent to any machine, without changing a result.

use faer::{Mat, MatRef};
use rand::RngExt;

use crate::rng::{Purpose, Rng, stream};
use crate::{Error, Exec, Result};

/// The random numbers of resample `number`.
pub fn generator(seed: u64, number: usize) -> Rng {
    stream(seed, Purpose::Resamples, number)
}

/// How the rows of a resample are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    /// As many rows as there are, with replacement.
    Bootstrap,
    /// This share of the rows, rounded up, without replacement.
    Subsample(f64),
}

impl Scheme {
    /// Draws from the rows `0..count`, and returns them in ascending order.
    pub fn rows(self, rng: &mut Rng, count: usize) -> Vec<usize> {
        // Drawing 64-bit numbers gives the same rows on every platform.
        let mut below = |limit: usize| rng.random_range(0..limit as u64) as usize;
        let mut copies = vec![0; count];
        match self {
            Self::Bootstrap => (0..count).for_each(|_| copies[below(count)] += 1),
            Self::Subsample(share) => {
                let mut wanted = (share * count as f64).ceil() as usize;
                for (row, taken) in copies.iter_mut().enumerate() {
                    *taken = usize::from(below(count - row) < wanted);
                    wanted -= *taken;
                }
            }
        }
        let repeated = |(row, copies)| std::iter::repeat_n(row, copies);
        copies.into_iter().enumerate().flat_map(repeated).collect()
    }
}

/// The given rows of `data`, in the given order.
pub fn take_rows(data: MatRef<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), data.ncols(), |i, j| data[(rows[i], j)])
}

/// Runs `task` once for each resample number, each on one thread, and reports the progress.
///
/// A resample that admits no estimate gives `None`. Any other error stops the run.
pub fn run<T: Send>(
    numbers: &[usize],
    exec: Exec,
    task: impl Fn(usize, Exec) -> Result<T> + Sync,
) -> Result<Vec<Option<T>>> {
    exec.plan(numbers.len());
    exec.map(numbers, |&number| {
        let outcome = task(number, exec.nested());
        exec.advance(1);
        match outcome {
            Err(Error::Rank { .. } | Error::Estimation(_)) => Ok(None),
            other => other.map(Some),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::on_threads;

    #[test]
    fn every_row_is_equally_likely() {
        for (scheme, size) in [(Scheme::Bootstrap, 9), (Scheme::Subsample(0.5), 5)] {
            let mut counts = [0.0; 9];
            for number in 0..20_000 {
                let rows = scheme.rows(&mut generator(1, number), 9);
                assert_eq!(rows.len(), size);
                assert!(scheme == Scheme::Bootstrap || rows.is_sorted_by(|a, b| a < b));
                rows.into_iter().for_each(|row| counts[row] += 1.0);
            }
            let expected = 20_000.0 * size as f64 / 9.0;
            assert!(counts.iter().all(|n| (n / expected - 1.0).abs() < 0.03));
        }
    }

    #[test]
    fn chunks_and_threads_change_nothing() {
        let draw = |numbers: Vec<usize>, threads| {
            let rows = |number, _: Exec| Ok(Scheme::Bootstrap.rows(&mut generator(7, number), 30));
            on_threads(threads, move |exec| run(&numbers, exec, rows)).unwrap()
        };
        let chunks = [draw((0..4).collect(), 1), draw((4..10).collect(), 2)];
        assert_eq!(chunks.concat(), draw((0..10).collect(), 3));
    }

    #[test]
    fn only_a_failure_to_estimate_is_passed_over() {
        let failing = |error: Error| {
            run(&[0, 1], Exec::DIRECT, |number, _| match number {
                0 => Err(error.clone()),
                _ => Ok(number),
            })
        };
        let no_estimate = Error::Estimation("singular".into());
        assert_eq!(failing(no_estimate), Ok(vec![None, Some(1)]));
        assert_eq!(failing(Error::Interrupted), Err(Error::Interrupted));
    }
}
