//! Examines all sources of a library, until they can be linked into one program.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::source::{Examined, examine};
use super::targets;
use crate::frontend::c::compiler::Compiler;
use crate::frontend::c::sources::Source;
use crate::frontend::diagnostics;
use crate::model::interface::Interface;
use crate::sys::error::{BadInput, bad_input};
use crate::sys::process::parallel_map;

/// Returns the sources that can be used, and then the support files. The interface loses the units
/// of the others. A stored suite needs the sources that it has units for, so none of those is left out.
pub fn examine_all(
    compiler: &Compiler,
    interface: &mut Interface,
    notes: &mut Vec<String>,
) -> Result<Vec<Examined>> {
    let source_count = compiler.sources.len() - interface.support.len();
    let needed_count = if interface.is_stored() { interface.units.len() } else { 0 };
    if needed_count > source_count {
        return Err(bad_input!(
            "the suite tests {} sources. Name as many, in the same order",
            interface.units.len()
        ));
    }
    let mut sources = compiler.sources.clone();
    targets::rename_mains(&mut sources);
    let examiner = Examiner { compiler, interface };
    let results = examiner.examine(&Vec::from_iter(sources.iter().enumerate()))?;

    let has_working_source = results[..source_count].iter().any(Result::is_ok);
    let mut units = Vec::new();
    let mut examined = Vec::new();
    for (unit, result) in results.into_iter().enumerate() {
        let may_be_left_out = has_working_source && (needed_count..source_count).contains(&unit);
        match result {
            Err(error) if error.is::<BadInput>() && may_be_left_out => {
                let message = error.to_string();
                let cause = diagnostics::errors(&message).next().map_or("", |error| error.text);
                let name = &sources[unit].name;
                notes.push(format!("{name} is left out, since it does not compile here: {cause}"));
            }
            result => {
                examined.push(result?);
                units.push(unit);
            }
        }
    }

    let own_count = |examined: &[Examined]| examined.len() - interface.support.len();
    let mut includers = BTreeMap::<_, BTreeSet<_>>::new();
    while let Some((copy, included)) = targets::second_copy(&examined[..own_count(&examined)])
        && units[copy] >= needed_count
    {
        includers.entry(included).or_default().insert(examined.remove(copy).source.name);
        units.remove(copy);
    }
    for (included, names) in includers {
        let names = Vec::from_iter(names).join(", ");
        notes.push(format!(
            "{included} is tested by itself, so the sources that include it are left out: {names}"
        ));
    }
    // Variables that prove to be shared no longer clash, so that comes first.
    for separate in [targets::share_variables, targets::rename_clashes] {
        let own = &examined[..own_count(&examined)];
        let mut changed: Vec<_> = units.iter().map(|&unit| sources[unit].clone()).collect();
        notes.extend(separate(own, &mut changed).filter(|_| !interface.is_stored()));
        let is_changed = |&at: &usize| {
            let [old, new] = [&sources[units[at]], &changed[at]];
            old.flags != new.flags || old.renames != new.renames
        };
        let stale: Vec<_> = (0..own.len()).filter(is_changed).collect();
        let jobs: Vec<_> = stale.iter().map(|&at| (units[at], &changed[at])).collect();
        for (at, result) in stale.into_iter().zip(examiner.examine(&jobs)?) {
            examined[at] = result?;
            sources[units[at]] = changed[at].clone();
        }
    }

    interface.units = units.iter().filter_map(|&unit| interface.units.get(unit).cloned()).collect();
    Ok(examined)
}

struct Examiner<'a> {
    compiler: &'a Compiler,
    interface: &'a Interface,
}

impl Examiner<'_> {
    /// Each source comes after its index among all. One that does not compile has an error.
    fn examine(&self, sources: &[(usize, &Source)]) -> Result<Vec<Result<Examined>>> {
        let no_registers = BTreeSet::new();
        parallel_map(sources, |&(unit, source)| {
            let stored = self.interface.units.get(unit);
            let registers = stored.map_or(&no_registers, |each| &each.registers);
            Ok(examine(self.compiler, (unit, source), registers))
        })
    }
}
