//! What the conditions in a body show: which pointers may be null, and which numbers matter.

use tree_sitter::Node;

use super::constants::bare;
use super::reader::{Context, Reader, type_named};
use crate::frontend::c::syntax::operator;
use crate::model::api::SlotId;
use crate::model::document::words;

impl Reader<'_, '_> {
    pub fn note_truth_test(&mut self, operand: Node) {
        if self.context == Context::Plain
            && self.is_pointer(bare(operand, true))
            && let Some(slot) = self.own_slot(operand)
        {
            self.draft.usage_mut(slot).is_nullable = true;
            self.draft.member_facts.tested.insert(slot);
        }
    }

    pub fn read_operation(&mut self, node: Node) {
        self.read_children(node);
        let (Some(left), Some(right)) =
            (node.child_by_field_name("left"), node.child_by_field_name("right"))
        else {
            return;
        };
        for (side, other) in [(left, right), (right, left)] {
            match (operator(node), self.constant(other)) {
                ("&&" | "||", _) => self.note_truth_test(side),
                ("==" | "!=", Some(0)) if self.is_pointer(bare(side, true)) => {
                    self.note_truth_test(side)
                }
                ("==" | "!=" | "<" | "<=" | ">" | ">=", Some(number)) => {
                    self.note_number(side, number, other, false)
                }
                ("&", Some(mask)) => self.note_number(side, mask, other, true),
                ("==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-", None) => {
                    self.note_quantity(side)
                }
                _ => {}
            }
            if operator(node) == "+"
                && self.is_pointer(side)
                && let Some(slot) = self.own_slot(side)
            {
                self.draft.usage_mut(slot).is_array = true;
            }
        }
    }

    pub fn note_quantity(&mut self, operand: Node) {
        if let Some(origin) = self.origin(operand) {
            self.draft.usage_mut(origin.slot).is_quantity = true;
        }
    }

    /// Notes that an operand is compared with a number, or masked with it.
    pub fn note_number(&mut self, operand: Node, number: i128, written: Node, is_mask: bool) {
        let mut operand = bare(operand, true);
        // In `(mode & 3) == 2`, the 2 is worth trying for the mode.
        if operand.kind() == "binary_expression" && operator(operand) == "&" {
            operand = operand.child_by_field_name("left").unwrap_or(operand);
        }
        let Some(origin) = self.origin(operand) else { return };
        let usage = self.draft.usage_mut(origin.slot);
        let list = if is_mask { &mut usage.flags } else { &mut usage.numbers };
        if !list.contains(&number) {
            list.push(number);
        }
        self.note_name(origin.slot, number, written);
    }

    /// The preprocessor has replaced a macro by its value, but the user's line still has its name.
    pub fn note_name(&mut self, slot: SlotId, number: i128, written: Node) {
        let own_words = words(self.text(written).as_bytes());
        for word in own_words.chain(words(self.written_line(written))) {
            if let Some(&id) = self.draft.scopes[self.unit].constants.get(word)
                && self.draft.constants[id].value == number
            {
                let known = &mut self.draft.usage_mut(slot).constants;
                if !known.contains(&id) {
                    known.push(id);
                }
                return;
            }
        }
    }

    pub fn read_decision(&mut self, node: Node) {
        let Some(condition) = node.child_by_field_name("condition") else { return };
        let branches = ["consequence", "alternative"].map(|name| node.child_by_field_name(name));
        let failures = branches.map(|branch| self.failure_in(branch?, node));
        let outer = self.context;
        if let Some(failure) = failures.into_iter().flatten().next() {
            self.add_assertion(condition, failure);
            self.context = Context::AssertedCondition;
        }
        self.note_truth_test(condition);
        self.read(condition);
        for (branch, failure) in branches.into_iter().zip(failures) {
            self.context = if failure.is_some() { Context::FailedAssertion } else { outer };
            branch.into_iter().for_each(|branch| self.read(branch));
        }
        self.context = outer;
    }

    pub fn read_switch(&mut self, node: Node) {
        self.read_children(node);
        let (Some(subject), Some(body)) =
            (node.child_by_field_name("condition"), node.child_by_field_name("body"))
        else {
            return;
        };
        for label in
            body.named_children(&mut body.walk()).filter(|each| each.kind() == "case_statement")
        {
            let Some(value) = label.child_by_field_name("value") else { continue };
            let Some(number) = self.constant(value) else { continue };
            self.note_number(subject, number, value, false);
            self.note_variable_arguments(label, Some(number));
        }
    }

    /// Notes the types of the `va_arg`s within a node. The parser cannot read a type as an argument,
    /// so they are found in the text.
    pub fn note_variable_arguments(&mut self, node: Node, label: Option<i128>) {
        for rest in self.text(node).split("__builtin_va_arg").skip(1) {
            let written = rest.split_once(',').and_then(|(_, rest)| rest.split(')').next());
            let declared = self.declared();
            let of = written.and_then(|text| type_named(text, declared, &mut self.draft.table));
            self.body.variable_arguments.extend(of.map(|of| (label, of)));
        }
    }
}
