//! Turns the sources of a build into a library, which the driver can call.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::described::{Library, MAIN_PREFIX, REGISTER_PROBE, TRACKED};
use super::tables::{Line, Tables};
use super::types::{Class, Declared, Signature, Type};
use super::{bodies, roles, selection, stubs, tables};
use crate::frontend::c::compiler::{Compiler, EPILOGUES, OLD_C_FLAGS};
use crate::frontend::c::deep_stack::with_deep_stack;
use crate::frontend::c::object_file::with_object;
use crate::frontend::c::runtime;
use crate::frontend::c::sources::Source;
use crate::frontend::c::symbols::Symbols;
use crate::frontend::diagnostics;
use crate::frontend::scaffolding::{Header, Part, Stub};
use crate::model::document::words;
use crate::model::input::InputChannels;
use crate::model::interface::Interface;
use crate::sys::error::{BadInput, bad_input};
use crate::sys::process::parallel_map;
use crate::sys::tool::run_tool;

/// What one source showed when it was compiled on its own.
struct Examined {
    source: Source,
    is_neutralised: bool,
    object: PathBuf,
    symbols: Symbols,
    declared: Declared,
    study: bodies::Study,
}

fn prelude(name: &'static str) -> Header {
    Header { name, text: runtime::text(&format!("library/{name}")) }
}

/// Gives each of the compiler's sources its preludes and its epilogue, and drops those that do not
/// compile. An interface with no units is filled in from the sources.
pub fn attach(
    compiler: &mut Compiler,
    mut interface: Interface,
    notes: &mut Vec<String>,
) -> Result<Library> {
    let is_new = interface.units.is_empty();
    if !is_new && interface.units.len() != compiler.sources.len() {
        return Err(bad_input!(
            "the suite tests {} sources. Name as many, in the same order",
            interface.units.len()
        ));
    }
    let indices: Vec<_> = (0..compiler.sources.len()).collect();
    let mut examined = Vec::new();
    for (unit, result) in
        parallel_map(&indices, |&unit| Ok(examine(compiler, unit, interface.units.get(unit))))?
            .into_iter()
            .enumerate()
    {
        match result {
            Err(error)
                if error.is::<BadInput>()
                    && is_new
                    && (!examined.is_empty() || unit + 1 < indices.len()) =>
            {
                let message = error.to_string();
                let cause = diagnostics::errors(&message).next().map_or("", |error| error.text);
                notes.push(format!(
                    "{} is left out, since it does not compile here: {cause}",
                    compiler.sources[unit].name
                ));
            }
            result => examined.push(result?),
        }
    }
    let is_tracked = !examined
        .iter()
        .any(|each| TRACKED.iter().any(|name| each.symbols.defined.contains(*name)));
    let mut missing = unlinked(compiler, &examined)?;
    compiler.sources.clear();
    let (mut parts, mut studies, mut all_declared) = (Vec::new(), Vec::new(), Vec::new());
    for Examined { mut source, is_neutralised, symbols, declared, study, .. } in examined {
        let has_own_macro = TRACKED.iter().any(|name| study.macros.contains(*name));
        let tracking =
            is_tracked.then_some(if has_own_macro { "relabelled.h" } else { "tracking.h" });
        source.preludes.extend(tracking.map(|name| compiler.folder.path("library").join(name)));
        notes.extend(is_neutralised.then(|| {
            format!("inline assembly and vendor keywords in {} were emptied", source.name)
        }));
        let own = missing.extract_if(.., |name| symbols.needed.contains(name));
        parts.push(Part {
            preludes: is_neutralised
                .then_some("neutral.h")
                .into_iter()
                .chain(tracking)
                .map(prelude)
                .collect(),
            is_relabelled: is_tracked && has_own_macro,
            stubs: own.map(|name| stub(&declared, name)).collect::<Result<_>>()?,
            callbacks: Vec::new(),
            registers: Vec::new(),
            macros: study.macros.clone(),
        });
        compiler.sources.push(source);
        studies.push(study);
        all_declared.push(declared);
    }
    let stubbed: Vec<_> =
        parts.iter().flat_map(|part| &part.stubs).map(|stub| stub.name.as_str()).collect();
    notes.extend(
        (!stubbed.is_empty()).then(|| format!("stubs stand in for {}", stubbed.join(", "))),
    );
    if is_new {
        interface.revision = Interface::REVISION;
        selection::apply(&mut interface, studies)?;
    }

    let mut keys = BTreeSet::new();
    for (unit, (part, declared)) in parts.iter_mut().zip(&all_declared).enumerate() {
        let (epilogue, broken) = write_epilogue(
            compiler,
            &compiler.sources[unit],
            &format!("tables-{unit}"),
            |broken| {
                let mut tables = Tables::new(declared, &interface, unit, broken);
                let lines = tables.write(&part.stubs);
                part.callbacks = tables.callbacks;
                keys.extend(tables.keys);
                lines
            },
        )?;
        compiler.sources[unit].epilogue = Some(epilogue);
        part.registers = interface.units[unit].registers.difference(&broken).cloned().collect();
        for name in interface.units[unit]
            .functions
            .iter()
            .map(|function| &function.name)
            .filter(|name| is_new && interface.counts(name))
        {
            let obstacle =
                declared.function(name).and_then(|function| tables::obstacle(declared, function));
            let obstacle =
                obstacle.or(broken.contains(name).then_some("a call of it does not compile"));
            notes.extend(
                obstacle
                    .map(|why| format!("{name} is reached only through its callers, since {why}")),
            );
        }
    }
    if let Some(key) = interface
        .ranges
        .keys()
        .chain(interface.lengths.keys())
        .find(|key| is_new && !keys.contains(*key))
    {
        notes.push(format!("the configuration names {key}, which fits nothing in these sources"));
    }
    let real_values = all_declared.iter().any(|declared| {
        (0..declared.types.len()).any(|id| declared.class(id) == Some(Class::Real))
    });
    let channels =
        InputChannels { values: true, real_values, stdin: true, ..InputChannels::default() };
    Ok(Library { interface, parts, channels })
}

fn stub(declared: &Declared, name: String) -> Result<Stub> {
    let text = match (declared.function(&name), declared.global(&name)) {
        (Some(function), _) => {
            stubs::function(declared, &name, &function.signature, function.never_returns)
        }
        (_, Some(global)) => Some(stubs::variable(declared, &name, global.of)),
        // A function that is called and never declared returns an int.
        _ => {
            let int = Type::Base { name: "int".into(), class: Class::Signed, size: 4 };
            let plain = Declared { types: vec![int], ..Declared::default() };
            stubs::function(&plain, &name, &Signature::default(), false)
        }
    };
    let text = text.ok_or_else(|| bad_input!("nothing defines {name}, and its type has no name for a stub to use. Name the source that defines it"))?;
    Ok(Stub { name, text })
}

/// Compiles a source as it is, or else as old C or with what only its own compiler knows emptied, and studies it.
fn examine(
    compiler: &Compiler,
    unit: usize,
    known: Option<&crate::model::interface::Unit>,
) -> Result<Examined> {
    let (mut original, object) =
        (compiler.sources[unit].clone(), compiler.folder.path(format!("Examined-{unit}.o")));
    if words(&original.text).any(|word| word == "main") {
        let stem = original
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        original.flags.push(format!("-Dmain={MAIN_PREFIX}{stem}"));
    }
    let compile = |source: &Source| {
        let options = ["-g", "-gdwarf-5", "-fkeep-inline-functions", "-c", "-o"];
        compiler.compile(compiler.command_for(source).args(options).arg(&object))
    };
    let attempts = [
        (false, &[][..]),
        (false, &OLD_C_FLAGS),
        (true, &[]),
        (true, &["-Dinterrupt="]),
        (true, &OLD_C_FLAGS),
    ];
    let mut attempts = attempts.into_iter().map(|(is_neutralised, flags)| {
        let mut source = original.clone();
        source.flags.splice(..0, flags.iter().map(|flag| flag.to_string()));
        source.preludes.extend(is_neutralised.then(|| compiler.folder.path("library/neutral.h")));
        (source, is_neutralised)
    });
    let (source, is_neutralised) = match attempts.find(|(source, _)| compile(source).is_ok()) {
        Some(working) => working,
        None => compile(&original).map(|_| (original, false))?,
    };
    let is_header = |file: &Path| {
        file.extension().is_some_and(|extension| extension == "h")
            && file.file_name() != source.path.file_name()
    };
    let read = || {
        with_object(&object, |file| {
            Ok((Symbols::of(file), with_deep_stack(|| Declared::read(file, is_header))??))
        })
    };
    let (symbols, mut declared) = read()?;

    let names: BTreeSet<_> = words(&source.text)
        .filter(|word| word.contains(char::is_uppercase) && !word.starts_with('_'))
        .collect();
    let expansions: String = names
        .iter()
        .map(|name| format!("#ifdef {name}\n{} \"{name}\" {name}\n#endif\n", bodies::MACRO_MARK))
        .collect();
    let epilogue = compiler.folder.path(format!("{EPILOGUES}/macros-{unit}.c"));
    runtime::write(&epilogue, expansions.as_bytes())?;
    let preprocessed = run_tool(
        compiler
            .command_for(&Source { epilogue: Some(epilogue), ..source.clone() })
            .args(["-E", "-dD"]),
    )?
    .stdout;
    let study = with_deep_stack(|| bodies::study(&preprocessed, &declared))?;

    let registers = &known.unwrap_or(&study.unit).registers;
    if !registers.is_empty() {
        let probes = |broken: &BTreeSet<String>| {
            let sound = registers.iter().enumerate().filter(|(_, name)| !broken.contains(*name));
            sound
                .map(|(number, name)| {
                    (
                        Some(name.clone()),
                        format!("static __typeof__({name}) *{REGISTER_PROBE}{number};"),
                    )
                })
                .collect()
        };
        let (epilogue, _) =
            write_epilogue(compiler, &source, &format!("registers-{unit}"), probes)?;
        compile(&Source { epilogue: Some(epilogue), ..source.clone() })?;
        declared = read()?.1;
    }
    roles::set_handles_apart(&mut declared);
    Ok(Examined { source, is_neutralised, object, symbols, declared, study })
}

/// The symbols that neither the sources nor the libraries define.
fn unlinked(compiler: &Compiler, examined: &[Examined]) -> Result<BTreeSet<String>> {
    let mut command = compiler.command();
    command.args(examined.iter().map(|each| &each.object)).args(&compiler.flags);
    command.args([
        "-lm",
        "-pthread",
        "-lrt",
        "-Wl,--warn-once,--warn-unresolved-symbols,--allow-multiple-definition",
        "-o",
    ]);
    let finished = run_tool(command.arg(compiler.folder.path("Examined")))?;
    let messages = String::from_utf8_lossy(&finished.stderr);
    let undefined = diagnostics::undefined_symbols(&messages);
    Ok(undefined.filter(|name| *name != "main").map(String::from).collect())
}

/// Writes lines to follow a source, until they compile without what has failed. Gives the file, and what that is.
fn write_epilogue(
    compiler: &Compiler,
    source: &Source,
    name: &str,
    mut lines: impl FnMut(&BTreeSet<String>) -> Vec<Line>,
) -> Result<(PathBuf, BTreeSet<String>)> {
    let (path, mut broken) =
        (compiler.folder.path(format!("{EPILOGUES}/{name}.c")), BTreeSet::new());
    loop {
        let (lines, known) = (lines(&broken), broken.len());
        runtime::write(
            &path,
            lines.iter().map(|(_, text)| format!("{text}\n")).collect::<String>().as_bytes(),
        )?;
        let mut command =
            compiler.command_for(&Source { epilogue: Some(path.clone()), ..source.clone() });
        let finished = run_tool(command.args([
            "-fsyntax-only",
            "-ftrack-macro-expansion=0",
            "-fdiagnostics-plain-output",
        ]))?;
        if finished.succeeded() {
            return Ok((path, broken));
        }
        let messages = String::from_utf8_lossy(&finished.stderr);
        let blamed = |error: diagnostics::Diagnostic| {
            let number = error.line_in(&path.to_string_lossy())?;
            lines.get(number.checked_sub(1)?)?.0.clone()
        };
        broken.extend(diagnostics::errors(&messages).filter_map(blamed));
        if broken.len() == known {
            let first: Vec<_> =
                diagnostics::errors(&messages).map(|error| error.text).take(5).collect();
            anyhow::bail!(
                "cannot make calls of the functions of {}:\n{}",
                source.name,
                first.join("\n")
            );
        }
    }
}
