//! Settles how each test is written when it is exported: its name, its comment and its fixture.
//!
//! `gen` stores the result in the suite. A later export then writes a test just as before, however
//! the sources and the other tests have changed.

use std::path::Path;

use anyhow::Result;

use super::naming::{self, Description};
use super::{c, pytest};
use crate::frontend::Build;
use crate::frontend::source_index::SourceIndex;
use crate::model::coverage::Place;
use crate::model::document::Document;
use crate::model::suite::{ExportedForm, Test};

/// Gives a form to each test that has none, as one from an earlier release has not. The tests of a
/// C library must have been bound.
pub fn settle_stored(build: &dyn Build, tests: &mut [Test]) -> Result<()> {
    if tests.iter().any(|test| test.exported.is_none()) {
        settle(build, tests, &build.documents()?, remark_with_lines);
    } else {
        // A person may have emptied a name, or copied one.
        give_names(tests, &describe(build, tests, &[]));
    }
    Ok(())
}

/// Gives a form to each test that has just been made.
pub fn settle_new(build: &dyn Build, tests: &mut [Test], index: &SourceIndex) {
    settle(build, tests, &index.documents, |test| {
        remark_with_code(test, index).unwrap_or_default()
    });
}

/// Like [`settle_stored`], for Python, whose tests need no build.
pub fn settle_python(tests: &mut [Test]) {
    let descriptions: Vec<_> = tests.iter().map(pytest::describe).collect();
    give_names(tests, &descriptions);
}

/// A name says what its test expects. So each of the `updated` tests gets a new name if that part
/// of its own no longer holds.
pub fn rename_after_update(build: &dyn Build, tests: &mut [Test], updated: &[usize]) {
    if tests.iter().any(|test| test.exported.is_none()) {
        return;
    }
    let descriptions = describe(build, tests, &[]);
    for &index in updated {
        let outcome = format!("_{}", descriptions[index].outcome);
        if let Some(ExportedForm { name, .. }) = &mut tests[index].exported
            && !naming::without_ordinal(name).ends_with(&outcome)
        {
            name.clear();
        }
    }
    give_names(tests, &descriptions);
}

fn settle(
    build: &dyn Build,
    tests: &mut [Test],
    documents: &[Document],
    remark: impl Fn(&Test) -> String,
) {
    let unsettled: Vec<_> =
        (0..tests.len()).filter(|&index| tests[index].exported.is_none()).collect();
    give_names(tests, &describe(build, tests, documents));
    if build.spec().python.is_some() {
        return;
    }
    for &index in &unsettled {
        let remark = remark(&tests[index]);
        tests[index].exported.get_or_insert_default().remark = remark;
    }
    if let Some(api) = build.api() {
        c::plan_fixtures(tests, &unsettled, api);
    }
}

fn describe(build: &dyn Build, tests: &[Test], documents: &[Document]) -> Vec<Description> {
    let spec = build.spec();
    let describe = |test| match build.api() {
        Some(api) => c::describe_calls(test, api, documents),
        None if spec.python.is_some() => pytest::describe(test),
        None => c::describe_run(test),
    };
    tests.iter().map(describe).collect()
}

/// No two tests of a suite share a name, so that a failure says which one it is.
fn give_names(tests: &mut [Test], descriptions: &[Description]) {
    let given: Vec<_> = tests.iter().map(Test::exported_name).collect();
    let names = naming::names_beside(descriptions, &given);
    for (test, name) in tests.iter_mut().zip(names) {
        test.exported.get_or_insert_default().name = name;
    }
}

/// Quotes the code that a test is there for. A line number would soon point at other code.
fn remark_with_code(test: &Test, index: &SourceIndex) -> Option<String> {
    let locate = |place: &str| {
        let (file, line) = place.rsplit_once(':')?;
        let position = index.locate(&Place { file: file.into(), line: line.parse().ok()? })?;
        let (document, _) = position;
        let file = Path::new(&index.documents[document].name).file_name()?.display();
        Some(format!("`{}` in {file}", index.line_at(position)))
    };
    if let Some(place) = test.covers.first() {
        return Some(format!("Made to cover {}.", locate(place)?));
    }
    // A mutant is listed as `a.c:7:12: <= for <`.
    let (place_and_column, change) = test.kills.first()?.split_once(": ")?;
    let (place, _) = place_and_column.rsplit_once(':')?;
    Some(format!("Made to notice a change to {}: {change}", locate(place)?))
}

/// The sources may have changed since an earlier release made the test, so their lines cannot be
/// quoted. This is the comment that such a release gave it.
fn remark_with_lines(test: &Test) -> String {
    let mut last_file = "";
    let mut places = Vec::new();
    for place in &test.covers {
        let (file, line) = place.rsplit_once(':').unwrap_or(("", place));
        places.push(if file == last_file { line } else { place });
        last_file = file;
    }
    match test.kills.first() {
        _ if !places.is_empty() => format!("Only this test covers {}.", places.join(", ")),
        Some(mutant) => format!("Only this test notices a change at {mutant}"),
        None => String::new(),
    }
}
