//! The truth table of each decision, and the pair of each condition.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::account::{ConditionAccount, ConditionStatus, DecisionAccount, VectorAccount};
use crate::model::decision::Decision;
use crate::model::goal::{Goal, GoalSet};
use crate::model::suite::Test;

const TESTS_NAMED: usize = 4;
const VECTORS_NAMED: usize = 4;
/// A larger table shows only the vectors that a test has.
const LARGEST_WHOLE_TABLE: usize = 64;

/// `vectors` has those of each test, and `proofs` those that no run can have.
pub fn account_for_conditions<'a>(
    decisions: impl Iterator<Item = &'a Decision>,
    (tests, vectors): (&[&Test], &[GoalSet]),
    proofs: &BTreeMap<Goal, String>,
) -> Vec<DecisionAccount> {
    let mut takers = BTreeMap::<_, Vec<_>>::new();
    for (test, goals) in tests.iter().zip(vectors) {
        for goal in goals.iter() {
            let names = takers.entry(goal).or_default();
            if names.len() < TESTS_NAMED {
                names.push(test.name.clone());
            }
        }
    }
    // A white-box test can have a vector that no caller could bring about.
    let is_infeasible = |goal| proofs.contains_key(&goal) && !takers.contains_key(&goal);
    decisions.map(|decision| account(decision, &takers, &is_infeasible)).collect()
}

fn account(
    decision: &Decision,
    takers: &BTreeMap<Goal, Vec<String>>,
    is_infeasible: &dyn Fn(Goal) -> bool,
) -> DecisionAccount {
    let shown = decision.pairs(|goal| takers.contains_key(&goal));
    let conceivable = decision.pairs(|_| true);
    let mut conditions = Vec::new();
    for (index, condition) in decision.conditions.iter().enumerate() {
        let is_possible =
            |pair: &&[usize; 2]| !pair.iter().any(|&each| is_infeasible(decision.goal(each)));
        let missing = |pair: &[usize; 2]| {
            pair.iter()
                .copied()
                .filter(|&each| !takers.contains_key(&decision.goal(each)))
                .collect::<Vec<_>>()
        };
        let nearest =
            conceivable[index].iter().filter(is_possible).map(missing).min_by_key(Vec::len);
        let status = match (shown[index].first(), nearest) {
            _ if condition.is_constant => ConditionStatus::Constant,
            _ if decision.vectors.is_empty() => ConditionStatus::Open { reason: too_large() },
            (Some(pair), _) => ConditionStatus::Shown {
                vectors: pair.map(|vector| decision.spell(vector)),
                tests: pair.map(|vector| takers[&decision.goal(vector)][0].clone()),
            },
            (None, Some(missing)) => ConditionStatus::Open {
                reason: format!("a pair needs a test with {}", listed(decision, &missing, "and")),
            },
            (None, None) => {
                let vectors = conceivable[index].iter().flatten().copied();
                let infeasible: BTreeSet<_> =
                    vectors.filter(|&each| is_infeasible(decision.goal(each))).collect();
                let list = listed(decision, &Vec::from_iter(infeasible), "or");
                ConditionStatus::Proved {
                    reason: format!("each pair needs {list}, which no run can have"),
                }
            }
        };
        conditions.push(ConditionAccount { text: condition.text.clone(), status });
    }

    let row = |vector: usize| VectorAccount {
        values: decision.spell(vector),
        outcome: decision.vectors[vector].outcome,
        tests: takers.get(&decision.goal(vector)).cloned().unwrap_or_default(),
        infeasible: is_infeasible(decision.goal(vector)),
    };
    let mut vectors: Vec<_> = (0..decision.vectors.len()).map(row).collect();
    if vectors.len() > LARGEST_WHOLE_TABLE {
        vectors.retain(|row| !row.tests.is_empty());
    }
    DecisionAccount {
        place: decision.place.clone(),
        function: decision.function.clone(),
        text: decision.text.clone(),
        conditions,
        vectors,
    }
}

fn too_large() -> String {
    format!(
        "it is not measured, since its decision has more than {} conditions or {} vectors",
        Decision::MOST_CONDITIONS,
        Decision::MOST_VECTORS
    )
}

fn listed(decision: &Decision, vectors: &[usize], conjunction: &str) -> String {
    let mut parts: Vec<_> = vectors
        .iter()
        .take(VECTORS_NAMED)
        .map(|&each| format!("`{}`", decision.spell(each)))
        .collect();
    if vectors.len() > VECTORS_NAMED {
        parts.push(format!("one of {} more", vectors.len() - VECTORS_NAMED));
    }
    parts.join(&format!(" {conjunction} "))
}
