//! What names and types say about how a function or a record is meant to be used.

use super::types::{Declared, Function, Id, Member, Type};

const LENGTH_WORDS: [&str; 14] = [
    "len", "length", "size", "sz", "count", "cnt", "num", "n", "capacity", "cap", "max", "bytes",
    "nbytes", "argc",
];
const POSITION_WORDS: [&str; 7] = ["index", "idx", "offset", "pos", "position", "start", "which"];
const END_WORDS: [&str; 2] = ["end", "limit"];
const STARTING_WORDS: [&str; 8] =
    ["init", "initialize", "initialise", "setup", "create", "new", "open", "begin"];
const RELEASING_WORDS: [&str; 7] =
    ["free", "destroy", "deinit", "close", "release", "delete", "cleanup"];
const SENDING_WORDS: [&str; 9] =
    ["write", "send", "put", "puts", "tx", "transmit", "print", "log", "set"];

/// Whether one of a name's words, in snake or camel case, is in the list.
fn has_word(name: &str, list: &[&str]) -> bool {
    let parts = name.as_bytes().chunk_by(|one, next| {
        one.is_ascii_alphabetic() && next.is_ascii_lowercase()
            || one.is_ascii_uppercase() && next.is_ascii_uppercase()
    });
    let mut words = parts.map(|part| String::from_utf8_lossy(part).to_lowercase());
    words.any(|word| {
        list.iter().any(|known| {
            word == *known
                || known.len() >= 3 && LENGTH_WORDS[..3].contains(known) && word.ends_with(known)
        })
    })
}

pub fn sends_its_buffer(stub: &str) -> bool {
    has_word(stub, &SENDING_WORDS)
}

pub fn releases(function: &Function) -> bool {
    has_word(&function.name, &RELEASING_WORDS)
}

/// A name for `char *` that one public function returns from nothing and another releases is more than a string: a header
/// lies before it. Such a pointer gets a target of its own, so that it is passed on as one to a record is.
pub fn set_handles_apart(declared: &mut Declared) {
    for alias in 0..declared.types.len() {
        let text = declared.target(alias).filter(|&target| declared.is_named(target, "char"));
        let (Type::Alias(name, _), Some(text)) = (&declared.types[alias], text) else { continue };
        let takes = |function: &Function| {
            function.signature.parameters.iter().any(|each| declared.is_named(each.of, name))
        };
        let public =
            || declared.functions.iter().filter(|each| each.is_defined_here && !each.is_static);
        if public().any(|each| declared.is_named(each.signature.result, name) && !takes(each))
            && public().any(|each| releases(each) && takes(each))
            && !declared.is_handled(text)
        {
            let (name, target) = (name.clone(), declared.types.len());
            declared.types.extend([declared.real(text).clone(), Type::Pointer(target)]);
            declared.types[alias] = Type::Alias(name, target + 1);
            declared.handled.push(target);
        }
    }
}

/// The record that its first parameter points to, if it gives that its first values.
pub fn initialised_by(declared: &Declared, function: &Function) -> Option<Id> {
    let target = declared.target(function.signature.parameters.first()?.of)?;
    let fits = declared.is_record(target)
        && declared.size(target) > 0
        && !declared.is_const(target)
        && declared.spell(target, "").is_some();
    let returns_record =
        declared.target(function.signature.result).is_some_and(|result| declared.is_record(result));
    (fits && !returns_record && has_word(&function.name, &STARTING_WORDS))
        .then(|| declared.identity(target))
}

/// The record that it initialises, returns a pointer to, or writes a pointer to.
pub fn made_by(declared: &Declared, function: &Function) -> Option<Id> {
    let written =
        function.signature.parameters.iter().filter_map(|parameter| declared.target(parameter.of));
    let mut records = [function.signature.result]
        .into_iter()
        .chain(written)
        .filter_map(|pointer| declared.target(pointer));
    let given = records
        .find(|&record| declared.is_record(record) || declared.is_handled(record))
        .map(|record| declared.identity(record));
    initialised_by(declared, function).or(given)
}

/// Whether it sets up a module whose state is global.
pub fn sets_up_module(declared: &Declared, function: &Function) -> bool {
    has_word(&function.name, &STARTING_WORDS[..4]) && made_by(declared, function).is_none()
}

fn could_be_length(declared: &Declared, member: &Member) -> bool {
    let is_size =
        declared.is_named(member.of, "size_t") && !has_word(&member.name, &POSITION_WORDS);
    // A declaration's parameters have no names.
    declared.is_integer(member.of)
        && (is_size || member.name.is_empty() || has_word(&member.name, &LENGTH_WORDS))
}

/// Whether the second of two parameters points just past the elements that the first starts.
pub fn marks_end(declared: &Declared, start: &Member, end: &Member) -> bool {
    let element =
        |member: &Member| declared.target(member.of).map(|target| declared.identity(target));
    let is_plain = |element: Id| declared.class(element).is_some() && !declared.is_handled(element);
    element(start).is_some_and(is_plain)
        && element(start) == element(end)
        && has_word(&end.name, &END_WORDS)
        && !has_word(&start.name, &END_WORDS)
}

/// For each of some siblings, the one that holds its length. `stated` gives what the user or the brackets say.
pub fn lengths(
    declared: &Declared,
    siblings: &[Member],
    is_indexed: impl Fn(&Member) -> bool,
    stated: impl Fn(&Member) -> Option<String>,
) -> Vec<Option<usize>> {
    let is_buffer = |member: &Member| {
        declared.target(member.of).is_some_and(|target| match declared.real(target) {
            Type::Function(_) => false,
            _ if declared.is_handled(target) => false,
            Type::Record { .. } => is_indexed(member),
            _ => true,
        })
    };
    let is_length =
        |at: usize| siblings.get(at).is_some_and(|member| could_be_length(declared, member));
    let element =
        |at: usize| declared.target(siblings.get(at)?.of).map(|target| declared.identity(target));
    let mut found = vec![None; siblings.len()];
    for (at, member) in
        siblings.iter().enumerate().rev().filter(|(_, member)| declared.target(member.of).is_some())
    {
        let is_text = element(at).is_some_and(|element| declared.is_named(element, "char"));
        found[at] = match stated(member) {
            Some(name) => siblings
                .iter()
                .position(|other| other.name == name && declared.is_integer(other.of)),
            None if !is_buffer(member) => None,
            None if is_length(at + 1) => Some(at + 1),
            // As in `memcpy(to, from, size)`.
            None if !is_text && element(at + 1) == element(at) => {
                found[at + 1].filter(|&length| length > at)
            }
            None => None,
        };
    }
    for at in 1..siblings.len() {
        let is_free = found[at].is_none()
            && !found.contains(&Some(at - 1))
            && stated(&siblings[at]).is_none();
        let is_text = element(at).is_some_and(|element| declared.is_named(element, "char"));
        if is_free
            && !is_text
            && is_buffer(&siblings[at])
            && is_length(at - 1)
            && !siblings[at - 1].name.is_empty()
        {
            found[at] = Some(at - 1);
        }
    }
    found
}

#[test]
fn words_are_found_in_both_styles_of_name() {
    assert!(
        ["buf_len", "bufLen", "buflen", "n", "numTokens", "MAX_COUNT"]
            .iter()
            .all(|name| has_word(name, &LENGTH_WORDS))
    );
    assert!(
        !["number", "channel", "in", "capture"].iter().any(|name| has_word(name, &LENGTH_WORDS))
    );
    assert!(
        has_word("HAL_UART_Init", &STARTING_WORDS) && !has_word("ring_deinit", &STARTING_WORDS)
    );
}
