//! The text of `gen` and `merge`.

use std::collections::BTreeMap;
use std::path::Path;

use indicatif::HumanCount;

use super::phrases::{
    counted, headline, model_usage, note, renames, share, source_savings, totals,
};
use super::{accounts, device, kept};
use crate::model::coverage::Coverage;
use crate::model::finding::{Finding, Untested};
use crate::model::strategy::Strategy;
use crate::output::report::{ModelReport, Report};
use crate::search::{Stop, StrategyStats};
use crate::sys::text::{quoted, visible};

const FINDINGS_LISTED: usize = 10;
/// For a finding in a library, this many of the last statements before it are shown.
const CALLS_LISTED: usize = 6;

pub fn summary(report: &Report, out: &Path) -> Vec<String> {
    let search = &report.search;
    let mut lines = report.kept.as_ref().map_or(Vec::new(), kept::changes);
    lines.extend(totals(report.coverage.total, report.tests));
    lines.extend(report.kept.as_ref().map(kept::totals));
    lines.extend(report.new_code.as_ref().map(kept::new_code));
    if let Some(Coverage { branches_taken, branches, lines_run, lines: all_lines }) =
        report.combined_coverage
    {
        let combined = share("combined", branches_taken, branches);
        lines.push(format!(
            "{combined} branches and {lines_run} of {all_lines} lines, with the tests of --covered"
        ));
    }
    if let Some(library) = &report.library {
        let public = share("public", library.branches_public, report.coverage.total.branches);
        let tests = report.tests - library.white_box_tests;
        lines.push(format!(
            "{public} branches, by {}; {} white-box",
            counted(tests, "public test"),
            library.white_box_tests
        ));
    }
    lines.extend(accounts::untaken(&report.untaken_branches, &report.proofs));
    lines.extend(report.decisions.iter().flat_map(|decisions| accounts::mcdc(decisions)));
    if let Some(hunt) = &report.hunt {
        let killed = share("mutants", hunt.killed_by_output, hunt.mutants);
        lines.push(format!("{killed} killed; `covhound mutate` lists survivors"));
    }
    lines.extend(findings(&report.context.findings));
    lines.extend(report.untested.iter().flat_map(|functions| untested(functions)));
    // `merge` runs no episode, and takes none of the options that repeat a search.
    let has_searched = search.episodes > 0 || search.stopped_by != Stop::Episodes;
    if has_searched {
        lines.push(format!(
            "search    {} in {:.1} s, {}",
            counted(search.executions as usize, "input"),
            search.search_seconds,
            stop_reason(&search.stopped_by)
        ));
    }
    if report.proofs.inputs_found > 0 {
        lines.push(format!(
            "solver    {} that reached something new",
            counted(report.proofs.inputs_found, "input")
        ));
    }
    if let Some(traffic) = &report.device {
        lines.push(device::traffic(traffic));
    }
    if let Some(report) = &report.model {
        lines.extend(model(report));
    }
    if let Some(savings) = &report.reduction {
        lines.push(source_savings(savings));
    }
    if has_searched {
        lines.push(format!("repeat    {}", report.repeat_with));
        lines.extend(strategy_table("strategy", &search.strategies));
    }
    lines.extend(strategy_table("prompt", &search.prompts));
    lines.push(String::new());
    lines.extend(notes(report));
    lines.extend(files_written(report, out));
    lines
}

fn stop_reason(stop: &Stop) -> &'static str {
    match stop {
        Stop::FullCoverage => "stopped at full coverage",
        Stop::Stall => "stopped on a long stall",
        Stop::Time => "out of time",
        Stop::Executions => "as --execs asked",
        Stop::Episodes => "after its last episode",
        Stop::ModelBudget => "out of calls or tokens",
        Stop::ModelFailure => "stopped because the model failed",
        Stop::DeviceFailure => "stopped because the device failed",
        Stop::Interrupted => "interrupted",
    }
}

fn findings(findings: &[Finding]) -> Vec<String> {
    let (accepted, open): (Vec<_>, Vec<_>) =
        findings.iter().partition(|each| each.accepted.is_some());
    let mut lines = vec![format!("findings  {}", findings.len())];
    if !accepted.is_empty() {
        lines[0] += &format!(", {} accepted", accepted.len());
    }
    for finding in open.iter().chain(&accepted).take(FINDINGS_LISTED) {
        lines.push(format!("  {}", headline(finding)));
        match &finding.calls {
            _ if let Some(reason) = &finding.accepted => {
                lines.push(format!("    accepted: {}", visible(reason)))
            }
            Some(calls) => {
                let skipped = calls.lines().count().saturating_sub(CALLS_LISTED);
                lines.extend(calls.lines().skip(skipped).map(|call| format!("    {call}")));
            }
            None => lines.push(format!("    {}", finding.input.brief())),
        }
    }
    if findings.len() > FINDINGS_LISTED {
        lines.push(format!("  and {} more in report.json", findings.len() - FINDINGS_LISTED));
    }
    lines
}

/// The lines with which `--fail-on-findings` fails, or `None` if every finding is accepted.
pub fn unaccepted(findings: &[Finding]) -> Option<Vec<String>> {
    let open: Vec<_> = findings.iter().filter(|finding| finding.accepted.is_none()).collect();
    let first = open.first()?;
    let mut lines = vec![
        format!(
            "FAIL: {} not accepted. To accept {}, add this to covhound.toml:",
            counted(open.len(), "finding"),
            first.name
        ),
        "  [[accept]]".into(),
        format!("  kind = \"{}\"", first.kind.name()),
    ];
    match (&first.function, &first.place) {
        (Some(function), _) => lines.push(format!("  function = {}", quoted(function.as_bytes()))),
        (None, Some(place)) => lines.push(format!("  file = {}", quoted(place.file.as_bytes()))),
        (None, None) => {}
    }
    lines.push("  reason = \"...\"".into());
    Some(lines)
}

/// The functions that have no test. Those with the same reason are listed together.
fn untested(functions: &[Untested]) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for each in functions {
        groups.entry((each.remedy, &each.reason)).or_default().push(each.function.as_str());
    }
    let mut lines = Vec::new();
    if !groups.is_empty() {
        lines.push(format!("untested  {}", counted(functions.len(), "function")));
    }
    for same_remedy in Vec::from_iter(groups).chunk_by(|(one, _), (other, _)| one.0 == other.0) {
        for ((_, reason), names) in same_remedy {
            lines.push(format!("  {}: {}", visible(names.join(", ")), visible(reason)));
        }
        let ((remedy, _), _) = same_remedy[0];
        lines.push(format!("    To test such a function, {remedy}"));
    }
    lines
}

fn model(report: &ModelReport) -> Vec<String> {
    let mut lines = vec![format!("model     {}: {}", report.name, model_usage(&report.usage))];
    if report.usage.calls > 0 {
        let inputs = counted(report.unique_inputs, "new input");
        let mut line = format!("          {inputs}, {} repeated", report.repeated_inputs);
        if report.predictions > 0 {
            line += &format!(
                "; output predicted rightly for {} of {}",
                report.right_predictions, report.predictions
            );
        }
        if report.tests_sent_back > 0 {
            line += &format!("; {} sent back", counted(report.tests_sent_back, "test"));
        }
        lines.push(line);
    }
    lines
}

/// What each strategy cost and what it found, after a blank line. With no rows there is no table.
fn strategy_table(heading: &str, rows: &[StrategyStats]) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![
        String::new(),
        format!("{heading:<22}{:>9}{:>13}{:>10}{:>7}", "episodes", "inputs", "branches", "lines"),
    ];
    for row in rows {
        let label = match Strategy::ALL.iter().find(|strategy| strategy.name() == row.strategy) {
            Some(strategy) => format!("{:<5}{}", row.strategy, strategy.description()),
            None => row.strategy.into(),
        };
        let inputs = HumanCount(row.executions).to_string();
        lines.push(format!(
            "{label:<22}{:>9}{inputs:>13}{:>10}{:>7}",
            row.episodes, row.branches, row.lines
        ));
    }
    lines
}

fn notes(report: &Report) -> Vec<String> {
    let mut lines: Vec<_> = report.notes.iter().map(note).collect();
    lines.extend(accounts::stale_excuses(&report.stale_excuses));
    lines.extend(report.kept.iter().filter_map(|kept| renames(&kept.renames)).map(note));
    if let Some(library) = report.library.as_ref().filter(|each| !each.dismissed.is_empty()) {
        lines.push(note(format!(
            "failures that are no findings, because the test was to blame: {}. report.json lists \
             them under `dismissed`, and what was inferred about the API under `inferred`",
            library.dismissed.len()
        )));
    }
    if let Some(reason) = &report.forked_because {
        lines.push(note(format!(
            "each input needed its own process, which is slower, because {reason}"
        )));
    }
    if !report.confinement.no_writes_outside {
        lines.push(note(
            "this kernel has no Landlock, so the program could write outside its folder",
        ));
    } else if !report.confinement.refusals_noticed {
        lines.push(note(
            "this system does not let covhound see what Landlock refuses, so a test may expect a \
             write to fail that succeeds once it is exported. Read the tests of code that changes \
             files before you run them",
        ));
    }
    let is_narrowed = report.new_code.is_some() || report.combined_coverage.is_some();
    if report.tests == 0 && !is_narrowed {
        lines.push(note("there is no test: no input ended by exit or abort, alike in every run"));
    }
    lines
}

fn files_written(report: &Report, out: &Path) -> Vec<String> {
    let files = if report.model.is_some() {
        "suite.json, report.html, report.json, trace.jsonl and recording.jsonl"
    } else {
        "suite.json, report.html, report.json and trace.jsonl"
    };
    let folder = visible(out.as_os_str().as_encoded_bytes());
    let argument = shlex::try_quote(&folder).unwrap_or_default();
    vec![
        format!("Wrote {files} to {folder}"),
        format!("Replay the tests with: covhound check {argument}"),
    ]
}
