//! The part of `gen` that concerns a language model: the source that it reads, and afterwards what
//! it cost and got right.

use std::collections::BTreeMap;

use anyhow::Result;

use super::options::GenOptions;
use super::settled::find_settled;
use crate::commands::progress::Stage;
use crate::exec::Executor;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::model::method::Method;
use crate::output::report::{ModelReport, Savings};
use crate::research::reduce::{Comparison, Reduction, Rewriter};
use crate::search::prompter::{Prompter, PrompterSetup};
use crate::search::{SearchOutcome, Stop};
use crate::services::llm::{Model, ModelConfig, RECORDING_FILE_NAME, Unanswered};
use crate::sys::process::parallel_map_with;
use crate::sys::text::visible;

/// The rewriting of functions starts no call once this share of the budget is spent, so that the
/// search has some left.
const REWRITING_SHARE: f64 = 0.5;

pub struct ModelSetup<'a> {
    pub prompter: Prompter<'a>,
    /// Set if the model failed while it rewrote the source. No search is made then.
    pub failure: Option<anyhow::Error>,
    reduction: Option<Reduction<'a>>,
    /// The method would have had the model rewrite the functions, but they are not a program's.
    is_unrewritten: bool,
}

/// The model's part of the output folder.
pub struct ModelLog {
    pub report: ModelReport,
    pub recording: Vec<u8>,
    pub savings: Option<Savings>,
    /// The reduced sources, each with its name in the output folder.
    pub files: Vec<(String, Vec<u8>)>,
}

impl<'a> ModelSetup<'a> {
    /// Opens the model, and reduces the source as far as the method and the language allow.
    pub fn new(
        subject: &'a Subject,
        executor: &mut Executor,
        options: &GenOptions,
        config: &ModelConfig,
        batch_size: usize,
        announce: &mut impl FnMut(Stage),
    ) -> Result<Self> {
        let method = options.method;
        let mut model = Model::open(config.clone(), options.seed)?;
        let originals = subject.build.documents()?;

        let mut reduction = None;
        // A library's comments say how it is meant to be called, so only the papers' methods lose them.
        let is_library = subject.api.is_some();
        if method.strips_source()
            && (!is_library || method.rewrites_source())
            && let Some(editor) = subject.build.editor()
        {
            announce(Stage::Reducing);
            reduction = Some(Reduction::new(editor, &originals)?);
        }
        let mut failure = None;
        if method.rewrites_source()
            && !is_library
            && let Some(reduction) = &mut reduction
        {
            let rewriter = Rewriter {
                comparison: &Comparison::new(subject, reduction, options.jobs, options.seed)?,
                reduction,
                subject,
                originals: &originals,
                model: &mut model,
                budget_share: REWRITING_SHARE,
            };
            let rewritten =
                rewriter.run(|name| announce(Stage::Rewriting { function: name.into() }));
            if let Err(Unanswered::Failed(error)) = rewritten {
                failure = Some(error);
            }
        }

        let shown = reduction.as_ref().map_or(&originals, |reduction| &reduction.documents).clone();
        let proof_budget = options.proof_budget;
        let setup = PrompterSetup {
            model,
            method,
            batch_size,
            shows_gaps: options.shows_gaps || !method.keeps_every_input(),
            originals,
            shown,
            find_settled: Box::new(move |corpus| find_settled(subject, proof_budget, corpus)),
        };
        let is_unrewritten = method.rewrites_source() && subject.tests_functions;
        Ok(Self {
            prompter: Prompter::new(subject, executor, setup)?,
            failure,
            reduction,
            is_unrewritten,
        })
    }

    pub fn reduction_percent(&self) -> f64 {
        self.reduction.as_ref().map_or(0.0, |reduction| reduction.savings().percent())
    }

    /// Each new input that the model proposed, in order.
    pub fn inputs(&self) -> Vec<Input> {
        self.prompter.tally.proposals.iter().map(|proposal| proposal.input.clone()).collect()
    }

    pub fn take_proofs(&mut self) -> BTreeMap<Goal, String> {
        std::mem::take(&mut self.prompter.agenda.settled.proofs)
    }

    /// A failure of the model that the search ended too soon to stop for. A method that has no other
    /// proposer has also failed if it never got an answer.
    pub fn late_failure(&mut self, method: Method) -> Option<anyhow::Error> {
        let no_answer =
            self.prompter.model.failure_to_answer().filter(|_| method.keeps_every_input());
        self.prompter.failure.take().or(no_answer)
    }

    pub fn notes(&self, method: Method, outcome: &SearchOutcome) -> Vec<String> {
        let Prompter { model, tally, .. } = &self.prompter;
        let mut notes = model.notes();
        if self.is_unrewritten {
            notes.push(
                "no function was rewritten, since only those of a whole program can be".into(),
            );
        }
        if tally.prompts_cut > 0 {
            notes.push(format!(
                "prompts that showed only the parts of the source that matter most: {}. A larger \
                 --context shows more",
                tally.prompts_cut
            ));
        }
        if tally.replies_without_tests > 0 {
            let count = tally.replies_without_tests;
            notes.push(format!(
                "replies in which no test was found: {count}. {RECORDING_FILE_NAME} holds them"
            ));
        }
        if let Some(last) = tally.unread.last().and_then(|test| test.mistakes.first()) {
            notes.push(format!(
                "tests of which a part could not be read: {}. The last has `{}`: {}",
                tally.unread.len(),
                visible(&last.statement),
                visible(&last.reason)
            ));
        }

        let met_a_limit =
            matches!(outcome.summary.stopped_by, Stop::Time | Stop::Executions | Stop::Episodes);
        let waited_in_vain = !method.keeps_every_input() && !tally.was_asked;
        if model.has_run_out() {
            notes.push(
                "the recording had no more replies, so the model was asked no further".into(),
            );
        } else if tally.was_over_budget {
            notes.push("--max-calls or --max-tokens left no room for another prompt".into());
        } else if waited_in_vain && tally.had_nothing_to_ask {
            notes.push(
                "the model was not asked, because all that is left is infeasible or excused".into(),
            );
        } else if waited_in_vain && met_a_limit && !outcome.coverage.is_full() {
            notes.push(
                "the model was not asked, because the search ended before it stalled. Give it a \
                 larger budget"
                    .into(),
            );
        }
        notes
    }

    pub fn finish(self, subject: &Subject, executor: &mut Executor) -> Result<ModelLog> {
        let predictions = self.check_predictions(subject, executor)?;
        let Prompter { model, tally, .. } = &self.prompter;
        Ok(ModelLog {
            report: ModelReport {
                name: model.name().clone(),
                usage: model.usage(),
                unique_inputs: tally.proposals.len(),
                repeated_inputs: tally.repeats,
                tests_sent_back: tally.tests_sent_back,
                tests_unread: tally.unread.len(),
                predictions: predictions.len(),
                right_predictions: predictions.iter().filter(|&&is_right| is_right).count(),
            },
            recording: model.recording()?,
            savings: self.reduction.as_ref().map(Reduction::savings),
            files: self.reduction.as_ref().map(Reduction::files).unwrap_or_default(),
        })
    }

    /// Says of each output that the model predicted whether a fresh process prints the same, apart
    /// from white space at the end. That is only a statistic: no test expects what a model says.
    fn check_predictions(&self, subject: &Subject, executor: &mut Executor) -> Result<Vec<bool>> {
        let runs = executor.with_types(&self.inputs())?;
        let mut predicted = Vec::new();
        for ((input, end), proposal) in runs.into_iter().zip(&self.prompter.tally.proposals) {
            if let Some(prediction) = &proposal.prediction {
                predicted.push((input, end, prediction));
            }
        }
        parallel_map_with(
            &mut Replayer::one_for_each_core(&*subject.build)?,
            &predicted,
            |replayer, (input, end, prediction)| {
                if !end.can_be_a_test() {
                    return Ok(false);
                }
                let stdout = replayer.run(&subject.plain, &input.stored(), 0)?.stdout;
                Ok(stdout.trim_ascii_end() == prediction.as_bytes().trim_ascii_end())
            },
        )
    }
}
