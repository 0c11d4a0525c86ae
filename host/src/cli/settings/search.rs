//! The settings of `gen`, `merge` and `bench`, which all make suites.

use std::path::PathBuf;

use anyhow::Result;

use super::groups::jobs_or_default;
use crate::cli::arguments::{Bench, BudgetArgs, BuildArgs, Gen, GoalArgs, Merge};
use crate::commands::bench::{self, BenchOptions, Domain, Entrant};
use crate::commands::generate::{self, GenOptions, Renewal};
use crate::commands::proving::ProofBudget;
use crate::frontend::Tools;
use crate::frontend::project::config::Config;
use crate::model::method::{Method, Objective};
use crate::model::suite::BuildSpec;
use crate::search::SearchLimits;
use crate::search::policy::{PolicyConfig, PolicyKind, Start};
use crate::services::device::LogSink;
use crate::services::llm::Meter;
use crate::sys::error::bad_input;

/// `bench` draws one sample of mutants for all its runs, whatever their seeds.
const BENCH_SAMPLE_SEED: u64 = 1;

fn default_settings(out: PathBuf, tools: Tools, jobs: usize) -> GenOptions {
    GenOptions {
        spec: BuildSpec::default(),
        tests_functions: false,
        notes: Vec::new(),
        out,
        from: Vec::new(),
        renewal: Renewal::KeepAfterEdits,
        covered: Vec::new(),
        changed: None,
        accepted: Vec::new(),
        tools,
        jobs,
        seed: 0,
        limits: SearchLimits::default(),
        policy: PolicyConfig { start: Start::Shipped, ..PolicyConfig::default() },
        method: Method::Search,
        goal: Objective::Branches,
        max_tests: None,
        proof_budget: ProofBudget::None,
        ranges: Vec::new(),
        model: None,
        batch: generate::DEFAULT_BATCH,
        shows_gaps: false,
        device: None,
    }
}

/// The settings from the groups of options that `gen` and `bench` share.
fn shared_settings(
    out: PathBuf,
    building: BuildArgs,
    budget: &BudgetArgs,
    goal: &GoalArgs,
) -> GenOptions {
    let mut settings = default_settings(out, building.tools(), jobs_or_default(budget.cores.jobs));
    settings.spec.flags = building.flags;
    settings.limits = budget.limits();
    settings.goal = goal.goal.unwrap_or(Objective::Branches);
    settings.max_tests = goal.max_tests.map(|count| count as usize);
    settings
}

impl Gen {
    pub fn into_settings(self, meter: &Meter, log: LogSink) -> Result<GenOptions> {
        let method = self.prompting.methods(self.method.as_slice())?[0];
        let policy = self.policy.unwrap_or(generate::default_policy(method));
        self.check_applicable(method, policy)?;
        self.goal.check(&[method], &self.subject.files)?;

        let mut settings = shared_settings(self.out, self.building, &self.budget, &self.goal);
        let program = self.subject.files.first().map_or("", String::as_str);
        settings.ranges = Domain::for_program(&self.goal.range, program);
        settings.method = method;
        settings.goal = self.goal.goal.unwrap_or_default();
        settings.proof_budget = self.proofs.budget();
        settings.policy.kind = policy;
        settings.policy.start = self.start.into_start(&[policy])?;
        settings.policy.reward_weights = self.reward_weights.unwrap_or_default();
        settings.seed = self.seed;
        settings.spec.bound = self.bound;
        settings.tools.python = self.python;
        settings.from = self.from;
        settings.device = self.device.into_settings(log);
        self.prompting.apply_to(&mut settings, &[method], meter)?;
        self.scope.apply_to(&mut settings)?;
        self.subject.apply_to(&mut settings)?;
        settings.spec.mcdc = settings.goal == Objective::Mcdc;
        Ok(settings)
    }

    /// Refuses an option that this method and policy would ignore.
    fn check_applicable(&self, method: Method, policy: PolicyKind) -> Result<()> {
        if self.policy.is_some() && !method.has_policy() {
            return Err(bad_input!(
                "{} makes no choice, and so has no policy. Leave out --policy, or use --method ppo-llm",
                method.name()
            ));
        }
        if self.reward_weights.is_some() && policy != PolicyKind::Paper {
            return Err(bad_input!(
                "--reward-weights sets the paper's reward. Add --policy paper, or leave it out"
            ));
        }
        let has_network = method.has_policy() && policy.network().is_some();
        if self.device.device.is_some() && !has_network {
            return Err(bad_input!(
                "a device runs the policy's network, and {} has none. Use --policy ppo or paper, or leave out --device",
                if method.has_policy() { policy.name() } else { method.name() }
            ));
        }
        if !self.from.is_empty() && method.keeps_every_input() {
            return Err(bad_input!(
                "{} makes all its inputs itself. Leave out --from or --method",
                method.name()
            ));
        }
        Ok(())
    }
}

impl Merge {
    pub fn settings(&self) -> Result<GenOptions> {
        let mut settings =
            default_settings(self.out.clone(), self.tools.tools(), jobs_or_default(None));
        settings.proof_budget = self.proofs.budget();
        settings.accepted = Config::load(self.config.as_deref())?.accept;
        Ok(settings)
    }
}

impl Bench {
    pub fn into_settings(self, meter: &Meter) -> Result<BenchOptions> {
        let methods = self.prompting.methods(&self.method)?;
        self.goal.check(&methods, &bench::list_programs(&self.programs)?)?;
        if self.goal.goal == Some(Objective::Mcdc) {
            return Err(bad_input!(
                "bench does not measure MC/DC. Use `gen --goal mcdc`, or another --goal"
            ));
        }
        if !self.mutate && self.analysis.is_given() {
            return Err(bad_input!(
                "--sample, --kinds, --all-kinds, --headers and --equivalents belong to mutation \
                 analysis. Add --mutate"
            ));
        }
        let entrants = Entrant::all(&methods, &self.policy);
        let policies: Vec<_> = entrants.iter().map(|entrant| entrant.policy).collect();
        let mut common = shared_settings(self.out, self.building, &self.budget, &self.goal);
        common.policy.start = self.start.into_start(&policies)?;
        self.prompting.apply_to(&mut common, &methods, meter)?;
        if common.model.as_ref().is_some_and(|model| model.replayed().is_some()) {
            return Err(bad_input!(
                "a recording holds one run. Replay it with `covhound gen`, or leave out --replay"
            ));
        }
        let bounds = if self.bounds.is_empty() {
            vec![None]
        } else {
            self.bounds.into_iter().map(Some).collect()
        };
        Ok(BenchOptions {
            programs: self.programs,
            bounds,
            entrants,
            suites: self.suite,
            seeds: self.seeds,
            search_only: self.search_only,
            mutation: self.mutate.then(|| self.analysis.into_settings(BENCH_SAMPLE_SEED, false)),
            domains: self.goal.range,
            common,
        })
    }
}
