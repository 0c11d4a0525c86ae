//! Tells what kind of suite a path holds, and reads it.

use std::path::Path;

use anyhow::Result;

use super::imported::Imported;
use super::{archive, cbmc};
use crate::exec::fit::ImportedTest;
use crate::model::suite::{self, Suite};
use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

/// Reads a suite of any known kind. The content decides, and not the name.
pub fn import(path: &Path) -> Result<Imported> {
    let suite_file = path.join(suite::FILE_NAME);
    if suite_file.is_file() {
        import_covhound_suite(&suite_file)
    } else if path.is_dir() {
        archive::import_folder(path).map_err(|error| unreadable(path, error))
    } else {
        import_file(path)
    }
}

fn import_file(path: &Path) -> Result<Imported> {
    let shown = path.display();
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
    let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(&shown))?;
    match content.trim_ascii_start() {
        [b'P', b'K', ..] => archive::import_zip(&bytes)
            .map_err(|error| bad_input!("{shown} is a damaged zip: {error}. Pack it again")),
        [b'{', ..] => import_covhound_suite(path),
        json @ [b'[', ..] => cbmc::import(json).map_err(|error| {
            bad_input!(
                "{shown} holds no tests of CBMC: {error}. Make it with \
                 `cbmc --cover branch --json-ui`, and --show-test-suite if your CBMC has it"
            )
        }),
        _ => Err(bad_input!(
            "{shown} is no known kind of suite. Name a Test-Comp zip or folder, CBMC's JSON, \
             a folder of raw inputs, or covhound's output"
        )),
    }
}

fn import_covhound_suite(file: &Path) -> Result<Imported> {
    let mut imported = Imported::default();
    for test in Suite::load(file)?.tests {
        imported.add(test.name, Ok(ImportedTest::Typed(Box::new(test.input))));
    }
    Ok(imported)
}

fn unreadable(path: &Path, error: std::io::Error) -> anyhow::Error {
    bad_input!("cannot read the suite {}: {error}. Check the path", path.display())
}
