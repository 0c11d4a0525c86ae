//! Runs the shrinker's candidates in the workers, within a counted allowance.

use anyhow::Result;

use super::kills::KillJudge;
use super::shrink::Oracle;
use crate::exec::{Executor, ROUND_TRIP, Request};
use crate::model::input::Input;
use crate::model::run::{Limits, Read, Run};
use crate::mutation::runner::Kills;

pub struct Trial<'a, 'j, F> {
    pub executor: &'a mut Executor,
    pub limits: Limits,
    /// Whether a run still does the job. For a test it is given all counts.
    pub is_good: F,
    pub is_test: bool,
    /// Whether candidates must also be free of doubt, and the same when disturbed.
    pub must_be_sound: bool,
    /// The kills that a candidate must keep, and who tells.
    pub must_kill: Option<(Kills, &'a mut KillJudge<'j>)>,
    pub allowance: u64,
}

impl<F> Trial<'_, '_, F> {
    fn run(&mut self, inputs: &[Input], request: Request) -> Result<Vec<Run>> {
        let runs = self.executor.run_to_end(inputs, &request)?;
        let work: u64 = runs.iter().map(|run| run.work + 16 * run.counts.len() as u64).sum();
        self.allowance = self.allowance.saturating_sub(ROUND_TRIP + work);
        Ok(runs)
    }

    fn keeps_kills(&mut self, input: &Input) -> Result<bool> {
        let Some((wanted, judge)) =
            self.must_kill.as_mut().filter(|(wanted, _)| !wanted.is_clear())
        else {
            return Ok(true);
        };
        let (kills, work) = judge.kills(input, wanted)?;
        self.allowance = self.allowance.saturating_sub(work);
        Ok(kills == *wanted)
    }

    fn is_stable(&mut self, input: &Input) -> Result<bool> {
        let (input, request) = (
            std::slice::from_ref(input),
            Request { output_hash: true, ..Request::plain(self.limits) },
        );
        let (calm, disturbed) =
            (self.run(input, request)?, self.run(input, Request { disturbed: true, ..request })?);
        Ok(calm[0].same_path_and_output(&disturbed[0]))
    }
}

impl<F: Fn(&Run) -> bool> Oracle for Trial<'_, '_, F> {
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        let runs =
            self.run(candidates, Request { counts: self.is_test, ..Request::plain(self.limits) })?;
        for (index, (input, run)) in candidates.iter().zip(&runs).enumerate() {
            if (self.is_good)(run)
                && self.keeps_kills(input)?
                && (!self.must_be_sound || !run.doubtful && self.is_stable(input)?)
            {
                return Ok(Some((index, run.as_read(input))));
            }
        }
        Ok(None)
    }

    fn reads(&mut self, input: &Input) -> Result<Vec<Read>> {
        let request = Request { reads: true, ..Request::plain(self.limits) };
        Ok(self.run(std::slice::from_ref(input), request)?.remove(0).reads)
    }

    fn is_spent(&self) -> bool {
        self.allowance == 0 || crate::sys::interrupt::has_lost_patience()
    }
}
