//! An input in the form that suite.json holds, where values are text and have no types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::calls::{self, Binder, TestCase, named};
use super::input::{Input, MAX_VARIABLES, is_plain_file_name, is_settable_variable};
use super::interface::Interface;
use super::python::{Modules, StoredTest};
use super::value::{Part, Value};
use crate::sys::json;
use crate::sys::text::{Text, quoted, visible};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredInput {
    /// Each is a decimal number, or `hex:` and the bytes of an object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub stdin: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Text>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Text>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Text>,
    /// The index of the source with which the steps are compiled, if its private names are used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiled_with: Option<usize>,
    /// The steps of a test of a C library.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "json::one_to_a_line")]
    pub steps: Vec<named::Step>,
    /// The C that a test of a C library had in format 1. It becomes steps when it is bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// A test of a Python module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub python: Option<StoredTest>,
    /// The steps once they have been bound to a build. Only then can they be run.
    #[serde(skip)]
    pub bound: Option<TestCase>,
}

impl Input {
    /// The form that suites hold. The values must have the types that the subject read them as.
    pub fn stored(&self) -> StoredInput {
        let objects = self.values.chunk_by(|_, next| next.part == Part::InsideObject);
        let files = self.files.iter().map(|file| (file.name.clone(), Text(file.content.clone())));
        let variables = self
            .variables
            .iter()
            .map(|variable| (variable.name.clone(), Text(variable.value.clone())));
        StoredInput {
            values: objects.map(spell_object).collect(),
            stdin: Text(self.stdin.clone()),
            args: self.arguments.iter().cloned().map(Text).collect(),
            files: files.collect(),
            env: variables.collect(),
            python: self.python.clone().map(StoredTest::of),
            ..StoredInput::default()
        }
        .with_calls(self.calls.clone())
    }
}

/// A lone value is stored as a decimal, and an array or a struct as its bytes.
fn spell_object(object: &[Value]) -> String {
    match object {
        [single] if single.part == Part::Whole => single.decimal(),
        _ => {
            let memory: Vec<u8> = object.iter().flat_map(|value| value.memory()).collect();
            format!("hex:{}", hex::encode(memory))
        }
    }
}

fn is_valid_value(value: &str) -> bool {
    match value.strip_prefix("hex:") {
        Some(digits) => hex::decode(digits).is_ok(),
        None => value.parse::<f64>().is_ok(),
    }
}

impl StoredInput {
    /// The same input with other steps, in both their forms.
    pub fn with_calls(self, mut bound: Option<TestCase>) -> Self {
        if let Some(case) = &mut bound {
            case.settle_unit();
        }
        Self {
            compiled_with: bound.as_ref().and_then(|case| case.unit),
            steps: bound.as_ref().map_or(Vec::new(), TestCase::named),
            bound,
            ..self
        }
    }

    /// Makes it a test of a C library, from one of format 1 whose values led to these statements.
    pub fn take_transcript(&mut self, transcript: String, interface: &Interface) {
        let values = std::mem::take(&mut self.values);
        self.compiled_with = values.first().map_or(Some(0), |first| interface.unit_of(first));
        self.transcript = Some(transcript);
    }

    pub fn calls_c_library(&self) -> bool {
        !self.steps.is_empty() || self.transcript.is_some()
    }

    /// Gives a test of a Python module its code. In format 1 that is a transcript, and the values
    /// and the stdin only told the driver of that time how to arrive at its calls.
    pub fn take_python_code(&mut self, code: &str, modules: &Modules) {
        match &mut self.python {
            _ if modules.is_script => {}
            Some(stored) => stored.code = Some(code.into()),
            None => {
                let python = Some(StoredTest::of_format_1(code, modules));
                *self = Self { python, env: std::mem::take(&mut self.env), ..Self::default() };
            }
        }
    }

    /// A test of a C library as C. Any other test has no such text.
    pub fn statements(&self) -> Option<String> {
        let rendered = || (!self.steps.is_empty()).then(|| calls::render::text(&self.steps));
        self.transcript.clone().or_else(rendered)
    }

    /// Binds the steps to a build of the library. An error says why they do not fit it. A check
    /// that does not fit is only left out, and the result then says why.
    pub fn bind(&mut self, binder: &mut Binder) -> Result<Option<String>, String> {
        if let Some(transcript) = &self.transcript {
            let mut steps = binder.read(transcript, self.compiled_with)?;
            // The first release did not write down what the calls read from stdin. But stdin also
            // gave the test its strings and bytes, so only without those is all of it the calls'.
            if !self.stdin.is_empty() && !steps.iter().any(named::Step::holds_bytes) {
                steps.insert(0, named::Step::GiveStdin(self.stdin.clone()));
            }
            let bound = Some(binder.bind(&steps, self.compiled_with)?);
            let rest = Self { stdin: Text::default(), transcript: None, ..std::mem::take(self) };
            *self = rest.with_calls(bound);
            return Ok(None);
        }
        if self.steps.is_empty() {
            return Err("it calls no function".into());
        }
        let (mut case, lost_check) = binder.bind_what_fits(&self.steps, self.compiled_with)?;
        // Its private functions may have moved to another source.
        if case.settle_unit() {
            self.compiled_with = case.unit;
        }
        self.bound = Some(case);
        Ok(lost_check)
    }

    /// A label and a value for each part that is in use, safe to print.
    pub fn parts(&self) -> Vec<(String, String)> {
        let mut parts = Vec::new();
        if !self.args.is_empty() {
            let words: Vec<_> = self.args.iter().map(|argument| quoted(&argument.0)).collect();
            parts.push(("args".into(), words.join(" ")));
        }
        if let Some(named::Step::Call { function, .. }) =
            self.steps.iter().rfind(|step| matches!(step, named::Step::Call { .. }))
        {
            parts.push(("calls".into(), visible(function)));
        }
        if let Some((_, call)) = self.python.as_ref().and_then(|stored| stored.case.main_call()) {
            parts.push(("calls".into(), visible(call.function.path())));
        }
        if !self.values.is_empty() {
            parts.push(("values".into(), self.values.join(" ")));
        }
        if !self.stdin.is_empty() {
            parts.push(("stdin".into(), quoted(&self.stdin.0)));
        }
        for (name, content) in &self.files {
            parts.push((format!("file {}", quoted(name.as_bytes())), quoted(&content.0)));
        }
        for (name, value) in &self.env {
            parts.push((format!("env {}", visible(name)), quoted(&value.0)));
        }
        parts
    }

    /// The input on one line, cut short if it is long.
    pub fn brief(&self) -> String {
        const MAX_CHARS: usize = 100;
        let parts: Vec<_> =
            self.parts().into_iter().map(|(label, value)| format!("{label} {value}")).collect();
        if parts.is_empty() {
            return "no input".into();
        }
        let text = parts.join(", ");
        match text.char_indices().nth(MAX_CHARS) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    }

    /// What is wrong with it, if it could not be given to a process.
    pub fn flaw(&self) -> Option<String> {
        if let Some(value) = self.values.iter().find(|value| !is_valid_value(value)) {
            return Some(format!(
                "the value {} is neither a decimal nor hex:",
                quoted(value.as_bytes())
            ));
        }
        if let Some(name) = self.files.keys().find(|name| !is_plain_file_name(name)) {
            return Some(format!("{} is not a plain file name", quoted(name.as_bytes())));
        }
        if let Some(name) = self.env.keys().find(|name| !is_settable_variable(name)) {
            return Some(format!("a test may not set the variable {}", quoted(name.as_bytes())));
        }
        if self.env.len() > MAX_VARIABLES {
            return Some(format!("a test may set at most {MAX_VARIABLES} variables"));
        }
        if self.env.values().any(|value| value.0.contains(&0)) {
            return Some("a variable holds a NUL".into());
        }
        if self.args.iter().any(|argument| argument.0.contains(&0)) {
            return Some("an argument holds a NUL".into());
        }
        self.python.as_ref().and_then(StoredTest::flaw).or_else(|| calls::flaw(&self.steps))
    }
}
