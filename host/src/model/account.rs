//! What becomes of each branch that no test takes, and of each condition. docs/formats.md describes
//! how the report stores these.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::coverage::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Open,
    /// A marker in the source excuses it.
    Excused,
    /// It is the failing side of an assertion.
    Assertion,
    Proved,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct UntakenBranch {
    #[serde(flatten)]
    pub place: Place,
    /// Its number among those of its line, from 0, as gcov lists them.
    pub branch: usize,
    pub status: Standing,
    pub reason: String,
}

/// The branches of each line that have one status, together. Open ones come first.
pub fn by_status_and_place(
    branches: &[UntakenBranch],
) -> BTreeMap<(Standing, &Place), Vec<&UntakenBranch>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for branch in branches {
        groups.entry((branch.status, &branch.place)).or_default().push(branch);
    }
    groups
}

/// The reasons of some branches of a line. Neighbours that share one give it once.
pub fn reasons_of<'a>(branches: &[&'a UntakenBranch]) -> Vec<&'a str> {
    let mut reasons: Vec<_> = branches.iter().map(|branch| branch.reason.as_str()).collect();
    reasons.dedup();
    reasons
}

/// How many untaken branches have each standing.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub branches_proved: usize,
    pub branches_of_assertions: usize,
    pub branches_excused: usize,
    pub branches_open: usize,
}

impl Tally {
    pub fn of(branches: &[UntakenBranch]) -> Self {
        let count = |status| branches.iter().filter(|branch| branch.status == status).count();
        Self {
            branches_proved: count(Standing::Proved),
            branches_of_assertions: count(Standing::Assertion),
            branches_excused: count(Standing::Excused),
            branches_open: count(Standing::Open),
        }
    }
}

/// A marker that excuses what a test does take.
#[derive(Clone, Serialize, Deserialize)]
pub struct StaleExcuse {
    #[serde(flatten)]
    pub place: Place,
    pub marker: String,
}

/// A decision's truth table, and what is known about each of its conditions.
#[derive(Clone, Serialize, Deserialize)]
pub struct DecisionAccount {
    #[serde(flatten)]
    pub place: Place,
    pub function: String,
    pub text: String,
    pub conditions: Vec<ConditionAccount>,
    pub vectors: Vec<VectorAccount>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ConditionAccount {
    pub text: String,
    #[serde(flatten)]
    pub status: ConditionStatus,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum ConditionStatus {
    /// The condition is false in the first of each two.
    Shown {
        vectors: [String; 2],
        tests: [String; 2],
    },
    /// It can have no pair.
    Proved {
        reason: String,
    },
    Open {
        reason: String,
    },
    Constant,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct VectorAccount {
    /// `T`, `F` or `-` for each condition.
    pub values: String,
    pub outcome: bool,
    /// The first few tests that have it.
    pub tests: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub infeasible: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct ConditionTally {
    pub conditions: usize,
    pub conditions_shown: usize,
    pub conditions_proved: usize,
}

impl ConditionTally {
    pub fn of(decisions: &[DecisionAccount]) -> Self {
        let mut tally = Self::default();
        for ConditionAccount { status, .. } in decisions.iter().flat_map(|each| &each.conditions) {
            tally.conditions += usize::from(!matches!(status, ConditionStatus::Constant));
            tally.conditions_shown += usize::from(matches!(status, ConditionStatus::Shown { .. }));
            tally.conditions_proved +=
                usize::from(matches!(status, ConditionStatus::Proved { .. }));
        }
        tally
    }

    pub fn open(self) -> usize {
        self.conditions - self.conditions_shown - self.conditions_proved
    }
}
