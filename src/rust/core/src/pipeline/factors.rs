//! The whole factor fit, and stage 2, repeated in resamples.

use faer::{Mat, MatRef};
use rand::RngExt;

use super::Resamples;
use super::population::Population;
use crate::common::PhiStructure;
use crate::common::bartlett::Scores;
use crate::common::predict::score;
use crate::data::Source;
use crate::data::resample::Scheme;
use crate::explore::{Settings, fit};
use crate::moments::Moments;
use crate::num::align::align;
use crate::rng::Rng;
use crate::stage2::{self, Design};
use crate::{Error, Exec, Result};

pub struct Bootstrap<'a> {
    /// The resamples take its imputations in turn.
    pub source: Source<'a>,
    /// `None` draws normal data.
    pub scheme: Option<Scheme>,
    pub settings: Settings,
    /// The loadings to which each resample's factors are matched.
    pub target: MatRef<'a, f64>,
    /// Whether those are least-squares loadings, whatever the method.
    pub least_squares: bool,
    pub design: Option<Design<'a>>,
    pub correct: bool,
}

pub struct Draw {
    /// The positions of the nonzero loadings, column by column, and their values.
    pub cells: Vec<usize>,
    pub loadings: Vec<f64>,
    pub congruence: Vec<f64>,
    /// Of the factors, or without the correction, of their scores.
    pub phi: Mat<f64>,
    pub paths: Option<Vec<f64>>,
}

impl Bootstrap<'_> {
    pub fn run(&self, resamples: &Resamples, exec: Exec) -> Result<Vec<Option<Draw>>> {
        let others = self.design.as_ref().map(|design| design.multipliers);
        let (scheme, factors) = (self.scheme.clone(), self.settings.factors);
        let populations = Population::all(self.source, others, scheme, factors, exec)?;
        resamples.run(exec, |number, rng, exec| {
            let data = populations[number % populations.len()].draw(number, rng);
            self.refit(data.as_ref(), rng, exec)
        })
    }

    fn refit(&self, data: MatRef<f64>, rng: &mut Rng, exec: Exec) -> Result<Draw> {
        let (items, multipliers) = data.split_at_col(self.target.nrows());
        let moments = Moments::of_rows(items, self.settings.factors, exec)?;
        let mut fit = fit(&moments, &self.settings, rng.random(), exec)?;
        if !fit.status.converged() {
            return Err(Error::Estimation("The fit did not converge.".into()));
        }
        let loadings = if self.least_squares {
            fit.loadings.clone()
        } else {
            fit.reported()
        };
        let alignment = align(loadings.as_ref(), self.target);
        let loadings = alignment.columns(loadings.as_ref());
        fit.rearrange(&alignment);

        let design = (self.design.clone()).map(|design| Design {
            multipliers,
            ..design
        });
        let (scaling, mut model) = (&moments.scaling, fit.common);
        let (phi, paths) = if self.correct {
            let phi = model.phi.clone();
            let paths = design.map(|design| {
                if model.phi_structure != PhiStructure::Free || model.small.is_some() {
                    (model, _) = stage2::measure(&moments, model, exec)?;
                }
                stage2::corrected(&Scores::new(items, scaling, &model)?, &design, exec)
            });
            (phi, paths)
        } else {
            let scores = score(items, scaling, fit.weights.as_ref(), &model, exec)?;
            let phi = Moments::pearson(scores.as_ref(), exec)?.covariance.matrix();
            (
                phi,
                design.map(|design| stage2::uncorrected(scores.as_ref(), &design, exec)),
            )
        };
        let all = loadings.col_iter().flat_map(|x| x.iter().copied());
        let (cells, loadings) = all.enumerate().filter(|&(_, value)| value != 0.0).unzip();
        Ok(Draw {
            cells,
            loadings,
            congruence: alignment.congruence,
            phi,
            paths: paths.transpose()?,
        })
    }
}
