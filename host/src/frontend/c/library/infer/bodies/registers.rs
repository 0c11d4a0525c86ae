//! Finds memory at fixed addresses, such as `*(volatile uint32_t *)0x40020010`. Each such register
//! becomes a global whose name is an expression.

use tree_sitter::Node;

use super::constants::{bare, with_expression};
use super::reader::Reader;
use crate::frontend::c::library::infer::draft::Body;
use crate::frontend::c::syntax::{each_descendant, operator};
use crate::model::api::{Class, Global, GlobalId, Scope, Type, TypeId};
use crate::model::document::words;

/// Below this, an integer that is cast to a pointer is a marker and no address.
const LOWEST_ADDRESS: i128 = 0x1_0000;
/// An address that is worked out at run time is taken to lie in this many words from its base.
const WORDS_IN_BANK: usize = 16;

/// A text without the spaces and parentheses in which two spellings of one register differ.
pub fn squeezed(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_whitespace() && !"()".contains(*letter)).collect()
}

impl Reader<'_, '_> {
    /// The register that `*pointer` is, if it is one.
    pub fn register_behind(&mut self, dereference: Node) -> Option<GlobalId> {
        let pointer = dereference.child_by_field_name("argument")?;
        self.register_at(bare(pointer, false)).filter(|_| operator(dereference) == "*")
    }

    /// The register that a cast of a number to a pointer leads to.
    pub fn register_at(&mut self, cast: Node) -> Option<GlobalId> {
        let (of, value) = self.cast(cast)?;
        let target = self.draft.types().target(of?)?;
        let is_address = |address: &i128| (LOWEST_ADDRESS..i128::from(i64::MAX)).contains(address);
        if self.constant(value).is_some() {
            self.constant(value).filter(is_address)?;
            if self.draft.types().size(target) == 0 {
                return None;
            }
            let name = self.name_of_register(cast);
            return Some(self.add_register(name, target));
        }

        // What a register holds may be a pointer, but where that leads is not known before the run.
        let mut base = None;
        let mut reads_memory = false;
        each_descendant(value, |part| {
            if part.kind() == "number_literal" {
                base = base.or(self.constant(part).filter(is_address));
            }
            reads_memory |= matches!(operator(part), "->")
                || (part.kind() == "pointer_expression" && operator(part) == "*");
        });
        let base = base?;
        if reads_memory {
            self.body.follows_register = true;
            return None;
        }
        let has_volatile_member = self
            .draft
            .types()
            .members(target)
            .iter()
            .any(|each| self.draft.types().is_volatile(each.of));
        if !self.draft.types().is_volatile(target) && !has_volatile_member {
            return None;
        }
        let bank = self.bank_type();
        Some(
            self.add_register(
                format!("(*(volatile unsigned (*)[{WORDS_IN_BANK}]){base:#x})"),
                bank,
            ),
        )
    }

    fn bank_type(&mut self) -> TypeId {
        let word = self.draft.table.base("unsigned int", Class::Unsigned, 4);
        let word = self.draft.table.intern(Type::Qualified("volatile", word));
        self.draft.table.intern(Type::Array(word, Some(WORDS_IN_BANK)))
    }

    /// The macro for the register, or for the pointer to it, or else the cast itself.
    fn name_of_register(&self, cast: Node) -> String {
        let pointer = self.text(cast).split_whitespace().collect::<Vec<_>>().join(" ");
        let key = squeezed(&pointer);
        if let Some(name) = self.macro_names.get(&format!("*{key}")) {
            return name.to_string();
        }
        match self.macro_names.get(&key) {
            Some(name) => format!("(*{name})"),
            None => format!("(*({pointer}))"),
        }
    }

    fn add_register(&mut self, name: String, of: TypeId) -> GlobalId {
        let unit = self.unit;
        let is_same = |global: &Global| global.is_register && global.name == name;
        if let Some(known) = self.draft.globals.iter().position(is_same) {
            self.draft.globals[known].scope.add(Some(unit));
            return known;
        }
        let headers = self.draft.sources.headers;
        let is_known = |word: &str| {
            let is_macro = self.draft.sources.examined[unit].preprocessed.macros.contains_key(word);
            let of = self.declared().types.get(word);
            headers.define_macro(word)
                || (!is_macro && of.is_none_or(|&of| self.draft.types().scopes[of].in_headers))
        };
        let in_headers = headers.object.is_some() && words(name.as_bytes()).all(is_known);
        let scope = Scope { in_headers, ..Scope::of_unit(unit) };
        let slot = self.draft.table.new_slot(name.clone());
        self.draft.lasting.insert(slot);
        self.draft.globals.push(Global {
            name,
            of,
            slot,
            unit,
            scope,
            is_register: true,
            ..Global::default()
        });
        self.draft.globals.len() - 1
    }

    /// Adds a register that a stored suite names, unless the source has shown it already.
    pub fn add_stored_register(&mut self, name: &str) {
        let expansions = &self.draft.sources.examined[self.unit].expansions.of;
        let of = expansions.get(name).and_then(|expansion| {
            with_expression(expansion, |node, code| {
                let mut reader = Reader {
                    draft: self.draft,
                    code,
                    locals: Default::default(),
                    body: Body::default(),
                    ..*self
                };
                reader.type_of(node)
            })
        });
        // The name of a bank has a type that is too involved to be read back.
        let of = match of {
            Some(of) => of,
            None if name.contains(&format!("unsigned (*)[{WORDS_IN_BANK}]")) => self.bank_type(),
            None => return,
        };
        self.add_register(name.into(), of);
    }
}
