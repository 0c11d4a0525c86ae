//! The options of `gen`, and the line that repeats a run.

use std::path::{Path, PathBuf};

use super::earlier;
use crate::commands::proving::ProofBudget;
use crate::frontend::Tools;
use crate::model::finding::Acceptance;
use crate::model::language::Language;
use crate::model::method::{Method, Objective};
use crate::model::suite::BuildSpec;
use crate::research::sampler::Range;
use crate::search::policy::{PolicyConfig, PolicyKind, RewardWeights, Start};
use crate::search::{SearchLimits, Stop, Summary};
use crate::services::device::DeviceConfig;
use crate::services::llm::ModelConfig;
use crate::sys::git::Commit;

pub const DEFAULT_BATCH: usize = 10;

/// What becomes of the tests that the output folder already holds.
#[derive(Clone, PartialEq, Eq)]
pub enum Renewal {
    /// They are kept if their sources have been edited since.
    KeepAfterEdits,
    /// They are kept, or else those in the given folder are.
    Keep(Option<PathBuf>),
    Fresh,
}

#[derive(Clone)]
pub struct GenOptions {
    pub spec: BuildSpec,
    /// The user asked for tests of functions, even if the sources have a `main`.
    pub tests_functions: bool,
    /// What the user should know from the reading of the project, such as a flag that was dropped.
    pub notes: Vec<String>,
    pub out: PathBuf,
    /// The suites to start from.
    pub from: Vec<PathBuf>,
    pub renewal: Renewal,
    /// The tracefiles of the team's own tests.
    pub covered: Vec<PathBuf>,
    /// Tests are wanted only for the functions that differ from this commit.
    pub changed: Option<Commit>,
    pub accepted: Vec<Acceptance>,
    pub tools: Tools,
    pub jobs: usize,
    pub seed: u64,
    /// Only the limits that the user gave. The method adds its own.
    pub limits: SearchLimits,
    pub policy: PolicyConfig,
    pub method: Method,
    pub goal: Objective,
    pub max_tests: Option<usize>,
    pub proof_budget: ProofBudget,
    /// The domain of a method that samples.
    pub ranges: Vec<Range>,
    pub model: Option<ModelConfig>,
    /// How many tests a prompt asks for.
    pub batch: usize,
    /// The prompts of a paper's method list what is not covered yet, as those of `assisted` do.
    pub shows_gaps: bool,
    pub device: Option<DeviceConfig>,
}

/// The policy that a method has unless the user names one.
pub fn default_policy(method: Method) -> PolicyKind {
    if method == Method::PpoLlm { PolicyKind::Paper } else { PolicyKind::Ppo }
}

impl GenOptions {
    pub(super) fn hunts_mutants(&self) -> bool {
        // The search does not hunt the mutants of Python. That is an error only if the user asked for nothing less.
        let is_wanted = match self.goal {
            Objective::Branches | Objective::Mcdc => false,
            Objective::Balanced => self.spec.language() != Language::Python,
            Objective::Mutants => true,
        };
        is_wanted && !self.method.keeps_every_input()
    }

    /// The papers' methods make all their inputs themselves, and `merge` runs no episode to make any.
    pub(super) fn takes_solved_inputs(&self) -> bool {
        !self.method.keeps_every_input() && self.limits.episodes != Some(0)
    }

    /// In a `bench` that compares methods, a model is given even to those that use none.
    pub(super) fn model_in_use(&self) -> Option<&ModelConfig> {
        if self.method.needs_model() { self.model.as_ref() } else { None }
    }

    /// The options with which the same sources give the same suite and trace, as a shell takes them.
    /// `out` is where the recording of the search lies, and the earlier suite if it `has_kept` one.
    pub(super) fn repeat_with(&self, out: &Path, search: &Summary, has_kept: bool) -> String {
        let executions = search.executions;
        let mut words = vec![format!("--seed {} --execs {executions}", self.seed)];
        if self.method.keeps_every_input() {
            words.push(format!("--method {}", self.method.name()));
        }
        match self.goal {
            _ if self.method.keeps_every_input() => {}
            Objective::Branches => words.push("--goal branches".into()),
            Objective::Balanced => {}
            Objective::Mcdc => words.push("--goal mcdc".into()),
            Objective::Mutants => words.push("--goal mutants".into()),
        }
        match self.proof_budget {
            // After Ctrl-C the prover does not start, and so adds no test.
            _ if search.stopped_by == Stop::Interrupted => words.push("--no-prove".into()),
            ProofBudget::None => words.push("--no-prove".into()),
            ProofBudget::Small => {}
            ProofBudget::Large => words.push("--prove".into()),
        }
        for target in self.spec.database.iter().flat_map(|database| &database.targets) {
            words.extend(path_option("--target", Path::new(target)));
        }
        if let Some(library) = &self.spec.library {
            for name in &library.selection.named {
                words.extend(shlex::try_quote(name).map(|name| format!("--function {name}")));
            }
            if let Some((shard, shards)) = library.selection.shard {
                words.push(format!("--shard {shard}/{shards}"));
            }
            if library.public_only {
                words.push("--public-only".into());
            }
        }
        if let Some(most) = self.max_tests {
            words.push(format!("--max-tests {most}"));
        }
        if self.method.samples() && !self.ranges.is_empty() {
            let ranges: Vec<_> = self.ranges.iter().map(Range::to_string).collect();
            words.push(format!("--range={}", ranges.join(",")));
        }
        if self.batch != DEFAULT_BATCH {
            words.push(format!("--batch {}", self.batch));
        }
        if self.shows_gaps {
            words.push("--show-gaps".into());
        }
        words.extend(self.policy_options());
        words.extend(self.from.iter().filter_map(|suite| path_option("--from", suite)));
        words.extend(self.covered.iter().filter_map(|file| path_option("--covered", file)));
        words.extend(self.changed.iter().map(|commit| format!("--changed {}", commit.hash)));
        if has_kept {
            words.extend(path_option("--keep", &out.join(earlier::FOLDER)));
        } else if self.renewal == Renewal::Fresh {
            words.push("--fresh".into());
        }
        if self.model_in_use().is_some() {
            words.extend(path_option("--replay", out));
        }
        words.join(" ")
    }

    /// The options that the policy's choices depend on, where they are not at their defaults.
    fn policy_options(&self) -> Vec<String> {
        let PolicyConfig { kind, reward_weights, start } = &self.policy;
        let mut words = Vec::new();
        if *kind != default_policy(self.method) {
            words.push(format!("--policy {}", kind.name()));
        }
        // The policy is told how many episodes to expect. `merge` runs none, which no option can say.
        if let Some(episodes @ 1..) = self.limits.episodes {
            words.push(format!("--episodes {episodes}"));
        }
        if *reward_weights != RewardWeights::default() {
            let weights = reward_weights.0.map(|weight| weight.to_string());
            words.push(format!("--reward-weights={}", weights.join(",")));
        }
        match start {
            Start::Shipped => {}
            Start::Untrained => words.push("--untrained".into()),
            Start::File(path, _) => words.extend(path_option("--weights", path)),
        }
        words
    }
}

fn path_option(option: &str, path: &Path) -> Option<String> {
    Some(format!("{option}={}", shlex::try_quote(&path.to_string_lossy()).ok()?))
}
