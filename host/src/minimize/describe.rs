//! Names the tests of the final suite, says what each is there for, and notes their weaknesses.

use std::collections::BTreeSet;

use super::confirm::{Confirmed, Rejection};
use super::cover::Selection;
use super::kills::KillChecker;
use super::refusals;
use crate::frontend::Subject;
use crate::model::coverage::Place;
use crate::model::goal::{Goal, GoalCounts, GoalSet};
use crate::model::suite::Test;

/// A test lists at most this many places, and this many mutants.
const MOST_LISTED: usize = 5;

/// Returns the tests, and the goals of each. Unless the selection has an order, the tests go in the
/// order of the lines that they alone cover, so that the suite reads like the source.
/// The tests of one function stay together, and white-box tests come last.
pub fn name_tests(
    subject: &Subject,
    tests: Vec<Confirmed>,
    selection: Selection,
    kills: Option<&KillChecker>,
) -> (Vec<Test>, Vec<GoalSet>) {
    let counts = GoalCounts::of(tests.iter().map(|test| &test.goals));
    let flow = subject.judge.flow();
    let mut described = Vec::new();
    for test in tests {
        let unique = counts.unique_to(&test.goals);
        described.push((flow.places_of(&unique), unique, test));
    }
    if !selection.has_order() {
        described.sort_by_cached_key(|(places, _, test)| {
            let case = test.candidate.input.calls.as_ref();
            let function =
                case.and_then(|case| Some(case.steps[case.main_call()?].call()?.function));
            let of_python = test.candidate.input.python.as_ref();
            let counter = of_python.and_then(|case| case.main_call()?.1.function.result_counter);
            (test.is_white_box, function, counter, places.is_empty(), places.clone())
        });
    }

    let digits = described.len().to_string().len().max(2);
    let mut named = Vec::new();
    let mut goals = Vec::new();
    for (places, unique, test) in described {
        // A kill by path is not listed, because no failing test would show it.
        let killed = unique.iter().filter_map(|goal| match goal {
            Goal::OutputKill(mutant) => Some(kills?.describe(mutant)),
            _ => None,
        });
        named.push(Test {
            name: format!("test-{:0digits$}", named.len() + 1),
            covers: listed_places(&places),
            kills: killed.take(MOST_LISTED).collect(),
            fragile: test.path_varies,
            white_box: test.is_white_box,
            sanitizer: test.sanitizer_report.map(|report| report.to_string()),
            exported: None,
            input: test.input,
            expect: test.expect,
        });
        goals.push(test.goals);
    }
    (named, goals)
}

/// The first few of the places that a test alone covers, as a suite or a report lists them.
pub fn listed_places(places: &BTreeSet<&Place>) -> Vec<String> {
    let in_sources = places.iter().filter(|place| !place.is_generated());
    in_sources.take(MOST_LISTED).map(ToString::to_string).collect()
}

/// Tells the user about tests that are weaker than the rest, and about inputs that were left out.
pub fn notes(tests: &[Confirmed], rejections: &[Rejection]) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note_count = |what: &str, count: usize| {
        if count > 0 {
            notes.push(format!("{what}: {count}"));
        }
    };
    let count_tests =
        |is_meant: fn(&Confirmed) -> bool| tests.iter().filter(|test| is_meant(test)).count();

    note_count(
        "inputs left out because a fresh process crashed on them, or because their end depends on \
         the run or the machine",
        rejections.iter().filter(|rejection| **rejection == Rejection::Unsteady).count(),
    );
    note_count(
        "tests that do not check stdout, because it varies",
        count_tests(|test| test.expect.stdout.is_none() && test.sanitizer_report.is_none()),
    );
    note_count(
        "tests that accept any exit status, because it differs between builds (does main return a \
         value?)",
        count_tests(|test| test.expect.any_status && test.sanitizer_report.is_none()),
    );
    note_count(
        "tests that trip a sanitizer, and so expect only that the program ends",
        count_tests(|test| test.sanitizer_report.is_some()),
    );
    note_count(
        "tests that leave a value unchecked, because it varies between runs, builds or machines",
        count_tests(|test| test.has_varying_value),
    );
    note_count(
        "fragile tests, whose branches depend on uninitialised memory, the clock or the machine and \
         may differ in another build",
        count_tests(|test| test.path_varies),
    );

    // The workers notice nearly all refusals, and can tell their places. These are the rest.
    for rejection in BTreeSet::from_iter(rejections) {
        if let Rejection::Refused(attempt) = rejection {
            notes.push(refusals::note("the subject", attempt));
        }
    }
    notes
}
