//! What the corpus has reached. A run that goes beyond it is new.

use crate::model::goal::GoalSet;

/// Below this, any count above a counter's highest so far is new. From here on, only a doubling is.
const EXACT_COUNTS: u32 = 12;

#[derive(Clone)]
pub struct Reach {
    /// The goals that any entry reaches.
    pub any: GoalSet,
    /// The goals that need no further entry: those that a sound entry reaches, and those for which
    /// the search has given up on finding one.
    pub settled: GoalSet,
    /// For each counter, the highest count that is not new.
    pub(super) ceilings: Vec<u32>,
}

impl Reach {
    pub(super) fn new(counter_count: usize) -> Self {
        Self {
            any: GoalSet::default(),
            settled: GoalSet::default(),
            ceilings: vec![0; counter_count],
        }
    }

    /// Adds the goals of a run, and says whether any was new. To a sound run, a goal is still new if
    /// only doubtful ones have reached it.
    pub fn add_goals(&mut self, goals: &GoalSet, doubtful: bool) -> bool {
        let known = if doubtful { &self.any } else { &self.settled };
        let is_new = !goals.is_subset(known);
        self.any.union_with(goals);
        if !doubtful {
            self.settled.union_with(goals);
        }
        is_new
    }

    /// Those of a run's goals that [`Self::add_goals`] would find new.
    pub fn new_among(&self, goals: &GoalSet, doubtful: bool) -> GoalSet {
        let mut new = goals.clone();
        new.difference_with(if doubtful { &self.any } else { &self.settled });
        new
    }

    /// Raises the ceilings to a run's counts, and says whether any count was new.
    pub fn add_counts(&mut self, counts: &[(u32, u32)]) -> bool {
        let mut is_new = false;
        for &(counter, count) in counts {
            if let Some(ceiling) = self.ceilings.get_mut(counter as usize)
                && count > *ceiling
            {
                // For example, a count of 20 gives a ceiling of 31.
                *ceiling =
                    if count < EXACT_COUNTS { count } else { u32::MAX >> count.leading_zeros() };
                is_new = true;
            }
        }
        is_new
    }
}
