//! Removes what cannot matter: comments, line markers, and functions that nothing reaches.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::frontend::c::{Build, document, replace, without_comments, without_line_markers};
use crate::model::document::{Document, Fragment, words};
use crate::sys::error::BadInput;

/// Gives the documents, and the names of the removed functions.
pub fn strip(
    build: &Build,
    originals: &[Document],
    keeps_markers: bool,
) -> Result<(Vec<Document>, Vec<String>)> {
    let code_of = |original: &Document| {
        let code = without_comments(&original.text);
        document(&original.name, &if keeps_markers { code } else { without_line_markers(&code) })
    };
    let code: Vec<_> = originals.iter().map(code_of).collect();
    let sources = build.sources.len();
    // Flags such as -s, or a library that is missing at this stage, leave the linker's view unknown.
    let linked = unless_refused(build.linked_symbols())?.filter(|linked| linked.contains("main"));
    let unreachable = linked.map_or(BTreeSet::new(), |linked| unreachable(&code, sources, linked));
    let mut pruned = code.clone();
    for source in &mut pruned[..sources] {
        *source = document(
            &source.name,
            &without(source, |fragment| unreachable.contains(fragment.name())),
        );
    }

    // tree-sitter may have misjudged where a function ends, so the compiler has the last word.
    for (documents, removed) in [(pruned, unreachable), (code, BTreeSet::new())] {
        let texts = documents[..sources].iter().map(|document| document.text.clone()).collect();
        if unless_refused(build.with_texts(texts)?.check_syntax())?.is_some() {
            return Ok((documents, removed.into_iter().collect()));
        }
    }
    Ok((originals.to_vec(), Vec::new()))
}

/// `None` if the compiler or the linker refused.
pub fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<BadInput>() => Ok(None),
        result => result.map(Some),
    }
}

fn without(source: &Document, goes: impl Fn(&Fragment) -> bool) -> Vec<u8> {
    let fragments = source.outline.functions.iter().chain(&source.outline.prototypes);
    let mut going: Vec<_> = fragments.filter(|fragment| goes(fragment)).collect();
    going.sort_by_key(|fragment| std::cmp::Reverse(fragment.bytes.start));
    let mut text = source.text.clone();
    going.iter().for_each(|fragment| replace(&mut text, fragment.bytes.clone(), b""));
    text
}

/// The functions of the sources that the linker drops, and that no text which stays mentions.
fn unreachable(
    documents: &[Document],
    sources: usize,
    mut reached: BTreeSet<String>,
) -> BTreeSet<String> {
    let (sources, headers) = documents.split_at(sources);
    // A directive in a function, such as a `#define`, has effects beyond it.
    let has_directive = |source: &Document, function: &Fragment| {
        source.text[function.bytes.clone()]
            .split(|&byte| byte == b'\n')
            .any(|line| line.trim_ascii_start().starts_with(b"#"))
    };
    let mut waiting = Vec::new();
    for source in sources {
        reached.extend(words(&without(source, |_| true)).map(String::from));
        for function in &source.outline.functions {
            // C++ calls methods and constructors without naming them.
            let must_stay = has_directive(source, function) || function.name().contains("::");
            reached.extend(must_stay.then(|| function.name().to_owned()));
            waiting.push(function);
        }
    }
    for header in headers {
        let prototypes = &header.outline.prototypes;
        let rest = without(header, |fragment| {
            prototypes.iter().any(|known| known.bytes == fragment.bytes)
        });
        reached.extend(words(&rest).map(String::from));
    }
    loop {
        let found: Vec<_> =
            waiting.extract_if(.., |function| reached.contains(function.name())).collect();
        if found.is_empty() {
            return waiting.iter().map(|function| function.name().to_owned()).collect();
        }
        reached.extend(found.into_iter().flat_map(|function| function.uses.iter().cloned()));
    }
}
