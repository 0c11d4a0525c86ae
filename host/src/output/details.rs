//! coverage.json: gcov's counts, the tests behind each branch, and why the other branches are untaken.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::exec::fit::{ImportedTest, fit_input};
use crate::exec::{Executor, Request};
use crate::frontend::flow::Goals;
use crate::frontend::{Code, Subject};
use crate::model::coverage::{Line, Place};
use crate::model::document::Document;
use crate::model::run::{Comparison, Limits, Operands};
use crate::model::suite::Test;
use crate::model::value::{Number, Scalar};
use crate::search::prompter::SourceIndex;
use crate::sys::json;

pub const FILE_NAME: &str = "coverage.json";
const FORMAT: u64 = 1;
const TESTS_NAMED: usize = 4;
const MISSES_SHOWN: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Details {
    format: u64,
    covhound: String,
    sources: Vec<Hashed>,
    pub lines: Vec<Line>,
    pub branches: Vec<Branches>,
    pub untaken: Vec<Untaken>,
}

#[derive(Serialize, Deserialize)]
struct Hashed {
    name: String,
    sha256: String,
}

/// Those of one line.
#[derive(Serialize, Deserialize)]
pub struct Branches {
    #[serde(flatten)]
    pub place: Place,
    pub taken_by: Vec<Takers>,
}

#[derive(Serialize, Deserialize)]
pub struct Takers {
    tests: Vec<String>,
    more: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Untaken {
    #[serde(flatten)]
    pub place: Place,
    pub branches_left: usize,
    pub condition: String,
    pub reached: bool,
    /// The operands of `&&` and `||` that never varied, where they can be told.
    parts: Vec<String>,
    closest: Vec<Miss>,
}

/// The nearest that a comparison which went only one way came to the other.
#[derive(Clone, Serialize, Deserialize)]
struct Miss {
    left: String,
    right: String,
    by: String,
}

fn operands(comparison: &Comparison) -> Option<[Number; 2]> {
    match comparison.operands {
        Operands::Ints { left, right, bytes, .. } => Some(
            [left, right]
                .map(|side| Number::Int(Scalar::Int { bytes, signed: true }.wrap(side.into()))),
        ),
        Operands::Reals { left, right } => Some([left, right].map(Number::Real)),
        Operands::Memory { .. } => None,
    }
}

fn misses(code: &Code, subject: &Subject, tests: &[Test]) -> Result<BTreeMap<Place, Vec<Miss>>> {
    let (mut executor, mut sites) = (Executor::of(subject, 1)?, BTreeMap::new());
    let distance = |[left, right]: [Number; 2]| match (left, right) {
        (Number::Int(left), Number::Int(right)) => Number::Int((left - right).abs()),
        _ => Number::Real((left.real() - right.real()).abs()),
    };
    for test in tests {
        let input =
            fit_input(&ImportedTest::Typed(test.input.clone()), subject.channels, &mut executor)?;
        let run = executor
            .run_to_end(&[input], &Request { comparisons: true, ..Request::plain(Limits::FULL) })?
            .remove(0);
        for (comparison, sides) in run
            .comparisons
            .iter()
            .filter_map(|comparison| Some((comparison, operands(comparison)?)))
        {
            let (outcome, closest) =
                sites.entry(comparison.site).or_insert((Some(comparison.outcome), sides));
            outcome.take_if(|outcome| *outcome != comparison.outcome);
            if distance(sides).real() < distance(*closest).real() {
                *closest = sides;
            }
        }
    }
    let (place_of, mut misses) = (code.traced_sites(subject)?, BTreeMap::<_, Vec<_>>::new());
    // A number this large is most likely an address, which would differ from run to run.
    let is_plain = |sides: &[Number; 2]| {
        sides.iter().all(|side| !matches!(side, Number::Int(int) if int.abs() >= 1 << 32))
    };
    for (site, (_, sides)) in
        sites.into_iter().filter(|(_, (outcome, sides))| outcome.is_some() && is_plain(sides))
    {
        let miss = Miss {
            left: sides[0].to_string(),
            right: sides[1].to_string(),
            by: distance(sides).to_string(),
        };
        place_of(site)
            .into_iter()
            .for_each(|place| misses.entry(place).or_default().push(miss.clone()));
    }
    Ok(misses)
}

impl Details {
    /// `goals` are those of each test in the judge's build.
    pub fn new(
        code: &Code,
        subject: &Subject,
        documents: Vec<Document>,
        tests: &[Test],
        goals: &[Goals],
        lines: Vec<Line>,
    ) -> Result<Self> {
        let (flow, mut branches) = (subject.judge.flow(), BTreeMap::<_, Vec<_>>::new());
        for branch in 0..flow.branch_count() {
            let mut takers = tests
                .iter()
                .zip(goals)
                .filter(|(_, goals)| goals[branch])
                .map(|(test, _)| test.name.clone());
            let tests = takers.by_ref().take(TESTS_NAMED).collect();
            branches
                .entry(flow.place_of_goal(branch).clone())
                .or_default()
                .push(Takers { tests, more: takers.count() });
        }
        branches.retain(|place, _| lines.binary_search_by(|line| line.place.cmp(place)).is_ok());
        let hashed = |document: &Document| Hashed {
            name: document.name.clone(),
            sha256: hex::encode(Sha256::digest(&document.text)),
        };
        let (sources, source_index, mut reached) =
            (documents.iter().map(hashed).collect(), SourceIndex::new(documents), flow.no_goals());
        goals.iter().for_each(|goals| reached.union_with(goals));
        let mut parts: BTreeMap<_, _> = source_index
            .gaps(flow, &reached)
            .into_iter()
            .map(|gap| (gap.position, gap.parts))
            .rev()
            .collect();

        let gaps: Vec<_> =
            lines.iter().filter_map(Line::gap).filter(|gap| gap.branches_left > 0).collect();
        let mut misses =
            if gaps.is_empty() { BTreeMap::new() } else { misses(code, subject, tests)? };
        let untaken = gaps.into_iter().map(|gap| {
            let position = source_index.locate(&gap.place);
            Untaken {
                branches_left: gap.branches_left,
                condition: position
                    .map_or(String::new(), |position| source_index.condition_at(position)),
                reached: gap.ran,
                parts: position.and_then(|position| parts.remove(&position)).unwrap_or_default(),
                closest: misses
                    .remove(&gap.place)
                    .into_iter()
                    .flatten()
                    .take(MISSES_SHOWN)
                    .collect(),
                place: gap.place,
            }
        });
        let branches =
            branches.into_iter().map(|(place, taken_by)| Branches { place, taken_by }).collect();
        Ok(Self {
            format: FORMAT,
            covhound: env!("CARGO_PKG_VERSION").into(),
            sources,
            untaken: untaken.collect(),
            lines,
            branches,
        })
    }

    pub fn load(folder: &Path) -> Result<Self> {
        json::read_json(&folder.join(FILE_NAME), FORMAT)
    }
}
