//! Handles and other records: from earlier steps, from the calls that provide them, or new.

use super::builder::Builder;
use super::values::Filling;
use crate::model::api::{FunctionId, Lifecycle, SlotId, TypeId};
use crate::model::calls::{Access, Call, Place, Step, Value, Variable, VariableId};

/// An object of a type that no source defines gets this many bytes, which only stubs look at.
const OPAQUE_SIZE: usize = 16;

impl Builder<'_> {
    /// What the last call before the point of insertion did to a handle, beside using it.
    pub fn last_lifecycle(&self, id: VariableId) -> Option<Lifecycle> {
        let calls = self.earlier().iter().rev().filter_map(|step| step.call());
        calls.filter_map(|call| self.lifecycle_in(call, id)).find(|each| *each != Lifecycle::Uses)
    }

    /// What a call does to the handle in a variable, or `None` if it is not given that.
    pub fn lifecycle_in(&self, call: &Call, id: VariableId) -> Option<Lifecycle> {
        let parameters = &self.api.functions[call.function].signature.parameters;
        let is_it = |argument: &Value| argument.place().and_then(Place::whole_variable) == Some(id);
        let (slot, _) = parameters.iter().zip(&call.arguments).find(|(_, each)| is_it(each))?;
        Some(self.api.usages[slot.id].lifecycle)
    }

    /// Whether a call may be given a variable's object, if all the calls so far succeed.
    pub fn is_usable(&self, variable: &Variable) -> bool {
        let must_be_opened =
            self.api.opened_handles.contains(&self.api.types.identity(variable.of))
                && !variable.is_guessed;
        match self.last_lifecycle(variable.id) {
            Some(Lifecycle::Opens) => true,
            Some(_) => false,
            None => !must_be_opened,
        }
    }

    /// A pointer to the object in a variable, or the one that it holds, if that is of this type.
    pub fn pointer_from(
        &self,
        variable: &Variable,
        object: TypeId,
        may_be_const: bool,
    ) -> Option<Value> {
        let types = &self.api.types;
        let place = || Place::of_variable(variable.id);
        if variable.count.is_some() {
            return None;
        }
        if types.identity(variable.of) == object {
            return Some(Value::Address(place()));
        }
        let is_const = types.target(variable.of).is_some_and(|target| types.is_const(target));
        (self.catalog.object_behind(variable.of) == Some(object) && (may_be_const || !is_const))
            .then(|| Value::Load(place()))
    }

    /// The pointers to usable objects of a type that earlier steps have, the latest last.
    pub fn earlier_objects(&self, object: TypeId, may_be_const: bool) -> Vec<Value> {
        let variables = self.earlier().iter().filter_map(|step| step.declared());
        let usable = |variable: &Variable| {
            self.pointer_from(variable, object, may_be_const).filter(|_| self.is_usable(variable))
        };
        variables.filter_map(usable).collect()
    }

    /// A pointer that an earlier call returned or wrote, or an earlier stream.
    pub fn earlier_pointer(&mut self, of: TypeId) -> Option<Value> {
        let types = &self.api.types;
        let wanted = types.target(of)?;
        let fits = |step: &std::sync::Arc<Step>| {
            let variable = step.declared().filter(|each| each.count.is_none())?;
            let target = types.target(variable.of)?;
            let is_same =
                types.are_alike(target, wanted) || (types.is_void(wanted) && types.is_byte(target));
            (is_same
                && (types.is_const(wanted) || !types.is_const(target))
                && self.is_usable(variable))
            .then_some(variable.id)
        };
        let found: Vec<_> = self.earlier().iter().filter_map(fits).collect();
        Some(Value::Load(Place::of_variable(*found.get(self.rng.late(found.len()))?)))
    }

    /// A pointer to a handle or another record.
    pub fn object(
        &mut self,
        object: TypeId,
        is_const: bool,
        slot: SlotId,
        depth: usize,
    ) -> Option<Value> {
        let pointer = match self.api.usages[slot].lifecycle {
            Lifecycle::Opens | Lifecycle::Prepares => self.blank_handle(object, slot)?,
            _ if self.is_white_box && self.rng.one_in(2) => {
                self.inner_object(object).or_else(|| self.forged(object, slot, depth))?
            }
            _ if self.api.handles.contains(&object) => {
                self.handle(object, is_const, slot, depth)?
            }
            _ => self.data_object(object, is_const, slot, depth)?,
        };
        self.given.extend(pointer.variable());
        Some(pointer)
    }

    fn blank_handle(&mut self, handle: TypeId, slot: SlotId) -> Option<Value> {
        let is_blank = |step: &std::sync::Arc<Step>| match &**step {
            Step::Make(variable, _)
                if variable.count.is_none() && self.api.types.identity(variable.of) == handle =>
            {
                (!self.is_usable(variable) && !self.given.contains(&variable.id))
                    .then_some(variable.id)
            }
            _ => None,
        };
        let blank: Vec<_> = self.earlier().iter().filter_map(is_blank).collect();
        let id = match blank.last() {
            Some(&id) if !self.rng.one_in(8) => id,
            _ => {
                let value = self.record(handle, Filling::ForAll, 1)?;
                let variable = self.variable(self.name_of_type(handle, slot), slot);
                self.make(variable, value)
            }
        };
        Some(Value::Address(Place::of_variable(id)))
    }

    /// A record as the function in hand calls it, which is by its typedef if it has one.
    fn name_of_type(&self, record: TypeId, slot: SlotId) -> TypeId {
        let types = &self.api.types;
        let parameters =
            self.callee.iter().flat_map(|&id| &self.api.functions[id].signature.parameters);
        let declared =
            parameters.filter(|each| each.id == slot).find_map(|each| types.target(each.of));
        let is_its_name = |&id: &TypeId| {
            types.identity(id) == record
                && id != record
                && !types.is_const(id)
                && !types.is_volatile(id)
        };
        let has_tag = types.record(record).is_some_and(|each| each.tag.is_some());
        let any_name = || {
            (0..types.list.len())
                .find(|id| is_its_name(id) && (!has_tag || types.scopes[*id].in_headers))
        };
        declared
            .filter(|&target| types.identity(target) == record)
            .or_else(any_name)
            .unwrap_or(record)
    }

    fn handle(
        &mut self,
        handle: TypeId,
        is_const: bool,
        slot: SlotId,
        depth: usize,
    ) -> Option<Value> {
        let mut earlier = self.earlier_objects(handle, is_const);
        // Two arguments are seldom meant to be the same object.
        if !self.rng.one_in(8) {
            earlier.retain(|pointer| pointer.variable().is_none_or(|id| !self.given.contains(&id)));
        }
        if !self.rng.one_in(16) {
            earlier.retain(|pointer| pointer.variable().is_none_or(|id| self.suits_callee(id)));
        }
        if !earlier.is_empty() && !self.rng.one_in(10) {
            return Some(earlier.swap_remove(self.rng.late(earlier.len())));
        }
        self.provided(handle, is_const).or_else(|| earlier.pop()).or_else(|| match depth {
            0 => self.inner_object(handle).or_else(|| self.forged(handle, slot, depth)),
            _ => Some(Value::Null(slot)),
        })
    }

    /// Where several sources each open one type of handle, a function wants one of its own source.
    pub fn suits_callee(&self, id: VariableId) -> bool {
        let opener = self.earlier().iter().rev().filter_map(|step| step.call()).find(|call| {
            self.api
                .parameter_with(call.function, Lifecycle::Opens)
                .is_some_and(|index| call.arguments[index].variable() == Some(id))
        });
        opener.is_none_or(|opener| {
            let Some(index) = self.api.parameter_with(opener.function, Lifecycle::Opens) else {
                return true;
            };
            let handle = self
                .catalog
                .object_behind(self.api.functions[opener.function].signature.parameters[index].of);
            handle.is_none_or(|handle| self.providers_for_callee(handle).contains(&opener.function))
        })
    }

    fn providers_for_callee(&self, object: TypeId) -> Vec<FunctionId> {
        let functions = &self.api.functions;
        let mut providers = self.catalog.providers.get(&object).cloned().unwrap_or_default();
        let is_near = |id: &FunctionId| {
            functions[*id].is_support
                || self.callee.is_some_and(|callee| functions[callee].unit == functions[*id].unit)
        };
        if self.api.opened_handles.contains(&object)
            && providers.iter().any(|id| is_near(id) && !functions[*id].is_support)
        {
            providers.retain(is_near);
        }
        providers
    }

    /// Calls a function that provides an object, and returns the pointer to that.
    fn provided(&mut self, object: TypeId, may_be_const: bool) -> Option<Value> {
        let functions = &self.api.functions;
        let mut providers = self.providers_for_callee(object);
        // The user's own way comes first, then one that needs no such object itself and has worked.
        let needs_one = |id: FunctionId| {
            self.catalog.users.get(&object).is_some_and(|users| users.contains(&id))
        };
        let preferences: [&dyn Fn(&FunctionId) -> bool; 3] =
            [&|&id| functions[id].is_support, &|&id| !needs_one(id), &|&id| {
                self.corpus.examples.has_call_of(id)
            }];
        let mut rng = self.rng.stream(self.case.steps.len() as u64);
        for is_preferred in preferences {
            if providers.iter().any(is_preferred) && !rng.one_in(8) {
                providers.retain(is_preferred);
            }
        }
        let provider = *self.rng.pick(&providers)?;
        let outer_mode = std::mem::take(&mut self.is_white_box);
        let index = self.add_provider(object, provider);
        self.is_white_box = outer_mode;

        let call = self.case.steps[index?].call()?;
        let opened = self
            .api
            .parameter_with(provider, Lifecycle::Opens)
            .and_then(|at| call.arguments[at].variable());
        let passed = call.arguments.iter().filter_map(Value::variable).rev();
        let variables = self.case.variables();
        let mut ids =
            opened.into_iter().chain(call.result.iter().map(|result| result.id)).chain(passed);
        ids.find_map(|id| self.pointer_from(variables.get(id)?, object, may_be_const))
    }

    /// A handle that has never opened may need something done first, as a disk needs formatting.
    pub fn add_provider(&mut self, object: TypeId, provider: FunctionId) -> Option<usize> {
        let preparers = self.catalog.preparers.get(&object).map_or(&[][..], Vec::as_slice);
        let has_opened = self.corpus.examples.has_call_of(provider) && !self.ignores_ready_objects;
        match self.rng.pick(preparers) {
            Some(&preparer) if !self.rng.one_in(4) && (!has_opened || self.rng.one_in(8)) => {
                self.add_call(preparer)?;
                self.add_call(provider)
            }
            _ if self.ignores_ready_objects => self.add_call(provider),
            _ => self.add_proven_call(provider),
        }
    }

    /// A pointer to a record that callers fill.
    fn data_object(
        &mut self,
        record: TypeId,
        is_const: bool,
        slot: SlotId,
        depth: usize,
    ) -> Option<Value> {
        let types = &self.api.types;
        let usage = &self.api.usages[slot];
        let is_offered = |&id: &usize| {
            let global = &self.api.globals[id];
            types.identity(global.of) == record
                && (is_const || !types.is_const(global.of))
                && !self.api.usages[global.slot].is_private
                && !(global.is_support && self.ignores_ready_objects)
        };
        let globals: Vec<_> = (0..self.api.globals.len()).filter(is_offered).collect();
        if let Some(&global) = self.rng.pick(&globals)
            && !self.rng.one_in(if self.api.globals[global].is_support { 16 } else { 3 })
        {
            return Some(Value::Address(Place::of_global(global)));
        }

        let mut earlier = self.earlier_objects(record, is_const);
        earlier.retain(|pointer| pointer.variable().is_none_or(|id| !self.given.contains(&id)));
        // A configuration that the library keeps is the one that later calls need too.
        let reuses = depth == 0 && !self.rng.one_in(if usage.is_retained { 8 } else { 2 });
        if reuses && !earlier.is_empty() {
            return Some(earlier.swap_remove(self.rng.late(earlier.len())));
        }
        let providers = self.catalog.providers.get(&record).map_or(&[][..], Vec::as_slice);
        let has_support = providers.iter().any(|&id| self.api.functions[id].is_support);
        if (self.rng.one_in(4) || has_support || types.size(record) == 0)
            && let Some(pointer) = self.provided(record, is_const)
        {
            return Some(pointer);
        }
        if types.size(record) == 0 {
            let variable = Variable {
                count: Some(OPAQUE_SIZE),
                is_guessed: usage.is_followed(),
                ..self.variable(self.api.byte_type, slot)
            };
            return Some(Value::Address(
                Place::of_variable(self.make(variable, Value::ZEROS)).then(Access::Index(0)),
            ));
        }
        let id = self.plain_record(self.name_of_type(record, slot), slot, depth)?;
        Some(if usage.is_freed {
            Value::HeapCopy(id)
        } else {
            Value::Address(Place::of_variable(id))
        })
    }

    /// A new variable that holds a record.
    pub fn plain_record(&mut self, of: TypeId, slot: SlotId, depth: usize) -> Option<VariableId> {
        let usage = &self.api.usages[slot];
        let opens =
            self.callee.is_some_and(|id| self.api.parameter_with(id, Lifecycle::Opens).is_some());
        let filling = match self.usual_filling() {
            Filling::ForAll
                if !usage.is_retained && !opens && depth == 0 && !self.rng.one_in(4) =>
            {
                Filling::ForCallee
            }
            filling => filling,
        };
        let value = self.record(of, filling, depth + 1)?;
        let variable = self.variable(of, slot);
        Some(self.make(variable, value))
    }

    /// An object that is filled by hand, private members and all.
    fn forged(&mut self, record: TypeId, slot: SlotId, depth: usize) -> Option<Value> {
        if !self.is_white_box
            || self.api.types.record(record).is_none_or(|each| each.size.is_none())
        {
            return None;
        }
        let value = self.record(record, Filling::Forged, depth + 1)?;
        let variable =
            Variable { is_guessed: true, ..self.variable(self.name_of_type(record, slot), slot) };
        Some(Value::Address(Place::of_variable(self.make(variable, value))))
    }

    /// The records that lie within the test's usable objects, each with its type.
    pub fn inner_places(&self) -> Vec<(Place, TypeId)> {
        let mut found = Vec::new();
        for variable in self
            .earlier()
            .iter()
            .filter_map(|step| step.declared())
            .filter(|each| each.count.is_none())
        {
            let whole = Place::of_variable(variable.id);
            let (start, record) = match self.api.types.target(variable.of) {
                Some(target) => (whole.then(Access::Follow(target)), target),
                None => (whole, variable.of),
            };
            let Some(paths) = self.catalog.paths.get(&self.api.types.identity(record)) else {
                continue;
            };
            if self.is_usable(variable) {
                found.extend(paths.iter().map(|(path, inner)| {
                    (Place { root: start.root, path: [&start.path[..], path].concat() }, *inner)
                }));
            }
        }
        found
    }

    /// For a white-box test, a pointer to an object that the library has set up within another.
    fn inner_object(&mut self, record: TypeId) -> Option<Value> {
        let mut places = if self.is_white_box { self.inner_places() } else { Vec::new() };
        places.retain(|(_, inner)| *inner == record);
        Some(Value::Address(self.rng.pick(&places)?.0.clone()))
    }
}
