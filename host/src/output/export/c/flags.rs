//! Which of a library's compiler flags go into its exported files, and which onto the command line.
//!
//! Macros and forced headers become directives, so that one command can build most projects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::model::document::words;

/// The options whose argument is a path.
pub const PATH_OPTIONS: [&str; 7] =
    ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-L"];
/// The other options whose argument may be a word of its own.
const OTHER_OPTIONS: [&str; 3] = ["-D", "-U", "-l"];
const SEARCH_OPTIONS: [&str; 4] = ["-iquote", "-I", "-isystem", "-idirafter"];
/// gcc reads all the headers of the first option before those of the second.
const FORCING_OPTIONS: [&str; 2] = ["-imacros", "-include"];
/// These change the layout of libc's own types, so the code that runs the tests must not get them.
const LAYOUT_FLAGS: [&str; 2] = ["-fpack-struct", "-fshort-wchar"];

/// The flags with each option joined to its argument, so that each stands alone.
pub fn joined_to_arguments(flags: &[String]) -> Vec<String> {
    let mut joined = Vec::new();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let takes_next = PATH_OPTIONS.iter().chain(&OTHER_OPTIONS).any(|option| option == flag);
        let argument = if takes_next { flags.next() } else { None };
        joined.push(format!("{flag}{}", argument.map_or("", String::as_str)));
    }
    joined
}

/// The macro that a `-D` or a `-U` is about.
fn macro_of(flag: &str) -> Option<&str> {
    words(flag.strip_prefix("-D").or(flag.strip_prefix("-U"))?.as_bytes()).next()
}

/// The `-D` and `-U` flags of a source as directives. Of several for one macro the last wins, as it
/// does for gcc. The `common` flags come after the source's own, and stay on the command line.
pub fn directives(own: &[String], common: &[String]) -> Vec<String> {
    let mut directives = Vec::new();
    for (index, flag) in own.iter().enumerate() {
        let Some(name) = macro_of(flag) else { continue };
        if own[index + 1..].iter().chain(common).any(|later| macro_of(later) == Some(name)) {
            continue;
        }
        directives.push(match flag.strip_prefix("-D") {
            Some(definition) => {
                let (head, value) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {head} {value}")
            }
            None => format!("#undef {name}"),
        });
    }
    directives
}

/// The headers that gcc would read before a source, in its order.
pub fn forced_headers<'a>(own: &'a [String], common: &'a [String]) -> Vec<&'a str> {
    let named_by =
        |option| own.iter().chain(common).filter_map(move |flag| flag.strip_prefix(option));
    FORCING_OPTIONS.into_iter().flat_map(named_by).collect()
}

pub fn forces_header(flag: &str) -> bool {
    FORCING_OPTIONS.iter().any(|option| flag.starts_with(option))
}

/// Those of a source's own flags that its exported file does not hold as directives.
pub fn for_command_line(own: &[String]) -> Vec<String> {
    own.iter().filter(|flag| macro_of(flag).is_none() && !forces_header(flag)).cloned().collect()
}

pub fn changes_layout(flag: &str) -> bool {
    LAYOUT_FLAGS.iter().any(|start| flag.starts_with(start))
}

/// Each flag of the lists once, in the order in which it first occurs.
pub fn merged<'a>(lists: impl IntoIterator<Item = &'a Vec<String>>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    lists.into_iter().flatten().filter(|flag| seen.insert(*flag)).cloned().collect()
}

/// Whether files with these `lists` of flags mean the same if each gets them all. Their paths start
/// from `base`.
pub fn can_be_merged(lists: &[&Vec<String>], base: &Path) -> bool {
    let all = merged(lists.iter().copied());
    let without_folders = |flags: &[String]| -> Vec<String> {
        flags.iter().filter(|flag| searched_folder(flag).is_none()).cloned().collect()
    };
    let headers_of_all = visible_headers(&all, base);
    BTreeSet::from_iter(lists).into_iter().all(|own| {
        let finds_the_same = |(name, folder)| headers_of_all.get(&name) == Some(&folder);
        without_folders(own) == without_folders(&all)
            && visible_headers(own, base).into_iter().all(finds_the_same)
    })
}

fn searched_folder(flag: &str) -> Option<&str> {
    SEARCH_OPTIONS.iter().find_map(|option| flag.strip_prefix(option))
}

/// For each name in the folders that the flags search, the first folder that has it.
fn visible_headers<'a>(flags: &'a [String], base: &Path) -> BTreeMap<std::ffi::OsString, &'a str> {
    let mut found = BTreeMap::new();
    for option in SEARCH_OPTIONS {
        for folder in flags.iter().filter_map(|flag| flag.strip_prefix(option)) {
            let entries = std::fs::read_dir(base.join(folder)).into_iter().flatten().flatten();
            let is_header = |path: &Path| {
                path.extension().is_none_or(|extension| extension != "c" && extension != "txt")
            };
            for entry in entries.filter(|entry| is_header(&entry.path())) {
                found.entry(entry.file_name()).or_insert(folder);
            }
        }
    }
    found
}

#[test]
fn macros_come_before_forced_headers_and_the_last_definition_wins() {
    let list = |flags: &str| joined_to_arguments(&shlex::split(flags).unwrap());
    let own = list("-include a.h -DA=1 -DB -UA -DC=2 -imacros m.h -Iinc");
    let common = list("-D C=3 -include b.h");
    assert_eq!(directives(&own, &common), ["#define B 1", "#undef A"]);
    assert_eq!(forced_headers(&own, &common), ["m.h", "a.h", "b.h"]);
    assert_eq!(for_command_line(&own), ["-Iinc"]);
}
