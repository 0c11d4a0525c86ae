//! Takes the words, numbers and strings of a line, from left to right.

use super::Read;
use crate::model::calls::named::Value;
use crate::model::literal::{literal_value, unescape};
use crate::model::value::Number;

/// C has no literals for these, so a transcript has expressions.
const EXPRESSIONS: [(&str, Number); 5] = [
    ("(0.0 / 0.0)", Number::Real(f64::NAN)),
    ("(1.0 / 0.0)", Number::Real(f64::INFINITY)),
    ("(-1.0 / 0.0)", Number::Real(f64::NEG_INFINITY)),
    ("(-2147483647 - 1)", Number::Int(i32::MIN as i128)),
    ("(-9223372036854775807 - 1)", Number::Int(i64::MIN as i128)),
];

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a str,
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '$'
}

pub fn as_value(number: Number) -> Value {
    match number {
        Number::Int(integer) => Value::integer(integer),
        Number::Real(_) => Value::Real(number.to_string()),
    }
}

impl<'a> Cursor<'a> {
    /// Takes `text` if that comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    pub fn expect(&mut self, text: &str) -> Read<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> String {
        const MOST_SHOWN: usize = 30;
        let found: String = self.rest.chars().take(MOST_SHOWN).collect();
        format!("{wanted} is needed where `{found}` stands")
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()))
    }

    pub fn is_at_word(&self) -> bool {
        self.rest.starts_with(|letter: char| is_in_word(letter) && !letter.is_ascii_digit())
    }

    pub fn word(&mut self) -> Read<&'a str> {
        if !self.is_at_word() {
            return Err(self.unexpected("a name"));
        }
        Ok(self.take_while(is_in_word))
    }

    pub fn count(&mut self) -> Read<usize> {
        let start = *self;
        let digits = self.take_while(|letter| letter.is_ascii_digit());
        digits.parse().map_err(|_| start.unexpected("a count"))
    }

    /// Takes a literal that lies between two of these quotes, and returns it with them.
    fn quoted(&mut self, quote: char) -> Read<&'a str> {
        let mut letters = self.rest.char_indices();
        if letters.next() == Some((0, quote)) {
            while let Some((at, letter)) = letters.next() {
                if letter == quote {
                    return Ok(self.take(at + 1));
                }
                if letter == '\\' {
                    letters.next();
                }
            }
        }
        Err(self.unexpected("a whole literal"))
    }

    pub fn string(&mut self) -> Read<Vec<u8>> {
        Ok(unescape(self.quoted('"')?.as_bytes()))
    }

    /// Takes a string and a size, as in `"ab", 3`. The size may count the string's NUL.
    pub fn bytes(&mut self) -> Read<Vec<u8>> {
        let mut bytes = self.string()?;
        self.expect(", ")?;
        let size = self.count()?;
        if size > bytes.len() + 1 {
            return Err(format!("a string does not have {size} bytes"));
        }
        bytes.resize(size, 0);
        Ok(bytes)
    }

    pub fn number(&mut self) -> Read<Number> {
        if let Some((_, number)) = EXPRESSIONS.iter().find(|(text, _)| self.eat(text)) {
            return Ok(*number);
        }
        let start = *self;
        let literal = match self.rest.starts_with('\'') {
            true => self.quoted('\'')?,
            false => self.take_while(|letter| is_in_word(letter) || "+-.".contains(letter)),
        };
        // A float has just the digits that tell it from other floats, and would be another double.
        if let Some(float) = literal.strip_suffix('f').and_then(|text| text.parse::<f32>().ok()) {
            return Ok(Number::Real(float.into()));
        }
        literal_value(literal.as_bytes()).ok_or_else(|| start.unexpected("a number"))
    }

    /// Skips a cast, if one comes next. The type of the place says all that it would.
    pub fn skip_cast(&mut self) {
        if !self.rest.starts_with('(') {
            return;
        }
        let mut depth = 0;
        let end = self.rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        });
        self.take(end.map_or(0, |end| end + 1));
    }
}

#[test]
fn numbers_and_strings_are_read_as_c_reads_them() {
    let number = |rest| Cursor { rest }.number().map(as_value);
    assert_eq!(number("0x1f)"), Ok(Value::Integer(31)));
    assert_eq!(number("'\\'', 1"), Ok(Value::Integer(39)));
    assert_eq!(number("18446744073709551615u"), Ok(Value::integer(u64::MAX.into())));
    assert_eq!(number("(-2147483647 - 1)"), Ok(Value::Integer(i32::MIN.into())));
    assert_eq!(number("0.1f"), Ok(as_value(Number::Real(0.1f32.into()))));
    assert_eq!(number("1e+300L"), Ok(as_value(Number::Real(1e300))));
    assert!(number("1z").is_err());

    let bytes = |rest| Cursor { rest }.bytes();
    assert_eq!(bytes(r#""a\", \001", 6"#), Ok(b"a\", \x01\0".to_vec()));
    assert!(bytes(r#""a", 3"#).is_err() && bytes(r#""a\", 1"#).is_err());
}
