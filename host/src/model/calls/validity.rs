//! Whether a test is white-box, and whether a crash in it could be the test's own fault.

use super::case::TestCase;
use super::step::{Access, Call, Place, Root, Step, Value, VariableId};
use super::variables::{Located, Variables};
use crate::model::api::{
    Api, Constraints, Function, FunctionId, Length, Lifecycle, Slot, Symbol, Usage,
};
use crate::model::value::Number;

#[derive(Clone, Copy, Debug, Default)]
pub struct Validity {
    /// It does something that a caller with only the headers could not or should not do: it calls
    /// an internal function, or sets a private member or global.
    pub is_white_box: bool,
    /// Why a real caller might never make these calls. A crash is then no finding.
    pub guess: Option<&'static str>,
    /// It gives the library a null pointer, so a crash at such an address is no finding.
    pub passes_null: bool,
    /// It has to stop a call that would never return.
    pub stops_a_call: bool,
}

struct Inspector<'a> {
    api: &'a Api,
    case: &'a TestCase,
    variables: Variables<'a>,
    found: Validity,
}

impl TestCase {
    pub fn validity(&self) -> Validity {
        let mut inspector = Inspector {
            api: &self.api,
            case: self,
            variables: self.variables(),
            found: Validity::default(),
        };
        for (index, step) in self.steps.iter().enumerate() {
            inspector.step(index, step);
        }
        inspector.found
    }

    /// Whether it breaks a rule that crashes have taught.
    pub fn breaks(&self, constraints: &Constraints) -> bool {
        let breaks_bound = |(_, value): (_, &Value)| match *value {
            Value::Number(number, slot) => constraints
                .bound_of(slot)
                .is_some_and(|most| !(0..=most).contains(&number.number().int())),
            _ => false,
        };
        self.leaves().into_iter().any(breaks_bound)
            || self.calls().any(|(_, call)| self.breaks_length(call, constraints))
    }

    fn breaks_length(&self, call: &Call, constraints: &Constraints) -> bool {
        let parameters = &self.api.functions[call.function].signature.parameters;
        let mut lengths = parameters.iter().filter_map(|slot| constraints.length_of(slot.id));
        lengths.any(|sibling| matches!(call.arguments[sibling], Value::Number(..)))
    }
}

impl Inspector<'_> {
    fn guess(&mut self, why: &'static str) {
        self.found.guess.get_or_insert(why);
    }

    /// Notes that the test may bring about a state which no caller could.
    fn forge(&mut self) {
        self.found.is_white_box = true;
        self.guess("the test was white-box");
    }

    fn step(&mut self, index: usize, step: &Step) {
        match step {
            Step::Make(variable, value) => {
                if variable.is_guessed {
                    self.guess("the size or the type of an argument was a guess");
                }
                if self.api.only_library_makes(variable.of) {
                    self.forge();
                }
                let located = self.variables.locate_root(Root::Variable(variable.id));
                self.value(value, located);
            }
            Step::Set(place, value) => {
                if place.variable().is_some() && !self.only_refills(place, value) {
                    self.guess("an object was changed between calls");
                }
                self.place(place, true);
                self.value(value, self.variables.locate(place));
            }
            Step::Call(call) => self.call(index, call),
            Step::Answer { stub, parameter, value } => {
                let stub = &self.api.stubs[*stub];
                let types = &self.api.types;
                // Such a result may well be a count of bytes, which cannot be just any number. If the
                // buffer has a length, the driver compares the two when the stub is called.
                let has_buffer = stub.signature.parameters.iter().any(|slot| {
                    types.target(slot.of).is_some_and(|target| types.is_byte_or_void(target))
                });
                let may_be_count = matches!(value, Value::Number(number, _)
                    if has_buffer && stub.length_parameter().is_none() && number.number().int() > 1);
                let is_pointer = parameter.is_none() && value.place().is_some();
                let written = parameter.and_then(|index| stub.signature.parameters.get(index));
                let writes_count = written.is_some_and(|slot| {
                    let is_number = |target| types.is_integer(target) && !types.is_byte(target);
                    has_buffer && types.target(slot.of).is_some_and(is_number)
                });
                if may_be_count || writes_count || is_pointer {
                    self.guess("a stub gave a pointer or a count that may be impossible");
                }
                self.value(value, None);
            }
            // Flash holds only what the library wrote, but a sensor's registers may hold anything.
            Step::Overwrite { device, .. } => {
                if self.api.is_flash(*device) {
                    self.guess("the content of a device was changed");
                }
            }
            Step::StopAfter(_) => self.found.stops_a_call = true,
            Step::FailStub { result: Value::Number(result, _), .. } if result.bits() as i64 > 1 => {
                self.guess("a stub gave a pointer or a count that may be impossible");
            }
            Step::FailStub { .. } | Step::FailAllocation(_) | Step::Stdin(_) | Step::Check(_) => {}
        }
    }

    /// Whether an assignment sets only buffers, their lengths, registers, and what callers set
    /// after opening.
    fn only_refills(&self, place: &Place, value: &Value) -> bool {
        let (Value::Record(given), Some(record)) = (value, self.variables.locate(place)) else {
            return false;
        };
        given.iter().all(|(index, value)| {
            let member = &self.api.types.members(record.of)[*index];
            let usage = &self.api.usages[member.id];
            let fits_buffer = usage.is_length && !matches!(value, Value::Number(..));
            fits_buffer
                || usage.is_set_after_opening
                || usage.length.is_some()
                || self.api.types.is_volatile(member.of)
        })
    }

    /// A public test may read a member of a handle that it holds, but may not reach beyond that.
    fn place(&mut self, place: &Place, is_assigned: bool) {
        let mut located = self.variables.locate_root(place.root);
        let mut is_behind_private = false;
        for access in place.path.iter().map(Some).chain([None]) {
            let Some(here) = located else { return };
            is_behind_private |= self.api.usages[here.slot].is_private;
            match access {
                Some(&access) => located = here.enter(access, self.api).map(|(inner, _)| inner),
                None => {
                    let is_number = self.api.types.scalar(here.of).is_some();
                    if is_behind_private && (is_assigned || !is_number) {
                        self.forge();
                    }
                }
            }
        }
    }

    fn value(&mut self, value: &Value, located: Option<Located>) {
        let inner = |access| Some(located?.enter(access, self.api)?.0);
        match value {
            Value::Record(members) => {
                let slots = located.map_or(&[][..], |at| self.api.types.members(at.of));
                self.check_fixed_lengths(slots, members.iter().map(|(index, each)| (*index, each)));
                for (index, member) in members {
                    let inner = located.and_then(|at| at.enter(Access::Member(*index), self.api));
                    let inner = inner.map(|(inner, _)| inner);
                    if inner.is_some_and(|inner| self.api.usages[inner.slot].is_private) {
                        self.forge();
                    }
                    self.value(member, inner);
                }
            }
            Value::Array(elements) => {
                let element = inner(Access::Index(0));
                elements.iter().for_each(|each| self.value(each, element));
            }
            Value::Null(_) => self.found.passes_null = true,
            Value::Number(number, _) => {
                let named = located.map_or(&[][..], |at| self.api.types.enumerators(at.of));
                let is_named = |(_, value): &(_, i128)| Number::Int(*value) == number.number();
                if !named.is_empty() && !named.iter().any(is_named) {
                    self.guess("an enum had a value that it has no name for");
                }
            }
            Value::Address(place) => {
                if let (Some(id), [Access::Index(index @ 1..)]) =
                    (place.variable(), &place.path[..])
                    && self.variables.count(id).is_some_and(|count| *index >= count)
                {
                    self.guess("a pointer led beyond its array");
                }
                self.place(place, true);
            }
            Value::Load(place) => {
                let types = &self.api.types;
                let target = self.variables.locate(place).and_then(|at| types.target(at.of));
                let is_declared =
                    place.variable().is_some_and(|id| self.variables.first_value(id).is_some());
                if is_declared && target.is_some_and(|target| types.is_byte(target)) {
                    self.guess("an argument pointed into another buffer");
                }
                self.place(place, false);
            }
            Value::Function(Symbol::Function(id)) => {
                self.found.is_white_box |= !self.api.functions[*id].is_public;
            }
            _ => {}
        }
    }

    fn call(&mut self, index: usize, call: &Call) {
        let api = self.api;
        let function = &api.functions[call.function];
        self.found.is_white_box |= !function.is_public;
        if function.is_internal {
            self.forge();
        }
        if call.ignores_lifecycle || self.case.is_unguarded {
            self.guess("a handle was used that was not open");
        }
        if function.follows_register {
            self.guess("the code uses a register's content as a pointer");
        }
        if function.has_state && !self.is_module_ready(index, call.function) {
            self.guess("the module had not been set up");
        }

        if self.has_loose_size(call) || self.may_read_by_other_size(call) {
            self.guess("a size may not have fitted the buffer in another argument");
        }

        self.check_fixed_lengths(&function.signature.parameters, call.arguments.iter().enumerate());

        let mut handles = 0;
        for (slot, argument) in function.signature.parameters.iter().zip(&call.arguments) {
            self.value(argument, Some(Located::of_type(slot.of, slot.id)));
            let usage = &api.usages[slot.id];
            if matches!(argument, Value::Null(_)) && !usage.is_nullable {
                self.guess("a pointer was null that the code does not test");
            }
            if usage.is_length && matches!(argument, Value::Fixed(..=-1)) {
                self.guess("a length was negative");
            }
            let Some(id) = argument.variable() else { continue };
            if let Some(Length::Behind(sibling)) = usage.length
                && !self.holds_length(&call.arguments[sibling], id, index)
            {
                self.guess("a length may not have fitted its buffer");
            }
            let producer = self.variables.step(id).and_then(Step::call);
            let is_pointer = api.types.target(slot.of).is_some();
            if is_pointer && producer.is_some_and(|call| !api.functions[call.function].creates) {
                self.guess("an argument belonged to another object");
            }
            if api.handle_of(slot.of).is_some() {
                let passes_it = |other: &&Value| other.variable() == Some(id);
                if call.arguments.iter().filter(passes_it).count() > 1 {
                    self.guess("one object was passed twice in a call");
                }
                handles += usize::from(usage.lifecycle != Lifecycle::Opens);
                if usage.is_retained && usage.lifecycle == Lifecycle::Uses && handles > 1 {
                    self.guess("one object may have come to own another");
                }
                let is_fresh = matches!(usage.lifecycle, Lifecycle::Opens | Lifecycle::Prepares);
                if is_fresh && self.is_device_in_use(index, slot) {
                    self.guess("a device was formatted or mounted while it was in use");
                }
                if usage.lifecycle == Lifecycle::Uses && self.has_other_opener(index, id, call) {
                    self.guess("a handle was opened for other functions");
                }
            }
        }
    }

    /// In a stored test or a model's, a length may be less than its array's, and so does not follow
    /// that. An edit can then make the array too short. `values` are the arguments of a call or the
    /// members of a record, each after its index.
    fn check_fixed_lengths<'v>(
        &mut self,
        slots: &[Slot],
        values: impl Iterator<Item = (usize, &'v Value)> + Clone,
    ) {
        let types = &self.api.types;
        let overruns = |(index, pointer): (usize, &Value)| {
            let slot = slots.get(index)?;
            let Some(Length::In(sibling)) = self.api.usages[slot.id].length else { return None };
            let (_, &Value::Fixed(length)) = values.clone().find(|(at, _)| *at == sibling)? else {
                return None;
            };
            let Value::Address(place) = pointer else { return None };
            let (id, &[Access::Index(skipped)]) = (place.variable()?, &place.path[..]) else {
                return None;
            };
            let room = self
                .variables
                .size(id)
                .saturating_sub(skipped * types.size(self.variables.get(id)?.of));
            let element = types.target(slot.of).map_or(1, |target| types.size(target).max(1));
            Some(length > (room / element) as i128)
        };
        if values.clone().any(|each| overruns(each) == Some(true)) {
            self.guess("a length may not have fitted its buffer");
        }
    }

    /// Whether a call has a size that is no buffer's length, beside a struct that holds a buffer.
    /// Callers are often meant to get such a size from another function.
    fn has_loose_size(&self, call: &Call) -> bool {
        let parameters = &self.api.functions[call.function].signature.parameters;
        let is_loose = |slot: &Slot| {
            let usage = &self.api.usages[slot.id];
            usage.is_size && !usage.is_length
        };
        let holds_buffer = |id: VariableId| {
            let Some(Step::Make(variable, Value::Record(members))) = self.variables.step(id) else {
                return false;
            };
            !self.api.handles.contains(&self.api.types.identity(variable.of))
                && members.iter().any(|(_, each)| matches!(each, Value::Length { .. }))
        };
        parameters.iter().any(is_loose)
            && call.arguments.iter().filter_map(Value::variable).any(holds_buffer)
    }

    /// Whether a function takes a size, and also reads through a pointer whose length is unknown and
    /// which it does not treat as a string. The size then most likely says how far it reads.
    fn may_read_by_other_size(&self, call: &Call) -> bool {
        let parameters = &self.api.functions[call.function].signature.parameters;
        let usages = || parameters.iter().map(|slot| &self.api.usages[slot.id]);
        let is_unbounded = |(usage, argument): (&Usage, &Value)| {
            let looks_for_end = usage.is_string || usage.numbers.contains(&0);
            matches!(argument, Value::Text(..)) && usage.is_array && !looks_for_end
        };
        usages().any(|usage| usage.is_size) && usages().zip(&call.arguments).any(is_unbounded)
    }

    /// Whether a pointer leads to the length of an array, which no call before `step` has changed.
    fn holds_length(&self, pointer: &Value, array: VariableId, step: usize) -> bool {
        let Some(id) = pointer.variable() else { return false };
        let is_its_length = matches!(self.variables.first_value(id), Some(Value::Length { of, .. }) if *of == array);
        is_its_length && !self.case.steps[..step].iter().any(|earlier| earlier.uses(id))
    }

    /// Whether the test has called a function that sets up the callee's source, if there is one,
    /// and has given a value to each pointer that the callee reads and no source defines.
    fn is_module_ready(&self, index: usize, callee: FunctionId) -> bool {
        let function = &self.api.functions[callee];
        let earlier = &self.case.steps[..=index];
        let sets_up = |other: &Function| other.sets_up_module && other.unit == function.unit;
        let mut calls = earlier.iter().filter_map(|step| step.call());
        let is_set_up = calls.any(|call| sets_up(&self.api.functions[call.function]))
            || !self.api.functions.iter().any(sets_up);

        let is_set = |id| earlier.iter().any(|step| step.place() == Some(&Place::of_global(id)));
        let needs_value = |id: usize| {
            let global = &self.api.globals[id];
            global.is_stub && self.api.types.has_pointers(global.of)
        };
        is_set_up && function.globals_read.iter().all(|&id| !needs_value(id) || is_set(id))
    }

    /// Whether a handle of this parameter's type is open, if such handles stand for a device. They do
    /// if the test has formatted one. Two of them would each overwrite what the other relies on.
    fn is_device_in_use(&self, index: usize, parameter: &Slot) -> bool {
        let api = self.api;
        let mut is_device = false;
        let mut is_open = false;
        for (_, call) in self.case.calls().take_while(|(earlier, _)| *earlier < index) {
            for slot in &api.functions[call.function].signature.parameters {
                if api.handle_of(slot.of) == api.handle_of(parameter.of) {
                    match api.usages[slot.id].lifecycle {
                        Lifecycle::Prepares => is_device = true,
                        Lifecycle::Opens => is_open = true,
                        Lifecycle::Closes => is_open = false,
                        Lifecycle::Uses => {}
                    }
                }
            }
        }
        is_device && is_open
    }

    /// Whether a handle was opened in one source, and is passed to another that has its own way to
    /// open such handles, as a stream that is opened for packing and used for unpacking would be.
    fn has_other_opener(&self, index: usize, variable: usize, call: &Call) -> bool {
        let api = self.api;
        let opened_type = |function: FunctionId| {
            let parameter = api.parameter_with(function, Lifecycle::Opens)?;
            Some((
                parameter,
                api.handle_of(api.functions[function].signature.parameters[parameter].of),
            ))
        };
        let mut earlier = self.case.steps[..index].iter().rev().filter_map(|step| step.call());
        let opener = earlier.find_map(|earlier| {
            let (parameter, handle) = opened_type(earlier.function)?;
            (earlier.arguments[parameter].variable() == Some(variable))
                .then_some((api.functions[earlier.function].unit, handle))
        });
        let Some((opener_unit, handle)) = opener else { return false };
        let unit = api.functions[call.function].unit;
        unit != opener_unit
            && (0..api.functions.len()).any(|other| {
                api.functions[other].unit == unit
                    && opened_type(other).is_some_and(|(_, opened)| opened == handle)
            })
    }
}
