//! The built-in generators, one for each strategy. None of them knows the subject's language.

mod bce;
mod bva;
mod draft;
mod dts;
mod ech;
mod epe;
mod fuzz;
pub mod hunt;
mod lbt;
mod opening;
mod operands;
mod pcm;
pub mod prompter;
pub mod sampler;
mod vocabulary;

use rayon::prelude::*;

use self::draft::{Draft, Kit};
use self::vocabulary::Vocabulary;
use crate::corpus::budget::Step;
use crate::corpus::lab::{FEWEST_TO_SHARE, Lab};
use crate::input::{Input, Shape};
use crate::rng::Rng;
use crate::strategy::Strategy;
use crate::subject::Features;

const SMALLEST_BATCH: u64 = 16;
const LARGEST_BATCH: u64 = 4096;

pub struct Generators {
    pub kit: Kit,
    branch_explorer: bce::BranchExplorer,
    paths: pcm::Paths,
    /// What a run of each strategy has cost lately. It sizes batches so that episodes cost alike.
    work_per_run: [u64; Strategy::ALL.len()],
}

impl Generators {
    pub fn new(shape: Shape, features: &Features) -> Self {
        Self {
            kit: Kit { shape, vocabulary: Vocabulary::new(features) },
            branch_explorer: Default::default(),
            paths: Default::default(),
            work_per_run: [10_000; Strategy::ALL.len()],
        }
    }

    /// Runs the inputs that the user gave, and then the first of its own.
    pub fn open(&self, lab: &mut Lab, given: Vec<Input>, rng: &Rng) -> Step {
        lab.try_inputs(given)?;
        opening::open(lab, &self.kit, rng)
    }

    /// How much the two strategies that keep a queue have waiting, each from 0 to 1.
    pub fn backlogs(&mut self, lab: &Lab) -> [f64; 2] {
        self.branch_explorer.absorb_corpus(lab);
        self.paths.absorb_corpus(lab);
        [self.branch_explorer.backlog(), self.paths.backlog()]
    }

    /// Lets a strategy spend about `allowance` of work.
    pub fn episode(
        &mut self,
        strategy: Strategy,
        lab: &mut Lab,
        rng: &Rng,
        allowance: u64,
    ) -> Step {
        let (executions, work) = (lab.budget.executions, lab.budget.work);
        let batch = (allowance / self.work_per_run[strategy as usize])
            .clamp(SMALLEST_BATCH, LARGEST_BATCH) as usize;
        let kit = &self.kit;
        let edit_entries = |lab: &mut Lab, count: usize, edit: fn(&mut Draft)| {
            let corpus = &lab.corpus;
            let propose = |index| {
                let mut rng = rng.stream(index as u64);
                let mut draft = Draft::new(corpus.pick(&mut rng), corpus, kit, rng);
                edit(&mut draft);
                draft.input
            };
            lab.try_inputs(
                (0..count).into_par_iter().with_min_len(FEWEST_TO_SHARE).map(propose).collect(),
            )
        };
        match strategy {
            Strategy::BoundaryValues => {
                bva::from_comparisons(lab, kit, rng.stream(u64::MAX), batch / 4)?;
                edit_entries(lab, batch - batch / 4, bva::edit)?;
            }
            Strategy::BranchExplorer => self.branch_explorer.episode(lab, kit, rng, allowance)?,
            Strategy::EdgeCases => edit_entries(lab, batch, ech::edit)?,
            Strategy::ErrorPaths => edit_entries(lab, batch, epe::edit)?,
            Strategy::LoopBounds => edit_entries(lab, batch, lbt::edit)?,
            Strategy::DataTypes => edit_entries(lab, batch, dts::edit)?,
            Strategy::Paths => self.paths.episode(lab, kit, rng, batch)?,
            Strategy::Fuzz => edit_entries(lab, batch, fuzz::edit)?,
        }
        let measured = (lab.budget.work - work) / (lab.budget.executions - executions).max(1);
        let estimate = &mut self.work_per_run[strategy as usize];
        *estimate = (*estimate + measured).div_ceil(2);
        Ok(())
    }
}
