//! Tells what kind of suite a path holds, and reads it.

use std::path::Path;

use anyhow::Result;

use super::imported::Imported;
use super::members::{self, Members};
use super::{archive, cbmc, klee, ktest};
use crate::exec::fit::ImportedTest;
use crate::model::suite::{self, Suite};
use crate::sys::error::bad_input;
use crate::sys::text::{visible, without_byte_order_mark};

/// A file is read into memory whole. CBMC's output with traces is the largest kind.
const LARGEST_FILE: u64 = 1 << 30;
const KNOWN_KINDS: &str = "Name a Test-Comp zip or folder, CBMC's JSON, the output of KLEE or \
                           AFL++, a folder of raw inputs, or covhound's output";

/// Reads a suite of any known kind. The content decides, and not the name.
pub fn import(path: &Path) -> Result<Imported> {
    let shown = visible(path.as_os_str().as_encoded_bytes());
    let suite_file = path.join(suite::FILE_NAME);
    let mut imported = if suite_file.is_file() {
        import_covhound_suite(&suite_file)?
    } else if path.is_dir() {
        let members = members::of_folder(path).map_err(|error| unreadable(&shown, error))?;
        import_members(members, &shown)?
    } else {
        import_file(path, &shown)?
    };
    if let Some((name, why)) = imported.total_failure() {
        let first = visible(format!("{name}: {why}"));
        return Err(bad_input!("no test of {shown} can be read. The first is {first}"));
    }
    if imported.tests.is_empty() {
        imported.notes.push("it holds no tests".into());
    }
    for note in &mut imported.notes {
        *note = format!("{shown}: {}", visible(&note));
    }
    Ok(imported)
}

fn import_members(members: Members, shown: &str) -> Result<Imported> {
    archive::import(members)
        .map_err(|why| bad_input!("{shown} is no known kind of suite: {}", visible(why)))
}

fn import_file(path: &Path, shown: &str) -> Result<Imported> {
    let bytes = members::read_file(path, LARGEST_FILE).map_err(|error| unreadable(shown, error))?;
    if ktest::is_ktest(&bytes) {
        let mut imported = Imported::default();
        imported.add(shown.into(), klee::import(&bytes));
        return Ok(imported);
    }
    let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(shown))?;
    match content.trim_ascii_start() {
        [b'P', b'K', ..] => {
            let members = members::of_zip(&bytes)
                .map_err(|error| bad_input!("{shown} is a damaged zip: {error}. Pack it again"))?;
            import_members(members, shown)
        }
        [b'{', ..] => import_covhound_suite(path),
        text if text.starts_with(b"[") || cbmc::is_output(text) => {
            cbmc::import(text).map_err(|why| bad_input!("{shown} holds no tests of CBMC: {why}"))
        }
        _ => Err(bad_input!("{shown} is no known kind of suite. {KNOWN_KINDS}")),
    }
}

fn import_covhound_suite(file: &Path) -> Result<Imported> {
    let mut imported = Imported::default();
    for test in Suite::load(file)?.tests {
        imported.add(test.name, Ok(ImportedTest::Typed(Box::new(test.input))));
    }
    Ok(imported)
}

fn unreadable(shown: &str, error: std::io::Error) -> anyhow::Error {
    bad_input!("cannot read the suite {shown}: {error}. Check the path")
}
