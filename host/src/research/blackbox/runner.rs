//! Runs a model's tests on the implementation: each alone, confined, and under coverage.py.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::problem::{Problem, Source};
use super::pytest;
use super::sandbox::{PATIENCE, Sandbox, answer_of};
use super::specification::Test;
use crate::sys::process::concurrent_map;

const SCRIPT: &str = include_str!("../../../runtime/python/blackbox/run_tests.py");
/// A test's limit is on processor time, so that a busy machine cannot make it fail. A test that
/// sleeps or blocks is stopped after this many times the limit in real time.
const WAITING_FACTOR: u32 = 5;
/// Starting Python and coverage.py costs about as much as this many tests.
const SMALLEST_BATCH: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    TimedOut,
    /// It ended the interpreter.
    Crashed,
    /// The test itself is at fault, so it says nothing about the implementation.
    Invalid,
    /// There is no implementation.
    NotRun,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The lines of the function's body that the test ran.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub lines: BTreeSet<u32>,
}

impl Outcome {
    fn without_lines(verdict: Verdict, detail: impl Into<String>) -> Self {
        Self { verdict, detail: detail.into(), lines: BTreeSet::new() }
    }

    /// Whether the model's reading of the specification and the implementation differ.
    pub fn disagrees(&self) -> bool {
        matches!(self.verdict, Verdict::Failed | Verdict::TimedOut | Verdict::Crashed)
    }
}

#[derive(Deserialize)]
struct Answer {
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(default)]
    statements: Vec<u32>,
}

pub struct Runner<'a> {
    pub sandbox: &'a Sandbox,
    pub problem: &'a Problem,
    pub limit: Duration,
}

impl Runner<'_> {
    /// The lines of the function's body that count, or else why no test could run.
    pub fn statements(&self) -> Result<Result<Vec<u32>, String>> {
        if !self.problem.has_solution() {
            return Ok(Ok(Vec::new()));
        }
        let Answer { outcome, statements } =
            self.execute(&[&Test { code: "pass".into(), flaw: None }])?.remove(0);
        Ok(if outcome.verdict == Verdict::Passed { Ok(statements) } else { Err(outcome.detail) })
    }

    /// The outcome of each test. One that is `known` does not run again.
    pub fn run(
        &self,
        tests: BTreeSet<&Test>,
        known: &BTreeMap<Test, Outcome>,
    ) -> Result<BTreeMap<Test, Outcome>> {
        let mut outcomes = BTreeMap::new();
        let mut waiting = Vec::new();
        for test in tests {
            if let Some(outcome) = self.outcome_without_running(test, known) {
                outcomes.insert(test.clone(), outcome);
            } else {
                waiting.push(test);
            }
        }
        let batch_size = waiting.len().div_ceil(self.sandbox.jobs).max(SMALLEST_BATCH);
        let batches: Vec<_> = waiting.chunks(batch_size).collect();
        let answers = concurrent_map(&batches, |batch| self.execute(batch))?.into_iter().flatten();
        for (&test, answer) in waiting.iter().zip(answers) {
            outcomes.insert(test.clone(), answer.outcome);
        }
        Ok(outcomes)
    }

    fn outcome_without_running(
        &self,
        test: &Test,
        known: &BTreeMap<Test, Outcome>,
    ) -> Option<Outcome> {
        if let Some(flaw) = &test.flaw {
            Some(Outcome::without_lines(Verdict::Invalid, flaw))
        } else if !self.problem.has_solution() {
            Some(Outcome::without_lines(Verdict::NotRun, ""))
        } else {
            known.get(test).cloned()
        }
    }

    /// Returns an answer for each test. Each is written as a pytest file of its own, so that it
    /// runs just as it will in a saved suite.
    fn execute(&self, tests: &[&Test]) -> Result<Vec<Answer>> {
        let Self { sandbox, problem, limit } = *self;
        let (root, path, source) = match &problem.source {
            Source::File { path, root, .. } => (root.as_path(), path.display().to_string(), None),
            Source::Text(text) => (Path::new("."), problem.solution_module() + ".py", Some(text)),
        };
        let suites = tests.iter().map(|&test| pytest::suite(problem, root, &[], &[(test, None)]));
        // This last limit allows for a slow import, and stops a test that disarms the timers.
        let backstop = limit * WAITING_FACTOR + PATIENCE;
        let job = json!({
            "suites": suites.collect::<Result<Vec<_>>>()?,
            "function": problem.specification.function,
            "path": path,
            "source": source,
            "body": problem.body,
            "cpu_seconds": limit.as_secs_f64(),
            "wall_seconds": (limit * WAITING_FACTOR).as_secs_f64(),
            "backstop_seconds": backstop.as_secs_f64(),
        });
        let finished = sandbox.run(SCRIPT, &job, backstop * tests.len() as u32 + PATIENCE)?;
        match answer_of::<Vec<Answer>>(&finished) {
            Ok(answers) => Ok(answers),
            Err(error) if tests.len() == 1 => {
                let outcome = Outcome::without_lines(Verdict::Crashed, error.to_string());
                Ok(vec![Answer { outcome, statements: Vec::new() }])
            }
            // One of the tests brought down the script itself. Running each alone finds which.
            Err(_) => tests.iter().map(|test| Ok(self.execute(&[test])?.remove(0))).collect(),
        }
    }
}
