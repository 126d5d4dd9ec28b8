//! From the posterior to a pattern: which loadings are reported as salient.

use faer::Mat;

use super::{Mode, Problem};
use crate::common::FactorModel;
use crate::common::pattern::{Entry, Pattern};
use crate::num::order::descending;
use crate::num::simd::keep_if;

/// The log odds that the other loadings are exactly zero, before the data are seen. Small loadings
/// that are only noise would take up part of the factors' correlations.
const EXACT_ODDS: f64 = 2.0;

/// What the default model knows beyond its estimates.
#[derive(Clone, Debug)]
pub struct Salience {
    /// That each loading is salient.
    pub probability: Mat<f64>,
    /// The standard deviation of the small loadings, and their effective number.
    pub tau: f64,
    pub small_count: f64,
}

impl Salience {
    /// For a pattern that leaves nothing to select.
    pub fn given(pattern: &Pattern) -> Self {
        let (items, factors) = pattern.shape();
        let is_free = |j, q| f64::from(pattern.get(j, q) == Entry::Free);
        Self {
            probability: Mat::from_fn(items, factors, is_free),
            tau: 0.0,
            small_count: 0.0,
        }
    }
}

/// The posterior means, of which the salient ones are those that probably are, and the likeliest
/// that a factor needs to have `min_items`. The rest are zero unless the data show small loadings.
pub fn select(problem: Problem, mode: &Mode, min_items: usize) -> (FactorModel, Salience) {
    let (means, probability) = (mode.rows.means(), mode.rows.probability());
    let (items, factors) = means.shape();
    let has_small = mode.small_gain > EXACT_ODDS;
    let cell = |j, q| keep_if(probability[(j, q)] <= 0.5, means[(j, q)]);
    let (mut loadings, mut small) = (means.to_owned(), Mat::from_fn(items, factors, cell));
    for q in 0..factors {
        if probability.col(q).iter().filter(|&&p| p > 0.5).count() < min_items {
            // Where the probabilities have all run out, the loadings still tell the variables apart.
            let standing = |j| probability[(j, q)] + means[(j, q)].abs();
            for j in descending(items, standing).into_iter().take(min_items) {
                small[(j, q)] = 0.0;
            }
        }
        for (p, small) in loadings
            .col_as_slice_mut(q)
            .iter_mut()
            .zip(small.col_as_slice_mut(q))
        {
            if *small != 0.0 && !has_small {
                (*p, *small) = (0.0, 0.0);
            }
        }
    }
    let model = FactorModel {
        loadings,
        small: Some(small),
        uniqueness: mode.rows.uniqueness().to_vec(),
        phi: mode.phi.clone(),
        phi_structure: problem.phi_structure,
    };
    // The rotation is no parameter of the covariances, and the small loadings include it.
    let turns = (factors * (factors - 1)) as f64 / (items * factors.max(2) - items) as f64;
    let salience = Salience {
        probability: faer::zip!(probability).map(|faer::unzip!(p)| p.min(1.0)),
        tau: keep_if(has_small, mode.small.sqrt()),
        small_count: keep_if(has_small, mode.small_count * (1.0 - turns)),
    };
    (model, salience)
}

/// Counts the selected loadings under `min_loading` as small, as far as `min_items` allows.
pub fn demote_slight(
    model: &mut FactorModel,
    pattern: &Pattern,
    min_loading: f64,
    min_items: usize,
) {
    let salient = model.salient();
    let Some(small) = &mut model.small else {
        return;
    };
    for q in 0..salient.ncols() {
        let column = salient.col_as_slice(q);
        let is_slight = |&j: &usize| {
            column[j] != 0.0 && column[j].abs() < min_loading && pattern.get(j, q) == Entry::Select
        };
        let slight: Vec<usize> = (0..column.len()).filter(is_slight).collect();
        let spare = (column.iter().filter(|&&p| p != 0.0).count()).saturating_sub(min_items);
        for k in descending(slight.len(), |k| -column[slight[k]].abs())
            .into_iter()
            .take(spare)
        {
            small[(slight[k], q)] = column[slight[k]];
        }
    }
}
