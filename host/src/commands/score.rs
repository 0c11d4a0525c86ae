//! `covhound score`: measures any tool's suite with the judge that measures covhound's own.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::exec::Executor;
use crate::exec::fit::{ImportedTest, fit_input};
use crate::exec::replay::Replayer;
use crate::frontend::{self, Subject, Tools};
use crate::model::coverage::Coverage;
use crate::model::finding::FindingKind;
use crate::model::suite::{BuildSpec, StoredInput};
use crate::output::import::{Imported, import};
use crate::sys::error::bad_input;
use crate::sys::text::visible;

pub struct ScoreOptions {
    pub spec: BuildSpec,
    pub suite: PathBuf,
    pub tools: Tools,
}

pub struct Score {
    pub coverage: Coverage,
    /// The name and the input of each test that counts.
    pub counted: Vec<(String, StoredInput)>,
    /// The name of each test that was unreadable or ended badly, and the reason.
    pub skipped: Vec<(String, String)>,
    pub notes: Vec<String>,
}

pub fn run(options: ScoreOptions) -> Result<Score> {
    let imported = import(&options.suite)?;
    let subject = frontend::find_compiler(&options.tools)?.build(&options.spec, Path::new("."))?;
    let mut score = measure(&subject, imported)?;
    score.notes.extend_from_slice(subject.build.notes());
    Ok(score)
}

/// Fails if no test fits the subject, since a figure of 0 would then say nothing about the suite.
pub fn measure(subject: &Subject, imported: Imported) -> Result<Score> {
    let Imported { tests, mut skipped, notes } = imported;
    let mut executor = Executor::of(subject, 1)?;
    let mut inputs = Vec::new();
    let mut misfits = Vec::new();
    for (name, test) in tests {
        match stored_input(test, subject, &mut executor)? {
            Ok(input) => inputs.push((name, input)),
            Err(why) => misfits.push((name, why)),
        }
    }
    if inputs.is_empty()
        && let Some((name, why)) = misfits.first()
    {
        let first = visible(format!("{name}: {why}"));
        return Err(bad_input!("no test of the suite fits the program. The first is {first}"));
    }
    skipped.extend(misfits);

    let mut replayer = Replayer::new(&*subject.build)?;
    let mut counted = Vec::new();
    for (name, input) in inputs {
        // A run that ends badly writes no counts, so it adds nothing to the coverage.
        let seen = replayer.run(&subject.judge.program_to_measure(), &input, 0)?;
        if seen.end.can_be_a_test() {
            counted.push((name, input));
        } else {
            let (_, end) = FindingKind::describe(seen.end);
            skipped.push((name, format!("the program {}", seen.describe_refusal().unwrap_or(end))));
        }
    }
    let (coverage, _) = subject.judge.measure(replayer.counts_folder())?;
    Ok(Score { coverage, counted, skipped, notes })
}

/// The inner error says why the test does not fit the subject.
fn stored_input(
    test: ImportedTest,
    subject: &Subject,
    executor: &mut Executor,
) -> Result<Result<StoredInput, String>> {
    if test.calls_functions() {
        let why = "it calls a C library. `covhound check --fail-under 0` measures such tests";
        return Ok(Err(why.into()));
    }
    if let Some(why) = test.misfit(subject.channels) {
        return Ok(Err(why));
    }
    let input = match test {
        ImportedTest::Typed(input) => Ok(*input),
        other => fit_input(&other, subject.channels, executor)?.map(|input| input.stored()),
    };
    Ok(input.and_then(|input| match input.flaw() {
        Some(flaw) => Err(flaw),
        None => Ok(input),
    }))
}
