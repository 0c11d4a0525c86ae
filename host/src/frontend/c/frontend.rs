//! Implements the front-end traits for C and C++, by handing each job to the module that does it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::build::CBuild;
use super::decisions::add_probes;
use super::folder::ProgramKind;
use super::mutants::Plan;
use super::prepare::{self, Prepared};
use super::sources::Source;
use super::test_code::LibraryCode;
use super::toolchain::Toolchain;
use super::{blanking, boundaries, fingerprints, outline, runtime, scaffolding, strip, subject};
use crate::frontend::mutants::{MutantChoice, MutantSet};
use crate::frontend::sanitizers::{SanitizedProgram, Sanitizers};
use crate::frontend::scaffolding::Scaffolding;
use crate::frontend::test_code::TestCode;
use crate::frontend::{
    Build, Frontend, HARNESS_FOLDER, ManualBuild, Sites, SourceEditor, Stripped, Subject,
    WorkerImage,
};
use crate::model::api::Api;
use crate::model::data_model::DataModel;
use crate::model::document::{Document, words};
use crate::model::language::Language;
use crate::model::snapshot::Definition;
use crate::model::suite::BuildSpec;

#[derive(Clone)]
pub struct CFrontend {
    toolchain: Toolchain,
    /// The gcov that the user named, if any.
    chosen_gcov: Option<PathBuf>,
    /// It is looked for on first use, because replaying and exporting a suite need none.
    found_gcov: OnceLock<PathBuf>,
}

/// A build, with what is needed to store it and to build it again.
struct Built {
    frontend: CFrontend,
    requested: BuildSpec,
    build: Arc<CBuild>,
}

impl CFrontend {
    pub fn find(cc: Option<&str>, gcov: Option<PathBuf>) -> Result<Self> {
        Ok(Self { toolchain: Toolchain::find(cc)?, chosen_gcov: gcov, found_gcov: OnceLock::new() })
    }

    fn gcov(&self) -> Result<PathBuf> {
        if let Some(gcov) = self.found_gcov.get() {
            return Ok(gcov.clone());
        }
        let gcov = self.toolchain.find_gcov(self.chosen_gcov.as_deref())?;
        Ok(self.found_gcov.get_or_init(|| gcov).clone())
    }

    fn make(&self, spec: &BuildSpec, sources: Prepared, others: &[ProgramKind]) -> Result<Built> {
        let build = Arc::new(CBuild::make(sources, others)?);
        Ok(Built { frontend: self.clone(), requested: spec.clone(), build })
    }

    fn make_subject(&self, spec: &BuildSpec, sources: Prepared) -> Result<Subject> {
        let gcov = self.gcov()?;
        let mut programs = subject::PROGRAMS.to_vec();
        programs.extend(sources.probed.as_ref().map(|_| ProgramKind::Vectors));
        let built = self.make(spec, sources, &programs)?;
        subject::assemble(Arc::clone(&built.build), Arc::new(built), gcov)
    }
}

impl Frontend for CFrontend {
    fn version(&self) -> String {
        self.toolchain.version()
    }

    fn require_judge(&self) -> Result<()> {
        self.gcov().map(drop)
    }

    fn has_main(&self, spec: &BuildSpec, base: &Path) -> Result<bool> {
        prepare::has_main(&self.toolchain, spec, base)
    }

    fn build_plain(&self, spec: &BuildSpec, base: &Path) -> Result<Arc<dyn Build>> {
        let sources = prepare::prepare(&self.toolchain, spec, base)?;
        Ok(Arc::new(self.make(spec, sources, &[])?))
    }

    fn build(&self, spec: &BuildSpec, base: &Path) -> Result<Subject> {
        let mut sources = prepare::prepare(&self.toolchain, spec, base)?;
        if spec.mcdc {
            sources.probed = Some(add_probes(&mut sources.compiler, sources.library.as_deref())?);
        }
        self.make_subject(spec, sources)
    }
}

impl Build for Built {
    fn plain_program(&self) -> PathBuf {
        self.build.compiler.folder.program(ProgramKind::Plain)
    }

    fn launcher(&self) -> Option<PathBuf> {
        Some(self.build.compiler.folder.launcher())
    }

    fn spec(&self) -> BuildSpec {
        let requested = &self.requested;
        let mut spec = BuildSpec {
            flags: requested.flags.clone(),
            database: requested.database.clone(),
            data_model: Some(self.build.compiler.data_model)
                .filter(|model| *model != DataModel::HOST || requested.data_model.is_some()),
            cross_compiler: requested.cross_compiler.clone(),
            bound: requested.bound,
            mcdc: requested.mcdc,
            library: self.build.library.as_ref().map(|library| library.interface.clone()),
            ..BuildSpec::default()
        };
        for source in self.build.measured_sources() {
            spec.sources.push(source.name.clone());
            if let Some(copy) = &source.derived_name {
                spec.derived.insert(source.name.clone(), copy.clone());
            }
        }
        for (unit, name) in requested.sources.iter().enumerate() {
            if spec.sources.contains(name) {
                spec.own_flags.extend(requested.own_flags.get(unit).cloned());
                spec.targets.extend(requested.targets.get(unit).cloned());
            } else if let Some(database) = &mut spec.database {
                database.left_out.push(name.clone());
            }
        }
        spec
    }

    fn notes(&self) -> &[String] {
        &self.build.notes
    }

    fn api(&self) -> Option<&Arc<Api>> {
        self.build.library.as_ref().map(|library| &library.api)
    }

    fn test_code(&self) -> Option<Box<dyn TestCode + '_>> {
        Some(Box::new(LibraryCode::new(self.api()?)))
    }

    fn manual_build(&self) -> ManualBuild {
        let compiler = &self.build.compiler;
        let mut files = Vec::new();
        for source in &compiler.sources {
            if let Some(name) = &source.derived_name {
                files.push((name.clone(), source.text.clone()));
            }
        }
        // Only a subject that calls a `nondet` function or the like needs the harness.
        let definitions = &self.build.inspection.conventions.definitions;
        if !definitions.is_empty() {
            for (name, text) in runtime::HARNESS {
                files.push((format!("{HARNESS_FOLDER}/{name}"), text.as_bytes().to_vec()));
            }
            files.push((format!("{HARNESS_FOLDER}/subject.def"), definitions.clone()));
        }
        // A whole program has these among its flags, since the tests that start it need none.
        let mut command = compiler.toolchain.words();
        if self.build.library.is_some() {
            command.extend(compiler.data_model.flags().into_iter().map(String::from));
        }
        ManualBuild {
            command,
            version: compiler.toolchain.version(),
            flags: self.build.manual_flags(),
            files,
        }
    }

    fn documents(&self) -> Result<Vec<Document>> {
        self.build.documents()
    }

    fn definitions(&self) -> Result<Vec<Definition>> {
        fingerprints::definitions(&self.build.compiler, self.build.measured_sources())
    }

    fn program_with_moved_lines(&self) -> Result<Option<PathBuf>> {
        self.build.with_moved_lines()
    }

    fn sites(&self, worker: &WorkerImage) -> Result<Sites> {
        subject::sites(&self.build.compiler, &worker.program)
    }

    fn sanitizers(&self) -> Result<Sanitizers> {
        let Some(path) = self.build.sanitized()? else { return Ok(Sanitizers::Unavailable) };
        let sources = self.build.compiler.sources.iter().map(Source::file).collect();
        let base = self.build.compiler.base.clone();
        let sites = subject::sites(&self.build.compiler, &path)?;
        Ok(Sanitizers::Built(SanitizedProgram { path, sources, base, sites }))
    }

    fn mutants(&self, choice: &MutantChoice) -> Result<Box<dyn MutantSet + '_>> {
        Ok(Box::new(Plan::new(&self.build, choice)?))
    }

    fn editor(&self) -> Option<&dyn SourceEditor> {
        Some(self)
    }

    fn scaffolding(&self) -> Option<Scaffolding<'_>> {
        Some(scaffolding::scaffolding(&self.build))
    }
}

impl SourceEditor for Built {
    fn strip(&self, originals: &[Document]) -> Result<Stripped> {
        strip::strip(&self.build.compiler, originals, self.build.library.is_some())
    }

    fn parse(&self, name: &str, text: &[u8]) -> Document {
        outline::document(name, text)
    }

    fn without_comments(&self, text: &[u8]) -> Vec<u8> {
        blanking::without_comments(text)
    }

    fn compact(&self, text: &[u8]) -> Vec<u8> {
        blanking::compact(text)
    }

    fn replace(&self, text: &mut Vec<u8>, range: Range<usize>, replacement: &[u8]) {
        blanking::replace(text, range, replacement);
    }

    /// A directive or inline assembly could make the compiler read any file of the user's.
    fn is_safe_to_compile(&self, code: &str) -> bool {
        // `%:` and `??=` are other spellings of `#`, and `??/` is one of the backslash.
        let is_directive = |line: &str| {
            let line = line.trim_start_matches(|letter: char| letter <= ' ');
            ["#", "%:", "??=", "\\"].iter().any(|start| line.starts_with(start))
        };
        // Two joined lines could put a forbidden word together.
        let is_continued =
            |line: &str| ["\\", "??/"].iter().any(|end| line.trim_end().ends_with(end));
        let is_forbidden = |word: &str| matches!(word.trim_matches('_'), "asm" | "Pragma");
        !code.lines().any(|line| is_directive(line) || is_continued(line))
            && !words(code.as_bytes()).any(is_forbidden)
    }

    fn with_boundary_branches(&self, source: &Document, ranges: &[Range<usize>]) -> Vec<u8> {
        boundaries::with_boundary_branches(&source.text, Language::of(&source.name), ranges)
    }

    fn copy_name(&self, folder: &str, unit: usize) -> String {
        self.build.compiler.copy_name(folder, unit)
    }

    fn rebuild_plain(&self, texts: Vec<Vec<u8>>) -> Result<Arc<dyn Build>> {
        Ok(Arc::new(self.frontend.make(&self.requested, self.build.with_texts(texts)?, &[])?))
    }

    fn rebuild(&self, texts: Vec<Vec<u8>>) -> Result<Subject> {
        self.frontend.make_subject(&self.requested, self.build.with_texts(texts)?)
    }
}
