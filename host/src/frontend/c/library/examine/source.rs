//! Compiles and preprocesses one source of a library on its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tree_sitter::Tree;

use super::macros::{self, Expansions};
use super::preprocessed::Preprocessed;
use super::prototypes::Prototypes;
use crate::frontend::c::compiler::{Compiler, OLD_C_FLAGS};
use crate::frontend::c::library::described::MAIN_PREFIX;
use crate::frontend::c::object_file::with_object;
use crate::frontend::c::sources::Source;
use crate::frontend::c::symbols::Symbols;
use crate::frontend::c::syntax;
use crate::model::document::words;
use crate::model::language::Language;
use crate::sys::tool::run_tool;

/// The debug information must have every type and enumerator, even one that no code uses.
pub const DEBUG_FLAGS: [&str; 3] = ["-g", "-gdwarf-5", "-fno-eliminate-unused-debug-types"];
pub const NEUTRAL_PRELUDE: &str = "neutral.h";

pub struct Examined {
    /// The source with the flags and the prelude under which it compiles.
    pub source: Source,
    /// Its inline assembly and vendor keywords had to be emptied.
    pub is_neutralised: bool,
    pub object: PathBuf,
    pub symbols: Symbols,
    pub preprocessed: Preprocessed,
    /// The syntax of the preprocessed code.
    pub tree: Tree,
    pub prototypes: Prototypes,
    pub expansions: Expansions,
}

/// `registers` are the expressions that a stored suite has for this source.
pub fn examine(compiler: &Compiler, unit: usize, registers: &BTreeSet<String>) -> Result<Examined> {
    let object = compiler.folder.path(format!("Examined-{unit}.o"));
    let (source, is_neutralised) = compile_somehow(compiler, &compiler.sources[unit], &object)?;
    let symbols = with_object(&object, |file| Ok(Symbols::of(file)))?;
    let preprocessed = preprocess(compiler, &source)?;
    let tree = syntax::parse(&preprocessed.code, Language::C).context("cannot parse a source")?;
    let prototypes = Prototypes::read(tree.root_node(), &preprocessed);
    let expansions = macros::expand(
        compiler,
        (unit, &source),
        (&preprocessed, &prototypes),
        &symbols,
        registers,
    )?;
    Ok(Examined {
        source,
        is_neutralised,
        object,
        symbols,
        preprocessed,
        tree,
        prototypes,
        expansions,
    })
}

pub fn preprocess(compiler: &Compiler, source: &Source) -> Result<Preprocessed> {
    let output = run_tool(compiler.command_for(source).args(["-E", "-dD", "-dI"]))?.stdout;
    Ok(Preprocessed::read(&output, &compiler.base, compiler.folder.root()))
}

/// Compiles a source as it is, or else as old C, or with what only its own compiler knows emptied.
/// Returns the source as it compiled, and whether anything was emptied.
fn compile_somehow(compiler: &Compiler, source: &Source, object: &Path) -> Result<(Source, bool)> {
    const ATTEMPTS: [(bool, &[&str]); 4] =
        [(false, &OLD_C_FLAGS), (true, &[]), (true, &["-Dinterrupt="]), (true, &OLD_C_FLAGS)];
    let compile = |source: &Source| {
        let mut command = compiler.command_for(source);
        command.args(DEBUG_FLAGS).args(["-fkeep-inline-functions", "-c", "-o"]).arg(object);
        compiler.compile(&mut command)
    };
    let original = without_main(source);
    let Err(first_error) = compile(&original) else { return Ok((original, false)) };

    for (is_neutralised, flags) in ATTEMPTS {
        let mut source = original.clone();
        source.flags.splice(..0, flags.iter().map(|flag| flag.to_string()));
        if is_neutralised {
            source.preludes.push(compiler.folder.path("library").join(NEUTRAL_PRELUDE));
        }
        if compile(&source).is_ok() {
            return Ok((source, is_neutralised));
        }
    }
    Err(first_error)
}

/// The driver is the `main`, so the source's own gets another name.
fn without_main(source: &Source) -> Source {
    let mut renamed = source.clone();
    if words(&source.text).any(|word| word == "main") {
        let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        renamed.flags.push(format!("-Dmain={MAIN_PREFIX}{stem}"));
    }
    renamed
}
