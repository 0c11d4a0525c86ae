//! Runs that ended badly: one for each way and place, with the smallest input seen.

use std::collections::BTreeMap;

use crate::input::Input;
use crate::outcome::{End, Limits, Run};

/// A subject that jumps through wild pointers can crash in any number of places.
const MOST_PLACES: usize = 1000;

pub struct Sighting {
    pub input: Input,
    /// A limit counts only when it was the full one.
    pub under_full_limits: bool,
}

#[derive(Default)]
pub struct Sightings(pub BTreeMap<(End, u32), Sighting>);

impl Sightings {
    pub fn note(&mut self, input: &Input, run: &Run, limits: &Limits) {
        if run.guessed || matches!(run.end, End::Exit(_) | End::Trespassed) {
            return;
        }
        let under_full_limits = *limits == Limits::FULL;
        let is_better = match self.0.get(&(run.end, run.place)) {
            Some(known) if known.under_full_limits != under_full_limits => under_full_limits,
            Some(known) => input.size() < known.input.size(),
            None => self.0.len() < MOST_PLACES,
        };
        if is_better {
            self.0.insert(
                (run.end, run.place),
                Sighting { input: run.as_read(input), under_full_limits },
            );
        }
    }
}
