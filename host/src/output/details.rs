//! coverage.json: the count of each line, the tests behind each branch, and what is known about the
//! branches that no test takes. docs/formats.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::near_misses::{self, NearMiss};
use crate::frontend::Subject;
use crate::frontend::source_index::SourceIndex;
use crate::minimize::listed_places;
use crate::model::coverage::{Line, Place};
use crate::model::goal::{Goal, GoalCounts, GoalSet};
use crate::model::snapshot::hash_of_file;
use crate::model::suite::{Suite, Test};
use crate::sys::json;

pub const FILE_NAME: &str = "coverage.json";
const FORMAT: u64 = 1;
const TESTS_NAMED: usize = 4;
const MISSES_SHOWN: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Details {
    format: u64,
    covhound: String,
    sources: Vec<SourceHash>,
    pub lines: Vec<Line>,
    pub branches: Vec<Branches>,
    pub untaken: Vec<Untaken>,
    /// The lines that a `#line` directive has given another place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renumbered: Vec<Renumbered>,
    /// For each test, the first few lines where it alone takes a branch or runs. Unlike those in
    /// the suite, these are up to date for the tests that were kept through an edit.
    #[serde(default)]
    pub only_covered_by: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Renumbered {
    /// The place that the compiler knows the line by.
    #[serde(flatten)]
    pub place: Place,
    /// Where it really is.
    pub written_at: Place,
}

#[derive(Serialize, Deserialize)]
struct SourceHash {
    name: String,
    sha256: String,
}

/// The branches of one line.
#[derive(Serialize, Deserialize)]
pub struct Branches {
    #[serde(flatten)]
    pub place: Place,
    pub taken_by: Vec<Takers>,
}

/// The first few tests that take a branch, and the number of the others.
#[derive(Serialize, Deserialize)]
pub struct Takers {
    tests: Vec<String>,
    more: usize,
}

/// A line with branches that no test takes.
#[derive(Serialize, Deserialize)]
pub struct Untaken {
    #[serde(flatten)]
    pub place: Place,
    pub branches_left: usize,
    pub condition: String,
    pub reached: bool,
    /// The operands of `&&` and `||` that never varied, where they can be told.
    parts: Vec<String>,
    closest: Vec<NearMiss>,
}

impl Details {
    /// `goals` holds those of each test, as the judge's flow graph numbers them. `lines` are sorted.
    pub fn new(
        subject: &Subject,
        index: &SourceIndex,
        tests: &[Test],
        goals: &[GoalSet],
        lines: Vec<Line>,
    ) -> Result<Self> {
        let sources = index.documents.iter().map(|document| SourceHash {
            name: document.name.clone(),
            sha256: hash_of_file(&document.text),
        });
        Ok(Self {
            format: FORMAT,
            covhound: env!("CARGO_PKG_VERSION").into(),
            sources: sources.collect(),
            branches: branches(subject, tests, goals, &lines),
            untaken: untaken(subject, index, tests, &GoalSet::union_of(goals), &lines)?,
            renumbered: renumbered(&lines, index),
            only_covered_by: only_covered_by(subject, tests, goals),
            lines,
        })
    }

    /// Whether it was measured with this suite's tests, on the sources that the suite was made from.
    /// An earlier release did not list the tests.
    pub fn is_of(&self, suite: &Suite) -> bool {
        let hashes: BTreeSet<_> = suite.made_from.files.values().collect();
        let is_known = |source: &SourceHash| {
            hashes.contains(&source.sha256) || suite.subject.derived.contains_key(&source.name)
        };
        let names: BTreeSet<_> = suite.tests.iter().map(|test| &test.name).collect();
        self.sources.iter().all(is_known)
            && (self.only_covered_by.is_empty() || self.only_covered_by.keys().eq(names))
    }

    /// The hash of each source and header, by its name.
    pub fn hashes(self) -> BTreeMap<String, String> {
        self.sources.into_iter().map(|source| (source.name, source.sha256)).collect()
    }

    pub fn load(folder: &Path) -> Result<Self> {
        json::read_json(&folder.join(FILE_NAME), FORMAT)
    }
}

pub fn renumbered(lines: &[Line], index: &SourceIndex) -> Vec<Renumbered> {
    let mut renumbered = Vec::new();
    for Line { place, .. } in lines {
        let Some((document, line)) = index.locate(place) else { continue };
        let written_at =
            Place { file: index.documents[document].name.clone(), line: line as u32 + 1 };
        if written_at != *place {
            renumbered.push(Renumbered { place: place.clone(), written_at });
        }
    }
    renumbered
}

fn only_covered_by(
    subject: &Subject,
    tests: &[Test],
    goals: &[GoalSet],
) -> BTreeMap<String, Vec<String>> {
    let counts = GoalCounts::of(goals);
    let places_of =
        |goals| listed_places(&subject.judge.flow().places_of(&counts.unique_to(goals)));
    tests.iter().zip(goals).map(|(test, goals)| (test.name.clone(), places_of(goals))).collect()
}

fn branches(subject: &Subject, tests: &[Test], goals: &[GoalSet], lines: &[Line]) -> Vec<Branches> {
    let flow = subject.judge.flow();
    let takers_of = |branch: Goal| {
        let takers = tests.iter().zip(goals).filter(|(_, goals)| goals.contains(branch));
        let mut names = takers.map(|(test, _)| test.name.clone());
        let tests = names.by_ref().take(TESTS_NAMED).collect();
        Takers { tests, more: names.count() }
    };
    let mut by_place = flow.branches_by_place();
    // The flow graph also has the branches of a library's driver, which are not reported.
    by_place.retain(|place, _| lines.binary_search_by(|line| line.place.cmp(place)).is_ok());
    by_place
        .into_iter()
        .map(|(place, branches)| Branches {
            place: place.clone(),
            taken_by: branches.into_iter().map(takers_of).collect(),
        })
        .collect()
}

fn untaken(
    subject: &Subject,
    index: &SourceIndex,
    tests: &[Test],
    reached: &GoalSet,
    lines: &[Line],
) -> Result<Vec<Untaken>> {
    let gaps: Vec<_> =
        lines.iter().filter_map(Line::gap).filter(|gap| gap.branches_left > 0).collect();
    if gaps.is_empty() {
        return Ok(Vec::new());
    }
    let mut parts_by_position = BTreeMap::new();
    for gap in index.gaps(subject.judge.flow(), reached, &GoalSet::default()) {
        parts_by_position.entry(gap.position).or_insert(gap.parts);
    }
    let mut misses = near_misses::find(subject, tests)?;

    let mut untaken = Vec::new();
    for gap in gaps {
        let position = index.locate(&gap.place);
        let mut closest = misses.remove(&gap.place).unwrap_or_default();
        closest.truncate(MISSES_SHOWN);
        untaken.push(Untaken {
            place: gap.place,
            branches_left: gap.branches_left,
            condition: position.map(|position| index.condition_at(position)).unwrap_or_default(),
            reached: gap.ran,
            parts: position
                .and_then(|position| parts_by_position.remove(&position))
                .unwrap_or_default(),
            closest,
        });
    }
    Ok(untaken)
}
