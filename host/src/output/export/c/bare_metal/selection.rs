//! Which tests can run without an operating system.
//!
//! Some show by their steps that they cannot. Whether the others touch a register or open a file
//! depends on their paths through the code, so they are run once on the host without either.

use std::collections::BTreeMap;

use super::support::unavailable_functions;
use crate::frontend::scaffolding::LibraryScaffolding;
use crate::model::calls::StreamMode;
use crate::model::calls::named::{Probe, Step, Value};
use crate::model::suite::Test;

const FILES: &str = "files or streams";
const VARIABLES: &str = "environment variables";
const REGISTERS: &str = "registers backed by memory";

/// What a test's own steps need that bare metal lacks, in words that follow "needs".
pub fn plain_need(test: &Test) -> Option<&'static str> {
    let input = &test.input;
    if !input.files.is_empty() || !input.stdin.is_empty() || input.steps.iter().any(uses_file) {
        return Some(FILES);
    }
    (!input.env.is_empty()).then_some(VARIABLES)
}

fn uses_file(step: &Step) -> bool {
    let mut found = matches!(
        step,
        Step::GiveStdin(_)
            | Step::Check { that: Probe::File(_) | Probe::FileSize(_) | Probe::Stream(_), .. }
    );
    step.walk_values(&mut |value| {
        found |= matches!(value, Value::Stream(mode, _) if *mode != StreamMode::Stdout);
    });
    found
}

pub fn may_need_trial(library: &LibraryScaffolding) -> bool {
    let has_registers = library.parts.iter().any(|part| !part.registers.is_empty());
    has_registers || !unavailable_functions(library).is_empty()
}

/// By the name of each test that the trial has run, what it needs, if anything. A test that fails
/// for another reason needs nothing, and so stays for the user to hear of it.
pub fn needs_in_trial(output: &str) -> BTreeMap<&str, Option<String>> {
    let mut needs = BTreeMap::new();
    let mut test = "";
    for line in output.lines() {
        if let Some(name) = line.strip_prefix("TRIED ") {
            test = name;
            needs.insert(test, None);
        } else if line == "TOUCHED A REGISTER" {
            needs.insert(test, Some(REGISTERS.into()));
        } else if let Some((function, _)) =
            line.strip_prefix("it calls ").and_then(|rest| rest.split_once(','))
        {
            needs.insert(test, Some(format!("the host's `{function}`")));
        }
    }
    needs
}

/// The names of the tests that are left out, by what they need.
#[derive(Default)]
pub struct LeftOut(BTreeMap<String, Vec<String>>);

impl LeftOut {
    /// Takes those tests out of the list for which `need` has an answer.
    pub fn take_from(&mut self, tests: &mut Vec<Test>, need: impl Fn(&Test) -> Option<String>) {
        tests.retain(|test| {
            let Some(need) = need(test) else { return true };
            self.0.entry(need).or_default().push(test.name.clone());
            false
        });
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        const MOST_NAMED: usize = 10;
        self.0.iter().map(|(need, names)| {
            let subject = match names.len() {
                1 => "1 test is left out, since it needs".into(),
                count => format!("{count} tests are left out, since they need"),
            };
            let more = if names.len() > MOST_NAMED { " and others" } else { "" };
            format!("{subject} {need}: {}{more}", names[..names.len().min(MOST_NAMED)].join(", "))
        })
    }
}
