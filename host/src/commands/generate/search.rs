//! Puts together the search that a method calls for, and runs it.
//!
//! There is one loop. A method is only a choice of its proposers, its policy and its limits.

use std::collections::BTreeMap;

use anyhow::Result;

use super::keep::Kept;
use super::model::{ModelLog, ModelSetup};
use super::options::GenOptions;
use crate::commands::progress::Stage;
use crate::exec::Executor;
use crate::exec::fit::{fit_calls, fit_input, fit_python, fit_stored, is_too_large};
use crate::frontend::Subject;
use crate::frontend::mutants::{MutantChoice, Sample};
use crate::minimize::{Found, Keep};
use crate::model::calls::{Binder, TestCase};
use crate::model::coverage::Coverage;
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::model::method::{Method, Objective};
use crate::model::strategy::Strategy;
use crate::mutation::runner::MutantRunner;
use crate::output::import::Imported;
use crate::research::sampler::Sampler;
use crate::search::evaluator::Evaluator;
use crate::search::hunt::MutantHunter;
use crate::search::policy::{self, Policy};
use crate::search::proposer::Proposer;
use crate::search::strategies::Generators;
use crate::search::{Search, SearchOutcome, Stop, Summary};
use crate::services::device::{Board, Traffic};
use crate::sys::interrupt;
use crate::sys::outdir::Staged;

/// If there are more mutants than this, a sample is hunted.
const MOST_HUNTED: usize = 12_000;
/// The size of the boundary-value study's suites.
const STUDY_SUITE_SIZE: usize = 50;

/// What a search starts with, beside its options.
#[derive(Default)]
pub struct SearchStart {
    /// The inputs that are run first.
    given: Vec<Input>,
    /// The tests that are kept, with their checks.
    kept: Vec<Input>,
    /// A note on each imported test that could not be read.
    notes: Vec<String>,
    /// The board that runs the policy.
    board: Option<Board>,
}

impl SearchStart {
    /// Turns the tests of the imported suites into inputs of this subject.
    pub(super) fn new(
        imports: &[Imported],
        kept: Option<&Kept>,
        board: Option<Board>,
        subject: &Subject,
        executor: &mut Executor,
    ) -> Result<Self> {
        let mut start = Self { board, ..Self::default() };
        let mut binder = subject.api.as_ref().map(Binder::new);
        for test in kept.iter().flat_map(|kept| &kept.tests) {
            start.kept.push(fit_stored(&test.input, executor)?);
        }
        start.given = start.kept_without_checks();
        for imported in imports.iter().chain(kept.map(|kept| &kept.suspects)) {
            let of_python =
                subject.python.is_some().then(|| fit_python(&imported.tests, &*subject.build));
            for (index, (name, test)) in imported.tests.iter().enumerate() {
                let input = match &mut binder {
                    _ if let Some(fitted) = &of_python => fitted[index].clone(),
                    Some(binder) => fit_calls(test, binder, executor)?,
                    None if test.calls_functions() => {
                        Err("it calls the functions of a library".into())
                    }
                    None => fit_input(test, subject.channels, executor)?,
                };
                if input.as_ref().is_ok_and(is_too_large) {
                    start.notes.push(format!("{name} was cut down to the limits of an input"));
                }
                match input {
                    Ok(input) => start.given.push(input),
                    Err(why) => start.notes.push(format!("skipped {name}: {why}")),
                }
            }
            start.notes.extend(imported.notes.iter().cloned());
            for (name, why) in &imported.skipped {
                start.notes.push(format!("skipped {name}: {why}"));
            }
        }
        Ok(start)
    }

    /// The tests that are kept, as inputs that a search can build on.
    pub(super) fn kept_without_checks(&self) -> Vec<Input> {
        let unrecorded = |input: &Input| Input {
            calls: input.calls.as_ref().map(TestCase::unrecorded),
            ..input.clone()
        };
        self.kept.iter().map(unrecorded).collect()
    }
}

/// What the report says about a search.
pub struct SearchLog {
    pub summary: Summary,
    /// The coverage as the workers saw it.
    pub coverage: Coverage,
    pub(super) work: u64,
    /// The failure of the model or the device, if that ended the search.
    pub failure: Option<anyhow::Error>,
    pub(super) forked_because: Option<String>,
    pub(super) learner: Option<policy::Record>,
    pub(super) device: Option<Traffic>,
    pub(super) model: Option<ModelLog>,
    /// The proofs that were made before a model was asked.
    pub(super) early_proofs: BTreeMap<Goal, String>,
    pub(super) notes: Vec<String>,
}

/// The proposers of a method. Those that it does not have are `None`.
struct Proposers<'a> {
    model: Option<ModelSetup<'a>>,
    sampler: Option<Sampler>,
    hunter: Option<MutantHunter<'a>>,
    generators: Option<Generators>,
    why_no_hunt: Option<anyhow::Error>,
}

impl<'a> Proposers<'a> {
    fn new(
        subject: &'a Subject,
        executor: &mut Executor,
        options: &GenOptions,
        (given, kept): (&[Input], Vec<Input>),
        announce: &mut impl FnMut(Stage),
    ) -> Result<Self> {
        let method = options.method;
        let suite_size = options.max_tests.unwrap_or(STUDY_SUITE_SIZE);
        let mut proposers =
            Self { model: None, sampler: None, hunter: None, generators: None, why_no_hunt: None };
        let has_code_to_mutate =
            subject.focus.as_ref().is_none_or(|focus| !focus.mutated.is_empty());
        if options.hunts_mutants() && has_code_to_mutate {
            announce(Stage::Mutating);
            let sample = Sample { count: MOST_HUNTED, seed: options.seed };
            let only_at = subject.focus.as_ref().map(|focus| focus.mutated.clone());
            match MutantRunner::new(
                subject,
                &MutantChoice::everything(sample, only_at),
                options.jobs,
            ) {
                Ok(runner) => {
                    let mut hunter = MutantHunter::new(subject, runner, options.goal, given)?;
                    hunter.leave_to(kept)?;
                    proposers.hunter = Some(hunter);
                }
                // A suite that only covers is still worth having, unless the user asked for more.
                Err(error) if options.goal == Objective::Balanced && !interrupt::received() => {
                    proposers.why_no_hunt = Some(error);
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(config) = options.model_in_use() {
            let batch_size = match method {
                Method::OnePrompt { names_a_count: true, .. } => suite_size,
                Method::OnePrompt { names_a_count: false, .. } => 0,
                _ => options.batch,
            };
            proposers.model =
                Some(ModelSetup::new(subject, executor, options, config, batch_size, announce)?);
        }
        if method.samples() {
            proposers.sampler = Some(Sampler::new(method, suite_size, options.ranges.clone()));
        }
        if !method.keeps_every_input() {
            proposers.generators = Some(Generators::default());
        }
        Ok(proposers)
    }

    /// The generators come last, and so get each episode that no other proposer wants.
    fn in_order(&mut self) -> Vec<&mut dyn Proposer> {
        let all: [Option<&mut dyn Proposer>; 4] = [
            self.model.as_mut().map(|model| &mut model.prompter as _),
            self.sampler.as_mut().map(|sampler| sampler as _),
            self.hunter.as_mut().map(|hunter| hunter as _),
            self.generators.as_mut().map(|generators| generators as _),
        ];
        all.into_iter().flatten().collect()
    }

    fn notes(&self, method: Method, outcome: &SearchOutcome) -> Vec<String> {
        let mut notes =
            self.model.as_ref().map_or(Vec::new(), |model| model.notes(method, outcome));
        if let Some(total) = self.hunter.as_ref().map(MutantHunter::mutants_before_sampling)
            && total > MOST_HUNTED
        {
            notes.push(format!("a sample of {MOST_HUNTED} of the {total} mutants was hunted"));
        }
        if let Some(error) = &self.why_no_hunt {
            notes.push(format!(
                "the tests aim at branches alone, because the mutants could not be built: {error:#}"
            ));
        }
        notes
    }

    /// The papers' methods keep each input that their model or their sampler made.
    fn keep(&self, goal: Objective) -> Keep {
        match (&self.generators, &self.model, &self.sampler) {
            (None, Some(model), _) => Keep::Each(model.inputs()),
            (None, _, Some(sampler)) => Keep::Each(sampler.drawn.clone()),
            _ => Keep::Fewest(goal),
        }
    }
}

/// Each episode adds a line to `trace`, if one is given.
pub fn search<'a>(
    subject: &'a Subject,
    executor: &mut Executor,
    options: &GenOptions,
    start: SearchStart,
    mut trace: Option<&mut Staged>,
    announce: &mut impl FnMut(Stage),
) -> Result<(Found<'a>, SearchLog)> {
    let SearchStart { given, kept, mut notes, board } = start;
    let mut proposers = Proposers::new(subject, executor, options, (&given, kept), announce)?;
    let mut policy = if options.method.has_policy() {
        Policy::new(&options.policy, options.seed, board)?
    } else {
        // The proposers of such a method ignore the strategy, so any will do.
        Policy::Only(Strategy::Fuzz)
    };
    let mut limits = options.limits.for_method(options.method);
    // If the model has already failed, the search runs nothing, and the report gives the failure.
    let rewrite_failure = proposers.model.as_mut().and_then(|model| model.failure.take());
    if rewrite_failure.is_some() {
        limits.executions = Some(0);
    }

    let search = Search {
        subject,
        evaluator: Evaluator::new(subject, executor, limits.start_budget())?,
        policy: &mut policy,
        limits,
        seed: options.seed,
        opening: proposers.generators.is_some().then_some(given),
        reduction_percent: proposers.model.as_ref().map_or(0.0, ModelSetup::reduction_percent),
        proposers: proposers.in_order(),
    };
    let mut outcome = search.run(|episode, status| {
        announce(Stage::Searching(status));
        match &mut trace {
            Some(trace) => trace.write((serde_json::to_string(episode)? + "\n").as_bytes()),
            None => Ok(()),
        }
    })?;
    let late_failure =
        proposers.model.as_mut().and_then(|model| model.late_failure(options.method));
    if let Some(failure) = rewrite_failure.or(late_failure.filter(|_| outcome.failure.is_none())) {
        outcome.failure = Some(failure);
        outcome.summary.stopped_by = Stop::ModelFailure;
    }

    notes.extend(proposers.notes(options.method, &outcome));
    let keep = proposers.keep(options.goal);
    let log = SearchLog {
        summary: outcome.summary,
        coverage: outcome.coverage,
        work: outcome.work,
        failure: outcome.failure,
        device: policy.learner().and_then(|learner| learner.traffic()),
        learner: policy.learner().map_or(Ok(None), |learner| learner.record())?,
        early_proofs: proposers.model.as_mut().map(ModelSetup::take_proofs).unwrap_or_default(),
        model: proposers.model.map(|model| model.finish(subject, executor)).transpose()?,
        forked_because: executor.reason_to_fork().map(String::from),
        notes,
    };
    let found = Found {
        corpus: outcome.corpus,
        failing_inputs: outcome.failing_inputs,
        limits: outcome.limits,
        hunted: proposers.hunter.map(MutantHunter::finish),
        keep,
    };
    Ok((found, log))
}
