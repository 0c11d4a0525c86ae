//! result.json: all that happened to one problem in one run. docs/blackbox.md describes it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::panel::Call;
use super::runner::Outcome;
use super::specification::Test;
use crate::services::llm::Usage;
use crate::sys::json::refuse_newer;

pub const FILE_NAME: &str = "result.json";
pub const FORMAT: u64 = 1;

#[derive(Serialize)]
pub struct Record {
    pub format: u64,
    pub problem: String,
    pub run: u64,
    /// A hash of all that the tests' outcomes depend on, so that a later run can reuse them. A
    /// user's file has none, since it may import anything.
    pub conditions: Option<String>,
    /// The lines of the function's body that count. `None` without an implementation.
    pub statements: Option<Vec<u32>>,
    /// Each different test. Suites refer to them by index.
    pub tests: Vec<Tried>,
    pub authors: Vec<Suite>,
    pub variants: Vec<Delivery>,
    /// Each call once, even if several variants share it.
    pub calls: Vec<Call>,
}

#[derive(Serialize, Deserialize)]
pub struct Tried {
    #[serde(flatten)]
    pub test: Test,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize)]
pub struct Suite {
    pub name: String,
    /// Relative to the output folder.
    pub file: String,
    pub tests: Vec<usize>,
}

/// What one variant made.
#[derive(Serialize)]
pub struct Delivery {
    #[serde(flatten)]
    pub suite: Suite,
    pub runs_solution: bool,
    pub authors: Vec<String>,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// What the variant would have cost if it had shared no call with another.
    pub usage: Usage,
    /// The number of its authors whose first reply held no test.
    pub second_tries: usize,
}

#[derive(Default, Serialize)]
pub struct Judgement {
    /// The author whose suite won.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub winner: Option<String>,
    /// The score that a judge gave to each author's draft.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scores: BTreeMap<String, f64>,
    /// The authors as a judge ranked them, the best first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranking: Vec<String>,
    /// No judge gave a valid verdict, so a fixed rule decided.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fell_back: bool,
}

impl Record {
    /// The outcomes that an earlier run measured under the same conditions. A file that is missing
    /// or damaged gives none, and the tests simply run again.
    pub(super) fn outcomes_in(
        file: &Path,
        conditions: Option<&str>,
    ) -> Result<BTreeMap<Test, Outcome>> {
        #[derive(Deserialize)]
        struct Stored {
            conditions: Option<String>,
            tests: Vec<Tried>,
        }
        let bytes = std::fs::read(file).unwrap_or_default();
        refuse_newer(file, &bytes, FORMAT)?;
        let Ok(stored) = serde_json::from_slice::<Stored>(&bytes) else {
            return Ok(BTreeMap::new());
        };
        if conditions.is_none() || stored.conditions.as_deref() != conditions {
            return Ok(BTreeMap::new());
        }
        Ok(stored.tests.into_iter().map(|tried| (tried.test, tried.outcome)).collect())
    }

    /// The error of each call on which the server failed.
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().filter(|call| call.failed).filter_map(|call| call.trouble.as_deref())
    }

    pub fn has_only_failures(&self) -> bool {
        self.calls.iter().all(|call| call.failed)
    }
}
