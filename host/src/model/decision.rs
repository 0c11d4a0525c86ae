//! Decisions and their conditions, for MC/DC (modified condition/decision coverage).
//!
//! A *decision* is an expression that joins two or more *conditions* by `&&` and `||`. Each time it
//! is evaluated gives a *vector*: the value of each condition that was not skipped, and the outcome.
//! A condition is *shown* to matter by a *pair* of vectors in which it and the outcome differ, and
//! no other condition that both evaluate does. For `a && b`, the vectors `F-` and `TT` show `a`.

use std::ops::Range;

use super::coverage::Place;
use super::goal::{Goal, GoalSet};

#[derive(Clone)]
pub struct Decision {
    pub place: Place,
    pub function: String,
    pub text: String,
    /// In the order in which they are evaluated.
    pub conditions: Vec<Condition>,
    /// Every way to evaluate it. It is empty if there are too many.
    pub vectors: Vec<Vector>,
    /// The number in [`Goal::Vector`] of its first vector.
    pub first_vector: usize,
}

#[derive(Clone)]
pub struct Condition {
    pub text: String,
    /// A constant can have no pair, and no figure counts it.
    pub is_constant: bool,
    /// What follows if it is false, and what if it is true.
    pub next: [Next; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Condition(usize),
    Outcome(bool),
}

#[derive(Clone, Copy)]
pub struct Vector {
    /// A bit for each condition.
    evaluated: u64,
    values: u64,
    pub outcome: bool,
}

impl Vector {
    /// `None` if the condition is skipped.
    pub fn value(self, condition: usize) -> Option<bool> {
        (self.evaluated >> condition & 1 == 1).then_some(self.values >> condition & 1 == 1)
    }

    /// The condition that these two vectors are a pair for, if they are one.
    fn shows(self, other: Self) -> Option<usize> {
        let differing = (self.values ^ other.values) & self.evaluated & other.evaluated;
        let is_pair = self.outcome != other.outcome && differing.is_power_of_two();
        is_pair.then(|| differing.trailing_zeros() as usize)
    }
}

/// For each condition, the number of ways to finish the evaluation once it is false.
///
/// Adding up these for the conditions that are true gives each vector a number of its own.
pub fn ways_if_false(conditions: &[Condition]) -> Vec<usize> {
    let mut ways = vec![[0usize; 2]; conditions.len()];
    for (index, condition) in conditions.iter().enumerate().rev() {
        ways[index] = condition.next.map(|next| match next {
            Next::Condition(later) => ways[later][0].saturating_add(ways[later][1]),
            Next::Outcome(_) => 1,
        });
    }
    ways.into_iter().map(|[if_false, _]| if_false).collect()
}

impl Decision {
    pub const MOST_CONDITIONS: usize = 64;
    pub const MOST_VECTORS: usize = 1024;

    /// All vectors in the order of their numbers, or none if they pass a limit.
    pub fn vectors_of(conditions: &[Condition]) -> Vec<Vector> {
        let mut vectors = Vec::new();
        let mut pending = vec![(Next::Condition(0), 0, 0)];
        while let Some((next, evaluated, values)) = pending.pop() {
            if conditions.len() > Self::MOST_CONDITIONS || vectors.len() == Self::MOST_VECTORS {
                return Vec::new();
            }
            match next {
                Next::Outcome(outcome) => vectors.push(Vector { evaluated, values, outcome }),
                Next::Condition(index) => {
                    let [if_false, if_true] = conditions[index].next;
                    let bit = 1u64 << index;
                    pending.push((if_true, evaluated | bit, values | bit));
                    pending.push((if_false, evaluated | bit, values));
                }
            }
        }
        vectors
    }

    pub fn goal(&self, vector: usize) -> Goal {
        Goal::Vector(self.first_vector + vector)
    }

    pub fn vector_numbers(&self) -> Range<usize> {
        self.first_vector..self.first_vector + self.vectors.len()
    }

    /// The indices of the conditions that the figures count.
    pub fn counted(&self) -> impl Iterator<Item = usize> {
        (0..self.conditions.len()).filter(|&index| !self.conditions[index].is_constant)
    }

    /// For each condition, its pairs among the vectors whose goals `is_available` accepts. A pair
    /// holds the indices of two vectors, and the condition is false in the first.
    pub fn pairs(&self, is_available: impl Fn(Goal) -> bool) -> Vec<Vec<[usize; 2]>> {
        let mut available: Vec<_> = (0..self.vectors.len()).collect();
        available.retain(|&vector| is_available(self.goal(vector)));
        let mut pairs = vec![Vec::new(); self.conditions.len()];
        for (at, &first) in available.iter().enumerate() {
            for &second in &available[at + 1..] {
                if let Some(condition) = self.vectors[first].shows(self.vectors[second]) {
                    pairs[condition].push([first, second]);
                }
            }
        }
        pairs
    }

    /// The counted conditions that have no pair among these goals.
    pub fn unshown(&self, reached: &GoalSet) -> Vec<usize> {
        let pairs = self.pairs(|goal| reached.contains(goal));
        self.counted().filter(|&condition| pairs[condition].is_empty()).collect()
    }

    /// A vector as a letter for each condition, such as `TF-`.
    pub fn spell(&self, vector: usize) -> String {
        let letter = |condition| match self.vectors[vector].value(condition) {
            Some(true) => 'T',
            Some(false) => 'F',
            None => '-',
        };
        (0..self.conditions.len()).map(letter).collect()
    }
}

/// The vectors that have not been reached, and that could give a pair to a condition without one.
/// None of the `ruled_out` ones can be part of a pair.
pub fn missing_vectors<'a>(
    decisions: impl Iterator<Item = &'a Decision>,
    reached: &GoalSet,
    ruled_out: &GoalSet,
) -> GoalSet {
    let mut missing = GoalSet::default();
    for decision in decisions {
        let unshown = decision.unshown(reached);
        if !unshown.is_empty() {
            let pairs = decision.pairs(|goal| !ruled_out.contains(goal));
            let vectors = unshown.into_iter().flat_map(|condition| pairs[condition].concat());
            missing.extend(vectors.map(|vector| decision.goal(vector)));
        }
    }
    missing.difference_with(reached);
    missing
}

#[cfg(test)]
mod tests {
    use super::Next::{Condition as Then, Outcome};
    use super::*;

    /// `(a || b) && c`
    fn example() -> Decision {
        let conditions =
            [[Then(1), Then(2)], [Outcome(false), Then(2)], [Outcome(false), Outcome(true)]]
                .map(|next| Condition { text: String::new(), is_constant: false, next });
        Decision {
            place: Place { file: String::new(), line: 1 },
            function: String::new(),
            text: String::new(),
            vectors: Decision::vectors_of(&conditions),
            conditions: conditions.into(),
            first_vector: 10,
        }
    }

    fn reached(decision: &Decision, spelled: &[&str]) -> GoalSet {
        let vectors = 0..decision.vectors.len();
        let chosen = vectors.filter(|&vector| spelled.contains(&&*decision.spell(vector)));
        chosen.map(|vector| decision.goal(vector)).collect()
    }

    #[test]
    fn the_true_conditions_of_a_vector_add_up_to_its_number() {
        let decision = example();
        let ways = ways_if_false(&decision.conditions);
        assert_eq!(decision.vectors.len(), 5);
        for (number, vector) in decision.vectors.iter().enumerate() {
            let added = (0..3).filter(|&condition| vector.value(condition) == Some(true));
            assert_eq!(added.map(|condition| ways[condition]).sum::<usize>(), number);
        }
    }

    #[test]
    fn a_masked_condition_does_not_make_a_pair() {
        let decision = example();
        // These take every branch. `FTF` and `T-T` differ in both `a` and `c`.
        let taken = reached(&decision, &["T-T", "FTF", "FF-"]);
        assert_eq!(decision.unshown(&taken), [1, 2]);
        let missing = missing_vectors([&decision].into_iter(), &taken, &GoalSet::default());
        assert_eq!(missing, reached(&decision, &["FTT", "T-F"]));
    }
}
