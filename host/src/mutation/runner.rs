//! Runs inputs on mutants, in workers that each hold a schema and switch one mutant on for a run.

use anyhow::Result;

use crate::exec::budget::{Budget, Step};
use crate::exec::program::{self, Instructions};
use crate::exec::{Executor, MutantSwitch, Request};
use crate::frontend::mutants::{MutantChoice, MutantSet, SchemaProgram, Slot};
use crate::frontend::{Isolation, Subject};
use crate::model::calls::{Depth, Reading};
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::model::run::{End, Limit, Limits, Path, Run};

/// A mutant has timed out once it has evaluated `SLOWDOWN` times as many conditions as the
/// original did, and `EXTRA_DECISIONS` more.
const SLOWDOWN: u32 = 20;
const EXTRA_DECISIONS: u32 = 1_000_000;
/// This takes the place of `EXTRA_DECISIONS` where time-outs are cut short.
const FEW_EXTRA_DECISIONS: u32 = 20_000;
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
    /// What ran: the input without its calls, and the instructions of those with their probes.
    world: Input,
    program: Instructions,
    pub run: Run,
    pub checks: Checks,
    /// The mutants whose code it runs, and on which it might therefore go otherwise, in rising order.
    pub reached: Vec<usize>,
    /// The mutants of the labels in each `switch` that it runs. Only a few are among `reached`.
    pub labels_reached: Vec<usize>,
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

    /// The kills of `mutant` that this difference makes.
    pub fn kills(self, mutant: usize) -> impl Iterator<Item = Goal> {
        let by_output = (self.effect != Effect::None).then_some(Goal::OutputKill(mutant));
        by_output.into_iter().chain(self.in_path.then_some(Goal::PathKill(mutant)))
    }
}

/// The workers of one schema.
struct SchemaWorkers {
    executor: Executor,
    schema: SchemaProgram,
}

impl SchemaWorkers {
    /// Adds the mutants at the slots that a run passed. The run has one bit for each slot.
    fn add_reached(&self, run: &Run, baseline: &mut Baseline) {
        let is_reached = |slot: usize| {
            run.slots_reached.get(slot / 8).is_some_and(|bits| (bits >> (slot % 8)) & 1 != 0)
        };
        for (_, slot) in self.schema.slots.iter().enumerate().filter(|(at, _)| is_reached(*at)) {
            match slot {
                Slot::Switch(mutants) => baseline.reached.extend(mutants),
                Slot::Labels(mutants) => baseline.labels_reached.extend(mutants),
            }
        }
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
    extra_decisions: u32,
}

impl<'a> MutantRunner<'a> {
    pub fn new(subject: &'a Subject, choice: &MutantChoice, jobs: usize) -> Result<Self> {
        let mutants = subject.build.mutants(choice)?;
        // Runs with different mutants on cannot go on from one shared start.
        let isolation = match &subject.isolation {
            Isolation::Resume => Isolation::Reset,
            other => other.clone(),
        };
        let mut locations = vec![None; mutants.list().len()];
        let mut schemata = Vec::new();
        for schema in mutants.build_schemata()? {
            for (slot, content) in (0u32..).zip(&schema.slots) {
                let Slot::Switch(variants) = content else { continue };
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
            locations,
            has_status: subject.has_status,
            extra_decisions: EXTRA_DECISIONS,
        })
    }

    /// From now on, a mutant times out much sooner. About one in twenty loops for ever, and a
    /// search could not afford the full wait each time that it runs one.
    pub fn cut_time_outs_short(&mut self) {
        self.extra_decisions = FEW_EXTRA_DECISIONS;
    }

    pub fn replace_workers(&mut self) {
        for workers in &mut self.schemata {
            workers.executor.replace_workers();
        }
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
        budget.run_all(&mut self.schemata[0].executor, inputs, &request)
    }

    pub fn baselines(
        &mut self,
        inputs: Vec<Input>,
        request: Request,
        budget: &mut Budget,
    ) -> Step<Vec<Baseline>> {
        let checks = Checks { status: self.has_status, output: true };
        let worlds: Vec<_> = inputs.iter().map(Input::without_calls).collect();
        let programs: Vec<_> =
            inputs.iter().map(|input| with_probes(input, &request, budget)).collect();
        let request = Request { programs: &programs, ..request };
        let runs = self.run(&worlds, Request { output_hash: true, ..request }, budget)?;
        let mut baselines = Vec::new();
        for (index, (input, run)) in inputs.iter().zip(runs).enumerate() {
            let mut baseline = Baseline {
                input: run.as_read(input),
                world: worlds[index].clone(),
                program: programs[index].clone(),
                run: run.clone(),
                checks,
                reached: Vec::new(),
                labels_reached: Vec::new(),
            };
            self.schemata[0].add_reached(&run, &mut baseline);
            baselines.push(baseline);
        }
        // Each schema knows only of its own switches.
        for workers in &mut self.schemata[1..] {
            let request = Request { programs: &programs, ..Request::plain(request.limits) };
            let runs = budget.run_all(&mut workers.executor, &worlds, &request)?;
            for (baseline, run) in baselines.iter_mut().zip(runs) {
                workers.add_reached(&run, baseline);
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
        let request = Request { output_hash: true, ..Request::plain(limits) };
        let runs = self.run_pairs(pairs, request, budget)?;
        let compared = pairs.iter().zip(runs);
        Ok(compared.map(|((baseline, _), run)| Difference::between(baseline, &run)).collect())
    }

    /// Runs each mutant on the recorded test of a C library that it is paired with, and returns what
    /// its checks found. The baselines must have been asked for their readings too. It is `None` for a mutant that does not get to the end of the test.
    pub fn readings(
        &mut self,
        pairs: &[(&Baseline, usize)],
        limits: Limits,
        budget: &mut Budget,
    ) -> Step<Vec<Option<Vec<Reading>>>> {
        let runs = self.run_pairs(pairs, Request::for_readings(limits), budget)?;
        Ok(runs.iter().map(|run| (run.end == End::Exit(0)).then(|| run.readings())).collect())
    }

    /// Sends each schema one batch, with the pairs whose mutants it holds. Every mutant must be
    /// runnable.
    fn run_pairs(
        &mut self,
        pairs: &[(&Baseline, usize)],
        request: Request,
        budget: &mut Budget,
    ) -> Step<Vec<Run>> {
        let heap = Limits::FULL.heap.min(HEAP_FACTOR * request.limits.heap);
        // A loop that evaluates no condition of the sources, as one in a macro, is ended by its steps.
        let steps = match self.extra_decisions {
            EXTRA_DECISIONS => Limits::FULL.steps,
            _ => Limits::FULL.steps.min(u64::from(SLOWDOWN) * request.limits.steps),
        };
        let limits = Limits { steps, output: request.limits.output, heap, ..Limits::FULL };
        // A search must repeat itself. An analysis runs such a mutant again in a build of its own.
        let stops_straying = self.extra_decisions != EXTRA_DECISIONS
            && pairs.iter().all(|(baseline, _)| !baseline.run.doubtful);
        let request = Request { stops_straying, ..request };
        let mut all_runs = vec![Run::killed(End::Unfit); pairs.len()];
        for (schema, workers) in self.schemata.iter_mut().enumerate() {
            let mut indices = Vec::new();
            let mut inputs = Vec::new();
            let mut programs = Vec::new();
            let mut switches = Vec::new();
            for (index, &(baseline, mutant)) in pairs.iter().enumerate() {
                if let Some(location) = self.locations[mutant]
                    && location.schema == schema
                {
                    let most_decisions =
                        most_decisions(baseline.run.path) - EXTRA_DECISIONS + self.extra_decisions;
                    indices.push(index);
                    inputs.push(baseline.world.clone());
                    programs.push(baseline.program.clone());
                    switches.push(MutantSwitch { mutant: location.switch, most_decisions });
                }
            }
            let request = Request { limits, switches: &switches, programs: &programs, ..request };
            let runs = budget.run_all(&mut workers.executor, &inputs, &request)?;
            for (index, run) in indices.into_iter().zip(runs) {
                all_runs[index] = run;
            }
        }
        Ok(all_runs)
    }
}

/// The instructions of an input's calls. A test that has no checks yet gets a probe for each that
/// it could have.
fn with_probes(input: &Input, request: &Request, budget: &mut Budget) -> Instructions {
    /// The work of adding a probe and encoding it.
    const PER_STEP: u64 = 400;
    let Some(case) = &input.calls else { return Instructions::default() };
    let probed = if case.is_recorded { case } else { &case.with_probes(Depth::Deep) };
    budget.work += PER_STEP * probed.steps.len() as u64;
    program::encode(probed, request.extras()).into()
}
