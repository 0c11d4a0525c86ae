//! Fills in a [`Subject`] from the programs of a build, and from what their objects show.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::build::{CBuild, Inspection};
use super::compiler::Compiler;
use super::decisions::Probed;
use super::dwarf::{self, LineMap};
use super::folder::ProgramKind;
use super::judge::Gcov;
use super::link::counter_symbol;
use super::object_file::with_object;
use super::{cpp, graphs, image};
use crate::frontend::flow::Flow;
use crate::frontend::subject::project_paths;
use crate::frontend::{Build, Isolation, Mcdc, Sites, Subject};
use crate::model::input::InputChannels;

/// The programs that a subject needs beside the plain one.
pub const PROGRAMS: [ProgramKind; 3] =
    [ProgramKind::Trace, ProgramKind::Search, ProgramKind::Coverage];

/// `build` holds all the [`PROGRAMS`], and `as_trait` is the same build as the layers above see it.
pub fn assemble(build: Arc<CBuild>, as_trait: Arc<dyn Build>, gcov: PathBuf) -> Result<Subject> {
    let CBuild { compiler, library, inspection, .. } = &*build;
    let mut features = inspection.hints.features.clone();
    let read_worker = |kind| {
        let program = compiler.folder.program(kind);
        with_object(&program, |file| image::read(program.clone(), file, &features))
    };
    let (trace, _) = read_worker(ProgramKind::Trace)?;
    let (search, first_counters) = read_worker(ProgramKind::Search)?;

    let mut functions = Vec::new();
    for (_, mut graph) in graphs::read(&build, ProgramKind::Search)?.functions {
        // A function that the linker dropped has no counters in the worker.
        let first = first_counters.get(&counter_symbol(graph.unit, &graph.name));
        graph.first_counter = first.copied().unwrap_or(usize::MAX);
        functions.push(graph);
    }

    // tree-sitter misses some functions and invents others, so the compiler's count is used.
    features.functions = functions.len();
    features.complexity += features.functions + features.branches + features.loops;
    features.language = compiler.language();

    let sources = compiler.sources.iter().map(|source| source.path.as_path());
    Ok(Subject {
        build: as_trait,
        judge: Box::new(Gcov::new(Arc::clone(&build), gcov.clone(), ProgramKind::Coverage)?),
        mcdc: mcdc(&build, gcov)?,
        plain: compiler.folder.program(ProgramKind::Plain),
        flow: Flow::new(&functions, search.counter_count()),
        sites: sites(compiler, &search.program)?,
        search,
        trace,
        isolation: isolation(inspection),
        features,
        channels: channels(inspection),
        api: library.as_ref().map(|library| Arc::clone(&library.api)),
        focus: None,
        seeds: Vec::new(),
        work_before_retries: 0,
        python: None,
        tests_functions: library.is_some(),
        driver_can_crash: library.is_some(),
        consults_chance: inspection.symbols.consults_chance(),
        compares_strings: inspection.symbols.compares_strings(),
        has_status: inspection.declarations.return_types.get("main") != Some(&dwarf::Type::Void),
        project_paths: project_paths(&compiler.base, sources),
    })
}

fn mcdc(build: &Arc<CBuild>, gcov: PathBuf) -> Result<Option<Mcdc>> {
    let Some(Probed { mut decisions, unparsed }) = build.probed.clone() else { return Ok(None) };
    let judge = Gcov::new(Arc::clone(build), gcov, ProgramKind::Vectors)?;
    // gcc drops an inline function that nothing calls, and gcov then counts no branch of it either.
    let functions = judge.functions();
    decisions.retain(|decision| functions.contains(&*decision.function));
    Ok(Some(Mcdc { decisions, unparsed, judge: Box::new(judge) }))
}

pub fn sites(compiler: &Compiler, program: &Path) -> Result<Sites> {
    let lines = with_object(program, |file| LineMap::read(file, |path| compiler.name_file(path)))?;
    // A site is the address just after a call or a fault, which may already be on the next line.
    Ok(Box::new(move |site| lines.place(u64::from(site).checked_sub(1)?)))
}

/// The fastest way of keeping inputs apart that looks safe for this subject.
fn isolation(inspection: &Inspection) -> Isolation {
    let Inspection { symbols, conventions, .. } = inspection;
    let because_of_cpp = || cpp::reason_to_fork(symbols, &conventions.supplied);
    if let Some(because) = symbols.reason_to_fork().or_else(because_of_cpp) {
        Isolation::Fork { because }
    } else if conventions.reads_values && symbols.can_resume(&conventions.supplied) {
        Isolation::Resume
    } else {
        Isolation::Reset
    }
}

/// The ways in which the subject takes input, beside the arguments of a library's functions.
fn channels(inspection: &Inspection) -> InputChannels {
    let Inspection { hints, symbols, declarations, conventions, .. } = inspection;
    // With no names at all, tree-sitter did not find `main`, so any parameter may be in use.
    let is_used =
        |name: &String| hints.names_in_main.is_empty() || hints.names_in_main.contains(name);
    InputChannels {
        values: conventions.reads_values,
        real_values: conventions.reads_reals,
        stdin: symbols.reads_stdin(),
        files: symbols.opens_files(),
        arguments: declarations.main_parameters.iter().any(is_used),
    }
}
