//! Finds out what a test may expect, by running it in several fresh processes.
//!
//! Repeating one run would show little. So the runs use two different builds, and some of them are
//! *disturbed*: they get another clock, other random numbers and other junk in unused memory. A test
//! expects only what is the same in all of them.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;

use super::candidate::Candidate;
use super::cover::Choice;
use super::library::checks::{self, Reports};
use super::measure::observe;
use super::sanitize::Sanitizer;
use crate::exec::program::expected_report;
use crate::exec::replay::{Chance, Observation, Replayer};
use crate::frontend::Subject;
use crate::frontend::sanitizers::SanitizerReport;
use crate::model::calls::{Binder, Depth, Recording, TestCase};
use crate::model::goal::GoalSet;
use crate::model::python::{self, StoredTest};
use crate::model::run::End;
use crate::model::suite::{Expectation, StoredInput, Test};
use crate::sys::process::parallel_map_with;
use crate::sys::text::Text;

/// Each number stands for another day on another machine.
const UNDISTURBED: u8 = 0;
const JUDGED_DISTURBANCE: u8 = 0x5b;
const PLAIN_DISTURBANCE: u8 = 0xc6;
/// Output that depends on chance only a little, as a coin toss does, needs many runs to show it.
const MORE_DISTURBANCES: Range<u8> = 1..20;
/// In a Python module, chance that no run reports is mostly the order of a set. Each disturbance needs
/// an interpreter of its own, and with these, two items keep their order by luck once in 2,000 times.
const MORE_ORDERS_OF_SETS: Range<u8> = 1..10;
/// One libc's `strcmp` returns 1 where another's returns the difference of two bytes. So a subject
/// that calls it also runs with results of these sizes.
const ORDER_SIZES: [u32; 2] = [1, 4099];

/// A test whose expectation has been observed.
#[derive(Clone)]
pub struct Confirmed {
    pub input: StoredInput,
    pub expect: Expectation,
    /// Its coverage in the judge's build, and its vectors and kills.
    pub goals: GoalSet,
    /// It took other branches in a disturbed run.
    pub path_varies: bool,
    pub sanitizer_report: Option<SanitizerReport>,
    pub is_white_box: bool,
    /// It leaves a value unchecked, because that varies.
    pub has_varying_value: bool,
    /// For a C library, every check that it could have.
    pub recording: Option<Recording>,
    /// What it was made from.
    pub candidate: Candidate,
}

impl Confirmed {
    /// Gives a test of a C library the chosen ones of the checks in its recording.
    pub fn set_checks(&mut self, chosen: &[bool]) {
        if let Some(recording) = &self.recording {
            give_checks(recording.with_checks(chosen), &mut self.input, &mut self.expect);
        }
    }

    /// Each weakness of a test puts it one tier further back. White-box tests come last.
    pub fn choice(&self) -> Choice<'_> {
        let weaknesses = [
            self.candidate.doubtful,
            self.candidate.input.bypasses_support(),
            self.expect.stdout.is_none(),
            self.expect.any_status,
            self.path_varies,
            self.sanitizer_report.is_some(),
        ];
        let mut tier = weaknesses.map(u8::from).iter().sum();
        if self.is_white_box {
            tier += weaknesses.len() as u8;
        }
        Choice { goals: &self.goals, tier, size: self.candidate.input.size() }
    }
}

/// Why an input cannot be a test after all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    /// It did not end well, or did not end alike in every run.
    Unsteady,
    /// The confinement refused something. The text says what it tried.
    Refused(String),
}

impl Rejection {
    fn of(seen: &Observation) -> Self {
        seen.describe_refusal().map_or(Self::Unsteady, Self::Refused)
    }
}

#[derive(Default)]
pub struct Confirmations {
    pub confirmed: Vec<Confirmed>,
    pub rejections: Vec<Rejection>,
    /// The goals of the candidates that were confirmed, as the workers number them.
    pub kept_goals: GoalSet,
}

pub fn confirm(
    subject: &Subject,
    sanitizer: &Sanitizer,
    candidates: &[Candidate],
) -> Result<Confirmations> {
    // It is built on first use, which must not fall to several threads at once.
    subject.build.program_with_moved_lines()?;
    let results = parallel_map_with(
        &mut Replayer::one_for_each_core(&*subject.build)?,
        candidates,
        |replayer, candidate| confirm_one(subject, sanitizer, replayer, candidate),
    )?;
    let mut confirmations = Confirmations::default();
    for (result, candidate) in results.into_iter().zip(candidates) {
        match result {
            Ok(confirmed) => {
                confirmations.kept_goals.union_with(&candidate.goals);
                confirmations.confirmed.push(confirmed);
            }
            Err(rejection) => confirmations.rejections.push(rejection),
        }
    }
    Ok(confirmations)
}

/// What each stored test would be if it were made now, or `None` if it cannot be a test any more.
/// The input changes only for a test of functions, which holds its own checks.
pub fn expect_anew(
    subject: &Subject,
    tests: &[&Test],
) -> Result<Vec<Option<(StoredInput, Expectation)>>> {
    subject.build.program_with_moved_lines()?;
    parallel_map_with(
        &mut Replayer::one_for_each_core(&*subject.build)?,
        tests,
        |replayer, test| {
            // Only the checks may change, so the driver must skip none of the other steps.
            let without_checks =
                |case: &TestCase| TestCase { is_unguarded: true, ..case.unrecorded() };
            let unrecorded = test.input.bound.as_ref().map(without_checks);
            if unrecorded.is_none() && subject.api.is_some() {
                return Ok(None);
            }
            let mut input = with_probes(test.input.clone().with_calls(unrecorded));
            match &mut input.python {
                Some(stored) if stored.case.is_empty() => return Ok(None),
                Some(stored) => stored.code = None,
                None => {}
            }
            let Ok(runs) = Runs::gather(subject, replayer, &input)? else { return Ok(None) };
            let Some(Observed { mut input, mut expect, recording, .. }) =
                runs.observed(subject, input, false)
            else {
                return Ok(None);
            };
            if let (Some(recording), Some(earlier)) = (recording, &test.input.bound) {
                give_checks(
                    recording.with_checks(&recording.like(earlier)),
                    &mut input,
                    &mut expect,
                );
            }
            Ok(Some((input, expect)))
        },
    )
}

fn with_probes(input: StoredInput) -> StoredInput {
    let probed = input.bound.as_ref().map(|case| case.with_probes(Depth::Deep));
    StoredInput { bound: probed, ..input }
}

/// Makes a recorded test the input's calls, and its driver's report the expected output.
fn give_checks(case: TestCase, input: &mut StoredInput, expect: &mut Expectation) {
    expect.stdout = Some(Text(expected_report(&case)));
    *input = std::mem::take(input).with_calls(Some(case));
}

/// The outer `Result` is a failure of covhound, and the inner one is the verdict on the input.
fn confirm_one(
    subject: &Subject,
    sanitizer: &Sanitizer,
    replayer: &mut Replayer,
    candidate: &Candidate,
) -> Result<Result<Confirmed, Rejection>> {
    let input = with_probes(candidate.input.stored());
    let sanitizer_report = sanitizer.examine(replayer, &candidate.input)?;
    let runs = match Runs::gather(subject, replayer, &input)? {
        Ok(runs) => runs,
        Err(rejection) => return Ok(Err(rejection)),
    };
    let Some(observed) = runs.observed(subject, input, sanitizer_report.is_some()) else {
        return Ok(Err(Rejection::Unsteady));
    };
    let mut goals = subject.wanted_by_judge(runs.goals);
    goals.union_with(&candidate.goals.vectors());
    // A test that does not check its output is not known to kill anything.
    if observed.expect.stdout.is_some() {
        goals.union_with(&candidate.goals.kills());
    }
    Ok(Ok(Confirmed {
        input: observed.input,
        expect: observed.expect,
        goals,
        path_varies: runs.path_varies,
        sanitizer_report,
        is_white_box: candidate.input.is_white_box(),
        has_varying_value: observed.has_varying_value,
        recording: observed.recording,
        candidate: candidate.clone(),
    }))
}

/// The runs that a test needs beyond the usual ones.
fn more_disturbances(subject: &Subject, input: &StoredInput, seen: Chance) -> Range<u8> {
    let is_set = |slot: &python::Slot| matches!(slot.value, python::Value::Set(_));
    let passes_a_set = input.python.as_ref().is_some_and(|it| it.case.slots().iter().any(is_set));
    match seen {
        Chance::Consulted => MORE_DISTURBANCES,
        Chance::NotSeen if !subject.consults_chance && !passes_a_set => 0..0,
        _ if subject.python.is_some() => MORE_ORDERS_OF_SETS,
        _ => MORE_DISTURBANCES,
    }
}

/// An input with what it may expect.
struct Observed {
    input: StoredInput,
    expect: Expectation,
    has_varying_value: bool,
    recording: Option<Recording>,
}

/// Several runs of one input, which all ended alike.
struct Runs {
    /// The undisturbed run on the judge's build.
    first: Observation,
    goals: GoalSet,
    /// The output of the first run, and then of the others.
    outputs: Vec<Vec<u8>>,
    /// The output of the runs that differ from the first only in the size of `strcmp`'s results,
    /// or in the numbers of the source's lines.
    resized_outputs: Vec<Vec<u8>>,
    /// The files that all runs wrote alike.
    files: BTreeMap<String, Text>,
    path_varies: bool,
    status_varies: bool,
}

impl Runs {
    fn gather(
        subject: &Subject,
        replayer: &mut Replayer,
        input: &StoredInput,
    ) -> Result<Result<Self, Rejection>> {
        let (first, goals) = observe(subject, replayer, input, UNDISTURBED)?;
        if !first.end.can_be_a_test() {
            return Ok(Err(Rejection::of(&first)));
        }
        let mut files = first.files.clone();
        files.retain(|_, content| as_in_another_checkout(subject, &content.0) == content.0);
        let mut runs = Self {
            files,
            outputs: vec![first.stdout.clone(), as_in_another_checkout(subject, &first.stdout)],
            first,
            goals,
            resized_outputs: Vec::new(),
            path_varies: false,
            status_varies: false,
        };

        let mut disturbances = vec![JUDGED_DISTURBANCE];
        while let Some(disturbance) = disturbances.pop() {
            let (seen, goals) = observe(subject, replayer, input, disturbance)?;
            if seen.end != runs.first.end {
                return Ok(Err(Rejection::of(&seen)));
            }
            if disturbance == JUDGED_DISTURBANCE {
                disturbances.extend(more_disturbances(subject, input, seen.chance));
            }
            runs.keep_same_files(&seen);
            runs.outputs.push(seen.stdout);
            runs.path_varies |= goals != runs.goals;
        }

        // Tests of functions are many, and their checks show all that a calm run here would add.
        let calm = (!subject.tests_functions).then_some(UNDISTURBED);
        for disturbance in calm.into_iter().chain([PLAIN_DISTURBANCE]) {
            let seen = replayer.run(&subject.plain, input, disturbance)?;
            if !runs.accept_plain_end(seen.end) {
                return Ok(Err(Rejection::of(&seen)));
            }
            runs.keep_same_files(&seen);
            runs.outputs.push(seen.stdout);
        }

        // The outputs of these runs are treated alike, so one run can differ in both ways.
        let moved = subject.build.program_with_moved_lines()?;
        let mut resized = Vec::new();
        if subject.compares_strings {
            let programs = [&subject.plain, moved.as_ref().unwrap_or(&subject.plain)];
            for (program, size) in programs.into_iter().zip(ORDER_SIZES) {
                resized.push(replayer.run_with_order_size(program, input, size)?);
            }
        } else if let Some(program) = moved {
            resized.push(replayer.run(&program, input, UNDISTURBED)?);
        }
        for seen in resized {
            if !runs.accept_plain_end(seen.end) {
                return Ok(Err(Rejection::of(&seen)));
            }
            runs.keep_same_files(&seen);
            runs.resized_outputs.push(seen.stdout);
        }
        Ok(Ok(runs))
    }

    fn keep_same_files(&mut self, seen: &Observation) {
        self.files.retain(|name, content| seen.files.get(name) == Some(content));
    }

    /// The plain build may exit with another status, as a `void main` does, but it must exit.
    fn accept_plain_end(&mut self, end: End) -> bool {
        self.status_varies |= end != self.first.end;
        end == self.first.end || matches!((end, self.first.end), (End::Exit(_), End::Exit(_)))
    }

    /// Returns `None` if these runs support no test.
    fn observed(
        &self,
        subject: &Subject,
        mut input: StoredInput,
        is_undefined: bool,
    ) -> Option<Observed> {
        let end_only = Expectation {
            exit: self.first.exit()?,
            any_status: self.status_varies,
            raises: self.first.exception(),
            stdout: None,
            files: BTreeMap::new(),
        };
        if !subject.tests_functions {
            let expect = self.expectation_of_program(end_only, is_undefined);
            return Some(Observed { input, expect, has_varying_value: false, recording: None });
        }
        // Calls must be defined, and must all be made in every run.
        if self.first.end != End::Exit(0)
            || self.status_varies
            || is_undefined
            || self.first.stdout.is_empty()
        {
            return None;
        }
        let Some(probed) = &input.bound else { return self.observed_in_python(input, end_only) };
        let reports = Reports { of_runs: &self.outputs, resized: &self.resized_outputs };
        let recording = checks::record(probed, &reports, &subject.project_paths)?;
        // If both its path and a value vary, it acts on junk, and may well crash in another build.
        let has_varying_value = recording.varying > 0;
        if self.path_varies && has_varying_value {
            return None;
        }
        // Other commands refuse a whole suite if one of its tests cannot be read back.
        Binder::new(&recording.case.api).bind(&recording.case.named(), recording.case.unit).ok()?;
        let mut expect = end_only;
        give_checks(recording.with_checks(&recording.usual()), &mut input, &mut expect);
        Some(Observed { input, expect, has_varying_value, recording: Some(recording) })
    }

    fn expectation_of_program(&self, mut expect: Expectation, is_undefined: bool) -> Expectation {
        let mut outputs = self.outputs.iter().chain(&self.resized_outputs);
        if is_undefined {
            // Undefined behaviour may give any result, so the test expects only that the program ends.
            expect.any_status = self.first.end != End::Abort;
        } else if outputs.all(|output| *output == self.first.stdout) {
            expect.stdout = Some(Text(self.first.stdout.clone()));
            expect.files.clone_from(&self.files);
        }
        expect
    }

    /// The output of a Python module's driver lists what could be checked after each step. A check
    /// whose value varies is left out.
    fn observed_in_python(
        &self,
        mut input: StoredInput,
        mut expect: Expectation,
    ) -> Option<Observed> {
        let runs: Result<Vec<_>, _> =
            self.outputs.iter().map(|json| serde_json::from_slice(json)).collect();
        let (seen, has_varying_value) = python::agreed(&runs.ok()?)?;
        let stored = StoredTest::recorded(input.python?.case, &input.stdin.0, seen);
        expect.stdout = stored.code.clone().map(|code| Text(code.into_bytes()));
        input.python = Some(stored);
        Some(Observed { input, expect, has_varying_value, recording: None })
    }
}

/// The output as it would be if the project lay in another folder.
fn as_in_another_checkout(subject: &Subject, output: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(output);
    let named: Vec<_> = subject.project_paths.iter().filter(|path| text.contains(*path)).collect();
    if named.is_empty() {
        return output.to_vec();
    }
    let mut moved = text.into_owned();
    for path in named {
        moved = moved.replace(path, "/elsewhere");
    }
    moved.into_bytes()
}
