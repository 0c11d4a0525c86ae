//! Strings, buffers and arrays, with lengths that fit them.

use super::builder::Builder;
use crate::model::api::{Api, Length, Lifecycle, Slot, SlotId, TypeId};
use crate::model::calls::{Access, Place, Step, Value, Variable, VariableId};
use crate::model::value::Number;

/// The room in bytes of a buffer whose size nothing states.
const GUESSED_ROOM: usize = 256;
/// The same for memory that a handle works in.
const WORK_AREA: usize = 4096;
/// The number of elements in an array whose length nothing states.
const GUESSED_COUNT: usize = 32;
/// A function that looks at addresses gets a pointer up to this far into an aligned buffer.
const MISALIGNMENTS: usize = 8;
const LONGEST_DRAWN_ARRAY: usize = 24;

fn start_of(id: VariableId, skipped: usize) -> Value {
    Value::Address(Place::of_variable(id).then(Access::Index(skipped)))
}

impl Builder<'_> {
    /// Whether the library only writes what a pointer leads to.
    fn is_output(&mut self, target: TypeId, slot: SlotId) -> bool {
        let usage = &self.api.usages[slot];
        match (usage.is_read_through || usage.is_string, usage.is_written_through) {
            _ if self.api.types.is_const(target) => false,
            (true, false) => false,
            (false, true) => true,
            _ if self.is_work_area(slot) => true,
            _ if usage.variable_name.contains("out") || usage.variable_name.contains("dest") => {
                true
            }
            _ => self.rng.one_in(2),
        }
    }

    /// Whether a buffer is memory that a handle is opened with, and works in from then on.
    fn is_work_area(&self, slot: SlotId) -> bool {
        let usage = &self.api.usages[slot];
        let opens = |id| self.api.parameter_with(id, Lifecycle::Opens).is_some();
        usage.is_retained && usage.is_written_through && self.callee.is_some_and(opens)
    }

    /// The type of the elements of a new array for a pointer to `target`.
    fn element_type(&mut self, target: TypeId, slot: SlotId) -> TypeId {
        let usage = &self.api.usages[slot];
        let types = &self.api.types;
        match types.elements(target) {
            Some((inner, None)) => self.element_type(inner, slot),
            _ if types.size(target) > 0 => target,
            _ if usage.has_stated_type => usage.casts[0],
            _ => self.api.byte_type,
        }
    }

    pub fn mark_as_guessed(&mut self, pointer: &Value) {
        let declaration = pointer.variable().and_then(|id| self.case.declaration(id));
        if let Some(Step::Make(variable, _)) = declaration.map(|index| self.case.step_mut(index)) {
            variable.is_guessed = true;
        }
    }

    /// Makes an array with this value, and returns its id and how many elements to skip.
    fn array(
        &mut self,
        element: TypeId,
        slot: SlotId,
        count: usize,
        mut value: Value,
    ) -> (VariableId, usize) {
        let variable = self.variable(element, slot);
        let mut skipped = 0;
        if variable.is_aligned && self.api.types.is_byte(element) {
            skipped = self.rng.below(MISALIGNMENTS);
            if let Value::Text(bytes, _) | Value::Bytes(bytes, _) = &mut value {
                bytes.splice(..0, vec![b' '; skipped]);
            }
        }
        let most = Api::LARGEST_OBJECT / self.api.types.size(element).max(1);
        let count = Some(most.min(count + skipped));
        (self.make(Variable { count, ..variable }, value), skipped)
    }

    /// The content of an array of `count` elements.
    fn content(
        &mut self,
        target: TypeId,
        element: TypeId,
        slot: SlotId,
        count: usize,
        depth: usize,
    ) -> Option<Value> {
        let types = &self.api.types;
        if self.is_output(target, slot) && !types.has_pointers(element) {
            return Some(Value::ZEROS);
        }
        if types.is_byte(element) {
            return Some(Value::Bytes(self.bytes(slot, count), slot));
        }
        // An element that is left out would hold null pointers.
        let drawn =
            if types.has_pointers(element) { count } else { count.min(LONGEST_DRAWN_ARRAY) };
        let elements = (0..drawn).map(|_| self.value(element, slot, depth + 1));
        Some(Value::Array(elements.collect::<Option<_>>()?))
    }

    /// A pointer with no length beside it: to a string, to one object, or to an array of a guessed size.
    pub fn unsized_pointer(&mut self, target: TypeId, slot: SlotId, depth: usize) -> Option<Value> {
        let types = &self.api.types;
        let usage = &self.api.usages[slot];
        let element = self.element_type(target, slot);
        let is_text = types.is_char(target) || (types.is_byte(target) && usage.is_string);
        let is_single = types.size(target) > 0 && !usage.is_array && !is_text && !usage.is_string;
        let pointer =
            if is_text && types.is_const(target) && !usage.inspects_address && !usage.is_freed {
                Value::Text(self.text(slot), slot)
            } else if is_single {
                let id = self.single_object(target, slot, depth)?;
                Value::Address(Place::of_variable(id))
            } else if is_text && !self.is_output(target, slot) {
                // A function that writes to its string may make it longer.
                let room = if usage.is_written_through { GUESSED_ROOM } else { 0 };
                let text = Value::Text(self.text(slot), slot);
                let (id, skipped) = self.array(element, slot, room, text);
                start_of(id, skipped)
            } else if types.is_named(target, "wchar_t")
                || (usage.is_string && types.is_integer(element) && !types.is_byte(element))
            {
                let letters = self
                    .text(slot)
                    .into_iter()
                    .map(|letter| self.exactly(letter.into(), element, slot));
                let letters: Vec<_> = letters.chain([Value::Fixed(0)]).collect();
                let (id, _) = self.array(
                    element,
                    slot,
                    if types.is_const(target) { 0 } else { GUESSED_COUNT },
                    Value::Array(letters),
                );
                start_of(id, 0)
            } else {
                self.guessed_array(target, element, slot, depth)?
            };
        if usage.is_written_through && !is_single {
            self.mark_as_guessed(&pointer);
        }
        Some(match pointer.variable() {
            Some(id) if usage.is_freed => Value::HeapCopy(id),
            _ => pointer,
        })
    }

    fn guessed_array(
        &mut self,
        target: TypeId,
        element: TypeId,
        slot: SlotId,
        depth: usize,
    ) -> Option<Value> {
        let types = &self.api.types;
        let is_followed = self.api.usages[slot].is_followed();
        let (room, filled) = match types.is_byte(element) {
            true if !is_followed => (GUESSED_COUNT / 2, 0),
            true if self.is_work_area(slot) && !types.is_const(target) => (WORK_AREA, 0),
            true => (
                self.rng.one_of([GUESSED_ROOM, GUESSED_ROOM, GUESSED_ROOM, 1 << 12, 1 << 15]),
                1 + self.rng.small(GUESSED_COUNT),
            ),
            false if types.scalar(element).is_some() => {
                (self.rng.one_of([GUESSED_COUNT, 1 << 10]), LONGEST_DRAWN_ARRAY)
            }
            false => (GUESSED_COUNT, 1 + self.rng.small(4)),
        };
        let value = if filled == 0 {
            Value::ZEROS
        } else {
            self.content(target, element, slot, filled, depth)?
        };
        let (id, skipped) = self.array(element, slot, room, value);
        let pointer = start_of(id, skipped);
        if is_followed || !types.is_void(target) {
            self.mark_as_guessed(&pointer);
        }
        Some(pointer)
    }

    /// A number or a pointer in a variable. A pointer that an earlier call got is passed again, as
    /// the head of a list or a cursor would be.
    fn single_object(&mut self, target: TypeId, slot: SlotId, depth: usize) -> Option<VariableId> {
        let types = &self.api.types;
        let usage = &self.api.usages[slot];
        let of = types.unqualified(target);
        let is_same = |step: &std::sync::Arc<Step>| match &**step {
            Step::Make(variable, _) => (variable.of == of
                && variable.count.is_none()
                && self.api.usages[variable.slot].variable_name == usage.variable_name)
                .then_some(variable.id),
            _ => None,
        };
        let earlier: Vec<_> = self
            .earlier()
            .iter()
            .filter_map(is_same)
            .filter(|id| !self.given.contains(id))
            .collect();
        let reuses =
            if types.target(of).is_some() { !self.rng.one_in(4) } else { self.rng.one_in(2) };
        if let Some(&id) = self.rng.pick(&earlier).filter(|_| reuses && usage.is_read_through) {
            return Some(id);
        }
        let is_head = self.catalog.object_behind(of).is_some()
            && usage.is_written_through
            && !self.rng.one_in(4);
        let value = match self.is_output(target, slot) || is_head {
            true if types.target(of).is_some() => Value::Null(slot),
            true => Value::ZEROS,
            false => self.value(of, slot, depth + 1)?,
        };
        let variable = self.variable(of, slot);
        self.given.push(variable.id);
        Some(self.make(variable, value))
    }

    /// Draws the `pointers` among some siblings, which share a length, and that length.
    pub fn fill_buffers(
        &mut self,
        slots: &[Slot],
        pointers: &[usize],
        values: &mut [Option<Value>],
        depth: usize,
    ) -> Option<()> {
        let first = &slots[*pointers.first()?];
        let length = self.length_of(first.id)?;
        let Some(target) = self.api.types.target(first.of) else {
            return self.fill_flexible_array(slots, pointers[0], values, depth);
        };
        match length {
            Length::In(sibling) | Length::Behind(sibling) | Length::UpTo(sibling)
                if pointers.len() == 1 =>
            {
                let (pointer, count) =
                    self.buffer_and_length(first, target, &slots[sibling], slots, depth)?;
                values[sibling] = Some(self.as_length(&length, &slots[sibling], &pointer, count));
                values[pointers[0]] = Some(pointer);
            }
            _ => self.fill_buffers_of_fixed_size(slots, pointers, values, depth)?,
        }
        Some(())
    }

    fn as_length(&mut self, length: &Length, slot: &Slot, pointer: &Value, count: Value) -> Value {
        match (length, &count) {
            (Length::Behind(_), _) if self.wants_null(slot.id, 0) => Value::Null(slot.id),
            (Length::Behind(_), _) => {
                let variable =
                    self.variable(self.api.types.target(slot.of).unwrap_or(slot.of), slot.id);
                Value::Address(Place::of_variable(self.make(variable, count)))
            }
            (Length::UpTo(_), &Value::Length { of, .. }) => Value::End(of),
            (Length::UpTo(_), _) => pointer.clone(),
            _ => count,
        }
    }

    /// A pointer, and the number of elements behind it.
    fn buffer_and_length(
        &mut self,
        slot: &Slot,
        target: TypeId,
        length: &Slot,
        siblings: &[Slot],
        depth: usize,
    ) -> Option<(Value, Value)> {
        let types = &self.api.types;
        let usage = &self.api.usages[slot.id];
        let length_type = types.target(length.of).unwrap_or(length.of);
        let is_stream_end = depth > 0 && usage.is_read && !usage.is_private && self.rng.one_in(2);
        if self.wants_null(slot.id, if is_stream_end { 0 } else { depth }) {
            let count =
                if usage.is_nullable && self.rng.one_in(3) { self.size(length.id) } else { 0 };
            return Some((
                Value::Null(slot.id),
                self.exactly(count as i128, length_type, length.id),
            ));
        }
        let element = self.element_type(target, slot.id);
        let is_output = self.is_output(target, slot.id);
        if !is_output
            && types.is_integer(length.of)
            && self.rng.one_in(3)
            && let Some(earlier) = self.earlier_buffer(element, length.id)
        {
            return Some(earlier);
        }

        let mut count = self.size(length.id);
        if is_output && (self.rng.one_in(2) || (self.is_work_area(slot.id) && self.rng.one_in(2))) {
            count = count.max(1 << self.rng.one_of([6, 8, 10, 12]));
        }
        if !types.is_byte(element) {
            count =
                count.min(if types.has_pointers(element) { 4 } else { 4 * LONGEST_DRAWN_ARRAY });
        }
        count = self.api.usages[length.id].clamp(Number::Int(count as i128)).int() as usize;
        let is_text = types.is_char(element) || usage.is_string;
        let (room, value) = match self.api.usages[length.id].range {
            _ if is_output && !types.has_pointers(element) => (count, Value::ZEROS),
            Some([least, _]) if least >= 1.0 => {
                (count, self.content(target, element, slot.id, count, depth)?)
            }
            _ if is_text && types.is_byte(element) && (usage.is_string || self.rng.one_in(2)) => {
                (0, Value::Text(self.text(slot.id), slot.id))
            }
            _ if is_text && types.is_byte(element) && !self.rng.one_in(4) => {
                (0, Value::Bytes(self.text(slot.id), slot.id))
            }
            // Zeros are the cheapest way to have much data, and the easiest to read.
            _ if types.is_byte(element) && count > GUESSED_COUNT && self.rng.one_in(3) => {
                (count, Value::Bytes(self.bytes(slot.id, 2), slot.id))
            }
            _ if types.is_byte(element) => (0, Value::Bytes(self.data(slot.id, count), slot.id)),
            _ => (count, self.content(target, element, slot.id, count, depth)?),
        };
        let (id, skipped) = self.array(element, slot.id, room, value);
        let pointer = start_of(id, skipped);

        // Another size beside the one that was paired may be the one that counts.
        let is_loose_size = |other: &Slot| {
            self.api.usages[other.id].is_size
                && self
                    .group_of(siblings, siblings.iter().position(|each| each == other).unwrap_or(0))
                    .len()
                    == 1
        };
        // If the code takes the bytes for something wider, the length may count those.
        let is_wider = |&cast: &TypeId| types.size(cast) > types.size(element);
        let is_recast = !usage.has_stated_type
            && if types.is_void(target) {
                usage.is_index && !usage.casts.is_empty()
            } else {
                usage.casts.iter().any(is_wider)
            };
        if is_recast || siblings.iter().any(is_loose_size) {
            self.mark_as_guessed(&pointer);
        }
        let pointer = if usage.is_freed && skipped == 0 { Value::HeapCopy(id) } else { pointer };
        Some((pointer, Value::Length { of: id, skipped, slot: length.id }))
    }

    /// A buffer that an earlier call may have written, so that an encoder's output reaches the
    /// decoder. Its length is all of it, or a number that such a call gave.
    fn earlier_buffer(&mut self, element: TypeId, length: SlotId) -> Option<(Value, Value)> {
        let types = &self.api.types;
        let is_output = |(index, step): (usize, &std::sync::Arc<Step>)| match &**step {
            Step::Make(variable, value)
                if *value == Value::ZEROS
                    && variable.count.is_some()
                    && !self.given.contains(&variable.id) =>
            {
                let fits = types.are_alike(variable.of, element)
                    || (types.is_byte(variable.of) && types.is_byte(element));
                fits.then_some((index, variable.id))
            }
            _ => None,
        };
        let last_call = self.earlier().iter().rposition(|step| step.call().is_some())?;
        let outputs: Vec<_> =
            self.earlier()[..last_call].iter().enumerate().filter_map(is_output).collect();
        let &(made_at, id) = outputs.get(self.rng.late(outputs.len()))?;

        let mut counts = Vec::new();
        let mut skipped = 0;
        for step in &self.earlier()[made_at..] {
            step.walk(|value| match *value {
                Value::Length { of, skipped: own, .. } if of == id => skipped = own,
                _ => {}
            });
            let is_number =
                |variable: &&Variable| variable.count.is_none() && types.is_integer(variable.of);
            let is_error_code = step.call().is_some_and(|call| {
                !self.api.usages[self.api.functions[call.function].result_slot].constants.is_empty()
            });
            counts.extend(
                step.declared()
                    .filter(is_number)
                    .filter(|_| step.uses(id) && !is_error_code)
                    .map(|variable| variable.id),
            );
        }
        let count = match self.rng.pick(&counts) {
            Some(&count) if skipped == 0 && !self.rng.one_in(4) => {
                Value::Load(Place::of_variable(count))
            }
            _ => Value::Length { of: id, skipped, slot: length },
        };
        Some((start_of(id, skipped), count))
    }

    /// The size is chosen first and then frozen, since several values depend on it.
    fn fill_buffers_of_fixed_size(
        &mut self,
        slots: &[Slot],
        pointers: &[usize],
        values: &mut [Option<Value>],
        depth: usize,
    ) -> Option<()> {
        const LARGEST_DIMENSION: usize = 5;
        for &index in pointers {
            let slot = &slots[index];
            let length = self.length_of(slot.id)?;
            let mut count = if let Length::Fixed(count) = length { count } else { 1 };
            for &sibling in length.siblings() {
                if !matches!(values[sibling], Some(Value::Fixed(_))) {
                    let size = if length.siblings().len() > 1 {
                        self.rng.below(LARGEST_DIMENSION)
                    } else {
                        self.size(slots[sibling].id).min(GUESSED_ROOM)
                    };
                    values[sibling] = Some(Value::Fixed(
                        self.api.usages[slots[sibling].id].clamp(Number::Int(size as i128)).int(),
                    ));
                }
                if let Some(Value::Fixed(size)) = values[sibling] {
                    count *= size as usize;
                }
            }
            let target = self.api.types.target(slot.of)?;
            values[index] = Some(if self.wants_null(slot.id, depth) {
                Value::Null(slot.id)
            } else {
                let element = self.element_type(target, slot.id);
                let value = self.content(target, element, slot.id, count, depth)?;
                let (id, skipped) = self.array(element, slot.id, count, value);
                start_of(id, skipped)
            });
        }
        Some(())
    }

    fn fill_flexible_array(
        &mut self,
        slots: &[Slot],
        index: usize,
        values: &mut [Option<Value>],
        depth: usize,
    ) -> Option<()> {
        let slot = &slots[index];
        let (element, _) = self.api.types.elements(slot.of)?;
        let &sibling = self.length_of(slot.id)?.siblings().first()?;
        let count = self.size(slots[sibling].id).min(LONGEST_DRAWN_ARRAY);
        values[index] = Some(match self.api.types.is_byte(element) {
            true => Value::Bytes(self.bytes(slot.id, count), slot.id),
            false => Value::Array(
                (0..count)
                    .map(|_| self.value(element, slot.id, self.api.depth.max(depth) + 1))
                    .collect::<Option<_>>()?,
            ),
        });
        values[sibling] = Some(Value::FlexibleLength);
        Some(())
    }
}
