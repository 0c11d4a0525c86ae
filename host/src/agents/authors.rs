//! The agents that write: architects plan, and generators and single agents write tests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::json;

use super::architecture::Author;
use super::panel::{Call, Panel, Task};
use super::sandbox::{PATIENCE, Sandbox, answer_of};
use super::specification::Test;
use crate::process::all_at_once;

const SCRIPT: &str = include_str!("../../runtime/python/blackbox/split_reply.py");
/// Of one reply. Each takes a process to run.
const MOST_TESTS: usize = 200;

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
                let (call, tests) =
                    write_tests(panel, sandbox, author, plan.as_deref().unwrap_or_default())?;
                draft.calls.push(call);
                draft.tests = tests;
            }
            Ok((author.clone(), draft))
        })
    })?;
    Ok(drafts.into_iter().flatten().collect())
}

fn write_tests(
    panel: &Panel,
    sandbox: &Sandbox,
    author: &Author,
    plan: &str,
) -> Result<(Call, Vec<Test>)> {
    let task = Task {
        agent: author.name(),
        system: "tester",
        prompt: &author.prompt,
        plan: plan.trim(),
        ..Task::default()
    };
    let (mut call, reply) = panel.ask(task)?;
    let job = json!({
        "reply": reply,
        "is_cut_off": call.is_cut_off(),
        "function": panel.specification.function,
        "imports": panel.specification.imports,
        "helpers": panel.specification.helpers,
        "most": MOST_TESTS + 1,
    });
    let mut tests: Vec<Test> =
        answer_of(&sandbox.run(SCRIPT, &job, PATIENCE)?).unwrap_or_else(|error| {
            call.note(format!("its reply could not be read: {error}"));
            Vec::new()
        });
    match tests.len() {
        0 if call.is_cut_off() => call.note("its reply was cut off before any test"),
        0 => call.note("its reply holds no test"),
        1..=MOST_TESTS => {}
        _ => call.note(format!("only the first {MOST_TESTS} of its tests were kept")),
    }
    tests.truncate(MOST_TESTS);
    Ok((call, tests))
}
