//! Exported tests do no harm, and pass on unchanged code wherever they run.

mod build_systems;
mod files;
mod harm;
mod layout;
mod python;
mod verification;
mod world;

pub use self::build_systems::has_cmake;
use covhound_tests::{Project, Ran, Results};

fn project_with(fixture: &str) -> Project {
    Project::with(&[&format!("tests/fixtures/exports/{fixture}")])
}

/// Exports the suite in `out`, which must pass its own check. Gives the command that builds and runs the tests.
#[track_caller]
fn export(project: &Project, format: &str, to: &str) -> String {
    let said = project.run(&format!("export out --format {format} --out {to}")).success().stdout;
    assert!(said.contains("They were run once, and pass."), "{said}");
    said.lines().last().unwrap().to_owned()
}

/// Runs a command as a developer's shell would, with nothing of what `gen` had.
fn in_another_shell(project: &Project, command: &str) -> Ran {
    let variables =
        "HOME=/home/other TZ=JST-9 LANG=C.UTF-8 MODE=fast APP_LOG=verbose APP_GREETING=hi";
    project.shell(&format!("export {variables}; umask 077; echo 99 | ({command}) 3</dev/null"))
}

/// Whether a test of the suite calls this function with 1 as its only argument.
fn calls_with_1(results: &Results, function: &str) -> bool {
    let mut steps = results.tests().iter().flat_map(|test| test["steps"].as_array().unwrap());
    steps.any(|step| {
        step["call"]["function"] == function && step["call"]["arguments"] == serde_json::json!([1])
    })
}

fn notes(results: &Results) -> Vec<&str> {
    results.report["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap()).collect()
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

pub fn notices_refusals(results: &Results, test: &str) -> bool {
    let notices = results.report["confinement"]["refusals_noticed"] == true;
    if !notices {
        covhound_tests::skip(test, "this system allows no seccomp supervisor");
    }
    notices
}
