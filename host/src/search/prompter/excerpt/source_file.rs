//! A source file split into lines, with what each costs in a prompt. Lines count from 0.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::document::Document;
use crate::services::llm::estimate_tokens;

pub struct Line {
    pub text: String,
    /// This is 0 for a blank line, which is never shown.
    pub tokens: u64,
    /// The innermost block around it, as an index into the outline's blocks.
    block: Option<usize>,
}

impl Line {
    fn new(text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text.trim_ascii_end()).into_owned();
        // The newline counts as one more token.
        let tokens = if text.is_empty() { 0 } else { estimate_tokens(&text) + 1 };
        Self { text, tokens, block: None }
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }
}

pub struct SourceFile {
    pub document: Document,
    pub lines: Vec<Line>,
}

impl SourceFile {
    pub fn new(document: Document) -> Self {
        let mut lines: Vec<_> = document.lines().map(Line::new).collect();
        // The outline lists outer blocks first, so the innermost one is assigned last.
        for (index, block) in document.outline.blocks.iter().enumerate() {
            for line in lines.iter_mut().take(block.body.end).skip(block.body.start) {
                line.block = Some(index);
            }
        }
        Self { document, lines }
    }

    /// The text of a line, which is empty beyond the end of the file.
    pub fn text(&self, line: usize) -> &str {
        self.lines.get(line).map_or("", |line| &line.text)
    }

    pub fn tokens_in(&self, lines: Range<usize>) -> u64 {
        self.lines[lines].iter().map(|line| line.tokens).sum()
    }

    /// The lines of the function that holds a line, or else just that line.
    pub fn function_around(&self, line: usize) -> Range<usize> {
        let lines = self.document.function_at(line).map_or(line..line + 1, |it| it.lines.clone());
        lines.start.min(self.lines.len() - 1)..lines.end.min(self.lines.len())
    }

    /// A line together with the heading and the closing brace of every block around it. Without
    /// those, a reader could not tell in which function or under which conditions it runs.
    pub fn with_enclosing_blocks(&self, line: usize) -> BTreeSet<usize> {
        let mut lines = BTreeSet::from([line]);
        let mut enclosing = self.lines[line].block;
        while let Some(index) = enclosing {
            let block = &self.document.outline.blocks[index];
            lines.extend(block.heading.clone());
            lines.extend(block.closing_line);
            // Requiring an earlier index ends the loop even if the parser's blocks overlap.
            enclosing = self.lines[block.heading.start].block.filter(|&outer| outer < index);
        }
        lines
    }

    pub fn non_blank_before(&self, line: usize) -> Option<usize> {
        (0..line).rfind(|&other| !self.lines[other].is_blank())
    }

    pub fn non_blank_after(&self, line: usize) -> Option<usize> {
        (line + 1..self.lines.len()).find(|&other| !self.lines[other].is_blank())
    }
}
