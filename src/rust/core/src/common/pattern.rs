//! Which loadings are in the model.

use faer::{Mat, MatRef};

use crate::num::align::align;
use crate::num::simd::{count_nonzero, vectorize};

/// What is known of one loading beforehand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry {
    Select,
    /// In the model, and not penalized.
    Free,
    Zero,
}

/// An [`Entry`] for each loading.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    items: usize,
    entries: Vec<Entry>,
}

impl Pattern {
    /// Takes the entries factor by factor.
    pub fn new(items: usize, entries: Vec<Entry>) -> Self {
        Self { items, entries }
    }

    pub fn open(items: usize, factors: usize) -> Self {
        Self::new(items, vec![Entry::Select; items * factors])
    }

    /// Frees the nonzero loadings, and fixes the rest at zero.
    pub fn of(loadings: MatRef<f64>) -> Self {
        let mut entries = Vec::with_capacity(loadings.nrows() * loadings.ncols());
        for column in loadings.col_iter() {
            let entry = |&p: &f64| if p == 0.0 { Entry::Zero } else { Entry::Free };
            entries.extend(column.iter().map(entry));
        }
        Self::new(loadings.nrows(), entries)
    }

    /// The numbers of variables and of factors.
    pub fn shape(&self) -> (usize, usize) {
        (self.items, self.entries.len() / self.items)
    }

    pub fn column(&self, factor: usize) -> &[Entry] {
        &self.entries[factor * self.items..][..self.items]
    }

    #[inline(always)]
    pub fn get(&self, item: usize, factor: usize) -> Entry {
        self.entries[factor * self.items + item]
    }

    pub fn set(&mut self, item: usize, factor: usize, entry: Entry) {
        self.entries[factor * self.items + item] = entry;
    }

    pub fn count(&self, entry: Entry) -> usize {
        self.entries.iter().filter(|&&own| own == entry).count()
    }

    /// The share of zeros in loadings of this shape.
    pub fn zero_share(&self, nonzero: usize) -> f64 {
        1.0 - nonzero as f64 / self.entries.len() as f64
    }

    /// Puts the factors of a start in the order that the entries suggest.
    pub fn arrange(&self, start: Mat<f64>) -> Mat<f64> {
        if self.is_open() {
            return start;
        }
        let (items, factors) = start.shape();
        let sizes = Mat::from_fn(items, factors, |j, q| start[(j, q)].powi(2));
        let wanted = Mat::from_fn(items, factors, |j, q| match self.get(j, q) {
            Entry::Free => 1.0,
            // Most open loadings turn out zero.
            Entry::Select => 0.1,
            Entry::Zero => 0.0,
        });
        let order = align(sizes.as_ref(), wanted.as_ref()).order;
        Mat::from_fn(items, factors, |j, q| start[(j, order[q])])
    }

    pub fn is_open(&self) -> bool {
        self.count(Entry::Select) == self.entries.len()
    }
}

/// The number of nonzero loadings.
pub fn nonzero(loadings: &Mat<f64>) -> usize {
    let column = |q| vectorize!(count_nonzero(loadings.col_as_slice(q)));
    (0..loadings.ncols()).map(column).sum()
}
