//! What each token can be replaced by.

use crate::model::literal::literal_value;
use crate::model::mutant::Kind;
use crate::model::value::Number;

/// Each operator becomes each other one of its family.
const FAMILIES: [(Kind, &[&str]); 9] = [
    (Kind::Relational, &["<", "<=", ">", ">=", "==", "!="]),
    (Kind::Arithmetic, &["+", "-", "*", "/", "%"]),
    (Kind::Arithmetic, &["+=", "-=", "*=", "/=", "%="]),
    (Kind::Arithmetic, &["++", "--"]),
    (Kind::Arithmetic, &["<<", ">>"]),
    (Kind::Arithmetic, &["<<=", ">>="]),
    (Kind::Logical, &["&&", "||"]),
    (Kind::Logical, &["&", "|", "^"]),
    (Kind::Logical, &["&=", "|=", "^="]),
];

pub fn of_operator(operator: &str) -> Vec<(Kind, String)> {
    let family = FAMILIES.iter().filter(|(_, members)| members.contains(&operator));
    let others =
        family.flat_map(|(kind, members)| members.iter().map(move |other| (*kind, *other)));
    others
        .filter(|(_, other)| *other != operator)
        .map(|(kind, other)| (kind, other.into()))
        .collect()
}

pub fn is_comparison(operator: &str) -> bool {
    FAMILIES[0].1.contains(&operator)
}

/// The kind of fault that leaving out a prefix operator is.
pub fn of_dropping(operator: &str) -> Option<Kind> {
    match operator {
        "!" | "~" => Some(Kind::Logical),
        "-" => Some(Kind::Arithmetic),
        _ => None,
    }
}

pub fn off_by_one(text: &str, needs_parentheses: bool) -> Vec<(Kind, String)> {
    let spell = |sign| match needs_parentheses {
        true => format!("({text} {sign} 1)"),
        false => format!("{text} {sign} 1"),
    };
    vec![(Kind::OffByOne, spell('+')), (Kind::OffByOne, spell('-'))]
}

/// `text` is a literal, or a name that stands for `literal`. A replacement keeps its type.
pub fn of_constant(
    text: &str,
    literal: Option<&[u8]>,
    needs_parentheses: bool,
) -> Vec<(Kind, String)> {
    let Some((literal, value)) = literal
        .and_then(|literal| Some((String::from_utf8_lossy(literal), literal_value(literal)?)))
    else {
        return off_by_one(text, needs_parentheses);
    };
    let (is_real, is_char) = (matches!(value, Number::Real(_)), literal.ends_with('\''));
    let letters: &[char] = if is_real { &['f', 'F', 'l', 'L'] } else { &['u', 'U', 'l', 'L'] };
    let suffix = &literal[literal.trim_end_matches(letters).len()..];
    let spell = |int: i128| format!("{int}{}{suffix}", if is_real { ".0" } else { "" });

    let is_plain = text == spell(value.int());
    let mut all = match is_plain {
        true => [1, -1].map(|step| (Kind::OffByOne, spell(value.int() + step))).into(),
        false => off_by_one(text, needs_parentheses),
    };
    // What is off by one has been made already.
    let others = [0, 1]
        .into_iter()
        .filter(|&other| ![-1.0, 0.0, 1.0].contains(&(value.real() - other as f64)));
    all.extend(others.map(|other| (Kind::Constant, spell(other))));
    if value.real() != 0.0 && !is_char && !(value.real() == -1.0 && text.starts_with('-')) {
        all.push((Kind::Constant, text.strip_prefix('-').map_or(format!("-{text}"), String::from)));
    }
    all
}

/// With a space wherever it would otherwise join its neighbour into another token, or open a comment.
pub fn kept_apart(text: &str, before: Option<u8>, after: Option<u8>) -> String {
    let is_sign = |byte: &u8| b"+-*/%&|^<>=!".contains(byte);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let join = |left: Option<u8>, right: Option<u8>| {
        left.zip(right).is_some_and(|(left, right)| {
            is_sign(&left) && is_sign(&right)
                || is_word(&left) && is_word(&right)
                // As in 0xe+1, which is one token.
                || b"eEpP".contains(&left) && b"+-".contains(&right)
        })
    };
    let space = |joins| if joins { " " } else { "" };
    let (first, last) = (text.bytes().next(), text.bytes().next_back());
    format!("{}{text}{}", space(join(before, first.or(after))), space(join(last, after)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str, literal: &str) -> Vec<String> {
        of_constant(text, Some(literal.as_bytes()), true)
            .into_iter()
            .map(|(_, text)| text)
            .collect()
    }

    #[test]
    fn a_constant_gets_each_value_once_and_keeps_its_type() {
        assert_eq!(texts("0", "0"), ["1", "-1"]);
        assert_eq!(texts("1", "1"), ["2", "0", "-1"]);
        assert_eq!(texts("-1", "-1"), ["0", "-2", "1"]);
        assert_eq!(texts("7UL", "7UL"), ["8UL", "6UL", "0UL", "1UL", "-7UL"]);
        assert_eq!(texts("0.5f", "0.5f"), ["(0.5f + 1)", "(0.5f - 1)", "0.0f", "1.0f", "-0.5f"]);
        assert_eq!(texts("0xff", "0xff"), ["(0xff + 1)", "(0xff - 1)", "0", "1", "-0xff"]);
        assert_eq!(texts("'a'", "'a'"), ["('a' + 1)", "('a' - 1)", "0", "1"]);
        assert_eq!(texts("TWO", "2"), ["(TWO + 1)", "(TWO - 1)", "0", "-TWO"]);
    }

    #[test]
    fn a_replacement_never_joins_its_neighbours() {
        assert_eq!(kept_apart("/", Some(b'a'), Some(b'*')), "/ ");
        assert_eq!(kept_apart("-1", Some(b'-'), Some(b';')), " -1");
        assert_eq!(kept_apart("", Some(b'n'), Some(b'x')), " ");
        assert_eq!(kept_apart("<=", Some(b' '), Some(b'b')), "<=");
    }
}
