//! The proposer of the methods `random` and `mlbva`. It draws its whole suite in one episode.

use anyhow::Result;

use super::boundaries;
use super::domain::{Range, Space};
use super::points::any_point;
use crate::exec::budget::Step;
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::method::Method;
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::proposer::{Batch, Proposed, Proposer, Turn};
use crate::search::strategies::{calls, opening};
use crate::sys::error::bad_input;

/// A small domain may hold fewer different inputs than are asked for, so the tries are limited.
const TRIES_PER_INPUT: usize = 20;

pub struct Sampler {
    method: Method,
    count: usize,
    ranges: Vec<Range>,
    /// Each unique input that was run, in order.
    pub drawn: Vec<Input>,
}

impl Proposer for Sampler {
    fn propose(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Result<Proposed> {
        let runs = self.draw(turn, evaluator);
        Ok(Proposed::Ran(Batch::after(self.method.name(), runs)?))
    }
}

impl Sampler {
    pub fn new(method: Method, count: usize, ranges: Vec<Range>) -> Self {
        Self { method, count, ranges, drawn: Vec::new() }
    }

    fn draw(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Step {
        let mut rng = turn.rng;
        // These runs only show what a well-formed input looks like. They do not become tests.
        opening::open(evaluator, turn.hints, &rng)?;
        calls::open(evaluator, turn.hints, &rng)?;
        let space = self.space(&evaluator.corpus)?;
        let classifier = match self.method {
            Method::Mlbva => Some(boundaries::learn(&space, evaluator, &mut rng)?),
            _ => None,
        };
        for _ in 0..self.count * TRIES_PER_INPUT {
            let mut point = any_point(space.dimensions(), &mut rng);
            if let Some(classifier) = &classifier {
                point = boundaries::move_towards_one(classifier, point, &mut rng);
            }
            let mut input = space.input_at(&point);
            if !self.drawn.contains(&input) {
                evaluator.explore(std::slice::from_mut(&mut input), &[])?;
                self.drawn.push(input);
            }
            if self.drawn.len() == self.count {
                break;
            }
        }
        Ok(())
    }

    /// The entry with the most numbers gives the form of every sample.
    fn space(&self, corpus: &Corpus) -> Result<Space> {
        let entries = corpus.entries.iter().rev();
        let form = entries.max_by_key(|entry| (Field::numbers(&entry.input).count(), entry.steps));
        form.and_then(|form| Space::of(form, &self.ranges)).ok_or_else(|| {
            bad_input!(
                "{} draws numbers, and the program was not seen to read any. Use another --method",
                self.method.name()
            )
        })
    }
}
