//! Bytes from users and subjects: how they are decoded, stored in JSON and shown on a terminal.

use std::fmt::{Display, Write};

use serde::{Deserialize, Serialize};
use unicode_bom::Bom;

use super::error::bad_input;

/// Any bytes. In JSON they are a string if they are UTF-8, and otherwise `{"hex": "..."}`.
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
        match String::from_utf8(text.0) {
            Ok(plain) => Self::Plain(plain),
            Err(error) => Self::Encoded { hex: hex::encode(error.as_bytes()) },
        }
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

/// A file starts with the byte-order mark of UTF-16, which covhound does not read.
#[derive(Debug, PartialEq, Eq)]
pub struct Utf16Error;

impl Utf16Error {
    /// The error to show to the user, who knows the file by `name`.
    pub fn in_file(self, name: impl Display) -> anyhow::Error {
        bad_input!("{name} is in UTF-16. Save it as UTF-8")
    }
}

/// A file's content without the UTF-8 byte-order mark that editors on Windows put before it.
pub fn without_byte_order_mark(bytes: &[u8]) -> Result<&[u8], Utf16Error> {
    match Bom::from(bytes) {
        mark @ Bom::Utf8 => Ok(&bytes[mark.len()..]),
        // The mark of little-endian UTF-32 is also that of UTF-16, followed by a NUL.
        Bom::Utf16Le | Bom::Utf16Be | Bom::Utf32Le => Err(Utf16Error),
        _ => Ok(bytes),
    }
}

/// A source without its byte-order mark, and with a line feed for each CR LF and each lone CR.
pub fn with_line_feeds(source: &[u8]) -> Vec<u8> {
    let text = without_byte_order_mark(source).unwrap_or(source);
    let mut unified = Vec::with_capacity(text.len());
    for (at, &byte) in text.iter().enumerate() {
        if byte != b'\r' {
            unified.push(byte);
        } else if text.get(at + 1) != Some(&b'\n') {
            unified.push(b'\n');
        }
    }
    unified
}

/// The bytes as one line that is safe to print. Control characters, which could steer a terminal,
/// and bytes that are not UTF-8 become escapes.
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

/// Like [`visible`], but line feeds are kept, and trailing white space is dropped.
pub fn visible_lines(bytes: impl AsRef<[u8]>) -> String {
    let lines = bytes.as_ref().trim_ascii_end().split(|&byte| byte == b'\n');
    lines.map(visible).collect::<Vec<_>>().join("\n")
}

/// The text with an underscore for each character that an identifier cannot hold.
pub fn as_identifier(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// The known word that a mistyped one is most like.
pub fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known.min_by_key(|candidate| strsim::damerau_levenshtein(word, candidate))
}

/// Like [`visible`], as an unambiguous string literal.
pub fn quoted(bytes: &[u8]) -> String {
    let mut escaped = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if matches!(byte, b'"' | b'\\') {
            escaped.push(b'\\');
        }
        escaped.push(byte);
    }
    format!("\"{}\"", visible(escaped))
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
    fn a_utf8_mark_is_dropped_and_a_utf16_mark_is_refused() {
        assert_eq!(without_byte_order_mark(b"\xef\xbb\xbfint"), Ok(&b"int"[..]));
        assert_eq!(without_byte_order_mark(b"+/v8"), Ok(&b"+/v8"[..]));
        assert_eq!(without_byte_order_mark(b"\xff\xfei\0"), Err(Utf16Error));
        assert_eq!(without_byte_order_mark(b"\xfe\xff\0i"), Err(Utf16Error));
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
