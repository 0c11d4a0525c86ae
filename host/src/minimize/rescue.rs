//! For a subject that behaves differently in a fresh process than in a worker, as one that reads
//! uninitialised memory does: chooses and shrinks tests by the judge's build alone, which is slow.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::confirm::observe;
use super::cover::{Choice, Tally, cover};
use super::shrink::{OneByOne, shrink};
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::flow::Goals;
use crate::model::input::Input;
use crate::model::run::{End, Limit};
use crate::sys::process::in_lanes;

const MOST_SCREENED: usize = 1500;
const SHRINKING_RUNS: usize = 1500;
/// Each costs seconds, so after this many the rescue makes do with what it has.
const MOST_TIME_OUTS: usize = 2;

struct Screen<'a> {
    subject: &'a Subject<'a>,
    time_outs: AtomicUsize,
}

impl Screen<'_> {
    /// The goals of an input that can be a test.
    fn goals_of(&self, replayer: &mut Replayer, input: &Input) -> Result<Option<Goals>> {
        if self.time_outs.load(Ordering::Relaxed) >= MOST_TIME_OUTS {
            return Ok(None);
        }
        let (seen, goals) = observe(self.subject, replayer, &input.stored(), 0)?;
        self.time_outs
            .fetch_add(usize::from(seen.end == End::Over(Limit::Waiting)), Ordering::Relaxed);
        Ok(seen.exit().map(|_| goals))
    }
}

/// Inputs made from `reserves` that reach goals beyond those `reached`.
pub fn rescue(subject: &Subject, reached: Goals, reserves: &[Input]) -> Result<Vec<Input>> {
    let (mut replayers, reserves) =
        (Replayer::one_for_each_core()?, &reserves[..reserves.len().min(MOST_SCREENED)]);
    let screen = &Screen { subject, time_outs: AtomicUsize::new(0) };
    let news = in_lanes(&mut replayers, reserves, |replayer, input| {
        let mut goals = screen.goals_of(replayer, input)?.unwrap_or_else(|| reached.clone());
        goals.difference_with(&reached);
        Ok(goals)
    })?;
    let choices: Vec<_> = news
        .iter()
        .zip(reserves)
        .map(|(goals, input)| Choice { goals, tier: 0, size: input.size() })
        .collect();
    let chosen = cover(&choices);

    // Each goal becomes the duty of one test, so that they can be shrunk side by side.
    let mut tally = Tally::of(chosen.iter().map(|&index| &news[index]));
    let duty = |&index: &usize| {
        let needed = tally.own(&news[index]);
        tally.remove(&news[index]);
        (index, needed)
    };
    let duties: Vec<_> = chosen.iter().map(duty).collect();
    in_lanes(&mut replayers, &duties, |replayer, (index, needed)| {
        let runs_left = SHRINKING_RUNS / duties.len().max(4);
        let is_good = |input: &Input| {
            let goals = screen.goals_of(replayer, input)?;
            Ok(goals.is_some_and(|goals| needed.iter().all(|&goal| goals[goal])))
        };
        shrink(reserves[*index].clone(), &mut OneByOne { is_good, runs_left })
    })
}
