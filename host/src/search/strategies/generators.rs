//! The proposer that hands each episode to the generator of the chosen strategy.

use anyhow::Result;
use rayon::prelude::*;

use super::branch_explorer::BranchExplorer;
use super::calls::{self, CallSearch};
use super::draft::Draft;
use super::paths::StateExplorer;
use super::{boundary_values, data_types, edge_cases, error_paths, fuzz, loop_bounds};
use crate::exec::budget::Step;
use crate::model::strategy::Strategy;
use crate::search::evaluator::{Evaluator, FEWEST_TO_SHARE};
use crate::search::policy::Backlogs;
use crate::search::proposer::{Batch, Proposed, Proposer, Turn};

const SMALLEST_BATCH: u64 = 16;
const LARGEST_BATCH: u64 = 4096;
/// The estimate for a strategy that has not run yet.
const FIRST_WORK_PER_RUN: u64 = 10_000;

/// Only two strategies keep state between episodes, as does the search of a library's calls. Each of
/// the others is a function that edits one input.
pub struct Generators {
    branch_explorer: BranchExplorer,
    paths: StateExplorer,
    calls: CallSearch,
    contexts: calls::Contexts,
    /// What one run of each strategy has cost lately. Batches are sized by it, so that episodes of
    /// different strategies take about the same work.
    work_per_run: [u64; Strategy::ALL.len()],
}

impl Default for Generators {
    fn default() -> Self {
        Self {
            branch_explorer: BranchExplorer::default(),
            paths: StateExplorer::default(),
            calls: CallSearch::default(),
            contexts: calls::Contexts::default(),
            work_per_run: [FIRST_WORK_PER_RUN; Strategy::ALL.len()],
        }
    }
}

impl Proposer for Generators {
    fn propose(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Result<Proposed> {
        let runs = self.run_and_measure(&turn, evaluator);
        Ok(Proposed::Ran(Batch::after(turn.strategy.name(), runs)?))
    }

    fn backlogs(&mut self, evaluator: &Evaluator) -> Option<Backlogs> {
        self.branch_explorer.absorb_corpus(evaluator);
        if evaluator.corpus.entries.last().is_none_or(|entry| entry.input.calls.is_none()) {
            self.paths.absorb_corpus(evaluator);
        }
        Some(Backlogs {
            branch_explorer: self.branch_explorer.backlog(),
            paths: self.paths.backlog(),
        })
    }
}

impl Generators {
    fn run_and_measure(&mut self, turn: &Turn, evaluator: &mut Evaluator) -> Step {
        let executions_before = evaluator.budget.executions;
        let work_before = evaluator.budget.work;
        let estimate = self.work_per_run[turn.strategy as usize];
        let batch_size = (turn.allowance / estimate).clamp(SMALLEST_BATCH, LARGEST_BATCH);

        self.run_strategy(turn, batch_size as usize, evaluator)?;

        let executions = evaluator.budget.executions - executions_before;
        let measured = (evaluator.budget.work - work_before) / executions.max(1);
        self.work_per_run[turn.strategy as usize] = (estimate + measured).div_ceil(2);
        Ok(())
    }

    fn edit_calls(&mut self, turn: &Turn, mut size: usize, evaluator: &mut Evaluator) -> Step {
        if turn.strategy == Strategy::BoundaryValues {
            // One traced run serves for many inputs, so this part is kept small.
            boundary_values::from_comparisons(
                evaluator,
                turn.hints,
                turn.rng.stream(u64::MAX),
                size / 4,
            )?;
            size -= size / 4;
        }
        let is_white_box = self.calls.is_turn_of_white_box(evaluator, turn);
        let corpus = &evaluator.corpus;
        let inputs: Vec<_> = (0..size)
            .into_par_iter()
            .with_min_len(FEWEST_TO_SHARE)
            .map(|index| {
                calls::propose(
                    turn.strategy,
                    is_white_box,
                    corpus,
                    turn.hints,
                    turn.rng.stream(index as u64),
                )
            })
            .collect();
        let sample = calls::Contexts::sample(&inputs);
        evaluator.try_inputs(inputs)?;
        self.contexts.examine(evaluator, sample)
    }

    fn run_strategy(&mut self, turn: &Turn, size: usize, evaluator: &mut Evaluator) -> Step {
        let Turn { strategy, allowance, rng, hints } = turn;
        if hints.catalog.is_some() {
            self.calls.learn_from_failures(evaluator, hints, &rng.stream(u64::MAX - 1))?;
            if *strategy != Strategy::BranchExplorer {
                return self.edit_calls(turn, size, evaluator);
            }
        }
        match strategy {
            Strategy::BoundaryValues => {
                // A quarter of the batch comes from logged comparisons. That part takes the last
                // random stream, because the edits take theirs from 0 up.
                boundary_values::from_comparisons(
                    evaluator,
                    hints,
                    rng.stream(u64::MAX),
                    size / 4,
                )?;
                edit_entries(turn, size - size / 4, boundary_values::edit, evaluator)
            }
            Strategy::BranchExplorer => {
                self.branch_explorer.episode(evaluator, hints, rng, *allowance)
            }
            Strategy::EdgeCases => edit_entries(turn, size, edge_cases::edit, evaluator),
            Strategy::ErrorPaths => edit_entries(turn, size, error_paths::edit, evaluator),
            Strategy::LoopBounds => edit_entries(turn, size, loop_bounds::edit, evaluator),
            Strategy::DataTypes => edit_entries(turn, size, data_types::edit, evaluator),
            Strategy::Paths => self.paths.episode(evaluator, hints, rng, size),
            Strategy::Fuzz => edit_entries(turn, size, fuzz::edit, evaluator),
        }
    }
}

/// Picks `count` entries of the corpus, edits a copy of each, and tries the results. Each copy has
/// its own random stream, so the batch is the same on any number of threads.
fn edit_entries(
    turn: &Turn,
    count: usize,
    edit: fn(&mut Draft),
    evaluator: &mut Evaluator,
) -> Step {
    let corpus = &evaluator.corpus;
    let inputs = (0..count)
        .into_par_iter()
        .with_min_len(FEWEST_TO_SHARE)
        .map(|index| {
            let mut rng = turn.rng.stream(index as u64);
            let mut draft = Draft::new(corpus.pick(&mut rng), corpus, turn.hints, rng);
            edit(&mut draft);
            draft.input
        })
        .collect();
    evaluator.try_inputs(inputs)
}
