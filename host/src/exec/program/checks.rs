//! The instructions that report what a check looks at.

use super::writer::{Operation, StepKind, Writer};
use crate::model::calls::{Check, Expected, Located, Place, Probe, Value};

/// A probe reports at most this many bytes of an array.
const LONGEST_PROBE: usize = 256;

impl Writer<'_> {
    pub fn check(&mut self, check: &Check, index: usize) {
        if check.expected == Expected::Anything {
            if check.probe == Probe::StubCalls {
                self.put_step(StepKind::NoLine, index, |writer| {
                    writer.put_plain(Operation::ForgetStubCalls);
                });
            }
            return;
        }
        self.put_step(StepKind::Check, index, |writer| match &check.probe {
            Probe::Place(place) => writer.report_place(place, &check.expected),
            Probe::Stream(id) => {
                writer.put_indexed(Operation::Variable, *id);
                writer.put_plain(Operation::ReportStream);
            }
            Probe::Output => writer.put_plain(Operation::ReportOutput),
            Probe::Files => writer.put_plain(Operation::ReportFiles),
            Probe::File(name) => {
                writer.put_with_blob(Operation::Blob, name);
                match &check.expected {
                    Expected::Bytes(bytes) => {
                        let size = bytes.len().min(LONGEST_PROBE);
                        writer.put_indexed(Operation::ReportFileBytes, size);
                    }
                    _ => writer.put_plain(Operation::ReportFileText),
                }
            }
            Probe::FileSize(name) => {
                writer.put_with_blob(Operation::Blob, name);
                writer.put_plain(Operation::ReportFileSize);
            }
            Probe::StubCalls if check.expected == Expected::Unknown => {
                writer.put_plain(Operation::ReportStubLog);
            }
            Probe::StubCalls => writer.put_plain(Operation::ReportStubCalls),
            Probe::StubCall(nth) => writer.put_indexed(Operation::ReportStubCall, *nth),
            Probe::StubCallCount => writer.put_plain(Operation::ReportStubCallCount),
            Probe::LiveBlocks => writer.put_plain(Operation::ReportBlocks),
            Probe::ExitStatus => writer.put_plain(Operation::ReportExit),
        });
    }

    fn report_place(&mut self, place: &Place, expected: &Expected) {
        let Some(located) = self.push_address(place, true) else { return };
        let is_array = located.elements(self.api).is_some();
        let (form, width) = self.integer_form(located);
        match expected {
            Expected::Unknown | Expected::Anything => self.report_unknown(located),
            Expected::Integer(_) => self.put(Operation::ReportInteger, form, width, 0),
            Expected::Negative | Expected::Positive => {
                self.put(Operation::ReportSign, form, width, 0);
            }
            Expected::Real(_) => {
                self.put_indexed(Operation::ReportReal, self.api.types.size(located.of));
            }
            Expected::Null | Expected::NotNull => self.report_equality(&Value::Fixed(0)),
            Expected::Pointer(other) => self.report_equality(other),
            Expected::Text(text) => {
                if !is_array {
                    self.put(Operation::Follow, 1, 0, 1);
                }
                // A little more than is expected shows how a longer string goes on.
                self.put_indexed(Operation::ReportText, text.len() + LONGEST_PROBE);
            }
            Expected::Bytes(bytes) => {
                if !is_array {
                    self.put(Operation::Follow, 1, 0, bytes.len() as u64);
                }
                self.put_indexed(Operation::ReportBytes, bytes.len());
            }
        }
    }

    fn report_equality(&mut self, other: &Value) {
        self.push_word(other);
        self.put_plain(Operation::ReportEqual);
    }

    fn report_unknown(&mut self, located: Located) {
        let types = &self.api.types;
        if let Some((_, count)) = located.elements(self.api) {
            self.put_indexed(Operation::ReportBytes, count.unwrap_or(0).min(LONGEST_PROBE));
        } else if let Some(target) = types.target(located.of) {
            self.put(Operation::ReportPointer, types.is_char(target).into(), 0, 0);
        } else if types.scalar(located.of).is_some_and(|scalar| scalar.is_real()) {
            self.put_indexed(Operation::ReportReal, types.size(located.of));
        } else {
            let (form, width) = self.integer_form(located);
            self.put(Operation::ReportInteger, form, width, 0);
        }
    }
}
