//! Tests of functions: their arguments, projects, exported tests and reports.

mod exports;
mod functions;
mod projects;
mod reports;

use covhound_tests::{Project, Ran, Results};

/// The statements and checks of each test.
fn transcripts(results: &Results) -> Vec<&str> {
    results.tests().iter().map(|test| test["expect"]["stdout"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_one_test_holds(results: &Results, parts: &[&str]) {
    let all = transcripts(results);
    let found = all.iter().any(|test| parts.iter().all(|part| test.contains(part)));
    assert!(found, "no test has {parts:?}:\n{}", all.join("\n"));
}

/// Exports the suite in `out`, and gives the printed command that builds and runs the tests.
fn exported(project: &Project, format: &str, to: &str) -> String {
    let said = project.run(&format!("export out --format {format} --out {to}")).success().stdout;
    said.lines().last().unwrap().to_owned()
}

#[track_caller]
fn assert_passes_without_warning(ran: Ran) {
    let ran = ran.success();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
}

pub fn has_cmocka(test: &str) -> bool {
    let has = Project::with(&[]).shell("echo '#include <cmocka.h>' | gcc -E -").code == Some(0);
    if !has {
        covhound_tests::skip(&format!("{test} with cmocka"), "it is not installed");
    }
    has
}

fn thermostat() -> Project {
    let (project, example) =
        (Project::with(&[]), covhound_tests::repository().join("examples/thermostat/."));
    Ran::of(std::process::Command::new("cp").arg("-r").arg(example).arg(project.path("")))
        .success();
    project
}
