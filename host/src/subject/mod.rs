//! A program under test, built and ready. What depends on its language stays below this module.

pub mod c;
mod code;
pub mod document;
pub mod flow;
pub mod mutant;
pub mod python;
mod ready;
mod source;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::code::Code;
pub use self::ready::{Judge, Sites, Subject};
use crate::language::Language;
use crate::value::Number;

/// What the source text tells about a subject.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub language: Language,
    pub lines: usize,
    pub functions: usize,
    pub branches: usize,
    pub loops: usize,
    pub complexity: usize,
    /// Each constant once, in the order of the source.
    pub numbers: Vec<Number>,
    pub strings: Vec<Vec<u8>>,
    /// The integers that a comparison, a case or a macro names.
    pub thresholds: BTreeSet<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub branches_taken: usize,
    pub branches: usize,
    pub lines_run: usize,
    pub lines: usize,
}

impl Coverage {
    pub fn add(&mut self, line: &Line) {
        self.lines += 1;
        self.lines_run += usize::from(line.count > 0);
        self.branches += line.branches.len();
        self.branches_taken += line.branches.iter().filter(|&&count| count > 0).count();
    }

    pub fn is_full(&self) -> bool {
        (self.branches_taken, self.lines_run) == (self.branches, self.lines)
    }

    /// The share of the lines that ran, from 0 to 1.
    pub fn line_share(&self) -> f64 {
        share(self.lines_run, self.lines)
    }

    pub fn branch_share(&self) -> f64 {
        share(self.branches_taken, self.branches)
    }
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

/// What gcov counted on one line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    #[serde(flatten)]
    pub place: Place,
    pub function: String,
    pub count: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<u64>,
}

impl Line {
    pub fn gap(&self) -> Option<Gap> {
        let branches_left = self.branches.iter().filter(|&&count| count == 0).count();
        (self.count == 0 || branches_left > 0).then(|| Gap {
            place: self.place.clone(),
            ran: self.count > 0,
            branches_left,
        })
    }
}

/// A line that did not run, or that has branches left.
#[derive(Debug, Serialize)]
pub struct Gap {
    #[serde(flatten)]
    pub place: Place,
    pub ran: bool,
    pub branches_left: usize,
}

/// How a worker keeps inputs apart, from the fastest way to the safest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Like `Reset`, but inputs that start alike go on from one copy of the run.
    Resume,
    /// The subject's memory is restored after each input.
    Reset,
    Fork {
        because: String,
    },
}

/// A range of addresses in a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u64,
    pub size: u64,
}

/// A linked worker, and where the subject lies in it.
#[derive(Clone, Debug, Default)]
pub struct WorkerImage {
    pub program: PathBuf,
    pub code: Span,
    /// Taken together, one array of 64-bit counters.
    pub counters: Vec<Span>,
    pub state: Vec<Span>,
    /// The variables of the state that hold a number, or a few.
    pub scalars: Vec<Span>,
    /// Small numbers and what the source compares with, in rising order. They cut the scalars' values into regions.
    pub thresholds: Vec<i32>,
}

impl WorkerImage {
    pub fn counter_count(&self) -> usize {
        self.counters.iter().map(|span| span.size as usize / 8).sum()
    }
}
