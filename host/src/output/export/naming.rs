//! Names for exported tests, which say what each checks.

use std::collections::BTreeSet;

const LONGEST_NAME: usize = 64;
/// A name may exceed [`LONGEST_NAME`] so as to have this many characters beside its subject's.
const ROOM_BESIDE_SUBJECT: usize = 16;
const LONGEST_WORD: usize = 12;
const MOST_WORDS: usize = 5;

/// The names that the tests of one file have taken.
#[derive(Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    /// Takes `wanted`, or else the first of `wanted_case_2`, `wanted_case_3`... that is free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}_case_{number}");
        }
        name
    }
}

/// A name such as `test_parse_returns_null`, for the subject `parse` and the outcome
/// `returns_null`.
pub fn test_name(subject: &str, outcome: Option<String>) -> String {
    let outcome = outcome.as_deref().unwrap_or("ends_normally");
    let limit = LONGEST_NAME.max(subject.len() + ROOM_BESIDE_SUBJECT);
    let name: String = format!("test_{subject}_{outcome}").chars().take(limit).collect();
    name.trim_end_matches('_').into()
}

/// The first words of a literal of C or Python, fit for an identifier: `"no\tway"` gives `no_way`,
/// and `-5` gives `minus_5`.
pub fn in_words(literal: &str) -> String {
    let unescaped = without_escapes(literal);
    let text = match unescaped.as_str() {
        "(0.0 / 0.0)" => "nan".into(),
        "(1.0 / 0.0)" => "infinity".into(),
        "(-1.0 / 0.0)" => "minus infinity".into(),
        other => match other.trim_start_matches('(').strip_prefix('-') {
            Some(magnitude) => format!("minus {magnitude}"),
            None => other.into(),
        },
    };
    let words: Vec<_> = text
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| &word[..word.len().min(LONGEST_WORD)])
        .take(MOST_WORDS)
        .collect();
    words.join("_")
}

/// Puts a space in place of each backslash escape.
fn without_escapes(literal: &str) -> String {
    let mut parts = literal.split('\\');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_escape = match part.as_bytes() {
            // An octal escape has three digits.
            [b'0'..=b'7', _, _, ..] => &part[3..],
            [b'u' | b'x' | b'U', ..] => {
                part[1..].trim_start_matches(|digit: char| digit.is_ascii_hexdigit())
            }
            _ => part.get(1..).unwrap_or_default(),
        };
        text.push(' ');
        text.push_str(after_escape);
    }
    text
}
