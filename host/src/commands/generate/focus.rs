//! Works out what new tests are wanted for, from the tests that are kept, `--covered` and `--changed`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::changed;
use super::keep::Kept;
use super::options::GenOptions;
use super::snapshot;
use super::spans::{self, FunctionSpan};
use crate::frontend::Subject;
use crate::frontend::focus::{Focus, translate};
use crate::frontend::source_index::SourceIndex;
use crate::minimize::{coverage_of, goals_of_each};
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::goal::GoalSet;
use crate::model::language::Language;
use crate::model::snapshot::Definition;
use crate::output::import::lcov::{FileCoverage, Tracefile};
use crate::sys::error::bad_input;

/// What the report says about a focus.
#[derive(Default)]
pub struct Limitation {
    /// The functions that tests were added for, if those are not all.
    pub functions: Option<BTreeSet<String>>,
    /// What the team's own tests cover of each file, if that was given.
    covered: Option<BTreeMap<String, FileCoverage>>,
    pub notes: Vec<String>,
}

impl Limitation {
    /// A suite's lines with the counts of the team's own tests added, if those were given.
    pub fn combined_lines(&self, lines: &[Line]) -> Option<Vec<Line>> {
        let covered = self.covered.as_ref()?;
        let combined = |line: &Line| {
            covered.get(&line.place.file).map_or(line.clone(), |file| file.added_to(line))
        };
        Some(lines.iter().map(combined).collect())
    }

    fn coverage_at(&self, place: &Place) -> Option<&FileCoverage> {
        self.covered.as_ref()?.get(&place.file)
    }

    fn has_run(&self, place: &Place) -> bool {
        self.coverage_at(place).is_some_and(|file| file.lines.get(&place.line) == Some(&true))
    }
}

/// Gives the subject its focus, unless tests are wanted for all of it.
pub fn narrow(
    subject: &mut Subject,
    options: &GenOptions,
    kept: Option<&Kept>,
    tracefiles: &[Tracefile],
) -> Result<Limitation> {
    let mut limitation = Limitation::default();
    if kept.is_none() && tracefiles.is_empty() && options.changed.is_none() {
        return Ok(limitation);
    }
    let kept_tests = kept.map_or(&[][..], |kept| &kept.tests);
    let (_, lines) = coverage_of(subject, kept_tests)?;
    let index = SourceIndex::new(subject.build.documents()?);
    let mut functions = spans::of_functions(&lines, &index);

    let mut counted = None;
    let mut old_lines = BTreeSet::new();
    if let Some(commit) = &options.changed {
        let mut differs = changed::differing(&functions, &index.documents, commit)?.into_iter();
        functions.retain(|_| differs.next() == Some(true));
        limitation.functions = Some(names(&functions));
        // The suite is then one of those functions alone, as it would be with `--function`.
        if kept.is_none() && subject.api.is_some() {
            counted = Some(names(&functions));
        }
    } else if let Some(kept) = kept.filter(|kept| kept.sources_have_changed) {
        let definitions = snapshot::definitions(&*subject.build, &functions, &index)?;
        retain_new(&mut functions, &definitions, kept);
        old_lines = unedited_lines(&functions, &index, kept);
        limitation.functions = Some(names(&functions));
    }
    if !tracefiles.is_empty() {
        let covered = match_files(tracefiles, &lines, options, &mut limitation.notes)?;
        limitation.covered = Some(covered);
    }

    let mut judged = uncovered_goals(subject, &functions, &limitation);
    judged.difference_with(&GoalSet::union_of(&goals_of_each(subject, kept_tests)?));
    let flow = subject.judge.flow();
    let open_places = flow.places_of(&judged);
    let mut mutated = BTreeSet::new();
    functions.retain(|function| {
        let mut lines = lines_to_mutate(function, &index, &limitation);
        lines.retain(|line| !old_lines.contains(line));
        let is_wanted = !lines.is_empty()
            || function.reported.iter().any(|(_, line)| open_places.contains(&line.place));
        mutated.extend(lines);
        is_wanted
    });
    let searched = translate(&judged, flow, &subject.flow);
    subject.focus =
        Some(Focus { judged, searched, mutated, functions: names(&functions), counted });
    Ok(limitation)
}

fn names(functions: &[FunctionSpan]) -> BTreeSet<String> {
    functions.iter().map(|function| function.name.to_owned()).collect()
}

/// Keeps the functions that are new or edited, and those that the kept tests cover less of than the
/// earlier suite did. Whatever that suite left uncovered in the others is no news.
fn retain_new(functions: &mut Vec<FunctionSpan>, definitions: &[Definition], kept: &Kept) {
    let unchanged = kept.made_from.unchanged(definitions);
    let mut covered = BTreeMap::<_, Coverage>::new();
    for (_, line) in functions.iter().flat_map(|function| &function.reported) {
        covered.entry(line.function.clone()).or_default().add(line);
    }
    functions.retain(|function| {
        let now = covered[function.name].reached();
        let of_name = definitions.iter().filter(|each| each.name == function.name).count();
        let as_before =
            unchanged.iter().filter(|(each, before)| each.name == function.name && *before <= now);
        as_before.count() < of_name
    });
}

/// The lines that an edit has left alone in the functions that it touched. Their mutants have been
/// hunted before. That does not count if a test has been lost, and its kills with it, or if no line
/// of the function differs, as when a macro has changed.
fn unedited_lines(functions: &[FunctionSpan], index: &SourceIndex, kept: &Kept) -> BTreeSet<Place> {
    let mut unedited = BTreeSet::new();
    if !kept.report.broken.is_empty() || !kept.report.outdated.is_empty() {
        return unedited;
    }
    for function in functions {
        let mut records = kept.made_from.functions.iter();
        let Some(record) = records.find(|record| record.definition.name == function.name) else {
            continue;
        };
        let document = &index.documents[function.document];
        let lines = function.text.iter().zip(function.lines.start as u32 + 1..);
        let old: Vec<_> =
            lines.filter(|(text, _)| record.had_line(text)).map(|(_, line)| line).collect();
        if old.len() < function.lines.len() {
            unedited
                .extend(old.into_iter().map(|line| Place { file: document.name.clone(), line }));
        }
    }
    unedited
}

/// What the tracefiles say about each of the subject's files.
fn match_files(
    tracefiles: &[Tracefile],
    lines: &[Line],
    options: &GenOptions,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<String, FileCoverage>> {
    let names =
        Vec::from_iter(BTreeSet::from_iter(lines.iter().map(|line| line.place.file.as_str())));
    let mut covered = BTreeMap::<String, FileCoverage>::new();
    for (tracefile, path) in tracefiles.iter().zip(&options.covered) {
        let shown = path.display();
        let found = tracefile.for_files(&names);
        if found.is_empty() {
            return Err(bad_input!(
                "{shown} has no record of any of the sources, such as {}. Name a tracefile of tests that are built with them",
                options.spec.sources[0]
            ));
        }
        if !tracefile.has_branches() {
            notes.push(format!(
                "{shown} has no branches, so those on the lines that it runs get no tests. lcov records them with `--rc branch_coverage=1`"
            ));
        }
        for (name, coverage) in found {
            if is_of_other_version(&coverage, name, lines) {
                notes.push(format!(
                    "{shown} lacks many of the lines of {name} that hold code. Was it measured before an edit, or with other macros?"
                ));
            }
            covered.entry(name.into()).or_default().add(&coverage);
        }
    }
    let missing: Vec<_> = names.into_iter().filter(|name| !covered.contains_key(*name)).collect();
    if !missing.is_empty() {
        notes.push(format!(
            "--covered has no record of {}, so all of that counts as uncovered",
            missing.join(", ")
        ));
    }
    Ok(covered)
}

/// Compilers differ a little in which lines they count, so a few strays mean nothing.
fn is_of_other_version(coverage: &FileCoverage, name: &str, lines: &[Line]) -> bool {
    let ours: Vec<_> = lines.iter().filter(|line| line.place.file == name).collect();
    let unknown = ours.iter().filter(|line| !coverage.lines.contains_key(&line.place.line));
    5 * unknown.count() > ours.len()
}

/// The judge's goals in these functions that the team's own tests do not reach.
fn uncovered_goals(
    subject: &Subject,
    functions: &[FunctionSpan],
    limitation: &Limitation,
) -> GoalSet {
    let flow = subject.judge.flow();
    let [lines, branches] = [flow.lines_by_place(), flow.branches_by_place()];
    // Only in C are the judge's goals on a line in the order in which its tool lists them.
    let is_in_order = subject.features.language == Language::C;
    let mut goals = GoalSet::default();
    for (_, line) in functions.iter().flat_map(|function| &function.reported) {
        let place = &line.place;
        let has_run = limitation.has_run(place);
        if !has_run {
            goals.extend(lines.get(place).into_iter().flatten().copied());
        }
        let taken = limitation.coverage_at(place).and_then(|file| file.branches_of(line));
        let mut taken = taken.unwrap_or_else(|| vec![has_run]);
        if !is_in_order {
            taken = vec![!taken.contains(&false)];
        }
        // A function from a header has its branches once for each source that includes it.
        let pairs = branches.get(place).into_iter().flatten().zip(taken.iter().cycle());
        goals.extend(pairs.filter(|(_, is_taken)| !**is_taken).map(|(goal, _)| *goal));
    }
    goals
}

/// What the team's own tests would notice is not known, so they are trusted with the lines that
/// they run. A line without code of its own goes with the one before it.
fn lines_to_mutate(
    function: &FunctionSpan,
    index: &SourceIndex,
    limitation: &Limitation,
) -> Vec<Place> {
    let file = &index.documents[function.document].name;
    let is_wanted = |&line: &usize| {
        let before = function.reported.partition_point(|(at, _)| *at <= line);
        !limitation.has_run(&function.reported[before.saturating_sub(1)].1.place)
    };
    function
        .lines
        .clone()
        .filter(is_wanted)
        .map(|line| Place { file: file.clone(), line: line as u32 + 1 })
        .collect()
}
