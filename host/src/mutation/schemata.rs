//! The fast way to judge mutants: each test runs in a worker that holds thousands of them, once for
//! each mutant that it reaches and that is still alive.

use std::collections::BTreeMap;

use anyhow::Result;

use super::one_by_one::Question;
use super::result::{MutantResult, most_output};
use super::runner::{Baseline, Checks, Effect, MutantRunner};
use crate::exec::budget::{Budget, finished};
use crate::exec::fit::fit_stored;
use crate::exec::{Executor, Request, hash_results};
use crate::frontend::Subject;
use crate::model::run::{End, Limits, Run};
use crate::model::suite::{Exit, Test};

pub struct Judged {
    /// One for each mutant.
    pub results: Vec<MutantResult>,
    /// The mutants that only a build of their own can settle.
    pub undecided: BTreeMap<usize, Question>,
}

/// With `only_reach`, it runs no mutant, and only finds out which of them the tests reach.
pub fn judge(
    runner: &mut MutantRunner,
    subject: &Subject,
    tests: &[Test],
    only_reach: bool,
) -> Result<Judged> {
    let mut executor = Executor::of(subject, 1)?;
    let mut inputs = Vec::new();
    for test in tests {
        inputs.push(fit_stored(&test.input, &mut executor)?);
    }
    // If a test needs little memory, a mutant that allocates without end can be stopped early.
    let mut budget = Budget::outside_the_search();
    let little_memory = Request::plain(Limits { heap: Limits::QUICK.heap, ..Limits::FULL });
    let in_little_memory = finished(runner.run(&inputs, little_memory, &mut budget))?;
    let baselines = finished(runner.baselines(inputs, Request::plain(Limits::FULL), &mut budget))?;

    let results = vec![MutantResult::default(); runner.mutants().list().len()];
    let mut judged = Judged { results, undecided: BTreeMap::new() };
    for (index, (test, mut baseline)) in tests.iter().zip(baselines).enumerate() {
        baseline.checks =
            Checks { status: !test.expect.any_status, output: test.expect.stdout.is_some() };
        for &mutant in baseline.reached.iter().chain(&baseline.labels_reached) {
            judged.results[mutant].is_reached = true;
        }
        let is_repeated = meets(&baseline.run, test);
        // If a library's test gets to its end, mostly an address has made one value differ. The worker
        // still shows what it reaches, which saves a build of every other survivor.
        let ran_its_calls = test.input.bound.is_some() && baseline.run.end == End::Exit(0);
        if !is_repeated && ran_its_calls {
            for &mutant in &baseline.reached {
                judged.ask_for_output(mutant, index);
            }
        } else if !is_repeated {
            judged.leave_to_processes(runner);
        } else if !only_reach {
            let needs_little = in_little_memory[index].end == baseline.run.end;
            let limits = if needs_little { Limits::QUICK } else { Limits::FULL };
            let limits = Limits { output: most_output(test), ..limits };
            judged.run_living_mutants(runner, index, test, &baseline, limits)?;
        }
    }
    judged.undecided.retain(|&mutant, _| judged.results[mutant].by_output.is_none());
    Ok(judged)
}

impl Judged {
    /// Leaves it to a build of the mutant's own whether the test with this index kills it.
    fn ask_for_output(&mut self, mutant: usize, test: usize) {
        let question = self.undecided.entry(mutant).or_insert(Question::Output(Vec::new()));
        if let Question::Output(tests) = question {
            tests.push(test);
        }
    }

    /// For a test that fails in a worker even with no mutant on. The worker then behaves unlike a
    /// real process, and shows nothing.
    fn leave_to_processes(&mut self, runner: &MutantRunner) {
        for mutant in runner.runnable() {
            self.undecided.insert(mutant, Question::OutputAndPath);
        }
    }

    fn run_living_mutants(
        &mut self,
        runner: &mut MutantRunner,
        index: usize,
        test: &Test,
        baseline: &Baseline,
        limits: Limits,
    ) -> Result<()> {
        let living = baseline.reached.iter().filter(|&&mutant| !self.results[mutant].is_settled());
        let pairs: Vec<_> = living.map(|&mutant| (baseline, mutant)).collect();
        let differences =
            finished(runner.compare(&pairs, limits, &mut Budget::outside_the_search()))?;
        for ((_, mutant), difference) in pairs.into_iter().zip(differences) {
            let mut effect = difference.effect;
            if difference.is_uncertain && effect != Effect::TimedOut {
                effect = Effect::None;
                self.ask_for_output(mutant, index);
            }
            self.results[mutant].record(index, test, effect, difference.in_path);
        }
        Ok(())
    }
}

fn meets(run: &Run, Test { input, expect, .. }: &Test) -> bool {
    let ends_as_expected = match (expect.exit, run.end) {
        (Exit::Status(expected), End::Exit(status)) => expect.any_status || status == expected,
        (Exit::Abort, End::Abort) => true,
        _ => false,
    };
    let unchanged = input
        .files
        .iter()
        .filter(|(name, _)| !expect.files.is_empty() && !expect.files.contains_key(*name));
    let files = expect.files.iter().chain(unchanged);
    ends_as_expected
        && expect
            .stdout
            .as_ref()
            .is_none_or(|stdout| hash_results(&stdout.0, files) == run.output_hash)
}
