//! Puts the places of a report where other tools look for them: in files that exist, under paths
//! that start at the root of the repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::model::coverage::{Line, Place, summed_by_place};
use crate::output::details::Renumbered;
use crate::sys::git;
use crate::sys::text::with_line_feeds;

pub struct Checkout {
    /// The top of the git repository, or without one the folder where `gen` ran.
    pub root: PathBuf,
    base: PathBuf,
    written_at: BTreeMap<Place, Place>,
    /// By the name that a report has for a file, its path and its lines, or `None` if it is missing.
    files: BTreeMap<String, Option<SourceFile>>,
}

struct SourceFile {
    /// It is relative to the root if the file lies there, and otherwise absolute.
    path: String,
    line_lengths: Vec<usize>,
}

/// A line of a file that exists.
#[derive(Clone)]
pub struct Location {
    pub place: Place,
    /// The number of characters on the line.
    pub length: usize,
}

impl Checkout {
    /// `base` is the canonical folder that the names in a report are relative to.
    pub fn new(base: &Path, renumbered: Vec<Renumbered>) -> Self {
        Self {
            root: git::root_above(base).unwrap_or_else(|| base.into()),
            base: base.into(),
            written_at: renumbered.into_iter().map(|each| (each.place, each.written_at)).collect(),
            files: BTreeMap::new(),
        }
    }

    /// A `#line` directive may name a file that is not there, such as the grammar that a parser was
    /// made from, or a line beyond a file's end. The line that the code is written on then stands in.
    pub fn locate(&mut self, place: &Place) -> Option<Location> {
        let written_at = self.written_at.get(place).cloned();
        match written_at {
            Some(written_at) if written_at.file == place.file => self.locate_as_named(&written_at),
            _ => self.locate_as_named(place).or_else(|| self.locate_as_named(&written_at?)),
        }
    }

    fn locate_as_named(&mut self, place: &Place) -> Option<Location> {
        let file = self.files.entry(place.file.clone()).or_insert_with(|| {
            let path = self.base.join(&place.file).canonicalize().ok()?;
            let text = with_line_feeds(&std::fs::read(&path).ok()?);
            let line_lengths =
                String::from_utf8_lossy(&text).lines().map(|line| line.chars().count()).collect();
            let path =
                path.strip_prefix(&self.root).unwrap_or(&path).to_string_lossy().into_owned();
            Some(SourceFile { path, line_lengths })
        });
        let SourceFile { path, line_lengths } = file.as_ref()?;
        let length = *line_lengths.get((place.line as usize).checked_sub(1)?)?;
        Some(Location { place: Place { file: path.clone(), line: place.line }, length })
    }

    /// Each line once, at its location. It also returns the names of the files that some lines were
    /// left out of because they have none.
    pub fn lines(&mut self, lines: Vec<Line>) -> (Vec<Line>, Vec<String>) {
        let mut located = Vec::new();
        let mut missing = Vec::new();
        for line in lines {
            match self.locate(&line.place) {
                Some(Location { place, .. }) => located.push(Line { place, ..line }),
                None => missing.push(line.place.file),
            }
        }
        missing.dedup();
        (summed_by_place(located), missing)
    }
}

/// Splits lines that are sorted by place into one slice for each file. No slice is empty.
pub fn by_file(lines: &[Line]) -> impl Iterator<Item = &[Line]> {
    lines.chunk_by(|one, next| one.place.file == next.place.file)
}
