//! Everything that involves a language model.

mod assisted;
mod command;
mod failures;
mod libraries;
mod methods;
mod modules;
mod prompts;
mod providers;
mod reading_c;
mod real;
mod recording;
mod reduce;
mod thinking;

use covhound_tests::mock::{Mock, tests};
use covhound_tests::{Project, Results};

/// A few prompts on the triangle, with no Stage I.
fn ask(project: &Project, mock: &Mock, provider: &str, episodes: usize) -> Results {
    project.generate(&format!(
        "triangle.c --method ks-llm --episodes {episodes} {}",
        mock.options(provider)
    ))
}

/// Gives another triangle in each reply, and no rewrites.
fn inventive() -> Mock {
    Mock::start(|index, request| request.answer(tests(&[&format!("{} 4 5", index + 1)])))
}

fn stdins(results: &Results) -> Vec<&str> {
    let mut stdins: Vec<_> =
        results.tests().iter().map(|test| test["stdin"].as_str().unwrap_or("")).collect();
    stdins.sort_unstable();
    stdins
}

#[track_caller]
fn assert_noted(results: &Results, phrase: &str) {
    let notes = results.report["notes"].to_string();
    assert!(notes.contains(phrase), "no {phrase:?} in {notes}");
}
