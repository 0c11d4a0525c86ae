//! The steps from a corpus to a suite, in order.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde::Serialize;

use super::candidate::{self, Candidate};
use super::confirm::{Confirmations, confirm};
use super::cover::{Selection, cover_without_kills};
use super::findings::Findings;
use super::kills::{KillChecker, KillCount};
use super::library::blame::Blame;
use super::library::outputs::Revealer;
use super::library::untested::{self, Attempts};
use super::library::untested_python::{self, PythonAttempts};
use super::library::{boundaries, causes};
use super::measure::vectors_of_each;
use super::sanitize::Sanitizer;
use super::shrink_tests::TestShrinker;
use super::{describe, final_suite, findings, pairs, refusals, rescue, undefined};
use crate::exec::Executor;
use crate::frontend::Subject;
use crate::model::coverage::{Coverage, Line};
use crate::model::finding::{Dismissed, Finding, Untested};
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::method::Objective;
use crate::model::run::{End, Limits};
use crate::model::suite::Test;
use crate::search::corpus::Corpus;
use crate::search::failures::FailingInputs;
use crate::search::hunt::Hunted;
use crate::sys::confine;

/// What a search hands on.
pub struct Found<'a> {
    pub corpus: Corpus,
    pub failing_inputs: FailingInputs,
    /// The limits on one run, which every entry of the corpus keeps to.
    pub limits: Limits,
    pub hunted: Option<Hunted<'a>>,
    pub keep: Keep,
}

/// Which inputs become tests.
pub enum Keep {
    /// As few as reach every goal, each of them shrunk.
    Fewest(Objective),
    /// Each of these that can be a test, unchanged. The papers' methods make their suites so.
    Each(Vec<Input>),
}

pub struct Minimized {
    pub tests: Vec<Test>,
    /// The goals of each test, as the judge's flow graph numbers them.
    pub goals: Vec<GoalSet>,
    pub coverage: Coverage,
    pub lines: Vec<Line>,
    pub kills: Option<KillCount>,
    pub findings: Vec<Finding>,
    /// It is `None` for a whole program.
    pub untested: Option<Vec<Untested>>,
    pub library: Option<LibraryReport>,
    pub notes: Vec<String>,
}

/// What is reported only of a C library.
#[derive(Serialize)]
pub struct LibraryReport {
    /// The number of branches that public tests take. The report has it with the other coverage.
    #[serde(skip)]
    pub branches_public: usize,
    pub white_box_tests: usize,
    pub inferred: Vec<String>,
    pub dismissed: BTreeSet<Dismissed>,
}

/// Chooses the tests to add to the `kept` ones of an earlier suite, each of which comes with its
/// input as the search has it. `on_confirming` is told the number of tests when the work in
/// fresh processes begins.
pub fn minimize(
    subject: &Subject,
    mut executor: Executor,
    found: Found,
    (kept, kept_inputs): (&[Test], &[Input]),
    max_tests: Option<usize>,
    on_confirming: impl FnOnce(usize),
) -> Result<Minimized> {
    let Found { mut corpus, mut failing_inputs, limits, hunted, keep } = found;
    executor.clear_filter()?;
    let constraints = std::mem::take(&mut corpus.constraints);
    let blame = Blame { subject, constraints: &constraints };
    let (mut candidates, stepping_stones) = candidate::from_corpus(subject, corpus);
    let kept_vectors = GoalSet::union_of(&vectors_of_each(subject, kept)?);
    pairs::keep_one_pair_each(subject, &mut candidates, &kept_vectors);
    let attempts = Attempts::new(&candidates, std::mem::take(&mut failing_inputs.of_functions));
    let python_attempts =
        PythonAttempts::new(&candidates, std::mem::take(&mut failing_inputs.of_python));
    let fills_up = max_tests.is_some() && matches!(keep, Keep::Fewest(Objective::Mutants));
    let mut kills = match hunted {
        Some(mut hunted) => {
            if fills_up {
                hunted
                    .killers
                    .extend(hunted.examples.drain(..).map(|input| (input, GoalSet::default())));
            }
            Some(find_kills(subject, &mut executor, limits, hunted, &mut candidates)?)
        }
        None => None,
    };
    let sanitizer = Sanitizer::new(subject)?;

    // In the workers: choose the tests, and shrink them and the failing inputs.
    let selection = match keep {
        Keep::Each(_) => Selection::All { most: max_tests },
        Keep::Fewest(goal) if goal == Objective::Mutants || max_tests.is_some() => {
            Selection::Ranked { most: max_tests, by_tier: subject.tests_functions, fills_up }
        }
        Keep::Fewest(_) if kills.is_some() => {
            Selection::Balanced { by_tier: subject.api.is_some() }
        }
        Keep::Fewest(_) if subject.tests_functions => Selection::CoverByTier,
        Keep::Fewest(_) => Selection::Cover,
    };
    let chosen = match &keep {
        Keep::Each(inputs) => unchanged(executor.with_types(inputs)?),
        Keep::Fewest(_) => {
            let defined = undefined::remove(
                subject,
                &mut executor,
                limits,
                &candidates,
                selection,
                &sanitizer,
            )?;
            let executor = &mut executor;
            TestShrinker { subject, executor, limits, sanitizer: &sanitizer, kills: kills.as_mut() }
                .choose_and_shrink(&defined, selection)?
        }
    };
    let with_undefined_behaviour = failing_inputs.take_undefined();
    let (refused, failed): (Vec<_>, Vec<_>) =
        failing_inputs.into_inputs().partition(|each| matches!(each.end, End::Refused(_)));
    let mut findings = findings::from_failures(blame, &mut executor, &sanitizer, limits, failed)?;
    let at_boundaries = boundaries::inputs_at_boundaries(subject, &mut executor, limits, &chosen)?;
    // A fresh process starts sooner if the process that it is forked from is small.
    drop(executor);
    confine::release_unused_memory();

    // In fresh processes: confirm the tests, choose again, and measure the suite.
    on_confirming(chosen.len());
    sanitizer.examine_all(&[&at_boundaries, &with_undefined_behaviour, kept_inputs].concat())?;
    let Confirmations { mut confirmed, rejections, kept_goals } =
        confirm(subject, &sanitizer, &chosen)?;
    if matches!(keep, Keep::Fewest(_)) {
        let rescued = if subject.tests_functions {
            rescue::stand_ins(candidates, &chosen, &kept_goals)
        } else {
            let reserves: Vec<_> =
                candidates.into_iter().map(|each| each.input).chain(stepping_stones).collect();
            rescue::lost_goals(subject, &chosen, &confirmed, &reserves)?
        };
        if !rescued.is_empty() {
            confirmed.extend(confirm(subject, &sanitizer, &rescued)?.confirmed);
        }
    }
    if let Some(checker) = kills.as_mut().filter(|_| subject.api.is_some()) {
        checker.choose_checks(&mut confirmed)?;
    }
    let suite = final_suite::choose_and_replay(subject, confirmed, selection, kept)?;
    let kill_count =
        kills.as_ref().map(|kills| kills.count(suite.tests.iter().map(|test| &test.goals)));
    let mut notes = describe::notes(&suite.tests, &rejections);
    let (tests, goals) = describe::name_tests(subject, suite.tests, selection, kills.as_ref());

    sanitizer.add_findings(blame, &mut findings)?;
    let Findings { reported: mut findings, mut dismissed } = findings;
    let mut untested = subject
        .python
        .as_ref()
        .map(|api| untested_python::list(subject, api, &suite.lines, &python_attempts));
    let mut library = None;
    if let Some(api) = &subject.api {
        dismissed.retain(|each| findings.iter().all(|finding| finding.place != each.place));
        findings = causes::group(findings, &suite.lines);
        untested = Some(untested::list(subject, api, &suite.lines, &attempts));
        library = Some(LibraryReport {
            branches_public: suite.branches_public,
            white_box_tests: tests.iter().filter(|test| test.white_box).count(),
            inferred: api.inferences(&constraints),
            dismissed,
        });
    }
    notes.extend(refusals::notes(subject, &refused, &suite.lines)?);
    notes.extend(sanitizer.note());
    Ok(Minimized {
        tests,
        goals,
        coverage: suite.coverage,
        lines: suite.lines,
        kills: kill_count,
        findings,
        untested,
        library,
        notes,
    })
}

/// Adds the hunt's killers to the candidates, and to each candidate's goals the kills that it makes.
fn find_kills<'a>(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    hunted: Hunted<'a>,
    candidates: &mut Vec<Candidate>,
) -> Result<KillChecker<'a>> {
    let mut checker = KillChecker::new(hunted, subject, executor, limits, candidates)?;
    let choices: Vec<_> = candidates.iter().map(Candidate::choice).collect();
    let covering = cover_without_kills(&choices, subject.tests_functions);
    // The tests will get their patterns and getters, so their kills are counted with those.
    for &index in &covering {
        let Candidate { input, goals, .. } = &mut candidates[index];
        let revealed = Revealer { executor, limits }.reveal(input)?;
        if revealed != *input {
            let kills = checker.kills(&revealed, &goals.kills())?;
            if kills == goals.kills() {
                *input = revealed;
            }
        }
    }
    checker.add_kills(candidates, &covering)?;
    Ok(checker)
}

/// A candidate for each distinct input whose run can be a test.
fn unchanged(runs: Vec<(Input, End)>) -> Vec<Candidate> {
    let mut seen = HashSet::new();
    runs.into_iter()
        .filter(|(input, end)| end.can_be_a_test() && seen.insert(input.clone()))
        .map(|(input, _)| Candidate::of_input(input))
        .collect()
}
