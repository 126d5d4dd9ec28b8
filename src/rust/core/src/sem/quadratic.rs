//! The minimum of a quadratic plus a weighted lasso within bounds, by an active-set method.
//!
//! Each pass frees the coordinates that want to move, and factors their curvature once. It then
//! walks toward their joint minimum. A coordinate that reaches a kink or a bound is held there by
//! a projection, which costs two triangular solves and no new factorization.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{ColMut, Mat, MatRef, Par};

use crate::num::simd::{add_scaled, dot};

/// Every pass lowers the quadratic, so stopping early still gives a direction of descent.
const MAX_PASSES: usize = 20;

/// One coordinate's part of the problem: `slope * |x - kink|`, within bounds.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub kink: f64,
    pub slope: f64,
    pub lower: f64,
    pub upper: f64,
}

/// An interval on which a term is linear.
#[derive(Clone, Copy)]
struct Piece {
    from: f64,
    to: f64,
    slope: f64,
}

impl Piece {
    fn contains(&self, x: f64) -> bool {
        self.from < x && x < self.to
    }
}

impl Term {
    fn value(&self, x: f64) -> f64 {
        self.slope * (x - self.kink).abs()
    }

    /// The steepest descent that is open at `x`: zero where the optimality conditions hold.
    pub fn residual(&self, x: f64, gradient: f64) -> f64 {
        let piece = self.piece(x, gradient);
        piece.map_or(0.0, |piece| (gradient + piece.slope).abs())
    }

    /// The piece within which `x` may move. `None` if it rests at a kink or a bound.
    fn piece(&self, x: f64, gradient: f64) -> Option<Piece> {
        let (from, to, slope) = if self.slope == 0.0 {
            (self.lower, self.upper, 0.0)
        } else if x > self.kink || (x == self.kink && gradient < 0.0) {
            (self.lower.max(self.kink), self.upper, self.slope)
        } else {
            (self.lower, self.upper.min(self.kink), -self.slope)
        };
        let rests = (x <= from && gradient + slope >= 0.0) || (x >= to && gradient + slope <= 0.0);
        (!rests).then_some(Piece { from, to, slope })
    }
}

/// The coordinates that are free, and the Cholesky factor of their damped curvature.
pub struct Face {
    pub free: Vec<usize>,
    factor: Mat<f64>,
}

impl Face {
    fn new(free: Vec<usize>, curvature: &Mat<f64>, damping: &[f64]) -> Option<Self> {
        let size = free.len();
        let mut factor = Mat::zeros(size, size);
        for (b, &j) in free.iter().enumerate() {
            let from = curvature.col_as_slice(j);
            let to = &mut factor.col_as_slice_mut(b)[b..];
            (to.iter_mut().zip(&free[b..])).for_each(|(to, &i)| *to = from[i]);
            to[0] += damping[j];
        }
        let params = Default::default();
        let mut memory = MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, params));
        let stack = MemStack::new(&mut memory);
        cholesky_in_place(factor.as_mut(), Default::default(), Par::Seq, stack, params).ok()?;
        Some(Self { free, factor })
    }

    /// Divides `values` by the curvature.
    pub fn solve(&self, values: &mut [f64]) {
        solve_lower_triangular_in_place(self.factor.as_ref(), column(values), Par::Seq);
        solve_upper_triangular_in_place(self.factor.transpose(), column(values), Par::Seq);
    }
}

/// All of the problem but its curvature.
pub struct Quadratic<'a> {
    pub origin: &'a [f64],
    pub gradient: &'a [f64],
    /// Added to the diagonal of the curvature.
    pub damping: &'a [f64],
    pub terms: &'a [Term],
    /// Residuals below these count as zero.
    pub tolerances: &'a [f64],
}

impl Quadratic<'_> {
    /// The minimum, and its face if the whole way there lay on one. `None` if the damped curvature
    /// is not positive definite.
    pub fn minimize(&self, curvature: &Mat<f64>) -> Option<(Vec<f64>, Option<Face>)> {
        let size = self.origin.len();
        let mut x = self.origin.to_vec();
        let mut gradient = self.gradient.to_vec();
        let mut only_face = None;
        for pass in 0..MAX_PASSES {
            let (free, pieces, slopes) = self.open(&x, &gradient);
            let mut moved: Vec<f64> = free.iter().map(|&j| x[j]).collect();
            let face = Face::new(free, curvature, self.damping)?;
            walk(face.factor.as_ref(), slopes, &pieces, &mut moved);

            let mut inside = vec![false; size];
            for ((&j, piece), to) in face.free.iter().zip(&pieces).zip(moved) {
                add_scaled(&mut gradient, to - x[j], curvature.col_as_slice(j));
                gradient[j] += self.damping[j] * (to - x[j]);
                x[j] = to;
                inside[j] = piece.contains(to);
            }
            only_face = (pass == 0 && face.free.iter().all(|&j| inside[j])).then_some(face);
            let rests = |j: usize| self.terms[j].residual(x[j], gradient[j]) <= self.tolerances[j];
            if (0..size).all(|j| inside[j] || rests(j)) {
                break;
            }
        }
        let finite = x.iter().all(|value| value.is_finite());
        finite.then_some((x, only_face))
    }

    /// The Newton step that `solve` gives, if the origin and the step both lie on `face`.
    pub fn step_within(&self, face: &Face, solve: impl FnOnce(&mut [f64])) -> Option<Vec<f64>> {
        let (free, pieces, mut descent) = self.open(self.origin, self.gradient);
        if free != face.free {
            return None;
        }
        solve(&mut descent);
        let mut x = self.origin.to_vec();
        free.iter().zip(descent).for_each(|(&j, part)| x[j] -= part);
        let inside = (free.iter().zip(pieces)).all(|(&j, piece)| piece.contains(x[j]));
        inside.then_some(x)
    }

    /// The change from the origin to `x`, without the curvature's part.
    pub fn gain(&self, x: &[f64]) -> f64 {
        let part = |j: usize| {
            let (term, from) = (&self.terms[j], self.origin[j]);
            self.gradient[j] * (x[j] - from) + (term.value(x[j]) - term.value(from))
        };
        (0..x.len()).map(part).sum()
    }

    /// The coordinates that may move from `x`, with their pieces and their whole slopes.
    fn open(&self, x: &[f64], gradient: &[f64]) -> (Vec<usize>, Vec<Piece>, Vec<f64>) {
        let open = |j: usize| {
            let piece = self.terms[j].piece(x[j], gradient[j])?;
            Some((j, piece, gradient[j] + piece.slope))
        };
        (0..x.len()).filter_map(open).collect()
    }
}

/// Moves `x` to the minimum of the quadratic with Cholesky factor `factor` and gradient `slopes`,
/// holding each coordinate that reaches an end of its piece on the way.
fn walk(factor: MatRef<f64>, slopes: Vec<f64>, pieces: &[Piece], x: &mut [f64]) {
    let size = x.len();
    // In the coordinates where the curvature is the identity, holding is an orthogonal projection.
    let mut remaining = slopes;
    solve_lower_triangular_in_place(factor, column(&mut remaining), Par::Seq);
    let mut held = vec![false; size];
    let mut normals: Vec<Vec<f64>> = Vec::new();
    loop {
        let mut descent = remaining.clone();
        solve_upper_triangular_in_place(factor.transpose(), column(&mut descent), Par::Seq);
        let end = |j: usize| [pieces[j].to, pieces[j].from][usize::from(descent[j] > 0.0)];
        let (mut length, mut blocking) = (1.0, None);
        for j in (0..size).filter(|&j| !held[j] && descent[j] != 0.0) {
            let reach = (x[j] - end(j)) / descent[j];
            if reach < length {
                (length, blocking) = (reach, Some(j));
            }
        }
        for j in (0..size).filter(|&j| !held[j]) {
            x[j] = (x[j] - length * descent[j]).clamp(pieces[j].from, pieces[j].to);
        }
        let Some(j) = blocking else { return };
        (x[j], held[j]) = (end(j), true);

        let mut normal = vec![0.0; size];
        normal[j] = 1.0;
        solve_lower_triangular_in_place(factor.get(j.., j..), column(&mut normal[j..]), Par::Seq);
        for earlier in &normals {
            remove_component(&mut normal, earlier);
        }
        let norm = dot(&normal, &normal).sqrt();
        normal.iter_mut().for_each(|value| *value /= norm);
        remaining
            .iter_mut()
            .for_each(|value| *value *= 1.0 - length);
        remove_component(&mut remaining, &normal);
        normals.push(normal);
    }
}

fn column(values: &mut [f64]) -> faer::MatMut<'_, f64> {
    ColMut::from_slice_mut(values).as_mat_mut()
}

/// Makes `values` orthogonal to the unit vector `direction`.
fn remove_component(values: &mut [f64], direction: &[f64]) {
    add_scaled(values, -dot(values, direction), direction);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::num::dense::gram;
    use crate::rng::{Purpose, normal_matrix, stream};

    #[test]
    fn the_result_meets_the_optimality_conditions() {
        for task in 0..200 {
            let mut rng = stream(1, Purpose::Simulation, task);
            // With fewer than 12 rows the curvature is singular.
            let curvature = gram(normal_matrix(&mut rng, 8 + task % 10, 12).as_ref());
            let draws = normal_matrix(&mut rng, 12, 3);
            let term = |j: usize| Term {
                kink: if j % 2 == 0 { 0.0 } else { 0.2 },
                slope: draws[(j, 0)].abs() * (j % 4) as f64,
                lower: if j % 3 == 0 { -0.1 } else { -50.0 },
                upper: if j % 5 == 0 { 0.1 } else { 50.0 },
            };
            let terms: Vec<Term> = (0..12).map(term).collect();
            let origin: Vec<f64> = (0..12).map(|j| draws[(j, 1)].clamp(-0.1, 0.1)).collect();
            let problem = Quadratic {
                origin: &origin,
                gradient: draws.col_as_slice(2),
                damping: &[1e-6; 12],
                terms: &terms,
                tolerances: &[1e-10; 12],
            };
            let (x, _) = problem.minimize(&curvature).unwrap();
            let step: Vec<f64> = (0..12).map(|j| x[j] - origin[j]).collect();
            for (j, term) in terms.iter().enumerate() {
                let smooth = draws[(j, 2)] + dot(curvature.col_as_slice(j), &step) + 1e-6 * step[j];
                for to in [x[j] - 1e-4, x[j] + 1e-4] {
                    let to = to.clamp(term.lower, term.upper);
                    let change = smooth * (to - x[j]) + term.value(to) - term.value(x[j]);
                    assert!(change > -1e-11, "task {task}, coordinate {j}: {change}");
                }
            }
        }
    }
}
