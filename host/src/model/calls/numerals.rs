//! Chooses how a test writes an integer: by the library's name for it, as a character, in
//! hexadecimal or in decimal.

use super::named::Value;
use super::variables::Located;
use crate::model::api::{Api, Constant, SlotId};

/// From here on, a number without a zero at its end is more likely a pattern of bits than a count.
const LEAST_LARGE: i128 = 1 << 24;

/// `unit` is the source whose private names the test may use.
pub fn spell(api: &Api, unit: Option<usize>, integer: i128, located: Located) -> Value {
    let types = &api.types;
    let usage = &api.usages[located.slot];
    if types.scopes[types.identity(located.of)].is_seen_from(unit)
        && let Some((name, _)) = types.enumerators(located.of).iter().find(|each| each.1 == integer)
    {
        return Value::Constants(vec![name.clone()]);
    }

    let constants = usage.constants.iter().map(|&id| &api.constants[id]);
    let constants: Vec<_> = constants.filter(|each| each.scope.is_seen_from(unit)).collect();
    // A size that is zero is just that, whichever code happens to have the same value.
    if integer == 0 && (usage.is_size || usage.is_length) {
        return Value::integer(0);
    }
    let known = constants.iter().copied().find(|each| each.value == integer);
    if let Some(constant) = known.or_else(|| error_code(api, unit, integer, located.slot)) {
        return Value::Constants(vec![constant.name.clone()]);
    }
    let mut left = integer;
    let mut names = Vec::new();
    for constant in constants.iter().filter(|each| usage.flags.contains(&each.value)) {
        if constant.value > 0 && left & constant.value == constant.value {
            left &= !constant.value;
            names.push(constant.name.clone());
        }
    }
    let is_bit_pattern = !usage.flags.is_empty()
        || usage.is_bit_pattern
        || types.is_volatile(located.of)
        || (integer >= LEAST_LARGE && integer % 10 != 0);
    match u8::try_from(integer) {
        _ if left == 0 && !names.is_empty() => Value::Constants(names),
        Ok(byte @ b' '..=b'~') if types.is_char(located.of) => Value::Character(byte.into()),
        _ if is_bit_pattern && (10..=i128::from(u64::MAX)).contains(&integer) => {
            Value::Bits(format!("{integer:#x}"))
        }
        _ => Value::integer(integer),
    }
}

/// The name of a negative result that came from far away, such as through a callback or a member.
/// The code does not show which name is meant, but one that says "error" will be.
fn error_code(api: &Api, unit: Option<usize>, integer: i128, slot: SlotId) -> Option<&Constant> {
    const ERROR_WORDS: [&str; 6] = ["E", "ERR", "ERROR", "FAIL", "FAILED", "FAILURE"];
    let is_result = || {
        api.functions.iter().any(|function| function.result_slot == slot)
            || api.stubs.iter().any(|stub| stub.result_slot == slot)
    };
    let says_error = |constant: &&Constant| {
        constant
            .name
            .split('_')
            .any(|word| ERROR_WORDS.contains(&word.to_ascii_uppercase().as_str()))
    };
    // A function that returns no code by its name may well return a plain negative number.
    let returns_codes = || {
        let mut named = api.usages[slot].constants.iter().map(|&id| &api.constants[id]);
        named.any(|constant| constant.value < 0 || says_error(&constant))
            || api.stubs.iter().any(|stub| stub.result_slot == slot)
            || api
                .functions
                .iter()
                .any(|each| each.result_slot == slot && !each.stubs_called.is_empty())
    };
    if integer >= 0 || !is_result() || !returns_codes() {
        return None;
    }
    let same_value =
        api.constants.iter().filter(|each| each.value == integer && each.scope.is_seen_from(unit));
    let mut codes = same_value.filter(says_error);
    codes.next().filter(|_| codes.next().is_none())
}
