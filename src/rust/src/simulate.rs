//! Simulated data, and the matching of a solution with the truth.

use extendr_api::prelude::*;
use resem_core::common::simulate;
use resem_core::num::align::align;

use crate::factor::common;
use crate::job;
use crate::value::{Value, positions, record};

// The last row of `loadings` is the outcome's.
#[extendr]
fn simulate_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let (rows, seed) = (args.get("rows")?, args.seed()?);
        let (scores, mut data) = simulate::sample(&common(args)?, rows, seed, exec)?;
        let items = data.ncols() - 1;
        let outcome = data.col_as_slice(items).to_vec();
        data.truncate(rows, items);
        Ok(record! { data: data, outcome: outcome, scores: scores })
    })
}

#[extendr]
fn align_factors(args: Robj) -> Value {
    job::run_now(args, |args| {
        let found = align(args.get("loadings")?, args.get("target")?);
        Ok(record! {
            order: positions(found.order), signs: found.signs, congruence: found.congruence,
        })
    })
}

extendr_module! {
    mod simulate;
    fn simulate_start;
    fn align_factors;
}
