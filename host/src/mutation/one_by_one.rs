//! The slow way to judge a mutant: it is built as its user would build it, and each test runs in a
//! fresh process.
//!
//! A second build of the mutant logs its path. That one runs first, because it can stop an endless
//! loop by counting, where the plain build would have to wait for the watchdog.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use super::result::{MutantResult, most_output};
use super::runner::{Effect, most_decisions};
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::Build;
use crate::frontend::mutants::{Instrumentation, MutantSet};
use crate::model::run::{End, Limit, Path};
use crate::model::suite::Test;
use crate::sys::process::parallel_map_with;

/// What is still unknown about a mutant.
#[derive(Clone, PartialEq, Eq)]
pub enum Question {
    OutputAndPath,
    /// A worker has already shown its path, that it comes to an end, and that it passes all tests
    /// but those with these indices.
    Output(Vec<usize>),
}

/// Returns a result for each of the `undecided` mutants.
pub fn judge(
    build: &dyn Build,
    mutants: &dyn MutantSet,
    undecided: &[(usize, Question)],
    tests: &[Test],
    on_progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<MutantResult>> {
    if undecided.is_empty() {
        return Ok(Vec::new());
    }
    let original = mutants
        .build_alone(None, Instrumentation::Path)?
        .context("cannot build the program with notes of its path")?;
    let mut replayers = Replayer::one_for_each_core(build)?;
    let original_paths = parallel_map_with(&mut replayers, tests, |replayer, test| {
        let (_, path) = replayer.run_for_path(&original.path, &test.input, u32::MAX)?;
        Ok(path)
    })?;

    let done = AtomicUsize::new(0);
    parallel_map_with(&mut replayers, undecided, |replayer, (mutant, question)| {
        on_progress(done.fetch_add(1, Ordering::Relaxed), undecided.len());
        judge_one(mutants, *mutant, question, tests, &original_paths, replayer)
    })
}

fn judge_one(
    mutants: &dyn MutantSet,
    mutant: usize,
    question: &Question,
    tests: &[Test],
    original_paths: &[Path],
    replayer: &mut Replayer,
) -> Result<MutantResult> {
    let Some(plain) = mutants.build_alone(Some(mutant), Instrumentation::None)? else {
        return Ok(MutantResult { does_not_compile: true, ..MutantResult::default() });
    };
    let logging = match question {
        Question::OutputAndPath => mutants.build_alone(Some(mutant), Instrumentation::Path)?,
        Question::Output(_) => None,
    };

    let mut result = MutantResult::default();
    for (index, (test, &original_path)) in tests.iter().zip(original_paths).enumerate() {
        if matches!(question, Question::Output(doubted) if doubted.binary_search(&index).is_err()) {
            continue;
        }
        let mut path_differs = false;
        let mut stopped_run = None;
        if let Some(logging) = &logging {
            let limit = most_decisions(original_path);
            let (seen, path) = replayer.run_for_path(&logging.path, &test.input, limit)?;
            path_differs = path != original_path || !seen.end.can_be_a_test();
            if matches!(seen.end, End::Over(_)) {
                stopped_run = Some(seen);
            }
        }
        let effect = match stopped_run {
            Some(seen) => effect(&seen, test),
            None if result.by_output.is_some() => Effect::None,
            None => effect(&replayer.run(&plain.path, &test.input, 0)?, test),
        };
        result.record(index, test, effect, path_differs);
        if result.is_settled() || (logging.is_none() && result.by_output.is_some()) {
            break;
        }
    }
    Ok(result)
}

pub fn effect(seen: &Observation, test: &Test) -> Effect {
    let hangs = matches!(seen.end, End::Over(Limit::Steps | Limit::Waiting));
    if seen.meets(&test.expect) {
        Effect::None
    } else if hangs && seen.stdout.len() as u64 <= most_output(test) {
        Effect::TimedOut
    } else {
        Effect::Visible
    }
}
