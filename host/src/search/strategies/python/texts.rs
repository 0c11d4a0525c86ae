//! Makes and changes strings. Their parts are the constants of the code that gets them, samples of
//! the patterns that it matches them against, and the strings of other tests.

use super::drawing::{Destination, Drawer};
use crate::model::python::Value;
use crate::model::value::Scalar;

/// Letters of several scripts, a combining mark, a joiner, an emoji, and a digit and a space that
/// are not ASCII.
const BEYOND_ASCII: [&str; 12] =
    ["é", "ß", "É", "ж", "中", "e\u{301}", "\u{200d}", "\u{1f600}", "\u{663}", "\u{a0}", "€", "½"];
const SEPARATORS: [&str; 14] = ["", "", "", " ", " ", " ", "\n", ",", ".", "-", "=", ":", "/", "_"];

impl Drawer<'_> {
    /// A constant or a sample of a pattern, from the code that a function may run.
    fn constant(&mut self, to: Destination) -> Option<Vec<u8>> {
        let groups = &to.function.constants;
        let index = if self.rng.one_in(2) {
            self.rng.small(groups.len())
        } else {
            self.rng.below(groups.len())
        };
        self.rng.pick(&self.api.constants[*groups.get(index)?].texts).cloned()
    }

    /// A string that another test has passed.
    fn known_text(&mut self, to: Destination) -> Option<Vec<u8>> {
        let parameter = to.parameter.filter(|_| !self.rng.one_in(3));
        let example = parameter.and_then(|parameter| self.rng.pick(&parameter.examples)?.first());
        if let Some(Value::Text(text) | Value::Bytes(text)) = example {
            return Some(text.clone());
        }
        let donor = &self.corpus.entries.get(self.rng.late(self.corpus.entries.len()))?.input;
        let channels: Vec<_> = donor.text_channels().skip(1).collect();
        Some(donor.text(*self.rng.pick(&channels)?).to_vec())
    }

    fn token(&mut self, to: Destination) -> Vec<u8> {
        let found = match self.rng.below(16) {
            0..7 => self.constant(to).or_else(|| self.constant(to)),
            7 => self.corpus.vocabulary.pick_word(&mut self.rng).map(<[u8]>::to_vec),
            8 => Some(self.rng.one_of(BEYOND_ASCII).into()),
            9..11 => Some(self.number(Scalar::INT, to).to_string().into_bytes()),
            11 => Some(vec![b' ' + self.rng.below(95) as u8]),
            12 => self.known_text(to),
            _ => None,
        };
        let first = if self.rng.one_in(6) { b'A' } else { b'a' };
        found.unwrap_or_else(|| {
            (0..=self.rng.small(6)).map(|_| first + self.rng.below(26) as u8).collect()
        })
    }

    fn separator(&mut self) -> &'static [u8] {
        self.rng.one_of(SEPARATORS).as_bytes()
    }

    pub fn text(&mut self, to: Destination) -> Vec<u8> {
        match self.rng.below(16) {
            0 => Vec::new(),
            1..3 => self.known_text(to).unwrap_or_default(),
            3..11 => self.token(to),
            _ => {
                let tokens: Vec<_> = (0..2 + self.rng.small(5)).map(|_| self.token(to)).collect();
                tokens.join(self.separator())
            }
        }
    }

    pub fn bytes(&mut self, to: Destination) -> Vec<u8> {
        if self.rng.one_in(2) {
            return self.text(to);
        }
        (0..self.rng.small(32)).map(|_| self.dictionary.byte(&mut self.rng)).collect()
    }

    /// A place in a text: one of its ends, a place beside a sign, or any other.
    fn place_in(&mut self, text: &[u8]) -> usize {
        let anywhere = self.rng.below(text.len() + 1);
        match self.rng.below(6) {
            0 => 0,
            1 | 2 => text.len(),
            3 | 4 => {
                anywhere
                    + text[anywhere..].iter().take_while(|it| it.is_ascii_alphanumeric()).count()
            }
            _ => anywhere,
        }
    }

    pub fn change_text(&mut self, text: &mut Vec<u8>, to: Destination) {
        let start = self.place_in(text);
        let end = start.max(self.place_in(text));
        let word_start =
            start - text[..start].iter().rev().take_while(|it| it.is_ascii_alphanumeric()).count();
        let (replaced, new) = match self.rng.below(12) {
            0..3 => (start..start, self.token(to)),
            3 => (start..start, [self.separator(), &self.token(to)].concat()),
            4 | 5 => (word_start..start, self.token(to)),
            6 => (start..end, self.token(to)),
            7 => (start..end, Vec::new()),
            // Saying something twice finds the checks for duplicates.
            8 => (text.len()..text.len(), [self.separator(), &text[start.min(end)..]].concat()),
            9 => (text.len()..text.len(), [b"\n", &text[..]].concat()),
            10 => {
                let other = self.known_text(to).unwrap_or_default();
                let lead = self.rng.one_of([&b"\n"[..], b"\n", b" ", b""]);
                (text.len()..text.len(), [lead, &other].concat())
            }
            _ => {
                let other = self.known_text(to).unwrap_or_default();
                (start..text.len(), other[self.place_in(&other)..].to_vec())
            }
        };
        text.splice(replaced, new);
    }
}
