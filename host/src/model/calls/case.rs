//! A test as a list of steps, and the edits that keep those consistent.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::feedback::StepOutcome;
use super::step::{Access, Call, Check, Step, Value, VariableId};
use crate::model::api::{Api, StubEffect};
use crate::model::input::MAX_TEXT;
use crate::model::value::{self, Number, Scalar};

/// The search makes no test with more steps than this, not counting checks.
pub const MAX_STEPS: usize = 400;

#[derive(Clone)]
pub struct TestCase {
    pub api: Arc<Api>,
    /// A copy of a test shares its steps with the original until it changes one.
    pub steps: Vec<Arc<Step>>,
    /// The source whose private names it may use. With `None` it has only the public headers.
    pub unit: Option<usize>,
    /// It has its checks, and runs just as its exported form does. Before that, the driver skips
    /// any step that no caller would take, such as a use of a handle that failed to open.
    pub is_recorded: bool,
    /// The driver skips no step even before it has its checks. It comes from a stored test, which
    /// takes such a step and is known to run well.
    pub is_unguarded: bool,
}

impl PartialEq for TestCase {
    fn eq(&self, other: &Self) -> bool {
        self.steps == other.steps
    }
}

impl Eq for TestCase {}

impl Hash for TestCase {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.steps.hash(hasher);
    }
}

impl std::fmt::Debug for TestCase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.steps.fmt(f)
    }
}

impl TestCase {
    pub fn new(api: &Arc<Api>) -> Self {
        Self {
            api: Arc::clone(api),
            steps: Vec::new(),
            unit: None,
            is_recorded: false,
            is_unguarded: false,
        }
    }

    pub fn step_mut(&mut self, index: usize) -> &mut Step {
        Arc::make_mut(&mut self.steps[index])
    }

    /// Each call, after the index of its step.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.call()?)))
    }

    /// The index of the step of the call that the test is about. That is its last one, apart from
    /// those that only read an object back.
    pub fn main_call(&self) -> Option<usize> {
        let main = self.calls().rfind(|(_, call)| !call.reads_back);
        main.or_else(|| self.calls().next_back()).map(|(index, _)| index)
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.steps.iter().filter_map(|step| match &**step {
            Step::Check(check) => Some(check),
            _ => None,
        })
    }

    /// Whether it has its checks or its probes.
    pub fn is_observed(&self) -> bool {
        self.is_recorded || self.checks().next().is_some()
    }

    /// The variables that some step uses.
    pub(super) fn used_variables(&self) -> BTreeSet<VariableId> {
        let mut used = BTreeSet::new();
        for step in &self.steps {
            step.each_use(|id| {
                used.insert(id);
            });
        }
        used
    }

    /// The index of the step that declares a variable.
    pub fn declaration(&self, id: VariableId) -> Option<usize> {
        self.steps.iter().position(|step| step.declared().is_some_and(|each| each.id == id))
    }

    /// An id above that of every variable in the test.
    pub fn next_id(&self) -> VariableId {
        let ids = self.steps.iter().filter_map(|step| step.declared()).map(|each| each.id + 1);
        ids.max().unwrap_or(0)
    }

    /// Whether it fills a struct of its own although a support file has one of that type ready.
    pub fn bypasses_support(&self) -> bool {
        let types = &self.api.types;
        let ready = self.api.globals.iter().filter(|global| global.is_support);
        ready.map(|global| types.identity(global.of)).any(|of| {
            self.steps.iter().any(|step| {
                matches!(&**step, Step::Make(variable, Value::Record(members))
                    if types.identity(variable.of) == of && !members.is_empty())
            })
        })
    }

    /// A measure of how much there is to read in it.
    pub fn size(&self) -> usize {
        const PER_STEP: usize = 4;
        let mut size = PER_STEP * self.steps.len();
        for step in &self.steps {
            step.walk(|value| size += 1 + value.bytes().map_or(0, <[u8]>::len));
        }
        size
    }

    /// Drops the steps for whose index `is_dropped` holds, with every step that depends on them.
    pub fn drop_steps(&mut self, is_dropped: impl Fn(usize) -> bool) {
        let mut declared = FixedBitSet::with_capacity(self.next_id());
        let mut index = 0;
        self.steps.retain(|step| {
            let mut stays = !is_dropped(index);
            index += 1;
            step.each_use(|id| stays &= declared.contains(id));
            if stays && let Some(variable) = step.declared() {
                declared.insert(variable.id);
            }
            stays
        });
        self.drop_unused();
    }

    /// Drops what can have no effect: whatever follows the last call, variables that no call gets
    /// to see, and assignments to those.
    pub fn drop_unused(&mut self) {
        if self.is_recorded {
            return;
        }
        let end = self.calls().next_back().map_or(0, |(index, _)| index + 1);
        self.steps.truncate(end);

        let mut needed = FixedBitSet::with_capacity(self.next_id());
        let mut stays = vec![true; self.steps.len()];
        // A library may have kept a pointer to a variable, so an assignment counts if any step
        // passes the variable on, even an earlier one.
        for step in &self.steps {
            if step.call().is_some() {
                step.each_use(|id| needed.grow_and_insert(id));
            }
        }
        for (index, step) in self.steps.iter().enumerate().rev() {
            stays[index] = match &**step {
                Step::Make(variable, _) => needed.contains(variable.id),
                _ => true,
            };
            if stays[index] {
                step.each_use(|id| needed.grow_and_insert(id));
            }
        }
        let mut stays = stays.into_iter();
        self.steps.retain(|_| stays.next() == Some(true));
        if let Some(orphan) = (0..self.steps.len()).find(|&index| self.is_orphaned_length(index)) {
            self.drop_steps(|index| index == orphan);
        }
    }

    /// Whether a step makes a stub return the length of a buffer that it no longer hands over.
    fn is_orphaned_length(&self, index: usize) -> bool {
        let Step::Answer { stub, value: Value::Length { .. }, .. } = &*self.steps[index] else {
            return false;
        };
        let before = index.checked_sub(1).map(|previous| &*self.steps[previous]);
        !matches!(before, Some(Step::Answer { stub: other, parameter: Some(_), .. }) if other == stub)
    }

    /// Drops the calls that cannot matter to the one in step `kept`, nor it to them, because they
    /// share no variable with it and no state outside the test.
    pub fn keep_related_to(&mut self, kept: usize) {
        // Each step and each variable is a node, and so is the state outside the test.
        let world = self.steps.len() + self.next_id();
        let mut groups: Vec<_> = (0..=world).collect();
        let mut next_call = self.steps.len() - 1;
        for (index, step) in self.steps.iter().enumerate().rev() {
            let mut join_with = |node: usize| {
                let [one, other] = [index, node].map(|node| group_of(&mut groups, node));
                groups[one] = other;
            };
            step.each_use(|id| join_with(self.steps.len() + id));
            if let Some(variable) = step.declared() {
                join_with(self.steps.len() + variable.id);
            }
            match &**step {
                Step::Call(call) => {
                    next_call = index;
                    if self.api.touches_world(call.function) {
                        join_with(world);
                    }
                }
                Step::Make(..) => {}
                _ => join_with(next_call),
            }
        }
        let wanted = group_of(&mut groups, kept);
        let is_related: Vec<_> =
            (0..self.steps.len()).map(|index| group_of(&mut groups, index) == wanted).collect();
        self.drop_steps(|index| !is_related[index]);
    }

    /// The test without the steps that a run skipped or never got to.
    pub fn as_run(&self, outcomes: &[StepOutcome]) -> Self {
        let mut case = self.clone();
        let was_run = |index: usize| outcomes.get(index).is_some_and(|each| each.took_effect());
        if !self.is_recorded && !(0..self.steps.len()).all(was_run) {
            case.drop_steps(|index| !was_run(index));
        }
        case
    }

    /// The test without its checks, as the search would have it.
    pub fn unrecorded(&self) -> Self {
        let mut case = Self { is_recorded: false, ..self.clone() };
        case.steps.retain(|step| !matches!(**step, Step::Check(_)));
        for index in 0..case.steps.len() {
            let variable = match case.step_mut(index) {
                Step::Call(call) => {
                    call.stops = false;
                    call.result.as_mut()
                }
                Step::Make(variable, _) => Some(variable),
                _ => None,
            };
            // The number in `list_2` is given anew if an edited test still needs it.
            if let Some(variable) = variable
                && let Some((name, number)) = variable.name.rsplit_once('_')
                && !name.is_empty()
                && number.parse::<u8>().is_ok()
            {
                variable.name = name.into();
            }
        }
        case
    }

    /// Cuts away whatever is beyond the limits, and what C would not see of a string. Pads an array
    /// that an edit has made too short for the pointers into it, and keeps a failing read failing.
    pub fn make_runnable(&mut self) {
        if self.is_recorded {
            return;
        }
        if self.steps.len() > MAX_STEPS {
            self.steps.truncate(MAX_STEPS);
            self.drop_unused();
        }
        for index in 0..self.steps.len() {
            let mut needs_cut = false;
            self.steps[index].walk(|value| needs_cut |= excess_from(value).is_some());
            if needs_cut {
                self.step_mut(index).walk_mut(|value| {
                    if let Some(end) = excess_from(value)
                        && let Value::Text(bytes, _) | Value::Bytes(bytes, _) = value
                    {
                        bytes.truncate(end);
                    }
                });
            }
            self.pad_to_pointers(index);
            self.keep_failure_a_failure(index);
        }
    }

    /// An edit may turn the result of a failing read into 0. The library would then take whatever
    /// its buffer held before for the device's data, and that differs from build to build.
    fn keep_failure_a_failure(&mut self, index: usize) {
        let Step::FailStub { stub, result: Value::Number(number, slot), .. } = *self.steps[index]
        else {
            return;
        };
        let behaviour = &self.api.stubs[stub].behaviour;
        let reads = matches!(behaviour.effect, Some(StubEffect::Loads { buffer: Some(_), .. }));
        let is_success =
            number.bits() == 0 && number.scalar != Scalar::Bool && !behaviour.returns_count;
        if reads
            && is_success
            && let Step::FailStub { result, .. } = self.step_mut(index)
        {
            *result = Value::Number(value::Value::new(number.scalar, Number::Int(-1)), slot);
        }
    }

    /// A misaligned buffer is passed as a pointer some elements into an aligned array. If the step
    /// makes such an array, this makes sure that it still has those elements.
    fn pad_to_pointers(&mut self, index: usize) {
        let Step::Make(variable, value) = &*self.steps[index] else { return };
        if !variable.is_aligned || variable.count.is_none() {
            return;
        }
        let mut skipped = 0;
        for later in &self.steps[index..] {
            later.walk(|value| {
                if let Value::Address(place) = value
                    && let [Access::Index(element)] = place.path[..]
                    && place.variable() == Some(variable.id)
                {
                    skipped = skipped.max(element);
                }
            });
        }
        let length = match value {
            Value::Text(text, _) => text.len(),
            _ => value.element_count().max(variable.count.unwrap_or(0)),
        };
        if length < skipped {
            match self.step_mut(index) {
                Step::Make(_, Value::Text(text, _)) => text.resize(skipped, b' '),
                Step::Make(variable, _) => variable.count = Some(skipped),
                _ => {}
            }
        }
    }
}

/// The index from which the bytes of a value must be cut off, if any must.
fn excess_from(value: &Value) -> Option<usize> {
    match value {
        Value::Text(text, _) if text.contains(&0) => text.iter().position(|&byte| byte == 0),
        Value::Text(bytes, _) | Value::Bytes(bytes, _) if bytes.len() > MAX_TEXT => Some(MAX_TEXT),
        _ => None,
    }
}

/// The representative of a node in a union-find forest.
fn group_of(groups: &mut [usize], mut node: usize) -> usize {
    while groups[node] != node {
        groups[node] = groups[groups[node]];
        node = groups[node];
    }
    node
}
