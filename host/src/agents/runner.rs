//! Runs a model's test on the implementation: alone, confined, and under coverage.py.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::problem::{Problem, Source};
use super::pytest;
use super::sandbox::{PATIENCE, Sandbox, answer_of};
use super::specification::Test;
use crate::process::Ending;

const SCRIPT: &str = include_str!("../../runtime/python/blackbox/run_one_test.py");
/// The limit is on processor time, which a busy machine does not use up. A test that only waits gets this many times as long.
const WAITING_FACTOR: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    TimedOut,
    /// It ended the interpreter.
    Crashed,
    /// It is at fault itself, and says nothing about the implementation.
    Invalid,
    /// There is no implementation.
    NotRun,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// Those of the function's body that it ran.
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
            self.execute(&Test { code: "pass".into(), flaw: None })?;
        Ok(if outcome.verdict == Verdict::Passed { Ok(statements) } else { Err(outcome.detail) })
    }

    pub fn run(&self, test: &Test) -> Result<Outcome> {
        Ok(match &test.flaw {
            Some(flaw) => Outcome::without_lines(Verdict::Invalid, flaw),
            None if !self.problem.has_solution() => Outcome::without_lines(Verdict::NotRun, ""),
            None => self.execute(test)?.outcome,
        })
    }

    /// As a suite of one test, so that what is measured is what a written suite does.
    fn execute(&self, test: &Test) -> Result<Answer> {
        let Self { sandbox, problem, limit } = *self;
        let (root, path, source) = match &problem.source {
            Source::File { path, root, .. } => (root.as_path(), path.display().to_string(), None),
            Source::Text(text) => (Path::new("."), problem.solution_module() + ".py", Some(text)),
        };
        let seconds = limit.as_secs_f64();
        let job = json!({
            "suite": pytest::suite(problem, root, &[], &[(test, None)])?,
            "function": problem.specification.function,
            "path": path,
            "source": source,
            "body": problem.body,
            "cpu_seconds": seconds,
            "wall_seconds": WAITING_FACTOR * seconds,
        });
        let finished = sandbox.run(SCRIPT, &job, limit.mul_f64(WAITING_FACTOR) + PATIENCE)?;
        let is_late = match finished.ending {
            Ending::Status(status) => {
                matches!(status.signal(), Some(libc::SIGPROF | libc::SIGALRM))
            }
            ending => ending == Ending::TimedOut,
        };
        Ok(answer_of(&finished).unwrap_or_else(|error| {
            let outcome = match is_late {
                true => Outcome::without_lines(
                    Verdict::TimedOut,
                    format!("did not end within {seconds} s"),
                ),
                false => Outcome::without_lines(Verdict::Crashed, error.to_string()),
            };
            Answer { outcome, statements: Vec::new() }
        }))
    }
}
