//! Writes a type as a C declaration.

use super::types::{Signature, Type, TypeId, Types};

impl Types {
    /// A declaration of `name` with this type, for code that is compiled with the source `unit`, or
    /// with only the public headers. A typedef that is unknown there is written out. The result is
    /// `None` if C has no words for the type, as for a struct that has neither a tag nor a typedef.
    pub fn spell(&self, id: TypeId, name: &str, unit: Option<usize>) -> Option<String> {
        let named = |words: &str| Some(format!("{words} {name}").trim_end().to_owned());
        // Brackets and parameter lists bind more tightly than a star.
        let bound = || if name.starts_with('*') { format!("({name})") } else { name.to_owned() };
        let is_seen = self.scopes[id].is_seen_from(unit);
        match &self.list[id] {
            Type::Void => named("void"),
            Type::Base { name: words, .. } if words.is_empty() => None,
            Type::Base { name: words, .. } => named(&plain_words(words)),
            Type::Alias(words, _) if is_seen => named(words),
            Type::Alias(..) if self.is_va_list(id) => named("__builtin_va_list"),
            Type::Alias(_, inner) => self.spell(*inner, name, unit),
            Type::Enum { tag: Some(tag), .. } if is_seen => named(&format!("enum {tag}")),
            Type::Enum { is_signed, size, .. } => named(match (size, is_signed) {
                (1, true) => "signed char",
                (1, false) => "unsigned char",
                (2, true) => "short",
                (2, false) => "unsigned short",
                (8, true) => "long long",
                (8, false) => "unsigned long long",
                (_, true) => "int",
                (_, false) => "unsigned",
            }),
            Type::Record(record) => {
                let keyword = if record.is_union { "union" } else { "struct" };
                named(&format!("{keyword} {}", record.tag.as_ref()?))
            }
            Type::Pointer(_) if self.is_va_list(id) => named("__builtin_va_list"),
            Type::Pointer(target) => self.spell(*target, &format!("*{name}"), unit),
            Type::Array(element, count) => {
                let count = count.map_or(String::new(), |count| count.to_string());
                self.spell(*element, &format!("{}[{count}]", bound()), unit)
            }
            Type::Function(signature) => {
                self.spell_function(signature, &bound(), |_| String::new(), unit)
            }
            Type::Qualified(word, inner) => self.spell_qualified(word, *inner, name, unit),
        }
    }

    fn spell_qualified(
        &self,
        qualifier: &str,
        inner: TypeId,
        name: &str,
        unit: Option<usize>,
    ) -> Option<String> {
        let mut written = inner;
        loop {
            match self.list[written] {
                Type::Qualified(_, next) => written = next,
                Type::Alias(_, next) if !self.scopes[written].is_seen_from(unit) => written = next,
                _ => break,
            }
        }
        match self.list[written] {
            Type::Pointer(_) => self.spell(inner, format!("{qualifier} {name}").trim_end(), unit),
            // The debug information gives the elements the qualifier too.
            Type::Array(element, _) if self.is_const(element) || self.is_volatile(element) => {
                self.spell(inner, name, unit)
            }
            _ => Some(format!("{qualifier} {}", self.spell(inner, name, unit)?)),
        }
    }

    /// The head of a function. `parameter` gives the name of each parameter by its index.
    pub fn spell_function(
        &self,
        signature: &Signature,
        name: &str,
        parameter: impl Fn(usize) -> String,
        unit: Option<usize>,
    ) -> Option<String> {
        let mut list = Vec::new();
        for (index, slot) in signature.parameters.iter().enumerate() {
            list.push(self.spell(slot.of, &parameter(index), unit)?);
        }
        if signature.is_variadic {
            list.push("...".into());
        } else if list.is_empty() && signature.has_prototype {
            list.push("void".into());
        }
        self.spell(signature.result, &format!("{name}({})", list.join(", ")), unit)
    }
}

/// A base type as people write it. gcc says `long unsigned int` for `unsigned long`.
fn plain_words(words: &str) -> String {
    let is_sized = words.contains("long") || words.contains("short");
    let (mut plain, others): (Vec<_>, Vec<_>) =
        words.split(' ').partition(|word| word.ends_with("signed"));
    for word in others {
        match word {
            "int" if is_sized => {}
            "complex" => plain.push("_Complex"),
            _ => plain.push(word),
        }
    }
    plain.join(" ")
}

#[test]
fn base_types_are_written_as_people_write_them() {
    assert_eq!(plain_words("long unsigned int"), "unsigned long");
    assert_eq!(plain_words("__int128 unsigned"), "unsigned __int128");
    assert_eq!(plain_words("complex double"), "_Complex double");
}
