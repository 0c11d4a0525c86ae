//! Reads an lcov tracefile, which says what a team's own tests cover.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::coverage::Line;
use crate::sys::error::bad_input;
use crate::sys::text::{quoted, without_byte_order_mark};

/// What a tracefile says about one source, over all the records that it has for it.
#[derive(Clone, Default)]
pub struct FileCoverage {
    /// Whether each line that has code ran.
    pub lines: BTreeMap<u32, bool>,
    /// For each line, its branches in the file's order: the label of each, and whether it was taken.
    branches: BTreeMap<u32, Vec<(String, bool)>>,
}

pub struct Tracefile {
    /// By the paths that the file gives.
    files: BTreeMap<PathBuf, FileCoverage>,
}

impl Tracefile {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let bytes =
            std::fs::read(path).map_err(|error| bad_input!("cannot read {shown}: {error}"))?;
        let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(&shown))?;
        let mut files = BTreeMap::<_, FileCoverage>::new();
        let mut source = None;
        for (line, number) in String::from_utf8_lossy(content).lines().map(str::trim).zip(1..) {
            let (tag, fields) = line.split_once(':').unwrap_or((line, ""));
            if tag == "SF" {
                source = Some(files.entry(PathBuf::from(fields.replace('\\', "/"))).or_default());
                continue;
            }
            let read = match (tag, &mut source) {
                ("DA", Some(source)) => source.add_line(fields),
                ("BRDA", Some(source)) => source.add_branch(fields),
                ("DA" | "BRDA", None) => None,
                _ => Some(()),
            };
            if read.is_none() {
                return Err(bad_input!(
                    "{shown}:{number}: {} is damaged, or belongs to no source",
                    quoted(line.as_bytes())
                ));
            }
        }
        if files.is_empty() {
            return Err(bad_input!(
                "{shown} is no lcov tracefile: it has no line that starts with `SF:`. \
                 `lcov --capture` and `gcovr --lcov` write one"
            ));
        }
        Ok(Self { files })
    }

    pub fn has_branches(&self) -> bool {
        self.files.values().any(|file| !file.branches.is_empty())
    }

    /// What it says about each of the files with these names. It may have been written on another
    /// machine, so each of its records goes to the file whose path ends most like the record's.
    pub fn for_files<'a>(&self, names: &[&'a str]) -> BTreeMap<&'a str, FileCoverage> {
        let paths: Vec<_> =
            names.iter().map(|name| std::fs::canonicalize(name).unwrap_or(name.into())).collect();
        // For each of our files, how alike the best records' paths are, and their sum.
        let mut best = BTreeMap::<_, (usize, FileCoverage)>::new();
        for (theirs, coverage) in &self.files {
            let likeness = |ours: &PathBuf| match theirs.canonicalize() {
                Ok(real) if real == *ours => usize::MAX,
                // It is another file of this checkout, which only has the same name.
                Ok(real) if std::env::current_dir().is_ok_and(|here| real.starts_with(here)) => 0,
                _ => theirs.iter().rev().zip(ours.iter().rev()).take_while(|(a, b)| a == b).count(),
            };
            let scores: Vec<_> = paths.iter().map(likeness).collect();
            let highest = scores.iter().copied().max().unwrap_or(0);
            for at in (0..names.len()).filter(|&at| highest > 0 && scores[at] == highest) {
                let (score, sum) = best.entry(names[at]).or_default();
                if highest > *score {
                    *score = highest;
                    sum.clone_from(coverage);
                } else if highest == *score {
                    sum.add(coverage);
                }
            }
        }
        best.into_iter().map(|(name, (_, coverage))| (name, coverage)).collect()
    }
}

/// A dash stands for a branch whose line never ran.
fn is_positive(count: &str) -> Option<bool> {
    if count == "-" { Some(false) } else { Some(count.parse::<f64>().ok()? > 0.0) }
}

impl FileCoverage {
    fn add_line(&mut self, fields: &str) -> Option<()> {
        let mut fields = fields.split(',');
        let ran = self.lines.entry(fields.next()?.parse().ok()?).or_default();
        *ran |= is_positive(fields.next()?)?;
        Some(())
    }

    /// The fields are a line, a block, a branch and a count. The branch may be text with commas.
    fn add_branch(&mut self, fields: &str) -> Option<()> {
        let (line, rest) = fields.split_once(',')?;
        let (label, count) = rest.rsplit_once(',')?;
        // An `e` marks a branch for an exception, which covhound does not count.
        if !label.starts_with('e') {
            self.note_branch(line.parse().ok()?, label, is_positive(count)?);
        }
        Some(())
    }

    fn note_branch(&mut self, line: u32, label: &str, is_taken: bool) {
        let branches = self.branches.entry(line).or_default();
        match branches.iter_mut().find(|(known, _)| known == label) {
            Some((_, was_taken)) => *was_taken |= is_taken,
            None => branches.push((label.into(), is_taken)),
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (&line, &ran) in &other.lines {
            *self.lines.entry(line).or_default() |= ran;
        }
        for (&line, branches) in &other.branches {
            for (label, is_taken) in branches {
                self.note_branch(line, label, *is_taken);
            }
        }
    }

    /// Whether each of a line's branches was taken, or `None` if the file lists none for the line.
    /// If it lists another number of them, as it may for an optimised build, they cannot be told
    /// apart. They then count as taken only if all of the file's were.
    pub fn branches_of(&self, line: &Line) -> Option<Vec<bool>> {
        let taken: Vec<_> =
            self.branches.get(&line.place.line)?.iter().map(|(_, is_taken)| *is_taken).collect();
        let count = line.branches.len();
        Some(if taken.len() == count { taken } else { vec![!taken.contains(&false); count] })
    }

    /// The line with what the tracefile adds to its coverage.
    pub fn added_to(&self, line: &Line) -> Line {
        let mut sum = line.clone();
        sum.count += u64::from(self.lines.get(&line.place.line) == Some(&true));
        for (count, is_taken) in
            sum.branches.iter_mut().zip(self.branches_of(line).unwrap_or_default())
        {
            *count += u64::from(is_taken);
        }
        sum
    }
}
