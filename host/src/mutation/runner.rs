//! Runs inputs on mutants, in workers that each hold a schema and switch one mutant on for a run.

use anyhow::Result;
use fixedbitset::FixedBitSet;

use crate::exec::budget::{Budget, Step};
use crate::exec::{Executor, MutantSwitch, Request};
use crate::frontend::mutants::{MutantSet, Sample, SchemaProgram};
use crate::frontend::{Isolation, Subject};
use crate::model::goal::{Goal, GoalSet};
use crate::model::input::Input;
use crate::model::run::{End, Limit, Limits, Path, Run};

/// A mutant has timed out once it has evaluated `SLOWDOWN` times as many conditions as the
/// original did, and `EXTRA_DECISIONS` more.
const SLOWDOWN: u32 = 20;
const EXTRA_DECISIONS: u32 = 1_000_000;
/// This takes the place of `EXTRA_DECISIONS` where time-outs are cut short.
const FEW_EXTRA_DECISIONS: u32 = 10_000;
/// A mutant is stopped, and so killed, at this many times the heap that the original is allowed.
const HEAP_FACTOR: u64 = 4;

/// The number of evaluated conditions at which a mutant has timed out.
pub fn most_decisions(original: Path) -> u32 {
    original.decisions.saturating_mul(SLOWDOWN).saturating_add(EXTRA_DECISIONS)
}

/// What a test looks at.
#[derive(Clone, Copy)]
pub struct Checks {
    pub status: bool,
    pub output: bool,
}

/// An input, and what the program does with it when no mutant is on.
pub struct Baseline {
    pub input: Input,
    pub run: Run,
    pub checks: Checks,
    /// The mutants whose code it runs, in rising order.
    pub reached: Vec<usize>,
}

/// What a test would see of a mutant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    #[default]
    None,
    /// It ends in another way, or prints something else.
    Visible,
    TimedOut,
}

/// How a mutant's run differs from the baseline.
#[derive(Clone, Copy, Default)]
pub struct Difference {
    pub effect: Effect,
    pub in_path: bool,
    /// A real process might do otherwise, because the mutant indexed out of bounds, asked for a huge
    /// block, or met a limit of the worker or the confinement.
    pub is_uncertain: bool,
}

impl Difference {
    fn between(baseline: &Baseline, run: &Run) -> Self {
        let Baseline { run: original, checks, .. } = baseline;
        let effect = match (original.end, run.end) {
            (_, End::Over(Limit::Steps | Limit::Waiting | Limit::ReadsPastEnd)) => Effect::TimedOut,
            _ if checks.output && run.output_hash != original.output_hash => Effect::Visible,
            (End::Exit(_), End::Exit(_)) if !checks.status => Effect::None,
            (before, after) if before == after => Effect::None,
            _ => Effect::Visible,
        };
        let became_doubtful = run.doubtful && !original.doubtful;
        let met_worker_limit =
            matches!(run.end, End::Over(Limit::Processes) | End::Unfit | End::Refused(_));
        Self {
            effect,
            in_path: run.path != original.path || !run.end.can_be_a_test(),
            is_uncertain: became_doubtful || met_worker_limit,
        }
    }

    /// Adds the kills of `mutant` that this difference makes.
    pub fn add_kills(self, mutant: usize, kills: &mut GoalSet) {
        if self.effect != Effect::None {
            kills.insert(Goal::OutputKill(mutant));
        }
        if self.in_path {
            kills.insert(Goal::PathKill(mutant));
        }
    }
}

/// The workers of one schema.
struct SchemaWorkers {
    executor: Executor,
    schema: SchemaProgram,
}

impl SchemaWorkers {
    /// The mutants at the switches that a run passed. The run has one bit for each switch.
    fn reached(&self, run: &Run) -> Vec<usize> {
        let is_reached = |slot: usize| {
            run.slots_reached.get(slot / 8).is_some_and(|bits| (bits >> (slot % 8)) & 1 != 0)
        };
        let slots = self.schema.slots.iter().enumerate().filter(|(slot, _)| is_reached(*slot));
        slots.flat_map(|(_, mutants)| mutants).copied().collect()
    }
}

/// Where a mutant lies.
#[derive(Clone, Copy)]
struct Location {
    schema: usize,
    /// The value of [`MutantSwitch::mutant`] that turns it on.
    switch: u32,
}

pub struct MutantRunner<'a> {
    mutants: Box<dyn MutantSet + 'a>,
    schemata: Vec<SchemaWorkers>,
    /// One for each mutant. It is `None` for a mutant that fits no schema.
    locations: Vec<Option<Location>>,
    has_status: bool,
    cuts_time_outs_short: bool,
    has_timed_out: FixedBitSet,
}

impl<'a> MutantRunner<'a> {
    pub fn new(subject: &'a Subject, sample: Option<Sample>, jobs: usize) -> Result<Self> {
        let mutants = subject.build.mutants(sample)?;
        // Runs with different mutants on cannot go on from one shared start.
        let isolation = match &subject.isolation {
            Isolation::Resume => Isolation::Reset,
            other => other.clone(),
        };
        let mut locations = vec![None; mutants.list().len()];
        let mut schemata = Vec::new();
        for schema in mutants.build_schemata()? {
            for (slot, variants) in (0u32..).zip(&schema.slots) {
                // Variant 0 of each slot is the original code.
                for (variant, &mutant) in (1..).zip(variants) {
                    let switch = (slot << 16) | variant;
                    locations[mutant] = Some(Location { schema: schemata.len(), switch });
                }
            }
            let executor =
                Executor::of_images(&schema.worker, &schema.worker, isolation.clone(), jobs)?;
            executor.clear_filter()?;
            schemata.push(SchemaWorkers { executor, schema });
        }
        Ok(Self {
            mutants,
            schemata,
            has_timed_out: FixedBitSet::with_capacity(locations.len()),
            locations,
            has_status: subject.has_status,
            cuts_time_outs_short: false,
        })
    }

    /// From now on, a mutant that has timed out once under the full limit gets a much lower one.
    /// A search runs such a mutant very often, and could not afford the full wait each time.
    pub fn cut_time_outs_short(&mut self) {
        self.cuts_time_outs_short = true;
    }

    pub fn mutants(&self) -> &dyn MutantSet {
        &*self.mutants
    }

    /// The mutants that lie in a schema, which are the only ones that this can run.
    pub fn runnable(&self) -> impl Iterator<Item = usize> {
        (0..self.locations.len()).filter(|&mutant| self.locations[mutant].is_some())
    }

    /// Runs inputs with no mutant on. That tells their paths. [`Self::baselines`] costs more, and
    /// also tells which mutants they reach.
    pub fn run(
        &mut self,
        inputs: &[Input],
        request: Request,
        budget: &mut Budget,
    ) -> Step<Vec<Run>> {
        let request = Request { output_hash: true, ..request };
        budget.run_all(&mut self.schemata[0].executor, inputs, &request)
    }

    pub fn baselines(
        &mut self,
        inputs: Vec<Input>,
        request: Request,
        budget: &mut Budget,
    ) -> Step<Vec<Baseline>> {
        let checks = Checks { status: self.has_status, output: true };
        let mut baselines = Vec::new();
        for (input, run) in inputs.iter().zip(self.run(&inputs, request, budget)?) {
            let reached = self.schemata[0].reached(&run);
            baselines.push(Baseline { input: run.as_read(input), run, checks, reached });
        }
        // Each schema knows only of its own switches.
        for workers in &mut self.schemata[1..] {
            let request = Request::plain(request.limits);
            let runs = budget.run_all(&mut workers.executor, &inputs, &request)?;
            for (baseline, run) in baselines.iter_mut().zip(runs) {
                baseline.reached.extend(workers.reached(&run));
            }
        }
        for baseline in &mut baselines {
            baseline.reached.sort_unstable();
        }
        Ok(baselines)
    }

    /// Runs each mutant on the input that it is paired with. `limits` are the limits on output and
    /// memory that the baselines keep to.
    pub fn compare(
        &mut self,
        pairs: &[(&Baseline, usize)],
        limits: Limits,
        budget: &mut Budget,
    ) -> Step<Vec<Difference>> {
        if !self.cuts_time_outs_short {
            return self.run_pairs(pairs, limits, EXTRA_DECISIONS, budget);
        }
        let mut differences = self.run_pairs(pairs, limits, FEW_EXTRA_DECISIONS, budget)?;
        for (difference, &(baseline, mutant)) in differences.iter_mut().zip(pairs) {
            // A mutant's first time-out must hold under the full limit.
            if difference.effect == Effect::TimedOut && !self.has_timed_out[mutant] {
                *difference =
                    self.run_pairs(&[(baseline, mutant)], limits, EXTRA_DECISIONS, budget)?[0];
                self.has_timed_out.set(mutant, difference.effect == Effect::TimedOut);
            }
        }
        Ok(differences)
    }

    /// Returns those of the `wanted` kills that an input makes.
    pub fn kills(
        &mut self,
        input: &Input,
        wanted: &GoalSet,
        limits: Limits,
        budget: &mut Budget,
    ) -> Step<GoalSet> {
        let baseline =
            self.baselines(vec![input.clone()], Request::plain(limits), budget)?.remove(0);
        let targets = baseline.reached.iter().filter(|&&mutant| wanted.has_kill_of(mutant));
        let pairs: Vec<_> = targets.map(|&mutant| (&baseline, mutant)).collect();
        let differences = self.compare(&pairs, limits, budget)?;
        let mut kills = GoalSet::default();
        for ((_, mutant), difference) in pairs.into_iter().zip(differences) {
            difference.add_kills(mutant, &mut kills);
        }
        kills.intersect_with(wanted);
        Ok(kills)
    }

    /// Sends each schema one batch, with the pairs whose mutants it holds.
    fn run_pairs(
        &mut self,
        pairs: &[(&Baseline, usize)],
        limits: Limits,
        extra_decisions: u32,
        budget: &mut Budget,
    ) -> Step<Vec<Difference>> {
        let heap = Limits::FULL.heap.min(HEAP_FACTOR * limits.heap);
        let limits = Limits { output: limits.output, heap, ..Limits::FULL };
        let mut differences = vec![Difference::default(); pairs.len()];
        for (schema, workers) in self.schemata.iter_mut().enumerate() {
            let mut indices = Vec::new();
            let mut inputs = Vec::new();
            let mut switches = Vec::new();
            for (index, &(baseline, mutant)) in pairs.iter().enumerate() {
                if let Some(location) = self.locations[mutant]
                    && location.schema == schema
                {
                    let most_decisions =
                        most_decisions(baseline.run.path) - EXTRA_DECISIONS + extra_decisions;
                    indices.push(index);
                    inputs.push(baseline.input.clone());
                    switches.push(MutantSwitch { mutant: location.switch, most_decisions });
                }
            }
            let request =
                Request { output_hash: true, switches: &switches, ..Request::plain(limits) };
            let runs = budget.run_all(&mut workers.executor, &inputs, &request)?;
            for (index, run) in indices.into_iter().zip(runs) {
                let (baseline, _) = pairs[index];
                differences[index] = Difference::between(baseline, &run);
            }
        }
        Ok(differences)
    }
}
