//! A mutant's leads: the inputs that are worth editing in order to kill it.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::outcomes::result_of;
use crate::mutation::runner::Baseline;
use crate::search::corpus::CorpusEntry;
use crate::sys::rng::Rng;

const LEADS_OF_EACH_OUTCOME: u64 = 6;
/// A mutant that has survived this many inputs which were not aimed at it meets only every second
/// one, after as many again every fifth, then every tenth, and so on. Most such mutants cannot be
/// killed at all.
const TRIALS_PER_STAGE: usize = 12;

pub struct Lead {
    entry: Arc<CorpusEntry>,
    size: usize,
    /// How many mutants it reaches. An input that gets further is more likely to show a difference.
    depth: usize,
    /// It is the same for inputs that run the same code and come out alike.
    class: (u64, u64),
}

impl Lead {
    pub fn of(baseline: &Baseline) -> Self {
        let Baseline { input, run, reached, .. } = baseline;
        Self {
            entry: Arc::new(CorpusEntry::of(input.clone(), run)),
            size: input.size(),
            depth: reached.len(),
            class: (result_of(input, run), FxBuildHasher.hash_one(reached) % LEADS_OF_EACH_OUTCOME),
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
            Some(old) if lead.size <= old.size || (is_small && rng.one_in(4)) => {
                *old = Arc::clone(lead)
            }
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
        if rng.one_in(2) {
            pair.min_by_key(|lead| lead.size)
        } else {
            pair.max_by_key(|lead| lead.depth)
        }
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
    /// No test trips an assertion. So a mutant of one mostly dies at once or never.
    pub is_in_assertion: bool,
    /// How many inputs the mutant has met that were not aimed at it.
    trials: usize,
}

impl Leads {
    fn kinds(&self) -> impl Iterator<Item = &Pool> {
        [&self.reaching, &self.diverging, &self.killing_siblings]
            .into_iter()
            .filter(|kind| !kind.is_empty())
    }

    fn is_empty(&self) -> bool {
        self.kinds().next().is_none()
    }

    /// How often the mutant is to be a target, compared with others. One that has taken another path
    /// is more likely to be killable.
    pub fn weight(&self) -> usize {
        match self {
            _ if self.is_empty() => 0,
            Self { is_in_assertion: true, .. } => 1,
            _ if self.diverging.is_empty() => 8,
            _ => 32,
        }
    }

    /// Decides whether the mutant meets an input that was not aimed at it, and counts that.
    pub fn takes_trial(&mut self, rng: &mut Rng) -> bool {
        let takes_it = rng.one_in(1 + (self.trials / TRIALS_PER_STAGE).pow(2));
        if takes_it {
            self.trials += if self.is_in_assertion { 4 } else { 1 };
        }
        takes_it
    }

    /// Picks one of the kinds, and then one lead of that kind.
    pub fn pick(&self, rng: &mut Rng) -> Option<&Arc<CorpusEntry>> {
        let kind = self.kinds().nth(rng.below(self.kinds().count()))?;
        kind.pick(rng).map(|lead| &lead.entry)
    }
}
