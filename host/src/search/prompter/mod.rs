//! The other generator of each strategy: a prompt, and the inputs in the model's reply.

mod excerpt;
mod form;
mod gaps;
mod reply;

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use self::excerpt::{Excerpt, Listing};
use self::form::{Field, Form, Stdin};
use self::gaps::Gap;
pub use self::gaps::SourceIndex;
pub use self::reply::Proposal;
use super::evaluator::Evaluator;
use crate::exec::Executor;
use crate::exec::budget::{Halt, Step};
use crate::frontend::Subject;
use crate::model::document::Document;
use crate::model::input::Input;
use crate::model::method::Method;
use crate::model::run::{End, Read};
use crate::model::strategy::Strategy;
use crate::services::llm::{Model, Prompts, Question, Unanswered};
use crate::sys::rng::Rng;

/// The prompts of the methods without a policy.
const GENERAL_PROMPT: &str = "general";
const BOUNDARY_PROMPT: &str = "boundary";
const CONDITIONS_SHOWN: usize = 8;
const STRETCHES_SHOWN: usize = 6;
const EARLIER_INPUTS_SHOWN: usize = 30;
const LONGEST_INPUT_SHOWN: usize = 300;
const MOST_TESTS_IN_A_REPLY: usize = 1000;

/// What the templates can use. docs/models.md lists it.
#[derive(Clone, Default, Serialize)]
struct Facts {
    language: &'static str,
    files: Vec<Excerpt>,
    is_cut: bool,
    form: Form,
    count: usize,
    line_percent: usize,
    branch_percent: usize,
    gaps: Vec<Gap>,
    earlier: Vec<String>,
}

/// What came of a prompt.
pub enum Prompted {
    Answered { unique_share: f64, tokens: u64 },
    OverBudget,
    Failed(anyhow::Error),
}

pub struct Prompter<'a> {
    subject: &'a Subject<'a>,
    pub model: Model,
    pub method: Method,
    /// 0 leaves the number of tests to the model.
    batch: usize,
    source_index: SourceIndex,
    listing: Listing,
    form: Form,
    /// By how many percent of its lines the source was reduced.
    pub reduction: f64,
    cache: HashSet<Input>,
    /// Each unique input that was run, in order.
    pub proposals: Vec<Proposal>,
    pub repeats: usize,
    pub prompts_cut: usize,
    pub was_asked: bool,
    pub was_over_budget: bool,
}

impl<'a> Prompter<'a> {
    /// Gaps are quoted from the `originals`. The model reads `shown`, whose lines have the same numbers.
    pub fn new(
        subject: &'a Subject,
        executor: &mut Executor,
        model: Model,
        (method, batch): (Method, usize),
        [originals, shown]: [Vec<Document>; 2],
    ) -> Result<Self> {
        let source_index = SourceIndex::new(originals);
        Ok(Self {
            subject,
            model,
            method,
            batch,
            form: Form::learn(subject.channels, executor, |read| {
                targets(subject, &source_index, read)
            })?,
            source_index,
            listing: Listing::new(shown),
            reduction: 0.0,
            cache: HashSet::new(),
            proposals: Vec::new(),
            repeats: 0,
            prompts_cut: 0,
            was_asked: false,
            was_over_budget: false,
        })
    }

    pub fn prompt_name(&self, strategy: Strategy) -> &'static str {
        match self.method {
            Method::OnePrompt { aims_at_boundaries: true, .. } => BOUNDARY_PROMPT,
            method if method.has_policy() => strategy.name(),
            _ => GENERAL_PROMPT,
        }
    }

    /// One call, and a run of each new input in its reply.
    pub fn episode(
        &mut self,
        strategy: Strategy,
        evaluator: &mut Evaluator,
        mut rng: Rng,
    ) -> Step<Prompted> {
        let form = self.form.clone();
        evaluator.budget.allow(1)?;

        let (name, facts) =
            (self.prompt_name(strategy), self.facts(form.clone(), evaluator, &mut rng));
        let (listing, mut is_cut, spent) = (&self.listing, false, self.model.usage().tokens());
        let compose = |prompts: &Prompts, room| {
            let question;
            (question, is_cut) = compose(prompts, name, facts.clone(), listing, room)?;
            Ok(question)
        };
        let answer = evaluator.budget.wait_for(|abandon| self.model.ask(compose, abandon));
        (self.was_asked, self.was_over_budget) =
            (true, matches!(answer, Err(Unanswered::OverBudget)));
        let reply = match answer {
            Ok(reply) => reply,
            Err(Unanswered::Abandoned) => return Err(Halt::Spent),
            Err(Unanswered::OverBudget) => return Ok(Prompted::OverBudget),
            Err(Unanswered::TooLong) => return Ok(Prompted::Failed(self.model.too_long())),
            Err(Unanswered::Failed(error)) => return Ok(Prompted::Failed(error)),
        };
        self.prompts_cut += usize::from(is_cut);

        let known = self.proposals.len();
        for proposal in reply::proposals(&reply, &form).into_iter().take(MOST_TESTS_IN_A_REPLY) {
            if !self.cache.insert(proposal.input.clone()) {
                self.repeats += 1;
                continue;
            }
            // One at a time, so that each may have the full limits. Even a near miss is a start for the search.
            let run = evaluator.explore(&mut [proposal.input.clone()], &[])?.remove(0);
            evaluator.keep_as_start(&proposal.input, run);
            self.proposals.push(proposal);
        }
        if self.proposals.len() == known {
            // Every episode runs something, so that a count of executions tells where a run was cut.
            evaluator.run_in_vain()?;
        }
        let unique_share =
            ((self.proposals.len() - known) as f64 / self.batch.max(1) as f64).min(1.0);
        Ok(Prompted::Answered { unique_share, tokens: self.model.usage().tokens() - spent })
    }

    fn facts(&self, form: Form, evaluator: &Evaluator, rng: &mut Rng) -> Facts {
        let (flow, reached) = (&self.subject.flow, &evaluator.corpus.reach.any);
        let shown = |input: &Input| {
            Some(form.spell(input)).filter(|text| text.len() <= LONGEST_INPUT_SHOWN)
        };
        // The fixed prompt is the baseline that hears nothing of coverage.
        let gaps = if self.method.has_policy() && !reached.is_clear() {
            self.source_index.gaps(flow, reached)
        } else {
            Vec::new()
        };
        let (mut conditions, mut stretches): (Vec<_>, Vec<_>) =
            gaps.into_iter().partition(|gap| gap.is_condition);
        rng.sample(&mut conditions, CONDITIONS_SHOWN);
        conditions.sort_by_key(|gap| gap.position);
        // Those right behind a condition that is shown say what its other side is.
        rng.sample(&mut stretches, usize::MAX);
        stretches.sort_by_key(|stretch| {
            let (document, line) = stretch.position;
            !conditions.iter().any(|gap| {
                gap.position.0 == document && (gap.position.1..gap.position.1 + 4).contains(&line)
            })
        });
        stretches.truncate(STRETCHES_SHOWN);
        stretches.sort_by_key(|gap| gap.position);
        for gap in conditions.iter_mut().filter(|_| !self.method.keeps_every_input()) {
            let takes = |entry: &&std::sync::Arc<crate::search::corpus::CorpusEntry>| {
                entry.goals.as_ref().zip(gap.sibling).is_some_and(|(goals, branch)| goals[branch])
            };
            let smallest = evaluator
                .corpus
                .entries
                .iter()
                .filter(takes)
                .min_by_key(|entry| entry.input.size());
            gap.reached_by = smallest.and_then(|entry| shown(&entry.input));
        }
        let recent = self.proposals.iter().rev().filter_map(|proposal| shown(&proposal.input));
        let coverage = flow.coverage(reached);
        Facts {
            language: self.subject.features.language.name(),
            count: self.batch,
            line_percent: (100.0 * coverage.line_share()) as usize,
            branch_percent: (100.0 * coverage.branch_share()) as usize,
            gaps: [conditions, stretches].concat(),
            earlier: recent.take(EARLIER_INPUTS_SHOWN).collect(),
            form,
            ..Facts::default()
        }
    }
}

/// The variables that a read fills, if its call is the only one on its line.
fn targets(subject: &Subject, source_index: &SourceIndex, read: &Read) -> Option<Vec<String>> {
    let (document, line) = source_index.locate(&subject.place(End::Exit(0), read.site)?)?;
    let mut calls = source_index.documents[document]
        .outline
        .reads
        .iter()
        .filter(|call| call.lines.contains(&line));
    calls.next().filter(|_| calls.next().is_none()).map(|call| call.targets.clone())
}

/// The lists may take a third of the room, and the source gets the rest. Also says whether the source was cut.
fn compose(
    prompts: &Prompts,
    name: &str,
    mut facts: Facts,
    listing: &Listing,
    room: u64,
) -> Result<(Question, bool)> {
    let question = |facts: &Facts| -> Result<_> {
        let (system, user) = (prompts.render("source", facts)?, prompts.render(name, facts)?);
        Ok(Question { system, user, schema: facts.form.schema(facts.count) })
    };
    let bare =
        question(&Facts { gaps: Vec::new(), earlier: Vec::new(), ..facts.clone() })?.tokens();
    while question(&facts)?.tokens().saturating_sub(bare) > room.saturating_sub(bare) / 3 {
        if facts.earlier.len() > facts.gaps.len() {
            facts.earlier.pop();
        } else if facts.gaps.len() > 1 {
            facts.gaps.pop();
        } else {
            break;
        }
    }
    let focus: Vec<_> = facts.gaps.iter().map(|gap| gap.position).collect();
    let mut for_source = room.saturating_sub(question(&facts)?.tokens());
    loop {
        (facts.files, facts.is_cut) = listing.excerpts(&focus, for_source);
        let question = question(&facts)?;
        // The template puts words of its own around each file, and about the cuts.
        match question.tokens().saturating_sub(room) {
            excess if excess > 0 && for_source > 0 => {
                for_source = for_source.saturating_sub(excess.max(for_source / 50))
            }
            _ => return Ok((question, facts.is_cut)),
        }
    }
}

/// Renders each template once, so that a mistake in one shows before any work.
pub fn try_prompts(prompts: &Prompts) -> Result<()> {
    let stdin = Some(Stdin::Record { fields: vec![Field { name: String::new(), kind: "" }] });
    let gap = Gap {
        is_condition: true,
        parts: vec![String::new()],
        reached_by: Some("{}".into()),
        ..Gap::default()
    };
    let facts = Facts {
        files: vec![Excerpt::default()],
        is_cut: true,
        form: Form { stdin, values: Some("integer"), args: true, files: true },
        gaps: vec![gap, Gap::default()],
        earlier: vec![String::new()],
        ..Facts::default()
    };
    let names = Strategy::ALL.map(Strategy::name).into_iter().chain([
        GENERAL_PROMPT,
        BOUNDARY_PROMPT,
        "source",
    ]);
    names.into_iter().try_for_each(|name| prompts.render(name, &facts).map(drop))
}
