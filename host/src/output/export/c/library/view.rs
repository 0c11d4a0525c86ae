//! The includes and declarations through which a file of tests sees the library.

use std::collections::BTreeSet;

use crate::frontend::scaffolding::{Include, LibraryScaffolding};
use crate::model::api::{Api, Scope, Signature, Type};
use crate::model::document::words;

pub struct View<'a> {
    pub library: &'a LibraryScaffolding<'a>,
    /// The units that are compiled together with the tests.
    pub units: &'a [usize],
    /// The identifiers that the tests use.
    pub used: &'a BTreeSet<String>,
}

impl<'a> View<'a> {
    fn is_known_to_source(&self, scope: &Scope) -> bool {
        scope.units.iter().any(|unit| self.units.contains(unit))
    }

    /// Tests that are compiled with a source get further headers only if they need them, since a
    /// header of another source may clash with this one's private names.
    pub fn includes(&self) -> Vec<&'a Include> {
        if !self.units.is_empty() && !self.needs_headers() {
            return Vec::new();
        }
        let is_there = |include: &&Include| match include {
            Include::Project(path) => {
                self.units.iter().any(|&unit| self.library.parts[unit].included.contains(path))
            }
            Include::System(_) => false,
        };
        self.library.headers.iter().filter(|include| !is_there(include)).collect()
    }

    fn needs_headers(&self) -> bool {
        let declarations = self.declarations().concat();
        let in_declarations: BTreeSet<_> = words(declarations.as_bytes()).collect();
        let mut known = BTreeSet::new();
        let mut in_headers = BTreeSet::new();
        for (name, scope) in names_and_scopes(self.library.api) {
            if !self.used.contains(name) && !in_declarations.contains(name) {
                continue;
            }
            if self.is_known_to_source(scope) {
                known.insert(name);
            } else if scope.in_headers {
                in_headers.insert(name);
            }
        }
        !in_headers.is_subset(&known)
    }

    /// Declares what the tests use and no header has: callbacks, and some functions and variables.
    pub fn declarations(&self) -> Vec<String> {
        let api = self.library.api;
        let unit = self.units.first().copied();
        let prototype = |signature: &Signature, name: &str| {
            let parameter = |index: usize| signature.parameters[index].name.clone();
            api.types.spell_function(signature, name, parameter, unit)
        };
        let is_missing = |name: &String, scope: &Scope| {
            self.used.contains(name) && !self.is_known_to_source(scope)
        };

        let mut heads = Vec::new();
        for function in api.functions.iter().filter(|each| each.needs_prototype) {
            if function.wraps.is_none() && is_missing(&function.name, &function.scope) {
                heads.extend(prototype(&function.signature, &function.name));
            }
        }
        let mut callbacks: Vec<_> = api.stubs.iter().filter(|stub| stub.is_callback).collect();
        callbacks.sort_by_key(|stub| &stub.name);
        for stub in callbacks {
            if is_missing(&stub.name, &Scope::of_unit(stub.unit)) {
                heads.extend(prototype(&stub.signature, &stub.name));
            }
        }
        for global in api.globals.iter().filter(|each| each.needs_declaration) {
            if is_missing(&global.name, &global.scope) {
                // A stub for a constant has a second name, under which a test can set it.
                let symbol = &api.usages[global.slot].key;
                let label = if *symbol == global.name {
                    String::new()
                } else {
                    format!(" __asm__(\"{symbol}\")")
                };
                let declaration = api.types.spell(global.of, &global.name, unit);
                heads.extend(declaration.map(|text| format!("extern {text}{label}")));
            }
        }
        let mut lines = self.tags_in(&heads);
        lines.extend(heads);
        lines.into_iter().map(|line| line + ";").collect()
    }

    /// A struct that first appears among a function's parameters would be known only there.
    fn tags_in(&self, declarations: &[String]) -> Vec<String> {
        let types = &self.library.api.types;
        let mentioned: BTreeSet<_> =
            declarations.iter().flat_map(|text| words(text.as_bytes())).collect();
        let mut tags = BTreeSet::new();
        for (id, each) in types.list.iter().enumerate() {
            if let Type::Record(record) = each
                && record.tag.as_deref().is_some_and(|tag| mentioned.contains(tag))
                && !types.scopes[id].is_seen_from(self.units.first().copied())
            {
                tags.extend(types.spell(id, "", None));
            }
        }
        tags.into_iter().collect()
    }
}

/// Every name that a test can use, with where it is known.
fn names_and_scopes(api: &Api) -> Vec<(&str, &Scope)> {
    let mut all = Vec::new();
    for function in api.functions.iter().filter(|each| !each.needs_prototype) {
        all.push((function.name.as_str(), &function.scope));
    }
    for global in api.globals.iter().filter(|each| !each.needs_declaration) {
        // The name of a register is an expression.
        all.extend(words(global.name.as_bytes()).map(|word| (word, &global.scope)));
    }
    all.extend(api.constants.iter().map(|each| (each.name.as_str(), &each.scope)));
    for (each, scope) in api.types.list.iter().zip(&api.types.scopes) {
        let name = match each {
            Type::Alias(name, _) => Some(name),
            Type::Record(record) => record.tag.as_ref(),
            Type::Enum { tag, .. } => tag.as_ref(),
            _ => None,
        };
        all.extend(name.map(|name| (name.as_str(), scope)));
    }
    all
}
