//! Kills as goals. A test's set of goals holds those of coverage, and then the runner's kills.

use anyhow::Result;

use super::Candidate;
use crate::exec::budget::{Budget, finished};
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::flow::Goals;
use crate::model::input::Input;
use crate::model::run::Limits;
use crate::mutation::runner::{Kills, MutantRunner, by_output};
use crate::search::hunt::MutantHunter;
use crate::sys::rng::Rng;
use crate::sys::text::visible;

/// For learning what else each candidate kills. Beyond it, a candidate meets only a sample.
const COMPARING_WORK: u64 = 4_000_000_000;
const FEWEST_MET: usize = 64;

pub fn joined(goals: &Goals, kills: &Kills) -> Goals {
    let mut all = goals.clone();
    all.grow(goals.len() + kills.len());
    all.extend(kills.ones().map(|kill| goals.len() + kill));
    all
}

pub struct KillJudge<'a> {
    runner: MutantRunner<'a>,
    limits: Limits,
    budget: Budget,
}

impl<'a> KillJudge<'a> {
    /// Adds the hunter's inputs to the candidates, and gives every sound candidate its kills.
    pub fn new(
        hunter: MutantHunter<'a>,
        subject: &Subject,
        executor: &mut Executor,
        limits: Limits,
        candidates: &mut Vec<Candidate>,
    ) -> Result<Self> {
        let MutantHunter { runner, wanted, killers, .. } = hunter;
        candidates.iter_mut().for_each(|candidate| candidate.kills = runner.no_kills());
        let inputs: Vec<_> = killers.iter().map(|(input, _)| input.clone()).collect();
        let runs =
            executor.run_to_end(&inputs, &Request { counts: true, ..Request::plain(limits) })?;
        for ((input, kills), run) in
            killers.into_iter().zip(runs).filter(|(_, run)| run.end.can_be_a_test())
        {
            candidates.push(Candidate {
                input,
                goals: subject.flow.solve(&run.counts),
                kills,
                doubtful: run.doubtful,
            });
        }

        let (mut judge, mut rng) =
            (Self { runner, limits, budget: Budget::outside_the_search() }, Rng::new(0));
        let (count, mut most) = (candidates.len() as u64, usize::MAX);
        for (done, candidate) in (0..).zip(candidates).filter(|(_, candidate)| !candidate.doubtful)
        {
            let (mut sample, mut asked) = (wanted.ones().collect(), judge.runner.no_kills());
            rng.sample(&mut sample, most);
            asked.extend(sample.iter().copied());
            let (kills, work) = judge.kills(&candidate.input, &asked)?;
            candidate.kills.union_with(&kills);
            let share = COMPARING_WORK.saturating_sub(judge.budget.work) / (count - done);
            most = FEWEST_MET.max((sample.len() as u64 * share / work.max(1)) as usize);
        }
        Ok(judge)
    }

    /// Those of the wanted kills that an input makes, and the work that it took to find out.
    pub fn kills(&mut self, input: &Input, wanted: &Kills) -> Result<(Kills, u64)> {
        let before = self.budget.work;
        let mut kills = finished(self.runner.kills(input, wanted, self.limits, &mut self.budget))?;
        kills.intersect_with(wanted);
        Ok((kills, self.budget.work - before))
    }

    /// The mutants that it can run, and those that these tests kill by output.
    pub fn count<'k>(&self, tests: impl Iterator<Item = &'k Kills> + Clone) -> [usize; 2] {
        let held = (0..self.runner.plan.mutants.len()).filter(|&mutant| self.runner.holds(mutant));
        let is_killed =
            |mutant: &usize| tests.clone().any(|kills| kills.contains(by_output(*mutant)));
        [held.clone().count(), held.filter(is_killed).count()]
    }

    /// `None` for a kill by path, which no failing test would show.
    pub fn describe(&self, kill: usize) -> Option<String> {
        let (plan, mutant) = (&self.runner.plan, kill / 2);
        let (site, old) = (&plan.mutants[mutant], visible(plan.replaced_text(mutant)));
        let change = match (&old[..], site.edit.text.trim()) {
            ("", new) => format!("with {new}"),
            (old, "") => format!("without {old}"),
            (old, new) => format!("{new} for {old}"),
        };
        (kill == by_output(mutant)).then(|| format!("{}:{}: {change}", site.place, site.column))
    }
}
