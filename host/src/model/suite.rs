//! suite.json: the tests, and what they were made from. docs/formats.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::calls;
use super::data_model::DataModel;
use super::document::words;
pub use super::input::is_plain_file_name;
use super::interface::Interface;
use super::language::Language;
use super::python::Modules;
use super::snapshot::Snapshot;
pub use super::stored_input::StoredInput;
use crate::sys::error::bad_input;
use crate::sys::json::{self, REMEDY, read_json};
use crate::sys::text::{Text, quoted, visible};

pub const FILE_NAME: &str = "suite.json";
/// The newest format. Only the suites of Python modules have it.
pub const FORMAT: u64 = 3;
const FORMAT_OF_C_LIBRARIES: u64 = 2;
/// The suites of programs keep the first format, which other tools read too.
const FIRST_FORMAT: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Suite {
    pub format: u64,
    #[serde(default)]
    pub subject: BuildSpec,
    pub tests: Vec<Test>,
    #[serde(default, skip_serializing_if = "Snapshot::is_empty")]
    pub made_from: Snapshot,
}

/// How to build the subject. Paths are as the user gave them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildSpec {
    pub sources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// For each source, the flags that only it gets, which come before `flags`. It may be empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub own_flags: Vec<Vec<String>>,
    /// For each source, the program or library of its project that it is built for. The list is
    /// empty if the build names none, and an item is if it names none for that source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// Present if the sources are all those of a compilation database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<Database>,
    /// Present if it is built for another machine than the host, or with 32 bits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_model: Option<DataModel>,
    /// The project's compiler for that machine, and then the flags that choose the processor.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cross_compiler: Vec<String>,
    /// The value for the macro `BOUND`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<u64>,
    /// For each source that defines `BOUND`, its copy with the new bound, in the suite's folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub derived: BTreeMap<String, String>,
    /// Present if the tests call functions, and do not run a program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<Interface>,
    /// For Python, whether it is a script, and the names of its modules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub python: Option<Modules>,
    /// Whether to build it with probes that measure MC/DC, too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mcdc: bool,
}

/// What is needed to tell which sources a project has gained or lost since a suite was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Database {
    pub path: String,
    /// If there are any, only the compilations for these targets count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// The files and folders that were excluded, or that could not be tested.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

impl BuildSpec {
    pub fn language(&self) -> Language {
        Language::of_all(&self.sources)
    }

    pub fn require_c_for_mcdc(&self) -> Result<()> {
        if self.mcdc && self.language() != Language::C {
            return Err(bad_input!(
                "MC/DC is measured only for C. Leave out --goal mcdc or --mcdc"
            ));
        }
        Ok(())
    }

    pub fn is_c_library(&self) -> bool {
        self.library.is_some() && self.python.is_none()
    }

    /// Whether the tests call functions. This is only known once the subject has been built, as it
    /// has for a stored suite.
    pub fn tests_functions(&self) -> bool {
        self.library.is_some() || self.python.as_ref().is_some_and(|modules| !modules.is_script)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    /// A few of the places where no other test covers what this one does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<String>,
    /// A few of the mutants that no other test kills.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kills: Vec<String>,
    /// Whether its branches depend on the clock or on uninitialised memory, so that another build
    /// may take others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fragile: bool,
    /// Whether it uses what the library's callers cannot: a private function, member or global.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub white_box: bool,
    /// What a sanitizer says of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sanitizer: Option<String>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        serialize_with = "json::on_one_line"
    )]
    pub exported: Option<ExportedForm>,
    #[serde(flatten)]
    pub input: StoredInput,
    pub expect: Expectation,
}

/// How a test is written when it is exported. These choices depend on the other tests and on names
/// in the sources. They are made once and stored, so that the text stays when those change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ExportedForm {
    /// The name of its function. It is empty while the test waits for a new one.
    pub name: String,
    /// The comment that says why the test is there.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub remark: String,
    /// The name of the fixture that it starts with, and how many of its steps that stands for, not
    /// counting checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixture: Option<(String, usize)>,
    /// The order in which its variables are declared, if that is not the usual one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub declarations: Vec<String>,
}

impl ExportedForm {
    /// The names are written into source code as they are.
    fn flaw(&self) -> Option<String> {
        let mut names =
            std::iter::once(&self.name).chain(self.fixture.as_ref().map(|(name, _)| name));
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '$';
        let odd = names.find(|name| !name.chars().all(is_in_name))?;
        Some(format!("{} is not a name", quoted(odd.as_bytes())))
    }
}

impl Test {
    /// Makes it expect what `now` does, which is the same test observed anew. Its inputs stay as
    /// they are written. Returns false if the two are not the same test after all.
    pub fn take_expectations(&mut self, now: StoredInput, expect: Expectation) -> bool {
        let Some(steps) = calls::with_checks_of(&self.input.steps, &now.steps) else {
            return false;
        };
        self.input.steps = steps;
        self.input.bound = now.bound;
        self.input.python = now.python;
        self.expect = expect;
        true
    }

    /// The number in a name such as `test-07`.
    pub fn number(&self) -> Option<usize> {
        self.name.strip_prefix("test-")?.parse().ok()
    }

    /// The name of its exported function. It is empty if the test has none yet.
    pub fn exported_name(&self) -> &str {
        self.exported.as_ref().map_or("", |form| &form.name)
    }

    /// A test of functions as source code. For Python that is its expected output.
    pub fn statements(&self) -> Option<String> {
        let stdout = self.expect.stdout.as_ref();
        self.input.statements().or_else(|| Some(String::from_utf8_lossy(&stdout?.0).into()))
    }
}

/// What a test must do to pass. All of it was observed, and none is predicted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expectation {
    pub exit: Exit,
    /// Whether any exit status passes. This is set when the plain build and the coverage build
    /// disagree, as they may with a `void main`. `exit` is then the coverage build's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_status: bool,
    /// The type of the exception that ends it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raises: Option<String>,
    /// `None` if the output was seen to vary, and so is not checked. For a C library it is the
    /// report of the driver, which is not stored. For a Python module it is the test's code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdout: Option<Text>,
    /// What a whole program leaves in the files that it makes or changes. It is empty if its stdout
    /// is not checked.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "expected a status from 0 to 255 or \"abort\"")]
pub enum Exit {
    Abort,
    #[serde(untagged)]
    Status(u8),
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Abort => f.write_str("abort"),
            Self::Status(status) => write!(f, "exit {status}"),
        }
    }
}

impl Expectation {
    /// The expected end in words, such as "exit 1 by ValueError".
    pub fn end(&self) -> String {
        with_exception(self.exit, self.raises.as_deref())
    }
}

/// An end in words, with the exception that caused it if there is one.
pub fn with_exception(exit: Exit, exception: Option<&str>) -> String {
    match exception {
        Some(name) => format!("{exit} by {}", visible(name)),
        None => exit.to_string(),
    }
}

impl Suite {
    /// The suite as it is saved.
    pub fn new(subject: BuildSpec, mut tests: Vec<Test>, made_from: Snapshot) -> Self {
        if !subject.is_c_library() {
            let format = if subject.tests_functions() { FORMAT } else { FIRST_FORMAT };
            return Self { format, subject, tests, made_from };
        }
        // The driver's report follows from a test's checks, and is worked out when those are bound.
        for test in &mut tests {
            test.expect.stdout = None;
        }
        Self { format: FORMAT_OF_C_LIBRARIES, subject, tests, made_from }
    }

    /// Reads a suite, and makes sure that each of its tests could be run.
    pub fn load(path: &Path) -> Result<Self> {
        let mut suite: Self = read_json(path, FORMAT)?;
        if suite.format == FIRST_FORMAT {
            suite.take_transcripts();
        }
        suite.take_python_code();
        match suite.flaw() {
            Some(flaw) => Err(bad_input!("{} is damaged: {flaw}. {REMEDY}", path.display())),
            None => Ok(suite),
        }
    }

    /// Carries the suite over to another list of sources. `old_units` has for each of those its
    /// index in the suite's own list, if it is there. The caller replaces the list itself.
    pub fn renumber_units(&mut self, old_units: &[Option<usize>]) {
        for Test { input, .. } in &mut self.tests {
            let old = input.compiled_with.take();
            input.compiled_with = old_units.iter().position(|each| each.is_some() && *each == old);
        }
        if let Some(library) = &mut self.subject.library {
            let unit = |old: &Option<usize>| old.and_then(|old| library.units.get(old)).cloned();
            library.units = old_units.iter().map(|old| unit(old).unwrap_or_default()).collect();
        }
    }

    /// In format 1, a test of a C library is the C in its expected output. Its values only told the
    /// driver of that time how to arrive at those calls.
    fn take_transcripts(&mut self) {
        let BuildSpec { library: Some(interface), python: None, .. } = &mut self.subject else {
            return;
        };
        interface.has_plain_stubs = true;
        let functions = interface.units.iter().flat_map(|unit| &unit.functions);
        let internal: BTreeSet<_> =
            functions.filter(|each| each.is_internal).map(|each| each.name.as_str()).collect();
        for Test { input, expect, white_box, .. } in &mut self.tests {
            if let Some(transcript) = expect.stdout.take() {
                *white_box |= words(&transcript.0).any(|word| internal.contains(word));
                input.take_transcript(String::from_utf8_lossy(&transcript.0).into(), interface);
            }
        }
    }

    /// A test of a Python module passes if its code gives itself back, with no check changed.
    fn take_python_code(&mut self) {
        let Some(modules) = &self.subject.python else { return };
        for Test { input, expect, .. } in &mut self.tests {
            let Some(stdout) = &mut expect.stdout else { continue };
            input.take_python_code(&String::from_utf8_lossy(&stdout.0), modules);
            if let Some(code) = input.python.as_ref().and_then(|stored| stored.code.clone()) {
                stdout.0 = code.into_bytes();
            }
        }
    }

    fn flaw(&self) -> Option<String> {
        if self.format == 0 {
            return Some("there is no format 0".into());
        }
        if let Some(flaw) = self.subject.data_model.and_then(DataModel::flaw) {
            return Some(flaw.into());
        }
        self.tests.iter().find_map(|test| {
            let flaw = test.input.flaw().or_else(|| test.exported.as_ref()?.flaw())?;
            Some(format!("in {}, {flaw}", test.name))
        })
    }
}
