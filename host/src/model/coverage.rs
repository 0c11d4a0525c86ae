//! Places in the sources, and the coverage figures that gcov or coverage.py reports for them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    /// The file name given to code that covhound generates to call a library's functions.
    pub const GENERATED_FILE: &str = "<driver>";

    pub fn is_generated(&self) -> bool {
        self.file == Self::GENERATED_FILE
    }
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
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Self {
        let mut coverage = Self::default();
        for line in lines {
            coverage.add(line);
        }
        coverage
    }

    pub fn add(&mut self, line: &Line) {
        self.lines += 1;
        self.lines_run += usize::from(line.count > 0);
        self.branches += line.branches.len();
        self.branches_taken += line.branches.iter().filter(|&&count| count > 0).count();
    }

    /// The number of lines and branches that are covered.
    pub fn reached(&self) -> usize {
        self.lines_run + self.branches_taken
    }

    pub fn is_full(&self) -> bool {
        self.branches_taken == self.branches && self.lines_run == self.lines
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

/// How often one line ran, and how often each of its branches was taken.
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

/// Each place once, in order. gcov lists a function from a header once for each source that has it,
/// and those counts are added up. Other functions on one line have branches of their own.
pub fn summed_by_place(mut lines: Vec<Line>) -> Vec<Line> {
    lines.sort_by(|one, other| (&one.place, &one.function).cmp(&(&other.place, &other.function)));
    lines.dedup_by(|copy, first| {
        let is_copy = (&copy.place, &copy.function, copy.branches.len())
            == (&first.place, &first.function, first.branches.len());
        if is_copy {
            first.count += copy.count;
            for (sum, count) in first.branches.iter_mut().zip(&copy.branches) {
                *sum += count;
            }
        }
        is_copy
    });
    merge_places(&mut lines);
    lines
}

/// Joins neighbours with the same place, and keeps the branches of each.
pub fn merge_places(lines: &mut Vec<Line>) {
    lines.dedup_by(|next, first| {
        let is_same = next.place == first.place;
        if is_same {
            first.count += next.count;
            first.branches.append(&mut next.branches);
        }
        is_same
    });
}

/// A line that did not run, or that has branches left.
#[derive(Debug, Serialize)]
pub struct Gap {
    #[serde(flatten)]
    pub place: Place,
    pub ran: bool,
    pub branches_left: usize,
}
