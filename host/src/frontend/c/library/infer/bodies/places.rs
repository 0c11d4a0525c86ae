//! Notes which globals and members a body reads and writes, and which pointers it follows.

use tree_sitter::Node;

use super::constants::bare;
use super::reader::{Context, Reader};
use crate::frontend::c::library::infer::draft::Action;
use crate::frontend::c::syntax::operator;

impl Reader<'_, '_> {
    /// Reads an expression that names memory, which is written, read or both.
    pub fn read_place(&mut self, place: Node, is_written: bool, is_read: bool) {
        let place = bare(place, false);
        let outer = place.child_by_field_name("argument");
        if is_read && self.type_of(place).is_some_and(|of| self.draft.types().is_volatile(of)) {
            self.body.reads_volatile = true;
        }
        match (place.kind(), outer) {
            ("identifier", _) => self.read_name(self.text(place), is_written, is_read),
            ("field_expression", Some(outer)) => {
                if operator(place) == "." {
                    self.read_place(outer, is_written, is_read);
                } else {
                    self.follow(outer, is_written, is_read);
                }
                self.note_member(place, is_written, is_read);
            }
            ("subscript_expression", Some(outer)) => {
                if self.type_of(outer).is_some_and(|of| self.draft.types().elements(of).is_some()) {
                    self.read_place(outer, is_written, is_read);
                } else {
                    self.follow(outer, is_written, is_read);
                }
                self.read_index(outer, place.child_by_field_name("index"));
            }
            ("pointer_expression", Some(outer)) if operator(place) == "*" => {
                self.follow(outer, is_written, is_read)
            }
            _ => self.read(place),
        }
    }

    pub fn read_name(&mut self, name: &str, is_written: bool, is_read: bool) {
        let names = &self.draft.scopes[self.unit];
        if self.locals.contains_key(name) {
            return;
        }
        if let Some(&global) = names.globals.get(name) {
            self.note_global(global, is_written, is_read);
        } else if let Some(&function) = names.functions.get(name) {
            self.body.callees.insert(function);
        } else if self.draft.externals.contains_key(name)
            && self.context != Context::FailedAssertion
        {
            self.body.externals.insert(name.into());
        }
    }

    pub fn note_global(&mut self, global: usize, is_written: bool, is_read: bool) {
        if is_read {
            self.body.globals_read.insert(global);
        }
        if is_written {
            self.body.globals_written.insert(global);
            self.has_written = true;
            let slot = self.draft.globals[global].slot;
            self.draft.usage_mut(slot).is_written = true;
        }
    }

    pub fn note_member(&mut self, field: Node, is_written: bool, is_read: bool) {
        let Some((record, member)) = self.member(field) else { return };
        if self.is_local(field) {
            if is_written {
                self.draft.member_facts.filled_locally.insert(member.id);
            }
            // A record that is passed by value is read in a local variable.
            if is_read {
                self.body.members_read.insert(member.id);
            }
            return;
        }
        if is_read {
            self.body.members_read.insert(member.id);
        }
        // An assertion looks at a member only to check it, which does not make the member an input.
        if is_read && self.context == Context::Plain {
            self.body.actions.push(Action::Read { record, member: member.id });
        }
        if is_written {
            self.body.actions.push(Action::Write { record, member: member.id });
            self.draft.usage_mut(member.id).is_written = true;
            self.has_written = true;
        }
    }

    /// Reads a pointer, and notes that what it points to is accessed.
    pub fn follow(&mut self, pointer: Node, is_written: bool, is_read: bool) {
        if let Some(register) = self.register_at(bare(pointer, false)) {
            self.note_global(register, is_written, is_read);
            return self.read_children(bare(pointer, false));
        }
        self.read(pointer);
        if let Some(slot) = self.own_slot(pointer) {
            let usage = self.draft.usage_mut(slot);
            usage.is_written_through |= is_written;
            usage.is_read_through |= is_read;
        }
    }

    pub fn read_index(&mut self, array: Node, index: Option<Node>) {
        let Some(index) = index else { return };
        self.read(index);
        if let Some(slot) = self.own_slot(array) {
            self.draft.usage_mut(slot).is_array = true;
        }
        let mut operands = vec![bare(index, true)];
        while let Some(operand) = operands.pop() {
            if matches!(operator(operand), "+" | "-" | "*" | "/" | ">>")
                && operand.kind() == "binary_expression"
            {
                operands.extend(
                    operand.named_children(&mut operand.walk()).map(|each| bare(each, true)),
                );
            } else if let Some(slot) = self.own_slot(operand) {
                self.draft.usage_mut(slot).is_index = true;
            }
        }
    }

    /// Whoever gets the address of a global may read and write it. A member's address is most often
    /// handed to a function whose own body shows what it does.
    pub fn read_address(&mut self, node: Node) {
        let Some(place) = node.child_by_field_name("argument") else { return };
        let mut root = bare(place, false);
        while let Some(outer) =
            root.child_by_field_name("argument").filter(|_| operator(root) != "->")
        {
            root = bare(outer, false);
        }
        let is_in_global =
            root.kind() == "identifier" && !self.locals.contains_key(self.text(root));
        let is_const = self.type_of(place).is_some_and(|of| self.draft.types().is_const(of));
        let is_written = is_in_global && !is_const && self.function.is_some();
        if place.kind() == "field_expression"
            && let Some((_, member)) = self.member(place)
        {
            self.draft.member_facts.addressed.insert(member.id);
        }
        self.read_place(place, is_written, is_in_global);
    }
}
