//! Carries the tests of an earlier suite over to today's sources, and puts new tests among them.

use anyhow::Result;

use super::earlier::Earlier;
use crate::exec::binding::follow_renames;
use crate::exec::fit::ImportedTest;
use crate::frontend::{Build, Subject};
use crate::minimize::{self, Verdict};
use crate::model::calls::named::{Step, main_call};
use crate::model::snapshot::Snapshot;
use crate::model::suite::{BuildSpec, Suite, Test};
use crate::output::difference::differences;
use crate::output::export::forms;
use crate::output::import::Imported;
use crate::output::report::{ChangedTest, KeptReport};
use crate::sys::error::bad_input;

pub struct Kept {
    /// They all pass, and those of a C library are bound.
    pub tests: Vec<Test>,
    pub made_from: Snapshot,
    pub sources_have_changed: bool,
    /// The earlier findings and the tests that now crash. The search runs them first, so each that
    /// still fails is a finding again.
    pub suspects: Imported,
    pub report: KeptReport,
    pub copies: Vec<(String, Vec<u8>)>,
    /// The highest number that an earlier test had in its name, even one that is gone now.
    last_number: usize,
}

impl Kept {
    /// The `subject` was built from the `requested` sources, apart from any that had to be left out.
    pub fn carry_over(earlier: Earlier, requested: &BuildSpec, subject: &Subject) -> Result<Self> {
        let Earlier { mut suite, findings, sources_have_changed, copies } = earlier;
        let build = &*subject.build;
        let built = build.spec().sources;
        refuse_to_lose_sources(&suite, requested, &built, build)?;
        let unit_of = |name: &String| requested.sources.iter().position(|each| each == name);
        suite.renumber_units(&built.iter().map(unit_of).collect::<Vec<_>>());
        let Suite { mut tests, made_from, subject: old_spec, .. } = suite;
        let renames = follow_renames(build, &made_from, &mut tests)?;
        let verdicts = minimize::recheck(build, &mut tests)?;
        let updates = minimize::updated(subject, &tests, &verdicts)?;

        let mut kept = Self {
            tests: Vec::new(),
            made_from,
            sources_have_changed,
            suspects: Imported::default(),
            report: KeptReport { renames, ..KeptReport::default() },
            copies,
            last_number: tests.iter().filter_map(Test::number).max().unwrap_or(0),
        };
        let is_public_only = subject.api.as_ref().is_some_and(|api| api.is_public_only);
        let mut updated = Vec::new();
        for ((test, verdict), update) in tests.into_iter().zip(verdicts).zip(updates) {
            let why = match &verdict {
                _ if is_public_only && test.white_box => vec!["  it is white-box".into()],
                Verdict::Passes => {
                    kept.tests.push(test);
                    continue;
                }
                Verdict::Fails(seen) => differences(&test, seen),
                Verdict::Outdated(misfit) => vec![format!("  {}", misfit.reason)],
            };
            let entry =
                ChangedTest { name: test.name.clone(), input: test.input.brief(), difference: why };
            match update.filter(|test| !(is_public_only && test.white_box)) {
                Some(test) => {
                    updated.push(kept.tests.len());
                    kept.tests.push(test);
                    kept.report.changed.push(entry);
                }
                None if matches!(verdict, Verdict::Fails(_)) => {
                    kept.suspects
                        .tests
                        .push((test.name, ImportedTest::Typed(Box::new(test.input))));
                    kept.report.broken.push(entry);
                }
                None => kept.report.outdated.push(entry),
            }
        }
        kept.report.unchanged = kept.tests.len() - updated.len();
        kept.suspects.add_findings(findings, &old_spec);
        forms::settle_stored(build, &mut kept.tests)?;
        forms::rename_after_update(build, &mut kept.tests, &updated);
        Ok(kept)
    }

    /// Numbers the `new` tests on from the earlier ones. Each goes after the last test of its
    /// function, so that those stay together, or else at the end.
    pub fn join(&mut self, new: Vec<Test>) -> Vec<Test> {
        let digits =
            self.tests.iter().map(|test| test.name.len().saturating_sub("test-".len())).min();
        let digits = digits.unwrap_or(0).clamp(2, 6);
        let mut tests = std::mem::take(&mut self.tests);
        for (mut test, number) in new.into_iter().zip(self.last_number + 1..) {
            test.name = format!("test-{number:0digits$}");
            self.report.added.push(test.name.clone());
            let is_alike = |other: &Test| {
                other.white_box == test.white_box && main_function(other) == main_function(&test)
            };
            let at = tests.iter().rposition(is_alike).map_or(tests.len(), |last| last + 1);
            tests.insert(at, test);
        }
        tests
    }
}

/// A source that does not compile is left out of a new suite. But a slip in an edit must not cost
/// the tests that it has.
fn refuse_to_lose_sources(
    suite: &Suite,
    requested: &BuildSpec,
    built: &[String],
    build: &dyn Build,
) -> Result<()> {
    let is_lost = |name: &&String| requested.sources.contains(name) && !built.contains(name);
    let Some(lost) = suite.subject.sources.iter().find(is_lost) else { return Ok(()) };
    let why = build.notes().iter().find(|note| note.starts_with(lost.as_str()));
    Err(bad_input!(
        "{}. Its tests would be lost. Mend it, or start again with --fresh",
        why.unwrap_or(lost)
    ))
}

fn main_function(test: &Test) -> Option<&String> {
    if let Some(stored) = &test.input.python {
        return Some(&stored.case.main_call()?.1.function.name);
    }
    match &test.input.steps[main_call(&test.input.steps)?] {
        Step::Call { function, .. } => Some(function),
        _ => None,
    }
}
