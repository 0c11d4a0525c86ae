//! A mutant's leads: the inputs that are worth editing in order to kill it.

use std::sync::Arc;

use crate::search::corpus::CorpusEntry;
use crate::sys::rng::Rng;

const LEADS_OF_EACH_KIND: usize = 8;
/// However many entries came before it, a new one is kept with a chance of at least one in this.
const WORST_ODDS: usize = 8;
/// A mutant that has survived this many inputs which were not aimed at it meets only every second
/// one, after as many again every third, and so on. Most such mutants cannot be killed at all.
const TRIALS_PER_STAGE: usize = 16;

/// A reservoir sample that leans towards recent entries, so that the hunt can move on.
#[derive(Clone, Default)]
pub struct Reservoir {
    kept: Vec<Arc<CorpusEntry>>,
    offered: usize,
}

impl Reservoir {
    pub fn offer(&mut self, entry: &Arc<CorpusEntry>, rng: &mut Rng) {
        self.offered += 1;
        if self.kept.len() < LEADS_OF_EACH_KIND {
            self.kept.push(Arc::clone(entry));
            return;
        }
        let slot = rng.below(self.offered.min(WORST_ODDS * LEADS_OF_EACH_KIND));
        if let Some(old) = self.kept.get_mut(slot) {
            *old = Arc::clone(entry);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }
}

#[derive(Clone, Default)]
pub struct Leads {
    /// These run the mutated code.
    pub reaching: Reservoir,
    /// On these the mutant takes another path, so only a difference in the output is missing.
    pub diverging: Reservoir,
    /// These killed another mutant of the same token. An input that tells `x < 10` from `x < 0` is
    /// a good start for telling it from `x < 9`.
    pub killing_siblings: Reservoir,
    /// How many inputs the mutant has met that were not aimed at it.
    trials: usize,
}

impl Leads {
    fn kinds(&self) -> impl Iterator<Item = &Reservoir> {
        [&self.reaching, &self.diverging, &self.killing_siblings]
            .into_iter()
            .filter(|kind| !kind.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.kinds().next().is_none()
    }

    /// Decides whether the mutant meets an input that was not aimed at it, and counts that.
    pub fn takes_trial(&mut self, rng: &mut Rng) -> bool {
        let takes_it = rng.one_in(1 + self.trials / TRIALS_PER_STAGE);
        self.trials += usize::from(takes_it);
        takes_it
    }

    /// Picks one of the kinds, and then one lead of that kind.
    pub fn pick(&self, rng: &mut Rng) -> Option<&Arc<CorpusEntry>> {
        let kind = self.kinds().nth(rng.below(self.kinds().count()))?;
        rng.pick(&kind.kept)
    }
}
