//! Works out what a variadic function takes after its named parameters.

use std::collections::BTreeMap;

use super::bodies::type_named;
use super::draft::Draft;
use super::names;
use crate::model::api::{Class, FunctionId, TypeId, Variadic};

/// Pieces of a format for `printf`, each with the types of its arguments.
const PRINTF_PIECES: [(&str, &[&str]); 13] = [
    ("%d", &["int"]),
    ("%s", &["const char *"]),
    ("%u", &["unsigned"]),
    ("%x", &["unsigned"]),
    ("%c", &["int"]),
    ("%ld", &["long"]),
    ("%f", &["double"]),
    ("%5d", &["int"]),
    ("%-8s", &["const char *"]),
    ("%08.3f", &["double"]),
    ("%%", &[]),
    ("a", &[]),
    (" ", &[]),
];
/// What may stand between the `%` and the letter, in a function that reads a format itself.
const MODIFIERS: [&str; 6] = ["", "0", "5", "-5", "08", ".2"];

pub fn find_variadics(draft: &mut Draft) {
    for id in 0..draft.functions.len() {
        if draft.functions[id].signature.is_variadic {
            draft.functions[id].variadic = Some(variadic(draft, id));
        }
    }
}

fn variadic(draft: &mut Draft, id: FunctionId) -> Variadic {
    let parameters = draft.functions[id].signature.parameters.clone();
    let types = draft.types();
    let taken: Vec<_> = draft
        .reach_of(id)
        .into_iter()
        .flat_map(|each| draft.bodies[each].variable_arguments.clone())
        .collect();
    let is_text = |of| types.target(of).is_some_and(|target| types.is_char(target));
    let format = parameters.iter().rposition(|slot| is_text(slot.of));

    let mut by_letter: BTreeMap<u8, Vec<TypeId>> = BTreeMap::new();
    for &(label, of) in &taken {
        if let Some(letter) =
            label.and_then(|label| u8::try_from(label).ok()).filter(u8::is_ascii_graphic)
        {
            by_letter.entry(letter).or_default().push(of);
        }
    }
    match (format, taken.first()) {
        (Some(format), _) if !by_letter.is_empty() => {
            let compared = &draft.usage(parameters[format].id).numbers;
            Variadic::Format { format, pieces: own_pieces(by_letter, compared) }
        }
        (_, Some(&(_, of))) => {
            let count = parameters
                .iter()
                .rposition(|slot| types.is_integer(slot.of) && names::is_length(&slot.name));
            Variadic::Repeated { of, count }
        }
        (Some(format), None) => {
            let declared = &draft.sources.declared[draft.functions[id].unit];
            let mut pieces = Vec::new();
            for (piece, names) in PRINTF_PIECES {
                let types =
                    names.iter().filter_map(|name| type_named(name, declared, &mut draft.table));
                pieces.push((piece.to_owned(), types.collect()));
            }
            Variadic::Format { format, pieces }
        }
        (None, None) => {
            Variadic::Repeated { of: draft.table.base("int", Class::Signed, 4), count: None }
        }
    }
}

/// The pieces of a format that the library reads itself, with a `case` for each letter. `compared`
/// are all the characters that it looks for.
fn own_pieces(
    by_letter: BTreeMap<u8, Vec<TypeId>>,
    compared: &[i128],
) -> Vec<(String, Vec<TypeId>)> {
    let has_escapes = compared.contains(&b'%'.into());
    let mut pieces = Vec::new();
    for (&letter, types) in &by_letter {
        // A case that takes one of several types, by a flag, gets the last, which is its default.
        let types = Vec::from_iter(types.last().copied());
        if has_escapes {
            let with_modifier =
                |modifier| (format!("%{modifier}{}", char::from(letter)), types.clone());
            pieces.extend(MODIFIERS.map(with_modifier));
        } else {
            pieces.push((char::from(letter).into(), types));
        }
    }
    if has_escapes {
        pieces.extend(["%%", "a", " ", "%?"].map(|text| (text.into(), Vec::new())));
        return pieces;
    }
    let others = compared.iter().filter_map(|&number| u8::try_from(number).ok()).chain(*b"?");
    let others =
        others.filter(|letter| letter.is_ascii_graphic() && !by_letter.contains_key(letter));
    pieces.extend(others.map(|letter| (char::from(letter).into(), Vec::new())));
    pieces
}
