//! The result of an import.

use crate::exec::fit::ImportedTest;
use crate::model::suite::StoredInput;

#[derive(Default)]
pub struct Imported {
    /// Each test, after its name.
    pub tests: Vec<(String, ImportedTest)>,
    /// The name of each test that cannot be read, and the reason.
    pub skipped: Vec<(String, String)>,
}

impl Imported {
    /// Adds a test, or the reason why it cannot be read. One bad test does not fail the import.
    pub(super) fn add(&mut self, name: String, test: Result<ImportedTest, String>) {
        match test {
            Ok(test) => self.tests.push((name, test)),
            Err(reason) => self.skipped.push((name, reason)),
        }
    }
}

/// A test that consists of the answers to `__VERIFIER_nondet_*` and its like.
pub fn test_of_values(values: Vec<String>) -> ImportedTest {
    ImportedTest::Typed(Box::new(StoredInput { values, ..StoredInput::default() }))
}
