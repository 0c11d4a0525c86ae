//! The policy on a microcontroller.

mod emulated;
mod ports;

use covhound_tests::Project;

#[track_caller]
fn assert_same_run(project: &Project, one: &str, other: &str) {
    for file in ["suite.json", "trace.jsonl"] {
        let [one, other] = [one, other].map(|out| project.read(&format!("{out}/{file}")));
        assert!(one == other, "{file} differs");
    }
}
