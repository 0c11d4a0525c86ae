//! What to look at after each call. A *probe* is a check that has no expected value yet.
//!
//! The probes follow from the test's steps and types alone. They cover the call's result, and each
//! variable and global that the call could have changed. Those also get a probe before their first
//! call, so that [`super::recording`] can tell what changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::case::TestCase;
use super::step::{Access, Call, Check, Expected, Place, Probe, Root, Step, Value, VariableId};
use super::variables::{Located, Variables};
use crate::model::api::{Api, TypeId};

/// One variable gets at most this many probes after a call.
const MOST_PER_ROOT: usize = 96;
const MOST_ELEMENTS: usize = 32;
/// A handle with more members than this is the library's own affair. Only the numbers at its top
/// level, and the members that callers set, are looked at.
const LARGEST_PLAIN_HANDLE: usize = 12;

impl TestCase {
    /// The test with its probes. It must have no checks yet.
    pub fn with_probes(&self) -> Self {
        let mut planner = Planner {
            api: &self.api,
            unit: self.unit,
            variables: self.variables(),
            links: Vec::new(),
            watched: BTreeSet::new(),
            steps: Vec::new(),
        };
        for step in &self.steps {
            match step.call() {
                Some(call) => planner.call(step, call),
                None => planner.other(step),
            }
        }
        Self { steps: planner.steps, ..self.clone() }
    }
}

struct Planner<'a> {
    api: &'a Api,
    unit: Option<usize>,
    variables: Variables<'a>,
    /// Each pair says that a call which is given the first can reach the second.
    links: Vec<(Root, Root)>,
    /// Whose probes show what they hold now, since no step has assigned to them since.
    watched: BTreeSet<Root>,
    steps: Vec<Arc<Step>>,
}

impl Planner<'_> {
    fn other(&mut self, step: &Arc<Step>) {
        let owner = match &**step {
            Step::Make(variable, _) => Some(Root::Variable(variable.id)),
            Step::Set(place, _) => Some(place.root),
            _ => None,
        };
        if let Some(owner) = owner {
            self.watched.remove(&owner);
            self.links.extend(roots_in(step.values()).into_iter().map(|inner| (owner, inner)));
        }
        self.steps.push(Arc::clone(step));
    }

    fn call(&mut self, step: &Arc<Step>, call: &Call) {
        let roots = self.reach_of(call);
        for &root in &roots {
            if self.watched.insert(root) {
                self.probe_root(root);
            }
        }
        self.steps.push(Arc::clone(step));

        self.push(Probe::ExitStatus);
        self.push(Probe::Output);
        if let Some(result) = &call.result {
            self.probe_root(Root::Variable(result.id));
            self.watched.insert(Root::Variable(result.id));
        }
        for root in roots {
            self.probe_root(root);
        }
        self.push(Probe::StubCalls);
        self.push(Probe::LiveBlocks);
    }

    /// The variables and globals that a call can change.
    fn reach_of(&mut self, call: &Call) -> Vec<Root> {
        let function = &self.api.functions[call.function];
        let mut roots = roots_in(&call.arguments);
        // The library may keep a buffer with a handle, and fill it in a later call.
        for (slot, argument) in function.signature.parameters.iter().zip(&call.arguments) {
            if self.api.usages[slot.id].is_retained
                && let Some(kept) = argument.place()
            {
                self.links.extend(roots.iter().map(|&other| (other, kept.root)));
            }
        }
        roots.extend(function.globals_written.iter().map(|&id| Root::Global(id)));

        let mut reached = Vec::new();
        let mut next = 0;
        while let Some(&root) = roots.get(next) {
            next += 1;
            if !reached.contains(&root) {
                reached.push(root);
                let linked = self.links.iter().filter(|(from, _)| *from == root);
                roots.extend(linked.map(|(_, to)| *to));
            }
        }
        reached
    }

    fn push(&mut self, probe: Probe) {
        self.steps.push(Arc::new(Step::Check(Check { probe, expected: Expected::Unknown })));
    }

    fn probe_root(&mut self, root: Root) {
        let Some(located) = self.variables.locate_root(root) else { return };
        match root {
            Root::Global(id) if !self.api.globals[id].scope.is_seen_from(self.unit) => return,
            Root::Variable(id) if self.is_stream(id) => return self.push(Probe::Stream(id)),
            _ => {}
        }
        let mut places = Vec::new();
        self.collect(Place { root, path: Vec::new() }, located, true, &mut places);
        places.truncate(MOST_PER_ROOT);
        for place in places {
            self.push(Probe::Place(place));
        }
    }

    fn is_stream(&self, id: VariableId) -> bool {
        matches!(self.variables.first_value(id), Some(Value::Stream(..)))
    }

    /// Lists the numbers, pointers and arrays of bytes within a place.
    fn collect(&self, place: Place, located: Located, may_follow: bool, found: &mut Vec<Place>) {
        let types = &self.api.types;
        if found.len() >= MOST_PER_ROOT {
            return;
        }
        if let Some((element, count)) = located.elements(self.api) {
            if types.is_byte(element) && count.is_some_and(|count| count > 0) {
                return found.push(place);
            }
            for index in 0..count.unwrap_or(0).min(MOST_ELEMENTS) {
                self.collect_within(&place, located, Access::Index(index), found);
            }
        } else if types.scalar(located.of).is_some() {
            found.push(place);
        } else if let Some(target) = types.target(located.of) {
            let behind = place.then(Access::Follow(target));
            found.push(place);
            // Only a pointer that the test itself holds is followed, and only one step.
            if may_follow && !types.is_byte_or_void(target) && types.size(target) > 0 {
                self.collect(behind, Located::of_type(target, located.slot), false, found);
            }
        } else {
            for index in self.members_to_check(located.of) {
                self.collect_within(&place, located, Access::Member(index), found);
            }
        }
    }

    fn collect_within(
        &self,
        place: &Place,
        outer: Located,
        access: Access,
        found: &mut Vec<Place>,
    ) {
        if let Some((inner, _)) = outer.enter(access, self.api) {
            self.collect(place.then(access), inner, false, found);
        }
    }

    fn members_to_check(&self, record: TypeId) -> Vec<usize> {
        let types = &self.api.types;
        let identity = types.identity(record);
        if !types.scopes[identity].is_seen_from(self.unit) || types.belongs_to_libc(record) {
            return Vec::new();
        }
        let members = types.members(record);
        // Which member of a union is in use cannot be told. If one holds a pointer, the others
        // would show the bytes of an address, so only a pointer is checked. Otherwise the widest
        // stands for all.
        let overlapping = || members.iter().enumerate().filter(|(_, member)| member.overlaps);
        let may_hold_address = overlapping().any(|(_, member)| types.has_pointers(member.of));
        let widest = overlapping().rev().max_by_key(|(_, member)| types.size(member.of));
        let pointer = overlapping().find(|(_, member)| types.target(member.of).is_some());
        let in_use = if may_hold_address { pointer } else { widest }.map(|(index, _)| index);

        let is_large_handle =
            self.api.handles.contains(&identity) && self.leaf_count(record) > LARGEST_PLAIN_HANDLE;
        let is_checked = |&index: &usize| {
            let member = &members[index];
            let is_hidden = is_large_handle
                && self.api.usages[member.id].is_private
                && types.scalar(member.of).is_none();
            !is_hidden && (!member.overlaps || in_use == Some(index))
        };
        (0..members.len()).filter(is_checked).collect()
    }

    fn leaf_count(&self, of: TypeId) -> usize {
        let members = self.api.types.members(of);
        members.iter().map(|member| self.leaf_count(member.of)).sum::<usize>().max(1)
    }
}

/// The variables and globals that some values point to or hold a pointer from.
fn roots_in(values: &[Value]) -> Vec<Root> {
    let mut roots = Vec::new();
    for value in values {
        value.walk(&mut |inner| roots.extend(inner.place().map(|place| place.root)));
    }
    roots
}
