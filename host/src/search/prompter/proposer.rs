//! The proposer that sends a model one prompt each episode, and runs the inputs in its reply.

use std::collections::HashSet;

use anyhow::{Result, anyhow};

use super::agenda::{Agenda, FindSettled, Topic};
use super::barriers::BarrierKind;
use super::code_form::{CodeForm, UnreadTest, smallest_reaching};
use super::excerpt::Listing;
use super::form::Form;
use super::question::{
    BOUNDARY_PROMPT, CALLS_PROMPT, FORMAT_PROMPT, GENERAL_PROMPT, Material, REPAIR_PROMPT,
    SETUP_PROMPT, TemplateVariables,
};
use super::reply::{self, Proposal};
use super::schedule::StallTimer;
use crate::exec::Executor;
use crate::exec::budget::{Halt, Step, unless_spent};
use crate::frontend::Subject;
use crate::frontend::source_index::SourceIndex;
use crate::model::document::Document;
use crate::model::input::{Input, InputChannels};
use crate::model::method::Method;
use crate::model::python::draws;
use crate::model::run::Read;
use crate::model::strategy::Strategy;
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::limits::Stop;
use crate::search::proposer::{Batch, PromptStats, Proposed, Proposer, SearchEvent, Turn};
use crate::services::llm::{MOST_USELESS_IN_A_ROW, Model, Prompts, Unanswered, shortened};

const EARLIER_INPUTS_SHOWN: usize = 30;
const LONGEST_INPUT_SHOWN: usize = 300;
const MOST_TESTS_IN_A_REPLY: usize = 1000;

pub struct PrompterSetup<'a> {
    pub model: Model,
    pub method: Method,
    /// How many tests a prompt asks for. With 0, it leaves the number to the model.
    pub batch_size: usize,
    /// Whether a prompt lists what is not covered yet.
    pub shows_gaps: bool,
    /// Uncovered conditions are quoted from these.
    pub originals: Vec<Document>,
    /// The model reads these. They may be reduced, but their lines have the originals' numbers.
    pub shown: Vec<Document>,
    pub find_settled: FindSettled<'a>,
}

/// How the model writes a test.
enum Medium<'a> {
    Json(Form),
    Code(CodeForm<'a>),
}

/// What has come of the prompts so far.
#[derive(Default)]
pub struct Tally {
    /// Each new input that was run, in order.
    pub proposals: Vec<Proposal>,
    /// The number of inputs that the model had proposed before.
    pub repeats: usize,
    /// The number of prompts that could not hold the whole source.
    pub prompts_cut: usize,
    /// The number of replies that had a text, but no test.
    pub replies_without_tests: usize,
    /// The number of tests that went back with their mistakes.
    pub tests_sent_back: usize,
    /// The tests that had mistakes and could not go back, or still had some afterwards.
    pub unread: Vec<UnreadTest>,
    pub was_asked: bool,
    pub was_over_budget: bool,
    /// At some point no gap was left to ask about.
    pub had_nothing_to_ask: bool,
}

pub struct Prompter<'a> {
    pub model: Model,
    pub tally: Tally,
    pub agenda: Agenda<'a>,

    subject: &'a Subject,
    method: Method,
    batch_size: usize,
    shows_gaps: bool,
    listing: Listing,
    medium: Medium<'a>,
    seen: HashSet<Input>,
    stall_timer: StallTimer,
    prose_in_a_row: usize,
    /// The model failed in the middle of an episode. That episode still counts, and the search ends
    /// after it.
    pub failure: Option<anyhow::Error>,
}

impl Proposer for Prompter<'_> {
    fn propose(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Result<Proposed> {
        if let Some(error) = self.failure.take() {
            return Ok(Proposed::Failed(Stop::ModelFailure, error));
        }
        let mut name = self.prompt_name(turn.strategy);
        let proposed = unless_spent(self.run_episode(&mut name, evaluator))?;
        Ok(proposed.unwrap_or(Proposed::Ran(Batch {
            is_cut_short: true,
            prompt: Some(PromptStats::default()),
            ..Batch::named(name)
        })))
    }

    /// The papers' methods prompt in every episode. The default one waits for a stall.
    fn wants_turn(&self, is_fully_covered: bool) -> bool {
        self.method.keeps_every_input()
            || self.failure.is_some()
            || (!is_fully_covered && self.stall_timer.has_stalled())
    }

    fn observe(&mut self, event: &SearchEvent) {
        self.stall_timer.observe(event);
    }
}

impl<'a> Prompter<'a> {
    /// For a whole program, it runs the subject a few times to learn the form of its input.
    pub fn new(
        subject: &'a Subject,
        executor: &mut Executor,
        setup: PrompterSetup<'a>,
    ) -> Result<Self> {
        let (mut originals, mut shown) = (SourceIndex::new(setup.originals), setup.shown);
        for (name, document, lines) in originals.functions_of(&subject.flow) {
            shown[document].add_function(name, lines.clone());
            originals.documents[document].add_function(name, lines);
        }
        // An earlier release asked for the numbers that a module's driver draws, which can still be read.
        let has_draws = setup.model.is_from_earlier_release() && subject.api.is_none();
        let channels = InputChannels {
            values: subject.channels.values || subject.python.is_some(),
            ..subject.channels
        };
        let medium = match subject.build.test_code().filter(|_| !has_draws) {
            Some(code) => Medium::Code(CodeForm::new(code)?),
            None => Medium::Json(Form::learn(channels, executor, |read| {
                variables_filled_by(read, subject, &originals)
            })?),
        };
        Ok(Self {
            model: setup.model,
            tally: Tally::default(),
            agenda: Agenda::new(subject, originals, setup.find_settled),
            subject,
            method: setup.method,
            batch_size: setup.batch_size,
            shows_gaps: setup.shows_gaps,
            listing: Listing::new(shown, matches!(medium, Medium::Code(_))),
            medium,
            seen: HashSet::new(),
            stall_timer: StallTimer::default(),
            prose_in_a_row: 0,
            failure: None,
        })
    }

    fn prompt_name(&self, strategy: Strategy) -> &'static str {
        match self.method {
            Method::OnePrompt { aims_at_boundaries: true, .. } => BOUNDARY_PROMPT,
            method if method.has_policy() => strategy.name(),
            _ => GENERAL_PROMPT,
        }
    }

    /// `name` is the episode's name in the trace. It changes if the prompt is about a barrier.
    fn run_episode(
        &mut self,
        name: &mut &'static str,
        evaluator: &mut Evaluator,
    ) -> Step<Proposed> {
        // A call is not worth paying for if none of its inputs could run.
        evaluator.budget.allow(1)?;
        let topic = self.next_topic(evaluator)?;
        if topic.gaps.is_empty() && topic.barrier.is_none() && !self.method.keeps_every_input() {
            self.tally.had_nothing_to_ask = true;
            self.stall_timer.wait_for_progress();
            return Ok(Proposed::Passed);
        }
        let template;
        (*name, template) = match (&self.medium, topic.barrier.as_ref().map(|barrier| barrier.kind))
        {
            (Medium::Json(_), _) => (*name, *name),
            (Medium::Code(_), None) => (*name, CALLS_PROMPT),
            (Medium::Code(_), Some(BarrierKind::Setup)) => ("setup", SETUP_PROMPT),
            (Medium::Code(_), Some(BarrierKind::Format)) => ("format", FORMAT_PROMPT),
        };

        let tokens_before = self.model.usage().tokens();
        let mut variables = self.template_variables(name, topic, &evaluator.corpus)?;
        let reply = match self.ask(template, &mut variables, evaluator) {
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
        self.agenda.note_asked(&variables.gaps);

        let known = self.tally.proposals.len();
        let unread = self.run_tests_in(&reply, evaluator)?;
        if !unread.is_empty() {
            self.send_back(unread, variables, evaluator)?;
        }
        let new_inputs = self.tally.proposals.len() - known;
        // Every episode runs something, so that a count of executions tells where a run was cut.
        if new_inputs == 0 {
            evaluator.spend_one_execution()?;
        }
        let stats = PromptStats {
            unique_share: (new_inputs as f64 / self.batch_size.max(1) as f64).min(1.0),
            tokens: self.model.usage().tokens() - tokens_before,
        };
        Ok(Proposed::Ran(Batch { prompt: Some(stats), ..Batch::named(name) }))
    }

    fn next_topic(&mut self, evaluator: &mut Evaluator) -> Result<Topic> {
        if !self.shows_gaps
            || evaluator.corpus.reach.any.is_empty() && self.method.keeps_every_input()
        {
            return Ok(Topic::default());
        }
        let declarations = match &self.medium {
            Medium::Code(form) => &form.declarations[..],
            Medium::Json(_) => &[],
        };
        self.agenda.next_topic(evaluator, declarations, !self.method.keeps_every_input())
    }

    /// Afterwards the variables hold only what the prompt had room for.
    fn ask(
        &mut self,
        template: &str,
        variables: &mut TemplateVariables,
        evaluator: &mut Evaluator,
    ) -> Result<String, Unanswered> {
        let declarations = match &self.medium {
            Medium::Code(form) => Some(&form.declarations[..]),
            Medium::Json(_) => None,
        };
        let material = Material { source: &self.listing, declarations };
        let all = variables.clone();
        let compose = |prompts: &Prompts, room| {
            *variables = all.clone();
            variables.fit(prompts, template, material, room)
        };
        let answer = evaluator.budget.wait_for(|abandon| self.model.ask(compose, abandon));
        self.tally.was_asked = true;
        self.tally.was_over_budget |= matches!(answer, Err(Unanswered::OverBudget));
        self.tally.prompts_cut += usize::from(answer.is_ok() && variables.is_cut);
        answer
    }

    /// Gives the model one chance to mend the tests that could not be read.
    fn send_back(
        &mut self,
        unread: Vec<UnreadTest>,
        asked: TemplateVariables,
        evaluator: &mut Evaluator,
    ) -> Step {
        evaluator.budget.allow(1)?;
        let mut variables = TemplateVariables {
            count: unread.len(),
            unread: unread.clone(),
            files: Vec::new(),
            api: Vec::new(),
            ..asked
        };
        let still_unread = match self.ask(REPAIR_PROMPT, &mut variables, evaluator) {
            Ok(reply) => {
                self.tally.tests_sent_back += variables.unread.len();
                let without_room = unread[variables.unread.len()..].to_vec();
                let known = self.tally.proposals.len() + self.tally.repeats;
                let again = self.run_tests_in(&reply, evaluator)?;
                let is_ignored =
                    again.is_empty() && known == self.tally.proposals.len() + self.tally.repeats;
                if is_ignored { unread } else { [without_room, again].concat() }
            }
            Err(Unanswered::Abandoned) => return Err(Halt::Spent),
            Err(Unanswered::OverBudget | Unanswered::TooLong) => unread,
            Err(Unanswered::Failed(error)) => {
                self.failure = Some(error);
                unread
            }
        };
        self.tally.unread.extend(still_unread);
        Ok(())
    }

    /// Runs the tests of a reply that the model has not made before, and returns those that could
    /// not be read.
    fn run_tests_in(&mut self, reply: &str, evaluator: &mut Evaluator) -> Step<Vec<UnreadTest>> {
        let (proposals, unread) = match &self.medium {
            Medium::Json(form) => (self.with_draws_read(reply::proposals(reply, form)), Vec::new()),
            Medium::Code(form) => form.read(reply)?,
        };
        let is_without_tests =
            proposals.is_empty() && unread.is_empty() && !reply.trim().is_empty();
        self.tally.replies_without_tests += usize::from(is_without_tests);
        self.count_prose(is_without_tests.then_some(reply));
        for proposal in proposals.into_iter().take(MOST_TESTS_IN_A_REPLY) {
            if !self.seen.insert(proposal.input.clone()) {
                self.tally.repeats += 1;
                continue;
            }
            // The evaluator retries one input of a batch under the full limits. Going one at a time
            // gives each of the model's inputs that chance.
            let run = evaluator.explore(&mut [proposal.input.clone()], &[])?.remove(0);
            // Even a near miss is a good start for the built-in strategies.
            evaluator.keep_as_start(&proposal.input, run);
            self.tally.proposals.push(proposal);
        }
        Ok(unread)
    }

    /// For a Python module, turns the numbers of a recording of format 1 into the calls that they meant.
    fn with_draws_read(&self, proposals: Vec<Proposal>) -> Vec<Proposal> {
        let Some(api) = &self.subject.python else { return proposals };
        let calls = proposals.iter().filter_map(|proposal| draws::first_call(&proposal.input, api));
        calls.map(|case| Proposal { input: Input::of_python(case), prediction: None }).collect()
    }

    /// A program, and many a server, can refuse only in words. A reply that has no test, and not even
    /// a brace or a fence, is taken for such a refusal.
    fn count_prose(&mut self, reply_without_tests: Option<&str>) {
        let Some(prose) = reply_without_tests.filter(|reply| !reply.contains(['{', '`'])) else {
            self.prose_in_a_row = 0;
            return;
        };
        self.prose_in_a_row += 1;
        if self.prose_in_a_row == MOST_USELESS_IN_A_ROW && !self.model.is_from_earlier_release() {
            self.failure = Some(anyhow!(
                "{} answered {MOST_USELESS_IN_A_ROW} times in a row with words and no test: {}",
                self.model.name(),
                shortened(prose.trim())
            ));
        }
    }

    fn template_variables(
        &self,
        strategy: &'static str,
        topic: Topic,
        corpus: &Corpus,
    ) -> Result<TemplateVariables> {
        let coverage = self.subject.flow.coverage(&corpus.reach.any);
        let mut variables = TemplateVariables {
            language: self.subject.features.language.name(),
            count: self.batch_size,
            line_percent: (100.0 * coverage.line_share()) as usize,
            branch_percent: (100.0 * coverage.branch_share()) as usize,
            gaps: topic.gaps,
            strategy,
            failing: topic.barrier.map(|barrier| barrier.functions).unwrap_or_default(),
            ..TemplateVariables::default()
        };
        // The papers' methods show a model only its own inputs.
        let has_search = !self.method.keeps_every_input();
        match &self.medium {
            Medium::Code(form) if has_search => {
                variables.examples =
                    form.examples(&mut variables.gaps, corpus, !variables.failing.is_empty())?
            }
            Medium::Code(form) => variables.earlier = form.earlier(&self.tally.proposals)?,
            Medium::Json(form) => {
                let spell = |input: &Input| {
                    Some(form.spell(input)).filter(|text| text.len() <= LONGEST_INPUT_SHOWN)
                };
                let latest_first = self.tally.proposals.iter().rev();
                let earlier = latest_first.filter_map(|proposal| spell(&proposal.input));
                variables.earlier = earlier.take(EARLIER_INPUTS_SHOWN).collect();
                variables.form = form.clone();
                for gap in variables.gaps.iter_mut().filter(|_| has_search) {
                    gap.reached_by =
                        smallest_reaching(gap, corpus).and_then(|entry| spell(&entry.input));
                }
            }
        }
        Ok(variables)
    }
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
