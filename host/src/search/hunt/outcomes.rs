//! Looks for inputs that take each branch with each outcome.
//!
//! Most inputs that cover a parser are invalid, and an error hides all that went before it: the
//! unfinished string `"\\u00e9` is refused whatever a mutant makes of its digits. So coverage is
//! counted here for each outcome apart. It need not be known which of them means success.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::exec::budget::Step;
use crate::model::goal::{Goal, GoalSet};
use crate::model::input::Input;
use crate::model::run::{End, Run};
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// A program has no more outcomes than this. Beyond that, some share a number.
const MOST_OUTCOMES: u64 = 64;

/// Tells the results of a library's calls apart, and the exit statuses of a program.
pub fn result_of(input: &Input, run: &Run) -> u64 {
    let Some(case) = &input.calls else {
        return if let End::Exit(status) = run.end { status.into() } else { u64::MAX };
    };
    let class_of = |step: usize| run.result_classes.get(step).copied().unwrap_or(0);
    let class = case.main_call().map_or(0, class_of);
    // A branch may have been taken by an earlier call, which came out otherwise.
    let is_mixed = case.calls().any(|(step, call)| !call.reads_back && class_of(step) != class);
    2 * u64::from(class) + u64::from(is_mixed)
}

#[derive(Default)]
struct Outcome {
    reached: GoalSet,
    /// The inputs that were the first to reach one of those goals.
    examples: Vec<Arc<CorpusEntry>>,
}

/// An example that has not been mended yet.
pub struct Untried {
    pub input: Input,
    /// What it was the first to reach with its outcome.
    pub new_goals: GoalSet,
}

pub struct Outcomes {
    /// Which of these lines run is a part of a program's outcome.
    printing_lines: Vec<Goal>,
    known: BTreeMap<u64, Outcome>,
    untried: Vec<Untried>,
}

impl Outcomes {
    pub fn new(printing_lines: Vec<Goal>) -> Self {
        Self { printing_lines, known: BTreeMap::new(), untried: Vec::new() }
    }

    /// Runs the inputs, and returns those that reach something new for their outcome.
    pub fn examine(
        &mut self,
        mut inputs: Vec<Input>,
        evaluator: &mut Evaluator,
    ) -> Step<Vec<Input>> {
        inputs.iter_mut().for_each(Input::make_runnable);
        // The smallest input gets the first claim on a goal.
        inputs.sort_by_cached_key(Input::size);
        let runs = evaluator.experiment(&inputs)?;
        let mut new = Vec::new();
        for (input, run) in inputs.iter().zip(runs) {
            if !run.end.can_be_a_test() || run.doubtful || !run.has_all_counts {
                continue;
            }
            let goals = evaluator.goals_of(&run);
            let mut number = result_of(input, &run);
            if input.calls.is_none() {
                let printed: Vec<_> =
                    self.printing_lines.iter().map(|&line| goals.contains(line)).collect();
                number = FxBuildHasher.hash_one((number, printed)) % MOST_OUTCOMES;
            }
            let outcome = self.known.entry(number).or_default();
            if !goals.is_subset(&outcome.reached) {
                let mut new_goals = goals;
                new_goals.difference_with(&outcome.reached);
                outcome.reached.union_with(&new_goals);
                let input = run.as_read(input);
                outcome.examples.push(Arc::new(CorpusEntry::of(input.clone(), &run)));
                self.untried.push(Untried { input: input.clone(), new_goals });
                new.push(input);
            }
        }
        Ok(new)
    }

    /// Picks an outcome, and then an example of it. Late ones have come further, and small ones are
    /// easier to edit.
    pub fn pick(&self, rng: &mut Rng) -> Option<&Arc<CorpusEntry>> {
        let Outcome { examples, .. } = self.known.values().nth(rng.below(self.known.len()))?;
        let pair = [rng.late(examples.len()), rng.below(examples.len())];
        pair.into_iter()
            .filter_map(|index| examples.get(index))
            .min_by_key(|entry| entry.input.size())
    }

    /// Gives out each example once, the smallest first.
    pub fn take_untried(&mut self) -> Option<Untried> {
        let smallest = (0..self.untried.len()).min_by_key(|&at| self.untried[at].input.size())?;
        Some(self.untried.swap_remove(smallest))
    }

    pub fn examples(&self) -> impl Iterator<Item = &Input> {
        self.known.values().flat_map(|outcome| &outcome.examples).map(|entry| &entry.input)
    }
}
