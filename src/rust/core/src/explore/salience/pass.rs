//! One pass: every variable's posterior, given the factors as the other variables measure them.
//!
//! All rows are updated from the same loadings, so their order cannot matter.

use faer::{ColRef, Mat, MatMut, MatRef};

use super::Problem;
use super::prior::{LACK, Prior, SOUND_SIZE, Tally};
use super::row::Row;
use crate::common::FactorModel;
use crate::common::pattern::Entry;
use crate::common::posterior::{FLOOR, Factors};
use crate::num::blocks::row_panels;
use crate::num::dense::cells_mut;
use crate::num::lanes::{LANES, Lanes, inner};
use crate::num::simd::vectorize;
use crate::num::square::Square;
use crate::{Exec, Result};

/// A task does about this many multiplications, in whole sets of lanes.
const TASK: usize = 200_000;

/// What a pass finds, side by side in one matrix so that tasks can share it out by rows.
pub struct Rows(Mat<f64>);

impl Rows {
    pub fn new(items: usize, factors: usize) -> Self {
        Self(Mat::zeros(items, 3 * factors + 1))
    }

    fn block(&self, place: usize) -> MatRef<'_, f64> {
        let factors = self.0.ncols() / 3;
        self.0.subcols(place * factors, factors)
    }

    /// The posterior means of the loadings.
    pub fn means(&self) -> MatRef<'_, f64> {
        self.block(0)
    }

    /// Those of their salient parts.
    pub fn salient(&self) -> MatRef<'_, f64> {
        self.block(1)
    }

    pub fn probability(&self) -> MatRef<'_, f64> {
        self.block(2)
    }

    pub fn uniqueness(&self) -> &[f64] {
        self.0.col_as_slice(self.0.ncols() - 1)
    }
}

/// Fills `rows`, and overwrites `image`. `members` are the probabilities so far. Returns the tally, in
/// which the evidence is that of all the data, and the factors' expected cross-products.
pub fn pass(
    problem: Problem,
    (model, prior, members): (&FactorModel, &Prior, &Mat<f64>),
    (rows, image): (&mut Rows, &mut Mat<f64>),
    exec: Exec,
) -> Result<(Tally<f64>, Square)> {
    let covariance = &problem.moments.covariance;
    let (weighted, information) = model.information();
    covariance.times(weighted.as_ref(), image.as_mut(), exec)?;
    let cross = Square::product(image.transpose(), weighted.as_ref());
    let factors = Factors::new(&Square::copy_of(model.phi.as_ref()), &information, &cross);
    let sizes = Vec::from_iter(members.col_iter().map(|column| column.sum()));
    let task = Task {
        members,
        sizes: &sizes,
        problem,
        model,
        prior,
        image,
        factors: &factors,
    };
    let height = (TASK / (cross.size.pow(2) * (cross.size + 20))).next_multiple_of(LANES);
    let height = height.max(LANES);
    let tallies = (exec.parallel_if(covariance.items() > height))
        .map(row_panels(rows.0.as_mut(), height), |(first, out)| {
            Ok(vectorize!(task.run(first, out)))
        })?;
    let mut tally = Tally::default();
    for part in &tallies {
        tally.combine(part, |sum: &mut f64, lanes| *sum += lanes.sum());
    }
    let discrepancy = factors.discrepancy(covariance, &model.uniqueness, &cross);
    let lacking = |column: ColRef<f64>| (SOUND_SIZE - column.sum()).max(0.0);
    let lacking: f64 = rows.probability().col_iter().map(lacking).sum();
    tally.evidence -= 0.5 * problem.n() * discrepancy + LACK * lacking;
    Ok((tally, factors.gram.plus(&factors.spread)))
}

struct Task<'a> {
    problem: Problem<'a>,
    model: &'a FactorModel,
    prior: &'a Prior,
    /// S diag(1/psi) P.
    image: &'a Mat<f64>,
    factors: &'a Factors,
    /// The probabilities so far, and their sum for each factor.
    members: &'a Mat<f64>,
    sizes: &'a [f64],
}

/// The factors' means without one variable, for several variables side by side.
struct Others {
    /// Their cross-products, and their covariances with the variable.
    gram: Vec<Lanes>,
    cross: Vec<Lanes>,
    /// The factors' uncertainty grows by `growth` times the outer product of `gain`.
    gain: Vec<Lanes>,
    growth: Lanes,
    error: Vec<Lanes>,
}

impl Others {
    /// The change of `Factors::absorb()`, for loadings `p` and the variable's row of the image.
    #[inline(always)]
    fn find(&mut self, factors: &Factors, p: &[Lanes], psi: Lanes, image: &[Lanes]) {
        let (size, spread, whole) = (p.len(), &factors.spread.cells, &factors.gram.cells);
        for q in 0..size {
            self.cross[q] = inner(image, &spread[q * size..]);
            self.gain[q] = inner(p, &spread[q * size..]);
            self.error[q] = self.cross[q] - inner(p, &whole[q * size..]);
        }
        self.growth = (psi - inner(p, &self.gain)).recip();
        let left = Lanes::ONE - inner(p, &self.cross);
        let half_square = (left - inner(p, &self.error)) * self.growth * 0.5;
        for (q, &gain) in self.gain.iter().enumerate() {
            self.cross[q] -= left * self.growth * gain;
            self.error[q] = (half_square * gain - self.error[q]) * self.growth;
        }
        for (q, cells) in self.gram.chunks_exact_mut(size).enumerate() {
            let (gain, error) = (self.gain[q], self.error[q]);
            let terms = self.gain.iter().zip(&self.error).zip(&whole[q * size..]);
            for (cell, ((&by_error, &by_gain), &whole)) in cells.iter_mut().zip(terms) {
                *cell = gain * by_gain + error * by_error + whole;
            }
        }
    }

    /// The variance that a regression `p` on the means explains.
    #[inline(always)]
    fn explained(&self, p: &[Lanes]) -> Lanes {
        inner(p, &self.cross) * 2.0 - quadratic(p, &self.gram)
    }
}

#[inline(always)]
fn quadratic<T: Into<Lanes> + Copy>(p: &[Lanes], matrix: &[T]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (&own, column) in p.iter().zip(matrix.chunks_exact(p.len())) {
        sum += own * inner(p, column);
    }
    sum
}

impl Task<'_> {
    /// Writes the rows from `first` on.
    #[inline(always)]
    fn run(&self, first: usize, mut out: MatMut<f64>) -> Tally<Lanes> {
        let (size, Problem { moments, .. }) = (self.model.phi.nrows(), self.problem);
        let vector = |length| vec![Lanes::ZERO; length];
        let (mut row, mut tally) = (Row::new(size), Tally::default());
        let (mut p, mut image) = (vector(size), vector(size));
        let mut others = Others {
            gram: vector(size * size),
            cross: vector(size),
            gain: vector(size),
            growth: Lanes::ZERO,
            error: vector(size),
        };
        for place in (0..out.nrows()).step_by(LANES) {
            // Lanes past the last variable hold a constant one, which counts for nothing.
            let j = first + place;
            let varies = |k| j + k < moments.items() && moments.covariance.variance(j + k) > 0.0;
            let varies = Lanes::from_fn(|k| f64::from(varies(k)));
            for q in 0..size {
                p[q] = Lanes::load(&self.model.loadings.col_as_slice(q)[j..], 0.0);
                image[q] = Lanes::load(&self.image.col_as_slice(q)[j..], 0.0);
                let entries = &self.problem.pattern.column(q)[j..];
                row.select[q] = marked(entries, Entry::Select) * varies;
                row.free[q] = marked(entries, Entry::Free) * varies;
                // The part of one loading that the factor lacks without this variable.
                let own = Lanes::load(&self.members.col_as_slice(q)[j..], 0.0);
                let lacking = (own + SOUND_SIZE - self.sizes[q]).max(0.0);
                row.set.need[q] = (lacking - (lacking - 1.0).max(0.0)) * row.select[q] * LACK;
            }
            let psi = Lanes::load(&self.model.uniqueness[j..], 1.0);
            others.find(self.factors, &p, psi, &image);

            let n = Lanes::load(&moments.counts[j..], 0.0) * self.problem.worth;
            let explained = others.explained(&p);
            let precision = n / (Lanes::ONE - explained).max(FLOOR);
            for (to, from) in [
                (&mut row.set.h, &others.cross),
                (&mut row.set.l, &others.gram),
            ] {
                (to.iter_mut().zip(from)).for_each(|(to, &from)| *to = from * precision);
            }
            row.weigh(self.prior);
            let sums = &mut row.sums;
            sums.tally.evidence -=
                explained * precision * 0.5 + inner(&sums.probability, &row.set.need);
            tally.combine(&sums.tally, |sum: &mut Lanes, part| *sum += part);

            for (q, p) in p.iter_mut().enumerate() {
                *p = sums.salient[q] + row.select[q] * sums.pull[q] * self.prior.small;
                for (block, found) in [*p, sums.salient[q], sums.probability[q]]
                    .iter()
                    .enumerate()
                {
                    found.store(&mut cells_mut(&mut out, block * size + q)[place..]);
                }
            }
            let along = inner(&p, &others.gain);
            let uncertain =
                quadratic(&p, &self.factors.spread.cells) + along * along * others.growth;
            let unique = (Lanes::ONE - others.explained(&p) - uncertain).max(FLOOR);
            unique.store(&mut cells_mut(&mut out, 3 * size)[place..]);
        }
        tally
    }
}

/// 1 for each of the first `entries` that is `wanted`.
#[inline(always)]
fn marked(entries: &[Entry], wanted: Entry) -> Lanes {
    match entries.first_chunk::<LANES>() {
        Some(whole) => Lanes::from_fn(|k| f64::from(whole[k] == wanted)),
        None => Lanes::from_fn(|k| f64::from(entries.get(k) == Some(&wanted))),
    }
}
