//! The built-in generators, one for each strategy. None of them knows the subject's language.

pub mod boundary_values;
mod branch_explorer;
pub mod data_types;
pub mod dictionary;
pub mod draft;
pub mod edge_cases;
pub mod error_paths;
pub mod fuzz;
pub mod loop_bounds;
pub mod opening;
mod operands;
mod paths;

use rayon::prelude::*;

use self::dictionary::Dictionary;
use self::draft::{Draft, InputHints};
use super::evaluator::{Evaluator, FEWEST_TO_SHARE};
use crate::exec::budget::Step;
use crate::model::features::SourceFeatures;
use crate::model::input::{Input, InputChannels};
use crate::model::strategy::Strategy;
use crate::sys::rng::Rng;

const SMALLEST_BATCH: u64 = 16;
const LARGEST_BATCH: u64 = 4096;

pub struct Generators {
    pub hints: InputHints,
    branch_explorer: branch_explorer::BranchExplorer,
    paths: paths::Paths,
    /// What a run of each strategy has cost lately. It sizes batches so that episodes cost alike.
    work_per_run: [u64; Strategy::ALL.len()],
}

impl Generators {
    pub fn new(channels: InputChannels, features: &SourceFeatures) -> Self {
        Self {
            hints: InputHints { channels, dictionary: Dictionary::new(features) },
            branch_explorer: Default::default(),
            paths: Default::default(),
            work_per_run: [10_000; Strategy::ALL.len()],
        }
    }

    /// Runs the inputs that the user gave, and then the first of its own.
    pub fn open(&self, evaluator: &mut Evaluator, given: Vec<Input>, rng: &Rng) -> Step {
        evaluator.try_inputs(given)?;
        opening::open(evaluator, &self.hints, rng)
    }

    /// How much the two strategies that keep a queue have waiting, each from 0 to 1.
    pub fn backlogs(&mut self, evaluator: &Evaluator) -> [f64; 2] {
        self.branch_explorer.absorb_corpus(evaluator);
        self.paths.absorb_corpus(evaluator);
        [self.branch_explorer.backlog(), self.paths.backlog()]
    }

    /// Lets a strategy spend about `allowance` of work.
    pub fn episode(
        &mut self,
        strategy: Strategy,
        evaluator: &mut Evaluator,
        rng: &Rng,
        allowance: u64,
    ) -> Step {
        let (executions, work) = (evaluator.budget.executions, evaluator.budget.work);
        let batch = (allowance / self.work_per_run[strategy as usize])
            .clamp(SMALLEST_BATCH, LARGEST_BATCH) as usize;
        let hints = &self.hints;
        let edit_entries = |evaluator: &mut Evaluator, count: usize, edit: fn(&mut Draft)| {
            let corpus = &evaluator.corpus;
            let propose = |index| {
                let mut rng = rng.stream(index as u64);
                let mut draft = Draft::new(corpus.pick(&mut rng), corpus, hints, rng);
                edit(&mut draft);
                draft.input
            };
            evaluator.try_inputs(
                (0..count).into_par_iter().with_min_len(FEWEST_TO_SHARE).map(propose).collect(),
            )
        };
        match strategy {
            Strategy::BoundaryValues => {
                boundary_values::from_comparisons(
                    evaluator,
                    hints,
                    rng.stream(u64::MAX),
                    batch / 4,
                )?;
                edit_entries(evaluator, batch - batch / 4, boundary_values::edit)?;
            }
            Strategy::BranchExplorer => {
                self.branch_explorer.episode(evaluator, hints, rng, allowance)?
            }
            Strategy::EdgeCases => edit_entries(evaluator, batch, edge_cases::edit)?,
            Strategy::ErrorPaths => edit_entries(evaluator, batch, error_paths::edit)?,
            Strategy::LoopBounds => edit_entries(evaluator, batch, loop_bounds::edit)?,
            Strategy::DataTypes => edit_entries(evaluator, batch, data_types::edit)?,
            Strategy::Paths => self.paths.episode(evaluator, hints, rng, batch)?,
            Strategy::Fuzz => edit_entries(evaluator, batch, fuzz::edit)?,
        }
        let measured =
            (evaluator.budget.work - work) / (evaluator.budget.executions - executions).max(1);
        let estimate = &mut self.work_per_run[strategy as usize];
        *estimate = (*estimate + measured).div_ceil(2);
        Ok(())
    }
}
