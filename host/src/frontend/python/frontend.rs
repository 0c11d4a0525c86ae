//! Implements the front-end traits for Python.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::build::PythonBuild;
use super::facts::{Facts, File};
use super::judge::CoveragePy;
use super::test_code::ModuleCode;
use crate::frontend::mutants::{InterpretedMutants, MutantChoice, MutantSet};
use crate::frontend::sanitizers::Sanitizers;
use crate::frontend::scaffolding::Scaffolding;
use crate::frontend::test_code::TestCode;
use crate::frontend::{
    Build, Frontend, Isolation, ManualBuild, Sites, SourceEditor, Span, Subject, WorkerImage,
};
use crate::model::coverage::Place;
use crate::model::document::Document;
use crate::model::input::{Input, InputChannels};
use crate::model::python::{Api, Modules, Obstacle};
use crate::model::suite::BuildSpec;
use crate::sys::error::bad_input;
use crate::sys::interpreter::Interpreter;

/// The low bits of a site hold its line.
const LINE_MASK: u32 = (1 << 20) - 1;
/// About what a single run under the full limits costs in Python.
const WORK_OF_A_LONG_RUN: u64 = 400_000_000;

pub struct PythonFrontend {
    interpreter: Interpreter,
}

impl PythonFrontend {
    pub fn find(python: Option<&str>) -> Result<Self> {
        Ok(Self { interpreter: Interpreter::find(python)? })
    }
}

impl Frontend for PythonFrontend {
    fn version(&self) -> String {
        self.interpreter.version()
    }

    fn require_judge(&self) -> Result<()> {
        self.interpreter.require_coverage()
    }

    /// The analysis tells a script from a module, and it needs the settings for functions to do so.
    fn has_main(&self, _: &BuildSpec, _: &Path) -> Result<bool> {
        Ok(false)
    }

    fn build_plain(&self, spec: &BuildSpec, base: &Path) -> Result<Arc<dyn Build>> {
        Ok(Arc::new(PythonBuild::make(&self.interpreter, spec, base, false)?))
    }

    fn build(&self, spec: &BuildSpec, base: &Path) -> Result<Subject> {
        let build = Arc::new(PythonBuild::make(&self.interpreter, spec, base, true)?);
        self.require_judge()?;
        build.check_import()?;

        let facts = &build.facts;
        let worker = |name| WorkerImage {
            program: build.program(name),
            counters: vec![Span { start: 0, size: (size_of::<u64>() * facts.counters) as u64 }],
            ..WorkerImage::default()
        };
        let search = worker("search");
        Ok(Subject {
            build: build.clone(),
            judge: Box::new(CoveragePy::new(Arc::clone(&build))),
            mcdc: None,
            plain: build.plain_program(),
            flow: build.flow(),
            sites: build.sites(&search)?,
            search,
            trace: worker("trace"),
            isolation: Isolation::Reset,
            features: facts.features(),
            channels: InputChannels {
                stdin: true,
                arguments: facts.has_arguments,
                ..InputChannels::default()
            },
            seeds: if facts.is_script { openings_of_script() } else { Vec::new() },
            work_before_retries: WORK_OF_A_LONG_RUN,
            api: None,
            python: facts.api.clone(),
            focus: None,
            tests_functions: !facts.is_script,
            driver_can_crash: false,
            consults_chance: facts.consults_chance,
            compares_strings: false,
            has_status: true,
            project_paths: build.project_paths.clone(),
        })
    }
}

/// Many a script reads some lines of numbers, and fails on anything else.
fn openings_of_script() -> Vec<Input> {
    let lines_of = |digit, width| (vec![digit; width].join(" ") + "\n").repeat(6).into_bytes();
    let texts =
        ["1", "2"].into_iter().flat_map(|digit| (1..5).map(move |width| lines_of(digit, width)));
    texts.map(|stdin| Input { stdin, ..Input::default() }).collect()
}

impl Build for PythonBuild {
    fn programs_are_launchers(&self) -> bool {
        true
    }

    fn plain_program(&self) -> PathBuf {
        self.program("plain")
    }

    fn spec(&self) -> BuildSpec {
        let Facts { files, is_script, counted, early_imports, .. } = &self.facts;
        let mut names = files.iter().map(|file| file.module.clone());
        let modules = Modules {
            is_script: *is_script,
            module: names.next().unwrap_or_default(),
            other_modules: names.collect(),
            counted: counted.clone(),
            early_imports: early_imports.clone(),
            alias: None,
        };
        let sources = files.iter().map(|file| file.name.clone()).collect();
        BuildSpec { sources, python: Some(modules), ..BuildSpec::default() }
    }

    fn python_api(&self) -> Option<&Arc<Api>> {
        self.facts.api.as_ref().filter(|_| self.failed_import().is_none())
    }

    fn obstacle_of(&self, file: &str, function: &str) -> Option<Obstacle> {
        self.facts.files.iter().find(|each| each.name == file)?.obstacles.get(function).copied()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn test_code(&self) -> Option<Box<dyn TestCode + '_>> {
        Some(Box::new(ModuleCode { build: self, api: self.python_api()? }))
    }

    fn manual_build(&self) -> ManualBuild {
        let coverage_version = self.interpreter.coverage.as_deref().unwrap_or_default();
        ManualBuild {
            command: vec![self.interpreter.name.clone()],
            version: format!("{}, coverage.py {coverage_version}", self.interpreter.version()),
            flags: Vec::new(),
            files: Vec::new(),
        }
    }

    fn documents(&self) -> Result<Vec<Document>> {
        Ok(self.facts.files.iter().map(File::document).collect())
    }

    /// Both workers number their sites in the same way.
    fn sites(&self, _: &WorkerImage) -> Result<Sites> {
        let span = |file: &File| {
            (file.name.clone(), file.line_offset, file.document().lines().count() as u32)
        };
        let spans: Vec<_> = self.facts.files.iter().map(span).collect();
        Ok(Box::new(move |site| {
            let (file, offset, lines) =
                spans.iter().rfind(|(_, offset, _)| *offset < site & LINE_MASK)?;
            let line = (site & LINE_MASK) - offset;
            (line <= *lines).then(|| Place { file: file.clone(), line })
        }))
    }

    fn sanitizers(&self) -> Result<Sanitizers> {
        Ok(Sanitizers::NotNeeded)
    }

    fn mutants(&self, _: &MutantChoice) -> Result<Box<dyn MutantSet + '_>> {
        Err(bad_input!(
            "the search hunts the mutants of C and C++ only. Leave out --goal, and use `covhound mutate`"
        ))
    }

    fn interpreted_mutants(&self, choice: &MutantChoice) -> Result<Option<InterpretedMutants>> {
        super::mutants::list(self, choice).map(Some)
    }

    fn editor(&self) -> Option<&dyn SourceEditor> {
        None
    }

    fn scaffolding(&self) -> Option<Scaffolding<'_>> {
        None
    }
}
