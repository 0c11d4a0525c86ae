//! Turns the sources of a build into a library, which the driver can call.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::code::{end_spins, epilogue, stubs};
use super::described::{Library, TRACKED};
use super::examine::all::examine_all;
use super::examine::debug_info::Declared;
use super::examine::headers::{self, Headers};
use super::examine::missing::{self, Missing};
use super::examine::source::{Examined, NEUTRAL_PRELUDE};
use super::examine::type_table::TypeTable;
use super::infer::{Inferred, Sources, infer};
use crate::frontend::c::compiler::Compiler;
use crate::frontend::c::deep_stack::with_deep_stack;
use crate::frontend::c::runtime;
use crate::frontend::scaffolding::{Header, Part, Stub};
use crate::model::api::Obstacle;
use crate::model::api::{Api, Symbol};
use crate::model::interface::{Interface, Unit};
use crate::sys::error::bad_input;
use crate::sys::process::parallel_map;

/// Gives each of the compiler's sources its preludes and its epilogue, and drops those that do not
/// compile. The interface's support files must be the last of the sources.
pub fn attach(
    compiler: &mut Compiler,
    mut interface: Interface,
    notes: &mut Vec<String>,
) -> Result<Library> {
    let examined = examine_all(compiler, &mut interface, notes)?;
    compiler.sources = examined.iter().map(|each| each.source.clone()).collect();
    let first_support = examined.len() - interface.support.len();
    let headers = headers::find(compiler, &examined, first_support)?;
    let (inferred, missing) =
        with_deep_stack(|| analyse(compiler, &examined, &headers, &interface))??;
    let Inferred { mut api, counted, notes: settings_notes } = inferred;

    let mut shadowing_libc = missing.in_libc.clone();
    for each in &examined {
        let is_own =
            |name: &&String| each.symbols.defined.contains(*name) || missing.names.contains(*name);
        shadowing_libc.extend(each.expansions.builtins.iter().filter(is_own).cloned());
    }
    // gcc would otherwise work out a call such as `strcmp("a", "b")` by itself.
    compiler.flags.extend(shadowing_libc.iter().map(|name| format!("-fno-builtin-{name}")));

    let mut parts = parts(compiler, &examined, &api, &missing)?;
    add_epilogues(compiler, &mut api, &mut parts)?;
    if !interface.is_stored() {
        notes.extend(build_notes(&examined, &parts));
        notes.extend(settings_notes);
    } else if !interface.has_plain_stubs {
        notes.extend(new_stubs_note(&api, &interface));
    }

    interface.counted = counted;
    interface.stubs =
        api.stubs.iter().map(|stub| (stub.name.clone(), stub.behaviour.clone())).collect();
    interface.units.resize(first_support, Unit::default());
    for (unit, part) in interface.units.iter_mut().zip(&parts) {
        unit.registers.extend(part.registers.iter().cloned());
    }
    Ok(Library {
        interface,
        api: Arc::new(api),
        parts,
        headers: headers.includes,
        header_flags: headers.flags,
        shadowing_libc,
    })
}

fn analyse(
    compiler: &Compiler,
    examined: &[Examined],
    headers: &Headers,
    interface: &Interface,
) -> Result<(Inferred, Missing)> {
    let mut table = TypeTable::new(compiler.data_model);
    let mut declared = Vec::new();
    for (unit, each) in examined.iter().enumerate() {
        declared.push(Declared::read(&each.object, Some(unit), &mut table)?);
    }
    if let Some(object) = &headers.object {
        Declared::read(object, None, &mut table)?;
    }
    let missing = missing::find(compiler, examined, (&declared, &table.types), interface)?;
    let sources = Sources {
        examined,
        declared: &declared,
        first_support: examined.len() - interface.support.len(),
        headers,
        missing: &missing,
        interface,
        name_file: &|path| compiler.name_file(path),
    };
    Ok((infer(sources, table)?, missing))
}

fn prelude(name: &'static str) -> Header {
    Header { name, text: runtime::text(&format!("library/{name}")) }
}

/// Works out what each source needs around it, and gives it its preludes.
fn parts(
    compiler: &mut Compiler,
    examined: &[Examined],
    api: &Api,
    missing: &Missing,
) -> Result<Vec<Part>> {
    let is_defined = |name: &&str| {
        examined.iter().any(|each| each.symbols.defined.contains(*name))
            || missing.names.contains(*name)
    };
    let is_tracked = !TRACKED.iter().any(is_defined);
    let mut parts = Vec::new();
    for (unit, each) in examined.iter().enumerate() {
        let macros: BTreeSet<_> = each.preprocessed.macros.keys().cloned().collect();
        let is_touched =
            |name: &&str| macros.contains(*name) || each.preprocessed.undefined.contains(*name);
        let is_relabelled = is_tracked && TRACKED.iter().any(is_touched);
        let tracking =
            is_tracked.then_some(if is_relabelled { "relabelled.h" } else { "tracking.h" });
        let source = &mut compiler.sources[unit];
        source.preludes.extend(tracking.map(|name| compiler.folder.path("library").join(name)));
        source.has_spins = end_spins(&each.preprocessed.code).is_some();

        let preludes = each.is_neutralised.then_some(NEUTRAL_PRELUDE).into_iter().chain(tracking);
        let registers =
            api.globals.iter().filter(|global| global.is_register && global.unit == unit);
        let mut part = Part {
            preludes: preludes.map(prelude).collect(),
            is_relabelled,
            stubs: Vec::new(),
            callbacks: Vec::new(),
            registers: registers.map(|global| global.name.clone()).collect(),
            macros,
            included: each.preprocessed.files.iter().map(|file| file.path.clone()).collect(),
        };
        add_stubs(&mut part, api, unit, missing)?;
        parts.push(part);
    }
    Ok(parts)
}

fn add_stubs(part: &mut Part, api: &Api, unit: usize, missing: &Missing) -> Result<()> {
    let unnamed = |name: &str| {
        bad_input!(
            "nothing defines {name}, and its type has no name for a stub to use. Name the source that defines it"
        )
    };
    for global in api.globals.iter().filter(|global| global.is_stub && global.unit == unit) {
        let name = api.usages[global.slot].key.clone();
        let text = stubs::variable(api, global, &name).ok_or_else(|| unnamed(&name))?;
        part.stubs.push(Stub { name, text });
    }
    // A header's `inline` function has a body here, and a declaration makes it the definition.
    for (name, _) in missing.inline.iter().filter(|(_, holder)| **holder == unit) {
        part.stubs
            .push(Stub { name: name.clone(), text: format!("extern __typeof__({name}) {name};") });
    }
    for stub in api.stubs.iter().filter(|stub| stub.unit == unit) {
        let text = stubs::function(api, stub).ok_or_else(|| unnamed(&stub.name))?;
        let list = if stub.is_callback { &mut part.callbacks } else { &mut part.stubs };
        list.push(Stub { name: stub.name.clone(), text });
    }
    Ok(())
}

/// Whatever does not compile in an epilogue is taken out of the API.
fn add_epilogues(compiler: &mut Compiler, api: &mut Api, parts: &mut [Part]) -> Result<()> {
    let units: Vec<_> = (0..parts.len()).collect();
    let written = parallel_map(&units, |&unit| epilogue::write(compiler, api, unit, &parts[unit]))?;
    for (unit, (path, broken)) in written.into_iter().enumerate() {
        compiler.sources[unit].epilogue = Some(path);
        for symbol in broken {
            match symbol {
                Symbol::Caller(id) => {
                    api.functions[id].obstacle = Some(Obstacle::BadCall);
                }
                Symbol::Stub(id) => {
                    parts[unit].callbacks.retain(|each| each.name != api.stubs[id].name);
                    for usage in api.usages.iter_mut().filter(|usage| usage.callback == Some(id)) {
                        usage.callback = None;
                    }
                }
                Symbol::Global(id) => {
                    parts[unit].registers.retain(|name| *name != api.globals[id].name);
                    api.globals[id].scope = Default::default();
                }
                Symbol::Function(_) => {}
            }
        }
    }
    Ok(())
}

fn build_notes(examined: &[Examined], parts: &[Part]) -> Vec<String> {
    let mut notes = Vec::new();
    for each in examined.iter().filter(|each| each.is_neutralised) {
        notes.push(format!(
            "inline assembly and vendor keywords in {} were emptied",
            each.source.name
        ));
    }
    let stubs =
        parts.iter().flat_map(|part| &part.stubs).filter(|stub| !stub.text.starts_with("extern"));
    let stubbed: Vec<_> = stubs.map(|stub| stub.name.as_str()).collect();
    if !stubbed.is_empty() {
        notes.push(format!("stubs stand in for {}", stubbed.join(", ")));
    }
    notes
}

/// A function that has moved out of a suite's sources would otherwise fail its tests with no hint.
fn new_stubs_note(api: &Api, stored: &Interface) -> Option<String> {
    let added =
        api.stubs.iter().filter(|stub| !stub.is_callback && !stored.stubs.contains_key(&stub.name));
    let names: Vec<_> = added.map(|stub| stub.name.as_str()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "new stubs stand in for {}. If a file that the suite lacks defines them, run `gen` with that file too",
            names.join(", ")
        )
    })
}
