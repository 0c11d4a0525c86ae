//! Works out which members of a record its callers fill, and which are the library's own.

use std::rc::Rc;

use super::draft::Draft;
use super::effects::Effects;
use super::names::{self};
use crate::model::api::{Length, Slot, TypeId};

pub fn mark_private_members(draft: &mut Draft, record: TypeId, openers: &[Rc<Effects>]) {
    let members = draft.types().members(record).to_vec();
    let is_private: Vec<_> = if draft.handles.contains(&record) {
        (0..members.len()).map(|index| !callers_fill(draft, record, index, openers)).collect()
    } else {
        private_members_of_data(draft, record)
    };
    for (member, is_private) in members.iter().zip(is_private) {
        let is_setting = is_private && is_left_to_callers(draft, record, member, openers);
        let usage = draft.usage_mut(member.id);
        usage.is_private = is_private && !is_setting;
        usage.is_set_after_opening = is_setting;
    }
}

/// Whether an opener only clears a member that the library reads and never sets. The caller then
/// sets it afterwards, as in `config_init(&config); config.send = uart_send;`.
fn is_left_to_callers(
    draft: &Draft,
    record: TypeId,
    member: &Slot,
    openers: &[Rc<Effects>],
) -> bool {
    let types = draft.types();
    let usage = draft.usage(member.id);
    let is_simple = types.scalar(member.of).is_some() || types.target(member.of).is_some();
    types.scopes[record].in_headers
        && openers.iter().any(|effects| effects.replaced.contains(&record))
        && is_simple
        && !types.is_const(member.of)
        && !member.overlaps
        && usage.is_read
        && !usage.is_written
        && !draft.member_facts.addressed.contains(&member.id)
}

fn private_members_of_data(draft: &Draft, record: TypeId) -> Vec<bool> {
    let types = draft.types();
    let public = draft.functions.iter().filter(|function| function.is_public);
    let taken = public.flat_map(|function| &function.signature.parameters).map(|slot| {
        types.target(slot.of).map_or((slot.of, true), |target| (target, types.is_const(target)))
    });
    let ways: Vec<_> = taken
        .filter(|&(of, _)| types.identity(of) == record)
        .map(|(_, is_input)| is_input)
        .collect();
    let is_hidden = !types.scopes[record].in_headers && draft.sources.headers.declares_functions;
    let is_private = |member: &Slot| {
        let usage = draft.usage(member.id);
        if types.is_volatile(member.of) && !types.has_pointers(member.of) {
            // The hardware sets a register, and a test stands in for the hardware.
            return is_hidden
                && !draft
                    .globals
                    .iter()
                    .any(|global| global.is_register && types.identity(global.of) == record);
        }
        // What a function counts up or links is its own state, even if no function starts it off.
        let is_state =
            draft.member_facts.updated.contains(&member.id) || types.target(member.of).is_some();
        match ways[..] {
            _ if is_hidden => true,
            _ if ways.contains(&true) => false,
            [] => usage.is_written && usage.is_read && types.record(member.of).is_none(),
            _ => usage.is_written && is_state && !is_stream_end(draft, record, member),
        }
    };
    types.members(record).iter().map(is_private).collect()
}

fn callers_fill(draft: &Draft, record: TypeId, index: usize, openers: &[Rc<Effects>]) -> bool {
    let types = draft.types();
    let member = &types.members(record)[index];
    let is_hidden = !types.scopes[record].in_headers && draft.sources.headers.declares_functions;
    let is_input = openers.iter().any(|effects| effects.inputs.contains(&member.id));
    let is_overwritten = |effects: &Rc<Effects>| {
        effects.replaced.contains(&record)
            || (effects.written.contains(&member.id) && !effects.inputs.contains(&member.id))
    };
    if is_hidden || (!openers.is_empty() && openers.iter().all(is_overwritten)) {
        return false;
    }
    // A library often links its handles, and fills their numbers, through pointers to members.
    let is_link = draft.pointed_record(member.of) == Some(record);
    let is_filled_by_callee =
        types.is_integer(member.of) && draft.member_facts.addressed.contains(&member.id);
    if !openers.is_empty() && (is_link || is_filled_by_callee) {
        return false;
    }
    if !draft.usage(member.id).is_written {
        return true;
    }
    // An opener may put a default in the place of a callback that the caller has left null.
    let is_hook = types.pointed_signature(member.of).is_some()
        || types.target(member.of).is_some_and(|target| types.is_void(target));
    let has_callers_part = is_input
        && types
            .members(member.of)
            .iter()
            .any(|inner| !draft.usage(inner.id).is_written && draft.usage(inner.id).is_read);
    let is_set_by_opener = openers.iter().any(|effects| effects.written.contains(&member.id));
    (is_input && is_hook)
        || has_callers_part
        || (!is_set_by_opener && is_stream_end(draft, record, member))
}

/// Whether a member is the buffer or the length of a pair such as `next_in` and `avail_in`, which
/// the caller refills and the library steps through. The library's own copy of an argument looks
/// alike, but is not tested for null, and is never filled in a local variable.
fn is_stream_end(draft: &Draft, record: TypeId, member: &Slot) -> bool {
    let types = draft.types();
    let members = types.members(record);
    members.iter().any(|buffer| {
        let Some(Length::In(length)) = draft.usage(buffer.id).length else { return false };
        let facts = &draft.member_facts;
        let is_assigned_elsewhere =
            draft.flows.iter().any(|flow| flow.to == buffer.id && flow.from != buffer.id);
        let is_stepped =
            facts.updated.contains(&members[length].id) || facts.updated.contains(&buffer.id);
        let is_callers = facts.filled_locally.contains(&buffer.id)
            || !draft.usage(buffer.id).is_written
            || (is_stepped && (!is_assigned_elsewhere || facts.tested.contains(&buffer.id)))
            || names::has_word(&buffer.name, "next");
        let holds_bytes =
            types.target(buffer.of).is_some_and(|target| types.is_byte_or_void(target));
        (member.id == buffer.id || member.id == members[length].id)
            && holds_bytes
            && is_callers
            && !draft.usage(buffer.id).is_freed
    })
}
