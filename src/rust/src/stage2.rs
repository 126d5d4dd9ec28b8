//! Stage 2, and the factor fit's resamples.

use extendr_api::prelude::*;
use faer::{Mat, MatRef};
use resem_core::Result;
use resem_core::common::bartlett::Scores;
use resem_core::data::resample::Scheme;
use resem_core::moments::Moments;
use resem_core::pipeline::factors::Bootstrap;
use resem_core::pipeline::{Resamples, summarize};
use resem_core::stage2::{Design, Target, measure, solve};

use crate::args::{Args, unknown};
use crate::factor::{common, settings, source};
use crate::job;
use crate::value::{Value, each, positions, record, resampled};

/// Reads what `model_design()` returns in R.
fn design<'a>(args: &'a Args) -> Result<Design<'a>> {
    Ok(Design {
        multipliers: args.get("multipliers")?,
        factor_of: each(&args.get::<Vec<usize>>("factor_of")?, |q| q.checked_sub(1)),
        target: match args.get("regress")? {
            true => Target::Regression,
            false => Target::Moments,
        },
    })
}

#[extendr]
fn structural_solve(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let (values, start) = (args.get("values")?, common(args)?);
        let moments = Moments::of_rows(values, start.phi.nrows(), exec)?;
        let (model, status) = measure(&moments, start, exec)?;
        drop(moments.covariance);
        let scores = Scores::new(values, &moments.scaling, &model)?;
        let solution = solve(&scores, &design(args.list("design")?)?, exec)?;
        Ok(record! {
            estimates: solution.estimates, covariance: solution.covariance, rows: solution.rows,
            share: solution.shares, reliability: solution.reliability,
            factor_means: solution.factor_means, r_squared: solution.r_squared,
            converged: status.converged(),
        })
    })
}

#[extendr]
fn bootstrap_draws(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let bootstrap = Bootstrap {
            source: source(args)?,
            scheme: match args.get("scheme")? {
                "cases" => Some(Scheme::Bootstrap),
                "subsample" => Some(Scheme::Subsample(0.5)),
                "parametric" => None,
                other => return Err(unknown("resampling scheme", other)),
            },
            settings: settings(args)?,
            target: args.get("target")?,
            least_squares: args.get("least_squares")?,
            design: args.get::<Option<_>>("design")?.map(design).transpose()?,
            correct: args.get("correct")?,
        };
        let (numbers, seed) = (args.indices("resamples")?, args.seed()?);
        let draws = bootstrap.run(&Resamples { numbers, seed }, exec)?;
        Ok(resampled(draws, |draw| {
            record! {
                cells: positions(draw.cells), loadings: draw.loadings,
                congruence: draw.congruence, phi: draw.phi, paths: draw.paths,
            }
        }))
    })
}

#[extendr]
fn bootstrap_summary(args: Robj) -> Value {
    job::run_now(args, |args| {
        let (draws, level): (MatRef<f64>, _) = (args.get("draws")?, args.get("level")?);
        let summaries = Vec::from_iter(draws.col_iter().map(|term| summarize(term, level)));
        Ok(Mat::from_fn(summaries.len(), 3, |term, k| summaries[term][k]).into())
    })
}

extendr_module! {
    mod stage2;
    fn structural_solve;
    fn bootstrap_draws;
    fn bootstrap_summary;
}
