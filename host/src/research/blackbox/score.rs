//! How good one suite is on the implementation.

use std::collections::BTreeSet;

use super::runner::{Outcome, Verdict};

const FIRST_TESTS: usize = 5;

pub struct Score {
    pub tests: usize,
    passed: usize,
    /// The number of lines that its first five tests cover, and that all do.
    pub first_lines: usize,
    pub lines: usize,
}

impl Score {
    pub fn of<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> Self {
        let lines = |tests| {
            BTreeSet::from_iter(outcomes.clone().take(tests).flat_map(|outcome| &outcome.lines))
                .len()
        };
        Self {
            tests: outcomes.clone().count(),
            passed: outcomes.clone().filter(|outcome| outcome.verdict == Verdict::Passed).count(),
            first_lines: lines(FIRST_TESTS),
            lines: lines(usize::MAX),
        }
    }

    /// It is 0 for an empty suite.
    pub fn passing_share(&self) -> f64 {
        self.passed as f64 / self.tests.max(1) as f64
    }
}
