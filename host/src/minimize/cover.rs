//! Set cover: chooses few tests that reach every goal, none of which can be dropped.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::model::goal::{Goal, GoalCounts, GoalSet};

/// A test that could be chosen.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub goals: &'a GoalSet,
    /// Lower is better. A test is chosen only for goals that no test of a lower tier reaches.
    pub tier: u8,
    /// Of two tests that add equally many goals, the smaller is chosen.
    pub size: usize,
}

/// How the tests of a suite are chosen.
#[derive(Clone, Copy)]
pub enum Selection {
    /// A cover, in which every test has a goal that no other reaches.
    Cover,
    /// A cover in which a test stays even if tests of a higher tier reach all its goals. In a
    /// library, a sound call says more than a doubtful one that happens to reach the same.
    CoverByTier,
    /// Like one of those, but with few tests that are there only for their kills.
    Balanced { by_tier: bool },
    /// A cover with the most useful test first, cut off after `most`. With `fills_up`, tests that
    /// repeat rare kills follow until there are that many.
    Ranked { most: Option<usize>, by_tier: bool, fills_up: bool },
    /// Every test. If there are more than `most`, the useful ones go first.
    All { most: Option<usize> },
}

impl Selection {
    /// Returns the indices of the chosen tests.
    pub fn choose(self, choices: &[Choice]) -> Vec<usize> {
        match self {
            Self::Cover => cover(choices),
            Self::CoverByTier => cover_by_tier(choices),
            Self::Balanced { by_tier } => balanced(choices, by_tier),
            Self::Ranked { most, by_tier, .. } => {
                let chosen = if by_tier { cover_by_tier(choices) } else { cover(choices) };
                let members: Vec<_> = chosen.iter().map(|&index| choices[index]).collect();
                let ranked = by_usefulness(&members).into_iter().map(|member| chosen[member]);
                ranked.take(most.unwrap_or(usize::MAX)).collect()
            }
            Self::All { most: Some(most) } if most < choices.len() => {
                let useful = by_usefulness(choices);
                let others = (0..choices.len()).filter(|index| !useful.contains(index));
                useful.iter().copied().chain(others).take(most).collect()
            }
            Self::All { .. } => (0..choices.len()).collect(),
        }
    }

    /// The tests that follow the `chosen` ones although they add no goal.
    ///
    /// Real faults are not mutants, and a suite that kills a hard mutant in several ways is more
    /// likely to catch a fault near it. So a kill counts for more the fewer tests make it. None is
    /// larger than `largest`.
    pub fn reserves(self, choices: &[Choice], chosen: &[usize], largest: usize) -> Vec<usize> {
        /// A kill that this many tests make needs no more.
        const ENOUGH: u32 = 8;
        let Self::Ranked { most: Some(most), fills_up: true, .. } = self else { return Vec::new() };
        let mut counts = GoalCounts::of(chosen.iter().map(|&index| choices[index].goals));
        let worth = |index: usize, counts: &GoalCounts| -> u32 {
            let kills =
                choices[index].goals.iter().filter(|goal| matches!(goal, Goal::OutputKill(_)));
            kills.map(|kill| ENOUGH.saturating_sub(counts.of_goal(kill)).pow(2)).sum()
        };
        let others = (0..choices.len()).filter(|index| {
            !chosen.contains(index) && choices[*index].tier == 0 && choices[*index].size <= largest
        });
        let mut queue: BinaryHeap<_> =
            others.map(|index| (worth(index, &counts), Reverse(index))).collect();
        let mut reserves = Vec::new();
        while chosen.len() + reserves.len() < most
            && let Some((old_worth @ 1.., Reverse(index))) = queue.pop()
        {
            // As in `by_usefulness`, a test's worth can only have fallen since it was queued.
            match worth(index, &counts) {
                same if same == old_worth => {
                    counts.add(choices[index].goals);
                    reserves.push(index);
                }
                lower => queue.push((lower, Reverse(index))),
            }
        }
        reserves
    }

    /// Up to how many tests a suite may grow in order to read better.
    pub fn room(self, choices: &[Choice]) -> usize {
        match self {
            Self::Balanced { by_tier } | Self::Ranked { most: None, by_tier, .. } => {
                most_balanced(choices, by_tier)
            }
            _ => 0,
        }
    }

    /// Whether the order of the chosen tests means something, and so must be kept in the suite.
    pub fn has_order(self) -> bool {
        matches!(self, Self::Ranked { .. } | Self::All { .. })
    }
}

/// The greedy order: each test adds the most goals to those before it. Tests that add none are left
/// out.
fn by_usefulness(choices: &[Choice]) -> Vec<usize> {
    let rank = |index: usize, reached: &GoalSet| {
        let Choice { goals, tier, size } = choices[index];
        (Reverse(tier), goals.difference_count(reached), Reverse(size), Reverse(index))
    };
    // What a test adds can only shrink. So a rank in the queue is an upper bound, and needs working
    // out again only when it comes to the top.
    let mut reached = GoalSet::default();
    let mut queue: BinaryHeap<_> = (0..choices.len()).map(|index| rank(index, &reached)).collect();
    let mut chosen = Vec::new();
    while let Some(old_rank) = queue.pop() {
        let (.., Reverse(index)) = old_rank;
        let new_rank @ (_, added_goals, ..) = rank(index, &reached);
        if added_goals == 0 {
            continue;
        }
        if new_rank == old_rank {
            reached.union_with(choices[index].goals);
            chosen.push(index);
        } else {
            queue.push(new_rank);
        }
    }
    chosen
}

fn cover(choices: &[Choice]) -> Vec<usize> {
    without_redundant(choices, by_usefulness(choices), GoalCounts::default())
}

fn cover_by_tier(choices: &[Choice]) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    for tier in by_usefulness(choices).chunk_by(|&a, &b| choices[a].tier == choices[b].tier) {
        let lower_tiers = GoalCounts::of(chosen.iter().map(|&index| choices[index].goals));
        chosen.extend(without_redundant(choices, tier.to_vec(), lower_tiers));
    }
    chosen.sort_unstable();
    chosen
}

/// A cover of the branches and lines alone.
pub fn cover_without_kills(choices: &[Choice], by_tier: bool) -> Vec<usize> {
    let goals: Vec<_> = choices.iter().map(|choice| choice.goals.without_kills()).collect();
    let pairs = choices.iter().zip(&goals);
    let choices: Vec<_> = pairs.map(|(&choice, goals)| Choice { goals, ..choice }).collect();
    if by_tier { cover_by_tier(&choices) } else { cover(&choices) }
}

/// Nearly twice as many tests as coverage alone needs, or a dozen more if that is more.
fn most_balanced(choices: &[Choice], by_tier: bool) -> usize {
    let needed = cover_without_kills(choices, by_tier).len();
    (needed * 19 / 10).max(needed + 12)
}

/// A cover of a limited size. The tests that do the least for it are dropped, but none that
/// coverage needs.
fn balanced(choices: &[Choice], by_tier: bool) -> Vec<usize> {
    let most = most_balanced(choices, by_tier);
    let mut chosen = if by_tier { cover_by_tier(choices) } else { cover(choices) };
    let mut counts = GoalCounts::of(chosen.iter().map(|&index| choices[index].goals));
    while chosen.len() > most {
        let members: Vec<_> = chosen.iter().map(|&index| choices[index]).collect();
        let covering = cover_without_kills(&members, by_tier);
        let mut spare: Vec<_> = (0..chosen.len()).filter(|at| !covering.contains(at)).collect();
        if spare.is_empty() {
            break;
        }
        // Dropping a test makes others more useful, so only a few go before they are weighed again.
        spare.sort_by_cached_key(|&at| {
            (counts.unique_to(members[at].goals).len(), Reverse(members[at].size))
        });
        spare.truncate((chosen.len() - most).div_ceil(4));
        spare.sort_unstable();
        for at in spare.into_iter().rev() {
            counts.remove(choices[chosen.remove(at)].goals);
        }
    }
    chosen
}

/// A test that the greedy order chose early may be made redundant by later ones. This drops such
/// tests, the worst first. `counts` holds the goals of tests that stay in any case.
fn without_redundant(
    choices: &[Choice],
    mut chosen: Vec<usize>,
    mut counts: GoalCounts,
) -> Vec<usize> {
    for &index in &chosen {
        counts.add(choices[index].goals);
    }
    chosen
        .sort_by_key(|&index| (Reverse(choices[index].tier), Reverse(choices[index].size), index));
    chosen.retain(|&index| {
        let is_redundant = counts.unique_to(choices[index].goals).is_empty();
        if is_redundant {
            counts.remove(choices[index].goals);
        }
        !is_redundant
    });
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::rng::Rng;

    fn branches(numbers: impl IntoIterator<Item = usize>) -> GoalSet {
        numbers.into_iter().map(Goal::Branch).collect()
    }

    #[test]
    fn a_cover_loses_nothing_and_needs_each_member() {
        let mut rng = Rng::new(1);
        for _ in 0..200 {
            let sets: Vec<_> =
                (0..20).map(|_| branches((0..rng.below(12)).map(|_| rng.below(40)))).collect();
            let choices: Vec<_> = sets
                .iter()
                .map(|goals| Choice { goals, tier: rng.below(2) as u8, size: rng.below(5) })
                .collect();
            let chosen = cover(&choices);
            let without = |dropped: usize| {
                GoalSet::union_of(chosen.iter().filter(|&&i| i != dropped).map(|&i| &sets[i]))
            };
            let all = GoalSet::union_of(&sets);
            assert_eq!(without(usize::MAX), all);
            assert!(chosen.iter().all(|&dropped| without(dropped) != all));
        }
    }

    #[test]
    fn two_sound_tests_beat_one_doubtful_test() {
        let sets = [branches([0, 1]), branches([0]), branches([1])];
        let choices: Vec<_> = sets
            .iter()
            .zip([1, 0, 0])
            .map(|(goals, tier)| Choice { goals, tier, size: 1 })
            .collect();
        assert_eq!(cover(&choices), [1, 2]);
    }

    #[test]
    fn a_test_is_kept_for_a_kill_as_it_is_for_a_branch() {
        let killer = GoalSet::from_iter([Goal::Branch(0), Goal::OutputKill(0)]);
        let sets = [branches([0, 1]), branches([0]), killer];
        let choices: Vec<_> = sets.iter().map(|goals| Choice { goals, tier: 0, size: 1 }).collect();
        assert_eq!(cover(&choices), [0, 2]);
    }
}
