//! Mutation analysis, the hunt for mutants, and the boundary-value study.

mod analysis;
mod hunt;
mod study;

use covhound_tests::Project;
use serde_json::Value;

/// Runs `mutate` on the folder `out`, and gives what it printed and what it wrote.
#[track_caller]
fn mutate(project: &Project, options: &str) -> (String, Value) {
    let said = project.run(&format!("mutate out {options}")).success().stdout;
    (said, serde_json::from_str(&project.read("out/mutation.json")).unwrap())
}

fn results(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

/// Of the one mutant whose diff holds this text.
#[track_caller]
fn status<'a>(report: &'a Value, diff: &str) -> &'a str {
    let found: Vec<_> = results(report)
        .iter()
        .filter(|entry| entry["diff"].as_str().unwrap().contains(diff))
        .collect();
    assert_eq!(found.len(), 1, "{diff}: {found:?}");
    found[0]["status"].as_str().unwrap()
}
