//! What covhound has inferred about a library, in words for its user to check.

use std::collections::BTreeSet;

use super::constraints::{Constraint, Constraints};
use super::library::{Api, Function};
use super::stubs::{Stub, StubEffect};
use super::types::Slot;
use super::usage::{Length, Lifecycle, SlotId};

impl Api {
    /// The rules that crashes have taught, and then what the source showed about the public
    /// functions and the stubs.
    pub fn inferences(&self, constraints: &Constraints) -> Vec<String> {
        let taught = constraints.iter().map(|(slot, rule)| self.describe_rule(slot, rule));
        let mut read = BTreeSet::new();
        for function in self.functions.iter().filter(|each| each.is_public && each.is_target) {
            read.extend(self.describe_lengths(&function.signature.parameters));
            read.extend(self.describe_lifecycle(function));
        }
        read.extend(self.stubs.iter().filter_map(describe_stub));
        taught.chain(read).collect()
    }

    fn describe_rule(&self, slot: SlotId, constraint: Constraint) -> String {
        let key = &self.usages[slot].key;
        let rule = match constraint {
            Constraint::NeverNull => format!("{key} is never null"),
            Constraint::LengthIn { slot, .. } => {
                format!("{} is the length of {key}", self.usages[slot].key)
            }
            Constraint::AtMost(most) => format!("{key} is an index from 0 to {most}"),
        };
        format!("{rule}, as a crash showed")
    }

    fn describe_lengths(&self, parameters: &[Slot]) -> Vec<String> {
        let key = |sibling: usize| &self.usages[parameters[sibling].id].key;
        let describe = |pointer: &Slot| {
            let usage = &self.usages[pointer.id];
            match *usage.length.as_ref()? {
                Length::In(sibling) | Length::Behind(sibling) => {
                    Some(format!("{} is the length of {}", key(sibling), usage.key))
                }
                Length::UpTo(sibling) => {
                    Some(format!("{} is the end of {}", key(sibling), usage.key))
                }
                Length::Fixed(_) | Length::Product(_) => None,
            }
        };
        parameters.iter().filter_map(describe).collect()
    }

    fn describe_lifecycle(&self, function: &Function) -> Vec<String> {
        let describe = |slot: &Slot| {
            let usage = &self.usages[slot.id];
            let action = match usage.lifecycle {
                Lifecycle::Opens => "opens",
                Lifecycle::Closes => "closes",
                Lifecycle::Uses | Lifecycle::Prepares => return None,
            };
            Some(format!("{} {action} its {}", function.name, usage.variable_name))
        };
        function.signature.parameters.iter().filter_map(describe).collect()
    }
}

fn describe_stub(stub: &Stub) -> Option<String> {
    let action = match stub.behaviour.effect.as_ref()? {
        StubEffect::Allocates { .. } => "allocates memory",
        StubEffect::Frees { .. } => "frees memory",
        StubEffect::Halts => "reports a failed assertion",
        StubEffect::Stops => "never returns",
        StubEffect::Loads { .. } => "reads from storage",
        StubEffect::Stores { .. } => "writes to storage",
        StubEffect::Erases { .. } => "erases storage",
    };
    Some(format!("the stub {} {action}", stub.name))
}
