//! The agents that write: architects plan, and generators and single agents write tests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::json;

use super::architecture::Author;
use super::panel::{Call, Panel, Task};
use super::sandbox::{PATIENCE, Sandbox, answer_of};
use super::specification::{Specification, Test};
use crate::services::llm::{salvage, schema};
use crate::sys::process::all_at_once;

const SCRIPT: &str = include_str!("../../../runtime/python/blackbox/split_reply.py");
/// Of one reply. Each takes a process to run.
const MOST_TESTS: usize = 200;
const MOST_TESTS_OF_A_SECOND_TRY: usize = 20;

/// One author's tests, and the calls that led to them.
pub struct Draft {
    pub tests: Vec<Test>,
    pub calls: Vec<Call>,
}

/// Each architect plans once, for all who work from its plan. One that fails stops only those.
pub fn write(
    panel: &Panel,
    sandbox: &Sandbox,
    authors: &BTreeSet<Author>,
) -> Result<BTreeMap<Author, Draft>> {
    let authors: Vec<_> = authors.iter().collect();
    let teams: Vec<_> = authors.chunk_by(|one, next| one.architect == next.architect).collect();
    let drafts = all_at_once(&teams, |team| {
        let plan = |prompt: &str| {
            panel.ask(Task { agent: prompt.into(), system: "architect", prompt, ..Task::default() })
        };
        let (planning, plan) = team[0].architect.map(plan).transpose()?.unzip();
        all_at_once(team, |&author| {
            let mut draft = Draft { tests: Vec::new(), calls: planning.iter().cloned().collect() };
            if draft.calls.iter().all(|call| call.trouble.is_none()) {
                draft.write(panel, sandbox, author, plan.as_deref().unwrap_or_default().trim())?;
            }
            Ok((author.clone(), draft))
        })
    })?;
    Ok(drafts.into_iter().flatten().collect())
}

impl Draft {
    /// Code is best written as free text. But a small model often writes the function and no test,
    /// so such a reply gets one second try, in a form that leaves room for nothing else.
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
            // With no quote or backslash, which a server's grammar would not escape.
            let pattern =
                format!(r#"^assert {}\([^"\\\n]*\) == [^"\\\n]+$"#, panel.specification.function);
            let form = schema::list_of_one_to(
                MOST_TESTS_OF_A_SECOND_TRY,
                schema::object([("code", schema::text_like(&pattern))]),
            );
            let (agent, schema) = (author.name() + "/again", schema::object([("tests", form)]));
            let (mut call, reply) =
                panel.ask(Task { agent, schema, is_second_try: true, ..task() })?;
            let lines = salvage(&reply, |test| Some(test.get("code")?.as_str()?.trim().to_owned()));
            self.tests = split(panel, sandbox, &lines.join("\n"), false, &mut call)?;
            self.calls.push(call);
        }
        Ok(())
    }
}

/// The tests in a text. `call` is told if there are none, or too many.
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
