//! Suites with one file for each test, in a folder or a zip.
//!
//! Any bytes are a raw input, so that reading never fails, and gives a wrong figure if the files
//! are something else. It therefore comes last, and a note says when it was chosen.

use std::collections::BTreeSet;

use super::imported::{Imported, test_of_values};
use super::members::{AFL_FAILURES, AFL_QUEUE, Member, Members};
use super::{cbmc, klee, ktest};
use crate::exec::fit::ImportedTest;
use crate::model::suite;
use crate::output::testcomp;

/// An error says what the members are instead of a suite, and what to name.
pub fn import(Members { files, other_folders }: Members) -> Result<Imported, String> {
    let has = |is_wanted: fn(&Member) -> bool| files.iter().any(is_wanted);
    let mut imported = if has(|file| file.folder_name() == AFL_QUEUE) {
        import_afl(files)
    } else if has(is_ktest) {
        import_klee(files)
    } else if has(shows_test_comp) {
        import_test_comp(files)
    } else if has(|file| file.base_name() == klee::PROGRAM_FILE) {
        // KLEE has written its output folder, but no test.
        Imported::default()
    } else {
        refuse_holder_of_suites(&files, &other_folders)?;
        import_raw(files)
    };
    if !other_folders.is_empty() {
        imported.notes.push(format!("its subfolders were not read: {}", listed(&other_folders)));
    }
    Ok(imported)
}

/// The name counts too, so that a test which is damaged from its first byte is reported.
fn is_ktest(file: &Member) -> bool {
    ktest::is_ktest(file.bytes()) || file.name.ends_with(".ktest")
}

fn shows_test_comp(file: &Member) -> bool {
    file.base_name() == testcomp::METADATA || (is_xml(file) && testcomp::is_case(file.bytes()))
}

fn is_xml(file: &Member) -> bool {
    file.name.to_ascii_lowercase().ends_with(".xml")
}

/// Instances copy inputs from each other, and each input is read only once.
fn import_afl(files: Vec<Member>) -> Imported {
    let mut imported = Imported::default();
    let mut queues = BTreeSet::new();
    let mut known = BTreeSet::new();
    let mut failures = 0;
    for file in files {
        if file.folder_name() == AFL_QUEUE {
            queues.extend(file.name.rsplit_once('/').map(|(queue, _)| queue.to_owned()));
            if file.content.is_err() || known.insert(file.bytes().to_vec()) {
                imported.add(file.name, file.content.map(ImportedTest::Raw));
            }
        } else if AFL_FAILURES.contains(&file.folder_name()) && file.base_name() != "README.txt" {
            failures += 1;
        }
    }
    let queues = listed(&Vec::from_iter(queues));
    imported.notes.push(format!("the tests are the distinct inputs in {queues}"));
    if failures > 0 {
        imported.notes.push(format!("AFL++'s crashes and hangs were not read: {failures} in all"));
    }
    imported
}

fn import_klee(files: Vec<Member>) -> Imported {
    let mut imported = Imported::default();
    for file in files {
        if is_ktest(&file) {
            imported.add(file.name, file.content.and_then(|bytes| klee::import(&bytes)));
        } else if !klee::is_log(file.base_name()) {
            imported.add(file.name, Err("it lies among KLEE's tests, and is not one".into()));
        }
    }
    imported
}

fn import_test_comp(files: Vec<Member>) -> Imported {
    let mut imported = Imported::default();
    for file in files {
        if is_xml(&file) && file.base_name() != testcomp::METADATA {
            let values = file.content.and_then(|xml| testcomp::read_case(&xml));
            imported.add(file.name, values.map(test_of_values));
        }
    }
    imported
}

/// Fails if the user has named the folder above a suite, or one with a suite for each program.
fn refuse_holder_of_suites(files: &[Member], folders: &[String]) -> Result<(), String> {
    if let Some(folder) = folders.iter().find(|name| name.starts_with(klee::FOLDER_PREFIX)) {
        return Err(format!("it holds KLEE's folder {folder}. Name that folder itself"));
    }
    if files.is_empty() && !folders.is_empty() {
        return Err(format!("it holds only the folders {}. Name one of them", listed(folders)));
    }
    let is_suite = |file: &&Member| {
        cbmc::is_output(file.bytes())
            || testcomp::is_suite(file.bytes())
            || file.base_name() == suite::FILE_NAME
    };
    match files.iter().find(is_suite) {
        Some(file) => Err(format!("{} is a whole suite. Name that file itself", file.name)),
        None => Ok(()),
    }
}

fn import_raw(files: Vec<Member>) -> Imported {
    let mut imported = Imported::default();
    if !files.is_empty() {
        imported.notes.push("each of its files was read as one raw input".into());
    }
    for file in files {
        imported.add(file.name, file.content.map(ImportedTest::Raw));
    }
    imported
}

/// The first few names, and the number of the others.
fn listed(names: &[String]) -> String {
    const MOST_SHOWN: usize = 4;
    match names.split_at_checked(MOST_SHOWN) {
        Some((shown, others @ [_, ..])) => {
            format!("{} and {} more", shown.join(", "), others.len())
        }
        _ => names.join(", "),
    }
}
