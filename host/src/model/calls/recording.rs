//! A test with every check that it could have, and the test that has a choice of those.
//!
//! All of them together would bury a reader, and would tie the test to the library's insides. So
//! each check has a [`Rank`]. A test has the required ones, and another only if that alone catches
//! a mutant.

use std::collections::HashSet;
use std::sync::Arc;

use super::case::TestCase;
use super::step::{Check, Expected, Probe, Step};

/// How well a check suits a test, with the best first. The *main call* is the one that the test is
/// about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A call's result, or an output that the main call wrote.
    Required,
    /// The number of the main call's calls of stubs, if those are few.
    Usual,
    /// An output that the main call left as it was, or one beyond the first few.
    Minor,
    /// The library's own state, as the main call changed it.
    Internal,
    /// An output of an earlier call.
    Earlier,
    /// The library's own state where the main call left it as it was, or one of very many calls
    /// of stubs. These say the most about how the library works, and the least about what it does.
    Incidental,
    /// That a call printed nothing.
    Silence,
}

#[derive(Clone)]
pub struct Recording {
    /// It has all the checks.
    pub case: TestCase,
    /// One for each check that expects something, and so has a line in the driver's report.
    pub ranks: Vec<Rank>,
    /// How many outputs have no check because they varied.
    pub varying: usize,
}

/// Where no mutants tell which of the library's own state matters, a test checks this much of it.
const USUAL_INTERNAL_CHECKS: usize = 6;

impl Recording {
    /// Says of each check whether the test must have it. If the main call has no required check,
    /// it gets its best other one.
    pub fn required(&self) -> Vec<bool> {
        let mut chosen: Vec<_> = self.ranks.iter().map(|&rank| rank == Rank::Required).collect();
        let main_call = self.case.main_call().unwrap_or(0);
        let before = self.case.steps[..main_call].iter().filter(|step| expecting(step).is_some());
        let of_main_call = before.count()..self.ranks.len();
        // A change to the library's state says more than something that stayed as it was.
        let order = |&index: &usize| match self.ranks[index] {
            Rank::Minor => Rank::Earlier,
            rank => rank,
        };
        if let Some(best) = of_main_call.min_by_key(order) {
            chosen[best] = true;
        }
        chosen
    }

    /// The checks of a test for which no mutants have been run.
    pub fn usual(&self) -> Vec<bool> {
        let mut chosen = self.required();
        let ranked =
            |wanted| (0..self.ranks.len()).filter(move |&index| self.ranks[index] == wanted);
        for index in ranked(Rank::Usual).chain(ranked(Rank::Internal).take(USUAL_INTERNAL_CHECKS)) {
            chosen[index] = true;
        }
        chosen
    }

    /// The required checks, and those that an earlier recording of the same calls had.
    pub fn like(&self, earlier: &TestCase) -> Vec<bool> {
        let wanted: HashSet<_> = probes_by_call(earlier).collect();
        // Format 1 has the calls of stubs in one check.
        let has_whole_log = |call: usize| wanted.contains(&(call, &Probe::StubCalls));
        let was_checked = |(call, probe): (usize, &Probe)| {
            let is_of_stubs = matches!(probe, Probe::StubCall(_) | Probe::StubCallCount);
            wanted.contains(&(call, probe)) || (is_of_stubs && has_whole_log(call))
        };
        let pairs = probes_by_call(&self.case).zip(self.required());
        pairs.map(|(probe, is_required)| is_required || was_checked(probe)).collect()
    }

    /// The test with the chosen checks.
    pub fn with_checks(&self, chosen: &[bool]) -> TestCase {
        let mut chosen = chosen.iter().rev();
        let mut reads_stub_log = false;
        let mut steps = Vec::new();
        for step in self.case.steps.iter().rev() {
            let stays = match &**step {
                Step::Check(Check { probe: Probe::StubCalls, expected: Expected::Anything }) => {
                    std::mem::take(&mut reads_stub_log)
                }
                _ => expecting(step).is_none() || chosen.next() == Some(&true),
            };
            // A check of some bytes says nothing beside the one after it, which has more of them.
            let next = steps.last().and_then(|next: &Arc<Step>| expecting(next));
            let is_implied = expecting(step).zip(next).is_some_and(|(own, next)| {
                own.probe == next.probe && matches!(own.expected, Expected::Bytes(_))
            });
            if stays && !is_implied {
                let probe = expecting(step).map(|check| &check.probe);
                reads_stub_log |= matches!(probe, Some(Probe::StubCall(_) | Probe::StubCallCount));
                steps.push(step.clone());
            }
        }
        steps.reverse();
        TestCase { steps, ..self.case.clone() }
    }
}

/// The check of a step, if it is one that expects something.
fn expecting(step: &Step) -> Option<&Check> {
    match step {
        Step::Check(check) if check.expected != Expected::Anything => Some(check),
        _ => None,
    }
}

/// What each such check looks at, after the number of calls that come before it.
fn probes_by_call(case: &TestCase) -> impl Iterator<Item = (usize, &Probe)> {
    let mut calls = 0;
    case.steps.iter().filter_map(move |step| {
        calls += usize::from(step.call().is_some());
        Some((calls, &expecting(step)?.probe))
    })
}
