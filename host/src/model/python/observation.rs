//! What became of each step of a test, and what can be checked after it.
//! runtime/python/covhound_runtime/observing.py finds that out.

use serde::Deserialize;

use super::value::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub then: Option<Then>,
    /// The name of the exception that came out of the step.
    pub raises: Option<String>,
    pub checks: Vec<Check>,
}

/// What had to be done with a call's result before there was anything to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    Await,
    /// It was an iterator, and was read to its end.
    List,
    /// It was an iterator that went on for too long.
    ListStart,
    /// It was an asynchronous iterator.
    Collect,
    Enter,
    EnterAsync,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Check {
    pub of: Target,
    /// The way from there to what is compared. Each part is a suffix, such as `.total` or `[0]`, or
    /// the name of a built-in function to apply.
    pub way: Vec<String>,
    pub expected: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Result,
    /// An operand of the call, which that has changed. For a step that leaves a block, it is one of
    /// the call that opened the block.
    Operand(usize),
    Raised,
    Printed,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    Equals(Value),
    Is(Value),
    IsNot(Value),
    Approx(Value),
    IsA(Value),
    /// Output that varies must still be read, or a later check would find it too.
    Anything,
}

impl Observation {
    pub fn opens_block(&self) -> bool {
        matches!(self.then, Some(Then::Enter | Then::EnterAsync)) && self.raises.is_none()
    }

    pub fn checks_of(&self, target: Target) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.of == target)
    }
}

/// What all the runs of one test have in common, and whether that leaves out a check. It is `None`
/// if they differ in more than their checks.
pub fn agreed(runs: &[Vec<Observation>]) -> Option<(Vec<Observation>, bool)> {
    let mut common = runs.first()?.clone();
    let mut has_lost_a_check = false;
    if runs.iter().any(|run| run.len() != common.len()) {
        return None;
    }
    for (index, step) in common.iter_mut().enumerate() {
        let seen = || runs.iter().map(|run| &run[index]);
        if seen().any(|other| (other.then, &other.raises) != (step.then, &step.raises)) {
            return None;
        }
        step.checks.retain(|check| seen().all(|other| other.checks.contains(check)));
        has_lost_a_check |= seen().any(|other| other.checks.len() > step.checks.len());

        let has_printed = |step: &Observation| step.checks_of(Target::Printed).next().is_some();
        if seen().any(has_printed) && !has_printed(step) {
            let expected = Expected::Anything;
            step.checks.push(Check { of: Target::Printed, way: Vec::new(), expected });
        }
        // The type of a result is worth checking only if its value cannot be.
        let is_of_type = |check: &Check| {
            check.of == Target::Result
                && check.way.is_empty()
                && matches!(check.expected, Expected::IsA(_) | Expected::IsNot(_))
        };
        if step.checks_of(Target::Result).any(|check| !is_of_type(check)) {
            step.checks.retain(|check| !is_of_type(check));
        }
    }
    Some((common, has_lost_a_check))
}

#[test]
fn a_value_that_varies_gives_way_to_its_type_and_an_exception_that_varies_to_nothing() {
    let run = |value: &str, raises: &str| -> Vec<Observation> {
        let check = |expected| format!(r#"{{"of":"result","way":[],"expected":{expected}}}"#);
        let checks = [check(format!(r#"{{"equals":{value}}}"#)), check(r#"{"is_a":1}"#.into())];
        serde_json::from_str(&format!(r#"[{{"raises":{raises},"checks":[{}]}}]"#, checks.join(",")))
            .unwrap()
    };
    let expectations = |runs: &[_]| {
        let (steps, varies) = agreed(runs)?;
        Some((Vec::from_iter(steps[0].checks.iter().map(|check| check.expected.clone())), varies))
    };
    let one = Value::Int(1);
    let steady = expectations(&[run("1", "null"), run("1", "null")]);
    assert_eq!(steady, Some((vec![Expected::Equals(one.clone())], false)));
    let varying = expectations(&[run("1", "null"), run("2", "null")]);
    assert_eq!(varying, Some((vec![Expected::IsA(one)], true)));
    assert_eq!(expectations(&[run("1", "null"), run("1", "\"builtins:KeyError\"")]), None);
}
