//! The main path of covhound.

use std::path::Path;

use anyhow::Result;

use super::earlier::Earlier;
use super::focus::{self, Limitation};
use super::keep::Kept;
use super::options::GenOptions;
use super::search::{SearchStart, search};
use super::solve::solve;
use super::write::{Results, keep_earlier_results_if_better, write_results};
use crate::commands::progress::{Saved, Stage, start_saving_on_interrupt};
use crate::commands::proving::Proving;
use crate::exec::Executor;
use crate::frontend::source_index::SourceIndex;
use crate::frontend::{self, Subject};
use crate::minimize::minimize;
use crate::output::accounting::Accountant;
use crate::output::folder::{Purpose, claim};
use crate::output::import::lcov::Tracefile;
use crate::output::import::{Imported, import};
use crate::output::report::Report;
use crate::search::TRACE_FILE_NAME;
use crate::services::device::{Board, Timer};
use crate::sys::outdir::OutDir;
use crate::sys::process;

/// What a run starts from, beside its options.
#[derive(Default)]
pub struct Start {
    /// The suites whose inputs are run first.
    pub imports: Vec<Imported>,
    pub board: Option<Board>,
    pub kept: Option<Kept>,
    pub limitation: Limitation,
}

pub fn run(mut options: GenOptions, mut announce: impl FnMut(Stage)) -> Result<Saved<Report>> {
    // Whatever can fail quickly comes before the build, which can take long.
    let board = connect_board(&options, &mut announce)?;
    options.spec.require_c_for_mcdc()?;
    let frontend = frontend::find(options.spec.language(), &options.tools)?;
    frontend.require_judge()?;
    let imports = options.from.iter().map(|path| import(path)).collect::<Result<Vec<_>>>()?;
    let tracefiles =
        options.covered.iter().map(|path| Tracefile::read(path)).collect::<Result<Vec<_>>>()?;
    let out = claim(&options.out, Purpose::Suite)?;

    // Build.
    announce(Stage::Building);
    let base = Path::new(".");
    if !options.tests_functions && frontend.has_main(&options.spec, base)? {
        options.spec.library = None;
    }
    let earlier = Earlier::find(&mut options)?;
    let mut subject = frontend.build(&options.spec, base)?;

    // Keep the tests that there are, and work out what they leave.
    let kept =
        earlier.map(|earlier| Kept::carry_over(earlier, &options.spec, &subject)).transpose()?;
    let limitation = focus::narrow(&mut subject, &options, kept.as_ref(), &tracefiles)?;

    run_on(&subject, &out, &options, Start { imports, board, kept, limitation }, announce)
}

/// All that follows the build. `bench` calls it many times on one subject.
pub fn run_on(
    subject: &Subject,
    out: &OutDir,
    options: &GenOptions,
    Start { imports, board, kept, limitation }: Start,
    mut announce: impl FnMut(Stage),
) -> Result<Saved<Report>> {
    // Search.
    let mut trace = out.stage(TRACE_FILE_NAME, b"")?;
    let mut executor = Executor::of(subject, options.jobs)?;
    let start = SearchStart::new(&imports, kept.as_ref(), board, subject, &mut executor)?;
    let kept_inputs = start.kept_without_checks();
    start_saving_on_interrupt()?;
    let (found, mut log) = std::thread::scope(|scope| {
        // A spare core builds the program for the sanitizers meanwhile. If that fails, minimising
        // tries again and reports why.
        if options.jobs < process::cores() {
            scope.spawn(|| subject.build.sanitizers().is_ok());
        }
        search(subject, &mut executor, options, start, Some(&mut trace), &mut announce)
    })?;
    let failure = keep_earlier_results_if_better(out, options, &mut log)?;

    // Prove.
    let index = SourceIndex::new(subject.build.documents()?);
    let mut proving = Proving::new(subject, Accountant::new(subject, &index), options.proof_budget);
    proving.adopt(std::mem::take(&mut log.early_proofs));
    let found = solve(subject, &mut executor, options, (found, &log), &mut proving, &mut announce)?;

    // Minimise.
    announce(Stage::Shrinking);
    let on_confirming = |tests| announce(Stage::Confirming { tests });
    let kept_tests = kept.as_ref().map_or(&[][..], |kept| &kept.tests);
    let room = options.max_tests.map(|most| most.saturating_sub(kept_tests.len()));
    let minimized =
        minimize(subject, executor, found, (kept_tests, &kept_inputs), room, on_confirming)?;

    // Write.
    let results = Results { log, trace, minimized, kept, limitation, proving };
    let report = write_results(out, (subject, &index), options, results)?;
    Ok(Saved { results: report, failure })
}

fn connect_board(options: &GenOptions, announce: &mut impl FnMut(Stage)) -> Result<Option<Board>> {
    let Some(device) = &options.device else { return Ok(None) };
    announce(Stage::Connecting);
    Ok(Some(Board::connect(device, Timer::RealTime)?))
}
