//! Runs that ended badly: one for each way and place, with the smallest input seen.

use std::collections::BTreeMap;

use crate::model::input::Input;
use crate::model::run::{End, Limits, Refusal, Run};

/// A subject that jumps through wild pointers can crash in any number of places.
const MOST_PLACES: usize = 1000;

pub struct FailingInput {
    pub input: Input,
    /// A limit counts only when it was the full one.
    pub under_full_limits: bool,
}

#[derive(Default)]
pub struct FailingInputs(pub BTreeMap<(End, u32), FailingInput>);

impl FailingInputs {
    /// Removes the runs that were refused, which are no findings. Each comes with its site.
    pub fn take_refused(&mut self) -> Vec<(Refusal, u32, FailingInput)> {
        let mut refused = Vec::new();
        for ((end, site), failing_input) in std::mem::take(&mut self.0) {
            match end {
                End::Refused(refusal) => refused.push((refusal, site, failing_input)),
                _ => _ = self.0.insert((end, site), failing_input),
            }
        }
        refused
    }

    pub fn note(&mut self, input: &Input, run: &Run, limits: &Limits) {
        // A guessed argument excuses a crash, but the user should still hear of what was refused.
        let is_excused = run.guessed && !matches!(run.end, End::Refused(_));
        if is_excused || matches!(run.end, End::Exit(_) | End::Unfit) {
            return;
        }
        let under_full_limits = *limits == Limits::FULL;
        let is_better = match self.0.get(&(run.end, run.place)) {
            Some(known) if known.under_full_limits != under_full_limits => under_full_limits,
            Some(known) => input.size() < known.input.size(),
            None => self.0.len() < MOST_PLACES,
        };
        if is_better {
            self.0.insert(
                (run.end, run.place),
                FailingInput { input: run.as_read(input), under_full_limits },
            );
        }
    }
}
