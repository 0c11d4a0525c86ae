//! Finds the types that a test names among those of the library.
//!
//! A test may name a type that the library never uses, such as `size_t` for the counter of a loop.
//! No variable of that type can be passed by its address, so the nearest known type stands in.

use std::collections::BTreeMap;

use tree_sitter::Node;

use super::reader::{Read, Reader, children, field};
use crate::model::api::{Api, Class, Type, TypeId};

pub struct TypeNames(BTreeMap<String, TypeId>);

/// What a declarator makes of a type.
pub struct Declared<'a> {
    pub name: Option<&'a str>,
    /// Its type, or for an array that of an element.
    pub of: TypeId,
    pub length: ArrayLength,
    /// What a pointer is declared to point to. `of` may only stand in for such a pointer.
    pub target: Option<TypeId>,
}

#[derive(Clone, Copy)]
pub enum ArrayLength {
    NoArray,
    Stated(usize),
    FromInitialiser,
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

impl TypeNames {
    /// What the public headers name comes first, and then what each source does.
    pub fn of(api: &Api) -> Self {
        let mut names = BTreeMap::new();
        for unit in [None].into_iter().chain((0..api.units.len()).map(Some)) {
            for (spelling, id) in api.types_by_spelling(unit) {
                names.entry(without_spaces(&spelling)).or_insert(id);
            }
        }
        Self(names)
    }

    pub fn find(&self, api: &Api, name: &str) -> Option<TypeId> {
        let name =
            name.strip_prefix("__typeof__(").map_or(Some(name), |it| it.strip_suffix(')'))?;
        let known = self.0.get(&without_spaces(name)).copied();
        known.or_else(|| {
            standard_type(api, name).map(|(class, size)| nearest_number(api, class, size))
        })
    }
}

/// What `spell` gives for the public headers, or else for the first source that has words for it.
pub fn spelled_anywhere(
    api: &Api,
    spell: impl Fn(Option<usize>) -> Option<String>,
) -> Option<String> {
    [None].into_iter().chain((0..api.units.len()).map(Some)).find_map(spell)
}

/// The class and the size of one of C's own types of number.
pub fn standard_type(api: &Api, name: &str) -> Option<(Class, usize)> {
    let signedness = |is_unsigned| if is_unsigned { Class::Unsigned } else { Class::Signed };
    let word_size = api.types.pointer_size;
    let exact =
        name.trim_start_matches('u').strip_prefix("int").and_then(|it| it.strip_suffix("_t"));
    match (name, exact) {
        ("bool" | "_Bool", _) => return Some((Class::Bool, 1)),
        ("float", _) => return Some((Class::Real, 4)),
        ("double" | "long double", _) => return Some((Class::Real, 8)),
        ("size_t" | "uintptr_t", _) => return Some((Class::Unsigned, word_size)),
        ("ssize_t" | "ptrdiff_t" | "intptr_t", _) => return Some((Class::Signed, word_size)),
        (_, Some(bits @ ("8" | "16" | "32" | "64"))) => {
            return Some((signedness(name.starts_with('u')), bits.parse::<usize>().ok()? / 8));
        }
        _ => {}
    }
    let mut size = if name.matches("long").count() > 1 { 8 } else { 4 };
    for word in name.split_whitespace() {
        match word {
            "signed" | "unsigned" | "int" => {}
            "char" => size = 1,
            "short" => size = 2,
            "long" => size = size.max(word_size),
            _ => return None,
        }
    }
    Some((signedness(name.contains("unsigned")), size))
}

pub fn nearest_number(api: &Api, class: Class, size: usize) -> TypeId {
    let distance = |id: TypeId| match api.types.list[id] {
        Type::Base { class: other, size: bytes, .. } if api.types.scalar(id).is_some() => Some((
            (other == Class::Real) != (class == Class::Real),
            (other == Class::Bool) != (class == Class::Bool),
            bytes < size,
            bytes.abs_diff(size),
            other != class,
        )),
        _ => None,
    };
    let numbers = (0..api.types.list.len()).filter_map(|id| Some((distance(id)?, id)));
    numbers.min().map_or(api.int_type, |(_, id)| id)
}

/// Any pointer to bytes or to `void` stands in for one that the library does not have.
pub fn pointer_to(api: &Api, target: Option<TypeId>) -> Read<TypeId> {
    let types = &api.types;
    let pointer_where = |suits: &dyn Fn(TypeId) -> bool| {
        (0..types.list.len()).find(|&id| matches!(types.list[id], Type::Pointer(to) if suits(to)))
    };
    let exact = pointer_where(&|to| target.is_some_and(|target| types.are_alike(to, target)));
    let found = exact
        .or_else(|| pointer_where(&|to| types.is_void(to)))
        .or_else(|| pointer_where(&|to| types.is_byte(to)));
    Ok(found.ok_or("no function takes such a pointer")?)
}

impl<'a> Reader<'a> {
    /// The type that a declaration or a cast starts with, without its qualifiers.
    pub fn base_type(&self, declaration: Node) -> Read<TypeId> {
        let name = self.text(field(declaration, "type")?);
        let found = self.type_names.find(self.api, name);
        Ok(self.api.types.unqualified(found.ok_or_else(|| format!("there is no type `{name}`"))?))
    }

    /// The type in a cast, in `sizeof` or in a compound literal.
    pub fn described_type(&mut self, descriptor: Node<'a>) -> Read<Declared<'a>> {
        self.declared(self.base_type(descriptor)?, descriptor.child_by_field_name("declarator"))
    }

    pub fn declared(&mut self, base: TypeId, mut next: Option<Node<'a>>) -> Read<Declared<'a>> {
        let mut declared =
            Declared { name: None, of: base, length: ArrayLength::NoArray, target: None };
        let mut is_function = false;
        while let Some(node) = next {
            next = node.child_by_field_name("declarator");
            match node.kind().trim_start_matches("abstract_") {
                "identifier" => declared.name = Some(self.text(node)),
                "parenthesized_declarator" => next = children(node).first().copied(),
                "function_declarator" => is_function = true,
                "pointer_declarator" => {
                    let target = if is_function { None } else { Some(self.whole_type(&declared)?) };
                    declared.of = pointer_to(self.api, target)?;
                    declared.target = target;
                    declared.length = ArrayLength::NoArray;
                    is_function = false;
                }
                "array_declarator" => {
                    declared.of = self.whole_type(&declared)?;
                    declared.length = match node.child_by_field_name("size") {
                        Some(size) => ArrayLength::Stated(self.count(size)?),
                        None => ArrayLength::FromInitialiser,
                    };
                }
                _ => return Err("this kind of declaration is not understood".into()),
            }
        }
        if is_function {
            return Err("a test cannot declare a function".into());
        }
        Ok(declared)
    }

    /// The type of an array as a whole, for an array of arrays or a pointer to one.
    fn whole_type(&self, declared: &Declared) -> Read<TypeId> {
        let types = &self.api.types;
        let count = match declared.length {
            ArrayLength::NoArray => return Ok(declared.of),
            ArrayLength::Stated(count) => Some(count),
            ArrayLength::FromInitialiser => None,
        };
        let is_it = |each: &Type| matches!(*each, Type::Array(of, length) if length == count && types.are_alike(of, declared.of));
        Ok(types.list.iter().position(is_it).ok_or("no function takes such an array of arrays")?)
    }
}
