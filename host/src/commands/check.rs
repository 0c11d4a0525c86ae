//! `covhound check`: replays a suite on a plain build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::exec::binding::bind_each;
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::{self, Build, Subject, Tools};
use crate::model::coverage::Coverage;
use crate::model::suite::{self, Suite, Test};
use crate::output::folder::{Purpose, claim};
use crate::output::stored::StoredSuite;
use crate::sys::json;
use crate::sys::process::parallel_map_with;
use crate::{minimize, mutation};

pub struct CheckOptions {
    pub folder: PathBuf,
    /// Sources to build in the place of the suite's own.
    pub program: Vec<String>,
    pub tools: Tools,
    /// Whether to make failing tests expect what they do now.
    pub update: bool,
    pub measures_coverage: bool,
}

pub enum Failure {
    /// The test ran, and did this.
    Differs(Observation),
    /// The test could not be run for this reason, such as that a function which it calls is gone.
    DoesNotFit(String),
}

pub struct Checked {
    /// The tests in their order, each with its failure if it has one.
    pub results: Vec<(Test, Option<Failure>)>,
    pub updated: usize,
    pub coverage: Option<Coverage>,
    pub notes: Vec<String>,
}

impl Checked {
    pub fn failures(&self) -> impl Iterator<Item = (&Test, &Failure)> {
        self.results.iter().filter_map(|(test, failure)| Some((test, failure.as_ref()?)))
    }
}

pub fn run(options: CheckOptions) -> Result<Checked> {
    let StoredSuite { mut suite, base } = if options.program.is_empty() {
        StoredSuite::open(&options.folder)?
    } else {
        StoredSuite::open_with_sources(&options.folder, &options.program)?
    };
    let frontend = frontend::find(suite.subject.language(), &options.tools)?;
    if !options.update && !options.measures_coverage {
        let build = frontend.build_plain(&suite.subject, &base)?;
        let failures = replay(&*build, &mut suite.tests)?;
        return Ok(checked(&*build, suite, failures));
    }

    // Observing new expectations and measuring coverage both need the judge's build too.
    let subject = frontend.build(&suite.subject, &base)?;
    let mut failures = replay(&*subject.build, &mut suite.tests)?;
    let mut updated = 0;
    if options.update {
        updated = update(&subject, &mut suite.tests, &mut failures)?;
    }
    if updated > 0 {
        save(&Suite::new(suite.subject.clone(), suite.tests.clone()), &options.folder)?;
    }
    let mut coverage = None;
    if options.measures_coverage {
        let mut runnable = Vec::new();
        for (test, failure) in suite.tests.iter().zip(&failures) {
            if !matches!(failure, Some(Failure::DoesNotFit(_))) {
                runnable.push(test.clone());
            }
        }
        coverage = Some(minimize::coverage_of(&subject, &runnable)?);
    }
    Ok(Checked { updated, coverage, ..checked(&*subject.build, suite, failures) })
}

/// Binds the tests to the build and runs them. Returns the failure of each, if it has one.
fn replay(build: &dyn Build, tests: &mut [Test]) -> Result<Vec<Option<Failure>>> {
    let program = build.plain_program();
    let misfits = bind_each(build.api(), tests);
    let tests: Vec<_> = tests.iter().zip(misfits).collect();
    parallel_map_with(&mut Replayer::one_for_each_core()?, &tests, |replayer, (test, misfit)| {
        if let Some(why) = misfit {
            return Ok(Some(Failure::DoesNotFit(why.clone())));
        }
        let seen = replayer.run(&program, &test.input, 0)?;
        Ok((!seen.meets(&test.expect)).then_some(Failure::Differs(seen)))
    })
}

/// Gives each failing test a new expectation, and returns how many got one. A test that now crashes,
/// or that does not fit the code, gets none and stays a failure.
fn update(
    subject: &Subject,
    tests: &mut [Test],
    failures: &mut [Option<Failure>],
) -> Result<usize> {
    let differs = |&index: &usize| matches!(failures[index], Some(Failure::Differs(_)));
    let failing: Vec<_> = (0..tests.len()).filter(differs).collect();
    let failing_tests: Vec<_> = failing.iter().map(|&index| &tests[index]).collect();
    let expectations = minimize::expect_anew(subject, &failing_tests)?;
    let mut updated = 0;
    for (index, expect) in failing.into_iter().zip(expectations) {
        if let Some((input, expect)) = expect {
            tests[index].input = input;
            tests[index].expect = expect;
            failures[index] = None;
            updated += 1;
        }
    }
    Ok(updated)
}

fn save(suite: &Suite, folder: &Path) -> Result<()> {
    let out = claim(folder, Purpose::Suite)?;
    out.commit(vec![out.stage(suite::FILE_NAME, &json::pretty(suite)?)?])?;
    out.remove_stale(mutation::report::FILE_NAME);
    Ok(())
}

fn checked(build: &dyn Build, suite: Suite, failures: Vec<Option<Failure>>) -> Checked {
    // With a stored interface, the notes only say how that was arrived at, and `gen` has given them.
    let notes = if suite.subject.has_interface() { Vec::new() } else { build.notes().to_vec() };
    let results = suite.tests.into_iter().zip(failures).collect();
    Checked { results, updated: 0, coverage: None, notes }
}
