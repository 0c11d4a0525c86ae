//! The inputs worth keeping, and what they have reached between them.

mod open_decisions;

use std::sync::Arc;

use anyhow::Result;

use self::open_decisions::OpenDecisions;
use crate::exec::{Executor, Filter};
use crate::frontend::flow::{Flow, Goals};
use crate::model::input::Input;
use crate::model::run::{End, Read};
use crate::sys::rng::Rng;

/// Inputs that only repeat something more often are kept until they take about this many bytes.
const STEPPING_STONE_ROOM: usize = 32 << 20;
/// After this many unstable inputs for a goal, the search stops asking for a stable one.
const MAX_DOUBTS: u8 = 8;
/// Fewer steps than this cost less than starting a run does.
const NEGLIGIBLE_STEPS: u64 = 1000;

pub struct CorpusEntry {
    pub input: Input,
    pub end: End,
    pub steps: u64,
    pub reads: Vec<Read>,
    /// It asked for more than it held.
    pub starved: bool,
    /// It relies on something that differs between builds or runs, so it is a test of last resort.
    pub doubtful: bool,
    /// `None` for an entry that is kept only as a start for others.
    pub goals: Option<Goals>,
}

/// What the corpus has reached. Anything beyond it is news.
#[derive(Clone)]
pub struct Reach {
    pub any: Goals,
    /// By inputs that are not doubtful, or given up on.
    settled: Goals,
    /// For each counter, the highest count that is no news.
    ceilings: Vec<u32>,
}

impl Reach {
    /// Adds the goals, and says whether any was news.
    pub fn add_goals(&mut self, goals: &Goals, doubtful: bool) -> bool {
        let is_news = !goals.is_subset(if doubtful { &self.any } else { &self.settled });
        self.any.union_with(goals);
        if !doubtful {
            self.settled.union_with(goals);
        }
        is_news
    }

    /// Raises the ceilings to the counts, and says whether any was news.
    pub fn add_counts(&mut self, counts: &[(u32, u32)]) -> bool {
        // Every small count is a step of its own; above that, each doubling.
        let ceiling_for =
            |count: u32| if count < 12 { count } else { u32::MAX >> count.leading_zeros() };
        let mut is_news = false;
        for &(counter, count) in counts {
            if let Some(ceiling) =
                self.ceilings.get_mut(counter as usize).filter(|ceiling| count > **ceiling)
            {
                (*ceiling, is_news) = (ceiling_for(count), true);
            }
        }
        is_news
    }
}

pub struct Corpus {
    /// In the order they were found.
    pub entries: Vec<Arc<CorpusEntry>>,
    covering: Vec<usize>,
    open_decisions: OpenDecisions,
    stepping_stones: Vec<usize>,
    stepping_stone_bytes: usize,
    pub reach: Reach,
    doubts: Vec<u8>,
    /// For the settled goals and for all, as of the last change to either.
    weights: Option<[Vec<u32>; 2]>,
}

impl Corpus {
    pub fn new(flow: &Flow) -> Self {
        Self {
            entries: Vec::new(),
            covering: Vec::new(),
            open_decisions: OpenDecisions::default(),
            stepping_stones: Vec::new(),
            stepping_stone_bytes: 0,
            reach: Reach {
                any: flow.no_goals(),
                settled: flow.no_goals(),
                ceilings: vec![0; flow.counter_count()],
            },
            doubts: vec![0; flow.no_goals().len()],
            weights: None,
        }
    }

    /// Keeps an entry that reached these goals, if any is news.
    pub fn add_covering(
        &mut self,
        flow: &Flow,
        entry: CorpusEntry,
        goals: Goals,
        counts: &[(u32, u32)],
    ) {
        if entry.doubtful {
            for goal in goals.difference(&self.reach.settled).collect::<Vec<_>>() {
                self.doubts[goal] += 1;
                self.reach.settled.set(goal, self.doubts[goal] == MAX_DOUBTS);
            }
        } else {
            self.reach.add_counts(counts);
        }
        self.weights = None;
        if self.reach.add_goals(&goals, entry.doubtful) {
            self.open_decisions.add(flow, self.entries.len(), &goals, &self.reach.any);
            self.covering.push(self.entries.len());
            self.entries.push(Arc::new(CorpusEntry { goals: Some(goals), ..entry }));
        }
    }

    /// Keeps an entry that reached no new goal, but may lead to one.
    pub fn add_stepping_stone(&mut self, entry: CorpusEntry, counts: &[(u32, u32)]) {
        self.reach.add_counts(counts);
        self.stepping_stone_bytes += 256 + 16 * entry.input.size() + size_of_val(&entry.reads[..]);
        if self.stepping_stone_bytes > STEPPING_STONE_ROOM {
            self.reach.ceilings.fill(u32::MAX);
        }
        self.stepping_stones.push(self.entries.len());
        self.entries.push(Arc::new(entry));
    }

    /// Tells the workers what is news from now on.
    pub fn update_filter(&mut self, flow: &Flow, executor: &Executor) -> Result<()> {
        let Reach { any, settled, ceilings } = &self.reach;
        let [weights, doubtful_weights] = self.weights.get_or_insert_with(|| {
            let weights = flow.weights(settled);
            [weights.clone(), if any == settled { weights } else { flow.weights(any) }]
        });
        executor.set_filter(&Filter { weights, doubtful_weights, ceilings })
    }

    /// An entry to build on. Those beside an untaken branch are likelier, and so are recent ones,
    /// which stand where the search last advanced, and those that run quickly.
    pub fn pick(&self, rng: &mut Rng) -> &Arc<CorpusEntry> {
        let stone = self.covering.is_empty() || !self.stepping_stones.is_empty() && rng.one_in(3);
        let group = if stone { &self.stepping_stones } else { &self.covering };
        let beside_open_decision = !stone && !rng.one_in(4);
        let [one, other] = [(); 2].map(|()| {
            let index = beside_open_decision.then(|| self.open_decisions.pick(rng)).flatten();
            &self.entries[index.unwrap_or_else(|| group[rng.late(group.len())])]
        });
        if other.steps + NEGLIGIBLE_STEPS < one.steps { other } else { one }
    }
}
