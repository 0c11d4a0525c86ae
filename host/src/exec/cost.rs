//! Counted work, which stands in for time because no decision may read a clock.
//! A unit is about a nanosecond.

use super::request::Request;
use super::runner::Batch;
use super::schedule::Slot;
use crate::model::run::{End, Limit, Run};

/// Handing a batch to the workers and waiting for it.
pub const ROUND_TRIP: u64 = 30_000;
/// Setting up one run, however short it is.
const RUN: u64 = 700;
const FORK: u64 = 300_000;
const NEW_WORKER: u64 = 2_000_000;
/// A worker notices a hang only at the next tick of its timer.
const TICK: u64 = 1_000_000;
const CRASH: u64 = 10_000;
/// Noting the outcome of one condition, in a build for mutation analysis.
const DECISION: u64 = 5;
const OUTPUT_BYTE: u64 = 8;
/// Making, encoding and reading one value or byte of an input.
const INPUT_ITEM: u64 = 6;
/// Copying, checking and encoding one step of a C library's test.
const TEST_STEP: u64 = 600;
/// Choosing a traced input and reviewing its run, apart from its comparisons.
const TRACED_RUN: u64 = 1200;
/// Logging comparisons adds this many times the work of the run itself.
const TRACING_SLOWDOWN: u64 = 5;
/// How many arcs and steps a subject passes in one unit of work.
const ARCS_AND_STEPS_PER_UNIT: f64 = 3.0;
/// Copying the state of a run so that it can be resumed, apart from its counters.
const SNAPSHOT: u64 = 1000;

/// What the runs of one subject cost.
///
/// A worker reports steps, which are the arcs that have a counter. A chain of failing conditions
/// may pass no counter, so one step can stand for dozens of arcs. The ratio is therefore measured,
/// on the runs whose flow graph the search solves.
pub struct CostModel {
    counters: u64,
    measured_arcs: u64,
    measured_steps: u64,
}

impl CostModel {
    /// Until there are measurements, a step is taken to be two arcs.
    pub fn new(counters: usize) -> Self {
        Self { counters: counters as u64, measured_arcs: 200, measured_steps: 100 }
    }

    /// Takes note of a run that passed this many arcs in this many steps.
    pub fn calibrate(&mut self, arcs: u64, steps: u64) {
        self.measured_arcs += arcs;
        self.measured_steps += steps;
    }

    fn of_steps(&self, steps: u64) -> u64 {
        let arcs_per_step = self.measured_arcs as f64 / self.measured_steps as f64;
        (steps as f64 * (1.0 + arcs_per_step) / ARCS_AND_STEPS_PER_UNIT) as u64
    }

    /// Whether a run of this many steps costs more to repeat than to copy and resume.
    pub(super) fn is_worth_resuming(&self, steps: u64) -> bool {
        self.of_steps(steps) > SNAPSHOT + self.counters / 4
    }

    /// The whole work of a run. So far, `run.work` holds only what the worker counted beside the
    /// steps.
    pub(super) fn of_run(&self, run: &Run, slot: &Slot, batch: &Batch) -> u64 {
        let subject = self.of_subject(run, slot.shared_values, batch.request);
        let decisions = DECISION * u64::from(run.path.decisions);
        let tracing = if batch.request.comparisons { TRACED_RUN } else { 0 };
        let new_worker = if batch.request.pristine { NEW_WORKER } else { 0 };
        let fork = if batch.fork { FORK } else { 0 };
        let scanning_counters = self.counters * 3 / 4;
        let input = &batch.inputs[slot.input];
        // A test that came encoded is charged for the size of its instructions.
        let input = match &input.calls {
            Some(case) => INPUT_ITEM * input.size() as u64 + TEST_STEP * case.steps.len() as u64,
            None => INPUT_ITEM * input.size() as u64 + batch.program(slot.input).len() as u64 / 2,
        };
        RUN + run.work
            + subject
            + tracing
            + decisions
            + new_worker
            + fork
            + scanning_counters
            + input
    }

    /// The work of the subject's own code.
    fn of_subject(&self, run: &Run, shared_values: usize, request: &Request) -> u64 {
        let work = self.of_steps(run.steps);
        match run.end {
            // The limit on decisions ends a mutant at once, with no wait for the timer.
            End::Over(Limit::Steps) if run.path.decisions > 0 => work,
            // How far a hang got depends on the timer, so it is charged for the limit instead.
            End::Over(Limit::Steps | Limit::Waiting) => self.of_steps(request.limits.steps) + TICK,
            End::Over(Limit::Output) => OUTPUT_BYTE * request.limits.output,
            End::Crash { .. } => work + CRASH,
            _ if request.comparisons => work * (1 + TRACING_SLOWDOWN),
            _ => {
                // A run that resumed after 3 of its 4 values is taken to have saved three quarters.
                let values_read = run.values_read.max(1) as u64;
                let values_skipped = values_read.min(shared_values as u64);
                work - work * values_skipped / values_read
            }
        }
    }
}
