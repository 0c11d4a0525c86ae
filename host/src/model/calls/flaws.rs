//! Finds what a person may have broken in the steps of a suite.
//!
//! Steps are written into C files, so each name in them must be just a name, and each number just a
//! number. The names that a library must have are checked when the steps are bound to it.

use super::named::{Expected, Part, Probe, Step, Value};
use crate::sys::text::quoted;

type Checked = Result<(), String>;

pub fn flaw(steps: &[Step]) -> Option<String> {
    let mut numbered = steps.iter().zip(1..);
    numbered.find_map(|(step, number)| Some(format!("step {number}: {}", check(step).err()?)))
}

fn require(holds: bool, text: &str, what: &str) -> Checked {
    if holds { Ok(()) } else { Err(format!("{} is not {what}", quoted(text.as_bytes()))) }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

fn name(text: &str) -> Checked {
    let starts_well = text.starts_with(|first: char| !first.is_numeric());
    require(starts_well && text.chars().all(is_in_name), text, "a name")
}

fn spelling(text: &str) -> Checked {
    let mut depth = 0;
    let is_plain = text.chars().all(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth >= 0
            && (is_in_name(letter)
                || " *()[]".contains(letter)
                || (depth > 0 && ",.".contains(letter)))
    });
    require(is_plain && depth == 0 && !text.is_empty(), text, "a type")
}

fn place(parts: &[Part]) -> Checked {
    for part in parts {
        if let Part::Follow { r#as } = part {
            spelling(r#as)?;
        }
    }
    match parts.first() {
        Some(Part::Name(_)) => Ok(()),
        _ => Err("a place must start with a name".into()),
    }
}

fn value(given: &Value) -> Checked {
    match given {
        Value::Null | Value::Pattern | Value::Integer(_) => Ok(()),
        Value::Text(_) | Value::Bytes(_) | Value::Stream(..) => Ok(()),
        Value::Wide(digits) => require(digits.parse::<i128>().is_ok(), digits, "an integer"),
        Value::Real(digits) => require(digits.parse::<f64>().is_ok(), digits, "a number"),
        Value::Bits(digits) => {
            let hex = digits.strip_prefix("0x").filter(|hex| !hex.starts_with('+'));
            let is_number = hex.is_some_and(|hex| u64::from_str_radix(hex, 16).is_ok());
            require(is_number, digits, "a hexadecimal number such as 0x1f")
        }
        Value::Character(letter) => {
            require((' '..='~').contains(letter), &letter.to_string(), "printable ASCII")
        }
        Value::Constants(names) if names.is_empty() => Err("no constant is named".into()),
        Value::Constants(names) => names.iter().try_for_each(|each| name(each)),
        Value::Complex(parts) => parts.iter().try_for_each(value),
        Value::Elements(elements) => elements.iter().try_for_each(value),
        Value::Members(members) => {
            members.iter().try_for_each(|(member, inner)| name(member).and_then(|()| value(inner)))
        }
        Value::AddressOf(parts) | Value::ValueOf(parts) => place(parts),
        Value::Object(text) | Value::Function(text) | Value::HeapCopyOf(text) => name(text),
        Value::Cast(to, inner) => spelling(to).and_then(|()| value(inner)),
    }
}

fn check(step: &Step) -> Checked {
    match step {
        Step::Make { name: variable, of, value: given, .. } => {
            name(variable)?;
            spelling(of)?;
            given.iter().try_for_each(value)
        }
        Step::Set { place: target, value: given } => place(target).and_then(|()| value(given)),
        Step::Call { function, arguments, result, .. } => {
            name(function)?;
            if let Some(result) = result {
                name(&result.name)?;
                spelling(&result.of)?;
            }
            arguments.iter().try_for_each(value)
        }
        Step::StubReturns { stub, value: given }
        | Step::StubWrites { stub, value: given, .. }
        | Step::StubFails { stub, returns: given, .. } => name(stub).and_then(|()| value(given)),
        Step::FailAllocation(_)
        | Step::OverwriteStorage { .. }
        | Step::StopAfterStubCalls(_)
        | Step::GiveStdin(_) => Ok(()),
        Step::Check { that, is } => {
            match that {
                Probe::Place(parts) => place(parts)?,
                Probe::Stream(variable) => name(variable)?,
                _ => {}
            }
            match is {
                Expected::Pointer(given) | Expected::Unsigned(given) | Expected::Equal(given) => {
                    value(given)
                }
                _ => Ok(()),
            }
        }
    }
}

#[test]
fn text_that_would_become_code_is_a_flaw() {
    let flaw_of = |json: &str| flaw(&[serde_json::from_str(json).unwrap()]);
    let sound = r#"{"make": {"name": "hook", "type": "int (*)(char *, ...)", "value": "null"}}"#;
    assert_eq!(flaw_of(sound), None);
    for (step, cause) in [
        (r#"{"call": {"function": "f(); g"}}"#, "not a name"),
        (r#"{"make": {"name": "1st", "type": "int"}}"#, "not a name"),
        (
            r#"{"call": {"function": "f", "result": {"name": "r", "type": "int a; int"}}}"#,
            "not a type",
        ),
        (r#"{"call": {"function": "f", "arguments": [{"cast": ["int)g(", 1]}]}}"#, "not a type"),
        (r#"{"call": {"function": "f", "arguments": [{"bits": "1f"}]}}"#, "hexadecimal"),
        (r#"{"call": {"function": "f", "arguments": [{"character": "\n"}]}}"#, "printable"),
    ] {
        assert!(flaw_of(step).is_some_and(|flaw| flaw.contains(cause)), "{step}");
    }
}
