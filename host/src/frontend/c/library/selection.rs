//! Which functions are tested, and whose coverage counts.

use std::collections::BTreeSet;

use anyhow::Result;

use super::bodies::Study;
use super::described::MAIN_PREFIX;
use crate::model::interface::Interface;
use crate::sys::error::bad_input;
use crate::sys::text::nearest;

fn matches(wanted: &str, name: &str) -> bool {
    wanted == name
        || wanted == "main" && name.starts_with(MAIN_PREFIX)
        || wanted.strip_suffix('*').is_some_and(|start| name.starts_with(start))
}

/// Fills in the interface's units and what it counts.
pub fn apply(interface: &mut Interface, studies: Vec<Study>) -> Result<()> {
    let selection = interface.selection.clone();
    let all = || studies.iter().flat_map(|study| &study.unit.functions);
    if let Some(wanted) =
        selection.named.iter().find(|wanted| !all().any(|function| matches(wanted, &function.name)))
    {
        let hint = nearest(wanted, all().map(|function| function.name.as_str()))
            .map_or(String::new(), |name| format!(" Did you mean {name}?"));
        return Err(bad_input!("the sources define no function named {wanted}.{hint}"));
    }
    let is_in = |list: &[String], name: &str| list.iter().any(|wanted| matches(wanted, name));
    let is_wanted = |name: &str| {
        (selection.named.is_empty() || is_in(&selection.named, name))
            && !is_in(&selection.excluded, name)
    };
    // An internal function goes with each shard that calls it.
    let targets = all().filter(|function| {
        is_wanted(&function.name)
            && (!function.is_internal || selection.shard.is_none() || !selection.named.is_empty())
    });
    let (shard, shards) = selection.shard.unwrap_or((1, 1));
    let mut waiting: Vec<_> =
        targets.skip(shard - 1).step_by(shards).map(|function| function.name.clone()).collect();

    let mut counted = BTreeSet::new();
    while let Some(name) = waiting.pop() {
        let callees = studies.iter().filter_map(|study| study.callees.get(&name)).flatten();
        let is_public = |callee: &&String| {
            all().any(|function| function.name == **callee && !function.is_internal)
        };
        waiting.extend(
            callees
                .filter(|callee| {
                    !is_public(callee)
                        && !is_in(&selection.excluded, callee)
                        && !counted.contains(*callee)
                        && **callee != name
                })
                .cloned(),
        );
        counted.insert(name);
    }
    interface.counted = Some(counted).filter(|_| selection != Default::default());
    interface.units = studies.into_iter().map(|study| study.unit).collect();
    for unit in &mut interface.units {
        unit.functions.retain(|function| !is_in(&selection.excluded, &function.name));
        unit.functions
            .iter_mut()
            .for_each(|function| function.is_internal &= !is_in(&selection.named, &function.name));
    }
    if interface.functions().next().is_none() {
        return Err(bad_input!("the sources define no function to test. Name a file that has one"));
    }
    Ok(())
}
