//! Goals: the things that a suite should reach.
//!
//! The search keeps an input for the goals that it adds, and minimisation keeps a test for the
//! goals that no other test reaches. Neither needs to know what kind a goal is. So a new kind
//! is one more variant of [`Goal`], and code that tells when a run reaches it.

use fixedbitset::FixedBitSet;

/// Each kind is numbered from 0 on its own. The subject's flow graph numbers the branches and the
/// lines, the list of mutants the kills, and the list of decisions the vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Goal {
    Branch(usize),
    Line(usize),
    /// The mutant gives other output or ends in another way, so a test fails on it.
    OutputKill(usize),
    /// The mutant takes another path. No test fails for that alone, but it shows that the input
    /// lies on the boundary of a condition.
    PathKill(usize),
    /// One way to evaluate a [decision](super::decision).
    Vector(usize),
}

/// The constructor of each kind, in the order of [`Goal::kind_and_number`].
const KINDS: [fn(usize) -> Goal; 5] =
    [Goal::Branch, Goal::Line, Goal::OutputKill, Goal::PathKill, Goal::Vector];

impl Goal {
    #[inline]
    fn kind_and_number(self) -> (usize, usize) {
        match self {
            Self::Branch(branch) => (0, branch),
            Self::Line(line) => (1, line),
            Self::OutputKill(mutant) => (2, mutant),
            Self::PathKill(mutant) => (3, mutant),
            Self::Vector(vector) => (4, vector),
        }
    }

    pub fn branch(self) -> Option<usize> {
        match self {
            Self::Branch(branch) => Some(branch),
            _ => None,
        }
    }

    /// The mutant that must be killed, if the goal is a kill.
    pub fn mutant(self) -> Option<usize> {
        match self {
            Self::Branch(_) | Self::Line(_) | Self::Vector(_) => None,
            Self::OutputKill(mutant) | Self::PathKill(mutant) => Some(mutant),
        }
    }
}

/// A set of goals of any kinds. It holds a bit set for each kind, and grows as needed.
#[derive(Clone, Debug, Default)]
pub struct GoalSet([FixedBitSet; KINDS.len()]);

impl GoalSet {
    /// An empty set that takes this many branches and lines without growing.
    pub fn with_capacity(branches: usize, lines: usize) -> Self {
        let mut set = Self::default();
        for last in [Goal::Branch(branches), Goal::Line(lines)] {
            let (kind, count) = last.kind_and_number();
            set.0[kind].grow(count);
        }
        set
    }

    #[inline]
    pub fn insert(&mut self, goal: Goal) {
        let (kind, number) = goal.kind_and_number();
        self.0[kind].grow_and_insert(number);
    }

    #[inline]
    pub fn contains(&self, goal: Goal) -> bool {
        let (kind, number) = goal.kind_and_number();
        self.0[kind].contains(number)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(FixedBitSet::is_clear)
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|bits| bits.count_ones(..)).sum()
    }

    /// Counts the goals of one kind whose numbers lie below that of `end`. For example,
    /// `count_below(Goal::Line(10))` says how many of the lines 0 to 9 are in the set.
    pub fn count_below(&self, end: Goal) -> usize {
        let (kind, number) = end.kind_and_number();
        let bits = &self.0[kind];
        bits.count_ones(..number.min(bits.len()))
    }

    /// The goals in rising order.
    pub fn iter(&self) -> impl Iterator<Item = Goal> {
        self.0.iter().zip(KINDS).flat_map(|(bits, kind)| bits.ones().map(kind))
    }

    /// The numbers of the branches in the set, in rising order.
    pub fn branches(&self) -> impl Iterator<Item = usize> {
        let (kind, _) = Goal::Branch(0).kind_and_number();
        self.0[kind].ones()
    }

    /// The goals that are kills, without those of coverage.
    pub fn kills(&self) -> Self {
        self.iter().filter(|goal| goal.mutant().is_some()).collect()
    }

    pub fn vectors(&self) -> Self {
        self.iter().filter(|goal| matches!(goal, Goal::Vector(_))).collect()
    }

    /// The goals of coverage, without the kills.
    pub fn without_kills(&self) -> Self {
        self.iter().filter(|goal| goal.mutant().is_none()).collect()
    }

    /// Whether the set holds a kill of this mutant, of either kind.
    pub fn has_kill_of(&self, mutant: usize) -> bool {
        self.contains(Goal::OutputKill(mutant)) || self.contains(Goal::PathKill(mutant))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| ours.is_subset(theirs))
    }

    /// The number of goals in this set that are not in `other`.
    pub fn difference_count(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).map(|(ours, theirs)| ours.difference_count(theirs)).sum()
    }

    pub fn union_with(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.union_with(theirs);
        }
    }

    pub fn intersect_with(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.intersect_with(theirs);
        }
    }

    pub fn difference_with(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.difference_with(theirs);
        }
    }

    pub fn union_of<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        for set in sets {
            union.union_with(set);
        }
        union
    }
}

/// Two sets are equal if they hold the same goals, however much room each has.
impl PartialEq for GoalSet {
    fn eq(&self, other: &Self) -> bool {
        self.is_subset(other) && other.is_subset(self)
    }
}

impl FromIterator<Goal> for GoalSet {
    fn from_iter<I: IntoIterator<Item = Goal>>(goals: I) -> Self {
        let mut set = Self::default();
        set.extend(goals);
        set
    }
}

impl Extend<Goal> for GoalSet {
    fn extend<I: IntoIterator<Item = Goal>>(&mut self, goals: I) {
        for goal in goals {
            self.insert(goal);
        }
    }
}

/// A count for each goal, such as the number of tests that reach it. Every count starts at 0.
#[derive(Default)]
pub struct GoalCounts([Vec<u32>; KINDS.len()]);

impl GoalCounts {
    /// Counts how many of the sets hold each goal.
    pub fn of<'a>(sets: impl IntoIterator<Item = &'a GoalSet>) -> Self {
        let mut counts = Self::default();
        for set in sets {
            counts.add(set);
        }
        counts
    }

    /// Raises the count of one goal, and returns the new count.
    pub fn increment(&mut self, goal: Goal) -> u32 {
        let (kind, number) = goal.kind_and_number();
        let counts = &mut self.0[kind];
        if counts.len() <= number {
            counts.resize(number + 1, 0);
        }
        counts[number] += 1;
        counts[number]
    }

    pub fn of_goal(&self, goal: Goal) -> u32 {
        let (kind, number) = goal.kind_and_number();
        self.0[kind].get(number).copied().unwrap_or(0)
    }

    pub fn add(&mut self, set: &GoalSet) {
        for goal in set.iter() {
            self.increment(goal);
        }
    }

    /// Takes out a set that was added before.
    pub fn remove(&mut self, set: &GoalSet) {
        for (kind, number) in set.iter().map(Goal::kind_and_number) {
            self.0[kind][number] -= 1;
        }
    }

    /// Given a set that was added before, returns those of its goals that no other added set holds.
    pub fn unique_to(&self, set: &GoalSet) -> GoalSet {
        let is_unique = |goal: &Goal| {
            let (kind, number) = goal.kind_and_number();
            self.0[kind][number] == 1
        };
        set.iter().filter(is_unique).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::sys::rng::Rng;

    /// The highest number varies, so that the bit sets of two results differ in length.
    fn random_goals(rng: &mut Rng) -> BTreeSet<Goal> {
        let highest = 1 + rng.below(300);
        (0..rng.below(40)).map(|_| KINDS[rng.below(KINDS.len())](rng.below(highest))).collect()
    }

    fn changed(set: &GoalSet, change: impl Fn(&mut GoalSet)) -> BTreeSet<Goal> {
        let mut set = set.clone();
        change(&mut set);
        set.iter().collect()
    }

    #[test]
    fn a_goal_set_behaves_as_any_set_does() {
        let mut rng = Rng::new(1);
        for _ in 0..500 {
            let left = random_goals(&mut rng);
            let right = random_goals(&mut rng);
            let ours: GoalSet = left.iter().copied().collect();
            let theirs: GoalSet = right.iter().copied().collect();

            assert!(ours.iter().eq(left.iter().copied()));
            assert_eq!(ours.len(), left.len());
            assert_eq!(ours.is_subset(&theirs), left.is_subset(&right));
            assert_eq!(ours.difference_count(&theirs), (&left - &right).len());
            assert_eq!(changed(&ours, |set| set.union_with(&theirs)), &left | &right);
            assert_eq!(changed(&ours, |set| set.intersect_with(&theirs)), &left & &right);
            assert_eq!(changed(&ours, |set| set.difference_with(&theirs)), &left - &right);
            assert_eq!(
                ours.count_below(Goal::Line(100)),
                left.range(Goal::Line(0)..Goal::Line(100)).count()
            );

            let unique = GoalCounts::of([&ours, &theirs]).unique_to(&ours);
            assert!(unique.iter().eq(&left - &right));
        }
    }

    #[test]
    fn spare_room_does_not_make_sets_differ() {
        let mut roomy = GoalSet::with_capacity(500, 500);
        roomy.insert(Goal::Line(3));
        assert_eq!(roomy, GoalSet::from_iter([Goal::Line(3)]));
        assert_ne!(roomy, GoalSet::from_iter([Goal::Branch(3)]));
    }
}
