//! Has the preprocessor expand the macros that may matter to a caller: constants, registers, and
//! macros that wrap a function.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::preprocessed::Preprocessed;
use super::prototypes::Prototypes;
use crate::frontend::c::compiler::{Compiler, EPILOGUES};
use crate::frontend::c::runtime;
use crate::frontend::c::sources::Source;
use crate::frontend::c::symbols::Symbols;
use crate::model::document::words;
use crate::sys::tool::run_tool;

/// A macro with parameters is expanded with these names, followed by 0, 1 and so on.
pub const ARGUMENT_PREFIX: &str = "covhound_argument_";
const MARK: &str = "covhound_expands";

#[derive(Default)]
pub struct Expansions {
    /// What each macro, and each of the stored registers, expands to.
    pub of: BTreeMap<String, String>,
    /// The symbols of the source whose names gcc knows as functions of libc.
    pub builtins: BTreeSet<String>,
}

/// A vendor's header has tens of thousands of macros. So only those are expanded that the source
/// mentions, and those of the headers which declare its functions.
fn wanted_macros<'a>(
    source: &Source,
    preprocessed: &'a Preprocessed,
    prototypes: &Prototypes,
    symbols: &Symbols,
) -> Vec<&'a String> {
    let mentioned: BTreeSet<_> = words(&source.text).collect();
    let declaring = symbols.defined.iter().filter_map(|name| prototypes.declared_in.get(name));
    let own_headers: BTreeSet<&Path> = declaring.flatten().map(|path| path.as_path()).collect();
    let mut wanted = Vec::new();
    for (name, definition) in &preprocessed.macros {
        let is_in_own_header = own_headers.contains(&*preprocessed.files[definition.file].path);
        let is_wanted = match &definition.parameters {
            None => is_in_own_header || mentioned.contains(name.as_str()),
            Some(parameters) if parameters.iter().any(|each| each.ends_with("...")) => false,
            Some(_) if definition.body.contains('#') => false,
            Some(_) => {
                is_in_own_header
                    || words(definition.body.as_bytes()).any(|word| symbols.defined.contains(word))
            }
        };
        let is_balanced =
            definition.body.matches('(').count() == definition.body.matches(')').count();
        if is_wanted && is_balanced && !definition.body.is_empty() {
            wanted.push(name);
        }
    }
    wanted
}

/// `registers` are expressions from a stored suite.
pub fn expand(
    compiler: &Compiler,
    (unit, source): (usize, &Source),
    (preprocessed, prototypes): (&Preprocessed, &Prototypes),
    symbols: &Symbols,
    registers: &BTreeSet<String>,
) -> Result<Expansions> {
    let mut keys = Vec::new();
    let mut text = String::new();
    for name in wanted_macros(source, preprocessed, prototypes, symbols) {
        let arguments = preprocessed.macros[name].parameters.as_ref().map(|parameters| {
            let names = (0..parameters.len()).map(|index| format!("{ARGUMENT_PREFIX}{index}"));
            format!("({})", names.collect::<Vec<_>>().join(", "))
        });
        writeln!(text, "{MARK} {} {name}{}", keys.len(), arguments.unwrap_or_default())?;
        keys.push(name);
    }
    for register in registers.iter().filter(|register| !register.contains(['\n', '\r', '\\'])) {
        writeln!(text, "{MARK} {} {register}", keys.len())?;
        keys.push(register);
    }
    let first_builtin = keys.len();
    let is_word = |name: &&String| words(name.as_bytes()).next() == Some(name.as_str());
    for name in symbols.defined.iter().chain(&symbols.needed).filter(is_word) {
        writeln!(
            text,
            "#undef {name}\n#if __has_builtin(__builtin_{name})\n{MARK} {} 1\n#endif",
            keys.len()
        )?;
        keys.push(name);
    }

    let epilogue = compiler.folder.path(format!("{EPILOGUES}/macros-{unit}.c"));
    runtime::write(&epilogue, text.as_bytes())?;
    let with_epilogue = Source { epilogue: Some(epilogue), ..source.clone() };
    // A macro that cannot be expanded is only a hint lost, so errors are ignored.
    let output = run_tool(compiler.command_for(&with_epilogue).args(["-E", "-P"]))?.stdout;

    let mut found = Expansions::default();
    for part in String::from_utf8_lossy(&output).split(MARK).skip(1) {
        let Some((number, expansion)) = part.trim().split_once(char::is_whitespace) else {
            continue;
        };
        let Some(index) = number.parse().ok().filter(|&index: &usize| index < keys.len()) else {
            continue;
        };
        if index >= first_builtin {
            found.builtins.insert(keys[index].clone());
        } else {
            found.of.insert(keys[index].clone(), expansion.trim().into());
        }
    }
    Ok(found)
}
