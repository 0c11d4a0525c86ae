//! One small change to a source, in any language.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::coverage::Place;
use crate::sys::text::visible;

/// A diff shows this many bytes on each side of a change, since a generated line can be very long.
const CONTEXT: usize = 60;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Constant,
    Relational,
    Arithmetic,
    Logical,
    Variable,
    OffByOne,
    Deletion,
    Operand,
    Return,
}

impl Kind {
    /// The kinds that the boundary-value study has. None of them models missing code.
    pub const OF_THE_STUDY: [Self; 6] = [
        Self::Constant,
        Self::Relational,
        Self::Arithmetic,
        Self::Logical,
        Self::Variable,
        Self::OffByOne,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Relational => "relational",
            Self::Arithmetic => "arithmetic",
            Self::Logical => "logical",
            Self::Variable => "variable",
            Self::OffByOne => "off-by-one",
            Self::Deletion => "deletion",
            Self::Operand => "operand",
            Self::Return => "return",
        }
    }
}

/// Replaces a range of bytes with a text.
#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: Kind,
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub edit: Edit,
    /// The index of its file, among the sources and then the headers.
    pub unit: usize,
    pub place: Place,
    /// Counted in bytes, from 1.
    pub column: usize,
    pub in_condition: bool,
}

/// The start of a piece of code, with one space for each run of white space.
pub fn on_one_line(code: &[u8]) -> Vec<u8> {
    let spaced = |&byte: &u8| if byte.is_ascii_whitespace() { b' ' } else { byte };
    let mut line: Vec<_> = code.iter().map(spaced).collect();
    line.dedup_by(|next, last| *next == b' ' && *last == b' ');
    if line.len() > CONTEXT {
        line.truncate(CONTEXT);
        line.extend(b"...");
    }
    line
}

impl Edit {
    pub fn applied_to(&self, source: &[u8]) -> Vec<u8> {
        [&source[..self.range.start], self.text.as_bytes(), &source[self.range.end..]].concat()
    }

    /// The edit's line, with the change marked as `git diff --word-diff` does: `a [-<-]{+<=+} b`.
    pub fn diff(&self, source: &[u8]) -> String {
        let Range { start, end } = self.range;
        let is_line_end = |&byte: &u8| byte == b'\n';
        let before = &source[start.saturating_sub(CONTEXT)..start];
        let after = &source[end..source.len().min(end + CONTEXT)];

        let mut line = before.rsplit(is_line_end).next().unwrap_or_default().to_vec();
        if start < end {
            line.extend([b"[-", &on_one_line(&source[start..end])[..], b"-]"].concat());
        }
        if !self.text.is_empty() {
            line.extend(format!("{{+{}+}}", self.text).bytes());
        }
        line.extend(after.split(is_line_end).next().unwrap_or_default());
        let without_tabs: Vec<_> =
            line.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect();
        visible(without_tabs.trim_ascii())
    }
}
