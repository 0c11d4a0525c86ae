//! A suite that lives in a project: through edits, beside other tests, and in other tools' reports.

mod accepted;
mod cmake;
mod databases;
mod edits;
mod keeping;
mod narrowing;
mod reports;

use std::collections::BTreeMap;

use covhound_tests::{Project, Results};

use crate::suites::replace_in;

const BUDGET: &str = "--execs 6000";
const NEW_FUNCTION: &str = "int pump_is_fast(int speed) {\n    return speed > 77 ? 5 : 6;\n}\n\n";

/// The pump driver with a suite in `out`.
fn pump() -> (Project, Results) {
    let project = pump_sources();
    let results = project.generate(&format!("pump.c {BUDGET}"));
    results.assert_full_coverage();
    (project, results)
}

fn pump_sources() -> Project {
    Project::with(&["tests/fixtures/subjects/pump/pump.c", "tests/fixtures/subjects/pump/pump.h"])
}

/// Puts [`NEW_FUNCTION`] at the top of the driver, which moves all its other code down.
fn add_function(project: &Project) {
    replace_in(
        project,
        "pump.c",
        "static int speed_for",
        &format!("{NEW_FUNCTION}static int speed_for"),
    );
    replace_in(project, "pump.h", "int pump_init", "int pump_is_fast(int speed);\nint pump_init");
}

/// Exports the suite in `out` to the folder `t`, which also runs it. Returns the text of each test
/// and fixture, with its comment, by the line that declares it.
fn exported_functions(project: &Project) -> BTreeMap<String, String> {
    project.run("export out --format c --out t").success();
    let mut functions = BTreeMap::new();
    for name in project
        .list("t")
        .iter()
        .filter(|name| name.starts_with("test_") || name.starts_with("whitebox_"))
    {
        for paragraph in project.read(&format!("t/{name}")).split("\n\n") {
            let heading = paragraph.lines().find(|line| line.starts_with("static "));
            functions.extend(heading.map(|heading| (heading.to_owned(), paragraph.to_owned())));
        }
    }
    assert!(!functions.is_empty());
    functions
}
