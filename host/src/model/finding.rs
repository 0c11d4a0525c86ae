//! A finding: an input on which the subject crashes, aborts, hangs or passes a limit.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::calls::render;
use super::coverage::Place;
use super::run::{End, Limit, Limits};
use super::suite::StoredInput;
use crate::sys::text::quoted;

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub name: String,
    pub kind: FindingKind,
    pub detail: String,
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The function around that place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The reason for which covhound.toml accepts it, if that does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// The other lines on which the same cause showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<Place>,
    pub input: StoredInput,
    /// For a library, the statements that lead to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
}

impl Finding {
    /// `earlier` is the number of findings that come before it.
    pub fn new(
        earlier: usize,
        kind: FindingKind,
        detail: String,
        place: Option<Place>,
        input: StoredInput,
    ) -> Self {
        let name = format!("finding-{}", earlier + 1);
        let of_python =
            input.python.as_ref().map(|stored| stored.case.code(&input.stdin.0, &[]).text);
        let of_c = (!input.steps.is_empty()).then(|| render::text(&input.steps));
        let calls = of_python.or(of_c).map(|text| text.trim_end().into());
        Self {
            name,
            kind,
            detail,
            place,
            function: None,
            accepted: None,
            also_at: Vec::new(),
            input,
            calls,
        }
    }
}

/// An entry `[[accept]]` of covhound.toml. It accepts each finding that has all that it names.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub kind: Option<FindingKind>,
    pub function: Option<String>,
    /// The end of the file's path.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub reason: String,
}

impl Acceptance {
    fn matches(&self, finding: &Finding) -> bool {
        let place = finding.place.as_ref();
        let is_in_file = |file: &String| {
            place.is_some_and(|place| {
                Path::new(&place.file).ends_with(file.trim_start_matches("./"))
            })
        };
        // The name of a function in C++ is followed by its parameters.
        let is_in_function = |name: &String| {
            finding
                .function
                .as_ref()
                .is_some_and(|own| own == name || own.split('(').next() == Some(name))
        };
        self.kind.is_none_or(|kind| kind == finding.kind)
            && self.function.as_ref().is_none_or(is_in_function)
            && self.file.as_ref().is_none_or(is_in_file)
            && self.line.is_none_or(|line| place.is_some_and(|place| place.line == line))
    }
}

/// Marks the findings that are accepted. Returns a note on each acceptance that matches none.
pub fn accept(findings: &mut [Finding], acceptances: &[Acceptance]) -> Vec<String> {
    for finding in findings.iter_mut() {
        let acceptance = acceptances.iter().find(|each| each.matches(finding));
        finding.accepted = acceptance.map(|each| each.reason.clone());
    }
    let unused =
        acceptances.iter().filter(|each| !findings.iter().any(|finding| each.matches(finding)));
    unused
        .map(|each| {
            format!(
                "no finding of this run is the one accepted as {}",
                quoted(each.reason.as_bytes())
            )
        })
        .collect()
}

/// A failure in a C library that is not reported as a finding, because the test was to blame.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Dismissed {
    #[serde(flatten)]
    pub place: Option<Place>,
    pub kind: FindingKind,
    pub because: &'static str,
}

/// A function that no test runs.
#[derive(Serialize)]
pub struct Untested {
    pub function: String,
    pub file: String,
    pub reason: String,
    pub remedy: &'static str,
}

impl Finding {
    /// The source code that leads to a finding in a library.
    pub fn statements(&self) -> Option<String> {
        self.calls.clone().or_else(|| self.input.statements())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Abort,
    Crash,
    Hang,
    OutputLimit,
    MemoryLimit,
    Sanitizer,
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Abort => "abort",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::OutputLimit => "output-limit",
            Self::MemoryLimit => "memory-limit",
            Self::Sanitizer => "sanitizer",
        }
    }

    /// The kind of finding that a bad end is, and words for it that follow the name of the subject.
    pub fn describe(end: End) -> (Self, String) {
        let Limits { steps, heap, output, .. } = Limits::FULL;
        match end {
            End::Exit(status) => (Self::Crash, format!("exits with {status}")),
            End::Unfit => (Self::Crash, "cannot be given this input".into()),
            End::Refused(refusal) => (Self::Crash, refusal.describe_refusal().into()),
            End::Abort => (Self::Abort, "aborts".into()),
            End::Crash { signal } => (Self::Crash, crash_detail(signal.into())),
            End::Over(Limit::Steps) => {
                (Self::Hang, format!("takes more than {} million steps", steps / 1_000_000))
            }
            End::Over(Limit::ReadsPastEnd) => {
                (Self::Hang, "keeps reading although its reads fail".into())
            }
            End::Over(Limit::Waiting) => (Self::Hang, "does not end in time".into()),
            End::Over(Limit::Output) => (
                Self::OutputLimit,
                format!(
                    "passes the output limit: {} MiB on stdout or 16 MiB in a file",
                    output >> 20
                ),
            ),
            End::Over(Limit::Memory) => (
                Self::MemoryLimit,
                format!("passes the memory limit: {} MiB of heap or 64 open files", heap >> 20),
            ),
            End::Over(Limit::Processes) => {
                (Self::MemoryLimit, "passes the limit of 32 processes".into())
            }
        }
    }
}

fn crash_detail(signal: i32) -> String {
    let name = signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), String::from);
    match signal {
        // A call of `abort` is an `End::Abort`, so this signal comes from the allocator's checks.
        libc::SIGABRT => "frees a block twice, or writes beyond one".into(),
        libc::SIGSEGV | libc::SIGBUS => {
            format!("dies of {name}, a bad memory access or a stack overflow")
        }
        libc::SIGFPE => format!("dies of {name}, a division by zero or one that overflows"),
        _ => format!("dies of {name}"),
    }
}
