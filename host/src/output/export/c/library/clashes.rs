//! Keeps a library's names apart from those of libc and of the support code, which runs its tests.
//!
//! A name that clashes gets a prefix, through a macro. A symbol is renamed in all files: the support
//! code must reach libc's `read`, even if the library has a stub of that name. A private name matters
//! only where the tests include the source, as when it has its own `pause` and <unistd.h> follows.
//! Only the compiler knows all of those, so the files are compiled as a trial.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::layout::File;
use super::text::Writer;
use crate::frontend::diagnostics;
use crate::model::data_model::is_only_for_x86;
use crate::model::document::words;
use crate::output::export::c::target::{Framework, Places};
use crate::sys::error::bad_input;
use crate::sys::process::parallel_map;
use crate::sys::temporary;

/// This goes before each name of the library that clashes.
pub const OWN_PREFIX: &str = "own_";
/// Mending one clash can bring another to light, but not without end.
const MOST_TRIALS: usize = 4;
/// The words before a parenthesis in support.h that are not its own.
const BORROWED_WORDS: [&str; 3] = ["__typeof__", "setjmp", "sizeof"];

/// What the files need in order to compile.
#[derive(Clone, PartialEq, Eq)]
pub struct Adjustments {
    /// The functions and macros of the tests' support. Where the library has one of these names, a
    /// test calls the library's by its new name.
    pub support_names: BTreeSet<String>,
    /// For each unit, the names that get the prefix.
    pub renamed: Vec<BTreeSet<String>>,
    /// For each unit, the warnings that its source or the headers draw.
    pub silenced: Vec<BTreeSet<String>>,
    /// In a single file, the functions of libc whose headers have declared them with the prefix.
    pub redeclared: BTreeSet<String>,
}

/// Those names of a framework that a library is likely to have too.
fn names_of(framework: Framework) -> &'static [&'static str] {
    match framework {
        Framework::C => &[],
        Framework::Cmocka => &["fail", "mock", "print_error", "print_message", "skip", "stop"],
        Framework::Unity | Framework::Ceedling => &["setUp", "tearDown"],
    }
}

/// The functions and macros that some code calls or defines.
fn names_before_parentheses(code: &str) -> impl Iterator<Item = &str> {
    let pieces = code.split_inclusive('(').filter_map(|piece| piece.strip_suffix('('));
    pieces.filter_map(|piece| words(piece.as_bytes()).last().filter(|word| piece.ends_with(word)))
}

pub fn resolve(writer: &Writer) -> Result<Adjustments> {
    let mut adjustments = foreseen(writer)?;
    // The trial is of plain C, since a framework may not be installed.
    let folder = temporary::build_folder()?;
    let mut out = folder.path().canonicalize()?;
    if writer.places.is_one_file() {
        out.push(&writer.layout.files[0].name);
    }
    let places = Places { out: &out, ..*writer.places };
    let trial = Writer { framework: Framework::C, places: &places, ..*writer };

    let mut messages = Vec::new();
    for _ in 0..MOST_TRIALS {
        messages = compile(&trial, &adjustments, places.folder())?;
        let before = adjustments.clone();
        for (unit, text) in &messages {
            adjustments.mend(writer, *unit, text);
        }
        if adjustments == before {
            break;
        }
    }

    for (unit, text) in &messages {
        // Whatever else fails in a folder is reported when the tests are verified.
        if places.is_one_file()
            && let Some(error) = diagnostics::errors(text).next()
        {
            return Err(bad_input!(
                "{} does not compile in one file with what runs its tests: {}. Give --out a folder",
                writer.scaffolding.sources[*unit].name,
                error.message
            ));
        }
        adjustments.silenced[*unit].extend(diagnostics::warning_options(text));
    }
    Ok(adjustments)
}

/// The clashes that no trial would show, since they are for the linker or with a framework.
fn foreseen(writer: &Writer) -> Result<Adjustments> {
    let library = writer.library;
    let interface = writer.template("support.h")?;
    let mut support_names: BTreeSet<_> = names_before_parentheses(&interface).collect();
    support_names.retain(|name| !BORROWED_WORDS.contains(name));
    support_names.extend(names_of(writer.framework));

    let mut code = writer.support_code()?;
    if writer.bare_metal.is_some_and(|bare_metal| bare_metal.machine.is_some()) {
        code += &writer.template("bare_metal/qemu.c")?;
    }
    let mut renamed = library.shadowing_libc.clone();
    let linked = names_before_parentheses(&code).filter(|name| library.defined.contains(*name));
    renamed.extend(linked.map(String::from));
    for &name in &support_names {
        let is_macro = library.parts.iter().any(|part| part.macros.contains(name));
        if (library.api.names.contains(name) || library.defined.contains(name)) && !is_macro {
            renamed.insert(name.into());
        }
    }

    let units = library.parts.len();
    Ok(Adjustments {
        support_names: support_names.into_iter().map(String::from).collect(),
        renamed: vec![renamed; units],
        silenced: vec![BTreeSet::new(); units],
        redeclared: BTreeSet::new(),
    })
}

/// Writes the files into `folder`. Returns the compiler's messages on each, after its unit.
fn compile(
    trial: &Writer,
    adjustments: &Adjustments,
    folder: &Path,
) -> Result<Vec<(usize, String)>> {
    for (path, text) in trial.files(adjustments)? {
        std::fs::write(path, text)?;
    }
    let try_compile = &trial.scaffolding.try_compile;
    // The target's compiler has other headers, and so other clashes and warnings.
    let cross_compiler = trial.bare_metal.and_then(|bare_metal| bare_metal.installed_compiler());
    let compile_one = |file: &&File| {
        let mut flags = trial.flags.for_command_line(trial.layout.innermost(file));
        flags.retain(|flag| cross_compiler.is_none() || !is_only_for_x86(flag));
        Ok((file.unit, try_compile(&folder.join(&file.name), &flags, cross_compiler)?))
    };
    parallel_map(&Vec::from_iter(trial.layout.compiled()), compile_one)
}

impl Adjustments {
    /// Takes in what the compiler said of a file of this unit.
    fn mend(&mut self, writer: &Writer, unit: usize, messages: &str) {
        if writer.places.is_one_file() {
            let undeclared = diagnostics::undeclared_functions(messages);
            let renamed = undeclared.filter(|name| self.renamed[unit].contains(*name));
            self.redeclared.extend(renamed.map(String::from));
        }
        for name in diagnostics::clashing_names(messages) {
            // A clash that is still there with the prefix is not one with the support code.
            if name.strip_prefix(OWN_PREFIX).is_some_and(|own| self.renamed[unit].contains(own)) {
                continue;
            }
            let is_symbol = writer.library.defined.contains(name);
            for (other, renamed) in self.renamed.iter_mut().enumerate() {
                if is_symbol || other == unit {
                    renamed.insert(name.into());
                }
            }
        }
    }
}

#[test]
fn a_name_counts_only_where_it_is_called_or_defined() {
    let code = "int size(int count) { if (count) return read(0, (char *)buffer, 1); } /* last";
    assert!(names_before_parentheses(code).eq(["size", "read"]));
}
