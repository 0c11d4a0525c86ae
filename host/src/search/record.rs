//! What a search tells about itself. docs/formats.md describes the fields that are stored.

use policy_core::{Fixed, State};
use serde::Serialize;

use super::limits::Stop;
use crate::model::coverage::Coverage;

pub const TRACE_FILE_NAME: &str = "trace.jsonl";
pub const TRACE_FORMAT: u64 = 1;

/// A line of the trace. `policy replay` needs its strategy and its last three fields.
#[derive(Serialize)]
pub struct Episode {
    pub(super) format: u64,
    pub(super) episode: u64,
    pub(super) strategy: &'static str,
    /// A model proposed its inputs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) prompted: bool,
    /// If it hunted mutants, the number of new kills.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) kills: Option<usize>,
    /// This and the next three are totals, as of the episode's end.
    pub(super) executions: u64,
    pub(super) work: u64,
    pub(super) branches_taken: usize,
    pub(super) lines_run: usize,
    pub(super) state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reward: Option<Fixed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) weights_checksum: Option<u32>,
}

/// How far a search has got, for a progress line.
#[derive(Clone, Copy)]
pub struct Status {
    pub executions: u64,
    pub seconds: f64,
    pub coverage: Coverage,
    pub kills_missing: Option<usize>,
}

/// The search's part of report.json.
#[derive(Serialize)]
pub struct Summary {
    pub executions: u64,
    pub episodes: u64,
    pub search_seconds: f64,
    pub stopped_by: Stop,
    pub strategies: Vec<StrategyStats>,
    /// The same figures for each prompt that was used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<StrategyStats>,
}

/// What a strategy, a prompt or the opening spent and found.
#[derive(Clone, Default, Serialize)]
pub struct StrategyStats {
    pub strategy: &'static str,
    pub episodes: u64,
    pub executions: u64,
    pub branches: usize,
    pub lines: usize,
}

/// The rows of the summary, in the order of their first use.
#[derive(Default)]
pub(super) struct StatsTable(pub Vec<StrategyStats>);

impl StatsTable {
    /// Adds the row if it is new.
    pub fn row(&mut self, name: &'static str) -> &mut StrategyStats {
        let known = self.0.iter().position(|row| row.strategy == name);
        let index = known.unwrap_or_else(|| {
            self.0.push(StrategyStats { strategy: name, ..StrategyStats::default() });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}
