//! Refuses a length that is greater than its buffer. A model often miscounts the bytes of a literal,
//! and the library must not be blamed for the crash that follows.

use super::memory::Memory;
use super::reader::Read;
use crate::model::api::{Api, Length, Slot};
use crate::model::calls::{Place, Step, Value};

pub fn require_fitting_lengths(memory: &Memory, api: &Api, step: &Step) -> Read<()> {
    let (place, members) = match step {
        Step::Call(call) => {
            let parameters = &api.functions[call.function].signature.parameters;
            let arguments: Vec<_> = call.arguments.iter().enumerate().collect();
            return require_among(memory, api, parameters, &arguments);
        }
        Step::Make(variable, Value::Record(members)) => (&Place::of_variable(variable.id), members),
        Step::Set(place, Value::Record(members)) => (place, members),
        _ => return Ok(()),
    };
    let members: Vec<_> = members.iter().map(|(index, value)| (*index, value)).collect();
    require_among(memory, api, api.types.members(memory.locate(place)?.of), &members)
}

/// `values` are the arguments of a call or the members of a struct, each after its index.
fn require_among(
    memory: &Memory,
    api: &Api,
    slots: &[Slot],
    values: &[(usize, &Value)],
) -> Read<()> {
    let number_at = |wanted: usize| match values.iter().find(|(index, _)| *index == wanted)? {
        (_, Value::Number(number, _)) => Some(number.number().int()),
        _ => None,
    };
    for &(index, value) in values {
        let (Some(slot), Value::Address(place)) = (slots.get(index), value) else { continue };
        let length = match &api.usages[slot.id].length {
            Some(Length::In(sibling)) => number_at(*sibling),
            Some(Length::Fixed(count)) => i128::try_from(*count).ok(),
            Some(Length::Product(siblings)) => siblings
                .iter()
                .try_fold(1i128, |product, &each| Some(product.saturating_mul(number_at(each)?))),
            _ => None,
        };
        let element = api.types.target(slot.of).map_or(1, |target| api.types.size(target).max(1));
        if let (Some(length), Some(room)) = (length, memory.room_from(place))
            && length > (room / element) as i128
        {
            let (name, count) = (&slot.name, room / element);
            return Err(format!(
                "{name} points to {count} elements, but its length is given as {length}"
            )
            .into());
        }
    }
    Ok(())
}
