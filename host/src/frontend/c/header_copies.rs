//! Lets gcc compile the sources with changed copies of the project's headers.
//!
//! The copies lie in a *mirror*: a folder in which each has the whole path of its original, so
//! that they find each other as the originals do. Each folder that gcc searches for headers is
//! preceded by its twin in the mirror.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::runtime;

/// The options whose argument is a folder to search, or a header to include first.
const SEARCH_OPTIONS: [&str; 3] = ["-I", "-iquote", "-idirafter"];
const FILE_OPTIONS: [&str; 2] = ["-include", "-imacros"];

/// The text of one header, after its canonical path.
pub type HeaderText = (PathBuf, Vec<u8>);

#[derive(Clone)]
pub struct Mirror(PathBuf);

impl Mirror {
    /// `headers` must be all of the project's that the sources include, also the unchanged ones.
    pub fn write(folder: PathBuf, headers: &[HeaderText]) -> Result<Option<Self>> {
        let mirror = Self(folder);
        for (path, text) in headers {
            runtime::write(&mirror.twin(path), text)?;
        }
        Ok((!headers.is_empty()).then_some(mirror))
    }

    pub fn twin(&self, path: &Path) -> PathBuf {
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        self.0.join(path.strip_prefix("/").unwrap_or(&path))
    }

    /// The flags that find the copies before the originals. Their paths start from `base`.
    pub fn flags<'a>(
        &self,
        flags: impl IntoIterator<Item = &'a String>,
        base: &Path,
    ) -> Vec<OsString> {
        // `__FILE__` must not tell a copy from its original.
        let mut changed = vec![format!("-fmacro-prefix-map={}=", self.0.display()).into()];
        let mut flags = flags.into_iter();
        while let Some(flag) = flags.next() {
            let mut options = SEARCH_OPTIONS.iter().chain(&FILE_OPTIONS);
            let Some(&option) = options.find(|option| flag.starts_with(**option)) else {
                changed.push(flag.into());
                continue;
            };
            let path = match &flag[option.len()..] {
                "" => flags.next().map_or("", String::as_str),
                joined => joined,
            };
            let twin = self.twin(&base.join(path));
            let replaces_original = twin.is_file();
            if twin.exists() {
                changed.extend([option.into(), twin.into()]);
            }
            if !replaces_original {
                changed.extend([option.into(), path.into()]);
            }
        }
        changed
    }
}
