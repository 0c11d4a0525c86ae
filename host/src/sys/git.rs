//! What covhound asks of git: a file as it was in some commit, and where the repository starts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::error::bad_input;
use super::text::visible_lines;
use super::tool::run_tool;

/// The nearest folder at or above `folder` that is the top of a working tree.
pub fn root_above(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|each| each.join(".git").exists()).map(Path::to_owned)
}

/// A commit of the repository that the current folder is in.
#[derive(Clone)]
pub struct Commit {
    pub hash: String,
}

impl Commit {
    /// `revision` is anything that git takes for one, such as `HEAD~2` or `origin/main`.
    pub fn named(revision: &str) -> Result<Self> {
        let mut git = Command::new("git");
        git.args(["rev-parse", "--verify", "--end-of-options"])
            .arg(format!("{revision}^{{commit}}"));
        let finished = run_tool(&mut git).context("--changed needs git")?;
        if !finished.succeeded() {
            return Err(bad_input!(
                "git finds no commit {revision} here: {}. If this is a shallow clone, fetch that commit first",
                visible_lines(&finished.stderr)
            ));
        }
        Ok(Self { hash: String::from_utf8_lossy(finished.stdout.trim_ascii()).into_owned() })
    }

    /// The content that a file had, or `None` if the commit does not have it.
    pub fn content_of(&self, file: &Path) -> Result<Option<Vec<u8>>> {
        let here = Path::new(".").canonicalize()?;
        let Some(path) = file.canonicalize().ok().and_then(|file| pathdiff::diff_paths(file, here))
        else {
            return Ok(None);
        };
        let mut git = Command::new("git");
        git.args(["cat-file", "blob"]).arg(format!("{}:./{}", self.hash, path.display()));
        let finished = run_tool(&mut git)?;
        Ok(finished.succeeded().then_some(finished.stdout))
    }
}
