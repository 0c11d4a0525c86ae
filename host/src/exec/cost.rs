//! Counted work, which stands in for time because no decision may read a clock.
//! A unit is about a nanosecond.

use super::Request;
use crate::model::input::Input;
use crate::model::run::{End, Limit, Run};

/// Handing a batch to the workers and waiting for it.
pub const ROUND_TRIP: u64 = 30_000;
const RUN: u64 = 1500;
const FORK: u64 = 300_000;
const NEW_WORKER: u64 = 2_000_000;
const TICK: u64 = 1_000_000;
const CRASH: u64 = 10_000;
const DECISION: u64 = 5;
const TRACING_SLOWDOWN: u64 = 5;

/// What the runs of one subject cost.
pub struct CostModel {
    pub counters: u64,
    /// Over the runs whose flow was solved. A chain of failing conditions may pass no counter,
    /// so one step can stand for dozens of arcs.
    arcs: u64,
    steps: u64,
}

impl CostModel {
    pub fn new(counters: usize) -> Self {
        Self { counters: counters as u64, arcs: 200, steps: 100 }
    }

    pub fn calibrate(&mut self, arcs: u64, steps: u64) {
        self.arcs += arcs;
        self.steps += steps;
    }

    pub fn of_steps(&self, steps: u64) -> u64 {
        (steps as f64 * (1.0 + self.arcs as f64 / self.steps as f64) / 3.0) as u64
    }

    /// Below this work of its steps, a run is cheaper to repeat than to copy and resume.
    pub fn worth_resuming(&self) -> u64 {
        1000 + self.counters / 4
    }

    /// `run.work` holds what the worker counted beside the steps.
    pub fn of_run(
        &self,
        run: &Run,
        input: &Input,
        shared_values: usize,
        request: &Request,
        fork: bool,
    ) -> u64 {
        let steps = self.of_steps(run.steps);
        let own = match run.end {
            End::Over(Limit::Steps) if run.path.decisions > 0 => steps,
            End::Over(Limit::Steps | Limit::Waiting) => self.of_steps(request.limits.steps) + TICK,
            End::Over(Limit::Output) => 8 * request.limits.output,
            End::Crash { .. } => steps + CRASH,
            _ if request.comparisons => steps * (1 + TRACING_SLOWDOWN),
            _ => {
                let values_read = run.values_read.max(1) as u64;
                steps - steps * values_read.min(shared_values as u64) / values_read
            }
        };
        let own = own + DECISION * u64::from(run.path.decisions);
        let process = u64::from(request.pristine) * NEW_WORKER + u64::from(fork) * FORK;
        RUN + run.work + own + process + self.counters * 3 / 4 + 6 * input.size() as u64
    }
}
