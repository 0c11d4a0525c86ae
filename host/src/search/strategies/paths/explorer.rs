//! The episode of `pcm`: expands the states at the head of the frontier, and queues the new ones.

use std::sync::Arc;

use rayon::prelude::*;

use super::answers::Answers;
use super::frontier::{Frontier, Node};
use crate::exec::budget::Step;
use crate::model::input::{Channel, Input, Piece};
use crate::model::run::{Read, Run, Want};
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::{Evaluator, FEWEST_TO_SHARE};
use crate::search::strategies::draft::{AT_END, Draft, InputHints, insert_answer};
use crate::sys::rng::Rng;

/// The number of random answers that follow the one being tried. Each may show another new state,
/// and one more read costs much less than one more run.
const RANDOM_WALK_LEN: usize = 2;
/// One guess is added for this many inputs of a batch, to find answers that are not known yet.
const INPUTS_PER_GUESS: usize = 16;

#[derive(Default)]
pub struct StateExplorer {
    frontier: Frontier,
    answers: Answers,
    /// How many corpus entries have been absorbed.
    entries_seen: usize,
    /// The shortest stdin on which the subject ends without asking for more, such as `quit`. It is
    /// appended for a subject that would otherwise loop for ever at the end of its input.
    exit_sequence: Option<Piece>,
}

/// A state, and the index of a known answer that has not been tried in it.
struct Expansion {
    node: Node,
    answer: usize,
}

/// The part of a run that may hold new states.
struct RunTail {
    input: Arc<Input>,
    /// The run's reads from `first_depth` on. The states at earlier reads are already known.
    reads: Vec<Read>,
    first_depth: u32,
}

impl StateExplorer {
    /// Runs about `batch` expansions and a few guesses.
    pub fn episode(
        &mut self,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        rng: &Rng,
        batch: usize,
    ) -> Step {
        self.absorb_corpus(evaluator);
        let expansions = self.take_expansions(batch);
        let count = expansions.len() + batch.div_ceil(INPUTS_PER_GUESS);
        let (mut inputs, depths) = self.propose(&expansions, count, evaluator, hints, rng);
        let runs = evaluator.explore(&mut inputs, &depths)?;

        // Runs that found coverage are absorbed first, so that their states get the best rank.
        self.absorb_corpus(evaluator);
        let tails: Vec<_> = (inputs, runs, depths)
            .into_par_iter()
            .with_min_len(FEWEST_TO_SHARE)
            .filter_map(|(input, run, depth)| self.tail_with_new_state(&input, run, depth))
            .collect();
        for tail in tails {
            self.absorb_states(&tail.input, &tail.reads, tail.first_depth, false);
        }
        Ok(())
    }

    /// Tells the policy how promising the next waiting state is. It is 1 for the first state of a
    /// region, falls as the rank rises, and is 0 if no state waits.
    pub fn backlog(&self) -> f64 {
        self.frontier.next_rank().map_or(0.0, |rank| 1.0 / f64::from(rank.max(1)).sqrt())
    }

    /// Learns states and answers from the new corpus entries, whichever strategy found them.
    pub fn absorb_corpus(&mut self, evaluator: &Evaluator) {
        let entries = &evaluator.corpus.entries;
        for entry in &entries[self.entries_seen..] {
            let found_coverage = entry.goals.is_some();
            self.absorb_states(&Arc::new(entry.input.clone()), &entry.reads, 0, found_coverage);
            if found_coverage {
                self.answers.learn_messages(entry);
            }
            self.update_exit_sequence(entry);
        }
        self.entries_seen = entries.len();
    }

    fn update_exit_sequence(&mut self, entry: &CorpusEntry) {
        let stdin = &entry.input.stdin;
        let ends_by_itself = !entry.starved && entry.end.can_be_a_test() && !stdin.is_empty();
        let is_shorter = self.exit_sequence.as_ref().is_none_or(|known| stdin.len() < known.len());
        if ends_by_itself && is_shorter {
            self.exit_sequence = Some(Piece::Text(stdin.clone()));
        }
    }

    /// Takes states from the frontier until their untried answers fill the batch.
    fn take_expansions(&mut self, batch: usize) -> Vec<Expansion> {
        if self.answers.take_has_grown() {
            self.frontier.requeue_expanded();
        }
        let mut expansions = Vec::new();
        while expansions.len() < batch
            && let Some(mut node) = self.frontier.pop()
        {
            let known = self.answers.for_read(&node.read).len();
            let untried = node.answers_tried..known;
            expansions.extend(untried.map(|answer| Expansion { node: node.clone(), answer }));
            node.answers_tried = known;
            self.frontier.keep_expanded(node);
        }
        expansions
    }

    /// Makes `count` inputs: one for each expansion, and guesses for the rest. With each comes the
    /// number of its reads whose states are already known, which the run need not log.
    fn propose(
        &self,
        expansions: &[Expansion],
        count: usize,
        evaluator: &Evaluator,
        hints: &InputHints,
        rng: &Rng,
    ) -> (Vec<Input>, Vec<u32>) {
        let corpus = &evaluator.corpus;
        let needs_exit = evaluator.ignores_end_of_input;
        let proposals = (0..count).into_par_iter().with_min_len(FEWEST_TO_SHARE).map(|index| {
            let mut rng = rng.stream(index as u64);
            if let Some(Expansion { node, answer }) = expansions.get(index) {
                let answer = &self.answers.for_read(&node.read)[*answer];
                (self.continue_from(node, answer, needs_exit, &mut rng), node.depth)
            } else if let Some(node) = self.frontier.pick_expanded(&mut rng) {
                let guess = hints.dictionary.answer(&node.read.want, &mut rng);
                (self.continue_from(node, &guess, needs_exit, &mut rng), node.depth)
            } else {
                let mut draft = Draft::new(corpus.pick(&mut rng), corpus, hints, rng);
                draft.grow();
                (draft.input, 0)
            }
        });
        proposals.unzip()
    }

    /// Makes an input that reaches the node's state, gives `answer` there, and walks on at random.
    fn continue_from(&self, node: &Node, answer: &Piece, needs_exit: bool, rng: &mut Rng) -> Input {
        let read = &node.read;
        let mut input = Input::clone(&node.input);
        insert_answer(&mut input, read, read.range().start..usize::MAX, answer);
        for _ in 0..RANDOM_WALK_LEN {
            if let Some(next) = rng.pick(self.answers.for_read(read)) {
                insert_answer(&mut input, read, AT_END, next);
            }
        }
        if needs_exit
            && read.channel == Channel::Stdin
            && let Some(exit_sequence) = &self.exit_sequence
        {
            insert_answer(&mut input, read, AT_END, exit_sequence);
        }
        input
    }

    /// Returns `None` for a run that shows no new state. Most runs are such, and this test can run
    /// on all threads, whereas absorbing a run cannot.
    fn tail_with_new_state(&self, input: &Input, run: Run, first_depth: u32) -> Option<RunTail> {
        let has_new_state = expandable_reads(&run.reads).any(|(index, read)| {
            self.frontier.is_new_or_shallower(read, first_depth + index as u32)
        });
        if !has_new_state {
            return None;
        }
        Some(RunTail { input: Arc::new(run.as_read(input)), reads: run.reads, first_depth })
    }

    /// Queues the new states along a run, and learns the answer that led into each. `reads` leaves
    /// out the run's first `first_depth` reads.
    fn absorb_states(
        &mut self,
        input: &Arc<Input>,
        reads: &[Read],
        first_depth: u32,
        found_coverage: bool,
    ) {
        for (index, read) in expandable_reads(reads) {
            let depth = first_depth + index as u32;
            if !self.frontier.is_new_or_shallower(read, depth) {
                continue;
            }
            if let Some(previous) = reads[..index].last()
                && !previous.range().is_empty()
            {
                let answer = input.piece(previous.channel, previous.range());
                self.answers.learn_single_read(previous, answer);
            }
            self.frontier.add(input, read, depth, found_coverage);
        }
    }
}

/// The reads at which an input could be continued differently, with their indices.
///
/// They end with the first read that found the input exhausted. The states after that one come from
/// running out of input, so an input with more answers would not get to them. Looking up a file or
/// an environment variable takes nothing from a stream, and is left out too.
fn expandable_reads(reads: &[Read]) -> impl Iterator<Item = (usize, &Read)> {
    let is_lookup = |read: &Read| matches!(read.want, Want::File(_) | Want::Variable(_));
    let exhausted = reads.iter().position(|read| read.range().is_empty() && !is_lookup(read));
    let count = exhausted.map_or(reads.len(), |index| index + 1);
    reads[..count].iter().enumerate().filter(move |(_, read)| !is_lookup(read))
}
