//! Proves what the search has left, and hands the solver's answers back to it.

use anyhow::Result;

use super::options::GenOptions;
use super::search::SearchLog;
use crate::commands::progress::Stage;
use crate::commands::proving::Proving;
use crate::exec::Executor;
use crate::exec::budget::Budget;
use crate::frontend::Subject;
use crate::minimize::Found;
use crate::search::evaluator::Evaluator;
use crate::search::{Resumed, SearchOutcome};

/// If the solver has opened a branch, the search goes on for this share of its runs, up to a limit.
const SHARE_TO_SEARCH_ON: u64 = 10;
const MOST_TO_SEARCH_ON: u64 = 100_000;

pub fn solve<'a>(
    subject: &Subject,
    executor: &mut Executor,
    options: &GenOptions,
    (mut found, log): (Found<'a>, &SearchLog),
    proving: &mut Proving,
    announce: &mut dyn FnMut(Stage),
) -> Result<Found<'a>> {
    let is_all_taken = log.coverage.is_full() && subject.mcdc.is_none();
    if is_all_taken || !proving.is_wanted() {
        return Ok(found);
    }
    proving.reached.add_entries(subject, &found.corpus.entries)?;
    if !options.takes_solved_inputs() {
        proving.run(log.work, None, announce)?;
        return Ok(found);
    }

    let so_far = (found.corpus, found.failing_inputs, found.limits);
    let evaluator = Evaluator::resume(subject, executor, Budget::new(None, None), so_far)?;
    let mut search = Resumed::new(subject, evaluator, options.seed);
    proving.run(log.work, Some(&mut search), announce)?;

    let share = (log.summary.executions / SHARE_TO_SEARCH_ON).min(MOST_TO_SEARCH_ON);
    let known = search.evaluator.corpus.entries.len();
    let SearchOutcome { corpus, failing_inputs, limits, .. } =
        search.search_on(if proving.inputs_found > 0 { share } else { 0 })?;
    proving.reached.add_entries(subject, &corpus.entries[known..])?;
    (found.corpus, found.failing_inputs, found.limits) = (corpus, failing_inputs, limits);
    Ok(found)
}
