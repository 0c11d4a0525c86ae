//! The names that the steps of a test use, apart from those in its literals.

use std::collections::BTreeSet;

use super::named::{Expected, Part, Probe, Step, Value};
use crate::model::document::words;

/// The first of `wanted`, `wanted_2`, `wanted_3` and so on that is not taken.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    for number in 2.. {
        if !is_taken(&name) {
            break;
        }
        name = format!("{wanted}_{number}");
    }
    name
}

/// Every identifier in the steps.
pub fn used_by(steps: &[Step]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for step in steps {
        each_in_step(&mut step.clone(), &mut |code| {
            found.extend(words(code.as_bytes()).map(String::from));
        });
    }
    found
}

/// The steps with `prefix` before each use of one of `names`.
pub fn with_prefix(steps: &[Step], names: &BTreeSet<&str>, prefix: &str) -> Vec<Step> {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut steps = steps.to_vec();
    for step in &mut steps {
        each_in_step(step, &mut |code| {
            let mut changed = String::new();
            for piece in code.split_inclusive(|letter| !is_in_word(letter)) {
                if names.contains(piece.trim_end_matches(|letter| !is_in_word(letter))) {
                    changed += prefix;
                }
                changed += piece;
            }
            *code = changed;
        });
    }
    steps
}

/// The variables that a test makes and never reads, of which a compiler would warn. That happens
/// where a check was dropped because its value varies.
pub fn unread_variables(steps: &[Step]) -> Vec<&str> {
    let mut made = Vec::new();
    let mut read = BTreeSet::new();
    let mut note = |code: &mut String| {
        read.insert(code.clone());
    };
    for step in steps {
        match step {
            Step::Make { name, value, .. } => {
                made.push(name.as_str());
                if let Some(value) = value {
                    each_in_value(&mut value.clone(), &mut note);
                }
            }
            Step::Call { arguments, result, stops, .. } => {
                made.extend(result.iter().filter(|_| !stops).map(|result| result.name.as_str()));
                each_in_value(&mut Value::Elements(arguments.clone()), &mut note);
            }
            Step::Set { value, .. } => each_in_value(&mut value.clone(), &mut note),
            Step::Check { is: Expected::Anything, .. } => {}
            _ => each_in_step(&mut step.clone(), &mut note),
        }
    }
    made.retain(|name| !read.contains(*name));
    made
}

/// The variables and globals that a step declares or uses.
pub fn variables_of(step: &Step) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    each_variable(&mut step.clone(), &mut |name| {
        found.insert(name.clone());
    });
    found
}

/// Calls `visit` on each name of a variable or a global in a step. A member's name is none.
pub fn each_variable(step: &mut Step, visit: &mut impl FnMut(&mut String)) {
    let values = match step {
        Step::Make { name, value, .. } => {
            visit(name);
            value.as_mut_slice()
        }
        Step::Call { arguments, result, .. } => {
            if let Some(result) = result {
                visit(&mut result.name);
            }
            arguments
        }
        Step::Set { place, value } => {
            visit_root(place, visit);
            std::slice::from_mut(value)
        }
        Step::StubReturns { value, .. }
        | Step::StubWrites { value, .. }
        | Step::StubFails { returns: value, .. } => std::slice::from_mut(value),
        Step::Check { that, is } => {
            match that {
                Probe::Place(place) => visit_root(place, visit),
                Probe::Stream(name) => visit(name),
                _ => {}
            }
            match is {
                Expected::Pointer(value) => std::slice::from_mut(value),
                _ => &mut [],
            }
        }
        _ => &mut [],
    };
    for value in values {
        each_variable_in(value, visit);
    }
}

fn each_variable_in(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Members(members) => {
            members.iter_mut().for_each(|(_, each)| each_variable_in(each, visit))
        }
        Value::Elements(elements) => {
            elements.iter_mut().for_each(|each| each_variable_in(each, visit))
        }
        Value::Cast(_, inner) => each_variable_in(inner, visit),
        Value::AddressOf(place) | Value::ValueOf(place) => visit_root(place, visit),
        Value::Object(name) | Value::HeapCopyOf(name) => visit(name),
        _ => {}
    }
}

fn visit_root(place: &mut [Part], visit: &mut impl FnMut(&mut String)) {
    if let Some(Part::Name(root)) = place.first_mut() {
        visit(root);
    }
}

/// Calls `visit` on each piece of C in a step: a name, a type, or the expression of a register. A
/// stub's name is none, since a test gives that as a string.
fn each_in_step(step: &mut Step, visit: &mut impl FnMut(&mut String)) {
    match step {
        Step::Make { name, of, value, .. } => {
            visit(name);
            visit(of);
            if let Some(value) = value {
                each_in_value(value, visit);
            }
        }
        Step::Set { place, value } => {
            each_in_place(place, visit);
            each_in_value(value, visit);
        }
        Step::Call { function, arguments, result, .. } => {
            visit(function);
            for argument in arguments {
                each_in_value(argument, visit);
            }
            if let Some(result) = result {
                visit(&mut result.name);
                visit(&mut result.of);
            }
        }
        Step::StubReturns { value, .. }
        | Step::StubWrites { value, .. }
        | Step::StubFails { returns: value, .. } => each_in_value(value, visit),
        Step::Check { that, is } => {
            match that {
                Probe::Place(place) => each_in_place(place, visit),
                Probe::Stream(name) => visit(name),
                _ => {}
            }
            if let Expected::Pointer(value) | Expected::Unsigned(value) | Expected::Equal(value) =
                is
            {
                each_in_value(value, visit);
            }
        }
        Step::FailAllocation(_)
        | Step::OverwriteStorage { .. }
        | Step::StopAfterStubCalls(_)
        | Step::GiveStdin(_) => {}
    }
}

fn each_in_value(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Constants(names) => names.iter_mut().for_each(visit),
        Value::Members(members) => {
            for (name, member) in members {
                visit(name);
                each_in_value(member, visit);
            }
        }
        Value::Elements(elements) => {
            for element in elements {
                each_in_value(element, visit);
            }
        }
        Value::AddressOf(place) | Value::ValueOf(place) => each_in_place(place, visit),
        Value::Object(name) | Value::Function(name) | Value::HeapCopyOf(name) => visit(name),
        Value::Cast(to, inner) => {
            visit(to);
            each_in_value(inner, visit);
        }
        _ => {}
    }
}

fn each_in_place(place: &mut [Part], visit: &mut impl FnMut(&mut String)) {
    for part in place {
        if let Part::Name(code) | Part::Follow { r#as: code } = part {
            visit(code);
        }
    }
}

#[test]
fn only_the_library_s_own_uses_of_a_name_are_changed() {
    let steps: Vec<Step> = serde_json::from_str(
        r#"[{"call": {"function": "open_stream", "arguments": [
                {"stream": ["working", "open_stream"]}, {"value_of": ["exit_status"]},
                {"cast": ["struct exit_status *", {"function": "open_streams"}]}]}},
            {"check": {"that": "exit_status", "is": 3}}]"#,
    )
    .unwrap();
    let changed = with_prefix(&steps, &["exit_status", "open_stream"].into(), "own_");
    assert_eq!(
        super::render::text(&changed),
        "own_open_stream(open_stream(\"open_stream\", 11), own_exit_status, \
         (struct own_exit_status *)open_streams);\nCHECK_INT(exit_status(), 3);\n"
    );
}
