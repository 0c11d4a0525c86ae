//! The entries of the corpus: adding them, and picking the ones to build on.

use std::sync::Arc;

use anyhow::Result;

use super::entry::CorpusEntry;
use super::examples::Examples;
use super::open_decisions::OpenDecisions;
use super::reach::Reach;
use super::vocabulary::Vocabulary;
use crate::exec::{Executor, Filter};
use crate::frontend::flow::Flow;
use crate::model::api::{Assertion, Constraints};
use crate::model::goal::{GoalCounts, GoalSet};
use crate::sys::rng::Rng;

/// Once the stepping stones take about this many bytes, higher counts stop being new.
const STEPPING_STONE_ROOM: usize = 32 << 20;
/// After this many doubtful inputs for a goal, the search stops looking for a sound one.
const MOST_DOUBTFUL_INPUTS: u32 = 8;
/// Fewer steps than this cost less than starting a run does.
const NEGLIGIBLE_STEPS: u64 = 1000;

/// An entry is slow if its run costs more than this many times the mean of the covering entries.
const AFFORDABLE_FACTOR: u64 = 2;
const MOST_PICKS: usize = 4;

/// With these, a worker tells by one weighted sum whether a run is new. See [`Flow::weights`].
struct FilterWeights {
    for_sound_runs: Vec<u32>,
    for_doubtful_runs: Vec<u32>,
}

pub struct Corpus {
    /// In the order in which they were found.
    pub entries: Vec<Arc<CorpusEntry>>,
    pub reach: Reach,
    pub examples: Examples,
    pub vocabulary: Vocabulary,
    /// The rules about a library's arguments that crashes have taught.
    pub constraints: Constraints,
    /// The indices of a library's white-box tests. Only the edits for such tests build on them.
    white_box: Vec<usize>,
    /// The indices of the other entries that have goals.
    covering: Vec<usize>,
    /// The work of all their runs.
    work_of_covering: u64,
    /// The indices of the others.
    stepping_stones: Vec<usize>,
    stepping_stone_bytes: usize,
    most_values: usize,
    open_decisions: OpenDecisions,
    /// For each goal that is not settled, how many doubtful inputs have reached it.
    doubtful_inputs: GoalCounts,
    /// `None` if the reached goals have changed since the weights were worked out.
    weights: Option<FilterWeights>,
}

impl Corpus {
    pub fn new(flow: &Flow, assertions: &[Assertion]) -> Self {
        Self {
            entries: Vec::new(),
            reach: Reach::new(flow.counter_count()),
            vocabulary: Vocabulary::default(),
            examples: Examples::default(),
            constraints: Constraints::default(),
            white_box: Vec::new(),
            covering: Vec::new(),
            work_of_covering: 0,
            stepping_stones: Vec::new(),
            stepping_stone_bytes: 0,
            most_values: 0,
            open_decisions: OpenDecisions::new(flow, assertions),
            doubtful_inputs: GoalCounts::default(),
            weights: None,
        }
    }

    /// How many goals the entries reach. One that needs no further entry counts twice, so a sound
    /// input is progress even if a doubtful one came first.
    pub fn progress(&self) -> usize {
        self.reach.any.len() + self.reach.settled.len()
    }

    /// The most values that the subject has read from any entry.
    pub fn most_values(&self) -> usize {
        self.most_values
    }

    /// How many decisions are reached and have an untaken branch, other than assertions.
    pub fn open_decision_count(&self) -> usize {
        self.open_decisions.count()
    }

    /// Keeps an entry that reached these goals, if any of them is new.
    pub fn add_covering(
        &mut self,
        flow: &Flow,
        entry: CorpusEntry,
        goals: GoalSet,
        counts: &[(u32, u32)],
    ) {
        // A worker filters out further runs that it can itself tell are doubtful, so a library's
        // search loses nothing by waiting for a sound one, which alone may make a test.
        let is_worth_waiting = entry.input.has_steps() && entry.is_doubted_by_worker;
        if entry.doubtful && !is_worth_waiting {
            for goal in goals.iter() {
                if !self.reach.settled.contains(goal)
                    && self.doubtful_inputs.increment(goal) == MOST_DOUBTFUL_INPUTS
                {
                    self.reach.settled.insert(goal);
                }
            }
        } else if !entry.doubtful {
            self.reach.add_counts(counts);
        }
        self.weights = None;
        if self.reach.add_goals(&goals, entry.doubtful) {
            let index = self.entries.len();
            if entry.is_white_box {
                self.white_box.push(index);
            } else {
                // A decision of a library stays open until a public test has taken all its branches.
                let reached =
                    if entry.input.calls.is_some() { &self.reach.settled } else { &self.reach.any };
                self.open_decisions.add(flow, index, &goals, reached);
                self.covering.push(index);
                self.work_of_covering += entry.work;
            }
            self.vocabulary.learn_lines(&entry.input);
            self.push(CorpusEntry { goals: Some(goals), ..entry });
        }
    }

    fn push(&mut self, entry: CorpusEntry) {
        self.most_values = self.most_values.max(entry.input.values.len());
        let entry = Arc::new(entry);
        if !entry.doubtful {
            self.examples.add(&entry);
        }
        self.entries.push(entry);
    }

    pub fn add_stepping_stone(&mut self, entry: CorpusEntry, counts: &[(u32, u32)]) {
        self.reach.add_counts(counts);
        // This is a rough estimate of the memory that the entry takes.
        self.stepping_stone_bytes += 256 + 16 * entry.input.size() + size_of_val(&entry.reads[..]);
        if self.stepping_stone_bytes > STEPPING_STONE_ROOM {
            self.reach.ceilings.fill(u32::MAX);
        }
        self.stepping_stones.push(self.entries.len());
        self.push(entry);
    }

    /// Notes that the stepping stone with this index gets to the decisions among these goals.
    pub fn add_approach(&mut self, index: usize, goals: &GoalSet) {
        self.open_decisions.favour(index, goals);
    }

    /// Tells the workers which runs are new from now on. They send back the counts of only those.
    pub fn update_filter(&mut self, flow: &Flow, executor: &Executor) -> Result<()> {
        let Reach { any, settled, ceilings } = &self.reach;
        let weights = self.weights.get_or_insert_with(|| {
            let for_sound_runs = flow.weights(settled);
            let for_doubtful_runs =
                if any == settled { for_sound_runs.clone() } else { flow.weights(any) };
            FilterWeights { for_sound_runs, for_doubtful_runs }
        });
        executor.set_filter(&Filter {
            weights: &weights.for_sound_runs,
            doubtful_weights: &weights.for_doubtful_runs,
            ceilings,
        })
    }

    pub fn pick_white_box(&self, rng: &mut Rng) -> Option<&Arc<CorpusEntry>> {
        Some(&self.entries[*self.white_box.get(rng.late(self.white_box.len()))?])
    }

    /// Whether to build on an entry this time. A loop that reads can be made ever longer, and the
    /// entries that do so would otherwise take nearly all the work. So beyond a few times the usual
    /// cost, an entry is used the more seldom the slower it is.
    pub fn can_afford(&self, entry: &CorpusEntry, rng: &mut Rng) -> bool {
        let usual = self.work_of_covering / self.covering.len().max(1) as u64;
        let affordable = AFFORDABLE_FACTOR * usual;
        entry.input.calls.is_some()
            || entry.work <= affordable
            || (rng.below(entry.work as usize) as u64) < affordable
    }

    /// Picks an entry that reached a new goal, however slow it is. Recent ones are likelier.
    pub fn pick_covering(&self, rng: &mut Rng) -> &Arc<CorpusEntry> {
        match self.covering.get(rng.late(self.covering.len())) {
            Some(&index) => &self.entries[index],
            None => self.pick(rng),
        }
    }

    /// Picks an entry to build on.
    pub fn pick(&self, rng: &mut Rng) -> &Arc<CorpusEntry> {
        let mut entry = self.pick_at_any_cost(rng);
        for _ in 1..MOST_PICKS {
            if self.can_afford(entry, rng) {
                break;
            }
            entry = self.pick_at_any_cost(rng);
        }
        entry
    }

    /// One pick in three is a stepping stone. Most of the others get to a
    /// decision with an untaken branch. Recent entries are likelier, since they stand where the
    /// search last advanced. Of two such picks, the one that runs faster wins.
    fn pick_at_any_cost(&self, rng: &mut Rng) -> &Arc<CorpusEntry> {
        let wants_stone =
            self.covering.is_empty() || (!self.stepping_stones.is_empty() && rng.one_in(3));
        let wants_open_decision = !wants_stone && !rng.one_in(4);
        let group = if wants_stone { &self.stepping_stones } else { &self.covering };
        let mut pick_one = || {
            if wants_open_decision && let Some(index) = self.open_decisions.pick(rng) {
                return &self.entries[index];
            }
            &self.entries[group[rng.late(group.len())]]
        };
        let first = pick_one();
        let second = pick_one();
        // What makes a test of a library doubtful is often in the calls that all its successors keep.
        if first.input.has_steps() && first.doubtful != second.doubtful {
            return if first.doubtful { second } else { first };
        }
        if second.cost() + NEGLIGIBLE_STEPS < first.cost() { second } else { first }
    }
}
