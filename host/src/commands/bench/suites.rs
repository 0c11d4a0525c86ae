//! The suites of other tools, which `bench` measures beside its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::kills::measure_kills;
use super::options::BenchOptions;
use crate::commands::score;
use crate::frontend::Subject;
use crate::minimize;
use crate::model::suite::{Exit, Expectation, StoredInput, Test};
use crate::mutation::AnalysisOptions;
use crate::output::folder::{Purpose, claim};
use crate::output::import::import;
use crate::research::bench::Measurement;
use crate::sys::error::bad_input;

const PROGRAM: &str = "{program}";
const BOUND: &str = "{bound}";

/// Where one tool has its suite for each program and bound.
#[derive(Clone)]
pub struct ToolSuites {
    /// The heading of its column.
    pub name: String,
    /// A path, in which [`PROGRAM`] and [`BOUND`] may stand.
    pub pattern: String,
}

impl ToolSuites {
    pub(super) fn path(&self, program: &str, bound: Option<u64>) -> PathBuf {
        let stem = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
        let bound = bound.map_or(String::new(), |bound| bound.to_string());
        self.pattern.replace(BOUND, &bound).replace(PROGRAM, &stem).into()
    }

    /// A tool may have failed on some programs, so it is enough that one suite exists.
    fn check(&self, programs: &[String], bounds: &[Option<u64>]) -> Result<()> {
        let name = &self.name;
        if self.pattern.contains(BOUND) && bounds == [None] {
            return Err(bad_input!("the path of --suite {name} has {BOUND}. Add --bounds"));
        }
        let mut owners = BTreeMap::new();
        for program in programs {
            for &bound in bounds {
                let Some(other) = owners.insert(self.path(program, bound), program) else {
                    continue;
                };
                if other == program {
                    continue;
                }
                let remedy = if self.pattern.contains(PROGRAM) {
                    "Rename one of them"
                } else {
                    "Put {program} in its path"
                };
                return Err(bad_input!(
                    "--suite {name} gives the same suite to {other} and {program}. {remedy}"
                ));
            }
        }
        match owners.keys().next() {
            Some(first) if !owners.keys().any(|path| path.exists()) => Err(bad_input!(
                "--suite {name} finds no suite: there is no {}. Check the path",
                first.display()
            )),
            _ => Ok(()),
        }
    }
}

/// Finds the mistakes that would otherwise show only when all the searches have been made.
pub(super) fn check(options: &BenchOptions, programs: &[String]) -> Result<()> {
    let mut names: BTreeSet<_> = options.entrants.iter().map(|entrant| &entrant.name).collect();
    for tool in &options.suites {
        if !names.insert(&tool.name) {
            return Err(bad_input!(
                "two columns are called {}. Give --suite another name",
                tool.name
            ));
        }
        tool.check(programs, &options.bounds)?;
    }
    Ok(())
}

/// Measures a suite as `score` does, and returns notes on what it left out. The analysis of its
/// mutants is saved in `folder`.
pub(super) fn measure(
    subject: &Subject,
    suite: &Path,
    mutation: Option<&AnalysisOptions>,
    folder: &Path,
) -> Result<(Measurement, Vec<String>)> {
    if subject.api.is_some() {
        return Err(bad_input!("other tools' suites are for whole programs, and this has no main"));
    }
    let score = score::measure(subject, import(suite)?)?;
    let mut measurement =
        Measurement::of_source(subject.features.lines).scored(score.coverage, score.counted.len());
    let mut notes = score.notes;
    notes.extend(by_reason(&score.skipped));

    if let Some(analysis) = mutation {
        let tests = with_expectations(subject, score.counted, &mut notes)?;
        let out = claim(folder, Purpose::Suite)?;
        measurement.kills = Some(measure_kills(subject, &tests, &out, analysis)?);
    }
    Ok((measurement, notes))
}

/// Other tools give only inputs. What a test expects is observed as it is for covhound's own, so
/// that all suites kill by the same rule. The inputs that cannot be tests get a note.
fn with_expectations(
    subject: &Subject,
    inputs: Vec<(String, StoredInput)>,
    notes: &mut Vec<String>,
) -> Result<Vec<Test>> {
    let drafts: Vec<_> = inputs.into_iter().map(|(name, input)| draft(name, input)).collect();
    let observed = minimize::expect_anew(subject, &Vec::from_iter(&drafts))?;
    let mut tests = Vec::new();
    let mut unsteady = Vec::new();
    for (draft, observed) in drafts.into_iter().zip(observed) {
        match observed {
            Some((_, expect)) => tests.push(Test { expect, ..draft }),
            None => {
                unsteady.push((draft.name, "its end varies, so it was run on no mutant".into()))
            }
        }
    }
    notes.extend(by_reason(&unsteady));
    Ok(tests)
}

/// A test whose expectation has yet to be observed.
fn draft(name: String, input: StoredInput) -> Test {
    let expect = Expectation {
        exit: Exit::Status(0),
        any_status: true,
        raises: None,
        stdout: None,
        files: BTreeMap::new(),
    };
    Test {
        name,
        covers: Vec::new(),
        kills: Vec::new(),
        fragile: false,
        white_box: false,
        sanitizer: None,
        exported: None,
        input,
        expect,
    }
}

/// One note for each reason, since a tool may have thousands of tests that crash alike.
fn by_reason(skipped: &[(String, String)]) -> Vec<String> {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for (name, why) in skipped {
        names.entry(why).or_default().push(name);
    }
    let note = |(why, names): (_, Vec<_>)| match names.len() - 1 {
        0 => format!("skipped {}: {why}", names[0]),
        others => format!("skipped {} and {others} more: {why}", names[0]),
    };
    names.into_iter().map(note).collect()
}
