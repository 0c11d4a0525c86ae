//! The result of runtime/python/covhound_runtime/analyse.py. Lines count from 1 here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use crate::frontend::flow::Probes;
use crate::model::coverage::Place;
use crate::model::document::{Block, Condition, Document, Fragment, Outline, filled_lines};
use crate::model::features::SourceFeatures;
use crate::model::language::Language;
use crate::model::python::{Api, Constants, Obstacle};
use crate::sys::text::with_line_feeds;

#[derive(Deserialize)]
pub struct Facts {
    pub is_script: bool,
    /// The files under test.
    pub files: Vec<File>,
    /// Why each file that does not compile, or cannot be imported, does not.
    pub left_out: BTreeMap<PathBuf, String>,
    /// See [`Modules::early_imports`](crate::model::python::Modules::early_imports).
    pub early_imports: Vec<String>,
    /// A script has none.
    pub api: Option<Arc<Api>>,
    /// The functions whose coverage counts, or `None` if all do.
    pub counted: Option<Vec<String>>,
    /// How many counters the instrumented sources have.
    pub counters: usize,
    constants: Constants,
    /// Whether it is a script that reads its command line.
    pub has_arguments: bool,
    /// Whether its behaviour may depend on randomness, such as the order of a set.
    pub consults_chance: bool,
    /// The names for which the user gave a range of values that applies to nothing.
    pub unused_ranges: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct File {
    /// Its name as the user gave it.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub text: Vec<u8>,
    pub path: PathBuf,
    pub module: String,
    /// The workers number the lines of all files through. This many come before its own.
    pub line_offset: u32,
    decisions: Vec<Decision>,
    lines: Vec<Probe>,
    /// Probes that guide the search and are not coverage, such as one for each operand of an `and`.
    extras: Vec<Probe>,
    /// The lines that count as coverage, or `None` if all do.
    counted_lines: Option<BTreeSet<u32>>,
    /// The counters of what a `# pragma` tells coverage.py to leave out.
    excused: Vec<u32>,
    /// For each function that no test calls by itself, why none does.
    pub obstacles: BTreeMap<String, Obstacle>,
    /// The number of all functions, including those that are nested in others.
    pub function_count: usize,
    functions: Vec<Excerpt>,
    declarations: Vec<Excerpt>,
    conditions: Vec<Excerpt>,
    blocks: Vec<Clause>,
    loops: usize,
}

// analyse.py writes each of the next four types as an array, so the order of their fields matters.

#[derive(Deserialize)]
struct Decision {
    line: u32,
    /// One for each outcome.
    counters: Vec<u32>,
}

#[derive(Deserialize)]
struct Probe {
    line: u32,
    counter: u32,
}

/// The name of a function or a global, or the text of a condition, and the lines that it spans.
#[derive(Deserialize)]
struct Excerpt {
    text: String,
    first_line: usize,
    last_line: usize,
    uses: BTreeSet<String>,
}

/// A statement that has a body, or its `else`.
#[derive(Deserialize)]
struct Clause {
    first_line: usize,
    first_of_body: usize,
    last_line: usize,
}

impl Facts {
    pub fn probes(&self) -> Probes {
        let mut all = Probes { counters: self.counters, ..Probes::default() };
        for file in &self.files {
            let counted = |probe: &Probe| {
                file.counts(probe.line).then(|| (file.place(probe.line), probe.counter))
            };
            let placed =
                |decision: &Decision| (file.place(decision.line), decision.counters.clone());
            all.decisions.extend(file.decisions.iter().map(placed));
            all.lines.extend(file.lines.iter().filter_map(counted));
            all.extras.extend(file.extras.iter().filter_map(counted));
            all.excused.extend(&file.excused);
        }
        all
    }

    pub fn features(&self) -> SourceFeatures {
        let sum = |count: fn(&File) -> usize| self.files.iter().map(count).sum::<usize>();
        let functions = sum(|file| file.function_count);
        let loops = sum(|file| file.loops);
        let branches = sum(|file| file.decisions.len()).saturating_sub(loops);
        SourceFeatures {
            language: Language::Python,
            lines: sum(|file| filled_lines(&file.text).count()),
            functions,
            branches,
            loops,
            complexity: functions + branches + loops,
            numbers: self.constants.numbers.clone(),
            strings: self.constants.texts.clone(),
            thresholds: BTreeSet::new(),
        }
    }
}

impl File {
    pub fn place(&self, line: u32) -> Place {
        Place { file: self.name.clone(), line }
    }

    /// Whether this line counts as coverage.
    pub fn counts(&self, line: u32) -> bool {
        self.counted_lines.as_ref().is_none_or(|counted| counted.contains(&line))
    }

    /// For each line that a function's body holds, that function. A `def` line itself runs in the
    /// scope around it.
    pub fn functions_by_line(&self) -> BTreeMap<u32, &str> {
        let lines_of =
            |function: &Excerpt| function.first_line as u32 + 1..=function.last_line as u32;
        let functions = self.functions.iter();
        functions.flat_map(|each| lines_of(each).map(|line| (line, &each.text[..]))).collect()
    }

    pub fn document(&self) -> Document {
        let outline = Outline {
            functions: self.functions.iter().map(Excerpt::fragment).collect(),
            declarations: self.declarations.iter().map(Excerpt::fragment).collect(),
            blocks: self.blocks.iter().map(Clause::block).collect(),
            conditions: self.conditions.iter().map(Excerpt::condition).collect(),
            ..Outline::default()
        };
        Document { name: self.name.clone(), text: with_line_feeds(&self.text), outline }
    }
}

impl Excerpt {
    /// Counting from 0, as an [`Outline`] does.
    fn lines(&self) -> Range<usize> {
        self.first_line - 1..self.last_line
    }

    fn fragment(&self) -> Fragment {
        let names = vec![self.text.clone()];
        Fragment { names, bytes: 0..0, lines: self.lines(), uses: self.uses.clone() }
    }

    fn condition(&self) -> Condition {
        Condition { lines: self.lines(), text: self.text.clone(), parts: Vec::new() }
    }
}

impl Clause {
    fn block(&self) -> Block {
        let body = self.first_of_body - 1..self.last_line;
        Block { heading: self.first_line - 1..body.start, body, closing_line: None }
    }
}
