//! The stored suites of C libraries and Python modules, in each command that opens one.

mod format_1;
mod format_2;
mod python;

use covhound_tests::{Project, repository};

/// A project with the logger's source, and these files of a fixture folder in `out`.
fn logger_with(folder: &str, files: &[&str]) -> Project {
    let project = Project::with(&["tests/fixtures/format-1/logger/logger.c"]);
    for file in files {
        let stored = repository().join("tests/fixtures").join(folder).join(file);
        project.write(format!("out/{file}"), std::fs::read(stored).unwrap());
    }
    project
}

#[track_caller]
pub fn replace_in(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert!(text.contains(old), "{file} has no {old}");
    project.write(file, text.replace(old, new));
}

/// What `check` prints when it fails.
#[track_caller]
fn failures(project: &Project, options: &str) -> String {
    let checked = project.run(&format!("check out {options}"));
    assert_eq!(checked.code, Some(1), "{}{}", checked.stdout, checked.stderr);
    checked.stdout
}
