//! A module's tests as Python, for a model to read and to write. The runtime's `reading.py` and
//! `writing.py` do the work, since they have Python's own parser.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::build::{PythonBuild, last_lines, run_module};
use super::facts::Draws;
use crate::frontend::test_code::{Declaration, Mistake, ReadTest, TestCode};
use crate::model::calls::StepOutcome;
use crate::model::input::Input;
use crate::sys::temporary;

pub struct ModuleCode<'a>(pub &'a PythonBuild);

#[derive(Deserialize)]
struct Reading {
    inputs: Vec<Draws>,
    mistakes: Vec<Mistake>,
}

impl ModuleCode<'_> {
    fn ask<T: DeserializeOwned>(&self, module: &str, request: impl Serialize) -> Result<T> {
        let folder = temporary::build_folder()?;
        let path = std::path::absolute(folder.path())?;
        std::fs::write(path.join("request.json"), serde_json::to_vec(&request)?)?;
        let finished = run_module(&self.0.interpreter, &self.0.root, module, &path)?;
        serde_json::from_slice(&finished.stdout).with_context(|| {
            format!("{module} tests as Python failed:\n{}", last_lines(&finished.stderr))
        })
    }
}

impl TestCode for ModuleCode<'_> {
    fn declarations(&self) -> Result<Vec<Declaration>> {
        self.ask("writing", ())
    }

    fn write(&self, tests: &[(&Input, &[StepOutcome])]) -> Result<Vec<String>> {
        self.ask("writing", tests.iter().map(|(input, _)| Draws::of(input)).collect::<Vec<_>>())
    }

    fn read(&self, tests: &[&str]) -> Result<Vec<ReadTest>> {
        let readings: Vec<Reading> = self.ask("reading", tests)?;
        let quoted = |mistake: Mistake| Mistake::new(&mistake.statement, mistake.reason);
        let tests = readings.into_iter().map(|Reading { inputs, mistakes }| ReadTest {
            inputs: inputs.iter().map(Draws::input).collect(),
            mistakes: mistakes.into_iter().map(quoted).collect(),
        });
        Ok(tests.collect())
    }
}
