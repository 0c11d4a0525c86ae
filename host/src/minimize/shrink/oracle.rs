//! The interface between the shrinker and whatever runs its candidates.

use anyhow::Result;

use crate::model::input::Input;
use crate::model::run::Read;

/// Decides whether simpler inputs still do the job of the one that is being shrunk.
pub trait Oracle {
    /// Returns the index of the first candidate that does the job, and the input to go on from.
    /// That is the candidate itself, or the part of it that the subject read.
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>>;

    /// Like [`Self::first_good`], but it may leave out checks that are costly and seldom fail.
    fn first_likely(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        self.first_good(candidates)
    }

    /// Makes the checks that [`Self::first_likely`] left out for an input.
    fn passes_last_checks(&mut self, _input: &Input) -> Result<bool> {
        Ok(true)
    }

    /// The reads that the subject makes on this input, or none if the oracle cannot tell.
    fn reads(&mut self, input: &Input) -> Result<Vec<Read>>;

    /// Whether its allowance is used up, so that the shrinker should settle for what it has.
    fn is_spent(&self) -> bool;
}

/// An oracle that tests one candidate at a time and stops at the first good one. It suits runs in
/// fresh processes, which are slow and keep no log of their reads.
pub struct OneByOne<F> {
    pub is_good: F,
    pub runs_left: usize,
}

impl<F: FnMut(&Input) -> Result<bool>> Oracle for OneByOne<F> {
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        for (index, input) in candidates.iter().enumerate().take(self.runs_left) {
            self.runs_left -= 1;
            if (self.is_good)(input)? {
                return Ok(Some((index, input.clone())));
            }
        }
        Ok(None)
    }

    fn reads(&mut self, _: &Input) -> Result<Vec<Read>> {
        Ok(Vec::new())
    }

    fn is_spent(&self) -> bool {
        self.runs_left == 0
    }
}
