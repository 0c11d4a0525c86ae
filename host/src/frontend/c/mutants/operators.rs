//! The mutation operators: what each operator and constant can be replaced by.

use crate::model::literal::literal_value;
use crate::model::mutant::Kind;
use crate::model::value::Number;

/// The kind of a mutant, and the text that it puts in place of the original.
pub type Replacement = (Kind, String);

const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

/// An operator can be replaced by each other member of its family.
const FAMILIES: [(Kind, &[&str]); 9] = [
    (Kind::Relational, COMPARISONS),
    (Kind::Arithmetic, &["+", "-", "*", "/", "%"]),
    (Kind::Arithmetic, &["+=", "-=", "*=", "/=", "%="]),
    (Kind::Arithmetic, &["++", "--"]),
    (Kind::Arithmetic, &["<<", ">>"]),
    (Kind::Arithmetic, &["<<=", ">>="]),
    (Kind::Logical, &["&&", "||"]),
    (Kind::Logical, &["&", "|", "^"]),
    (Kind::Logical, &["&=", "|=", "^="]),
];

pub fn is_comparison(operator: &str) -> bool {
    COMPARISONS.contains(&operator)
}

pub fn of_operator(operator: &str) -> Vec<Replacement> {
    let family = FAMILIES.iter().find(|(_, members)| members.contains(&operator));
    let Some(&(kind, members)) = family else { return Vec::new() };
    let others = members.iter().filter(|&&other| other != operator);
    others.map(|&other| (kind, other.into())).collect()
}

/// The only mutant of `!`, `~` or a unary `-` leaves the operator out.
pub fn of_unary_operator(operator: &str) -> Vec<Replacement> {
    match operator {
        "!" | "~" => vec![(Kind::Logical, String::new())],
        "-" => vec![(Kind::Arithmetic, String::new())],
        _ => Vec::new(),
    }
}

/// `text + 1` and `text - 1`.
pub fn off_by_one(text: &str, needs_parentheses: bool) -> Vec<Replacement> {
    let spell = |sign| {
        if needs_parentheses { format!("({text} {sign} 1)") } else { format!("{text} {sign} 1") }
    };
    vec![(Kind::OffByOne, spell('+')), (Kind::OffByOne, spell('-'))]
}

/// One more and one less than a constant, then 0, 1 and its negation. No value comes twice, and
/// each keeps the constant's type.
///
/// `text` is a literal or a name. `literal` is what it stands for, if that is known.
pub fn of_constant(
    text: &str,
    literal: Option<&[u8]>,
    needs_parentheses: bool,
) -> Vec<Replacement> {
    let Some(literal) = literal.and_then(Literal::parse) else {
        return off_by_one(text, needs_parentheses);
    };
    let int = literal.value.int();
    let real = literal.value.real();
    // `7` becomes `8`, but `0xff` or `LIMIT` reads better with a `+ 1` after it.
    let mut replacements = if text == literal.spell(int) {
        vec![(Kind::OffByOne, literal.spell(int + 1)), (Kind::OffByOne, literal.spell(int - 1))]
    } else {
        off_by_one(text, needs_parentheses)
    };
    for other in [0, 1] {
        let distance = (real - other as f64).abs();
        // The constant itself is no mutant, and its two neighbours are in the list already.
        if distance != 0.0 && distance != 1.0 {
            replacements.push((Kind::Constant, literal.spell(other)));
        }
    }
    let negation_is_listed = real == -1.0 && text.starts_with('-');
    if real != 0.0 && !literal.is_char && !negation_is_listed {
        let negation = text.strip_prefix('-').map_or(format!("-{text}"), String::from);
        replacements.push((Kind::Constant, negation));
    }
    replacements
}

struct Literal {
    value: Number,
    /// What gives a whole number this literal's type when it follows it, such as `UL` or `.0f`.
    type_suffix: String,
    is_char: bool,
}

impl Literal {
    fn parse(text: &[u8]) -> Option<Self> {
        let value = literal_value(text)?;
        let text = String::from_utf8_lossy(text);
        let (fraction, suffix_letters) = match value {
            Number::Real(_) => (".0", ['f', 'F', 'l', 'L']),
            Number::Int(_) => ("", ['u', 'U', 'l', 'L']),
        };
        let suffix = &text[text.trim_end_matches(suffix_letters).len()..];
        let type_suffix = format!("{fraction}{suffix}");
        Some(Self { value, type_suffix, is_char: text.ends_with('\'') })
    }

    /// Another number, as a literal of this one's type.
    fn spell(&self, number: i128) -> String {
        format!("{number}{}", self.type_suffix)
    }
}

/// Adds a space to `text` wherever it would merge with the byte `before` or `after` it into another
/// token. For example, `/` before `*p` would open a comment.
pub fn kept_apart(text: &str, before: Option<u8>, after: Option<u8>) -> String {
    // Where the text is empty, its two neighbours meet.
    let first = text.bytes().next().or(after);
    let last = text.bytes().next_back();
    let leading = if would_merge(before, first) { " " } else { "" };
    let trailing = if would_merge(last, after) { " " } else { "" };
    format!("{leading}{text}{trailing}")
}

fn would_merge(left: Option<u8>, right: Option<u8>) -> bool {
    let (Some(left), Some(right)) = (left, right) else { return false };
    let is_operator = |byte: u8| b"+-*/%&|^<>=!".contains(&byte);
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    // The preprocessor reads `0xe+1` as one number with an exponent.
    let is_exponent = b"eEpP".contains(&left) && b"+-".contains(&right);
    (is_operator(left) && is_operator(right)) || (is_word(left) && is_word(right)) || is_exponent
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
