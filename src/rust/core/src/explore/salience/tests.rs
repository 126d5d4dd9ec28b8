//! A row's posterior, against a sum over every set of salient loadings.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat};

use super::prior::Prior;
use super::row::Row;
use crate::num::lanes::Lanes;
use crate::rng::{Purpose, normal_matrix, stream};

/// The log marginal likelihood and the posterior mean, for loadings that are N(centre, variance).
fn integrate(
    h: &Col<f64>,
    l: &Mat<f64>,
    centre: &Col<f64>,
    variance: &Col<f64>,
) -> (f64, Col<f64>) {
    let size = h.nrows();
    let mix = Mat::<f64>::identity(size, size) + variance.as_diagonal() * l;
    let left = h - l * centre;
    let moved = mix.partial_piv_lu().inverse() * (variance.as_diagonal() * &left);
    let at_centre = centre.transpose() * (h - 0.5 * (l * centre));
    let log_weight = at_centre + 0.5 * (left.transpose() * &moved) - 0.5 * mix.determinant().ln();
    (log_weight, centre + moved)
}

/// The evidence, the means and the probabilities. `select` are the loadings that may be salient,
/// and `free` is one that the user frees.
fn enumerate(
    (h, l): (&Col<f64>, &Mat<f64>),
    select: &[usize],
    free: Option<usize>,
    prior: &Prior,
) -> (f64, Col<f64>, Col<f64>) {
    let size = h.nrows();
    let mut variance = Col::<f64>::zeros(size);
    select.iter().for_each(|&q| variance[q] = prior.small);
    free.iter().for_each(|&q| variance[q] = 4.0);
    // Every order in which loadings can be added, with the chance of getting there.
    let mut open = vec![(Vec::from_iter(free), Col::zeros(size), variance, 1.0)];
    let (mut total, mut means, mut probability) =
        (0.0, Col::<f64>::zeros(size), Col::<f64>::zeros(size));
    while let Some((chosen, centre, variance, chance)) = open.pop() {
        let left = Vec::from_iter(select.iter().filter(|q| !chosen.contains(q)));
        let more = if left.is_empty() {
            0.0
        } else {
            prior.more[chosen.len().min(2)]
        };
        let (log_weight, mean) = integrate(h, l, &centre, &variance);
        let weight = chance * (1.0 - more) * log_weight.exp();
        total += weight;
        means += weight * mean;
        chosen.iter().for_each(|&q| probability[q] += weight);
        let slab = if chosen.is_empty() {
            prior.main
        } else {
            prior.cross()
        };
        for (&q, sign) in left.iter().flat_map(|&q| [(q, -1.0), (q, 1.0)]) {
            let (mut centre, mut variance) = (centre.clone(), variance.clone());
            centre[q] = sign * slab.mean;
            variance[q] += slab.variance;
            let chance = chance * more / (2 * left.len()) as f64;
            open.push(([&chosen[..], &[q]].concat(), centre, variance, chance));
        }
    }
    (total.ln(), means / total, probability / total)
}

#[test]
fn the_plausible_sets_give_the_posterior_of_all_sets() {
    let truths = [
        [0.0, 0.0, 0.0, 0.0],
        [0.7, 0.0, 0.0, 0.0],
        [0.0, -0.6, 0.2, 0.0],
        [0.45, 0.0, 0.0, -0.45],
        [0.3, 0.7, -0.4, 0.0],
    ];
    for (case, truth) in truths.iter().cycle().take(30).enumerate() {
        let (select, free) = [(&[0, 1, 2, 3][..], None), (&[0, 2], Some(1))][case / 15];
        let prior = Prior::new([0.001, 0.05, 0.1][case % 3]);
        let mut rng = stream(1, Purpose::Simulation, case);
        let x =
            normal_matrix(&mut rng, 200, 4) * Mat::from_fn(4, 4, |q, t| 0.1 + f64::from(q == t));
        let y = &x * Col::from_fn(4, |q| truth[q]) + normal_matrix(&mut rng, 200, 1).col(0);
        let (h, l) = (x.transpose() * y, x.transpose() * &x);

        let mut row = Row::new(4);
        for q in 0..4 {
            row.set.h[q] = h[q].into();
            (0..4).for_each(|t| row.set.l[4 * q + t] = l[(t, q)].into());
            row.select[q] = f64::from(select.contains(&q)).into();
            row.free[q] = f64::from(free == Some(q)).into();
        }
        row.weigh(&prior);
        let (evidence, means, probability) = enumerate((&h, &l), select, free, &prior);
        // The sets that are passed over hold a tenth of the weight at most.
        let is_near = |found: Lanes, exact: f64, gap: f64| (found.0[0] - exact).abs() < gap;
        assert!(is_near(row.sums.tally.evidence, evidence, 0.15), "{case}");
        for q in 0..4 {
            let mean = row.sums.salient[q] + row.select[q] * row.sums.pull[q] * prior.small;
            assert!(is_near(mean, means[q], 0.01), "{case}");
            assert!(
                is_near(row.sums.probability[q], probability[q], 0.03),
                "{case}"
            );
        }
    }
}
