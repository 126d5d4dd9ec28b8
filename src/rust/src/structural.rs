//! The entry points of stage 2 and of the factor engine's bootstrap.

use extendr_api::prelude::*;
use faer::{Mat, MatRef};
use resem_core::data::resample::{self, Scheme};
use resem_core::pipeline::bootstrap::Population;
use resem_core::stage2::bootstrap::{Bootstrap, Draw, summarize};
use resem_core::stage2::{self, Design, Measurement, Target};
use resem_core::{Exec, Result};

use crate::convert::{Args, Value, record};
use crate::factor::{Input, common, settings};
use crate::job;

/// What `model_design()` returns in R.
struct Model {
    multipliers: MatRef<'static, f64>,
    factor_of: Vec<Option<usize>>,
    target: Target,
}

impl Model {
    fn read(args: &Args) -> Self {
        Self {
            multipliers: args.matrix("multipliers"),
            factor_of: args
                .counts("factor_of")
                .iter()
                .map(|q| q.checked_sub(1))
                .collect(),
            target: if args.flag("regress") {
                Target::Regression
            } else {
                Target::Moments
            },
        }
    }

    fn design(&self) -> Design<'_> {
        Design {
            multipliers: self.multipliers,
            factor_of: &self.factor_of,
            target: self.target,
        }
    }
}

#[extendr]
fn structural_solve(args: Robj) -> Robj {
    job::start(args, |args| {
        let (values, start) = (args.matrix("values"), common(&args.list("common")));
        let model = Model::read(&args.list("design"));
        move |exec| {
            let (scaling, common) = stage2::measure(values, start, exec)?;
            let measurement = Measurement::new(&scaling, &common);
            let solution = stage2::solve(values, measurement, &model.design(), exec)?;
            Ok(record! {
                estimates: solution.estimates, covariance: solution.covariance, rows: solution.rows,
                share: solution.shares, reliability: solution.reliability,
                factor_means: solution.factor_means, r_squared: solution.r_squared,
            })
        }
    })
}

fn populations(
    input: Input,
    model: Option<&Model>,
    scheme: Option<Scheme>,
    factors: usize,
    exec: Exec,
) -> Result<Vec<Population>> {
    if input.n_obs.is_some() {
        return Ok(vec![Population::normal(
            input.moments(factors, exec)?,
            vec![],
        )?]);
    }
    let others = model.map_or(input.values.subcols(0, 0), |model| model.multipliers);
    let rows = input.values.nrows() / input.imputations;
    let population = |set: usize| {
        let [items, others] =
            [input.values, others].map(|stacked| stacked.subrows(set * rows, rows));
        Population::of_rows(items, others, scheme, factors, exec)
    };
    (0..input.imputations).map(population).collect()
}

#[extendr]
fn bootstrap_draws(args: Robj) -> Robj {
    job::start(args, |args| {
        let (input, settings) = (Input::read(args), settings(&args.list("settings")));
        let model = args
            .optional("design", Args::list)
            .map(|design| Model::read(&design));
        let scheme = match args.text("scheme").as_str() {
            "cases" => Some(Scheme::Bootstrap),
            "subsample" => Some(Scheme::Subsample(0.5)),
            _ => None,
        };
        let (target, correct) = (args.matrix("target"), args.flag("correct"));
        let (numbers, seed) = (args.indices("resamples"), args.seed());
        move |exec| {
            let bootstrap = Bootstrap {
                populations: populations(input, model.as_ref(), scheme, settings.factors, exec)?,
                settings: &settings,
                target,
                design: model.as_ref().map(Model::design),
                correct,
                seed,
            };
            let describe = |draw: Draw| {
                record! {
                    cells: draw.cells.iter().map(|cell| cell + 1).collect::<Vec<_>>(),
                    loadings: draw.loadings, congruence: draw.congruence,
                    phi: draw.phi, paths: draw.paths,
                }
            };
            let draws = resample::run(&numbers, exec, |number, exec| {
                bootstrap.draw(number, exec).map(describe)
            })?;
            Ok(Value::List(draws.into_iter().map(Value::from).collect()))
        }
    })
}

#[extendr]
fn bootstrap_summary(args: Robj) -> Robj {
    job::run_now(args, |args| {
        let level = args.real("level");
        let summary = |column: faer::ColRef<f64>| summarize(column.iter().copied(), level);
        let summaries: Vec<[f64; 3]> = args.matrix("draws").col_iter().map(summary).collect();
        Ok(Mat::from_fn(summaries.len(), 3, |term, k| summaries[term][k]).into())
    })
}

extendr_module! {
    mod structural;
    fn structural_solve;
    fn bootstrap_draws;
    fn bootstrap_summary;
}
