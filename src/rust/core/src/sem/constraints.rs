//! Linear equalities, and the demand that `S` be positive semidefinite, by the method of
//! multipliers. They add a smooth term to the augmented Lagrangian, which is zero for a model that
//! has no equalities and a proper solution.

use faer::{Mat, Side};

use super::model::{Cell, Equality, Kind, Model};
use crate::num::dense::Eigen;
use crate::num::square::Square;

/// Variances count slightly less than they are, so that a block at the boundary is still definite.
const DIAGONAL: f64 = 1.0 - 1e-6;
/// A curved boundary takes this share of rho, or steps along it become short.
const SOFTER: f64 = 0.02;
/// Far above the standardized information, so that each round gains several digits.
const FIRST_RHO: f64 = 1e4;

pub struct Constraints {
    /// Scaled so that a residual is in standardized units.
    equalities: Vec<Equality>,
    blocks: Vec<Block>,
}

/// Variables that are joined by covariances.
struct Block {
    size: usize,
    /// The cells, numbered within the lower triangle of the block, and what standardizes each.
    cells: Vec<(Cell, f64)>,
}

#[derive(Clone, Debug)]
pub struct Multipliers {
    /// The weight of the squared violations.
    pub rho: f64,
    equalities: Vec<f64>,
    /// `None` while a block is inside its boundary.
    blocks: Vec<Option<Mat<f64>>>,
}

impl Multipliers {
    pub fn at_boundary(&self) -> bool {
        self.blocks.iter().any(Option::is_some)
    }
}

/// The constraints' term of the augmented Lagrangian at one point.
pub struct Augmentation {
    pub value: f64,
    /// How far the point is from meeting the constraints, in standardized units.
    pub violation: f64,
    /// The multipliers to go on with. They also give the gradient.
    pub next: Multipliers,
    /// The eigendecomposition of each block that is at its boundary.
    active: Vec<Option<Eigen>>,
}

impl Constraints {
    pub fn new(model: &Model, deviations: &[f64], units: &[f64]) -> Self {
        let standardize = |equality: &Equality| {
            let sizes = equality.terms.iter().map(|&(j, c)| c.abs() * units[j]);
            let size = sizes.fold(f64::MIN_POSITIVE, f64::max);
            Equality {
                terms: equality.terms.iter().map(|&(j, c)| (j, c / size)).collect(),
                constant: equality.constant / size,
            }
        };
        // Without latent variables, S is definite whenever Sigma is.
        let checked = (model.groups.iter()).filter(|_| model.proper && model.latent > 0);
        Self {
            equalities: model.equalities.iter().map(standardize).collect(),
            blocks: checked
                .flat_map(|cells| blocks(cells, deviations))
                .collect(),
        }
    }

    /// The number of independent equalities among the parameters that have a slot.
    pub fn rank(&self, slots: &[Option<usize>], units: &[f64]) -> usize {
        let mut coefficients = Mat::<f64>::zeros(slots.len(), self.equalities.len());
        for (k, equality) in self.equalities.iter().enumerate() {
            for &(j, c) in equality.terms.iter().filter(|(j, _)| slots[*j].is_some()) {
                coefficients[(j, k)] += c * units[j];
            }
        }
        let (basis, _) =
            Square::product(coefficients.transpose(), coefficients.as_ref()).whitener();
        (0..basis.size).filter(|&k| basis[(k, k)] > 0.0).count()
    }

    pub fn relaxed(&self) -> Multipliers {
        Multipliers {
            rho: FIRST_RHO,
            equalities: vec![0.0; self.equalities.len()],
            blocks: vec![None; self.blocks.len()],
        }
    }

    /// `None` where the numbers overflow.
    pub fn augment(&self, theta: &[f64], multipliers: &Multipliers) -> Option<Augmentation> {
        let mut next = multipliers.clone();
        let (mut value, mut violation) = (0.0, 0.0_f64);
        for (equality, multiplier) in self.equalities.iter().zip(&mut next.equalities) {
            let residual = equality.residual(theta);
            value += residual * (*multiplier + 0.5 * multipliers.rho * residual);
            violation = violation.max(residual.abs());
            *multiplier += multipliers.rho * residual;
        }
        let rho = SOFTER * multipliers.rho;
        let mut active = Vec::with_capacity(self.blocks.len());
        for (block, multiplier) in self.blocks.iter().zip(&mut next.blocks) {
            let old = (multiplier.take()).unwrap_or_else(|| Mat::zeros(block.size, block.size));
            let mut shifted = old.clone();
            for (cell, scale) in &block.cells {
                shifted[(cell.row, cell.column)] += rho * scale * cell.value(theta);
            }
            let eigen = match shifted.llt(Side::Lower) {
                Ok(_) => None,
                Err(_) => Some(Eigen::new(shifted.as_ref()).ok()?),
            };
            let eigen = eigen.filter(|x| x.values[block.size - 1] < 0.0);
            *multiplier = eigen.as_ref().map(|x| x.map(|value| value.min(0.0)));
            let squares = multiplier.as_ref().map_or(0.0, Mat::squared_norm_l2);
            value += (squares - old.squared_norm_l2()) / (2.0 * rho);
            let change =
                (multiplier.as_ref()).map_or(old.norm_max(), |new| (new - &old).norm_max());
            violation = violation.max(change / rho);
            active.push(eigen);
        }
        Some(Augmentation {
            value,
            violation,
            next,
            active,
        })
    }

    pub fn add_gradient(&self, at: &Augmentation, gradient: &mut [f64]) {
        for (equality, multiplier) in self.equalities.iter().zip(&at.next.equalities) {
            (equality.terms.iter()).for_each(|&(j, c)| gradient[j] += multiplier * c);
        }
        for (block, multiplier) in self.blocks.iter().zip(&at.next.blocks) {
            if let Some(multiplier) = multiplier {
                let terms = block.derivatives(|i, j| multiplier[(i, j)]);
                terms.for_each(|(j, slope)| gradient[j] += slope);
            }
        }
    }

    /// Adds the second derivatives. `slots` gives a parameter's row in `out`, if it has one.
    pub fn add_curvature(&self, at: &Augmentation, slots: &[Option<usize>], out: &mut Mat<f64>) {
        let rho = at.next.rho;
        self.add_equalities(rho, slots, out);
        for (block, eigen) in self.blocks.iter().zip(&at.active) {
            let Some(Eigen { values, vectors }) = eigen else {
                continue;
            };
            // The derivative of a matrix's negative part, by divided differences of its eigenvalues.
            for a in (0..block.size).filter(|&a| values[a] < 0.0) {
                for b in 0..=a {
                    let divided = values[a] / (values[a] - values[b].max(0.0));
                    let weight = SOFTER * rho * divided * if a == b { 1.0 } else { 2.0 };
                    let outer = |i, j| vectors[(i, a)] * vectors[(j, b)];
                    let terms: Vec<_> = block.derivatives(outer).collect();
                    add_outer(&terms, weight, slots, out);
                }
            }
        }
    }

    /// Adds `weight C'C`, where `C` holds the equalities' coefficients.
    pub fn add_equalities(&self, weight: f64, slots: &[Option<usize>], out: &mut Mat<f64>) {
        for equality in &self.equalities {
            add_outer(&equality.terms, weight, slots, out);
        }
    }
}

impl Block {
    /// The derivatives of the block's inner product with `matrix`, by parameter.
    fn derivatives(
        &self,
        matrix: impl Fn(usize, usize) -> f64,
    ) -> impl Iterator<Item = (usize, f64)> {
        self.cells.iter().filter_map(move |(cell, scale)| {
            let (i, j) = (cell.row, cell.column);
            let mirrored = if i == j { 0.0 } else { matrix(j, i) };
            Some((cell.parameter?, scale * (matrix(i, j) + mirrored)))
        })
    }
}

fn add_outer(terms: &[(usize, f64)], weight: f64, slots: &[Option<usize>], out: &mut Mat<f64>) {
    let placed = || terms.iter().filter_map(|&(j, c)| Some((slots[j]?, c)));
    for (j, right) in placed() {
        placed().for_each(|(i, left)| out[(i, j)] += weight * left * right);
    }
}

/// The sets of variables that are joined by covariances, and that have a free cell. A variable
/// whose variance is fixed at zero joins none.
fn blocks(cells: &[Cell], deviations: &[f64]) -> Vec<Block> {
    let mut label = vec![None; deviations.len()];
    for cell in cells.iter().filter(|cell| cell.is_variance()) {
        label[cell.row] = Some(cell.row);
    }
    let covariances = cells.iter().filter(|cell| cell.kind == Kind::Covariance);
    for cell in covariances.clone() {
        let (kept, dropped) = (label[cell.row], label[cell.column]);
        if kept.is_some() && dropped.is_some() && kept != dropped {
            let joined = label.iter_mut().filter(|x| **x == dropped);
            joined.for_each(|x| *x = kept);
        }
    }
    let block = |name: usize| {
        let members: Vec<usize> = (0..label.len())
            .filter(|&j| label[j] == Some(name))
            .collect();
        let size = Some(members.len()).filter(|&size| size > 1)?;
        let renumber = |cell: &Cell| {
            let i = members.binary_search(&cell.row).ok()?;
            let j = members.binary_search(&cell.column).ok()?;
            let mut renumbered = *cell;
            (renumbered.row, renumbered.column) = (i.max(j), i.min(j));
            let share = if i == j { DIAGONAL } else { 1.0 };
            let scale = share / (deviations[cell.row] * deviations[cell.column]);
            Some((renumbered, scale))
        };
        let cells: Vec<(Cell, f64)> = covariances.clone().filter_map(renumber).collect();
        let free = cells.iter().any(|(cell, _)| cell.parameter.is_some());
        free.then_some(Block { size, cells })
    };
    (0..label.len()).filter_map(block).collect()
}
