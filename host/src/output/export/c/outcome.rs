//! Names a test in C for what it calls, and for one thing that it expects of that call.

use crate::model::calls::named::{Expected, Part, Probe, Step, Value};
use crate::model::calls::render::{expression, place};
use crate::model::document::words;
use crate::model::suite::{Exit, Expectation};
use crate::output::export::naming::{in_words, test_name};
use crate::sys::text::c_literal;

pub fn name_of_program_test(expect: &Expectation) -> String {
    let outcome = match (&expect.stdout, expect.exit) {
        (Some(stdout), _) if !stdout.is_empty() => {
            format!("prints_{}", in_words(&c_literal(&stdout.0)))
        }
        _ if expect.any_status => "exits".into(),
        (_, Exit::Abort) => "aborts".into(),
        (_, Exit::Status(status)) => format!("exits_with_{status}"),
    };
    test_name("program", Some(outcome))
}

/// Names a test after its last call, and after one check that follows it: that of the output if
/// there is one, and otherwise the first.
pub fn name_of_library_test(steps: &[Step]) -> String {
    let mut subject = "library";
    let mut result = None;
    let mut checks = Vec::new();
    for step in steps {
        match step {
            Step::Call { function, result: variable, .. } => {
                subject = function;
                result = variable.as_ref().map(|variable| variable.name.as_str());
                checks.clear();
            }
            Step::Check { that, is } if *is != Expected::Anything => checks.push((that, is)),
            _ => {}
        }
    }
    let check = checks.iter().find(|(that, _)| **that == Probe::Output).or(checks.first());

    let mut name = test_name(subject, check.map(|(that, is)| outcome(that, is, result)));
    if steps.iter().any(|step| matches!(step, Step::FailAllocation(_))) {
        name += "_without_memory";
    }
    name
}

/// What a check expects, as the end of a test's name. `result` holds what the last call returned.
fn outcome(that: &Probe, is: &Expected, result: Option<&str>) -> String {
    let expected = match is {
        Expected::Equal(value) | Expected::Unsigned(value) | Expected::Pointer(value) => {
            Some(value)
        }
        _ => None,
    };
    let value = match expected {
        Some(Value::Bytes(bytes)) => in_words(&c_literal(&bytes.0)),
        Some(value) => in_words(&expression(value)),
        None => String::new(),
    };
    let parts = match that {
        Probe::Output => return format!("prints_{value}"),
        Probe::Stream(_) => return format!("writes_{value}"),
        Probe::ExitStatus => return format!("exits_with_{value}"),
        Probe::AllocatedBlocks => return format!("leaves_{value}_blocks"),
        Probe::StubCalls => {
            let first_stub = match expected {
                Some(Value::Text(log) | Value::Bytes(log)) => words(&log.0).next(),
                _ => None,
            };
            return format!("calls_{}", first_stub.unwrap_or("no_stub"));
        }
        Probe::Place(parts) => parts,
        _ => return "x".into(),
    };

    let is_result =
        matches!(parts.first(), Some(Part::Name(root)) if Some(root.as_str()) == result);
    let target = in_words(&place(parts));
    match is {
        Expected::Negative if is_result => "returns_a_negative_number".into(),
        Expected::Positive if is_result => "returns_a_positive_number".into(),
        Expected::Negative => format!("sets_{target}_negative"),
        Expected::Positive => format!("sets_{target}_positive"),
        _ if !is_result => format!("sets_{target}"),
        Expected::NotNull => "returns_an_object".into(),
        Expected::Equal(Value::Null) => "returns_null".into(),
        Expected::Equal(Value::Text(_)) if value.is_empty() => "returns_a_string".into(),
        _ => format!("returns_{value}"),
    }
}
