//! The text of `gen`, `reduce`, `score` and `show`.

use std::path::Path;

use indicatif::HumanCount;

use crate::commands::reduce::Reduced;
use crate::commands::score::Score;
use crate::commands::show::{Item, Shown};
use crate::commands::train::Trained;
use crate::model::coverage::Coverage;
use crate::model::finding::Finding;
use crate::model::strategy::Strategy;
use crate::output::report::{ModelReport, Report, Savings, Verdict};
use crate::search::{Stop, StrategyStats};
use crate::services::llm::Usage;
use crate::sys::confine::Enforced;
use crate::sys::text::{quoted, visible};

const FINDINGS_LISTED: usize = 10;
/// The last statements before a finding in a library.
const CALLS_LISTED: usize = 6;

pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// Rounded down, so that 100% is shown only when nothing is left.
pub fn share(label: &str, part: usize, whole: usize) -> String {
    let tenths = (1000 * part).checked_div(whole).unwrap_or(1000);
    format!("{label:<10}{}.{}%  {part} of {whole}", tenths / 10, tenths % 10)
}

fn headline(finding: &Finding) -> String {
    let place = finding
        .place
        .as_ref()
        .map_or(String::new(), |place| format!(" at {}", visible(place.to_string())));
    format!("{}: {}{place}: {}", finding.name, finding.kind.name(), finding.detail)
}

fn totals(coverage: Coverage, tests: usize) -> Vec<String> {
    vec![
        share("lines", coverage.lines_run, coverage.lines),
        share("branches", coverage.branches_taken, coverage.branches),
        format!("tests     {tests}"),
    ]
}

pub fn of_training(trained: &Trained, out: &Path) -> Vec<String> {
    let &Trained { programs, searches, episodes } = trained;
    vec![
        format!("programs  {programs}"),
        format!("searches  {}", HumanCount(searches)),
        format!("episodes  {}", HumanCount(episodes)),
        String::new(),
        format!("Wrote {}. Start from it with `covhound gen --weights`.", out.display()),
    ]
}

pub fn of_score(score: &Score) -> Vec<String> {
    let mut lines = totals(score.coverage, score.counted);
    lines.push(format!("skipped   {}", score.skipped.len()));
    lines.extend(score.skipped.iter().map(|(name, why)| visible(format!("  {name}: {why}"))));
    lines.extend(score.notes.iter().map(|note| format!("note: {note}")));
    lines
}

pub fn cost(usage: &Usage) -> String {
    format!(
        "{}, {}",
        counted(usage.calls as usize, "call"),
        counted(usage.tokens() as usize, "token")
    )
}

fn of_model(model: &ModelReport) -> Vec<String> {
    let ModelReport { name, usage, unique_inputs, repeated_inputs, predictions, right_predictions } =
        model;
    let mut lines = vec![format!("model     {name}: {}", cost(usage))];
    lines.extend((usage.calls > 0).then(|| {
        format!(
            "          {}, {repeated_inputs} repeated; output predicted rightly for {right_predictions} of {predictions}",
            counted(*unique_inputs, "new input")
        )
    }));
    lines
}

fn saved(savings @ Savings { before, after, .. }: &Savings) -> String {
    format!(
        "{} to {} lines ({:.1}% saved), about {} to {} tokens",
        before.lines,
        after.lines,
        savings.percent(),
        HumanCount(before.tokens),
        HumanCount(after.tokens)
    )
}

fn earnings((heading, rows): (&str, &Vec<StrategyStats>)) -> Vec<String> {
    let row = |earned: &StrategyStats| {
        let strategy =
            Strategy::ALL.into_iter().find(|strategy| strategy.name() == earned.strategy);
        let name = strategy.map_or(earned.strategy.into(), |strategy| {
            format!("{:<5}{}", earned.strategy, strategy.description())
        });
        let inputs = HumanCount(earned.executions).to_string();
        format!(
            "{name:<22}{:>9}{inputs:>13}{:>10}{:>7}",
            earned.episodes, earned.branches, earned.lines
        )
    };
    let heading =
        format!("\n{heading:<22}{:>9}{:>13}{:>10}{:>7}", "episodes", "inputs", "branches", "lines");
    (!rows.is_empty()).then_some(heading).into_iter().chain(rows.iter().map(row)).collect()
}

pub fn of_reduction(reduced: &Reduced, out: &Path) -> Vec<String> {
    let Savings { removed_functions: removed, rewrites, .. } = &reduced.savings;
    let mut lines = vec![format!("source    {}", saved(&reduced.savings))];
    lines.extend((!removed.is_empty()).then(|| format!("removed   {}", removed.join(", "))));
    lines.push(format!(
        "compared  on {}, and under a search for a difference",
        counted(reduced.compared_on, "generated input")
    ));
    lines.extend(reduced.usage.map(|usage| format!("model     {}", cost(&usage))));
    for rewrite in rewrites {
        let verdict = match rewrite.verdict {
            Verdict::Accepted => {
                format!("rewritten, {} to {} lines", rewrite.lines_before, rewrite.lines_after)
            }
            Verdict::NoProposal => "left as it was; the model gave nothing shorter".into(),
            Verdict::Rejected | Verdict::NotAsked => "left as it was".into(),
        };
        lines.push(format!("  {}: {verdict}", rewrite.function));
        let lead = if rewrite.verdict == Verdict::NotAsked { "" } else { "rejected: " };
        lines.extend(rewrite.reasons.iter().map(|reason| format!("    {lead}{reason}")));
        if rewrite.verdict == Verdict::Accepted && rewrite.branches_unchecked > 0 {
            lines.push(format!(
                "    branches that no input took, and where it may differ: {}",
                rewrite.branches_unchecked
            ));
        }
    }
    lines.push(String::new());
    lines.extend(reduced.notes.iter().map(|note| format!("note: {note}")));
    lines.push(format!(
        "Wrote {} and reduction.json to {}",
        reduced.files.join(", "),
        out.display()
    ));
    lines
}

pub fn of_run(report: &Report, out: &Path) -> Vec<String> {
    let (coverage, search, findings) = (report.coverage, &report.search, &report.context.findings);
    let stop = match search.stopped_by {
        Stop::FullCoverage => "stopped at full coverage",
        Stop::Stall => "stopped on a long stall",
        Stop::Time => "out of time",
        Stop::Executions => "as --execs asked",
        Stop::Episodes => "after its last episode",
        Stop::ModelBudget => "out of calls or tokens",
        Stop::ModelFailure => "stopped because the model failed",
        Stop::DeviceFailure => "stopped because the device failed",
        Stop::Interrupted => "interrupted",
    };
    let mut lines = totals(coverage, report.tests);
    lines.extend(report.hunt.as_ref().map(|hunt| {
        share("mutants", hunt.killed_by_output, hunt.mutants)
            + " killed; `covhound mutate` confirms that, and lists the rest"
    }));
    lines.push(format!("findings  {}", findings.len()));
    for finding in findings.iter().take(FINDINGS_LISTED) {
        let calls = finding
            .calls
            .as_ref()
            .map(|calls| calls.lines().rev().take(CALLS_LISTED).map(String::from).collect());
        let shown: Vec<_> = calls.unwrap_or(vec![finding.input.brief()]);
        lines.push(format!("  {}", headline(finding)));
        lines.extend(shown.iter().rev().map(|line| format!("    {line}")));
    }
    lines.extend(
        (findings.len() > FINDINGS_LISTED)
            .then(|| format!("  and {} more in report.json", findings.len() - FINDINGS_LISTED)),
    );
    lines.push(format!(
        "search    {} in {:.1} s, {stop}",
        counted(search.executions as usize, "input"),
        search.search_seconds
    ));
    lines.extend(report.device.as_ref().map(super::device::of_traffic));
    lines.extend(report.model.iter().flat_map(of_model));
    lines.extend(report.reduction.as_ref().map(|savings| format!("source    {}", saved(savings))));
    lines.push(format!("repeat    {}", report.repeat_with));
    lines.extend(
        [("strategy", &search.strategies), ("prompt", &search.prompts)]
            .into_iter()
            .flat_map(earnings),
    );

    lines.push(String::new());
    let forked = report.forked_because.iter().map(|reason| {
        format!("each input needed its own process, which is slower, because {reason}")
    });
    let unconfined = match &report.confinement {
        Enforced { no_writes_outside: false, .. } => {
            Some("this kernel has no Landlock, so the program could write outside its folder".into())
        }
        Enforced { refusals_noticed: false, .. } => Some(
            "this system does not let covhound see what Landlock refuses, so a test may expect a write to fail that \
             succeeds once it is exported. Read the tests of code that changes files before you run them"
                .into(),
        ),
        _ => None,
    };
    let no_tests = (report.tests == 0)
        .then(|| "there is no test: no input ended by exit or abort, alike in every run".into());
    lines.extend(
        report
            .notes
            .iter()
            .cloned()
            .chain(forked)
            .chain(unconfined)
            .chain(no_tests)
            .map(|note| format!("note: {note}")),
    );
    let folder = visible(out.as_os_str().as_encoded_bytes());
    let last = if report.model.is_some() {
        ", trace.jsonl and recording.jsonl"
    } else {
        " and trace.jsonl"
    };
    lines.push(format!("Wrote suite.json, report.html, report.json{last} to {folder}"));
    lines.push(format!(
        "Replay the tests with: covhound check {}",
        shlex::try_quote(&folder).unwrap_or_default()
    ));
    lines
}

pub fn of_item(Shown { item, command }: &Shown) -> Vec<String> {
    let Some(command) = command else {
        let (title, calls) = match item {
            Item::Finding(finding) => {
                (headline(finding), finding.calls.clone().unwrap_or_default().into_bytes())
            }
            Item::Test(test) => {
                (visible(&test.name), test.expect.stdout.clone().unwrap_or_default().0)
            }
        };
        let calls = String::from_utf8_lossy(&calls);
        let advice = "\n`covhound export` writes the tests, with all that such statements need.";
        return [title]
            .into_iter()
            .chain(calls.lines().map(|line| format!("  {line}")))
            .chain([advice.into()])
            .collect();
    };
    let (title, input, expectations) = match item {
        Item::Finding(finding) => (headline(finding), &finding.input, Vec::new()),
        Item::Test(test) => {
            let stdout = test
                .expect
                .stdout
                .as_ref()
                .map_or("varies, and is not checked".into(), |stdout| quoted(&stdout.0));
            let exit = if test.expect.any_status {
                "exit, with any status".into()
            } else {
                test.expect.end()
            };
            let covers = (!test.covers.is_empty())
                .then(|| ("covers".into(), visible(test.covers.join(", "))));
            let kills = test.kills.iter().map(|kill| ("kills".into(), visible(kill)));
            let expectations = [("expects".into(), exit), ("stdout".into(), stdout)];
            (
                visible(&test.name),
                &test.input,
                expectations.into_iter().chain(covers).chain(kills).collect(),
            )
        }
    };
    let rows = input
        .parts()
        .into_iter()
        .chain(expectations)
        .map(|(label, value)| format!("  {label:<8} {value}"));
    [title]
        .into_iter()
        .chain(rows)
        .chain([String::new(), "To run it by hand:".into(), command.clone()])
        .collect()
}
