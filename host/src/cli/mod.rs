//! The only layer that prints, and the exit codes.

mod arguments;
mod blackbox;
mod device;
mod exports;
mod failures;
mod model;
mod mutation;
mod progress;
mod project;
mod summary;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::arguments::{Check, Command, CommandLine, PolicyCommand};
use self::progress::Progress;
use crate::commands::tools::Tools;
use crate::commands::{
    bench, check, costs, export, generate, merge, mutate, reduce, replay, score, show, train,
};
use crate::services::llm::Meter;
use crate::sys::error::{BadInput, Interrupted};
use crate::sys::interrupt;
use crate::sys::outdir::NotWritten;
use crate::sys::process::Orphanage;
use crate::sys::temporary::NoRoom;
use crate::sys::text::visible_lines;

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
        } else if lacks_temporary_room(&error) {
            (OWN_FAILURE, format!("error: {NoRoom}"))
        } else {
            let code = if error.is::<BadInput>() { BAD_INPUT } else { OWN_FAILURE };
            (code, format!("error: {error:#}"))
        };
        let _ = writeln!(std::io::stderr(), "{}", visible_lines(message));
        code
    }))
}

/// A full temporary folder makes any step fail, and that step's own advice would mislead.
fn lacks_temporary_room(error: &anyhow::Error) -> bool {
    let is_full = |cause: &(dyn std::error::Error + 'static)| {
        cause.is::<NoRoom>() || cause.downcast_ref().is_some_and(NoRoom::is_meant_by)
    };
    !error.is::<NotWritten>() && error.chain().any(is_full)
}

/// Fails a command that has otherwise succeeded, if its share is below `--fail-under`.
fn at_least(
    percent: Option<f64>,
    share: f64,
    (mut lines, code): (Vec<String>, u8),
) -> (Vec<String>, u8) {
    let Some(percent) = percent.filter(|percent| 100.0 * share + 1e-9 < *percent) else {
        return (lines, code);
    };
    lines.push(format!(
        "FAIL: {:.1}% is below --fail-under {percent}",
        (1000.0 * share).floor() / 10.0
    ));
    (lines, code.max(CHECK_FAILED))
}

fn run(command: Command) -> Result<u8> {
    interrupt::listen(|| {
        let notice = "interrupted: saving what has been found. Ctrl-C again quits without saving";
        let _ = writeln!(std::io::stderr(), "{notice}");
    })?;
    let (meter, mut failure) = (Meter::default(), None);
    let done = || if interrupt::received() { INTERRUPTED } else { 0 };
    let (lines, code) = match command {
        Command::Gen(arguments) => {
            let progress = Progress::start(meter.clone())?;
            let least = arguments.fail_under;
            let settings = arguments.into_settings(&meter, progress.device_log())?;
            let out = settings.out.clone();
            let report =
                generate::run(settings, |stage| progress.show("", stage))?.noting(&mut failure);
            at_least(
                least,
                report.coverage.branch_share(),
                (summary::of_run(&report, &out), done()),
            )
        }
        Command::Merge(arguments) => {
            let (folders, least, progress) =
                (arguments.folders.clone(), arguments.fail_under, Progress::start(meter)?);
            let settings = arguments.into_settings();
            let out = settings.out.clone();
            let report = merge::run(&folders, settings, |stage| progress.show("", stage))?
                .noting(&mut failure);
            at_least(
                least,
                report.coverage.branch_share(),
                (summary::of_run(&report, &out), done()),
            )
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "covhound", &mut script);
            let _ = std::io::stdout().write_all(&script);
            return Ok(0);
        }
        Command::Reduce(arguments) => {
            let settings = arguments.into_settings(&meter)?;
            let (out, progress) = (settings.out.clone(), Progress::start(meter)?);
            let reduced =
                reduce::run(settings, |stage| progress.show("", stage))?.noting(&mut failure);
            (summary::of_reduction(&reduced, &out), done())
        }
        Command::Bench(arguments) => {
            let (settings, progress) = (arguments.into_settings(&meter)?, Progress::start(meter)?);
            let cases =
                bench::run(&settings, |run, stage| progress.show(run, stage))?.noting(&mut failure);
            let wrote = format!(
                "Wrote results.md, results.csv{} to {}",
                if settings.mutation.is_some() {
                    ", coverage.svg, kills.svg and correlation.svg"
                } else {
                    " and coverage.svg"
                },
                settings.common.out.display()
            );
            let all_failed =
                !interrupt::received() && cases.iter().all(|case| case.outcome.is_err());
            // A terminal shows the end, so the summary comes last.
            let tables =
                settings.grids(&cases).into_iter().rev().map(|grid| grid.plain().join("\n") + "\n");
            (tables.chain([wrote]).collect(), if all_failed { BAD_INPUT } else { done() })
        }
        Command::Policy(PolicyCommand::Train(arguments)) => {
            let (settings, progress) = (arguments.into_settings()?, Progress::start(meter)?);
            let trained = train::run(&settings, |run, stage| progress.show(run, stage))?;
            (summary::of_training(&trained, &settings.out), done())
        }
        Command::Policy(PolicyCommand::Replay { folder, out, device }) => {
            let progress = Progress::start(meter)?;
            let device = device.into_settings(progress.device_log());
            let replayed =
                replay::run(&replay::ReplayOptions { folder, device, out }, |done, all| {
                    progress.say(format!("episode {done} of {all}"));
                })?;
            (device::of_replay(&replayed), if replayed.verdict.is_ok() { 0 } else { CHECK_FAILED })
        }
        Command::Policy(PolicyCommand::Bench(device)) => {
            let progress = Progress::start(meter)?;
            progress.say("measuring".into());
            let device = device.into_settings(progress.device_log());
            (device::of_costs(&device.as_ref().map_or_else(costs::on_host, costs::on_device)?), 0)
        }
        Command::Mutate(arguments) => {
            let (least, settings, progress) =
                (arguments.fail_under, arguments.into_settings(), Progress::start(meter)?);
            let report = mutate::run(&settings, |stage| progress.show("", stage))?;
            at_least(
                least,
                report.all.rates()[0][0],
                (mutation::of_report(&report, &settings.folder), 0),
            )
        }
        Command::Blackbox(arguments) => {
            let (lines, has_failed) = arguments.run(meter)?.noting(&mut failure);
            (lines, if has_failed { done().max(CHECK_FAILED) } else { done() })
        }
        Command::Devices => (device::list()?, 0),
        Command::Check(Check { folder, program, update, junit, fail_under, cc, python }) => {
            let (name, tools) =
                (folder.display().to_string(), Tools { cc, gcov: None, python, jobs: 1 });
            let checked = check::run(check::CheckOptions {
                folder,
                program,
                tools,
                update,
                measures_coverage: fail_under.is_some(),
            })?;
            if let Some(path) = junit {
                export::replace_its_like(
                    &path,
                    &failures::as_junit(&checked, &name)?,
                    "<?xml".len(),
                )?;
            }
            let code = if checked.failures().next().is_none() { 0 } else { CHECK_FAILED };
            at_least(
                fail_under,
                checked.coverage.unwrap_or_default().branch_share(),
                (failures::of_check(&checked), code),
            )
        }
        Command::Export { folder, format, out, cc, python, no_verify } => {
            let settings =
                export::ExportOptions { folder, format, out, cc, python, verifies: !no_verify };
            let exported = export::run(&settings)?;
            failure = exports::failure(&exported);
            (exports::summary(&settings, &exported), 0)
        }
        Command::Score { program, suite, bound, building } => (
            summary::of_score(&score::run(building.into_score_settings(program, suite, bound))?),
            0,
        ),
        Command::Show { folder, test } => (summary::of_item(&show::run(&folder, &test)?), 0),
    };
    // A reader that has gone, such as `head`, changes nothing about the result.
    let _ = writeln!(std::io::stdout(), "{}", visible_lines(lines.join("\n")));
    failure.map_or(Ok(code), Err)
}
