//! For a subject that behaves differently in a fresh process than in a worker, as one that reads
//! uninitialised memory does: chooses and shrinks tests by the judge's build alone, which is slow.

use anyhow::Result;

use super::confirm::observe;
use super::cover::{Choice, Tally, cover};
use super::shrink::{Oracle, shrink};
use crate::executor::fresh::Replayer;
use crate::input::Input;
use crate::outcome::Read;
use crate::process::in_lanes;
use crate::subject::c::Subject;
use crate::subject::flow::Goals;

const MOST_SCREENED: usize = 1500;
const SHRINKING_RUNS: usize = 1500;

struct FreshTrial<'a> {
    subject: &'a Subject<'a>,
    replayer: &'a mut Replayer,
    needed: &'a [usize],
    runs_left: usize,
}

/// The goals of an input that can be a test.
fn goals_of(subject: &Subject, replayer: &mut Replayer, input: &Input) -> Result<Option<Goals>> {
    let (seen, goals) = observe(subject, replayer, &input.stored(), 0)?;
    Ok(seen.exit().map(|_| goals))
}

impl Oracle for FreshTrial<'_> {
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        for (index, input) in candidates.iter().enumerate().take(self.runs_left) {
            self.runs_left -= 1;
            let goals = goals_of(self.subject, self.replayer, input)?;
            if goals.is_some_and(|goals| self.needed.iter().all(|&goal| goals[goal])) {
                return Ok(Some((index, input.clone())));
            }
        }
        Ok(None)
    }

    fn reads(&mut self, _: &Input) -> Result<Vec<Read>> {
        Ok(Vec::new())
    }

    fn is_spent(&self) -> bool {
        self.runs_left == 0
    }
}

/// Inputs made from `reserves` that reach goals beyond those `reached`.
pub fn rescue(subject: &Subject, reached: Goals, reserves: &[Input]) -> Result<Vec<Input>> {
    let (mut replayers, reserves) =
        (Replayer::one_for_each_core()?, &reserves[..reserves.len().min(MOST_SCREENED)]);
    let news = in_lanes(&mut replayers, reserves, |replayer, input| {
        let mut goals = goals_of(subject, replayer, input)?.unwrap_or_else(|| reached.clone());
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
        shrink(reserves[*index].clone(), &mut FreshTrial { subject, replayer, needed, runs_left })
    })
}
