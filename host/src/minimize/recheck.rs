//! Runs the tests of a stored suite on today's code, and gives them new expectations.

use anyhow::Result;

use super::confirm::expect_anew;
use crate::exec::binding::{Misfit, bind_each};
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::{Build, Subject};
use crate::model::suite::Test;
use crate::sys::process::parallel_map_with;

pub enum Verdict {
    Passes,
    /// The test ran, and did this.
    Fails(Box<Observation>),
    /// Something that the test names is gone. If it can run all the same, its other checks hold.
    Outdated(Misfit),
}

impl Verdict {
    pub fn can_run(&self) -> bool {
        !matches!(self, Self::Outdated(Misfit { can_run: false, .. }))
    }
}

/// Binds the tests to the build, and runs those that can run.
pub fn recheck(build: &dyn Build, tests: &mut [Test]) -> Result<Vec<Verdict>> {
    let program = build.plain_program();
    let misfits = bind_each(build, tests);
    let tests: Vec<_> = tests.iter().zip(misfits).collect();
    parallel_map_with(
        &mut Replayer::one_for_each_core(build)?,
        &tests,
        |replayer, (test, misfit)| {
            if misfit.as_ref().is_none_or(|misfit| misfit.can_run) {
                let seen = replayer.run(&program, &test.input, 0)?;
                if !seen.meets(&test.expect) {
                    return Ok(Verdict::Fails(Box::new(seen)));
                }
            }
            Ok(misfit.clone().map_or(Verdict::Passes, Verdict::Outdated))
        },
    )
}

/// The tests that can run, by their `verdicts`.
pub fn runnable<'a>(tests: &'a [Test], verdicts: &[Verdict]) -> impl Iterator<Item = &'a Test> {
    tests.iter().zip(verdicts).filter(|(_, verdict)| verdict.can_run()).map(|(test, _)| test)
}

/// For each test that does not pass as it is, the same test expecting what it does now. There is
/// none for a test that cannot run, or that can no longer be a test because it crashes or the like.
pub fn updated(
    subject: &Subject,
    tests: &[Test],
    verdicts: &[Verdict],
) -> Result<Vec<Option<Test>>> {
    let needs_update =
        |&index: &usize| verdicts[index].can_run() && !matches!(verdicts[index], Verdict::Passes);
    let stale: Vec<_> = (0..tests.len()).filter(needs_update).collect();
    let observed = expect_anew(subject, &Vec::from_iter(stale.iter().map(|&index| &tests[index])))?;

    let mut updated = vec![None; tests.len()];
    for (index, observed) in stale.into_iter().zip(observed) {
        let Some((input, expect)) = observed else { continue };
        let mut test = tests[index].clone();
        if test.take_expectations(input, expect) {
            updated[index] = Some(test);
        }
    }
    Ok(updated)
}
