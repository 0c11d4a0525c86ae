//! Compiles and preprocesses one source of a library on its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tree_sitter::Tree;

use super::macros::{self, Expansions};
use super::preprocessed::Preprocessed;
use super::prototypes::Prototypes;
use crate::frontend::c::compiler::{Compiler, OLD_C_FLAGS};
use crate::frontend::c::object_file::with_object;
use crate::frontend::c::sources::Source;
use crate::frontend::c::symbols::Symbols;
use crate::frontend::c::syntax;
use crate::model::language::Language;
use crate::sys::tool::run_tool;

/// The debug information must have every type and enumerator, even one that no code uses.
pub const DEBUG_FLAGS: [&str; 3] = ["-g", "-gdwarf-5", "-fno-eliminate-unused-debug-types"];
pub const NEUTRAL_PRELUDE: &str = "neutral.h";

/// These give a gcc before version 13 the keywords that C23 added.
const C23_KEYWORDS: [&str; 6] = [
    "-includestdbool.h",
    "-includestdalign.h",
    "-Dnullptr=((void *)0)",
    "-Dstatic_assert=_Static_assert",
    "-Dthread_local=_Thread_local",
    "-Dtypeof=__typeof__",
];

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
pub fn examine(
    compiler: &Compiler,
    (unit, source): (usize, &Source),
    registers: &BTreeSet<String>,
) -> Result<Examined> {
    let object = compiler.folder.path(format!("Examined-{unit}.o"));
    let (source, is_neutralised) = compile_somehow(compiler, source, &object)?;
    let symbols = with_object(&object, |file| Ok(Symbols::of(file).named_as_in_source()))?;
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

/// Compiles a source as it is, or else as another dialect of C, or with what only its own compiler
/// knows emptied. Returns the source as it compiled, and whether anything was emptied.
fn compile_somehow(
    compiler: &Compiler,
    original: &Source,
    object: &Path,
) -> Result<(Source, bool)> {
    let mut attempts: Vec<(bool, &[&str])> =
        vec![(false, &OLD_C_FLAGS), (true, &[]), (true, &["-Dinterrupt="]), (true, &OLD_C_FLAGS)];
    if original.flags.iter().any(|flag| flag == "-std=c2x" || flag == "-std=gnu2x") {
        attempts.splice(..0, [(false, &C23_KEYWORDS[..]), (true, &C23_KEYWORDS[..])]);
    }
    let compile = |source: &Source| {
        let mut command = compiler.command_for(source);
        command.args(DEBUG_FLAGS).args(["-fkeep-inline-functions", "-c", "-o"]).arg(object);
        compiler.compile_cached(&mut command, &[object.into()])
    };
    let Err(first_error) = compile(original) else { return Ok((original.clone(), false)) };

    for (is_neutralised, flags) in attempts {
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
