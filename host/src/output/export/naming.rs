//! Names for exported tests, which say what each is given and what it expects.
//!
//! A name has a subject, some circumstances and an outcome: `test_parse_with_empty_text_returns_null`.
//! A test has many circumstances, and its name gets those that tell it from the others best.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::calls::render::is_mostly_text;
use crate::model::suite::StoredInput;

/// A name gets no further circumstance that would make it longer than this.
const LONGEST_NAME: usize = 80;
/// A longer run of letters and digits is no word, but data.
const LONGEST_WORD: usize = 16;
const MOST_WORDS: usize = 4;

/// What there is to say about one test or fixture. Each part is words that are joined by `_`.
#[derive(Clone, Default)]
pub struct Description {
    /// The start of the name, such as `test_parse`.
    pub subject: String,
    /// The most telling come first.
    pub circumstances: Vec<String>,
    pub outcome: String,
}

impl Description {
    fn name_with(&self, chosen: &BTreeSet<usize>) -> String {
        let mut name = self.subject.clone();
        let mut last_lead = "";
        for circumstance in chosen.iter().map(|&index| &self.circumstances[index]) {
            // `with_a` and `with_b` read as `with_a_and_b`.
            let (lead, rest) = circumstance.split_once('_').unwrap_or((circumstance, ""));
            name += &if lead == last_lead {
                format!("_and_{rest}")
            } else {
                format!("_{circumstance}")
            };
            last_lead = lead;
        }
        [name, self.outcome.clone()].join("_").trim_end_matches('_').into()
    }

    /// Chooses circumstances until none of the `others` of the same subject could have this name.
    fn name_among(&self, others: &[&Self], longest: usize) -> String {
        let lacks =
            |other: &Self, index: usize| !other.circumstances.contains(&self.circumstances[index]);
        let mut alike: Vec<_> =
            others.iter().filter(|other| other.outcome == self.outcome).collect();
        let mut chosen = BTreeSet::new();
        loop {
            let fits = |&index: &usize| {
                let with_it = chosen.iter().copied().chain([index]).collect();
                !chosen.contains(&index) && self.name_with(&with_it).len() <= longest
            };
            let mut fitting = (0..self.circumstances.len()).filter(fits);
            // The first circumstance is the most telling one that is not true of most other tests.
            let next = if chosen.is_empty() {
                let is_rare = |&index: &usize| {
                    2 * others.iter().filter(|other| lacks(other, index)).count() >= others.len()
                };
                fitting.clone().find(is_rare).or_else(|| fitting.next())
            } else {
                let ruled_out =
                    |index: usize| alike.iter().filter(|other| lacks(other, index)).count();
                fitting
                    .rev()
                    .max_by_key(|&index| ruled_out(index))
                    .filter(|&index| ruled_out(index) > 0)
            };
            let Some(next) = next else { return self.name_with(&chosen) };
            chosen.insert(next);
            alike.retain(|other| !lacks(other, next));
        }
    }
}

/// A name for each description. No two are the same. One that is `given` a name keeps it, and an
/// empty one stands for none.
pub fn names_beside(descriptions: &[Description], given: &[&str]) -> Vec<String> {
    names_within(descriptions, given, LONGEST_NAME)
}

pub fn names_within(descriptions: &[Description], given: &[&str], longest: usize) -> Vec<String> {
    let mut by_subject = BTreeMap::<_, Vec<_>>::new();
    for (index, description) in descriptions.iter().enumerate() {
        by_subject.entry(&description.subject).or_default().push(index);
    }
    let mut taken: BTreeSet<_> = given.iter().map(|name| name.to_string()).collect();
    let mut unclaimed: BTreeSet<_> = given.iter().filter(|name| !name.is_empty()).collect();
    let mut uses = BTreeMap::new();
    let mut names = Vec::new();
    for (index, description) in descriptions.iter().enumerate() {
        // A person who copies a test in a suite copies its name too.
        if let Some(name) = given.get(index).filter(|name| unclaimed.remove(name)) {
            names.push(name.to_string());
            continue;
        }
        // A suite may have thousands of tests of one program, and a few of those are enough to go by.
        const MOST_COMPARED: usize = 200;
        let group = &by_subject[&description.subject];
        let start = group.partition_point(|&other| other < index).saturating_sub(MOST_COMPARED / 2);
        let others = group[start..].iter().take(MOST_COMPARED).filter(|&&other| other != index);
        let others: Vec<_> = others.map(|&other| &descriptions[other]).collect();
        let wanted = description.name_among(&others, longest);

        let mut name = wanted.clone();
        while !taken.insert(name.clone()) {
            let number = uses.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_in_a_{}_way", ordinal(*number));
        }
        names.push(name);
    }
    names
}

/// A name without the ending, such as `_in_a_second_way`, that only keeps it apart from another.
pub fn without_ordinal(name: &str) -> &str {
    let numbered = name.strip_suffix("_way").and_then(|rest| rest.rsplit_once("_in_a_"));
    numbered.map_or(name, |(start, _)| start)
}

pub fn ordinal(number: usize) -> String {
    const WORDS: [&str; 10] = [
        "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
        "tenth",
    ];
    let ending = match (number % 10, number / 10 % 10) {
        (_, 1) | (0 | 4.., _) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (_, _) => "rd",
    };
    WORDS
        .get(number.wrapping_sub(1))
        .map_or_else(|| format!("{number}{ending}"), |&word| word.into())
}

/// The first whole words of a literal of C or Python, fit for an identifier: `"no\tway"` gives
/// `no_way`, and `-5` gives `minus_5`. It is empty if the literal has no words.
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
        .filter(|word| (1..=LONGEST_WORD).contains(&word.len()))
        .take(MOST_WORDS)
        .collect();
    words.join("_")
}

/// What a text is like, in words such as `empty_name` or `name_abc`. `what` is the text's name. The
/// most telling come first.
pub fn text_in_words(what: &str, text: &[u8]) -> Vec<String> {
    const SIGNS: &str = "\
        {brace }closing_brace [bracket ]closing_bracket (parenthesis )closing_parenthesis \"quote \
        'apostrophe \\backslash /slash ,comma :colon ;semicolon .dot -minus +plus *asterisk \
        =equals_sign $dollar %percent_sign &ampersand @at_sign #hash ?question_mark ^caret \
        !exclamation_mark <less_than_sign >greater_than_sign |bar ~tilde _underscore";
    const LONG: usize = 48;
    if text.is_empty() {
        return vec![format!("empty_{what}")];
    }
    let mut phrases = Vec::new();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" \n-.".contains(byte);
    let words = in_words(&String::from_utf8_lossy(text));
    if text.iter().all(is_plain) && text.len() <= LONG && !words.is_empty() {
        // A list of numbers is given whole, with their signs.
        let plain = String::from_utf8_lossy(text);
        let all: Vec<_> =
            plain.split_whitespace().map(in_words).filter(|word| !word.is_empty()).collect();
        phrases.push(format!("{what}_{}", all.join("_")));
    }
    if !is_mostly_text(text) {
        let unit = if text.len() == 1 { "byte" } else { "bytes" };
        phrases.extend([
            format!("{}_{unit}_of_{what}", text.len()),
            format!("{what}_from_0x{:02x}", text[0]),
        ]);
        return phrases;
    }
    if text.len() > LONG {
        phrases.push(format!("long_{what}"));
    }
    // What a parser stops at is mostly near the end.
    for &byte in text.iter().rev().take(LONG) {
        let sign = SIGNS.split(' ').find_map(|entry| entry.strip_prefix(char::from(byte)));
        let sign = match byte {
            0x80.. => Some("non_ascii_byte"),
            b' ' => Some("space"),
            b'\n' => None,
            ..0x20 | 0x7f => Some("control_character"),
            _ => sign,
        };
        let phrase = sign.map(|sign| format!("{sign}_in_{what}"));
        phrases.extend(phrase.filter(|phrase| !phrases.contains(phrase)));
    }
    phrases.extend((!words.is_empty()).then(|| format!("{words}_in_{what}")));
    phrases.push(format!("{what}_of_length_{}", text.len()));
    phrases
}

/// What a whole program is given.
pub fn circumstances_of_program(input: &StoredInput) -> Vec<String> {
    let mut phrases = Vec::new();
    let arguments: Vec<_> = input.args.iter().map(|argument| &argument.0[..]).collect();
    if !arguments.is_empty() {
        phrases.extend(text_in_words("arguments", &arguments.join(&b' ')));
    }
    if !input.values.is_empty() {
        phrases.extend(text_in_words("values", input.values.join(" ").as_bytes()));
    }
    if !input.stdin.is_empty() {
        phrases.extend(text_in_words("input", &input.stdin.0));
    }
    phrases.extend(input.files.values().flat_map(|text| text_in_words("file", &text.0)));
    phrases.extend(input.env.keys().map(|name| format!("{}_set", in_words(name))));
    if phrases.is_empty() {
        phrases.push("no_input".into());
    }
    phrases.into_iter().map(|phrase| format!("with_{phrase}")).collect()
}

/// Puts a space in place of each backslash escape.
fn without_escapes(literal: &str) -> String {
    let mut parts = literal.split('\\');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_escape = match part.as_bytes() {
            // An octal escape has three digits.
            [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => &part[3..],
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

#[cfg(test)]
mod tests {
    use super::*;

    fn described(circumstances: &[&str], outcome: &str) -> Description {
        let circumstances = circumstances.iter().map(|&each| each.into()).collect();
        Description { subject: "test_open".into(), circumstances, outcome: outcome.into() }
    }

    fn names(descriptions: &[Description]) -> Vec<String> {
        names_beside(descriptions, &[])
    }

    #[test]
    fn a_given_name_stays_even_if_a_new_test_comes_first() {
        let descriptions = [described(&[], "fails"), described(&["after_init"], "fails")];
        assert_eq!(
            names_beside(&descriptions, &["", "test_open_fails"]),
            ["test_open_fails_in_a_second_way", "test_open_fails"]
        );
    }

    #[test]
    fn a_name_has_the_circumstances_that_tell_it_from_the_others() {
        let descriptions = [
            described(&["after_init", "with_null_path", "with_mode_0"], "fails"),
            described(&["after_init", "with_null_path", "with_mode_1"], "fails"),
            described(&["after_init", "when_read_fails"], "fails"),
            described(&["after_init"], "succeeds"),
            described(&["after_init"], "succeeds"),
        ];
        assert_eq!(
            names(&descriptions),
            [
                "test_open_with_null_path_and_mode_0_fails",
                "test_open_with_null_path_and_mode_1_fails",
                "test_open_when_read_fails_fails",
                "test_open_after_init_succeeds",
                "test_open_after_init_succeeds_in_a_second_way",
            ]
        );
    }

    #[test]
    fn no_word_is_cut_short() {
        let long = format!("with_{}", ["word"; 30].join("_"));
        assert_eq!(names(&[described(&[&long], "fails")]), ["test_open_fails"]);
        assert_eq!(in_words("\"an antidisestablishmentarian act\""), "an_act");
        assert_eq!(
            [2, 11, 22, 103, 112].map(ordinal),
            ["second", "11th", "22nd", "103rd", "112th"]
        );
    }
}

#[test]
fn any_bytes_can_be_put_in_words() {
    let mut rng = crate::sys::rng::Rng::new(1);
    for _ in 0..5000 {
        let text: Vec<u8> =
            (0..rng.below(8)).map(|_| rng.one_of(*b"\\37xu-a \xc3\xa9\xff")).collect();
        for phrase in text_in_words("text", &text) {
            assert!(
                phrase.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
                "{phrase}"
            );
        }
    }
}
