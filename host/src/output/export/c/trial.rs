//! What the compiler says of a source and its tests in one file, and how they are made to fit.

use std::collections::BTreeSet;

use crate::model::document::words;

/// Before a name of the source that the tests' support or its headers have too.
pub const OWN_PREFIX: &str = "own_";
const CLASHES: [&str; 6] = [
    "conflicting types for",
    "redeclared as different kind",
    "redefinition of",
    "redeclaration of",
    "static declaration of",
    "defined as wrong kind of tag",
];

pub fn clashing_names(said: &str) -> BTreeSet<String> {
    let errors = said.lines().filter_map(|line| Some(line.split_once(" error: ")?.1));
    errors
        .filter(|error| CLASHES.iter().any(|clash| error.contains(clash)))
        .filter_map(|error| words(error.split('\'').nth(1)?.as_bytes()).last().map(String::from))
        .collect()
}

/// The options that draw a warning in another file than `trial`.
pub fn warnings_elsewhere(said: &str, trial: &str) -> BTreeSet<String> {
    let option = |line: &str| {
        let name = line.split_once(" warning: ")?.1.rsplit_once(" [-W")?.1.strip_suffix(']')?;
        Some(format!("-W{}", name.trim_end_matches('=')))
    };
    said.lines().filter(|line| !line.starts_with(trial)).filter_map(option).collect()
}

/// Prefixes `names` outside literals. A call of one that is not among `functions` is the support's, and stays.
pub fn with_own_names(code: &str, names: &BTreeSet<String>, functions: &BTreeSet<&str>) -> String {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let (mut changed, mut rest) = (String::new(), code);
    while let Some(first) = rest.chars().next() {
        let mut is_escaped = true;
        let closes = |letter: char| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && letter == '\\';
            !was_escaped && letter == first
        };
        let end = match first {
            '"' | '\'' => rest.find(closes).map(|at| at + 1),
            _ if is_word(first) => rest.find(|letter| !is_word(letter)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        if names.contains(token) && (functions.contains(token) || !rest.starts_with('(')) {
            changed += OWN_PREFIX;
        }
        changed += token;
    }
    changed
}

#[test]
fn only_the_source_s_own_uses_of_a_name_are_changed() {
    let names = ["exit_status", "pause"].map(String::from).into();
    assert_eq!(
        with_own_names(
            r#"f(exit_status(), exit_status, pause('"'), "\" pause\\", pause, paused)"#,
            &names,
            &["pause"].into()
        ),
        r#"f(exit_status(), own_exit_status, own_pause('"'), "\" pause\\", own_pause, paused)"#
    );
}
