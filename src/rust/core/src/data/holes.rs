//! Where the missing cells are. NaN marks them in the data.

use std::collections::BTreeMap;

use faer::{Mat, MatRef};

use crate::num::blocks::{PARALLEL_CELLS, row_groups, sum_in_order};
use crate::num::dense::{cells, gram, mirror_lower};
use crate::num::simd::vectorize;
use crate::{Exec, Result};

pub struct Holes {
    rows: usize,
    columns: usize,
    /// A bit for each missing cell. Word w of row i is at `w * rows + i`, and covers 64 columns.
    words: Vec<u64>,
}

impl Holes {
    pub fn new(rows: usize, data: impl ExactSizeIterator<Item = impl AsRef<[f64]>>) -> Self {
        let mut holes = Self::none(rows, data.len());
        vectorize!(for (j, column) in data.enumerate() {
            let words = &mut holes.words[j / 64 * rows..];
            for (word, x) in words.iter_mut().zip(column.as_ref()) {
                *word |= if x.is_nan() { 1 << (j % 64) } else { 0 };
            }
        });
        holes
    }

    pub fn of(data: MatRef<f64>) -> Self {
        Self::new(data.nrows(), (0..data.ncols()).map(|j| cells(data, j)))
    }

    fn none(rows: usize, columns: usize) -> Self {
        let words = vec![0; rows * columns.div_ceil(64)];
        Self {
            rows,
            columns,
            words,
        }
    }

    #[inline(always)]
    fn words(&self, row: usize) -> impl Iterator<Item = u64> {
        (0..self.columns.div_ceil(64)).map(move |w| self.words[w * self.rows + row])
    }

    /// The columns that a row lacks, in ascending order.
    #[inline(always)]
    pub fn in_row(&self, row: usize) -> impl Iterator<Item = usize> {
        self.words(row).enumerate().flat_map(|(w, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
                word &= word - 1;
                Some(64 * w + bit)
            })
        })
    }

    /// The number of observed cells in each row.
    pub fn observed(&self) -> Vec<usize> {
        let missing = |row| self.words(row).map(u64::count_ones).sum::<u32>() as usize;
        (0..self.rows)
            .map(|row| self.columns - missing(row))
            .collect()
    }

    /// The given rows, grouped by the columns that they lack.
    pub fn patterns(&self, rows: impl Iterator<Item = usize>) -> BTreeMap<Vec<usize>, Vec<usize>> {
        let mut patterns = BTreeMap::<_, Vec<usize>>::new();
        for row in rows {
            let missing = self.in_row(row).collect();
            patterns.entry(missing).or_default().push(row);
        }
        patterns
    }

    /// The holes of the transposed data.
    pub fn transposed(&self) -> Self {
        let mut out = Self::none(self.columns, self.rows);
        for i in 0..self.rows {
            let words = &mut out.words[i / 64 * self.columns..];
            self.in_row(i).for_each(|j| words[j] |= 1 << (i % 64));
        }
        out
    }

    /// For each two rows, the number of columns that both have.
    pub fn overlaps(&self, exec: Exec) -> Result<Mat<f64>> {
        let rows: Vec<Vec<u64>> = (0..self.rows).map(|i| self.words(i).collect()).collect();
        let mut overlaps = Mat::zeros(self.rows, self.rows);
        for (i, first) in rows.iter().enumerate() {
            exec.check()?;
            vectorize!(for (k, second) in rows.iter().enumerate().skip(i) {
                let mut either = 0;
                for (a, b) in first.iter().zip(second) {
                    either += (a | b).count_ones() as usize;
                }
                overlaps[(k, i)] = (self.columns - either) as f64;
            });
        }
        mirror_lower(overlaps.as_mut());
        Ok(overlaps)
    }
}

/// For each two columns, the number of rows that have both.
pub fn pair_counts(data: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    let exec = exec.parallel_if(data.nrows() * data.ncols() > PARALLEL_CELLS);
    let count = |group| Holes::of(group).transposed().overlaps(exec);
    Ok(sum_in_order(exec.map(row_groups(data), count)?))
}

/// For each two sets of columns, which are the nonzero cells of the columns of `sets`: whether any
/// row has a cell of both, as a positive number.
pub fn seen_together(data: MatRef<f64>, sets: MatRef<f64>) -> Mat<f64> {
    let mut counts = Mat::zeros(data.nrows(), sets.ncols());
    for (set, members) in sets.col_iter().enumerate() {
        for j in (0..data.ncols()).filter(|&j| members[j] != 0.0) {
            let rows = counts.col_as_slice_mut(set).iter_mut().zip(cells(data, j));
            rows.for_each(|(count, x)| *count += f64::from(!x.is_nan()));
        }
    }
    gram(counts.as_ref())
}

/// Whether each row has an observed cell. The first few columns usually settle that.
pub fn observed_rows(data: MatRef<f64>) -> Vec<bool> {
    let mut seen = vec![false; data.nrows()];
    for j in 0..data.ncols() {
        for (seen, x) in seen.iter_mut().zip(cells(data, j)) {
            *seen |= !x.is_nan();
        }
        if !seen.contains(&false) {
            break;
        }
    }
    seen
}

#[test]
fn the_index_agrees_with_the_cells() {
    let lacks = |i: usize, j: usize| (i * i + 3 * j) % 7 < 2;
    let data = Mat::from_fn(70, 130, |i, j| if lacks(i, j) { f64::NAN } else { 1.0 });
    let seen = Mat::from_fn(70, 130, |i, j| f64::from(!lacks(i, j)));
    let pairs = pair_counts(data.as_ref(), Exec::DIRECT);
    assert_eq!(pairs, Ok(seen.transpose() * &seen));
    for (missing, rows) in Holes::of(data.as_ref()).patterns(0..70) {
        let fits = |&i: &usize| (0..130).all(|j| lacks(i, j) == missing.contains(&j));
        assert_eq!(rows, (0..70).filter(fits).collect::<Vec<_>>());
    }
}
