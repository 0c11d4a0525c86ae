//! The entry point, and a function for each command. Each makes the command's settings, runs it,
//! and words its results.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::arguments::{
    Bench, Blackbox, Check, Command, CommandLine, DeviceArgs, Export, Gen, Merge, Mutate,
    PolicyCommand, Reduce, Replay, Score, Show, Train,
};
use super::outcome::{BAD_INPUT, CHECK_FAILED, Outcome, print_error};
use super::progress::Progress;
use super::text;
use crate::commands::progress::Saved;
use crate::commands::{
    bench, blackbox, check, costs, export, generate, merge, mutate, reduce, replay, score, show,
    train,
};
use crate::model::account::Tally;
use crate::output::export::replace_same_kind;
use crate::output::report::Report;
use crate::services::device;
use crate::services::llm::Meter;
use crate::sys::error::bad_input;
use crate::sys::interrupt;
use crate::sys::process::OrphanReaper;

pub fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    let _orphans = OrphanReaper::open();
    ExitCode::from(match run(command) {
        Ok(outcome) => outcome.print(),
        Err(error) => print_error(&error),
    })
}

fn run(command: Command) -> Result<Outcome> {
    interrupt::listen(announce_interrupt)?;
    match command {
        Command::Gen(arguments) => run_gen(*arguments),
        Command::Check(arguments) => run_check(arguments),
        Command::Mutate(arguments) => run_mutate(arguments),
        Command::Show(arguments) => run_show(arguments),
        Command::Export(arguments) => run_export(arguments),
        Command::Merge(arguments) => run_merge(arguments),
        Command::Score(arguments) => run_score(arguments),
        Command::Reduce(arguments) => run_reduce(arguments),
        Command::Bench(arguments) => run_bench(*arguments),
        Command::Blackbox(arguments) => run_blackbox(arguments),
        Command::Devices => run_devices(),
        Command::Completions { shell } => run_completions(shell),
        Command::Policy(PolicyCommand::Train(arguments)) => run_policy_train(arguments),
        Command::Policy(PolicyCommand::Replay(arguments)) => run_policy_replay(arguments),
        Command::Policy(PolicyCommand::Bench(arguments)) => run_policy_bench(arguments),
    }
}

fn announce_interrupt() {
    let notice = "interrupted: saving what has been found. Ctrl-C again quits without saving";
    let _ = writeln!(std::io::stderr(), "{notice}");
}

fn run_gen(arguments: Gen) -> Result<Outcome> {
    let meter = Meter::default();
    let progress = Progress::with_meter(meter.clone())?;
    let Gen { fail_under, fail_on_findings, .. } = arguments;
    let gates = Gates { fail_under, fail_on_findings, max_open: arguments.proofs.max_open };
    let settings = arguments.into_settings(&meter, progress.device_log())?;
    let out = settings.out.clone();
    let saved = generate::run(settings, |stage| progress.show(stage))?;
    Ok(suite_outcome(saved, &out, gates))
}

fn run_merge(arguments: Merge) -> Result<Outcome> {
    let progress = Progress::start()?;
    let saved =
        merge::run(&arguments.folders, arguments.settings()?, |stage| progress.show(stage))?;
    let Merge { fail_under, fail_on_findings, .. } = arguments;
    let gates = Gates { fail_under, fail_on_findings, max_open: arguments.proofs.max_open };
    Ok(suite_outcome(saved, &arguments.out, gates))
}

/// The options that can make a command fail although it has written a suite.
struct Gates {
    fail_under: Option<f64>,
    fail_on_findings: bool,
    max_open: Option<usize>,
}

fn suite_outcome(saved: Saved<Report>, out: &Path, gates: Gates) -> Outcome {
    let Gates { fail_under, fail_on_findings, max_open } = gates;
    let Saved { results: report, failure } = saved;
    let mut outcome = Outcome::saved(text::generate::summary(&report, out), failure);
    let coverage = report.combined_coverage.unwrap_or(report.coverage.total);
    outcome.require_share(coverage.branch_share(), fail_under);
    outcome.require_few_open(report.coverage.untaken.branches_open, max_open);
    if fail_on_findings && let Some(lines) = text::generate::unaccepted(&report.context.findings) {
        outcome.lines.extend(lines);
        outcome.fail(CHECK_FAILED);
    }
    outcome
}

fn run_check(arguments: Check) -> Result<Outcome> {
    let progress = Progress::start()?;
    let checked = check::run(arguments.settings(), &mut |stage| progress.show(stage))?;
    if let Some(path) = &arguments.junit {
        let xml = text::check::junit(&checked, &arguments.folder.display().to_string())?;
        replace_same_kind(path, &xml, "<?xml".len())?;
    }
    let mut outcome = Outcome::success(text::check::summary(&checked));
    if checked.results.iter().any(check::breaks_callers) {
        outcome.fail(CHECK_FAILED);
    }
    let branch_share = checked.coverage.unwrap_or_default().branch_share();
    outcome.require_share(branch_share, arguments.fail_under);
    if let Some(accounts) = &checked.accounts {
        outcome.require_few_open(
            Tally::of(&accounts.untaken).branches_open,
            arguments.proofs.max_open,
        );
    }
    Ok(outcome)
}

fn run_mutate(arguments: Mutate) -> Result<Outcome> {
    let fail_under = arguments.fail_under;
    let settings = arguments.into_settings();
    let progress = Progress::start()?;
    let report = mutate::run(&settings, |stage| progress.show(stage))?;
    let mut outcome = Outcome::success(text::mutate::summary(&report, &settings.folder));
    outcome.require_share(report.all.rate_by_output().of_all, fail_under);
    Ok(outcome)
}

fn run_show(arguments: Show) -> Result<Outcome> {
    let shown = show::run(&arguments.folder, &arguments.test)?;
    Ok(Outcome::success(text::show::item(&shown)))
}

fn run_export(arguments: Export) -> Result<Outcome> {
    let settings = arguments.into_settings();
    let exported = export::run(&settings)?;
    let mut outcome = Outcome::success(text::export::summary(&settings, &exported));
    outcome.failure = text::export::failure(&exported);
    Ok(outcome)
}

fn run_score(arguments: Score) -> Result<Outcome> {
    let score = score::run(arguments.into_settings())?;
    Ok(Outcome::success(text::score::summary(&score)))
}

fn run_reduce(arguments: Reduce) -> Result<Outcome> {
    let meter = Meter::default();
    let settings = arguments.into_settings(&meter)?;
    let out = settings.out.clone();
    let progress = Progress::with_meter(meter)?;
    let Saved { results, failure } = reduce::run(settings, |stage| progress.show(stage))?;
    Ok(Outcome::saved(text::reduce::summary(&results, &out), failure))
}

fn run_bench(arguments: Bench) -> Result<Outcome> {
    let meter = Meter::default();
    let settings = arguments.into_settings(&meter)?;
    let progress = Progress::with_meter(meter)?;
    let Saved { results: cases, failure } =
        bench::run(&settings, |run, stage| progress.show_run(run, stage))?;
    let mut outcome = Outcome::saved(text::bench::summary(&settings, &cases), failure);
    if cases.iter().all(|case| case.outcome.is_err()) {
        outcome.fail(BAD_INPUT);
    }
    Ok(outcome)
}

fn run_blackbox(arguments: Blackbox) -> Result<Outcome> {
    let meter = Meter::default();
    let progress = Progress::with_meter(meter.clone())?;
    let plan = blackbox::Plan::new(arguments.settings())?;
    let Some(model) = arguments.model.into_settings(plan.most_calls(), &meter)? else {
        return Err(bad_input!(
            "blackbox needs a language model. Name one with --model, such as ollama:NAME"
        ));
    };
    let default_calls = model.setup.model.default_calls_at_once();
    let calls_at_once = arguments.calls_at_once.map_or(default_calls, usize::from);
    let Saved { results, failure } =
        plan.run(model, calls_at_once, |done, all| progress.say(format!("{done} of {all} done")))?;

    let lines = text::blackbox::summary(&results, meter.read().usage, &arguments.out);
    let mut outcome = Outcome::saved(lines, failure);
    if arguments.fail_on_disagreement && !results.summary.disagreements.is_empty() {
        outcome.lines.push("FAIL: a test disagrees with the implementation".into());
        outcome.fail(CHECK_FAILED);
    }
    Ok(outcome)
}

fn run_devices() -> Result<Outcome> {
    Ok(Outcome::success(text::device::list(device::ports()?, device::has_qemu())))
}

fn run_completions(shell: clap_complete::Shell) -> Result<Outcome> {
    // clap_complete panics if a write fails, so it is given a buffer. The script is for a shell,
    // and so is not escaped as an outcome's lines are.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "covhound", &mut script);
    let _ = std::io::stdout().write_all(&script);
    Ok(Outcome::success(Vec::new()))
}

fn run_policy_train(arguments: Train) -> Result<Outcome> {
    let settings = arguments.into_settings()?;
    let progress = Progress::start()?;
    let trained = train::run(&settings, |run, stage| progress.show_run(run, stage))?;
    Ok(Outcome::saved(text::policy::training(&trained, &settings.out), None))
}

fn run_policy_replay(arguments: Replay) -> Result<Outcome> {
    let progress = Progress::start()?;
    let settings = arguments.into_settings(progress.device_log());
    let replayed =
        replay::run(&settings, |done, all| progress.say(format!("episode {done} of {all}")))?;
    let mut outcome = Outcome::success(text::policy::replay(&replayed));
    if replayed.verdict.is_err() {
        outcome.fail(CHECK_FAILED);
    }
    Ok(outcome)
}

fn run_policy_bench(arguments: DeviceArgs) -> Result<Outcome> {
    let progress = Progress::start()?;
    progress.say("measuring".into());
    let measured = match arguments.into_settings(progress.device_log()) {
        Some(device) => costs::on_device(&device)?,
        None => costs::on_host()?,
    };
    Ok(Outcome::success(text::policy::costs(&measured)))
}
