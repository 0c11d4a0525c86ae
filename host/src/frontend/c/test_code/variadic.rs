//! Finds the types that a variadic function takes in one call. The library must not be blamed for
//! the crash that follows if a model's arguments do not fit its format.

use super::reader::Read;
use super::type_names::{nearest_number, pointer_to};
use crate::model::api::{Api, Class, TypeId, Variadic};
use crate::model::calls::Value;

/// `named` are the arguments of the named parameters, and `count` is the number of the others.
pub fn extra_types(
    api: &Api,
    variadic: &Variadic,
    named: &[Value],
    count: usize,
) -> Read<Vec<TypeId>> {
    let wanted = match variadic {
        Variadic::Format { format, pieces } => match &named[*format] {
            Value::Text(text, _) => types_in_format(api, text, pieces)?,
            Value::Null(_) => Vec::new(),
            _ => return Err("the format must be a string literal".into()),
        },
        Variadic::Repeated { of, count: None } => vec![*of; count],
        Variadic::Repeated { of, count: Some(index) } => match &named[*index] {
            Value::Number(stated, _) if stated.number().int() <= count as i128 => vec![*of; count],
            _ => {
                return Err(
                    "the count must be a constant, and at most that of the arguments".into()
                );
            }
        },
    };
    if wanted.len() != count {
        return Err(
            format!("the format takes {} arguments, and is given {count}", wanted.len()).into()
        );
    }
    Ok(wanted)
}

/// `pieces` are those that the library is known to take. Any other is read as `printf` would read it.
fn types_in_format(
    api: &Api,
    mut format: &[u8],
    pieces: &[(String, Vec<TypeId>)],
) -> Read<Vec<TypeId>> {
    let mut types = Vec::new();
    while !format.is_empty() {
        let fitting = pieces.iter().filter(|(piece, _)| format.starts_with(piece.as_bytes()));
        let length = match fitting.max_by_key(|(piece, _)| piece.len()) {
            Some((piece, taken)) => {
                types.extend(taken);
                piece.len().max(1)
            }
            None if format[0] == b'%' => add_conversion(api, format, &mut types)?,
            None => 1,
        };
        format = &format[length..];
    }
    Ok(types)
}

/// Returns the length of the conversion that `format` starts with.
fn add_conversion(api: &Api, format: &[u8], types: &mut Vec<TypeId>) -> Read<usize> {
    let modifiers = format[1..].iter().take_while(|byte| b"-+ #0123456789.*hlzjt".contains(byte));
    let modifiers: Vec<u8> = modifiers.copied().collect();
    types.extend(modifiers.iter().filter(|&&byte| byte == b'*').map(|_| api.int_type));
    let is_long = modifiers.iter().any(|byte| b"lzjt".contains(byte));
    let has_64_bits = modifiers.ends_with(b"ll") || modifiers.ends_with(b"j");
    let long_size = if has_64_bits { 8 } else { api.types.pointer_size };
    match format.get(1 + modifiers.len()) {
        Some(b'%') => {}
        Some(b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c') => {
            types.push(if is_long {
                nearest_number(api, Class::Signed, long_size)
            } else {
                api.int_type
            });
        }
        Some(b'f' | b'e' | b'g' | b'E' | b'G') => types.push(nearest_number(api, Class::Real, 8)),
        Some(b's' | b'p') => types.push(pointer_to(api, None)?),
        _ => return Err("the format has a conversion that is not understood".into()),
    }
    Ok(modifiers.len() + 2)
}
