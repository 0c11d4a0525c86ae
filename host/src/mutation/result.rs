//! What a suite did to one mutant.

use super::runner::Effect;
use crate::model::run::Limits;
use crate::model::suite::Test;

/// A test is known by its index in the suite.
#[derive(Clone, Copy, Default)]
pub struct MutantResult {
    pub does_not_compile: bool,
    /// Some test runs the mutated code.
    pub is_reached: bool,
    /// The first test that fails on the mutant, and how.
    pub by_output: Option<(usize, Effect)>,
    /// The first test on which the mutant takes another path.
    pub by_path: Option<usize>,
    pub is_equivalent_in_output: bool,
    pub is_equivalent_in_path: bool,
}

impl MutantResult {
    /// Whether further tests could not change the result.
    pub fn is_settled(&self) -> bool {
        self.by_output.is_some() && self.by_path.is_some()
    }

    /// Adds what the test with this index showed.
    pub fn record(&mut self, index: usize, test: &Test, effect: Effect, path_differs: bool) {
        if effect != Effect::None {
            self.by_output.get_or_insert((index, effect));
            self.is_reached = true;
        }
        // The path of a fragile test differs from run to run anyway, so that shows nothing.
        if (path_differs && !test.fragile) || effect == Effect::TimedOut {
            self.by_path.get_or_insert(index);
            self.is_reached = true;
        }
    }
}

/// A mutant that prints more bytes than this has failed the test, and can be stopped.
pub fn most_output(test: &Test) -> u64 {
    match &test.expect.stdout {
        Some(stdout) => (stdout.0.len() as u64 + Limits::QUICK.output).min(Limits::FULL.output),
        None => Limits::FULL.output,
    }
}
