//! What the hunt reads off the text of the sources' lines. It only steers the search, so a wrong
//! guess costs nothing but time.

use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::mutants::MutantSet;
use crate::model::coverage::Place;
use crate::model::document::words;

const PRINTERS: [&str; 9] =
    ["printf", "fprintf", "puts", "fputs", "putchar", "putc", "fputc", "fwrite", "cout"];

pub fn that_print(mutants: &dyn MutantSet) -> BTreeSet<Place> {
    with_word(mutants, |word| PRINTERS.contains(&word))
}

pub fn that_assert(mutants: &dyn MutantSet) -> BTreeSet<Place> {
    with_word(mutants, |word| word.to_ascii_lowercase().contains("assert"))
}

fn with_word(mutants: &dyn MutantSet, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<Place> {
    let numbered = mutants.list().iter().enumerate();
    let one_of_each_file: BTreeMap<_, _> =
        numbered.map(|(index, mutant)| (&mutant.place.file, index)).collect();
    let mut places = BTreeSet::new();
    for (file, mutant) in one_of_each_file {
        for (line, text) in (1..).zip(mutants.source_of(mutant).split(|&byte| byte == b'\n')) {
            if words(text).any(&is_wanted) {
                places.insert(Place { file: file.clone(), line });
            }
        }
    }
    places
}
