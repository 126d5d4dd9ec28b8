//! Penalized maximum likelihood.

use extendr_api::prelude::*;
use resem_core::data::resample::{Plan, Scheme, deal_folds};
use resem_core::moments::cases::Cases;
use resem_core::pipeline::Resamples;
use resem_core::pipeline::paths::Refit;
use resem_core::sem::{
    Cell, Equality, Grid, Kind, Model, Parameter, Penalty, Problem, Rows, Sample, Settings, predict,
};
use resem_core::{Exec, Result};

use crate::args::{Args, unknown};
use crate::job;
use crate::value::{Value, each, positions, record, resampled};

fn model(args: &Args) -> Result<Model> {
    use Kind::{Covariance, Loading, Regression, Slope};
    let args = args.list("model")?;
    let (cells, parameters) = (args.list("cells")?, args.list("parameters")?);
    let (kind, group) = (cells.indices("kind")?, cells.indices("group")?);
    let (row, column) = (cells.indices("row")?, cells.indices("column")?);
    let (parameter, fixed): (Vec<usize>, Vec<f64>) = (cells.get("parameter")?, cells.get("fixed")?);
    let mut groups = vec![Vec::new(); args.get("groups")?];
    for i in 0..kind.len() {
        groups[group[i]].push(Cell {
            kind: [Loading, Regression, Covariance, Slope][kind[i]],
            row: row[i],
            column: column[i],
            parameter: parameter[i].checked_sub(1),
            fixed: fixed[i],
        });
    }
    let reals = |name| parameters.get::<Vec<f64>>(name);
    let (lower, upper, start) = (reals("lower")?, reals("upper")?, reals("start")?);
    let (weight, target) = (reals("weight")?, reals("target")?);
    let parameter = |j: usize| Parameter {
        lower: lower[j],
        upper: upper[j],
        start: start[j],
        weight: weight[j],
        target: target[j],
    };
    let equality = |args: &Args| {
        let coefficients: Vec<f64> = args.get("coefficients")?;
        let terms = std::iter::zip(args.indices("parameters")?, coefficients).collect();
        let constant = args.get("constant")?;
        Ok(Equality { terms, constant })
    };
    Ok(Model {
        observed: args.get("observed")?,
        latent: args.get("latent")?,
        covariates: args.get("covariates")?,
        means: args.get("means")?,
        proper: args.get("proper")?,
        groups,
        parameters: (0..lower.len()).map(parameter).collect(),
        equalities: args.each("equalities", equality)?,
    })
}

fn problem(args: &Args) -> Result<Problem> {
    let settings = args.list("settings")?;
    let name = settings.get("penalty")?;
    let (alpha, gamma) = (settings.get("alpha")?, settings.get("gamma")?);
    Ok(Problem {
        model: model(args)?,
        settings: Settings {
            penalty: match name {
                "lasso" | "ridge" | "enet" | "alasso" => Penalty::ElasticNet { alpha },
                "scad" => Penalty::Scad { gamma },
                "mcp" => Penalty::Mcp { gamma },
                other => return Err(unknown("penalty", other)),
            },
            adaptive: name == "alasso",
            standardize: settings.get("standardize")?,
            tolerance: settings.get("tolerance")?,
            max_iterations: settings.get("max_iterations")?,
            starts: settings.get("starts")?,
            seed: settings.seed()?,
        },
        grid: match args.get("lambda")? {
            Some(lambdas) => Grid::Given(lambdas),
            None => Grid::Automatic(args.get("n_lambda")?),
        },
    })
}

fn strata(data: &Args) -> Result<Vec<Vec<usize>>> {
    data.each("groups", |group| group.indices("rows"))
}

fn rows<'a>(data: &'a Args, model: &Model) -> Result<Rows<'a>> {
    Ok(Rows {
        data: data.get("values")?,
        observed: model.observed,
        groups: strata(data)?,
    })
}

/// From raw data, or from each group's covariances, means and size.
fn sample(args: &Args, model: &Model, exec: Exec) -> Result<Sample> {
    let data = args.list("data")?;
    if data.get::<Option<faer::MatRef<f64>>>("values")?.is_some() {
        return rows(data, model)?.sample(exec);
    }
    let groups = data.each("groups", |group| {
        let (covariance, means) = (group.get("covariance")?, group.get("means")?);
        Cases::of_moments(covariance, means, group.get("size")?, model.observed)
    })?;
    Ok(Sample { groups })
}

fn refit<'a>(args: &'a Args, scheme: Scheme) -> Result<Refit<'a>> {
    let data = args.list("data")?;
    let strata = strata(data)?;
    Ok(Refit {
        problem: problem(args)?,
        data: data.get("values")?,
        plan: Plan { scheme, strata },
    })
}

#[extendr]
fn ml_path_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let problem = problem(args)?;
        let sample = sample(args, &problem.model, exec)?;
        let path = problem.fit(&sample, exec)?;
        let others = path.compare(&args.list("model")?.indices("exogenous")?, exec)?;
        let points = &path.points;
        Ok(record! {
            path: record! {
                lambda: each(points, |point| point.lambda),
                theta: path.estimates(),
                deviance: each(points, |point| point.deviance),
                penalty: each(points, |point| point.objective - point.deviance),
                complexity: path.complexity(exec)?,
                residual: each(points, |point| point.residual),
                converged: each(points, |point| point.status.converged()),
                iterations: each(points, |point| point.iterations),
                at_boundary: each(points, |point| point.multipliers.at_boundary()),
            },
            srmr: others.srmr, saturated: others.saturated, baseline: others.baseline,
            cells: others.cells, scales: path.shrinkage.scales,
            weights: each(&path.shrinkage.parameters, |parameter| parameter.weight),
            units: path.objective.units,
        })
    })
}

#[extendr]
fn ml_test_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let problem = problem(args)?;
        let sample = sample(args, &problem.model, exec)?;
        let test = rows(args.list("test")?, &problem.model)?;
        let path = problem.fit(&sample, exec)?;
        Ok(path.test_deviances(&test, exec)?.into())
    })
}

// The folds that `count` and the seed give, numbered from 1.
#[extendr]
fn ml_folds(args: Robj) -> Value {
    job::run_now(args, |args| {
        let data = args.list("data")?;
        let rows = data.get::<faer::MatRef<f64>>("values")?.nrows();
        let folds = deal_folds(strata(data)?, rows, args.get("count")?, args.seed()?);
        Ok(positions(folds))
    })
}

#[extendr]
fn ml_validate_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let refit = refit(args, Scheme::Folds(args.indices("folds")?))?;
        let (numbers, seed) = (args.indices("resamples")?, refit.problem.settings.seed);
        let deviances = refit.validate(&Resamples { numbers, seed }, exec)?;
        Ok(resampled(deviances, Value::from))
    })
}

#[extendr]
fn ml_stability_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let share: Option<f64> = args.get("share")?;
        let refit = refit(args, share.map_or(Scheme::Bootstrap, Scheme::Subsample))?;
        let (numbers, seed) = (args.indices("resamples")?, args.seed()?);
        let (penalized, impute) = (args.indices("penalized")?, args.get("impute")?);
        let paths = refit.select(&penalized, impute, &Resamples { numbers, seed }, exec)?;
        Ok(resampled(paths, |path| {
            record! {
                kept: path.kept, deviance: path.deviance, complexity: path.complexity,
                converged: path.converged,
            }
        }))
    })
}

#[extendr]
fn ml_predict_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let (model, theta): (_, Vec<f64>) = (model(args)?, args.get("theta")?);
        let (sample, new) = (
            sample(args, &model, exec)?,
            rows(args.list("new")?, &model)?,
        );
        Ok(predict(&model, &sample, &theta, &new, exec)?.into())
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
