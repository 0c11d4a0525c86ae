//! Whole C programs as subjects.

mod blanking;
mod boundaries;
mod build;
mod conventions;
mod dwarf;
mod image;
mod judge;
pub mod library;
mod link;
pub mod mutants;
mod notes;
mod outline;
mod runtime;
mod scanf;
mod sources;
mod symbols;
mod syntax;
mod text;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
pub use blanking::{compact, replace, without_comments, without_line_markers};
pub use boundaries::with_boundary_branches;
pub use build::Build;
use build::{Inspection, Purpose, with_object};
pub use conventions::decode_kind;
use dwarf::LineMap;
pub use judge::Judge;
use link::counter_symbol;
pub use outline::document;
pub use scanf::tokens as format_tokens;
pub use sources::Source;
pub use syntax::literal_value;

use super::flow::{Flow, Graph};
use super::{Features, Isolation, Place, WorkerImage};
use crate::input::{Input, Shape};
use crate::outcome::{End, Limit};

/// Where the files of a build by hand lie in the output folder.
pub const HARNESS_FOLDER: &str = "harness";

/// A subject with everything that a search and a replay need.
pub struct Subject<'a> {
    pub build: &'a Build<'a>,
    /// Inputs that every search starts from.
    pub openings: Vec<Input>,
    sanitized: OnceLock<Option<PathBuf>>,
    pub features: Features,
    pub shape: Shape,
    pub isolation: Isolation,
    /// It reads a clock, its process number or random bytes.
    pub consults_chance: bool,
    /// Its `main` returns a value, so its exit status is no junk.
    pub has_status: bool,
    pub search: WorkerImage,
    pub trace: WorkerImage,
    /// Of the search worker.
    pub flow: Flow,
    lines: LineMap,
    pub plain: PathBuf,
    pub judge: Judge<'a>,
    /// Names in the output folder and contents: derived sources, and the harness if one is needed.
    pub files_to_keep: Vec<(String, Vec<u8>)>,
    /// What a build by hand must pass to the compiler, after the sources.
    pub flags_by_hand: Vec<String>,
}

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

fn read_graphs(build: &Build, purpose: Purpose) -> Result<Vec<(u32, Graph)>> {
    let mut all = Vec::new();
    for unit in 0..build.sources.len() {
        let gcno = std::fs::read(build.object(purpose, unit).with_extension("gcno"));
        let graphs = gcno
            .map_err(Into::into)
            .and_then(|gcno| notes::read_graphs(&gcno, |file| build.name_file(file)));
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
    Ok(all)
}

impl<'a> Subject<'a> {
    pub fn new(build: &'a Build, gcov: PathBuf) -> Result<Self> {
        let inspection =
            build.make(&[Purpose::Trace, Purpose::Search, Purpose::Judge, Purpose::Plain])?;
        let [trace, search] =
            [Purpose::Trace, Purpose::Search].map(|purpose| build.program(purpose));
        let mut features = inspection.hints.features.clone();
        let (trace, _) = with_object(&trace, |file| image::read(trace.clone(), file, &features))?;
        let ((search, first_counters), lines) = with_object(&search, |file| {
            Ok((
                image::read(search.clone(), file, &features)?,
                LineMap::read(file, |path| build.name_file(path))?,
            ))
        })?;
        let locate = |(_, graph): (u32, Graph)| {
            let first = first_counters.get(&counter_symbol(graph.unit, &graph.name));
            Graph { first_counter: first.copied().unwrap_or(usize::MAX), ..graph }
        };
        let graphs: Vec<_> = read_graphs(build, Purpose::Search)?.into_iter().map(locate).collect();

        // tree-sitter misses some functions and invents others, so the compiler counts them.
        features.functions = graphs.len();
        features.complexity += features.functions + features.branches + features.loops;
        let override_assume = inspection
            .conventions
            .replaces_assume
            .then(|| "-Wl,--allow-multiple-definition".into());
        Ok(Self {
            features,
            build,
            openings: build.library.as_ref().map_or(Vec::new(), |library| library.openings()),
            sanitized: OnceLock::new(),
            shape: build
                .library
                .as_ref()
                .map_or_else(|| shape(&inspection), |library| library.shape),
            consults_chance: inspection.symbols.consults_chance(),
            has_status: inspection.declarations.return_types.get("main")
                != Some(&dwarf::Type::Void),
            isolation: isolation(&inspection),
            flow: Flow::new(&graphs, search.counter_count()),
            search,
            trace,
            lines,
            plain: build.program(Purpose::Plain),
            judge: Judge::new(build, gcov)?,
            files_to_keep: files_to_keep(build, &inspection),
            flags_by_hand: build.flags.iter().cloned().chain(override_assume).collect(),
        })
    }

    pub fn is_library(&self) -> bool {
        self.build.library.is_some()
    }

    /// The program under AddressSanitizer and UBSan, if the compiler has them. It is built when first asked for.
    pub fn sanitized(&self) -> Result<Option<&Path>> {
        if self.sanitized.get().is_none() {
            let _ = self.sanitized.set(self.build.sanitized()?);
        }
        Ok(self.sanitized.get().and_then(Option::as_deref))
    }

    /// Tells the line of each comparison in the tracing worker.
    pub fn trace_lines(&self) -> Result<impl Fn(u32) -> Option<Place> + use<>> {
        let lines = with_object(&self.trace.program, |file| {
            LineMap::read(file, |path| self.build.name_file(path))
        })?;
        Ok(move |site: u32| lines.place(u64::from(site).checked_sub(1)?))
    }

    /// Where a run of the search worker ended.
    pub fn place(&self, end: End, place: u32) -> Option<Place> {
        match end {
            End::Over(Limit::Steps) => self.flow.place_of_counter(place).cloned(),
            // The worker gives the address after the call or the fault.
            _ => self.lines.place(u64::from(place).checked_sub(1)?),
        }
    }
}

fn isolation(Inspection { symbols, conventions, .. }: &Inspection) -> Isolation {
    match symbols.reason_to_fork() {
        Some(because) => Isolation::Fork { because },
        None if conventions.reads_values && symbols.can_resume(&conventions.supplied) => {
            Isolation::Resume
        }
        None => Isolation::Reset,
    }
}

fn shape(Inspection { hints, symbols, declarations, conventions }: &Inspection) -> Shape {
    // No names at all means that tree-sitter did not find `main`.
    let used = |name: &String| hints.names_in_main.is_empty() || hints.names_in_main.contains(name);
    Shape {
        values: conventions.reads_values,
        real_values: conventions.reads_reals,
        stdin: symbols.reads_stdin(),
        files: symbols.opens_files(),
        arguments: declarations.main_parameters.iter().any(used),
    }
}

fn files_to_keep(build: &Build, inspection: &Inspection) -> Vec<(String, Vec<u8>)> {
    let derived = build
        .sources
        .iter()
        .filter_map(|source| Some((source.derived_name.clone()?, source.text.clone())));
    let definitions = &inspection.conventions.definitions;
    let harness = runtime::HARNESS
        .iter()
        .map(|&(name, text)| (name, text.as_bytes()))
        .chain([("subject.def", &definitions[..])]);
    let harness = harness.map(|(name, text)| (format!("{HARNESS_FOLDER}/{name}"), text.to_vec()));
    derived.chain(harness.filter(|_| !definitions.is_empty())).collect()
}
