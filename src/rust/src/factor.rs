//! The factor engine's entry points.

use extendr_api::prelude::*;
use resem_core::common::pattern::{Entry, Pattern};
use resem_core::common::predict::score;
use resem_core::common::{FactorModel, PhiStructure};
use resem_core::data::Source;
use resem_core::data::scaling::Scaling;
use resem_core::explore::{Count, Fit, Lambda, Method, Settings, curve, fit};
use resem_core::least_squares::budget::Budget;
use resem_core::least_squares::engine::Point;
use resem_core::moments::Moments;
use resem_core::{Exec, Result};

use crate::convert::{Args, Value, record};
use crate::job;

/// Reads the list that `fit_settings()` makes in R.
pub fn settings(args: &Args) -> Settings {
    let factors = args.count("factors");
    let nonzero = args.optional("nonzero", Args::counts);
    let method = match args.text("method").as_str() {
        "refined" => Method::Refined,
        "two_step" => Method::TwoStep,
        "cardinality" => Method::Cardinality(match nonzero {
            None => Count::Tuned,
            Some(total) if total.len() == 1 => Count::Total(total[0]),
            Some(counts) => Count::PerFactor(counts),
        }),
        _ => Method::Lasso(match (args.optional("lambda", Args::real), nonzero) {
            (Some(lambda), _) => Lambda::Given(lambda),
            (None, Some(total)) => Lambda::Leaving(total[0]),
            (None, None) => Lambda::Tuned,
        }),
    };
    let entry = |flag: &f64| match flag {
        0.0 => Entry::Zero,
        1.0 => Entry::Free,
        _ => Entry::Select,
    };
    let pattern =
        |flags: Vec<f64>| Pattern::new(flags.len() / factors, flags.iter().map(entry).collect());
    let usual = Budget::default();
    let (tolerance, start) = (
        args.optional("tolerance", Args::real),
        args.optional("start", Args::matrix),
    );
    let max_iterations = args.optional("max_iterations", Args::count);
    Settings {
        factors,
        method,
        pattern: args.optional("pattern", Args::reals).map(pattern),
        phi_structure: match args.flag("orthogonal") {
            true => PhiStructure::Identity,
            false => PhiStructure::Free,
        },
        unshrink: args.flag("unshrink"),
        budget: Budget {
            starts: args.optional("starts", Args::count),
            start: start.map(|start| start.to_owned()),
            tolerance: tolerance.unwrap_or(usual.tolerance),
            max_iterations: max_iterations.unwrap_or(usual.max_iterations),
        },
        min_items: args.count("min_items"),
        min_loading: args.real("min_loading"),
    }
}

/// Reads `fit$common`, for uses that leave Phi as it is or set it free.
pub fn common(args: &Args) -> FactorModel {
    FactorModel {
        loadings: args.matrix("loadings").to_owned(),
        uniqueness: args.reals("uniqueness"),
        phi: args.matrix("phi").to_owned(),
        phi_structure: PhiStructure::Free,
    }
}

/// The `values` and `spec` that `read_input()` returns in R.
#[derive(Clone, Copy)]
pub struct Input {
    pub values: faer::MatRef<'static, f64>,
    /// The number of observations, if `values` holds their covariances.
    pub n_obs: Option<f64>,
    pub imputations: usize,
}

impl Input {
    pub fn read(args: &Args) -> Self {
        let spec = args.list("spec");
        Self {
            values: args.matrix("values"),
            n_obs: spec.flag("covariance").then(|| spec.real("n_obs")),
            imputations: spec.count("imputations"),
        }
    }

    pub fn moments(self, factors: usize, exec: Exec) -> Result<Moments> {
        let (values, imputations) = (self.values, self.imputations);
        let source = match self.n_obs {
            Some(n) => Source::Covariance { values, n },
            None => Source::Rows {
                values,
                imputations,
            },
        };
        Moments::estimate(source, factors, exec)
    }
}

fn read_task(args: &Args) -> (Input, Settings, u64) {
    (
        Input::read(args),
        settings(&args.list("settings")),
        args.seed(),
    )
}

fn describe(fit: Fit, scores: Option<faer::Mat<f64>>, scaling: Scaling) -> Value {
    let selection = fit.selection.map(|first| {
        record! {
            nonzero: first.point.nonzero, index: first.point.index,
            added: first.added, dropped: first.dropped,
        }
    });
    let (reliability, common) = (fit.common.reliability(), fit.common);
    record! {
        loadings: fit.loadings, scores: scores, phi: fit.phi,
        pev: fit.point.pev, pev_pca: fit.pev_pca, index: fit.point.index,
        nonzero: fit.point.nonzero, lambda: fit.point.lambda, loss: fit.loss,
        converged: fit.status.converged(), iterations: fit.iterations,
        starts: fit.starts, starts_at_best: fit.starts_at_best,
        variance: fit.variance, communalities: fit.communalities,
        weights: fit.weights, center: scaling.center, scale: scaling.scale,
        common: record! {
            loadings: common.loadings, uniqueness: common.uniqueness, phi: common.phi,
            reliability: reliability, converged: fit.common_status.converged(),
        },
        selection: selection,

    }
}

#[extendr]
fn factor_fit(args: Robj) -> Robj {
    job::start(args, |args| {
        let (input, settings, seed) = read_task(args);
        move |exec| {
            let moments = input.moments(settings.factors, exec)?;
            let fit = fit(&moments, &settings, seed, exec)?;
            // Scoring takes the room that the compressed data leave.
            drop(moments.covariance);
            let scaling = moments.scaling;
            let scores = || {
                score(
                    input.values,
                    &scaling,
                    fit.weights.as_ref(),
                    &fit.common,
                    exec,
                )
            };
            let scores = input.n_obs.is_none().then(scores).transpose()?;
            Ok(describe(fit, scores, scaling))
        }
    })
}

#[extendr]
fn factor_curve(args: Robj) -> Robj {
    job::start(args, |args| {
        let (input, settings, seed) = read_task(args);
        move |exec| {
            let points = curve(
                &input.moments(settings.factors, exec)?,
                &settings,
                seed,
                exec,
            )?;
            let column = |field: fn(&Point) -> f64| points.iter().map(field).collect::<Vec<_>>();
            Ok(record! {
                nonzero: points.iter().map(|point| point.nonzero).collect::<Vec<_>>(),
                lambda: column(|point| point.lambda),
                pev: column(|point| point.pev),
                index: column(|point| point.index),
            })
        }
    })
}

#[extendr]
fn factor_scores(args: Robj) -> Robj {
    job::start(args, |args| {
        let (values, weights) = (args.matrix("values"), args.matrix("weights"));
        let scaling = Scaling {
            center: args.reals("center"),
            scale: args.reals("scale"),
        };
        let model = common(&args.list("common"));
        move |exec| Ok(score(values, &scaling, weights, &model, exec)?.into())
    })
}

extendr_module! {
    mod factor;
    fn factor_fit;
    fn factor_curve;
    fn factor_scores;
}
