//! The tests in the output of `cbmc --cover branch --json-ui`.

use serde_json::Value as Json;

use super::imported::{Imported, test_of_values};
use crate::model::value::{Scalar, Value};

pub fn import(json: &[u8]) -> Result<Imported, String> {
    let messages: Vec<Json> = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    let tests = messages
        .iter()
        .find_map(|message| message["tests"].as_array())
        .ok_or("no message has `tests`")?;
    let mut imported = Imported::default();
    for (number, test) in (1..).zip(tests) {
        imported.add(format!("test {number}"), values(test).map(test_of_values));
    }
    Ok(imported)
}

fn values(test: &Json) -> Result<Vec<String>, String> {
    let inputs = test["inputs"].as_array().ok_or("it has no `inputs`")?;
    inputs.iter().map(decimal).collect()
}

/// An input's value as a suite spells it. It is taken from the bits, because CBMC's own text rounds
/// a float and spells a char as a C literal.
fn decimal(input: &Json) -> Result<String, String> {
    let value = &input["value"];
    let binary = value["binary"].as_str().unwrap_or_default();
    let is_unsigned = value["type"]
        .as_str()
        .is_some_and(|name| name.contains("unsigned") || name.contains("_Bool"));
    let not_a_number = || format!("its input {} is not a number", input["id"]);
    let scalar = match (value["name"].as_str(), binary.len()) {
        (Some("float"), 32) => Scalar::Float,
        (Some("float"), 64) => Scalar::Double,
        (Some("integer" | "boolean"), width @ 1..=64) => {
            Scalar::Int { bytes: width.div_ceil(8) as u8, signed: !is_unsigned }
        }
        _ => return Err(not_a_number()),
    };
    let bits = u64::from_str_radix(binary, 2).map_err(|_| not_a_number())?;
    Ok(Value::from_memory(scalar, &bits.to_le_bytes()).decimal())
}
