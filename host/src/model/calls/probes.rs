//! What to look at after each call. A *probe* is a check that has no expected value yet.
//!
//! The probes follow from the test's steps and types alone. They cover the call's result, and each
//! variable and global that the call could have changed. Those also get a probe before the call, so
//! that [`super::recorder`] can tell what changed.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::case::TestCase;
use super::step::{Access, Call, Check, Expected, Place, Probe, Root, Step, Value, VariableId};
use super::variables::{Located, Variables};
use crate::model::api::{Api, TypeId};

/// One variable gets at most this many probes after a call.
const MOST_PER_ROOT: usize = 96;
const MOST_ELEMENTS: usize = 32;

/// How far the probes of a test's main call look into the library's own state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// They follow only a pointer that the test itself holds. In a large handle they look only at
    /// the numbers at its top level, and at the members that callers set. This is enough to tell
    /// whether a test does the same in every run.
    Shallow,
    /// They look at all members, and follow two pointers in a row. A mutant may show only there.
    Deep,
}

impl TestCase {
    /// The test with its probes. It must have no checks yet.
    pub fn with_probes(&self, depth: Depth) -> Self {
        let mut planner = Planner {
            api: &self.api,
            unit: self.unit,
            variables: self.variables(),
            depth: Depth::Shallow,
            sees_handles: depth == Depth::Shallow,
            links: Vec::new(),
            watched: BTreeSet::new(),
            steps: Vec::new(),
        };
        if self.api.changes_files {
            planner.push(Probe::Files);
        }
        let main_call = self.main_call();
        for (index, step) in self.steps.iter().enumerate() {
            // What earlier calls did to a handle still shows when the main call has ended.
            if Some(index) == main_call && depth == Depth::Deep {
                planner.depth = depth;
                planner.sees_handles = true;
                planner.watched.clear();
            }
            match step.call() {
                Some(call) => planner.call(step, call),
                None => planner.other(step),
            }
            if Some(index) == main_call {
                planner.depth = Depth::Shallow;
                planner.sees_handles = depth == Depth::Shallow;
            }
        }
        Self { steps: planner.steps, ..self.clone() }
    }
}

struct Planner<'a> {
    api: &'a Api,
    unit: Option<usize>,
    variables: Variables<'a>,
    /// These two hold for the call whose probes are being added.
    depth: Depth,
    sees_handles: bool,
    /// Each pair says that a call which is given the first can reach the second.
    links: Vec<(Root, Root)>,
    /// Whose probes show what they hold now, since no step has assigned to them since.
    watched: BTreeSet<Root>,
    steps: Vec<Arc<Step>>,
}

/// The places that have been found within one variable.
#[derive(Default)]
struct Found {
    places: Vec<Place>,
    /// What the pointers among them lead to, with the number of pointers on the way.
    behind_pointers: VecDeque<(Place, Located, usize)>,
    /// That number for the places that are being listed.
    pointers_followed: usize,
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
        if let Some(result) = &call.result {
            self.probe_root(Root::Variable(result.id));
            self.watched.insert(Root::Variable(result.id));
        }
        self.push(Probe::Output);
        for root in roots {
            self.probe_root(root);
        }
        if self.api.changes_files {
            self.push(Probe::Files);
        }
        if !self.api.stubs.is_empty() {
            self.push(Probe::StubCallCount);
            self.push(Probe::StubCalls);
        }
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
        let mut found = Found::default();
        self.collect(Place { root, path: Vec::new() }, located, &mut found);
        while let Some((place, located, pointers)) = found.behind_pointers.pop_front() {
            found.pointers_followed = pointers;
            self.collect(place, located, &mut found);
        }
        for place in found.places {
            self.push(Probe::Place(place));
        }
    }

    fn is_stream(&self, id: VariableId) -> bool {
        matches!(self.variables.first_value(id), Some(Value::Stream(..)))
    }

    /// Lists the numbers, pointers and arrays of bytes within a place.
    fn collect(&self, place: Place, located: Located, found: &mut Found) {
        let types = &self.api.types;
        if found.places.len() >= MOST_PER_ROOT {
            return;
        }
        if let Some((element, count)) = located.elements(self.api) {
            if types.is_byte(element) && count.is_some_and(|count| count > 0) {
                return found.places.push(place);
            }
            for index in 0..count.unwrap_or(0).min(MOST_ELEMENTS) {
                self.collect_within(&place, located, Access::Index(index), found);
            }
        } else if types.scalar(located.of).is_some() {
            found.places.push(place);
        } else if let Some(target) = types.target(located.of) {
            let may_follow = match self.depth {
                Depth::Shallow => place.path.is_empty(),
                Depth::Deep => found.pointers_followed < 2,
            };
            if may_follow && !types.is_byte_or_void(target) && types.size(target) > 0 {
                let behind = place.then(Access::Follow(target));
                let located = Located::of_type(target, located.slot);
                found.behind_pointers.push_back((behind, located, found.pointers_followed + 1));
            }
            found.places.push(place);
        } else {
            for index in self.members_to_check(located.of) {
                self.collect_within(&place, located, Access::Member(index), found);
            }
        }
    }

    fn collect_within(&self, place: &Place, outer: Located, access: Access, found: &mut Found) {
        if let Some((inner, _)) = outer.enter(access, self.api) {
            self.collect(place.then(access), inner, found);
        }
    }

    fn members_to_check(&self, record: TypeId) -> Vec<usize> {
        let types = &self.api.types;
        let identity = types.identity(record);
        let is_handle = self.api.handles.contains(&identity);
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

        let hides_inner_state =
            is_handle && self.depth == Depth::Shallow && !self.api.is_small(record);
        let is_checked = |&index: &usize| {
            let member = &members[index];
            let is_hidden = self.api.usages[member.id].is_private
                && ((is_handle && !self.sees_handles)
                    || (hides_inner_state && types.scalar(member.of).is_none()));
            !is_hidden && (!member.overlaps || in_use == Some(index))
        };
        (0..members.len()).filter(is_checked).collect()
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
