//! Chooses one pair of vectors for each condition. Only those are goals of the suite, since MC/DC
//! needs far fewer vectors than a search finds.

use std::collections::HashMap;

use super::candidate::Candidate;
use crate::frontend::Subject;
use crate::model::goal::{Goal, GoalSet};

/// Takes the other vectors out of the candidates' goals. `kept` has those of the tests that stay in
/// the suite in any case.
pub fn keep_one_pair_each(subject: &Subject, candidates: &mut [Candidate], kept: &GoalSet) {
    let mut best_tier = HashMap::new();
    for candidate in candidates.iter() {
        for vector in candidate.goals.vectors().iter() {
            let tier = best_tier.entry(vector).or_insert(u8::MAX);
            *tier = candidate.tier().min(*tier);
        }
    }
    let mut unwanted: GoalSet = best_tier.keys().copied().collect();
    best_tier.extend(kept.iter().map(|vector| (vector, 0)));

    let mut chosen = kept.clone();
    for decision in subject.wanted_decisions() {
        let pairs = decision.pairs(|vector| best_tier.contains_key(&vector));
        // A condition with few pairs goes first, so that the others can share its vectors.
        let mut conditions: Vec<_> = decision.counted().collect();
        conditions.sort_by_key(|&condition| pairs[condition].len());
        for condition in conditions {
            let cost = |pair: &[Goal; 2]| {
                let new = pair.iter().filter(|&&vector| !chosen.contains(vector)).count();
                (pair.map(|vector| best_tier[&vector]).into_iter().max(), new)
            };
            let goals =
                pairs[condition].iter().map(|pair| pair.map(|vector| decision.goal(vector)));
            if let Some(cheapest) = goals.min_by_key(cost) {
                chosen.extend(cheapest);
            }
        }
    }
    chosen.difference_with(kept);
    unwanted.difference_with(&chosen);
    for candidate in candidates {
        candidate.goals.difference_with(&unwanted);
    }
}
