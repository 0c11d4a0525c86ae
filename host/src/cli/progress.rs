//! The progress line.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressState, ProgressStyle};

use super::summary;
use crate::commands::generate::Stage;
use crate::search::Status;
use crate::services::device::LogSink;
use crate::services::llm::Meter;
use crate::sys::interrupt;
use crate::sys::text::visible;

/// One line on stderr that keeps up with the run. It is drawn only on a terminal.
pub struct Progress {
    line: ProgressBar,
}

impl Progress {
    pub fn start(meter: Meter) -> Result<Self> {
        let usage = move |_: &ProgressState, line: &mut dyn std::fmt::Write| {
            let reading = meter.read();
            if reading.usage.calls > 0 || reading.doing.is_some() {
                let doing = reading.doing.map_or(String::new(), |doing| format!(", {doing}"));
                let _ = write!(line, "[model: {}{doing}] ", summary::cost(&reading.usage));
            }
        };
        let style =
            ProgressStyle::with_template("{spinner} {elapsed:>3} {usage}{prefix}{wide_msg}")?;
        let line = ProgressBar::new_spinner().with_style(style.with_key("usage", usage));
        line.enable_steady_tick(Duration::from_millis(100));
        Ok(Self { line })
    }

    /// Prints above the line.
    pub fn device_log(&self) -> LogSink {
        let line = self.line.clone();
        Arc::new(move |text| {
            let _ = line.suspend(|| writeln!(std::io::stderr(), "device: {}", visible(text)));
        })
    }

    pub fn say(&self, message: String) {
        self.line.set_message(message);
    }

    /// `run` tells one of several runs from the others.
    pub fn show(&self, run: &str, stage: Stage) {
        self.line.set_prefix(if run.is_empty() {
            String::new()
        } else {
            format!("{}: ", visible(run))
        });
        let leaving =
            if interrupt::received() { " (Ctrl-C again to quit without saving)" } else { "" };
        self.say(match stage {
            Stage::Connecting => "connecting to the device".into(),
            Stage::Building => "building".into(),
            Stage::Reducing => "reducing the source".into(),
            Stage::Rewriting { function } => format!("rewriting {}", visible(function)),
            Stage::Searching(Status { executions, seconds, coverage, kills_missing }) => {
                let hunt = kills_missing
                    .map_or(String::new(), |missing| format!("{missing} kills to go, "));
                format!(
                    "branches {}/{}, lines {}/{}, {hunt}{} inputs, {} a second",
                    coverage.branches_taken,
                    coverage.branches,
                    coverage.lines_run,
                    coverage.lines,
                    HumanCount(executions),
                    HumanCount((executions as f64 / seconds.max(0.05)) as u64),
                )
            }
            Stage::Mutating => "making and running mutants".into(),
            Stage::MutatingAlone { done, all } => {
                format!("building mutants one by one, {done} of {all}")
            }
            Stage::Shrinking => format!("shrinking inputs{leaving}"),
            Stage::Confirming { tests } => {
                format!("confirming {}{leaving}", summary::counted(tests, "test"))
            }
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}
