//! Runs inputs under AddressSanitizer and UBSan, and makes findings of what those report.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::findings::Findings;
use super::library::blame::{Blame, GUESSED_ARGUMENT};
use super::shrink::{OneByOne, shrink};
use crate::exec::replay::Replayer;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::sanitizers::{SanitizerReport, Sanitizers};
use crate::model::calls::TestCase;
use crate::model::finding::FindingKind;
use crate::model::input::Input;
use crate::model::run::{End, Limits};
use crate::sys::process::parallel_map_with;

/// All findings share this many runs.
const SHRINKING_RUNS: usize = 120;

pub struct Sanitizer<'a> {
    subject: &'a Subject,
    sanitizers: Sanitizers,
    /// Every report so far, with its input.
    reports: Mutex<Vec<(SanitizerReport, Input)>>,
    /// How each input that drew no report ended, by its fingerprint, so that none is run twice.
    unreported: Mutex<BTreeMap<u64, End>>,
    has_register_clash: AtomicBool,
}

impl<'a> Sanitizer<'a> {
    pub fn new(subject: &'a Subject) -> Result<Self> {
        Ok(Self {
            subject,
            sanitizers: subject.build.sanitizers()?,
            reports: Mutex::default(),
            unreported: Mutex::default(),
            has_register_clash: AtomicBool::new(false),
        })
    }

    /// Returns what the sanitizers say of an input, and remembers it for [`Self::add_findings`].
    pub fn examine(
        &self,
        replayer: &mut Replayer,
        input: &Input,
    ) -> Result<Option<SanitizerReport>> {
        if self.lock_unreported().contains_key(&input.fingerprint()) {
            return Ok(None);
        }
        let Some(report) = self.run(replayer, input)? else { return Ok(None) };
        if input.calls.as_ref().is_some_and(TestCase::has_pattern) {
            self.examine(replayer, &input.without_patterns())?;
        } else {
            let mut reports = self.reports.lock().unwrap_or_else(PoisonError::into_inner);
            reports.push((report.clone(), input.clone()));
        }
        Ok(Some(report))
    }

    fn lock_unreported(&self) -> MutexGuard<'_, BTreeMap<u64, End>> {
        self.unreported.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether an input that has been examined ran to its end. That is not so without sanitizers.
    pub fn saw_no_error(&self, input: &Input) -> bool {
        self.lock_unreported().get(&input.fingerprint()) == Some(&End::Exit(0))
    }

    /// Examines inputs only for the findings that they may give.
    pub fn examine_all(&self, inputs: &[Input]) -> Result<()> {
        let mut replayers = Replayer::one_for_each_core(&*self.subject.build)?;
        parallel_map_with(&mut replayers, inputs, |replayer, input| self.examine(replayer, input))?;
        Ok(())
    }

    /// Tells the user if the sanitizers should have been used and could not be.
    pub fn note(&self) -> Option<String> {
        let why = if matches!(self.sanitizers, Sanitizers::Unavailable) {
            "this gcc cannot build with them"
        } else if self.has_register_clash.load(Ordering::Relaxed) {
            "a register lies in AddressSanitizer's own memory"
        } else {
            return None;
        };
        Some(format!("no test was run under the sanitizers, since {why}"))
    }

    /// Adds a finding for each place that a report points at and that has no finding yet.
    pub fn add_findings(&self, blame: Blame, findings: &mut Findings) -> Result<()> {
        let mut reports = self.reports.lock().unwrap_or_else(PoisonError::into_inner).clone();
        reports.retain(|(report, _)| {
            report.place.is_some()
                && findings.reported.iter().all(|finding| finding.place != report.place)
        });
        if reports.is_empty() {
            return Ok(());
        }
        // The reports came from several threads, so they need an order that is the same in each run.
        reports.sort_by_key(|(_, input)| (input.size(), input.fingerprint()));

        let mut executor = Executor::of(self.subject, 1)?;
        let mut smallest = BTreeMap::new();
        let mut excused = BTreeMap::new();
        for (report, input) in reports {
            if smallest.contains_key(&report.place) {
                continue;
            }
            let mut excuse = blame.excuse_of_report(&input, &report);
            if excuse.is_none() && has_guessed_argument(&mut executor, &input)? {
                excuse = Some(GUESSED_ARGUMENT);
            }
            if let Some(excuse) = excuse {
                excused.entry(report.place).or_insert(excuse);
            } else {
                smallest.insert(report.place.clone(), (report, input));
            }
        }
        for (place, excuse) in excused.into_iter().filter(|(at, _)| !smallest.contains_key(at)) {
            findings.dismiss(FindingKind::Sanitizer, place, excuse);
        }

        let mut replayer = Replayer::new(&*self.subject.build)?;
        let runs_for_each = SHRINKING_RUNS / smallest.len().max(2);
        for (place, (first_report, input)) in smallest {
            let is_good = |input: &Input| {
                let report = self.run(&mut replayer, input)?;
                let is_same = report.is_some_and(|report| {
                    report.place == place && blame.excuse_of_report(input, &report).is_none()
                });
                Ok(is_same && !has_guessed_argument(&mut executor, input)?)
            };
            let input = shrink(input, &mut OneByOne { is_good, runs_left: runs_for_each })?;
            let detail = self.run(&mut replayer, &input)?.unwrap_or(first_report).detail;
            findings.report(FindingKind::Sanitizer, detail, place, input.stored());
        }
        Ok(())
    }

    fn run(&self, replayer: &mut Replayer, input: &Input) -> Result<Option<SanitizerReport>> {
        let Sanitizers::Built(program) = &self.sanitizers else { return Ok(None) };
        let seen = replayer.run_sanitized(&program.path, &input.stored())?;
        let stderr = String::from_utf8_lossy(&seen.stderr);
        if program.clashes_with_register(&stderr) {
            self.has_register_clash.store(true, Ordering::Relaxed);
        }
        // A sanitizer exits with 1. With any other end, the subject printed those words itself.
        let report = if seen.end == End::Exit(1) { program.read_report(&stderr) } else { None };
        if report.is_none() {
            self.lock_unreported().insert(input.fingerprint(), seen.end);
        }
        Ok(report)
    }
}

/// If covhound had to guess at an argument, the input is more likely at fault than the code.
fn has_guessed_argument(executor: &mut Executor, input: &Input) -> Result<bool> {
    Ok(executor.run_one(input, &Request::plain(Limits::QUICK))?.guessed)
}
