//! Finds the functions that differ from a git revision, for `--changed`.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use super::spans::FunctionSpan;
use crate::model::document::{Document, Fragment, words};
use crate::sys::git::Commit;
use crate::sys::text::with_line_feeds;

/// Says of each function whether it differs. It does if its lines are nowhere in its file as that
/// was, or if it uses a macro of which that is true. So one that has only moved does not.
pub fn differing(
    functions: &[FunctionSpan],
    documents: &[Document],
    commit: &Commit,
) -> Result<Vec<bool>> {
    let mut old_texts = Vec::new();
    for document in documents {
        old_texts
            .push(commit.content_of(Path::new(&document.name))?.map(|text| with_line_feeds(&text)));
    }
    let versions: Vec<_> = documents
        .iter()
        .zip(&old_texts)
        .map(|(now, old)| Versions::new(now, old.as_deref()))
        .collect();
    let macros = changed_macros(documents, &versions);
    let differs = |function: &FunctionSpan| {
        let file = &versions[function.document];
        let mut used = function.text.iter().flat_map(|line| words(line));
        !file.had(function.lines.clone()) || used.any(|word| macros.contains(word))
    };
    Ok(functions.iter().map(differs).collect())
}

/// A header that the commit lacks may be an SDK's, so its macros do not count as changed.
fn changed_macros<'a>(documents: &'a [Document], versions: &[Versions]) -> BTreeSet<&'a str> {
    let mut changed = BTreeSet::new();
    let mut others: Vec<&Fragment> = Vec::new();
    for (document, file) in documents.iter().zip(versions) {
        let is_macro = |each: &&Fragment| document.text.get(each.bytes.start) == Some(&b'#');
        for definition in document.outline.declarations.iter().filter(is_macro) {
            if file.old.is_empty() || file.had(definition.lines.clone()) {
                others.push(definition);
            } else {
                changed.insert(definition.name());
            }
        }
    }
    loop {
        let uses_changed =
            |each: &mut &Fragment| each.uses.iter().any(|word| changed.contains(word.as_str()));
        let users: Vec<_> = others.extract_if(.., uses_changed).collect();
        if users.is_empty() {
            return changed;
        }
        changed.extend(users.into_iter().map(Fragment::name));
    }
}

/// The lines of one file, as they are and as they were.
struct Versions<'a> {
    now: Vec<&'a [u8]>,
    old: Vec<&'a [u8]>,
    /// Where each line occurs in `old`.
    occurrences: HashMap<&'a [u8], Vec<usize>>,
}

impl<'a> Versions<'a> {
    fn new(now: &'a Document, old: Option<&'a [u8]>) -> Self {
        let old_lines = old.into_iter().flat_map(|text| text.split(|&byte| byte == b'\n'));
        let old: Vec<_> = old_lines.map(<[u8]>::trim_ascii_end).collect();
        let mut occurrences = HashMap::<_, Vec<_>>::new();
        for (index, &line) in old.iter().enumerate() {
            occurrences.entry(line).or_default().push(index);
        }
        Self { now: now.lines().map(<[u8]>::trim_ascii_end).collect(), old, occurrences }
    }

    /// Whether these of the present lines stood anywhere in the old file, in one piece.
    fn had(&self, lines: Range<usize>) -> bool {
        let Some(lines @ [first, ..]) = self.now.get(lines) else { return true };
        self.occurrences
            .get(first)
            .is_some_and(|starts| starts.iter().any(|&start| self.old[start..].starts_with(lines)))
    }
}
