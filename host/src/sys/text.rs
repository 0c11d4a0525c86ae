//! Bytes from users and subjects: how they are stored in JSON and shown on a terminal.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// A JSON string if the bytes are UTF-8, and otherwise `{"hex": "..."}`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Text(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or {\"hex\": \"...\"}")]
enum Stored {
    Plain(String),
    Encoded { hex: String },
}

impl From<Text> for Stored {
    fn from(text: Text) -> Self {
        String::from_utf8(text.0)
            .map_or_else(|error| Self::Encoded { hex: hex::encode(error.as_bytes()) }, Self::Plain)
    }
}

impl TryFrom<Stored> for Text {
    type Error = hex::FromHexError;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        match stored {
            Stored::Plain(text) => Ok(Self(text.into_bytes())),
            Stored::Encoded { hex } => hex::decode(hex).map(Self),
        }
    }
}

impl Text {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Without a byte-order mark, and with every line ended by a line feed.
pub fn with_line_feeds(text: &[u8]) -> Vec<u8> {
    let text = without_byte_order_mark(text);
    let unified = |(at, &byte): (usize, &u8)| match byte {
        b'\r' => (text.get(at + 1) != Some(&b'\n')).then_some(b'\n'),
        _ => Some(byte),
    };
    text.iter().enumerate().filter_map(unified).collect()
}

/// One line that cannot steer a terminal: control characters and stray bytes become escapes.
pub fn visible(bytes: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\n' | '\r' | '\t' => shown.extend(letter.escape_default()),
                _ if letter.is_control() => escape(letter.to_string().as_bytes(), &mut shown),
                _ => shown.push(letter),
            }
        }
        escape(chunk.invalid(), &mut shown);
    }
    shown
}

fn escape(bytes: &[u8], shown: &mut String) {
    for byte in bytes {
        let _ = write!(shown, "\\x{byte:02x}");
    }
}

/// Like [`visible`], but the lines stay lines.
pub fn visible_lines(bytes: impl AsRef<[u8]>) -> String {
    let lines = bytes.as_ref().trim_ascii_end().split(|&byte| byte == b'\n');
    lines.map(visible).collect::<Vec<_>>().join("\n")
}

/// The known word that a mistyped one is most like.
pub fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known.min_by_key(|candidate| strsim::damerau_levenshtein(word, candidate))
}

/// Like [`visible`], as an unambiguous string literal.
pub fn quoted(bytes: &[u8]) -> String {
    let escaped = bytes
        .iter()
        .flat_map(|&byte| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
    format!("\"{}\"", visible(escaped.collect::<Vec<u8>>()))
}

/// A C string literal that holds exactly these bytes.
///
/// Unprintable bytes are written as three octal digits, because a hex escape would swallow a digit
/// that follows it. The second `?` of a pair is escaped so that the two cannot start a trigraph.
pub fn c_literal(text: impl AsRef<[u8]>) -> String {
    let bytes = text.as_ref();
    let escape = |(at, &byte): (usize, &u8)| match byte {
        b'\n' => "\\n".into(),
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b'?' if bytes[..at].ends_with(b"?") => "\\?".into(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().enumerate().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bytes_that_are_not_utf8_are_stored_as_hex() {
        for (bytes, json) in [(&b"\xc3\xa9\0"[..], r#""é\u0000""#), (b"\xff1", r#"{"hex":"ff31"}"#)]
        {
            assert_eq!(serde_json::to_string(&Text(bytes.to_vec())).unwrap(), json);
            assert_eq!(serde_json::from_str::<Text>(json).unwrap().0, bytes);
        }
    }

    #[test]
    fn escape_sequences_are_shown_and_not_obeyed() {
        assert_eq!(quoted(b"\x1b[2J\xc2\x9b\xff\"\\\xc3\xa9\n"), r#""\x1b[2J\xc2\x9b\xff\"\\é\n""#);
    }

    #[test]
    fn a_literal_keeps_nuls_trigraphs_and_other_bytes_apart() {
        assert_eq!(c_literal(b"\x001??/\"\xff\n"), r#""\0001?\?/\"\377\n""#);
    }
}
