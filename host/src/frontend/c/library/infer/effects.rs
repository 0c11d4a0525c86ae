//! Which members of records a function reads and writes, and in which order.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::draft::{Action, Draft};
use crate::model::api::{FunctionId, SlotId, TypeId};

/// What a function does to records, together with all that it calls.
#[derive(Clone, Default)]
pub struct Effects {
    /// For each record, whether the first access to it is a write.
    pub starts_by_writing: BTreeMap<TypeId, bool>,
    /// The members that it reads before it has written them.
    pub inputs: BTreeSet<SlotId>,
    pub written: BTreeSet<SlotId>,
    /// The records that it writes whole before it has any use for what they held.
    pub replaced: BTreeSet<TypeId>,
    /// For each member in `inputs`, its record.
    owners: BTreeMap<SlotId, TypeId>,
}

impl Effects {
    fn read(&mut self, record: TypeId, member: SlotId) {
        self.starts_by_writing.entry(record).or_insert(false);
        if !self.written.contains(&member) && !self.replaced.contains(&record) {
            self.inputs.insert(member);
            self.owners.insert(member, record);
        }
    }

    fn replace(&mut self, record: TypeId) {
        if *self.starts_by_writing.entry(record).or_insert(true) {
            self.replaced.insert(record);
        }
    }

    fn append(&mut self, later: &Self) {
        for (&record, &is_write) in &later.starts_by_writing {
            self.starts_by_writing.entry(record).or_insert(is_write);
        }
        for (&member, &record) in &later.owners {
            self.read(record, member);
        }
        self.written.extend(&later.written);
        later.replaced.iter().for_each(|&record| self.replace(record));
    }
}

/// The order is that of the text, whichever branches a run would take.
pub fn effects_of(
    draft: &Draft,
    function: FunctionId,
    known: &mut BTreeMap<FunctionId, Rc<Effects>>,
) -> Rc<Effects> {
    if let Some(effects) = known.get(&function) {
        return Rc::clone(effects);
    }
    // A function that calls itself finds this.
    known.insert(function, Rc::default());
    let mut effects = Effects::default();
    let mut called = BTreeSet::new();
    for &action in &draft.bodies[function].actions {
        match action {
            Action::Read { record, member } => effects.read(record, member),
            Action::Write { record, member } => {
                effects.starts_by_writing.entry(record).or_insert(true);
                effects.written.insert(member);
            }
            Action::WriteWhole { record } => {
                // A function may save one member, such as the user's context, and clear the rest.
                if effects.owners.values().filter(|&&owner| owner == record).count() == 1 {
                    effects.replaced.insert(record);
                }
                effects.replace(record);
            }
            Action::Call(callee) if called.insert(callee) => {
                effects.append(&effects_of(draft, callee, known))
            }
            Action::Call(_) => {}
        }
    }
    let effects = Rc::new(effects);
    known.insert(function, Rc::clone(&effects));
    effects
}
