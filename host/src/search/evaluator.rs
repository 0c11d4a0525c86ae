//! Where generators try their inputs. Every run of the search passes through here, so that it is
//! counted, and so that whatever it found reaches the corpus or the findings.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use anyhow::Result;
use rayon::prelude::*;

use super::corpus::{Corpus, CorpusEntry};
use super::differential::DifferentialTester;
use super::failures::FailingInputs;
use crate::exec::budget::{Budget, Halt, Step, unless_spent};
use crate::exec::{Executor, Request};
use crate::frontend::flow::{Flow, Goals};
use crate::model::input::Input;
use crate::model::run::{End, Limit, Limits, Run};

/// Another thread is not worth waking for fewer inputs than this.
pub const FEWEST_TO_SHARE: usize = 32;
const REMEMBERED_INPUTS: usize = 1 << 18;
/// What it costs to make an input, whether or not it is then run.
const PROPOSAL_WORK: u64 = 700;
const STEPPING_STONES_PER_BATCH: usize = 4;
/// The most work between two looks for state that outlives an input.
const LONGEST_TRUST: u64 = 200_000_000;

/// A run that brought news.
struct Winner<'a> {
    input: &'a Input,
    run: &'a Run,
    goals: Option<Goals>,
}

pub struct Evaluator<'a> {
    flow: &'a Flow,
    lengths: Vec<u32>,
    executor: &'a mut Executor,
    pub twin: Option<&'a mut DifferentialTester>,
    pub budget: Budget,
    pub corpus: Corpus,
    pub failing_inputs: FailingInputs,
    pub limits: Limits,
    /// Whether the subject was seen to read on after the end of its input.
    pub ignores_end_of_input: bool,
    /// The number of inputs proposed, and of those that had not been tried lately.
    pub proposed: u64,
    pub unique: u64,
    /// The work before which no input is retried under the full limits.
    pub first_retry: u64,
    /// A table that forgets, so that its size is fixed.
    tried: Vec<u32>,
    next_pristine_check: u64,
    retry_work: u64,
    retried: BTreeSet<u64>,
}

impl<'a> Evaluator<'a> {
    pub fn new(flow: &'a Flow, executor: &'a mut Executor, budget: Budget) -> Result<Self> {
        let mut corpus = Corpus::new(flow);
        corpus.update_filter(flow, executor)?;
        Ok(Self {
            flow,
            lengths: flow.lengths(),
            executor,
            twin: None,
            budget,
            corpus,
            failing_inputs: FailingInputs::default(),
            limits: Limits::QUICK,
            ignores_end_of_input: false,
            proposed: 0,
            unique: 0,
            first_retry: 0,
            tried: vec![0; REMEMBERED_INPUTS],
            next_pristine_check: 0,
            retry_work: 0,
            retried: BTreeSet::new(),
        })
    }

    /// Runs those of the inputs that have not been tried lately.
    pub fn try_inputs(&mut self, mut inputs: Vec<Input>) -> Step {
        let mut are_new = self.note_proposals(&mut inputs).into_iter();
        let last = inputs.last().cloned();
        inputs.retain(|_| are_new.next() == Some(true));
        // One run at least, so that every episode spends some of the budget.
        inputs.extend(last.filter(|_| inputs.is_empty()));
        self.judge(&inputs, Request::plain(self.limits)).map(drop)
    }

    /// Runs all the inputs, and logs their reads beyond the known ones.
    pub fn explore(&mut self, inputs: &mut [Input], known_reads: &[u32]) -> Step<Vec<Run>> {
        self.note_proposals(inputs);
        self.judge(inputs, Request { reads: true, known_reads, ..Request::plain(self.limits) })
    }

    /// Logs the inputs' comparisons. Nothing joins the corpus this way.
    pub fn trace(&mut self, inputs: &mut [Input]) -> Step<Vec<Run>> {
        inputs.iter_mut().for_each(Input::make_runnable);
        self.execute_all(inputs, &Request { comparisons: true, ..Request::plain(self.limits) })
    }

    /// A hash of each input's counts, which tells paths apart. Nothing joins the corpus this way.
    pub fn paths(&mut self, inputs: &mut [Input]) -> Step<Vec<u64>> {
        inputs.iter_mut().for_each(Input::make_runnable);
        let runs =
            self.execute_all(inputs, &Request { counts: true, ..Request::plain(self.limits) })?;
        Ok(runs
            .iter()
            .map(|run| rustc_hash::FxBuildHasher.hash_one((run.end, &run.counts)))
            .collect())
    }

    /// Spends one execution, and keeps nothing of it.
    pub fn run_in_vain(&mut self) -> Step {
        self.execute_all(&[Input::default()], &Request::plain(self.limits)).map(drop)
    }

    /// Keeps an input as a start for others, however its run ended.
    pub fn keep_as_start(&mut self, input: &Input, run: Run) {
        let (input, Run { end, steps, reads, starved, doubtful, .. }) = (run.as_read(input), run);
        self.corpus.add_stepping_stone(
            CorpusEntry { input, end, steps, reads, starved, doubtful, goals: None },
            &[],
        );
    }

    /// Makes the inputs runnable, and says of each whether it has not been tried lately.
    fn note_proposals(&mut self, inputs: &mut [Input]) -> Vec<bool> {
        let describe = |input: &mut Input| {
            input.make_runnable();
            (input.fingerprint(), input.size() as u64)
        };
        let described: Vec<_> =
            inputs.par_iter_mut().with_min_len(FEWEST_TO_SHARE).map(describe).collect();
        let note = |(fingerprint, size): (u64, u64)| {
            let mark = (fingerprint >> 32) as u32;
            let slot = &mut self.tried[fingerprint as usize % REMEMBERED_INPUTS];
            let is_new = std::mem::replace(slot, mark) != mark;
            self.proposed += 1;
            self.budget.work += PROPOSAL_WORK + 2 * size;
            self.unique += u64::from(is_new);
            is_new
        };
        described.into_iter().map(note).collect()
    }

    fn execute(&mut self, inputs: &[Input], request: &Request) -> Step<Vec<Run>> {
        self.budget.run(self.executor, inputs, request)
    }

    fn execute_all(&mut self, inputs: &[Input], request: &Request) -> Step<Vec<Run>> {
        self.budget.run_all(self.executor, inputs, request)
    }

    fn judge(&mut self, inputs: &[Input], request: Request) -> Step<Vec<Run>> {
        let request = Request { output_hash: self.twin.is_some(), ..request };
        let runs = loop {
            let runs = self.execute(inputs, &request)?;
            if self.admit(inputs, &runs, &request)? {
                break runs;
            }
            self.executor.isolate_better();
        };
        for (input, run) in inputs.iter().zip(&runs) {
            self.failing_inputs.note(input, run, &request.limits);
            self.ignores_end_of_input |=
                run.end == End::Over(Limit::ReadsPastEnd) || run.doubtful && run.starved;
        }
        if let Some(twin) = &mut self.twin {
            twin.compare(inputs, &runs, request.limits)?;
        }
        if runs.len() < inputs.len() {
            return Err(Halt::Spent);
        }
        if request.limits != Limits::FULL {
            self.retry_one_over_limit(inputs, &runs)?;
        }
        Ok(runs)
    }

    fn winners<'r>(&self, inputs: &'r [Input], runs: &'r [Run]) -> Vec<Winner<'r>> {
        let mut reported: Vec<_> =
            inputs.iter().zip(runs).filter(|(_, run)| !run.counts.is_empty()).collect();
        if reported.is_empty() {
            return Vec::new();
        }
        reported.sort_by_key(|(_, run)| (run.doubtful, !run.has_all_counts));
        let mut signatures = BTreeSet::new();
        reported.retain(|(_, run)| !run.has_all_counts || signatures.insert(run.signature));
        let flow = self.flow;
        let solved =
            reported.par_iter().map(|(_, run)| run.has_all_counts.then(|| flow.solve(&run.counts)));
        let (mut reach, mut stones, mut winners) = (self.corpus.reach.clone(), 0, Vec::new());
        for (&(input, run), goals) in reported.iter().zip(solved.collect::<Vec<_>>()) {
            if let Some(goals) = goals {
                if reach.add_goals(&goals, run.doubtful) {
                    reach.add_counts(&run.counts);
                    winners.push(Winner { input, run, goals: Some(goals) });
                }
            } else if stones < STEPPING_STONES_PER_BATCH && reach.add_counts(&run.counts) {
                stones += 1;
                winners.push(Winner { input, run, goals: None });
            }
        }
        winners
    }

    /// Adds what is new to the corpus. `false`, and nothing is added, if the runs cannot be trusted.
    fn admit(&mut self, inputs: &[Input], runs: &[Run], request: &Request) -> Result<bool> {
        let winners = self.winners(inputs, runs);
        let as_read: Vec<_> =
            winners.iter().map(|winner| winner.run.as_read(winner.input)).collect();
        let described =
            Request { reads: true, output_hash: true, ..Request::plain(request.limits) };
        let again = unless_spent(self.execute(&as_read, &described))?.unwrap_or_default();
        let covering = &as_read[..winners
            .iter()
            .rposition(|winner| winner.goals.is_some())
            .map_or(0, |last| last + 1)];
        let disturbed =
            unless_spent(self.execute(covering, &Request { disturbed: true, ..described }))?
                .unwrap_or_default();

        let unrepeatable =
            winners.iter().zip(&again).find(|(winner, again)| !winner.run.same_path(again));
        let routine = inputs
            .iter()
            .zip(runs)
            .next_back()
            .filter(|_| self.budget.work >= self.next_pristine_check);
        if let Some((input, run)) =
            unrepeatable.map(|(winner, _)| (winner.input, winner.run)).or(routine)
            && unless_spent(self.depends_on_earlier_inputs(input, run, request))? == Some(true)
        {
            return Ok(false);
        }

        let (mut again, mut disturbed, changed) =
            (again.into_iter(), disturbed.into_iter(), !winners.is_empty());
        for (Winner { run, goals, .. }, input) in winners.into_iter().zip(as_read) {
            // When the budget ends between these runs, the final replay is the only check.
            let (again, disturbed) = (again.next(), disturbed.next());
            let unstable = again.as_ref().is_some_and(|again| {
                !run.same_path(again)
                    || disturbed.is_some_and(|other| !other.same_path_and_output(again))
            });
            let reads = again.map_or(Vec::new(), |again| again.reads);
            let entry = CorpusEntry {
                input,
                end: run.end,
                steps: run.steps,
                reads,
                starved: run.starved,
                doubtful: run.doubtful || unstable,
                goals: None,
            };
            match goals {
                Some(goals) => {
                    self.executor.cost_model.calibrate(self.arcs_passed(run), run.steps);
                    self.corpus.add_covering(self.flow, entry, goals, &run.counts);
                }
                None => self.corpus.add_stepping_stone(entry, &run.counts),
            }
        }
        if changed {
            self.corpus.update_filter(self.flow, self.executor)?;
        }
        Ok(true)
    }

    /// Of a run with all its counts. One that a signal cut short breaks the sum, hence the bounds.
    fn arcs_passed(&self, run: &Run) -> u64 {
        let term = |&(counter, count): &(u32, u32)| {
            self.lengths.get(counter as usize).map_or(0, |length| length.wrapping_mul(count))
        };
        let sum = run.counts.iter().map(term).fold(0, u32::wrapping_add);
        u64::try_from(sum as i32).unwrap_or(0).clamp(run.steps, 100 * run.steps)
    }

    /// Whether new workers agree with each other about an input, and not with the one that ran it.
    fn depends_on_earlier_inputs(
        &mut self,
        input: &Input,
        run: &Run,
        request: &Request,
    ) -> Step<bool> {
        if self.executor.reason_to_fork().is_some() {
            return Ok(false);
        }
        let work = self.budget.work;
        self.next_pristine_check = work + (2 * work).min(LONGEST_TRUST);
        let (input, request) =
            (std::slice::from_ref(input), Request { pristine: true, known_reads: &[], ..*request });
        let first = self.execute_all(input, &request)?.remove(0);
        Ok(!first.same_path(run) && first.same_path(&self.execute_all(input, &request)?[0]))
    }

    /// The quick limits may cut off honest work. A small share of the search goes to finding out,
    /// and they widen when that brings coverage.
    fn retry_one_over_limit(&mut self, inputs: &[Input], runs: &[Run]) -> Step {
        const SHARE: u64 = 20;
        let cut = inputs.iter().zip(runs).filter(|(input, run)| {
            run.end.might_need_more_room() && !self.retried.contains(&input.fingerprint())
        });
        let affordable = self.budget.work >= self.first_retry
            && self.retry_work <= Limits::FULL.steps / 2 + self.budget.work / SHARE;
        let Some((input, _)) = cut.take_while(|_| affordable).min_by_key(|(input, _)| input.size())
        else {
            return Ok(());
        };
        self.retried.insert(input.fingerprint());

        let (input, work, known) =
            (std::slice::from_ref(input), self.budget.work, self.corpus.reach.any.count_ones(..));
        self.judge(input, Request::plain(Limits::FULL))?;
        self.retry_work += self.budget.work - work;
        while self.corpus.reach.any.count_ones(..) > known {
            let before = self.limits;
            if let End::Over(limit) = self.execute_all(input, &Request::plain(before))?[0].end {
                self.limits.widen(limit);
            }
            if self.limits == before {
                break;
            }
        }
        Ok(())
    }
}
