//! One small change to a source, in any language.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::coverage::Place;
use crate::sys::text::visible;

/// So that a generated line of any length gives a short diff.
const CONTEXT: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Constant,
    Relational,
    Arithmetic,
    Logical,
    Variable,
    OffByOne,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Relational => "relational",
            Self::Arithmetic => "arithmetic",
            Self::Logical => "logical",
            Self::Variable => "variable",
            Self::OffByOne => "off-by-one",
        }
    }
}

/// The bytes that go, and what takes their place.
#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: Kind,
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub edit: Edit,
    /// The index of its source.
    pub unit: usize,
    pub place: Place,
    /// In bytes, from 1.
    pub column: usize,
    pub in_condition: bool,
}

impl Edit {
    pub fn applied_to(&self, source: &[u8]) -> Vec<u8> {
        [&source[..self.range.start], self.text.as_bytes(), &source[self.range.end..]].concat()
    }

    /// Its line, with the change marked as `git diff --word-diff` does.
    pub fn diff(&self, source: &[u8]) -> String {
        let Range { start, end } = self.range;
        let before =
            source[start.saturating_sub(CONTEXT)..start].rsplit(|&byte| byte == b'\n').next();
        let after =
            source[end..source.len().min(end + CONTEXT)].split(|&byte| byte == b'\n').next();
        let marked = |open: &str, text: &[u8], close: &str| match text {
            [] => Vec::new(),
            _ => [open.as_bytes(), text, close.as_bytes()].concat(),
        };
        let line = [
            before.unwrap_or_default(),
            &marked("[-", &source[start..end], "-]"),
            &marked("{+", self.text.as_bytes(), "+}"),
            after.unwrap_or_default(),
        ];
        let spaced = line.concat().into_iter().map(|byte| if byte == b'\t' { b' ' } else { byte });
        visible(spaced.collect::<Vec<_>>().trim_ascii())
    }
}
