//! From what the search sighted to findings: one for each place, shrunk and confirmed.

use std::collections::BTreeMap;

use anyhow::Result;

use super::shrink::{Oracle, shrink, trim};
use super::trial::Trial;
use crate::exec::replay::Replayer;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::c::library;
use crate::model::coverage::Place;
use crate::model::finding::{Finding, FindingKind};
use crate::model::input::Input;
use crate::model::language::Language;
use crate::model::run::{End, Limit, Limits, Run};
use crate::search::failures::{FailingInput, FailingInputs};
use crate::sys::text::Text;

const SHRINKING_WORK: u64 = 500_000_000;
/// What may go to finding out whether inputs that met a quick limit meet the full one too.
const CONFIRMING_WORK: u64 = 25 * Limits::FULL.steps;

struct Bad {
    end: End,
    place: Option<Place>,
    input: Input,
}

struct Examiner<'a> {
    subject: &'a Subject<'a>,
    executor: &'a mut Executor,
    limits: Limits,
    allowance: u64,
    confirming_work: u64,
}

impl Examiner<'_> {
    fn trial(&mut self, bad: &Bad) -> impl Oracle {
        let Self { subject, limits, allowance, .. } = *self;
        let is_good = move |run: &Run| {
            run.end == bad.end && !run.guessed && subject.place(run.end, run.place) == bad.place
        };
        Trial {
            executor: self.executor,
            limits,
            is_good,
            is_test: false,
            must_be_sound: false,
            must_kill: None,
            allowance,
        }
    }

    /// `None` if it only met a quick limit, and ends well under the full one.
    fn examine(&mut self, bad: Bad, under_full_limits: bool) -> Result<Option<Bad>> {
        // Each try of an input that waits would cost a turn of the watchdog.
        if bad.end == End::Over(Limit::Waiting) {
            return Ok(Some(bad));
        }
        // Shrinking at the edge of a limit is slow, and wasted on an input that only needed room.
        let bad = if bad.end.might_need_more_room() && !under_full_limits {
            let Some(confirmed) = self.confirm(&bad.input)? else { return Ok(None) };
            if confirmed.end != bad.end {
                return Ok(Some(confirmed));
            }
            bad
        } else {
            bad
        };
        let smallest = shrink(bad.input.clone(), &mut self.trial(&bad))?;
        if !bad.end.might_need_more_room() {
            return Ok(Some(Bad { input: smallest, ..bad }));
        }
        // The smallest input may only just pass the quick limit, so larger ones stand behind it.
        let mut candidates = vec![smallest, trim(bad.input.clone(), &mut self.trial(&bad))?];
        candidates.dedup();
        for input in candidates.iter().take_while(|input| **input != bad.input) {
            if let Some(smaller) = self.confirm(input)? {
                return Ok(Some(smaller));
            }
        }
        Ok(Some(bad))
    }

    /// How the input ends under the full limits, if that is badly and there is work left to find out.
    fn confirm(&mut self, input: &Input) -> Result<Option<Bad>> {
        if self.confirming_work > CONFIRMING_WORK {
            return Ok(None);
        }
        let request = Request::plain(Limits::FULL);
        let run = self.executor.run_to_end(std::slice::from_ref(input), &request)?.remove(0);
        self.confirming_work += run.work;
        Ok(matches!(run.end, End::Over(_) | End::Crash { .. }).then(|| Bad {
            end: run.end,
            place: self.subject.place(run.end, run.place),
            input: run.as_read(input),
        }))
    }
}

pub fn findings(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    failing_inputs: FailingInputs,
) -> Result<Vec<Finding>> {
    let mut by_place = BTreeMap::new();
    for ((end, address), failing_input) in failing_inputs.0 {
        by_place
            .entry((subject.place(end, address), end))
            .or_insert_with(Vec::new)
            .push(failing_input);
    }
    let allowance = SHRINKING_WORK / by_place.len().max(1) as u64;
    let (mut examiner, mut found) =
        (Examiner { subject, executor, limits, allowance, confirming_work: 0 }, Vec::new());
    for ((place, end), failing_inputs) in by_place {
        let best = failing_inputs.into_iter().min_by_key(|failing_input| {
            (!failing_input.under_full_limits, failing_input.input.size())
        });
        let Some(FailingInput { input, under_full_limits }) = best else { continue };
        found.extend(examiner.examine(Bad { end, place, input }, under_full_limits)?);
    }
    let identity = |bad: &Bad| (bad.place.clone(), FindingKind::describe(bad.end).0);
    found.sort_by_key(|bad| (identity(bad), bad.input.size()));
    found.dedup_by_key(|bad| identity(bad));
    // A smashed stack hides the place of a crash that another input has most likely shown.
    let placed: Vec<_> =
        found.iter().filter(|bad| bad.place.is_some()).map(|bad| bad.end).collect();
    found.retain(|bad| bad.place.is_some() || !placed.contains(&bad.end));
    // Outside a library's own code, it is the driver that failed.
    found.retain(|bad| {
        !subject.tests_functions
            || subject.features.language == Language::Python
            || bad.place.as_ref().is_some_and(|place| place.file != library::GENERATED)
    });

    let mut replayer = Replayer::new()?;
    let finding = |(number, Bad { end, place, input }): (usize, _)| {
        let ((kind, mut detail), input) = (FindingKind::describe(end), input.stored());
        let is_fault = matches!(end, End::Crash { .. } | End::Abort);
        match is_fault.then(|| replayer.run(&subject.plain, &input, 0)).transpose()? {
            Some(seen) if matches!(seen.end, End::Exit(_)) => {
                detail.push_str(
                    "; a plain build survives it, so it depends on how memory is laid out",
                );
            }
            seen => {
                let exception = seen.and_then(|seen| seen.exception());
                detail = exception
                    .map_or(detail, |name| format!("aborts, since nothing catches {name}"));
            }
        }
        Ok(Finding { name: format!("finding-{number}"), kind, detail, place, input, calls: None })
    };
    (1..).zip(found).map(finding).collect()
}

/// Gives each finding in a library the calls that lead to it.
pub fn add_calls(subject: &Subject, findings: &mut [Finding]) -> Result<()> {
    let mut replayer = Replayer::new()?;
    for finding in findings.iter_mut().filter(|_| subject.tests_functions) {
        // Given an argument, the driver tells of each call before it makes it.
        let input = crate::model::suite::StoredInput {
            args: vec![Text(b"announce".into())],
            ..finding.input.clone()
        };
        let said = replayer.run(&subject.plain, &input, 0)?.stdout;
        let said = String::from_utf8_lossy(&said);
        let calls: Vec<_> = said.lines().collect();
        finding.calls = Some(calls.join("\n"));
    }
    Ok(())
}
