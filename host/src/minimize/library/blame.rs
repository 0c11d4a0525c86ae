//! Whether a failure is the library's fault or the test's.
//!
//! A finding that is false costs its reader far more than one that is missed, so a failure is
//! reported only if a careful caller could have made the calls that led to it.

use crate::frontend::Subject;
use crate::frontend::sanitizers::SanitizerReport;
use crate::model::api::Constraints;
use crate::model::coverage::Place;
use crate::model::input::Input;
use crate::model::run::{End, Limit};

/// With more calls than this, a test that runs out of memory or files may simply have asked for too
/// many.
const MANY_CALLS: usize = 16;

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
        } else if api.is_support_file(&place.file) {
            Some("it lies in a support file")
        } else {
            None
        }
    }

    pub fn excuse_of_end(self, input: &Input, end: End) -> Option<&'static str> {
        let case = input.calls.as_ref()?;
        self.excuse_of_calls(input).or(match end {
            End::Over(_) if case.has_large_number() => Some("an argument was very large"),
            End::Over(limit) if limit != Limit::Steps && case.calls().count() > MANY_CALLS => {
                Some("the test made very many calls")
            }
            End::Abort if case.may_get_pointer_from_stub() => {
                Some("a stub may have given a pointer that is impossible")
            }
            _ => None,
        })
    }

    pub fn excuse_of_report(self, input: &Input, report: &SanitizerReport) -> Option<&'static str> {
        let case = input.calls.as_ref()?;
        let excuse = self.excuse_of_place(End::Exit(1), report.place.as_ref());
        excuse.or(self.excuse_of_calls(input)).or_else(|| {
            if report.is_about_null() && case.validity().passes_null {
                Some("the test passed a null pointer")
            } else if report.is_about_null() && case.is_only_a_sequence() {
                Some("the library may not allow these calls in this order")
            } else if report.is_about_arithmetic() && case.has_large_number() {
                Some("an argument was very large")
            } else {
                None
            }
        })
    }

    pub fn excuse_of_calls(self, input: &Input) -> Option<&'static str> {
        let case = input.calls.as_ref()?;
        let breaks_rule = || case.breaks(self.constraints).then_some("it broke an inferred rule");
        case.validity().guess.or_else(breaks_rule)
    }
}
