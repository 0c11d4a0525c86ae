//! The inputs whose runs ended badly. Minimisation turns them into findings.

use std::collections::BTreeMap;

use crate::model::api::FunctionId;
use crate::model::calls::TestCase;
use crate::model::field::Leaves;
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};

/// A subject that jumps through wild pointers can crash in any number of places.
const MOST_PLACES: usize = 1000;
/// Each undefined operation costs a run under the sanitizers.
const MOST_UNDEFINED: usize = 100;
const MOST_TRIES: usize = 2000;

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
    /// The same for Python, by the name of the function that a test is about.
    pub of_python: BTreeMap<String, (End, u32)>,
    /// By the address of an undefined operation. An overflow takes no new branch, so the corpus
    /// would not keep its input.
    undefined: BTreeMap<u32, UndefinedInput>,
}

/// The input that is the least to blame for an undefined operation: its numbers are the smallest.
struct UndefinedInput {
    input: Input,
    largest_number: f64,
    /// How many inputs have been weighed.
    tries: usize,
}

impl FailingInputs {
    /// Does nothing for a run that a pattern in an output may have upset.
    pub fn record(&mut self, input: &Input, run: &Run, limits: &Limits) {
        // The user should hear of anything that the confinement refused, whatever the arguments.
        let is_guessed = run.guessed && !matches!(run.end, End::Refused(_));
        if let Some((_, call)) = input.python.as_ref().and_then(|case| case.main_call())
            && !run.end.can_be_a_test()
            && self.of_python.get(&call.function.name).is_none_or(|(end, _)| *end == End::Unfit)
        {
            self.of_python.insert(call.function.name.clone(), (run.end, run.place));
        }
        if run.end == End::Unfit || input.calls.as_ref().is_some_and(TestCase::has_pattern) {
            return;
        }
        if let End::Exit(_) = run.end {
            if run.place != 0 && !is_guessed {
                self.record_undefined(input, run);
            }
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

    fn record_undefined(&mut self, input: &Input, run: &Run) {
        let Some(case) = &input.calls else { return };
        let known = self.undefined.get(&run.place);
        let tries = known.map_or(0, |known| known.tries) + 1;
        if tries > MOST_TRIES || (known.is_none() && self.undefined.len() == MOST_UNDEFINED) {
            return;
        }
        let magnitudes = case.numbers().into_iter().map(|(_, number)| number.real().abs());
        let largest_number = magnitudes.fold(0.0, f64::max);
        let (input, largest_number) = match self.undefined.remove(&run.place) {
            Some(known) if known.largest_number <= largest_number => {
                (known.input, known.largest_number)
            }
            _ => (run.as_read(input), largest_number),
        };
        self.undefined.insert(run.place, UndefinedInput { input, largest_number, tries });
    }

    /// For each undefined operation in a C library, an input that gets to it.
    pub fn take_undefined(&mut self) -> Vec<Input> {
        std::mem::take(&mut self.undefined).into_values().map(|each| each.input).collect()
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
