//! Data, reduced to a few centred pseudo-cases with the same cross-products as the real ones.

use std::collections::BTreeMap;
use std::ops::Range;

use faer::{Mat, MatRef, Side};

use crate::error::require_memory;
use crate::num::dense::{Eigen, add_lower_gram, gram};
use crate::{Error, Result};

/// The pseudo-cases that lack the same variables.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub missing: Vec<usize>,
    pub cases: Range<usize>,
    /// Their share of the group.
    pub share: f64,
}

/// The data of one group.
#[derive(Clone, Debug)]
pub struct Group {
    pub size: f64,
    /// The means that were subtracted from the observed variables and the covariates.
    pub centre: Vec<f64>,
    /// The share of the cases that have each observed variable.
    pub coverage: Vec<f64>,
    /// The incomplete patterns.
    pub patterns: Vec<Pattern>,
    /// A column per pseudo-case: the observed variables (0 where missing), the covariates and the
    /// constant. Their cross-product is the mean one of the real cases.
    cases: Mat<f64>,
}

impl Group {
    /// Reads `rows` of `data`, which holds the observed variables (NaN where missing) and then the
    /// covariates. `centre` is `None` for the rows' own means.
    pub fn from_rows(
        data: MatRef<f64>,
        rows: &[usize],
        observed: usize,
        centre: Option<&[f64]>,
    ) -> Result<Self> {
        let size = rows.len() as f64;
        let width = data.ncols();
        // At worst every row has a pattern of its own, and is kept.
        require_memory(3 * rows.len() * (width + 1))?;
        let centre = centre.map_or_else(|| available_means(data, rows), <[f64]>::to_vec);
        let mut coverage = vec![1.0; observed];
        let (mut blocks, mut patterns, mut count) = (Vec::new(), Vec::new(), 0);
        for (missing, members) in by_pattern(data, rows, observed) {
            let present: Vec<usize> = (0..=width).filter(|j| !missing.contains(j)).collect();
            let gather = |members: &[usize]| {
                Mat::from_fn(members.len(), present.len(), |i, j| match present[j] {
                    j if j < width => data[(members[i], j)] - centre[j],
                    _ => 1.0,
                })
            };
            let block = if members.len() > present.len() {
                let mut products = Mat::zeros(present.len(), present.len());
                for chunk in members.chunks(512) {
                    add_lower_gram(products.as_mut(), gather(chunk).as_ref());
                }
                root(products.as_ref())?
            } else {
                gather(&members).transpose().to_owned()
            };
            let (share, cases) = (members.len() as f64 / size, count..count + block.ncols());
            count = cases.end;
            missing.iter().for_each(|&j| coverage[j] -= share);
            if !missing.is_empty() {
                patterns.push(Pattern {
                    missing,
                    cases,
                    share,
                });
            }
            blocks.push((present, block));
        }
        let mut cases = Mat::zeros(width + 1, count);
        let mut columns = cases.col_iter_mut();
        let scale = size.sqrt().recip();
        for (present, block) in &blocks {
            for (from, mut to) in block.col_iter().zip(&mut columns) {
                for (&j, value) in present.iter().zip(from.iter()) {
                    to[j] = value * scale;
                }
            }
        }
        drop(columns);
        Ok(Self {
            size,
            centre,
            coverage,
            patterns,
            cases,
        })
    }

    /// `covariance` has divisor `size`.
    pub fn from_moments(
        covariance: MatRef<f64>,
        means: Vec<f64>,
        size: f64,
        observed: usize,
    ) -> Result<Self> {
        let width = means.len();
        let mut cases = Mat::identity(width + 1, width + 1);
        cases.get_mut(..width, ..width).copy_from(root(covariance)?);
        Ok(Self {
            size,
            centre: means,
            coverage: vec![1.0; observed],
            patterns: Vec::new(),
            cases,
        })
    }

    /// Some of the observed variables, without the covariates.
    pub fn select(&self, variables: &[usize]) -> Self {
        let constant = self.cases.nrows() - 1;
        let restrict = |pattern: &Pattern| Pattern {
            missing: (0..variables.len())
                .filter(|&i| pattern.missing.contains(&variables[i]))
                .collect(),
            ..pattern.clone()
        };
        Self {
            size: self.size,
            centre: variables.iter().map(|&j| self.centre[j]).collect(),
            coverage: variables.iter().map(|&j| self.coverage[j]).collect(),
            patterns: self.patterns.iter().map(restrict).collect(),
            cases: Mat::from_fn(variables.len() + 1, self.cases.ncols(), |i, case| {
                self.cases[(*variables.get(i).unwrap_or(&constant), case)]
            }),
        }
    }

    /// The observed variables by the pseudo-cases.
    pub fn outcomes(&self) -> MatRef<'_, f64> {
        self.cases.get(..self.coverage.len(), ..)
    }

    /// The covariates and the constant, by the pseudo-cases.
    pub fn regressors(&self) -> MatRef<'_, f64> {
        self.cases.get(self.coverage.len().., ..)
    }

    /// The variance of an observed variable or a covariate over the cases that have it.
    pub fn variance(&self, variable: usize) -> f64 {
        self.cases.row(variable).squared_norm_l2() / self.share_with(variable)
    }

    /// Rough correlations of the observed variables: missing cells count as means.
    pub fn correlations(&self) -> Mat<f64> {
        let products = gram(self.outcomes().transpose());
        Mat::from_fn(products.nrows(), products.ncols(), |i, j| {
            products[(i, j)] / (products[(i, i)].sqrt() * products[(j, j)].sqrt())
        })
    }

    /// With no more cases than variables, some model fits the data exactly.
    pub fn is_wide(&self) -> bool {
        self.size <= self.centre.len() as f64
    }

    fn share_with(&self, variable: usize) -> f64 {
        *self.coverage.get(variable).unwrap_or(&1.0)
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub groups: Vec<Group>,
}

impl Sample {
    pub fn size(&self) -> f64 {
        self.groups.iter().map(|group| group.size).sum()
    }

    pub fn is_wide(&self) -> bool {
        self.groups.iter().any(Group::is_wide)
    }

    /// The standard deviation of a variable over all groups, as R's `sd()` gives it.
    pub fn deviation(&self, variable: usize) -> f64 {
        let total = |term: &dyn Fn(&Group) -> f64| -> f64 {
            let weighted = |group: &Group| group.size * group.share_with(variable) * term(group);
            self.groups.iter().map(weighted).sum()
        };
        let count = total(&|_| 1.0);
        let mean = total(&|group| group.centre[variable]) / count;
        let squares = total(&|group| group.variance(variable))
            + total(&|group| (group.centre[variable] - mean).powi(2));
        (squares / (count - 1.0)).sqrt()
    }
}

/// Sums are taken around the first value, so a constant column is centred to exact zeros.
fn available_means(data: MatRef<f64>, rows: &[usize]) -> Vec<f64> {
    let mean = |column: faer::ColRef<f64>| {
        let mut values = rows.iter().map(|&i| column[i]).filter(|x| !x.is_nan());
        let first = values.next().unwrap_or(0.0);
        let (sum, count) = values.fold((0.0, 1.0), |(sum, n), x| (sum + (x - first), n + 1.0));
        first + sum / count
    };
    data.col_iter().map(mean).collect()
}

/// The rows, sorted by the observed variables that they lack.
fn by_pattern(
    data: MatRef<f64>,
    rows: &[usize],
    observed: usize,
) -> BTreeMap<Vec<usize>, Vec<usize>> {
    let mut patterns = BTreeMap::<_, Vec<usize>>::new();
    for &row in rows {
        let missing = (0..observed).filter(|&j| data[(row, j)].is_nan()).collect();
        patterns.entry(missing).or_default().push(row);
    }
    patterns
}

/// A matrix `r` with `r r' = products`, from the lower triangle of `products`.
fn root(products: MatRef<f64>) -> Result<Mat<f64>> {
    if let Ok(factor) = products.llt(Side::Lower) {
        return Ok(factor.L().to_owned());
    }
    let (scales, eigen) = scaled_eigen(products)?;
    if eigen.values.last().is_some_and(|&least| least < -1e-8) {
        let cause = "The covariance matrix has a negative eigenvalue, so no data could give it.";
        return Err(Error::Estimation(cause.into()));
    }
    Ok(Mat::from_fn(scales.len(), scales.len(), |i, j| {
        scales[i] * eigen.vectors[(i, j)] * eigen.values[j].max(0.0).sqrt()
    }))
}

/// The square roots of the diagonal (1 for 0), and the eigendecomposition in those units.
pub fn scaled_eigen(products: MatRef<f64>) -> Result<(Vec<f64>, Eigen)> {
    let size = products.nrows();
    let scale = |j| Some(products[(j, j)].sqrt()).filter(|&s| s > 0.0);
    let scales: Vec<f64> = (0..size).map(|j| scale(j).unwrap_or(1.0)).collect();
    let scaled = Mat::from_fn(size, size, |i, j| products[(i, j)] / scales[i] / scales[j]);
    Ok((scales, Eigen::new(scaled.as_ref())?))
}
