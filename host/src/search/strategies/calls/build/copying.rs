//! Copies calls from another test, or from elsewhere in the same one, with all that they need.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::builder::Builder;
use crate::model::api::Lifecycle;
use crate::model::calls::{MAX_STEPS, Place, Step, TestCase, VariableId};

struct Copy<'d> {
    donor: &'d TestCase,
    /// Which of the donor's steps are copied.
    is_wanted: Vec<bool>,
    /// For each of the donor's variables so far, its id here. It may be one that was here already.
    new_ids: BTreeMap<VariableId, VariableId>,
}

/// The index of the first step that belongs to the call in step `call`: of the steps since the call
/// before, which make its arguments and script its stubs.
pub fn first_step_of(case: &TestCase, call: usize) -> usize {
    case.steps[..call].iter().rposition(|step| step.call().is_some()).map_or(0, |before| before + 1)
}

impl Builder<'_> {
    /// Inserts the calls among some of a donor's steps. Where one needs a handle, it mostly gets one
    /// that this test has open, and otherwise the donor's with the calls that opened that. Returns
    /// the index of the last step.
    pub fn copy_calls(&mut self, donor: &TestCase, steps: Range<usize>) -> Option<usize> {
        let mut copy = Copy { donor, is_wanted: vec![false; steps.end], new_ids: BTreeMap::new() };
        for index in steps.clone().filter(|&index| donor.steps[index].call().is_some()) {
            self.want_call(&mut copy, index, steps.start);
        }
        let count = copy.is_wanted.iter().filter(|is_wanted| **is_wanted).count();
        if count == 0 || self.case.steps.len() + count > MAX_STEPS {
            return None;
        }
        for (step, _) in
            donor.steps.iter().zip(&copy.is_wanted).filter(|(_, is_wanted)| **is_wanted)
        {
            let mut step = Step::clone(step);
            step.renumber(|id| copy.new_ids[&id]);
            self.insert(step);
        }
        Some(self.at - 1)
    }

    /// A variable that is declared from step `own_from` on is copied in any case.
    fn want_call(&mut self, copy: &mut Copy, call: usize, own_from: usize) {
        let steps = &copy.donor.steps;
        let scripts = (first_step_of(copy.donor, call)..call)
            .filter(|&index| steps[index].declared().is_none());
        self.want_step(copy, call, own_from);
        for index in scripts {
            self.want_step(copy, index, own_from);
        }
    }

    fn want_step(&mut self, copy: &mut Copy, index: usize, own_from: usize) {
        if std::mem::replace(&mut copy.is_wanted[index], true) {
            return;
        }
        let step = Arc::clone(&copy.donor.steps[index]);
        if let Some(variable) = step.declared() {
            copy.new_ids.entry(variable.id).or_insert_with(|| self.new_id());
        }
        let mut used = Vec::new();
        step.each_use(|id| used.push(id));
        for id in used {
            if !copy.new_ids.contains_key(&id) {
                self.want_variable(copy, id, index, own_from);
            }
        }
    }

    /// `user` is the step that needs the variable.
    fn want_variable(&mut self, copy: &mut Copy, id: VariableId, user: usize, own_from: usize) {
        let donor = copy.donor;
        let Some(declaration) = donor.declaration(id) else { return };
        let lifecycle_in = |index: usize| {
            let call = donor.steps[index].call()?;
            let mut passed =
                self.api.functions[call.function].signature.parameters.iter().zip(&call.arguments);
            let (slot, _) = passed.find(|(_, argument)| {
                argument.place().and_then(Place::whole_variable) == Some(id)
            })?;
            let is_written_pointer = self
                .api
                .types
                .target(slot.of)
                .is_some_and(|target| self.api.types.target(target).is_some());
            Some(if is_written_pointer {
                Lifecycle::Opens
            } else {
                self.api.usages[slot.id].lifecycle
            })
        };
        let opener =
            (declaration..user).rfind(|&index| lifecycle_in(index) == Some(Lifecycle::Opens));
        let preparer = (declaration..opener.unwrap_or(user))
            .rfind(|&index| lifecycle_in(index) == Some(Lifecycle::Prepares));
        let is_opened_here =
            matches!(lifecycle_in(user), Some(Lifecycle::Opens | Lifecycle::Prepares));

        let is_own = is_opened_here || opener.unwrap_or(declaration) >= own_from;
        if !is_own && let Some(own) = self.stand_in(copy, declaration) {
            copy.new_ids.insert(id, own);
            return;
        }
        match donor.steps[declaration].call() {
            Some(_) => self.want_call(copy, declaration, own_from),
            None => self.want_step(copy, declaration, own_from),
        }
        for index in preparer.into_iter().chain(opener.filter(|_| !is_opened_here)) {
            self.want_call(copy, index, own_from);
        }
    }

    /// A handle of this test that can take the place of the one that a donor's step declares.
    fn stand_in(&mut self, copy: &Copy, declaration: usize) -> Option<VariableId> {
        let types = &self.api.types;
        let theirs = copy.donor.steps[declaration].declared()?;
        let is_handle = self.api.handles.contains(&types.identity(theirs.of))
            || self.api.handle_of(theirs.of).is_some();
        if !is_handle || theirs.count.is_some() {
            return None;
        }
        let variables = self.earlier().iter().filter_map(|step| step.declared());
        let fitting = variables.filter(|own| {
            own.count.is_none() && types.are_alike(own.of, theirs.of) && self.is_usable(own)
        });
        let ids: Vec<_> = fitting
            .map(|own| own.id)
            .filter(|id| !copy.new_ids.values().any(|taken| taken == id))
            .collect();
        ids.get(self.rng.late(ids.len())).copied().filter(|_| !self.rng.one_in(16))
    }
}
