//! The part of a subject that new tests are wanted for, if that is not all of it.
//!
//! The search still runs through the rest, since the way to a wanted branch leads through others.
//! But it aims at the wanted goals, and only those can earn an input a place in the suite.

use std::collections::BTreeSet;

use super::flow::Flow;
use crate::model::coverage::Place;
use crate::model::goal::GoalSet;

pub struct Focus {
    /// The wanted lines and branches, as the judge's flow graph numbers them.
    pub judged: GoalSet,
    /// The same, as the search's worker numbers them. See [`translate`].
    pub searched: GoalSet,
    /// The lines whose mutants are wanted.
    pub mutated: BTreeSet<Place>,
    /// The functions in which any of those lie.
    pub functions: BTreeSet<String>,
    /// The functions whose coverage is reported, or `None` if that of all is.
    pub counted: Option<BTreeSet<String>>,
}

/// The goals of one build that stand for `goals` of another. A worker has checks for undefined
/// behaviour, which give some lines more branches. If any branch of such a line is wanted, all are.
pub fn translate(goals: &GoalSet, from: &Flow, to: &Flow) -> GoalSet {
    let mut translated = GoalSet::default();
    for by_place in [Flow::lines_by_place, Flow::branches_by_place] {
        let theirs = by_place(from);
        for (place, ours) in by_place(to) {
            let theirs = theirs.get(place).map_or(&[][..], Vec::as_slice);
            if theirs.len() == ours.len() {
                let pairs = ours.into_iter().zip(theirs);
                translated
                    .extend(pairs.filter(|(_, their)| goals.contains(**their)).map(|(our, _)| our));
            } else if theirs.iter().any(|&goal| goals.contains(goal)) {
                translated.extend(ours);
            }
        }
    }
    translated
}
