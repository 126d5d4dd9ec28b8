//! What to fit, and how hard to try.

use faer::{Mat, MatRef};

/// The number of nonzero loadings.
#[derive(Clone, Debug, PartialEq)]
pub enum Count {
    /// The count with the highest Index of Sparseness.
    Tuned,
    Total(usize),
    PerFactor(Vec<usize>),
}

/// The LASSO's penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lambda {
    /// The penalty with the highest Index of Sparseness.
    Tuned,
    /// On the scale of equation 4.
    Given(f64),
    /// The penalty that leaves this many loadings.
    Leaving(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Refined,
    TwoStep,
    Cardinality(Count),
    Lasso(Lambda),
}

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

    pub fn entries(&self) -> &[Entry] {
        &self.entries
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

    pub fn is_open(&self) -> bool {
        self.count(Entry::Select) == self.entries.len()
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub factors: usize,
    pub method: Method,
    pub pattern: Option<Pattern>,
    pub orthogonal: bool,
    /// Refit a LASSO solution on its pattern, without the penalty?
    pub unshrink: bool,
    /// `None` lets the search decide.
    pub starts: Option<usize>,
    /// Loadings from which to run the plain iteration once, in place of the search.
    pub start: Option<Mat<f64>>,
    /// The change of the loss, as a share of the total variance, at which iterations stop.
    pub tolerance: f64,
    pub max_iterations: usize,
    pub min_items: usize,
    pub min_loading: f64,
}

impl Settings {
    pub fn new(factors: usize, method: Method) -> Self {
        Self {
            factors,
            method,
            pattern: None,
            orthogonal: false,
            unshrink: true,
            starts: None,
            start: None,
            tolerance: 1e-12,
            max_iterations: 10_000,
            min_items: 2,
            min_loading: 0.25,
        }
    }
}
