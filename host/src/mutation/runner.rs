//! Where an input meets mutants: workers that each hold thousands, and switch one on for a run.

use anyhow::Result;
use fixedbitset::FixedBitSet;

use crate::exec::budget::{Budget, Step};
use crate::exec::{Executor, Request, Switch};
use crate::frontend::c::mutants::{Plan, Program};
use crate::frontend::{Isolation, Subject};
use crate::model::input::Input;
use crate::model::run::{End, Limit, Limits, Path, Run};
use crate::sys::process::in_parallel;

/// A mutant has timed out after this many outcomes of conditions, on top of `SLOWDOWN` times the original's.
const PATIENCE: u32 = 1_000_000;
/// Enough for a mutant that has timed out before.
const SHORT_PATIENCE: u32 = 10_000;
const SLOWDOWN: u32 = 20;
/// A mutant is stopped, and killed, at this many times the memory that the original runs in.
const BLOAT: u64 = 4;

/// Two bits for each mutant.
pub type Kills = FixedBitSet;

pub fn by_output(mutant: usize) -> usize {
    2 * mutant
}

pub fn by_path(mutant: usize) -> usize {
    2 * mutant + 1
}

pub fn most_decisions(original: Path) -> u32 {
    original.decisions.saturating_mul(SLOWDOWN).saturating_add(PATIENCE)
}

/// What a test looks at.
#[derive(Clone, Copy)]
pub struct Checks {
    pub status: bool,
    pub output: bool,
}

/// An input, and what the program does with it when no mutant is on.
pub struct Original {
    pub input: Input,
    pub run: Run,
    pub checks: Checks,
    /// The mutants whose code it runs, in rising order.
    pub reached: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// Another end, or other output.
    Visible,
    TimedOut,
}

/// How a mutant's run differs from the original's.
#[derive(Clone, Copy)]
pub struct Difference {
    pub effect: Effect,
    pub in_path: bool,
    /// It left an array or asked for a huge block, so a real process might do otherwise.
    pub is_uncertain: bool,
}

impl Difference {
    pub fn add_to(self, kills: &mut Kills, mutant: usize) {
        kills.extend((self.effect != Effect::None).then(|| by_output(mutant)));
        kills.extend(self.in_path.then(|| by_path(mutant)));
    }
}

struct SchemaWorker {
    executor: Executor,
    slots: Vec<Vec<usize>>,
    _program: Program,
}

pub struct MutantRunner<'a> {
    pub plan: Plan<'a>,
    /// One for each schema.
    rings: Vec<SchemaWorker>,
    /// For each mutant of a schema, its ring and its switch there.
    seats: Vec<Option<(usize, u32)>>,
    has_status: bool,
    /// Whether a mutant that has timed out once gets only `SHORT_PATIENCE` from then on.
    pub is_hasty: bool,
    has_timed_out: FixedBitSet,
}

impl<'a> MutantRunner<'a> {
    pub fn new(plan: Plan<'a>, subject: &Subject, jobs: usize) -> Result<Self> {
        let (schemas, mut seats) = (plan.schemas(), vec![None; plan.mutants.len()]);
        let workers = in_parallel(&schemas, |schema| plan.worker(schema))?;
        let isolation = match &subject.isolation {
            Isolation::Resume => Isolation::Reset,
            other => other.clone(),
        };
        let mut rings = Vec::new();
        for (schema, (image, program)) in schemas.into_iter().zip(workers) {
            for (slot, mutants) in schema.slots.iter().enumerate() {
                for (variant, &mutant) in (1..).zip(mutants) {
                    seats[mutant] = Some((rings.len(), (slot as u32) << 16 | variant));
                }
            }
            let executor = Executor::of_images([&image; 2], isolation.clone(), jobs)?;
            executor.clear_filter()?;
            rings.push(SchemaWorker { executor, slots: schema.slots, _program: program });
        }
        let has_timed_out = FixedBitSet::with_capacity(seats.len());
        Ok(Self {
            plan,
            rings,
            seats,
            has_status: subject.has_status,
            is_hasty: false,
            has_timed_out,
        })
    }

    pub fn no_kills(&self) -> Kills {
        Kills::with_capacity(2 * self.seats.len())
    }

    pub fn holds(&self, mutant: usize) -> bool {
        self.seats[mutant].is_some()
    }

    /// With no mutant on. Enough for a path, but [`Self::originals`] also tells what is reached.
    pub fn run(
        &mut self,
        inputs: &[Input],
        request: Request,
        budget: &mut Budget,
    ) -> Step<Vec<Run>> {
        budget.run_all(
            &mut self.rings[0].executor,
            inputs,
            &Request { output_hash: true, ..request },
        )
    }

    pub fn originals(
        &mut self,
        inputs: Vec<Input>,
        request: Request,
        budget: &mut Budget,
    ) -> Step<Vec<Original>> {
        let (runs, checks) =
            (self.run(&inputs, request, budget)?, Checks { status: self.has_status, output: true });
        let mut reached: Vec<_> = runs.iter().map(|run| self.rings[0].reached(run)).collect();
        for ring in &mut self.rings[1..] {
            let runs =
                budget.run_all(&mut ring.executor, &inputs, &Request::plain(request.limits))?;
            reached
                .iter_mut()
                .zip(runs)
                .for_each(|(reached, run)| reached.extend(ring.reached(&run)));
        }
        let original = |((input, run), mut reached): ((Input, Run), Vec<usize>)| {
            reached.sort_unstable();
            Original { input: run.as_read(&input), run, checks, reached }
        };
        Ok(inputs.into_iter().zip(runs).zip(reached).map(original).collect())
    }

    /// Runs each mutant on its input. `limits` are those of output and memory that the originals keep to.
    pub fn compare(
        &mut self,
        pairs: &[(&Original, usize)],
        limits: Limits,
        budget: &mut Budget,
    ) -> Step<Vec<Difference>> {
        let mut differences = self.run_pairs(pairs, limits, self.is_hasty, budget)?;
        for (index, &pair @ (_, mutant)) in pairs.iter().enumerate() {
            if self.is_hasty
                && differences[index].effect == Effect::TimedOut
                && !self.has_timed_out[mutant]
            {
                differences[index] = self.run_pairs(&[pair], limits, false, budget)?[0];
                self.has_timed_out.set(mutant, differences[index].effect == Effect::TimedOut);
            }
        }
        Ok(differences)
    }

    /// Which of the wanted kills an input makes.
    pub fn kills(
        &mut self,
        input: &Input,
        wanted: &Kills,
        limits: Limits,
        budget: &mut Budget,
    ) -> Step<Kills> {
        let original =
            self.originals(vec![input.clone()], Request::plain(limits), budget)?.remove(0);
        let is_wanted = |mutant: &&usize| wanted[by_output(**mutant)] || wanted[by_path(**mutant)];
        let pairs: Vec<_> =
            original.reached.iter().filter(is_wanted).map(|&mutant| (&original, mutant)).collect();
        let mut kills = self.no_kills();
        for (difference, (_, mutant)) in
            self.compare(&pairs, limits, budget)?.into_iter().zip(&pairs)
        {
            difference.add_to(&mut kills, *mutant);
        }
        Ok(kills)
    }

    fn run_pairs(
        &mut self,
        pairs: &[(&Original, usize)],
        limits: Limits,
        is_brief: bool,
        budget: &mut Budget,
    ) -> Step<Vec<Difference>> {
        let mut differences =
            vec![
                Difference { effect: Effect::None, in_path: false, is_uncertain: false };
                pairs.len()
            ];
        let heap = Limits::FULL.heap.min(BLOAT * limits.heap);
        for (number, ring) in self.rings.iter_mut().enumerate() {
            let (mut indices, mut inputs, mut switches) = (Vec::new(), Vec::new(), Vec::new());
            for (index, (original, mutant)) in pairs.iter().enumerate() {
                let Some((_, mutant)) = self.seats[*mutant].filter(|(ring, _)| *ring == number)
                else {
                    continue;
                };
                let most_decisions = most_decisions(original.run.path)
                    - if is_brief { PATIENCE - SHORT_PATIENCE } else { 0 };
                indices.push(index);
                inputs.push(original.input.clone());
                switches.push(Switch { mutant, most_decisions });
            }
            let request = Request {
                output_hash: true,
                switches: &switches,
                ..Request::plain(Limits { output: limits.output, heap, ..Limits::FULL })
            };
            for (index, run) in
                indices.into_iter().zip(budget.run_all(&mut ring.executor, &inputs, &request)?)
            {
                differences[index] = difference(pairs[index].0, &run);
            }
        }
        Ok(differences)
    }
}

impl SchemaWorker {
    fn reached(&self, run: &Run) -> Vec<usize> {
        let is_reached = |slot: usize| {
            run.slots_reached.get(slot / 8).is_some_and(|bits| bits >> (slot % 8) & 1 != 0)
        };
        let slots = self.slots.iter().enumerate().filter(|(slot, _)| is_reached(*slot));
        slots.flat_map(|(_, mutants)| mutants).copied().collect()
    }
}

fn difference(Original { run: original, checks, .. }: &Original, run: &Run) -> Difference {
    let effect = match (original.end, run.end) {
        (_, End::Over(Limit::Steps | Limit::Waiting | Limit::ReadsPastEnd)) => Effect::TimedOut,
        (_, _) if checks.output && run.output_hash != original.output_hash => Effect::Visible,
        (End::Exit(_), End::Exit(_)) if !checks.status => Effect::None,
        (before, after) if before == after => Effect::None,
        _ => Effect::Visible,
    };
    Difference {
        effect,
        in_path: run.path != original.path || !run.end.can_be_a_test(),
        is_uncertain: run.doubtful && !original.doubtful
            || matches!(run.end, End::Over(Limit::Processes) | End::Unfit | End::Refused(_)),
    }
}
