//! The search for the best optimum: several starts, and then moves near the best ones.

use faer::Mat;
use rand::RngExt;

use super::alternate::{Problem, Solution};
use super::anneal::{anneal, kick};
use super::loadings::Rule;
use super::starts::Starts;
use crate::rng::{Purpose, stream};
use crate::{Exec, Result};

/// The tolerance at which solutions are compared. Only the winner is iterated further.
pub const ROUGH: f64 = 2e-6;
/// Starts within this share of the best merit have reached it.
const SAME: f64 = 1e-4;
/// No one variable can move a factor whose variance is above this, so it needs no annealing.
const STEADY: f64 = 100.0;

#[derive(Clone)]
pub struct Found {
    pub best: Solution,
    pub starts: usize,
    pub at_best: usize,
}

/// The approximate cost of one iteration, in multiplications.
pub fn iteration_cost(problem: Problem) -> usize {
    let (sample, factors) = (problem.sample, problem.settings.factors);
    let by_rows = !problem.orthogonal && matches!(problem.rule, Rule::Tuned | Rule::Total(_));
    let choosing = if by_rows { 400 } else { 40 };
    sample.items() * factors * (sample.depth() + 4 * factors + choosing) + 20 * factors.pow(3)
}

struct Search<'a> {
    problem: Problem<'a>,
    starts: &'a Starts,
    cost: usize,
    tolerance: f64,
    anneals: bool,
    exec: Exec<'a>,
}

/// The best of the `given` starts and those of `starts`, fully converged.
pub fn search(problem: Problem, starts: &Starts, given: &[Mat<f64>], exec: Exec) -> Result<Found> {
    let settings = problem.settings;
    if let Some(start) = &settings.start {
        let best = problem
            .solver(exec)
            .run(start.clone(), settings.tolerance)?;
        return Ok(Found {
            best,
            starts: 1,
            at_best: 1,
        });
    }
    let explores = settings.starts != Some(1) && !matches!(problem.rule, Rule::Shrink(_));
    let search = Search {
        problem,
        starts,
        cost: iteration_cost(problem),
        tolerance: ROUGH.max(settings.tolerance),
        anneals: explores
            && starts
                .varimax
                .col_iter()
                .any(|p| p.squared_norm_l2() < STEADY),
        exec,
    };
    let (mut leaders, values) = search.run_starts(given)?;
    let agreed = agree(&values);
    if search.anneals || (explores && !agreed) {
        leaders = search.run_chains(leaders, agreed)?;
    }
    let rough = leaders.swap_remove(0);
    let at_best = reached(&values, standing(&rough)).max(1);
    let mut best = problem
        .solver(exec)
        .run(rough.loadings, settings.tolerance)?;
    best.iterations += rough.iterations;
    best.converged &= rough.converged;
    Ok(Found {
        best,
        starts: values.len(),
        at_best,
    })
}

fn reached(values: &[f64], top: f64) -> usize {
    values
        .iter()
        .filter(|&&value| value >= top - SAME * top.abs())
        .count()
}

/// Whether most starts have reached the best value among them.
fn agree(values: &[f64]) -> bool {
    2 * reached(values, values.iter().copied().fold(f64::MIN, f64::max)) > values.len()
}

/// The merit by which solutions compete. Correlated factors can gain a little by closing in on each
/// other, with huge loadings that cancel; such a solution comes after every sound one.
fn standing(solution: &Solution) -> f64 {
    let sound = solution.loadings.squared_norm_l2() <= 5.0 * solution.merit.explained;
    solution.merit.value * if sound { 1.0 } else { 1e-3 }
}

fn best_first(solutions: &mut [Solution]) {
    solutions.sort_by(|a, b| standing(b).total_cmp(&standing(a)));
}

impl Search<'_> {
    /// Runs rounds of starts until they agree. Returns the two best distinct solutions, and the
    /// merit that each start reached.
    fn run_starts(&self, given: &[Mat<f64>]) -> Result<(Vec<Solution>, Vec<f64>)> {
        let (problem, exec) = (self.problem, self.exec);
        let cheap = self.cost < 2_000_000 && !matches!(problem.rule, Rule::Shrink(_));
        let round = if cheap { 8 } else { 4 };
        let most = problem.settings.starts.unwrap_or(3 * round);

        let (mut leaders, mut values) = (Vec::<Solution>::new(), Vec::new());
        exec.plan(most);
        while values.len() < most {
            let record = leaders
                .get(1)
                .map_or(f64::MIN, |second| standing(second) * (1.0 - SAME));
            let solutions = exec.map(values.len()..most.min(values.len() + round), |index| {
                let mut solver = problem.solver(exec);
                let mut start = match given.get(index) {
                    Some(start) => start.clone(),
                    None => {
                        self.starts
                            .get(problem, index - given.len(), self.starts.seed, exec)?
                    }
                };
                if self.anneals {
                    let mut rng = stream(self.starts.seed, Purpose::Starts, (1 << 32) + index);
                    anneal(&mut solver, &mut start, 8, &mut rng)?;
                }
                let record = if self.anneals { record } else { f64::MIN };
                let solution = solver.run_to_beat(start, self.tolerance, record);
                exec.advance(1);
                solution
            })?;
            values.extend(solutions.iter().map(standing));
            leaders.extend(solutions);
            best_first(&mut leaders);
            leaders.dedup_by(|next, kept| standing(next) >= standing(kept) * (1.0 - SAME));
            leaders.truncate(2);
            if problem.settings.starts.is_none() && agree(&values) {
                break;
            }
        }
        exec.advance(most - values.len());
        Ok((leaders, values))
    }

    /// Two chains disturb the leading solutions and reconverge, until neither finds more.
    fn run_chains(&self, mut leaders: Vec<Solution>, agreed: bool) -> Result<Vec<Solution>> {
        let moves = (20_000_000 / self.cost).clamp(2, 20);
        let patience = if !self.anneals || moves < 10 {
            1
        } else if agreed {
            2
        } else {
            4
        };
        let mut idle = 0;
        for round in 1..=5 * patience {
            self.exec.plan(1);
            // The runner-up has two rounds to overtake.
            leaders.truncate(if round <= 2 { 2 } else { 1 });
            leaders.resize(2, leaders[0].clone());
            let before = leaders[0].merit.value;
            leaders = self
                .exec
                .map(leaders.into_iter().enumerate(), |(chain, leader)| {
                    self.run_chain(leader, moves, (round << 24) + chain)
                })?;
            self.exec.advance(1);
            best_first(&mut leaders);
            idle = if leaders[0].merit.value < before * (1.0 + SAME / 2.0) {
                idle + 1
            } else {
                0
            };
            if idle >= patience {
                break;
            }
        }
        Ok(leaders)
    }

    fn run_chain(&self, mut best: Solution, moves: usize, task: usize) -> Result<Solution> {
        let mut rng = stream(self.starts.seed, Purpose::Starts, task);
        let mut solver = self.problem.solver(self.exec);
        let mut record = standing(&best) * (1.0 + 1e-9);
        for _ in 0..moves {
            let mut start = best.loadings.clone();
            let far = !self.anneals || rng.random_bool(0.65);
            if far {
                kick(&mut start, &mut rng);
            }
            if self.anneals {
                let steps = rng.random_range(usize::from(!far)..=5);
                anneal(&mut solver, &mut start, steps, &mut rng)?;
            }
            let trial = solver.run_to_beat(start, self.tolerance, record)?;
            if trial.merit.value > record && standing(&trial) > record {
                (record, best) = (standing(&trial) * (1.0 + 1e-9), trial);
            }
        }
        Ok(best)
    }
}
