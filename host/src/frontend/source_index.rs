//! Finds the conditions and lines that are still uncovered, and quotes them from the source text.
//! Prompts show them to a model, and coverage.json shows them to the user.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::Serialize;

use super::flow::Flow;
use crate::model::coverage::Place;
use crate::model::document::{Condition, Document};
use crate::model::goal::{Goal, GoalSet};

const LONGEST_QUOTE: usize = 300;

/// The index of a document, and a line of it, counted from 0.
pub type Position = (usize, usize);

/// Something uncovered. Prompt templates use the names of these fields.
#[derive(Clone, Default, Serialize)]
pub struct QuotedGap {
    /// The name of its file, without the folder.
    pub file: String,
    pub function: String,
    pub line: usize,
    pub text: String,
    /// If its function has several lines with the same text, which of them it is, from 1. Otherwise 0.
    pub occurrence: usize,
    /// True for a condition that was reached but has an untaken branch. False for a stretch of
    /// lines that never ran, of which `text` is the first.
    pub is_condition: bool,
    /// The number of untaken branches, or of lines.
    pub count: usize,
    /// The operands of the condition that have only ever had one value, where they can be told.
    pub parts: Vec<String>,
    /// An input that gets to the condition, or the number of the example that does.
    pub reached_by: Option<String>,
    #[serde(skip)]
    pub position: Position,
    /// A branch of the condition that was taken. An input that takes it gets to the condition.
    #[serde(skip)]
    pub taken_branch: Option<usize>,
    /// Its last line, counted from 0.
    #[serde(skip)]
    pub last_line: usize,
    /// It is a stretch, and all the code of its function.
    #[serde(skip)]
    pub is_whole_function: bool,
}

/// Maps the places that the coverage tool reports to lines of the documents. The two differ in
/// sources that have `#line` markers.
pub struct SourceIndex {
    pub documents: Vec<Document>,
    positions: HashMap<Place, Position>,
    /// The trimmed lines of each document.
    lines: Vec<Vec<String>>,
}

fn quote(text: &str) -> String {
    cut(text, LONGEST_QUOTE)
}

fn cut(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{} [...]", &text[..end]),
        None => text.into(),
    }
}

fn is_code(trimmed_line: &str) -> bool {
    !matches!(trimmed_line.as_bytes(), [] | [b'#', ..] | b"{" | b"}")
}

impl SourceIndex {
    pub fn new(documents: Vec<Document>) -> Self {
        let trimmed = |line| String::from_utf8_lossy(line).trim().to_owned();
        let lines: Vec<Vec<_>> =
            documents.iter().map(|document| document.lines().map(trimmed).collect()).collect();
        let mut positions = HashMap::new();
        for (index, document) in documents.iter().enumerate() {
            let places: Vec<_> = document.places().collect();
            // Line markers may give several lines the same place. The likeliest one wins: first a
            // line of a condition, then a line of code, then any line.
            let conditions =
                document.outline.conditions.iter().flat_map(|condition| condition.lines.clone());
            let code = (0..places.len()).filter(|&line| is_code(&lines[index][line]));
            for line in conditions.chain(code).chain(0..places.len()) {
                positions.entry(places[line].clone()).or_insert((index, line));
            }
        }
        Self { documents, positions, lines }
    }

    /// The functions of a flow graph, each with its document and its lines there.
    pub fn functions_of<'a>(&self, flow: &'a Flow) -> Vec<(&'a str, usize, Range<usize>)> {
        let located = flow.spans.iter().filter_map(|(name, start, last_line)| {
            let (document, first) = self.locate(start)?;
            let (other, last) = self.locate(&Place { line: *last_line, ..start.clone() })?;
            (other == document && first <= last).then_some((
                name.as_str(),
                document,
                first..last + 1,
            ))
        });
        located.collect()
    }

    pub fn locate(&self, place: &Place) -> Option<Position> {
        self.positions.get(place).copied()
    }

    /// The name of the function around a line, if the parser could tell.
    pub fn function_at(&self, (document, line): Position) -> Option<&str> {
        Some(self.documents[document].function_at(line)?.name()).filter(|name| !name.is_empty())
    }

    /// A line without the comment that it may end in.
    pub fn code_at(&self, (document, line): Position) -> &str {
        let text = &self.lines[document][line];
        let start =
            ["//", "/*"].iter().filter_map(|sign| text.find(sign)).filter(|&at| at > 0).min();
        &text[..start.unwrap_or(text.len())]
    }

    /// Quotes the start of a line, without the brace that it may end in.
    pub fn line_at(&self, (document, line): Position) -> String {
        const LONGEST_START: usize = 80;
        cut(self.lines[document][line].trim_end_matches([' ', '{']), LONGEST_START)
    }

    /// Quotes the condition that a line belongs to, or else the line itself.
    pub fn condition_at(&self, position @ (document, line): Position) -> String {
        match self.only_condition_at(position) {
            Some(condition) => quote(&condition.text),
            None => quote(&self.lines[document][line]),
        }
    }

    /// The reached conditions that have an untaken branch, and then the lines that never ran. Goals
    /// that are `settled`, or that the coverage tool does not count, are no gaps.
    pub fn gaps(&self, flow: &Flow, reached: &GoalSet, settled: &GoalSet) -> Vec<QuotedGap> {
        let mut unwanted = GoalSet::union_of([settled, flow.uncounted()]);
        unwanted.difference_with(reached);
        let mut gaps = self.open_conditions(flow, reached, &unwanted);
        gaps.extend(self.unreached_stretches(flow, reached, &unwanted));
        gaps
    }

    /// With two conditions on one line, nothing tells which of them a branch belongs to.
    fn only_condition_at(&self, (document, line): Position) -> Option<&Condition> {
        let conditions = &self.documents[document].outline.conditions;
        let mut here = conditions.iter().filter(|condition| condition.lines.contains(&line));
        let first = here.next()?;
        here.next().is_none().then_some(first)
    }

    fn gap_at(&self, position @ (document, line): Position) -> QuotedGap {
        let function = self.documents[document].function_at(line);
        let lines = &self.lines[document];
        let around = function.map_or(line..line + 1, |function| function.lines.clone());
        let alike: Vec<_> =
            around.filter(|&other| lines.get(other) == Some(&lines[line])).collect();
        QuotedGap {
            occurrence: if alike.len() > 1 {
                alike.partition_point(|&other| other <= line)
            } else {
                0
            },
            file: self.documents[document].file_name().into(),
            function: function.map_or("", |function| function.name()).into(),
            line: line + 1,
            text: quote(&self.lines[document][line]),
            position,
            last_line: line,
            ..QuotedGap::default()
        }
    }

    fn open_conditions(
        &self,
        flow: &Flow,
        reached: &GoalSet,
        unwanted: &GoalSet,
    ) -> Vec<QuotedGap> {
        let mut by_position: BTreeMap<Position, Vec<Range<usize>>> = BTreeMap::new();
        for branches in flow.decisions() {
            if let Some(position) = self.locate(flow.place_of_branch(branches.start)) {
                by_position.entry(position).or_default().push(branches);
            }
        }
        let mut gaps = Vec::new();
        while let Some((position @ (document, _), mut decisions)) = by_position.pop_first() {
            // A condition such as `a && b` has a decision for each operand, perhaps on later lines.
            if let Some(condition) = self.only_condition_at(position) {
                for line in condition.lines.clone() {
                    decisions.extend(by_position.remove(&(document, line)).unwrap_or_default());
                }
            }
            decisions.sort_by_key(|branches| branches.start);
            gaps.extend(self.open_condition(position, &decisions, reached, unwanted));
        }
        gaps
    }

    /// Returns `None` unless one of the condition's decisions went some ways but not all.
    fn open_condition(
        &self,
        position: Position,
        decisions: &[Range<usize>],
        reached: &GoalSet,
        unwanted: &GoalSet,
    ) -> Option<QuotedGap> {
        let is_taken = |branch: &usize| reached.contains(Goal::Branch(*branch));
        let is_wanted =
            |branch: &usize| !is_taken(branch) && !unwanted.contains(Goal::Branch(*branch));
        let is_open = |branches: &Range<usize>| {
            branches.clone().any(|branch| is_taken(&branch))
                && branches.clone().any(|branch| is_wanted(&branch))
        };
        let first_open = decisions.iter().find(|branches| is_open(branches))?;
        let mut gap = QuotedGap {
            is_condition: true,
            count: decisions.iter().cloned().flatten().filter(is_wanted).count(),
            taken_branch: first_open.clone().find(is_taken),
            ..self.gap_at(position)
        };
        if let Some(condition) = self.only_condition_at(position) {
            gap.text = quote(&condition.text);
            gap.last_line = condition.lines.end - 1;
            // The compiler may have merged operands, and a macro may hide some. So operands are
            // paired with decisions only if there are equally many.
            if decisions.len() > 1 && decisions.len() == condition.parts.len() {
                let parts = condition.parts.iter().zip(decisions);
                let open_parts = parts.filter(|(_, branches)| is_open(branches));
                gap.parts = open_parts.map(|(part, _)| quote(part)).collect();
            }
        }
        Some(gap)
    }

    /// Neighbouring lines of one function that never ran make a single gap.
    fn unreached_stretches(
        &self,
        flow: &Flow,
        reached: &GoalSet,
        unwanted: &GoalSet,
    ) -> Vec<QuotedGap> {
        // A line has several goals if several sources include it. It has run if any is reached.
        let mut has_run = BTreeMap::new();
        for line in (0..flow.line_count()).filter(|&line| !unwanted.contains(Goal::Line(line))) {
            if let Some(position) = self.locate(flow.place_of_line(line)) {
                *has_run.entry(position).or_insert(false) |= reached.contains(Goal::Line(line));
            }
        }
        let function_of = |(document, line): Position| {
            let function = self.documents[document].function_at(line);
            (document, function.map(|function| function.lines.start))
        };
        // In Python a function's first line runs when the function is defined.
        let has_been_entered = |(document, line): Position| {
            let Some(function) = self.documents[document].function_at(line) else { return true };
            let mut body =
                has_run.range((document, function.lines.start + 1)..(document, function.lines.end));
            body.any(|(_, &ran)| ran)
        };
        let lines: Vec<_> = has_run.iter().map(|(&position, &ran)| (position, ran)).collect();
        let stretches = lines.chunk_by(|&(one, one_ran), &(next, next_ran)| {
            !one_ran && !next_ran && function_of(one) == function_of(next)
        });
        let mut gaps = Vec::new();
        for stretch in stretches {
            let (position, ran) = stretch[0];
            if !ran {
                let ((_, last_line), _) = stretch[stretch.len() - 1];
                gaps.push(QuotedGap {
                    count: stretch.len(),
                    last_line,
                    is_whole_function: !has_been_entered(position),
                    ..self.gap_at(position)
                });
            }
        }
        gaps
    }
}
