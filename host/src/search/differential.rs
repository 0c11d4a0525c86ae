//! Differential testing: a reference program runs every input of a search too, and should behave
//! the same. `reduce` uses this to look for an input on which a rewrite differs from the original.

use anyhow::Result;

use crate::exec::{Executor, Request};
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};

const MOST_SUSPECTS: usize = 16;

pub struct DifferentialTester {
    reference: Executor,
    /// This is false for a program whose exit status is junk.
    compares_status: bool,
    /// The smallest inputs on which the workers disagreed. Only fresh processes can confirm that.
    pub suspects: Vec<Input>,
}

impl DifferentialTester {
    pub fn new(reference: Executor, compares_status: bool) -> Result<Self> {
        reference.clear_filter()?;
        Ok(Self { reference, compares_status, suspects: Vec::new() })
    }

    /// `runs` are those of the program being searched, and must have the hash of their output.
    /// There may be fewer runs than inputs, if the budget ran out.
    pub fn compare(&mut self, inputs: &[Input], runs: &[Run], limits: Limits) -> Result<()> {
        let request = Request { output_hash: true, ..Request::plain(limits) };
        let expected_runs = self.reference.run_to_end(&inputs[..runs.len()], &request)?;
        for ((input, run), expected) in inputs.iter().zip(runs).zip(expected_runs) {
            if self.differs(&expected, run) && !self.suspects.contains(input) {
                self.suspects.push(input.clone());
                self.suspects.sort_by_key(Input::size);
                self.suspects.truncate(MOST_SUSPECTS);
            }
        }
        Ok(())
    }

    fn differs(&self, expected: &Run, run: &Run) -> bool {
        match (expected.end, run.end) {
            // If the reference is cut off or is undefined on this input, any behaviour will do.
            _ if expected.doubtful => false,
            (End::Over(_), _) => false,
            (End::Exit(expected_status), End::Exit(status)) => {
                (self.compares_status && status != expected_status)
                    || run.output_hash != expected.output_hash
            }
            (expected_end, end) => end != expected_end,
        }
    }
}
