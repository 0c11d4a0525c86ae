//! Turns the inputs that failed in the search into findings: one for each kind and place, with the
//! smallest input that shows it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::library::blame::{Blame, GUESSED_ARGUMENT};
use super::oracle::{Steady, WorkerOracle};
use super::sanitize::Sanitizer;
use super::shrink::{Oracle, shrink, trim};
use crate::exec::replay::Replayer;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::model::coverage::Place;
use crate::model::finding::{Dismissed, Finding, FindingKind};
use crate::model::input::Input;
use crate::model::run::{End, Limit, Limits, Run};
use crate::model::suite::StoredInput;
use crate::search::failures::FailingInput;

/// The work that all findings share for shrinking.
const SHRINKING_WORK: u64 = 500_000_000;
/// The work for finding out whether inputs that met a quick limit meet the full one too.
const CONFIRMING_WORK: u64 = 25 * Limits::FULL.steps;

/// An input that fails, with its source line.
struct Failure {
    end: End,
    place: Option<Place>,
    input: Input,
    /// See `FailingInput::is_guessed`.
    is_guessed: bool,
}

impl Failure {
    /// Failures with the same identity make one finding.
    fn identity(&self) -> (Option<Place>, FindingKind) {
        let (kind, _) = FindingKind::describe(self.end);
        (self.place.clone(), kind)
    }
}

/// The failures that are reported, and those of a C library that are not.
#[derive(Default)]
pub struct Findings {
    pub reported: Vec<Finding>,
    pub dismissed: BTreeSet<Dismissed>,
}

impl Findings {
    pub fn report(
        &mut self,
        kind: FindingKind,
        detail: String,
        place: Option<Place>,
        input: StoredInput,
    ) {
        self.reported.push(Finding::new(self.reported.len(), kind, detail, place, input));
    }

    pub fn dismiss(&mut self, kind: FindingKind, place: Option<Place>, because: &'static str) {
        let place = place.filter(|place| !place.is_generated());
        self.dismissed.insert(Dismissed { place, kind, because });
    }
}

pub fn from_failures(
    blame: Blame,
    executor: &mut Executor,
    sanitizer: &Sanitizer,
    limits: Limits,
    failing_inputs: Vec<FailingInput>,
) -> Result<Findings> {
    let subject = blame.subject;
    let mut findings = Findings::default();
    // Several addresses may lie on one line.
    let mut by_line: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for each in failing_inputs {
        let place = subject.place(each.end, each.place);
        match blame.excuse_of_place(each.end, place.as_ref()) {
            Some(excuse) => findings.dismiss(FindingKind::describe(each.end).0, place, excuse),
            None => by_line.entry((place, each.end)).or_default().push(each),
        }
    }
    let allowance = SHRINKING_WORK / by_line.len().max(1) as u64;
    let mut shrinker = FailureShrinker { subject, executor, limits, allowance, confirming_work: 0 };
    let mut failures = Vec::new();
    for ((place, end), inputs) in by_line {
        let rank =
            |each: &FailingInput| (each.is_guessed, !each.under_full_limits, each.input.size());
        let Some(best) = inputs.into_iter().min_by_key(rank) else { continue };
        let failure = Failure { end, place, input: best.input, is_guessed: best.is_guessed };
        let Some(failure) = shrinker.shrink(failure, best.under_full_limits)? else { continue };
        let guess = failure.is_guessed.then_some(GUESSED_ARGUMENT);
        match blame.excuse_of_end(&failure.input, failure.end).or(guess) {
            Some(excuse) => findings.dismiss(failure.identity().1, failure.place, excuse),
            None => failures.push(failure),
        }
    }

    let mut replayer = Replayer::new(&*subject.build)?;
    if subject.api.is_some() {
        failures = with_first_errors(blame, sanitizer, &mut replayer, failures, &mut findings)?;
    }
    for Failure { end, place, input, .. } in worth_reporting(subject, failures) {
        let input = input.stored();
        let (kind, detail) = describe(subject, &mut replayer, end, &input)?;
        findings.report(kind, detail, place, input);
    }
    Ok(findings)
}

/// A crash may come long after its cause, or have no place at all if it smashed the stack. So each
/// is moved to the line of the first error that the sanitizers see.
fn with_first_errors(
    blame: Blame,
    sanitizer: &Sanitizer,
    replayer: &mut Replayer,
    failures: Vec<Failure>,
    findings: &mut Findings,
) -> Result<Vec<Failure>> {
    let mut kept = Vec::new();
    for mut failure in failures {
        let mut excuse = None;
        if matches!(failure.end, End::Crash { .. }) {
            if let Some(report) = sanitizer.examine(replayer, &failure.input)? {
                excuse = blame.excuse_of_report(&failure.input, &report);
                failure.place = report.place.or(failure.place);
            } else if sanitizer.saw_no_error(&failure.input) {
                excuse = Some("it does not happen under the sanitizers");
            }
        }
        if failure.place.as_ref().is_none_or(Place::is_generated) {
            excuse = excuse.or(Some("it was not in the library's own code"));
        }
        match excuse {
            Some(excuse) => findings.dismiss(failure.identity().1, failure.place, excuse),
            None => kept.push(failure),
        }
    }
    Ok(kept)
}

fn worth_reporting(subject: &Subject, mut failures: Vec<Failure>) -> Vec<Failure> {
    failures.sort_by_key(|failure| (failure.identity(), failure.input.size()));
    failures.dedup_by_key(|failure| failure.identity());

    // A smashed stack hides the place of a crash. If another input crashes in the same way at a known
    // place, it is most likely the same bug.
    let placed = failures.iter().filter(|failure| failure.place.is_some());
    let placed_ends: Vec<_> = placed.map(|failure| failure.end).collect();
    failures.retain(|failure| failure.place.is_some() || !placed_ends.contains(&failure.end));

    if subject.driver_can_crash {
        failures
            .retain(|failure| failure.place.as_ref().is_some_and(|place| !place.is_generated()));
    }
    failures
}

/// A crash or an abort is tried on the plain build too, which is the one that the user will try.
fn describe(
    subject: &Subject,
    replayer: &mut Replayer,
    end: End,
    input: &StoredInput,
) -> Result<(FindingKind, String)> {
    let (kind, mut detail) = FindingKind::describe(end);
    if matches!(end, End::Crash { .. } | End::Abort) {
        let seen = replayer.run(&subject.plain, input, 0)?;
        if matches!(seen.end, End::Exit(_)) {
            detail += "; a plain build survives it, so it depends on how memory is laid out";
        } else if let Some(exception) = seen.exception() {
            detail = format!("aborts, since nothing catches {exception}");
        }
    }
    Ok((kind, detail))
}

struct FailureShrinker<'a> {
    subject: &'a Subject,
    executor: &'a mut Executor,
    limits: Limits,
    /// The work for shrinking one failure.
    allowance: u64,
    /// The work that has gone to runs under the full limits.
    confirming_work: u64,
}

impl FailureShrinker<'_> {
    /// Returns `None` if the input met only a quick limit, and was not shown to crash or to meet a
    /// limit under the full ones.
    fn shrink(&mut self, failure: Failure, under_full_limits: bool) -> Result<Option<Failure>> {
        // Each try of an input that blocks would have to wait for the watchdog. Nor is a hang
        // worth its many runs if it is unlikely to be reported.
        let is_hopeless = failure.is_guessed && matches!(failure.end, End::Over(_));
        if failure.end == End::Over(Limit::Waiting) || is_hopeless {
            return Ok(Some(failure));
        }
        if !failure.end.might_need_more_room() {
            let input = shrink(failure.input.clone(), &mut self.oracle(&failure))?;
            // The guess may have been in a step that had nothing to do with the failure.
            let is_guessed = failure.is_guessed
                && self.executor.run_one(&input, &Request::plain(self.limits))?.guessed;
            return Ok(Some(Failure { input, is_guessed, ..failure }));
        }

        // Shrinking at the edge of a limit is slow, and is wasted on an input that only needed room.
        if !under_full_limits {
            match self.run_under_full_limits(&failure.input)? {
                Some(confirmed) if confirmed.end == failure.end => {}
                other => return Ok(other),
            }
        }
        // Shrinking uses the quick limits, so its result may pass those only just, and not the full
        // ones. Then an input that was only trimmed is tried, and last the original stands.
        let smallest = shrink(failure.input.clone(), &mut self.oracle(&failure))?;
        let trimmed = trim(failure.input.clone(), &mut self.oracle(&failure))?;
        let mut candidates = vec![smallest, trimmed];
        candidates.dedup();
        for input in candidates.iter().take_while(|input| **input != failure.input) {
            if let Some(smaller) = self.run_under_full_limits(input)? {
                return Ok(Some(smaller));
            }
        }
        Ok(Some(failure))
    }

    /// Accepts the inputs that fail in the same way at the same place.
    fn oracle(&mut self, failure: &Failure) -> impl Oracle {
        let subject = self.subject;
        let is_good = move |run: &Run| {
            run.end == failure.end
                && (failure.is_guessed || !run.guessed)
                && subject.place(run.end, run.place) == failure.place
        };
        WorkerOracle {
            executor: self.executor,
            limits: self.limits,
            is_good,
            needs_counts: false,
            steady: Steady::Nothing,
            must_kill: None,
            allowance: self.allowance,
        }
    }

    /// Returns `None` if the input ends well, or if no work is left to find out.
    fn run_under_full_limits(&mut self, input: &Input) -> Result<Option<Failure>> {
        if self.confirming_work > CONFIRMING_WORK {
            return Ok(None);
        }
        let request = Request::plain(Limits::FULL);
        let run = self.executor.run_one(input, &request)?;
        self.confirming_work += run.work;
        if !matches!(run.end, End::Over(_) | End::Crash { .. }) {
            return Ok(None);
        }
        let place = self.subject.place(run.end, run.place);
        Ok(Some(Failure {
            end: run.end,
            place,
            input: run.as_read(input),
            is_guessed: run.guessed,
        }))
    }
}
