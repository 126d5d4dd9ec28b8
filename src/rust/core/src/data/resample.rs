//! Which rows a resample takes.

use std::collections::HashSet;

use faer::{Mat, MatRef};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::rng::{Purpose, Rng, stream};

#[derive(Clone)]
pub enum Scheme {
    /// As many rows as there are, with replacement.
    Bootstrap,
    /// This share of the rows, rounded up, without replacement.
    Subsample(f64),
    /// The fold of each row of the data. Resample k leaves out fold k.
    Folds(Vec<usize>),
}

pub struct Plan {
    pub scheme: Scheme,
    /// The rows of each stratum, which is resampled on its own. Other rows are never drawn.
    pub strata: Vec<Vec<usize>>,
}

impl Plan {
    /// The rows of resample `number` in each stratum, in the stratum's order.
    pub fn draw(&self, number: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
        let stratum = |rows: &Vec<usize>| {
            let copies = rows.iter().zip(self.copies(rows, number, rng));
            Vec::from_iter(copies.flat_map(|(&row, copies)| std::iter::repeat_n(row, copies)))
        };
        self.strata.iter().map(stratum).collect()
    }

    /// The rows of each stratum that a draw did not take.
    pub fn left_out(&self, drawn: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let taken: HashSet<&usize> = drawn.iter().flatten().collect();
        let rest = |rows: &Vec<usize>| {
            rows.iter()
                .filter(|x| !taken.contains(x))
                .copied()
                .collect()
        };
        self.strata.iter().map(rest).collect()
    }

    /// How often each unit of a stratum is taken.
    fn copies(&self, units: &[usize], number: usize, rng: &mut Rng) -> Vec<usize> {
        // Drawing 64-bit numbers gives the same rows on every platform.
        let mut below = |limit: usize| rng.random_range(0..limit as u64) as usize;
        let count = units.len();
        let mut copies = vec![0; count];
        match &self.scheme {
            Scheme::Bootstrap => (0..count).for_each(|_| copies[below(count)] += 1),
            Scheme::Subsample(share) => {
                let mut wanted = (share * count as f64).ceil() as usize;
                for (k, taken) in copies.iter_mut().enumerate() {
                    *taken = usize::from(below(count - k) < wanted);
                    wanted -= *taken;
                }
            }
            Scheme::Folds(folds) => {
                (0..count).for_each(|k| copies[k] = usize::from(folds[units[k]] != number));
            }
        }
        copies
    }
}

/// Deals each stratum's shuffled rows out to `count` folds, and gives the fold of all `rows`.
pub fn deal_folds(mut strata: Vec<Vec<usize>>, rows: usize, count: usize, seed: u64) -> Vec<usize> {
    let mut rng = stream(seed, Purpose::Folds, 0);
    strata.iter_mut().for_each(|rows| rows.shuffle(&mut rng));
    let mut folds = vec![0; rows];
    for (turn, &row) in strata.iter().flatten().enumerate() {
        folds[row] = turn % count;
    }
    folds
}

/// The given rows of `data`, in the given order.
pub fn take_rows(data: MatRef<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), data.ncols(), |i, j| data[(rows[i], j)])
}

#[test]
fn every_row_is_equally_likely() {
    for (scheme, size) in [(Scheme::Bootstrap, 9), (Scheme::Subsample(0.5), 5)] {
        let strata = vec![(0..9).collect()];
        let (plan, mut counts) = (Plan { scheme, strata }, [0.0; 9]);
        for number in 0..20_000 {
            let rows = &plan.draw(number, &mut stream(1, Purpose::Resamples, number))[0];
            assert_eq!(rows.len(), size);
            assert!(size == 9 || rows.is_sorted_by(|a, b| a < b));
            rows.iter().for_each(|&row| counts[row] += 1.0);
        }
        let expected = 20_000.0 * size as f64 / 9.0;
        assert!(counts.iter().all(|n| (n / expected - 1.0).abs() < 0.03));
    }
}
