//! Factor scores for rows of raw data.

use faer::{Mat, MatRef};

use super::FactorModel;
use super::impute::Imputer;
use crate::covariance::Unseen;
use crate::data::scaling::{Scaling, block_rows, for_blocks};
use crate::error::require_memory;
use crate::num::blocks::{PARALLEL_CELLS, row_panels};
use crate::num::dense::product_into;
use crate::{Exec, Result};

/// Enough tasks to share out evenly, and few enough that each reuses its buffer.
const TASKS: usize = 16;

/// The standardized rows times `weights`. A missing cell (NaN) takes its expected value under
/// `model`; a row without any variable that has a weight gets NaN.
pub fn score(
    data: MatRef<f64>,
    scaling: &Scaling,
    weights: MatRef<f64>,
    model: &FactorModel,
    exec: Exec,
) -> Result<Mat<f64>> {
    let (rows, items) = data.shape();
    let height = block_rows(items);
    require_memory(2 * rows * weights.ncols() + exec.threads() * height.min(rows) * items)?;
    let mut scores = Mat::zeros(rows, weights.ncols());
    let prepared = std::sync::OnceLock::new();
    let exec = exec.parallel_if(rows * items > PARALLEL_CELLS / 2);
    let prepare = || (Imputer::new(model), weighted_items(weights));
    let panels = row_panels(
        scores.as_mut(),
        height * rows.div_ceil(TASKS * height).max(1),
    );
    exec.map(panels, |(top, mut panel)| {
        let group = data.subrows(top, panel.nrows());
        for_blocks(group, scaling, exec, |first, raw, mut block, missing| {
            let out = panel.as_mut().subrows_mut(first, raw.nrows());
            if missing {
                let (imputer, used) = prepared.get_or_init(prepare);
                imputer.fill(raw, block.as_mut(), Unseen::Ignored, exec)?;
                let is_blank = |&i: &usize| used.iter().all(|&j| raw[(i, j)].is_nan());
                for i in (0..raw.nrows()).filter(is_blank) {
                    block[(i, 0)] = f64::NAN;
                }
            }
            product_into(out, block.as_ref(), weights);
            Ok(())
        })
    })?;
    Ok(scores)
}

fn weighted_items(weights: MatRef<f64>) -> Vec<usize> {
    let has_weight = |&j: &usize| weights.row(j).iter().any(|&w| w != 0.0);
    (0..weights.nrows()).filter(has_weight).collect()
}
