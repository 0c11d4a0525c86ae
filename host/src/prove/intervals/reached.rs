//! The result of the analysis.

use super::range::Range;
use crate::model::program::FunctionId;
use crate::prove::facts::EdgeId;

/// What the analysis saw at one block.
#[derive(Clone, Default)]
pub struct Sighting {
    pub is_reached: bool,
    /// Whether a state passed each edge.
    pub passed: Vec<bool>,
    /// All that the left side of its branch, or the value of its `switch`, was.
    pub tested: Option<Range>,
}

/// What a run of the program may do. Whatever is not in here, no run does.
pub struct Reached {
    /// For each function, its blocks. It is `None` where nothing is known.
    pub(super) sightings: Vec<Option<Vec<Sighting>>>,
    /// No function was given up on for lack of work.
    pub is_complete: bool,
}

impl Reached {
    pub fn rules_out(&self, edge: EdgeId) -> bool {
        self.sightings[edge.function]
            .as_ref()
            .is_some_and(|blocks| !blocks[edge.block].passed[edge.index])
    }

    pub fn is_never_called(&self, function: FunctionId) -> bool {
        self.sightings[function].as_ref().is_some_and(|blocks| !blocks[0].is_reached)
    }

    /// The least and the greatest number that the branch of an edge tests.
    pub fn tested_at(&self, edge: EdgeId) -> Option<(i128, i128)> {
        let range = self.sightings[edge.function].as_ref()?[edge.block].tested?;
        range.is_number().then_some((range.least, range.greatest))
    }
}
