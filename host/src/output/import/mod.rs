//! Suites that travel: reading other tools' tests, and writing ours for other tools.

mod cbmc;

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::testcomp;
use crate::exec::fit::ImportedTest;
use crate::model::suite::{self, StoredInput, Suite};
use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

/// No test that covhound could run comes near this, and a zip may claim any size.
const LARGEST_TEST: u64 = 16 << 20;

/// A test's name, and either the test or why it cannot be read.
type Parsed = (String, Result<ImportedTest, String>);

pub struct Imported {
    pub tests: Vec<(String, ImportedTest)>,
    /// A name and a reason each.
    pub skipped: Vec<(String, String)>,
}

/// Reads a suite of any known kind, which it tells from what is there.
pub fn import(path: &Path) -> Result<Imported> {
    let unreadable =
        |error| bad_input!("cannot read the suite {}: {error}. Check the path", path.display());
    let parsed = if path.join(suite::FILE_NAME).is_file() {
        own(Suite::load(&path.join(suite::FILE_NAME))?)
    } else if path.is_dir() {
        members(read_folder(path).map_err(unreadable)?)
    } else {
        let bytes = std::fs::read(path).map_err(unreadable)?;
        match without_byte_order_mark(&bytes).trim_ascii_start() {
            [b'P', b'K', ..] => members(read_zip(&bytes).map_err(|error| bad_input!("{} is a damaged zip: {error}. Pack it again", path.display()))?),
            [b'{', ..] => own(Suite::load(path)?),
            json @ [b'[', ..] => cbmc::tests(json).map_err(|error| {
                bad_input!("{} holds no tests of CBMC: {error}. Make it with `cbmc --cover branch --json-ui`, and --show-test-suite if your CBMC has it", path.display())
            })?,
            _ => {
                return Err(bad_input!(
                    "{} is no known kind of suite. Name a Test-Comp zip or folder, CBMC's JSON, a folder of raw inputs, or covhound's output",
                    path.display()
                ));
            }
        }
    };
    let mut imported = Imported { tests: Vec::new(), skipped: Vec::new() };
    for (name, test) in parsed {
        match test {
            Ok(test) => imported.tests.push((name, test)),
            Err(reason) => imported.skipped.push((name, reason)),
        }
    }
    Ok(imported)
}

fn own(suite: Suite) -> Vec<Parsed> {
    suite.tests.into_iter().map(|test| (test.name, Ok(ImportedTest::Typed(test.input)))).collect()
}

/// A file of a folder or a zip: its name, and its bytes or why there are none.
type Member = (String, Result<Vec<u8>, String>);

fn read_member(file: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    file.take(LARGEST_TEST + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > LARGEST_TEST {
        Err(format!("it is larger than {} MiB", LARGEST_TEST >> 20))
    } else {
        Ok(bytes)
    }
}

fn read_folder(folder: &Path) -> std::io::Result<Vec<Member>> {
    // Where the tools keep their tests, if it is their whole output folder that was named.
    let usual = ["test-suite", "default/queue", "queue"].map(|inner| folder.join(inner));
    let mut members = Vec::new();
    for entry in
        std::fs::read_dir(usual.iter().find(|inner| inner.is_dir()).map_or(folder, |inner| inner))?
    {
        let path = entry?.path();
        if path.is_file() {
            let bytes =
                std::fs::File::open(&path).map_err(|error| error.to_string()).and_then(read_member);
            members
                .push((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), bytes));
        }
    }
    Ok(members)
}

fn read_zip(bytes: &[u8]) -> zip::result::ZipResult<Vec<Member>> {
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(bytes))?;
    let names: Vec<_> = zip
        .file_names()
        .map(|name| Ok(name?.to_string()))
        .collect::<zip::result::ZipResult<_>>()?;
    let files = names.into_iter().enumerate().filter(|(_, name)| !name.ends_with('/'));
    Ok(files
        .map(|(index, name)| {
            (name, zip.by_index(index).map_err(|error| error.to_string()).and_then(read_member))
        })
        .collect())
}

/// With Test-Comp's metadata among them, the XML files are the tests. Otherwise all are, as raw bytes.
fn members(mut members: Vec<Member>) -> Vec<Parsed> {
    let base_name = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
    members.retain(|(name, _)| !base_name(name).starts_with('.'));
    members.sort_by(|a, b| a.0.cmp(&b.0));
    let is_metadata = |name: &str| base_name(name) == testcomp::METADATA;
    if members.iter().any(|(name, _)| is_metadata(name)) {
        let cases =
            members.into_iter().filter(|(name, _)| name.ends_with(".xml") && !is_metadata(name));
        cases
            .map(|(name, bytes)| {
                (name, bytes.and_then(|xml| testcomp::read_case(&xml)).map(with_values))
            })
            .collect()
    } else {
        members.into_iter().map(|(name, bytes)| (name, bytes.map(ImportedTest::Raw))).collect()
    }
}

fn with_values(values: Vec<String>) -> ImportedTest {
    ImportedTest::Typed(StoredInput { values, ..StoredInput::default() })
}
