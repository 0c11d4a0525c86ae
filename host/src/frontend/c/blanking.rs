//! Takes parts out of C text, and leaves every other line on its own number.

use std::ops::Range;

use crate::sys::text::without_byte_order_mark;

/// The end of the string or character literal that starts at `start`. One that is never closed, as
/// in `#error don't`, ends with its line.
fn end_of_literal(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(&byte) = text.get(at)
        && byte != b'\n'
    {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[start] {
            break;
        }
    }
    at.min(text.len())
}

/// The end of the comment that starts at `start`, or `None` if none starts there.
fn end_of_comment(text: &[u8], start: usize) -> Option<usize> {
    let end = match text.get(start..start + 2)? {
        b"/*" => (start + 3..text.len()).find(|&at| text[at - 1..=at] == *b"*/").map(|at| at + 1),
        b"//" => (start..text.len()).find(|&at| text[at] == b'\n' && text[at - 1] != b'\\'),
        _ => return None,
    };
    Some(end.unwrap_or(text.len()))
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'')
}

/// The end of the literal that starts at `start`, or else of the single byte there.
fn end_of_literal_or_byte(text: &[u8], start: usize) -> usize {
    if is_quote(text[start]) { end_of_literal(text, start) } else { start + 1 }
}

/// A line as the preprocessor sees it, which a backslash continues on the next.
///
/// A comment of several lines does not end a directive. So when such a comment is taken out of a
/// directive, each line break that stays needs a backslash before it.
#[derive(Default)]
struct LogicalLine {
    /// Its first byte that is not white space.
    first: Option<u8>,
}

impl LogicalLine {
    fn push(&mut self, byte: u8, follows_backslash: bool) {
        if byte == b'\n' && !follows_backslash {
            self.first = None;
        } else if self.first.is_none() && !byte.is_ascii_whitespace() {
            self.first = Some(byte);
        }
    }

    fn is_directive(&self) -> bool {
        self.first == Some(b'#')
    }
}

/// The text with a space for each comment, followed by the line breaks that the comment held.
pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let mut code = Vec::with_capacity(text.len());
    let mut line = LogicalLine::default();
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        if let Some(end) = end_of_comment(text, at) {
            let line_break: &[u8] = if line.is_directive() { b"\\\n" } else { b"\n" };
            code.push(b' ');
            code.extend(line_break.repeat(line_breaks(&text[at..end])));
            at = end;
            continue;
        }
        line.push(byte, code.ends_with(b"\\"));
        let end = end_of_literal_or_byte(text, at);
        code.extend(&text[at..end]);
        at = end;
    }
    code
}

/// The number and the file of a `#line` directive, or of the preprocessor's own `# 12 "file"`.
pub fn line_marker(line: &[u8]) -> Option<(u32, Option<String>)> {
    let rest = String::from_utf8_lossy(line.trim_ascii_start().strip_prefix(b"#")?);
    let number = rest.trim_start().trim_start_matches("line").split_whitespace().next()?;
    let file = rest.split('"').nth(1).map(String::from);
    Some((number.parse().ok()?, file))
}

/// The code with an empty line for each line marker.
pub fn without_line_markers(code: &[u8]) -> Vec<u8> {
    let lines: Vec<_> = code
        .split(|&byte| byte == b'\n')
        .map(|line| if line_marker(line).is_some() { &[] } else { line })
        .collect();
    lines.join(&b'\n')
}

/// The text with spaces over its comments, line markers and byte-order mark. Every other byte keeps
/// its offset.
pub fn blanked(text: &[u8]) -> Vec<u8> {
    let mut code = text.to_vec();
    let mut line = LogicalLine::default();
    let mut at = text.len() - without_byte_order_mark(text).unwrap_or(text).len();
    code[..at].fill(b' ');
    while let Some(&byte) = text.get(at) {
        if let Some(end) = end_of_comment(text, at) {
            blank_comment(&mut code[at..end], line.is_directive());
            at = end;
            continue;
        }
        line.push(byte, text[..at].ends_with(b"\\") || text[..at].ends_with(b"\\\r"));
        at = end_of_literal_or_byte(text, at);
    }
    for line in code.split_mut(|&byte| byte == b'\n') {
        if line_marker(line).is_some() {
            line.fill(b' ');
        }
    }
    code
}

fn blank_comment(comment: &mut [u8], is_in_directive: bool) {
    for at in 0..comment.len() {
        if comment[at] != b'\n' {
            let continues = is_in_directive && comment.get(at + 1) == Some(&b'\n');
            comment[at] = if continues { b'\\' } else { b' ' };
        }
    }
}

/// The code with a space for each string or character literal.
pub fn without_literals(code: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut at = 0;
    while let Some(&byte) = code.get(at) {
        kept.push(if is_quote(byte) { b' ' } else { byte });
        at = end_of_literal_or_byte(code, at);
    }
    kept
}

fn line_breaks(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

/// Puts `new` in the place of a range, and pads it to as many lines. It must not have more.
pub fn replace(text: &mut Vec<u8>, range: Range<usize>, new: &[u8]) {
    let padding = line_breaks(&text[range.clone()]).saturating_sub(line_breaks(new));
    text.splice(range, new.iter().copied().chain(std::iter::repeat_n(b'\n', padding)));
}

/// The text without blank lines, which changes its line numbers. A blank line after a backslash
/// stays, because it ends a continued line.
pub fn compact(text: &[u8]) -> Vec<u8> {
    let mut compact = Vec::new();
    for line in text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end) {
        if !line.is_empty() || compact.ends_with(b"\\\n") {
            compact.extend(line.iter().chain(b"\n"));
        }
    }
    compact
}

#[test]
fn comments_go_and_what_only_looks_like_one_stays() {
    for (source, code) in [
        ("a/**/b /*/ x\n y */ c // d\\\n e\nf", "a b  \n c  \n\nf"),
        (r#"p("/* \" //", '"'); /* x */"#, r#"p("/* \" //", '"');  "#),
        ("#define A 1 /* x\n y */ + 2\nb /*\n*/", "#define A 1  \\\n + 2\nb  \n"),
        ("#error don't\n// x", "#error don't\n "),
    ] {
        assert_eq!(String::from_utf8(without_comments(source.as_bytes())).unwrap(), code);
    }
    assert_eq!(compact(b"#define A \\\n \n\n  b; \n"), b"#define A \\\n\n  b;\n");
}
