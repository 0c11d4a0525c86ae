//! Decides when the hunt for mutants gets an episode. Coverage comes first, because no input can
//! kill a mutant that it does not reach.

use crate::search::proposer::SearchEvent;

/// The hunt begins once this much work on coverage has brought nothing new.
const LULL: u64 = 50_000_000;
/// While branches are left, the hunt gets at most this many times the work that coverage gets.
const HUNTING_SHARE: u64 = 4;

#[derive(Default)]
pub struct HuntSchedule {
    hunting_work: u64,
    /// All work but the hunt's.
    covering_work: u64,
    covering_work_at_last_gain: u64,
}

impl HuntSchedule {
    pub fn observe(&mut self, event: &SearchEvent) {
        self.hunting_work += event.own_work.unwrap_or(0);
        self.covering_work = event.total_work - self.hunting_work;
        if event.has_new_coverage {
            self.covering_work_at_last_gain = self.covering_work;
        }
    }

    pub fn is_due(&self) -> bool {
        self.covering_work >= self.covering_work_at_last_gain + LULL
            && self.hunting_work < HUNTING_SHARE * self.covering_work
    }
}
