//! Keeps a library's names apart from those of the support code, which runs its tests.
//!
//! A test file includes the source, so the two share one namespace. A source with its own `pause`,
//! say, clashes with the one in <unistd.h>. Only the compiler knows all such names. So each unit is
//! compiled once as a trial, and the names that it objects to get a prefix.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::target::{Framework, Places};
use super::unit::{Unit, units};
use crate::frontend::diagnostics;
use crate::frontend::scaffolding::{LibraryScaffolding, Scaffolding};
use crate::model::document::words;
use crate::model::suite::Test;
use crate::output::templates::render;
use crate::sys::error::bad_input;
use crate::sys::temporary;

/// This goes before each name of the source that clashes.
pub const OWN_PREFIX: &str = "own_";

/// Fills in the clashes, macros and silenced warnings of each unit. `variables` are those of the
/// templates. The trial is always a single file of plain C, since a framework may not be installed.
pub fn resolve(
    exported: &mut [Unit],
    scaffolding: &Scaffolding,
    tests: &[Test],
    places: &Places,
    mut variables: Value,
) -> Result<()> {
    let Some(library) = &scaffolding.library else { return Ok(()) };
    variables["framework"] = json!(Framework::C);
    variables["is_one_file"] = json!(true);
    variables["units"] = json!([]);
    let support = render("support.h", &variables)? + &render("support.c", &variables)?;
    let support_names = names_to_protect(&support, library);

    let folder = temporary::build_folder()?;
    let trial_path = std::path::absolute(folder.path().join("Trial.c"))?;
    let trials = units(scaffolding, tests, Framework::C, &Places { out: &trial_path, ..*places })?;
    for (index, (unit, mut trial)) in exported.iter_mut().zip(trials).enumerate() {
        let source = &scaffolding.sources[index];
        trial.include = places.of_source(source).to_string_lossy().into_owned();
        trial.macros = interfering_macros(library, index, &support_names);
        unit.macros = trial.macros.clone();

        let mut compile = |trial: &Unit| {
            variables["unit"] = json!(trial);
            variables["units"] = json!([trial]);
            std::fs::write(&trial_path, render("tests.c", &variables)?)?;
            (scaffolding.try_compile)(&trial_path, index)
        };
        let mut messages = compile(&trial)?;
        let clashes: BTreeSet<_> =
            diagnostics::clashing_names(&messages).map(String::from).collect();
        if !clashes.is_empty() {
            let functions = function_names(library, index);
            rename(unit, &clashes, &functions);
            rename(&mut trial, &clashes, &functions);
            messages = compile(&trial)?;
        }

        // In a folder the support code is compiled on its own, so the error may not occur there.
        if places.is_one_file()
            && let Some(error) = diagnostics::errors(&messages).next()
        {
            return Err(bad_input!(
                "{} does not compile in one file with what runs its tests: {}. Give --out a folder",
                source.name,
                error.message
            ));
        }
        let trial_name = trial_path.to_string_lossy();
        unit.silenced = diagnostics::warning_options_outside(&messages, &trial_name).collect();
    }
    Ok(())
}

/// The words of the support code that a macro of the source must not change.
fn names_to_protect<'a>(support: &'a str, library: &LibraryScaffolding) -> BTreeSet<&'a str> {
    let is_meant_to_be_a_macro = |word: &&str| {
        word.starts_with('_') || *word == "NULL" || library.replaced_functions.contains(word)
    };
    words(support.as_bytes()).filter(|word| !is_meant_to_be_a_macro(word)).collect()
}

/// The macros of a source to undefine before the support code. Those of registers must stay.
fn interfering_macros(
    library: &LibraryScaffolding,
    unit: usize,
    support_names: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let part = &library.parts[unit];
    let in_registers: BTreeSet<_> =
        part.registers.iter().flat_map(|register| words(register.as_bytes())).collect();
    let interferes = |name: &&String| {
        support_names.contains(name.as_str()) && !in_registers.contains(name.as_str())
    };
    part.macros.iter().filter(interferes).cloned().collect()
}

/// The functions of one source, and the stubs of all.
fn function_names<'a>(library: &LibraryScaffolding<'a>, unit: usize) -> BTreeSet<&'a str> {
    let functions = library
        .api
        .functions
        .iter()
        .filter(|each| each.unit == unit)
        .map(|each| each.name.as_str());
    let stubs = library.parts.iter().flat_map(|part| &part.stubs).map(|stub| stub.name.as_str());
    functions.chain(stubs).collect()
}

fn rename(unit: &mut Unit, clashes: &BTreeSet<String>, functions: &BTreeSet<&str>) {
    let lines = unit.tests.iter_mut().flat_map(|test| &mut test.lines);
    for code in lines.chain(&mut unit.stubs) {
        *code = with_prefixes(code, clashes, functions);
    }
    unit.clashes = clashes.clone();
}

/// Puts the prefix before each use of `names` outside literals. A call of a name that is not among
/// the source's `functions` is a call of the support code, and stays as it is.
fn with_prefixes(code: &str, names: &BTreeSet<String>, functions: &BTreeSet<&str>) -> String {
    let mut changed = String::new();
    let mut rest = code;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        if names.contains(token) && (functions.contains(token) || !after.starts_with('(')) {
            changed += OWN_PREFIX;
        }
        changed += token;
        rest = after;
    }
    changed
}

/// The length of the literal, the word or the single character that the code starts with.
fn token_length(code: &str) -> usize {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut letters = code.char_indices();
    match letters.next() {
        Some((_, quote @ ('"' | '\''))) => {
            while let Some((at, letter)) = letters.next() {
                if letter == quote {
                    return at + 1;
                }
                if letter == '\\' {
                    letters.next();
                }
            }
            code.len()
        }
        Some((_, first)) if !is_in_word(first) => first.len_utf8(),
        _ => code.find(|letter| !is_in_word(letter)).unwrap_or(code.len()),
    }
}

#[test]
fn only_the_source_s_own_uses_of_a_name_are_changed() {
    let names = ["exit_status", "pause"].map(String::from).into();
    assert_eq!(
        with_prefixes(
            r#"f(exit_status(), exit_status, pause('"'), "\" pause\\", pause, paused)"#,
            &names,
            &["pause"].into()
        ),
        r#"f(exit_status(), own_exit_status, own_pause('"'), "\" pause\\", own_pause, paused)"#
    );
}
