//! Judges a suite by the mutants that it kills.

use anyhow::Result;
use serde::Serialize;

use super::one_by_one::{self, Question};
use super::report::Report;
use super::runner::MutantRunner;
use super::{equivalence, interpreted, schemata};
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::mutants::{Fit, MutantChoice};
use crate::model::suite::Test;
use crate::sys::error::bad_input;
use crate::sys::process::{cores, parallel_map_with};
use crate::sys::text::visible;

#[derive(Clone, Serialize)]
pub struct AnalysisOptions {
    pub mutants: MutantChoice,
    /// Build and run each mutant on its own. That is slow, and serves to check the schemata.
    pub one_by_one: bool,
    /// Look for survivors that have the same optimised code as the original.
    pub equivalents: bool,
}

/// Most mutants are judged in schemata. Those that fit none, or on which a worker cannot be
/// trusted, are then built alone. `on_progress` is told how many of those are done, and of how many.
pub fn analyse(
    subject: &Subject,
    tests: &[Test],
    options: &AnalysisOptions,
    on_progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report> {
    refuse_failing_suite(subject, tests)?;
    if let Some(mutants) = subject.build.interpreted_mutants(&options.mutants)? {
        if options.equivalents {
            return Err(bad_input!(
                "--equivalents needs an optimising compiler, and Python has none. Leave it out"
            ));
        }
        let results =
            interpreted::judge(subject, &mutants, tests, options.one_by_one, on_progress)?;
        return Ok(Report::new(&mutants, tests, &results, false, 0));
    }
    let mut runner = MutantRunner::new(subject, &options.mutants, cores())?;
    let schemata::Judged { mut results, mut undecided } =
        schemata::judge(&mut runner, subject, tests, options.one_by_one)?;

    let mutants = runner.mutants();
    for (mutant, result) in results.iter_mut().enumerate() {
        let fit = mutants.fit(mutant);
        result.does_not_compile = fit == Fit::DoesNotCompile;
        // Outside a schema nothing tells whether a mutant was reached, so it is assumed to be.
        result.is_reached |= fit == Fit::Alone;
        if fit == Fit::Alone || options.one_by_one {
            undecided.insert(mutant, Question::OutputAndPath);
        }
    }

    let undecided = Vec::from_iter(undecided);
    let answers = one_by_one::judge(&*subject.build, mutants, &undecided, tests, on_progress)?;
    for (&(mutant, ref question), mut answer) in undecided.iter().zip(answers) {
        answer.is_reached |= results[mutant].is_reached;
        if *question != Question::OutputAndPath {
            answer.by_path = results[mutant].by_path;
        }
        results[mutant] = answer;
    }

    if options.equivalents {
        equivalence::mark(mutants, &mut results)?;
    }
    Ok(Report::new(mutants, tests, &results, options.equivalents, undecided.len()))
}

/// A suite that fails on the unchanged program would seem to kill every mutant.
fn refuse_failing_suite(subject: &Subject, tests: &[Test]) -> Result<()> {
    let passes = parallel_map_with(
        &mut Replayer::one_for_each_core(&*subject.build)?,
        tests,
        |replayer, test| Ok(replayer.run(&subject.plain, &test.input, 0)?.meets(&test.expect)),
    )?;
    let Some(first) = passes.iter().position(|passes| !passes) else { return Ok(()) };
    Err(bad_input!(
        "the suite fails on the program as it is: {} of {} tests, first {}. See `covhound check`, \
         and mend the program or run `covhound gen` again",
        passes.iter().filter(|passes| !**passes).count(),
        tests.len(),
        visible(&tests[first].name)
    ))
}
