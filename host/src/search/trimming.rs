//! Cuts a new input down before it joins the corpus.
//!
//! Each edit adds to the input that it starts from. Untrimmed, inputs would soon have hundreds of
//! calls or lines, of which an edit would seldom hit the one that matters, and each would be slow to
//! run.

use crate::exec::budget::Step;
use crate::model::calls::{self, TestCase};
use crate::model::field::Leaves;
use crate::model::input::{Input, lines};
use crate::model::value::Number;

/// A test is made shorter with at most this many runs.
pub const MOST_TRIES: usize = 32;
const MOST_TRIES_FOR_NUMBERS: usize = 10;
/// With no more steps and bytes than these, a test or a buffer is short enough as it is.
const FEW_ACTIONS: usize = 4;
const FEW_BYTES: usize = 48;

/// Offers shorter and shorter candidates. `accept` runs each, and if it still does its job, keeps it
/// and returns the steps that took effect.
pub fn trim_calls(case: &TestCase, accept: impl FnMut(TestCase) -> Step<Option<TestCase>>) -> Step {
    let mut trimmer = Trimmer { best: case.clone(), accept, tries_left: MOST_TRIES };
    trimmer.halve_buffers()?;
    trimmer.drop_actions()?;
    trimmer.tries_left = MOST_TRIES_FOR_NUMBERS;
    trimmer.clear_arguments()
}

/// Drops runs of lines from stdin and from each file, long runs first. `accept` is as for
/// [`trim_calls`].
pub fn trim_lines(
    mut best: Input,
    mut tries_left: usize,
    mut accept: impl FnMut(Input) -> Step<Option<Input>>,
) -> Step {
    for channel in best.streams() {
        let mut run_len = lines(best.text(channel)).count() / 2;
        while run_len > 0 && tries_left > 0 {
            let all: Vec<_> = lines(best.text(channel)).collect();
            // Going backwards, a deletion does not move the lines that are still to be tried.
            for run in all.rchunks(run_len).take(tries_left) {
                tries_left -= 1;
                let mut candidate = best.clone();
                candidate.remove(channel, run[0].start..run[run.len() - 1].end);
                best = accept(candidate)?.unwrap_or(best);
            }
            run_len = (run_len / 2).min(lines(best.text(channel)).count().div_ceil(2));
        }
    }
    Ok(())
}

/// Drops the steps of a test of Python one at a time, and cuts pieces out of its long texts. `accept`
/// is as for [`trim_calls`].
pub fn trim_python(mut best: Input, mut accept: impl FnMut(Input) -> Step<Option<Input>>) -> Step {
    const PIECES: usize = 4;
    for dropped in
        (0..best.python.as_ref().map_or(0, |case| case.steps.len().saturating_sub(1))).rev()
    {
        let mut candidate = best.clone();
        candidate.python.iter_mut().for_each(|case| case.drop_steps(|index| index == dropped));
        best = accept(candidate)?.unwrap_or(best);
    }
    let mut tries = 0..MOST_TRIES;
    for channel in best.text_channels() {
        let mut length_before = usize::MAX;
        while (FEW_BYTES..length_before).contains(&best.len(channel)) {
            length_before = best.len(channel);
            let piece = length_before.div_ceil(PIECES);
            for (nth, _) in (0..PIECES).rev().zip(&mut tries) {
                let mut candidate = best.clone();
                candidate.remove(channel, nth * piece..(nth + 1) * piece);
                candidate.make_runnable();
                best = accept(candidate)?.unwrap_or(best);
            }
        }
    }
    Ok(())
}

struct Trimmer<F> {
    best: TestCase,
    accept: F,
    tries_left: usize,
}

impl<F: FnMut(TestCase) -> Step<Option<TestCase>>> Trimmer<F> {
    fn attempt(&mut self, edit: impl FnOnce(&mut TestCase)) -> Step<bool> {
        let mut candidate = self.best.clone();
        edit(&mut candidate);
        if self.tries_left == 0 || candidate.steps.is_empty() || candidate == self.best {
            return Ok(false);
        }
        self.tries_left -= 1;
        let Some(accepted) = (self.accept)(candidate)? else { return Ok(false) };
        self.best = accepted;
        Ok(true)
    }

    /// Shortens all long buffers at once, since one at a time would take too many runs.
    fn halve_buffers(&mut self) -> Step {
        let halve = |case: &mut TestCase| {
            for leaf in case.texts() {
                let length = case.text(leaf).len();
                if length > FEW_BYTES
                    && let Some(text) = case.text_mut(leaf)
                {
                    text.truncate(length / 2);
                }
            }
        };
        while self.attempt(halve)? {}
        Ok(())
    }

    /// Zeroes the integers of the last call that do not matter, or else such bytes of them. Calls
    /// that were found apart then agree when they are joined: the key that one has stored is the
    /// one that the other looks up, even if that is a field within a larger number.
    fn clear_arguments(&mut self) -> Step {
        let Some((last_call, _)) = self.best.calls().next_back() else { return Ok(()) };
        for (leaf, number) in self.best.numbers() {
            let Number::Int(mut integer) = number else { continue };
            if usize::from(leaf.step) != last_call
                || self.attempt(|case| *case = case.with_number(leaf, 0))?
            {
                continue;
            }
            for byte in (1..4).filter(|_| number.int() > 0xff) {
                let cleared = integer & !(0xff << (8 * byte));
                if self.attempt(|case| *case = case.with_number(leaf, cleared))? {
                    integer = cleared;
                }
            }
        }
        Ok(())
    }

    /// The indices of the steps that do something. A variable goes with the last step that uses it.
    fn actions(&self) -> Vec<usize> {
        let is_action = |&index: &usize| !matches!(*self.best.steps[index], calls::Step::Make(..));
        (0..self.best.steps.len()).filter(is_action).collect()
    }

    /// Drops runs of steps from the end backwards, long runs first.
    fn drop_actions(&mut self) -> Step {
        let mut run_len = self.actions().len() / 2;
        while run_len > 0 && self.tries_left > 0 && self.actions().len() > FEW_ACTIONS {
            let mut end = self.actions().len();
            while end > 0 {
                let start = end.saturating_sub(run_len);
                let actions = self.actions();
                let run = actions.get(start..end.min(actions.len())).unwrap_or_default();
                self.attempt(|case| case.drop_steps(|index| run.contains(&index)))?;
                end = start;
            }
            run_len = (run_len / 2).min(self.actions().len() / 2);
        }
        Ok(())
    }
}
