//! One search by one method: Stage I if it has that, the loop, and what the model cost and got right.

use anyhow::Result;

use super::generate::{GenOptions, Stage};
use crate::exec::Executor;
use crate::exec::replay::Replayer;
use crate::frontend::c::mutants::Plan;
use crate::frontend::{Code, Subject};
use crate::model::input::Input;
use crate::model::method::{Method, Objective};
use crate::model::strategy::Strategy;
use crate::mutation::runner::MutantRunner;
use crate::output::report::{ModelReport, Savings};
use crate::research::reduce::{self, Comparison, Reduction};
use crate::research::sampler::Sampler;
use crate::search::hunt::MutantHunter;
use crate::search::policy::{self, Policy};
use crate::search::prompter::Prompter;
use crate::search::{Episode, Outcome, Search, Stop};
use crate::services::device::{Board, Traffic};
use crate::services::llm::{Model, Unanswered};
use crate::sys::error::bad_input;
use crate::sys::process::in_lanes;

/// Stage I starts no call once this much of a budget is spent.
const STAGE_ONE_SHARE: f64 = 0.5;
/// Beyond this many mutants, a sample is hunted.
const MOST_HUNTED: usize = 4000;
/// The size of the boundary-value study's suites.
const DEFAULT_COUNT: usize = 50;

/// What a search is handed beside its settings.
#[derive(Default)]
pub struct Supplies {
    /// Inputs to start from.
    pub given: Vec<Input>,
    pub board: Option<Board>,
}

pub struct Searched<'a> {
    pub outcome: Outcome,
    pub hunter: Option<MutantHunter<'a>>,
    pub learner: Option<policy::Record>,
    pub device: Option<Traffic>,
    pub model: Option<ModelReport>,
    pub reduction: Option<Savings>,
    /// The unique inputs of the model or the sampler.
    pub proposed: Vec<Input>,
    /// The reduced sources, by their names in the output folder.
    pub files: Vec<(String, Vec<u8>)>,
    pub recording: Option<Vec<u8>>,
    pub notes: Vec<String>,
}

pub fn search<'a>(
    code: &'a Code,
    subject: &'a Subject,
    executor: &mut Executor,
    settings: &GenOptions,
    Supplies { given, board }: Supplies,
    announce: &mut impl FnMut(Stage),
    mut observe: impl FnMut(&Episode) -> Result<()>,
) -> Result<Searched<'a>> {
    let (method, mut limits) = (settings.method, settings.search.for_method(settings.method));
    let count = settings.max_tests.unwrap_or(DEFAULT_COUNT);
    let batch = match method {
        Method::OnePrompt { names_a_count, .. } => count * usize::from(names_a_count),
        _ => settings.batch,
    };
    let mut sampler = method.samples().then(|| Sampler {
        method,
        count,
        ranges: settings.ranges.clone(),
        drawn: Vec::new(),
    });
    let mut hunter = None;
    if settings.goal == Objective::Mutants && !method.keeps_every_input() {
        announce(Stage::Mutating);
        let build = code
            .as_c()
            .ok_or_else(|| bad_input!("mutants are made of C and C++ only. Leave out --goal"))?;
        let plan = Plan::new(build, Some((MOST_HUNTED, limits.seed)))?;
        hunter = Some(MutantHunter::new(MutantRunner::new(plan, subject, settings.tools.jobs)?));
    }
    let (mut prompter, mut reduction, mut failure) = (None, None, None);
    if let Some(model) = settings.model.clone().filter(|_| method.needs_model()) {
        let (mut model, originals) = (Model::open(model, limits.seed)?, code.documents()?);
        if let Some(build) = code.as_c().filter(|_| method.strips_source()) {
            announce(Stage::Reducing);
            reduction = Some(Reduction::new(build, &originals)?);
        }
        if let Some((reduction, build)) =
            reduction.as_mut().zip(code.as_c()).filter(|_| method.rewrites_source())
        {
            let comparison = Comparison::new(
                build,
                subject,
                reduction.sources(),
                settings.tools.jobs,
                limits.seed,
            )?;
            let announce =
                |function: &str| announce(Stage::Rewriting { function: function.into() });
            let rewritten = reduce::rewrite(
                reduction,
                (subject, &originals),
                &comparison,
                &mut model,
                STAGE_ONE_SHARE,
                announce,
            );
            if let Err(Unanswered::Failed(error)) = rewritten {
                (failure, limits.executions) = (Some(error), Some(0));
            }
        }
        let shown = reduction.as_ref().map_or(&originals, |reduction| &reduction.documents).clone();
        let ready = prompter.insert(Prompter::new(
            subject,
            executor,
            model,
            (method, batch),
            [originals, shown],
        )?);
        ready.reduction = reduction.as_ref().map_or(0.0, |reduction| reduction.savings().percent());
    }

    let mut policy = match method.has_policy() {
        true => Policy::new(&settings.policy, limits.seed, board)?,
        false => Policy::Only(Strategy::Fuzz),
    };
    let search = Search {
        given,
        prompter: prompter.as_mut(),
        sampler: sampler.as_mut(),
        hunter: hunter.as_mut(),
        ..Search::new(subject, executor, &mut policy, limits)
    };
    let mut outcome = search.run(|episode, status| {
        announce(Stage::Searching(status));
        observe(episode)
    })?;
    if failure.is_some() {
        (outcome.failure, outcome.summary.stopped_by) = (failure, Stop::ModelFailure);
    }

    let proposals = prompter.iter().flat_map(|prompter| &prompter.proposals);
    let proposed: Vec<_> = proposals
        .map(|proposal| proposal.input.clone())
        .chain(sampler.into_iter().flat_map(|sampler| sampler.drawn))
        .collect();
    let sampled =
        hunter.as_ref().map(|hunter| hunter.runner.plan.total).filter(|&total| total > MOST_HUNTED);
    let sampled =
        sampled.map(|total| format!("a sample of {MOST_HUNTED} of the {total} mutants was hunted"));
    let learner = policy.learner();
    Ok(Searched {
        device: learner.as_ref().and_then(|learner| learner.traffic()),
        learner: learner.map_or(Ok(None), |learner| learner.record())?,
        model: prompter
            .as_ref()
            .map(|prompter| model_report(subject, executor, prompter, &proposed))
            .transpose()?,
        recording: prompter.as_ref().map(|prompter| prompter.model.recording()).transpose()?,
        notes: prompter
            .iter()
            .flat_map(|prompter| notes(prompter, &outcome))
            .chain(sampled)
            .collect(),
        files: reduction
            .as_ref()
            .zip(code.as_c())
            .map_or(Vec::new(), |(reduction, build)| reduction.files(build)),
        reduction: reduction.as_ref().map(Reduction::savings),
        proposed,
        outcome,
        hunter,
    })
}

/// A prediction is right if a fresh process prints the same, white space at the end aside.
fn model_report(
    subject: &Subject,
    executor: &mut Executor,
    prompter: &Prompter,
    proposed: &[Input],
) -> Result<ModelReport> {
    let runs = executor.with_types(proposed)?.into_iter().zip(&prompter.proposals);
    let predicted: Vec<_> =
        runs.filter_map(|(run, proposal)| Some((run, proposal.prediction.as_ref()?))).collect();
    let verdicts = in_lanes(
        &mut Replayer::one_for_each_core()?,
        &predicted,
        |replayer, ((input, end), prediction)| {
            Ok(end.can_be_a_test()
                && replayer.run(&subject.plain, &input.stored(), 0)?.stdout.trim_ascii_end()
                    == prediction.as_bytes().trim_ascii_end())
        },
    )?;
    Ok(ModelReport {
        name: prompter.model.name().clone(),
        usage: prompter.model.usage(),
        unique_inputs: proposed.len(),
        repeated_inputs: prompter.repeats,
        predictions: verdicts.len(),
        right_predictions: verdicts.into_iter().filter(|&is_right| is_right).count(),
    })
}

fn notes(prompter: &Prompter, outcome: &Outcome) -> Vec<String> {
    let mut notes = prompter.model.notes();
    if prompter.prompts_cut > 0 {
        notes.push(format!(
            "prompts that showed only the parts of the source that matter most: {}. A larger --context shows more",
            prompter.prompts_cut
        ));
    }
    let ended_early =
        matches!(outcome.summary.stopped_by, Stop::Time | Stop::Executions | Stop::Episodes);
    if prompter.was_over_budget {
        notes.push("--max-calls or --max-tokens left no room for another prompt".into());
    } else if !prompter.method.keeps_every_input()
        && !prompter.was_asked
        && ended_early
        && !outcome.coverage.is_full()
    {
        notes.push("the model was not asked, because the search ended before it stalled. Give it a larger budget".into());
    }
    notes
}
