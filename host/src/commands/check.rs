//! `covhound check`: replays a suite on a plain build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::progress::Stage;
use super::proving::{Accounts, Measured, ProofBudget, Proving};
use crate::exec::binding::follow_renames;
use crate::frontend::source_index::SourceIndex;
use crate::frontend::{self, Build, Subject, Tools};
use crate::minimize::{self, Verdict};
use crate::model::coverage::{Coverage, Line};
use crate::model::suite::{self, Suite, Test};
use crate::mutation;
use crate::output::accounting::Accountant;
use crate::output::export::forms;
use crate::output::folder::{Purpose, claim};
use crate::output::stored::StoredSuite;
use crate::sys::json;

pub struct CheckOptions {
    pub folder: PathBuf,
    /// Sources to build in the place of the suite's own.
    pub program: Vec<String>,
    pub tools: Tools,
    /// Whether to make failing tests expect what they do now.
    pub update: bool,
    pub measures_coverage: bool,
    /// Whether to measure MC/DC even if the suite was not made for it.
    pub measures_mcdc: bool,
    /// If it is given, or MC/DC is measured, each untaken branch is accounted for.
    pub proof_budget: Option<ProofBudget>,
}

pub struct Checked {
    /// The tests in their order. One that has been updated passes.
    pub results: Vec<(Test, Verdict)>,
    pub updated: usize,
    pub coverage: Option<Coverage>,
    pub accounts: Option<Accounts>,
    /// The private functions that tests have followed to a new name, each with that name.
    pub renames: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// Whether a result shows a change that the library's callers would notice. The insides of a
/// library are free to change, so it does not if only those have made the test outdated.
pub fn breaks_callers((test, verdict): &(Test, Verdict)) -> bool {
    matches!(verdict, Verdict::Fails(_)) || (!verdict.can_run() && !test.white_box)
}

pub fn run(options: CheckOptions, announce: &mut dyn FnMut(Stage)) -> Result<Checked> {
    let StoredSuite { suite, base, mut notes } = if options.program.is_empty() {
        StoredSuite::open(&options.folder)?
    } else {
        StoredSuite::open_with_sources(&options.folder, &options.program)?
    };
    let Suite { subject: mut spec, mut tests, made_from, .. } = suite;
    spec.mcdc |= options.measures_mcdc;
    spec.require_c_for_mcdc()?;
    let needs_accounts = spec.mcdc || options.proof_budget.is_some();
    let measures_coverage = options.measures_coverage || needs_accounts;
    let frontend = frontend::find(spec.language(), &options.tools)?;
    // Observing new expectations and measuring coverage both need the judge's build too.
    let needs_judge = options.update || measures_coverage;
    let subject = needs_judge.then(|| frontend.build(&spec, &base)).transpose()?;
    let build = match &subject {
        Some(subject) => subject.build.clone(),
        None => frontend.build_plain(&spec, &base)?,
    };
    // Python's notes only say how its stored interface was arrived at, and `gen` has given them.
    if spec.python.is_none() {
        notes.extend_from_slice(build.notes());
    }

    let renames = follow_renames(&*build, &made_from, &mut tests)?;
    let mut verdicts = minimize::recheck(&*build, &mut tests)?;
    let mut updated = Vec::new();
    let mut coverage = None;
    let mut accounts = None;
    if let Some(subject) = &subject {
        if options.update {
            updated = update(subject, &mut tests, &mut verdicts)?;
            save(&*build, &tests, &updated, &options.folder)?;
        }
        if measures_coverage {
            let runnable: Vec<_> = minimize::runnable(&tests, &verdicts).collect();
            let (total, lines) = minimize::coverage_of(subject, runnable.iter().copied())?;
            coverage = Some(total);
            if needs_accounts {
                let budget = options.proof_budget.unwrap_or_default();
                accounts = Some(account(subject, runnable, &lines, budget, announce)?);
            }
        }
    }
    let results = tests.into_iter().zip(verdicts).collect();
    Ok(Checked { results, updated: updated.len(), coverage, accounts, renames, notes })
}

/// The sources may have changed since `gen`, so its proofs are not used. They are made again.
fn account(
    subject: &Subject,
    tests: Vec<&Test>,
    lines: &[Line],
    budget: ProofBudget,
    announce: &mut dyn FnMut(Stage),
) -> Result<Accounts> {
    let goals = minimize::goals_of_each(subject, &tests)?;
    let measured = Measured::new(subject, tests, &goals, lines)?;
    let index = SourceIndex::new(subject.build.documents()?);
    let mut proving = Proving::new(subject, Accountant::new(subject, &index), budget);
    proving.add_suite(&measured);
    proving.run(u64::MAX, None, announce)?;
    Ok(proving.account(&measured, lines))
}

/// Gives new expectations to the tests that need them and can have them. Returns their indices.
fn update(subject: &Subject, tests: &mut [Test], verdicts: &mut [Verdict]) -> Result<Vec<usize>> {
    let mut updated = Vec::new();
    for (index, test) in minimize::updated(subject, tests, verdicts)?.into_iter().enumerate() {
        if let Some(test) = test {
            tests[index] = test;
            verdicts[index] = Verdict::Passes;
            updated.push(index);
        }
    }
    Ok(updated)
}

/// Only expectations may change. So this starts again from the file, which has none of the changes
/// that the tests needed in order to run, such as the new name of a function.
fn save(build: &dyn Build, tests: &[Test], updated: &[usize], folder: &Path) -> Result<()> {
    if updated.is_empty() {
        return Ok(());
    }
    let out = claim(folder, Purpose::Suite)?;
    let mut stored = Suite::load(&folder.join(suite::FILE_NAME))?;
    for (index, (old, now)) in stored.tests.iter_mut().zip(tests).enumerate() {
        // The text of format 1 has no checks of its own to change, so it gives way to steps.
        if old.input.transcript.is_some() {
            old.clone_from(now);
        } else if updated.contains(&index) {
            old.take_expectations(now.input.clone(), now.expect.clone());
        }
    }
    forms::rename_after_update(build, &mut stored.tests, updated);
    let suite = Suite::new(stored.subject, stored.tests, stored.made_from);
    out.commit(vec![out.stage(suite::FILE_NAME, &json::pretty(&suite)?)?])?;
    out.remove_stale(mutation::report::FILE_NAME);
    Ok(())
}
