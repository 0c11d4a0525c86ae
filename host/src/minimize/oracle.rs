//! Tells the shrinker whether a smaller input still does its job, by running it in the workers.

use anyhow::Result;

use super::kills::KillChecker;
use super::shrink::Oracle;
use crate::exec::{Executor, ROUND_TRIP, Request};
use crate::frontend::Subject;
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::{Limits, Read, Run};
use crate::sys::interrupt;

/// The work of sending one count back from a worker, and of solving the flow graph for it.
const WORK_PER_COUNT: u64 = 16;

/// What must be the same when an input runs again with another clock, other addresses and other junk.
#[derive(Clone, Copy)]
pub enum Steady {
    Nothing,
    Path,
    /// The input must not be doubtful either.
    PathAndOutput,
}

impl Steady {
    /// What even a doubtful test needs. One of a C library can leave a value unchecked, but only if
    /// its path is steady.
    pub fn least_for(subject: &Subject) -> Self {
        if subject.api.is_some() { Self::Path } else { Self::Nothing }
    }
}

pub struct WorkerOracle<'a, 'k, F> {
    pub executor: &'a mut Executor,
    pub limits: Limits,
    /// Whether a run still does the job.
    pub is_good: F,
    /// Whether `is_good` must be given all the counts of a run.
    pub needs_counts: bool,
    pub steady: Steady,
    /// The kills that an input must keep, and the checker that tells.
    pub must_kill: Option<(GoalSet, &'a mut KillChecker<'k>)>,
    /// The work that is left. It is counted, so that the result does not depend on the machine.
    pub allowance: u64,
}

impl<F> WorkerOracle<'_, '_, F> {
    fn run(&mut self, inputs: &[Input], request: Request) -> Result<Vec<Run>> {
        let runs = self.executor.run_to_end(inputs, &request)?;
        let work: u64 =
            runs.iter().map(|run| run.work + WORK_PER_COUNT * run.counts.len() as u64).sum();
        self.allowance = self.allowance.saturating_sub(ROUND_TRIP + work);
        Ok(runs)
    }

    fn run_one(&mut self, input: &Input, request: Request) -> Result<Run> {
        Ok(self.run(std::slice::from_ref(input), request)?.remove(0))
    }

    fn keeps_kills(&mut self, input: &Input) -> Result<bool> {
        match &mut self.must_kill {
            Some((wanted, checker)) if !wanted.is_empty() => {
                let work_before = checker.work();
                let makes_all = checker.makes_all(input, wanted)?;
                self.allowance = self.allowance.saturating_sub(checker.work() - work_before);
                Ok(makes_all)
            }
            _ => Ok(true),
        }
    }

    /// Only counts tell paths apart here, because a run gets its signature from the search's filter,
    /// which has been cleared.
    fn is_steady_enough(&mut self, input: &Input) -> Result<bool> {
        let output_hash = match self.steady {
            Steady::Nothing => return Ok(true),
            Steady::Path => false,
            Steady::PathAndOutput => true,
        };
        let request = Request { output_hash, counts: true, ..Request::plain(self.limits) };
        let calm = self.run_one(input, request)?;
        let disturbed = self.run_one(input, Request { disturbed: true, ..request })?;
        Ok((calm.end, calm.counts, calm.output_hash)
            == (disturbed.end, disturbed.counts, disturbed.output_hash))
    }
}

impl<F: Fn(&Run) -> bool> WorkerOracle<'_, '_, F> {
    fn first(
        &mut self,
        candidates: &[Input],
        checks_steadiness: bool,
    ) -> Result<Option<(usize, Input)>> {
        let request = Request { counts: self.needs_counts, ..Request::plain(self.limits) };
        let runs = self.run(candidates, request)?;
        for (index, (input, run)) in candidates.iter().zip(&runs).enumerate() {
            let is_too_doubtful = run.doubtful && matches!(self.steady, Steady::PathAndOutput);
            if !is_too_doubtful
                && (self.is_good)(run)
                && self.keeps_kills(input)?
                && (!checks_steadiness || self.is_steady_enough(input)?)
            {
                return Ok(Some((index, run.as_read(input))));
            }
        }
        Ok(None)
    }
}

impl<F: Fn(&Run) -> bool> Oracle for WorkerOracle<'_, '_, F> {
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        self.first(candidates, true)
    }

    fn first_likely(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        self.first(candidates, false)
    }

    fn passes_last_checks(&mut self, input: &Input) -> Result<bool> {
        self.is_steady_enough(input)
    }

    fn reads(&mut self, input: &Input) -> Result<Vec<Read>> {
        Ok(self.run_one(input, Request { reads: true, ..Request::plain(self.limits) })?.reads)
    }

    fn is_spent(&self) -> bool {
        self.allowance == 0 || interrupt::gave_up_on_blocked_subject()
    }
}

/// Runs one input, and gets all its counts.
pub fn run_with_counts(executor: &mut Executor, limits: Limits, input: &Input) -> Result<Run> {
    let request = Request { counts: true, ..Request::plain(limits) };
    executor.run_one(input, &request)
}
