//! Implements the front-end traits for Python.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::build::PythonBuild;
use super::judge::CoveragePy;
use super::test_code::ModuleCode;
use crate::frontend::mutants::{MutantChoice, MutantSet};
use crate::frontend::sanitizers::Sanitizers;
use crate::frontend::scaffolding::Scaffolding;
use crate::frontend::test_code::TestCode;
use crate::frontend::{
    Build, Frontend, Isolation, ManualBuild, Sites, SourceEditor, Span, Subject, WorkerImage,
};
use crate::model::coverage::Place;
use crate::model::document::Document;
use crate::model::input::InputChannels;
use crate::model::suite::{BuildSpec, Test};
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
        Ok(Arc::new(PythonBuild::make(&self.interpreter, spec, base)?))
    }

    fn build(&self, spec: &BuildSpec, base: &Path) -> Result<Subject> {
        let build = Arc::new(PythonBuild::make(&self.interpreter, spec, base)?);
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
            features: facts.features(&build.text),
            channels: InputChannels {
                values: !facts.is_script(),
                real_values: facts.interface.to_string().contains("\"float\""),
                stdin: true,
                arguments: facts.has_arguments,
                files: false,
            },
            seeds: facts.openings(),
            work_before_retries: WORK_OF_A_LONG_RUN,
            api: None,
            focus: None,
            tests_functions: !facts.is_script(),
            driver_can_crash: false,
            consults_chance: facts.consults_chance,
            compares_strings: false,
            has_status: true,
            project_paths: build.project_paths.clone(),
        })
    }
}

impl Build for PythonBuild {
    fn plain_program(&self) -> PathBuf {
        self.program("plain")
    }

    fn spec(&self) -> BuildSpec {
        BuildSpec {
            sources: vec![self.name.clone()],
            python: Some(self.facts.interface.clone()),
            ..BuildSpec::default()
        }
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn test_code(&self) -> Option<Box<dyn TestCode + '_>> {
        if self.facts.is_script() { None } else { Some(Box::new(ModuleCode(self))) }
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
        Ok(vec![self.facts.document(&self.name, &self.text)])
    }

    fn misfit_of(&self, test: &Test) -> Option<String> {
        let gone = self.facts.gone[test.input.chosen_function(self.facts.gone.len())?].as_ref()?;
        Some(format!("there is no function {gone} with the parameters that it had"))
    }

    /// Both workers number their sites in the same way.
    fn sites(&self, _: &WorkerImage) -> Result<Sites> {
        let file = self.name.clone();
        Ok(Box::new(move |site| {
            let line = site & LINE_MASK;
            (line > 0).then(|| Place { file: file.clone(), line })
        }))
    }

    fn sanitizers(&self) -> Result<Sanitizers> {
        Ok(Sanitizers::NotNeeded)
    }

    fn mutants(&self, _: &MutantChoice) -> Result<Box<dyn MutantSet + '_>> {
        Err(bad_input!("mutants are made of C and C++ only. Leave out --goal"))
    }

    fn editor(&self) -> Option<&dyn SourceEditor> {
        None
    }

    fn scaffolding(&self) -> Option<Scaffolding<'_>> {
        None
    }
}
