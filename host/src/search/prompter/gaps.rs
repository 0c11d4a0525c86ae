//! What is still uncovered, quoted from the original source.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::Serialize;

use crate::frontend::flow::{Flow, Goals};
use crate::model::coverage::Place;
use crate::model::document::Document;

const LONGEST_QUOTE: usize = 300;

/// A document's index, and a line of it.
pub type Position = (usize, usize);

#[derive(Clone, Default, Serialize)]
pub struct Gap {
    pub function: String,
    pub line: usize,
    pub text: String,
    /// A condition that was reached, or else the first of `count` lines that never ran.
    pub is_condition: bool,
    /// The ways out that were never taken, or the lines.
    pub count: usize,
    /// The operands of the condition that have only ever had one value, where they can be told.
    pub parts: Vec<String>,
    /// An input that gets to the condition.
    pub reached_by: Option<String>,
    #[serde(skip)]
    pub position: Position,
    /// A taken branch beside an untaken one.
    #[serde(skip)]
    pub sibling: Option<usize>,
}

/// The original documents, and how gcov's places lie in them.
pub struct SourceIndex {
    pub documents: Vec<Document>,
    positions: HashMap<Place, Position>,
    lines: Vec<Vec<String>>,
}

fn quote(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{} [...]", &text[..end]),
        None => text.into(),
    }
}

impl SourceIndex {
    pub fn new(documents: Vec<Document>) -> Self {
        let trimmed = |line| String::from_utf8_lossy(line).trim().to_owned();
        let lines: Vec<Vec<_>> =
            documents.iter().map(|document| document.lines().map(trimmed).collect()).collect();
        let mut positions = HashMap::new();
        for (index, document) in documents.iter().enumerate() {
            let places: Vec<_> = document.places().collect();
            // Line markers may give several lines one place. Then a condition is what gcov has branches for.
            let conditions =
                document.outline.conditions.iter().flat_map(|condition| condition.lines.clone());
            let code = (0..places.len()).filter(|&line| {
                !matches!(lines[index][line].as_bytes(), [] | [b'#', ..] | b"{" | b"}")
            });
            for line in conditions.chain(code).chain(0..places.len()) {
                positions.entry(places[line].clone()).or_insert((index, line));
            }
        }
        Self { documents, positions, lines }
    }

    pub fn locate(&self, place: &Place) -> Option<Position> {
        self.positions.get(place).copied()
    }

    /// The condition that a line belongs to, or else the line.
    pub fn condition_at(&self, (document, line): Position) -> String {
        let mut here = self.documents[document]
            .outline
            .conditions
            .iter()
            .filter(|condition| condition.lines.contains(&line));
        quote(
            here.next()
                .filter(|_| here.next().is_none())
                .map_or(&self.lines[document][line], |condition| &condition.text),
        )
    }

    fn gap_at(&self, position @ (document, line): Position) -> Gap {
        let function =
            self.documents[document].function_at(line).map_or("", |function| function.name());
        Gap {
            function: function.into(),
            line: line + 1,
            text: quote(&self.lines[document][line]),
            position,
            ..Gap::default()
        }
    }

    /// The reached conditions with a way out left, and then the stretches of lines that never ran.
    pub fn gaps(&self, flow: &Flow, reached: &Goals) -> Vec<Gap> {
        let mut decisions: BTreeMap<Position, Vec<Range<usize>>> = BTreeMap::new();
        for ways in flow.decisions() {
            if let Some(position) = self.locate(flow.place_of_goal(ways.start)) {
                decisions.entry(position).or_default().push(ways);
            }
        }
        let mut gaps = Vec::new();
        while let Some((position @ (document, line), mut group)) = decisions.pop_first() {
            let conditions = &self.documents[document].outline.conditions;
            let mut here = conditions.iter().filter(|condition| condition.lines.contains(&line));
            let condition = here.next().filter(|_| here.next().is_none());
            for line in condition.into_iter().flat_map(|condition| condition.lines.clone()) {
                group.extend(decisions.remove(&(document, line)).into_iter().flatten());
            }
            group.sort_by_key(|ways| ways.start);
            let is_open =
                |ways: &Range<usize>| (1..ways.len()).contains(&reached.count_ones(ways.clone()));
            let Some(open) = group.iter().find(|ways| is_open(ways)) else { continue };
            let mut gap = Gap {
                is_condition: true,
                count: group.iter().map(|ways| reached.count_zeroes(ways.clone())).sum(),
                sibling: open.clone().find(|&branch| reached[branch]),
                ..self.gap_at(position)
            };
            if let Some(condition) = condition {
                gap.text = quote(&condition.text);
                // The compiler may have merged operands, and a macro may hide some.
                let parts = condition
                    .parts
                    .iter()
                    .zip(&group)
                    .filter(|_| group.len() > 1 && group.len() == condition.parts.len());
                gap.parts =
                    parts.filter(|(_, ways)| is_open(ways)).map(|(part, _)| quote(part)).collect();
            }
            gaps.push(gap);
        }

        let lines = flow.branch_count()..reached.len();
        let lines: BTreeMap<_, _> = lines
            .filter_map(|goal| Some((self.locate(flow.place_of_goal(goal))?, reached[goal])))
            .collect();
        let function = |(document, line): Position| {
            (
                document,
                self.documents[document].function_at(line).map(|function| function.lines.start),
            )
        };
        for stretch in Vec::from_iter(lines)
            .chunk_by(|one, next| !one.1 && !next.1 && function(one.0) == function(next.0))
        {
            gaps.extend(
                (!stretch[0].1).then(|| Gap { count: stretch.len(), ..self.gap_at(stretch[0].0) }),
            );
        }
        gaps
    }
}
