//! A value of any type, with the lengths that go with it.

use super::builder::Builder;
use crate::model::api::{Length, Slot, SlotId, Symbol, Type, TypeId};
use crate::model::calls::{Place, StreamMode, Value};

/// Of a long array in a record, only the first elements are drawn.
const MOST_ELEMENTS: usize = 16;

/// How many of a record's members get a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filling {
    /// Those that callers set, and that the function in hand reads.
    ForCallee,
    /// Those that callers set and that any function reads, since the record outlasts the call.
    ForAll,
    /// Those that callers set on a handle that has just been opened.
    AfterOpening,
    /// The private ones too.
    Forged,
}

impl Builder<'_> {
    /// What says how many elements the pointer in a slot leads to.
    pub fn length_of(&self, slot: SlotId) -> Option<Length> {
        let learnt = || self.corpus.constraints.length_of(slot).map(Length::In);
        self.api.usages[slot].length.clone().or_else(learnt)
    }

    /// The indices of a sibling and of those that must be drawn together with it.
    pub fn group_of(&self, slots: &[Slot], index: usize) -> Vec<usize> {
        let lengths_of = |at: usize| {
            self.length_of(slots[at].id).map_or(Vec::new(), |length| length.siblings().to_vec())
        };
        let mut lengths = lengths_of(index);
        lengths.push(index);
        let pointers: Vec<_> = (0..slots.len())
            .filter(|&at| lengths_of(at).iter().any(|each| lengths.contains(each)))
            .collect();
        let mut group: Vec<_> = pointers
            .iter()
            .flat_map(|&at| lengths_of(at))
            .chain(pointers.clone())
            .chain([index])
            .collect();
        group.sort_unstable();
        group.dedup();
        group
    }

    /// Draws one of some siblings into `values`, with any that it shares a length with.
    pub fn fill(
        &mut self,
        slots: &[Slot],
        index: usize,
        values: &mut [Option<Value>],
        depth: usize,
    ) -> Option<()> {
        let group = self.group_of(slots, index);
        let pointers: Vec<_> =
            group.into_iter().filter(|&at| self.length_of(slots[at].id).is_some()).collect();
        if pointers.is_empty() {
            values[index] = Some(self.value(slots[index].of, slots[index].id, depth)?);
            return Some(());
        }
        self.fill_buffers(slots, &pointers, values, depth)
    }

    /// `depth` is the number of pointers that have been followed to get here.
    pub fn value(&mut self, of: TypeId, slot: SlotId, depth: usize) -> Option<Value> {
        let types = &self.api.types;
        if types.is_wide_integer(of) && self.api.usages[slot].range.is_none() && self.rng.one_in(2)
        {
            return Some(self.wide_integer());
        }
        if types.scalar(of).is_some() {
            return Some(self.number(of, slot));
        }
        if let Some((element, count)) = types.elements(of) {
            return self.elements(element, count.unwrap_or(0), slot, depth);
        }
        match types.real(of) {
            &Type::Pointer(target) => self.pointer(of, target, slot, depth),
            // A call takes a record from a variable, which reads better than a compound literal.
            Type::Record(_) if depth == 0 => {
                let id = self.plain_record(of, slot, 0)?;
                Some(Value::Load(Place::of_variable(id)))
            }
            Type::Record(_) => self.inner_record(of, self.usual_filling(), depth),
            _ => Some(Value::ZEROS),
        }
    }

    pub fn usual_filling(&self) -> Filling {
        if self.is_white_box { Filling::Forged } else { Filling::ForAll }
    }

    /// The first elements of an array that has room for `room`.
    pub fn elements(
        &mut self,
        element: TypeId,
        room: usize,
        slot: SlotId,
        depth: usize,
    ) -> Option<Value> {
        let types = &self.api.types;
        if types.is_char(element) && room > 1 {
            let mut text = self.text(slot);
            text.truncate(room - 1);
            return Some(Value::Text(text, slot));
        }
        if types.is_byte(element) {
            let size = if room <= MOST_ELEMENTS { room } else { self.rng.small(room + 1) };
            return Some(Value::Bytes(self.bytes(slot, size), slot));
        }
        let most = if types.scalar(element).is_some() { MOST_ELEMENTS } else { MOST_ELEMENTS / 4 };
        let elements = (0..room.min(most)).map(|_| self.value(element, slot, depth.max(1)));
        Some(Value::Array(elements.collect::<Option<_>>()?))
    }

    /// Whether a member is worth a value.
    pub fn is_filled(&self, member: &Slot, filling: Filling) -> bool {
        let usage = &self.api.usages[member.id];
        let is_record = self.api.types.record(member.of).is_some();
        let is_read_by_callee = || {
            self.callee.is_none_or(|id| {
                self.api.functions[id].members_read.binary_search(&member.id).is_ok()
            })
        };
        match filling {
            Filling::ForCallee => {
                !usage.is_private && (is_record || usage.is_length || is_read_by_callee())
            }
            Filling::ForAll => {
                !usage.is_private
                    && !usage.is_set_after_opening
                    && (is_record || usage.is_length || usage.is_read)
            }
            Filling::AfterOpening => usage.is_set_after_opening,
            Filling::Forged => is_record || is_read_by_callee(),
        }
    }

    /// A record that lies in an array or in another record. A flexible array has no room there, and
    /// C cannot initialise one, so it stays empty.
    fn inner_record(&mut self, of: TypeId, filling: Filling, depth: usize) -> Option<Value> {
        let mut record = self.record(of, filling, depth)?;
        if let (Value::Record(members), Some(flexible)) =
            (&mut record, self.api.types.flexible_member(of))
        {
            members.retain(|(index, _)| *index != flexible);
        }
        Some(record)
    }

    pub fn record(&mut self, of: TypeId, filling: Filling, depth: usize) -> Option<Value> {
        let types = &self.api.types;
        let members = if types.belongs_to_libc(of) { &[] } else { types.members(of) };
        let overlapping: Vec<_> = (0..members.len())
            .filter(|&at| members[at].overlaps && self.is_filled(&members[at], filling))
            .collect();
        let in_use = self.rng.pick(&overlapping).copied();
        // A configuration is most often valid when its sizes are alike and its options are left out.
        let zeros_in_eight = self.rng.one_of([0, 2, 4, 5]);
        let common_size = 1 << self.rng.one_of([2, 4, 5, 6, 7, 7, 8, 9]);
        let is_static = types.flexible_member(of).is_some();
        let layout = self.device_layout(members);

        let mut values = vec![None; members.len()];
        for (index, member) in members.iter().enumerate() {
            let is_wanted =
                self.is_filled(member, filling) && (!member.overlaps || in_use == Some(index));
            let usage = &self.api.usages[member.id];
            if !is_wanted || values[index].is_some() {
                continue;
            }
            if is_static && types.target(member.of).is_some() {
                // Such a record is a static variable, which cannot start out with a local's address.
                values[index] = Some(Value::Null(member.id));
            } else if types.record(member.of).is_some() {
                values[index] = Some(self.inner_record(member.of, filling, depth.max(1))?);
            } else if types.scalar(member.of).is_none() || self.group_of(members, index).len() > 1 {
                self.fill(members, index, &mut values, depth.max(1))?;
            } else if let (Some(layout), Some(part)) = (layout, usage.geometry) {
                values[index] = Some(self.exactly(layout.size_of(part), member.of, member.id));
            } else if self.rng.below(8) < zeros_in_eight {
                values[index] = Some(self.exactly(0, member.of, member.id));
            } else if usage.is_size && !self.rng.one_in(4) {
                let size = common_size * self.rng.one_of([1, 1, 1, 1, 2])
                    / self.rng.one_of([1, 1, 1, 2, 4]);
                values[index] = Some(self.exactly(size, member.of, member.id));
            } else {
                values[index] = Some(self.number(member.of, member.id));
            }
        }
        let listed =
            values.into_iter().enumerate().filter_map(|(index, value)| Some((index, value?)));
        Some(Value::Record(listed.filter(|(_, value)| *value != Value::ZEROS).collect()))
    }

    /// Whether to pass null. A member that the code tests is usually an option that callers leave out.
    pub fn wants_null(&mut self, slot: SlotId, depth: usize) -> bool {
        let usage = &self.api.usages[slot];
        let odds = match (depth, usage.callback) {
            (0, _) => 16,
            (_, Some(_)) => 6,
            _ => 2,
        };
        // The code does test it somewhere, so null is still tried now and then.
        let odds = if self.corpus.constraints.is_never_null(slot) { 12 * odds } else { odds };
        depth > self.api.depth
            || (usage.is_nullable && self.rng.one_in(odds))
            || (self.is_white_box && usage.is_private && self.rng.one_in(3))
    }

    fn pointer(&mut self, of: TypeId, target: TypeId, slot: SlotId, depth: usize) -> Option<Value> {
        if self.wants_null(slot, depth) {
            return Some(Value::Null(slot));
        }
        self.pointer_to_something(of, target, slot, depth)
    }

    /// A pointer that is not null, if there can be one.
    pub fn pointer_to_something(
        &mut self,
        of: TypeId,
        target: TypeId,
        slot: SlotId,
        depth: usize,
    ) -> Option<Value> {
        let types = &self.api.types;
        let usage = &self.api.usages[slot];
        if types.pointed_signature(of).is_some() {
            return Some(self.callback(of, slot));
        }
        if types.is_stream(target) {
            return self.stream(of, slot);
        }
        if let Some(object) = self.catalog.object_behind(of) {
            let is_array =
                usage.is_array && !self.api.handles.contains(&object) && types.size(target) > 0;
            if !is_array
                && (types.size(target) > 0
                    || usage.casts.is_empty()
                    || self.api.handles.contains(&object))
            {
                return self.object(object, types.is_const(target), slot, depth);
            }
        }
        if types.size(target) == 0
            && let Some(&cast) = self.rng.pick(&usage.casts)
            && (usage.has_stated_type || types.record(cast).is_some() || !usage.is_array)
        {
            return self.pointer_to_cast(cast, slot, depth);
        }
        if (usage.is_freed || self.rng.one_in(8))
            && let Some(earlier) = self.earlier_pointer(of)
        {
            return Some(earlier);
        }
        self.unsized_pointer(target, slot, depth)
    }

    fn pointer_to_cast(&mut self, cast: TypeId, slot: SlotId, depth: usize) -> Option<Value> {
        let types = &self.api.types;
        let usage = &self.api.usages[slot];
        let pointer = match types.record(cast) {
            Some(_) => self.object(types.identity(cast), false, slot, depth)?,
            None => self.unsized_pointer(cast, slot, depth)?,
        };
        // With several casts, some other argument decides which is right.
        if usage.casts.len() > 1 {
            self.mark_as_guessed(&pointer);
        }
        Some(pointer)
    }

    /// A function of the user's support files comes before a stub. Of several, it is the one whose
    /// name has the member's in it.
    fn callback(&mut self, of: TypeId, slot: SlotId) -> Value {
        let api = self.api;
        let usage = &api.usages[slot];
        let fits = |&id: &usize| {
            let function = &api.functions[id];
            let agrees = api
                .types
                .pointed_signature(of)
                .is_some_and(|wanted| api.types.signatures_agree(wanted, &function.signature));
            function.is_support && function.is_public && function.obstacle.is_none() && agrees
        };
        let mut own: Vec<_> = (0..api.functions.len()).filter(fits).collect();
        let is_named =
            |id: &usize| api.functions[*id].name.to_lowercase().contains(&*usage.variable_name);
        if own.iter().any(is_named) {
            own.retain(is_named);
        }
        match (self.rng.pick(&own), usage.callback) {
            (Some(_), Some(stub)) if self.rng.one_in(24) && !api.stubs[stub].uses_storage() => {
                Value::Function(Symbol::Stub(stub))
            }
            (Some(&function), _) => Value::Function(Symbol::Function(function)),
            (None, Some(stub)) => Value::Function(Symbol::Stub(stub)),
            (None, None) => Value::Null(slot),
        }
    }

    fn stream(&mut self, of: TypeId, slot: SlotId) -> Option<Value> {
        if self.rng.one_in(2)
            && let Some(earlier) = self.earlier_pointer(of)
        {
            return Some(earlier);
        }
        let (mode, content) = match self.rng.below(8) {
            0 => (StreamMode::Failing, Vec::new()),
            1 => (StreamMode::Full, Vec::new()),
            2..4 => (StreamMode::Working, Vec::new()),
            _ => (
                StreamMode::Working,
                [self.text(slot), b"\n".to_vec()].concat().repeat(1 + self.rng.small(3)),
            ),
        };
        let variable = self.variable(of, slot);
        let id = self.make(variable, Value::Stream(mode, Box::new(Value::Bytes(content, slot))));
        Some(Value::Load(Place::of_variable(id)))
    }
}
