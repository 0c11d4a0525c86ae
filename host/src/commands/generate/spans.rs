//! Where each function lies in the text of the sources.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::frontend::source_index::SourceIndex;
use crate::model::coverage::Line;

pub struct FunctionSpan<'a> {
    pub name: &'a str,
    /// The index of the document that holds it.
    pub document: usize,
    /// Its lines there, counted from 0.
    pub lines: Range<usize>,
    /// The text of each of them.
    pub text: Vec<&'a [u8]>,
    /// What the judge reports of those of them that have code, each after its index.
    pub reported: Vec<(usize, &'a Line)>,
}

/// The judge knows every function, but only by its lines of code. The parser may miss a function,
/// but knows where the others start and end.
pub fn of_functions<'a>(lines: &'a [Line], index: &'a SourceIndex) -> Vec<FunctionSpan<'a>> {
    let mut by_function = BTreeMap::<_, Vec<_>>::new();
    for line in lines {
        if let Some((document, at)) = index.locate(&line.place) {
            by_function.entry((document, line.function.as_str())).or_default().push((at, line));
        }
    }
    let texts: Vec<Vec<_>> =
        index.documents.iter().map(|document| document.lines().collect()).collect();
    let mut spans = Vec::new();
    for ((document, name), mut reported) in by_function {
        reported.sort_by_key(|(at, _)| *at);
        let mut lines = reported[0].0..reported[reported.len() - 1].0 + 1;
        if let Some(parsed) = index.documents[document].function_at(lines.start) {
            lines = parsed.lines.start..parsed.lines.end.max(lines.end);
        }
        let text = texts[document].get(lines.clone()).unwrap_or_default().to_vec();
        spans.push(FunctionSpan { name, document, lines, text, reported });
    }
    spans
}
