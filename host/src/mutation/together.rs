//! The fast way: each test meets, in a schema, the mutants that it reaches and that are still alive.

use std::collections::BTreeMap;

use anyhow::Result;

use super::alone::Need;
use super::runner::{Checks, Effect, MutantRunner, Original};
use super::{Verdict, most_output};
use crate::exec::budget::{Budget, finished};
use crate::exec::fit::{ImportedTest, fit_input};
use crate::exec::{Executor, Request, hash_output};
use crate::frontend::Subject;
use crate::model::run::{End, Limits};
use crate::model::suite::{Exit, Test};

/// Also gives the mutants whose verdicts only a build of their own can settle.
pub fn judge(
    runner: &mut MutantRunner,
    subject: &Subject,
    tests: &[Test],
    only_reach: bool,
) -> Result<(Vec<Verdict>, BTreeMap<usize, Need>)> {
    let (mut executor, budget) = (Executor::of(subject, 1)?, &mut Budget::outside_the_search());
    let fit = |test: &Test| {
        fit_input(&ImportedTest::Typed(test.input.clone()), subject.channels, &mut executor)
    };
    let inputs: Vec<_> = tests.iter().map(fit).collect::<Result<_>>()?;
    let in_little_memory = Request::plain(Limits { heap: Limits::QUICK.heap, ..Limits::FULL });
    let cramped = finished(runner.run(&inputs, in_little_memory, budget))?;
    let originals = finished(runner.originals(inputs, Request::plain(Limits::FULL), budget))?;

    let (mut verdicts, mut undecided) =
        (vec![Verdict::default(); runner.plan.mutants.len()], BTreeMap::new());
    for (index, (test, mut original)) in tests.iter().zip(originals).enumerate() {
        original.checks =
            Checks { status: !test.expect.any_status, output: test.expect.stdout.is_some() };
        original.reached.iter().for_each(|&mutant| verdicts[mutant].is_reached = true);
        if !passes(&original, test) {
            // A worker is no stand-in for a process on this test, and unless that is due to checks that vary,
            // not even in what it reaches.
            let may_reach =
                |mutant| test.expect.unchecked.is_empty() || original.reached.contains(&mutant);
            undecided.extend(
                (0..verdicts.len())
                    .filter(|&mutant| runner.holds(mutant) && may_reach(mutant))
                    .map(|mutant| (mutant, Need::Everything)),
            );
            continue;
        }
        let room =
            if cramped[index].end == original.run.end { Limits::QUICK } else { Limits::FULL };
        let limits = Limits { output: most_output(test), ..room };
        let alive = original
            .reached
            .iter()
            .filter(|&&mutant| !only_reach && !verdicts[mutant].is_settled());
        let pairs: Vec<_> = alive.map(|&mutant| (&original, mutant)).collect();
        for (&(_, mutant), difference) in
            pairs.iter().zip(finished(runner.compare(&pairs, limits, budget))?)
        {
            let is_uncertain = difference.is_uncertain && difference.effect != Effect::TimedOut;
            let effect = if is_uncertain { Effect::None } else { difference.effect };
            verdicts[mutant].note(index, test, effect, difference.in_path);
            if is_uncertain {
                undecided.entry(mutant).or_insert(Need::Output);
            }
        }
    }
    undecided.retain(|&mutant, _| verdicts[mutant].by_output.is_none());
    Ok((verdicts, undecided))
}

fn passes(Original { run, .. }: &Original, Test { expect, .. }: &Test) -> bool {
    let ends_well = match (expect.exit, run.end) {
        (Exit::Status(expected), End::Exit(status)) => expect.any_status || status == expected,
        (exit, end) => exit == Exit::Abort && end == End::Abort,
    };
    ends_well
        && expect.stdout.as_ref().is_none_or(|stdout| hash_output(&stdout.0) == run.output_hash)
}
