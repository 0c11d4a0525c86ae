//! The edits that add, drop, repeat and splice calls. Each returns `None` if it could not be made.

use std::sync::Arc;

use super::build::{Builder, first_step_of};
use crate::model::api::{FunctionId, Lifecycle};
use crate::model::calls::{Call, MAX_STEPS, Step, Value};
use crate::model::value::Number;

const MOST_REPEATS: usize = 32;
const LONGEST_SPLICE: usize = 6;

/// The index of the step of one of the test's calls. Late ones are likelier, since an entry is most
/// often kept for what its last call did.
pub fn pick_call(builder: &mut Builder) -> Option<usize> {
    let calls: Vec<_> = builder.case.calls().map(|(index, _)| index).collect();
    calls.get(builder.rng.late(calls.len())).copied()
}

/// Moves the point of insertion to the end, or to just after one of the calls.
pub fn pick_point(builder: &mut Builder) {
    builder.at = match pick_call(builder) {
        Some(call) if builder.rng.one_in(2) => call + 1,
        _ => builder.case.steps.len(),
    };
    // Nothing can be done with a handle once it is closed.
    while let Some(call) =
        builder.at.checked_sub(1).and_then(|last| builder.case.steps[last].call())
        && builder.api.parameter_with(call.function, Lifecycle::Closes).is_some()
        && builder.rng.one_in(2)
    {
        builder.at = first_step_of(&builder.case, builder.at - 1);
    }
}

/// A public function. It is mostly one that takes an object which the test has.
fn pick_function(builder: &mut Builder) -> Option<FunctionId> {
    let catalog = builder.catalog;
    let variables = builder.earlier().iter().filter_map(|step| step.declared());
    let objects = variables.filter_map(|variable| {
        let object =
            catalog.object_behind(variable.of).unwrap_or(builder.api.types.identity(variable.of));
        catalog
            .users
            .get(&object)
            .filter(|_| builder.is_usable(variable))
            .map(|users| (users, variable.id))
    });
    let objects: Vec<_> = objects.collect();
    match objects.get(builder.rng.late(objects.len())) {
        Some(&(users, id)) if !builder.rng.one_in(4) => {
            // Two tries make it likely that the function is of the handle's own family.
            let first = *builder.rng.pick(users)?;
            if builder.for_call_of(first, |builder| builder.suits_callee(id)) {
                Some(first)
            } else {
                builder.rng.pick(users).copied()
            }
        }
        _ => builder.rng.pick(&catalog.public).copied(),
    }
}

/// Starts again with a single call and what it needs.
pub fn new_test(builder: &mut Builder) -> Option<()> {
    builder.case.steps.clear();
    builder.at = 0;
    let function = *builder.rng.pick(&builder.catalog.public)?;
    builder.add_call(function).map(drop)
}

pub fn add_calls(builder: &mut Builder) -> Option<()> {
    pick_point(builder);
    let mut last = None;
    for _ in 0..=builder.rng.small(4) {
        let function = pick_function(builder)?;
        let added = if builder.rng.one_in(3) {
            builder.add_proven_call(function)
        } else {
            builder.add_call(function)
        };
        last = added.or(last);
    }
    builder.case.keep_related_to(last?);
    Some(())
}

/// Inserts some consecutive calls of another entry.
pub fn splice(builder: &mut Builder) -> Option<()> {
    let donor = builder.corpus.pick(&mut builder.rng).input.calls.as_ref()?;
    let calls: Vec<_> = donor.calls().map(|(index, _)| index).collect();
    let last = builder.rng.late(calls.len());
    let first = last.saturating_sub(builder.rng.small(LONGEST_SPLICE));
    let steps = first_step_of(donor, *calls.get(first)?)..calls[last] + 1;
    pick_point(builder);
    let last = builder.copy_calls(donor, steps)?;
    builder.case.keep_related_to(last);
    Some(())
}

pub fn drop_calls(builder: &mut Builder) -> Option<()> {
    let calls: Vec<_> = builder.case.calls().map(|(index, _)| index).collect();
    let first = builder.rng.below(calls.len());
    let last = *calls
        .get(first + builder.rng.small(4))
        .or(calls.get(first))
        .filter(|_| calls.len() > 1)?;
    let steps = first_step_of(&builder.case, calls[first])..=last;
    let is_action: Vec<_> =
        builder.case.steps.iter().map(|step| !matches!(**step, Step::Make(..))).collect();
    builder.case.drop_steps(|index| steps.contains(&index) && is_action[index]);
    Some(())
}

/// Repeats a few consecutive calls, as a loop would. Half of the time their strings and keys count
/// up, so that each turn adds something new to a table or a folder.
pub fn repeat_calls(builder: &mut Builder) -> Option<()> {
    let calls: Vec<_> = builder.case.calls().map(|(index, _)| index).collect();
    let last = builder.rng.late(calls.len());
    let first = last.saturating_sub(builder.rng.small(4));
    let body =
        builder.case.steps[first_step_of(&builder.case, *calls.get(first)?)..=calls[last]].to_vec();
    let counts_up = builder.rng.one_in(2);
    let counted_number = builder.rng.below(4);

    builder.at = calls[last] + 1;
    let room = MAX_STEPS.saturating_sub(builder.case.steps.len()) / body.len();
    for turn in 1..=room.min(1 + builder.rng.small(MOST_REPEATS)) {
        // A variable that a turn only reads, or that it closes again, can serve every turn.
        let is_renewed =
            |step: &&Arc<Step>| step.call().is_some() || counts_up || is_consumed(builder, step);
        let renewed: Vec<_> = body
            .iter()
            .filter(is_renewed)
            .filter_map(|step| step.declared())
            .map(|variable| variable.id)
            .collect();
        let new_ids: Vec<_> = renewed.iter().map(|_| builder.new_id()).collect();
        let mut nth_number = 0;
        for step in body
            .iter()
            .filter(|step| step.declared().is_none_or(|variable| renewed.contains(&variable.id)))
        {
            let mut step = Step::clone(step);
            step.renumber(|id| {
                renewed.iter().position(|old| *old == id).map_or(id, |at| new_ids[at])
            });
            if counts_up {
                step.walk_mut(|value| {
                    count_up(builder, value, turn, (&mut nth_number, counted_number))
                });
            }
            builder.insert(step);
        }
    }
    Some(())
}

/// Whether a step makes a handle that is still open after the turn, or something that points on.
fn is_consumed(builder: &Builder, step: &Step) -> bool {
    let Step::Make(variable, value) = step else { return false };
    let is_open_handle =
        builder.api.opened_handles.contains(&builder.api.types.identity(variable.of))
            && builder.is_usable(variable);
    let mut refers_on = false;
    value.walk(&mut |inner| refers_on |= inner.variable().is_some());
    is_open_handle || refers_on
}

/// Changes each string, and the one number whose position is `wanted`.
fn count_up(
    builder: &Builder,
    value: &mut Value,
    turn: usize,
    (position, wanted): (&mut usize, usize),
) {
    const LETTERS: usize = 26;
    match value {
        Value::Text(text, _) => text.push(b'a' + (turn % LETTERS) as u8),
        Value::Number(number, slot) if builder.api.usages[*slot].flags.is_empty() => {
            if *position == wanted {
                let next = number.number().plus(Number::Int(turn as i128));
                number.set(builder.api.usages[*slot].clamp(next));
            }
            *position += 1;
        }
        _ => {}
    }
}

/// Closes a handle and opens it again as before, so that what it has stored is read back.
pub fn reopen(builder: &mut Builder) -> Option<()> {
    let api = builder.api;
    let openings = builder.case.calls().filter_map(|(index, call)| {
        let id = call.arguments[api.parameter_with(call.function, Lifecycle::Opens)?].variable()?;
        Some((index, id))
    });
    let openings: Vec<_> = openings.collect();
    let &(opening, id) = builder.rng.pick(&openings)?;
    pick_point(builder);
    let handle = builder.case.variables().get(id).filter(|_| builder.at > opening)?.clone();

    let users = builder.catalog.users.get(&api.types.identity(handle.of))?;
    let closes = |&function: &FunctionId| {
        let closed = api
            .parameter_with(function, Lifecycle::Closes)
            .map(|index| api.functions[function].signature.parameters[index].of);
        closed.and_then(|of| api.handle_of(of)) == Some(api.types.identity(handle.of))
    };
    let closers: Vec<_> = users.iter().copied().filter(closes).collect();
    if builder.is_usable(&handle) {
        let closer = *builder.rng.pick(&closers)?;
        builder.add_call(closer)?;
    }
    let mut again = builder.case.steps[opening].call()?.clone();
    if let Some(result) = &mut again.result {
        result.id = builder.new_id();
    }
    builder.insert(Step::Call(again));
    for _ in 0..builder.rng.small(4) {
        let function = pick_function(builder)?;
        builder.add_call(function);
    }
    Some(())
}

/// Passes a handle that has not been opened, or that has been closed, to see that it is refused.
pub fn misuse_handle(builder: &mut Builder) -> Option<()> {
    let index = pick_call(builder)?;
    let call = builder.case.steps[index].call()?.clone();
    let api = builder.api;
    let is_opening = |step: &Arc<Step>| {
        step.call().is_some_and(|earlier| {
            let opened = api
                .parameter_with(earlier.function, Lifecycle::Opens)
                .and_then(|at| earlier.arguments[at].variable());
            opened.is_some_and(|id| builder.case.steps[index].uses(id))
        })
    };
    let opening = builder.case.steps[..index].iter().rposition(is_opening)?;
    *builder.case.step_mut(index) = Step::Call(Call { ignores_lifecycle: true, ..call });
    builder.case.drop_steps(|each| each == opening || each > index);
    Some(())
}
