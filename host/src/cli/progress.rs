//! The progress line.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressState, ProgressStyle};

use super::text::phrases::{counted, model_usage};
use crate::commands::progress::Stage;
use crate::search::Status;
use crate::services::device::LogSink;
use crate::services::llm::Meter;
use crate::sys::interrupt;
use crate::sys::text::visible;

/// One line on stderr that keeps up with the run. It is drawn only on a terminal, and is erased
/// when this is dropped.
pub struct Progress {
    line: ProgressBar,
}

impl Progress {
    pub fn start() -> Result<Self> {
        Self::with_meter(Meter::default())
    }

    /// A line that also shows the calls and tokens that `meter` counts, once there are any.
    pub fn with_meter(meter: Meter) -> Result<Self> {
        let usage = move |_: &ProgressState, line: &mut dyn std::fmt::Write| {
            let reading = meter.read();
            if reading.usage.calls > 0 || reading.doing.is_some() {
                let doing = reading.doing.map_or(String::new(), |doing| format!(", {doing}"));
                let _ = write!(line, "[model: {}{doing}] ", model_usage(&reading.usage));
            }
        };
        let style =
            ProgressStyle::with_template("{spinner} {elapsed:>3} {usage}{prefix}{wide_msg}")?;
        let line = ProgressBar::new_spinner().with_style(style.with_key("usage", usage));
        line.enable_steady_tick(Duration::from_millis(100));
        Ok(Self { line })
    }

    /// A sink that prints a device's log above the line.
    pub fn device_log(&self) -> LogSink {
        let line = self.line.clone();
        Arc::new(move |text| {
            let _ = line.suspend(|| writeln!(std::io::stderr(), "device: {}", visible(text)));
        })
    }

    pub fn say(&self, message: String) {
        self.line.set_message(message);
    }

    pub fn show(&self, stage: Stage) {
        self.say(describe(stage));
    }

    /// Shows the stage of one of several runs, after that run's name.
    pub fn show_run(&self, run: &str, stage: Stage) {
        let prefix = if run.is_empty() { String::new() } else { format!("{}: ", visible(run)) };
        self.line.set_prefix(prefix);
        self.show(stage);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}

fn describe(stage: Stage) -> String {
    let hint = if interrupt::received() { " (Ctrl-C again to quit without saving)" } else { "" };
    match stage {
        Stage::Connecting => "connecting to the device".into(),
        Stage::Building => "building".into(),
        Stage::Reducing => "reducing the source".into(),
        Stage::Rewriting { function } => format!("rewriting {}", visible(function)),
        Stage::Searching(status) => describe_search(status),
        Stage::Scoring => "measuring the suite".into(),
        Stage::Mutating => "making and running mutants".into(),
        Stage::MutatingAlone { done, all } => {
            format!("building mutants one by one, {done} of {all}")
        }
        Stage::Proving { open, spent } => {
            format!(
                "proving, {} open, {:.0}% of the budget spent",
                HumanCount(open as u64),
                100.0 * spent
            )
        }
        Stage::Shrinking => format!("shrinking inputs{hint}"),
        Stage::Confirming { tests } => format!("confirming {}{hint}", counted(tests, "test")),
    }
}

fn describe_search(status: Status) -> String {
    // A rate over less time than this would be mostly noise.
    const FEWEST_SECONDS: f64 = 0.05;
    let Status { executions, seconds, coverage, kills_missing } = status;
    let kills = kills_missing.map_or(String::new(), |missing| format!("{missing} kills to go, "));
    let rate = executions as f64 / seconds.max(FEWEST_SECONDS);
    format!(
        "branches {}/{}, lines {}/{}, {kills}{} inputs, {} a second",
        coverage.branches_taken,
        coverage.branches,
        coverage.lines_run,
        coverage.lines,
        HumanCount(executions),
        HumanCount(rate as u64),
    )
}
