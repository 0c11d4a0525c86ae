//! What all traces so far have shown about each site, which is a place where the subject compares.

use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::baseline::shared_prefix_len;
use super::signs::{Sign, Signs, rough_gap};
use crate::model::input::Input;
use crate::model::run::{Comparison, Operands, Run};
use crate::search::corpus::CorpusEntry;
use crate::sys::rng::Rng;

/// Further stalled climbs make a site no less likely to be picked.
const MOST_DISCOURAGEMENT: u32 = 2;

/// An input, and the smallest gap that it leaves at a site.
#[derive(Clone)]
pub struct Approach {
    pub distance: f64,
    pub input: Arc<Input>,
}

pub struct Site {
    pub first_outcome: u32,
    /// The outcome that each [`Sign`] of its gap first led to.
    outcomes: [Option<u32>; 3],
    has_gone_both_ways: bool,
    /// It has gone both ways, and needs no further attempt.
    pub is_closed: bool,
    /// How often it has been considered as a target. Sites with fewer attempts go first.
    pub attempts: u32,
    /// For a check in a loop, the furthest iteration at which an attempt has got a run past it.
    pub last_passed_visit: Option<u16>,
    /// The smallest explored entry that reaches it.
    witness: Option<Arc<CorpusEntry>>,
    /// The input that has come nearest to flipping it, while it is open. A C library has none.
    pub nearest: Option<Approach>,
    /// How many climbs have failed since an input last came nearer.
    pub stalled_climbs: u32,
}

impl Site {
    fn new(first_outcome: u32) -> Self {
        Self {
            first_outcome,
            outcomes: [None; 3],
            has_gone_both_ways: false,
            is_closed: false,
            attempts: 0,
            last_passed_visit: None,
            witness: None,
            nearest: None,
            stalled_climbs: 0,
        }
    }

    /// The signs that are known to have the same effect as this comparison's.
    ///
    /// A comparison whose result is stored or returned, and not branched on, has a single outcome.
    /// Such a one is taken to test for equality, as most of them do.
    pub fn signs_like(&self, comparison: &Comparison) -> Signs {
        let Some(own) = rough_gap(&comparison.operands).and_then(Sign::of) else {
            return Signs::default();
        };
        let is_stored = self.outcomes.iter().flatten().all(|&each| each == self.first_outcome);
        let is_alike = |&sign: &Sign| {
            self.outcomes[sign as usize] == Some(comparison.outcome)
                && !(is_stored && (sign == Sign::Zero) != (own == Sign::Zero))
        };
        Sign::ALL.into_iter().filter(is_alike).fold(Signs::only(own), Signs::with)
    }

    /// Takes note of a run in which it went the other way.
    pub fn note_flip(&mut self, run: &Run) {
        // A run that crashes or hangs cannot become a test, so the site stays open for one that can.
        if run.end.can_be_a_test() {
            self.has_gone_both_ways = true;
            self.is_closed |= !is_last_resort(run);
            self.nearest = None;
        }
    }

    /// Whether an attempt has got a run past this check at that visit or at a later one.
    pub fn has_been_passed_at(&self, visit: u16) -> bool {
        self.last_passed_visit.is_some_and(|passed| passed >= visit)
    }

    /// Whether the comparison may have taken a new branch. A new sign of the gap counts as well as
    /// a new outcome: an `if` with an empty body has one outcome in a trace, but two gcov branches.
    fn is_new(&self, comparison: &Comparison) -> bool {
        !self.is_closed
            && (self.first_outcome != comparison.outcome
                || rough_gap(&comparison.operands).is_some_and(|gap| self.is_new_sign(gap)))
    }

    fn is_new_sign(&self, gap: f64) -> bool {
        Sign::of(gap).is_some_and(|sign| self.outcomes[sign as usize].is_none())
    }

    fn is_nearer(&self, gap: f64) -> bool {
        self.nearest.as_ref().is_some_and(|nearest| gap.abs() < nearest.distance)
    }

    /// Whether recording the comparison would change anything.
    fn learns_from(&self, comparison: &Comparison) -> bool {
        let gap = rough_gap(&comparison.operands);
        (!self.is_closed && self.first_outcome != comparison.outcome)
            || gap.is_some_and(|gap| self.is_new_sign(gap) || self.is_nearer(gap))
    }
}

/// What a traced run showed that no earlier one did.
#[derive(Clone, Copy, Default)]
pub struct News {
    /// It may have taken a new branch.
    pub is_new: bool,
    /// It came nearer to flipping an open site.
    pub is_nearer: bool,
}

/// Whether a run is of a library's test that is white-box or doubtful. What such a test reaches is
/// still worth reaching by another.
fn is_last_resort(run: &Run) -> bool {
    run.doubtful && run.outcomes.is_some()
}

#[derive(Default)]
pub struct Sites {
    by_id: FxHashMap<u32, Site>,
    /// The sites that have a witness. Those that have closed are weeded out before each pick.
    witnessed: Vec<u32>,
    /// What was compared at the sites that compare text, since [`Self::take_words`] was last called.
    words: Vec<Vec<u8>>,
}

impl std::ops::Index<&Comparison> for Sites {
    type Output = Site;

    /// Panics unless the comparison's run has been recorded.
    fn index(&self, comparison: &Comparison) -> &Site {
        &self.by_id[&comparison.site]
    }
}

impl Sites {
    pub fn get_mut(&mut self, comparison: &Comparison) -> Option<&mut Site> {
        self.by_id.get_mut(&comparison.site)
    }

    pub fn by_id(&mut self, id: u32) -> Option<&mut Site> {
        self.by_id.get_mut(&id)
    }

    pub fn take_words(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.words)
    }

    /// Records which ways the comparisons went. `known` is a trace that has been recorded already, so
    /// what repeats it can be skipped.
    pub fn record(&mut self, inputs: &[Input], runs: &[Run], known: &[Comparison]) -> Vec<News> {
        // Nearly all comparisons are nothing new, and all threads can help to sift those out. The
        // rest are recorded in order, so that only the first run to show something is credited.
        let sifted: Vec<_> = runs.par_iter().map(|run| self.new_comparisons(run, known)).collect();
        let mut all_news = Vec::with_capacity(runs.len());
        for ((input, run), comparisons) in inputs.iter().zip(runs).zip(sifted) {
            let mut news = News::default();
            let mut as_read = None;
            for comparison in comparisons {
                news.is_new |= self.is_new(comparison)
                    && !(is_last_resort(run) && self.has_gone_both_ways(comparison));
                self.record_comparison(comparison, input, run);
                if !input.has_steps() && run.end.can_be_a_test() {
                    let input =
                        || Arc::clone(as_read.get_or_insert_with(|| run.as_read(input).into()));
                    news.is_nearer |= self.record_approach(comparison, input);
                }
            }
            all_news.push(news);
        }
        all_news
    }

    fn new_comparisons<'r>(&self, run: &'r Run, known: &[Comparison]) -> Vec<&'r Comparison> {
        let shared = shared_prefix_len(known, &run.comparisons);
        let mut new = Vec::new();
        for (index, comparison) in run.comparisons.iter().enumerate() {
            let repeats_known = index < shared && known[index].operands == comparison.operands;
            let teaches = |site: &Site| site.learns_from(comparison);
            if !repeats_known && self.by_id.get(&comparison.site).is_none_or(teaches) {
                new.push(comparison);
            }
        }
        new
    }

    fn is_new(&self, comparison: &Comparison) -> bool {
        self.by_id.get(&comparison.site).is_none_or(|site| site.is_new(comparison))
    }

    fn has_gone_both_ways(&self, comparison: &Comparison) -> bool {
        self.by_id.get(&comparison.site).is_some_and(|site| site.has_gone_both_ways)
    }

    fn record_comparison(&mut self, comparison: &Comparison, input: &Input, run: &Run) {
        if let Operands::Memory { sides, is_text: true } = &comparison.operands
            && !self.by_id.contains_key(&comparison.site)
        {
            // A side that the input does not hold is what the subject was looking for.
            let is_in_input = |side: &&Vec<u8>| {
                input
                    .text_channels()
                    .any(|channel| memmem::find(input.text(channel), side).is_some())
            };
            self.words.extend(sides.iter().filter(|side| !is_in_input(side)).cloned());
        }
        let site = self.by_id.entry(comparison.site).or_insert(Site::new(comparison.outcome));
        if let Some(sign) = rough_gap(&comparison.operands).and_then(Sign::of) {
            site.outcomes[sign as usize].get_or_insert(comparison.outcome);
        }
        if site.first_outcome != comparison.outcome {
            site.note_flip(run);
        }
    }

    /// Returns whether an earlier input had reached the site, and this one came nearer.
    fn record_approach(
        &mut self,
        comparison: &Comparison,
        input: impl FnOnce() -> Arc<Input>,
    ) -> bool {
        let Some(site) = self.get_mut(comparison).filter(|site| !site.is_closed) else {
            return false;
        };
        let Some(gap) = rough_gap(&comparison.operands).filter(|gap| gap.is_finite()) else {
            return false;
        };
        let is_nearer = site.is_nearer(gap);
        if is_nearer || site.nearest.is_none() {
            site.nearest = Some(Approach { distance: gap.abs(), input: input() });
            site.stalled_climbs = 0;
        }
        is_nearer
    }

    /// Remembers that `entry` reaches the comparison's site, unless a smaller entry is known to.
    /// Returns the site if it is open.
    pub fn offer_witness(
        &mut self,
        comparison: &Comparison,
        entry: &Arc<CorpusEntry>,
    ) -> Option<&Site> {
        let site = self.by_id.get_mut(&comparison.site).filter(|site| !site.is_closed)?;
        if site.witness.is_none() {
            self.witnessed.push(comparison.site);
        }
        if site.witness.as_ref().is_none_or(|witness| entry.input.size() < witness.input.size()) {
            site.witness = Some(Arc::clone(entry));
        }
        Some(site)
    }

    /// Picks an open site that an input has approached. Of a few random sites, the one with the
    /// fewest stalled climbs wins. The chance of picking none grows with that number.
    pub fn pick_site_to_climb(&mut self, rng: &mut Rng) -> Option<u32> {
        const CANDIDATES: usize = 3;
        self.witnessed.retain(|id| !self.by_id[id].is_closed);
        let candidates = (0..CANDIDATES).filter_map(|_| rng.pick(&self.witnessed).copied());
        let approached = candidates.filter(|id| self.by_id[id].nearest.is_some());
        let id = approached.min_by_key(|id| self.by_id[id].stalled_climbs)?;
        rng.one_in(1 + self.by_id[&id].stalled_climbs.min(MOST_DISCOURAGEMENT) as usize)
            .then_some(id)
    }

    /// Picks an open site and its witness. Of two random sites, the one with fewer attempts wins.
    pub fn pick_open_site(&mut self, rng: &mut Rng) -> Option<(u32, Arc<CorpusEntry>)> {
        self.witnessed.retain(|id| !self.by_id[id].is_closed);
        let first = *rng.pick(&self.witnessed)?;
        let second = *rng.pick(&self.witnessed)?;
        let id = std::cmp::min_by_key(first, second, |id| self.by_id[id].attempts);
        Some((id, self.by_id[&id].witness.clone()?))
    }
}
