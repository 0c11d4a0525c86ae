//! Makes the stored tests of a C library ready to run, once the library has been built.

use std::sync::Arc;

use anyhow::Result;

use super::program::expected_report;
use crate::model::api::Api;
use crate::model::calls::Binder;
use crate::model::suite::Test;
use crate::sys::error::bad_input;
use crate::sys::text::{Text, visible};

/// Binds each test's steps to the build, and has it expect the report of a run in which its checks
/// hold. Returns for each test why it no longer fits the code, if it does not. Without an `api` the
/// subject is no C library, and its tests run as they are.
pub fn bind_each(api: Option<&Arc<Api>>, tests: &mut [Test]) -> Vec<Option<String>> {
    let Some(api) = api else { return vec![None; tests.len()] };
    let mut binder = Binder::new(api);
    let mut misfits = Vec::new();
    for test in tests {
        let is_of_format_1 = test.input.transcript.is_some();
        misfits.push(test.input.bind(&mut binder).err());
        if let Some(case) = &test.input.bound {
            test.expect.stdout = Some(Text(expected_report(case)));
            test.white_box |= is_of_format_1 && case.validity().is_white_box;
        }
    }
    misfits
}

/// Like [`bind_each`], for a command that needs every test.
pub fn bind_all(api: Option<&Arc<Api>>, tests: &mut [Test]) -> Result<()> {
    let misfits = bind_each(api, tests);
    let mut reasons = tests.iter().zip(misfits).filter_map(|(test, why)| Some((test, why?)));
    let Some((first, why)) = reasons.next() else { return Ok(()) };
    Err(bad_input!(
        "{} of {} tests no longer fit the code, first {}: {why}. `covhound check` lists them all. \
         Remove them from the suite, or run `covhound gen` again",
        1 + reasons.count(),
        tests.len(),
        visible(&first.name)
    ))
}
