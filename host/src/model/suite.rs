//! suite.json: the tests, and what they were made from. docs/formats.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::input::MAX_VARIABLES;
use super::interface::Interface;
use super::language::Language;
use crate::sys::error::bad_input;
use crate::sys::json::{REMEDY, read_json};
use crate::sys::text::{Text, quoted, visible};

pub const FILE_NAME: &str = "suite.json";
pub const FORMAT: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Suite {
    pub format: u64,
    #[serde(default)]
    pub subject: BuildSpec,
    pub tests: Vec<Test>,
}

/// How to build the subject. Paths are as the user gave them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildSpec {
    pub sources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// None, or for each source the flags that come before those of all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub own_flags: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<u64>,
    /// For each source that defines `BOUND`, its copy with the new bound, in the suite's folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub derived: BTreeMap<String, String>,
    /// Present if the tests call functions, and do not run a program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<Interface>,
    /// For Python, whether it is a script, or else its functions and the shapes of their arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub python: Option<serde_json::Value>,
}

impl BuildSpec {
    pub fn language(&self) -> Language {
        Language::of_all(&self.sources)
    }

    /// Of a stored suite: whether its tests are calls.
    pub fn tests_functions(&self) -> bool {
        self.library.is_some()
            || self.python.as_ref().is_some_and(|python| python["is_script"] == false)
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
    /// Its branches depend on the clock or on uninitialised memory, so another build may take others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fragile: bool,
    /// What a sanitizer says of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sanitizer: Option<String>,
    #[serde(flatten)]
    pub input: StoredInput,
    pub expect: Expectation,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredInput {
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expectation {
    pub exit: Exit,
    /// Any status passes. `exit` is the coverage build's, and a plain build gave another, as with a `void main`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_status: bool,
    /// The type of the exception that ends it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raises: Option<String>,
    /// Left out where it was seen to vary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdout: Option<Text>,
    /// For a library, the expressions whose checks vary, and are left out of the transcript.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unchecked: BTreeSet<String>,
    /// For a library, the expressions of which the transcript checks only the sign.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub by_sign: BTreeSet<String>,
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
    pub fn end(&self) -> String {
        with_exception(self.exit, self.raises.as_deref())
    }
}

pub fn with_exception(exit: Exit, exception: Option<&str>) -> String {
    exception.map_or(exit.to_string(), |name| format!("{exit} by {}", visible(name)))
}

/// Whether a test may have a file of this name, which must stay inside the test's folder.
pub fn is_plain_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.len() <= 255 && !name.contains(['/', '\0'])
}

/// Whether a test may set this environment variable. Those that steer the loader, the allocator or a tool that
/// measures the test would act in an exported test, and not in the search.
pub fn is_settable_variable(name: &str) -> bool {
    const RESERVED: [&str; 7] =
        ["ASAN_", "COVHOUND_", "GCOV_", "GLIBC_", "LD_", "MALLOC_", "PYTEST_"];
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word
        && (1..=200).contains(&name.len())
        && !RESERVED.iter().any(|start| name.starts_with(start))
}

impl StoredInput {
    /// A label and a value for each part that is in use, safe to print.
    pub fn parts(&self) -> Vec<(String, String)> {
        let mut parts = Vec::new();
        if !self.args.is_empty() {
            let words: Vec<_> = self.args.iter().map(|argument| quoted(&argument.0)).collect();
            parts.push(("args".into(), words.join(" ")));
        }
        if !self.values.is_empty() {
            parts.push(("values".into(), self.values.join(" ")));
        }
        if !self.stdin.is_empty() {
            parts.push(("stdin".into(), quoted(&self.stdin.0)));
        }
        let files = self.files.iter();
        parts
            .extend(files.map(|(name, text)| {
                (format!("file {}", quoted(name.as_bytes())), quoted(&text.0))
            }));
        let variables = self.env.iter();
        parts.extend(
            variables.map(|(name, text)| (format!("env {}", visible(name)), quoted(&text.0))),
        );
        parts
    }

    /// An input on one line, cut short if it is long.
    pub fn brief(&self) -> String {
        const MOST: usize = 100;
        let parts: Vec<_> =
            self.parts().into_iter().map(|(label, value)| format!("{label} {value}")).collect();
        match parts.join(", ") {
            text if text.is_empty() => "no input".into(),
            text if text.chars().count() > MOST => {
                text.chars().take(MOST).chain("...".chars()).collect()
            }
            text => text,
        }
    }

    /// What is wrong with it, if it could not be given to a process.
    pub fn flaw(&self) -> Option<String> {
        let is_value = |value: &str| match value.strip_prefix("hex:") {
            Some(digits) => hex::decode(digits).is_ok(),
            None => value.parse::<f64>().is_ok(),
        };
        if let Some(value) = self.values.iter().find(|value| !is_value(value)) {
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
        self.args
            .iter()
            .any(|argument| argument.0.contains(&0))
            .then(|| "an argument holds a NUL".into())
    }
}

impl Suite {
    pub fn load(path: &Path) -> Result<Self> {
        let suite: Self = read_json(path, FORMAT)?;
        let flawed = |test: &Test| Some(format!("in {}, {}", test.name, test.input.flaw()?));
        let unversioned = (suite.format == 0).then(|| "there is no format 0".to_string());
        match unversioned.or_else(|| suite.tests.iter().find_map(flawed)) {
            Some(flaw) => Err(bad_input!("{} is damaged: {flaw}. {REMEDY}", path.display())),
            None => Ok(suite),
        }
    }
}
