//! For a library, the calls in the corpus that succeeded, and the bytes that calls have produced.
//!
//! A sequence that opens a handle can be hard to find. Once one has worked, new tests copy it.

use std::sync::Arc;

use super::entry::CorpusEntry;
use crate::model::api::FunctionId;
use crate::model::calls::{EventKind, StepOutcome, TestCase};
use crate::sys::rng::{Rng, scramble};

const MOST_PER_FUNCTION: usize = 48;
const MOST_OUTPUTS: usize = 192;

#[derive(Default)]
pub struct Examples {
    /// For each function, entries with the index of a step that calls it successfully.
    calls: Vec<Vec<(Arc<CorpusEntry>, usize)>>,
    outputs: Vec<Vec<u8>>,
    /// How many examples have been offered. Its hash picks the one that gives way to a new one.
    offered: u64,
}

impl Examples {
    pub(super) fn add(&mut self, entry: &Arc<CorpusEntry>) {
        let Some(case) = &entry.input.calls else { return };
        self.calls.resize(case.api.functions.len(), Vec::new());
        let mut seen = Vec::new();
        for (index, call) in case.calls().rev() {
            if entry.outcomes.get(index) == Some(&StepOutcome::Done)
                && !seen.contains(&call.function)
            {
                seen.push(call.function);
                self.offered += 1;
                keep(
                    &mut self.calls[call.function],
                    (Arc::clone(entry), index),
                    MOST_PER_FUNCTION,
                    self.offered,
                );
            }
        }
        for event in &entry.events {
            if let EventKind::Produced(bytes) = &event.kind
                && !self.outputs.contains(bytes)
            {
                self.offered += 1;
                keep(&mut self.outputs, bytes.clone(), MOST_OUTPUTS, self.offered);
            }
        }
    }

    pub fn has_call_of(&self, function: FunctionId) -> bool {
        self.calls.get(function).is_some_and(|calls| !calls.is_empty())
    }

    /// A test, and the index of its step that calls the function successfully.
    pub fn call_of(&self, function: FunctionId, rng: &mut Rng) -> Option<(&TestCase, usize)> {
        let (entry, index) = rng.pick(self.calls.get(function)?)?;
        Some((entry.input.calls.as_ref()?, *index))
    }

    /// Something that the library has written, such as the result of an encoder.
    pub fn output(&self, rng: &mut Rng) -> Option<&[u8]> {
        rng.pick(&self.outputs).map(Vec::as_slice)
    }
}

fn keep<T>(items: &mut Vec<T>, item: T, most: usize, offered: u64) {
    if items.len() < most {
        items.push(item);
    } else {
        items[scramble(offered) as usize % most] = item;
    }
}
