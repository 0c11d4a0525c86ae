//! What the names and expressions in a function's body stand for: their types, and the slots that
//! their values come from.

use std::collections::BTreeMap;

use tree_sitter::Node;

use super::constants::{bare, constant};
use crate::frontend::c::library::examine::debug_info::Declared;
use crate::frontend::c::library::examine::type_table::TypeTable;
use crate::frontend::c::library::infer::draft::{Body, Draft};
use crate::frontend::c::syntax::operator;
use crate::model::api::{Class, FunctionId, Signature, Slot, SlotId, Type, TypeId, VOID};
use crate::model::document::words;

pub struct Reader<'r, 'a> {
    pub draft: &'r mut Draft<'a>,
    pub unit: usize,
    /// The text that the nodes are of.
    pub code: &'r [u8],
    /// The lines of each of the unit's files, as the user wrote them.
    pub files: &'r [Vec<Vec<u8>>],
    /// By a macro's expansion, without spaces and parentheses, its name.
    pub macro_names: &'r BTreeMap<String, &'r String>,
    /// `None` outside any function.
    pub function: Option<FunctionId>,
    /// The parameters and local variables.
    pub locals: BTreeMap<String, (TypeId, SlotId)>,
    pub body: Body,
    pub context: Context,
    /// The body has written to something that outlasts the call.
    pub has_written: bool,
}

/// Where in a body a node lies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Context {
    #[default]
    Plain,
    AssertedCondition,
    /// On the branch on which an assertion has failed.
    FailedAssertion,
}

/// Where a value comes from.
#[derive(Clone, Copy)]
pub struct Origin {
    pub slot: SlotId,
    /// It is not the slot's own value, but something that the slot points to.
    pub is_element: bool,
}

/// The type that some words name, such as `const struct node *`. A declarator with brackets or a
/// parameter list is not understood.
pub fn type_named(text: &str, declared: &Declared, table: &mut TypeTable) -> Option<TypeId> {
    const QUALIFIERS: [&str; 2] = ["const", "volatile"];
    if text.contains(['(', '[']) {
        return None;
    }
    let specifier = text.split('*').next()?;
    let (qualifiers, names): (Vec<_>, Vec<_>) =
        words(specifier.as_bytes()).partition(|word| QUALIFIERS.contains(word));
    let mut of = match declared.types.get(&names.join(" ")) {
        Some(&known) => known,
        None => base_type(&names, table)?,
    };
    for qualifier in QUALIFIERS.into_iter().filter(|each| qualifiers.contains(each)) {
        of = table.intern(Type::Qualified(qualifier, of));
    }
    for _ in text.matches('*') {
        of = table.pointer_to(of);
    }
    Some(of)
}

/// The names are those that gcc gives these types.
fn base_type(names: &[&str], table: &mut TypeTable) -> Option<TypeId> {
    let is_unsigned = names.contains(&"unsigned");
    let class = if is_unsigned { Class::Unsigned } else { Class::Signed };
    let sign = if is_unsigned { " unsigned" } else { "" };
    let rest: Vec<_> =
        names.iter().copied().filter(|word| !word.ends_with("signed") && *word != "int").collect();
    Some(match rest[..] {
        _ if names.is_empty() => return None,
        ["void"] => VOID,
        ["char"] if names.len() == 1 => {
            let class = if std::ffi::c_char::MIN == 0 { Class::Unsigned } else { Class::Signed };
            let is_char = |&id: &TypeId| matches!(&table.types.list[id], Type::Base { name, .. } if name == "char");
            let known = (0..table.types.list.len()).find(is_char);
            known.unwrap_or_else(|| table.base("char", class, 1))
        }
        ["char"] => table.base(if is_unsigned { "unsigned char" } else { "signed char" }, class, 1),
        [] => table.base(if is_unsigned { "unsigned int" } else { "int" }, class, 4),
        ["short"] => table.base(&format!("short{sign} int"), class, 2),
        ["long"] => table.base(&format!("long{sign} int"), class, table.types.pointer_size),
        ["long", "long"] => table.base(&format!("long long{sign} int"), class, 8),
        ["float"] => table.base("float", Class::Real, 4),
        ["double"] => table.base("double", Class::Real, 8),
        ["_Bool"] => table.base("_Bool", Class::Bool, 1),
        _ => return None,
    })
}

impl<'r> Reader<'r, '_> {
    pub fn text(&self, node: Node) -> &'r str {
        str::from_utf8(&self.code[node.byte_range()]).unwrap_or_default()
    }

    pub fn declared(&self) -> &'r Declared {
        &self.draft.sources.declared[self.unit]
    }

    /// The line of the user's file from which a node was expanded.
    pub fn written_line(&self, node: Node) -> &'r [u8] {
        let origins = &self.draft.sources.examined[self.unit].preprocessed.origins;
        let line = origins.get(node.start_position().row).and_then(|&(file, number)| {
            self.files.get(file)?.get((number as usize).checked_sub(1)?)
        });
        line.map_or(&[], Vec::as_slice)
    }

    pub fn constant(&self, node: Node) -> Option<i128> {
        let enumerator = |name: &str| {
            let (value, _) = self.declared().enumerators.get(name)?;
            (!self.locals.contains_key(name)).then_some(*value)
        };
        constant(node, self.code, &enumerator)
    }

    /// The type and the operand of a cast. The parser does not know the names of types, so it may
    /// have taken `(handle_t)(x)` for a call.
    pub fn cast<'t>(&mut self, node: Node<'t>) -> Option<(Option<TypeId>, Node<'t>)> {
        let declared = self.declared();
        if node.kind() == "cast_expression" {
            let of = type_named(
                self.text(node.child_by_field_name("type")?),
                declared,
                &mut self.draft.table,
            );
            return Some((of, node.child_by_field_name("value")?));
        }
        let callee =
            node.child_by_field_name("function").filter(|_| node.kind() == "call_expression")?;
        let of = declared.types.get(self.text(bare(callee, false)))?;
        Some((Some(*of), node.child_by_field_name("arguments")?.named_child(0)?))
    }

    /// The type and the slot of a variable.
    pub fn variable(&self, name: &str) -> Option<(TypeId, SlotId)> {
        let global = || {
            let global = &self.draft.globals[*self.draft.scopes[self.unit].globals.get(name)?];
            Some((global.of, global.slot))
        };
        self.locals.get(name).copied().or_else(global)
    }

    /// The record and the member that `a.b` or `a->b` names.
    pub fn member(&mut self, field: Node) -> Option<(TypeId, Slot)> {
        let mut record = self.type_of(field.child_by_field_name("argument")?)?;
        if operator(field) == "->" {
            record = self.pointee(record)?;
        }
        let name = self.text(field.child_by_field_name("field")?);
        let member =
            self.draft.types().members(record).iter().find(|member| member.name == name)?;
        Some((self.draft.types().identity(record), member.clone()))
    }

    /// What a pointer points to, or the element of an array.
    pub fn pointee(&self, of: TypeId) -> Option<TypeId> {
        match *self.draft.types().real(of) {
            Type::Pointer(target) | Type::Array(target, _) => Some(target),
            _ => None,
        }
    }

    /// The signature and the result's slot of a function that is called by its name.
    pub fn callee(&self, name: &str) -> Option<(&Signature, SlotId)> {
        if self.locals.contains_key(name) {
            return None;
        }
        if let Some(&id) = self.draft.scopes[self.unit].functions.get(name) {
            let function = &self.draft.functions[id];
            return Some((&function.signature, function.result_slot));
        }
        self.draft.externals.get(name).map(|external| (&external.signature, external.result_slot))
    }

    pub fn type_of(&mut self, node: Node) -> Option<TypeId> {
        let node = bare(node, false);
        if let Some((of, _)) = self.cast(node) {
            return of;
        }
        let part = |name| node.child_by_field_name(name);
        match (node.kind(), operator(node)) {
            ("identifier", _) => Some(self.variable(self.text(node))?.0),
            ("field_expression", _) => Some(self.member(node)?.1.of),
            ("pointer_expression", "&") => {
                let target = self.type_of(part("argument")?)?;
                Some(self.draft.table.pointer_to(target))
            }
            ("pointer_expression" | "subscript_expression", _) => {
                let pointer = self.type_of(part("argument")?)?;
                self.pointee(pointer)
            }
            ("update_expression", _) => self.type_of(part("argument")?),
            ("assignment_expression", _) | ("binary_expression", "+" | "-") => {
                self.type_of(part("left")?)
            }
            ("conditional_expression", _) => self.type_of(part("consequence")?),
            ("call_expression", _) => {
                let callee = bare(part("function")?, false);
                if let Some((signature, _)) = self.callee(self.text(callee)) {
                    return Some(signature.result);
                }
                let pointer = self.type_of(callee)?;
                Some(self.draft.types().pointed_signature(pointer)?.result)
            }
            _ => None,
        }
    }

    pub fn is_pointer(&mut self, node: Node) -> bool {
        self.type_of(node).is_some_and(|of| self.pointee(of).is_some())
    }

    /// The slot whose value an expression has, give or take a cast or a step along an array.
    pub fn origin(&mut self, node: Node) -> Option<Origin> {
        let node = bare(node, false);
        if let Some((_, operand)) = self.cast(node) {
            return self.origin(operand);
        }
        let part = |name| node.child_by_field_name(name);
        let own = |slot| Origin { slot, is_element: false };
        match (node.kind(), operator(node)) {
            ("identifier", _) => Some(own(self.variable(self.text(node))?.1)),
            ("field_expression", _) => Some(own(self.member(node)?.1.id)),
            ("pointer_expression", "&") => {
                let element = Some(bare(part("argument")?, false))
                    .filter(|each| each.kind() == "subscript_expression");
                self.origin(element?.child_by_field_name("argument")?)
            }
            ("pointer_expression" | "subscript_expression", _) => {
                match self.register_behind(node) {
                    Some(register) => Some(own(self.draft.globals[register].slot)),
                    None => Some(Origin { is_element: true, ..self.origin(part("argument")?)? }),
                }
            }
            ("update_expression", _) => self.origin(part("argument")?),
            ("assignment_expression", _) => self.origin(part("left")?),
            ("binary_expression", "+" | "-")
                if self.is_pointer(part("left")?) && !self.is_pointer(part("right")?) =>
            {
                self.origin(part("left")?)
            }
            ("conditional_expression", _) => {
                self.origin(part("consequence")?).or_else(|| self.origin(part("alternative")?))
            }
            ("call_expression", _) => {
                let callee = bare(part("function")?, false);
                match self.callee(self.text(callee)) {
                    Some((_, result)) => Some(own(result)),
                    // What a function pointer's result is compared with is noted with that pointer.
                    None => Some(Origin { is_element: true, ..self.origin(callee)? }),
                }
            }
            _ => None,
        }
    }

    /// The slot of a pointer whose own value an expression has.
    pub fn own_slot(&mut self, node: Node) -> Option<SlotId> {
        self.origin(node).filter(|origin| !origin.is_element).map(|origin| origin.slot)
    }

    /// Whether a place lies in a local variable itself, and not behind a pointer or in a global.
    pub fn is_local(&mut self, place: Node) -> bool {
        let place = bare(place, false);
        let Some(outer) = place.child_by_field_name("argument") else {
            return self.locals.contains_key(self.text(place));
        };
        let is_in_array = place.kind() == "subscript_expression"
            && self.type_of(outer).is_some_and(|of| self.draft.types().elements(of).is_some());
        (operator(place) == "." || is_in_array) && self.is_local(outer)
    }
}
