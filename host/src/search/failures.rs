//! The inputs whose runs ended badly. Minimisation turns them into findings.

use std::collections::BTreeMap;

use crate::model::api::FunctionId;
use crate::model::calls::TestCase;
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
    /// An argument was a guess, so the failure is more likely covhound's fault than the code's.
    pub is_guessed: bool,
}

/// Keeps the best input for each way of ending and each place.
#[derive(Default)]
pub struct FailingInputs {
    best: BTreeMap<(End, u32, bool), FailingInput>,
    /// The first test of a C library that failed in each way and place, until it is looked into.
    unexplained: Vec<(Input, End, u32)>,
    /// How and where a call of each function of a C library first failed.
    pub of_functions: BTreeMap<FunctionId, (End, u32)>,
}

impl FailingInputs {
    /// Does nothing for a run that ended well, or that a pattern in an output may have upset.
    pub fn record(&mut self, input: &Input, run: &Run, limits: &Limits) {
        // The user should hear of anything that the confinement refused, whatever the arguments.
        let is_guessed = run.guessed && !matches!(run.end, End::Refused(_));
        if matches!(run.end, End::Exit(_) | End::Unfit)
            || input.calls.as_ref().is_some_and(TestCase::has_pattern)
        {
            return;
        }
        let Run { end, place, .. } = *run;
        if let Some(function) = failing_function(input, run) {
            self.of_functions.entry(function).or_insert((end, place));
        }
        if is_guessed && (input.calls.is_none() || input.is_white_box()) {
            return;
        }
        let under_full_limits = *limits == Limits::FULL;
        let key = (end, place, is_guessed);
        let is_better = match self.best.get(&key) {
            Some(known) if known.under_full_limits != under_full_limits => under_full_limits,
            Some(known) => input.size() < known.input.size(),
            None => self.best.len() < MOST_PLACES,
        };
        if is_better {
            let input = run.as_read(input);
            if input.calls.is_some() && !self.best.contains_key(&key) {
                self.unexplained.push((input.clone(), end, place));
            }
            self.best
                .insert(key, FailingInput { input, end, place, under_full_limits, is_guessed });
        }
    }

    pub fn next_unexplained(&mut self) -> Option<(Input, End, u32)> {
        self.unexplained.pop()
    }

    /// The inputs, ordered by their end and then by their place.
    pub fn into_inputs(self) -> impl Iterator<Item = FailingInput> {
        self.best.into_values()
    }
}

/// The function that a test of a C library was calling when its run ended.
fn failing_function(input: &Input, run: &Run) -> Option<FunctionId> {
    let outcomes = run.outcomes.as_ref()?;
    let was_made = |index: usize| outcomes.get(index).is_some_and(|each| each.took_effect());
    let (_, call) = input.calls.as_ref()?.calls().rfind(|(index, _)| was_made(*index))?;
    Some(call.function)
}
