//! What the small groups of options mean.

use anyhow::Result;
use clap::ValueEnum;

use crate::cli::arguments::{
    BudgetArgs, BuildArgs, DeviceArgs, GoalArgs, MutationArgs, ProofArgs, ScopeArgs, SubjectArgs,
    ToolArgs, WeightsArgs,
};
use crate::commands::generate::{GenOptions, Renewal};
use crate::commands::proving::ProofBudget;
use crate::frontend::Tools;
use crate::frontend::mutants::{MutantChoice, Sample};
use crate::frontend::project::config::Config;
use crate::frontend::project::{commands, package};
use crate::model::method::{Method, Objective};
use crate::model::mutant::Kind;
use crate::mutation::AnalysisOptions;
use crate::search::SearchLimits;
use crate::search::policy::{PolicyKind, Start};
use crate::services::device::{DeviceConfig, LogSink};
use crate::sys::error::bad_input;
use crate::sys::git::Commit;
use crate::sys::process;

const MAX_DEFAULT_JOBS: usize = 8;

/// The value of `--jobs`, or else its default.
pub fn jobs_or_default(jobs: Option<u8>) -> usize {
    jobs.map_or_else(|| process::cores().min(MAX_DEFAULT_JOBS), usize::from)
}

impl BuildArgs {
    pub(super) fn tools(&self) -> Tools {
        Tools { cc: self.cc.clone(), gcov: self.gcov.clone(), python: None }
    }
}

impl ToolArgs {
    pub(super) fn tools(&self) -> Tools {
        Tools { cc: self.cc.clone(), gcov: None, python: self.python.clone() }
    }
}

impl BudgetArgs {
    pub(super) fn limits(&self) -> SearchLimits {
        SearchLimits {
            time: self.time,
            executions: self.execs,
            episodes: self.episodes,
            ..SearchLimits::default()
        }
    }
}

impl ProofArgs {
    pub fn is_given(&self) -> bool {
        self.prove || self.no_prove || self.max_open.is_some()
    }

    pub(super) fn budget(&self) -> ProofBudget {
        match self {
            Self { prove: true, .. } => ProofBudget::Large,
            Self { no_prove: true, .. } => ProofBudget::None,
            _ => ProofBudget::Small,
        }
    }
}

impl WeightsArgs {
    /// `policies` are those that the command will use.
    pub(super) fn into_start(self, policies: &[PolicyKind]) -> Result<Start> {
        let is_given = self.weights.is_some() || self.untrained;
        if is_given && !policies.contains(&PolicyKind::Ppo) {
            return Err(bad_input!(
                "--weights and --untrained set the start of ppo. Use --policy ppo, or leave them out"
            ));
        }
        match self.weights {
            Some(path) => Start::load(path),
            None if self.untrained => Ok(Start::Untrained),
            None => Ok(Start::Shipped),
        }
    }
}

impl GoalArgs {
    /// Refuses an option that would have no effect on any of these methods and programs.
    pub(super) fn check(&self, methods: &[Method], programs: &[String]) -> Result<()> {
        if self.goal.is_some_and(|goal| goal != Objective::Branches)
            && methods.iter().all(|method| method.keeps_every_input())
        {
            return Err(bad_input!(
                "{} cannot {}. Leave out --goal or --method",
                methods[0].name(),
                if self.goal == Some(Objective::Mcdc) {
                    "aim at conditions"
                } else {
                    "hunt mutants"
                }
            ));
        }
        if !self.range.is_empty() && !methods.iter().any(|method| method.samples()) {
            return Err(bad_input!(
                "--range sets the domain of random and mlbva. Name one with --method, or leave it out"
            ));
        }
        let unused =
            self.range.iter().find(|domain| !programs.iter().any(|program| domain.is_for(program)));
        if let Some(name) = unused.and_then(|domain| domain.program.as_ref()) {
            return Err(bad_input!("--range names {name}, which is none of the programs"));
        }
        Ok(())
    }
}

impl MutationArgs {
    pub(super) fn into_settings(self, seed: u64, one_by_one: bool) -> AnalysisOptions {
        let sample = self.sample.map(|count| Sample { count: count as usize, seed });
        let kinds = match &self.kinds[..] {
            _ if self.all_kinds => Kind::value_variants(),
            [] => &Kind::OF_THE_STUDY,
            named => named,
        };
        let kinds = kinds.iter().copied().collect();
        let mutants = MutantChoice {
            kinds,
            with_headers: self.headers,
            only_counted: false,
            only_at: None,
            sample,
        };
        AnalysisOptions { mutants, one_by_one, equivalents: self.equivalents }
    }

    pub(super) fn is_given(&self) -> bool {
        let Self { sample, kinds, all_kinds, headers, equivalents } = self;
        sample.is_some() || !kinds.is_empty() || *all_kinds || *headers || *equivalents
    }
}

impl DeviceArgs {
    /// `None` if the policy is to run on the host.
    pub fn into_settings(self, log: LogSink) -> Option<DeviceConfig> {
        Some(DeviceConfig { address: self.device?, firmware: self.firmware, log })
    }
}

impl ScopeArgs {
    /// The method must have been set.
    pub(super) fn apply_to(self, settings: &mut GenOptions) -> Result<()> {
        let is_narrowed = self.keep.is_some() || !self.covered.is_empty() || self.changed.is_some();
        if is_narrowed && settings.method.keeps_every_input() {
            return Err(bad_input!(
                "{} makes a test of each of its inputs. Leave out --keep, --covered and --changed, or --method",
                settings.method.name()
            ));
        }
        settings.renewal = match self.keep {
            Some(folder) => Renewal::Keep(folder),
            None if self.fresh => Renewal::Fresh,
            None => Renewal::KeepAfterEdits,
        };
        settings.covered = self.covered;
        settings.changed = self.changed.as_deref().map(Commit::named).transpose()?;
        Ok(())
    }
}

impl SubjectArgs {
    /// Sets what is tested. This reads covhound.toml, and the compilation database if one is named.
    pub(super) fn apply_to(self, settings: &mut GenOptions) -> Result<()> {
        let config = Config::load(self.config.as_deref())?;
        settings.tests_functions =
            !self.function.is_empty() || self.project.is_some() || self.shard.is_some();
        let spec = &mut settings.spec;
        // The command line's flags come last, so that they override the configuration's.
        spec.flags.splice(..0, config.flags.iter().cloned());
        match self.project {
            Some(path) => {
                let choice = commands::Choice {
                    files: &self.files,
                    targets: &self.target,
                    excluded: &config.exclude_files,
                };
                settings.notes = commands::read_into(spec, &path, &choice, &settings.tools)?;
            }
            None => {
                (spec.sources, settings.notes) = package::expand(self.files, &config.exclude_files)?
            }
        }
        settings.accepted.clone_from(&config.accept);
        let mut interface = config.interface();
        interface.selection.named = self.function;
        interface.selection.shard = self.shard;
        interface.public_only = self.public_only;
        spec.library = Some(interface);
        Ok(())
    }
}
