//! The agents that write: architects plan, and generators and single agents write tests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::architecture::Author;
use super::panel::{Call, Panel, Task};
use super::sandbox::{PATIENCE, Sandbox, answer_of};
use super::specification::{Specification, Test};
use crate::services::llm::{salvage, schema};
use crate::sys::process::concurrent_map;

const SCRIPT: &str = include_str!("../../../runtime/python/blackbox/split_reply.py");
/// Only so many tests of one reply are kept, since each takes a process to run.
const MOST_TESTS: usize = 200;
const MOST_TESTS_OF_A_SECOND_TRY: usize = 20;

/// One author's tests, and the calls that led to them.
pub struct Draft {
    pub tests: Vec<Test>,
    pub calls: Vec<Call>,
}

/// Has each author write a draft. An architect plans once for all authors that work from its plan,
/// and if it fails only those are left without tests.
pub fn write(
    panel: &Panel,
    sandbox: &Sandbox,
    authors: &BTreeSet<Author>,
) -> Result<BTreeMap<Author, Draft>> {
    let authors: Vec<_> = authors.iter().collect();
    let teams: Vec<_> = authors.chunk_by(|one, next| one.architect == next.architect).collect();
    let drafts = concurrent_map(&teams, |team| write_as_team(panel, sandbox, team))?;
    Ok(drafts.into_iter().flatten().collect())
}

/// The authors of a team have the same architect, or all have none.
fn write_as_team(
    panel: &Panel,
    sandbox: &Sandbox,
    team: &[&Author],
) -> Result<Vec<(Author, Draft)>> {
    let mut calls = Vec::new();
    let mut plan = String::new();
    if let Some(prompt) = team[0].architect {
        let task = Task { agent: prompt.into(), system: "architect", prompt, ..Task::default() };
        let (call, reply) = panel.ask(task)?;
        calls.push(call);
        plan = reply;
    }
    let can_write = calls.iter().all(|call| call.trouble.is_none());
    concurrent_map(team, |&author| {
        let mut draft = Draft { tests: Vec::new(), calls: calls.clone() };
        if can_write {
            draft.write(panel, sandbox, author, plan.trim())?;
        }
        Ok((author.clone(), draft))
    })
}

impl Draft {
    /// A model writes code best as free text. But a small one often writes the function and no
    /// test, so such a reply gets a second try, with a schema that allows nothing but assertions.
    fn write(
        &mut self,
        panel: &Panel,
        sandbox: &Sandbox,
        author: &Author,
        plan: &str,
    ) -> Result<()> {
        let task = || Task {
            agent: author.name(),
            system: "tester",
            prompt: &author.prompt,
            plan,
            ..Task::default()
        };
        let (mut call, reply) = panel.ask(task())?;
        let has_replied = call.trouble.is_none();
        self.tests = split(panel, sandbox, &reply, call.is_cut_off(), &mut call)?;
        self.calls.push(call);
        if has_replied && self.tests.is_empty() {
            let agent = author.name() + "/again";
            let schema = schema_of_assertions(&panel.specification.function);
            let (mut call, reply) =
                panel.ask(Task { agent, schema, is_second_try: true, ..task() })?;
            let lines = salvage(&reply, |test| Some(test.get("code")?.as_str()?.trim().to_owned()));
            self.tests = split(panel, sandbox, &lines.join("\n"), false, &mut call)?;
            self.calls.push(call);
        }
        Ok(())
    }
}

/// The schema of a list of tests like `assert function(...) == ...`.
fn schema_of_assertions(function: &str) -> Value {
    // The pattern forbids quotes and backslashes, since a server that turns it into a grammar would
    // not escape them in the JSON.
    let pattern = format!(r#"^assert {function}\([^"\\\n]*\) == [^"\\\n]+$"#);
    let test = schema::object([("code", schema::text_like(&pattern))]);
    schema::object([("tests", schema::list_of_one_to(MOST_TESTS_OF_A_SECOND_TRY, test))])
}

/// Cuts a reply into tests. If there are none, or too many, that is noted in `call`.
fn split(
    panel: &Panel,
    sandbox: &Sandbox,
    text: &str,
    is_cut_off: bool,
    call: &mut Call,
) -> Result<Vec<Test>> {
    let Specification { function, imports, helpers, .. } = panel.specification;
    let job = json!({
        "reply": text,
        "is_cut_off": is_cut_off,
        "function": function,
        "imports": imports,
        "helpers": helpers,
        "most": MOST_TESTS + 1,
    });
    let mut tests: Vec<Test> =
        answer_of(&sandbox.run(SCRIPT, &job, PATIENCE)?).unwrap_or_else(|error| {
            call.note(format!("its reply could not be read: {error}"));
            Vec::new()
        });
    match tests.len() {
        0 if call.is_second_try => call.note("its second try holds no test either"),
        0 if call.is_cut_off() => call.note("its reply was cut off before any test"),
        0 => call.note("its reply holds no test"),
        1..=MOST_TESTS => {}
        _ => call.note(format!("only the first {MOST_TESTS} of its tests were kept")),
    }
    tests.truncate(MOST_TESTS);
    Ok(tests)
}
