//! `covhound show`: finds one test or finding, and gives a script that runs it without covhound.

use std::path::Path;

use anyhow::Result;

use crate::model::finding::Finding;
use crate::model::suite::{self, Suite, Test};
use crate::output::report::RunContext;
use crate::output::script::script;
use crate::sys::error::bad_input;

pub enum Item {
    Test(Test),
    Finding(Finding),
}

pub struct Shown {
    pub item: Item,
    /// It works in any POSIX shell and any folder. A test of functions has none.
    pub command: Option<String>,
}

pub fn run(folder: &Path, name: &str) -> Result<Shown> {
    let Suite { subject: spec, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    let mut context = RunContext::load(folder)?;
    let findings = context.as_mut().map(|context| std::mem::take(&mut context.findings));
    let is_meant = |finding: &Finding| finding.name == name && finding.input.flaw().is_none();

    let item = if let Some(test) = tests.iter().find(|test| has_name(test, name)) {
        Item::Test(test.clone())
    } else if let Some(finding) = findings.into_iter().flatten().find(is_meant) {
        Item::Finding(finding)
    } else {
        let known = match (tests.first(), tests.last()) {
            (Some(first), Some(last)) => {
                format!("Its tests go from {} to {}", first.name, last.name)
            }
            _ => "It has no tests".into(),
        };
        let folder = folder.display();
        return Err(bad_input!("{folder} has no test or finding named {name}. {known}"));
    };

    let mut command = None;
    if !spec.tests_functions() {
        let (Item::Test(Test { input, .. }) | Item::Finding(Finding { input, .. })) = &item;
        command = Some(script(folder, &spec, context.as_ref(), input)?);
    }
    Ok(Shown { item, command })
}

/// `7` and `test-7` both name `test-07`, and so does the name that it is exported under.
fn has_name(test: &Test, name: &str) -> bool {
    let number = name.strip_prefix("test-").unwrap_or(name).parse().ok();
    [test.name.as_str(), test.exported_name()].contains(&name)
        || (number.is_some() && test.number() == number)
}
