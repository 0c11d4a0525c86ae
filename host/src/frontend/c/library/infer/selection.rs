//! Which functions are tested, and whose coverage counts.

use std::collections::BTreeSet;

use anyhow::Result;

use super::draft::Draft;
use crate::frontend::c::library::described::MAIN_PREFIX;
use crate::model::api::{Class, FunctionId, Obstacle};
use crate::sys::error::bad_input;
use crate::sys::text::nearest;

fn matches(wanted: &str, name: &str) -> bool {
    wanted == name
        || (wanted == "main" && name.starts_with(MAIN_PREFIX))
        || wanted.strip_suffix('*').is_some_and(|start| name.starts_with(start))
}

fn is_in(list: &[String], name: &str) -> bool {
    list.iter().any(|wanted| matches(wanted, name))
}

/// Marks the functions that are to be tested. Returns those whose coverage counts, or `None` if all
/// do.
pub fn select(draft: &mut Draft) -> Result<Option<BTreeSet<String>>> {
    let interface = draft.sources.interface;
    let selection = &interface.selection;
    let own: Vec<_> = (0..draft.functions.len())
        .filter(|&id| !draft.bodies[id].is_in_header && !draft.functions[id].is_support)
        .collect();
    let names = || own.iter().map(|&id| draft.functions[id].name.as_str());
    if let Some(wanted) =
        selection.named.iter().find(|wanted| !names().any(|name| matches(wanted, name)))
    {
        let hint =
            nearest(wanted, names()).map_or(String::new(), |name| format!(" Did you mean {name}?"));
        return Err(bad_input!("the sources define no function named {wanted}.{hint}"));
    }
    if !interface.is_stored() && names().all(|name| is_in(&selection.excluded, name)) {
        return Err(bad_input!("the sources define no function to test. Name a file that has one"));
    }

    let counted = match interface.is_stored() {
        true => interface.counted.clone(),
        false => Some(counted_functions(draft, &own)).filter(|_| *selection != Default::default()),
    };
    for id in 0..draft.functions.len() {
        let obstacle = obstacle(draft, id);
        let function = &mut draft.functions[id];
        let is_named = is_in(&selection.named, &function.name);
        function.is_target = own.contains(&id)
            && counted.as_ref().is_none_or(|counted| counted.contains(&function.name));
        function.is_internal &= !is_named;
        function.obstacle = obstacle;
    }
    Ok(counted)
}

/// The selected functions, with the internal ones that they call.
fn counted_functions(draft: &Draft, own: &[FunctionId]) -> BTreeSet<String> {
    let selection = &draft.sources.interface.selection;
    let is_excluded = |id: FunctionId| is_in(&selection.excluded, &draft.functions[id].name);
    let called = draft.called_functions();
    let is_wanted = |&id: &FunctionId| {
        let function = &draft.functions[id];
        match selection.named.is_empty() {
            // An internal function goes with each shard that calls it. One that only a table names
            // has no shard to go with.
            true => {
                !is_excluded(id)
                    && (!function.is_internal || selection.shard.is_none() || !called.contains(&id))
            }
            false => !is_excluded(id) && is_in(&selection.named, &function.name),
        }
    };
    let (shard, shards) = selection.shard.unwrap_or((1, 1));
    let mut waiting: Vec<_> =
        own.iter().copied().filter(is_wanted).skip(shard - 1).step_by(shards).collect();
    let mut counted = BTreeSet::new();
    while let Some(id) = waiting.pop() {
        let is_helper =
            |&&callee: &&FunctionId| draft.functions[callee].is_internal && !is_excluded(callee);
        if counted.insert(id) {
            waiting.extend(draft.bodies[id].callees.iter().filter(is_helper));
        }
    }
    counted.into_iter().map(|id| draft.functions[id].name.clone()).collect()
}

fn obstacle(draft: &Draft, id: FunctionId) -> Option<Obstacle> {
    let types = draft.types();
    let function = &draft.functions[id];
    let selection = &draft.sources.interface.selection;
    let signature = &function.signature;
    let all = || signature.parameters.iter().map(|slot| slot.of).chain([signature.result]);
    let is_unselected_main = function.name.starts_with(MAIN_PREFIX)
        && !selection.named.is_empty()
        && !is_in(&selection.named, &function.name);
    if draft.bodies[id].is_in_header {
        Some(Obstacle::InHeader)
    } else if is_in(&selection.excluded, &function.name) || is_unselected_main {
        Some(Obstacle::Excluded)
    } else if all().any(|of| types.is_va_list(of)) {
        Some(Obstacle::TakesVaList)
    } else if all().any(|of| types.class(of) == Some(Class::Other)) {
        Some(Obstacle::OddType)
    } else if all().any(|of| types.spell(of, "", Some(function.unit)).is_none()) {
        Some(Obstacle::NamelessType)
    } else {
        None
    }
}
