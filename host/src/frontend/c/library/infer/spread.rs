//! Carries what one function's body shows to its callers.
//!
//! If `open` passes its `flags` to a helper that tests `flags & CREATE`, then `CREATE` is worth
//! trying for `open`. So facts travel backwards along each assignment and each argument.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Body, Draft, Flow};
use crate::model::api::{SlotId, Usage};

/// A fact travels at most this many steps. What lies further away rarely matters to a caller.
const MOST_ROUNDS: usize = 10;
/// A slot keeps at most this many numbers, the nearest first.
const MOST_NUMBERS: usize = 64;

pub fn spread_usages(draft: &mut Draft) {
    for body in &draft.bodies {
        for &member in &body.members_read {
            draft.table.usages[member].is_read = true;
        }
    }
    spread_results(draft);
    let mut flows = draft.flows.clone();
    flows.sort_by_key(|flow| (flow.from, flow.to, flow.is_of_element));
    flows.dedup_by_key(|flow| (flow.from, flow.to, flow.is_of_element));
    let results: BTreeSet<_> =
        draft.functions.iter().map(|function| function.result_slot).collect();
    // A function such as `min` returns what it was given. What one caller does with that says
    // nothing about the arguments of another.
    flows.retain(|flow| flow.from != flow.to && !results.contains(&flow.to));

    let mut changed: BTreeSet<_> = flows.iter().map(|flow| flow.to).collect();
    for _ in 0..MOST_ROUNDS {
        let before: BTreeMap<_, _> =
            changed.iter().map(|&slot| (slot, draft.usage(slot).clone())).collect();
        changed.clear();
        for flow in &flows {
            let is_lasting = draft.lasting.contains(&flow.to);
            if let Some(to) = before.get(&flow.to)
                && learn(draft.usage_mut(flow.from), to, *flow, is_lasting)
            {
                changed.insert(flow.from);
            }
        }
    }
}

fn add_new<T: Copy + PartialEq>(known: &mut Vec<T>, more: &[T]) -> bool {
    let before = known.len();
    for item in more {
        if known.len() < MOST_NUMBERS && !known.contains(item) {
            known.push(*item);
        }
    }
    known.len() > before
}

/// Gives the source of a flow what is known about its destination. Returns whether that was news.
fn learn(from: &mut Usage, to: &Usage, flow: Flow, is_lasting: bool) -> bool {
    let mut is_news = add_new(&mut from.numbers, &to.numbers);
    is_news |= add_new(&mut from.flags, &to.flags);
    is_news |= add_new(&mut from.constants, &to.constants);
    is_news |= to.is_quantity && !from.is_quantity;
    from.is_quantity |= to.is_quantity;
    if flow.is_of_element {
        return is_news;
    }
    is_news |= add_new(&mut from.casts, &to.casts);
    let facts = [
        (&mut from.is_nullable, to.is_nullable),
        (&mut from.is_array, to.is_array && !flow.changes_type),
        (&mut from.is_read_through, to.is_read_through),
        (&mut from.is_written_through, to.is_written_through),
        (&mut from.is_retained, to.is_retained),
        // A member may hold the library's own memory at one time, and the caller's at another.
        (&mut from.is_freed, to.is_freed && !is_lasting),
        (&mut from.inspects_address, to.inspects_address),
        (&mut from.is_string, to.is_string),
        (&mut from.is_format, to.is_format),
        (&mut from.is_index, to.is_index),
    ];
    for (known, holds) in facts {
        is_news |= holds && !*known;
        *known |= holds;
    }
    is_news
}

/// Constants travel forwards, from a helper's `return` to that of its caller. So each function
/// comes to know its error codes and their names.
fn spread_results(draft: &mut Draft) {
    let functions = draft.functions.iter();
    let parameters: BTreeSet<_> =
        functions.flat_map(|each| &each.signature.parameters).map(|slot| slot.id).collect();
    let is_passing = |slot: SlotId| !parameters.contains(&slot) && !draft.lasting.contains(&slot);
    let flows = draft
        .flows
        .iter()
        .filter(|flow| !flow.is_of_element && is_passing(flow.from) && is_passing(flow.to));
    let flows: Vec<_> = flows.copied().collect();
    let mut names: BTreeMap<_, _> =
        draft.given.keys().map(|&slot| (slot, draft.usage(slot).constants.clone())).collect();
    for _ in 0..MOST_ROUNDS {
        for flow in &flows {
            let Some(values) = draft.given.get(&flow.from).cloned() else { continue };
            draft.given.entry(flow.to).or_default().extend(values);
            let known = names.get(&flow.from).cloned().unwrap_or_default();
            add_new(names.entry(flow.to).or_default(), &known);
        }
    }
    for function in &draft.functions {
        if let Some(known) = names.get(&function.result_slot) {
            add_new(&mut draft.table.usages[function.result_slot].constants, known);
        }
    }
}

/// Gives each function what holds for it together with all that it calls. The stubs must be known.
pub fn spread_to_callers(draft: &mut Draft) {
    let stubs_by_pointer = callbacks_by_slot(draft);
    let is_called = draft.called_functions();
    let has_header = draft.sources.headers.declares_functions;
    for id in 0..draft.functions.len() {
        let bodies: Vec<_> =
            draft.reach_of(id).into_iter().map(|each| &draft.bodies[each]).collect();
        let mut stubs = BTreeSet::new();
        for body in &bodies {
            stubs.extend(
                body.externals
                    .iter()
                    .filter_map(|name| draft.stubs.iter().position(|stub| stub.name == *name)),
            );
            stubs.extend(
                body.pointers_called.iter().filter_map(|slot| stubs_by_pointer.get(slot)).flatten(),
            );
        }
        let union = |of: fn(&Body) -> &BTreeSet<usize>| -> Vec<usize> {
            Vec::from_iter(
                bodies.iter().flat_map(|body| of(body)).copied().collect::<BTreeSet<_>>(),
            )
        };
        let can_change = |&global: &usize| !draft.table.types.is_const(draft.globals[global].of);

        let function = &mut draft.functions[id];
        function.globals_read =
            union(|body| &body.globals_read).into_iter().filter(can_change).collect();
        function.globals_written =
            union(|body| &body.globals_written).into_iter().filter(can_change).collect();
        function.members_read = union(|body| &body.members_read);
        function.is_endless = bodies.iter().any(|body| body.is_endless);
        function.may_poll = bodies.iter().any(|body| body.reads_volatile);
        function.follows_register = bodies.iter().any(|body| body.follows_register);
        function.has_state =
            !function.globals_read.is_empty() || bodies.iter().any(|body| body.has_static_local);
        function.stubs_called = stubs.into_iter().collect();
        // Without a header, a function that nothing calls may be all that there is to test.
        function.is_internal =
            !function.is_public && (function.is_internal || has_header || is_called.contains(&id));
    }
}

/// For each slot, the callbacks that may come to be in it.
fn callbacks_by_slot(draft: &Draft) -> BTreeMap<SlotId, BTreeSet<usize>> {
    let usages = draft.table.usages.iter().enumerate();
    let mut found: BTreeMap<_, BTreeSet<_>> =
        usages.filter_map(|(slot, usage)| Some((slot, [usage.callback?].into()))).collect();
    for _ in 0..MOST_ROUNDS {
        for flow in &draft.flows {
            if let Some(callbacks) = found.get(&flow.from).cloned() {
                found.entry(flow.to).or_default().extend(callbacks);
            }
        }
    }
    found
}
