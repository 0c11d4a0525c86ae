//! Finds the lengths and indices at which a test changes its path.
//!
//! A check that is off by one shows only at the last length that it lets through, and then perhaps
//! only under a sanitizer. The search has no reason to keep such an input, since it takes no new
//! branch, and the shrinker moves away from it. So these inputs are made again here, by bisection.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::exec::Executor;
use crate::frontend::Subject;
use crate::minimize::candidate::Candidate;
use crate::minimize::oracle::run_with_counts;
use crate::model::api::SlotId;
use crate::model::calls::{Leaf, Step, TestCase, Value};
use crate::model::field::Leaves;
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::{End, Limits};

/// The sizes that are tried first. A boundary is looked for between two whose paths differ.
const GRID: [usize; 6] = [2, 6, 20, 70, 300, 1100];
/// Each input costs a run under the sanitizers.
const MOST_INPUTS: usize = 120;
const MOST_TESTS_PER_SLOT: usize = 2;
const SEARCHING_WORK: u64 = 500_000_000;

/// Variants of the tests that lie just on either side of a boundary, and those with the largest
/// size that was tried.
pub fn inputs_at_boundaries(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    tests: &[Candidate],
) -> Result<Vec<Input>> {
    let mut finder = Finder { subject, executor, limits, work: 0, seen: BTreeSet::new() };
    let mut tried_slots = Vec::new();
    let mut found = Vec::new();
    let mut cases: Vec<_> = tests.iter().filter_map(|test| test.input.calls.as_ref()).collect();
    cases.retain(|case| case.validity().guess.is_none());
    // A test that gets further has more steps, and is the more likely to use what it is given.
    cases.sort_by_key(|case| std::cmp::Reverse(case.steps.len()));
    for case in cases {
        for (leaf, slot) in sizes_of(case) {
            if found.len() >= MOST_INPUTS || finder.work >= SEARCHING_WORK {
                return Ok(found);
            }
            if tried_slots.iter().filter(|&&tried| tried == slot).count() < MOST_TESTS_PER_SLOT {
                tried_slots.push(slot);
                finder.search(case, leaf, slot, &mut found)?;
            }
        }
    }
    Ok(found)
}

/// The strings, the bytes that stubs count, the sizes of arrays and the indices in a test.
fn sizes_of(case: &TestCase) -> Vec<(Leaf, SlotId)> {
    let strings =
        case.texts().into_iter().filter(|&leaf| match *case.steps[usize::from(leaf.step)] {
            Step::Answer { stub, .. } if case.api.stubs[stub].behaviour.returns_count => true,
            _ => matches!(case.value(leaf), Some(Value::Text(..))),
        });
    let numbers = case.numbers().into_iter().map(|(leaf, _)| leaf).filter(|&leaf| {
        leaf.is_count() || case.slot_of(leaf).is_some_and(|slot| case.api.usages[slot].is_index)
    });
    strings.chain(numbers).filter_map(|leaf| Some((leaf, case.slot_of(leaf)?))).collect()
}

fn with_size(case: &TestCase, leaf: Leaf, size: usize) -> Input {
    let mut resized = case.clone();
    let Some(text) = resized.text_mut(leaf) else {
        return Input::of_calls(case.with_number(leaf, size as i128));
    };
    text.resize(size, text.last().copied().unwrap_or(b'a'));
    resized.make_runnable();
    Input::of_calls(resized)
}

/// A variant of a test, and how its run went.
struct Trial {
    size: usize,
    input: Input,
    path: Path,
}

#[derive(PartialEq)]
struct Path {
    end: End,
    goals: GoalSet,
    /// This changes just past the largest count that a stub could really return.
    is_guessed: bool,
}

struct Finder<'a> {
    subject: &'a Subject,
    executor: &'a mut Executor,
    limits: Limits,
    work: u64,
    /// The slots and sizes for which there is an input already.
    seen: BTreeSet<(SlotId, usize)>,
}

impl Finder<'_> {
    fn search(
        &mut self,
        case: &TestCase,
        leaf: Leaf,
        slot: SlotId,
        found: &mut Vec<Input>,
    ) -> Result<()> {
        let mut notable = Vec::new();
        let mut previous = self.trial(case, leaf, GRID[0])?;
        for &size in &GRID[1..] {
            let next = self.trial(case, leaf, size)?;
            if previous.path != next.path {
                notable.extend(self.bisect(case, leaf, previous, size)?);
            }
            previous = next;
        }
        notable.push(previous);
        for Trial { size, input, path: Path { end, .. } } in notable {
            if matches!(end, End::Exit(_) | End::Crash { .. }) && self.seen.insert((slot, size)) {
                found.push(input);
            }
        }
        Ok(())
    }

    /// The last size that takes the path of `low`, and the one after it.
    fn bisect(
        &mut self,
        case: &TestCase,
        leaf: Leaf,
        mut low: Trial,
        mut high: usize,
    ) -> Result<[Trial; 2]> {
        while high - low.size > 1 {
            let middle = self.trial(case, leaf, low.size.midpoint(high))?;
            if middle.path == low.path {
                low = middle;
            } else {
                high = middle.size;
            }
        }
        Ok([low, self.trial(case, leaf, high)?])
    }

    fn trial(&mut self, case: &TestCase, leaf: Leaf, size: usize) -> Result<Trial> {
        let input = with_size(case, leaf, size);
        let run = run_with_counts(self.executor, self.limits, &input)?;
        self.work += crate::exec::ROUND_TRIP + run.work;
        let goals = self.subject.flow.solve(&run.counts);
        let path = Path { end: run.end, goals, is_guessed: run.guessed };
        Ok(Trial { size, input: run.as_read(&input), path })
    }
}
