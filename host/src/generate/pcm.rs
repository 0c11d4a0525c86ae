//! Paths: extends inputs that reached a new program state, one read at a time.
//!
//! A state is a hash of the subject's globals at a read. Each is expanded with every answer that
//! has changed the state at that call before, so a state machine is walked breadth first.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::draft::{Draft, Kit, insert_answer};
use super::vocabulary::runs_on;
use crate::corpus::Entry;
use crate::corpus::budget::Step;
use crate::corpus::lab::Lab;
use crate::input::{Channel, Input, Piece};
use crate::outcome::{Read, Want};
use crate::rng::Rng;

const MOST_STATES: usize = 1 << 20;
/// The frontier and the resting states each hold about this many values and bytes of input.
const ROOM: usize = 1 << 21;

/// A state, and an input that stands in it after `depth` reads.
struct Node {
    input: Rc<Input>,
    read: Read,
    depth: u32,
    /// The lowest is expanded first.
    rank: u32,
    /// How many of its call's answers it has been expanded with.
    answered: usize,
}

impl Node {
    fn room(&self) -> usize {
        8 + self.input.size()
    }
}

/// What is worth saying at one call.
#[derive(Default)]
struct Answers {
    pieces: Vec<Piece>,
    /// How many are single reads that changed the state, and how many are whole turns of a loop.
    counts: [usize; 2],
}

impl Answers {
    const MOST_OF_A_KIND: usize = 16;
}

#[derive(Default)]
pub struct Paths {
    /// The fewest reads in which each state was reached.
    depths: FxHashMap<u64, u32>,
    /// By rank, then by age.
    frontier: BTreeMap<(u32, u64), Node>,
    frontier_room: usize,
    nodes_made: u64,
    /// States that have met every known answer. They return to the frontier when one is learnt.
    resting: VecDeque<Node>,
    resting_room: usize,
    answers: FxHashMap<u32, Answers>,
    learnt_answer: bool,
    entries_seen: usize,
    /// The shortest stdin on which the subject ends without asking for more.
    ending: Option<Piece>,
}

impl Paths {
    pub fn episode(&mut self, lab: &mut Lab, kit: &Kit, rng: &Rng, batch: usize) -> Step {
        self.absorb_corpus(lab);
        if std::mem::take(&mut self.learnt_answer) {
            self.resting_room = 0;
            std::mem::take(&mut self.resting).into_iter().for_each(|node| self.push(node));
        }
        let mut proposals = Vec::new();
        while proposals.len() < batch
            && let Some(mut node) = self.pop()
        {
            let known =
                self.answers.get(&node.read.site).map_or(&[][..], |answers| &answers.pieces);
            proposals.extend(
                known[node.answered..].iter().map(|answer| self.extended(&node, answer, lab)),
            );
            node.answered = known.len();
            self.resting_room += node.room();
            self.resting.push_back(node);
            while self.resting_room > ROOM {
                self.resting_room -= self.resting.pop_front().map_or(0, |dropped| dropped.room());
            }
        }
        // A few guesses, for the answers that no strategy has come upon yet.
        for index in 0..batch.div_ceil(16) {
            let mut rng = rng.stream(index as u64);
            proposals.push(match self.resting.get(rng.late(self.resting.len())) {
                Some(node) => {
                    self.extended(node, &kit.vocabulary.answer(&node.read.want, &mut rng), lab)
                }
                None => {
                    let mut draft = Draft::new(lab.corpus.pick(&mut rng), &lab.corpus, kit, rng);
                    draft.grow();
                    (draft.input, 0)
                }
            });
        }

        let (mut inputs, depths): (Vec<_>, Vec<_>) = proposals.into_iter().unzip();
        let runs = lab.explore(&mut inputs, &depths)?;
        self.absorb_corpus(lab);
        for ((input, run), depth) in inputs.iter().zip(runs).zip(depths) {
            self.absorb(|| run.as_read(input), &run.reads, depth, false);
        }
        Ok(())
    }

    /// An input that gives the answer in the node's state, and the number of reads before that.
    fn extended(&self, node: &Node, answer: &Piece, lab: &Lab) -> (Input, u32) {
        let mut input = Input::clone(&node.input);
        insert_answer(&mut input, &node.read, node.read.range().start..usize::MAX, answer);
        let needs_ending = lab.ignores_end_of_input && node.read.channel == Channel::Stdin;
        if let Some(ending) = self.ending.as_ref().filter(|_| needs_ending) {
            insert_answer(&mut input, &node.read, usize::MAX..usize::MAX, ending);
        }
        (input, node.depth)
    }

    fn absorb_corpus(&mut self, lab: &Lab) {
        let unseen = std::mem::replace(&mut self.entries_seen, lab.corpus.entries.len());
        for entry in &lab.corpus.entries[unseen..] {
            self.absorb(|| entry.input.clone(), &entry.reads, 0, entry.goals.is_some());
            if entry.goals.is_some() {
                self.learn_last_turn(entry);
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
        input: impl Fn() -> Input,
        reads: &[Read],
        first_depth: u32,
        brought_coverage: bool,
    ) {
        let mut shared = None;
        for (index, (read, depth)) in reads.iter().zip(first_depth..).enumerate() {
            let is_file = |read: &Read| matches!(read.want, Want::File(_));
            let before =
                index.checked_sub(1).map(|index| &reads[index]).filter(|read| !is_file(read));
            // Once a read finds nothing, later ones see states that no input chose.
            if before.is_some_and(|before| before.range().is_empty()) {
                return;
            }
            if is_file(read) || self.depths.get(&read.state).is_some_and(|&known| known <= depth) {
                continue;
            }
            if self.depths.len() == MOST_STATES {
                self.depths.clear();
            }
            self.depths.insert(read.state, depth);
            let input: &Rc<Input> = shared.get_or_insert_with(|| Rc::new(input()));
            if let Some(before) = before {
                self.learn(before, input.piece(before.channel, before.range()), false);
            }
            // States near new coverage come first; among the rest, the shallowest.
            let rank = if brought_coverage { depth } else { depth + 256 };
            self.push(Node {
                input: Rc::clone(input),
                read: read.clone(),
                depth,
                rank,
                answered: 0,
            });
        }
    }

    /// A message of several reads, such as a frame with its checksum, only makes sense whole.
    fn learn_last_turn(&mut self, entry: &Entry) {
        // The outermost loop is that of the earliest call that reads again.
        let mut last_visits = FxHashMap::default();
        entry
            .reads
            .iter()
            .enumerate()
            .for_each(|(index, read)| _ = last_visits.insert(read.site, index));
        let repeated =
            entry.reads.iter().enumerate().find(|(index, read)| last_visits[&read.site] > *index);
        let Some((_, first)) = repeated else { return };
        let (before, from_last) = entry.reads.split_at(last_visits[&first.site]);
        let turn = before.iter().rev().enumerate().find(|(_, read)| read.site == first.site);
        if let Some((1.., read)) = turn {
            let piece =
                entry.input.piece(read.channel, read.range().start..from_last[0].range().start);
            self.learn(read, piece, true);
        }
    }

    fn learn(&mut self, read: &Read, answer: Piece, is_turn: bool) {
        let answer = match (answer, &read.want) {
            (Piece::Text(text), Want::Format(tokens)) if tokens.first().is_some_and(runs_on) => {
                Piece::Text(text.trim_ascii_start().to_vec())
            }
            (piece, _) => piece,
        };
        let Answers { pieces, counts } = self.answers.entry(read.site).or_default();
        if counts[usize::from(is_turn)] < Answers::MOST_OF_A_KIND && !pieces.contains(&answer) {
            counts[usize::from(is_turn)] += 1;
            pieces.push(answer);
            self.learnt_answer = true;
        }
    }

    fn push(&mut self, node: Node) {
        self.frontier_room += node.room();
        self.nodes_made += 1;
        self.frontier.insert((node.rank, self.nodes_made), node);
        while self.frontier_room > ROOM {
            self.frontier_room -= self.frontier.pop_last().map_or(0, |(_, dropped)| dropped.room());
        }
    }

    fn pop(&mut self) -> Option<Node> {
        loop {
            let (_, node) = self.frontier.pop_first()?;
            self.frontier_room -= node.room();
            // A shorter way to the same state makes this one pointless.
            if self.depths.get(&node.read.state).is_none_or(|&known| known >= node.depth) {
                return Some(node);
            }
        }
    }
}
