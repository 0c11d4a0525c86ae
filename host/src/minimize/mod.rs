//! From the corpus to the suite: choose, shrink, confirm in fresh processes, and choose again.

mod confirm;
mod cover;
mod findings;
mod kills;
mod refusals;
mod rescue;
mod round;
mod sanitize;
mod screen;
mod shrink;
mod trial;

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use self::confirm::{Confirmed, Rejection, Verdict, confirm};
pub use self::confirm::{coverage_after_each, coverage_of, expect_anew};
use self::cover::{Choice, Tally, best, by_usefulness, cover, cover_by_tier};
pub use self::findings::{add_calls, findings};
pub use self::kills::KillJudge;
use self::kills::joined;
pub use self::refusals::refusal_notes;
pub use self::sanitize::Sanitizer;
use self::trial::Trial;
use crate::exec::replay::Replayer;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::c::library;
use crate::frontend::flow::Goals;
use crate::model::coverage::{Coverage, Line};
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};
use crate::model::suite::Test;
use crate::mutation::runner::Kills;
use crate::search::corpus::Corpus;

/// Shared among all tests. It is counted work, so that the suite does not depend on the machine.
const SHRINKING_WORK: u64 = 2_000_000_000;
/// So that one huge input does not starve the other tests.
const MOST_NEED: u64 = 10_000;
const PLACES_PER_TEST: usize = 5;

/// A test as the search worker sees it.
#[derive(Clone)]
pub struct Candidate {
    pub input: Input,
    goals: Goals,
    kills: Kills,
    doubtful: bool,
}

impl Candidate {
    fn all_goals(&self) -> Goals {
        joined(&self.goals, &self.kills)
    }

    fn choice<'a>(&self, all_goals: &'a Goals) -> Choice<'a> {
        Choice { goals: all_goals, tier: self.doubtful.into(), size: self.input.size() }
    }
}

/// What a suite is to hold, beside coverage.
pub struct Aim<'a> {
    pub kills: Option<KillJudge<'a>>,
    pub max_tests: Option<usize>,
    pub sanitizer: Sanitizer<'a>,
    /// A call of a public function says more than a forged state that happens to reach the same.
    pub tests_functions: bool,
}

impl Aim<'_> {
    /// Otherwise the tests go in the order of the lines that they alone cover.
    fn ranks_tests(&self) -> bool {
        self.kills.is_some() || self.max_tests.is_some()
    }

    fn choose(&self, choices: &[Choice]) -> Vec<usize> {
        if self.ranks_tests() {
            best(choices, self.max_tests.unwrap_or(usize::MAX))
        } else if self.tests_functions {
            cover_by_tier(choices)
        } else {
            cover(choices)
        }
    }
}

pub struct Distilled {
    pub tests: Vec<Test>,
    pub coverage: Coverage,
    pub lines: Vec<Line>,
    /// For each test, in the judge's build.
    pub goals: Vec<Goals>,
    pub notes: Vec<String>,
    /// The mutants that were hunted, and those that the tests kill by output.
    pub kills: Option<[usize; 2]>,
}

/// The entries that could be tests: those that brought coverage, and the inputs of the others.
pub fn candidates(subject: &Subject, corpus: Corpus) -> (Vec<Candidate>, Vec<Input>) {
    let (mut covering, mut others) = (Vec::new(), Vec::new());
    // In a library, an abort is a broken contract, and would end the run of the exported tests.
    let can_be_a_test =
        |end: End| end.can_be_a_test() && (end == End::Exit(0) || !subject.tests_functions);
    for entry in corpus.entries.iter().filter(|entry| can_be_a_test(entry.end)) {
        match entry.goals.clone() {
            Some(goals) => covering.push(Candidate {
                input: entry.input.clone(),
                goals,
                kills: Kills::new(),
                doubtful: entry.doubtful,
            }),
            None => others.push(entry.input.clone()),
        }
    }
    (covering, others)
}

/// A cover of the candidates, each shrunk for as long as it keeps the goals that are its alone.
pub fn choose_and_shrink(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    all: &[Candidate],
    aim: &mut Aim,
) -> Result<Vec<Candidate>> {
    let all = &if subject.tests_functions {
        screen::without_undefined_behaviour(subject, executor, limits, all, aim)?
    } else {
        all.to_vec()
    };
    let goals: Vec<_> = all.iter().map(Candidate::all_goals).collect();
    let choices: Vec<_> = all.iter().zip(&goals).map(|(test, goals)| test.choice(goals)).collect();
    let indices = aim.choose(&choices);
    let mut sound =
        Tally::of(indices.iter().filter(|&&at| !all[at].doubtful).map(|&at| &goals[at]));
    let mut tally = Tally::of(indices.iter().map(|&at| &goals[at]));
    let mut chosen: Vec<_> = indices.into_iter().map(|index| all[index].clone()).collect();
    // The largest first: they shed the goals that smaller tests reach too.
    chosen.sort_by_key(|test| (!test.doubtful, std::cmp::Reverse(test.input.size())));

    let mut replayer = Replayer::new()?;
    // Each try of a long test costs more, and it needs more of them.
    let need = |test: &Candidate| (8 + test.input.size() as u64).pow(2).min(MOST_NEED);
    let (mut work_left, mut need_left) = (SHRINKING_WORK, chosen.iter().map(need).sum::<u64>());
    for test in &mut chosen {
        // A sound test must not leave a goal to a doubtful one.
        let before = test.all_goals();
        let mut own = if test.doubtful { tally.own(&before) } else { sound.own(&before) };
        let mut own_kills = Kills::with_capacity(test.kills.len());
        own_kills.extend(
            own.extract_if(.., |goal| *goal >= test.goals.len())
                .map(|goal| goal - test.goals.len()),
        );
        let is_good = |run: &Run| {
            run.end.can_be_a_test() && {
                let goals = subject.flow.solve(&run.counts);
                own.iter().all(|&goal| goals[goal])
            }
        };
        let allowance = work_left * need(test) / need_left;
        need_left -= need(test);
        let mut trial = Trial {
            executor,
            limits,
            is_good,
            is_test: true,
            must_be_sound: !test.doubtful,
            must_kill: aim.kills.as_mut().map(|judge| (own_kills.clone(), judge)),
            allowance,
        };
        let input = shrink::shrink(test.input.clone(), &mut trial)?;
        work_left -= allowance - trial.allowance;

        let request = Request { counts: true, ..Request::plain(limits) };
        let run = executor.run_to_end(std::slice::from_ref(&input), &request)?.remove(0);
        let kills = aim.kills.as_mut().map(|judge| judge.kills(&input, &test.kills)).transpose()?;
        let kills = kills.map_or(Kills::new(), |(kills, _)| kills);
        let is_spoilt = subject.tests_functions
            && (run.end != End::Exit(0) || aim.sanitizer.examine(&mut replayer, &input)?.is_some());
        if is_good(&run) && own_kills.is_subset(&kills) && !is_spoilt {
            (test.input, test.goals, test.kills) =
                (run.as_read(&input), subject.flow.solve(&run.counts), kills);
            for tally in
                [Some(&mut tally), (!test.doubtful).then_some(&mut sound)].into_iter().flatten()
            {
                tally.remove(&before);
                tally.add(&test.all_goals());
            }
        }
    }
    Ok(chosen)
}

/// Confirms the chosen tests. If they reach less than the workers saw, `reserves` make up for it.
pub fn confirm_suite(
    subject: &Subject,
    chosen: &[Candidate],
    reserves: &[Input],
    aim: &Aim,
) -> Result<Distilled> {
    let confirmed =
        confirm(subject, &aim.sanitizer, chosen.iter().map(|test| (&test.input, test.doubtful)))?;
    let (mut pool, mut dropped) = (Vec::new(), Vec::new());
    for (confirmed, test) in confirmed.into_iter().zip(chosen) {
        match confirmed {
            Ok(confirmed) => pool.push(Confirmed { kills: test.kills.clone(), ..confirmed }),
            Err(rejection) => dropped.push(rejection),
        }
    }
    let (mut promised, mut reached) = (subject.flow.no_goals(), subject.judge.flow().no_goals());
    chosen.iter().for_each(|test| promised.union_with(&test.goals));
    pool.iter().for_each(|test| reached.union_with(&test.goals));
    let (promised, kept) =
        (subject.flow.coverage(&promised), subject.judge.flow().coverage(&reached));
    if kept.branches_taken < promised.branches_taken || kept.lines_run < promised.lines_run {
        let rescued = rescue::rescue(subject, reached, reserves)?;
        pool.extend(
            confirm(subject, &aim.sanitizer, rescued.iter().map(|input| (input, false)))?
                .into_iter()
                .flatten(),
        );
    }

    settle(subject, pool, &dropped, aim, |choices| aim.choose(choices), !aim.ranks_tests())
}

/// Makes a test of each distinct input that can be one, as it is.
pub fn confirm_all(subject: &Subject, typed: &[(Input, End)], aim: &Aim) -> Result<Distilled> {
    let mut seen = HashSet::new();
    let inputs = typed.iter().filter(|(input, end)| end.can_be_a_test() && seen.insert(input));
    let confirmed = confirm(subject, &aim.sanitizer, inputs.map(|(input, _)| (input, false)))?;
    let dropped: Vec<_> =
        confirmed.iter().filter_map(|test| test.as_ref().err()).cloned().collect();
    let choose = |choices: &[Choice]| match aim.max_tests.filter(|&most| most < choices.len()) {
        None => (0..choices.len()).collect(),
        Some(most) => {
            let useful = by_usefulness(choices);
            let others = (0..choices.len()).filter(|index| !useful.contains(index));
            useful.iter().copied().chain(others).take(most).collect()
        }
    };
    settle(subject, confirmed.into_iter().flatten().collect(), &dropped, aim, choose, false)
}

/// Replays the tests that `choose` picks, until none of them varies.
fn settle(
    subject: &Subject,
    mut pool: Vec<Confirmed>,
    dropped: &[Rejection],
    aim: &Aim,
    choose: impl Fn(&[Choice]) -> Vec<usize>,
    sorts_by_place: bool,
) -> Result<Distilled> {
    let kill_count = pool.iter().map(|test| test.kills.len()).fold(0, usize::max);
    pool.iter_mut().for_each(|test| test.kills.grow(kill_count));
    loop {
        let goals: Vec<_> = pool.iter().map(|test| joined(&test.goals, &test.kills)).collect();
        let kept = choose(
            &pool.iter().zip(&goals).map(|(test, goals)| test.choice(goals)).collect::<Vec<_>>(),
        );
        let tests: Vec<_> = kept.iter().map(|&index| &pool[index]).collect();
        match confirm::replay(subject, &tests)? {
            Verdict::Passed(coverage, lines) => {
                let kills = aim
                    .kills
                    .as_ref()
                    .map(|judge| judge.count(tests.iter().map(|test| &test.kills)));
                let (tests, goals): (Vec<_>, _) =
                    name_tests(subject, &tests, aim, sorts_by_place).into_iter().unzip();
                return Ok(Distilled {
                    notes: notes(&tests, dropped),
                    tests,
                    goals,
                    coverage,
                    lines,
                    kills,
                });
            }
            Verdict::Varied(mut varied) => {
                varied.sort_by_key(|(index, _)| kept[*index]);
                for (index, only_output) in varied.into_iter().rev() {
                    if only_output {
                        pool[kept[index]].expect.stdout = None;
                    } else {
                        pool.remove(kept[index]);
                    }
                }
            }
        }
    }
}

/// What the user should know about tests that are weaker than the rest, or missing.
fn notes(tests: &[Test], dropped: &[Rejection]) -> Vec<String> {
    let count = |holds: fn(&Test) -> bool| tests.iter().filter(|test| holds(test)).count();
    let notes = [
        (
            dropped.iter().filter(|rejection| **rejection == Rejection::Unsteady).count(),
            "inputs left out because a fresh process crashed on them, or because their end depends on the run or the machine",
        ),
        (
            count(|test| test.expect.stdout.is_none() && test.sanitizer.is_none()),
            "tests that do not check stdout, because it varies",
        ),
        (
            count(|test| test.expect.any_status && test.sanitizer.is_none()),
            "tests that accept any exit status, because it differs between builds (does main return a value?)",
        ),
        (
            count(|test| test.sanitizer.is_some()),
            "tests that trip a sanitizer, and so expect only that the program ends",
        ),
        (
            count(|test| !test.expect.unchecked.is_empty()),
            "tests that leave a value unchecked, because it varies between runs, builds or machines",
        ),
        (
            count(|test| test.fragile),
            "fragile tests, whose branches depend on uninitialised memory, the clock or the machine and may differ in another build",
        ),
    ];
    let counted = notes.iter().filter(|(count, _)| *count > 0);
    // The workers notice nearly all refusals, and can also tell the function.
    let refused =
        BTreeSet::from_iter(dropped).into_iter().filter_map(|rejection| match rejection {
            Rejection::Refused(deed) => Some(refusals::note("the subject", deed)),
            Rejection::Unsteady => None,
        });
    counted.map(|(count, what)| format!("{what}: {count}")).chain(refused).collect()
}

fn name_tests(
    subject: &Subject,
    tests: &[&Confirmed],
    aim: &Aim,
    sorts_by_place: bool,
) -> Vec<(Test, Goals)> {
    let kill_tally = Tally::of(tests.iter().map(|test| &test.kills));
    let own_kills = |test: &Confirmed| {
        let described = kill_tally
            .own(&test.kills)
            .into_iter()
            .filter_map(|kill| aim.kills.as_ref()?.describe(kill));
        described.take(PLACES_PER_TEST).collect()
    };
    let tally = Tally::of(tests.iter().map(|test| &test.goals));
    let places = |test: &Confirmed| {
        BTreeSet::from_iter(
            tally.own(&test.goals).into_iter().map(|goal| subject.judge.flow().place_of_goal(goal)),
        )
    };
    let mut placed: Vec<_> = tests.iter().map(|test| (places(test), test)).collect();
    if sorts_by_place {
        placed.sort_by(|a, b| a.0.cmp(&b.0));
    }
    let digits = tests.len().to_string().len().max(2);
    let named = (1..).zip(placed).map(|(number, (places, test)): (usize, _)| {
        (
            Test {
                name: format!("test-{number:0digits$}"),
                covers: places
                    .iter()
                    .filter(|place| place.file != library::GENERATED)
                    .take(PLACES_PER_TEST)
                    .map(ToString::to_string)
                    .collect(),
                kills: own_kills(test),
                fragile: test.path_varies,
                input: test.input.clone(),
                sanitizer: test.trip.as_ref().map(ToString::to_string),
                expect: test.expect.clone(),
            },
            test.goals.clone(),
        )
    });
    named.collect()
}
