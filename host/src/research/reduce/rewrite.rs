//! Has a model shorten one function at a time. It proposes several rewrites and scores them, and the
//! best one that behaves like the original is kept.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use super::comparison::{ChangedFunction, Comparison};
use super::question::{Proposal, Rejected, TemplateVariables, code_of, dependencies};
use super::reduction::Reduction;
use crate::frontend::Subject;
use crate::model::document::{Document, Fragment};
use crate::model::goal::Goal;
use crate::output::report::{Rewrite, RewriteVerdict};
use crate::services::llm::{Model, Prompts, Unanswered, estimate_tokens, salvage};
use crate::sys::interrupt;

const PROPOSALS_PER_CALL: u64 = 3;
/// The first call, and the retries that show the model a counter-example.
const CALLS_PER_FUNCTION: u32 = 3;
/// A shorter function could not lose enough to be worth a call.
const FEWEST_LINES: usize = 4;
const NOT_SAFE: &str = "it holds a directive or assembly";

pub struct Rewriter<'a, 'r> {
    pub reduction: &'a mut Reduction<'r>,
    pub subject: &'a Subject,
    /// The documents that the subject was built from.
    pub originals: &'a [Document],
    pub comparison: &'a Comparison<'a>,
    pub model: &'a mut Model,
    /// No call starts once this share of the model's budget is spent.
    pub budget_share: f64,
}

/// A function to rewrite.
struct Target {
    /// The index of its source.
    unit: usize,
    /// Its lines stay valid when other functions are rewritten, but its bytes do not.
    function: Fragment,
    code: String,
}

impl Rewriter<'_, '_> {
    /// Goes through the functions, the longest first. `on_function` is told the name of each one
    /// that the model is asked about.
    pub fn run(mut self, mut on_function: impl FnMut(&str)) -> Result<(), Unanswered> {
        for target in self.targets() {
            let goals = self.goals_in(&target);
            let is_reached = |goal: &&Goal| self.comparison.reached.contains(**goal);
            let (reached, missed): (Vec<&Goal>, Vec<&Goal>) = goals.iter().partition(is_reached);
            let lines = target.code.lines().count();
            let mut record = Rewrite {
                function: target.function.name().into(),
                verdict: RewriteVerdict::NotAsked,
                lines_before: lines,
                lines_after: lines,
                reasons: Vec::new(),
                branches_unchecked: missed
                    .iter()
                    .filter(|goal| matches!(goal, Goal::Branch(_)))
                    .count(),
            };

            let obstacle = if reached.is_empty() {
                Some("no steady input reaches it, so a rewrite could not be checked")
            } else if !self.reduction.editor.is_safe_to_compile(&target.code) {
                Some(NOT_SAFE)
            } else if estimate_tokens(&target.code) > self.model.reply_room() {
                Some("it is longer than a reply may be; raise --context")
            } else {
                on_function(target.function.name());
                match self.rewrite(&target, &mut record) {
                    Ok(()) => None,
                    Err(Unanswered::OverBudget) => Some("the model's budget is spent"),
                    Err(Unanswered::TooLong) => Some("it does not fit the context"),
                    Err(other) => return Err(other),
                }
            };
            record.reasons.extend(obstacle.map(String::from));
            self.reduction.rewrites.push(record);
        }
        Ok(())
    }

    fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for (unit, source) in self.reduction.sources().iter().enumerate() {
            for function in &source.outline.functions {
                let code = code_of(self.reduction.editor, source, function);
                if code.lines().count() >= FEWEST_LINES {
                    targets.push(Target { unit, function: function.clone(), code });
                }
            }
        }
        targets.sort_by_key(|target| Reverse(target.code.len()));
        targets
    }

    /// The branches and lines of the original function.
    fn goals_in(&self, target: &Target) -> Vec<Goal> {
        let lines = &target.function.lines;
        let places: BTreeSet<_> =
            self.originals[target.unit].places().take(lines.end).skip(lines.start).collect();
        let flow = &self.subject.flow;
        let branches = (0..flow.branch_count()).map(Goal::Branch);
        let all = branches.chain((0..flow.line_count()).map(Goal::Line));
        all.filter(|&goal| flow.place_of_goal(goal).is_some_and(|place| places.contains(place)))
            .collect()
    }

    /// Asks until a rewrite is accepted, or the model has nothing new to offer.
    fn rewrite(&mut self, target: &Target, record: &mut Rewrite) -> Result<(), Unanswered> {
        let mut seen = BTreeSet::new();
        let mut rejected = Vec::new();
        for _ in 0..CALLS_PER_FUNCTION {
            let mut proposals = self.ask(target, &rejected)?;
            if record.verdict == RewriteVerdict::NotAsked {
                record.verdict = RewriteVerdict::NoProposal;
            }
            proposals.retain(|each| {
                length(&each.code) < length(&target.code) && seen.insert(each.code.clone())
            });
            proposals.sort_by(|one, other| {
                other.score.total_cmp(&one.score).then(length(&one.code).cmp(&length(&other.code)))
            });

            rejected.clear();
            for Proposal { code, .. } in proposals.into_iter().take(PROPOSALS_PER_CALL as usize) {
                let Some(reason) = self.apply_unless_wrong(target, &code)? else {
                    record.verdict = RewriteVerdict::Accepted;
                    record.lines_after = code.lines().count();
                    return Ok(());
                };
                record.verdict = RewriteVerdict::Rejected;
                record.reasons.push(reason.clone());
                rejected.push(Rejected { code, reason });
            }
            if rejected.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn ask(&mut self, target: &Target, rejected: &[Rejected]) -> Result<Vec<Proposal>, Unanswered> {
        if self.model.share_spent() >= self.budget_share {
            return Err(Unanswered::OverBudget);
        }
        let editor = self.reduction.editor;
        let fitting_in_a_reply = self.model.reply_room() / estimate_tokens(&target.code).max(1);
        let compose = |prompts: &Prompts, room| {
            let variables = TemplateVariables {
                name: target.function.name().into(),
                function: target.code.clone(),
                dependencies: dependencies(editor, &self.reduction.documents, &target.function),
                count: fitting_in_a_reply.clamp(1, PROPOSALS_PER_CALL),
                rejected: rejected.to_vec(),
            };
            variables.fit(prompts, room)
        };
        let reply = self.model.ask(compose, &interrupt::received)?;
        Ok(salvage(&reply, |object| Proposal::read(editor, object)))
    }

    /// Puts a rewrite into the reduction. If it must not stay there, returns the reason.
    fn apply_unless_wrong(&mut self, target: &Target, code: &str) -> Result<Option<String>> {
        let editor = self.reduction.editor;
        let name = target.function.name();
        let source = &self.reduction.documents[target.unit];

        let parsed = editor.parse(&source.name, code.as_bytes()).outline.functions;
        if !matches!(&parsed[..], [only] if only.name() == name && only.bytes.len() == code.len()) {
            return Ok(Some(format!("it is not just one whole definition of {name}")));
        }
        if !editor.is_safe_to_compile(code) {
            return Ok(Some(NOT_SAFE.into()));
        }
        if code.lines().count() > target.code.lines().count() {
            return Ok(Some("it has more lines than the original".into()));
        }
        let is_target = |each: &&Fragment| {
            each.name() == name && each.lines.start == target.function.lines.start
        };
        let Some(old) = source.outline.functions.iter().find(is_target) else {
            return Ok(Some("its place in the source was lost".into()));
        };

        let mut text = source.text.clone();
        editor.replace(&mut text, old.bytes.clone(), code.as_bytes());
        let changed = editor.parse(&source.name, &text);
        let unchanged = std::mem::replace(&mut self.reduction.documents[target.unit], changed);

        let changed = ChangedFunction { unit: target.unit, name };
        let objection = self.comparison.object_to(self.reduction.texts(), Some(changed));
        let reason = objection.map(|objection| match objection {
            Some(objection) => Some(objection.to_string()),
            // An interrupt cuts the search for a difference short, so finding none shows nothing.
            None if interrupt::received() => Some("its check was interrupted".into()),
            None => None,
        });
        if !matches!(reason, Ok(None)) {
            self.reduction.documents[target.unit] = unchanged;
        }
        reason
    }
}

/// The length in tokens without layout, so that putting a function on one line gains nothing.
fn length(code: &str) -> u64 {
    estimate_tokens(&code.split_whitespace().collect::<Vec<_>>().join(" "))
}
