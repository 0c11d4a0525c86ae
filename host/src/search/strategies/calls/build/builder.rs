//! Inserts steps at one point of a test.

use std::sync::Arc;

use crate::model::api::{Api, FunctionId, SlotId, TypeId};
use crate::model::calls::{Call, MAX_STEPS, Step, TestCase, Value, Variable, VariableId};
use crate::search::corpus::Corpus;
use crate::search::strategies::catalog::Catalog;
use crate::search::strategies::dictionary::Dictionary;
use crate::search::strategies::draft::InputHints;
use crate::sys::rng::Rng;

/// A call that makes an argument may need arguments that other calls make, but only so many deep.
const DEEPEST_NESTING: usize = 4;

/// A method that returns `None` has failed, and may have left steps behind that nothing uses.
/// [`Builder::finish`] drops those.
pub struct Builder<'a> {
    pub api: &'a Api,
    pub catalog: &'a Catalog,
    pub corpus: &'a Corpus,
    pub dictionary: &'a Dictionary,
    pub rng: Rng,
    pub case: TestCase,
    /// The index that the next step gets.
    pub at: usize,
    /// It may fill private members, and reach into objects.
    pub is_white_box: bool,
    /// It fills objects itself although a support file has them ready.
    pub ignores_ready_objects: bool,
    /// The function whose arguments are being drawn.
    pub callee: Option<FunctionId>,
    /// The variables that the call in the making has been given so far.
    pub given: Vec<VariableId>,
    nesting: usize,
    next_id: VariableId,
}

impl<'a> Builder<'a> {
    /// A builder that adds to the end of a test, or of a new one. It is `None` unless the subject
    /// is a C library.
    pub fn new(
        case: Option<TestCase>,
        corpus: &'a Corpus,
        hints: &'a InputHints,
        rng: Rng,
    ) -> Option<Self> {
        let catalog = hints.catalog.as_ref()?;
        let case = case.unwrap_or_else(|| TestCase::new(&catalog.api));
        Some(Self {
            api: &catalog.api,
            catalog,
            corpus,
            dictionary: &hints.dictionary,
            rng,
            at: case.steps.len(),
            next_id: case.next_id(),
            case,
            is_white_box: false,
            ignores_ready_objects: false,
            callee: None,
            given: Vec::new(),
            nesting: 0,
        })
    }

    /// The test, unless it has no call or cannot be written in C.
    pub fn finish(mut self) -> Option<TestCase> {
        self.case.drop_unused();
        let is_allowed =
            self.is_white_box || !self.api.is_public_only || !self.case.validity().is_white_box;
        let compiles = self.case.settle_unit() && !self.case.assigns_to_const();
        (!self.case.steps.is_empty() && compiles && is_allowed).then_some(self.case)
    }

    pub fn insert(&mut self, step: Step) {
        self.insert_shared(Arc::new(step));
    }

    pub fn insert_shared(&mut self, step: Arc<Step>) {
        self.case.steps.insert(self.at, step);
        self.at += 1;
    }

    pub fn new_id(&mut self) -> VariableId {
        self.next_id += 1;
        self.next_id - 1
    }

    /// A variable of one element, which is named after the slot that it is for.
    pub fn variable(&mut self, of: TypeId, slot: SlotId) -> Variable {
        let usage = &self.api.usages[slot];
        let name = if usage.variable_name.is_empty() {
            "value".into()
        } else {
            Arc::clone(&usage.variable_name)
        };
        let of = self.api.types.unqualified(of);
        Variable {
            id: self.new_id(),
            name,
            of,
            count: None,
            slot,
            is_aligned: usage.inspects_address,
            is_guessed: false,
        }
    }

    pub fn make(&mut self, variable: Variable, value: Value) -> VariableId {
        let id = variable.id;
        self.insert(Step::Make(variable, value));
        id
    }

    /// The steps before the point of insertion.
    pub fn earlier(&self) -> &[Arc<Step>] {
        &self.case.steps[..self.at]
    }

    pub fn can_nest(&self) -> bool {
        self.nesting < DEEPEST_NESTING && self.case.steps.len() < MAX_STEPS
    }

    /// Runs `draw` with the arguments of `function` in mind.
    pub fn for_call_of<T>(&mut self, function: FunctionId, draw: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.callee.replace(function), std::mem::take(&mut self.given));
        self.nesting += 1;
        let drawn = draw(self);
        self.nesting -= 1;
        (self.callee, self.given) = outer;
        drawn
    }

    /// Inserts a call with new arguments, after all that those need. Returns the index of its step.
    pub fn add_call(&mut self, function: FunctionId) -> Option<usize> {
        if !self.can_nest() {
            return None;
        }
        self.set_up_module_of(function);
        let call = self.for_call_of(function, |builder| {
            let mut call = builder.draw_call(function)?;
            builder.draw_extra_arguments(&mut call)?;
            builder.set_surroundings(&call);
            Some(call)
        })?;
        self.insert(Step::Call(call));
        Some(self.at - 1)
    }

    fn draw_call(&mut self, id: FunctionId) -> Option<Call> {
        let function = &self.api.functions[id];
        let parameters = &function.signature.parameters;
        let mut values = vec![None; parameters.len()];
        // Handles come first, so that the calls which make them stand before this call's own data.
        let (handles, others): (Vec<_>, Vec<_>) = (0..parameters.len())
            .partition(|&index| self.api.handle_of(parameters[index].of).is_some());
        for index in handles.into_iter().chain(others) {
            if values[index].is_none() {
                self.fill(parameters, index, &mut values, 0)?;
            }
        }
        let result = Some(function.signature.result).filter(|&of| !self.api.types.is_void(of));
        let result = result
            .map(|of| Variable { is_aligned: false, ..self.variable(of, function.result_slot) });
        Some(Call::new(id, values.into_iter().collect::<Option<_>>()?, Vec::new(), result))
    }

    /// A module that has a function to set it up is nearly always set up first.
    fn set_up_module_of(&mut self, callee: FunctionId) {
        let functions = &self.api.functions;
        let function = &functions[callee];
        if !function.has_state || function.sets_up_module {
            return;
        }
        let sets_up = |id: &FunctionId| {
            functions[*id].sets_up_module
                && functions[*id].unit == function.unit
                && functions[*id].obstacle.is_none()
        };
        let is_set_up = self
            .earlier()
            .iter()
            .any(|step| step.call().is_some_and(|call| sets_up(&call.function)));
        if !is_set_up && !self.rng.one_in(12) {
            let candidates: Vec<_> = (0..functions.len()).filter(sets_up).collect();
            if let Some(&chosen) = self.rng.pick(&candidates) {
                self.add_proven_call(chosen);
            }
        }
    }

    /// Inserts a call that is likely to succeed: mostly a copy of one that has, and else a new one.
    pub fn add_proven_call(&mut self, function: FunctionId) -> Option<usize> {
        match self.corpus.examples.call_of(function, &mut self.rng) {
            Some((donor, index)) if !self.rng.one_in(6) && self.can_nest() => {
                self.copy_calls(donor, index..index + 1)
            }
            _ => self.add_call(function),
        }
    }
}
