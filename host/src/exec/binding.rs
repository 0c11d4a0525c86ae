//! Makes the stored tests of a suite ready to run on today's code, once that has been built.

use anyhow::Result;

use super::program::expected_report;
use crate::frontend::Build;
use crate::model::api::Api;
use crate::model::calls::{Binder, rename_function};
use crate::model::snapshot::{Definition, Snapshot};
use crate::model::suite::{StoredInput, Test};
use crate::sys::error::bad_input;
use crate::sys::text::{Text, visible};

/// Why a test no longer fits the code, such as that a function which it calls is gone.
#[derive(Clone)]
pub struct Misfit {
    pub reason: String,
    /// Only some of its checks do not fit, so it can run without those.
    pub can_run: bool,
}

/// Makes the tests follow the private functions that have been renamed since `made_from`. Returns
/// each old name that a test had, with the new one.
pub fn follow_renames(
    build: &dyn Build,
    made_from: &Snapshot,
    tests: &mut [Test],
) -> Result<Vec<(String, String)>> {
    let Some(api) = build.api() else { return Ok(Vec::new()) };
    let is_there = |old: &Definition| {
        api.functions_named(&old.name).any(|id| api.units[api.functions[id].unit] == old.source)
    };
    if made_from.functions.iter().all(|record| is_there(&record.definition)) {
        return Ok(Vec::new());
    }
    let mut followed = Vec::new();
    for (old, new) in made_from.renames(&build.definitions()?) {
        let mut is_followed = false;
        for test in tests.iter_mut().filter(|test| may_follow(test, api, old, new)) {
            if rename_function(&mut test.input.steps, &old.name, &new.name) {
                is_followed = true;
                if let Some(exported) = &mut test.exported {
                    exported.name = exported.name.replace(&old.name, &new.name);
                }
            }
        }
        followed.extend(is_followed.then(|| (old.name.clone(), new.name.clone())));
    }
    Ok(followed)
}

/// A public function under another name breaks its callers, so a public test must not follow it.
/// The exception is the suffix that covhound itself adds to a name which two targets define.
fn may_follow(test: &Test, api: &Api, old: &Definition, new: &Definition) -> bool {
    let adds_suffix = |long: &str, short: &str| long.starts_with(&format!("{short}_of_"));
    let is_own_doing = adds_suffix(&new.name, &old.name) || adds_suffix(&old.name, &new.name);
    // Another source may have a static function that still has the old name.
    let is_meant = api.functions_named(&old.name).next().is_none()
        || test.input.compiled_with.and_then(|unit| api.units.get(unit)) == Some(&old.source);
    is_meant && (test.white_box || is_own_doing)
}

/// Binds each test's steps to the build, and has it expect the report of a run in which its checks
/// hold. Returns for each test why it no longer fits the code, if it does not.
pub fn bind_each(build: &dyn Build, tests: &mut [Test]) -> Vec<Option<Misfit>> {
    let Some(api) = build.api() else {
        let inputs = tests.iter_mut().map(|test| &mut test.input).collect();
        let misfit = |reason| Misfit { reason, can_run: false };
        return bind_python(build, inputs).into_iter().map(|reason| reason.map(misfit)).collect();
    };
    let mut binder = Binder::new(api);
    let mut misfits = Vec::new();
    for test in tests {
        let is_of_format_1 = test.input.transcript.is_some();
        misfits.push(match test.input.bind(&mut binder) {
            Ok(lost_check) => lost_check.map(|reason| Misfit { reason, can_run: true }),
            Err(reason) => Some(Misfit { reason, can_run: false }),
        });
        if let Some(case) = &test.input.bound {
            test.expect.stdout = Some(Text(expected_report(case)));
            test.white_box |= is_of_format_1 && case.validity().is_white_box;
        }
    }
    misfits
}

/// Binds the steps of each test of a Python module, and returns why it does not fit the code, if it
/// does not. A test of format 1 first gets its steps, if its code can be read.
pub fn bind_python(build: &dyn Build, mut inputs: Vec<&mut StoredInput>) -> Vec<Option<String>> {
    let mut misfits = vec![None; inputs.len()];
    let (Some(api), Some(code)) = (build.python_api(), build.test_code()) else { return misfits };
    let modules = build.spec().python.unwrap_or_default().names();
    let mut unread = Vec::new();
    for (index, input) in inputs.iter_mut().enumerate() {
        match &mut input.python {
            Some(stored) if stored.case.is_empty() => {
                unread.extend(stored.code.clone().map(|code| (index, code)))
            }
            Some(stored) => misfits[index] = api.bind(&mut stored.case, &modules).err(),
            None => {}
        }
    }
    let texts: Vec<_> = unread.iter().map(|(_, code)| code.as_str()).collect();
    // The code of such a test runs as it is, so it loses little if it cannot be read.
    let readings =
        if texts.is_empty() { Vec::new() } else { code.read(&texts).unwrap_or_default() };
    for ((index, _), mut read) in unread.iter().zip(readings) {
        let StoredInput { python: Some(stored), stdin, .. } = &mut *inputs[*index] else {
            continue;
        };
        if let Some(input) = read.inputs.pop().filter(|_| read.mistakes.is_empty()) {
            stored.case = input.python.unwrap_or_default();
            stdin.0 = input.stdin;
        }
    }
    misfits
}

/// Follows renames and binds the tests, for a command that needs every one of them whole.
pub fn bind_all(build: &dyn Build, made_from: &Snapshot, tests: &mut [Test]) -> Result<()> {
    follow_renames(build, made_from, tests)?;
    let misfits = bind_each(build, tests);
    let mut outdated = tests.iter().zip(misfits).filter_map(|(test, misfit)| Some((test, misfit?)));
    let Some((first, Misfit { reason, .. })) = outdated.next() else { return Ok(()) };
    Err(bad_input!(
        "{} of {} tests no longer fit the code, first {}: {reason}. `covhound check` lists them all. \
         Run `covhound gen` again, which replaces them and keeps the others",
        1 + outdated.count(),
        tests.len(),
        visible(&first.name)
    ))
}
