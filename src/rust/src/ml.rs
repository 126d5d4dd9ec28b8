//! Penalized maximum likelihood.

use extendr_api::prelude::*;
use faer::{Mat, MatRef};
use resem_core::data::resample::{self, Scheme};
use resem_core::sem::penalty::Penalty;
use resem_core::sem::{
    self, Cell, Equality, Estimate, Grid, Group, Kind, Model, Parameter, Rows, Sample, Settings,
};

use crate::convert::{Args, Value, record};
use crate::job;

fn model(args: &Args) -> Model {
    let args = args.list("model");
    let cells = args.list("cells");
    let [kind, group, row, column] = ["kind", "group", "row", "column"].map(|x| cells.indices(x));
    let (parameter, fixed) = (cells.counts("parameter"), cells.reals("fixed"));
    let mut groups = vec![Vec::new(); args.count("groups")];
    for i in 0..kind.len() {
        groups[group[i]].push(Cell {
            kind: [
                Kind::Loading,
                Kind::Regression,
                Kind::Covariance,
                Kind::Slope,
            ][kind[i]],
            row: row[i],
            column: column[i],
            parameter: parameter[i].checked_sub(1),
            fixed: fixed[i],
        });
    }
    let parameters = args.list("parameters");
    let [lower, upper, start, weight, target] =
        ["lower", "upper", "start", "weight", "target"].map(|name| parameters.reals(name));
    let parameter = |j: usize| Parameter {
        lower: lower[j],
        upper: upper[j],
        start: start[j],
        weight: weight[j],
        target: target[j],
    };
    let equality = |own: Args| Equality {
        terms: (own
            .indices("parameters")
            .into_iter()
            .zip(own.reals("coefficients")))
        .collect(),
        constant: own.real("constant"),
    };
    Model {
        observed: args.count("observed"),
        latent: args.count("latent"),
        covariates: args.count("covariates"),
        means: args.flag("means"),
        proper: args.flag("proper"),
        groups,
        parameters: (0..lower.len()).map(parameter).collect(),
        equalities: args.lists("equalities").into_iter().map(equality).collect(),
    }
}

fn settings(args: &Args) -> Settings {
    let args = args.list("settings");
    let name = args.text("penalty");
    let [alpha, gamma] = ["alpha", "gamma"].map(|name| args.real(name));
    Settings {
        penalty: match name.as_str() {
            "scad" => Penalty::Scad { gamma },
            "mcp" => Penalty::Mcp { gamma },
            _ => Penalty::ElasticNet { alpha },
        },
        adaptive: name == "alasso",
        standardize: args.flag("standardize"),
        tolerance: args.real("tolerance"),
        max_iterations: args.count("max_iterations"),
        starts: args.count("starts"),
        seed: args.seed(),
    }
}

fn grid(args: &Args) -> Grid {
    let given = args.optional("lambda", Args::reals);
    given.map_or_else(|| Grid::Automatic(args.count("n_lambda")), Grid::Given)
}

fn rows(data: &Args) -> Rows<'static> {
    let groups = data.lists("groups");
    Rows {
        data: data.matrix("values"),
        groups: groups.iter().map(|own| own.indices("rows")).collect(),
    }
}

/// Raw data, or each group's covariances, means and size.
enum Data {
    Rows(Rows<'static>),
    Moments(Vec<(MatRef<'static, f64>, Vec<f64>, f64)>),
}

impl Data {
    fn new(args: &Args) -> Self {
        let data = args.list("data");
        if data.optional("values", Args::matrix).is_some() {
            return Self::Rows(rows(&data));
        }
        let moments = |own: &Args| {
            (
                own.matrix("covariance"),
                own.reals("means"),
                own.real("size"),
            )
        };
        Self::Moments(data.lists("groups").iter().map(moments).collect())
    }

    fn sample(self, model: &Model) -> resem_core::Result<Sample> {
        let group = |(covariance, means, size)| {
            Group::from_moments(covariance, means, size, model.observed)
        };
        match self {
            Self::Rows(rows) => rows.sample(model),
            Self::Moments(moments) => Ok(Sample {
                groups: moments
                    .into_iter()
                    .map(group)
                    .collect::<resem_core::Result<_>>()?,
            }),
        }
    }
}

fn each<T>(path: &[Estimate], field: impl Fn(&Estimate) -> T) -> Vec<T> {
    path.iter().map(field).collect()
}

/// A vector per measure, and the estimates as parameters by lambdas.
fn path_value(path: &[Estimate]) -> Value {
    record! {
        lambda: each(path, |own| own.lambda),
        theta: Mat::from_fn(path[0].theta.len(), path.len(), |j, k| path[k].theta[j]),
        deviance: each(path, |own| own.deviance),
        penalty: each(path, |own| own.penalty),
        complexity: each(path, |own| own.complexity),
        residual: each(path, |own| own.residual),
        converged: each(path, |own| own.converged),
        iterations: each(path, |own| own.iterations),
        at_boundary: each(path, |own| own.at_boundary),
    }
}

#[extendr]
fn ml_path_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (model, settings, grid) = (model(args), settings(args), grid(args));
        let (data, exogenous) = (Data::new(args), args.list("model").indices("exogenous"));
        move |exec| {
            let fit = sem::fit(
                &model,
                &data.sample(&model)?,
                &settings,
                &grid,
                &exogenous,
                exec,
            )?;
            Ok(record! {
                path: path_value(&fit.estimates),
                srmr: fit.srmr,
                saturated: fit.saturated,
                baseline: fit.baseline,
                cells: fit.cells,
                scales: fit.scales,
                weights: fit.weights,
                units: fit.units,
            })
        }
    })
}

#[extendr]
fn ml_test_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (model, settings, grid) = (model(args), settings(args), grid(args));
        let (data, test) = (Data::new(args), rows(&args.list("test")));
        move |exec| {
            let training = data.sample(&model)?;
            Ok(sem::test_deviances(&model, &training, &test, &settings, &grid, exec)?.into())
        }
    })
}

// The folds that `count` and the seed give, numbered from 1.
#[extendr]
fn ml_folds(args: Robj) -> Robj {
    job::run_now(args, |args| {
        let folds = rows(&args.list("data")).folds(args.count("count"), args.seed());
        Ok(Vec::from_iter(folds.iter().map(|fold| fold + 1)).into())
    })
}

#[extendr]
fn ml_validate_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (model, settings, grid) = (model(args), settings(args), grid(args));
        let (rows, folds) = (rows(&args.list("data")), args.indices("folds"));
        let numbers = args.indices("resamples");
        move |exec| {
            let deviances = resample::run(&numbers, exec, |fold, exec| {
                let (training, test) = rows.split(|row| folds[row] == fold);
                let training = training.sample(&model)?;
                sem::test_deviances(&model, &training, &test, &settings, &grid, exec)
            })?;
            Ok(Value::List(
                deviances.into_iter().map(Value::from).collect(),
            ))
        }
    })
}

// `kept` says, for each lambda in turn, which of the `penalized` parameters are off their targets.
#[extendr]
fn ml_stability_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (model, settings, grid) = (model(args), settings(args), grid(args));
        let (rows, numbers) = (rows(&args.list("data")), args.indices("resamples"));
        let share = args.optional("share", Args::real);
        let scheme = share.map_or(Scheme::Bootstrap, Scheme::Subsample);
        let (impute, seed) = (args.flag("impute"), args.seed());
        let penalized = args.indices("penalized");
        move |exec| {
            let paths = resample::run(&numbers, exec, |number, exec| {
                let mut rng = resample::generator(seed, number);
                let drawn = rows.resample(scheme, &mut rng);
                let sample = if impute {
                    drawn.imputed(&model, &mut rng, exec)?
                } else {
                    drawn.sample(&model)?
                };
                let path = sem::estimate(&model, &sample, &settings, &grid, exec)?;
                let kept = each(&path, |own| {
                    let is_kept = |&j: &usize| !model.parameters[j].is_removed(own.theta[j]);
                    Vec::from_iter(penalized.iter().map(is_kept))
                });
                Ok(record! {
                    kept: kept.concat(),
                    deviance: each(&path, |own| own.deviance),
                    complexity: each(&path, |own| own.complexity),
                    converged: each(&path, |own| own.converged),
                })
            })?;
            Ok(Value::List(paths.into_iter().map(Value::from).collect()))
        }
    })
}

#[extendr]
fn ml_predict_start(args: Robj) -> Robj {
    job::start(args, |args| {
        let (model, theta) = (model(args), args.reals("theta"));
        let (data, new) = (Data::new(args), rows(&args.list("new")));
        move |exec| Ok(sem::predict(&model, &data.sample(&model)?, &theta, &new, exec)?.into())
    })
}

extendr_module! {
    mod ml;
    fn ml_path_start;
    fn ml_test_start;
    fn ml_folds;
    fn ml_validate_start;
    fn ml_stability_start;
    fn ml_predict_start;
}
