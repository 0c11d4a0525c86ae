//! The settings of each command but `gen`, `merge` and `bench`.

use std::time::Duration;

use anyhow::Result;

use super::groups::jobs_or_default;
use crate::cli::arguments::{Blackbox, Check, Export, Mutate, Reduce, Replay, Score, Train};
use crate::commands::blackbox::BlackboxOptions;
use crate::commands::check::CheckOptions;
use crate::commands::export::ExportOptions;
use crate::commands::mutate::MutateOptions;
use crate::commands::reduce::ReduceOptions;
use crate::commands::replay::ReplayOptions;
use crate::commands::score::ScoreOptions;
use crate::commands::train::TrainOptions;
use crate::model::suite::BuildSpec;
use crate::research::blackbox::Selection;
use crate::search::policy::PolicyKind;
use crate::services::device::LogSink;
use crate::services::llm::Meter;

const MAX_TEST_TIMEOUT: Duration = Duration::from_secs(3600);

impl Check {
    pub fn settings(&self) -> CheckOptions {
        CheckOptions {
            folder: self.folder.clone(),
            program: self.program.clone(),
            tools: self.tools.tools(),
            update: self.update,
            measures_coverage: self.fail_under.is_some(),
            measures_mcdc: self.mcdc,
            proof_budget: self.proofs.is_given().then(|| self.proofs.budget()),
        }
    }
}

impl Mutate {
    pub fn into_settings(self) -> MutateOptions {
        MutateOptions {
            folder: self.folder,
            tools: self.tools.tools(),
            analysis: self.analysis.into_settings(self.seed, self.one_by_one),
        }
    }
}

impl Export {
    pub fn into_settings(self) -> ExportOptions {
        let Self { folder, format, out, cc, python, bare_metal, no_verify } = self;
        ExportOptions { folder, format, out, cc, python, bare_metal, verifies: !no_verify }
    }
}

impl Score {
    pub fn into_settings(self) -> ScoreOptions {
        let tools = self.building.tools();
        let spec = BuildSpec {
            sources: vec![self.program],
            flags: self.building.flags,
            bound: self.bound,
            ..BuildSpec::default()
        };
        ScoreOptions { spec, suite: self.suite, tools }
    }
}

impl Reduce {
    pub fn into_settings(self, meter: &Meter) -> Result<ReduceOptions> {
        let tools = self.building.tools();
        let jobs = jobs_or_default(self.cores.jobs);
        let spec = BuildSpec {
            sources: self.files,
            flags: self.building.flags,
            bound: self.bound,
            ..BuildSpec::default()
        };
        let model = self.model.into_settings(0, meter)?;
        Ok(ReduceOptions { jobs, spec, out: self.out, tools, seed: self.seed, model })
    }
}

impl Blackbox {
    /// The model's settings are not among these, since they depend on how much work there is.
    pub fn settings(&self) -> BlackboxOptions {
        let first = self.first.map(|count| count as usize);
        BlackboxOptions {
            file: self.file.clone(),
            selection: Selection { names: self.function.clone(), first },
            architectures: self.agents.clone(),
            generators: self.generator.clone(),
            runs: self.runs,
            python: self.python.clone(),
            test_limit: self.test_timeout.min(MAX_TEST_TIMEOUT),
            jobs: jobs_or_default(self.jobs),
            out: self.out.clone(),
        }
    }
}

impl Train {
    pub fn into_settings(self) -> Result<TrainOptions> {
        Ok(TrainOptions {
            programs: self.programs,
            out: self.out,
            rounds: self.rounds,
            seed: self.seed,
            executions: self.execs,
            start: self.start.into_start(&[PolicyKind::Ppo])?,
            tools: self.building.tools(),
            jobs: jobs_or_default(self.cores.jobs),
            flags: self.building.flags,
        })
    }
}

impl Replay {
    pub fn into_settings(self, log: LogSink) -> ReplayOptions {
        ReplayOptions { folder: self.folder, device: self.device.into_settings(log), out: self.out }
    }
}
