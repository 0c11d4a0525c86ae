//! Names for exported tests, which say what each checks.

use std::collections::BTreeSet;

const LONGEST_NAME: usize = 64;
const LONGEST_WORD: usize = 12;

#[derive(Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    /// With a number after it, if it is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut names = [wanted.into()]
            .into_iter()
            .chain((2..).map(|number| format!("{wanted}_case_{number}")));
        names.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

pub fn test_name(subject: &str, outcome: Option<String>) -> String {
    let name = format!("test_{subject}_{}", outcome.unwrap_or("ends_normally".into()));
    let name: String = name.chars().take(LONGEST_NAME.max(subject.len() + 16)).collect();
    name.trim_end_matches('_').into()
}

/// The words of a literal, without its escapes.
pub fn in_words(text: &str) -> String {
    let unescaped: String = text
        .split('\\')
        .enumerate()
        .map(|(at, part)| match part.as_bytes() {
            _ if at == 0 => part.into(),
            [b'0'..=b'7', _, _, ..] => format!(" {}", &part[3..]),
            [b'u' | b'x' | b'U', ..] => format!(
                " {}",
                part[1..].trim_start_matches(|digit: char| digit.is_ascii_hexdigit())
            ),
            _ => format!(" {}", part.get(1..).unwrap_or_default()),
        })
        .collect();
    let text = match unescaped.as_str() {
        "(0.0 / 0.0)" => "nan".into(),
        "(1.0 / 0.0)" => "infinity".into(),
        "(-1.0 / 0.0)" => "minus infinity".into(),
        _ => unescaped
            .trim_start_matches('(')
            .strip_prefix('-')
            .map_or(unescaped.clone(), |rest| format!("minus {rest}")),
    };
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| &word[..word.len().min(LONGEST_WORD)])
        .take(5)
        .collect::<Vec<_>>()
        .join("_")
}
