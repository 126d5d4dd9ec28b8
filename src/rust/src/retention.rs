//! The number of factors.

use extendr_api::prelude::*;
use resem_core::data::Source;
use resem_core::explore::retention::{Settings, Spectrum, retain};

use crate::convert::{Args, record};
use crate::job;

// With `n_obs`, `values` is a covariance matrix.
#[extendr]
fn retention_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (values, imputations) = (args.matrix("values"), args.count("imputations"));
        let (n_obs, seed) = (args.optional("n_obs", Args::real), args.seed());
        let settings = Settings {
            draws: args.count("draws"),
            quantile: args.real("quantile"),
            max_factors: args.optional("max_factors", Args::count),
        };
        move |exec| {
            let spectrum = Spectrum::of(
                match n_obs {
                    Some(n) => Source::Covariance { values, n },
                    None => Source::Rows {
                        values,
                        imputations,
                    },
                },
                exec,
            )?;
            let found = retain(&spectrum, &settings, seed, exec)?;
            Ok(record! {
                criteria: record! {
                    parallel: found.parallel.factors,
                    kaiser: found.kaiser,
                    empirical_kaiser: found.empirical_kaiser,
                    scree: found.scree,
                    eigenvalue_ratio: found.eigenvalue_ratio,
                    growth_ratio: found.growth_ratio,
                    bai_ng: found.bai_ng,
                },
                eigenvalues: spectrum.values,
                noise_mean: found.parallel.mean,
                noise_quantile: found.parallel.quantile,
                threshold: found.parallel.threshold,
                max_factors: found.max_factors,
            })
        }
    })
}

extendr_module! {
    mod retention;
    fn retention_start;
}
