//! The coverage build and gcov, which have the last word on what a test covers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::build::{Build, Purpose};
use super::exceptions::Hidden;
use super::{gcno, library, read_graphs};
use crate::frontend::Judge;
use crate::frontend::flow::{Flow, Goals};
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::language::Language;
use crate::sys::tool::tool_output;

pub struct Gcov<'a> {
    build: &'a Build,
    gcov: PathBuf,
    flow: Flow,
    hidden: Hidden,
    /// The first counter of each function, by its unit and its number there.
    first_counters: BTreeMap<(usize, u32), usize>,
}

#[derive(Deserialize)]
struct GcovReport {
    files: Vec<GcovFile>,
}

#[derive(Deserialize)]
struct GcovFile {
    file: String,
    functions: Vec<GcovFunction>,
    lines: Vec<GcovLine>,
}

#[derive(Deserialize)]
struct GcovFunction {
    name: String,
    demangled_name: String,
}

#[derive(Deserialize)]
struct GcovLine {
    line_number: u32,
    #[serde(default)]
    function_name: String,
    count: f64,
    branches: Vec<GcovBranch>,
}

#[derive(Deserialize)]
struct GcovBranch {
    count: f64,
}

impl<'a> Gcov<'a> {
    pub fn new(build: &'a Build, gcov: PathBuf) -> Result<Self> {
        let (mut graphs, mut first_counters, mut counters) = (Vec::new(), BTreeMap::new(), 0);
        let (numbered, hidden) = read_graphs(build, Purpose::Judge)?;
        for (number, mut graph) in numbered {
            graph.first_counter = counters;
            first_counters.insert((graph.unit, number), counters);
            counters += graph.counters();
            graphs.push(graph);
        }
        Ok(Self { build, gcov, flow: Flow::new(&graphs, counters), hidden, first_counters })
    }

    /// For each unit, its `.gcno`, and its `.gcda` among the counts in `folder`.
    fn files(&self, folder: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        (0..self.build.sources.len()).map(move |unit| {
            let notes = self.build.object(Purpose::Judge, unit).with_extension("gcno");
            let counts = folder.join(notes.file_name().unwrap_or_default()).with_extension("gcda");
            (notes, counts)
        })
    }
}

impl Judge for Gcov<'_> {
    fn tool(&self) -> &Path {
        &self.gcov
    }

    fn flow(&self) -> &Flow {
        &self.flow
    }

    fn program(&self) -> PathBuf {
        self.build.program(Purpose::Judge)
    }

    fn program_for_verdict(&self) -> PathBuf {
        self.program()
    }

    fn take_goals(&self, folder: &Path) -> Result<Goals> {
        let mut counts = Vec::new();
        for (unit, (_, path)) in self.files(folder).enumerate() {
            // A run that died leaves none.
            let Ok(gcda) = std::fs::read(&path) else { continue };
            std::fs::remove_file(&path)?;
            let read = gcno::read_counts(&gcda, |function, index, count| {
                let first = self.first_counters.get(&(unit, function));
                counts.extend(first.map(|first| ((first + index) as u32, count as u32)));
            });
            if read.is_err() {
                return Ok(self.flow.no_goals());
            }
        }
        Ok(self.flow.solve(&counts))
    }

    fn verdict(&self, folder: &Path) -> Result<(Coverage, Vec<Line>)> {
        let (mut coverage, mut lines) = (Coverage::default(), Vec::new());
        let mut hidden = self.hidden.clone();
        for (unit, (notes, counts)) in self.files(folder).enumerate() {
            std::fs::copy(notes, counts.with_extension("gcno"))?;
            let mut gcov = Command::new(&self.gcov);
            let json = tool_output(
                gcov.args(["--branch-probabilities", "--json-format", "--stdout"]).arg(counts),
            )?;
            let report: GcovReport = serde_json::from_str(&String::from_utf8_lossy(&json))
                .context("cannot read gcov's report")?;
            for (file, line) in
                report.files.iter().flat_map(|file| file.lines.iter().map(move |line| (file, line)))
            {
                let name = self.build.name_file(&file.file);
                if self.build.library.as_ref().is_some_and(|own| {
                    name == library::GENERATED || !own.counts(&line.function_name)
                }) {
                    continue;
                }
                let place = Place { file: name, line: line.line_number };
                let is_counted = hidden.next_branches(unit, &place, line.branches.len());
                if hidden.has_line(unit, &line.function_name, &place) {
                    continue;
                }
                let branches = line.branches.iter().zip(is_counted).filter(|(_, counts)| *counts);
                let function = file.functions.iter().find(|each| each.name == line.function_name);
                lines.push(Line {
                    place,
                    function: function
                        .map_or(&line.function_name, |each| &each.demangled_name)
                        .clone(),
                    count: line.count as u64,
                    branches: branches.map(|(branch, _)| branch.count as u64).collect(),
                });
            }
        }
        lines.sort_by(|left, right| left.place.cmp(&right.place));
        if self.build.language() == Language::Cpp {
            // A template, a constructor or a destructor is several functions to gcov, and one line to its reader.
            lines.dedup_by(|next, first| {
                let is_same = next.place == first.place;
                if is_same {
                    first.count += next.count;
                    first.branches.append(&mut next.branches);
                }
                is_same
            });
        }
        lines.iter().for_each(|line| coverage.add(line));
        Ok((coverage, lines))
    }
}
