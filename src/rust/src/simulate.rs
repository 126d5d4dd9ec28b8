//! Simulated data, and the matching of a solution with the truth.

use extendr_api::prelude::*;
use resem_core::common::{FactorModel, PhiStructure, simulate};
use resem_core::num::align::align;

use crate::convert::record;
use crate::job;

// The last row of `loadings` is the outcome's.
#[extendr]
fn simulate_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (rows, seed) = (args.count("rows"), args.seed());
        let model = FactorModel {
            loadings: args.matrix("loadings").to_owned(),
            uniqueness: args.reals("uniqueness"),
            phi: args.matrix("phi").to_owned(),
            phi_structure: PhiStructure::Free,
        };
        move |exec| {
            let (scores, mut data) = simulate::sample(&model, rows, seed, exec)?;
            let items = data.ncols() - 1;
            let outcome = data.col_as_slice(items).to_vec();
            data.truncate(rows, items);
            Ok(record! { data: data, outcome: outcome, scores: scores })
        }
    })
}

#[extendr]
fn align_factors(args: Robj) -> Robj {
    job::run_now(args, |args| {
        let alignment = align(args.matrix("loadings"), args.matrix("target"));
        Ok(record! {
            order: alignment.order.iter().map(|column| column + 1).collect::<Vec<_>>(),
            signs: alignment.signs,
            congruence: alignment.congruence,
        })
    })
}

extendr_module! {
    mod simulate;
    fn simulate_start;
    fn align_factors;
}
