//! Mutation analysis, the hunt for mutants, and the boundary-value study.

mod analysis;
mod hunt;
mod kinds;
mod python;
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

fn verdicts(report: &Value) -> Vec<(&Value, &Value, bool)> {
    results(report)
        .iter()
        .map(|entry| (&entry["diff"], &entry["status"], entry["path_differs_in"].is_string()))
        .collect()
}

/// Returns the report of the usual way to run mutants.
#[track_caller]
fn assert_same_verdicts_one_by_one(project: &Project, options: &str) -> Value {
    let [(_, together), (_, alone)] =
        ["", "--one-by-one"].map(|way| mutate(project, &format!("{options} {way}")));
    assert_eq!(alone["built_alone"], results(&alone).len());
    assert!(
        together["built_alone"].as_u64() < Some(results(&alone).len() as u64 / 5),
        "{}",
        together["built_alone"]
    );
    for (together, alone) in verdicts(&together).into_iter().zip(verdicts(&alone)) {
        assert_eq!(together, alone);
    }
    together
}
