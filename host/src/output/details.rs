//! coverage.json: the count of each line, the tests behind each branch, and what is known about the
//! branches that no test takes. docs/formats.md describes it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::near_misses::{self, NearMiss};
use crate::frontend::Subject;
use crate::frontend::source_index::SourceIndex;
use crate::model::coverage::{Line, Place};
use crate::model::document::Document;
use crate::model::goal::{Goal, GoalSet};
use crate::model::suite::Test;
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
        documents: &[Document],
        tests: &[Test],
        goals: &[GoalSet],
        lines: Vec<Line>,
    ) -> Result<Self> {
        let sources = documents.iter().map(|document| SourceHash {
            name: document.name.clone(),
            sha256: hex::encode(Sha256::digest(&document.text)),
        });
        Ok(Self {
            format: FORMAT,
            covhound: env!("CARGO_PKG_VERSION").into(),
            sources: sources.collect(),
            branches: branches(subject, tests, goals, &lines),
            untaken: untaken(subject, documents, tests, &GoalSet::union_of(goals), &lines)?,
            lines,
        })
    }

    pub fn load(folder: &Path) -> Result<Self> {
        json::read_json(&folder.join(FILE_NAME), FORMAT)
    }
}

fn branches(subject: &Subject, tests: &[Test], goals: &[GoalSet], lines: &[Line]) -> Vec<Branches> {
    let flow = subject.judge.flow();
    let mut by_place: BTreeMap<&Place, Vec<Takers>> = BTreeMap::new();
    for branch in 0..flow.branch_count() {
        let takers =
            tests.iter().zip(goals).filter(|(_, goals)| goals.contains(Goal::Branch(branch)));
        let mut names = takers.map(|(test, _)| test.name.clone());
        let tests = names.by_ref().take(TESTS_NAMED).collect();
        let takers = Takers { tests, more: names.count() };
        by_place.entry(flow.place_of_branch(branch)).or_default().push(takers);
    }
    // The flow graph also has the branches of a library's driver, which are not reported.
    by_place.retain(|place, _| lines.binary_search_by(|line| line.place.cmp(place)).is_ok());
    by_place
        .into_iter()
        .map(|(place, taken_by)| Branches { place: place.clone(), taken_by })
        .collect()
}

fn untaken(
    subject: &Subject,
    documents: &[Document],
    tests: &[Test],
    reached: &GoalSet,
    lines: &[Line],
) -> Result<Vec<Untaken>> {
    let gaps: Vec<_> =
        lines.iter().filter_map(Line::gap).filter(|gap| gap.branches_left > 0).collect();
    if gaps.is_empty() {
        return Ok(Vec::new());
    }
    let index = SourceIndex::new(documents.to_vec());
    let mut parts_by_position = BTreeMap::new();
    for gap in index.gaps(subject.judge.flow(), reached) {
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
