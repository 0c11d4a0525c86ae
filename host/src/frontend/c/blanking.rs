//! Takes parts out of C text, and leaves every other line on its own number.

use std::ops::Range;

/// The end of the string or character literal that starts at `start`. A stray quote ends with its line.
fn end_of_literal(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[start] {
            break;
        }
    }
    at.min(text.len())
}

fn end_of_comment(text: &[u8], start: usize) -> Option<usize> {
    let end = match text.get(start..start + 2)? {
        b"/*" => (start + 3..text.len()).find(|&at| text[at - 1..=at] == *b"*/").map(|at| at + 1),
        b"//" => (start..text.len()).find(|&at| text[at] == b'\n' && text[at - 1] != b'\\'),
        _ => return None,
    };
    Some(end.unwrap_or(text.len()))
}

pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let (mut code, mut at) = (Vec::with_capacity(text.len()), 0);
    // The first sign of the line, as continuations extend it.
    let mut opener = None;
    while let Some(&byte) = text.get(at) {
        if let Some(end) = end_of_comment(text, at) {
            let line_break: &[u8] = if opener == Some(b'#') { b"\\\n" } else { b"\n" };
            code.push(b' ');
            code.extend(line_break.repeat(line_breaks(&text[at..end])));
            at = end;
            continue;
        }
        match byte {
            b'\n' if code.last() != Some(&b'\\') => opener = None,
            _ => opener = opener.or(Some(byte).filter(|byte| !byte.is_ascii_whitespace())),
        }
        let end = if b"\"'".contains(&byte) { end_of_literal(text, at) } else { at + 1 };
        code.extend(&text[at..end]);
        at = end;
    }
    code
}

/// The number and the file of a `#line` directive, or of the preprocessor's own `# 12 "file"`.
pub fn line_marker(line: &[u8]) -> Option<(u32, Option<String>)> {
    let rest = String::from_utf8_lossy(line.trim_ascii_start().strip_prefix(b"#")?);
    let number =
        rest.trim_start().trim_start_matches("line").split_whitespace().next()?.parse().ok()?;
    Some((number, rest.split('"').nth(1).map(String::from)))
}

pub fn without_line_markers(code: &[u8]) -> Vec<u8> {
    let lines = code.split(|&byte| byte == b'\n');
    lines
        .map(|line| if line_marker(line).is_some() { &[] } else { line })
        .collect::<Vec<_>>()
        .join(&b'\n')
}

/// With spaces for its comments, line markers and byte-order mark, so that every other byte stays in its place.
pub fn blanked(text: &[u8]) -> Vec<u8> {
    let (mut code, mut opener) = (text.to_vec(), None);
    let mut at = text.len() - crate::sys::text::without_byte_order_mark(text).len();
    code[..at].fill(b' ');
    while let Some(&byte) = text.get(at) {
        if let Some(end) = end_of_comment(text, at) {
            for inner in (at..end).filter(|&inner| text[inner] != b'\n') {
                let continues = opener == Some(b'#') && inner + 1 < end && text[inner + 1] == b'\n';
                code[inner] = if continues { b'\\' } else { b' ' };
            }
            at = end;
            continue;
        }
        match byte {
            b'\n' if !text[..at].ends_with(b"\\") && !text[..at].ends_with(b"\\\r") => {
                opener = None
            }
            _ => opener = opener.or(Some(byte).filter(|byte| !byte.is_ascii_whitespace())),
        }
        at = if b"\"'".contains(&byte) { end_of_literal(text, at) } else { at + 1 };
    }
    let lines = code.split_mut(|&byte| byte == b'\n');
    lines.filter(|line| line_marker(line).is_some()).for_each(|line| line.fill(b' '));
    code
}

pub fn without_literals(code: &[u8]) -> Vec<u8> {
    let (mut kept, mut at) = (Vec::new(), 0);
    while let Some(&byte) = code.get(at) {
        let is_quote = b"\"'".contains(&byte);
        kept.push(if is_quote { b' ' } else { byte });
        at = if is_quote { end_of_literal(code, at) } else { at + 1 };
    }
    kept
}

fn line_breaks(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

/// Puts `new`, which must have no more lines, in the place of a range.
pub fn replace(text: &mut Vec<u8>, range: Range<usize>, new: &[u8]) {
    let padding = line_breaks(&text[range.clone()]).saturating_sub(line_breaks(new));
    text.splice(range, new.iter().copied().chain(std::iter::repeat_n(b'\n', padding)));
}

/// Without blank lines, and so with other line numbers. One that ends a continued line stays.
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
