//! The trait of everything that makes inputs: the generators, a model, a sampler, the mutant hunt.

use anyhow::Result;

use super::evaluator::Evaluator;
use super::limits::Stop;
use super::policy::Backlogs;
use super::strategies::draft::InputHints;
use crate::exec::budget::{Step, unless_spent};
use crate::model::strategy::Strategy;
use crate::sys::rng::Rng;

/// A search has a list of proposers, and gives each episode to the first one that wants it.
///
/// A proposer runs its inputs through the [`Evaluator`] itself, because many need the result of one
/// run to make the next input.
pub trait Proposer {
    /// Makes and runs the inputs of one episode. It must run at least one.
    fn propose(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Result<Proposed>;

    /// Whether it wants the next episode. The last proposer of a search must always want it.
    fn wants_turn(&self, _is_fully_covered: bool) -> bool {
        true
    }

    /// Hears of the opening and of every episode, so that it can tell when its turn has come.
    fn observe(&mut self, _event: &SearchEvent) {}

    /// How many goals beyond coverage it still seeks, if it seeks any.
    fn goals_left(&self) -> Option<usize> {
        None
    }

    /// What its strategies have waiting, if it keeps queues. The policy sees this.
    fn backlogs(&mut self, _evaluator: &Evaluator) -> Option<Backlogs> {
        None
    }
}

/// What a proposer is given for one episode.
pub struct Turn<'a> {
    /// The policy's choice.
    pub strategy: Strategy,
    /// About how much work the episode should take.
    pub allowance: u64,
    /// Depends only on the seed and the episode's number.
    pub rng: Rng,
    pub hints: &'a InputHints,
}

pub enum Proposed {
    Ran(Batch),
    /// It has run nothing, and no longer wants this episode. It may want a later one.
    Passed,
    /// It has run nothing, and can do no more. The episode passes to the next proposer. If there is
    /// none, the search stops for this reason.
    Retired(Stop),
    /// The search must stop, but what it has found is still to be saved.
    Failed(Stop, anyhow::Error),
}

/// How to account for the inputs of an episode.
pub struct Batch {
    /// Its name in the trace and the report. That is usually the strategy's.
    pub name: &'static str,
    /// The search's budget ran out on the way.
    pub is_cut_short: bool,
    /// Set if a model proposed the inputs.
    pub prompt: Option<PromptStats>,
    /// The number of new kills, if the inputs were aimed at mutants.
    pub kills: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct PromptStats {
    /// The new inputs in the reply, as a share of the number that was asked for.
    pub unique_share: f64,
    pub tokens: u64,
}

impl Batch {
    pub fn named(name: &'static str) -> Self {
        Self { name, is_cut_short: false, prompt: None, kills: None }
    }

    /// The batch of an episode whose runs ended as `runs` says.
    pub fn after(name: &'static str, runs: Step) -> Result<Self> {
        Ok(Self { is_cut_short: unless_spent(runs)?.is_none(), ..Self::named(name) })
    }
}

/// The end of the opening or of an episode. The opening always counts as new coverage.
pub struct SearchEvent {
    /// The work of the whole search so far.
    pub total_work: u64,
    /// If the episode was the listener's own, the work that it took.
    pub own_work: Option<u64>,
    /// See [`Corpus::progress`](super::corpus::Corpus::progress).
    pub progress: usize,
    /// The number of decisions with an untaken branch, for each hundred branches that are taken.
    pub percent_open: usize,
}
