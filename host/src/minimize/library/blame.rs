//! Whether a failure is the library's fault or the test's.
//!
//! A finding that is false costs its reader far more than one that is missed, so a failure is
//! reported only if a careful caller could have made the calls that led to it.

use crate::frontend::Subject;
use crate::frontend::sanitizers::SanitizerReport;
use crate::model::api::{Constraints, Lifecycle};
use crate::model::calls::{Call, Step, TestCase};
use crate::model::coverage::Place;
use crate::model::field::Leaves;
use crate::model::input::Input;
use crate::model::run::{End, Limit};
use crate::model::value::Number;

/// With more calls than this, a test that runs out of memory or files may simply have asked for too
/// many.
const MANY_CALLS: usize = 16;
/// A hang or an overflow that needs a number beyond this is more likely the number's fault.
const LARGEST_ORDINARY_NUMBER: f64 = 1000.0;
pub const GUESSED_ARGUMENT: &str = "an argument was a guess";
const PASSED_NULL: &str = "the test passed a null pointer";
const ZERO_SETTING: &str = "the configuration of a handle had a zero that it may not have";
const VERY_LARGE: &str = "an argument was very large";

#[derive(Clone, Copy)]
pub struct Blame<'a> {
    pub subject: &'a Subject,
    pub constraints: &'a Constraints,
}

/// Each method returns why a failure is no finding, or `None` if it is one. An input that is not a
/// test of a C library is never to blame.
impl Blame<'_> {
    /// For the reasons that hold whatever the input is.
    pub fn excuse_of_place(self, end: End, place: Option<&Place>) -> Option<&'static str> {
        let api = self.subject.api.as_ref()?;
        let place = place?;
        let assertion = api.assertion_at(place).filter(|_| end == End::Abort);
        if assertion.is_some_and(|assertion| !assertion.is_invariant) {
            Some("the assertion is a precondition")
        } else {
            self.excuse_of_file(place)
        }
    }

    fn excuse_of_file(self, place: &Place) -> Option<&'static str> {
        let api = self.subject.api.as_ref()?;
        api.is_support_file(&place.file).then_some("it lies in a support file")
    }

    pub fn excuse_of_end(self, input: &Input, end: End) -> Option<&'static str> {
        let case = input.calls.as_ref()?;
        self.excuse_of_calls(input).or(match end {
            End::Over(_) | End::Abort if has_large_integer(case) => Some(VERY_LARGE),
            End::Crash { .. } if case.validity().passes_null && has_large_integer(case) => {
                Some(PASSED_NULL)
            }
            End::Crash { signal } if i32::from(signal) == libc::SIGFPE && only_opens(case) => {
                Some(ZERO_SETTING)
            }
            End::Over(limit) if limit != Limit::Steps && case.calls().count() > MANY_CALLS => {
                Some("the test made very many calls")
            }
            End::Abort if may_get_pointer_from_stub(case) => {
                Some("a stub may have given a pointer that is impossible")
            }
            _ => None,
        })
    }

    pub fn excuse_of_report(self, input: &Input, report: &SanitizerReport) -> Option<&'static str> {
        let case = input.calls.as_ref()?;
        let excuse = report.place.as_ref().and_then(|place| self.excuse_of_file(place));
        excuse.or(self.excuse_of_calls(input)).or_else(|| {
            if report.is_about_null() && case.validity().passes_null {
                Some(PASSED_NULL)
            } else if report.is_about_null() && is_only_a_sequence(case) {
                Some("the library may not allow these calls in this order")
            } else if report.is_about_division() && only_opens(case) {
                Some(ZERO_SETTING)
            } else if report.is_about_arithmetic() && has_large_integer(case) {
                Some(VERY_LARGE)
            } else {
                None
            }
        })
    }

    pub fn excuse_of_calls(self, input: &Input) -> Option<&'static str> {
        let case = input.calls.as_ref()?;
        let breaks_rule = || case.breaks(self.constraints).then_some("it broke an inferred rule");
        case.validity()
            .guess
            .or_else(breaks_rule)
            .or(has_impossible_size(case).then_some(VERY_LARGE))
    }
}

/// Whether it has a large integer that the library's source does not name.
fn has_large_integer(case: &TestCase) -> bool {
    case.numbers().into_iter().any(|(leaf, number)| {
        let named = case.slot_of(leaf).map_or(&[][..], |slot| &case.api.usages[slot].numbers);
        let is_ordinary = number.real().abs() <= LARGEST_ORDINARY_NUMBER;
        matches!(number, Number::Int(_)) && !is_ordinary && !named.contains(&number.int())
    })
}

/// Whether it gives a size or a count that no memory could hold.
fn has_impossible_size(case: &TestCase) -> bool {
    const LARGEST_SIZE: i128 = 1 << 48;
    case.numbers().into_iter().any(|(leaf, number)| {
        let is_size = case.slot_of(leaf).is_some_and(|slot| case.api.usages[slot].is_size);
        // Whatever its name, such a number is -1 or a little less when it is added to an address.
        let is_nearly_largest = number.int() > i128::from(u64::MAX) - LARGEST_SIZE;
        is_nearly_largest || (is_size && number.int() > LARGEST_SIZE)
    })
}

/// Whether all that the test chose was the order of its calls: it has no data and makes nothing
/// fail, and its last call takes a handle.
fn is_only_a_sequence(case: &TestCase) -> bool {
    let has_data = case.texts().into_iter().any(|leaf| !case.text(leaf).is_empty());
    let is_plain = |step: &Step| matches!(step, Step::Make(..) | Step::Call(_));
    let takes_handle = case.calls().next_back().is_some_and(|(_, call)| {
        let parameters = &case.api.functions[call.function].signature.parameters;
        parameters.iter().any(|slot| case.api.handle_of(slot.of).is_some())
    });
    takes_handle && !has_data && case.steps.iter().all(|step| is_plain(step))
}

/// Whether it only opens handles, with nothing but what the test has filled in. Nothing says
/// which members of a configuration may be left zero.
fn only_opens(case: &TestCase) -> bool {
    let opens = |call: &Call| case.api.parameter_with(call.function, Lifecycle::Opens).is_some();
    case.steps.iter().all(|step| match &**step {
        Step::Make(..) => true,
        Step::Call(call) => opens(call),
        _ => false,
    })
}

/// Whether a call may ask a stub for a pointer. That is null unless the test gives one, which
/// the real function may never return.
fn may_get_pointer_from_stub(case: &TestCase) -> bool {
    let api = &case.api;
    let mut stubs = case.calls().flat_map(|(_, call)| &api.functions[call.function].stubs_called);
    stubs.any(|&id| {
        api.stubs[id].takes_answers() && api.types.target(api.stubs[id].signature.result).is_some()
    })
}
