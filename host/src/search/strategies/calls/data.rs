//! The edits that change one argument or member. Each returns `None` if it could not be made.

use super::build::Builder;
use super::sequence::pick_call;
use crate::model::api::{Class, Slot, SlotId, TypeId};
use crate::model::calls::{Root, Step, Value};
use crate::model::field::Leaves;
use crate::model::value::Number;

/// Where a value lies that can be drawn anew: in a step, and within that in some nested records.
#[derive(Clone)]
pub struct Position {
    pub step: usize,
    /// The index of an argument or of a member, and then those of the members within that.
    path: Vec<usize>,
    pub slot: SlotId,
    /// It is a pointer, and null.
    pub is_null: bool,
}

/// The arguments of all calls, and the members that steps give records.
pub fn positions(builder: &Builder) -> Vec<Position> {
    let variables = builder.case.variables();
    let mut found = Vec::new();
    for (step, each) in builder.case.steps.iter().enumerate() {
        let (record, value) = match &**each {
            Step::Call(call) => {
                let parameters = &builder.api.functions[call.function].signature.parameters;
                for (index, (slot, argument)) in parameters.iter().zip(&call.arguments).enumerate()
                {
                    found.push(Position {
                        step,
                        path: vec![index],
                        slot: slot.id,
                        is_null: matches!(argument, Value::Null(_)),
                    });
                }
                continue;
            }
            Step::Make(variable, value) if variable.count.is_none() => (Some(variable.of), value),
            Step::Set(place, value) => (variables.locate(place).map(|located| located.of), value),
            _ => continue,
        };
        if let Some(record) = record {
            add_members(
                builder,
                record,
                value,
                &Position { step, path: Vec::new(), slot: 0, is_null: false },
                &mut found,
            );
        }
    }
    found
}

fn add_members(
    builder: &Builder,
    record: TypeId,
    value: &Value,
    outer: &Position,
    found: &mut Vec<Position>,
) {
    let Value::Record(given) = value else { return };
    for (index, member) in given {
        let slot = &builder.api.types.members(record)[*index];
        let path = [&outer.path[..], &[*index]].concat();
        let position = Position {
            step: outer.step,
            path,
            slot: slot.id,
            is_null: matches!(member, Value::Null(_)),
        };
        match member {
            Value::Record(_) => add_members(builder, slot.of, member, &position, found),
            // C can assign a string to a pointer but not to an array, so an array stays as it is.
            _ if builder.api.types.elements(slot.of).is_some()
                && builder.api.usages[slot.id].length.is_none() => {}
            _ => found.push(position),
        }
    }
}

/// What to put at a position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Anything,
    Null,
    NotNull,
}

/// Draws the value at a position anew, with any lengths that go with it.
pub fn redraw(builder: &mut Builder, position: &Position, wanted: Wanted) -> Option<()> {
    let mut step = Step::clone(&builder.case.steps[position.step]);
    let later_calls = builder.case.calls().filter(|(index, _)| *index >= position.step);
    let function = later_calls.map(|(_, call)| call.function).next()?;
    let record = match &step {
        Step::Make(variable, _) => {
            builder.case.variables().locate_root(Root::Variable(variable.id))
        }
        other => other.place().and_then(|place| builder.case.variables().locate(place)),
    };
    builder.at = position.step;
    builder.for_call_of(function, |builder| match &mut step {
        Step::Call(call) => {
            let slots = &builder.api.functions[function].signature.parameters;
            if matches!(call.arguments[position.path[0]], Value::Format(_))
                && builder.api.functions[function].variadic.is_some()
            {
                return builder.draw_extra_arguments(call);
            }
            builder.given = call.arguments.iter().filter_map(Value::variable).collect();
            for (index, value) in draw_group(builder, slots, position.path[0], 0, wanted)? {
                call.arguments[index] = value;
            }
            Some(())
        }
        Step::Make(_, value) => {
            redraw_member(builder, record?.of, value, &position.path, 1, wanted)
        }
        Step::Set(_, value) => redraw_member(builder, record?.of, value, &position.path, 0, wanted),
        _ => None,
    })?;
    // The steps that the new value needs have gone in before this one.
    let index = builder.at;
    *builder.case.step_mut(index) = step;
    Some(())
}

fn redraw_member(
    builder: &mut Builder,
    record: TypeId,
    value: &mut Value,
    path: &[usize],
    depth: usize,
    wanted: Wanted,
) -> Option<()> {
    let slots = builder.api.types.members(record);
    let (Value::Record(given), [index, rest @ ..]) = (value, path) else { return None };
    if !rest.is_empty() {
        let (_, inner) = given.iter_mut().find(|(each, _)| each == index)?;
        return redraw_member(builder, slots[*index].of, inner, rest, depth, wanted);
    }
    if builder.api.types.flexible_member(record).is_some()
        && builder.api.types.target(slots[*index].of).is_some()
    {
        return None;
    }
    for (index, value) in draw_group(builder, slots, *index, depth, wanted)? {
        given.retain(|(each, _)| *each != index);
        given.push((index, value));
    }
    given.sort_by_key(|(index, _)| *index);
    Some(())
}

fn draw_group(
    builder: &mut Builder,
    slots: &[Slot],
    index: usize,
    depth: usize,
    wanted: Wanted,
) -> Option<Vec<(usize, Value)>> {
    const TRIES: usize = 4;
    let slot = &slots[index];
    if wanted == Wanted::Null {
        builder.api.types.target(slot.of)?;
        return Some(vec![(index, Value::Null(slot.id))]);
    }
    let mut values = vec![None; slots.len()];
    for _ in 0..TRIES {
        values.fill(None);
        builder.fill(slots, index, &mut values, depth)?;
        if wanted == Wanted::Anything || !matches!(values[index], Some(Value::Null(_))) {
            break;
        }
    }
    Some(
        values.into_iter().enumerate().filter_map(|(index, value)| Some((index, value?))).collect(),
    )
}

pub fn redraw_any(builder: &mut Builder) -> Option<()> {
    let positions = positions(builder);
    let position = positions.get(builder.rng.late(positions.len()))?;
    redraw(builder, position, Wanted::Anything)
}

/// Passes null for a pointer that the code tests.
pub fn pass_null(builder: &mut Builder) -> Option<()> {
    let mut positions = positions(builder);
    positions.retain(|position| builder.api.usages[position.slot].is_nullable && !position.is_null);
    let position = positions.get(builder.rng.late(positions.len()))?;
    redraw(builder, position, Wanted::Null)
}

/// Sets a number to one that suits its slot, or gives an array such a size.
pub fn change_number(builder: &mut Builder) -> Option<()> {
    let numbers = builder.case.numbers();
    let &(leaf, old) = numbers.get(builder.rng.late(numbers.len()))?;
    let slot = builder.case.slot_of(leaf)?;
    let flags = &builder.api.usages[slot].flags;
    let number = match builder.rng.pick(flags) {
        _ if leaf.is_count() => Number::Int(builder.size(slot) as i128),
        Some(flag) if builder.rng.one_in(2) => Number::Int(old.int() ^ flag),
        _ if builder.api.usages[slot].is_size && builder.rng.one_in(2) => {
            Number::Int(if builder.rng.one_in(2) { old.int() * 2 } else { old.int() / 2 })
        }
        _ => {
            builder.at = leaf.step.into();
            builder.number_for(builder.case.scalar(leaf), slot)
        }
    };
    builder.case.set_number(leaf, number);
    Some(())
}

/// Passes -1 for a length that is signed and that the code compares with 0.
pub fn pass_negative_length(builder: &mut Builder) -> Option<()> {
    let index = pick_call(builder)?;
    let api = builder.api;
    let Step::Call(call) = builder.case.step_mut(index) else { return None };
    let mut passed =
        api.functions[call.function].signature.parameters.iter().zip(&mut call.arguments);
    let (_, length) = passed.find(|(slot, _)| {
        let usage = &api.usages[slot.id];
        usage.is_length
            && usage.numbers.contains(&0)
            && api.types.class(slot.of) == Some(Class::Signed)
    })?;
    *length = Value::Fixed(-1);
    Some(())
}

/// Changes what a call finds around it: the buffers in its handles, its registers or its globals.
pub fn change_surroundings(builder: &mut Builder) -> Option<()> {
    builder.at = pick_call(builder)?;
    let call = builder.case.steps[builder.at].call()?.clone();
    builder.for_call_of(call.function, |builder| {
        if !builder.rng.one_in(4) {
            return builder.set_surroundings(&call);
        }
        // A caller may also change a setting in its handle.
        let records: Vec<_> =
            call.arguments.iter().filter_map(|argument| builder.record_behind(argument)).collect();
        if let Some((place, record)) = builder.rng.pick(&records) {
            builder.set_one_member(place, *record);
        }
    });
    Some(())
}

/// Draws one or two values anew. They are mostly among the `suspects`, if there are any.
pub fn vary(builder: &mut Builder, suspects: &[SlotId]) -> Option<()> {
    for _ in 0..=builder.rng.small(2) {
        let mut positions = positions(builder);
        if positions.iter().any(|each| suspects.contains(&each.slot)) && !builder.rng.one_in(6) {
            positions.retain(|each| suspects.contains(&each.slot));
        }
        let position = builder.rng.pick(&positions)?;
        match builder.rng.below(4) {
            0 | 1 if set_to_related_number(builder, position).is_some() => {}
            _ => redraw(builder, position, Wanted::Anything)?,
        }
    }
    Some(())
}

/// Sets a number to 0, or to another of the same step or a small multiple of that. Those are what
/// the rules of a configuration ask for.
fn set_to_related_number(builder: &mut Builder, position: &Position) -> Option<()> {
    let mut numbers = builder.case.numbers();
    numbers.retain(|(leaf, _)| usize::from(leaf.step) == position.step);
    let &(leaf, _) =
        numbers.iter().find(|(leaf, _)| builder.case.slot_of(*leaf) == Some(position.slot))?;
    let (_, other) = builder.rng.pick(&numbers)?;
    let number = other.int() * builder.rng.one_of([0, 0, 2, 2, 2, 4, 8, 1]) / 2;
    builder.case.set_number(leaf, Number::Int(number));
    Some(())
}
