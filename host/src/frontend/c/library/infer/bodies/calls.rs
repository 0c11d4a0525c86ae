//! What a call does with its arguments.

use tree_sitter::Node;

use super::constants::bare;
use super::reader::{Context, Reader};
use crate::frontend::c::library::infer::draft::Action;
use crate::frontend::c::library::infer::names::{self, FREEING};
use crate::frontend::c::syntax::operator;
use crate::model::api::{Promoted, Signature, Slot};

/// These functions of libc take strings wherever they take a `const char *`.
const STRING_FUNCTIONS: &str = "\
    strlen strcpy strcat strcmp strcasecmp strcoll strchr strrchr strstr strspn strcspn strpbrk \
    strtok* strto* ato* strdup tracked_strdup puts fputs fopen open getenv sscanf wcslen wcscmp \
    wcscpy wcschr";
const OVERWRITING: &str = "memset memcpy memmove bzero";

impl Reader<'_, '_> {
    /// Notes what a call shows. Its arguments have been read as expressions already.
    pub fn read_call(&mut self, callee: Node, arguments: &[Node]) {
        let callee = bare(callee, true);
        let name = self.text(callee);
        let Some((signature, _)) = self.callee(name) else {
            return self.read_pointer_call(callee, arguments);
        };
        let signature = signature.clone();
        if let Some(&id) = self.draft.scopes[self.unit].functions.get(name) {
            if self.context == Context::Plain {
                self.body.actions.push(Action::Call(id));
            }
            for (slot, &argument) in signature.parameters.iter().zip(arguments) {
                self.flow(argument, slot.id, slot.of);
            }
            return;
        }

        self.note_external_call(name, &signature, arguments);
        for (index, (slot, &argument)) in signature.parameters.iter().zip(arguments).enumerate() {
            self.hand_over(argument, slot, true);
            let Some(own) = self.own_slot(argument) else { continue };
            let points_to_char = self
                .draft
                .types()
                .target(slot.of)
                .is_some_and(|each| self.draft.types().is_char(each));
            let next = signature.parameters.get(index + 1);
            let is_before_list = next.is_some_and(|next| self.draft.types().is_va_list(next.of));
            let usage = self.draft.usage_mut(own);
            usage.is_string |= names::is_among(name, STRING_FUNCTIONS);
            usage.is_format |= points_to_char && is_before_list && name.contains("printf");
            usage.is_freed |=
                name == "fclose" || name == "realloc" || names::has_word(name, FREEING);
        }
        for &argument in arguments.iter().skip(signature.parameters.len()) {
            if name.contains("printf")
                && let Some(own) = self.own_slot(argument)
            {
                self.draft.usage_mut(own).is_string = true;
            }
        }
        if names::is_among(name.trim_start_matches("__builtin_"), OVERWRITING) {
            self.note_overwriting(arguments);
        }
    }

    fn note_external_call(&mut self, name: &str, signature: &Signature, arguments: &[Node]) {
        let mut outputs = Vec::new();
        for (index, &argument) in arguments.iter().enumerate().skip(signature.parameters.len()) {
            let target = self.type_of(argument).and_then(|of| self.pointee(of));
            let types = self.draft.types();
            outputs.extend(
                target
                    .filter(|&each| !types.is_const(each) && types.size(each) > 0)
                    .map(|each| (index, each)),
            );
        }
        let (named, extras) = arguments.split_at(signature.parameters.len().min(arguments.len()));
        let mut values: Vec<_> = extras.iter().map_while(|&extra| self.promoted(extra)).collect();
        let is_given_format = named.last().is_some_and(|&last| {
            let text = self.text(last);
            text.starts_with('"') && text.contains('%')
        });
        let is_on_failure = self.context == Context::FailedAssertion;
        let Some(external) = self.draft.externals.get_mut(name) else { return };
        if let Some(known) = &external.variadic_values {
            values.truncate(
                known.iter().zip(&values).take_while(|(one, other)| one == other).count(),
            );
        }
        external.variadic_values = Some(values);
        external.is_given_format |= is_given_format;
        external.is_called_by_assertion |= is_on_failure;
        external.is_called_normally |= !is_on_failure;
        outputs
            .retain(|output| signature.is_variadic && !external.variadic_outputs.contains(output));
        external.variadic_outputs.extend(outputs);
    }

    /// The type with which a variable argument is passed, if that can be told.
    fn promoted(&mut self, argument: Node) -> Option<Promoted> {
        let argument = bare(argument, false);
        if argument.kind() == "string_literal" {
            return Some(Promoted::Text);
        }
        let Some(of) = self.type_of(argument) else {
            return self.constant(argument).map(|_| Promoted::Int);
        };
        let types = self.draft.types();
        match (self.pointee(of), types.scalar(of)) {
            (Some(target), _) if types.is_char(target) && types.is_const(target) => {
                Some(Promoted::Text)
            }
            (Some(_), _) => Some(Promoted::Pointer),
            (None, Some(_)) if types.size(of) > size_of::<u64>() => None,
            (None, Some(scalar)) if scalar.is_real() => Some(Promoted::Double),
            (None, Some(_)) if types.size(of) > size_of::<u32>() => Some(Promoted::LongLong),
            (None, scalar) => scalar.map(|_| Promoted::Int),
        }
    }

    fn read_pointer_call(&mut self, mut callee: Node, arguments: &[Node]) {
        if callee.kind() == "pointer_expression" && operator(callee) == "*" {
            callee = callee.child_by_field_name("argument").unwrap_or(callee);
        }
        let Some(origin) = self.origin(callee) else { return };
        self.body.pointers_called.insert(origin.slot);
        let pointer = self.type_of(callee);
        let Some(signature) = pointer.and_then(|each| self.draft.types().pointed_signature(each))
        else {
            return;
        };
        let parameters = signature.parameters.clone();
        let frees = names::has_word(&self.draft.usage(origin.slot).variable_name, FREEING);
        for (index, (slot, &argument)) in parameters.iter().zip(arguments).enumerate() {
            // A `void *` that comes first, or with no size after it, is only the callback's context.
            let is_sized = index > 0
                && parameters
                    .get(index + 1)
                    .is_some_and(|next| self.draft.types().is_integer(next.of));
            self.hand_over(argument, slot, is_sized);
            if frees
                && index + 1 == parameters.len()
                && let Some(own) = self.own_slot(argument)
            {
                self.draft.usage_mut(own).is_freed = true;
            }
        }
    }

    /// Notes that code which cannot be seen gets a pointer, and may do all that its type allows.
    fn hand_over(&mut self, argument: Node, parameter: &Slot, follows_void: bool) {
        let types = self.draft.types();
        let Some(target) = types.target(parameter.of) else { return };
        let is_buffer = types.is_byte(target) || (types.is_void(target) && follows_void);
        let is_const = types.is_const(target);
        if types.is_void(target) && !follows_void {
            return;
        }
        let points_to_bytes = self.type_of(argument).and_then(|of| self.pointee(of));
        let points_to_bytes =
            points_to_bytes.is_some_and(|each| self.draft.types().record(each).is_none());
        if let Some(own) = self.own_slot(argument) {
            let usage = self.draft.usage_mut(own);
            usage.is_array |= is_buffer && points_to_bytes;
            usage.is_read_through |= is_const;
            usage.is_written_through |= !is_const;
        }
    }

    fn note_overwriting(&mut self, arguments: &[Node]) {
        let Some(destination) = arguments.first().map(|first| bare(*first, true)) else { return };
        let place =
            destination.child_by_field_name("argument").filter(|_| operator(destination) == "&");
        if self.is_local(place.unwrap_or(destination)) && place.is_some() {
            return;
        }
        if let Some(place) =
            place.or(Some(destination).filter(|each| each.kind() == "field_expression"))
        {
            self.read_place(place, true, false);
        }
        let target = self.type_of(destination).and_then(|of| self.pointee(of));
        if let Some(record) = target.filter(|&each| self.draft.types().record(each).is_some()) {
            self.body
                .actions
                .push(Action::WriteWhole { record: self.draft.types().identity(record) });
            self.has_written = true;
        }
    }
}
