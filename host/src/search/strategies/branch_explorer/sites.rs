//! What all traces so far have shown about each site, which is a place where the subject compares.

use std::cmp::Ordering;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::baseline::shared_prefix_len;
use crate::model::run::{Comparison, Run};
use crate::search::corpus::CorpusEntry;
use crate::search::strategies::operands::gap;
use crate::sys::rng::Rng;

pub struct Site {
    first_outcome: u32,
    /// The signs that its gap has had, as a set of [`sign_bit`]s.
    signs_seen: u8,
    has_gone_both_ways: bool,
    /// It has gone both ways, and needs no further attempt.
    pub is_closed: bool,
    /// How often it has been considered as a target. Sites with fewer attempts go first.
    pub attempts: u32,
    /// For a check in a loop, the furthest iteration at which an attempt has got a run past it.
    pub last_passed_visit: Option<u16>,
    /// The smallest explored entry that reaches it.
    witness: Option<Arc<CorpusEntry>>,
}

impl Site {
    fn new(first_outcome: u32) -> Self {
        Self {
            first_outcome,
            signs_seen: 0,
            has_gone_both_ways: false,
            is_closed: false,
            attempts: 0,
            last_passed_visit: None,
            witness: None,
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
                || sign_bit(comparison) & !self.signs_seen != 0)
    }
}

/// Whether a run is of a library's test that is white-box or doubtful. What such a test reaches is
/// still worth reaching by another.
fn is_last_resort(run: &Run) -> bool {
    run.doubtful && run.outcomes.is_some()
}

fn sign_bit(comparison: &Comparison) -> u8 {
    match gap(&comparison.operands).and_then(|gap| gap.real().partial_cmp(&0.0)) {
        Some(Ordering::Less) => 0b001,
        Some(Ordering::Equal) => 0b010,
        Some(Ordering::Greater) => 0b100,
        None => 0,
    }
}

#[derive(Default)]
pub struct Sites {
    by_id: FxHashMap<u32, Site>,
    /// The sites that have a witness. Those that have closed are weeded out before each pick.
    witnessed: Vec<u32>,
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

    /// Records which ways the comparisons went, and returns for each run whether it did something
    /// new. `known` is a trace that has been recorded already, so what repeats it can be skipped.
    pub fn record(&mut self, runs: &[Run], known: &[Comparison]) -> Vec<bool> {
        // Nearly all comparisons are nothing new, and all threads can help to sift those out. The
        // rest are recorded in order, so that only the first run to show something is credited.
        let sifted: Vec<_> = runs.par_iter().map(|run| self.new_comparisons(run, known)).collect();
        let mut are_new = Vec::with_capacity(runs.len());
        for (run, comparisons) in runs.iter().zip(sifted) {
            let mut is_new = false;
            for comparison in comparisons {
                is_new |= self.is_new(comparison)
                    && !(is_last_resort(run) && self.has_gone_both_ways(comparison));
                self.record_comparison(comparison, run);
            }
            are_new.push(is_new);
        }
        are_new
    }

    fn new_comparisons<'r>(&self, run: &'r Run, known: &[Comparison]) -> Vec<&'r Comparison> {
        let shared = shared_prefix_len(known, &run.comparisons);
        let mut new = Vec::new();
        for (index, comparison) in run.comparisons.iter().enumerate() {
            let repeats_known = index < shared && known[index].operands == comparison.operands;
            if !repeats_known && self.is_new(comparison) {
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

    fn record_comparison(&mut self, comparison: &Comparison, run: &Run) {
        let site = self.by_id.entry(comparison.site).or_insert(Site::new(comparison.outcome));
        site.signs_seen |= sign_bit(comparison);
        // A run that crashes or hangs cannot become a test, so the site stays open for one that
        // can.
        if site.first_outcome != comparison.outcome && run.end.can_be_a_test() {
            site.has_gone_both_ways = true;
            site.is_closed |= !is_last_resort(run);
        }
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

    /// Picks an open site and its witness. Of two random sites, the one with fewer attempts wins.
    pub fn pick_open_site(&mut self, rng: &mut Rng) -> Option<(u32, Arc<CorpusEntry>)> {
        self.witnessed.retain(|id| !self.by_id[id].is_closed);
        let first = *rng.pick(&self.witnessed)?;
        let second = *rng.pick(&self.witnessed)?;
        let id = std::cmp::min_by_key(first, second, |id| self.by_id[id].attempts);
        Some((id, self.by_id[&id].witness.clone()?))
    }
}
