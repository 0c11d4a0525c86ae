//! The pass that gives the tests of a C library one set-up where one will do.
//!
//! Each test is shrunk by itself, and so ends with a configuration of its own. If it works as well
//! with the one that most others have, a reader has one less to look at, and the exported tests can
//! share a fixture.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::api::{FunctionId, Lifecycle, TypeId};
use crate::model::calls::{Step, TestCase, Value};

/// A test tries this many of the commonest values for each step.
const MOST_TRIED: usize = 3;

/// What a step of set-up is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Purpose {
    /// It declares a struct of this type.
    Configuration(TypeId),
    /// It calls this function to make or open a handle.
    Opening(FunctionId),
}

/// For each purpose, the values that several tests have for it, with the commonest first.
pub struct Customs(BTreeMap<Purpose, Vec<Vec<Value>>>);

impl Customs {
    pub fn of<'a>(cases: impl Iterator<Item = &'a TestCase>) -> Self {
        let mut counts = HashMap::new();
        for case in cases {
            for (index, purpose) in set_up_steps(case) {
                // The order in which they were first seen settles a tie.
                let order = counts.len();
                let values = case.steps[index].values().iter().map(without_variables);
                counts.entry((purpose, values.collect::<Vec<_>>())).or_insert((0, order)).0 += 1;
            }
        }
        let mut shared: Vec<_> = counts.into_iter().filter(|(_, (count, _))| *count > 1).collect();
        shared.sort_by_key(|(_, (count, order))| (std::cmp::Reverse(*count), *order));
        let mut customs = BTreeMap::<_, Vec<_>>::new();
        for ((purpose, values), _) in shared {
            customs.entry(purpose).or_default().push(values);
        }
        Self(customs)
    }

    /// First tries the commonest values for all steps at once, since a device must be formatted
    /// and mounted with the same configuration. Then it tries each step alone.
    pub(super) fn apply(&self, shrinker: &mut Shrinker) -> Result<()> {
        let Some(case) = &shrinker.input().calls else { return Ok(()) };
        let count = set_up_steps(case).len();
        for (first, length) in [(0, count)].into_iter().chain((0..count).map(|nth| (nth, 1))) {
            let Some(case) = &shrinker.input().calls else { break };
            // With other values a call may have been skipped, which moves the steps after it.
            let group: Vec<_> = set_up_steps(case).into_iter().skip(first).take(length).collect();
            // Nothing is gained by values that are rarer than those which the test has.
            let has_already = |rank: &usize| self.changed(case, &group, *rank) == *case;
            let ranks: Vec<_> = (0..MOST_TRIED).take_while(|rank| !has_already(rank)).collect();
            shrinker.try_alternatives(ranks, |input, rank| {
                input.calls = input.calls.as_ref().map(|case| self.changed(case, &group, rank));
            })?;
        }
        Ok(())
    }

    /// The test with the values of this rank in some of its steps.
    fn changed(&self, case: &TestCase, steps: &[(usize, Purpose)], rank: usize) -> TestCase {
        let mut changed = case.clone();
        for &(index, purpose) in steps {
            let Some(custom) = self.0.get(&purpose).and_then(|all| all.get(rank)) else { continue };
            let own = case.steps[index].values();
            let merged: Option<Vec<_>> =
                custom.iter().zip(own).map(|(custom, own)| merge(custom, own)).collect();
            if let Some(merged) = merged.filter(|merged| merged.len() == own.len()) {
                changed.step_mut(index).values_mut().clone_from_slice(&merged);
            }
        }
        // The values come from other tests, which may have known other names or been white-box.
        let is_as_good = changed.settle_unit()
            && (changed.unit.is_none() || changed.unit == case.unit)
            && changed.validity().is_white_box == case.validity().is_white_box;
        if is_as_good { changed } else { case.clone() }
    }
}

/// The steps before a test's main call that open a handle, or declare a struct for such a call or
/// one with callbacks.
fn set_up_steps(case: &TestCase) -> Vec<(usize, Purpose)> {
    let api = &case.api;
    let before_main = &case.steps[..case.main_call().unwrap_or(0)];
    let opens = |step: &Step| {
        let function = step.call()?.function;
        let has = |lifecycle| api.parameter_with(function, lifecycle).is_some();
        let is_opener =
            has(Lifecycle::Opens) || has(Lifecycle::Prepares) || api.functions[function].creates;
        is_opener.then_some(Purpose::Opening(function))
    };
    let purpose = |step: &Step| match step {
        Step::Make(variable, Value::Record(members)) if !members.is_empty() => {
            let has_callback = members.iter().any(|(_, each)| matches!(each, Value::Function(_)));
            let is_for_opening =
                before_main.iter().any(|other| opens(other).is_some() && other.uses(variable.id));
            (has_callback || is_for_opening)
                .then(|| Purpose::Configuration(api.types.identity(variable.of)))
        }
        _ => opens(step),
    };
    before_main
        .iter()
        .enumerate()
        .filter_map(|(index, step)| Some((index, purpose(step)?)))
        .collect()
}

/// Stands for any value that refers to a variable, which differs from test to test.
const OWN: Value = Value::FlexibleLength;

fn without_variables(value: &Value) -> Value {
    let mut value = value.clone();
    value.walk_mut(&mut |inner| {
        if inner.variable().is_some() {
            *inner = OWN;
        }
    });
    value
}

/// The `custom` value, with the test's `own` variables in it. It is `None` unless the two refer to
/// variables at the same places.
fn merge(custom: &Value, own: &Value) -> Option<Value> {
    let is_own = |value: &Value| {
        let mut found = false;
        value.walk(&mut |inner| found |= inner.variable().is_some() || *inner == OWN);
        found
    };
    match (custom, own) {
        _ if !is_own(custom) && !is_own(own) => Some(custom.clone()),
        (Value::Record(customs), Value::Record(owns)) => {
            let own_at =
                |wanted| owns.iter().find(|(index, _)| *index == wanted).map(|(_, each)| each);
            let keeps_all = owns
                .iter()
                .all(|(index, each)| !is_own(each) || customs.iter().any(|(at, _)| at == index));
            let merged = customs.iter().map(|(index, each)| {
                Some((*index, merge(each, own_at(*index).unwrap_or(&Value::ZEROS))?))
            });
            merged.collect::<Option<_>>().filter(|_| keeps_all).map(Value::Record)
        }
        _ if *custom == OWN && is_own(own) => Some(own.clone()),
        _ => None,
    }
}
