//! The options and the text of `blackbox`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};

use super::arguments::seconds;
use super::model::ModelOptions;
use super::progress::Progress;
use super::summary::{cost, counted};
use crate::commands::blackbox::{BlackboxOptions, Plan, Studied};
use crate::commands::generate::Saved;
use crate::research::bench::table::Grid;
use crate::research::blackbox::{
    Architecture, GeneratorPrompt, SUMMARY_FILE_NAME, Selection, Summary,
};
use crate::services::llm::{Meter, Usage};
use crate::sys::error::bad_input;
use crate::sys::process;
use crate::sys::text::visible;

const DISAGREEMENTS_LISTED: usize = 10;
const TEST_LINES_LISTED: usize = 8;
const TROUBLES_LISTED: usize = 8;
const LONGEST_TEST_LIMIT: Duration = Duration::from_secs(3600);

#[derive(Args)]
#[command(mut_arg("model", |model| model.help(
    "Send signatures and docstrings to this model: openai:NAME, anthropic:NAME, gemini:NAME or ollama:NAME"
)), mut_arg("max_calls", |calls| calls.help("The most calls in a run [default: as many as the work takes]")))]
pub struct Blackbox {
    /// A Python file, or problems in HumanEval's format (.jsonl or .jsonl.gz)
    file: String,
    /// A function to test, or a problem's task_id [default: every problem, or every public function with a docstring]
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Test only the first N functions or problems
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    first: Option<u32>,
    /// The architectures to use, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',', default_value = "single-rules")]
    agents: Vec<Architecture>,
    /// The prompt of the generators that work from a plan; give both to compare them
    #[arg(long, value_name = "NAME", value_delimiter = ',', default_value = "rules")]
    generator: Vec<GeneratorPrompt>,
    /// Repeat everything this often, and average the figures
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..=1000))]
    runs: u64,
    /// Where to write the results, and to resume from
    #[arg(long, value_name = "DIR", default_value = "covhound-blackbox")]
    out: PathBuf,
    /// Exit with 1 if any test that the model wrote fails on the implementation
    #[arg(long)]
    fail_on_disagreement: bool,
    /// The interpreter, which needs pytest and coverage.py [default: python3]
    #[arg(long, value_name = "COMMAND")]
    python: Option<String>,
    /// The processor time that each test may take
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    test_timeout: Duration,
    /// How many tests run at once [default: the cores, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// How many calls are made at once [default: 4, or for ollama 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    calls_at_once: Option<u8>,
    #[command(flatten)]
    model: ModelOptions,
}

impl Blackbox {
    /// Gives the lines to print, and whether a requested check failed.
    pub fn run(self, meter: Meter) -> Result<Saved<(Vec<String>, bool)>> {
        let progress = Progress::start(meter.clone())?;
        let plan = Plan::new(BlackboxOptions {
            file: self.file,
            selection: Selection {
                names: self.function,
                first: self.first.map(|first| first as usize),
            },
            architectures: self.agents,
            generators: self.generator,
            runs: self.runs,
            python: self.python,
            test_limit: self.test_timeout.min(LONGEST_TEST_LIMIT),
            jobs: self.jobs.map_or(process::cores().min(8), usize::from),
            out: self.out.clone(),
        })?;
        let model = self.model.into_settings(plan.most_calls(), &meter)?.ok_or_else(|| {
            bad_input!(
                "blackbox needs a language model. Name one with --model, such as ollama:NAME"
            )
        })?;
        let calls_at_once = self
            .calls_at_once
            .map_or(model.setup.model.provider.default_calls_at_once(), usize::from);
        let Saved { results, failure } = plan
            .run(model, calls_at_once, |over, all| progress.say(format!("{over} of {all} done")))?;

        let mut lines = text(&results, meter.read().usage, &self.out);
        let has_failed = self.fail_on_disagreement && !results.summary.disagreements.is_empty();
        lines.extend(has_failed.then(|| "FAIL: a test disagrees with the implementation".into()));
        Ok(Saved { results: (lines, has_failed), failure })
    }
}

fn disagreements(summary: &Summary, out: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for found in summary.disagreements.iter().take(DISAGREEMENTS_LISTED) {
        lines.push(format!(
            "{} disagrees with a test of its specification:",
            visible(&found.problem)
        ));
        let code: Vec<_> = found.code.lines().collect();
        let hidden = code.len().saturating_sub(TEST_LINES_LISTED);
        lines.extend((hidden > 0).then(|| "    ...".into()));
        lines.extend(code[hidden..].iter().map(|line| format!("    {line}")));
        lines.extend(
            [visible(&found.detail), out.join(&found.test).display().to_string()]
                .map(|line| format!("  {line}")),
        );
        lines.push(String::new());
    }
    let more = summary.disagreements.len().saturating_sub(DISAGREEMENTS_LISTED);
    lines.extend((more > 0).then(|| format!("and {more} more in {SUMMARY_FILE_NAME}\n")));
    lines
}

fn notes(Studied { summary, notes }: &Studied) -> Vec<String> {
    let mut troubles: Vec<_> = summary.troubles.iter().collect();
    troubles.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let troubles = troubles.into_iter().take(TROUBLES_LISTED);
    let mut all: Vec<_> =
        troubles.map(|(what, &count)| format!("for {}, {what}", counted(count, "agent"))).collect();
    all.extend(
        summary.unusable.iter().map(|(problem, why)| format!("{problem} is left out: {why}")),
    );
    all.extend(notes.iter().cloned());
    let walls = &summary.confinement;
    let gaps =
        [(walls.no_writes_outside, "writing outside its folder"), (walls.no_tcp, "using TCP")];
    let gaps = gaps.into_iter().filter(|(is_enforced, _)| !is_enforced);
    all.extend(gaps.map(|(_, what)| format!("this kernel cannot keep a test from {what}")));
    let cut_off = summary.usage.replies_cut_off;
    all.extend((cut_off > 0).then(|| {
        format!(
            "replies cut off, of which only the complete parts count: {cut_off}. See --max-reply"
        )
    }));
    let is_unmeasured = summary.variants.iter().all(|row| row.passing_percent.is_none());
    all.extend(is_unmeasured.then(|| "there is no implementation yet, so no test was run".into()));
    all.into_iter().map(|note| format!("note: {}", visible(note))).collect()
}

/// A terminal shows the end, so the totals come last. `spent` is the cost of this process's own calls.
fn text(studied: &Studied, spent: Usage, out: &Path) -> Vec<String> {
    let summary = &studied.summary;
    let Summary { trials, finished, tests, invalid_tests, .. } = *summary;
    if finished == 0 {
        return vec![format!(
            "Nothing was finished. The replies so far are in {}; run again to resume.",
            out.display()
        )];
    }
    let mut lines = disagreements(summary, out);
    lines.extend(Grid(summary.table()).plain());
    lines.extend([
        String::new(),
        format!("finished  {finished} of {trials} (functions times runs)"),
        format!(
            "tests     {tests} different, {invalid_tests} invalid, {}",
            counted(summary.disagreements.len(), "disagreement")
        ),
        format!(
            "model     {}: {}; {} made now",
            summary.model,
            cost(&summary.usage),
            counted(spent.calls as usize, "call")
        ),
    ]);
    lines.extend(notes(studied));
    lines.push(format!(
        "Wrote {SUMMARY_FILE_NAME}, results.md and the suites under problems/ to {}",
        out.display()
    ));
    lines.extend(
        (finished < trials && summary.unusable.is_empty())
            .then(|| "Run the command again to resume.".into()),
    );
    lines
}
