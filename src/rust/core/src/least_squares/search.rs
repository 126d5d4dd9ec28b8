//! The search for the best optimum: several starts, and then moves near the best ones.

use faer::Mat;
use rand::RngExt;

use super::alternate::Solution;
use super::anneal::{anneal, kick};
use super::budget::Budget;
use super::problem::{Problem, Rule};
use super::starts::Starts;
use crate::rng::{Purpose, stream};
use crate::{Exec, Result};

/// Starts within this share of the best objective have reached it.
pub(super) const SAME: f64 = 1e-4;
/// No one variable can move a factor whose variance is above this, so it needs no annealing.
const STEADY: f64 = 100.0;
/// Sound loadings have a sum of squares near the explained variance, and never this many times it.
const CANCELLING: f64 = 5.0;
/// The share of a chain's moves that begin with a kick.
const KICKS: f64 = 0.65;
/// A move must beat the record by more than rounding error.
const BEATS: f64 = 1.0 + 1e-9;

#[derive(Clone)]
pub struct Found {
    pub best: Solution,
    /// The number of starts, and of those that reached the best.
    pub starts: (usize, usize),
    /// The LASSO's threshold, if one chose the pattern.
    pub threshold: Option<f64>,
}

struct Search<'a> {
    problem: Problem<'a>,
    starts: &'a Starts,
    counted: bool,
    anneals: bool,
    exec: Exec<'a>,
}

/// The best of the `given` start and those of `starts`, fully converged.
pub fn search(
    problem: Problem,
    starts: &Starts,
    given: Option<&Mat<f64>>,
    exec: Exec,
) -> Result<Found> {
    let budget = problem.budget;
    let finish = |start| problem.solver(exec).run(start, budget.tolerance);
    let found = |best, starts| Found {
        best,
        starts,
        threshold: None,
    };
    if let Some(start) = &budget.start {
        return Ok(found(finish(start.clone())?, (1, 1)));
    }
    let counted = !matches!(problem.rule, Rule::Shrink(_));
    let explores = counted && budget.starts != Some(1);
    let anneals = explores && (starts.varimax.col_iter()).any(|p| p.squared_norm_l2() < STEADY);
    let search = Search {
        problem,
        starts,
        counted,
        anneals,
        exec,
    };
    let (mut leaders, values) = search.run_starts(given)?;
    let agreed = agree(&values);
    if anneals || (explores && !agreed) {
        leaders = search.run_chains(leaders, agreed)?;
    }
    let rough = leaders.swap_remove(0);
    let at_best = reached(&values, standing(&rough)).max(1);
    let mut best = finish(rough.loadings)?;
    best.iterations += rough.iterations;
    best.status = best.status.max(rough.status);
    Ok(found(best, (values.len(), at_best)))
}

fn reached(values: &[f64], top: f64) -> usize {
    let least = top - SAME * top.abs();
    values.iter().filter(|&&value| value >= least).count()
}

/// Whether most starts have reached the best value among them.
fn agree(values: &[f64]) -> bool {
    2 * reached(values, values.iter().copied().fold(f64::MIN, f64::max)) > values.len()
}

/// The value by which solutions compete. Correlated factors can gain a little by closing in on each
/// other, with huge loadings that cancel; such a solution comes after every sound one.
fn standing(solution: &Solution) -> f64 {
    let sound = solution.loadings.squared_norm_l2() <= CANCELLING * solution.objective.explained;
    solution.objective.value * if sound { 1.0 } else { 1e-3 }
}

fn best_first(solutions: &mut [Solution]) {
    solutions.sort_by(|a, b| standing(b).total_cmp(&standing(a)));
}

impl Search<'_> {
    /// Runs rounds of starts until they agree. Returns the two best distinct solutions, and the
    /// objective that each start reached.
    fn run_starts(&self, given: Option<&Mat<f64>>) -> Result<(Vec<Solution>, Vec<f64>)> {
        let (problem, exec) = (self.problem, self.exec);
        let (round, most) = problem.budget.rounds(problem.cost(), self.counted);
        let seed = self.starts.seed;
        let (mut leaders, mut values) = (Vec::<Solution>::new(), Vec::new());
        exec.plan(most);
        while values.len() < most {
            let second = leaders.get(1).filter(|_| self.anneals);
            let record = second.map_or(f64::MIN, |second| standing(second) * (1.0 - SAME));
            let solutions = exec.map(values.len()..most.min(values.len() + round), |index| {
                let mut solver = problem.solver(exec);
                let mut start = match given.filter(|_| index == 0) {
                    Some(start) => start.clone(),
                    None => self
                        .starts
                        .get(problem, index - given.iter().len(), seed, exec)?,
                };
                if self.anneals {
                    let mut rng = stream(seed, Purpose::Starts, (1 << 32) + index);
                    anneal(&mut solver, &mut start, Budget::START_STEPS, &mut rng)?;
                }
                let solution = solver.run_to_beat(start, self.problem.budget.rough(), record);
                exec.advance(1);
                solution
            })?;
            values.extend(solutions.iter().map(standing));
            leaders.extend(solutions);
            best_first(&mut leaders);
            leaders.dedup_by(|next, kept| standing(next) >= standing(kept) * (1.0 - SAME));
            leaders.truncate(2);
            if problem.budget.starts.is_none() && agree(&values) {
                break;
            }
        }
        exec.advance(most - values.len());
        Ok((leaders, values))
    }

    /// Two chains disturb the leading solutions and reconverge, until neither finds more.
    fn run_chains(&self, mut leaders: Vec<Solution>, agreed: bool) -> Result<Vec<Solution>> {
        let (moves, patience, rounds) = Budget::chains(self.problem.cost(), self.anneals, agreed);
        let mut idle = 0;
        for round in 1..=rounds {
            self.exec.plan(1);
            // The runner-up has two rounds to overtake.
            leaders.truncate(if round <= 2 { 2 } else { 1 });
            leaders.resize(2, leaders[0].clone());
            let before = leaders[0].objective.value;
            let chain = |(chain, leader)| self.run_chain(leader, moves, (round << 24) + chain);
            leaders = self.exec.map(leaders.into_iter().enumerate(), chain)?;
            self.exec.advance(1);
            best_first(&mut leaders);
            let stuck = leaders[0].objective.value < before * (1.0 + SAME / 2.0);
            idle = if stuck { idle + 1 } else { 0 };
            if idle >= patience {
                break;
            }
        }
        Ok(leaders)
    }

    fn run_chain(&self, mut best: Solution, moves: usize, task: usize) -> Result<Solution> {
        let mut rng = stream(self.starts.seed, Purpose::Starts, task);
        let mut solver = self.problem.solver(self.exec);
        let mut record = standing(&best) * BEATS;
        for _ in 0..moves {
            let mut start = best.loadings.clone();
            let far = !self.anneals || rng.random_bool(KICKS);
            if far {
                kick(&mut start, &mut rng);
            }
            if self.anneals {
                let steps = rng.random_range(usize::from(!far)..=Budget::MOVE_STEPS);
                anneal(&mut solver, &mut start, steps, &mut rng)?;
            }
            let trial = solver.run_to_beat(start, self.problem.budget.rough(), record)?;
            if trial.objective.value > record && standing(&trial) > record {
                (record, best) = (standing(&trial) * BEATS, trial);
            }
        }
        Ok(best)
    }
}
