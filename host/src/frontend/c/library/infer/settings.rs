//! Applies what covhound.toml says about ranges, lengths and types.

use super::bodies::type_named;
use super::draft::Draft;
use crate::model::api::{Class, Length, Slot, SlotId};
use crate::model::document::words;

/// The parameters of a function or the members of a record, with the index of one of them.
type Among = (Vec<Slot>, usize);

/// Returns a note for each key that fits nothing.
pub fn apply_settings(draft: &mut Draft) -> Vec<String> {
    limit_bit_fields(draft);
    let interface = draft.sources.interface;
    let mut unused = Vec::new();
    for (key, range) in &interface.ranges {
        let slots = slots_named(draft, key);
        unused.extend(slots.is_empty().then_some(key));
        for slot in slots {
            draft.usage_mut(slot).range = Some(*range);
        }
    }
    for (key, name) in &interface.lengths {
        let mut is_used = false;
        for (siblings, index) in siblings_of(draft, key) {
            let Some(length) = siblings.iter().position(|slot| slot.name == *name) else {
                continue;
            };
            let is_pointer = draft.types().target(siblings[length].of).is_some();
            let length = if is_pointer { Length::Behind(length) } else { Length::In(length) };
            draft.usage_mut(siblings[index].id).length = Some(length);
            is_used = true;
        }
        unused.extend((!is_used).then_some(key));
    }
    for (key, name) in &interface.types {
        let mut units = draft.sources.declared.iter();
        let of = units.find_map(|declared| {
            type_named(name.trim_end_matches([' ', '*']), declared, &mut draft.table)
        });
        let slots = slots_named(draft, key);
        unused.extend(slots.is_empty().then_some(key));
        unused.extend(of.is_none().then_some(name));
        for slot in slots.into_iter().filter(|_| of.is_some()) {
            let usage = draft.usage_mut(slot);
            usage.casts = Vec::from_iter(of);
            usage.has_stated_type = true;
        }
    }
    let is_mentioned = |name: &&String| {
        let own = name.rsplit('.').next().unwrap_or_default();
        draft.sources.examined.iter().any(|each| {
            each.preprocessed.macros.contains_key(own)
                || words(&each.preprocessed.code).any(|word| word == own)
        })
    };
    let named = interface.assertions.iter().chain(&interface.allocators).chain(&interface.stubbed);
    unused.extend(named.filter(|name| !is_mentioned(name)));
    unused
        .into_iter()
        .map(|key| format!("the configuration names {key}, which fits nothing in these sources"))
        .collect()
}

fn limit_bit_fields(draft: &mut Draft) {
    for record in draft.records() {
        let types = &draft.table.types;
        for member in types.members(record).iter().filter(|member| member.width > 0) {
            let span = 2f64.powi(member.width as i32);
            let is_signed = types.class(member.of) == Some(Class::Signed);
            let range = if is_signed { [-span / 2.0, span / 2.0 - 1.0] } else { [0.0, span - 1.0] };
            draft.table.usages[member.id].range = Some(range);
        }
    }
}

/// The places that a `function.parameter` or a `struct.member` names. A struct goes by its tag or
/// by any of its typedefs.
fn siblings_of(draft: &Draft, key: &str) -> Vec<Among> {
    let Some((owner, name)) = key.split_once('.') else { return Vec::new() };
    let types = draft.types();
    let functions = draft.functions.iter().filter(|function| function.name == owner);
    let records = (0..types.list.len()).filter(|&id| types.is_named(id, owner));
    let lists = functions
        .map(|each| &each.signature.parameters[..])
        .chain(records.map(|id| types.members(id)));
    lists
        .filter_map(|slots| {
            Some((slots.to_vec(), slots.iter().position(|slot| slot.name == name)?))
        })
        .collect()
}

fn slots_named(draft: &Draft, key: &str) -> Vec<SlotId> {
    let globals =
        draft.globals.iter().map(|global| global.slot).filter(|&slot| draft.usage(slot).key == key);
    siblings_of(draft, key)
        .into_iter()
        .map(|(slots, index)| slots[index].id)
        .chain(globals)
        .collect()
}
