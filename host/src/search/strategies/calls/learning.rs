//! Finds the rule that a crash or a failed assertion has broken, by changing one thing at a time.
//!
//! If a call crashes with null and works with a pointer, that pointer is never null. If it works
//! with a number up to the size of a buffer and crashes with one more, the number is that buffer's
//! length. If an index works up to some number, and no further however large it gets, it has a
//! bound. A crash that breaks such a rule is the test's fault, and later tests keep to the rule.

use super::build::Builder;
use super::data::{self, Wanted};
use crate::exec::budget::Step;
use crate::model::api::{Constraint, SlotId, Stub};
use crate::model::calls::{self, Leaf, TestCase, Value};
use crate::model::field::Leaves;
use crate::model::input::Input;
use crate::model::run::End;
use crate::model::value::Number;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::InputHints;
use crate::sys::rng::Rng;

/// Of each kind of rule, at most this many values are tried for one failure, the last ones first.
const MOST_SUSPECTS: usize = 6;
const REPAIRS: usize = 12;
const LARGEST_BOUND: i128 = 1 << 24;

/// The slots that the assertion which failed depends on.
pub fn suspects(evaluator: &Evaluator, hints: &InputHints, end: End, place: u32) -> Vec<SlotId> {
    let place = evaluator.place_of(end, place).filter(|_| end == End::Abort);
    let assertion = place.and_then(|place| hints.catalog.as_ref()?.api.assertion_at(&place));
    assertion.map_or(Vec::new(), |assertion| assertion.slots.clone())
}

pub fn explain(
    evaluator: &mut Evaluator,
    hints: &InputHints,
    rng: &mut Rng,
    input: &Input,
    (end, place): (End, u32),
) -> Step {
    let Some(case) = &input.calls else { return Ok(()) };
    // Where something was made to fail, a pointer may only have decided what there was to fail.
    let has_fault = case.steps.iter().any(|step| {
        matches!(**step, calls::Step::FailAllocation(_) | calls::Step::FailStub { .. })
    });
    if matches!(end, End::Crash { .. } | End::Abort) && !has_fault {
        learn_never_null(evaluator, hints, rng, case)?;
    }
    if matches!(end, End::Crash { .. }) {
        learn_lengths(evaluator, case)?;
        learn_bounds(evaluator, input)?;
    }
    // The code behind an assertion is reached only by an input that passes it.
    let suspects = suspects(evaluator, hints, end, place);
    if suspects.is_empty() {
        return Ok(());
    }
    let repair =
        |_| edited(Some(case), evaluator, hints, rng, |builder| data::vary(builder, &suspects));
    let repaired = (0..REPAIRS).filter_map(repair).collect();
    evaluator.try_inputs(repaired)
}

/// A test, or a new one, after an edit.
pub fn edited(
    case: Option<&TestCase>,
    evaluator: &Evaluator,
    hints: &InputHints,
    rng: &mut Rng,
    edit: impl FnOnce(&mut Builder) -> Option<()>,
) -> Option<Input> {
    let mut builder = Builder::new(case.cloned(), &evaluator.corpus, hints, Rng::new(rng.bits()))?;
    edit(&mut builder)?;
    builder.finish().map(Input::of_calls)
}

/// Whether the test runs to its end, with its last call, and does nothing undefined.
fn works(evaluator: &mut Evaluator, case: TestCase) -> Step<bool> {
    let run = evaluator.experiment(&[Input::of_calls(case)])?.remove(0);
    let has_run_last_call =
        run.outcomes.is_some_and(|outcomes| outcomes.last().is_some_and(|last| last.took_effect()));
    Ok(matches!(run.end, End::Exit(_)) && !run.doubtful && has_run_last_call)
}

/// Whether the test crashes or does something undefined. One that the library refuses does not.
fn breaks(evaluator: &mut Evaluator, case: TestCase) -> Step<bool> {
    let run = evaluator.experiment(&[Input::of_calls(case)])?.remove(0);
    Ok(matches!(run.end, End::Crash { .. }) || run.doubtful)
}

fn learn_never_null(
    evaluator: &mut Evaluator,
    hints: &InputHints,
    rng: &mut Rng,
    case: &TestCase,
) -> Step {
    let builder = Builder::new(Some(case.clone()), &evaluator.corpus, hints, rng.clone());
    let mut nulls = builder.map_or(Vec::new(), |builder| data::positions(&builder));
    nulls.retain(|position| {
        position.is_null && !evaluator.corpus.constraints.is_never_null(position.slot)
    });
    for position in nulls.iter().rev().take(MOST_SUSPECTS) {
        let filled = edited(Some(case), evaluator, hints, rng, |builder| {
            data::redraw(builder, position, Wanted::NotNull)
        });
        if let Some(Input { calls: Some(filled), .. }) = filled
            && works(evaluator, filled)?
        {
            evaluator.corpus.constraints.add(position.slot, Constraint::NeverNull);
            break;
        }
    }
    Ok(())
}

fn learn_lengths(evaluator: &mut Evaluator, case: &TestCase) -> Step {
    let Some((step, call)) = case.calls().next_back() else { return Ok(()) };
    let parameters = &case.api.functions[call.function].signature.parameters;
    let variables = case.variables();
    let numbers = case.numbers();
    for (pointer, argument) in parameters.iter().zip(&call.arguments) {
        let array =
            argument.variable().filter(|&id| variables.get(id).is_some_and(|each| each.is_guessed));
        let Some(count) = array
            .and_then(|id| variables.count(id))
            .filter(|_| case.api.usages[pointer.id].length.is_none())
        else {
            continue;
        };
        for (sibling, length) in
            parameters.iter().enumerate().filter(|(_, slot)| case.api.types.is_integer(slot.of))
        {
            let is_its_value = |(leaf, _): &&(Leaf, Number)| {
                usize::from(leaf.step) == step && case.slot_of(*leaf) == Some(length.id)
            };
            let Some(&(leaf, _)) = numbers.iter().find(is_its_value) else { continue };
            if works(evaluator, case.with_number(leaf, count as i128))?
                && breaks(evaluator, case.with_number(leaf, count as i128 + 1))?
            {
                evaluator
                    .corpus
                    .constraints
                    .add(pointer.id, Constraint::LengthIn { sibling, slot: length.id });
                return Ok(());
            }
        }
    }
    Ok(())
}

/// An index that the code checks wrongly fails only near its limit, and stays a finding.
pub fn learn_bounds(evaluator: &mut Evaluator, input: &Input) -> Step {
    let Some(case) =
        input.calls.as_ref().filter(|case| !case.breaks(&evaluator.corpus.constraints))
    else {
        return Ok(());
    };
    let is_index = |(_, value): &(Leaf, &Value)| {
        let Value::Number(number, slot) = value else { return false };
        let usage = &case.api.usages[*slot];
        // A stub may return any count up to the length that the library itself has passed to it.
        let is_count = |stub: &Stub| stub.result_slot == *slot && stub.length_parameter().is_some();
        usage.is_index
            && !usage.is_length
            && number.bits() != 0
            && !case.api.stubs.iter().any(is_count)
    };
    for (leaf, _) in case.leaves().into_iter().filter(is_index).rev().take(MOST_SUSPECTS) {
        let (_, most) = case.scalar(leaf).range();
        let mut bad = most.min(LARGEST_BOUND);
        if !works(evaluator, case.with_number(leaf, 0))?
            || !breaks(evaluator, case.with_number(leaf, bad))?
            || !breaks(evaluator, case.with_number(leaf, bad / 2 + 1))?
        {
            continue;
        }
        let mut good = 0;
        while bad - good > 1 {
            let middle = (good + bad) / 2;
            if breaks(evaluator, case.with_number(leaf, middle))? {
                bad = middle;
            } else {
                good = middle;
            }
        }
        // A bound that depends on the test's own buffer or state holds for no other test.
        let is_general = case.calls().count() == 1 || good >= 1;
        if let Some(slot) = case.slot_of(leaf).filter(|_| is_general) {
            evaluator.corpus.constraints.add(slot, Constraint::AtMost(good));
        }
        break;
    }
    Ok(())
}
