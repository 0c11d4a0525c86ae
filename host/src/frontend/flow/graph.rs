//! How a front end describes the subject's counters: as flow graphs, or as a counter for each goal.

use std::collections::BTreeMap;

use crate::model::coverage::Place;

#[derive(Clone, Debug)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub counted: bool,
    /// gcc adds a fake arc to the exit for each call that may not return. It is not a branch.
    pub fake: bool,
    /// It leads to the next statement. After a call, any other arc is taken by an exception.
    pub falls_through: bool,
}

/// One function's flow graph. Block 0 is its entry and block 1 its exit.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub name: String,
    pub start: Option<Place>,
    pub end_line: u32,
    /// gcov leaves out the functions that the compiler made up.
    pub artificial: bool,
    /// For each block, its lines, in runs that each lie in one file.
    pub blocks: Vec<Vec<(String, Vec<u32>)>>,
    pub arcs: Vec<Arc>,
    /// In a function that records how a decision was evaluated, the vector that each block is for.
    pub vectors: BTreeMap<usize, usize>,
    /// The translation unit, and the index of the first counter in the array of all.
    pub unit: usize,
    pub first_counter: usize,
}

impl Graph {
    /// Whether a place lies between the function's first and last lines.
    pub(super) fn spans(&self, place: &Place) -> bool {
        self.start.as_ref().is_some_and(|start| {
            start.file == place.file && (start.line..=self.end_line).contains(&place.line)
        })
    }

    pub fn counters(&self) -> usize {
        self.arcs.iter().filter(|arc| arc.counted).count()
    }
}

/// Counters that stand for goals directly. Goals that are always reached together may share one.
#[derive(Default)]
pub struct Probes {
    pub counters: usize,
    pub decisions: Vec<(Place, Vec<u32>)>,
    pub lines: Vec<(Place, u32)>,
    /// These goals make for better tests, but the coverage tool does not count them.
    pub extras: Vec<(Place, u32)>,
    /// The counters of the lines and branches that the source tells that tool to leave out.
    pub excused: Vec<u32>,
}
