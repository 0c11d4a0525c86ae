//! What a call reads beside its arguments: globals, registers, and the buffers that a handle holds.

use super::builder::Builder;
use super::values::Filling;
use crate::model::api::{GlobalId, Lifecycle, Slot, TypeId};
use crate::model::calls::{Access, Call, Place, Root, Step, Value};

const MOST_STUB_CALLS_IN_LOOP: usize = 24;
/// Of the globals that a function reads, at most this many are set for one call.
const MOST_GLOBALS: usize = 8;

impl Builder<'_> {
    /// Inserts the steps that get things ready for a call that is to come next.
    pub fn set_surroundings(&mut self, call: &Call) {
        let function = &self.api.functions[call.function];
        for argument in &call.arguments {
            if let Some((place, record)) = self.record_behind(argument) {
                self.finish_opening(&place, record);
                self.refill(&place, record, false);
            }
        }
        for place in self.register_blocks(call) {
            self.set_registers(&place);
        }
        let mut globals = function.globals_read.clone();
        globals.retain(|&id| {
            self.is_white_box || !self.api.usages[self.api.globals[id].slot].is_private
        });
        self.rng.sample(&mut globals, MOST_GLOBALS);
        for id in globals {
            self.set_global(id);
        }
        self.answer_some_stubs(&function.stubs_called);
        if function.is_endless && !function.stubs_called.is_empty() {
            let calls = 1 + self.rng.small(MOST_STUB_CALLS_IN_LOOP);
            self.insert(Step::StopAfter(calls));
        }
    }

    /// The record that a pointer leads to, and its type.
    pub fn record_behind(&self, pointer: &Value) -> Option<(Place, TypeId)> {
        let types = &self.api.types;
        let located = self.case.variables().locate(pointer.place()?)?;
        let (place, of) = match (pointer, types.target(located.of)) {
            (Value::Address(place), _) => (place.clone(), located.of),
            (Value::Load(place), Some(target)) if !types.is_const(target) => {
                (place.then(Access::Follow(target)), target)
            }
            _ => return None,
        };
        (!types.members(of).is_empty() && !types.is_const(of)).then_some((place, of))
    }

    fn is_read_by_callee(&self, member: &Slot) -> bool {
        self.is_filled(member, Filling::ForCallee) && !self.api.usages[member.id].is_length
    }

    /// Sets the members that callers set after opening, if opening is the last that has been done
    /// with this handle.
    fn finish_opening(&mut self, place: &Place, record: TypeId) -> Option<()> {
        let api = self.api;
        api.types.members(record).iter().find(|each| api.usages[each.id].is_set_after_opening)?;
        let id = place.whole_variable()?;
        let last_call = self.earlier().iter().rfind(|step| step.uses(id))?.call()?;
        if self.lifecycle_in(last_call, id) == Some(Lifecycle::Opens) {
            let members = self.record(record, Filling::AfterOpening, 1)?;
            if members != Value::ZEROS {
                self.insert(Step::Set(place.clone(), members));
            }
        }
        Some(())
    }

    /// Gives an open handle new buffers, as the caller of a streaming function does between calls.
    pub fn refill(&mut self, place: &Place, record: TypeId, is_certain: bool) {
        let members = self.api.types.members(record);
        let is_new = place.variable().is_some_and(|id| {
            !self.earlier().iter().any(|step| step.call().is_some() && step.uses(id))
        });
        if is_new || !self.api.handles.contains(&self.api.types.identity(record)) {
            return;
        }
        let mut values = vec![None; members.len()];
        for (index, member) in members.iter().enumerate() {
            let is_buffer = self.api.usages[member.id].length.is_some()
                && self.api.types.target(member.of).is_some();
            if is_buffer
                && self.is_read_by_callee(member)
                && !self.rng.one_in(if is_certain { 2 } else { 4 })
            {
                self.fill(members, index, &mut values, 0);
            }
        }
        self.set_members(place, values);
    }

    /// Sets a member that the function in hand reads. Only a white-box test sets a private one.
    pub fn set_one_member(&mut self, place: &Place, record: TypeId) -> Option<()> {
        let types = &self.api.types;
        let members = types.members(record);
        let filling = if self.is_white_box { Filling::Forged } else { Filling::ForCallee };
        let is_settable = |&index: &usize| {
            let member = &members[index];
            let is_simple = types.scalar(member.of).is_some()
                || (types.target(member.of).is_some() && self.api.usages[member.id].is_nullable);
            let is_paired = !self.is_white_box && self.group_of(members, index).len() > 1;
            is_simple && !is_paired && !types.is_const(member.of) && self.is_filled(member, filling)
        };
        let settable: Vec<_> = (0..members.len()).filter(is_settable).collect();
        let index = *self.rng.pick(&settable)?;
        let member = &members[index];
        let value = match types.target(member.of) {
            Some(_) if self.api.usages[member.id].is_private || self.rng.one_in(2) => {
                Value::Null(member.id)
            }
            _ => self.value(member.of, member.id, 1)?,
        };
        self.insert(Step::Set(place.clone(), Value::Record(vec![(index, value)])));
        Some(())
    }

    fn set_members(&mut self, place: &Place, values: Vec<Option<Value>>) {
        let given: Vec<_> = values
            .into_iter()
            .enumerate()
            .filter_map(|(index, value)| Some((index, value?)))
            .collect();
        if !given.is_empty() {
            self.insert(Step::Set(place.clone(), Value::Record(given)));
        }
    }

    /// The records that the arguments lead to and that hardware may have changed since the last call.
    pub fn register_blocks(&self, call: &Call) -> Vec<Place> {
        if !self.api.functions[call.function].may_poll {
            return Vec::new();
        }
        let variables = self.case.variables();
        let mut roots: Vec<_> =
            call.arguments.iter().filter_map(Value::place).map(|place| place.root).collect();
        let mut next = 0;
        while let Some(&root) = roots.get(next) {
            next += 1;
            if let Root::Variable(id) = root
                && let Some(value) = variables.first_value(id)
            {
                value.walk(&mut |inner| {
                    if let Some(place) = inner.place().filter(|place| !roots.contains(&place.root))
                    {
                        roots.push(place.root);
                    }
                });
            }
        }
        let is_single = |root: &Root| {
            variables
                .locate_root(*root)
                .is_some_and(|at| at.count.is_none() && !self.api.types.is_const(at.of))
        };
        roots.into_iter().filter(is_single).map(|root| Place { root, path: Vec::new() }).collect()
    }

    /// Sets some of the volatile members of a record that the function in hand reads.
    pub fn set_registers(&mut self, place: &Place) {
        let types = &self.api.types;
        let Some(record) = self.case.variables().locate(place) else { return };
        let is_hardware =
            matches!(place.root, Root::Global(id) if self.api.globals[id].is_register);
        let mut values = Vec::new();
        for member in types.members(record.of) {
            let is_register = (is_hardware || types.is_volatile(member.of))
                && !types.is_const(member.of)
                && !types.has_pointers(member.of);
            let is_set = is_register
                && !member.overlaps
                && self.is_read_by_callee(member)
                && !self.rng.one_in(3);
            values.push(if is_set { self.assignable(member.of, member.id) } else { None });
        }
        self.set_members(place, values);
    }

    /// A value that can be assigned part by part. A string would leave the rest of its array as it was.
    pub fn assignable(&mut self, of: TypeId, slot: usize) -> Option<Value> {
        let mut value = self.value(of, slot, 1)?;
        let mut has_const_part =
            self.api.types.members(of).iter().any(|member| self.api.types.is_const(member.of));
        has_const_part |= self.api.types.flexible_member(of).is_some();
        self.end_strings(&mut value, of);
        (!has_const_part).then_some(value)
    }

    /// Turns the strings that lie in arrays into bytes with their NUL.
    fn end_strings(&self, value: &mut Value, of: TypeId) {
        let types = &self.api.types;
        match (&mut *value, types.elements(of)) {
            (Value::Text(text, slot), Some(_)) => {
                *value = Value::Bytes([text, &b"\0"[..]].concat(), *slot)
            }
            (Value::Array(elements), Some((element, _))) => {
                elements.iter_mut().for_each(|each| self.end_strings(each, element))
            }
            (Value::Record(members), _) => members
                .iter_mut()
                .for_each(|(index, each)| self.end_strings(each, types.members(of)[*index].of)),
            _ => {}
        }
    }

    /// A pointer that no source defines gets a value the first time, since null is unlikely to be valid.
    pub fn set_global(&mut self, id: GlobalId) {
        let global = &self.api.globals[id];
        let place = Place::of_global(id);
        if global.is_register && !self.api.types.members(global.of).is_empty() {
            return self.set_registers(&place);
        }
        let was_set = self
            .earlier()
            .iter()
            .any(|step| step.place().is_some_and(|each| each.root == place.root));
        let odds = match (was_set, global.is_stub, global.is_register) {
            (false, true, _) => 1,
            (_, _, true) | (false, ..) => 2,
            (true, ..) => 6,
        };
        if !global.is_support
            && self.rng.one_in(odds)
            && let Some(value) =
                self.assignable(global.of, global.slot).filter(|value| *value != Value::ZEROS)
        {
            self.insert(Step::Set(place, value));
        }
    }
}
