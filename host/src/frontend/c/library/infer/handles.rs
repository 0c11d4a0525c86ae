//! Works out which records are handles, and which functions open and close them.
//!
//! A *handle* is an object that only the library can bring into a valid state. A caller either gets
//! a pointer to one from a function, or declares one and passes it to a function that *opens* it.
//! Any other record is plain data, which a caller fills as it likes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::draft::Draft;
use super::effects::{Effects, effects_of};
use super::members::mark_private_members;
use super::names::{self, ALLOCATING, CLOSING, CREATING, ENDING, FREEING, INITIALISING, OPENING};
use crate::model::api::{Function, FunctionId, Lifecycle, Slot, SlotId, Type, TypeId};

/// A function that could be the one to open a handle.
struct Candidate {
    function: FunctionId,
    slot: SlotId,
    effects: Rc<Effects>,
    evidence: Evidence,
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// Only its name speaks for it, and that may mean something else, as `db_begin` does.
    Name,
    /// It writes most of the record before it reads any, but its name does not say so.
    Body,
    NameAndBody,
}

impl Draft<'_> {
    fn public_functions(&self) -> Vec<FunctionId> {
        (0..self.functions.len()).filter(|&id| self.functions[id].is_public).collect()
    }

    /// Whether a function, or one that it calls, calls something with such a word in its name.
    fn reaches_word(&self, function: FunctionId, list: &str) -> bool {
        self.reach_of(function).into_iter().any(|id| {
            let body = &self.bodies[id];
            let pointers =
                body.pointers_called.iter().map(|&slot| &*self.usage(slot).variable_name);
            body.externals
                .iter()
                .map(String::as_str)
                .chain(pointers)
                .any(|name| names::has_word(name, list))
        })
    }

    /// Whether a type is a name for a pointer to bytes that is really a handle.
    pub fn is_handle_alias(&self, mut of: TypeId) -> bool {
        while let Type::Alias(_, inner) | Type::Qualified(_, inner) = self.types().list[of] {
            if self.handles.contains(&of) {
                return true;
            }
            of = inner;
        }
        false
    }

    /// The record that a pointer leads to, unless it is one of libc's.
    pub fn pointed_record(&self, pointer: TypeId) -> Option<TypeId> {
        let types = self.types();
        let record = types.identity(types.target(pointer)?);
        (types.record(record).is_some() && !types.belongs_to_libc(record)).then_some(record)
    }
}

/// A name for `void *` or `char *` that one function returns and others take is more than a buffer.
/// For `char *` there must also be a function that releases it, or it is just a string.
pub fn find_aliases(draft: &mut Draft) {
    let types = draft.types();
    let public: Vec<_> =
        draft.public_functions().into_iter().map(|id| &draft.functions[id]).collect();
    let mut found = Vec::new();
    for (alias, each) in types.list.iter().enumerate() {
        let (Type::Alias(name, _), Some(target)) = (each, types.target(alias)) else { continue };
        let takes = |function: &&&Function| {
            function.signature.parameters.iter().any(|slot| types.is_named(slot.of, name))
        };
        let mut makers = public
            .iter()
            .filter(|function| types.is_named(function.signature.result, name) && !takes(function));
        let mut takers = public.iter().filter(takes);
        let is_made = types.is_byte_or_void(target)
            && makers.any(|each| names::has_word(&each.name, CREATING));
        if is_made
            && takers.any(|each| types.is_void(target) || names::has_word(&each.name, CLOSING))
        {
            found.push(alias);
        }
    }
    draft.handles.extend(found);
}

/// The lengths must be known.
pub fn find_handles(draft: &mut Draft) {
    find_made_handles(draft);
    let openers = find_openers(draft);
    find_closers(draft);
    for record in draft.records() {
        mark_private_members(draft, record, openers.get(&record).map_or(&[], Vec::as_slice));
    }
    for id in draft.public_functions() {
        let function = &draft.functions[id];
        let takes_object = function.signature.parameters.iter().any(|slot| {
            draft.pointed_record(slot.of).is_some_and(|record| draft.handles.contains(&record))
        });
        let writes_global = draft
            .reach_of(id)
            .into_iter()
            .any(|each| !draft.bodies[each].globals_written.is_empty());
        let sets_up = names::has_word(&function.name, INITIALISING)
            && writes_global
            && !takes_object
            && !function.creates;
        draft.functions[id].sets_up_module = sets_up;
    }
    for global in &draft.globals {
        // Hardware or an interrupt sets a volatile variable, and a test stands in for those.
        let is_set_outside =
            global.is_stub || global.is_register || draft.table.types.is_volatile(global.of);
        let usage = &mut draft.table.usages[global.slot];
        usage.is_private |= usage.is_written && !is_set_outside && !global.is_support;
    }
    keep_true_invariants(draft);
}

/// Finds the handles that functions return or write a pointer to, and those that headers hide.
fn find_made_handles(draft: &mut Draft) {
    for id in 0..draft.functions.len() {
        let function = &draft.functions[id];
        let types = draft.types();
        let parameters = &function.signature.parameters;
        let written = parameters
            .iter()
            .filter_map(|slot| types.target(slot.of))
            .filter(|&each| !types.is_const(each));
        let pointers: Vec<_> = [function.signature.result]
            .into_iter()
            .chain(written)
            .filter(|&each| types.target(each).is_some())
            .collect();
        let takes_own_kind = pointers.iter().any(|&given| {
            parameters.iter().any(|slot| {
                types.record(types.target(given).unwrap_or(given)).is_some()
                    && types.are_alike(slot.of, given)
            })
        });
        let is_named = names::has_word(&function.name, CREATING);
        let creates = !pointers.is_empty()
            && (is_named
                || function.is_support
                || (!takes_own_kind && draft.reaches_word(id, ALLOCATING)));

        let mut found = Vec::new();
        for &pointer in pointers.iter().filter(|_| function.is_public && !function.is_support) {
            let is_own = is_named || draft.reaches_word(id, ALLOCATING);
            let is_writable = types.target(pointer).is_some_and(|target| !types.is_const(target));
            found.extend(draft.pointed_record(pointer).filter(|_| is_own && is_writable));
        }
        if function.is_public && function.scope.in_headers && !function.needs_prototype {
            let all = parameters.iter().map(|slot| slot.of).chain(pointers);
            let is_hidden =
                |&record: &TypeId| types.size(record) > 0 && !types.scopes[record].in_headers;
            found.extend(all.filter_map(|of| draft.pointed_record(of)).filter(is_hidden));
        }
        draft.handles.extend(found);
        draft.functions[id].creates = creates;
    }
}

/// Returns for each handle the effects of the functions that open it.
fn find_openers(draft: &mut Draft) -> BTreeMap<TypeId, Vec<Rc<Effects>>> {
    let mut known = BTreeMap::new();
    let mut candidates: BTreeMap<TypeId, Vec<Candidate>> = BTreeMap::new();
    for id in draft.public_functions() {
        let effects = effects_of(draft, id, &mut known);
        for (record, candidate) in candidates_in(draft, id, &effects) {
            candidates.entry(record).or_default().push(candidate);
        }
    }

    let mut openers = BTreeMap::new();
    for (record, candidates) in candidates {
        let best = candidates.iter().map(|each| each.evidence).max().unwrap_or(Evidence::Name);
        let types = draft.types();
        let holds_own_pointer = types
            .members(record)
            .iter()
            .any(|member| types.has_pointers(member.of) && draft.usage(member.id).is_written);
        // A function that fills a record of numbers is only giving its results, and one that changes
        // a made handle is only using it.
        let is_made = draft.handles.contains(&record);
        let is_hidden =
            is_made && !types.scopes[record].in_headers && draft.sources.headers.declares_functions;
        if is_hidden
            || (best == Evidence::Body && !holds_own_pointer)
            || (is_made && best != Evidence::NameAndBody)
        {
            continue;
        }
        draft.handles.insert(record);
        draft.opened_handles.insert(record);
        for Candidate { function, slot, effects, evidence } in candidates {
            if evidence == best {
                draft.usage_mut(slot).lifecycle = Lifecycle::Opens;
                openers.entry(record).or_insert_with(Vec::new).push(effects);
            } else if evidence == Evidence::Body {
                draft.usage_mut(slot).lifecycle = lifecycle_of_filler(draft, function, slot);
            }
        }
    }
    openers
}

/// For a function that fills a handle although others are named for that. If the handle is not its
/// first parameter, it is a result, as the event of `parser_next(parser, &event)` is. Otherwise the
/// function works on the handle's surroundings, as one that formats a disk does.
fn lifecycle_of_filler(draft: &Draft, function: FunctionId, slot: SlotId) -> Lifecycle {
    let first = draft.functions[function].signature.parameters.first();
    if first.is_some_and(|first| first.id == slot) { Lifecycle::Prepares } else { Lifecycle::Opens }
}

/// The parameters that a function could open, each after its record.
fn candidates_in(draft: &Draft, id: FunctionId, effects: &Rc<Effects>) -> Vec<(TypeId, Candidate)> {
    let types = draft.types();
    let function = &draft.functions[id];
    if names::has_word(&function.name, CLOSING) {
        return Vec::new();
    }
    let is_named = names::has_word(&function.name, OPENING);
    let made = draft.pointed_record(function.signature.result);
    let mut found = Vec::new();
    for slot in &function.signature.parameters {
        let Some(record) = draft.pointed_record(slot.of) else { continue };
        let members = types.members(record);
        let is_hardware = members
            .iter()
            .all(|member| types.is_volatile(member.of) || !draft.usage(member.id).is_read)
            && members
                .iter()
                .any(|member| types.is_volatile(member.of) && draft.usage(member.id).is_written)
            && !types.has_pointers(record);
        let is_const = types.target(slot.of).is_some_and(|target| types.is_const(target));
        let written = members.iter().filter(|member| effects.written.contains(&member.id)).count();
        let is_replaced = effects.replaced.contains(&record);
        if is_const
            || is_hardware
            || (written == 0 && !is_replaced)
            // Effects go by type, so they may be those on the library's copy of this argument.
            || !draft.usage(slot.id).is_written_through
            || draft.usage(slot.id).length.is_some()
        {
            continue;
        }
        let writes_first = effects.starts_by_writing.get(&record) == Some(&true);
        let writes_most = is_replaced || 2 * written > members.len();
        let is_initialiser = names::has_word(&function.name, INITIALISING);
        let evidence = match (is_named, writes_first) {
            (true, true) if writes_most || is_initialiser => Evidence::NameAndBody,
            (true, false) if is_replaced => Evidence::NameAndBody,
            // A copy checks its original before it writes, and that has the same type.
            (true, false)
                if names::has_word(&function.name, "copy clone dup") && made.is_none() =>
            {
                Evidence::NameAndBody
            }
            (true, false) if is_initialiser && found.is_empty() => Evidence::NameAndBody,
            (true, _) if made.is_none() => Evidence::Name,
            (false, true) if writes_most => Evidence::Body,
            _ => continue,
        };
        let is_in_name = names::words_of(&function.name).contains(&slot.name.to_lowercase());
        let is_filled = is_replaced || (writes_first && writes_most);
        let starts_afresh = writes_first || is_replaced;
        let rank =
            (starts_afresh, evidence, is_in_name.then_some(found.len()), Reverse(found.len()));
        found.push((rank, record, slot.id, is_filled));
    }
    // Of `fs_file_open(fs, file)`, it is the file that is written first, or else the last that the
    // function is named after.
    found.sort();
    let Some(&(_, main_record, main_slot, _)) = found.last() else { return Vec::new() };
    // `parser_init(&parser, &cursor)` opens both, since it fills both.
    found.retain(|&(_, record, slot, is_filled)| {
        slot == main_slot || (is_filled && record != main_record)
    });
    let candidate =
        |slot, evidence| Candidate { function: id, slot, effects: Rc::clone(effects), evidence };
    found.into_iter().map(|(rank, record, slot, _)| (record, candidate(slot, rank.1))).collect()
}

/// A function that closes takes only handles, and closes the last. One that also takes a key or an
/// index removes something from the handle instead.
fn find_closers(draft: &mut Draft) {
    for id in draft.public_functions() {
        let function = &draft.functions[id];
        let types = draft.types();
        let is_handle = |slot: &Slot| {
            draft.is_handle_alias(slot.of)
                || draft
                    .pointed_record(slot.of)
                    .is_some_and(|record| draft.handles.contains(&record))
        };
        let parameters = &function.signature.parameters;
        let is_named = names::has_word(&function.name, CLOSING)
            || (names::has_word(&function.name, ENDING) && draft.reaches_word(id, FREEING));
        let mut closed = Vec::from_iter(
            parameters
                .last()
                .filter(|_| is_named && parameters.iter().all(is_handle))
                .map(|slot| slot.id),
        );
        let is_stream =
            |slot: &&Slot| types.target(slot.of).is_some_and(|target| types.is_stream(target));
        closed.extend(
            parameters
                .iter()
                .filter(is_stream)
                .map(|slot| slot.id)
                .filter(|&slot| draft.usage(slot).is_freed),
        );
        for slot in closed {
            draft.usage_mut(slot).lifecycle = Lifecycle::Closes;
        }
    }
}

/// An assertion is an invariant only if all that it looks at is the library's own.
fn keep_true_invariants(draft: &mut Draft) {
    let mut from_callers: BTreeSet<_> = draft
        .functions
        .iter()
        .flat_map(|function| &function.signature.parameters)
        .map(|slot| slot.id)
        .collect();
    from_callers.extend(draft.lasting.iter().filter(|&&slot| !draft.usage(slot).is_private));
    for assertion in &mut draft.assertions {
        let looks_at_state = assertion.slots.iter().any(|slot| draft.lasting.contains(slot));
        assertion.is_invariant &=
            looks_at_state && !assertion.slots.iter().any(|slot| from_callers.contains(slot));
    }
}
