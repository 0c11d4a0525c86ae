//! Decides when the hunt for mutants gets an episode. Coverage comes first, because no input can
//! kill a mutant that it does not reach.

use crate::model::method::Objective;
use crate::search::proposer::SearchEvent;

/// The hunt never begins before this much work on coverage has brought nothing new.
const SHORTEST_LULL: u64 = 50_000_000;

pub struct HuntSchedule {
    /// The lull must also be one part in this many of all the work on coverage. A search that has
    /// long been gaining is not over just because its gains have come to take longer.
    lull_share: u64,
    /// During a lull, the hunt gets this many times the work that coverage gets.
    hunting_share: u64,
    /// How much work the hunt may have done by now, and how much it has done.
    earned_work: u64,
    hunting_work: u64,
    /// All work but the hunt's.
    covering_work: u64,
    covering_work_at_last_gain: u64,
}

impl HuntSchedule {
    pub fn new(goal: Objective) -> Self {
        let (lull_share, hunting_share) = if goal == Objective::Mutants { (32, 6) } else { (12, 3) };
        Self {
            lull_share,
            hunting_share,
            earned_work: 0,
            hunting_work: 0,
            covering_work: 0,
            covering_work_at_last_gain: 0,
        }
    }

    pub fn observe(&mut self, event: &SearchEvent) {
        if let Some(work) = event.own_work {
            self.hunting_work += work;
            return;
        }
        let work = event.total_work - self.hunting_work - self.covering_work;
        self.covering_work += work;
        if event.has_new_coverage {
            self.covering_work_at_last_gain = self.covering_work;
        }
        let lull = self.covering_work - self.covering_work_at_last_gain;
        if lull >= SHORTEST_LULL.max(self.covering_work / self.lull_share) {
            self.earned_work += self.hunting_share * work;
        }
    }

    pub fn is_due(&self) -> bool {
        self.hunting_work < self.earned_work
    }
}
