//! The means and correlations that complete data would be expected to show, by EM.
//!
//! The missing cells follow a working factor model with unrestricted loadings, so the estimates
//! hold when cells are missing at random, and exist when J > N or when no row is complete. The
//! observed cells enter as they are.

use faer::{Mat, MatRef};

use crate::common::estimate::{Common, Limits, estimate};
use crate::common::impute::{Imputer, Unseen};
use crate::covariance::sample::{Moments, Sample, to_correlations};
use crate::data::scaling::{PARALLEL_CELLS, cells, for_blocks};
use crate::error::require_memory;
use crate::num::blocks::{add_cross_products, row_groups, sum_in_order};
use crate::num::dense::mirror_lower;
use crate::num::simd::{dot, sum_by, sum_pairs, vectorized};
use crate::{Exec, Result};

/// Passes stop when each variable's estimates are within this many standard errors of their limit.
const CLOSE: f64 = 0.25;
const MAX_PASSES: usize = 200;
/// The most factors that the working model takes beyond those asked for.
const EXTRA_FACTORS: usize = 6;

/// Takes a mean-filled sample of `data` to the expected one.
pub fn complete(
    mut sample: Sample,
    data: MatRef<f64>,
    factors: usize,
    exec: Exec,
) -> Result<Sample> {
    let (rows, items) = data.shape();
    let side = rows.min(items);
    require_memory(2 * side * items + 10 * items * (factors + 1))?;
    let pairwise = match &mut sample.moments {
        Moments::Correlations(s) if rows >= 2 * items => use_pairwise(s, data, exec)?,
        _ => false,
    };
    let mut model = starting_model(&sample, factors, pairwise, exec)?;
    let mut last_total = f64::INFINITY;
    for pass in 0..MAX_PASSES {
        let sweeps = if items > rows.min(200) { 2 } else { 20 };
        let limits = Limits {
            tolerance: 1e-3 / sample.n,
            sweeps,
        };
        model = estimate(&sample, model, false, limits, exec)?;
        if pass == 0 && !pairwise {
            undo_shrinkage(&mut model, &sample);
        }
        let changes = expect(&mut sample, data, &Imputer::new(&model), exec)?;
        // A variable's estimates close in at about the rate of its missing share.
        let total: f64 = changes.iter().sum();
        let is_close = |(change, &count): (&f64, &f64)| {
            let rate = (1.0 - count / sample.n).max(total / last_total).min(0.9);
            change * rate / (1.0 - rate) * count.sqrt() < CLOSE
        };

        if (pairwise || pass > 0) && changes.iter().zip(&sample.counts).all(is_close) {
            break;
        }
        last_total = total;
    }
    Ok(sample)
}

/// Undoes the shrinkage of mean-filled correlations, if every pair of variables was seen together
/// and the result is positive definite. When cells
/// are missing completely at random, that leaves the passes little to do.
fn use_pairwise(s: &mut Mat<f64>, data: MatRef<f64>, exec: Exec) -> Result<bool> {
    let pairs = pair_counts(data, exec)?;
    let pairwise = Mat::from_fn(s.nrows(), s.ncols(), |j, k| {
        s[(j, k)] * (pairs[(j, j)] * pairs[(k, k)]).sqrt() / pairs[(j, k)]
    });
    let usable = pairs.min() >= Some(10.0) && pairwise.llt(faer::Side::Lower).is_ok();
    if usable {
        *s = pairwise;
    }
    Ok(usable)
}

/// The number of rows in which both of two columns are observed.
pub fn pair_counts(data: MatRef<f64>, exec: Exec) -> Result<Mat<f64>> {
    let (rows, columns) = data.shape();
    let exec = exec.parallel_if(rows * columns > PARALLEL_CELLS);
    let seen = exec.map(0..columns, |j| {
        let word = |first: usize| {
            let run = data.col(j).subrows(first, 64.min(rows - first));
            run.iter()
                .fold(0, |word, x| word << 1 | u64::from(!x.is_nan()))
        };
        Ok((0..rows).step_by(64).map(word).collect::<Vec<u64>>())
    })?;
    let mut pairs = Mat::zeros(columns, columns);
    for (j, first) in seen.iter().enumerate() {
        exec.check()?;
        vectorized(
            #[inline(always)]
            || {
                for (k, second) in seen.iter().enumerate().skip(j) {
                    let mut both = 0;
                    for (a, b) in first.iter().zip(second) {
                        both += (a & b).count_ones();
                    }
                    pairs[(k, j)] = f64::from(both);
                }
            },
        );
    }
    mirror_lower(pairs.as_mut());
    Ok(pairs)
}

/// Filling in means shrinks a variable's loadings by the root of its observed share.
fn undo_shrinkage(model: &mut Common, sample: &Sample) {
    for (j, count) in sample.counts.iter().enumerate() {
        let common = 1.0 - model.uniqueness[j];
        let growth = (sample.n / count.max(1.0)).min(0.9 / common).max(1.0);
        model.uniqueness[j] = 1.0 - growth * common;
        model
            .loadings
            .row_mut(j)
            .iter_mut()
            .for_each(|p| *p *= growth.sqrt());
    }
}

/// Principal components: those asked for, and further ones that stand clear of noise. Without
/// `pairwise` correlations a further one could be the pattern of the holes, so none is taken.
fn starting_model(sample: &Sample, factors: usize, pairwise: bool, exec: Exec) -> Result<Common> {
    let observed = sample.counts.iter().sum::<f64>() / (sample.n * sample.items() as f64);
    let extra = if pairwise { EXTRA_FACTORS } else { 0 };
    let components = sample.components(factors + extra, exec)?;
    if components.variances.is_empty() {
        return Err(sample.rank_error(factors));
    }
    let noise = (1.0 + (sample.items() as f64 / sample.n).sqrt() / observed).powi(2);
    let clear = components
        .variances
        .iter()
        .filter(|&&variance| variance > 1.1 * noise)
        .count();
    let count = clear.max(factors).min(components.variances.len());
    Ok(Common::start(
        components.loadings.subcols(0, count),
        Mat::identity(count, count).as_ref(),
    ))
}

/// The E-step. Returns how far each variable's mean and typical correlation have moved.
fn expect(
    sample: &mut Sample,
    data: MatRef<f64>,
    imputer: &Imputer,
    exec: Exec,
) -> Result<Vec<f64>> {
    let (items, n, scaling) = (sample.items(), sample.n, &mut sample.scaling);
    let (mut means, mut deviations) = (vec![0.0; items], vec![0.0; items]);
    let mut changes;
    match &mut sample.moments {
        Moments::Correlations(s) => {
            // The last column holds the sums, for the means.
            let parts = exec.map(row_groups(data), |group| {
                let mut sum = Mat::zeros(items, items + 1);
                for_blocks(group, scaling, exec, |_, raw, mut block, _| {
                    imputer.fill(raw, block.as_mut(), Unseen::Covariances(&mut sum), exec)?;
                    (0..items)
                        .for_each(|j| sum[(j, items)] += sum_by(cells(block.as_ref(), j), |x| x));
                    add_cross_products(sum.subcols_mut(0, items), block.as_ref(), exec)
                })?;
                Ok(sum)
            })?;
            let sum = sum_in_order(parts);
            (0..items).for_each(|j| means[j] = sum[(j, items)] / n);
            let mut new = Mat::from_fn(items, items, |j, k| sum[(j, k)] / n - means[j] * means[k]);
            deviations = to_correlations(&mut new);
            changes = column_distances(&new, s, items as f64);
            *s = new;
        }
        Moments::Rows { z, unseen } => {
            let old = z.clone();
            *unseen = vec![0.0; items];
            scaling.apply(data, 0, 1.0, z.as_mut());
            imputer.fill(data, z.as_mut(), Unseen::Variances(unseen), exec)?;
            let counted = crate::data::scaling::observed_rows(data);
            for j in (0..items).filter(|&j| scaling.scale[j] > 0.0) {
                let column = z.col_as_slice_mut(j);
                means[j] = sum_by(column, |x| x) / n;
                column
                    .iter_mut()
                    .zip(&counted)
                    .for_each(|(x, &counts)| *x -= if counts { means[j] } else { 0.0 });
                let squares = dot(column, column) + unseen[j];
                column.iter_mut().for_each(|x| *x *= squares.sqrt().recip());
                (deviations[j], unseen[j]) = ((squares / n).sqrt(), unseen[j] / squares);
            }
            changes = column_distances(z, &old, n);
        }
    }
    for j in 0..items {
        scaling.center[j] += means[j] * scaling.scale[j];
        scaling.scale[j] *= deviations[j];
        changes[j] = changes[j].max(0.5 * means[j].abs());
    }
    Ok(changes)
}

fn column_distances(new: &Mat<f64>, old: &Mat<f64>, divisor: f64) -> Vec<f64> {
    let squares = |j| {
        sum_pairs(new.col_as_slice(j), old.col_as_slice(j), |a, b| {
            (a - b) * (a - b)
        })
    };
    (0..new.ncols())
        .map(|j| (squares(j) / divisor).sqrt())
        .collect()
}
