//! A second program that runs every input of a search too, and should behave the same.

use anyhow::Result;

use crate::exec::{Executor, Request};
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};

const MOST_SUSPECTS: usize = 16;

pub struct DifferentialTester {
    executor: Executor,
    /// `false` for a program whose exit status is junk.
    compares_status: bool,
    /// The smallest inputs on which the workers disagreed. Only fresh processes can confirm that.
    pub suspects: Vec<Input>,
}

impl DifferentialTester {
    pub fn new(executor: Executor, compares_status: bool) -> Result<Self> {
        executor.clear_filter()?;
        Ok(Self { executor, compares_status, suspects: Vec::new() })
    }

    /// `runs` are the other program's, with their output's hash.
    pub fn compare(&mut self, inputs: &[Input], runs: &[Run], limits: Limits) -> Result<()> {
        let request = Request { output_hash: true, ..Request::plain(limits) };
        let own_runs = self.executor.run_to_end(&inputs[..runs.len()], &request)?;
        for ((input, run), own) in inputs.iter().zip(runs).zip(own_runs) {
            let agree = match (own.end, run.end) {
                (End::Over(_), _) => true,
                (End::Exit(status), End::Exit(other)) => {
                    (status == other || !self.compares_status) && own.output_hash == run.output_hash
                }
                (end, other) => end == other,
            };
            if !agree && !own.doubtful && !self.suspects.contains(input) {
                self.suspects.push(input.clone());
                self.suspects.sort_by_key(Input::size);
                self.suspects.truncate(MOST_SUSPECTS);
            }
        }
        Ok(())
    }
}
