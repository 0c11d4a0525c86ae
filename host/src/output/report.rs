//! report.json: what a run reached and found. docs/formats.md describes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::minimize::{KillCount, LibraryReport};
use crate::model::account::{ConditionTally, DecisionAccount, StaleExcuse, Tally, UntakenBranch};
use crate::model::coverage::{Coverage, Gap, Place};
use crate::model::finding::{Finding, Untested};
use crate::search::{Summary, policy};
use crate::services::device::Traffic;
use crate::services::llm::{ModelName, Usage};
use crate::sys::confine::Enforced;
use crate::sys::json;

pub const FILE_NAME: &str = "report.json";
pub const FORMAT: u64 = 1;

#[derive(Serialize)]
pub struct Report {
    pub format: u64,
    pub coverage: ReportedCoverage,
    /// With `--covered`, the coverage of the suite together with the team's own tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub combined_coverage: Option<Coverage>,
    pub tests: usize,
    /// The functions that tests were wanted for, if those are only the new or changed ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_code: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<KeptReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunt: Option<KillCount>,
    pub seed: u64,
    pub method: &'static str,
    pub policy: Option<&'static str>,
    #[serde(flatten)]
    pub search: Summary,
    /// The options with which the same sources and flags give the same suite and trace.
    pub repeat_with: String,
    /// Why each input had a process of its own, if it had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_because: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Traffic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reduction: Option<Savings>,
    pub confinement: Enforced,
    pub notes: Vec<String>,
    /// The functions of which no test runs a line. It is `None` for a whole program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untested: Option<Vec<Untested>>,
    #[serde(flatten)]
    pub library: Option<LibraryReport>,
    #[serde(flatten)]
    pub context: RunContext,
    pub uncovered: Vec<Gap>,
    pub untaken_branches: Vec<UntakenBranch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale_excuses: Vec<StaleExcuse>,
    pub proofs: ProofReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Vec<DecisionAccount>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learner: Option<policy::Record>,
}

#[derive(Serialize)]
pub struct ReportedCoverage {
    #[serde(flatten)]
    pub total: Coverage,
    /// For a C library, the number of branches that its public tests take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branches_public: Option<usize>,
    #[serde(flatten)]
    pub untaken: Tally,
    #[serde(flatten)]
    pub mcdc: Option<ConditionTally>,
}

/// What the prover did.
#[derive(Serialize)]
pub struct ProofReport {
    pub budget: &'static str,
    pub work: u64,
    /// The budget ended, or Ctrl-C came, before it had tried all that it can.
    pub cut_short: bool,
    /// How many of the solver's answers reached something new.
    pub inputs_found: usize,
    /// What all the proofs rest on.
    pub assumptions: Vec<&'static str>,
    /// Where a run has contradicted a proof, if one has. There are no proofs then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<Place>,
}

/// What became of the tests of an earlier suite.
#[derive(Default, Serialize)]
pub struct KeptReport {
    pub unchanged: usize,
    /// The tests that now expect something else.
    pub changed: Vec<ChangedTest>,
    /// The tests that were removed because they now crash, or the like.
    pub broken: Vec<ChangedTest>,
    /// The tests that were removed because they can no longer run.
    pub outdated: Vec<ChangedTest>,
    /// The names of the new tests.
    pub added: Vec<String>,
    /// The private functions that tests have followed to a new name, each with that name.
    pub renames: Vec<(String, String)>,
}

#[derive(Serialize)]
pub struct ChangedTest {
    pub name: String,
    /// What it runs, in short.
    pub input: String,
    /// The lines that say what has changed.
    pub difference: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ModelReport {
    pub name: ModelName,
    #[serde(flatten)]
    pub usage: Usage,
    pub unique_inputs: usize,
    pub repeated_inputs: usize,
    /// The number of tests that went back to the model with their mistakes.
    pub tests_sent_back: usize,
    /// The number of tests of which a part could not be read in the end.
    pub tests_unread: usize,
    /// The number of unique inputs that came with an expected output.
    pub predictions: usize,
    /// The number of those for which the program really printed that.
    pub right_predictions: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Size {
    /// Blank lines are not counted.
    pub lines: usize,
    /// This is an estimate, since each model has its own tokens.
    pub tokens: u64,
}

/// What `reduce` did to the sources.
#[derive(Serialize)]
pub struct Savings {
    pub before: Size,
    pub after: Size,
    pub removed_functions: Vec<String>,
    pub rewrites: Vec<Rewrite>,
}

impl Savings {
    /// By how many percent the number of lines fell.
    pub fn percent(&self) -> f64 {
        100.0 * (1.0 - self.after.lines as f64 / self.before.lines.max(1) as f64)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RewriteVerdict {
    Accepted,
    Rejected,
    /// The model gave nothing shorter.
    NoProposal,
    NotAsked,
}

#[derive(Clone, Serialize)]
pub struct Rewrite {
    pub function: String,
    pub verdict: RewriteVerdict,
    pub lines_before: usize,
    pub lines_after: usize,
    /// Why each proposal was rejected, or why none was asked for.
    pub reasons: Vec<String>,
    /// The number of branches of the original that no input took. The comparison says nothing
    /// about those.
    pub branches_unchecked: usize,
}

/// Returns `None` if there is no report, since a suite may have been copied without it.
fn load_part<T: DeserializeOwned>(folder: &Path) -> Result<Option<T>> {
    let path = folder.join(FILE_NAME);
    path.exists().then(|| json::read_json(&path, FORMAT)).transpose()
}

/// The part of the report that the page and SARIF list.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RunResults {
    pub findings: Vec<Finding>,
    /// The report of an earlier release has no such list.
    pub untaken_branches: Option<Vec<UntakenBranch>>,
}

impl RunResults {
    pub fn load(folder: &Path) -> Result<Self> {
        Ok(load_part(folder)?.unwrap_or_default())
    }
}

/// The part of the report that later commands read back.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunContext {
    /// The path from the output folder to the one that the suite's paths are relative to. It is not
    /// in the suite, because the suite must be the same wherever it is written.
    pub base: String,
    pub compiler: Vec<String>,
    pub compiler_version: String,
    /// The flags that a build without covhound needs after the sources.
    pub flags: Vec<String>,
    /// What the run wrote beside its usual files, so that the next run can remove it.
    pub extra_files: Vec<String>,
    pub findings: Vec<Finding>,
}

impl RunContext {
    /// Returns `None` if there is no report.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        load_part(folder)
    }

    /// The folder that `sources` are relative to. That is the one which the report records,
    /// unless the current one has more of them.
    pub fn base_folder(context: Option<&Self>, folder: &Path, sources: &[String]) -> PathBuf {
        let recorded = context.and_then(|context| folder.join(&context.base).canonicalize().ok());
        let count_in =
            |base: &Path| sources.iter().filter(|source| base.join(source).exists()).count();
        let here = PathBuf::from(".");
        recorded.filter(|base| count_in(base) >= count_in(&here)).unwrap_or(here)
    }
}
