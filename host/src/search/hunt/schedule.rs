//! Decides when the hunt for mutants gets an episode. Coverage comes first, because no input can
//! kill a mutant that it does not reach.

use crate::model::method::Objective;
use crate::search::proposer::SearchEvent;

/// The hunt never begins before this much work on coverage has brought nothing new.
const SHORTEST_LULL: u64 = 50_000_000;
/// Until the other proposers have done this much, the hunt gets no more work than they do. A lull
/// that early says little, and they also look for crashes in code that is covered.
const EARLY_WORK: u64 = 1_000_000_000;
/// The same holds with this many open decisions. Nearly all code has a few that no input can close.
const MANY_OPEN_PERCENT: usize = 3;

pub struct HuntSchedule {
    is_eager: bool,
    /// How much work the hunt may have done by now, and how much it has done.
    earned_work: u64,
    hunting_work: u64,
    /// All work but the hunt's.
    covering_work: u64,
    /// After each gain of coverage, that work and [`SearchEvent::progress`].
    gains: Vec<(u64, usize)>,
}

impl HuntSchedule {
    pub fn new(goal: Objective) -> Self {
        let is_eager = goal == Objective::Mutants;
        Self { is_eager, earned_work: 0, hunting_work: 0, covering_work: 0, gains: Vec::new() }
    }

    pub fn observe(&mut self, event: &SearchEvent) {
        if let Some(work) = event.own_work {
            self.hunting_work += work;
            return;
        }
        let work = event.total_work - self.hunting_work - self.covering_work;
        self.covering_work += work;
        if self.gains.last().is_none_or(|&(_, progress)| event.progress > progress) {
            self.gains.push((self.covering_work, event.progress));
        }
        // While branches are left to find, a gain can come after a long lull.
        let may_gain = self.covering_work < EARLY_WORK || event.percent_open >= MANY_OPEN_PERCENT;
        let most = if may_gain && !self.is_eager { 1 } else { u64::MAX };
        self.earned_work += work * self.share().min(most);
    }

    /// How many times the work of coverage the hunt now gets. That is the more, the less the later
    /// half of the work on coverage has brought.
    fn share(&self) -> u64 {
        let Some(&(work_at_last_gain, taken)) = self.gains.last() else { return 0 };
        if self.covering_work - work_at_last_gain < SHORTEST_LULL {
            return 0;
        }
        let until_halfway = self.gains.partition_point(|&(work, _)| work <= self.covering_work / 2);
        let taken_halfway = self.gains[..until_halfway].last().map_or(0, |&(_, taken)| taken);
        let percent_gained = 100.0 * (taken - taken_halfway) as f64 / taken.max(1) as f64;
        match (percent_gained, self.is_eager) {
            (..0.25, _) => 8,
            (..1.0, true) => 8,
            (..1.0, false) | (..3.0, true) => 3,
            (..2.0, false) | (..6.0, true) => 1,
            _ => 0,
        }
    }

    pub fn is_due(&self, is_fully_covered: bool) -> bool {
        self.hunting_work < self.earned_work
            || (is_fully_covered && (self.is_eager || self.hunting_work < self.covering_work))
    }
}
