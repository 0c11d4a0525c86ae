//! The coverage build and gcov, which have the last word on what a test covers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::build::CBuild;
use super::exceptions::Hidden;
use super::folder::ProgramKind;
use super::gimple::{self, Counted};
use super::{gcno, graphs};
use crate::frontend::Judge;
use crate::frontend::flow::{Flow, Graph};
use crate::model::coverage::{Coverage, Line, Place, merge_places};
use crate::model::goal::GoalSet;
use crate::model::language::Language;
use crate::model::program::Program;
use crate::sys::tool::tool_output;

pub struct Gcov {
    build: Arc<CBuild>,
    gcov: PathBuf,
    kind: ProgramKind,
    graphs: Vec<Graph>,
    flow: Flow,
    hidden: Hidden,
    /// The index of each function's first counter, by its source and its number in that.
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

impl Gcov {
    pub fn new(build: Arc<CBuild>, gcov: PathBuf, kind: ProgramKind) -> Result<Self> {
        let graphs = graphs::read(&build, kind)?;
        let mut functions = Vec::new();
        let mut first_counters = BTreeMap::new();
        let mut counter_count = 0;
        for (number, mut graph) in graphs.functions {
            graph.first_counter = counter_count;
            first_counters.insert((graph.unit, number), counter_count);
            counter_count += graph.counters();
            functions.push(graph);
        }
        let flow = Flow::new(&functions, counter_count);
        Ok(Self {
            build,
            gcov,
            kind,
            graphs: functions,
            flow,
            hidden: graphs.hidden,
            first_counters,
        })
    }

    /// The names of the functions that gcov reports.
    pub fn functions(&self) -> BTreeSet<&str> {
        self.graphs.iter().filter(|graph| !graph.artificial).map(|graph| &*graph.name).collect()
    }

    fn gcno(&self, unit: usize) -> PathBuf {
        self.build.compiler.folder.object(self.kind, unit).with_extension("gcno")
    }

    fn gcda(&self, unit: usize, counts_folder: &Path) -> PathBuf {
        counts_folder.join(self.gcno(unit).file_name().unwrap_or_default()).with_extension("gcda")
    }

    fn run_gcov(&self, unit: usize, counts_folder: &Path) -> Result<GcovReport> {
        let gcda = self.gcda(unit, counts_folder);
        // gcov looks for the graph beside the counts.
        std::fs::copy(self.gcno(unit), gcda.with_extension("gcno"))?;
        let mut command = Command::new(&self.gcov);
        command.args(["--branch-probabilities", "--json-format", "--stdout"]).arg(gcda);
        let json = tool_output(&mut command)?;
        serde_json::from_str(&String::from_utf8_lossy(&json)).context("cannot read gcov's report")
    }

    /// The lines of one file of a report that count as the subject's.
    fn counted_lines(&self, unit: usize, file: &GcovFile, hidden: &mut Hidden) -> Vec<Line> {
        let name = self.build.compiler.name_file(&file.file);
        let mut lines = Vec::new();
        for line in &file.lines {
            let place = Place { file: name.clone(), line: line.line_number };
            if let Some(library) = &self.build.library
                && (place.is_generated() || !library.counts(unit, &line.function_name))
            {
                continue;
            }
            let are_counted = hidden.next_branches(unit, &place, line.branches.len());
            if hidden.has_line(unit, &line.function_name, &place) {
                continue;
            }
            let branches = line.branches.iter().zip(are_counted).filter(|(_, counted)| *counted);
            let function = file.functions.iter().find(|each| each.name == line.function_name);
            lines.push(Line {
                place,
                function: function.map_or(&line.function_name, |each| &each.demangled_name).clone(),
                count: line.count as u64,
                branches: branches.map(|(branch, _)| branch.count as u64).collect(),
            });
        }
        lines
    }
}

impl Judge for Gcov {
    fn flow(&self) -> &Flow {
        &self.flow
    }

    fn program_for_goals(&self) -> PathBuf {
        self.build.compiler.folder.program(self.kind)
    }

    /// Reads the `.gcda` files itself, which is far quicker than starting gcov for each test.
    fn take_goals(&self, counts_folder: &Path) -> Result<GoalSet> {
        let mut counts = Vec::new();
        for unit in 0..self.build.compiler.sources.len() {
            let path = self.gcda(unit, counts_folder);
            // A run that died leaves no counts.
            let Ok(gcda) = std::fs::read(&path) else { continue };
            std::fs::remove_file(&path)?;
            let read = gcno::read_counts(&gcda, |function, index, count| {
                if let Some(first) = self.first_counters.get(&(unit, function)) {
                    counts.push(((first + index) as u32, count as u32));
                }
            });
            if read.is_err() {
                return Ok(GoalSet::default());
            }
        }
        Ok(self.flow.solve(&counts))
    }

    fn program_to_measure(&self) -> PathBuf {
        self.program_for_goals()
    }

    fn measure(&self, counts_folder: &Path) -> Result<(Coverage, Vec<Line>)> {
        let mut hidden = self.hidden.clone();
        let mut lines = Vec::new();
        for unit in 0..self.build.compiler.sources.len() {
            for file in &self.run_gcov(unit, counts_folder)?.files {
                lines.extend(self.counted_lines(unit, file, &mut hidden));
            }
        }
        lines.sort_by(|left, right| left.place.cmp(&right.place));
        // A template, a constructor or a destructor is several functions to gcov, but one to its reader.
        if self.build.compiler.language() == Language::Cpp {
            merge_places(&mut lines);
        }
        Ok((Coverage::of(&lines), lines))
    }

    fn has_code(&self) -> bool {
        self.build.compiler.language() == Language::C
    }

    fn code(&self) -> Result<Program> {
        let counted = Counted { kind: self.kind, graphs: &self.graphs, flow: &self.flow };
        gimple::read(&self.build, &counted)
    }
}
