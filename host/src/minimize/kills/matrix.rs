//! Finds out which candidates kill which mutants.
//!
//! Running every candidate on every mutant would take minutes for a real library. So the work goes
//! in rounds, in which each mutant that still needs a killer meets the next candidate that reaches
//! it. The tests that coverage needs anyway come first, because a kill by one of those is free.

use anyhow::Result;

use super::checker::KillChecker;
use crate::minimize::candidate::Candidate;
use crate::model::goal::Goal;
use crate::mutation::runner::Baseline;

/// The work for the pairs of a candidate and a mutant that can add a kill or save a test.
const WORK: u64 = 4_000_000_000;
/// Up to this much work, all other pairs run too. A small subject then has the whole matrix, with
/// which a cover is at its smallest.
const WORK_FOR_ALL_PAIRS: u64 = 1_000_000_000;
/// With a second killer, the first is free to lose the kill when it is shrunk.
const ENOUGH_KILLERS: usize = 2;

/// One mutant, and how far it has got.
struct Row {
    mutant: usize,
    /// The candidates that reach it and have not met it, with the next one last.
    waiting: Vec<u32>,
    /// How many of the tests that coverage needs have killed it.
    covering_killers: usize,
}

impl KillChecker<'_> {
    /// Adds to each candidate's goals the kills that it is found to make. `covering` has the
    /// indices of those that coverage needs.
    pub fn add_kills(&mut self, candidates: &mut [Candidate], covering: &[usize]) -> Result<()> {
        let mut is_covering = vec![false; candidates.len()];
        for &index in covering {
            is_covering[index] = true;
        }
        // A doubtful input is no test for a kill alone. The output of a whole program's may not be
        // checked at all.
        let mut members: Vec<_> = (0..candidates.len()).collect();
        members.retain(|&index| {
            let Candidate { doubtful, input, .. } = &candidates[index];
            !doubtful || (is_covering[index] && input.calls.is_some())
        });
        let baselines =
            self.baselines(members.iter().map(|&index| candidates[index].input.clone()).collect())?;
        let is_covering: Vec<_> = members.iter().map(|&index| is_covering[index]).collect();
        let mut rows = self.rows(&baselines, &is_covering);

        let work_before = self.work();
        for (allowance, runs_all) in [(WORK, false), (WORK_FOR_ALL_PAIRS, true)] {
            let mut round_size = 1;
            while self.work() - work_before < allowance {
                let mut pairs = Vec::new();
                for (index, row) in rows.iter_mut().enumerate() {
                    for _ in 0..round_size {
                        if runs_all || row.needs_next(&is_covering) {
                            pairs.extend(row.waiting.pop().map(|member| (member as usize, index)));
                        }
                    }
                }
                if pairs.is_empty() {
                    break;
                }
                // A candidate's runs go together, since they share one encoding of it.
                pairs.sort_unstable();
                let work_so_far = self.work();
                for chunk in pairs.chunks(1024) {
                    let runs: Vec<_> = chunk
                        .iter()
                        .map(|&(member, row)| (&baselines[member], rows[row].mutant))
                        .collect();
                    for (&(member, row), difference) in chunk.iter().zip(self.compare(&runs)?) {
                        let row = &mut rows[row];
                        let goals = &mut candidates[members[member]].goals;
                        for kill in difference.kills(row.mutant) {
                            if self.wanted.contains(kill) {
                                goals.insert(kill);
                            }
                        }
                        let is_killed = goals.contains(Goal::OutputKill(row.mutant));
                        row.covering_killers += usize::from(is_killed && is_covering[member]);
                    }
                }
                // Each round has a fixed cost, so rounds grow once only a few mutants are left.
                if self.work() - work_so_far < WORK / 100 {
                    round_size *= 2;
                }
            }
        }
        Ok(())
    }

    /// A mutant meets the candidates that reach few mutants first. Those are quick to run, and are
    /// more likely to be about the code that it changes.
    fn rows(&self, baselines: &[Baseline], is_covering: &[bool]) -> Vec<Row> {
        let mut last_first: Vec<_> = (0..baselines.len()).collect();
        last_first.sort_by_key(|&member| (!is_covering[member], baselines[member].reached.len()));
        last_first.reverse();

        let mutants = 0..self.runner.mutants().list().len();
        let mut rows: Vec<_> = mutants
            .map(|mutant| Row { mutant, waiting: Vec::new(), covering_killers: 0 })
            .collect();
        for member in last_first {
            for &mutant in &baselines[member].reached {
                rows[mutant].waiting.push(member as u32);
            }
        }
        rows.retain(|row| self.wanted.has_kill_of(row.mutant));
        rows
    }
}

impl Row {
    /// A mutant that no covering test kills meets every candidate, so that the cover can find the
    /// few that kill many such mutants.
    fn needs_next(&self, is_covering: &[bool]) -> bool {
        self.waiting.last().is_some_and(|&next| match is_covering[next as usize] {
            true => self.covering_killers < ENOUGH_KILLERS,
            false => self.covering_killers == 0,
        })
    }
}
