//! What is known about each place where the subject compares.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::study::agreement;
use crate::model::run::{Comparison, End, Run};
use crate::search::corpus::CorpusEntry;
use crate::search::strategies::operands::gap;
use crate::sys::rng::Rng;

pub struct Site {
    first_outcome: u32,
    /// A bit for each sign that its gap has had.
    signs: u8,
    pub went_both_ways: bool,
    pub attempts: u32,
    /// The latest visit at which a run was turned away here and an attempt got it past.
    pub passed_visit: Option<u16>,
    /// The smallest entry whose study met it.
    witness: Option<Arc<CorpusEntry>>,
}

impl Site {
    /// A new sign is news too, since an `if` with an empty body shows no outcome, yet gcov counts its branches.
    fn finds_new(&self, event: &Comparison) -> bool {
        !self.went_both_ways
            && (self.first_outcome != event.outcome || sign_of(event) & !self.signs != 0)
    }
}

fn sign_of(event: &Comparison) -> u8 {
    let sign = gap(&event.operands).and_then(|gap| gap.real().partial_cmp(&0.0));
    sign.map_or(0, |sign| 1 << (sign as i8 + 1))
}

#[derive(Default)]
pub struct Sites {
    all: FxHashMap<u32, Site>,
    /// Sites with a witness, some of which have closed since.
    witnessed: Vec<u32>,
}

impl std::ops::Index<&Comparison> for Sites {
    type Output = Site;

    /// For a comparison of a run that was noted.
    fn index(&self, event: &Comparison) -> &Site {
        &self.all[&event.site]
    }
}

impl Sites {
    pub fn get_mut(&mut self, event: &Comparison) -> Option<&mut Site> {
        self.all.get_mut(&event.site)
    }

    /// Records which ways the comparisons went, and says of each run whether it did something new.
    /// Comparisons that match the `known` trace are passed over, unless their operands moved.
    pub fn note(&mut self, runs: &[Run], known: &[Comparison]) -> Vec<bool> {
        let news = runs.par_iter().map(|run| {
            let agreed = agreement(known, &run.comparisons);
            let differs = |&(at, event): &(usize, &Comparison)| {
                at >= agreed || known[at].operands != event.operands
            };
            let events = run.comparisons.iter().enumerate().filter(differs).map(|(_, event)| event);
            events
                .filter(|event| self.all.get(&event.site).is_none_or(|site| site.finds_new(event)))
                .collect()
        });
        let news: Vec<Vec<_>> = news.collect();
        let note_run = |(run, news): (&Run, Vec<_>)| {
            news.into_iter().fold(false, |any, event| self.note_event(event, run.end) | any)
        };
        runs.iter().zip(news).map(note_run).collect()
    }

    fn note_event(&mut self, event: &Comparison, end: End) -> bool {
        let is_new = self.all.get(&event.site).is_none_or(|site| site.finds_new(event));
        let site = self.all.entry(event.site).or_insert(Site {
            first_outcome: event.outcome,
            signs: 0,
            went_both_ways: false,
            attempts: 0,
            passed_visit: None,
            witness: None,
        });
        site.signs |= sign_of(event);
        // A run that cannot be a test leaves the site open for one that can.
        site.went_both_ways |= site.first_outcome != event.outcome && end.can_be_a_test();
        is_new
    }

    /// Offers the entry as a way to the site. `None` if the site is closed.
    pub fn witness(&mut self, event: &Comparison, entry: &Arc<CorpusEntry>) -> Option<&Site> {
        let site = self.all.get_mut(&event.site).filter(|site| !site.went_both_ways)?;
        self.witnessed.extend(site.witness.is_none().then_some(event.site));
        if site.witness.as_ref().is_none_or(|witness| entry.input.size() < witness.input.size()) {
            site.witness = Some(Arc::clone(entry));
        }
        Some(site)
    }

    /// An open site, more likely one with few attempts, and an entry that gets to it.
    pub fn neglected(&mut self, rng: &mut Rng) -> Option<(u32, Arc<CorpusEntry>)> {
        self.witnessed.retain(|site| !self.all[site].went_both_ways);
        let pair = [rng.pick(&self.witnessed)?, rng.pick(&self.witnessed)?];
        let site = *pair.into_iter().min_by_key(|site| self.all[site].attempts)?;
        Some((site, self.all[&site].witness.clone()?))
    }
}
