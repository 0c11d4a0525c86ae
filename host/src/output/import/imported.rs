//! The result of an import.

use crate::exec::fit::ImportedTest;
use crate::model::calls::format_1;
use crate::model::finding::Finding;
use crate::model::suite::{BuildSpec, StoredInput};

#[derive(Default)]
pub struct Imported {
    /// Each test, after its name.
    pub tests: Vec<(String, ImportedTest)>,
    /// The name of each test that cannot be read, and the reason.
    pub skipped: Vec<(String, String)>,
    /// How the suite was understood, where that is not plain, and what of it was not read.
    pub notes: Vec<String>,
}

impl Imported {
    /// Adds a test, or the reason why it cannot be read. One bad test does not fail the import.
    pub(super) fn add(&mut self, name: String, test: Result<ImportedTest, String>) {
        match test {
            Ok(test) => self.tests.push((name, test)),
            Err(reason) => self.skipped.push((name, reason)),
        }
    }

    /// If it has tests and not one could be read, the name of the first and the reason.
    pub(super) fn total_failure(&self) -> Option<&(String, String)> {
        self.skipped.first().filter(|_| self.tests.is_empty())
    }

    /// Adds the inputs of the findings of a run, whose suite has this `spec`.
    pub fn add_findings(&mut self, findings: Vec<Finding>, spec: &BuildSpec) {
        for Finding { name, mut input, calls, .. } in findings {
            if let (Some(interface), Some(calls)) = (&spec.library, &calls)
                && spec.is_c_library()
                && !input.calls_c_library()
            {
                input.take_transcript(format_1::answers_before_calls(calls), interface);
            }
            if let (Some(modules), Some(calls)) = (&spec.python, calls) {
                input.take_python_code(&calls, modules);
            }
            match input.flaw() {
                Some(flaw) => self.skipped.push((name, flaw)),
                None => self.tests.push((name, ImportedTest::Typed(Box::new(input)))),
            }
        }
    }
}

/// A test that consists of the answers to `__VERIFIER_nondet_*` and its like.
pub fn test_of_values(values: Vec<String>) -> ImportedTest {
    ImportedTest::Typed(Box::new(StoredInput { values, ..StoredInput::default() }))
}
