//! The pairs of brackets and tags in a text of any format, such as JSON, XML or an expression.

use std::ops::Range;

/// Only this much of a text is looked at.
pub const LONGEST_TEXT: usize = 512;

/// A pair of brackets or tags, with what lies between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub whole: Range<usize>,
    pub inside: Range<usize>,
}

/// What an opening bracket or tag waits for.
#[derive(PartialEq)]
enum Closer<'a> {
    Bracket(u8),
    Tag(&'a [u8]),
}

/// The tag that starts at `at`, without its angle brackets.
fn tag_at(text: &[u8], at: usize) -> Option<&[u8]> {
    let rest = text[at..].strip_prefix(b"<")?;
    let end = rest.iter().position(|byte| b"<>".contains(byte))?;
    (rest[end] == b'>').then(|| &rest[..end])
}

fn tag_name(tag: &[u8]) -> &[u8] {
    tag.split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// The groups of a text, inner ones first.
pub fn groups(text: &[u8]) -> Vec<Group> {
    pair_up(text).0
}

/// What would have to follow a text for all its brackets and tags to be closed.
pub fn missing_closers(text: &[u8]) -> Vec<u8> {
    let mut closers = Vec::new();
    for closer in pair_up(text).1.into_iter().rev() {
        match closer {
            Closer::Bracket(bracket) => closers.push(bracket),
            Closer::Tag(name) => closers.extend([b"</", name, b">"].concat()),
        }
    }
    closers
}

/// Returns the groups, and the closers that are still awaited at the end. A closer that matches
/// nothing is passed over.
fn pair_up(text: &[u8]) -> (Vec<Group>, Vec<Closer<'_>>) {
    let text = &text[..text.len().min(LONGEST_TEXT)];
    let mut groups = Vec::new();
    let mut open: Vec<(Closer, Range<usize>)> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let tag = tag_at(text, at);
        let token = at..at + tag.map_or(1, |tag| tag.len() + 2);
        at = token.end;
        let closer = match (tag, text[token.start]) {
            (Some([b'/', name @ ..]), _) => Closer::Tag(tag_name(name)),
            (Some([.., b'/']), _) => {
                groups.push(Group { whole: token, inside: at..at });
                continue;
            }
            (Some(tag), _) => {
                open.push((Closer::Tag(tag_name(tag)), token));
                continue;
            }
            (None, bracket @ (b')' | b']' | b'}')) => Closer::Bracket(bracket),
            (None, other) => {
                let pair = [b"()", b"[]", b"{}"].into_iter().find(|pair| pair[0] == other);
                open.extend(pair.map(|pair| (Closer::Bracket(pair[1]), token)));
                continue;
            }
        };
        if let Some((_, opener)) = open.pop_if(|(awaited, _)| *awaited == closer) {
            groups.push(Group { whole: opener.start..token.end, inside: opener.end..token.start });
        }
    }
    (groups, open.into_iter().map(|(closer, _)| closer).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_tags_are_paired_and_strays_are_passed_over() {
        let wholes = |text: &'static str| -> Vec<_> {
            groups(text.as_bytes()).into_iter().map(|group| &text[group.whole]).collect()
        };
        assert_eq!(wholes(") {\"a\":[1,(2]"), [""; 0]);
        assert_eq!(wholes("{\"a\":[1]} ]"), ["[1]", "{\"a\":[1]}"]);
        assert_eq!(wholes("<a k='1'><b/>1<2</a></c>"), ["<b/>", "<a k='1'><b/>1<2</a>"]);
    }

    #[test]
    fn what_is_left_open_is_closed_from_the_inside_out() {
        assert_eq!(missing_closers(b"<a k='1'><b></b>[{}(1"), b")]</a>");
    }
}
