//! report.html: one page with no scripts, made from the other files of an output folder.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use indicatif::HumanCount;
use serde::Serialize;
use serde_json::{Value, json};

use super::details::{Details, Takers};
use super::report::{self, RunResults};
use super::templates::render;
use crate::model::account::{UntakenBranch, by_status_and_place, reasons_of};
use crate::model::coverage::{Coverage, Line, Place, summed_by_place};
use crate::model::document::Document;
use crate::model::finding::Finding;
use crate::model::suite::{self, StoredInput, Suite, Test};
use crate::sys::json;
use crate::sys::text::{quoted, visible, visible_lines};
use crate::{mutation, search};

pub const FILE_NAME: &str = "report.html";
/// The size of the plot of coverage, in the units of the template's SVG.
const PLOT_WIDTH: f64 = 600.0;
const PLOT_HEIGHT: f64 = 160.0;
/// The text of a test or of a finding is cut after this many characters.
const LONGEST_SHOWN: usize = 4000;

/// The page for the results in `folder`. `documents` are the subject's sources and headers.
pub fn page(folder: &Path, documents: &[Document]) -> Result<String> {
    let Suite { subject, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    let details = Details::load(folder)?;
    let report: Value = json::read_json(&folder.join(report::FILE_NAME), report::FORMAT)?;
    let RunResults { findings, untaken_branches } = RunResults::load(folder)?;
    // The page does without these two files if they are missing.
    let mutation: Option<Value> =
        json::read_json(&folder.join(mutation::report::FILE_NAME), mutation::report::FORMAT).ok();
    let trace = std::fs::read(folder.join(search::TRACE_FILE_NAME)).unwrap_or_default();

    let documents: Vec<_> =
        documents.iter().filter(|document| is_measured(document, &details)).collect();
    let lines = summed_by_place(details.lines.clone());
    let files: Vec<_> =
        documents.iter().map(|document| listing(document, &lines, &details)).collect();
    let tests: Vec<_> =
        tests.iter().map(|test| test_entry(test, &details, subject.tests_functions())).collect();
    let findings: Vec<_> = findings.iter().map(finding_entry).collect();
    let branches = report["coverage"]["branches"].as_f64().unwrap_or(0.0);
    let variables = json!({
        "title": subject.sources.join(", "),
        "anchors": anchors(&documents),
        "files": files,
        "functions": functions(&details.lines),
        "untaken": untaken_rows(&details, untaken_branches),
        "growth": growth_plot(&trace, branches),
        "tests": tests,
        "findings": findings,
        "survivors": mutation.as_ref().map(survivors).unwrap_or_default(),
        "mutation": mutation.as_ref().map(mutation_score),
        "report": report,
        "details": details,
    });
    render(FILE_NAME, &variables)
}

/// The lines with untaken branches, for each status. An earlier release knew only open ones.
fn untaken_rows(details: &Details, accounted: Option<Vec<UntakenBranch>>) -> Value {
    let Some(accounted) = accounted else {
        let rows =
            details.untaken.iter().map(|line| json!({"line": line, "count": line.branches_left}));
        return json!({"open": rows.collect::<Vec<_>>()});
    };
    let lines: BTreeMap<_, _> = details.untaken.iter().map(|line| (&line.place, line)).collect();
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for ((status, place), branches) in by_status_and_place(&accounted) {
        let reasons: Vec<_> = reasons_of(&branches).into_iter().map(visible).collect();
        let row = json!({"line": lines.get(place), "count": branches.len(), "reasons": reasons});
        rows.entry(status).or_default().push(row);
    }
    json!(rows)
}

/// Whether the coverage report has any line of this file.
fn is_measured(document: &Document, details: &Details) -> bool {
    let is_reported = |place| details.lines.binary_search_by(|line| line.place.cmp(&place)).is_ok();
    document.places().any(is_reported)
}

/// The index of each listing that a place can link into. A file with `#line` markers is left out,
/// since gcov's line numbers are not those of its listing.
fn anchors<'a>(documents: &[&'a Document]) -> BTreeMap<&'a str, usize> {
    documents
        .iter()
        .enumerate()
        .filter(|(_, document)| document.outline.markers.is_empty())
        .map(|(index, document)| (document.name.as_str(), index))
        .collect()
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    #[serde(flatten)]
    place: &'a Place,
    #[serde(flatten)]
    coverage: Coverage,
}

/// Each function's coverage. Those with the most untaken branches come first.
fn functions(lines: &[Line]) -> Vec<Function<'_>> {
    let mut by_name = BTreeMap::new();
    for line in lines {
        let new =
            Function { name: &line.function, place: &line.place, coverage: Coverage::default() };
        let function = by_name.entry((&line.place.file, &line.function)).or_insert(new);
        function.coverage.add(line);
    }
    let mut functions: Vec<_> = by_name.into_values().collect();
    functions.sort_by_key(|function| {
        let Coverage { branches, branches_taken, lines, lines_run } = function.coverage;
        (Reverse(branches - branches_taken), Reverse(lines - lines_run), function.place)
    });
    functions
}

/// One line of a source listing.
#[derive(Default, Serialize)]
struct Row<'a> {
    number: usize,
    text: String,
    /// The row's CSS class. It is empty for a line without code.
    state: &'static str,
    /// How often the line ran.
    count: String,
    /// How many of its branches were taken, such as `1/2`.
    taken: String,
    branches: &'a [Takers],
}

/// A file's text, with the coverage of each line.
fn listing(document: &Document, lines: &[Line], details: &Details) -> Value {
    let lines: BTreeMap<_, _> = lines.iter().map(|line| (&line.place, line)).collect();
    let takers: BTreeMap<_, _> =
        details.branches.iter().map(|each| (&each.place, &each.taken_by[..])).collect();
    let mut rows = Vec::new();
    for (text, place) in document.lines().zip(document.places()) {
        let mut row = Row { number: rows.len() + 1, text: with_tabs_kept(text), ..Row::default() };
        if let Some(line) = lines.get(&place) {
            row.add_coverage(line, takers.get(&place).copied().unwrap_or_default());
        }
        rows.push(row);
    }
    json!({"name": document.name, "rows": rows})
}

impl<'a> Row<'a> {
    fn add_coverage(&mut self, line: &Line, takers: &'a [Takers]) {
        let coverage = Coverage::of([line]);
        self.state = if line.count == 0 {
            "missed"
        } else if coverage.is_full() {
            "run"
        } else {
            "part"
        };
        self.count = line.count.to_string();
        if coverage.branches > 0 {
            self.taken = format!("{}/{}", coverage.branches_taken, coverage.branches);
        }
        if coverage.branches_taken > 0 {
            self.branches = takers;
        }
    }
}

/// Like [`visible`], but tabs still indent the line.
fn with_tabs_kept(line: &[u8]) -> String {
    let parts: Vec<_> = line.trim_ascii_end().split(|&byte| byte == b'\t').map(visible).collect();
    parts.join("\t")
}

/// How far the search was after one episode.
struct Progress {
    /// The logarithm to base 10 of the number of inputs run.
    decades: f64,
    branch_share: f64,
}

impl Progress {
    fn parse(trace_line: &[u8], branches: f64) -> Option<Self> {
        let episode: Value = serde_json::from_slice(trace_line).ok()?;
        Some(Self {
            decades: episode["executions"].as_f64()?.max(1.0).log10(),
            branch_share: episode["branches_taken"].as_f64()? / branches.max(1.0),
        })
    }
}

/// The points of a plot of branch coverage against the number of inputs run, and the position and
/// label of a tick at each power of ten.
fn growth_plot(trace: &[u8], branches: f64) -> Value {
    let episodes: Vec<_> =
        json::json_lines(trace).filter_map(|(_, line)| Progress::parse(line, branches)).collect();
    let decades = episodes.last().map_or(1.0, |last| last.decades.ceil().max(1.0));

    let mut points = Vec::new();
    for episode in &episodes {
        let x = PLOT_WIDTH * episode.decades / decades;
        let y = PLOT_HEIGHT * (1.0 - episode.branch_share.min(1.0));
        points.push(format!("{x:.0},{y:.0}"));
    }
    points.dedup();

    let mut ticks = Vec::new();
    for power in 0..=decades as u32 {
        let x = (PLOT_WIDTH * f64::from(power) / decades).round();
        ticks.push((x, HumanCount(10u64.pow(power)).to_string()));
    }
    json!({"points": points.join(" "), "ticks": ticks})
}

/// A test of functions is shown as its statements, and any other as its input and expectation.
fn test_entry(test: &Test, details: &Details, tests_functions: bool) -> Value {
    let shown = match test.statements().filter(|_| tests_functions) {
        Some(statements) => visible_lines(statements),
        None => {
            let output =
                test.expect.stdout.as_ref().map_or("any output".into(), |stdout| quoted(&stdout.0));
            format!("{}expects: {}, {output}", input_text(&test.input), test.expect.end())
        }
    };
    let covers = details.only_covered_by.get(&test.name).unwrap_or(&test.covers);
    json!({"name": test.name, "white_box": test.white_box, "covers": covers.join(", "), "shown": shortened(shown)})
}

fn finding_entry(finding: &Finding) -> Value {
    let shown = match finding.statements() {
        Some(calls) => visible_lines(calls),
        None => input_text(&finding.input),
    };
    let mut entry = json!(finding);
    entry["shown"] = shortened(shown).into();
    entry
}

fn input_text(input: &StoredInput) -> String {
    input.parts().iter().map(|(label, value)| format!("{label}: {value}\n")).collect()
}

fn shortened(text: String) -> String {
    match text.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{} [...]", &text[..end]),
        None => text,
    }
}

/// The entries of a mutation report for the mutants that no test killed.
fn survivors(mutation: &Value) -> Vec<&Value> {
    let results = mutation["results"].as_array().into_iter().flatten();
    results
        .filter(|entry| entry["status"] == "survived" || entry["status"] == "unreached")
        .collect()
}

fn mutation_score(mutation: &Value) -> Value {
    json!({"mutants": mutation["mutants"], "killed_by_output": mutation["killed_by_output"]})
}
