//! A module's tests as Python, for a model to read and to write. The runtime's `reading.py` does the
//! reading, since it has Python's own parser.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::build::{PythonBuild, last_lines, run_module};
use crate::frontend::test_code::{Declaration, Mistake, ReadTest, Role, TestCode};
use crate::model::calls::StepOutcome;
use crate::model::input::Input;
use crate::model::python::{
    Api, Call, Callable, Parameter, Passing, Shape, TestCase, Value, variable_for, written,
};
use crate::sys::temporary;

pub struct ModuleCode<'a> {
    pub build: &'a PythonBuild,
    pub api: &'a Api,
}

#[derive(Deserialize)]
struct Reading {
    tests: Vec<ReadSteps>,
    mistakes: Vec<Mistake>,
}

#[derive(Deserialize)]
struct ReadSteps {
    steps: TestCase,
    #[serde(with = "hex")]
    stdin: Vec<u8>,
}

impl TestCode for ModuleCode<'_> {
    fn declarations(&self) -> Result<Vec<Declaration>> {
        let is_listed = |each: &&Arc<Callable>| each.defined_as.is_some() || each.is_constructor;
        Ok(self.api.callables.iter().filter(is_listed).map(declaration).collect())
    }

    fn write(&self, tests: &[(&Input, &[StepOutcome])]) -> Result<Vec<String>> {
        let code = |input: &Input| Some(input.python.as_ref()?.code(&input.stdin, &[]).text);
        Ok(tests
            .iter()
            .map(|(input, _)| code(input).unwrap_or_default().trim_end().into())
            .collect())
    }

    fn read(&self, tests: &[&str]) -> Result<Vec<ReadTest>> {
        let folder = temporary::build_folder()?;
        let path = std::path::absolute(folder.path())?;
        std::fs::write(path.join("request.json"), serde_json::to_vec(tests)?)?;
        let finished = run_module(&self.build.interpreter, &self.build.root, "reading", &path)?;
        let readings: Vec<Reading> = serde_json::from_slice(&finished.stdout)
            .with_context(|| format!("reading Python failed:\n{}", last_lines(&finished.stderr)))?;
        Ok(readings
            .into_iter()
            .zip(tests)
            .map(|(reading, code)| self.bound(reading, code))
            .collect())
    }
}

impl ModuleCode<'_> {
    fn bound(&self, Reading { tests, mistakes }: Reading, code: &str) -> ReadTest {
        let quoted = |mistake: Mistake| Mistake::new(&mistake.statement, mistake.reason);
        let mut read =
            ReadTest { inputs: Vec::new(), mistakes: mistakes.into_iter().map(quoted).collect() };
        for ReadSteps { mut steps, stdin } in tests {
            if let Some(reason) = steps.flaw().or_else(|| self.api.bind(&mut steps, &[]).err()) {
                read.mistakes.push(Mistake::new(code, reason));
                continue;
            }
            let parts = steps.independent_parts().into_iter();
            let of_targets = parts
                .filter(|part| part.calls().any(|(_, call)| call.function.defined_as.is_some()));
            read.inputs.extend(
                of_targets.map(|part| Input { stdin: stdin.clone(), ..Input::of_python(part) }),
            );
        }
        read
    }
}

fn declaration(function: &Arc<Callable>) -> Declaration {
    let holds_text = |parameter: &Parameter| {
        parameter.shape.holds(&|shape| matches!(shape, Shape::Str | Shape::Bytes))
    };
    let role = match function.is_target {
        false => Role::Support,
        true if function.is_constructor => Role::SetsUp,
        true if function.parameters.iter().any(holds_text) => Role::TakesData,
        true => Role::OtherFunction,
    };
    let name = if function.is_constructor {
        format!("{}.__init__", function.path())
    } else {
        function.path().into()
    };
    let counters = function.result_counter.into_iter().flat_map(|first| [first, first + 1]);
    Declaration { name, text: signature(function), role, return_counters: counters.collect() }
}

/// A call in which each parameter stands with its type, such as `cart.add(name: str, count: int = ...)`.
fn signature(function: &Arc<Callable>) -> String {
    // A name with no module is written as it is.
    let verbatim = |text: String| Value::Name(format!("builtins:{text}"));
    let module = function.module();
    let described = |parameter: &Parameter| {
        let stars = match parameter.kind {
            Passing::Rest => "*",
            Passing::Keywords => "**",
            _ => "",
        };
        let default = if parameter.is_optional && stars.is_empty() { " = ..." } else { "" };
        verbatim(format!("{stars}{}: {}{default}", parameter.name, parameter.shape.hint(module)))
    };
    let call = Call {
        on: function.receiver.as_ref().map(|_| verbatim(variable_for(function.class()))),
        args: function.parameters.iter().map(described).collect(),
        ..Call::of(function)
    };
    let text = written(&Value::call(call), module);
    if function.is_constructor {
        format!("{} = {text}", variable_for(function.path()))
    } else {
        text
    }
}
