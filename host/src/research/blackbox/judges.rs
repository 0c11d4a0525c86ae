//! The agents that judge tests by reading them. A reply that breaks its form is no verdict, and is never mended.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::panel::{Call, Panel, Task};
use super::specification::Test;
use crate::services::llm::{salvage, schema};

const TOP_SCORE: usize = 100;

pub struct Judge<'a> {
    pub panel: &'a Panel<'a>,
    /// Names its call.
    pub agent: String,
}

impl Judge<'_> {
    /// From 0 to 100.
    pub fn score(self, suite: &[Test]) -> Result<(Call, Option<f64>)> {
        let read =
            |score: &Value| score.as_f64().filter(|score| (0.0..=TOP_SCORE as f64).contains(score));
        self.ask("scorer", &[suite], "score", schema::integer_within(0, TOP_SCORE), read)
    }

    /// The indices of the suites, the best first. The last may be missing, but none may come twice.
    pub fn rank(self, suites: &[&[Test]]) -> Result<(Call, Option<Vec<usize>>)> {
        let count = suites.len();
        let is_distinct = |order: &Vec<usize>| BTreeSet::from_iter(order).len() == order.len();
        let read = |ranking: &Value| indices(ranking, count).filter(is_distinct);
        let form = schema::list_of_exactly(count, schema::integer_within(1, count));
        self.ask("selector", suites, "ranking", form, read)
    }

    /// The indices of the tests to keep. The model names them and does not copy them, so it can change none.
    pub fn merge(self, tests: &[Test]) -> Result<(Call, Option<BTreeSet<usize>>)> {
        let count = tests.len();
        let read = |kept: &Value| indices(kept, count).map(BTreeSet::from_iter);
        let form = schema::list_of_one_to(count, schema::integer_within(1, count));
        self.ask("merger", &[tests], "keep", form, read)
    }

    /// Of several verdicts in a reply, the last is the considered one.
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

/// From a list, not empty, of numbers from 1 to `count`.
fn indices(list: &Value, count: usize) -> Option<Vec<usize>> {
    let index = |number: &Value| {
        usize::try_from(number.as_u64()?).ok()?.checked_sub(1).filter(|&at| at < count)
    };
    list.as_array().filter(|list| !list.is_empty())?.iter().map(index).collect()
}
