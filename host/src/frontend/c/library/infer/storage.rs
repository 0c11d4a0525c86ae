//! Finds the stubs that read and write one device, so that they can act as its storage.
//!
//! `flash_read(address, data, size)` and `flash_write(address, data, size)` belong together because
//! their names differ only in the verb, and because they take as many numbers for an address. A
//! device may also have a stub that erases, and may move single numbers in place of buffers.

use super::names::{self, ERASING, READING, WRITING};
use crate::model::api::{ParameterRole, Stub, StubEffect, Types};

/// How a stub would access a device.
struct Access {
    /// The words of its name, without the verb.
    family: Vec<String>,
    /// The integer parameters that are not a length.
    numbers: Vec<usize>,
    buffer: Option<usize>,
}

/// `role_names` has for each stub the name that says what it does.
pub fn pair_devices(types: &Types, stubs: &mut [Stub], role_names: &[String]) {
    let mut device = 0;
    for reader in 0..stubs.len() {
        let access = |index: usize, verbs| access(types, &stubs[index], &role_names[index], verbs);
        let Some(read) = access(reader, READING) else { continue };
        let reads_buffer = read.buffer.is_some_and(|index| !is_sent(&stubs[reader], index));
        // `get` and `set` of a single number are more often about something else than memory.
        let reads_number = read.buffer.is_none()
            && types.is_integer(stubs[reader].signature.result)
            && names::has_word(&role_names[reader], "read*");
        if read.numbers.is_empty() || !(reads_buffer || reads_number) {
            continue;
        }

        let writing = |index: usize| {
            let mut write = access(index, WRITING).filter(|each| each.family == read.family)?;
            let data = if reads_buffer {
                write.buffer
            } else {
                write.numbers.pop().filter(|_| write.buffer.is_none())
            }?;
            (write.numbers.len() == read.numbers.len())
                .then_some((index, StubEffect::Stores { device, address: write.numbers, data }))
        };
        let erasing = |index: usize| {
            let mut erase = access(index, ERASING).filter(|each| each.buffer.is_none())?;
            let is_kin = erase.family.first() == read.family.first();
            let is_length =
                |&last: &usize| names::is_length(&stubs[index].signature.parameters[last].name);
            let length = erase.numbers.pop_if(|last| is_length(last));
            // Without a length, it takes a block's number, which only an address of two parts has.
            let fits = erase.numbers.len() + usize::from(length.is_none()) == read.numbers.len();
            (is_kin && fits && !erase.numbers.is_empty())
                .then_some((index, StubEffect::Erases { device, address: erase.numbers, length }))
        };
        let Some(writer) = (0..stubs.len()).find_map(writing) else { continue };
        let eraser = (0..stubs.len()).find_map(erasing);

        let loads =
            StubEffect::Loads { device, address: read.numbers.clone(), buffer: read.buffer };
        for (index, effect) in [(reader, loads), writer].into_iter().chain(eraser) {
            // A stub that stores a buffer sends it, even if its prototype leaves out the `const`.
            if let StubEffect::Stores { data, .. } = effect
                && let ParameterRole::Fills(length) = stubs[index].behaviour.parameters[data]
            {
                stubs[index].behaviour.parameters[data] = ParameterRole::Sends(length);
            }
            stubs[index].behaviour.effect = Some(effect);
        }
        device += 1;
    }
}

fn is_sent(stub: &Stub, parameter: usize) -> bool {
    matches!(stub.behaviour.parameters[parameter], ParameterRole::Sends(_))
}

fn access(types: &Types, stub: &Stub, role_name: &str, verbs: &str) -> Option<Access> {
    let (owner, own) = role_name.rsplit_once('.').unwrap_or(("", role_name));
    if stub.behaviour.effect.is_some() || !names::has_word(own, verbs) {
        return None;
    }
    let mut family = names::words_of(owner);
    family.extend(names::words_of(own).into_iter().filter(|word| !names::is_among(word, verbs)));

    let mut buffers =
        stub.behaviour.parameters.iter().enumerate().filter_map(|(index, role)| match role {
            ParameterRole::Sends(length) | ParameterRole::Fills(length) => Some((index, *length)),
            _ => None,
        });
    let buffer = buffers.next();
    let parameters = &stub.signature.parameters;
    // A descriptor is no address: what is written to a serial port or a socket is not read back.
    let is_address = |&index: &usize| {
        let slot = &parameters[index];
        types.is_integer(slot.of)
            && buffer.is_none_or(|(_, length)| length != index)
            && !names::has_word(&slot.name, "fd timeout flags port channel handle pin")
            && !(slot.name.is_empty() && family.is_empty())
    };
    let numbers = (0..parameters.len()).filter(is_address).collect();
    Some(Access { family, numbers, buffer: buffer.map(|(index, _)| index) })
}
