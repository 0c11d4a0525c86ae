//! Decides whether a command may write into a folder. A mistyped `--out` must never destroy the
//! user's files, or the results of another command.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::model::suite::{self, Suite};
use crate::sys::error::bad_input;
use crate::sys::json;
use crate::sys::outdir::OutDir;

/// What a folder is for. Each serves one purpose, because the commands write some files of the same
/// name, such as a recording.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Suite,
    Bench,
    Reduction,
    Blackbox,
}

impl Purpose {
    const ALL: [Self; 4] = [Self::Suite, Self::Bench, Self::Reduction, Self::Blackbox];

    fn command(self) -> &'static str {
        match self {
            Self::Suite => "gen",
            Self::Bench => "bench",
            Self::Reduction => "reduce",
            Self::Blackbox => "blackbox",
        }
    }

    /// Whether one of `names` is a file or folder that is written only for this purpose.
    fn is_shown_by(self, names: &[OsString]) -> bool {
        let markers: &[&str] = match self {
            Self::Suite => &[suite::FILE_NAME],
            Self::Bench => &["results.csv", "runs"],
            Self::Reduction => &["reduction.json"],
            Self::Blackbox => &["blackbox.json", "problems"],
        };
        names.iter().any(|name| markers.iter().any(|marker| name == marker))
    }
}

/// Takes a folder that is new, empty, or holds an earlier run's results for the same purpose.
pub fn claim(path: &Path, purpose: Purpose) -> Result<OutDir> {
    OutDir::open(path, |out, names| check_may_overwrite(out, names, purpose))
}

/// Fails if the folder's entries, `names`, are a newer release's, the user's own, or the
/// results of another command.
fn check_may_overwrite(out: &OutDir, names: &[OsString], purpose: Purpose) -> Result<()> {
    let shown = out.path().display();
    let suite_path = out.path().join(suite::FILE_NAME);
    json::refuse_newer(&suite_path, &fs::read(&suite_path).unwrap_or_default(), suite::FORMAT)?;
    if let Some(name) = names.iter().min()
        && !holds_our_results(out)
    {
        return Err(bad_input!(
            "{shown} holds files that covhound did not write, such as {}. Choose a new or empty folder with --out",
            name.display()
        ));
    }
    if !purpose.is_shown_by(names)
        && let Some(other) = Purpose::ALL.iter().find(|other| other.is_shown_by(names))
    {
        return Err(bad_input!(
            "{shown} holds the results of `covhound {}`. Choose another --out",
            other.command()
        ));
    }
    Ok(())
}

fn holds_our_results(out: &OutDir) -> bool {
    // A project may have committed the suite alone, without the README.
    out.has_our_readme().unwrap_or_else(|| {
        Suite::load(&out.path().join(suite::FILE_NAME))
            .is_ok_and(|suite| !suite.subject.sources.is_empty())
    })
}
