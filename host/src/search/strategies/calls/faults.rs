//! The edits that make stubs answer, and that make stubs and allocations fail. They go by what the
//! entry's own run asked for, so they must come before any edit that moves its steps.

use super::build::Builder;
use crate::model::api::NO_SLOT;
use crate::model::calls::{Event, EventKind, Step, Value};

/// A branch explorer's run gets at most this many new answers to steer.
const MOST_ADDED: usize = 16;

/// Picks one of the events for which `is_meant` holds, and moves to just before its call.
fn pick_event<'e>(
    builder: &mut Builder,
    events: &'e [Event],
    is_meant: impl Fn(&EventKind) -> bool,
) -> Option<&'e EventKind> {
    let meant: Vec<_> = events.iter().filter(|event| is_meant(&event.kind)).collect();
    let event = meant.get(builder.rng.late(meant.len()))?;
    builder.case.steps.get(event.step)?.call()?;
    builder.at = event.step;
    Some(&event.kind)
}

/// Answers a stub that had nothing queued. Several answers reach a later call of it.
pub fn answer_stub(builder: &mut Builder, events: &[Event]) -> Option<()> {
    let kind = pick_event(builder, events, |kind| matches!(kind, EventKind::Unanswered { .. }))?;
    let &EventKind::Unanswered { stub, parameter, size } = kind else { return None };
    for _ in 0..=builder.rng.small(4) {
        builder.answer(stub, parameter, size)?;
    }
    Some(())
}

/// Queues for the stubs of the last calls just what they gave by themselves. The run then goes as
/// before, but those numbers have become fields that can be steered.
pub fn write_out_answers(builder: &mut Builder, events: &[Event]) {
    let api = builder.api;
    let mut added = 0;
    for group in events.chunk_by(|one, next| one.step == next.step).rev() {
        builder.at = group[0].step;
        let is_call = builder.case.steps.get(builder.at).is_some_and(|step| step.call().is_some());
        for event in group.iter().filter(|_| is_call) {
            let step = match event.kind {
                _ if added == MOST_ADDED => return,
                EventKind::Unanswered { stub, parameter, size } => {
                    let Some(known) = api.stubs.get(stub).filter(|known| !known.uses_storage())
                    else {
                        continue;
                    };
                    match parameter.and_then(|index| known.signature.parameters.get(index)) {
                        // A count follows from the bytes that the stub is given.
                        None if known.behaviour.returns_count => continue,
                        None if parameter.is_none()
                            && api.types.scalar(known.signature.result).is_some() =>
                        {
                            Step::Answer {
                                stub,
                                parameter,
                                value: builder.exactly(
                                    0,
                                    known.signature.result,
                                    known.result_slot,
                                ),
                            }
                        }
                        Some(slot)
                            if size > 1
                                && api
                                    .types
                                    .target(slot.of)
                                    .is_some_and(|target| api.types.is_byte_or_void(target)) =>
                        {
                            Step::Answer {
                                stub,
                                parameter,
                                value: Value::Bytes(vec![0; size.min(64)], slot.id),
                            }
                        }
                        _ => {
                            added += usize::from(builder.answer(stub, parameter, size).is_some());
                            continue;
                        }
                    }
                }
                // A device with one address holds a sensor's registers, which its hardware sets.
                EventKind::Loaded { device, block, offset, size: size @ ..=32 }
                    if block == 0 || offset == 0 && size <= 8 =>
                {
                    let was_set = |step: &std::sync::Arc<Step>| matches!(**step, Step::Overwrite { block: b, offset: o, .. } if (b, o) == (block, offset));
                    if builder.earlier().iter().any(was_set) || builder.rng.one_in(2) {
                        continue;
                    }
                    Step::Overwrite {
                        device,
                        block,
                        offset,
                        bytes: Value::Bytes(vec![0; size], NO_SLOT),
                    }
                }
                _ => continue,
            };
            builder.insert(step);
            added += 1;
        }
    }
}

pub fn fail_allocation(builder: &mut Builder, events: &[Event]) -> Option<()> {
    let &EventKind::Allocated(count) =
        pick_event(builder, events, |kind| matches!(kind, EventKind::Allocated(_)))?
    else {
        return None;
    };
    let nth = 1 + builder.rng.below(count);
    builder.insert(Step::FailAllocation(nth));
    Some(())
}

/// Makes one call of a stub fail. A late one is likelier, since the early ones are on every path.
pub fn fail_stub(builder: &mut Builder, events: &[Event]) -> Option<()> {
    let api = builder.api;
    let can_fail = |kind: &EventKind| matches!(kind, EventKind::CalledStub { stub, .. } if api.stubs.get(*stub).is_some_and(|each| api.types.scalar(each.signature.result).is_some()));
    let &EventKind::CalledStub { stub, calls } = pick_event(builder, events, can_fail)? else {
        return None;
    };
    let nth = 1 + builder.rng.late(calls);
    let result = builder.failure_of(&api.stubs[stub])?;
    builder.insert(Step::FailStub { stub, nth, result });
    Some(())
}

/// Changes bytes that a call reads from a device.
pub fn overwrite_storage(builder: &mut Builder, events: &[Event]) -> Option<()> {
    const LONGEST: usize = 32;
    let kind = pick_event(builder, events, |kind| matches!(kind, EventKind::Loaded { .. }))?;
    let &EventKind::Loaded { device, block, offset, size } = kind else { return None };
    let (skipped, size) = match size {
        ..=LONGEST if !builder.rng.one_in(4) => (0, size),
        _ => (builder.rng.below(size), 1 + builder.rng.small(4)),
    };
    let bytes = Value::Bytes(builder.bytes(NO_SLOT, size), NO_SLOT);
    builder.insert(Step::Overwrite {
        device,
        block,
        offset: offset.wrapping_add(skipped as u64),
        bytes,
    });
    Some(())
}
