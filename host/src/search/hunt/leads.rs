//! A mutant's leads: the inputs that are worth editing in order to kill it.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::mutation::runner::Baseline;
use crate::search::corpus::CorpusEntry;
use crate::sys::rng::Rng;

const LEADS_OF_EACH_KIND: u64 = 16;
/// A mutant that has survived this many inputs which were not aimed at it meets only every second
/// one, after as many again every third, and so on. Most such mutants cannot be killed at all.
const TRIALS_PER_STAGE: usize = 16;

pub struct Lead {
    entry: Arc<CorpusEntry>,
    size: usize,
    /// How many mutants it reaches. An input that gets further is more likely to show a difference.
    depth: usize,
    /// Inputs that run the same code and end alike have the same number here.
    class: u64,
}

impl Lead {
    pub fn of(baseline: &Baseline) -> Self {
        let Baseline { input, run, reached, .. } = baseline;
        Self {
            entry: Arc::new(CorpusEntry::of(input.clone(), run)),
            size: input.size(),
            depth: reached.len(),
            class: FxBuildHasher.hash_one((reached, run.end)) % LEADS_OF_EACH_KIND,
        }
    }
}

/// A few leads that run different code, each as small as has been seen.
///
/// Most edits add to an input. If nothing held against that, leads would soon be so long that a run
/// is slow, and an edit seldom hits the part that matters.
#[derive(Clone, Default)]
pub struct Pool(Vec<Arc<Lead>>);

impl Pool {
    pub fn offer(&mut self, lead: &Arc<Lead>, rng: &mut Rng) {
        /// A lead may be this much larger than the smallest, and twice its size.
        const SLACK: usize = 16;
        let smallest = self.0.iter().map(|each| each.size).min().unwrap_or(lead.size);
        let is_small = lead.size <= 2 * smallest + SLACK;
        match self.0.iter_mut().find(|each| each.class == lead.class) {
            // Now and then a larger one takes the place, so that the hunt can move on.
            Some(old) if lead.size <= old.size || (is_small && rng.one_in(4)) => *old = Arc::clone(lead),
            Some(_) => {}
            None => self.0.push(Arc::clone(lead)),
        }
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of two leads, it is as often the smaller as the one that gets further.
    fn pick(&self, rng: &mut Rng) -> Option<&Arc<Lead>> {
        let pair = [rng.pick(&self.0)?, rng.pick(&self.0)?].into_iter();
        if rng.one_in(2) { pair.min_by_key(|lead| lead.size) } else { pair.max_by_key(|lead| lead.depth) }
    }
}

#[derive(Clone, Default)]
pub struct Leads {
    /// These run the mutated code.
    pub reaching: Pool,
    /// On these the mutant takes another path, so only a difference in the output is missing.
    pub diverging: Pool,
    /// These killed another mutant of the same token. An input that tells `x < 10` from `x < 0` is
    /// a good start for telling it from `x < 9`.
    pub killing_siblings: Pool,
    /// How many inputs the mutant has met that were not aimed at it.
    trials: usize,
}

impl Leads {
    fn kinds(&self) -> impl Iterator<Item = &Pool> {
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
        kind.pick(rng).map(|lead| &lead.entry)
    }
}
