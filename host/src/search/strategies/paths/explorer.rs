//! The episode of `pcm`: expands the states at the head of the frontier, and queues the new ones.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::answers::Answers;
use super::frontier::{Frontier, Node};
use crate::exec::budget::Step;
use crate::model::input::{Channel, Input, Piece};
use crate::model::run::{Read, Run, Want};
use crate::search::corpus::{Corpus, CorpusEntry};
use crate::search::evaluator::{Evaluator, FEWEST_TO_SHARE};
use crate::search::strategies::draft::{AT_END, Draft, InputHints, insert_answer};
use crate::search::strategies::lines;
use crate::sys::rng::Rng;

/// The number of random answers that follow the one being tried. Each may show another new state,
/// and one more read costs much less than one more run.
const RANDOM_WALK_LEN: usize = 2;
/// One guess is added for this many inputs of a batch, to find answers that are not known yet.
const INPUTS_PER_GUESS: usize = 16;
/// A line has arguments, so the known answers are only a few of those that matter.
const INPUTS_PER_GUESSED_LINE: usize = 2;
/// The work of looking a state up, and of queueing one. Both mostly wait for memory.
const WORK_PER_LOOKUP: u64 = 40;
const WORK_PER_NEW_STATE: u64 = 800;

#[derive(Default)]
pub struct StateExplorer {
    frontier: Frontier,
    answers: Answers,
    /// How many corpus entries have been absorbed.
    entries_seen: usize,
    /// The reads of the covering entries, and those of them that count for [`Self::recurrence`].
    reads_seen: usize,
    recurring_reads: usize,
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
        let reads_lines = self.frontier.pick_expanded(&mut rng.clone()).is_some_and(reads_line);
        let inputs_per_guess = if reads_lines { INPUTS_PER_GUESSED_LINE } else { INPUTS_PER_GUESS };
        let count = expansions.len() + batch.div_ceil(inputs_per_guess);
        let (mut inputs, depths) = self.propose(&expansions, count, evaluator, hints, rng);
        let runs = evaluator.explore(&mut inputs, &depths)?;

        // Runs that found coverage are absorbed first, so that their states get the best rank.
        self.absorb_corpus(evaluator);
        let lookups: usize = runs.iter().map(|run| run.reads.len()).sum();
        let arrivals_before = self.frontier.arrivals();
        let tails: Vec<_> = (inputs, runs, depths)
            .into_par_iter()
            .with_min_len(FEWEST_TO_SHARE)
            .filter_map(|(input, run, depth)| self.tail_with_new_state(&input, run, depth))
            .collect();
        for tail in tails {
            self.absorb_states(&tail.input, &tail.reads, tail.first_depth, false);
        }
        evaluator.budget.work += WORK_PER_LOOKUP * lookups as u64
            + WORK_PER_NEW_STATE * (self.frontier.arrivals() - arrivals_before);
        Ok(())
    }

    /// Tells the policy how promising the next waiting state is. It is 1 for the first state of a
    /// region, falls as the rank rises, and is 0 if no state waits.
    pub fn backlog(&self) -> f64 {
        self.frontier.next_rank().map_or(0.0, |rank| 1.0 / f64::from(rank.max(1)).sqrt())
    }

    /// The share of the corpus's reads that were made by a call in a loop, in a state that another
    /// read was made in too. It is near 1 for a state machine, and near 0 for a subject that reads
    /// its input once or whose states never repeat.
    pub fn recurrence(&self) -> f64 {
        self.recurring_reads as f64 / self.reads_seen.max(1) as f64
    }

    /// Learns states and answers from the new corpus entries, whichever strategy found them.
    pub fn absorb_corpus(&mut self, evaluator: &Evaluator) {
        let entries = &evaluator.corpus.entries;
        for entry in &entries[self.entries_seen..] {
            let found_coverage = entry.goals.is_some();
            if found_coverage {
                self.count_recurring(&entry.reads);
            }
            self.absorb_states(&Arc::new(entry.input.clone()), &entry.reads, 0, found_coverage);
            if found_coverage {
                self.answers.learn_messages(entry);
            }
            self.update_exit_sequence(entry);
        }
        self.entries_seen = entries.len();
    }

    fn count_recurring(&mut self, reads: &[Read]) {
        let (mut sites, mut states) = (FxHashSet::default(), FxHashSet::default());
        let recurring_before = self.recurring_reads;
        for read in reads {
            let is_in_loop = !sites.insert(read.site);
            let is_known = !states.insert(read.state) || self.frontier.has_seen(read);
            self.recurring_reads += usize::from(is_in_loop && is_known);
        }
        // A subject that keeps its state in local variables seems to stay in one for each call.
        if states.len() == sites.len() {
            self.recurring_reads = recurring_before;
        }
        self.reads_seen += reads.len();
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
                let guess = guess_answer(node, corpus, hints, &mut rng);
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

/// Whether the subject reads text that starts a line in this state.
fn reads_line(node: &Node) -> bool {
    let Read { channel, want, .. } = &node.read;
    let before = node.input.text(*channel).get(..node.read.range().start).unwrap_or_default();
    match want {
        Want::Line { .. } => true,
        Want::Format(_) | Want::Bytes(1) => before.ends_with(b"\n"),
        _ => false,
    }
}

/// An answer that has probably not been tried in a state.
fn guess_answer(node: &Node, corpus: &Corpus, hints: &InputHints, rng: &mut Rng) -> Piece {
    let text = node.input.text(node.read.channel);
    let before = &text[..node.read.range().start.min(text.len())];
    if reads_line(node)
        && !rng.one_in(4)
        && let Some(line) = lines::next_line(before, corpus, &hints.dictionary, rng)
    {
        return Piece::Text(line);
    }
    hints.dictionary.answer(&node.read.want, rng)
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
