//! Breaks long statements of C into lines that fit a reviewer's screen.

const WIDTH: usize = 120;
/// What a line of a comment needs for its marks, and for the spaces that make its text safe there.
pub const COMMENT_MARGIN: usize = 10;
const CONTINUATION: &str = "    ";
/// A line of a string literal holds at least this much, however deeply it is indented.
const SHORTEST_PART: usize = 40;

/// Breaks each line of `code` after commas, and within string literals that are too long by
/// themselves. The first line is taken to follow `indent` spaces, and the others get them here.
pub fn wrapped(code: &str, indent: usize) -> String {
    let mut lines = Vec::new();
    for line in code.lines() {
        lines.extend(wrapped_line(line, WIDTH - indent));
    }
    lines.join(&format!("\n{}", " ".repeat(indent)))
}

fn wrapped_line(line: &str, width: usize) -> Vec<String> {
    if line.len() <= width {
        return vec![line.into()];
    }
    let margin = line[..line.len() - line.trim_start().len()].to_owned() + CONTINUATION;
    let room = width.saturating_sub(margin.len()).max(SHORTEST_PART);
    let mut lines = Vec::new();
    let mut current = String::new();
    for piece in pieces(line, room).iter().flat_map(|piece| narrower(piece, room)) {
        if current.len() + piece.trim_end().len() > width && !current.trim().is_empty() {
            lines.push(current.trim_end().into());
            current.clone_from(&margin);
        }
        current += piece;
    }
    lines.push(current);
    lines
}

/// A piece with several long names in it is cut after its first `=` or `(`.
fn narrower(piece: &str, room: usize) -> Vec<&str> {
    let code = piece.find(['"', '\'']).map_or(piece, |quote| &piece[..quote]);
    let cut = code.find(" = ").map(|at| at + " = ".len()).or(code.find('(').map(|at| at + 1));
    match cut.filter(|&cut| piece.trim_end().len() > room && cut < piece.len()) {
        Some(cut) => [vec![&piece[..cut]], narrower(&piece[cut..], room)].concat(),
        None => vec![piece],
    }
}

/// Breaks a text at its spaces, into lines that have room for `margin` more characters.
pub fn filled(text: &str, margin: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() + margin <= WIDTH => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// Cuts a statement wherever a line may end. Joined again, the pieces mean what it meant.
fn pieces(line: &str, room: usize) -> Vec<String> {
    // What may follow a literal before the next comma, as in `"..."});`.
    const CLOSING: usize = 6;
    let mut pieces = Vec::new();
    let mut current = String::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        if first != '"' && first != '\'' {
            current.push(first);
            rest = &rest[first.len_utf8()..];
            let may_end_line = [", ", " | ", " ? "].iter().any(|end| current.ends_with(end))
                || (current.ends_with(") ") && rest.starts_with("return "));
            if may_end_line {
                pieces.push(std::mem::take(&mut current));
            }
            continue;
        }
        let characters = characters_of_literal(rest);
        let length = characters.iter().map(|each| each.len()).sum::<usize>() + 2;
        let (literal, after) = rest.split_at(length.min(rest.len()));
        rest = after;
        if first == '\'' || current.len() + length + CLOSING <= room {
            current += literal;
            continue;
        }
        pieces.push(std::mem::take(&mut current));
        for part in parts(&characters, room - CLOSING - 2) {
            if !current.is_empty() {
                pieces.push(std::mem::take(&mut current) + " ");
            }
            current = format!("\"{part}\"");
        }
    }
    pieces.push(current);
    pieces
}

/// What lies between the quotes of the literal that `code` starts with, with each escape kept whole.
fn characters_of_literal(code: &str) -> Vec<&str> {
    let (quote, mut rest) = code.split_at(1);
    let mut characters = Vec::new();
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with(quote)) {
        let length = match rest.as_bytes() {
            [b'\\', b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] | [b'\\', b'x', _, _, ..] => 4,
            [b'\\', second, ..] if second.is_ascii() => 2,
            _ => first.len_utf8(),
        };
        characters.push(&rest[..length]);
        rest = &rest[length..];
    }
    characters
}

/// Parts of at most `room` bytes. Each ends after a line or a word of the text, if that fills half.
fn parts(mut characters: &[&str], room: usize) -> Vec<String> {
    let mut parts = Vec::new();
    while !characters.is_empty() {
        let mut used = 0;
        let fitting = characters.iter().take_while(|each| {
            used += each.len();
            used <= room
        });
        let mut count = fitting.count();
        if count < characters.len() {
            let after_last = |end: &str| {
                let at = characters[..count].iter().rposition(|each| *each == end)?;
                (at >= count / 2).then_some(at + 1)
            };
            count = after_last("\\n").or(after_last(" ")).unwrap_or(count);
        }
        parts.push(characters[..count].concat());
        characters = &characters[count..];
    }
    if parts.is_empty() {
        parts.push(String::new());
    }
    parts
}

#[test]
fn a_long_statement_is_broken_after_commas_but_not_those_of_a_literal() {
    let statement = format!("f({}',', \"a, b\");", "argument, ".repeat(11));
    assert_eq!(
        wrapped(&statement, 4),
        format!("f({}',',\n        \"a, b\");", "argument, ".repeat(11))
    );
    assert_eq!(wrapped("f(a, b);", 4), "f(a, b);");
}

#[test]
fn a_long_literal_is_split_between_its_characters() {
    let content = r#"\377\"1\\"#.repeat(50);
    let text = wrapped(&format!("CHECK_BYTES(data, \"{content}\", 200);"), 4);
    assert!(text.lines().all(|line| line.len() <= WIDTH), "{text}");
    let mut joined = String::new();
    for line in text.lines().skip(1) {
        joined += &characters_of_literal(line.trim_start()).concat();
    }
    assert_eq!(joined, content);
    assert!(text.ends_with("\", 200);"), "{text}");
}
