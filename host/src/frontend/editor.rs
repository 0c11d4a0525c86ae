//! Changing a subject's source text and building the result, for `reduce`.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::subject::Subject;
use super::traits::Build;
use crate::model::document::Document;

/// The documents without what cannot affect the program's behaviour.
pub struct Stripped {
    /// The sources and then the headers. Each remaining line keeps its number.
    pub documents: Vec<Document>,
    /// How many of the documents are sources.
    pub source_count: usize,
    pub removed_functions: Vec<String>,
    /// The program can see its own line numbers, so even blank lines must stay.
    pub needs_line_numbers: bool,
}

pub trait SourceEditor: Sync {
    /// Removes comments and unreachable functions from the build's documents.
    fn strip(&self, originals: &[Document]) -> Result<Stripped>;

    fn parse(&self, name: &str, text: &[u8]) -> Document;

    fn without_comments(&self, text: &[u8]) -> Vec<u8>;

    /// Removes the blank lines that stripping leaves behind.
    fn compact(&self, text: &[u8]) -> Vec<u8>;

    /// Replaces a range of the text with one of no more lines. Later lines keep their numbers.
    fn replace(&self, text: &mut Vec<u8>, range: Range<usize>, replacement: &[u8]);

    /// Whether code from a model is safe to hand to the compiler, which is not confined.
    fn is_safe_to_compile(&self, code: &str) -> bool;

    /// Adds a branch at the boundary of each `<`, `<=`, `>` and `>=` in the given byte ranges, so
    /// that a search for coverage tries the values at which an off-by-one error shows.
    fn with_boundary_branches(&self, source: &Document, ranges: &[Range<usize>]) -> Vec<u8>;

    /// Where a changed copy of the source with index `unit` belongs under `folder`.
    fn copy_name(&self, folder: &str, unit: usize) -> String;

    /// Builds the plain program from other texts, one for each source.
    fn rebuild_plain(&self, texts: Vec<Vec<u8>>) -> Result<Arc<dyn Build>>;

    /// Builds a whole subject from other texts, one for each source.
    fn rebuild(&self, texts: Vec<Vec<u8>>) -> Result<Subject>;
}
