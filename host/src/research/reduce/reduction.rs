//! The reduced sources, and how much shorter they are than the originals.

use anyhow::Result;

use crate::frontend::{SourceEditor, Stripped};
use crate::model::document::{Document, filled_lines};
use crate::output::report::{Rewrite, Savings, Size};
use crate::services::llm::estimate_tokens;

const FOLDER: &str = "reduced";

pub struct Reduction<'a> {
    pub editor: &'a dyn SourceEditor,
    /// The sources and then the headers. Each remaining line has its original number.
    pub documents: Vec<Document>,
    pub(super) rewrites: Vec<Rewrite>,
    source_count: usize,
    needs_line_numbers: bool,
    removed_functions: Vec<String>,
    size_before: Size,
}

impl<'a> Reduction<'a> {
    /// Removes what is safe to remove without a model. `originals` are the build's documents.
    pub fn new(editor: &'a dyn SourceEditor, originals: &[Document]) -> Result<Self> {
        let Stripped { documents, source_count, removed_functions, needs_line_numbers } =
            editor.strip(originals)?;
        Ok(Self {
            editor,
            documents,
            rewrites: Vec::new(),
            source_count,
            needs_line_numbers,
            removed_functions,
            size_before: size(editor, &originals[..source_count]),
        })
    }

    pub fn sources(&self) -> &[Document] {
        &self.documents[..self.source_count]
    }

    pub fn savings(&self) -> Savings {
        Savings {
            before: self.size_before,
            after: size(self.editor, self.sources()),
            removed_functions: self.removed_functions.clone(),
            rewrites: self.rewrites.clone(),
        }
    }

    /// The reduced sources as they are compiled and saved.
    pub fn texts(&self) -> Vec<Vec<u8>> {
        let text = |source: &Document| {
            if self.needs_line_numbers {
                source.text.clone()
            } else {
                self.editor.compact(&source.text)
            }
        };
        self.sources().iter().map(text).collect()
    }

    /// The same texts, each with its name in the output folder.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let names = (0..self.source_count).map(|unit| self.editor.copy_name(FOLDER, unit));
        names.zip(self.texts()).collect()
    }
}

fn size(editor: &dyn SourceEditor, sources: &[Document]) -> Size {
    let mut size = Size { lines: 0, tokens: 0 };
    for source in sources {
        let text = editor.compact(&source.text);
        size.lines += filled_lines(&text).count();
        size.tokens += estimate_tokens(&String::from_utf8_lossy(&text));
    }
    size
}
