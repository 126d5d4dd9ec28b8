//! Starting values. Each latent variable is stood in for by a composite of its indicators, which
//! gives its loadings their signs and sizes.

use faer::Mat;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::model::{Cell, Kind, Model, fixed_variance, loadings};
use super::objective::Objective;
use crate::moments::cases::Cases;
use crate::num::dense::SINGULAR;
use crate::num::simd::{add_scaled, dot};
use crate::rng::Rng;

/// The variances double up to this many times, from at least `LEAST_VARIANCE` of their unit.
const DOUBLINGS: usize = 12;
const LEAST_VARIANCE: f64 = 0.1;
/// The standard deviation of a random start's standardized paths: that of a middling loading.
const SPREAD: f64 = 0.4;
/// A composite holds its indicators' errors too, so their loadings are this share of its own.
const DEFLATION: f64 = 0.8;
/// Standardized unique variances and markers' loadings start at least this far from zero.
const LEAST_UNIQUE: f64 = 0.3;
const LEAST_MARKER: f64 = 0.2;

/// A point inside the bounds with definite covariance matrices, if one can be found.
/// `adjust` may change the point first.
pub fn start(objective: &Objective, adjust: impl FnOnce(&mut [f64])) -> Option<Vec<f64>> {
    let model = objective.model;
    let mut theta = vec![0.0; model.parameters.len()];
    // Where groups share a parameter, the first group's value stands.
    for (cells, group) in model.groups.iter().zip(&objective.sample.groups).rev() {
        Composites::new(objective, group).write(model, cells, &mut theta);
    }
    let cells = model.cells().filter(|cell| !model.is_intercept(cell));
    for j in cells.filter_map(|cell| cell.parameter) {
        if !model.parameters[j].start.is_nan() {
            theta[j] = model.parameters[j].start;
        }
    }
    adjust(&mut theta);
    for _ in 0..DOUBLINGS {
        for (value, parameter) in theta.iter_mut().zip(&model.parameters) {
            *value = parameter.clamp(*value);
        }
        if objective.evaluate(&theta).is_some() {
            return Some(theta);
        }
        for j in model.variances() {
            theta[j] = (2.0 * theta[j]).max(LEAST_VARIANCE * objective.units[j]);
        }
    }
    None
}

/// A start whose paths have been disturbed at random.
pub fn random_start(objective: &Objective, rng: &mut Rng) -> Option<Vec<f64>> {
    start(objective, |theta| {
        let paths = objective.model.groups[0].iter().filter(|x| x.is_path());
        for j in paths.filter_map(|cell| cell.parameter) {
            theta[j] += SPREAD * objective.units[j] * rng.sample::<f64, _>(StandardNormal);
        }
    })
}

struct Composites {
    /// Correlations among the observed variables and the composites made so far.
    correlations: Mat<f64>,
    deviations: Vec<f64>,
    /// The share of each variable's variance that the loadings explain.
    explained: Vec<f64>,
    /// Each composite, with the variables of which it was made.
    made: Vec<(usize, Vec<usize>)>,
}

impl Composites {
    fn new(objective: &Objective, group: &Cases) -> Self {
        let (observed, variables) = (objective.model.observed, objective.model.variables());
        let mut correlations = Mat::identity(variables, variables);
        (correlations.get_mut(..observed, ..observed)).copy_from(group.correlations());
        let mut deviations = objective.deviations.clone();
        (0..observed).for_each(|j| deviations[j] = group.variances[j].sqrt());
        Self {
            correlations,
            deviations,
            explained: vec![0.0; variables],
            made: Vec::new(),
        }
    }

    fn write(mut self, model: &Model, cells: &[Cell], theta: &mut [f64]) {
        let mut waiting: Vec<usize> = (model.observed..model.variables()).collect();
        while !waiting.is_empty() {
            let ready =
                |&factor: &usize| loadings(cells, factor).all(|c| !waiting.contains(&c.row));
            let factor = waiting.remove(waiting.iter().position(ready).unwrap_or(0));
            self.add_factor(model, cells, factor, theta);
        }
        for cell in cells.iter().filter(|cell| cell.kind == Kind::Covariance) {
            if let Some(j) = cell.parameter.filter(|_| cell.is_variance()) {
                let unexplained = (1.0 - self.explained[cell.row]).max(LEAST_UNIQUE);
                theta[j] = unexplained * self.deviations[cell.row].powi(2);
            }
        }
    }

    fn add_factor(&mut self, model: &Model, cells: &[Cell], factor: usize, theta: &mut [f64]) {
        let mut used: Vec<&Cell> = loadings(cells, factor).collect();
        // Unpenalized indicators come first, and stand alone when there are two.
        used.sort_by_key(|cell| model.penalizes(cell));
        let anchors = used.iter().filter(|cell| !model.penalizes(cell)).count();
        if anchors >= 2 {
            used.truncate(anchors);
        }
        if used.is_empty() {
            return;
        }
        let marker = used.iter().position(|cell| cell.parameter.is_none());
        let rows: Vec<usize> = used.iter().map(|cell| cell.row).collect();
        let mut standardized = self.add_composite(factor, &rows, anchors == 1);
        let lead = marker.unwrap_or(0);
        if anchors > 0 && standardized[lead] * marker.map_or(1.0, |at| used[at].fixed) < 0.0 {
            standardized.iter_mut().for_each(|value| *value = -*value);
            for j in (0..model.variables()).filter(|&j| j != factor) {
                self.correlations[(j, factor)] *= -1.0;
                self.correlations[(factor, j)] *= -1.0;
            }
        }
        if marker.is_some() && fixed_variance(cells, factor).is_none() {
            let size = standardized[lead].abs().max(LEAST_MARKER) * self.deviations[rows[lead]];
            self.deviations[factor] = size / used[lead].fixed.abs();
        }
        for (cell, value) in used.iter().zip(standardized) {
            self.explained[cell.row] += value * value;
            if let Some(j) = cell.parameter {
                theta[j] = value * self.deviations[cell.row] / self.deviations[factor];
            }
        }
    }

    /// Makes the composite of `rows`, and returns their standardized loadings on it. Factors with
    /// the same rows must differ, so earlier ones are partialled out.
    fn add_composite(&mut self, factor: usize, rows: &[usize], led_by_first: bool) -> Vec<f64> {
        let mut sorted = rows.to_vec();
        sorted.sort_unstable();
        let mut partial = self.correlations.clone();
        for (earlier, _) in self.made.iter().filter(|(_, rows)| *rows == sorted) {
            let taken = self.correlations.col_as_slice(*earlier);
            for (j, share) in taken.iter().enumerate() {
                add_scaled(partial.col_as_slice_mut(j), -share, taken);
            }
        }
        let within = |of: &[f64]| -> Vec<f64> { rows.iter().map(|&i| of[i]).collect() };
        let strength = |row: usize| {
            let column = within(partial.col_as_slice(row));
            dot(&column, &column)
        };
        let strongest = rows
            .iter()
            .max_by(|&&a, &&b| strength(a).total_cmp(&strength(b)));
        let seed = *strongest.filter(|_| !led_by_first).unwrap_or(&rows[0]);
        // Few steps of the power method keep the composite near one cluster of indicators.
        let mut structure = partial.col_as_slice(seed).to_vec();
        for _ in 0..2 {
            let weights: Vec<f64> = within(&structure).iter().map(|r| r * r.abs()).collect();
            structure.fill(0.0);
            for (&row, &weight) in rows.iter().zip(&weights) {
                add_scaled(&mut structure, weight, partial.col_as_slice(row));
            }
            let deviation = dot(&weights, &within(&structure)).max(SINGULAR).sqrt();
            structure.iter_mut().for_each(|value| *value /= deviation);
        }
        structure[factor] = 1.0;
        for (j, &value) in structure.iter().enumerate() {
            self.correlations[(j, factor)] = value;
            self.correlations[(factor, j)] = value;
        }
        self.made.push((factor, sorted));
        rows.iter().map(|&i| DEFLATION * structure[i]).collect()
    }
}
