//! The inputs whose runs ended badly. Minimisation turns them into findings.

use std::collections::BTreeMap;

use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};

/// A subject that jumps through wild pointers can crash in any number of places.
const MOST_PLACES: usize = 1000;

pub struct FailingInput {
    pub input: Input,
    pub end: End,
    /// Where the run ended. `Subject::place` turns it into a line.
    pub place: u32,
    /// An input that met only a quick limit may end well when it is given more room.
    pub under_full_limits: bool,
}

/// Keeps the best input for each way of ending and each place.
#[derive(Default)]
pub struct FailingInputs(BTreeMap<(End, u32), FailingInput>);

impl FailingInputs {
    /// Does nothing for a run that ended well.
    pub fn record(&mut self, input: &Input, run: &Run, limits: &Limits) {
        // If covhound had to guess an argument, a crash is more likely its fault than the code's.
        // The user should still hear of anything that the confinement refused.
        let is_excused = run.guessed && !matches!(run.end, End::Refused(_));
        if is_excused || matches!(run.end, End::Exit(_) | End::Unfit) {
            return;
        }
        let Run { end, place, .. } = *run;
        let under_full_limits = *limits == Limits::FULL;
        let is_better = match self.0.get(&(end, place)) {
            Some(known) if known.under_full_limits != under_full_limits => under_full_limits,
            Some(known) => input.size() < known.input.size(),
            None => self.0.len() < MOST_PLACES,
        };
        if is_better {
            let input = run.as_read(input);
            self.0.insert((end, place), FailingInput { input, end, place, under_full_limits });
        }
    }

    /// The inputs, ordered by their end and then by their place.
    pub fn into_inputs(self) -> impl Iterator<Item = FailingInput> {
        self.0.into_values()
    }
}
