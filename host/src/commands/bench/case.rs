//! Makes the runs of one case. Each run has a folder, and is skipped if that holds its measurement.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::kills::measure_kills;
use super::options::{BenchOptions, Domain, Entrant};
use super::suites::{self, ToolSuites};
use crate::commands::generate::{self, GenOptions, SearchStart};
use crate::commands::progress::{Saved, Stage};
use crate::exec::Executor;
use crate::exec::binding::bind_all;
use crate::frontend::{Frontend, Subject};
use crate::model::method::{Method, Objective};
use crate::model::snapshot::Snapshot;
use crate::model::suite::{self, BuildSpec, Suite};
use crate::output::folder::{Purpose, claim};
use crate::research::bench::{self, MEASUREMENT_FILE_NAME, Measurement};
use crate::sys::error::Interrupted;
use crate::sys::{interrupt, json};

pub struct CaseRunner<'a> {
    pub options: &'a BenchOptions,
    pub frontend: &'a dyn Frontend,
    /// Once the model has failed, no later run would fare better.
    pub model_failure: Option<anyhow::Error>,
}

impl CaseRunner<'_> {
    /// Measures covhound's own entrants, and then the other tools. `listed` is the file that the
    /// user named, which for a compilation database is none of the sources.
    pub fn measure(
        &mut self,
        listed: &str,
        spec: &BuildSpec,
        announce: &mut impl FnMut(&str, Stage),
    ) -> Result<Vec<bench::Entrant>> {
        let options = self.options;
        let program = &spec.sources[0];
        let case_folder = self.case_folder(spec)?;
        let mut missing = Vec::new();
        for entrant in &options.entrants {
            for &seed in &options.seeds {
                if Measurement::read(&run_folder(&case_folder, entrant, seed)).is_none() {
                    missing.push((entrant, seed));
                }
            }
        }

        let mut tools = Vec::new();
        if !missing.is_empty() || !options.suites.is_empty() {
            announce(program, Stage::Building);
            let subject = self.frontend.build(spec, Path::new("."))?;
            for (entrant, seed) in missing {
                let label = format!("{program}, {}, seed {seed}", entrant.name);
                let folder = run_folder(&case_folder, entrant, seed);
                let run = self.options_of_run(spec, entrant, seed);
                self.run_and_save(&subject, &run, &folder, |stage| announce(&label, stage))?;
            }
            for (number, tool) in (1..).zip(&options.suites) {
                announce(&format!("{program}, {}", tool.name), Stage::Scoring);
                let folder = case_folder.join(format!("suite-{number}"));
                tools.push(self.measure_tool(
                    &subject,
                    tool,
                    &tool.path(listed, spec.bound),
                    &folder,
                )?);
            }
        }

        let mut results = Vec::new();
        for entrant in &options.entrants {
            let read = |&seed: &u64| Measurement::read(&run_folder(&case_folder, entrant, seed));
            let runs: Option<Vec<_>> = options.seeds.iter().map(read).collect();
            let runs = runs.context("a run did not finish")?;
            results.push(bench::Entrant::own(entrant.name.clone(), runs));
        }
        results.extend(tools);
        Ok(results)
    }

    /// A suite is measured each time, since it may have changed. One that cannot be measured costs
    /// only its own figures.
    fn measure_tool(
        &self,
        subject: &Subject,
        tool: &ToolSuites,
        suite: &Path,
        folder: &Path,
    ) -> Result<bench::Entrant> {
        if self.must_stop() {
            return Err(Interrupted.into());
        }
        let name = tool.name.clone();
        Ok(match suites::measure(subject, suite, self.options.mutation.as_ref(), folder) {
            Ok((run, notes)) => bench::Entrant::of_tool(name, Some(run), notes),
            Err(error) => bench::Entrant::of_tool(name, None, vec![format!("{error:#}")]),
        })
    }

    /// Its name holds a hash of the sources and of the options that the results depend on, so that a
    /// run is reused only if those are unchanged. The options are hashed as JSON, in which renaming
    /// a type changes nothing.
    fn case_folder(&self, spec: &BuildSpec) -> Result<PathBuf> {
        let options = self.options;
        let common = &options.common;
        let ranges = Domain::for_program(&options.domains, &spec.sources[0]);
        let mut setup = serde_json::json!({
            "covhound": env!("CARGO_PKG_VERSION"),
            "compiler": self.frontend.version(),
            "subject": spec,
            "jobs": common.jobs,
            "time": common.limits.time,
            "executions": common.limits.executions,
            "episodes": common.limits.episodes,
            "has_method_of_a_paper": options.has_method_of_a_paper(),
            "weights": common.policy.start.weights()?.map(|weights| weights.checksum()),
            "search_only": options.search_only,
            "mutation": options.mutation,
            "hunts_mutants": matches!(common.goal, Objective::Balanced | Objective::Mutants),
            "max_tests": common.max_tests,
            "ranges": ranges.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "model": common.model.as_ref().map(|model| (&model.setup, common.batch)),
        });
        // Only a run with the option has the key, so the others keep the hashes that they had.
        if common.shows_gaps {
            setup["shows_gaps"] = true.into();
        }
        // A source that cannot be read gets its error when it is built.
        let mut hasher = Sha256::new().chain_update(setup.to_string());
        for source in &spec.sources {
            hasher.update(std::fs::read(source).unwrap_or_default());
        }
        let hash = hasher.finalize();
        let stem = Path::new(&spec.sources[0]).file_stem().unwrap_or_default().display();
        Ok(common.out.join("runs").join(format!("{stem}-{}", hex::encode(&hash[..6]))))
    }

    fn options_of_run(&self, spec: &BuildSpec, entrant: &Entrant, seed: u64) -> GenOptions {
        let mut run = GenOptions {
            spec: spec.clone(),
            method: entrant.method,
            seed,
            ranges: Domain::for_program(&self.options.domains, &spec.sources[0]),
            ..self.options.common.clone()
        };
        run.policy.kind = entrant.policy;
        // Beside the papers' methods, --episodes counts their prompts. So few would be no search.
        if !entrant.method.keeps_every_input() && self.options.has_method_of_a_paper() {
            run.limits.episodes = None;
        }
        run
    }

    fn must_stop(&self) -> bool {
        interrupt::received() || self.model_failure.is_some()
    }

    /// A run that was cut short gets no measurement, so that the next `bench` makes it again.
    fn run_and_save(
        &mut self,
        subject: &Subject,
        run: &GenOptions,
        folder: &Path,
        mut announce: impl FnMut(Stage),
    ) -> Result<()> {
        if self.must_stop() {
            return Err(Interrupted.into());
        }
        let out = claim(folder, Purpose::Suite)?;
        let mut measurement = Measurement::of_source(subject.features.lines);
        let mut observe = |stage| {
            if let Stage::Searching(status) = stage {
                measurement.note(status);
            }
            announce(stage);
        };

        let measurement = if self.options.search_only {
            let mut executor = Executor::of(subject, run.jobs)?;
            let start = SearchStart::default();
            let (_, log) =
                generate::search(subject, &mut executor, run, start, None, &mut observe)?;
            self.model_failure = log.failure;
            measurement.finished(&log.summary, log.coverage)
        } else {
            let Saved { results: report, failure } =
                generate::run_on(subject, &out, run, generate::Start::default(), &mut observe)?;
            self.model_failure = failure;
            if let Some(analysis) = &self.options.mutation
                && !self.must_stop()
            {
                announce(Stage::Mutating);
                let mut tests = Suite::load(&out.path().join(suite::FILE_NAME))?.tests;
                bind_all(&*subject.build, &Snapshot::default(), &mut tests)?;
                measurement.kills = Some(measure_kills(subject, &tests, &out, analysis)?);
            }
            measurement.reported(report)
        };
        if !self.must_stop() {
            out.commit(vec![out.stage(MEASUREMENT_FILE_NAME, &json::pretty(&measurement)?)?])?;
        }
        Ok(())
    }
}

/// Such as `ppo-1`, `ks-llm-2` or `assisted-bandit-3`.
fn run_folder(case_folder: &Path, entrant: &Entrant, seed: u64) -> PathBuf {
    let mut words = Vec::new();
    if entrant.method != Method::Search {
        words.push(entrant.method.name());
    }
    if entrant.method.has_policy() {
        words.push(entrant.policy.name());
    }
    case_folder.join(format!("{}-{seed}", words.join("-")))
}
