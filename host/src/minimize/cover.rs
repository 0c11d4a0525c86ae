//! Choosing few tests that reach every goal, none of which can be dropped.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::frontend::flow::Goals;

#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub goals: &'a Goals,
    /// One with a higher tier is chosen only for goals that no lower one reaches.
    pub tier: u8,
    pub size: usize,
}

/// How many of a set of tests reach each goal.
pub struct Tally(Vec<u32>);

impl Tally {
    pub fn of<'a>(tests: impl IntoIterator<Item = &'a Goals>) -> Self {
        let mut tally = Self(Vec::new());
        tests.into_iter().for_each(|goals| tally.add(goals));
        tally
    }

    pub fn add(&mut self, goals: &Goals) {
        self.0.resize(goals.len(), 0);
        goals.ones().for_each(|goal| self.0[goal] += 1);
    }

    pub fn remove(&mut self, goals: &Goals) {
        goals.ones().for_each(|goal| self.0[goal] -= 1);
    }

    /// The goals that a test of the set alone reaches.
    pub fn own(&self, goals: &Goals) -> Vec<usize> {
        goals.ones().filter(|&goal| self.0[goal] == 1).collect()
    }
}

/// Each adds the most to those before it. Those that add nothing are left out.
pub fn by_usefulness(choices: &[Choice]) -> Vec<usize> {
    let Some(first) = choices.first() else { return Vec::new() };
    let mut reached = Goals::with_capacity(first.goals.len());
    let rank = |index: usize, reached: &Goals| {
        let Choice { goals, tier, size } = choices[index];
        (Reverse(tier), goals.difference_count(reached), Reverse(size), Reverse(index))
    };
    // A gain only ever shrinks, so a stale rank is an upper bound and is refreshed when it comes up.
    let mut queue: BinaryHeap<_> = (0..choices.len()).map(|index| rank(index, &reached)).collect();
    let mut chosen = Vec::new();
    while let Some(stale @ (.., Reverse(index))) = queue.pop() {
        match rank(index, &reached) {
            (_, 0, ..) => {}
            fresh if fresh == stale => {
                reached.union_with(choices[index].goals);
                chosen.push(index);
            }
            fresh => queue.push(fresh),
        }
    }
    chosen
}

/// The first `most` of a cover, the most useful first.
pub fn best(choices: &[Choice], most: usize) -> Vec<usize> {
    let chosen = cover(choices);
    let order = by_usefulness(&chosen.iter().map(|&index| choices[index]).collect::<Vec<_>>());
    order.into_iter().take(most).map(|at| chosen[at]).collect()
}

/// The indices of the chosen, in order.
pub fn cover(choices: &[Choice]) -> Vec<usize> {
    without_needless(choices, by_usefulness(choices), Tally::of([]))
}

/// A cover in which no test gives way to one of a higher tier.
pub fn cover_by_tier(choices: &[Choice]) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    for tier in by_usefulness(choices).chunk_by(|&a, &b| choices[a].tier == choices[b].tier) {
        let lower = Tally::of(chosen.iter().map(|&index| choices[index].goals));
        chosen.extend(without_needless(choices, tier.to_vec(), lower));
    }
    chosen.sort_unstable();
    chosen
}

/// `tally` counts the tests that stay beside them.
fn without_needless(choices: &[Choice], mut chosen: Vec<usize>, mut tally: Tally) -> Vec<usize> {
    chosen.iter().for_each(|&index| tally.add(choices[index].goals));
    chosen
        .sort_by_key(|&index| (Reverse(choices[index].tier), Reverse(choices[index].size), index));
    chosen.retain(|&index| {
        let is_needed = !tally.own(choices[index].goals).is_empty();
        if !is_needed {
            tally.remove(choices[index].goals);
        }
        is_needed
    });
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::rng::Rng;

    fn goals(members: impl IntoIterator<Item = usize>) -> Goals {
        let mut goals = Goals::with_capacity(40);
        goals.extend(members);
        goals
    }

    #[test]
    fn a_cover_loses_nothing_and_needs_each_member() {
        let mut rng = Rng::new(1);
        for _ in 0..200 {
            let sets: Vec<_> = (0..20)
                .map(|_| goals((0..rng.below(12)).map(|_| rng.below(40)).collect::<Vec<_>>()))
                .collect();
            let choices: Vec<_> = sets
                .iter()
                .map(|goals| Choice { goals, tier: rng.below(2) as u8, size: rng.below(5) })
                .collect();
            let chosen = cover(&choices);
            let without = |dropped: usize| {
                goals(chosen.iter().filter(|&&i| i != dropped).flat_map(|&i| sets[i].ones()))
            };
            let all = goals(sets.iter().flat_map(Goals::ones));
            assert_eq!(without(usize::MAX), all);
            assert!(chosen.iter().all(|&dropped| without(dropped) != all));
        }
    }

    #[test]
    fn two_sound_tests_beat_one_doubtful_test() {
        let sets = [goals([0, 1]), goals([0]), goals([1])];
        let choices: Vec<_> = sets
            .iter()
            .zip([1, 0, 0])
            .map(|(goals, tier)| Choice { goals, tier, size: 1 })
            .collect();
        assert_eq!(cover(&choices), [1, 2]);
    }
}
