//! Paths: extends inputs that reached a new program state.
//!
//! A state is a hash of the subject's globals at a read. Each is expanded with every answer that
//! has changed the state at that call before, and then with a short walk of such answers.

mod answers;
mod frontier;

use std::sync::Arc;

use rayon::prelude::*;

use self::answers::Answers;
use self::frontier::{Frontier, Node};
use super::draft::{Draft, InputHints, insert_answer};
use crate::exec::budget::Step;
use crate::model::input::{Channel, Input, Piece};
use crate::model::run::{Read, Run, Want};
use crate::search::evaluator::{Evaluator, FEWEST_TO_SHARE};
use crate::sys::rng::Rng;

/// Answers at random after the one that is being tried. A further step costs less than a further run.
const WALK: usize = 2;

#[derive(Default)]
pub struct Paths {
    frontier: Frontier,
    answers: Answers,
    entries_seen: usize,
    /// The shortest stdin on which the subject ends without asking for more.
    ending: Option<Piece>,
}

/// The reads of a run that stand in states which the input chose, each with its index and depth.
fn chosen_states(reads: &[Read], first_depth: u32) -> impl Iterator<Item = (usize, &Read, u32)> {
    let is_lookup = |read: &Read| matches!(read.want, Want::File(_) | Want::Variable(_));
    // Once a read finds nothing, later ones see states that no input chose.
    let starved = reads.iter().position(|read| read.range().is_empty() && !is_lookup(read));
    let chosen = reads.iter().take(starved.map_or(reads.len(), |index| index + 1)).enumerate();
    chosen
        .filter(move |(_, read)| !is_lookup(read))
        .map(move |(index, read)| (index, read, first_depth + index as u32))
}

impl Paths {
    pub fn episode(
        &mut self,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        rng: &Rng,
        batch: usize,
    ) -> Step {
        self.absorb_corpus(evaluator);
        let expansions = self.take_expansions(batch);
        let (corpus, needs_ending) = (&evaluator.corpus, evaluator.ignores_end_of_input);
        let propose = |index: usize| {
            let mut rng = rng.stream(index as u64);
            if let Some((node, answer)) = expansions.get(index) {
                let answer = &self.answers.to(&node.read)[*answer];
                self.extended(node, answer, needs_ending, &mut rng)
            } else if let Some(node) = self.frontier.pick_resting(&mut rng) {
                let guess = hints.dictionary.answer(&node.read.want, &mut rng);
                self.extended(node, &guess, needs_ending, &mut rng)
            } else {
                let mut draft = Draft::new(corpus.pick(&mut rng), corpus, hints, rng);
                draft.grow();
                (draft.input, 0)
            }
        };
        // A few guesses, for the answers that no strategy has come upon yet.
        let indices = (0..expansions.len() + batch.div_ceil(16)).into_par_iter();
        let (mut inputs, depths): (Vec<_>, Vec<_>) =
            indices.with_min_len(FEWEST_TO_SHARE).map(propose).unzip();
        let runs = evaluator.explore(&mut inputs, &depths)?;

        self.absorb_corpus(evaluator);
        let with_news = |((input, run), depth): ((Input, Run), u32)| {
            let has_news = chosen_states(&run.reads, depth)
                .any(|(_, read, depth)| self.frontier.is_news(read, depth));
            has_news.then(|| (Arc::new(run.as_read(&input)), run.reads, depth))
        };
        let results = inputs.into_par_iter().zip(runs).zip(depths).with_min_len(FEWEST_TO_SHARE);
        for (input, reads, depth) in results.filter_map(with_news).collect::<Vec<_>>() {
            self.absorb(&input, &reads, depth, false);
        }
        Ok(())
    }

    /// From 0 to 1: how new the states are that wait to be expanded.
    pub fn backlog(&self) -> f64 {
        self.frontier.best_rank().map_or(0.0, |rank| 1.0 / f64::from(rank.max(1)).sqrt())
    }

    /// About `batch` pairs of a state and the index of an answer that it has not met.
    fn take_expansions(&mut self, batch: usize) -> Vec<(Node, usize)> {
        if self.answers.take_growth() {
            self.frontier.wake_all();
        }
        let mut expansions = Vec::new();
        while expansions.len() < batch
            && let Some(mut node) = self.frontier.pop()
        {
            let known = self.answers.to(&node.read).len();
            expansions.extend((node.answered..known).map(|answer| (node.clone(), answer)));
            node.answered = known;
            self.frontier.rest(node);
        }
        expansions
    }

    /// An input that gives the answer in the node's state, and the number of reads before that.
    fn extended(
        &self,
        node: &Node,
        answer: &Piece,
        needs_ending: bool,
        rng: &mut Rng,
    ) -> (Input, u32) {
        let (mut input, read) = (Input::clone(&node.input), &node.read);
        insert_answer(&mut input, read, read.range().start..usize::MAX, answer);
        let walk = (0..WALK).filter_map(|_| rng.pick(self.answers.to(read)));
        let ending = self.ending.iter().filter(|_| needs_ending && read.channel == Channel::Stdin);
        for piece in walk.chain(ending) {
            insert_answer(&mut input, read, usize::MAX..usize::MAX, piece);
        }
        (input, node.depth)
    }

    pub fn absorb_corpus(&mut self, evaluator: &Evaluator) {
        let unseen = std::mem::replace(&mut self.entries_seen, evaluator.corpus.entries.len());
        for entry in &evaluator.corpus.entries[unseen..] {
            self.absorb(&Arc::new(entry.input.clone()), &entry.reads, 0, entry.goals.is_some());
            if entry.goals.is_some() {
                self.answers.learn_last_turns(entry);
            }
            let stdin = &entry.input.stdin;
            let is_shorter = self.ending.as_ref().is_none_or(|ending| stdin.len() < ending.len());
            if is_shorter && !entry.starved && entry.end.can_be_a_test() && !stdin.is_empty() {
                self.ending = Some(Piece::Text(stdin.clone()));
            }
        }
    }

    /// Notes the states along a run. `reads` starts after `first_depth` reads.
    fn absorb(
        &mut self,
        input: &Arc<Input>,
        reads: &[Read],
        first_depth: u32,
        brought_coverage: bool,
    ) {
        for (index, read, depth) in chosen_states(reads, first_depth) {
            if !self.frontier.is_news(read, depth) {
                continue;
            }
            if let Some(before) = reads[..index].last().filter(|read| !read.range().is_empty()) {
                self.answers.learn_single(before, input.piece(before.channel, before.range()));
            }
            self.frontier.add(input, read, depth, brought_coverage);
        }
    }
}
