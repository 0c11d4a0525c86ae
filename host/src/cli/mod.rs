//! The only layer that prints, and the exit codes.

mod arguments;
mod failures;
mod summary;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use self::arguments::{Command, CommandLine, Format, PolicyCommand};
use crate::commands::generate::{self, Stage};
use crate::commands::{bench, check, export, score, show, train};
use crate::error::{BadInput, Interrupted};
use crate::interrupt;
use crate::process::Orphanage;
use crate::search::Status;
use crate::study::table::Grid;
use crate::text::{visible, visible_lines};

const CHECK_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const OWN_FAILURE: u8 = 3;
const INTERRUPTED: u8 = 130;

pub fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    let _orphans = Orphanage::open();
    ExitCode::from(run(command).unwrap_or_else(|error| {
        let (code, message) = if error.is::<Interrupted>() {
            // What was going on at that moment did not fail.
            (INTERRUPTED, Interrupted.to_string())
        } else {
            let code = if error.is::<BadInput>() { BAD_INPUT } else { OWN_FAILURE };
            (code, format!("error: {error:#}"))
        };
        let _ = writeln!(std::io::stderr(), "{}", visible_lines(message));
        code
    }))
}

fn run(command: Command) -> Result<u8> {
    interrupt::listen()?;
    let (lines, code) = match command {
        Command::Gen(arguments) => {
            let settings = arguments.into_settings()?;
            let (out, progress) = (settings.out.clone(), Progress::start()?);
            let report = generate::run(settings, |stage| progress.show("", stage))?;
            (summary::of_run(&report, &out), if interrupt::received() { INTERRUPTED } else { 0 })
        }
        Command::Bench(arguments) => {
            let (settings, progress) = (arguments.into_settings()?, Progress::start()?);
            let cases = bench::run(&settings, |run, stage| progress.show(run, stage))?;
            let wrote = format!(
                "\nWrote results.md, results.csv and coverage.svg to {}",
                settings.common.out.display()
            );
            let code = match () {
                () if interrupt::received() => INTERRUPTED,
                () if cases.iter().all(|case| case.outcome.is_err()) => BAD_INPUT,
                () => 0,
            };
            let [by_case, by_policy] = [Grid::of_cases, Grid::of_policies]
                .map(|grid| grid(&cases, settings.baseline()).plain());
            ([by_case, vec![String::new()], by_policy, vec![wrote]].concat(), code)
        }
        Command::Policy(PolicyCommand::Train(arguments)) => {
            let (settings, progress) = (arguments.into_settings()?, Progress::start()?);
            let trained = train::run(&settings, |run, stage| progress.show(run, stage))?;
            (
                summary::of_training(&trained, &settings.out),
                if interrupt::received() { INTERRUPTED } else { 0 },
            )
        }
        Command::Check { folder, program, cc } => {
            let checked = check::run(check::Settings { folder, program, cc })?;
            (
                failures::of_check(&checked),
                if checked.failures.is_empty() { 0 } else { CHECK_FAILED },
            )
        }
        Command::Export { folder, format: Format::Testcomp, out } => {
            let tests = summary::counted(export::to_testcomp(&folder, &out)?, "test");
            (vec![format!("Wrote {tests} to {}", out.display())], 0)
        }
        Command::Score { program, suite, bound, building } => (
            summary::of_score(&score::run(building.into_score_settings(program, suite, bound))?),
            0,
        ),
        Command::Show { folder, test } => (summary::of_item(&show::run(&folder, &test)?), 0),
    };
    // A reader that has gone, such as `head`, changes nothing about the result.
    let _ = writeln!(std::io::stdout(), "{}", visible_lines(lines.join("\n")));
    Ok(code)
}

/// One line on stderr that keeps up with the run. It is drawn only on a terminal.
struct Progress {
    line: ProgressBar,
}

impl Progress {
    fn start() -> Result<Self> {
        let line = ProgressBar::new_spinner()
            .with_style(ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix}{msg}")?);
        line.enable_steady_tick(Duration::from_millis(100));
        Ok(Self { line })
    }

    /// `run` tells one of several runs from the others.
    fn show(&self, run: &str, stage: Stage) {
        self.line.set_prefix(if run.is_empty() {
            String::new()
        } else {
            format!("{}: ", visible(run))
        });
        let leaving =
            if interrupt::received() { " (Ctrl-C again to quit without saving)" } else { "" };
        self.line.set_message(match stage {
            Stage::Building => "building".into(),
            Stage::Searching(Status { executions, seconds, coverage }) => {
                format!(
                    "branches {}/{}, lines {}/{}, {} inputs, {} a second",
                    coverage.branches_taken,
                    coverage.branches,
                    coverage.lines_run,
                    coverage.lines,
                    HumanCount(executions),
                    HumanCount((executions as f64 / seconds.max(0.05)) as u64),
                )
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
