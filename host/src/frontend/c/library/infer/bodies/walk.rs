//! Goes through the statements and expressions of each function's body.

use std::collections::BTreeMap;

use tree_sitter::Node;

use super::constants::bare;
use super::reader::{Context, Reader};
use super::registers::squeezed;
use crate::frontend::c::library::examine::prototypes::declared_name;
use crate::frontend::c::library::infer::draft::{Action, Body, Draft, Flow};
use crate::frontend::c::syntax::{each_descendant, operator};
use crate::model::api::{FunctionId, SlotId, TypeId};
use crate::model::document::words;

/// Reads the functions of one unit. Of those in its headers, it reads only the ones that the
/// source's own functions reach.
pub fn read_bodies(draft: &mut Draft, unit: usize) {
    let examined = &draft.sources.examined[unit];
    let lines_of = |path| {
        std::fs::read(path)
            .unwrap_or_default()
            .split(|&byte| byte == b'\n')
            .map(Vec::from)
            .collect()
    };
    let files: Vec<_> =
        examined.preprocessed.files.iter().map(|file| lines_of(&file.path)).collect();
    let expansions = examined
        .expansions
        .of
        .iter()
        .filter(|(name, _)| examined.preprocessed.macros.contains_key(*name));
    let macro_names =
        expansions.rev().map(|(name, expansion)| (squeezed(expansion), name)).collect();
    let mut reader = Reader {
        draft,
        unit,
        code: &examined.preprocessed.code,
        files: &files,
        macro_names: &macro_names,
        function: None,
        locals: BTreeMap::new(),
        body: Body::default(),
        context: Context::Plain,
        has_written: false,
    };

    let blocks = reader.read_top_level(examined.tree.root_node());
    // Any function may read a register whose address a global holds, or call what a table holds.
    let shared = std::mem::take(&mut reader.body);
    let mut waiting: Vec<_> =
        blocks.keys().copied().filter(|&id| !reader.draft.bodies[id].is_in_header).collect();
    waiting.reverse();
    let mut unread = blocks;
    while let Some(id) = waiting.pop() {
        let Some(block) = unread.remove(&id) else { continue };
        reader.read_function(id, block);
        reader.draft.bodies[id].globals_read.extend(
            shared.globals_read.iter().filter(|&&global| reader.draft.globals[global].is_register),
        );
        waiting.extend(&reader.draft.bodies[id].callees);
    }
    for id in shared.callees {
        reader.draft.functions[id].is_internal = true;
    }
    if let Some(stored) = reader.draft.sources.interface.units.get(unit) {
        stored.registers.iter().for_each(|name| reader.add_stored_register(name));
    }
}

impl Reader<'_, '_> {
    /// Reads the initialisers of globals, and returns the block of each function.
    fn read_top_level<'t>(&mut self, root: Node<'t>) -> BTreeMap<FunctionId, Node<'t>> {
        let mut blocks = BTreeMap::new();
        let mut head_start = 0;
        for node in root.named_children(&mut root.walk()) {
            // The parser takes the body of some K&R functions for a block on its own.
            let (head, block) = match (node.kind(), node.child_by_field_name("body")) {
                ("function_definition", Some(block)) => (node.start_byte(), block),
                ("compound_statement", _) => (head_start, node),
                _ => {
                    self.read_initialisers(node);
                    continue;
                }
            };
            let functions = &self.draft.scopes[self.unit].functions;
            let mut named =
                words(&self.code[head..block.start_byte()]).filter_map(|word| functions.get(word));
            let id = if block == node { named.last() } else { named.next() };
            blocks.extend(
                id.filter(|&&id| self.draft.functions[id].unit == self.unit).map(|&id| (id, block)),
            );
            head_start = node.end_byte();
        }
        blocks
    }

    fn read_initialisers(&mut self, declaration: Node) {
        for declarator in declaration.children_by_field_name("declarator", &mut declaration.walk())
        {
            if let Some(value) = declarator.child_by_field_name("value") {
                self.read(value);
            }
        }
    }

    fn read_function(&mut self, id: FunctionId, block: Node) {
        let function = &self.draft.functions[id];
        let declared = self
            .declared()
            .functions
            .iter()
            .find(|each| each.is_defined && each.name == function.name);
        let parameters = function.signature.parameters.iter();
        let parameters: Vec<_> =
            parameters.map(|slot| (slot.name.clone(), (slot.of, slot.id))).collect();
        self.locals.clear();
        for (name, &of) in declared.iter().flat_map(|each| &each.locals) {
            self.locals.insert(name.clone(), (of, self.draft.table.new_slot(String::new())));
        }
        self.locals.extend(parameters);

        self.function = Some(id);
        self.has_written = false;
        self.body = std::mem::take(&mut self.draft.bodies[id]);
        self.draft.bodies[id].never_returns = self.body.never_returns;
        self.read(block);
        // A function checks its arguments first and gives its good result last. But what follows an
        // unconditional `return` is reached only by `goto`, and cleans up after an error.
        let statements: Vec<_> = block.named_children(&mut block.walk()).collect();
        if let Some(end) = statements.iter().find(|each| each.kind() == "return_statement") {
            self.body.usual_result = end.named_child(0).and_then(|value| self.constant(value));
        }
        if self.body.variable_arguments.is_empty() {
            self.note_variable_arguments(block, None);
        }
        self.draft.bodies[id] = std::mem::take(&mut self.body);
    }

    pub fn read_children(&mut self, node: Node) {
        for child in node.named_children(&mut node.walk()) {
            self.read(child);
        }
    }

    pub fn read(&mut self, node: Node) {
        if let Some((of, operand)) = self.cast(node) {
            return self.read_cast(node, of, operand);
        }
        let part = |name| node.child_by_field_name(name);
        match node.kind() {
            "identifier" | "field_expression" | "subscript_expression" => {
                self.read_place(node, false, true)
            }
            "pointer_expression" if operator(node) == "&" => self.read_address(node),
            "pointer_expression" => self.read_place(node, false, true),
            "assignment_expression" | "update_expression" => self.read_assignment(node),
            "init_declarator" => self.read_initialisation(node),
            "binary_expression" => self.read_operation(node),
            "call_expression" => self.read_call_expression(node),
            "if_statement" | "conditional_expression" => self.read_decision(node),
            "switch_statement" => self.read_switch(node),
            "return_statement" => self.read_return(node),
            "while_statement" | "for_statement" | "do_statement" => {
                self.body.is_endless |= self.is_endless_loop(node);
                if let Some(condition) = part("condition") {
                    self.note_truth_test(condition);
                }
                self.read_children(node);
            }
            "unary_expression" if operator(node) == "!" => {
                part("argument").into_iter().for_each(|operand| self.note_truth_test(operand));
                self.read_children(node);
            }
            "storage_class_specifier" => self.body.has_static_local |= self.text(node) == "static",
            "sizeof_expression" => {}
            _ => self.read_children(node),
        }
    }

    fn read_assignment(&mut self, node: Node) {
        let Some(place) = node.child_by_field_name("left").or(node.child_by_field_name("argument"))
        else {
            return;
        };
        let value = node.child_by_field_name("right");
        let is_plain = operator(node) == "=";
        if let Some(value) = value {
            self.read(value);
            if matches!(operator(node), "+=" | "-=") {
                self.note_quantity(value);
            }
        }
        self.read_place(place, true, !is_plain);

        let Some(of) = self.type_of(place) else { return };
        if self.draft.types().record(of).is_some() && !self.is_local(place) {
            self.body.actions.push(Action::WriteWhole { record: self.draft.types().identity(of) });
            self.has_written = true;
        }
        let Some(origin) = self.origin(place) else { return };
        match value {
            Some(value) if is_plain && origin.is_element => self.note_retention(value),
            Some(value) if is_plain => self.flow(value, origin.slot, of),
            _ if origin.is_element => {}
            _ => {
                self.draft.member_facts.updated.insert(origin.slot);
                self.draft.usage_mut(origin.slot).is_array |= self.pointee(of).is_some();
            }
        }
    }

    fn read_initialisation(&mut self, node: Node) {
        let Some(value) = node.child_by_field_name("value") else { return };
        self.read(value);
        let name = node.child_by_field_name("declarator").and_then(declared_name);
        if let Some((of, slot)) = name.and_then(|name| self.variable(self.text(name))) {
            self.flow(value, slot, of);
        }
    }

    fn note_retention(&mut self, value: Node) {
        if self.is_pointer(value)
            && let Some(slot) = self.own_slot(value)
        {
            self.draft.usage_mut(slot).is_retained = true;
        }
    }

    /// Notes that a value is assigned or passed to a slot of the type `of`.
    pub fn flow(&mut self, value: Node, to: SlotId, of: TypeId) {
        if let Some(constant) = self.constant(value) {
            if !self.draft.lasting.contains(&to) {
                self.draft.given.entry(to).or_default().insert(constant);
                self.note_name(to, constant, value);
            }
            return;
        }
        let choice = bare(value, true);
        if choice.kind() == "conditional_expression" {
            for name in ["consequence", "alternative"] {
                choice
                    .child_by_field_name(name)
                    .into_iter()
                    .for_each(|each| self.flow(each, to, of));
            }
            return;
        }
        let Some(origin) = self.origin(value) else { return };
        let pointed = self.type_of(choice).and_then(|each| self.pointee(each));
        let types = self.draft.types();
        let changes_type = pointed
            .zip(types.target(of))
            .is_some_and(|(from, to)| types.record(from).is_some() && !types.are_alike(from, to));
        self.draft.flows.push(Flow {
            from: origin.slot,
            to,
            is_of_element: origin.is_element,
            changes_type,
        });
        if self.draft.lasting.contains(&to) {
            self.note_retention(value);
        }
        if let Some(target) = self.draft.types().target(of) {
            self.note_pointed_type(value, target);
        }
    }

    fn read_cast(&mut self, cast: Node, of: Option<TypeId>, operand: Node) {
        if let Some(register) = self.register_at(cast) {
            self.note_global(register, self.function.is_some(), true);
        }
        self.read(operand);
        let Some(of) = of else { return };
        if let Some(target) = self.draft.types().target(of) {
            return self.note_pointed_type(operand, target);
        }
        let mut outer = cast.parent();
        while let Some(wrapper) = outer.filter(|each| each.kind() == "parenthesized_expression") {
            outer = wrapper.parent();
        }
        let takes_low_bits = outer.is_some_and(|outer| matches!(operator(outer), "&" | "%" | "|"))
            || ["uintptr_t", "intptr_t"].iter().any(|name| self.draft.types().is_named(of, name));
        if takes_low_bits
            && self.is_pointer(operand)
            && let Some(slot) = self.own_slot(operand)
        {
            self.draft.usage_mut(slot).inspects_address = true;
        }
    }

    /// Notes that the code takes a pointer to point to `target`, if that is not its declared type.
    fn note_pointed_type(&mut self, pointer: Node, target: TypeId) {
        let pointer = bare(pointer, false);
        let declared = self.type_of(bare(pointer, true)).and_then(|of| self.pointee(of));
        let (Some(declared), Some(slot)) = (declared, self.own_slot(pointer)) else { return };
        let types = self.draft.types();
        if types.are_alike(declared, target) || types.size(target) == 0 || types.is_byte(target) {
            return;
        }
        let target = types.unqualified(target);
        let casts = &self.draft.table.usages[slot].casts;
        if !casts.iter().any(|&known| types.are_alike(known, target)) {
            self.draft.usage_mut(slot).casts.push(target);
        }
    }

    fn read_call_expression(&mut self, node: Node) {
        let (Some(callee), Some(list)) =
            (node.child_by_field_name("function"), node.child_by_field_name("arguments"))
        else {
            return;
        };
        let arguments: Vec<_> = list.named_children(&mut list.walk()).collect();
        self.read(callee);
        for &argument in &arguments {
            self.read(argument);
        }
        self.read_call(callee, &arguments);
    }

    fn read_return(&mut self, node: Node) {
        let (Some(value), Some(id)) = (node.named_child(0), self.function) else { return };
        self.read(value);
        let function = &mut self.draft.functions[id];
        let outermost = operator(bare(value, true));
        function.returns_comparison |= ["==", "!=", "<", "<=", ">", ">=", "!"].contains(&outermost);
        let (slot, of) = (function.result_slot, function.signature.result);
        self.body.usual_result = self.constant(value);
        self.flow(value, slot, of);
    }

    /// Whether only a stub that does not return can end a loop. One that does nothing at all is how
    /// embedded code halts, and no test can get out of that.
    fn is_endless_loop(&self, node: Node) -> bool {
        if !self.is_unconditional_loop(node) || self.is_spin(node) || self.context != Context::Plain
        {
            return false;
        }
        let is_left_by_break = |part: Node| {
            let mut around = std::iter::successors(part.parent(), Node::parent);
            let can_be_left = |outer: &Node| {
                ["switch", "while", "for", "do"].iter().any(|word| outer.kind().starts_with(word))
            };
            around.find(can_be_left) == Some(node)
        };
        let mut can_end = false;
        each_descendant(node, |part| match part.kind() {
            "return_statement" | "goto_statement" => can_end = true,
            "break_statement" if !can_end => can_end = is_left_by_break(part),
            _ => {}
        });
        !can_end
    }
}
