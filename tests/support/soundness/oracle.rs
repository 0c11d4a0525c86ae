//! Finds the branches that runs on random inputs take, with nothing but gcc and gcov.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::{Generated, SUBJECT};
use crate::Project;

const RANDOM_RUNS: &str = include_str!("random_runs.c");

/// A file's name, a line, and the number of a branch on that line.
pub type Place = (String, u64, u64);

pub fn file_name(path: &Value) -> String {
    Path::new(path.as_str().unwrap()).file_name().unwrap().to_string_lossy().into_owned()
}

pub fn branch_counts(project: &Project, program: &Generated, cc: &str) -> BTreeMap<Place, u64> {
    project.write("random_runs.c", RANDOM_RUNS);
    project.write("caller.c", program.caller.as_deref().unwrap_or(""));
    let flags = program.flags.join(" ");
    let (before, after) = cc.rsplit_once("gcc").unwrap();
    let ran = project.shell(&format!(
        "{cc} -O0 -w --coverage {flags} -c {SUBJECT} -o subject.o && \
         {cc} -w subject.o caller.c random_runs.c -lgcov -lm -o runs && \
         ./runs >/dev/null 2>&1 && \
         {before}gcov{after} --branch-probabilities --json-format --stdout subject.o"
    ));
    let measured: Value = serde_json::from_str(&ran.success().stdout).unwrap();
    let mut counts = BTreeMap::new();
    for file in measured["files"].as_array().unwrap() {
        for line in file["lines"].as_array().unwrap() {
            for (branch, number) in line["branches"].as_array().unwrap().iter().zip(0..) {
                let place =
                    (file_name(&file["file"]), line["line_number"].as_u64().unwrap(), number);
                *counts.entry(place).or_default() += branch["count"].as_u64().unwrap();
            }
        }
    }
    counts
}
