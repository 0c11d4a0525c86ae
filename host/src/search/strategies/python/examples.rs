//! The objects and arguments in the corpus. A constructor may refuse nearly all that is drawn for
//! it, so a new test mostly copies an object that has been made before.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::calls::StepOutcome;
use crate::model::python::{Call, TestCase, Value};
use crate::search::corpus::Corpus;
use crate::sys::rng::Rng;

/// For each class and each name of a parameter. When there are more, the older half goes.
const MOST_KEPT: usize = 128;

#[derive(Default)]
pub struct Examples {
    entries_seen: usize,
    /// By the key of their class.
    objects: BTreeMap<String, Vec<Value>>,
    /// By the name of their parameter, since those of one name mostly take the same.
    arguments: BTreeMap<String, Vec<Value>>,
    /// The functions that have returned.
    returned: BTreeSet<String>,
}

fn keep(table: &mut BTreeMap<String, Vec<Value>>, key: &str, value: &Value) {
    let kept = table.entry(key.into()).or_default();
    if value.stands_alone() && !kept.contains(value) {
        if kept.len() == MOST_KEPT {
            kept.drain(..MOST_KEPT / 2);
        }
        kept.push(value.clone());
    }
}

impl Examples {
    /// Learns from the entries that have joined the corpus since the last time.
    pub fn absorb(&mut self, corpus: &Corpus) {
        for entry in corpus.entries[self.entries_seen..].iter().filter(|entry| !entry.doubtful) {
            if let Some(case) = &entry.input.python {
                self.learn(case, &entry.outcomes);
            }
        }
        self.entries_seen = corpus.entries.len();
    }

    fn learn(&mut self, case: &TestCase, outcomes: &[StepOutcome]) {
        for (index, call) in case.calls() {
            if outcomes.get(index) == Some(&StepOutcome::Done) {
                self.learn_call(call);
            }
            case.steps[index].walk(&mut |value| {
                if let Value::Call(inner) = value {
                    self.learn_call(inner);
                }
            });
        }
    }

    fn learn_call(&mut self, call: &Call) {
        self.returned.insert(call.function.name.clone());
        for class in call.function.makes.iter().filter(|_| !call.function.is_entered) {
            keep(&mut self.objects, class, &Value::call(call.clone()));
        }
        for (parameter, value) in call.arguments() {
            keep(&mut self.arguments, &parameter.name, value);
        }
    }

    pub fn object(&self, class: &str, rng: &mut Rng) -> Option<&Value> {
        rng.pick(self.objects.get(class)?)
    }

    pub fn argument(&self, parameter: &str, rng: &mut Rng) -> Option<&Value> {
        rng.pick(self.arguments.get(parameter)?)
    }

    pub fn has_returned(&self, function: &str) -> bool {
        self.returned.contains(function)
    }
}
