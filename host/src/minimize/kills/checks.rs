//! Gives the tests of a C library the checks that their kills need.
//!
//! So far a test has counted as killing a mutant if any of its probes showed a difference. Each
//! kill is now tried on the checks that were recorded. If no test makes it with the checks that it
//! has anyway, one of them gets the best further check that does.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::checker::KillChecker;
use crate::exec::Request;
use crate::exec::budget::finished;
use crate::minimize::confirm::Confirmed;
use crate::minimize::cover::cover_without_kills;
use crate::model::calls::{Rank, Reading};
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::mutation::runner::Baseline;

/// A test gets at most this many checks beside its required ones.
const MOST_ADDED: usize = 8;

/// A test whose checks are being chosen.
struct Choosing {
    baseline: Baseline,
    /// What its checks find on the unchanged library.
    readings: Vec<Reading>,
    ranks: Vec<Rank>,
    chosen: Vec<bool>,
    added: usize,
}

/// The checks of one test that fail on a mutant. It is `None` if the test does not get to its end.
type Failing = Option<Vec<usize>>;

impl KillChecker<'_> {
    /// Sets each test's checks, and leaves among its goals only the kills that those make.
    pub fn choose_checks(&mut self, tests: &mut [Confirmed]) -> Result<()> {
        let mut choosing = self.start_choosing(tests)?;
        let failures = self.try_kills(tests, &choosing)?;

        // The mutants that the fewest checks catch go first, since those checks may catch others too.
        let mut in_order: Vec<_> = failures.iter().collect();
        in_order.sort_by_key(|(_, tried)| {
            tried.iter().map(|(_, failing)| failing.as_ref().map_or(0, Vec::len)).sum::<usize>()
        });
        for (_, tried) in in_order {
            if !tried.iter().any(|(test, failing)| choosing[*test].catches(failing)) {
                add_best_check(&mut choosing, tried);
            }
        }

        for (test, choice) in tests.iter_mut().zip(&choosing) {
            test.goals = test.goals.without_kills();
            test.set_checks(&choice.chosen);
        }
        for (&mutant, tried) in &failures {
            for (test, _) in tried.iter().filter(|(test, failing)| choosing[*test].catches(failing))
            {
                tests[*test].goals.insert(Goal::OutputKill(mutant));
            }
        }
        Ok(())
    }

    fn start_choosing(&mut self, tests: &[Confirmed]) -> Result<Vec<Choosing>> {
        let with_all_checks = |test: &Confirmed| Input {
            calls: test.recording.as_ref().map(|recording| recording.case.clone()),
            ..test.candidate.input.clone()
        };
        let inputs = tests.iter().map(with_all_checks).collect();
        let baselines = finished(self.runner.baselines(
            inputs,
            Request::for_readings(self.limits),
            &mut self.budget,
        ))?;
        let recordings = tests.iter().filter_map(|test| test.recording.as_ref());
        let choosing = recordings.zip(baselines).map(|(recording, baseline)| Choosing {
            readings: baseline.run.readings(),
            baseline,
            ranks: recording.ranks.clone(),
            chosen: recording.required(),
            added: 0,
        });
        Ok(choosing.collect())
    }

    /// For each mutant, the tests that it was run on, with the checks that failed. It meets one of
    /// its killers after another, until one catches it with its required checks.
    fn try_kills(
        &mut self,
        tests: &[Confirmed],
        choosing: &[Choosing],
    ) -> Result<BTreeMap<usize, Vec<(usize, Failing)>>> {
        // The tests that coverage needs come first, so that another may turn out not to be needed.
        let choices: Vec<_> = tests.iter().map(Confirmed::choice).collect();
        let covering = cover_without_kills(&choices, true);
        let mut last_first: Vec<_> = (0..tests.len()).collect();
        last_first
            .sort_by_key(|test| Reverse((choices[*test].tier, !covering.contains(test), *test)));
        let mut waiting = BTreeMap::<_, Vec<_>>::new();
        for test in last_first {
            for mutant in tests[test].goals.iter().filter_map(Goal::mutant) {
                waiting.entry(mutant).or_default().push(test);
            }
        }

        let mut failures = BTreeMap::<_, Vec<_>>::new();
        while !waiting.is_empty() {
            let next =
                waiting.iter_mut().filter_map(|(&mutant, tests)| Some((tests.pop()?, mutant)));
            let mut pairs: Vec<_> = next.collect();
            pairs.sort_unstable();
            for chunk in pairs.chunks(256) {
                let runs: Vec<_> = chunk
                    .iter()
                    .map(|&(test, mutant)| (&choosing[test].baseline, mutant))
                    .collect();
                let all = finished(self.runner.readings(&runs, self.limits, &mut self.budget))?;
                for (&(test, mutant), readings) in chunk.iter().zip(all) {
                    let failing = choosing[test].failing(readings);
                    if choosing[test].catches(&failing) {
                        waiting.remove(&mutant);
                    }
                    failures.entry(mutant).or_default().push((test, failing));
                }
            }
            waiting.retain(|_, tests| !tests.is_empty());
        }
        Ok(failures)
    }
}

impl Choosing {
    fn failing(&self, readings: Option<Vec<Reading>>) -> Failing {
        // A worker that cannot repeat what the fresh processes did shows nothing about a mutant.
        if self.readings.len() != self.ranks.len() {
            return Some(Vec::new());
        }
        let readings = readings.filter(|readings| readings.len() == self.readings.len())?;
        Some((0..readings.len()).filter(|&check| readings[check] != self.readings[check]).collect())
    }

    fn catches(&self, failing: &Failing) -> bool {
        failing.as_ref().is_none_or(|checks| checks.iter().any(|&check| self.chosen[check]))
    }
}

/// Of the checks that fail on a mutant, chooses the one with the best rank. Among equals, it goes
/// to the test that has been given the fewest.
fn add_best_check(choosing: &mut [Choosing], tried: &[(usize, Failing)]) {
    let mut options = Vec::new();
    for (test, failing) in tried.iter().filter(|(test, _)| choosing[*test].added < MOST_ADDED) {
        let Choosing { ranks, added, .. } = &choosing[*test];
        options.extend(failing.iter().flatten().map(|&check| (ranks[check], *added, *test, check)));
    }
    if let Some((_, _, test, check)) = options.into_iter().min() {
        choosing[test].chosen[check] = true;
        choosing[test].added += 1;
    }
}
