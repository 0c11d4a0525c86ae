//! Gives a test's outputs their pattern, and ends it with the getters that show what it did.

use std::collections::HashMap;

use anyhow::Result;

use crate::exec::{Executor, Request};
use crate::model::calls::{Depth, Probe, Reading, Root, TestCase, Value};
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};

const MOST_GETTERS: usize = 2;

pub struct Revealer<'a> {
    pub executor: &'a mut Executor,
    pub limits: Limits,
}

/// One run of a test, with what each of its probes found.
struct Seen {
    run: Run,
    readings: Vec<(Probe, Reading)>,
}

impl Revealer<'_> {
    /// The input with patterns and getters. Its calls take the same paths as before. Any input but
    /// a test of a C library stays as it is.
    pub fn reveal(&mut self, input: &Input) -> Result<Input> {
        let Some(case) = &input.calls else { return Ok(input.clone()) };
        let Some(seen) = self.run(input, case)? else { return Ok(input.clone()) };
        let mut case = case.clone();
        for index in case.possible_outputs() {
            let mut filled = case.clone();
            filled.fill_with_pattern(index);
            // The pattern may happen to act like the variable's value, as any large index would.
            let mut zeroed = filled.clone();
            zeroed.clear_patterns();
            if self.run(input, &filled)?.is_some_and(|now| now.ignores_pattern(&seen))
                && self.run(input, &zeroed)?.is_some_and(|now| now.run.counts == seen.run.counts)
            {
                case = filled;
            }
        }
        let case = self.with_getters(input, &case, seen.run.doubtful)?.unwrap_or(case);
        Ok(Input { calls: Some(case), ..input.clone() })
    }

    /// Adds the first few getters that give something else than they would without the main call.
    fn with_getters(
        &mut self,
        input: &Input,
        case: &TestCase,
        was_doubtful: bool,
    ) -> Result<Option<TestCase>> {
        let present = case.calls().filter(|(_, call)| call.reads_back).count();
        let Some(main_call) = case.main_call().filter(|_| present < MOST_GETTERS) else {
            return Ok(None);
        };
        let mut with_all = case.clone();
        let mut variables_of_getters = Vec::new();
        for getter in case.getters() {
            let first_id = with_all.next_id();
            with_all.read_back(getter);
            variables_of_getters.push((getter, first_id..with_all.next_id()));
        }
        if with_all == *case {
            return Ok(None);
        }
        let after = self.run(input, &with_all)?.filter(|seen| was_doubtful || !seen.run.doubtful);
        let Some(after) = after else { return Ok(None) };
        with_all.drop_steps(|index| index == main_call);
        let before = self.run(input, &with_all)?.map_or(Vec::new(), |seen| seen.readings);
        let before: HashMap<_, _> = before.into_iter().collect();
        let after: HashMap<_, _> = after.readings.into_iter().collect();

        let mut case = case.clone();
        let mut shown = Vec::new();
        for (getter, ids) in variables_of_getters {
            let news = after.iter().find(|&(probe, now)| {
                let is_own = matches!(probe, Probe::Place(place)
                    if matches!(place.root, Root::Variable(id) if ids.contains(&id)));
                is_own && is_news(before.get(probe), now)
            });
            // Several getters that give a text mostly give the same object in other layouts.
            let is_text = matches!(news, Some((_, Reading::Text(_))));
            if news.is_some()
                && present + shown.len() < MOST_GETTERS
                && !(is_text && shown.contains(&true))
            {
                case.read_back(getter);
                shown.push(is_text);
            }
        }
        Ok(Some(case))
    }

    /// `None` unless the test ends well.
    fn run(&mut self, input: &Input, case: &TestCase) -> Result<Option<Seen>> {
        let probed = case.with_probes(Depth::Shallow);
        let probes: Vec<_> = probed.checks().map(|check| check.probe.clone()).collect();
        let input = Input { calls: Some(probed), ..input.clone() };
        let request = Request { counts: true, ..Request::for_readings(self.limits) };
        let run = self.executor.run_one(&input, &request)?;
        let readings = run.readings();
        let is_whole = run.end == End::Exit(0) && readings.len() == probes.len();
        Ok(is_whole.then(|| Seen { run, readings: probes.into_iter().zip(readings).collect() }))
    }
}

/// A getter that could not be called before counts as having given zero.
fn is_news(before: Option<&Reading>, now: &Reading) -> bool {
    match before {
        _ if *now == Reading::Nothing => false,
        None | Some(Reading::Nothing) => {
            !matches!(now, Reading::Integer(0) | Reading::Real(0) | Reading::Null)
        }
        Some(before) => before != now,
    }
}

impl Seen {
    /// Whether the calls did just what they did without the pattern. Then each probe finds what it
    /// found before, or else a part of the pattern that no call has written over.
    fn ignores_pattern(&self, without: &Self) -> bool {
        let mut first_readings = HashMap::new();
        let mut pairs = self.readings.iter().zip(&without.readings);
        self.run.counts == without.run.counts
            && self.run.doubtful == without.run.doubtful
            && self.readings.len() == without.readings.len()
            && pairs.all(|((probe, now), (_, then))| {
                let is_of_variable = matches!(probe, Probe::Place(_));
                let (first_now, first_then) = *first_readings.entry(probe).or_insert((now, then));
                match (now, then) {
                    _ if now == then => true,
                    _ if !is_of_variable || first_now == first_then => false,
                    (Reading::Bytes(now), Reading::Bytes(then)) => now
                        .iter()
                        .zip(then)
                        .all(|(now, then)| now == then || *now == Value::PATTERN_BYTE),
                    _ => now == first_now && then == first_then,
                }
            })
    }
}
