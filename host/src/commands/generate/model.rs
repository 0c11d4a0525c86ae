//! The part of `gen` that concerns a language model: the source that it reads, and afterwards what
//! it cost and got right.

use anyhow::Result;

use super::options::GenOptions;
use crate::commands::progress::Stage;
use crate::exec::Executor;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::input::Input;
use crate::model::method::Method;
use crate::output::report::{ModelReport, Savings};
use crate::research::reduce::{Comparison, Reduction, Rewriter};
use crate::search::prompter::{Prompter, PrompterSetup};
use crate::search::{SearchOutcome, Stop};
use crate::services::llm::{Model, ModelConfig, Unanswered};
use crate::sys::process::parallel_map_with;

/// The rewriting of functions starts no call once this share of the budget is spent, so that the
/// search has some left.
const REWRITING_SHARE: f64 = 0.5;

pub struct ModelSetup<'a> {
    pub prompter: Prompter<'a>,
    /// Set if the model failed while it rewrote the source. No search is made then.
    pub failure: Option<anyhow::Error>,
    reduction: Option<Reduction<'a>>,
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
        if method.strips_source()
            && let Some(editor) = subject.build.editor()
        {
            announce(Stage::Reducing);
            reduction = Some(Reduction::new(editor, &originals)?);
        }
        let mut failure = None;
        if method.rewrites_source()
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
        let setup = PrompterSetup { model, method, batch_size, originals, shown };
        Ok(Self { prompter: Prompter::new(subject, executor, setup)?, failure, reduction })
    }

    pub fn reduction_percent(&self) -> f64 {
        self.reduction.as_ref().map_or(0.0, |reduction| reduction.savings().percent())
    }

    /// Each new input that the model proposed, in order.
    pub fn inputs(&self) -> Vec<Input> {
        self.prompter.proposals.iter().map(|proposal| proposal.input.clone()).collect()
    }

    pub fn notes(&self, method: Method, outcome: &SearchOutcome) -> Vec<String> {
        let prompter = &self.prompter;
        let mut notes = prompter.model.notes();
        if prompter.prompts_cut > 0 {
            notes.push(format!(
                "prompts that showed only the parts of the source that matter most: {}. A larger \
                 --context shows more",
                prompter.prompts_cut
            ));
        }
        let met_a_limit =
            matches!(outcome.summary.stopped_by, Stop::Time | Stop::Executions | Stop::Episodes);
        let waited_in_vain = !method.keeps_every_input() && !prompter.was_asked;
        if prompter.was_over_budget {
            notes.push("--max-calls or --max-tokens left no room for another prompt".into());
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
        let Prompter { model, proposals, repeats, .. } = &self.prompter;
        Ok(ModelLog {
            report: ModelReport {
                name: model.name().clone(),
                usage: model.usage(),
                unique_inputs: proposals.len(),
                repeated_inputs: *repeats,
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
        for ((input, end), proposal) in runs.into_iter().zip(&self.prompter.proposals) {
            if let Some(prediction) = &proposal.prediction {
                predicted.push((input, end, prediction));
            }
        }
        parallel_map_with(
            &mut Replayer::one_for_each_core()?,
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
