//! A model's rewrites, one function at a time: it proposes several and scores them, and the best that holds is kept.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::Reduction;
use super::comparison::{Comparison, Objection};
use crate::frontend::Subject;
use crate::frontend::c::{compact, document, replace, without_comments};
use crate::model::document::{Document, Fragment, filled_lines, words};
use crate::output::report::{Rewrite, Verdict};
use crate::services::llm::{
    Model, Object, Prompts, Question, Unanswered, estimate_tokens, salvage, schema,
};
use crate::sys::interrupt;

const PROPOSALS: u64 = 3;
/// Calls for one function: the first, and the retries with a counter-example.
const ROUNDS: u32 = 3;
/// A shorter function has nothing to lose that is worth a call.
const FEWEST_LINES: usize = 4;
const LINES_OF_A_COMPILER_MESSAGE: usize = 3;

/// What rewrite.txt can use.
#[derive(Default, Serialize)]
struct Facts {
    name: String,
    function: String,
    dependencies: Vec<String>,
    count: u64,
    rejected: Vec<Rejected>,
}

#[derive(Clone, Serialize)]
struct Rejected {
    code: String,
    reason: String,
}

/// Rewrites the functions, the longest first, until `budget_share` of the model's budget is spent.
/// `originals` are the documents that the subject was built from.
pub fn rewrite(
    reduction: &mut Reduction,
    (subject, originals): (&Subject, &[Document]),
    comparison: &Comparison,
    model: &mut Model,
    budget_share: f64,
    mut announce: impl FnMut(&str),
) -> Result<(), Unanswered> {
    let sources = reduction.sources().iter().enumerate();
    let mut functions: Vec<_> = sources
        .flat_map(|(unit, source)| {
            source
                .outline
                .functions
                .iter()
                .map(move |function| (unit, function.clone(), code_of(source, function)))
        })
        .filter(|(.., code)| code.lines().count() >= FEWEST_LINES)
        .collect();
    functions.sort_by_key(|(.., code)| Reverse(code.len()));

    for (unit, function, code) in functions {
        let places: BTreeSet<_> =
            originals[unit].places().take(function.lines.end).skip(function.lines.start).collect();
        let goals = (0..comparison.reached.len())
            .filter(|&goal| places.contains(subject.flow.place_of_goal(goal)));
        let (reached, missed): (Vec<_>, Vec<_>) = goals.partition(|&goal| comparison.reached[goal]);
        let lines = code.lines().count();
        let mut rewrite = Rewrite {
            function: function.name().into(),
            verdict: Verdict::NotAsked,
            lines_before: lines,
            lines_after: lines,
            reasons: Vec::new(),
            branches_unchecked: missed
                .iter()
                .filter(|&&goal| goal < subject.flow.branch_count())
                .count(),
        };
        let obstacle = match () {
            () if reached.is_empty() => {
                Some("no steady input reaches it, so a rewrite could not be checked")
            }
            () if !is_plain_code(&code) => Some("it holds a directive or assembly"),
            () if estimate_tokens(&code) > model.reply_room() => {
                Some("it is longer than a reply may be; raise --context")
            }
            () => None,
        };
        rewrite.reasons.extend(obstacle.map(String::from));
        let mut outcome = Ok(());
        if obstacle.is_none() {
            announce(function.name());
            let mut attempt = Attempt {
                reduction,
                comparison,
                unit,
                function: &function,
                code,
                rewrite: &mut rewrite,
            };
            outcome = attempt.run(model, budget_share);
        }
        match outcome {
            Err(Unanswered::OverBudget) => {
                rewrite.reasons.push("the model's budget is spent".into())
            }
            Err(Unanswered::TooLong) => rewrite.reasons.push("it does not fit the context".into()),
            other => other?,
        }
        reduction.rewrites.push(rewrite);
    }
    Ok(())
}

fn code_of(document: &Document, fragment: &Fragment) -> String {
    String::from_utf8_lossy(&compact(&document.text[fragment.bytes.clone()])).trim_end().to_owned()
}

/// Directives and assembly could make the compiler, which is not confined, read any file.
fn is_plain_code(code: &str) -> bool {
    let is_directive = |line: &str| {
        ["#", "%:", "??=", "\\"]
            .iter()
            .any(|sign| line.trim_start_matches(|c: char| c <= ' ').starts_with(sign))
    };
    let is_special = |word: &str| matches!(word.trim_matches('_'), "asm" | "Pragma");
    let is_spliced =
        |line: &str| line.trim_end().ends_with('\\') || line.trim_end().ends_with("??/");
    !code.lines().any(|line| is_directive(line) || is_spliced(line))
        && !words(code.as_bytes()).any(is_special)
}

/// Without layout, so that putting a function on one line gains nothing.
fn weight(code: &str) -> u64 {
    estimate_tokens(&code.split_whitespace().collect::<Vec<_>>().join(" "))
}

struct Attempt<'a> {
    reduction: &'a mut Reduction,
    comparison: &'a Comparison<'a>,
    unit: usize,
    /// Its lines still hold after other functions were rewritten, but its bytes do not.
    function: &'a Fragment,
    code: String,
    rewrite: &'a mut Rewrite,
}

impl Attempt<'_> {
    fn run(&mut self, model: &mut Model, budget_share: f64) -> Result<(), Unanswered> {
        let (mut tried, mut rejected) = (BTreeSet::new(), Vec::new());
        for _ in 0..ROUNDS {
            if model.share_spent() >= budget_share {
                return Err(Unanswered::OverBudget);
            }
            let count =
                (model.reply_room() / estimate_tokens(&self.code).max(1)).clamp(1, PROPOSALS);
            let reply = model.ask(
                |prompts, room| self.question(prompts, room, count, &rejected),
                &interrupt::received,
            )?;
            if self.rewrite.verdict == Verdict::NotAsked {
                self.rewrite.verdict = Verdict::NoProposal;
            }
            let mut proposals = salvage(&reply, proposal);
            proposals.retain(|(code, _)| {
                weight(code) < weight(&self.code) && tried.insert(code.clone())
            });
            proposals.sort_by(|(one, score), (other, other_score)| {
                other_score.total_cmp(score).then(weight(one).cmp(&weight(other)))
            });
            rejected.clear();
            for (code, _) in proposals.into_iter().take(PROPOSALS as usize) {
                let Some(reason) = self.try_out(&code)? else {
                    (self.rewrite.verdict, self.rewrite.lines_after) =
                        (Verdict::Accepted, code.lines().count());
                    return Ok(());
                };
                self.rewrite.verdict = Verdict::Rejected;
                self.rewrite.reasons.push(reason.clone());
                rejected.push(Rejected { code, reason });
            }
            if rejected.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn question(
        &self,
        prompts: &Prompts,
        room: u64,
        count: u64,
        rejected: &[Rejected],
    ) -> Result<Question> {
        let mut facts = Facts {
            name: self.function.name().into(),
            function: self.code.clone(),
            dependencies: dependencies(&self.reduction.documents, self.function),
            count,
            rejected: rejected.to_vec(),
        };
        let proposal = schema::object([
            ("code", schema::plain("string")),
            ("score", schema::plain("integer")),
        ]);
        let schema =
            schema::object([("rewrites", schema::list_of_exactly(count as usize, proposal))]);
        loop {
            let (system, user) =
                (prompts.render("rewriter", &facts)?, prompts.render("rewrite", &facts)?);
            let question = Question { system, user, schema: schema.clone() };
            let longest =
                (0..facts.dependencies.len()).max_by_key(|&at| facts.dependencies[at].len());
            match longest {
                _ if question.tokens() <= room => return Ok(question),
                _ if facts.rejected.len() > 1 => drop(facts.rejected.pop()),
                Some(longest) => drop(facts.dependencies.remove(longest)),
                None => return Ok(question),
            }
        }
    }

    /// Keeps the rewrite, or says why not.
    fn try_out(&mut self, code: &str) -> Result<Option<String>> {
        let name = self.function.name();
        let parsed =
            document(&self.reduction.documents[self.unit].name, code.as_bytes()).outline.functions;
        if !matches!(&parsed[..], [only] if only.name() == name && only.bytes.len() == code.len()) {
            return Ok(Some(format!("it is not just one whole definition of {name}")));
        } else if !is_plain_code(code) {
            return Ok(Some("it holds a directive or assembly".into()));
        } else if code.lines().count() > self.rewrite.lines_before {
            return Ok(Some("it has more lines than the original".into()));
        }
        let source = &self.reduction.documents[self.unit];
        let mut functions = source.outline.functions.iter();
        let Some(old) = functions
            .find(|old| old.name() == name && old.lines.start == self.function.lines.start)
        else {
            return Ok(Some("its place in the source was lost".into()));
        };
        let mut text = source.text.clone();
        replace(&mut text, old.bytes.clone(), code.as_bytes());
        let changed = document(&source.name, &text);
        let kept = std::mem::replace(&mut self.reduction.documents[self.unit], changed);
        let objection = self.comparison.object_to(self.reduction.texts(), Some((self.unit, name)));
        // An interrupt cuts the search for a difference short, so finding none shows nothing.
        if !matches!(objection, Ok(None)) || interrupt::received() {
            self.reduction.documents[self.unit] = kept;
        }
        Ok(objection?
            .map(reason)
            .or(interrupt::received().then(|| "its check was interrupted".into())))
    }
}

pub fn reason(objection: Objection) -> String {
    match objection {
        Objection::DoesNotBuild(message) => {
            // Without places, which hold temporary paths, so that the next prompt is the same in every run.
            let causes = message.lines().filter_map(|line| {
                line.find("error: ")
                    .or_else(|| line.find("undefined reference"))
                    .map(|at| &line[at..])
            });
            let causes: Vec<_> = causes.take(LINES_OF_A_COMPILER_MESSAGE).collect();
            format!("it does not build: {}", causes.join("; "))
        }
        Objection::Differs { input, original, changed } => {
            format!("with {}, the original {original}, but the rewrite {changed}", input.brief())
        }
    }
}

/// The code, without comments or a fence, and its score.
fn proposal(object: &Object) -> Option<(String, f64)> {
    let lines: Vec<_> = object
        .get("code")?
        .as_str()?
        .split(['\n', '\r'])
        .filter(|line| !line.starts_with("```"))
        .collect();
    let code = compact(&without_comments(lines.join("\n").as_bytes()));
    let code = (filled_lines(&code).count() > 0)
        .then(|| String::from_utf8_lossy(&code).trim().to_owned())?;
    Some((code, object.get("score").and_then(Value::as_f64).unwrap_or(0.0)))
}

/// The declarations that a function needs, directly or not, and the headings of the functions that it calls.
fn dependencies(documents: &[Document], function: &Fragment) -> Vec<String> {
    let all = |list: fn(&Document) -> &[Fragment]| {
        documents.iter().flat_map(move |document| {
            list(document).iter().map(move |fragment| (document, fragment))
        })
    };
    let declarations = || all(|document| &document.outline.declarations);
    let mut used = function.uses.clone();
    let is_used = |fragment: &Fragment, used: &BTreeSet<String>| {
        fragment.names.iter().any(|name| used.contains(name))
    };
    loop {
        let known = used.len();
        let more = declarations()
            .filter(|(_, fragment)| is_used(fragment, &used))
            .flat_map(|(_, fragment)| fragment.uses.clone());
        used.extend(more.collect::<Vec<_>>());
        if used.len() == known {
            break;
        }
    }
    used.remove(function.name());
    let needed = declarations().chain(all(|document| &document.outline.prototypes));
    let needed = needed
        .filter(|(_, fragment)| is_used(fragment, &used))
        .map(|(document, fragment)| code_of(document, fragment));
    let called = all(|document| &document.outline.functions)
        .filter(|(_, fragment)| is_used(fragment, &used));
    let heading = |(document, fragment)| {
        format!("{};", code_of(document, fragment).split('{').next().unwrap_or_default().trim())
    };
    needed.chain(called.map(heading)).collect()
}

/// Renders the templates once, so that a mistake in one shows before any work.
pub fn try_prompts(prompts: &Prompts) -> Result<()> {
    let rejected = vec![Rejected { code: String::new(), reason: String::new() }];
    let facts = Facts { dependencies: vec![String::new()], rejected, ..Facts::default() };
    ["rewriter", "rewrite"].iter().try_for_each(|name| prompts.render(name, &facts).map(drop))
}
