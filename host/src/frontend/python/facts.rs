//! The result of runtime/python/covhound_runtime/analyse.py, which reads a source without running
//! it. Lines count from 1 here.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::frontend::flow::Probes;
use crate::model::coverage::Place;
use crate::model::document::{Block, Condition, Document, Fragment, Outline, filled_lines};
use crate::model::features::SourceFeatures;
use crate::model::field::parse_numeral;
use crate::model::input::Input;
use crate::model::language::Language;
use crate::model::value::{Number, Scalar, Value};
use crate::sys::text::with_line_feeds;

#[derive(Deserialize)]
pub struct Facts {
    /// The functions to test and the types of their arguments. It is stored in the suite, for the
    /// Python runtime and for the export of tests.
    pub interface: serde_json::Value,
    /// For each function of the interface, its name if the file no longer has it in that form.
    pub gone: Vec<Option<String>>,
    /// How many counters the instrumented source has.
    pub counters: usize,
    decisions: Vec<Decision>,
    lines: Vec<Probe>,
    /// Probes that guide the search and are not coverage, such as one for each operand of an `and`.
    extras: Vec<Probe>,
    /// The lines that count as coverage, or `None` if all do.
    counted_lines: Option<BTreeSet<u32>>,
    /// The numeric constants in the source.
    numbers: Vec<String>,
    /// The string constants in the source, in hexadecimal.
    strings: Vec<String>,
    /// The inputs that the search starts from.
    openings: Vec<Draws>,
    /// The counters of what a `# pragma` tells coverage.py to leave out.
    excused: Vec<u32>,
    /// Whether it is a script that reads its command line.
    pub has_arguments: bool,
    /// Whether its behaviour may depend on randomness, such as the order of a set.
    pub consults_chance: bool,
    /// The names for which the user gave a range of values that applies to nothing.
    pub unused_ranges: Vec<String>,
    /// The number of all functions, including those that are nested in others.
    pub function_count: usize,
    functions: Vec<Excerpt>,
    declarations: Vec<Excerpt>,
    conditions: Vec<Excerpt>,
    blocks: Vec<Clause>,
    loops: usize,
}

// analyse.py writes each of the next five types as an array, so the order of their fields matters.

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

/// An input as the runtime has it: its values, and its stdin in hexadecimal.
#[derive(Serialize, Deserialize)]
pub struct Draws(Vec<String>, String);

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
    pub fn is_script(&self) -> bool {
        self.interface["is_script"] == true
    }

    /// Whether this line counts as coverage.
    pub fn counts(&self, line: u32) -> bool {
        self.counted_lines.as_ref().is_none_or(|counted| counted.contains(&line))
    }

    /// The function whose body holds this line. A `def` line itself runs in the scope around it.
    pub fn function_at(&self, line: u32) -> &str {
        let line = line as usize;
        self.functions
            .iter()
            .find(|function| function.first_line < line && line <= function.last_line)
            .map_or("<module>", |function| &function.text)
    }

    pub fn probes(&self, place: impl Fn(u32) -> Place) -> Probes {
        let counted = |probes: &[Probe]| {
            probes
                .iter()
                .filter(|probe| self.counts(probe.line))
                .map(|probe| (place(probe.line), probe.counter))
                .collect()
        };
        let decisions = self
            .decisions
            .iter()
            .map(|decision| (place(decision.line), decision.counters.clone()))
            .collect();
        Probes {
            counters: self.counters,
            decisions,
            lines: counted(&self.lines),
            extras: counted(&self.extras),
            excused: self.excused.clone(),
        }
    }

    pub fn features(&self, text: &[u8]) -> SourceFeatures {
        let branches = self.decisions.len().saturating_sub(self.loops);
        SourceFeatures {
            language: Language::Python,
            lines: filled_lines(text).count(),
            functions: self.function_count,
            branches,
            loops: self.loops,
            complexity: self.function_count + branches + self.loops,
            numbers: parse_numbers(&self.numbers).collect(),
            strings: self.strings.iter().filter_map(|digits| hex::decode(digits).ok()).collect(),
            thresholds: BTreeSet::new(),
        }
    }

    pub fn openings(&self) -> Vec<Input> {
        self.openings.iter().map(Draws::input).collect()
    }

    pub fn document(&self, name: &str, text: &[u8]) -> Document {
        let outline = Outline {
            functions: self.functions.iter().map(Excerpt::fragment).collect(),
            declarations: self.declarations.iter().map(Excerpt::fragment).collect(),
            blocks: self.blocks.iter().map(Clause::block).collect(),
            conditions: self.conditions.iter().map(Excerpt::condition).collect(),
            ..Outline::default()
        };
        Document { name: name.into(), text: with_line_feeds(text), outline }
    }
}

impl Draws {
    pub fn of(input: &Input) -> Self {
        Self(input.values.iter().map(|value| value.decimal()).collect(), hex::encode(&input.stdin))
    }

    pub fn input(&self) -> Input {
        let Self(values, stdin) = self;
        let values = parse_numbers(values).map(|number| match number {
            Number::Real(_) => Value::new(Scalar::Double, number),
            Number::Int(_) => Value::new(Scalar::LONG, number),
        });
        let stdin = hex::decode(stdin).unwrap_or_default();
        Input { values: values.collect(), stdin, ..Input::default() }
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

fn parse_numbers(texts: &[String]) -> impl Iterator<Item = Number> {
    texts.iter().filter_map(|text| parse_numeral(text.as_bytes()))
}
