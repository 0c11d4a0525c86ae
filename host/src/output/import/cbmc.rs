//! The tests in the output of `cbmc --cover branch --json-ui`.

use serde_json::Value as Json;

use super::imported::{Imported, test_of_values};
use crate::model::value::{Scalar, Value};
use crate::sys::text::visible;

const ADVICE: &str = "Make it with `cbmc --cover branch --json-ui`, and --show-test-suite if your \
                      CBMC has it";

/// Whether this is CBMC's output in any of its forms, which are JSON, XML and plain text. Each
/// names the program near its start.
pub fn is_output(bytes: &[u8]) -> bool {
    const FIRST_BYTES: usize = 400;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(FIRST_BYTES)]);
    ["\"program\": \"CBMC ", "<program>CBMC ", "CBMC version "]
        .iter()
        .any(|mark| start.contains(mark))
}

/// An error names the cause and the remedy.
pub fn import(json: &[u8]) -> Result<Imported, String> {
    let messages: Vec<Json> = serde_json::from_slice(json).map_err(|error| {
        if error.is_eof() {
            "it is cut off, as it is when CBMC is stopped early. Let CBMC finish".to_owned()
        } else {
            format!("it is not a JSON list ({error}). {ADVICE}")
        }
    })?;
    let Some(tests) = messages.iter().find_map(|message| message["tests"].as_array()) else {
        return Err(match messages.iter().find(|message| message["messageType"] == "ERROR") {
            Some(error) => {
                format!("CBMC failed with {}", visible(error["messageText"].to_string()))
            }
            None => format!("no message has `tests`. {ADVICE}"),
        });
    };
    // Such tests would all run alike, and the figure would say nothing about CBMC.
    let has_no_input = |test| marked_inputs(test).is_some_and(<[Json]>::is_empty);
    if !tests.is_empty() && tests.iter().all(has_no_input) {
        return Err("its tests list no inputs. Mark each nondet value with __CPROVER_input".into());
    }

    let mut imported = Imported::default();
    for (number, test) in (1..).zip(tests) {
        let inputs = marked_inputs(test).ok_or("it has no `inputs`".to_owned());
        let values = inputs.and_then(|inputs| inputs.iter().map(decimal).collect());
        imported.add(format!("test {number}"), values.map(test_of_values));
    }
    if tests.iter().any(|test| is_argc(&test["inputs"][0])) {
        imported
            .notes
            .push("its tests run without arguments, of which CBMC gives only argc".into());
    }
    Ok(imported)
}

/// The inputs that the program has marked. If `main` has parameters, CBMC lists `argc` before them.
fn marked_inputs(test: &Json) -> Option<&[Json]> {
    match test["inputs"].as_array()?.as_slice() {
        [first, rest @ ..] if is_argc(first) => Some(rest),
        all => Some(all),
    }
}

fn is_argc(input: &Json) -> bool {
    input["id"] == "argc"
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
