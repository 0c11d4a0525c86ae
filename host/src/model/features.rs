//! What the source text tells about a subject, for the policy and the generators.

use std::collections::BTreeSet;

use super::language::Language;
use super::value::Number;

/// The counts are features for the policy. The constants seed the generators.
#[derive(Clone, Debug, Default)]
pub struct SourceFeatures {
    pub language: Language,
    pub lines: usize,
    pub functions: usize,
    pub branches: usize,
    pub loops: usize,
    /// The cyclomatic complexity.
    pub complexity: usize,
    /// Each constant once, in the order of the source.
    pub numbers: Vec<Number>,
    pub strings: Vec<Vec<u8>>,
    /// The integers that a comparison, a case or a macro names.
    pub thresholds: BTreeSet<i32>,
}
