//! A first look at raw columns: what is missing, constant, repeated or not a measurement at all.

mod codes;

use std::array::from_fn;
use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use super::holes::Holes;
use super::scaling::summarize;
use crate::num::simd::vectorize;
pub use codes::Code;

/// R's `NA` among integers and logicals.
const INTEGER_NA: i32 = i32::MIN;
/// R's `NA` among doubles: a NaN whose low word is 1954.
const REAL_NA: f64 = f64::from_bits(0x7FF0_0000_0000_07A2);
const LANES: usize = 4;

/// The cells of one variable, as R stores them.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Reals(&'a [f64]),
    Integers(&'a [i32]),
}

impl<'a> Column<'a> {
    /// The cells as doubles. Integers are widened into `buffer`.
    #[inline(always)]
    fn reals<'b>(self, buffer: &'b mut Vec<f64>) -> &'b [f64]
    where
        'a: 'b,
    {
        match self {
            Self::Reals(cells) => cells,
            Self::Integers(cells) => {
                buffer.resize(cells.len(), 0.0);
                self.copy_to(buffer);
                buffer
            }
        }
    }

    pub fn to_reals(self) -> Cow<'a, [f64]> {
        match self {
            Self::Reals(cells) => cells.into(),
            Self::Integers(cells) => cells.iter().map(|&cell| widen(cell)).collect(),
        }
    }

    #[inline(always)]
    fn copy_to(self, out: &mut [f64]) {
        match self {
            Self::Reals(cells) => out.copy_from_slice(cells),
            Self::Integers(cells) => {
                for (out, &cell) in out.iter_mut().zip(cells) {
                    *out = widen(cell);
                }
            }
        }
    }
}

#[inline(always)]
fn widen(cell: i32) -> f64 {
    let real = cell.into();
    if cell == INTEGER_NA { REAL_NA } else { real }
}

/// What one pass over a column shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    /// The least observed value; infinite if there is none.
    pub low: f64,
    pub high: f64,
    pub missing: usize,
    /// Is every observed value a whole number?
    pub whole: bool,
    /// Are the observed values whole numbers that rise from each row to the next?
    pub rising: bool,
    checksum: u64,
}

impl Profile {
    #[inline(always)]
    fn new(cells: &[f64], integers: bool) -> Self {
        let mut low = [f64::INFINITY; LANES];
        let mut high = [f64::NEG_INFINITY; LANES];
        let mut missing = [0_u64; LANES];
        // Fletcher's two sums: the second depends on where each value stands.
        let mut sums = [[0_u64; LANES]; 2];
        let blocks = cells.chunks_exact(LANES);
        // The last block is padded with missing cells, so that every lane does the same work.
        let (mut last, rest) = ([REAL_NA; LANES], blocks.remainder());
        last[..rest.len()].copy_from_slice(rest);
        for block in blocks.chain([&last[..]]) {
            let x: [f64; LANES] = from_fn(|k| block[k]);
            low = from_fn(|k| if x[k] < low[k] { x[k] } else { low[k] });
            high = from_fn(|k| if x[k] > high[k] { x[k] } else { high[k] });
            missing = from_fn(|k| missing[k] + u64::from(x[k].is_nan()));
            let bits = x.map(f64::to_bits);
            sums[0] = from_fn(|k| sums[0][k].wrapping_add(bits[k] ^ (bits[k] >> 32)));
            sums[1] = from_fn(|k| sums[1][k].wrapping_add(sums[0][k]));
        }
        let whole = integers || cells.chunks(64).all(all_whole);
        let mix = |hash: u64, &sum: &u64| (hash.rotate_left(23) ^ sum).wrapping_mul(MIXER);
        Self {
            low: low.into_iter().fold(f64::INFINITY, f64::min),
            high: high.into_iter().fold(f64::NEG_INFINITY, f64::max),
            missing: missing.iter().sum::<u64>() as usize - (LANES - rest.len()),
            whole,
            rising: whole && observed(cells).is_sorted_by(|a, b| a < b),
            checksum: sums.as_flattened().iter().fold(0, mix),
        }
    }

    fn varies(&self) -> bool {
        self.low < self.high
    }
}

/// 2^64 over the golden ratio.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline(always)]
fn all_whole(cells: &[f64]) -> bool {
    // Adding 2^52 rounds away any fraction. Larger values are of no interest as whole numbers.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let whole = |x: f64| x.is_nan() | ((x.abs() < SHIFT) & ((x.abs() + SHIFT) - SHIFT == x.abs()));
    whole(cells[0]) && cells.iter().fold(true, |all, &x| all & whole(x))
}

#[inline(always)]
fn observed(cells: &[f64]) -> impl Iterator<Item = f64> + Clone {
    cells.iter().copied().filter(|x| !x.is_nan())
}

/// Infinite, or a NaN that arithmetic made and so is not R's `NA`.
#[inline(always)]
fn is_invalid(x: f64) -> bool {
    !x.is_finite() & (x.to_bits() as u32 != REAL_NA.to_bits() as u32)
}

/// The findings on a set of columns. Positions count from 0.
pub struct Screen {
    pub profiles: Vec<Profile>,
    /// The row and column of the first invalid cell of each column that has one.
    pub invalid: Vec<(usize, usize)>,
    /// Values that look like undeclared codes for a missing answer.
    pub codes: Vec<Code>,
}

pub fn screen(columns: &[Column]) -> Screen {
    let mut profiles = Vec::with_capacity(columns.len());
    let mut invalid = Vec::new();
    let mut buffer = Vec::new();
    vectorize!({
        for (j, &column) in columns.iter().enumerate() {
            let integers = matches!(column, Column::Integers(_));
            let cells = column.reals(&mut buffer);
            let profile = Profile::new(cells, integers);
            let finite = profile.missing == 0 && (profile.high - profile.low).is_finite();
            if !finite && !integers && cells.iter().fold(false, |any, &x| any | is_invalid(x)) {
                invalid.extend(cells.iter().position(|&x| is_invalid(x)).map(|i| (i, j)));
            }
            profiles.push(profile);
        }
    });
    Screen {
        invalid,
        codes: codes::find(columns, &profiles),
        profiles,
    }
}

/// A column that hashes by its checksum, and equals those with the same cells.
struct Keyed<'a>(&'a Column<'a>, u64);

impl Hash for Keyed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.1);
    }
}

impl PartialEq for Keyed<'_> {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.1 == other.1 && self.0.to_reals().iter().zip(&*other.0.to_reals()).all(same)
    }
}

impl Eq for Keyed<'_> {}

/// Each varying column that repeats an earlier one, with that earlier one.
pub fn find_copies(columns: &[Column], profiles: &[Profile]) -> Vec<(usize, usize)> {
    let mut firsts = HashMap::with_capacity(columns.len());
    let with_first = |j: usize| {
        let key = Keyed(&columns[j], profiles[j].checksum);
        (j, *firsts.entry(key).or_insert(j))
    };
    let varying = (0..columns.len()).filter(|&j| profiles[j].varies());
    varying
        .map(with_first)
        .filter(|(j, first)| j != first)
        .collect()
}

/// Lays the columns side by side in `out`, with `NA` throughout the rows listed in `blank`.
pub fn gather(columns: &[Column], blank: &[usize], out: &mut [f64]) {
    if out.is_empty() {
        return;
    }
    let rows = out.len() / columns.len();
    vectorize!({
        for (column, out) in columns.iter().zip(out.chunks_exact_mut(rows)) {
            column.copy_to(out);
            for &row in blank {
                out[row] = REAL_NA;
            }
        }
    });
}

/// The number of missing cells in each row.
pub fn missing_by_row(columns: &[Column], rows: usize) -> Vec<i32> {
    let observed = holes(columns, rows).observed().into_iter();
    observed
        .map(|count| (columns.len() - count) as i32)
        .collect()
}

pub(super) fn holes(columns: &[Column], rows: usize) -> Holes {
    Holes::new(rows, columns.iter().map(|column| column.to_reals()))
}

/// The standard deviation of the observed cells, as R's `sd()` gives it.
pub fn spread(column: Column) -> f64 {
    let [count, _, scale] = summarize(&column.to_reals());
    scale * (count / (count - 1.0)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_match_a_plain_pass_at_every_length() {
        for length in 2..40 {
            let cell = |i: usize| [(i * 7 % 11) as f64 - 3.0, REAL_NA][usize::from(i % 5 == 3)];
            let cells: Vec<f64> = (0..length).map(cell).collect();
            let profile = screen(&[Column::Reals(&cells)]).profiles[0];
            assert_eq!(Some(profile.low), observed(&cells).reduce(f64::min));
            assert_eq!(Some(profile.high), observed(&cells).reduce(f64::max));
            assert_eq!(profile.missing, length - observed(&cells).count());
            assert!(profile.whole);
            assert_eq!(profile.rising, length == 2);
        }
    }

    #[test]
    fn nan_and_infinity_are_invalid_but_na_is_not() {
        let found = screen(&[
            Column::Reals(&[1.0, REAL_NA, 2.0]),
            Column::Reals(&[REAL_NA, f64::NAN, 2.0]),
            Column::Reals(&[1.0, 2.0, f64::NEG_INFINITY]),
            Column::Reals(&[f64::MIN, 0.0, f64::MAX]),
        ]);
        assert_eq!(found.invalid, [(1, 1), (2, 2)]);
    }

    #[test]
    fn copies_are_found_across_storage_types() {
        let columns = [
            Column::Integers(&[1, INTEGER_NA, 3]),
            Column::Reals(&[3.0, REAL_NA, 1.0]),
            Column::Reals(&[1.0, REAL_NA, 3.0]),
            Column::Reals(&[2.0; 3]),
            Column::Reals(&[2.0; 3]),
        ];
        assert_eq!(find_copies(&columns, &screen(&columns).profiles), [(2, 0)]);
    }

    #[test]
    fn spread_survives_extreme_units() {
        for unit in [1e-200, 1.0, 1e200] {
            let cells = [unit, REAL_NA, 3.0 * unit, 5.0 * unit];
            assert!((spread(Column::Reals(&cells)) / unit - 2.0).abs() < 1e-12);
        }
    }
}
