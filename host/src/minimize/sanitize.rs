//! AddressSanitizer and UBSan on the tests, and findings from what they say.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::shrink::{OneByOne, shrink};
use crate::exec::replay::Replayer;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::c::{Build, Source};
use crate::model::coverage::Place;
use crate::model::finding::{Finding, FindingKind};
use crate::model::input::Input;
use crate::model::run::Limits;
use crate::sys::text::visible;

/// A run that trips a sanitizer takes a tenth of a second, so these are shared among all findings.
const SHRINKING_RUNS: usize = 120;

#[derive(Clone)]
pub struct Trip {
    pub place: Option<Place>,
    pub detail: String,
}

impl std::fmt::Display for Trip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.detail)
    }
}

pub struct Sanitizer<'a> {
    subject: &'a Subject<'a>,
    /// Of C or C++.
    build: Option<&'a Build>,
    /// `None` where the compiler has no sanitizers.
    program: Option<&'a Path>,
    trips: Mutex<Vec<(Trip, Input)>>,
    /// A register of the subject lies in AddressSanitizer's own memory.
    is_in_the_way: AtomicBool,
}

impl<'a> Sanitizer<'a> {
    pub fn new(subject: &'a Subject, build: Option<&'a Build>) -> Result<Self> {
        Ok(Self {
            subject,
            build,
            program: build.map_or(Ok(None), Build::sanitized)?,
            trips: Mutex::default(),
            is_in_the_way: AtomicBool::new(false),
        })
    }

    pub fn note(&self) -> Option<String> {
        let why = if self.build.is_some() && self.program.is_none() {
            "this gcc cannot build with them"
        } else if self.is_in_the_way.load(Ordering::Relaxed) {
            "a register lies in AddressSanitizer's own memory"
        } else {
            return None;
        };
        Some(format!("no test was run under the sanitizers, since {why}"))
    }

    fn place_in(&self, line: &str) -> Option<Place> {
        let found = |source: &Source| {
            let name = format!("/{}:", source.path.file_name()?.to_string_lossy());
            let digits =
                line.split_once(&name)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?;
            Some(Place { file: source.name.clone(), line: digits.parse().ok()? })
        };
        self.build?.sources.iter().find_map(found)
    }

    fn run(&self, replayer: &mut Replayer, input: &Input) -> Result<Option<Trip>> {
        let Some(program) = self.program else { return Ok(None) };
        let seen = replayer.run_sanitized(program, &input.stored())?;
        let said = String::from_utf8_lossy(&seen.stderr);
        if said.contains("a register lies in shadow memory") {
            self.is_in_the_way.store(true, Ordering::Relaxed);
        }
        let mut lines = said.lines().skip_while(|line| {
            !line.contains(": runtime error: ") && !line.contains("ERROR: AddressSanitizer: ")
        });
        let Some(first) = lines.next().filter(|_| seen.end == crate::model::run::End::Exit(1))
        else {
            return Ok(None);
        };
        let detail = match first.split_once(": runtime error: ") {
            // An address would differ from run to run.
            Some((_, what)) => {
                what.split(' ').filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" ")
            }
            None => first
                .split("AddressSanitizer: ")
                .nth(1)
                .and_then(|what| what.split([':', '(']).next()?.split(" on ").next())
                .unwrap_or_default()
                .trim()
                .into(),
        };
        Ok(Some(Trip {
            place: [first].into_iter().chain(lines).find_map(|line| self.place_in(line)),
            detail: visible(detail),
        }))
    }

    /// What the sanitizers say of an input. That is remembered for [`Self::findings`].
    pub fn examine(&self, replayer: &mut Replayer, input: &Input) -> Result<Option<Trip>> {
        let trip = self.run(replayer, input)?;
        if let (Some(trip), Ok(mut trips)) = (&trip, self.trips.lock()) {
            trips.push((trip.clone(), input.clone()));
        }
        Ok(trip)
    }

    /// Adds one for each place that has none yet.
    pub fn findings(&self, findings: &mut Vec<Finding>) -> Result<()> {
        let mut trips =
            self.trips.lock().map(|mut trips| std::mem::take(&mut *trips)).unwrap_or_default();
        trips.retain(|(trip, _)| {
            trip.place.is_some() && findings.iter().all(|finding| finding.place != trip.place)
        });
        if trips.is_empty() {
            return Ok(());
        }
        trips.sort_by_key(|(_, input)| (input.size(), input.fingerprint()));
        let (mut executor, mut replayer) = (Executor::of(self.subject, 1)?, Replayer::new()?);
        let mut is_guessed = |input: &Input| -> Result<bool> {
            let request = Request::plain(Limits::QUICK);
            Ok(executor.run_to_end(std::slice::from_ref(input), &request)?[0].guessed)
        };
        let mut smallest = BTreeMap::new();
        for (trip, input) in trips {
            if !smallest.contains_key(&trip.place) && !is_guessed(&input)? {
                smallest.insert(trip.place.clone(), (trip, input));
            }
        }
        let share = SHRINKING_RUNS / smallest.len().max(2);
        for (place, (trip, input)) in smallest {
            let is_good = |input: &Input| {
                let trip = self.run(&mut replayer, input)?;
                Ok(trip.is_some_and(|trip| trip.place == place) && !is_guessed(input)?)
            };
            let input = shrink(input, &mut OneByOne { is_good, runs_left: share })?;
            let detail = self.run(&mut replayer, &input)?.unwrap_or(trip).detail;
            let name = format!("finding-{}", findings.len() + 1);
            findings.push(Finding {
                name,
                kind: FindingKind::Sanitizer,
                detail,
                place,
                input: input.stored(),
                calls: None,
            });
        }
        Ok(())
    }
}
