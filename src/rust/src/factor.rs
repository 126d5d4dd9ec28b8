//! The factor fit, its scores, and the number of factors.

use extendr_api::prelude::*;
use faer::{Mat, MatRef};
use resem_core::Result;
use resem_core::common::estimate::Order;
use resem_core::common::pattern::{Entry, Pattern};
use resem_core::common::predict::score;
use resem_core::common::{FactorModel, PhiStructure};
use resem_core::data::Source;
use resem_core::data::holes::seen_together;
use resem_core::data::scaling::Scaling;
use resem_core::explore::retention::{self, retain};
use resem_core::explore::{Count, Lambda, Method, Settings, agreement, curve, fit, moments};
use resem_core::least_squares::budget::Budget;
use resem_core::moments::Moments;

use crate::args::{Args, unknown};
use crate::job;
use crate::value::{Value, each, record};

/// Reads the list that `fit_settings()` makes in R.
pub fn settings(args: &Args) -> Result<Settings> {
    let args = args.list("settings")?;
    let (factors, nonzero): (_, Option<Vec<usize>>) = (args.get("factors")?, args.get("nonzero")?);
    let method = match args.get("method")? {
        "refined" => Method::Refined,
        "two_step" => Method::TwoStep,
        "cardinality" => Method::Cardinality(match nonzero {
            None => Count::Tuned,
            Some(total) if total.len() == 1 => Count::Total(total[0]),
            Some(counts) => Count::PerFactor(counts),
        }),
        "lasso" => Method::Lasso(match (args.get("lambda")?, nonzero) {
            (Some(lambda), _) => Lambda::Given(lambda),
            (None, Some(total)) => Lambda::Leaving(total[0]),
            (None, None) => Lambda::Tuned,
        }),
        other => return Err(unknown("method", other)),
    };
    let entry = |flag: &f64| match flag {
        0.0 => Entry::Zero,
        1.0 => Entry::Free,
        _ => Entry::Select,
    };
    let pattern = |flags: Vec<f64>| Pattern::new(flags.len() / factors, each(&flags, entry));
    let usual = Budget::default();
    Ok(Settings {
        factors,
        method,
        pattern: args.get::<Option<_>>("pattern")?.map(pattern),
        keys: optional_matrix(args, "keys")?,
        phi_structure: phi_structure(args)?,
        unshrink: args.get("unshrink")?,
        budget: Budget {
            starts: args.get("starts")?,
            start: optional_matrix(args, "start")?,
            tolerance: args.get_or("tolerance", usual.tolerance)?,
            max_iterations: args.get_or("max_iterations", usual.max_iterations)?,
        },
        min_items: args.get("min_items")?,
        min_loading: args.get_or("min_loading", 0.0)?,
    })
}

fn optional_matrix(args: &Args, name: &str) -> Result<Option<Mat<f64>>> {
    Ok((args.get::<Option<MatRef<f64>>>(name)?).map(|matrix| matrix.to_owned()))
}

fn phi_structure(args: &Args) -> Result<PhiStructure> {
    Ok(match args.get("orthogonal")? {
        true => PhiStructure::Identity,
        false => PhiStructure::Free,
    })
}

/// Reads what `working_model()` returns in R.
pub fn common(args: &Args) -> Result<FactorModel> {
    let args = args.list("common")?;
    Ok(FactorModel {
        loadings: args.get::<MatRef<f64>>("loadings")?.to_owned(),
        small: optional_matrix(args, "small")?,
        uniqueness: args.get("uniqueness")?,
        phi: args.get::<MatRef<f64>>("phi")?.to_owned(),
        phi_structure: phi_structure(args)?,
    })
}

pub fn scaling(args: &Args) -> Result<Scaling> {
    let (center, scale) = (args.get("center")?, args.get("scale")?);
    Ok(Scaling { center, scale })
}

/// The `values`, as the recipe in `spec` describes them.
pub fn source<'a>(args: &'a Args) -> Result<Source<'a>> {
    let spec = args.list("spec")?;
    let (values, n) = (args.get("values")?, spec.get("n_obs")?);
    let imputations = spec.get("imputations")?;
    Ok(match spec.get("covariance")? {
        true => Source::Covariance { values, n },
        false => Source::Rows {
            values,
            imputations,
        },
    })
}

#[extendr]
fn factor_fit(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let (source, settings) = (source(args)?, settings(args)?);
        let (moments, negative) = moments(source, &settings, exec)?;
        let fit = fit(&moments, &settings, args.seed()?, exec)?;
        let errors = fit.standard_errors(&moments, exec)?;
        let together = match source {
            Source::Rows { values, .. } if !moments.is_complete() => {
                Some(seen_together(values, fit.reported().as_ref()))
            }
            _ => None,
        };
        // Scoring takes the room that the compressed data leave.
        drop(moments.covariance);
        let (scaling, common, weights) = (moments.scaling, fit.common, fit.weights.as_ref());
        let scores = match source {
            Source::Rows { values, .. } => Some(score(values, &scaling, weights, &common, exec)?),
            Source::Covariance { .. } => None,
        };
        let (reliability, salient, salience) =
            (common.reliability(), common.salient(), fit.salience);
        Ok(record! {
            loadings: fit.loadings, scores: scores, phi: fit.phi,
            pev: fit.point.pev, pev_pca: fit.pev_pca, index: fit.point.index,
            nonzero: fit.point.nonzero, lambda: fit.point.lambda, loss: fit.loss,
            converged: fit.status.converged(), iterations: fit.iterations,
            starts: fit.starts, starts_at_best: fit.starts_at_best,
            variance: fit.variance, communalities: fit.communalities,
            weights: fit.weights, center: scaling.center, scale: scaling.scale,
            common: record! {
                loadings: salient, uniqueness: common.uniqueness, phi: common.phi,
                reliability: reliability, converged: fit.common_status.converged(),
            },
            salience: salience.map(|salience| record! {
                probability: salience.probability, all: common.loadings, std_error: errors,
                small_sd: salience.tau, small_count: salience.small_count,
            }),
            spectrum: record! { leading: fit.eigenvalues, negative: negative },
            together: together,
            selection: fit.selection.map(|first| record! {
                nonzero: first.point.nonzero, index: first.point.index,
                added: first.added, dropped: first.dropped,
            }),
        })
    })
}

#[extendr]
fn factor_curve(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let settings = settings(args)?;
        let moments = Moments::estimate(source(args)?, settings.factors, Order::Given, exec)?;
        let points = curve(&moments, &settings, args.seed()?, exec)?;
        Ok(record! {
            nonzero: each(&points, |point| point.nonzero),
            lambda: each(&points, |point| point.lambda),
            pev: each(&points, |point| point.pev),
            index: each(&points, |point| point.index),
        })
    })
}

#[extendr]
fn factor_agreement(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let found = agreement(source(args)?, &common(args)?, exec)?;
        Ok(Value::from(found.map(|found| {
            record! { chisq: found.chisq, baseline: found.baseline, residuals: found.residuals }
        })))
    })
}

#[extendr]
fn factor_scores(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let (values, weights) = (args.get("values")?, args.get("weights")?);
        let model = common(args)?;
        Ok(score(values, &scaling(args)?, weights, &model, exec)?.into())
    })
}

#[extendr]
fn retention_start(args: Robj) -> Robj {
    job::start(args, |args, exec| {
        let settings = retention::Settings {
            draws: args.get("draws")?,
            quantile: args.get("quantile")?,
            max_factors: args.get("max_factors")?,
        };
        let found = retain(source(args)?, &settings, args.seed()?, exec)?;
        let tried = Vec::from_iter(found.evidence.tried);
        Ok(record! {
            tried: record! {
                factors: each(&tried, |fit| fit.0), evidence: each(&tried, |fit| fit.1.evidence),
                major: each(&tried, |fit| fit.1.major),
            },
            adequacy: found.evidence.adequacy.map(|found| record! {
                kmo: found.kmo, item_kmo: found.item_kmo, log_determinant: found.log_determinant,
            }),
            criteria: record! {
                evidence: found.evidence.factors,
                parallel: found.parallel.factors, kaiser: found.kaiser,
                empirical_kaiser: found.empirical_kaiser, scree: found.scree,
                eigenvalue_ratio: found.eigenvalue_ratio, growth_ratio: found.growth_ratio,
                bai_ng: found.bai_ng,
            },
            eigenvalues: found.eigenvalues,
            noise_mean: found.parallel.mean, noise_quantile: found.parallel.quantile,
            threshold: found.parallel.threshold, max_factors: found.max_factors,
        })
    })
}

extendr_module! {
    mod factor;
    fn factor_fit;
    fn factor_curve;
    fn factor_agreement;
    fn factor_scores;
    fn retention_start;
}
