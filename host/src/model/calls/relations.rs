//! Restores what a stored test does not say: which of its values depend on each other, and which
//! sizes were guesses.
//!
//! A search may start from stored tests. Without this it would, say, raise a length and leave its
//! buffer as it is, and then report the crash as a fault in the library.

use super::case::TestCase;
use super::step::{Step, Value, VariableId};
use crate::model::api::{Length, NO_SLOT, Slot, SlotId, Variadic};

impl TestCase {
    /// Notes that a variable is passed in a slot. The first such slot is what it was made for.
    pub(super) fn note_purpose(&mut self, variable: Option<VariableId>, slot: SlotId) {
        let Some(index) = variable.and_then(|id| self.declaration(id)) else { return };
        let api = self.api.clone();
        let usage = &api.usages[slot];
        if let Step::Make(variable, value) = self.step_mut(index)
            && variable.slot == NO_SLOT
        {
            let is_string = matches!(value, Value::Text(..))
                || (usage.is_string && matches!(value, Value::Array(_)));
            // If the code takes the elements for something wider, the length may count those.
            let is_wider = |&cast: &_| api.types.size(cast) > api.types.size(variable.of);
            let is_size_unsure = match usage.length {
                Some(_) => !usage.has_stated_type && usage.casts.iter().any(is_wider),
                // An argument beyond a variadic function's named ones has no slot to tell of it.
                None => usage.is_written_through || !is_string || slot == NO_SLOT,
            };
            variable.slot = slot;
            variable.is_guessed = variable.count.is_some() && is_size_unsure;
        }
    }

    /// A stored length is a plain number. This ties it to its array again, or else freezes it.
    /// `values` are the arguments of a call or the members of a record, each after its index.
    pub(super) fn tie_lengths(&mut self, slots: &[Slot], mut values: Vec<(usize, &mut Value)>) {
        let api = self.api.clone();
        let usages = || slots.iter().map(|slot| &api.usages[slot.id]);
        for at in 0..values.len() {
            let (index, ref pointer) = values[at];
            let Some(length @ (Length::In(_) | Length::Product(_))) =
                &api.usages[slots[index].id].length
            else {
                continue;
            };
            if matches!(pointer, Value::Null(_)) {
                continue;
            }
            let array = pointer.variable();
            // Another size beside the one that was paired may be the one that counts.
            if usages().any(|usage| usage.is_size && !usage.is_length)
                && let Some(step) = array.and_then(|id| self.declaration(id))
                && let Step::Make(variable, _) = self.step_mut(step)
            {
                variable.is_guessed = true;
            }
            let is_flexible = api
                .types
                .elements(slots[index].of)
                .is_some_and(|(_, count)| count.unwrap_or(0) == 0);
            let own_count = pointer.element_count() as i128;
            // A number can follow only one array, and only if it is all of that array's length.
            let can_follow = matches!(length, Length::In(_))
                && usages().filter(|usage| usage.length.as_ref() == Some(length)).count() == 1;
            if !is_flexible {
                freeze(values[at].1);
            }

            for (_, value) in
                values.iter_mut().filter(|(index, _)| length.siblings().contains(index))
            {
                let Value::Number(number, slot) = **value else { continue };
                let number = number.number().int();
                **value = match array {
                    Some(of) if can_follow && self.variables().length(of, 0, slot) == number => {
                        Value::Length { of, skipped: 0, slot }
                    }
                    None if is_flexible && own_count == number => Value::FlexibleLength,
                    _ => Value::Fixed(number),
                };
            }
        }
    }
}

/// Freezes the argument that tells a variadic function which others it has.
pub(super) fn freeze_variadic_shape(variadic: Option<&Variadic>, arguments: &mut [Value]) {
    let deciding = match variadic {
        Some(Variadic::Format { format, .. }) => arguments.get_mut(*format),
        Some(Variadic::Repeated { count: Some(count), .. }) => arguments.get_mut(*count),
        Some(Variadic::Repeated { count: None, .. }) => arguments.last_mut(),
        None => None,
    };
    let Some(value) = deciding else { return };
    if let Value::Number(number, _) = *value
        && !number.scalar.is_real()
    {
        *value = Value::Fixed(number.number().int());
    }
    freeze(value);
}

/// Keeps the search from editing a literal.
fn freeze(value: &mut Value) {
    if let Value::Text(text, _) = value {
        *value = Value::Format(std::mem::take(text));
    }
}
