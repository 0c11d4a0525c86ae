//! Opens the suite in an output folder, and finds its sources.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::details::Details;
use super::report::RunContext;
use crate::frontend::project::commands::follow_database;
use crate::model::suite::{self, Suite};
use crate::sys::error::bad_input;

pub struct StoredSuite {
    pub suite: Suite,
    /// The folder that the suite's paths and flags are relative to.
    pub base: PathBuf,
    /// How the suite's sources differ from those that it was stored with.
    pub notes: Vec<String>,
}

impl StoredSuite {
    /// Fails if a source of the suite is missing.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut suite = load(folder)?;
        if suite.subject.sources.is_empty() {
            return Err(bad_input!(
                "the suite does not name its sources. Name them with `check --program`"
            ));
        }
        let base = base_folder(folder, &suite.subject.sources);
        let notes = follow_database(&mut suite, &base)?;
        let sources = &suite.subject.sources;
        if let Some(missing) = sources.iter().find(|source| !base.join(source).exists()) {
            return Err(bad_input!(
                "the suite's source {missing} was not found. Run this where `gen` ran, or name the \
                 source with `check --program`. If the build generates it, build the project first"
            ));
        }
        Ok(Self { suite, base, notes })
    }

    /// Opens a suite with other sources in the place of its own.
    pub fn open_with_sources(folder: &Path, sources: &[String]) -> Result<Self> {
        let mut suite = load(folder)?;
        let base = base_folder(folder, &[]);
        let spec = &mut suite.subject;
        // A changed copy of a source may lie elsewhere, and still need the original's headers.
        for original in std::mem::take(&mut spec.sources) {
            if let Some(headers) = base.join(original).parent().and_then(Path::to_str) {
                spec.flags.extend(["-iquote".into(), headers.into()]);
            }
        }
        for source in sources {
            spec.sources.push(std::path::absolute(source)?.to_string_lossy().into_owned());
        }
        Ok(Self { suite, base, notes: Vec::new() })
    }
}

/// The suite in a folder. An earlier release kept the hashes of its sources only in coverage.json,
/// so they are taken from there if the suite has none.
pub fn load(folder: &Path) -> Result<Suite> {
    let mut suite = Suite::load(&folder.join(suite::FILE_NAME))?;
    if suite.made_from.is_empty()
        && let Ok(details) = Details::load(folder)
    {
        suite.made_from.files = details.hashes();
        // Those of a source with another bound are of its changed copy.
        suite.made_from.files.retain(|name, _| !suite.subject.derived.contains_key(name));
    }
    Ok(suite)
}

/// The report only says where to look for the sources, so a damaged one is no reason to fail.
pub fn base_folder(folder: &Path, sources: &[String]) -> PathBuf {
    let context = RunContext::load(folder).ok().flatten();
    RunContext::base_folder(context.as_ref(), folder, sources)
}
