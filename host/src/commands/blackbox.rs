//! `covhound blackbox`: every problem in every run, and the variants' figures side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::progress::Saved;
use crate::output::folder::{Purpose, claim};
use crate::research::bench::table::Table;
use crate::research::blackbox::{
    Architecture, GeneratorPrompt, Problem, Record, SUMMARY_FILE_NAME, Sandbox, Selection, Study,
    Summary, Trial, Variant,
};
use crate::services::llm::{self, SharedModel};
use crate::sys::error::{Interrupted, bad_input};
use crate::sys::interpreter::Interpreter;
use crate::sys::json::pretty;
use crate::sys::process::parallel_map_with;
use crate::sys::text::visible;

pub struct BlackboxOptions {
    pub file: String,
    pub selection: Selection,
    pub architectures: Vec<Architecture>,
    pub generators: Vec<GeneratorPrompt>,
    pub runs: u64,
    pub python: Option<String>,
    pub test_limit: Duration,
    pub jobs: usize,
    pub out: PathBuf,
}

/// The work, checked as far as it can be without a model.
pub struct Plan {
    settings: BlackboxOptions,
    sandbox: Sandbox,
    problems: Vec<Problem>,
    variants: Vec<Variant>,
}

pub struct Studied {
    pub summary: Summary,
    pub notes: BTreeSet<String>,
}

impl Plan {
    pub fn new(settings: BlackboxOptions) -> Result<Self> {
        let sandbox = Sandbox::new(Interpreter::find(settings.python.as_deref())?, settings.jobs)?;
        let problems = Problem::load(&settings.file, &settings.selection, &sandbox)?;
        if problems.iter().any(Problem::has_solution) {
            sandbox.interpreter.require_coverage()?;
        }
        let unsolved = problems.iter().find(|problem| !problem.has_solution());
        let variants =
            Variant::all(&settings.architectures, &settings.generators, unsolved.is_none());
        if let Some((problem, variant)) =
            unsolved.zip(variants.iter().find(|variant| variant.runs_solution()))
        {
            return Err(bad_input!(
                "{} runs the solution, and {} has none yet. Choose other --agents",
                variant.name(),
                visible(&problem.id)
            ));
        }
        Ok(Self { settings, sandbox, problems, variants })
    }

    pub fn most_calls(&self) -> u64 {
        let each: usize = self.variants.iter().map(|variant| variant.most_calls()).sum();
        (each * self.problems.len()) as u64 * self.settings.runs
    }

    /// `announce` is given the trials that are over, and their number.
    pub fn run(
        &self,
        model: llm::ModelConfig,
        calls_at_once: usize,
        announce: impl Fn(usize, usize) + Sync,
    ) -> Result<Saved<Studied>> {
        let Self {
            settings: BlackboxOptions { runs, test_limit, jobs, out, .. },
            sandbox,
            problems,
            variants,
        } = self;
        let out = claim(out, Purpose::Blackbox)?;
        let summary_file = out.path().join(SUMMARY_FILE_NAME);
        Summary::refuse_newer(&summary_file)?;
        let (name, is_replay) = (model.setup.model.clone(), model.replayed().is_some());
        let model = SharedModel::open(model, calls_at_once, &out)?;
        let study = &Study { model: &model, sandbox, variants, out: &out, test_limit: *test_limit };
        let trials: Vec<_> = (1..=*runs)
            .flat_map(|run| problems.iter().map(move |problem| Trial { study, problem, run }))
            .collect();

        let (over, stop) = (AtomicUsize::new(0), OnceLock::new());
        announce(0, trials.len());
        // One more than the calls at a time, so that the model has work while tests run.
        let lanes = if is_replay { *jobs } else { calls_at_once + 1 };
        let held = parallel_map_with(&mut vec![(); lanes], &trials, |(), trial| {
            let held = stop.get().is_none().then(|| hold_and_save(trial));
            announce(over.fetch_add(1, Ordering::Relaxed) + 1, trials.len());
            Ok(held.and_then(|held| held.map_err(|error| stop.set(error)).ok()))
        })?;

        let (mut records, mut unusable) = (Vec::new(), BTreeMap::new());
        for (trial, held) in trials.iter().zip(held) {
            match held {
                Some(Ok(record)) => records.push(record),
                Some(Err(why)) => drop(unusable.insert(trial.problem.id.clone(), why)),
                None => {}
            }
        }
        let failure = match stop.into_inner() {
            Some(error) if error.is::<Interrupted>() => None,
            // The recording does not fit, so it and the figures stay as they were.
            Some(error) if is_replay => return Err(error),
            Some(error) => Some(error),
            None => failure_among(&records, &unusable),
        };
        model.save(&out)?;
        records.retain(|record| !record.has_only_failures());
        let summary = Summary::of(name, study, trials.len(), &records, unusable);
        if !records.is_empty() {
            let table = Table(summary.table()).markdown();
            out.commit(vec![
                out.stage(SUMMARY_FILE_NAME, &pretty(&summary)?)?,
                out.stage("results.md", table.as_bytes())?,
            ])?;
        } else if let Some(failure) = failure {
            return Err(failure);
        }
        Ok(Saved { results: Studied { summary, notes: model.notes() }, failure })
    }
}

/// A trial that the server failed throughout says nothing about the agents, and replaces no file.
fn hold_and_save(trial: &Trial) -> Result<Result<Record, String>> {
    let held = trial.hold()?;
    held.iter()
        .filter(|record| !record.has_only_failures())
        .try_for_each(|record| trial.save(record))?;
    Ok(held)
}

fn failure_among(records: &[Record], unusable: &BTreeMap<String, String>) -> Option<anyhow::Error> {
    if let Some((problem, why)) = unusable.first_key_value().filter(|_| records.is_empty()) {
        return Some(bad_input!(
            "{} cannot be tested: {}. Mend that, or name an interpreter that has its packages with --python",
            visible(problem),
            visible(why)
        ));
    }
    let why = records.iter().flat_map(Record::failures).next()?;
    Some(anyhow!("{why}\nRun the command again to repeat only the calls that failed"))
}
