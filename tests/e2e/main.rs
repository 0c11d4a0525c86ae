//! End-to-end tests of the covhound binary, a file for each topic.

mod awkward;
mod bad_input;
mod bench;
mod blackbox;
mod check;
mod confinement;
mod coverage;
mod devices;
mod exchange;
mod exports;
mod findings;
mod interruption;
mod languages;
mod layout;
mod libraries;
mod living;
mod models;
mod mutation;
mod policy;
mod proofs;
mod repeatability;
mod replay;
mod rivals;
mod runtime;
mod show;
mod sources;
mod strategies;
mod subjects;
mod suites;
mod targets;

use std::path::{Path, PathBuf};

use covhound_tests::{Project, Results, compilers};

/// Runs `gen` on a copy of one of the subjects in fixtures/subjects.
#[track_caller]
fn generate(subject: &str, options: &str) -> (Project, Results) {
    let project = Project::with(&[&format!("tests/fixtures/subjects/{subject}")]);
    let results = project.generate(&format!("{subject} {options}"));
    (project, results)
}

fn triangle() -> Project {
    Project::with(&["examples/triangle.c"])
}

/// The files with this extension in a folder and all its subfolders.
fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files
}
