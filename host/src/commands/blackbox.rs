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
    options: BlackboxOptions,
    sandbox: Sandbox,
    problems: Vec<Problem>,
    variants: Vec<Variant>,
}

pub struct Studied {
    pub summary: Summary,
    pub notes: BTreeSet<String>,
}

impl Plan {
    pub fn new(options: BlackboxOptions) -> Result<Self> {
        let sandbox = Sandbox::new(Interpreter::find(options.python.as_deref())?, options.jobs)?;
        let problems = Problem::load(&options.file, &options.selection, &sandbox)?;
        if problems.iter().any(Problem::has_solution) {
            sandbox.interpreter.require_coverage()?;
        }
        let unsolved = problems.iter().find(|problem| !problem.has_solution());
        let variants =
            Variant::all(&options.architectures, &options.generators, unsolved.is_none());
        if let Some(problem) = unsolved
            && let Some(variant) = variants.iter().find(|variant| variant.runs_solution())
        {
            return Err(bad_input!(
                "{} runs the solution, and {} has none yet. Choose other --agents",
                variant.name(),
                visible(&problem.id)
            ));
        }
        Ok(Self { options, sandbox, problems, variants })
    }

    pub fn most_calls(&self) -> u64 {
        let each: usize = self.variants.iter().map(|variant| variant.most_calls()).sum();
        (each * self.problems.len()) as u64 * self.options.runs
    }

    /// `announce` is told how many trials are over, and how many there are.
    pub fn run(
        &self,
        model: llm::ModelConfig,
        calls_at_once: usize,
        announce: impl Fn(usize, usize) + Sync,
    ) -> Result<Saved<Studied>> {
        let Self { options, sandbox, problems, variants } = self;
        let out = claim(&options.out, Purpose::Blackbox)?;
        Summary::refuse_newer(&out.path().join(SUMMARY_FILE_NAME))?;
        let model_name = model.setup.model.clone();
        let is_replay = model.replayed().is_some();
        let model = SharedModel::open(model, calls_at_once, &out)?;
        let study =
            &Study { model: &model, sandbox, variants, out: &out, test_limit: options.test_limit };
        let trials: Vec<_> = (1..=options.runs)
            .flat_map(|run| problems.iter().map(move |problem| Trial { study, problem, run }))
            .collect();

        // With one thread more than the calls at a time, the model has work while tests run.
        let threads = if is_replay { options.jobs } else { calls_at_once + 1 };
        let TrialResults { mut records, unusable, error } = run_trials(&trials, threads, announce)?;
        let failure = match error {
            Some(error) if error.is::<Interrupted>() => None,
            // The recording does not fit this run, so it and the figures must stay as they were.
            Some(error) if is_replay => return Err(error),
            Some(error) => Some(error),
            None => failure_among(&records, &unusable),
        };

        model.save(&out)?;
        records.retain(|record| !record.has_only_failures());
        let summary = Summary::of(model_name, study, trials.len(), &records, unusable);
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

#[derive(Default)]
struct TrialResults {
    records: Vec<Record>,
    /// The problems that cannot be tested, each with the reason.
    unusable: BTreeMap<String, String>,
    /// The first error. No trial starts after it, but those that are done are kept.
    error: Option<anyhow::Error>,
}

fn run_trials(
    trials: &[Trial],
    threads: usize,
    announce: impl Fn(usize, usize) + Sync,
) -> Result<TrialResults> {
    let done = AtomicUsize::new(0);
    let first_error = OnceLock::new();
    announce(0, trials.len());
    let outcomes = parallel_map_with(&mut vec![(); threads], trials, |(), trial| {
        let mut outcome = None;
        if first_error.get().is_none() {
            match run_and_save(trial) {
                Ok(result) => outcome = Some(result),
                Err(error) => drop(first_error.set(error)),
            }
        }
        announce(done.fetch_add(1, Ordering::Relaxed) + 1, trials.len());
        Ok(outcome)
    })?;

    let mut results = TrialResults { error: first_error.into_inner(), ..TrialResults::default() };
    for (trial, outcome) in trials.iter().zip(outcomes) {
        match outcome {
            Some(Ok(record)) => results.records.push(record),
            Some(Err(why)) => {
                results.unusable.insert(trial.problem.id.clone(), why);
            }
            None => {}
        }
    }
    Ok(results)
}

/// The inner error says why the problem cannot be tested.
fn run_and_save(trial: &Trial) -> Result<Result<Record, String>> {
    let outcome = trial.run()?;
    // If the server failed throughout, the trial says nothing about the agents, and replaces no file.
    if let Ok(record) = &outcome
        && !record.has_only_failures()
    {
        trial.save(record)?;
    }
    Ok(outcome)
}

fn failure_among(records: &[Record], unusable: &BTreeMap<String, String>) -> Option<anyhow::Error> {
    if records.is_empty()
        && let Some((problem, why)) = unusable.first_key_value()
    {
        return Some(bad_input!(
            "{} cannot be tested: {}. Mend that, or name an interpreter that has its packages with --python",
            visible(problem),
            visible(why)
        ));
    }
    let why = records.iter().flat_map(Record::failures).next()?;
    Some(anyhow!("{why}\nRun the command again to repeat only the calls that failed"))
}
