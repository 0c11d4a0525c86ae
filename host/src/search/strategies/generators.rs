//! The proposer that hands each episode to the generator of the chosen strategy.

use anyhow::Result;
use rayon::prelude::*;

use super::branch_explorer::BranchExplorer;
use super::calls::{self, CallSearch};
use super::draft::Draft;
use super::paths::StateExplorer;
use super::{boundary_values, data_types, edge_cases, error_paths, fuzz, loop_bounds, python};
use crate::exec::budget::Step;
use crate::model::strategy::Strategy;
use crate::search::evaluator::{Evaluator, FEWEST_TO_SHARE};
use crate::search::policy::Backlogs;
use crate::search::proposer::{Batch, Proposed, Proposer, Turn};

const SMALLEST_BATCH: u64 = 16;
/// A longer episode runs several batches, since one of this size stays in the processor's cache.
const LARGEST_BATCH: u64 = 512;
/// The estimate for a strategy that has not run yet.
const FIRST_WORK_PER_RUN: u64 = 10_000;

/// One input in this many may be a repeat before edits are stacked more often.
const REPEATS_TOLERATED: usize = 8;
const RESTACKING_STEP: usize = 2;
/// Some inputs always get a single edit, since a new entry of the corpus has not had those.
const MOST_RESTACKING: usize = 80;

/// Only two strategies keep state between episodes, as does the search of a library's calls. Each of
/// the others is a function that edits one input.
pub struct Generators {
    branch_explorer: BranchExplorer,
    paths: StateExplorer,
    calls: CallSearch,
    contexts: calls::Contexts,
    python_examples: python::Examples,
    /// What one run of each strategy has cost lately. Batches are sized by it, so that episodes of
    /// different strategies take about the same work.
    work_per_run: [u64; Strategy::ALL.len()],
    /// For each strategy, the chance in percent that an input is edited once more. It rises while the
    /// strategy keeps making inputs that have been tried, as it does once single edits are used up.
    restacking: [usize; Strategy::ALL.len()],
}

impl Default for Generators {
    fn default() -> Self {
        Self {
            branch_explorer: BranchExplorer::default(),
            paths: StateExplorer::default(),
            calls: CallSearch::default(),
            contexts: calls::Contexts::default(),
            python_examples: python::Examples::default(),
            work_per_run: [FIRST_WORK_PER_RUN; Strategy::ALL.len()],
            restacking: [0; Strategy::ALL.len()],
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
        if evaluator.corpus.entries.last().is_none_or(|entry| !entry.input.has_steps()) {
            self.paths.absorb_corpus(evaluator);
        }
        Some(Backlogs {
            branch_explorer: self.branch_explorer.backlog(),
            paths: self.paths.backlog(),
            recurrence: self.paths.recurrence(),
        })
    }
}

impl Generators {
    fn run_and_measure(&mut self, turn: &Turn, evaluator: &mut Evaluator) -> Step {
        let executions_before = evaluator.budget.executions;
        let work_before = evaluator.budget.work;
        let estimate = self.work_per_run[turn.strategy as usize];
        let runs = (turn.allowance / estimate).max(SMALLEST_BATCH);
        // The branch explorer keeps to its allowance by itself.
        let batches = if turn.strategy == Strategy::BranchExplorer {
            1
        } else {
            runs.div_ceil(LARGEST_BATCH)
        };

        for batch in 0..batches {
            let turn = Turn { rng: turn.rng.stream(batch), ..*turn };
            self.run_strategy(&turn, (runs / batches) as usize, evaluator)?;
            if evaluator.budget.work - work_before >= turn.allowance {
                break;
            }
        }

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
        if let Some(api) = &turn.hints.python {
            self.python_examples.absorb(&evaluator.corpus);
            let known = (&**api, &self.python_examples);
            let propose = |index| {
                python::propose(
                    turn.strategy,
                    known,
                    &evaluator.corpus,
                    turn.hints,
                    turn.rng.stream(index as u64),
                )
            };
            let inputs =
                (0..size).into_par_iter().with_min_len(FEWEST_TO_SHARE).map(propose).collect();
            return evaluator.try_inputs(inputs);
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
        }
        if (hints.catalog.is_some() || hints.python.is_some())
            && *strategy != Strategy::BranchExplorer
        {
            return self.edit_calls(turn, size, evaluator);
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
                self.edit_entries(turn, size - size / 4, boundary_values::edit, evaluator)
            }
            Strategy::BranchExplorer => {
                self.branch_explorer.episode(evaluator, hints, rng, *allowance)
            }
            Strategy::EdgeCases => self.edit_entries(turn, size, edge_cases::edit, evaluator),
            Strategy::ErrorPaths => self.edit_entries(turn, size, error_paths::edit, evaluator),
            Strategy::LoopBounds => self.edit_entries(turn, size, loop_bounds::edit, evaluator),
            Strategy::DataTypes => self.edit_entries(turn, size, data_types::edit, evaluator),
            Strategy::Paths => self.paths.episode(evaluator, hints, rng, size),
            Strategy::Fuzz => self.edit_entries(turn, size, fuzz::edit, evaluator),
        }
    }

    /// Picks `count` entries of the corpus, edits a copy of each, and tries the results. Each copy has
    /// its own random stream, so the batch is the same on any number of threads.
    fn edit_entries(
        &mut self,
        turn: &Turn,
        count: usize,
        edit: fn(&mut Draft),
        evaluator: &mut Evaluator,
    ) -> Step {
        let corpus = &evaluator.corpus;
        let restacking = &mut self.restacking[turn.strategy as usize];
        let percent = *restacking;
        let inputs = (0..count)
            .into_par_iter()
            .with_min_len(FEWEST_TO_SHARE)
            .map(|index| {
                let mut rng = turn.rng.stream(index as u64);
                let mut draft = Draft::new(corpus.pick(&mut rng), corpus, turn.hints, rng);
                edit(&mut draft);
                if draft.rng.below(100) < percent {
                    edit(&mut draft);
                }
                draft.input
            })
            .collect();

        let unique_before = evaluator.unique;
        evaluator.try_inputs(inputs)?;
        let repeats = count - (evaluator.unique - unique_before) as usize;
        *restacking = if repeats * REPEATS_TOLERATED > count {
            MOST_RESTACKING.min(percent + RESTACKING_STEP)
        } else {
            percent.saturating_sub(RESTACKING_STEP)
        };
        Ok(())
    }
}
