//! The proposer that makes one call of a model each episode, and runs the inputs in its reply.

use std::collections::HashSet;

use anyhow::Result;

use super::excerpt::Listing;
use super::form::Form;
use super::question::{BOUNDARY_PROMPT, GENERAL_PROMPT, TemplateVariables};
use super::reply::{self, Proposal};
use super::schedule::StallTimer;
use crate::exec::Executor;
use crate::exec::budget::{Halt, Step, unless_spent};
use crate::frontend::Subject;
use crate::frontend::source_index::{QuotedGap, SourceIndex};
use crate::model::document::Document;
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::model::method::Method;
use crate::model::run::Read;
use crate::model::strategy::Strategy;
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::limits::Stop;
use crate::search::proposer::{Batch, PromptStats, Proposed, Proposer, SearchEvent, Turn};
use crate::services::llm::{Model, Prompts, Unanswered};
use crate::sys::rng::Rng;

const CONDITIONS_SHOWN: usize = 8;
const STRETCHES_SHOWN: usize = 6;
/// A stretch that starts within this many lines of a condition is taken for its untaken side.
const LINES_BEHIND_A_CONDITION: usize = 4;
const EARLIER_INPUTS_SHOWN: usize = 30;
const LONGEST_INPUT_SHOWN: usize = 300;
const MOST_TESTS_IN_A_REPLY: usize = 1000;

pub struct PrompterSetup {
    pub model: Model,
    pub method: Method,
    /// How many tests a prompt asks for. With 0, it leaves the number to the model.
    pub batch_size: usize,
    /// Uncovered conditions are quoted from these.
    pub originals: Vec<Document>,
    /// The model reads these. They may be reduced, but their lines have the originals' numbers.
    pub shown: Vec<Document>,
}

pub struct Prompter<'a> {
    pub model: Model,
    /// Each new input that was run, in order.
    pub proposals: Vec<Proposal>,
    /// The number of inputs that the model had proposed before.
    pub repeats: usize,
    /// The number of prompts that could not hold the whole source.
    pub prompts_cut: usize,
    pub was_asked: bool,
    pub was_over_budget: bool,

    subject: &'a Subject,
    method: Method,
    batch_size: usize,
    originals: SourceIndex,
    listing: Listing,
    form: Form,
    seen: HashSet<Input>,
    stall_timer: StallTimer,
}

impl Proposer for Prompter<'_> {
    fn propose(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Result<Proposed> {
        let name = self.prompt_name(turn.strategy);
        let proposed = unless_spent(self.ask_and_run(name, turn.rng, evaluator))?;
        Ok(proposed.unwrap_or(Proposed::Ran(Batch {
            is_cut_short: true,
            prompt: Some(PromptStats::default()),
            ..Batch::named(name)
        })))
    }

    /// The papers' methods prompt in every episode. The default one waits for a stall.
    fn wants_turn(&self, is_fully_covered: bool) -> bool {
        self.method.keeps_every_input() || (!is_fully_covered && self.stall_timer.has_stalled())
    }

    fn observe(&mut self, event: &SearchEvent) {
        self.stall_timer.observe(event);
    }
}

impl<'a> Prompter<'a> {
    /// Runs the subject a few times, to learn the form of its input.
    pub fn new(
        subject: &'a Subject,
        executor: &mut Executor,
        setup: PrompterSetup,
    ) -> Result<Self> {
        let originals = SourceIndex::new(setup.originals);
        let form = Form::learn(subject.channels, executor, |read| {
            variables_filled_by(read, subject, &originals)
        })?;
        Ok(Self {
            model: setup.model,
            proposals: Vec::new(),
            repeats: 0,
            prompts_cut: 0,
            was_asked: false,
            was_over_budget: false,
            subject,
            method: setup.method,
            batch_size: setup.batch_size,
            originals,
            listing: Listing::new(setup.shown),
            form,
            seen: HashSet::new(),
            stall_timer: StallTimer::default(),
        })
    }

    fn prompt_name(&self, strategy: Strategy) -> &'static str {
        match self.method {
            Method::OnePrompt { aims_at_boundaries: true, .. } => BOUNDARY_PROMPT,
            method if method.has_policy() => strategy.name(),
            _ => GENERAL_PROMPT,
        }
    }

    fn ask_and_run(
        &mut self,
        name: &'static str,
        mut rng: Rng,
        evaluator: &mut Evaluator,
    ) -> Step<Proposed> {
        // A call is not worth paying for if none of its inputs could run.
        evaluator.budget.allow(1)?;

        let variables = self.template_variables(&evaluator.corpus, &mut rng);
        let tokens_before = self.model.usage().tokens();
        let mut is_cut = false;
        let compose = |prompts: &Prompts, room| {
            let mut variables = variables.clone();
            let question = variables.fit(prompts, name, &self.listing, room)?;
            is_cut = variables.is_cut;
            Ok(question)
        };
        let answer = evaluator.budget.wait_for(|abandon| self.model.ask(compose, abandon));
        self.was_asked = true;
        self.was_over_budget = matches!(answer, Err(Unanswered::OverBudget));
        let reply = match answer {
            Ok(reply) => reply,
            Err(Unanswered::Abandoned) => return Err(Halt::Spent),
            Err(Unanswered::OverBudget) => return Ok(Proposed::Retired(Stop::ModelBudget)),
            Err(Unanswered::TooLong) => {
                return Ok(Proposed::Failed(Stop::ModelFailure, self.model.too_long()));
            }
            Err(Unanswered::Failed(error)) => {
                return Ok(Proposed::Failed(Stop::ModelFailure, error));
            }
        };
        self.prompts_cut += usize::from(is_cut);

        let new_inputs = self.run_new(reply::proposals(&reply, &self.form), evaluator)?;
        let stats = PromptStats {
            unique_share: (new_inputs as f64 / self.batch_size.max(1) as f64).min(1.0),
            tokens: self.model.usage().tokens() - tokens_before,
        };
        Ok(Proposed::Ran(Batch { prompt: Some(stats), ..Batch::named(name) }))
    }

    /// Runs the proposals that the model has not made before, and returns their number.
    fn run_new(&mut self, proposals: Vec<Proposal>, evaluator: &mut Evaluator) -> Step<usize> {
        let mut new_inputs = 0;
        for proposal in proposals.into_iter().take(MOST_TESTS_IN_A_REPLY) {
            if !self.seen.insert(proposal.input.clone()) {
                self.repeats += 1;
                continue;
            }
            // The evaluator retries one input of a batch under the full limits. Going one at a time
            // gives each of the model's inputs that chance.
            let run = evaluator.explore(&mut [proposal.input.clone()], &[])?.remove(0);
            // Even a near miss is a good start for the built-in strategies.
            evaluator.keep_as_start(&proposal.input, run);
            self.proposals.push(proposal);
            new_inputs += 1;
        }
        // Every episode runs something, so that a count of executions tells where a run was cut.
        if new_inputs == 0 {
            evaluator.spend_one_execution()?;
        }
        Ok(new_inputs)
    }

    fn template_variables(&self, corpus: &Corpus, rng: &mut Rng) -> TemplateVariables {
        let coverage = self.subject.flow.coverage(&corpus.reach.any);
        let latest_first = self.proposals.iter().rev();
        let earlier = latest_first.filter_map(|proposal| self.spell_if_short(&proposal.input));
        TemplateVariables {
            language: self.subject.features.language.name(),
            form: self.form.clone(),
            count: self.batch_size,
            line_percent: (100.0 * coverage.line_share()) as usize,
            branch_percent: (100.0 * coverage.branch_share()) as usize,
            gaps: self.choose_gaps(corpus, rng),
            earlier: earlier.take(EARLIER_INPUTS_SHOWN).collect(),
            ..TemplateVariables::default()
        }
    }

    /// A random choice of the open conditions, followed by some stretches of lines that never ran.
    fn choose_gaps(&self, corpus: &Corpus, rng: &mut Rng) -> Vec<QuotedGap> {
        // The methods with a fixed prompt are baselines, which must hear nothing of coverage.
        let reached = &corpus.reach.any;
        if !self.method.has_policy() || reached.is_empty() {
            return Vec::new();
        }
        let gaps = self.originals.gaps(&self.subject.flow, reached);
        let (mut conditions, mut stretches): (Vec<_>, Vec<_>) =
            gaps.into_iter().partition(|gap| gap.is_condition);
        rng.sample(&mut conditions, CONDITIONS_SHOWN);
        conditions.sort_by_key(|gap| gap.position);

        // A stretch right behind a shown condition tells the model what its other side does.
        rng.sample(&mut stretches, usize::MAX);
        stretches.sort_by_key(|stretch| !conditions.iter().any(|each| is_behind(stretch, each)));
        stretches.truncate(STRETCHES_SHOWN);
        stretches.sort_by_key(|gap| gap.position);

        if !self.method.keeps_every_input() {
            for condition in &mut conditions {
                condition.reached_by = self.smallest_input_reaching(condition, corpus);
            }
        }
        [conditions, stretches].concat()
    }

    fn smallest_input_reaching(&self, condition: &QuotedGap, corpus: &Corpus) -> Option<String> {
        let goal = Goal::Branch(condition.taken_branch?);
        let entries = corpus.entries.iter();
        let reaching =
            entries.filter(|entry| entry.goals.as_ref().is_some_and(|goals| goals.contains(goal)));
        self.spell_if_short(&reaching.min_by_key(|entry| entry.input.size())?.input)
    }

    fn spell_if_short(&self, input: &Input) -> Option<String> {
        let text = self.form.spell(input);
        (text.len() <= LONGEST_INPUT_SHOWN).then_some(text)
    }
}

fn is_behind(stretch: &QuotedGap, condition: &QuotedGap) -> bool {
    let (stretch_document, stretch_line) = stretch.position;
    let (document, line) = condition.position;
    stretch_document == document && (line..line + LINES_BEHIND_A_CONDITION).contains(&stretch_line)
}

/// The names of the variables that a read fills, such as `a` and `b` for `scanf("%d %d", &a, &b)`.
/// They are known only if its call is the only one on its line.
fn variables_filled_by(
    read: &Read,
    subject: &Subject,
    sources: &SourceIndex,
) -> Option<Vec<String>> {
    let (document, line) = sources.locate(&subject.place_of_site(read.site)?)?;
    let calls = &sources.documents[document].outline.reads;
    let mut on_line = calls.iter().filter(|call| call.lines.contains(&line));
    let call = on_line.next()?;
    on_line.next().is_none().then(|| call.targets.clone())
}
