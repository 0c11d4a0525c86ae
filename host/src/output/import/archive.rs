//! Suites with one file for each test, in a folder or a zip.

use std::fmt::Display;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipResult;

use super::imported::{Imported, test_of_values};
use crate::exec::fit::ImportedTest;
use crate::output::testcomp;

/// No test that covhound could run comes near this size, and a zip may claim any.
const LARGEST_TEST: u64 = 16 << 20;
/// Where Test-Comp's tools and AFL keep their tests, in case their whole output folder is named.
const USUAL_SUBFOLDERS: [&str; 3] = ["test-suite", "default/queue", "queue"];

/// A file of a folder or a zip.
struct Member {
    name: String,
    /// Its bytes, or the reason why they cannot be read.
    content: Result<Vec<u8>, String>,
}

impl Member {
    fn base_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    fn is_metadata(&self) -> bool {
        self.base_name() == testcomp::METADATA
    }
}

pub fn import_folder(folder: &Path) -> std::io::Result<Imported> {
    let subfolder =
        USUAL_SUBFOLDERS.iter().map(|name| folder.join(name)).find(|path| path.is_dir());
    let mut members = Vec::new();
    for entry in std::fs::read_dir(subfolder.as_deref().unwrap_or(folder))? {
        let path = entry?.path();
        if path.is_file() {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            members.push(Member { name, content: read_content(File::open(&path)) });
        }
    }
    Ok(import_members(members))
}

pub fn import_zip(bytes: &[u8]) -> ZipResult<Imported> {
    let mut zip = ZipArchive::new(Cursor::new(bytes))?;
    let names: Vec<_> =
        zip.file_names().map(|name| Ok(name?.to_string())).collect::<ZipResult<_>>()?;
    let mut members = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        let is_folder = name.ends_with('/');
        if !is_folder {
            members.push(Member { name, content: read_content(zip.by_index(index)) });
        }
    }
    Ok(import_members(members))
}

fn read_content(opened: Result<impl Read, impl Display>) -> Result<Vec<u8>, String> {
    let file = opened.map_err(|error| error.to_string())?;
    let mut bytes = Vec::new();
    file.take(LARGEST_TEST + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > LARGEST_TEST {
        return Err(format!("it is larger than {} MiB", LARGEST_TEST >> 20));
    }
    Ok(bytes)
}

/// If Test-Comp's metadata is among the members, the other XML files are the tests. Otherwise
/// every file that is not hidden is a raw input.
fn import_members(mut members: Vec<Member>) -> Imported {
    members.retain(|member| !member.base_name().starts_with('.'));
    members.sort_by(|a, b| a.name.cmp(&b.name));
    let is_testcomp = members.iter().any(Member::is_metadata);
    let mut imported = Imported::default();
    for member in members {
        if !is_testcomp {
            imported.add(member.name, member.content.map(ImportedTest::Raw));
        } else if member.name.ends_with(".xml") && !member.is_metadata() {
            let values = member.content.and_then(|xml| testcomp::read_case(&xml));
            imported.add(member.name, values.map(test_of_values));
        }
    }
    imported
}
