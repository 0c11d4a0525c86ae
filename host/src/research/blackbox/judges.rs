//! The agents that judge tests by reading them.
//!
//! A reply that does not fit its schema counts as no verdict. It is never repaired.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::panel::{Call, Panel, Task};
use super::specification::Test;
use crate::services::llm::{salvage, schema};

const TOP_SCORE: usize = 100;

pub struct Judge<'a> {
    pub panel: &'a Panel<'a>,
    /// The name of its call.
    pub agent: String,
}

impl Judge<'_> {
    /// Scores a suite from 0 to 100.
    pub fn score(self, suite: &[Test]) -> Result<(Call, Option<f64>)> {
        let read =
            |score: &Value| score.as_f64().filter(|score| (0.0..=TOP_SCORE as f64).contains(score));
        self.ask("scorer", &[suite], "score", schema::integer_within(0, TOP_SCORE), read)
    }

    /// The indexes of the suites, the best first. The model may leave some out, but may not name
    /// one twice.
    pub fn rank(self, suites: &[&[Test]]) -> Result<(Call, Option<Vec<usize>>)> {
        let count = suites.len();
        let is_distinct = |order: &Vec<usize>| BTreeSet::from_iter(order).len() == order.len();
        let read = |ranking: &Value| indices(ranking, count).filter(is_distinct);
        let form = schema::list_of_exactly(count, schema::integer_within(1, count));
        self.ask("selector", suites, "ranking", form, read)
    }

    /// The indexes of the tests to keep. The model answers with numbers and not with code, so it
    /// cannot change a test.
    pub fn merge(self, tests: &[Test]) -> Result<(Call, Option<BTreeSet<usize>>)> {
        let count = tests.len();
        let read = |kept: &Value| indices(kept, count).map(BTreeSet::from_iter);
        let form = schema::list_of_one_to(count, schema::integer_within(1, count));
        self.ask("merger", &[tests], "keep", form, read)
    }

    /// Asks for a JSON object whose member `key` has the schema `form`. If a reply has several, the
    /// last counts, since a model may change its mind as it writes.
    fn ask<T>(
        self,
        prompt: &str,
        suites: &[&[Test]],
        key: &str,
        form: Value,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<(Call, Option<T>)> {
        let schema = schema::object([(key, form)]);
        let task =
            Task { agent: self.agent, system: "judge", prompt, suites, schema, ..Task::default() };
        let (mut call, reply) = self.panel.ask(task)?;
        let verdict = salvage(&reply, |object| object.get(key).map(&read)).pop().flatten();
        if verdict.is_none() {
            call.note(format!("its reply has no valid \"{key}\""));
        }
        Ok((call, verdict))
    }
}

/// Turns a list of numbers from 1 to `count` into indexes. `None` for an empty or any other list.
fn indices(list: &Value, count: usize) -> Option<Vec<usize>> {
    let index = |number: &Value| {
        usize::try_from(number.as_u64()?).ok()?.checked_sub(1).filter(|&at| at < count)
    };
    list.as_array().filter(|list| !list.is_empty())?.iter().map(index).collect()
}
