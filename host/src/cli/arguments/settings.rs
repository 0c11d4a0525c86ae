//! From arguments to each command's settings, with the checks that span several options.

use std::path::PathBuf;

use anyhow::Result;

use super::{Bench, Budget, Building, Cores, Gen, Merge, Mutate, Reduce, StartingWeights, Train};
use crate::cli::mutation::AimOptions;
use crate::commands::tools::Tools;
use crate::commands::{bench, generate, mutate, reduce, score, train};
use crate::model::method::{Method, Objective};
use crate::model::suite::BuildSpec;
use crate::search::policy::{self, PolicyKind, Start};
use crate::search::{self};
use crate::services::device::LogSink;
use crate::services::llm::Meter;
use crate::sys::error::bad_input;
use crate::sys::process;

impl Building {
    pub fn into_score_settings(
        self,
        program: String,
        suite: PathBuf,
        bound: Option<u64>,
    ) -> score::ScoreOptions {
        let (tools, flags) = self.into_tools(Cores { jobs: Some(1) });
        let spec = BuildSpec { sources: vec![program], flags, bound, ..BuildSpec::default() };
        score::ScoreOptions { spec, suite, tools }
    }

    /// The tools, and the compiler's flags.
    fn into_tools(self, cores: Cores) -> (Tools, Vec<String>) {
        let jobs = cores.jobs.map_or(process::cores().min(8), usize::from);
        (Tools { cc: self.cc, gcov: self.gcov, python: None, jobs }, self.flags)
    }

    /// The settings that `gen` and `bench` share. The rest are at their defaults.
    fn into_run_settings(
        self,
        out: PathBuf,
        budget: Budget,
        aim: &AimOptions,
        start: Start,
    ) -> generate::GenOptions {
        let Budget { time, execs, episodes, cores } = budget;
        let (tools, flags) = self.into_tools(cores);
        generate::GenOptions {
            spec: BuildSpec { flags, ..BuildSpec::default() },
            tests_functions: false,
            notes: Vec::new(),
            out,
            from: Vec::new(),
            tools,
            search: search::SearchLimits {
                time,
                executions: execs,
                episodes,
                ..Default::default()
            },
            policy: policy::PolicyConfig { start, ..Default::default() },
            method: Method::Search,
            goal: aim.goal,
            max_tests: aim.max_tests.map(|most| most as usize),
            ranges: Vec::new(),
            model: None,
            batch: generate::DEFAULT_BATCH,
            device: None,
        }
    }
}

impl StartingWeights {
    fn into_start(self, policies: &[PolicyKind]) -> Result<Start> {
        match (self.weights, self.untrained) {
            (None, false) => Ok(Start::Shipped),
            _ if !policies.contains(&PolicyKind::Ppo) => Err(bad_input!(
                "--weights and --untrained set the start of ppo. Use --policy ppo, or leave them out"
            )),
            (None, true) => Ok(Start::Untrained),
            (Some(path), _) => Start::load(path),
        }
    }
}

fn check_aim(aim: &AimOptions, methods: &[Method], programs: &[String]) -> Result<()> {
    let stray =
        aim.range.iter().find(|domain| !programs.iter().any(|program| domain.is_for(program)));
    if aim.goal == Objective::Mutants && methods.iter().all(|method| method.keeps_every_input()) {
        Err(bad_input!("{} cannot hunt mutants. Leave out --goal or --method", methods[0].name()))
    } else if !aim.range.is_empty() && !methods.iter().any(|method| method.samples()) {
        Err(bad_input!(
            "--range sets the domain of random and mlbva. Name one with --method, or leave it out"
        ))
    } else if let Some(name) = stray.and_then(|domain| domain.program.as_ref()) {
        Err(bad_input!("--range names {name}, which is none of the programs"))
    } else {
        Ok(())
    }
}

impl Gen {
    pub fn into_settings(self, meter: &Meter, log: LogSink) -> Result<generate::GenOptions> {
        let device = self.device.into_settings(log);
        let method = self.prompting.methods(self.method.as_slice())?[0];
        let kind = self.policy.unwrap_or(generate::default_policy(method));
        if self.policy.is_some() && !method.has_policy() {
            return Err(bad_input!(
                "{} makes no choice, and so has no policy. Leave out --policy, or use --method ppo-llm",
                method.name()
            ));
        } else if self.reward_weights.is_some() && kind != PolicyKind::Paper {
            return Err(bad_input!(
                "--reward-weights sets the paper's reward. Add --policy paper, or leave it out"
            ));
        } else if device.is_some() && !(method.has_policy() && kind.network().is_some()) {
            return Err(bad_input!(
                "a device runs the policy's network, and {} has none. Use --policy ppo or paper, or leave out --device",
                if method.has_policy() { kind.name() } else { method.name() }
            ));
        } else if !self.from.is_empty() && method.keeps_every_input() {
            return Err(bad_input!(
                "{} makes all its inputs itself. Leave out --from or --method",
                method.name()
            ));
        }
        check_aim(&self.aim, &[method], &self.subject.files)?;
        let ranges = bench::Domain::for_program(
            &self.aim.range,
            self.subject.files.first().map_or("", |file| file),
        );
        let start = self.start.into_start(&[kind])?;
        let shared = self.building.into_run_settings(self.out, self.budget, &self.aim, start);
        let shared = self.prompting.added_to(shared, &[method], meter)?;
        let reward_weights = self.reward_weights.unwrap_or_default();
        self.subject.added_to(generate::GenOptions {
            spec: BuildSpec { bound: self.bound, ..shared.spec },
            from: self.from,
            tools: Tools { python: self.python, ..shared.tools },
            search: search::SearchLimits { seed: self.seed, ..shared.search },
            policy: policy::PolicyConfig { kind, reward_weights, ..shared.policy },
            method,
            ranges,
            device,
            ..shared
        })
    }
}

impl Merge {
    pub fn into_settings(self) -> generate::GenOptions {
        let budget =
            Budget { time: None, execs: None, episodes: None, cores: Cores { jobs: None } };
        let aim = AimOptions { goal: Objective::Branches, max_tests: None, range: Vec::new() };
        let building = Building { cc: self.cc, gcov: None, flags: Vec::new() };
        let shared = building.into_run_settings(self.out, budget, &aim, Start::Shipped);
        generate::GenOptions { tools: Tools { python: self.python, ..shared.tools }, ..shared }
    }
}

impl Mutate {
    pub fn into_settings(self) -> mutate::MutateOptions {
        let tools = Tools { cc: self.cc, gcov: None, python: None, jobs: 1 };
        mutate::MutateOptions {
            folder: self.folder,
            tools,
            analysis: self.analysis.into_settings(self.seed, self.one_by_one),
        }
    }
}

impl Reduce {
    pub fn into_settings(self, meter: &Meter) -> Result<reduce::ReduceOptions> {
        let (tools, flags) = self.building.into_tools(self.cores);
        let spec =
            BuildSpec { sources: self.files, flags, bound: self.bound, ..BuildSpec::default() };
        Ok(reduce::ReduceOptions {
            spec,
            out: self.out,
            tools,
            seed: self.seed,
            model: self.model.into_settings(0, meter)?,
        })
    }
}

impl Bench {
    pub fn into_settings(self, meter: &Meter) -> Result<bench::BenchOptions> {
        let methods = self.prompting.methods(&self.method)?;
        check_aim(&self.aim, &methods, &bench::list_programs(&self.programs)?)?;
        if !self.mutate && (self.analysis.sample.is_some() || self.analysis.equivalents) {
            return Err(bad_input!(
                "--sample and --equivalents belong to mutation analysis. Add --mutate"
            ));
        }
        let entrants = bench::Entrant::all(&methods, &self.policy);
        let start = self
            .start
            .into_start(&entrants.iter().map(|entrant| entrant.policy).collect::<Vec<_>>())?;
        let common = self.building.into_run_settings(self.out, self.budget, &self.aim, start);
        let common = self.prompting.added_to(common, &methods, meter)?;
        if common.model.as_ref().is_some_and(|model| model.replayed().is_some()) {
            return Err(bad_input!(
                "a recording holds one run. Replay it with `covhound gen`, or leave out --replay"
            ));
        }
        Ok(bench::BenchOptions {
            programs: self.programs,
            bounds: if self.bounds.is_empty() {
                vec![None]
            } else {
                self.bounds.into_iter().map(Some).collect()
            },
            entrants,
            seeds: self.seeds,
            search_only: self.search_only,
            mutation: self.mutate.then(|| self.analysis.into_settings(1, false)),
            domains: self.aim.range,
            common,
        })
    }
}

impl Train {
    pub fn into_settings(self) -> Result<train::TrainOptions> {
        let Self { programs, out, rounds, execs: executions, seed, start, cores, building } = self;
        let (start, (tools, flags)) =
            (start.into_start(&[PolicyKind::Ppo])?, building.into_tools(cores));
        Ok(train::TrainOptions { programs, out, rounds, seed, executions, start, tools, flags })
    }
}
