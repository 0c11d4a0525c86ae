//! Context-sensitive coverage: keeps a test that is the first to take a branch *through its function*.
//!
//! Ten functions may each parse one kind of message with the same scanner. Once any of them has
//! covered the scanner, plain coverage no longer rewards a message that gets further in another, and
//! the code after that one's scan is reached only by luck. So for tests of a single call with a text,
//! the branches are also counted for each function apart.

use rustc_hash::FxHashMap;

use crate::exec::budget::Step;
use crate::model::api::FunctionId;
use crate::model::field::Leaves;
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::End;
use crate::search::evaluator::Evaluator;

/// A worker reports only what is new to the whole corpus, so an input has to run again to be judged
/// here. At most one in this many does.
const INPUTS_PER_SAMPLE: usize = 6;
/// A larger test would make a poor start for further edits.
const LARGEST_TEST: usize = 200;

#[derive(Default)]
pub struct Contexts {
    reached: FxHashMap<FunctionId, GoalSet>,
    /// How many entries of the corpus have been counted.
    entries_seen: usize,
}

impl Contexts {
    /// Those of a batch that are to be given to [`Self::examine`].
    pub fn sample(inputs: &[Input]) -> Vec<Input> {
        let suitable = inputs.iter().filter(|input| sole_function(input).is_some());
        suitable.take(inputs.len() / INPUTS_PER_SAMPLE).cloned().collect()
    }

    /// Adds each input that reaches something new for its function to the corpus.
    pub fn examine(&mut self, evaluator: &mut Evaluator, mut inputs: Vec<Input>) -> Step {
        for entry in &evaluator.corpus.entries[self.entries_seen..] {
            if let (Some(function), Some(goals)) = (sole_function(&entry.input), &entry.goals) {
                self.reached.entry(function).or_default().union_with(goals);
            }
        }
        self.entries_seen = evaluator.corpus.entries.len();
        if inputs.is_empty() {
            return Ok(());
        }

        inputs.iter_mut().for_each(Input::make_runnable);
        // The smallest input gets the first claim on a goal.
        inputs.sort_by_cached_key(Input::size);
        let runs = evaluator.experiment(&inputs)?;
        for (input, run) in inputs.iter().zip(runs) {
            let is_sound = run.end == End::Exit(0) && !run.doubtful;
            let Some(function) = sole_function(input).filter(|_| is_sound) else { continue };
            let goals = evaluator.goals_of(&run);
            let reached = self.reached.entry(function).or_default();
            if !goals.is_subset(reached) {
                reached.union_with(&goals);
                evaluator.keep_as_approach(input, run, &goals);
            }
        }
        Ok(())
    }
}

/// The function of a small test that makes one call and has a text.
fn sole_function(input: &Input) -> Option<FunctionId> {
    let case = input.calls.as_ref()?;
    let mut calls = case.calls();
    let (Some((_, call)), None) = (calls.next(), calls.next()) else { return None };
    let is_public = case.api.functions[call.function].is_public;
    (is_public && case.size() <= LARGEST_TEST && !case.texts().is_empty()).then_some(call.function)
}
