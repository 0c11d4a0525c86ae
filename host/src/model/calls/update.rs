//! Changes a stored test as little as a change to the library demands.

use std::collections::{BTreeMap, BTreeSet};

use super::identifiers::{each_variable, free_name, variables_of};
use super::named::{Step, Value};

/// The steps of `stored` with the checks of `observed`, which makes the same calls. Returns `None`
/// if it does not.
///
/// `observed` is written from today's code, so it may spell a number or name a variable otherwise.
/// That must not show in the suite.
pub fn with_checks_of(stored: &[Step], observed: &[Step]) -> Option<Vec<Step>> {
    let mut taken: BTreeSet<_> = stored.iter().flat_map(variables_of).collect();
    let mut inputs = stored.iter().filter(|step| !matches!(step, Step::Check { .. })).cloned();
    let mut stored_names = BTreeMap::<String, String>::new();
    let mut steps = Vec::new();
    for seen in observed {
        if let Step::Check { .. } = seen {
            let mut check = seen.clone();
            each_variable(&mut check, &mut |name| {
                if let Some(stored) = stored_names.get(name) {
                    name.clone_from(stored);
                }
            });
            steps.push(check);
            continue;
        }
        let mut step = inputs.next()?;
        match (&mut step, seen) {
            (Step::Make { name, .. }, Step::Make { name: new, .. }) => {
                stored_names.insert(new.clone(), name.clone());
            }
            // Whether a call returns, and whether its result is looked at, are expectations.
            (Step::Call { result, stops, .. }, Step::Call { result: seen, stops: now, .. }) => {
                *stops = *now;
                let earlier = std::mem::replace(result, seen.clone());
                if let Some(result) = result {
                    let name = match earlier {
                        Some(earlier) => earlier.name,
                        None => free_name(&result.name, |name| taken.contains(name)),
                    };
                    taken.insert(name.clone());
                    stored_names.insert(std::mem::replace(&mut result.name, name.clone()), name);
                }
            }
            _ => {}
        }
        steps.push(step);
    }
    inputs.next().is_none().then_some(steps)
}

/// Gives a function its new name wherever the steps call it or pass it. Returns whether they do.
pub fn rename_function(steps: &mut [Step], old: &str, new: &str) -> bool {
    let mut is_used = false;
    let mut rename = |name: &mut String| {
        if name == old {
            *name = new.into();
            is_used = true;
        }
    };
    for step in steps {
        let values = match step {
            Step::Call { function, arguments, .. } => {
                rename(function);
                arguments
            }
            Step::Make { value, .. } => value.as_mut_slice(),
            Step::Set { value, .. } | Step::StubReturns { value, .. } => {
                std::slice::from_mut(value)
            }
            _ => &mut [],
        };
        for value in values {
            each_function(value, &mut rename);
        }
    }
    is_used
}

fn each_function(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Function(name) => visit(name),
        Value::Cast(_, inner) => each_function(inner, visit),
        Value::Members(members) => {
            members.iter_mut().for_each(|(_, each)| each_function(each, visit))
        }
        Value::Elements(elements) => {
            elements.iter_mut().for_each(|each| each_function(each, visit))
        }
        _ => {}
    }
}

#[test]
fn new_checks_use_the_stored_names_and_leave_the_inputs_as_they_are_written() {
    let steps = |json| serde_json::from_str::<Vec<Step>>(json).unwrap();
    let stored = steps(
        r#"[{"make": {"name": "size", "type": "int", "value": {"bits": "0x10"}}},
            {"call": {"function": "reset"}},
            {"call": {"function": "grow", "arguments": [{"address_of": ["size"]}],
                      "result": {"name": "result", "type": "int"}}},
            {"check": {"that": ["result"], "is": 0}}]"#,
    );
    let observed = steps(
        r#"[{"make": {"name": "size_2", "type": "int", "value": 16}},
            {"call": {"function": "reset", "result": {"name": "result", "type": "int"}}},
            {"check": {"that": ["result"], "is": 1}},
            {"call": {"function": "grow", "arguments": [{"address_of": ["size_2"]}],
                      "result": {"name": "result_2", "type": "int"}}},
            {"check": {"that": ["result_2"], "is": 2}},
            {"check": {"that": ["size_2"], "is": 32}}]"#,
    );
    assert_eq!(
        super::render::text(&with_checks_of(&stored, &observed).unwrap()),
        "int size = 0x10;\nCHECK_INT(reset(), 1);\nCHECK_INT(grow(&size), 2);\nCHECK_INT(size, 32);\n"
    );
    assert_eq!(with_checks_of(&stored, &observed[..3]), None);
}
