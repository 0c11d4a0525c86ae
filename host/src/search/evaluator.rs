//! Runs the inputs that proposers make. It counts each run against the budget, and hands whatever
//! the run found to the corpus or the failing inputs.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

use anyhow::Result;
use rayon::prelude::*;

use super::corpus::{Corpus, CorpusEntry};
use super::differential::DifferentialTester;
use super::failures::FailingInputs;
use super::trimming;
use crate::exec::budget::{Budget, Halt, Step, unless_spent};
use crate::exec::fit::fit_stored;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::flow::Flow;
use crate::model::coverage::{Coverage, Place};
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::{End, Limit, Limits, Run};
use crate::model::suite::StoredInput;

/// Another thread is not worth waking for fewer inputs than this.
pub const FEWEST_TO_SHARE: usize = 32;
const REMEMBERED_INPUTS: usize = 1 << 18;
/// The work that it takes to make an input, whether or not it is then run.
const PROPOSAL_WORK: u64 = 400;
const STEPPING_STONES_PER_BATCH: usize = 4;
/// A check for state that outlives an input costs a new worker, so the first comes after this much
/// work. The intervals then grow, up to the second figure.
const FIRST_CHECK: u64 = 20_000_000;
const LONGEST_CHECK_INTERVAL: u64 = 1_000_000_000;
/// One part in this many of the work may go to retrying inputs under the full limits.
const RETRY_SHARE: u64 = 20;

/// A library gets a process for each input only when its inputs have affected later ones this often,
/// and once more for every so many runs.
const FREE_LEAKS: u64 = 8;
const RUNS_PER_LEAK: u64 = 200;

/// A run that belongs in the corpus.
struct Discovery<'a> {
    input: Cow<'a, Input>,
    run: Cow<'a, Run>,
    /// `None` if it reached no new goal, and only ran some code more often than any before it.
    goals: Option<GoalSet>,
    /// The goals that it is the first to reach.
    new_goals: GoalSet,
}

pub struct Evaluator<'a> {
    pub budget: Budget,
    pub corpus: Corpus,
    pub failing_inputs: FailingInputs,
    /// The limits on one run. They start tight, so that a hang costs about a millisecond.
    pub limits: Limits,
    /// Whether the subject was seen to read on after the end of its input.
    pub ignores_end_of_input: bool,
    /// The number of inputs proposed so far.
    pub proposed: u64,
    /// The number of those that had not been tried lately.
    pub unique: u64,

    subject: &'a Subject,
    flow: &'a Flow,
    executor: &'a mut Executor,
    differential: Option<&'a mut DifferentialTester>,
    /// For each counter, how many arcs one count of it stands for. See [`Flow::lengths`].
    arc_lengths: Vec<u32>,
    /// A hash table of the inputs tried lately. A new one overwrites an old, so it never grows.
    tried: Vec<u32>,
    work_at_next_isolation_check: u64,
    /// How often an input has been seen to affect a later one.
    leaks: u64,
    work_before_retries: u64,
    work_spent_on_retries: u64,
    /// The fingerprints of the inputs that have been retried under the full limits.
    retried: BTreeSet<u64>,
}

impl<'a> Evaluator<'a> {
    pub fn new(subject: &'a Subject, executor: &'a mut Executor, budget: Budget) -> Result<Self> {
        let assertions = subject.api.as_ref().map_or(&[][..], |api| &api.assertions);
        let corpus = Corpus::new(&subject.flow, assertions);
        Self::resume(subject, executor, budget, (corpus, FailingInputs::default(), Limits::QUICK))
    }

    /// An evaluator that goes on from what an earlier one has found.
    pub fn resume(
        subject: &'a Subject,
        executor: &'a mut Executor,
        budget: Budget,
        (mut corpus, failing_inputs, limits): (Corpus, FailingInputs, Limits),
    ) -> Result<Self> {
        let flow = &subject.flow;
        corpus.update_filter(flow, executor)?;
        Ok(Self {
            budget,
            corpus,
            failing_inputs,
            limits,
            ignores_end_of_input: false,
            proposed: 0,
            unique: 0,
            subject,
            flow,
            executor,
            differential: None,
            arc_lengths: flow.lengths(),
            tried: vec![0; REMEMBERED_INPUTS],
            work_at_next_isolation_check: FIRST_CHECK,
            leaks: 0,
            work_before_retries: subject.work_before_retries,
            work_spent_on_retries: 0,
            retried: BTreeSet::new(),
        })
    }

    /// From now on, the tester sees every input that is evaluated.
    pub fn compare_with(&mut self, tester: &'a mut DifferentialTester) {
        self.differential = Some(tester);
    }

    /// An input that is given as a suite stores it. Learning the types of its values is not charged.
    pub fn fit(&mut self, input: StoredInput) -> Result<Input> {
        fit_stored(&input, self.executor)
    }

    /// The coverage of the corpus, as the workers saw it.
    pub fn coverage(&self) -> Coverage {
        self.flow.coverage(&self.corpus.reach.any)
    }

    /// Evaluates those of the inputs that have not been tried lately.
    pub fn try_inputs(&mut self, mut inputs: Vec<Input>) -> Step {
        let mut are_new = self.count_proposals(&mut inputs).into_iter();
        let last = inputs.last().cloned();
        inputs.retain(|_| are_new.next() == Some(true));
        // Every episode must spend some of the budget, or a search might never end.
        if inputs.is_empty() {
            inputs.extend(last);
        }
        self.evaluate(&inputs, Request::plain(self.limits))?;
        Ok(())
    }

    /// Evaluates all the inputs, and returns their runs with a log of what they read. `known_reads`
    /// says for each input how many of its first reads to leave out of that log.
    pub fn explore(&mut self, inputs: &mut [Input], known_reads: &[u32]) -> Step<Vec<Run>> {
        self.count_proposals(inputs);
        self.evaluate(inputs, Request { reads: true, known_reads, ..Request::plain(self.limits) })
    }

    /// Runs the inputs with a log of their comparisons. Nothing joins the corpus this way.
    pub fn trace(&mut self, inputs: &mut [Input]) -> Step<Vec<Run>> {
        inputs.iter_mut().for_each(Input::make_runnable);
        self.execute_all(inputs, &Request { comparisons: true, ..Request::plain(self.limits) })
    }

    /// Like [`Self::trace`], but with every visit to one site, and perhaps with no other.
    pub fn watch(&mut self, inputs: &mut [Input], site: u32) -> Step<Vec<Run>> {
        self.count_proposals(inputs);
        let plain = Request::plain(self.limits);
        self.execute_all(inputs, &Request { comparisons: true, watched_site: Some(site), ..plain })
    }

    /// An input as an entry that strategies can edit, though it does not join the corpus.
    pub fn as_entry(&mut self, input: &Input) -> Step<CorpusEntry> {
        let request = Request { reads: true, ..Request::plain(self.limits) };
        let run = self.execute_all(std::slice::from_ref(input), &request)?.remove(0);
        Ok(CorpusEntry::of(run.as_read(input), &run))
    }

    /// Returns a hash of each input's counts, which tells different paths apart. Nothing joins the
    /// corpus this way.
    pub fn paths(&mut self, inputs: &mut [Input]) -> Step<Vec<u64>> {
        inputs.iter_mut().for_each(Input::make_runnable);
        let request = Request { counts: true, ..Request::plain(self.limits) };
        let runs = self.execute_all(inputs, &request)?;
        let hash = |run: &Run| rustc_hash::FxBuildHasher.hash_one((run.end, &run.counts));
        Ok(runs.iter().map(hash).collect())
    }

    /// Runs the inputs only to see how they end. Nothing joins the corpus this way.
    pub fn experiment(&mut self, inputs: &[Input]) -> Step<Vec<Run>> {
        self.execute_all(inputs, &Request { counts: true, ..Request::plain(self.limits) })
    }

    /// The source line at which a run ended.
    pub fn place_of(&self, end: End, place: u32) -> Option<Place> {
        self.subject.place(end, place)
    }

    /// Runs the empty input and ignores the result, for a proposer that has nothing else to run.
    pub fn spend_one_execution(&mut self) -> Step {
        self.execute_all(&[Input::default()], &Request::plain(self.limits))?;
        Ok(())
    }

    /// Keeps an input for the strategies to build on, however its run ended.
    pub fn keep_as_start(&mut self, input: &Input, run: Run) {
        let mut entry = CorpusEntry::of(run.as_read(input), &run);
        if entry.input.calls != input.calls {
            // The logs count steps that are gone.
            entry.outcomes.clear();
            entry.events.clear();
        }
        self.corpus.add_stepping_stone(entry, &[]);
    }

    /// Keeps a test of a library that has no new goal, as one more way to the open decisions that it
    /// passes.
    pub fn keep_as_approach(&mut self, input: &Input, run: Run, goals: &GoalSet) {
        let index = self.corpus.entries.len();
        self.keep_as_start(input, run);
        self.corpus.add_approach(index, goals);
    }

    /// The goals that a run reached. It must have all its counts.
    pub fn goals_of(&self, run: &Run) -> GoalSet {
        self.flow.solve(&run.counts)
    }

    /// Makes the inputs runnable, charges for making them, and says of each whether it is new.
    fn count_proposals(&mut self, inputs: &mut [Input]) -> Vec<bool> {
        let fingerprints_and_sizes: Vec<_> = inputs
            .par_iter_mut()
            .with_min_len(FEWEST_TO_SHARE)
            .map(|input| {
                input.make_runnable();
                (input.fingerprint(), input.size() as u64)
            })
            .collect();
        let mut are_new = Vec::with_capacity(inputs.len());
        for (fingerprint, size) in fingerprints_and_sizes {
            // The low bits pick the slot, and the high bits tell the inputs in it apart.
            let slot = &mut self.tried[fingerprint as usize % REMEMBERED_INPUTS];
            let mark = (fingerprint >> 32) as u32;
            let is_new = std::mem::replace(slot, mark) != mark;
            self.proposed += 1;
            self.unique += u64::from(is_new);
            self.budget.work += PROPOSAL_WORK + 2 * size;
            are_new.push(is_new);
        }
        are_new
    }

    /// Runs as many of the inputs as the budget allows.
    fn execute(&mut self, inputs: &[Input], request: &Request) -> Step<Vec<Run>> {
        self.budget.run(self.executor, inputs, request)
    }

    fn execute_all(&mut self, inputs: &[Input], request: &Request) -> Step<Vec<Run>> {
        self.budget.run_all(self.executor, inputs, request)
    }

    /// Runs a batch, and keeps whatever it found.
    fn evaluate(&mut self, inputs: &[Input], request: Request) -> Step<Vec<Run>> {
        let request = Request { output_hash: self.differential.is_some(), ..request };
        let runs = loop {
            let runs = self.execute(inputs, &request)?;
            if self.admit_if_trusted(inputs, &runs, &request)? {
                break runs;
            }
            // One input affected another, so the whole batch runs again with safer isolation.
            self.executor.isolate_better();
        };
        for (input, run) in inputs.iter().zip(&runs) {
            self.failing_inputs.record(input, run, &request.limits);
            self.ignores_end_of_input |=
                run.end == End::Over(Limit::ReadsPastEnd) || (run.doubtful && run.starved);
        }
        if let Some(tester) = &mut self.differential {
            tester.compare(inputs, &runs, request.limits)?;
        }
        if runs.len() < inputs.len() {
            return Err(Halt::Spent);
        }
        if request.limits != Limits::FULL {
            self.retry_one_under_full_limits(inputs, &runs)?;
        }
        Ok(runs)
    }

    /// Picks the runs of a batch that are new, both to the corpus and among themselves.
    fn discoveries<'r>(&self, inputs: &'r [Input], runs: &'r [Run]) -> Vec<Discovery<'r>> {
        // A worker sends a run's counts only if they passed its filter.
        let mut reported: Vec<_> =
            inputs.iter().zip(runs).filter(|(_, run)| !run.counts.is_empty()).collect();
        if reported.is_empty() {
            return Vec::new();
        }
        // Sound runs get the first claim on a goal. Runs with the same signature found the same.
        reported.sort_by_key(|(_, run)| (run.doubtful, !run.has_all_counts));
        let mut signatures = BTreeSet::new();
        reported.retain(|(_, run)| !run.has_all_counts || signatures.insert(run.signature));
        let flow = self.flow;
        let solved: Vec<_> = reported
            .par_iter()
            .map(|(_, run)| run.has_all_counts.then(|| flow.solve(&run.counts)))
            .collect();

        let mut reach = self.corpus.reach.clone();
        let mut stepping_stones = 0;
        let mut discoveries = Vec::new();
        for ((input, run), goals) in reported.into_iter().zip(solved) {
            let (input, run) = (Cow::Borrowed(input), Cow::Borrowed(run));
            if let Some(goals) = goals {
                let new_goals = reach.new_among(&goals, run.doubtful);
                if reach.add_goals(&goals, run.doubtful) {
                    reach.add_counts(&run.counts);
                    discoveries.push(Discovery { input, run, goals: Some(goals), new_goals });
                }
            } else if stepping_stones < STEPPING_STONES_PER_BATCH && reach.add_counts(&run.counts) {
                stepping_stones += 1;
                discoveries.push(Discovery {
                    input,
                    run,
                    goals: None,
                    new_goals: GoalSet::default(),
                });
            }
        }
        discoveries
    }

    /// Adds what is new to the corpus. Returns false, and adds nothing, if the batch shows that one
    /// input can affect the next.
    fn admit_if_trusted(
        &mut self,
        inputs: &[Input],
        runs: &[Run],
        request: &Request,
    ) -> Result<bool> {
        let mut discoveries = self.discoveries(inputs, runs);
        for discovery in &mut discoveries {
            unless_spent(self.trim(discovery, request.limits))?;
        }
        let as_read: Vec<_> =
            discoveries.iter().map(|each| each.run.as_read(&each.input)).collect();

        // Each discovery runs again, which logs its reads and shows whether it repeats. Those with
        // new goals also run with another clock and other junk in memory. If the budget ends before
        // these runs, the final replay is the only check.
        let repeat = Request { reads: true, output_hash: true, ..Request::plain(request.limits) };
        let repeats = unless_spent(self.execute(&as_read, &repeat))?.unwrap_or_default();
        let last_with_goals = discoveries.iter().rposition(|each| each.goals.is_some());
        let to_disturb = &as_read[..last_with_goals.map_or(0, |last| last + 1)];
        let disturb = Request { disturbed: true, ..repeat };
        let disturbed = unless_spent(self.execute(to_disturb, &disturb))?.unwrap_or_default();

        // A run that did not repeat may have been affected by an earlier input. So may any other,
        // which is why the last of a batch is checked now and then.
        let mut pairs = discoveries.iter().zip(&repeats);
        let suspect = match pairs.find(|(each, repeat)| !each.run.same_path(repeat)) {
            Some((each, _)) => Some((&*each.input, &*each.run)),
            None if self.budget.work >= self.work_at_next_isolation_check => {
                inputs.iter().zip(runs).next_back()
            }
            None => None,
        };
        if let Some((input, run)) = suspect
            && unless_spent(self.depends_on_earlier_inputs(input, run, request))? == Some(true)
        {
            if input.calls.is_none() || !self.can_afford_another_leak() {
                return Ok(false);
            }
            // The runs that did not repeat are marked as doubtful below, and the rest are sound.
            self.executor.replace_workers();
        }

        if !discoveries.is_empty() {
            for (index, (discovery, input)) in discoveries.into_iter().zip(as_read).enumerate() {
                self.admit(discovery, input, repeats.get(index), disturbed.get(index));
            }
            self.corpus.update_filter(self.flow, self.executor)?;
        }
        Ok(true)
    }

    /// Replaces a discovery by a shorter input that reaches its new goals, if there is one.
    fn trim(&mut self, discovery: &mut Discovery, limits: Limits) -> Step {
        if discovery.goals.is_none() {
            return Ok(());
        }
        let as_read = discovery.run.as_read(&discovery.input);
        let has_lines = !self.subject.tests_functions;
        let request = Request { counts: true, ..Request::plain(limits) };
        let mut accept = |input: Input| {
            let run = self.execute_all(std::slice::from_ref(&input), &request)?.remove(0);
            let goals = self.flow.solve(&run.counts);
            let is_as_good = run.end == discovery.run.end && run.doubtful <= discovery.run.doubtful;
            if !is_as_good || !discovery.new_goals.is_subset(&goals) {
                return Ok(None);
            }
            let trimmed = run.as_read(&input);
            discovery.input = Cow::Owned(input);
            discovery.run = Cow::Owned(run);
            discovery.goals = Some(goals);
            Ok(Some(trimmed))
        };
        if as_read.python.is_some() {
            return trimming::trim_python(as_read, accept);
        }
        match &as_read.calls {
            Some(case) => trimming::trim_calls(case, |candidate| {
                let accepted = accept(Input { calls: Some(candidate), ..as_read.clone() })?;
                Ok(accepted.and_then(|input| input.calls))
            }),
            None if has_lines => trimming::trim_lines(as_read, trimming::MOST_TRIES, accept),
            None => Ok(()),
        }
    }

    fn admit(
        &mut self,
        discovery: Discovery,
        input: Input,
        repeat: Option<&Run>,
        disturbed: Option<&Run>,
    ) {
        let Discovery { run, goals, .. } = discovery;
        let mut entry = CorpusEntry::of(input, &run);
        entry.reads.clear();
        entry.outcomes.clear();
        entry.events.clear();
        if let Some(repeat) = repeat {
            entry.take_logs_from(repeat);
            entry.doubtful |= !run.same_path(repeat)
                || disturbed.is_some_and(|disturbed| !disturbed.same_path_and_output(repeat));
        }
        match goals {
            Some(goals) => {
                self.executor.cost_model.calibrate(self.arcs_passed(&run), run.steps);
                self.corpus.add_covering(self.flow, entry, goals, &run.counts);
            }
            None => self.corpus.add_stepping_stone(entry, &run.counts),
        }
    }

    /// The number of arcs that a run passed, given all its counts. The counts of a run that a signal
    /// cut short do not add up, so the result is kept within plausible bounds.
    fn arcs_passed(&self, run: &Run) -> u64 {
        let mut sum = 0u32;
        for &(counter, count) in &run.counts {
            if let Some(length) = self.arc_lengths.get(counter as usize) {
                sum = sum.wrapping_add(length.wrapping_mul(count));
            }
        }
        u64::try_from(sum as i32).unwrap_or(0).clamp(run.steps, 100 * run.steps)
    }

    /// Whether two new workers agree with each other about an input, but not with the worker that
    /// ran it. If they disagree with each other too, the subject is just not deterministic.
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
        self.work_at_next_isolation_check = work + (2 * work).min(LONGEST_CHECK_INTERVAL);

        let batch = std::slice::from_ref(input);
        let request = Request { pristine: true, known_reads: &[], ..*request };
        let first = self.execute_all(batch, &request)?.remove(0);
        if first.same_path(run) {
            return Ok(false);
        }
        let second = self.execute_all(batch, &request)?.remove(0);
        Ok(first.same_path(&second))
    }

    /// A whole program that leaks state does so through libc, and will again. In a library the cause
    /// is more often one wild write by a test with a bad argument. New workers mend that, and cost
    /// far less than a process for each input unless it keeps happening.
    fn can_afford_another_leak(&mut self) -> bool {
        self.leaks += 1;
        self.leaks <= FREE_LEAKS + self.budget.executions / RUNS_PER_LEAK
    }

    /// The quick limits may cut off a run that would have ended well. So a small share of the search
    /// goes to retrying such inputs, and the limits widen if that reaches a new goal.
    fn retry_one_under_full_limits(&mut self, inputs: &[Input], runs: &[Run]) -> Step {
        let work_before = self.budget.work;
        let affordable = Limits::FULL.steps / 2 + work_before / RETRY_SHARE;
        if work_before < self.work_before_retries || self.work_spent_on_retries > affordable {
            return Ok(());
        }
        let cut_off = inputs.iter().zip(runs).filter(|(_, run)| run.end.might_need_more_room());
        let untried = cut_off.filter(|(input, _)| !self.retried.contains(&input.fingerprint()));
        let Some((input, _)) = untried.min_by_key(|(input, _)| input.size()) else { return Ok(()) };
        self.retried.insert(input.fingerprint());

        let goals_before = self.corpus.reach.any.len();
        self.evaluate(std::slice::from_ref(input), Request::plain(Limits::FULL))?;
        self.work_spent_on_retries += self.budget.work - work_before;
        if self.corpus.reach.any.len() > goals_before {
            self.widen_limits_for(input)?;
        }
        Ok(())
    }

    /// Widens the limits step by step, until the input keeps to them or they can grow no more.
    fn widen_limits_for(&mut self, input: &Input) -> Step {
        loop {
            let before = self.limits;
            let runs = self.execute_all(std::slice::from_ref(input), &Request::plain(before))?;
            if let End::Over(limit) = runs[0].end {
                self.limits.widen(limit);
            }
            if self.limits == before {
                return Ok(());
            }
        }
    }
}
