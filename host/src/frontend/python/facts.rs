//! What runtime/python/covhound_runtime/analyse.py found out. Its lines count from 1.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::frontend::flow::Probes;
use crate::model::coverage::Place;
use crate::model::document::{Condition, Document, Fragment, Outline, filled_lines};
use crate::model::features::SourceFeatures;
use crate::model::field::parse_numeral;
use crate::model::input::Input;
use crate::model::language::Language;
use crate::model::value::{Number, Scalar, Value};
use crate::sys::text::with_line_feeds;

/// A name or a text, and its first and last line.
type Stretch = (String, usize, usize);

#[derive(Deserialize)]
pub struct Facts {
    /// Only the runtime looks inside, and the export of tests.
    pub interface: serde_json::Value,
    pub counters: usize,
    decisions: Vec<(u32, Vec<u32>)>,
    lines: Vec<(u32, u32)>,
    extras: Vec<(u32, u32)>,
    /// `None` if all count.
    counted_lines: Option<BTreeSet<u32>>,
    numbers: Vec<String>,
    /// In hexadecimal, as is the stdin of each opening.
    strings: Vec<String>,
    openings: Vec<(Vec<String>, String)>,
    pub has_arguments: bool,
    pub consults_chance: bool,
    pub unused_ranges: Vec<String>,
    pub function_count: usize,
    functions: Vec<Stretch>,
    conditions: Vec<Stretch>,
    loops: usize,
}

fn numbers(texts: &[String]) -> impl Iterator<Item = Number> {
    texts.iter().filter_map(|text| parse_numeral(text.as_bytes()))
}

impl Facts {
    pub fn is_script(&self) -> bool {
        self.interface["is_script"] == true
    }

    pub fn counts(&self, line: u32) -> bool {
        self.counted_lines.as_ref().is_none_or(|counted| counted.contains(&line))
    }

    pub fn function_at(&self, line: u32) -> &str {
        let holds = |(_, first, last): &&Stretch| (*first + 1..=*last).contains(&(line as usize));
        self.functions.iter().find(holds).map_or("<module>", |(name, ..)| name)
    }

    pub fn probes(&self, place: impl Fn(u32) -> Place) -> Probes {
        let placed = |list: &[(u32, u32)]| {
            list.iter()
                .filter(|(line, _)| self.counts(*line))
                .map(|&(line, counter)| (place(line), counter))
                .collect()
        };
        let decisions =
            self.decisions.iter().map(|(line, ways)| (place(*line), ways.clone())).collect();
        Probes {
            counters: self.counters,
            decisions,
            lines: placed(&self.lines),
            extras: placed(&self.extras),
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
            numbers: numbers(&self.numbers).collect(),
            strings: self.strings.iter().filter_map(|digits| hex::decode(digits).ok()).collect(),
            thresholds: BTreeSet::new(),
        }
    }

    pub fn openings(&self) -> Vec<Input> {
        let value = |number| {
            Value::new(
                if let Number::Real(_) = number { Scalar::Double } else { Scalar::LONG },
                number,
            )
        };
        let input = |(values, stdin): &(Vec<String>, String)| Input {
            values: numbers(values).map(value).collect(),
            stdin: hex::decode(stdin).unwrap_or_default(),
            ..Input::default()
        };
        self.openings.iter().map(input).collect()
    }

    pub fn document(&self, name: &str, text: &[u8]) -> Document {
        let function = |(name, first, last): &Stretch| Fragment {
            names: vec![name.clone()],
            bytes: 0..0,
            lines: first - 1..*last,
            uses: BTreeSet::new(),
        };
        let condition = |(text, first, last): &Stretch| Condition {
            lines: first - 1..*last,
            text: text.clone(),
            parts: Vec::new(),
        };
        let outline = Outline {
            functions: self.functions.iter().map(function).collect(),
            conditions: self.conditions.iter().map(condition).collect(),
            ..Outline::default()
        };
        Document { name: name.into(), text: with_line_feeds(text), outline }
    }
}
