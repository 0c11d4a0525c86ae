//! Stage I: a shorter source that behaves the same, for a model to read.

mod comparison;
mod rewrite;
mod strip;

use anyhow::Result;

pub use self::comparison::Comparison;
pub use self::rewrite::{reason, rewrite, try_prompts};
use crate::frontend::c::{Build, compact};
use crate::model::document::{Document, filled_lines, words};
use crate::output::report::{Rewrite, Savings, Size};
use crate::services::llm::estimate_tokens;

const FOLDER: &str = "reduced";

pub struct Reduction {
    /// The sources and then the headers, with each line that is left on its original number.
    pub documents: Vec<Document>,
    /// The program can see its line numbers, so even blank lines must stay.
    keeps_line_numbers: bool,
    /// How many of the documents are sources.
    sources: usize,
    before: Size,
    removed_functions: Vec<String>,
    rewrites: Vec<Rewrite>,
}

fn measure(documents: &[Document]) -> Size {
    let texts = || documents.iter().map(|document| compact(&document.text));
    Size {
        lines: texts().map(|text| filled_lines(&text).count()).sum(),
        tokens: texts().map(|text| estimate_tokens(&String::from_utf8_lossy(&text))).sum(),
    }
}

impl Reduction {
    /// Removes what is safely removable. `originals` are the build's documents.
    pub fn new(build: &Build, originals: &[Document]) -> Result<Self> {
        let keeps_line_numbers = originals.iter().any(|document| {
            words(&document.text).any(|word| matches!(word, "__LINE__" | "__builtin_LINE"))
        });
        let (documents, removed_functions) = strip::strip(build, originals, keeps_line_numbers)?;
        let sources = build.sources.len();
        let before = measure(&originals[..sources]);
        Ok(Self {
            documents,
            keeps_line_numbers,
            sources,
            before,
            removed_functions,
            rewrites: Vec::new(),
        })
    }

    pub fn sources(&self) -> &[Document] {
        &self.documents[..self.sources]
    }

    pub fn savings(&self) -> Savings {
        Savings {
            before: self.before,
            after: measure(self.sources()),
            removed_functions: self.removed_functions.clone(),
            rewrites: self.rewrites.clone(),
        }
    }

    /// The reduced sources, as they are written.
    pub fn texts(&self) -> Vec<Vec<u8>> {
        let text = |document: &Document| match self.keeps_line_numbers {
            true => document.text.clone(),
            false => compact(&document.text),
        };
        self.sources().iter().map(text).collect()
    }

    /// Names in the output folder, and contents.
    pub fn files(&self, build: &Build) -> Vec<(String, Vec<u8>)> {
        (0..self.sources).map(|unit| build.copy_name(FOLDER, unit)).zip(self.texts()).collect()
    }
}
