//! Finds the layout of a type as gcc's dump spells it, such as `const struct node * *`.

use super::tokens::{Token, declared_name};
use crate::frontend::c::dwarf::{Layout, LayoutId, Layouts, Namespace};
use crate::model::program::Type;

const QUALIFIERS: [&str; 6] = ["const", "volatile", "restrict", "static", "extern", "register"];

/// A type that cannot be made out has the layout [`Layouts::UNKNOWN`].
pub fn layout_of(tokens: &[Token], layouts: &mut Layouts) -> LayoutId {
    let is_qualifier =
        |token: &Token| matches!(token, Token::Word(word) if QUALIFIERS.contains(word));
    let tokens: Vec<_> = tokens.iter().copied().filter(|token| !is_qualifier(token)).collect();
    let starts_suffix = |token: &Token| matches!(token, Token::Sign("*" | "[" | "("));
    let (base, mut suffixes) =
        tokens.split_at(tokens.iter().position(starts_suffix).unwrap_or(tokens.len()));
    let mut id = base_layout(base, layouts).unwrap_or(Layouts::UNKNOWN);
    while !suffixes.is_empty() {
        match with_suffix(id, &mut suffixes, layouts) {
            Some(outer) => id = outer,
            None if tokens.last() == Some(&Token::Sign("*")) => {
                return layouts.intern(Layout::Pointer(Layouts::UNKNOWN));
            }
            None => return Layouts::UNKNOWN,
        }
    }
    id
}

/// Takes the first suffix, and applies it to a type.
fn with_suffix(inner: LayoutId, rest: &mut &[Token], layouts: &mut Layouts) -> Option<LayoutId> {
    match **rest {
        [Token::Sign("*"), ..] => {
            *rest = &rest[1..];
            Some(layouts.intern(Layout::Pointer(inner)))
        }
        // In `int[2][3]` the last length is that of the innermost array.
        [Token::Sign("["), ..] => {
            let count = match take_group(rest, "[", "]")? {
                [Token::Number(count)] => count.parse().ok(),
                _ => None,
            };
            let has_more = rest.first() == Some(&Token::Sign("["));
            let element = if has_more { with_suffix(inner, rest, layouts)? } else { inner };
            Some(layouts.intern(Layout::Array(element, count)))
        }
        // A pointer to a function, such as `(*handler) (int)`.
        [Token::Sign("("), Token::Sign("*"), ..] | [Token::Sign("("), Token::Word(_), ..] => {
            take_group(rest, "(", ")")?;
            take_group(rest, "(", ")")?;
            Some(layouts.intern(Layout::Pointer(Layouts::UNKNOWN)))
        }
        _ => None,
    }
}

/// Takes a bracketed group from the start, and returns what is inside the brackets.
pub fn take_group<'t, 'a>(
    rest: &mut &'t [Token<'a>],
    open: &str,
    close: &str,
) -> Option<&'t [Token<'a>]> {
    if rest.first() != Some(&Token::Sign(open)) {
        return None;
    }
    let mut depth = 0;
    let end = rest.iter().position(|&token| {
        depth += i32::from(token == Token::Sign(open)) - i32::from(token == Token::Sign(close));
        // The two signs that end `__MEM <<unnamed type>>` look like a shift.
        depth += 2 * i32::from(open == "<" && token == Token::Sign("<<"));
        depth -= 2 * i32::from(open == "<" && token == Token::Sign(">>"));
        depth <= 0
    })?;
    let inside = &rest[1..end];
    *rest = &rest[end + 1..];
    Some(inside)
}

fn base_layout(tokens: &[Token], layouts: &mut Layouts) -> Option<LayoutId> {
    use Token::{Number, Sign, Word};
    match *tokens {
        [Word("struct" | "union"), ref name @ ..] => {
            let named = match *name {
                [Word(name)] => by_name(name, layouts),
                _ => None,
            };
            let record = named.filter(|&id| matches!(layouts.get(id), Layout::Record(_)));
            Some(record.unwrap_or_else(|| layouts.intern(Layout::Record(None))))
        }
        [Sign("<"), Word("unnamed"), Word("type"), Sign(">")] => layouts.named(Namespace::Tag, ""),
        [Sign("<"), Word("unnamed"), Sign("-"), Word(sign), Sign(":"), Number(bits), Sign(">")] => {
            let bits = bits.parse().ok().filter(|bits| (1..=64).contains(bits))?;
            let of = if sign == "signed" { Type::signed(bits) } else { Type::unsigned(bits) };
            Some(layouts.intern(Layout::Scalar(of)))
        }
        _ => {
            let words =
                tokens.iter().map(|token| if let Word(word) = token { Some(*word) } else { None });
            let name = words.collect::<Option<Vec<_>>>()?.join(" ");
            by_name(&name, layouts).or_else(|| {
                let of = standard_type(declared_name(&name).unwrap_or(&name), layouts.pointer)?;
                Some(layouts.intern(Layout::Scalar(of)))
            })
        }
    }
}

/// A typedef or a basic type has the number of its declaration, and a tag has none.
fn by_name(name: &str, layouts: &Layouts) -> Option<LayoutId> {
    match (declared_name(name), layouts.named(Namespace::Tag, name)) {
        // A tag can look as if it had such a number.
        (Some(_), Some(_)) => Some(Layouts::UNKNOWN),
        (Some(declared), None) => layouts.named(Namespace::Type, declared),
        (None, tagged) => tagged,
    }
}

/// The debug information lacks the types that only gcc's temporaries have.
fn standard_type(name: &str, pointer: Type) -> Option<Type> {
    match name {
        "_Bool" | "bool" => return Some(Type::BOOL),
        "sizetype" | "__SIZETYPE__" => return Some(Type::unsigned(pointer.bits)),
        "ssizetype" => return Some(Type::signed(pointer.bits)),
        // Whether this is signed depends on the target and on the flags.
        "char" => return None,
        _ => {}
    }
    let mut words: Vec<_> = name.split(' ').collect();
    let is_unsigned = words.contains(&"unsigned");
    words.retain(|word| !["signed", "unsigned", "int"].contains(word));
    let bits = match words[..] {
        ["char"] => 8,
        ["short"] => 16,
        [] => 32,
        ["long"] => pointer.bits,
        ["long", "long"] => 64,
        _ => return None,
    };
    Some(if is_unsigned { Type::unsigned(bits) } else { Type::signed(bits) })
}
