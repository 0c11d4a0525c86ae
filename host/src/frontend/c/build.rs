//! Compiling a subject in a temporary folder, once for each purpose.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::conventions::Conventions;
use super::dwarf::Declarations;
use super::library::{self, Library};
use super::sources::{self, BOUND, Source};
use super::symbols::Symbols;
use super::syntax::Hints;
use super::toolchain::Toolchain;
use super::{blanking, cpp, object_cache, runtime};
use crate::model::language::Language;
use crate::model::suite::BuildSpec;
use crate::sys::error::bad_input;
use crate::sys::process::in_parallel;
use crate::sys::temporary;
use crate::sys::text::visible_lines;
use crate::sys::tool::{run_tool, tool_output};

pub(super) const OLD_C_FLAGS: [&str; 2] = ["-std=gnu17", "-fpermissive"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A worker that logs comparisons.
    Trace,
    /// A worker that runs as fast as it can.
    Search,
    /// A program that gcov judges.
    Judge,
    /// A program as its user would build it.
    Plain,
    /// The same, for a source that notes its path.
    Path,
    Sanitized,
}

impl Purpose {
    pub(super) fn is_worker(self) -> bool {
        matches!(self, Self::Trace | Self::Search)
    }

    fn flags(self) -> &'static str {
        match self {
            Self::Trace => "-fprofile-arcs -g1 -fsanitize-coverage=trace-cmp,trace-pc",
            Self::Search => "--coverage -g -fsanitize=bounds -fsanitize-recover=bounds",
            Self::Judge => "--coverage",
            Self::Plain => "-g",
            Self::Path => "-g0",
            Self::Sanitized => {
                "-g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
            }
        }
    }
}

/// These follow the user's flags: coverage is defined at -O0, and the objects must be readable.
const ALWAYS: &str = "-O0 -w -pipe -g0 -gz=none -gno-split-dwarf -fno-lto -fno-function-sections -fno-data-sections -fno-sanitize=all";
/// Fixed addresses, and no checks that differ between distributions.
const FOR_WORKERS: &str =
    "-fno-pic -fno-pie -fno-stack-protector -fprofile-update=single -U_FORTIFY_SOURCE";
const FOR_RUNTIME: &str = "-std=gnu17 -O2 -w -pipe -U_FORTIFY_SOURCE -x c";
/// Hooks read their return address, so two that look alike must not be merged.
const FOR_WORKER_RUNTIME: &str =
    "-fno-ipa-icf -march=native -ftree-vectorize -fvect-cost-model=dynamic";
const RUNTIME_REMEDY: &str = "cannot compile covhound's runtime, which needs Linux and glibc's headers (on Debian, libc6-dev)";

/// A subject's sources and flags, known to compile.
pub struct Build {
    pub toolchain: Toolchain,
    pub(super) base: PathBuf,
    folder: TempDir,
    pub sources: Vec<Source>,
    /// The user's flags, with those for the bound and for old C.
    pub flags: Vec<String>,
    pub notes: Vec<String>,
    pub library: Option<Arc<Library>>,
    /// Once it has been made.
    inspection: OnceLock<Arc<Inspection>>,
    sanitized: OnceLock<Option<PathBuf>>,
}

/// What the objects revealed on the way to the linker.
pub struct Inspection {
    pub hints: Hints,
    pub symbols: Symbols,
    pub declarations: Declarations,
    pub conventions: Conventions,
}

pub fn with_object<T>(path: &Path, read: impl FnOnce(&object::File) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path)?;
    object::File::parse(&*bytes)
        .map_err(Into::into)
        .and_then(|file| read(&file))
        .with_context(|| format!("cannot read {}", path.display()))
}

impl Build {
    /// `base` is the folder that the spec's paths and flags are relative to.
    pub fn prepare(toolchain: &Toolchain, spec: &BuildSpec, base: &Path) -> Result<Self> {
        let sources = sources::load(spec, base)?;
        let mut build =
            Self::lay_out(toolchain, base.canonicalize()?, sources, spec.flags.clone())?;
        build.flags.extend(spec.bound.map(|bound| format!("-D{BOUND}={bound}")));
        match &spec.library {
            Some(_) if build.language() == Language::Cpp => {
                let surprises = spec.sources.iter().filter_map(|name| Language::surprise(name));
                let surprises: String = surprises.map(|surprise| surprise + ". ").collect();
                return Err(bad_input!(
                    "{surprises}C++ is tested as a whole program. Name the source that has `main`, and leave out --function, -p and --shard"
                ));
            }
            None if build.language() == Language::Cpp => {
                build.flags.push(cpp::LIBRARY.into());
                build.check_syntax()?;
            }
            Some(interface) => library::attach(&mut build, interface.clone())?,
            None => build.choose_dialect()?,
        }
        spec.bound.map_or(Ok(()), |bound| build.confirm_bound(bound))?;
        Ok(build)
    }

    /// Whether any of a spec's sources has a `main` that `#if` leaves in. One that does not preprocess is read as it is.
    pub fn has_main(toolchain: &Toolchain, spec: &BuildSpec, base: &Path) -> Result<bool> {
        let build = Self::lay_out(
            toolchain,
            base.canonicalize()?,
            sources::load(spec, base)?,
            spec.flags.clone(),
        )?;
        let names_main =
            |text: &[u8]| crate::model::document::words(text).any(|word| word == "main");
        for source in &build.sources {
            let finished = run_tool(build.cc_on(source).args(["-E", "-P"]))?;
            let text = if finished.succeeded() {
                finished.stdout
            } else {
                blanking::without_comments(&source.text)
            };
            if names_main(&blanking::without_literals(&text)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn language(&self) -> Language {
        Language::of_all(self.sources.iter().map(|source| &source.name))
    }

    /// What the sources define and need. This build must have been made.
    pub fn symbols(&self) -> Option<&Symbols> {
        Some(&self.inspection.get()?.symbols)
    }

    pub(super) fn conventions(&self) -> Option<&Conventions> {
        Some(&self.inspection.get()?.conventions)
    }

    /// Its spec, without the sources that were left out and with what was found out about a library.
    pub fn as_built(&self, spec: BuildSpec) -> BuildSpec {
        let is_built = |name: &String| self.sources.iter().any(|source| source.name == *name);
        let own_flags = spec
            .sources
            .iter()
            .zip(spec.own_flags)
            .filter(|(name, _)| is_built(name))
            .map(|(_, flags)| flags)
            .collect();
        let sources = self.sources.iter().map(|source| source.name.clone()).collect();
        let derived = self
            .sources
            .iter()
            .filter_map(|source| Some((source.name.clone(), source.derived_name.clone()?)));
        BuildSpec {
            sources,
            derived: derived.collect(),
            own_flags,
            library: self.library.as_ref().map(|library| library.interface.clone()),
            ..spec
        }
    }

    /// The files of runtime/ that a program is linked with, beside conventions.c.
    pub(super) fn runtime(&self, purpose: Purpose) -> Vec<&'static str> {
        let (own, driver) = match purpose {
            Purpose::Trace | Purpose::Search => (&["worker/worker.c"][..], "library/in_worker.c"),
            Purpose::Path => (&["replay.c", "values.c", "path.c"][..], "library/in_process.c"),
            _ => (&["replay.c", "values.c"][..], "library/in_process.c"),
        };
        // schedule.c finds libc's functions behind its own at run time, which a static program cannot.
        let is_static = self.flags.iter().any(|flag| flag == "-static" || flag == "-static-pie");
        let schedule = (!purpose.is_worker() && !is_static).then_some("schedule.c");
        let driver = self.library.is_some().then_some(driver);
        own.iter().copied().chain(schedule).chain(driver).collect()
    }

    /// The program under AddressSanitizer and UBSan, if the compiler has them. This build must have been made.
    pub fn sanitized(&self) -> Result<Option<&Path>> {
        if self.sanitized.get().is_none() {
            let units: Vec<_> = (0..self.sources.len()).collect();
            let built = in_parallel(&units, |&unit| self.compile_unit(Purpose::Sanitized, unit))
                .and_then(|_| self.link(Purpose::Sanitized));
            let _ = self.sanitized.set(match built {
                Err(error) if error.is::<crate::sys::error::BadInput>() => None,
                built => built.map(|()| Some(self.program(Purpose::Sanitized)))?,
            });
        }
        Ok(self.sanitized.get().and_then(Option::as_deref))
    }

    fn lay_out(
        toolchain: &Toolchain,
        base: PathBuf,
        sources: Vec<Source>,
        flags: Vec<String>,
    ) -> Result<Self> {
        let build = Self {
            toolchain: toolchain.clone(),
            base,
            folder: temporary::build_folder()?,
            sources,
            flags,
            notes: Vec::new(),
            library: None,
            inspection: OnceLock::new(),
            sanitized: OnceLock::new(),
        };
        runtime::unpack(&build.path(""))?;
        for source in &build.sources {
            let Some(name) = &source.derived_name else { continue };
            runtime::write(&build.path(name), &source.text)?;
        }
        Ok(build)
    }

    /// A build with another text for each source, which need not compile.
    pub fn with_texts(&self, texts: Vec<Vec<u8>>) -> Result<Self> {
        let changed = |(unit, (source, text)): (usize, (&Source, _))| Source {
            text,
            derived_name: Some(self.copy_name("changed", unit)),
            ..source.clone()
        };
        let sources = self.sources.iter().zip(texts).enumerate().map(changed).collect();
        let mut build =
            Self::lay_out(&self.toolchain, self.base.clone(), sources, self.flags.clone())?;
        build.library = self.library.clone();
        for (own, original) in build.sources.iter().zip(&self.sources) {
            let [from, to] = [build.compiled_path(own), self.compiled_path(original)];
            build.flags.push(format!("-fmacro-prefix-map={}={}", from.display(), to.display()));
        }
        for file in
            [Purpose::Search, Purpose::Path].into_iter().flat_map(|purpose| self.runtime(purpose))
        {
            // One that is not there yet is compiled when it is needed.
            let _ = std::fs::hard_link(self.runtime_object(file), build.runtime_object(file));
        }
        Ok(build)
    }

    /// One program from other texts that take input as this one's do. This build must have been made.
    pub(super) fn remade(&self, texts: Vec<Vec<u8>>, purpose: Purpose) -> Result<Self> {
        let build = Self { inspection: self.inspection.clone(), ..self.with_texts(texts)? };
        std::fs::hard_link(
            self.runtime_object("conventions.c"),
            build.runtime_object("conventions.c"),
        )?;
        for file in
            self.runtime(purpose).into_iter().filter(|file| !build.runtime_object(file).exists())
        {
            build.compile_runtime(file, purpose.is_worker())?;
        }
        (0..build.sources.len()).try_for_each(|unit| build.compile_unit(purpose, unit))?;
        build.link(purpose)?;
        Ok(build)
    }

    /// Compiles the runtime of a purpose once, for the builds that are remade from this one.
    pub(super) fn prepare_runtime(&self, purpose: Purpose) -> Result<()> {
        let mut missing =
            self.runtime(purpose).into_iter().filter(|file| !self.runtime_object(file).exists());
        missing.try_for_each(|file| self.compile_runtime(file, purpose.is_worker()))
    }

    /// The compiler on another text of a source. The text lasts as long as the folder, and has the path given last.
    pub(super) fn cc_on_text(
        &self,
        unit: usize,
        text: &[u8],
    ) -> Result<(Command, TempDir, PathBuf)> {
        let (folder, original) = (TempDir::new_in(self.path(""))?, &self.sources[unit]);
        let path = folder.path().join(original.path.file_name().unwrap_or_default());
        std::fs::write(&path, text)?;
        let derived_name = Some(path.to_string_lossy().into_owned());
        let copy = Source { derived_name, epilogue: None, ..original.clone() };
        let mut command = self.cc_on(&copy);
        command.arg(format!("-fmacro-prefix-map={}=", folder.path().display()));
        Ok((command, folder, path))
    }

    /// Where a changed copy of a source belongs under `folder`.
    pub fn copy_name(&self, folder: &str, unit: usize) -> String {
        sources::copy_name(folder, &self.sources[unit].path, &self.sources[..unit])
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        std::path::absolute(self.folder.path()).unwrap_or_default().join(name)
    }

    pub fn object(&self, purpose: Purpose, unit: usize) -> PathBuf {
        self.path(format!("{purpose:?}-{unit}.o"))
    }

    pub fn program(&self, purpose: Purpose) -> PathBuf {
        self.path(format!("{purpose:?}"))
    }

    pub(super) fn compiled_path(&self, source: &Source) -> PathBuf {
        source.derived_name.as_ref().map_or_else(|| source.path.clone(), |name| self.path(name))
    }

    /// What to call a file that the compiler names: as the user did, or else relative to the base.
    pub fn name_file(&self, path: &str) -> String {
        let path = Path::new(path);
        match self.sources.iter().find(|source| self.compiled_path(source) == path) {
            Some(source) => source.name.clone(),
            None if path.parent().is_some_and(|folder| folder.ends_with(library::EPILOGUES)) => {
                library::GENERATED.into()
            }
            None => path.strip_prefix(&self.base).unwrap_or(path).to_string_lossy().into_owned(),
        }
    }

    pub(super) fn cc(&self) -> Command {
        let mut command = self.toolchain.cc();
        // The compiler's own temporary files go away with this folder, even if it is killed.
        command
            .current_dir(&self.base)
            .env("TMPDIR", self.path(""))
            .env("SOURCE_DATE_EPOCH", "1700000000");
        command
    }

    pub(super) fn cc_on(&self, source: &Source) -> Command {
        let mut command = self.cc();
        command
            .arg("-I")
            .arg(self.path("include"))
            .args(&source.flags)
            .args(&self.flags)
            .args(ALWAYS.split(' '));
        for prelude in &source.preludes {
            command.arg("-include").arg(prelude);
        }
        if let Some(folder) = source.path.parent().filter(|_| source.derived_name.is_some()) {
            command.arg("-iquote").arg(folder);
        }
        if source.derived_name.is_some() {
            command.arg("-include").arg(self.path("mutants.h"));
        }
        match &source.epilogue {
            Some(epilogue) => command
                .arg("-include")
                .arg(self.compiled_path(source))
                .args(["-x", "c"])
                .arg(epilogue),
            None if Language::of(&source.name) == Language::Cpp => command
                .arg(cpp::system_headers(source.flags.iter().chain(&self.flags)))
                .args(["-x", "c++"])
                .arg(self.compiled_path(source)),
            None => command.args(["-x", "c"]).arg(self.compiled_path(source)),
        };
        command
    }

    /// What the compiler says of a file that includes a source, with that source's flags.
    pub fn diagnose(&self, file: &Path, source: &Source) -> Result<String> {
        let mut command = self.cc();
        command.args(["-Wall", "-Wextra", "-fdiagnostics-plain-output", "-S", "-o", "-"]);
        command.args(source.flags.iter().filter(|flag| !flag.starts_with("-D")));
        command.args(
            source.path.parent().into_iter().flat_map(|folder| [Path::new("-iquote"), folder]),
        );
        let said = run_tool(command.args(self.flags_by_hand()).arg(file))?.stderr;
        Ok(String::from_utf8_lossy(&said).into_owned())
    }

    /// Runs the compiler on the user's code, where a failure is the user's to mend.
    pub(super) fn run(
        &self,
        command: &mut Command,
        remedy: impl Fn(&str) -> String,
    ) -> Result<Vec<u8>> {
        let finished = run_tool(command)?;
        if finished.succeeded() {
            return Ok(finished.stdout);
        }
        let mut message = visible_lines(&finished.stderr);
        for source in &self.sources {
            message = message.replace(&*self.compiled_path(source).to_string_lossy(), &source.name);
        }
        let remedy = remedy(&message);
        let message: Vec<_> = message.lines().take(40).collect();
        Err(bad_input!("the subject does not build:\n{}\n{remedy}", message.join("\n")))
    }

    pub(super) fn compile_subject(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.run(command, |message| {
            if message.contains("cc1plus'") {
                return "This gcc has no C++ compiler. Install g++ (on Debian, `apt install g++`)"
                    .into();
            }
            let surprises =
                self.sources.iter().filter_map(|source| Language::surprise(&source.name));
            let remedy = "Mend the source, or put the flags that it needs after `--`";
            surprises.chain([remedy.into()]).collect::<Vec<_>>().join("\n")
        })
    }

    pub fn check_syntax(&self) -> Result<()> {
        let check = |source: &Source| self.compile_subject(self.cc_on(source).arg("-fsyntax-only"));
        in_parallel(&self.sources, check).map(drop)
    }

    fn choose_dialect(&mut self) -> Result<()> {
        let Err(refusal) = self.check_syntax() else { return Ok(()) };
        // First, so that a standard that the user chose still wins.
        self.flags.splice(..0, OLD_C_FLAGS.map(String::from));
        self.check_syntax().map_err(|_| refusal)?;
        let (version, flags) = (self.toolchain.version(), OLD_C_FLAGS.join(" "));
        self.notes
            .push(format!("gcc {version} refuses this C as it is, so it was built with {flags}"));
        Ok(())
    }

    /// A header's own definition would silently win over -D.
    fn confirm_bound(&mut self, bound: u64) -> Result<()> {
        let mut used = false;
        for source in &self.sources {
            let macros = self.compile_subject(self.cc_on(source).args(["-E", "-dM"]))?;
            let macros = String::from_utf8_lossy(&macros);
            let value = macros.lines().find_map(|line| {
                line.strip_prefix("#define ")?.strip_prefix(BOUND)?.strip_prefix(' ')
            });
            if let Some(value) = value.filter(|value| value.trim() != bound.to_string()) {
                return Err(bad_input!(
                    "--bound has no effect on {}: a header defines {BOUND} as {value}. Put that definition under `#ifndef {BOUND}`",
                    source.name
                ));
            }
            used |= source.text.windows(BOUND.len()).any(|word| word == BOUND.as_bytes());
        }
        self.notes.extend(
            (!used).then(|| {
                format!("--bound sets the macro {BOUND}, which the sources do not mention")
            }),
        );
        Ok(())
    }

    /// Builds a program for each purpose. [`Purpose::Plain`] must be among them.
    pub fn make(&self, purposes: &[Purpose]) -> Result<&Inspection> {
        enum Job {
            Unit(Purpose, usize),
            Runtime(&'static str, bool),
        }
        let units =
            |&purpose: &Purpose| (0..self.sources.len()).map(move |unit| Job::Unit(purpose, unit));
        let runtime = |purpose: &Purpose| {
            self.runtime(*purpose)
                .into_iter()
                .map(|file| (file, purpose.is_worker()))
                .collect::<Vec<_>>()
        };
        let runtime: BTreeMap<_, _> = purposes.iter().flat_map(runtime).collect();
        let missing = runtime.into_iter().filter(|(file, _)| !self.runtime_object(file).exists());
        let runtime = missing.rev().map(|(file, for_worker)| Job::Runtime(file, for_worker));
        in_parallel(&runtime.chain(purposes.iter().flat_map(units)).collect::<Vec<_>>(), |job| {
            match *job {
                Job::Unit(purpose, unit) => self.compile_unit(purpose, unit),
                Job::Runtime(file, for_worker) => self.compile_runtime(file, for_worker),
            }
        })?;

        let inspection = Arc::new(self.inspect()?);
        let inspection = self.inspection.get_or_init(|| inspection);
        self.compile_conventions(&inspection.conventions)?;
        // The plain program first: its errors are the ones that the user's own build would give.
        self.link(Purpose::Plain)?;
        let others: Vec<_> =
            purposes.iter().filter(|&&purpose| purpose != Purpose::Plain).collect();
        in_parallel(&others, |&&purpose| self.link(purpose))?;
        Ok(inspection)
    }

    fn compile_unit(&self, purpose: Purpose, unit: usize) -> Result<()> {
        let mut command = self.cc_on(&self.sources[unit]);
        command
            .args(purpose.flags().split(' '))
            .arg("-c")
            .arg("-o")
            .arg(self.object(purpose, unit));
        if purpose.is_worker() {
            command.args(FOR_WORKERS.split(' '));
        }
        if purpose == Purpose::Search && self.library.is_some() {
            command.args(["-fsanitize=signed-integer-overflow", "-fsanitize-recover=all"]);
        }
        // Output that holds __FILE__, __DATE__ or __VERSION__ must show as varying between the two replayed builds.
        if purpose == Purpose::Judge {
            command.arg("-fmacro-prefix-map=/=/elsewhere/").env("SOURCE_DATE_EPOCH", "1912345678");
            command.args(["-U__VERSION__", "-D__VERSION__=\"another compiler\""]);
        }
        self.compile_subject(&mut command).map(drop)
    }

    pub(super) fn runtime_object(&self, file: &str) -> PathBuf {
        self.path(file).with_extension("o")
    }

    fn runtime_compiler(&self, for_worker: bool) -> Command {
        let mut command = self.cc();
        command.args(FOR_RUNTIME.split(' '));
        if for_worker {
            command.args(FOR_WORKERS.split(' ')).args(FOR_WORKER_RUNTIME.split(' '));
        }
        command
    }

    fn compile_runtime(&self, file: &str, for_worker: bool) -> Result<()> {
        let compiler = || self.runtime_compiler(for_worker);
        object_cache::compile(compiler, &self.path(file), &self.runtime_object(file))
            .context(RUNTIME_REMEDY)
    }

    /// It holds names from the subject, so it is not kept.
    fn compile_conventions(&self, conventions: &Conventions) -> Result<()> {
        runtime::write(&self.path("subject.def"), &conventions.definitions)?;
        let (source, object) = (self.path("conventions.c"), self.runtime_object("conventions.c"));
        tool_output(self.runtime_compiler(false).arg("-c").arg(source).arg("-o").arg(object))
            .map(drop)
            .context(RUNTIME_REMEDY)
    }

    fn inspect(&self) -> Result<Inspection> {
        let (mut hints, mut declarations, mut units) =
            (Hints::default(), Declarations::default(), Vec::new());
        for (unit, source) in self.sources.iter().enumerate() {
            hints.add(&source.text, Language::of(&source.name));
            with_object(&self.object(Purpose::Plain, unit), |file| {
                units.push(Symbols::of(file));
                declarations.add(file)
            })?;
        }
        let symbols = Symbols::joined(&units);
        if !symbols.defined.contains("main") && self.library.is_none() {
            return Err(bad_input!(
                "the subject has no `main`. Name the file that has it too, or test its functions with `gen --function`"
            ));
        }
        let conventions = Conventions::find(&symbols, &declarations, &hints.symbolic_objects)?;
        Ok(Inspection { hints, symbols, declarations, conventions })
    }
}
