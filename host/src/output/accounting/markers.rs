//! The exclusion markers of lcov and gcovr, such as `LCOV_EXCL_BR_LINE`.

use std::collections::BTreeMap;

use crate::frontend::source_index::Position;
use crate::model::document::{Document, words};

const PREFIXES: [&str; 4] = ["LCOV_", "GCOVR_", "GCOV_", "LCOVR_"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marker {
    /// As it is spelled, such as `LCOV_EXCL_START`.
    pub name: String,
    /// The rest of its comment.
    pub comment: String,
    pub reach: Reach,
}

/// What a marker excuses on each of its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Line,
    Branches,
    /// The branches with these numbers.
    Numbered(Vec<usize>),
}

#[derive(Default)]
pub struct Markers {
    by_line: BTreeMap<Position, Vec<Marker>>,
    /// What is wrong with the markers that have no effect.
    pub problems: Vec<String>,
}

enum Extent {
    OwnLine,
    Function,
    Start,
    Stop,
}

/// What a word means, if it is a marker.
fn meaning(word: &str) -> Option<(Reach, Extent)> {
    Some(match PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix))? {
        "EXCL_LINE" | "UNREACHABLE_LINE" => (Reach::Line, Extent::OwnLine),
        "EXCL_START" | "UNREACHABLE_START" => (Reach::Line, Extent::Start),
        "EXCL_STOP" | "UNREACHABLE_STOP" => (Reach::Line, Extent::Stop),
        "EXCL_FUNCTION" => (Reach::Line, Extent::Function),
        "EXCL_BR_LINE" | "EXCL_BR_WITHOUT_HIT" => (Reach::Branches, Extent::OwnLine),
        "EXCL_BR_START" => (Reach::Branches, Extent::Start),
        "EXCL_BR_STOP" => (Reach::Branches, Extent::Stop),
        "UNREACHABLE_BRANCH" => (Reach::Numbered(Vec::new()), Extent::OwnLine),
        _ => return None,
    })
}

/// The marker with this name on a line. Its comment is what stands around it in the same comment.
fn marker_on(line: &str, name: &str, mut reach: Reach) -> Marker {
    let (before, mut after) = line.split_once(name).unwrap_or_default();
    let opening = ["/*", "//", "#"].iter().find_map(|sign| before.rsplit_once(sign));
    let before = opening.map_or(before, |(_, comment)| comment);
    if let Reach::Numbered(numbers) = &mut reach {
        // Each entry is a branch's number, and may have that of its block after a comma.
        let length =
            after.find(|letter: char| !letter.is_ascii_digit() && !" ,;()".contains(letter));
        let list;
        (list, after) = after.split_at(length.unwrap_or(after.len()));
        let entries = list.split([' ', ';', '(', ')']);
        numbers.extend(entries.filter_map(|entry| entry.split(',').next()?.parse::<usize>().ok()));
    }
    let after = after.split("*/").next().unwrap_or_default();
    let parts =
        [before, after].map(|part| part.trim_matches(|letter| " \t\r*/:;,-".contains(letter)));
    Marker { name: name.into(), comment: parts.join(" ").trim().into(), reach }
}

impl Markers {
    pub fn of(documents: &[Document]) -> Self {
        let mut markers = Self::default();
        for (index, document) in documents.iter().enumerate() {
            markers.read(index, document);
        }
        markers
    }

    fn read(&mut self, index: usize, document: &Document) {
        let mut started: Vec<(usize, Marker)> = Vec::new();
        for (line, text) in document.lines().enumerate() {
            for (name, (reach, extent)) in
                words(text).filter_map(|word| Some((word, meaning(word)?)))
            {
                let marker = marker_on(&String::from_utf8_lossy(text), name, reach);
                let is_its_start = |(_, start): &(usize, Marker)| start.reach == marker.reach;
                let (lines, marker) = match extent {
                    Extent::OwnLine if marker.reach == Reach::Numbered(Vec::new()) => {
                        self.complain(document, line, name, "names no branch");
                        continue;
                    }
                    Extent::OwnLine => (line..line + 1, marker),
                    Extent::Function => (
                        document
                            .function_at(line)
                            .map_or(line..line + 1, |each| each.lines.clone()),
                        marker,
                    ),
                    Extent::Start => {
                        started.push((line, marker));
                        continue;
                    }
                    // As in lcov, the line of the end is not a part of the stretch.
                    Extent::Stop if let Some(at) = started.iter().rposition(is_its_start) => {
                        let (first, start) = started.remove(at);
                        (first..line.max(first + 1), start)
                    }
                    Extent::Stop => {
                        self.complain(document, line, name, "has no start");
                        continue;
                    }
                };
                lines.for_each(|line| {
                    self.by_line.entry((index, line)).or_default().push(marker.clone())
                });
            }
        }
        for (line, marker) in started {
            self.complain(document, line, &marker.name, "has no end");
        }
    }

    fn complain(&mut self, document: &Document, line: usize, name: &str, problem: &str) {
        self.problems.push(format!(
            "{name} at {}:{} {problem}, and so excuses nothing",
            document.name,
            line + 1
        ));
    }

    pub fn at(&self, position: Position) -> &[Marker] {
        self.by_line.get(&position).map_or(&[], Vec::as_slice)
    }
}

impl Marker {
    pub fn excuses(&self, branch: usize) -> bool {
        match &self.reach {
            Reach::Line | Reach::Branches => true,
            Reach::Numbered(numbers) => numbers.contains(&branch),
        }
    }

    /// Whether tests take what it excuses on a line, given the counts of the line and its branches.
    /// One side of a decision is taken whenever the line runs, so that alone does not count.
    pub fn is_stale(&self, count: u64, branches: &[u64]) -> bool {
        match &self.reach {
            Reach::Numbered(numbers) => numbers.iter().any(|&each| branches.get(each) > Some(&0)),
            Reach::Line if branches.is_empty() => count > 0,
            Reach::Line | Reach::Branches => !branches.is_empty() && !branches.contains(&0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::c_document;

    fn markers(text: &str) -> Markers {
        Markers::of(&[c_document("a.c", text.as_bytes())])
    }

    #[test]
    fn the_comment_on_either_side_of_a_marker_is_its_reason() {
        for (line, comment) in [
            ("if (a) /* LCOV_EXCL_BR_LINE: needs a bus fault */ b = c / d;", "needs a bus fault"),
            ("if (a / b) // out of memory - GCOVR_EXCL_LINE\r", "out of memory"),
            ("if (a) // LCOV_UNREACHABLE_BRANCH 1 3,0 no such mode", "no such mode"),
            ("if a:  # LCOV_EXCL_LINE", ""),
        ] {
            assert_eq!(markers(line).at((0, 0))[0].comment, comment);
        }
        let numbered = markers("// LCOV_UNREACHABLE_BRANCH 1 3,0 no such mode");
        assert_eq!(numbered.at((0, 0))[0].reach, Reach::Numbered(vec![1, 3]));
    }

    #[test]
    fn a_stretch_needs_both_its_ends() {
        let found = markers(
            "// LCOV_EXCL_BR_START why\na\n// LCOV_EXCL_BR_STOP\nb\n// LCOV_EXCL_START\nc\n",
        );
        let marked: Vec<_> = (0..6).filter(|&line| !found.at((0, line)).is_empty()).collect();
        assert_eq!(marked, [0, 1]);
        assert_eq!(found.at((0, 1))[0].comment, "why");
        assert_eq!(found.problems, ["LCOV_EXCL_START at a.c:5 has no end, and so excuses nothing"]);
    }
}
