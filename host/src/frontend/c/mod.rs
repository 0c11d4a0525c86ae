//! C and C++ as subjects.

mod blanking;
mod boundaries;
mod build;
mod conventions;
mod cpp;
mod dwarf;
mod exceptions;
mod gcno;
mod image;
mod judge;
pub mod library;
mod link;
pub mod mutants;
mod object_cache;
mod outline;
mod runtime;
mod sources;
mod symbols;
mod syntax;
mod text;
pub mod toolchain;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::blanking::{compact, replace, without_comments, without_line_markers};
pub use self::boundaries::with_boundary_branches;
pub use self::build::Build;
use self::build::{Inspection, Purpose, with_object};
use self::dwarf::LineMap;
use self::judge::Gcov;
use self::link::counter_symbol;
pub use self::outline::document;
pub use self::runtime::text as runtime_text;
pub use self::sources::Source;
pub use self::symbols::Symbols;
use super::flow::{Flow, Graph};
use super::subject::own_folders;
use super::{Isolation, Sites, Subject};
use crate::model::input::InputChannels;
use crate::model::language::Language;

/// Where the files of a build by hand lie in the output folder.
pub const HARNESS_FOLDER: &str = "harness";

/// Builds only the plain program, which is all that a replay needs.
pub fn plain_program(build: &Build) -> Result<PathBuf> {
    build.make(&[Purpose::Plain])?;
    Ok(build.program(Purpose::Plain))
}

/// For work that recurses over code or types, which generated sources nest deeply.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 28).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Each with its number in its unit, and what C++ has in them that is not counted.
fn read_graphs(build: &Build, purpose: Purpose) -> Result<(Vec<(u32, Graph)>, exceptions::Hidden)> {
    let mut all = Vec::new();
    for unit in 0..build.sources.len() {
        let gcno = std::fs::read(build.object(purpose, unit).with_extension("gcno"));
        let graphs = gcno
            .map_err(Into::into)
            .and_then(|gcno| gcno::read_graphs(&gcno, |file| build.name_file(file)));
        let graphs = graphs
            .context("cannot read the .gcno file of this gcc; choose another version with --cc")?;
        let is_left_out = |graph: &Graph| {
            build.library.as_ref().is_some_and(|library| !library.counts(&graph.name))
        };
        let placed = |graph: Graph| Graph {
            unit,
            artificial: graph.artificial || is_left_out(&graph),
            ..graph
        };
        all.extend(graphs.into_iter().map(|(number, graph)| (number, placed(graph))));
    }
    let hidden = match build.language() {
        Language::Cpp => {
            exceptions::hide(all.iter_mut().map(|(_, graph)| graph), &build.documents()?)
        }
        _ => exceptions::Hidden::default(),
    };
    Ok((all, hidden))
}

/// A worker gives the address after a call or a fault.
fn sites<'a>(build: &Build, worker: &object::File) -> Result<Sites<'a>> {
    let lines = LineMap::read(worker, |path| build.name_file(path))?;
    Ok(Box::new(move |site| lines.place(u64::from(site).checked_sub(1)?)))
}

/// Tells the line of each comparison in a tracing worker.
pub fn traced_sites<'a>(build: &Build, worker: &Path) -> Result<Sites<'a>> {
    with_object(worker, |file| sites(build, file))
}

impl<'a> Subject<'a> {
    pub fn of_c(build: &'a Build, gcov: PathBuf) -> Result<Self> {
        let inspection =
            build.make(&[Purpose::Trace, Purpose::Search, Purpose::Judge, Purpose::Plain])?;
        let [trace, search] =
            [Purpose::Trace, Purpose::Search].map(|purpose| build.program(purpose));
        let mut features = inspection.hints.features.clone();
        let (trace, _) = with_object(&trace, |file| image::read(trace.clone(), file, &features))?;
        let ((search, first_counters), sites) = with_object(&search, |file| {
            Ok((image::read(search.clone(), file, &features)?, sites(build, file)?))
        })?;
        let locate = |(_, graph): (u32, Graph)| {
            let first = first_counters.get(&counter_symbol(graph.unit, &graph.name));
            Graph { first_counter: first.copied().unwrap_or(usize::MAX), ..graph }
        };
        let graphs: Vec<_> =
            read_graphs(build, Purpose::Search)?.0.into_iter().map(locate).collect();

        // tree-sitter misses some functions and invents others, so the compiler counts them.
        features.functions = graphs.len();
        features.complexity += features.functions + features.branches + features.loops;
        features.language = build.language();
        Ok(Self {
            features,
            tests_functions: build.library.is_some(),
            openings: build.library.as_ref().map_or(Vec::new(), |library| library.openings()),
            channels: build
                .library
                .as_ref()
                .map_or_else(|| channels(inspection), |library| library.channels),
            consults_chance: inspection.symbols.consults_chance(),
            orders_text: inspection.symbols.orders_text(),
            own_folders: own_folders(&build.base, build.sources.iter().map(|source| &*source.path)),
            has_status: inspection.declarations.return_types.get("main")
                != Some(&dwarf::Type::Void),
            isolation: isolation(build, inspection),
            flow: Flow::new(&graphs, search.counter_count()),
            search,
            trace,
            sites,
            plain: build.program(Purpose::Plain),
            judge: Box::new(Gcov::new(build, gcov)?),
        })
    }
}

fn isolation(build: &Build, Inspection { symbols, conventions, .. }: &Inspection) -> Isolation {
    let has_streams =
        (build.language() == Language::Cpp).then(|| "C++'s library keeps state of its own".into());
    match has_streams.or_else(|| symbols.reason_to_fork()) {
        Some(because) => Isolation::Fork { because },
        None if conventions.reads_values && symbols.can_resume(&conventions.supplied) => {
            Isolation::Resume
        }
        None => Isolation::Reset,
    }
}

fn channels(
    Inspection { hints, symbols, declarations, conventions }: &Inspection,
) -> InputChannels {
    // No names at all means that tree-sitter did not find `main`.
    let used = |name: &String| hints.names_in_main.is_empty() || hints.names_in_main.contains(name);
    InputChannels {
        values: conventions.reads_values,
        real_values: conventions.reads_reals,
        stdin: symbols.reads_stdin(),
        files: symbols.opens_files(),
        arguments: declarations.main_parameters.iter().any(used),
    }
}

/// What a build by hand needs. The build must have been made.
impl Build {
    /// Names in the output folder and contents: derived sources, and the harness if one is needed.
    pub fn files_to_keep(&self) -> Vec<(String, Vec<u8>)> {
        let derived = self
            .sources
            .iter()
            .filter_map(|source| Some((source.derived_name.clone()?, source.text.clone())));
        let definitions = self.conventions().map_or(&[][..], |found| &found.definitions);
        let harness = runtime::HARNESS
            .iter()
            .map(|&(name, text)| (name, text.as_bytes()))
            .chain([("subject.def", definitions)]);
        let harness =
            harness.map(|(name, text)| (format!("{HARNESS_FOLDER}/{name}"), text.to_vec()));
        derived.chain(harness.filter(|_| !definitions.is_empty())).collect()
    }

    /// They come after the sources.
    pub fn flags_by_hand(&self) -> Vec<String> {
        let own = self.conventions().into_iter().flat_map(|found| {
            let override_assume =
                found.replaces_assume.then(|| "-Wl,--allow-multiple-definition".into());
            override_assume.into_iter().chain(found.aliases.iter().cloned())
        });
        self.flags.iter().cloned().chain(own).collect()
    }
}
