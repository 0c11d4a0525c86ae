//! Finds the boundaries of a text's bytes, by trying all 256 values in one place.
//!
//! A parser sorts bytes into classes, and most of its mutants move the edge of one. Coverage needs
//! only one byte of each class, and bisection would step over a class as narrow as the `f` of `\f`.

use rustc_hash::FxHashSet;

use super::outcomes::{Outcomes, result_of};
use super::proposal::{Aim, Proposal};
use super::texts::wordy_channels;
use crate::exec::Request;
use crate::exec::budget::Step;
use crate::model::input::{Channel, Input};
use crate::mutation::runner::MutantRunner;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// How many places are drawn in search of one whose like has not been swept.
const DRAWS: usize = 32;
const MOST_EDGES_KEPT: usize = 4096;

/// One byte of an input.
#[derive(Clone)]
struct Spot {
    input: Input,
    channel: Channel,
    at: usize,
}

impl Spot {
    /// The byte that lies this far from the spot, if the text has one there.
    fn byte(&self, distance: isize) -> Option<u8> {
        self.input.text(self.channel).get(self.at.checked_add_signed(distance)?).copied()
    }

    fn with(&self, byte: u8) -> Input {
        let mut input = self.input.clone();
        if let Some(text) = input.text_mut(self.channel) {
            text[self.at] = byte;
        }
        input.make_runnable();
        input
    }
}

#[derive(Default)]
pub struct Sweeper {
    /// The bytes around each place that has been swept.
    swept: FxHashSet<[Option<u8>; 3]>,
    /// Each boundary that has been found: the byte before it, its own byte, and the results on its
    /// two sides.
    known: FxHashSet<(Option<u8>, u8, [u64; 2])>,
    /// Inputs on a boundary at which the result changes. The limits of a number that is spelt in
    /// several bytes are found by sweeping the next byte of such an input.
    edges: Vec<Spot>,
}

impl Sweeper {
    /// Sweeps one place, and returns the inputs on the boundaries that are new.
    pub fn sweep(
        &mut self,
        outcomes: &Outcomes,
        runner: &mut MutantRunner,
        evaluator: &mut Evaluator,
        rng: &mut Rng,
    ) -> Step<Vec<Proposal>> {
        let Some(spot) = (0..DRAWS).find_map(|_| self.draw_spot(outcomes, rng)) else {
            return Ok(Vec::new());
        };
        let inputs: Vec<_> = (0..=u8::MAX).map(|byte| spot.with(byte)).collect();
        let runs = runner.run(&inputs, Request::plain(evaluator.limits), &mut evaluator.budget)?;

        let mut proposals = Vec::new();
        for (byte, neighbour) in (1..=u8::MAX).flat_map(|byte| [(byte - 1, byte), (byte, byte - 1)])
        {
            let [here, there] = [byte, neighbour].map(usize::from);
            let results = [here, there].map(|side| result_of(&inputs[side], &runs[side]));
            let across = runs[there].path.hash;
            let changes_result = results[0] != results[1];
            let before = spot.byte(-1).filter(|_| changes_result);
            if runs[here].path.hash == across || !self.known.insert((before, byte, results)) {
                continue;
            }
            let input = inputs[here].clone();
            if changes_result && self.edges.len() < MOST_EDGES_KEPT {
                self.edges.push(Spot { input: input.clone(), ..spot });
            }
            let aim = if changes_result { Aim::All } else { Aim::Any };
            proposals.push(Proposal { input, aim, across });
        }
        Ok(proposals)
    }

    /// Returns `None` if the place that it drew is like one that has been swept.
    fn draw_spot(&mut self, outcomes: &Outcomes, rng: &mut Rng) -> Option<Spot> {
        let spot = if let Some(edge) = rng.pick(&self.edges).filter(|_| rng.one_in(2)) {
            Spot { at: edge.at + 1, ..edge.clone() }
        } else {
            let input = &outcomes.pick(rng)?.input;
            let channel = *rng.pick(&wordy_channels(input))?;
            Spot { input: input.clone(), channel, at: rng.below(input.text(channel).len()) }
        };
        spot.byte(0)?;
        self.swept.insert([-1, 0, 1].map(|distance| spot.byte(distance))).then_some(spot)
    }
}
