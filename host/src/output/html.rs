//! report.html: one page with no scripts, made from the other files of an output folder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::details::{Details, Takers};
use super::report::{self, Context};
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::document::Document;
use crate::model::suite::{self, StoredInput, Suite, Test};
use crate::sys::json;
use crate::sys::text::{quoted, visible, visible_lines};
use crate::{mutation, search};

pub const FILE_NAME: &str = "report.html";
const PLOT: [f64; 2] = [600.0, 160.0];
const LONGEST_SHOWN: usize = 4000;

#[derive(Serialize)]
struct Row<'a> {
    number: u32,
    text: String,
    state: &'static str,
    count: String,
    taken: String,
    branches: &'a [Takers],
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    #[serde(flatten)]
    place: &'a Place,
    #[serde(flatten)]
    coverage: Coverage,
}

fn functions(lines: &[Line]) -> Vec<Function<'_>> {
    let mut all = BTreeMap::new();
    for line in lines {
        let new =
            Function { name: &line.function, place: &line.place, coverage: Coverage::default() };
        all.entry((&line.place.file, &line.function)).or_insert(new).coverage.add(line);
    }
    let mut all: Vec<_> = all.into_values().collect();
    let left = |Coverage { branches, branches_taken, lines, lines_run }| {
        (branches - branches_taken, lines - lines_run)
    };
    all.sort_by_key(|function| (std::cmp::Reverse(left(function.coverage)), function.place));
    all
}

fn rows<'a>(document: &Document, details: &'a Details) -> Vec<Row<'a>> {
    let lines: BTreeMap<_, _> = details.lines.iter().map(|line| (&line.place, line)).collect();
    let branches: BTreeMap<_, _> =
        details.branches.iter().map(|each| (&each.place, &each.taken_by[..])).collect();
    let row = |(number, (text, place)): (u32, (&[u8], Place))| {
        let (line, mut coverage) = (lines.get(&place), Coverage::default());
        line.into_iter().for_each(|line| coverage.add(line));
        Row {
            number,
            text: text
                .trim_ascii_end()
                .split(|&byte| byte == b'\t')
                .map(visible)
                .collect::<Vec<_>>()
                .join("\t"),
            state: match line {
                None => "",
                Some(line) if line.count == 0 => "missed",
                Some(_) if coverage.is_full() => "run",
                Some(_) => "part",
            },
            count: line.map_or(String::new(), |line| line.count.to_string()),
            taken: if coverage.branches > 0 {
                format!("{}/{}", coverage.branches_taken, coverage.branches)
            } else {
                String::new()
            },
            branches: branches
                .get(&place)
                .copied()
                .filter(|_| coverage.branches_taken > 0)
                .unwrap_or_default(),
        }
    };
    (1..).zip(document.lines().zip(document.places())).map(row).collect()
}

/// Branches against the logarithm of the inputs run.
fn growth(trace: &[u8], branches: f64) -> Value {
    let point = |(_, line)| {
        let episode: Value = serde_json::from_slice(line).ok()?;
        Some([
            episode["executions"].as_f64()?.max(1.0).log10(),
            episode["branches_taken"].as_f64()? / branches.max(1.0),
        ])
    };
    let points: Vec<_> = json::json_lines(trace).filter_map(point).collect();
    let decades = points.last().map_or(1.0, |[x, _]| x.ceil().max(1.0));
    let mut points: Vec<_> = points
        .iter()
        .map(|[x, y]| format!("{:.0},{:.0}", PLOT[0] * x / decades, PLOT[1] * (1.0 - y.min(1.0))))
        .collect();
    points.dedup();
    let ticks = (0..=decades as u32).map(|power| {
        (
            (PLOT[0] * f64::from(power) / decades).round(),
            indicatif::HumanCount(10u64.pow(power)).to_string(),
        )
    });
    json!({"points": points.join(" "), "ticks": ticks.collect::<Vec<_>>()})
}

fn input_text(input: &StoredInput) -> String {
    input.parts().iter().map(|(label, value)| format!("{label}: {value}\n")).collect()
}

fn shortened(text: String) -> String {
    text.char_indices()
        .nth(LONGEST_SHOWN)
        .map_or(text.clone(), |(end, _)| format!("{} [...]", &text[..end]))
}

pub fn page(folder: &Path, documents: &[Document]) -> Result<String> {
    let (Suite { subject, tests, .. }, details) =
        (Suite::load(&folder.join(suite::FILE_NAME))?, Details::load(folder)?);
    let report: Value = json::read_json(&folder.join(report::FILE_NAME), report::FORMAT)?;
    let mutation: Option<Value> =
        json::read_json(&folder.join(mutation::report::FILE_NAME), mutation::report::FORMAT).ok();
    let survivors = mutation.iter().filter_map(|mutation| mutation["results"].as_array()).flatten();
    let survivors: Vec<_> = survivors
        .filter(|entry| entry["status"] == "survived" || entry["status"] == "unreached")
        .collect();

    let test = |Test { name, covers, input, expect, .. }: &Test| {
        let shown = match (&expect.stdout, subject.tests_functions()) {
            (Some(transcript), true) => visible_lines(&transcript.0),
            (stdout, _) => format!(
                "{}expects: {}, {}",
                input_text(input),
                expect.end(),
                stdout.as_ref().map_or("any output".into(), |stdout| quoted(&stdout.0))
            ),
        };
        json!({"name": name, "covers": covers.join(", "), "shown": shortened(shown)})
    };
    let finding = |finding: crate::model::finding::Finding| {
        let shown =
            finding.calls.as_ref().map_or_else(|| input_text(&finding.input), visible_lines);
        let mut value = json!(finding);
        value["shown"] = shortened(shown).into();
        value
    };
    let is_measured = |document: &&Document| {
        document
            .places()
            .any(|place| details.lines.binary_search_by(|line| line.place.cmp(&place)).is_ok())
    };
    let documents: Vec<_> = documents.iter().filter(is_measured).collect();
    // With line markers, gcov's places are not the file's own lines.
    let anchors = (0..).zip(&documents).filter(|(_, document)| document.outline.markers.is_empty());
    let trace = std::fs::read(folder.join(search::TRACE_FILE_NAME)).unwrap_or_default();
    let facts = json!({
        "title": subject.sources.join(", "),
        "anchors": anchors.map(|(index, document): (usize, _)| (&document.name, index)).collect::<BTreeMap<_, _>>(),
        "files": documents.iter().map(|document| json!({"name": document.name, "rows": rows(document, &details)})).collect::<Vec<_>>(),
        "functions": functions(&details.lines),
        "growth": growth(&trace, report["coverage"]["branches"].as_f64().unwrap_or(0.0)),
        "tests": tests.iter().map(test).collect::<Vec<_>>(),
        "findings": Context::load(folder)?.unwrap_or_default().findings.into_iter().map(finding).collect::<Vec<_>>(),
        "survivors": survivors,
        "mutation": mutation.as_ref().map(|all| json!({"mutants": all["mutants"], "killed_by_output": all["killed_by_output"]})),
        "report": report,
        "details": details,
    });
    super::templates::render(FILE_NAME, &facts)
}
