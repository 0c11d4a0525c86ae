//! Reads a `scanf` format as a list of tokens that generators can fill in.

use crate::model::run::Token;

pub fn tokens(mut format: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        tokens.extend(match byte {
            b'%' => conversion(&mut format),
            _ if byte.is_ascii_whitespace() => Some(Token::Space),
            _ => Some(Token::Literal(byte)),
        });
    }
    tokens
}

fn take_while<'a>(format: &mut &'a [u8], keep: impl Fn(&u8) -> bool) -> &'a [u8] {
    let count = format.iter().take_while(|byte| keep(byte)).count();
    format.split_off(..count).unwrap_or_default()
}

/// Takes what follows a `%`: flags, a width, a length modifier and a letter. It gives `None` for a
/// conversion that reads nothing, such as `%n`.
fn conversion(format: &mut &[u8]) -> Option<Token> {
    take_while(format, |byte| b"*'".contains(byte));
    let width = std::str::from_utf8(take_while(format, u8::is_ascii_digit)).ok()?.parse().ok();
    take_while(format, |byte| b"mhlLqjzt".contains(byte));
    let most = width.unwrap_or(usize::MAX);
    Some(match format.split_off_first()? {
        b'd' | b'i' | b'u' => Token::Integer { radix: 10 },
        b'o' => Token::Integer { radix: 8 },
        b'x' | b'X' | b'p' => Token::Integer { radix: 16 },
        b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G' => Token::Real,
        b's' => Token::Word { most },
        b'c' => Token::Bytes(width.unwrap_or(1)),
        b'[' => Token::Set { members: set(format), most },
        b'%' => Token::Literal(b'%'),
        _ => return None,
    })
}

/// The printable bytes, tabs and line feeds that a set such as `%[^a-c]` accepts. `format` starts
/// after the opening bracket.
fn set(format: &mut &[u8]) -> Vec<u8> {
    let negated = !take_while(format, |&byte| byte == b'^').is_empty();
    // A closing bracket that comes first is a member, and does not end the set.
    let size = 1 + format.iter().skip(1).take_while(|&&byte| byte != b']').count();
    let listed = format.split_off(..size.min(format.len())).unwrap_or_default();
    format.split_off_first();
    let candidates = (b'\t'..=b'\n').chain(b' '..=b'~');
    candidates.filter(|&byte| is_listed(byte, listed) != negated).collect()
}

fn is_listed(byte: u8, listed: &[u8]) -> bool {
    let is_in_range =
        listed.windows(3).any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(&byte));
    // A dash stands for itself only at either end of the list.
    let is_spelled = match byte {
        b'-' => listed.starts_with(b"-") || listed.ends_with(b"-"),
        _ => listed.contains(&byte),
    };
    is_in_range || is_spelled
}

#[test]
fn a_format_becomes_its_tokens() {
    let expected = [
        Token::Word { most: 15 },
        Token::Space,
        Token::Integer { radix: 16 },
        Token::Literal(b','),
        Token::Real,
        Token::Bytes(1),
        Token::Set { members: b"]abc".to_vec(), most: 3 },
        Token::Literal(b'%'),
    ];
    assert_eq!(tokens(b"%15s %*lx,%Lf%c%n%3[]a-c]%%%"), expected);
}
