//! Compiles the sources, inspects their objects, and links the programs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::compiler::{Compiler, WORKER_FLAGS};
use super::conventions::Conventions;
use super::decisions::{Probed, without_epilogue};
use super::dwarf::Declarations;
use super::folder::ProgramKind;
use super::header_copies::HeaderText;
use super::library::{Library, end_spins};
use super::link::link;
use super::object_file::with_object;
use super::prepare::Prepared;
use super::runtime_objects::RuntimeObjects;
use super::sources::Source;
use super::symbols::Symbols;
use super::syntax::Hints;
use super::{documents, outline, widths};
use crate::frontend::mutants::Program;
use crate::model::document::{Document, words};
use crate::model::language::Language;
use crate::sys::error::{bad_input, unless_bad_input};
use crate::sys::process::parallel_map;
use crate::sys::text::with_line_feeds;

/// Sources whose plain program has been built. Only [`CBuild::make`] creates one.
pub struct CBuild {
    pub compiler: Compiler,
    /// `None` for a whole program.
    pub library: Option<Arc<Library>>,
    pub notes: Vec<String>,
    pub inspection: Inspection,
    /// Present if its sources have probes for MC/DC.
    pub probed: Option<Probed>,
    /// `bench` searches one build many times, and should compile this only once.
    sanitized: OnceLock<Option<PathBuf>>,
    moved: OnceLock<Option<Program>>,
    texts: OnceLock<Vec<(String, Vec<u8>)>>,
}

/// What the sources and their plain objects show.
pub struct Inspection {
    pub hints: Hints,
    pub symbols: Symbols,
    /// What the linker takes from libraries, by the names that it knows.
    pub linked: BTreeSet<String>,
    /// For each source, the symbols of its variables that can be written.
    pub variables: Vec<Vec<String>>,
    pub declarations: Declarations,
    pub conventions: Conventions,
}

impl CBuild {
    /// Builds the plain program, and one of each of the `others`.
    pub fn make(prepared: Prepared, others: &[ProgramKind]) -> Result<Self> {
        let Prepared { compiler, library, mut notes, probed } = prepared;
        let runtime = RuntimeObjects { compiler: &compiler, is_library: library.is_some() };
        compile_objects(runtime, &[others, &[ProgramKind::Plain]].concat())?;

        let inspection = inspect(&compiler, library.is_some())?;
        notes.extend(widths::note_on_moved_members(&compiler, &inspection.linked));
        let conventions = &inspection.conventions;
        runtime.compile_conventions(conventions)?;
        runtime.build_launcher()?;
        // The plain program goes first, because its errors are those of the user's own build.
        link(runtime, conventions, ProgramKind::Plain)?;
        parallel_map(others, |&kind| link(runtime, conventions, kind))?;
        Ok(Self {
            compiler,
            library,
            notes,
            inspection,
            probed,
            sanitized: OnceLock::new(),
            moved: OnceLock::new(),
            texts: OnceLock::new(),
        })
    }

    pub fn runtime(&self) -> RuntimeObjects<'_> {
        RuntimeObjects { compiler: &self.compiler, is_library: self.library.is_some() }
    }

    /// The name and the text of each source, and then of the project's headers that they include.
    fn texts(&self) -> Result<&[(String, Vec<u8>)]> {
        if let Some(texts) = self.texts.get() {
            return Ok(texts);
        }
        let texts = documents::texts(&self.compiler)?;
        Ok(self.texts.get_or_init(|| texts))
    }

    /// The sources come first, in their order.
    pub fn documents(&self) -> Result<Vec<Document>> {
        Ok(self.texts()?.iter().map(|(name, text)| outline::document(name, text)).collect())
    }

    /// The sources without a library's support files.
    pub fn measured_sources(&self) -> &[Source] {
        let support = self.library.as_ref().map_or(0, |library| library.interface.support.len());
        &self.compiler.sources[..self.compiler.sources.len() - support]
    }

    /// gcc with a source as one kind of program has it, but without the stubs and the callers that
    /// covhound adds to a library. The caller adds what to make of it.
    pub fn command_without_epilogue(&self, kind: ProgramKind, unit: usize) -> Result<Command> {
        let compiler = &self.compiler;
        let source = &compiler.sources[unit];
        let command = match (probed_text(source, kind), &source.epilogue) {
            (Some(path), Some(_)) => {
                let shorter = path.with_extension("alone.i");
                std::fs::write(&shorter, without_epilogue(&std::fs::read(path)?))?;
                compiler.command_for_preprocessed(source, &shorter)
            }
            (Some(path), None) => compiler.command_for_preprocessed(source, path),
            (None, Some(_)) => compiler
                .command_for(&Source { epilogue: Some("/dev/null".into()), ..source.clone() }),
            (None, None) => compiler.command_for(source),
        };
        Ok(with_kind(command, self.runtime(), kind))
    }

    /// The flags that a build without covhound needs after the sources.
    pub fn manual_flags(&self) -> Vec<String> {
        let conventions = &self.inspection.conventions;
        let mut flags = self.compiler.flags.clone();
        let of_data_model = self.compiler.data_model.flags();
        flags.retain(|flag| !of_data_model.contains(&flag.as_str()));
        // For a library they go with the compiler instead, since its tests need them too.
        if self.library.is_none() {
            flags.splice(..0, of_data_model.into_iter().map(String::from));
        }
        if conventions.replaces_assume {
            flags.push("-Wl,--allow-multiple-definition".into());
        }
        flags.extend_from_slice(&conventions.aliases);
        flags
    }

    /// The program under AddressSanitizer and UBSan, or `None` if gcc cannot build that.
    pub fn sanitized(&self) -> Result<Option<PathBuf>> {
        if let Some(known) = self.sanitized.get() {
            return Ok(known.clone());
        }
        let kind = ProgramKind::Sanitized;
        let built = compile_objects(self.runtime(), &[kind])
            .and_then(|()| link(self.runtime(), &self.inspection.conventions, kind));
        let program = unless_bad_input(built)?.map(|()| self.compiler.folder.program(kind));
        Ok(self.sanitized.get_or_init(|| program).clone())
    }

    /// The plain program from sources whose code all lies further down, or `None` if nothing in
    /// the project uses `__LINE__`.
    pub fn with_moved_lines(&self) -> Result<Option<PathBuf>> {
        const BLANK_LINES: &[u8] = b"\n\n\n\n\n\n\n";
        if self.moved.get().is_none() {
            let texts = self.texts()?;
            let mut program = None;
            if texts.iter().any(|(_, text)| words(text).any(|word| word == "__LINE__")) {
                let sources = self.compiler.sources.iter();
                let moved =
                    sources.map(|source| [BLANK_LINES, &with_line_feeds(&source.text)].concat());
                program = unless_bad_input(self.build_mutated(
                    moved.collect(),
                    &[],
                    ProgramKind::Plain,
                    Reuse::Likely,
                ))?;
            }
            self.moved.get_or_init(|| program);
        }
        Ok(self.moved.get().and_then(Option::as_ref).map(|program| program.path.clone()))
    }

    /// The same subject with another text for each source, ready to be built from scratch.
    pub fn with_texts(&self, texts: Vec<Vec<u8>>) -> Result<Prepared> {
        let compiler = self.compiler.with_texts(texts)?;
        self.runtime().share_with(&compiler.folder);
        Ok(Prepared { compiler, library: self.library.clone(), notes: Vec::new(), probed: None })
    }

    /// Builds a single program from mutated texts. They read their input as the originals do, so
    /// they need no inspection of their own.
    pub fn build_mutated(
        &self,
        texts: Vec<Vec<u8>>,
        headers: &[HeaderText],
        kind: ProgramKind,
        reuse: Reuse,
    ) -> Result<Program> {
        let mut compiler = self.with_texts(texts)?.compiler;
        compiler.change_headers(headers)?;
        self.runtime().share_conventions_with(&compiler.folder)?;
        let runtime = RuntimeObjects { compiler: &compiler, ..self.runtime() };
        runtime.compile_missing(kind)?;
        // The callers already keep every core busy with one program each.
        for unit in 0..compiler.sources.len() {
            compile_unit(runtime, kind, unit, reuse)?;
        }
        link(runtime, &self.inspection.conventions, kind)?;
        Ok(Program {
            path: compiler.folder.program(kind),
            _folder: compiler.folder.into_temp_dir(),
        })
    }
}

/// Compiles the runtime and every source for each kind of program, on all cores.
fn compile_objects(runtime: RuntimeObjects, kinds: &[ProgramKind]) -> Result<()> {
    enum Job {
        Runtime { file: &'static str, for_worker: bool },
        Source { kind: ProgramKind, unit: usize },
    }
    let mut runtime_files = BTreeMap::new();
    for &kind in kinds {
        for file in runtime.missing(kind) {
            runtime_files.insert(file, kind.is_worker());
        }
    }
    // The reverse order starts with worker/worker.c, which takes longest.
    let mut jobs = Vec::new();
    for (file, for_worker) in runtime_files.into_iter().rev() {
        jobs.push(Job::Runtime { file, for_worker });
    }
    for &kind in kinds {
        jobs.extend((0..runtime.compiler.sources.len()).map(|unit| Job::Source { kind, unit }));
    }
    parallel_map(&jobs, |job| match *job {
        Job::Runtime { file, for_worker } => runtime.compile(file, for_worker),
        Job::Source { kind, unit } => compile_unit(runtime, kind, unit, Reuse::Likely),
    })?;
    Ok(())
}

fn instrumentation_flags(kind: ProgramKind) -> &'static [&'static str] {
    match kind {
        ProgramKind::Trace => &["-fprofile-arcs", "-g1", "-fsanitize-coverage=trace-cmp,trace-pc"],
        ProgramKind::Search => {
            &["--coverage", "-g1", "-fsanitize=bounds", "-fsanitize-recover=bounds"]
        }
        ProgramKind::Coverage | ProgramKind::Vectors => &["--coverage"],
        ProgramKind::Plain => &["-g"],
        ProgramKind::PathLogging => &["-g0"],
        // Checks by calls take less time to compile than inline ones, and few tests run for long.
        ProgramKind::Sanitized => &[
            "-g1",
            "-fsanitize=address,undefined,float-cast-overflow",
            "-fno-sanitize-recover=all",
            "--param=asan-instrumentation-with-call-threshold=0",
        ],
    }
}

/// Whether a later run is likely to want the same object again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Likely,
    /// It is one of thousands, such as the build of a single mutant, and would flood the cache.
    Unlikely,
}

fn compile_unit(
    runtime: RuntimeObjects,
    kind: ProgramKind,
    unit: usize,
    reuse: Reuse,
) -> Result<()> {
    let compiler = runtime.compiler;
    let source = &compiler.sources[unit];
    if kind.is_worker() && source.has_spins && compile_without_spins(runtime, kind, unit)? {
        return Ok(());
    }
    let command = match probed_text(source, kind) {
        Some(path) => compiler.command_for_preprocessed(source, path),
        None => compiler.command_for(source),
    };
    let (mut command, outputs) =
        with_output(with_kind(command, runtime, kind), compiler, kind, unit);
    match reuse {
        Reuse::Likely => compiler.compile_cached(&mut command, &outputs),
        Reuse::Unlikely => compiler.compile(&mut command).map(drop),
    }
}

/// The file with probes for MC/DC, if a kind of program is built from that.
fn probed_text(source: &Source, kind: ProgramKind) -> Option<&Path> {
    source.probed.as_deref().filter(|_| matches!(kind, ProgramKind::Search | ProgramKind::Vectors))
}

/// Returns false if the changed code does not compile. The worker's timer then ends its loops.
fn compile_without_spins(runtime: RuntimeObjects, kind: ProgramKind, unit: usize) -> Result<bool> {
    let compiler = runtime.compiler;
    let source = &compiler.sources[unit];
    let code = match probed_text(source, kind) {
        Some(path) => std::fs::read(path)?,
        None => compiler.compile(compiler.command_for(source).args(WORKER_FLAGS).arg("-E"))?,
    };
    let Some(code) = end_spins(&code) else { return Ok(false) };
    let path = compiler.folder.object(kind, unit).with_extension("i");
    std::fs::write(&path, code)?;
    let command = with_kind(compiler.command_for_preprocessed(source, &path), runtime, kind);
    let (mut command, outputs) = with_output(command, compiler, kind, unit);
    Ok(compiler.try_cached(&mut command, &outputs)?.succeeded())
}

/// Makes a command write the object of a source. It also returns the files that it then writes.
fn with_output(
    mut command: Command,
    compiler: &Compiler,
    kind: ProgramKind,
    unit: usize,
) -> (Command, Vec<PathBuf>) {
    let object = compiler.folder.object(kind, unit);
    command.arg("-c").arg("-o").arg(&object);
    let has_graph = instrumentation_flags(kind).contains(&"--coverage");
    let graph = has_graph.then(|| object.with_extension("gcno"));
    (command, [object].into_iter().chain(graph).collect())
}

/// Adds to a command what makes it compile a source for one kind of program.
fn with_kind(mut command: Command, runtime: RuntimeObjects, kind: ProgramKind) -> Command {
    command.args(instrumentation_flags(kind));
    if kind.is_worker() {
        command.args(WORKER_FLAGS);
    }

    // A library's tests must pass under UBSan, so the search should prefer inputs that do.
    if kind == ProgramKind::Search && runtime.is_library {
        command.arg("-fsanitize=signed-integer-overflow,shift,float-cast-overflow");
        command.arg("-fsanitize=nonnull-attribute,builtin,bool,vla-bound,alignment");
        command.arg("-fsanitize-recover=all");
    }

    // A test is confirmed on this build and on the plain one. Output that holds `__FILE__`,
    // `__DATE__` or `__VERSION__` must differ between the two, so that no test comes to expect it.
    if kind == ProgramKind::Coverage {
        command.arg("-fmacro-prefix-map=/=/elsewhere/").env("SOURCE_DATE_EPOCH", "1912345678");
        command.args(["-U__VERSION__", "-D__VERSION__=\"another compiler\""]);
    }
    command
}

fn inspect(compiler: &Compiler, is_library: bool) -> Result<Inspection> {
    let mut hints = Hints::default();
    let mut declarations = Declarations::default();
    let mut symbols_of_units = Vec::new();
    for (unit, source) in compiler.sources.iter().enumerate() {
        hints.add(&source.text, Language::of(&source.name));
        with_object(&compiler.folder.object(ProgramKind::Plain, unit), |file| {
            symbols_of_units.push(Symbols::of(file));
            declarations.add(file)
        })?;
    }
    let joined = Symbols::joined(&symbols_of_units);
    let symbols = joined.named_as_in_source();
    if !symbols.defined.contains("main") && !is_library {
        return Err(bad_input!(
            "the subject has no `main`. Name the file that has it too, or test its functions with \
             `gen --function`"
        ));
    }
    let conventions = Conventions::find(&symbols, &declarations, &hints.symbolic_objects)?;
    let variables = symbols_of_units.into_iter().map(|unit| unit.variables).collect();
    Ok(Inspection { hints, symbols, linked: joined.needed, variables, declarations, conventions })
}
