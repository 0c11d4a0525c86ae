//! Chooses the tests, and shrinks each for as long as it keeps the goals that are its alone.
//!
//! A test may lose any goal that another one reaches too. That goal then belongs to the other test
//! alone, which must keep it when its own turn comes. So the suite as a whole loses nothing.

use std::cmp::Reverse;

use anyhow::Result;

use super::candidate::Candidate;
use super::cover::Selection;
use super::kills::KillChecker;
use super::library::outputs::Revealer;
use super::nested;
use super::oracle::{Steady, WorkerOracle, run_with_counts};
use super::sanitize::Sanitizer;
use super::shrink::{Customs, Oracle, conform, make_distinct, shrink};
use crate::exec::Executor;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::flow::Requirement;
use crate::model::goal::{GoalCounts, GoalSet};
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};

/// The work that all tests share.
const SHRINKING_WORK: u64 = 2_000_000_000;
/// The tests of a C library are many, and start far longer than a reader would like.
const SHRINKING_WORK_FOR_CALLS: u64 = 3_000_000_000;
/// A package may have thousands of tests, so Python's work grows with their number.
const WORK_FOR_A_PYTHON_TEST: u64 = 40_000_000;
/// Each test may take this much more to make its data distinct, and again to conform.
const FINISHING_WORK: u64 = 5_000_000;
/// Keeping kills makes each step of shrinking dearer.
const SHRINKING_WORK_FOR_KILLS: u64 = 2_000_000_000;
/// This cap keeps one huge input from taking the work of all the others.
const LARGEST_WEIGHT: u64 = 10_000;

pub struct TestShrinker<'a, 'k> {
    pub subject: &'a Subject,
    pub executor: &'a mut Executor,
    pub limits: Limits,
    pub sanitizer: &'a Sanitizer<'a>,
    pub kills: Option<&'a mut KillChecker<'k>>,
}

#[derive(Clone, Copy)]
enum Job<'a> {
    /// Shrinks a test with this much work, and then makes its data and its outputs tell more.
    Shrink(u64),
    /// Gives it the set-up that other tests have.
    Conform(&'a Customs),
    /// Only finds out which of its goals this other input reaches.
    Try(&'a Input),
}

/// A test's share of the work. A longer input needs more tries, and each try costs more.
fn weight(test: &Candidate) -> u64 {
    (8 + test.input.size() as u64).pow(2).min(LARGEST_WEIGHT)
}

impl TestShrinker<'_, '_> {
    pub fn choose_and_shrink(
        mut self,
        candidates: &[Candidate],
        selection: Selection,
    ) -> Result<Vec<Candidate>> {
        let choices: Vec<_> = candidates.iter().map(Candidate::choice).collect();
        let chosen = selection.choose(&choices);
        // A long input kills much by its sheer size, and is no test that anyone would read.
        let mut sizes: Vec<_> = chosen.iter().map(|&index| choices[index].size).collect();
        sizes.sort_unstable();
        let largest = sizes.get(sizes.len() / 2).map_or(0, |median| 4 * median + 16);
        let reserves = selection.reserves(&choices, &chosen, largest);
        let mut chosen: Vec<_> =
            chosen.into_iter().map(|index| candidates[index].clone()).collect();
        // Doubtful tests go first, and then the largest, since the early ones can shed the most.
        chosen.sort_by_cached_key(|test| Reverse((test.tier(), test.input.size())));

        // For each tier, the goals of the tests in it and in better ones. A test may leave a goal
        // only to one that is no worse than itself.
        let mut counts: [_; Candidate::TIERS] = std::array::from_fn(|tier| {
            let tests = chosen.iter().filter(|test| usize::from(test.tier()) <= tier);
            GoalCounts::of(tests.map(|test| &test.goals))
        });
        let mut work_left =
            if self.subject.api.is_some() { SHRINKING_WORK_FOR_CALLS } else { SHRINKING_WORK };
        if self.subject.python.is_some() {
            work_left = WORK_FOR_A_PYTHON_TEST * chosen.len() as u64;
        }
        if self.kills.is_some() {
            work_left += SHRINKING_WORK_FOR_KILLS;
        }
        let mut weight_left: u64 = chosen.iter().map(weight).sum();
        let on_one_core = self.executor.keep_on_one_core();
        if let (Some(_), Some(checker)) = (&on_one_core, &mut self.kills) {
            checker.replace_workers();
        }
        let mut replayer = Replayer::new(&*self.subject.build)?;

        for test in &mut chosen {
            let allowance = work_left * weight(test) / weight_left;
            weight_left -= weight(test);
            work_left -= self.improve(test, &mut counts, Job::Shrink(allowance), &mut replayer)?;
        }
        let mut room = selection.room(&choices).saturating_sub(chosen.len());
        let mut next = 0;
        while next < chosen.len() && room > 0 {
            let Some(mut parts) = self.split(&chosen[next], &mut counts, &mut replayer)? else {
                next += 1;
                continue;
            };
            for part in &mut parts {
                self.improve(part, &mut counts, Job::Shrink(FINISHING_WORK), &mut replayer)?;
            }
            chosen.splice(next..=next, parts);
            room -= 1;
        }
        let customs = Customs::of(chosen.iter().filter_map(|test| test.input.calls.as_ref()));
        for test in chosen.iter_mut().filter(|test| test.input.calls.is_some()) {
            self.improve(test, &mut counts, Job::Conform(&customs), &mut replayer)?;
        }
        if !self.subject.tests_functions {
            self.nest_one(&mut chosen, candidates, &mut counts, &mut replayer)?;
        }
        // A reserve is there for all that it does, so it may lose only what it has no use for.
        for &index in &reserves {
            let test = &candidates[index];
            let allowance = SHRINKING_WORK_FOR_KILLS / reserves.len() as u64;
            let (smaller, _) =
                self.shrink_one(test, &test.goals, Job::Shrink(allowance), &mut replayer)?;
            let reserve = smaller.unwrap_or_else(|| test.clone());
            if chosen.iter().all(|each| each.input != reserve.input) {
                chosen.push(reserve);
            }
        }
        // A test that had no goal of its own left has been shrunk to nothing.
        chosen.retain(|test| test.input.calls.as_ref().is_none_or(|case| !case.steps.is_empty()));
        Ok(chosen)
    }

    /// Turns one test of a parser into a nested document, unless one is already. It must be a test
    /// with goals of its own, or the last cover would drop it.
    fn nest_one(
        &mut self,
        chosen: &mut [Candidate],
        candidates: &[Candidate],
        counts: &mut [GoalCounts],
        replayer: &mut Replayer,
    ) -> Result<()> {
        if nested::has_one(self.executor, self.limits, chosen)? {
            return Ok(());
        }
        let containers = nested::containers(chosen.iter().chain(candidates).map(|it| &it.input));
        for test in chosen.iter_mut().rev() {
            if counts[usize::from(test.tier())].unique_to(&test.goals).is_empty() {
                continue;
            }
            let flat = test.input.clone();
            for document in nested::wrapped(&flat, &containers) {
                if nested::is_well_formed(self.executor, self.limits, &document)? {
                    self.improve(test, counts, Job::Try(&document), replayer)?;
                    if test.input != flat {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// The cover favours a test that joins several scenarios, but a reader wants one in each. If a
    /// call is there only for its own goals, and the later calls do not need it, this returns a
    /// test that ends with it and a test without it.
    fn split(
        &mut self,
        test: &Candidate,
        counts: &mut [GoalCounts],
        replayer: &mut Replayer,
    ) -> Result<Option<[Candidate; 2]>> {
        let Some(case) = &test.input.calls else { return Ok(None) };
        let counts = &mut counts[usize::from(test.tier())..];
        let own = Candidate { goals: counts[0].unique_to(&test.goals), ..test.clone() };
        let nothing = GoalSet::default();
        let main_call = case.main_call().unwrap_or(0);
        for (call, _) in case.calls().filter(|(index, _)| *index < main_call) {
            let [until_call, without_call] =
                [call + 1..usize::MAX, call..call + 1].map(|dropped| {
                    let mut part = case.clone();
                    part.drop_steps(|index| dropped.contains(&index));
                    Input { calls: Some(part), ..test.input.clone() }
                });
            let Some(rest) = self.shrink_one(&own, &nothing, Job::Try(&without_call), replayer)?.0
            else {
                continue;
            };
            let mut lost = own.goals.clone();
            lost.difference_with(&rest.goals);
            if lost.is_empty() || lost == own.goals {
                continue;
            }
            let Some(first) = self.shrink_one(test, &lost, Job::Try(&until_call), replayer)?.0
            else {
                continue;
            };
            let Some(rest) = self.shrink_one(test, &nothing, Job::Try(&without_call), replayer)?.0
            else {
                continue;
            };
            for counts in &mut *counts {
                counts.remove(&test.goals);
                counts.add(&first.goals);
                counts.add(&rest.goals);
            }
            return Ok(Some([first, rest]));
        }
        Ok(None)
    }

    /// Does a job on one of the chosen tests, whose goals are in `counts`. Returns the work.
    fn improve(
        &mut self,
        test: &mut Candidate,
        counts: &mut [GoalCounts],
        job: Job,
        replayer: &mut Replayer,
    ) -> Result<u64> {
        let counts = &mut counts[usize::from(test.tier())..];
        let must_keep = counts[0].unique_to(&test.goals);
        let (better, work) = self.shrink_one(test, &must_keep, job, replayer)?;
        if let Some(better) = better {
            for counts in counts {
                counts.remove(&test.goals);
                counts.add(&better.goals);
            }
            *test = better;
        }
        Ok(work)
    }

    /// Returns the shrunk test, unless it fails a last check, and the work that was spent.
    fn shrink_one(
        &mut self,
        test: &Candidate,
        must_keep: &GoalSet,
        job: Job,
        replayer: &mut Replayer,
    ) -> Result<(Option<Candidate>, u64)> {
        let subject = self.subject;
        let must_cover = Requirement::new(&subject.flow, &must_keep.without_kills());
        let is_good = |run: &Run| {
            let ends_well = if subject.tests_functions {
                run.end == End::Exit(0)
            } else {
                run.end.can_be_a_test()
            };
            ends_well && must_cover.is_met_by(&run.counts)
        };
        let steady = if test.doubtful { Steady::least_for(subject) } else { Steady::PathAndOutput };
        let mut oracle = WorkerOracle {
            executor: self.executor,
            limits: self.limits,
            is_good,
            needs_counts: true,
            steady,
            must_kill: self.kills.as_deref_mut().map(|checker| (must_keep.kills(), checker)),
            allowance: FINISHING_WORK,
        };
        let mut work = 0;
        let input = match job {
            Job::Shrink(allowance) => {
                oracle.allowance = allowance;
                let input = shrink(test.input.clone(), &mut oracle)?;
                work = allowance - oracle.allowance;
                oracle.allowance = FINISHING_WORK;
                let input = make_distinct(input, &mut oracle)?;
                let revealed =
                    Revealer { executor: oracle.executor, limits: self.limits }.reveal(&input)?;
                let accepted =
                    if revealed == input { None } else { oracle.first_good(&[revealed])? };
                accepted.map_or(input, |(_, revealed)| revealed)
            }
            Job::Conform(customs) => match conform(test.input.clone(), customs, &mut oracle)? {
                same if same == test.input => return Ok((None, 0)),
                changed => changed,
            },
            Job::Try(other) => match oracle.first_good(std::slice::from_ref(other))? {
                Some((_, input)) => input,
                None => return Ok((None, 0)),
            },
        };

        let run = run_with_counts(self.executor, self.limits, &input)?;
        let mut goals = subject.wanted_in_search(subject.flow.solve(&run.counts));
        // Any other vector than those it had is in none of the chosen pairs.
        let mut other_vectors = goals.vectors();
        other_vectors.difference_with(&test.goals);
        goals.difference_with(&other_vectors);
        if let Some(checker) = &mut self.kills {
            goals.union_with(&checker.kills(&input, &test.goals.kills())?);
        }
        // A library's test must neither abort nor be undefined, and shrinking can make it either.
        // The oracle has kept a sound test of a C library sound, so its turn can wait until all are
        // confirmed side by side.
        let is_invalid_call = subject.tests_functions
            && (run.end != End::Exit(0)
                || (test.doubtful && self.sanitizer.examine(replayer, &input)?.is_some()));
        if is_invalid_call || !run.end.can_be_a_test() || !must_keep.is_subset(&goals) {
            return Ok((None, work));
        }
        Ok((Some(Candidate { input: run.as_read(&input), goals, doubtful: test.doubtful }), work))
    }
}
