//! Factor scores for rows of raw data.

use faer::{Mat, MatRef};

use super::estimate::Common;
use super::impute::{Imputer, Unseen};
use crate::data::scaling::{PARALLEL_CELLS, Scaling, block_rows, for_blocks};
use crate::error::require_memory;
use crate::num::blocks::Panels;
use crate::num::dense::product_into;
use crate::{Exec, Result};

/// The standardized rows times `weights`. A missing cell (NaN) takes its expected value under
/// `model`; a row without any variable that has a weight gets NaN.
pub fn score(
    data: MatRef<f64>,
    scaling: &Scaling,
    weights: MatRef<f64>,
    model: &Common,
    exec: Exec,
) -> Result<Mat<f64>> {
    let (rows, items) = data.shape();
    require_memory(
        2 * rows * weights.ncols() + exec.threads() * block_rows(items).min(rows) * items,
    )?;
    let mut scores = Mat::zeros(rows, weights.ncols());
    let prepared = std::sync::OnceLock::new();
    let exec = exec.parallel_if(rows * items > PARALLEL_CELLS / 2);
    let height = block_rows(items) * rows.div_ceil(16 * block_rows(items)).max(1);
    exec.map(
        scores.as_mut().into_row_panels(height),
        |(top, mut panel)| {
            let group = data.subrows(top, panel.nrows());
            for_blocks(group, scaling, exec, |first, raw, mut block, missing| {
                let mut out = panel.as_mut().subrows_mut(first, raw.nrows());
                let prepared = missing.then(|| {
                    prepared.get_or_init(|| (Imputer::new(model), weighted_items(weights)))
                });
                if let Some((imputer, _)) = prepared {
                    imputer.fill(raw, block.as_mut(), Unseen::Ignored, exec)?;
                }
                product_into(out.as_mut(), block.as_ref(), weights);
                if let Some((_, used)) = prepared {
                    for i in
                        (0..raw.nrows()).filter(|&i| used.iter().all(|&j| raw[(i, j)].is_nan()))
                    {
                        out.as_mut().row_mut(i).fill(f64::NAN);
                    }
                }
                Ok(())
            })
        },
    )?;
    Ok(scores)
}

fn weighted_items(weights: MatRef<f64>) -> Vec<usize> {
    (0..weights.nrows())
        .filter(|&j| weights.row(j).iter().any(|&w| w != 0.0))
        .collect()
}
