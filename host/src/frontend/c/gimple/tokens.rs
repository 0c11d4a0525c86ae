//! Splits gcc's dump into lines of tokens. This never fails: what it does not know becomes a token
//! that no statement can hold.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A name or a keyword. A name that an `asm` label gave starts with `*`.
    Word(&'a str),
    Number(&'a str),
    /// What stands between the quotes of a string, with its escapes.
    Text(&'a str),
    Sign(&'a str),
}

#[derive(Default)]
pub struct Line<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The source line that it comes from, or 0.
    pub source_line: u32,
}

/// Longer signs come before those that they start with.
const SIGNS: [&str; 18] = [
    "[return slot optimization]",
    "{ref-all}",
    "<retval>",
    "/[ex]",
    "={v}",
    "(OVF)",
    "(ab)",
    "...",
    "(D)",
    "->",
    "<<",
    ">>",
    "<=",
    ">=",
    "==",
    "!=",
    "&&",
    "||",
];

/// These say nothing that the prover needs.
const SKIPPED_SIGNS: [&str; 4] = ["[return slot optimization]", "{ref-all}", "(OVF)", "(ab)"];

pub struct Lines<'a> {
    rest: &'a str,
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_$".contains(letter) || !letter.is_ascii()
}

/// The length of the word at the start. A dot belongs to it in `count.0` and `__gcov0.main`, but not
/// in `pointD_12.xD_10`, where it follows the number of a declaration and leads to a member.
fn word_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += text[length..].find(|letter| !is_in_word(letter)).unwrap_or(text.len() - length);
        let (word, rest) = text.split_at(length);
        let goes_on = rest.strip_prefix('.').is_some_and(|after| {
            after.starts_with(|letter: char| letter.is_ascii_digit())
                || (after.starts_with(is_in_word) && declared_name(word).is_none())
        });
        if !goes_on {
            return length;
        }
        length += 1;
    }
}

fn number_length(text: &str) -> usize {
    let mut previous = ' ';
    let ends = |letter: char| {
        let is_exponent_sign = previous == 'e' && "+-".contains(letter);
        previous = letter;
        !(letter.is_ascii_alphanumeric() || letter == '.' || is_exponent_sign)
    };
    text.find(ends).unwrap_or(text.len())
}

/// The length of a text's start up to the bracket that closes its first one.
fn bracketed_length(text: &str, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })?;
    Some(end + 1)
}

/// The length and the line of a location such as `[a.c:12:3]`, if the text starts with one.
fn location(text: &str) -> Option<(usize, u32)> {
    let length = bracketed_length(text, b'[', b']')?;
    let inside = &text[1..length - 1];
    let inside = inside.rsplit_once(" discrim ").map_or(inside, |(place, _)| place);
    let mut parts = inside.rsplit(':');
    parts.next()?.parse::<u32>().ok()?;
    Some((length, parts.next()?.parse().ok()?))
}

/// The length of the string at the start with its quotes, or `None` if the line does not close it.
fn string_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// gcc ends the name of each declaration with `D_` and a number. This gives the name without them.
pub fn declared_name(word: &str) -> Option<&str> {
    let (name, number) = word.rsplit_once("D_")?;
    number.parse::<u32>().is_ok().then(|| name.trim_start_matches('*'))
}

/// The bytes of a string. gcc leaves out the NUL at its end.
pub fn unescaped(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (byte, length) = match escape.bytes().next()? {
            b'x' => (u8::from_str_radix(escape.get(1..3)?, 16).ok()?, 3),
            b'b' => (8, 1),
            b't' => (b'\t', 1),
            b'n' => (b'\n', 1),
            b'v' => (11, 1),
            b'f' => (12, 1),
            b'r' => (b'\r', 1),
            digit @ b'1'..=b'7' => (digit - b'0', 1),
            sign @ (b'\\' | b'"' | b'\'') => (sign, 1),
            _ => return None,
        };
        bytes.push(byte);
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

impl<'a> Lines<'a> {
    pub fn of(dump: &'a str) -> Self {
        Self { rest: dump }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// gcc prints the text of an `asm` as it is, with any quotes and line breaks in it. Only its
    /// words matter.
    fn read_assembly(&mut self, line: &mut Line<'a>) {
        let mut text = self.take(self.rest.find(");\n").map_or(self.rest.len(), |end| end + 2));
        while let Some(start) = text.find(is_in_word) {
            let (word, rest) = text[start..].split_at(word_length(&text[start..]));
            line.tokens.push(Token::Word(word));
            text = rest;
        }
    }

    fn read_word(&mut self, prefix: usize, line: &mut Line<'a>) {
        let word = self.take(prefix + word_length(&self.rest[prefix..]));
        line.tokens.push(Token::Word(word));
        if word == "__asm__" {
            self.read_assembly(line);
        } else if matches!(word, "struct" | "union") && self.rest.starts_with(" \n") {
            // A record without a name is followed by its members, on lines of their own.
            let body = self.rest.trim_start();
            if body.starts_with('{')
                && let Some(length) = bracketed_length(body, b'{', b'}')
            {
                self.rest = &body[length..];
            }
        }
    }

    fn read_token(&mut self, first: char, line: &mut Line<'a>) {
        let after = &self.rest[first.len_utf8()..];
        // The dot of a member follows a token, and that of an internal function starts a call.
        let starts_call = matches!(line.tokens.last(), None | Some(Token::Sign("=")));
        if first.is_ascii_digit() {
            line.tokens.push(Token::Number(self.take(number_length(self.rest))));
        } else if is_in_word(first) {
            self.read_word(0, line);
        } else if (first == '*' || (first == '.' && starts_call)) && after.starts_with(is_in_word) {
            self.read_word(1, line);
        } else if first == '"'
            && let Some(length) = string_length(self.rest)
        {
            line.tokens.push(Token::Text(&self.take(length)[1..length - 1]));
        } else if first == '['
            && let Some((length, source_line)) = location(self.rest)
        {
            self.take(length);
            if line.source_line == 0 {
                line.source_line = source_line;
            }
        } else {
            let long = SIGNS.iter().find(|sign| self.rest.starts_with(**sign));
            let sign = self.take(long.map_or(1, |sign| sign.len()));
            if !SKIPPED_SIGNS.contains(&sign) {
                line.tokens.push(Token::Sign(sign));
            }
        }
    }
}

/// Blank lines and comments are left out.
impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let mut line = Line::default();
        while let Some(first) = self.rest.chars().next() {
            if first == '\n' && !line.tokens.is_empty() {
                break;
            } else if first == '\n' {
                self.take(1);
                line.source_line = 0;
            } else if first == ' ' {
                self.take(1);
            } else if line.tokens.is_empty() && (first == '#' || self.rest.starts_with("//")) {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else {
                self.read_token(first, &mut line);
            }
        }
        (!line.tokens.is_empty()).then_some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::Token::{Number, Sign, Text, Word};
    use super::*;

    fn lines(dump: &str) -> Vec<Vec<Token<'_>>> {
        Lines::of(dump).map(|line| line.tokens).collect()
    }

    #[test]
    fn a_location_is_told_from_an_index_and_from_a_string() {
        let dump = "  [x [old]/a.c:7:2 discrim 1] n.0D_5[1] = [a.c:9:1] \"[a.c:1:1] \\\"\";\n";
        let line = Lines::of(dump).next().unwrap();
        assert_eq!(line.source_line, 7);
        let index = [Word("n.0D_5"), Sign("["), Number("1"), Sign("]")];
        assert_eq!(line.tokens[..4], index);
        assert_eq!(line.tokens[4..], [Sign("="), Text("[a.c:1:1] \\\""), Sign(";")]);
    }

    #[test]
    fn a_dot_leads_to_a_member_only_after_a_declaration() {
        assert_eq!(lines("sD_1.xD_2")[0], [Word("sD_1"), Sign("."), Word("xD_2")]);
        assert_eq!(lines("__gcov0.mainD_9")[0], [Word("__gcov0.mainD_9")]);
        assert_eq!(lines("_1 = .VA_ARG")[0], [Word("_1"), Sign("="), Word(".VA_ARG")]);
    }

    #[test]
    fn assembly_with_quotes_does_not_swallow_the_next_statement() {
        let found = lines("__asm__(\"a \" b\nc\" : \"=r\" x_1);\nreturn;\n");
        assert_eq!(found[0].last(), Some(&Word("x_1")));
        assert_eq!(found[1], [Word("return"), Sign(";")]);
    }

    #[test]
    fn a_hexadecimal_escape_has_two_digits() {
        assert_eq!(unescaped(r"a\x00b\n\\\xff1").unwrap(), b"a\0b\n\\\xff1");
    }
}
