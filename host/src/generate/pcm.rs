//! Paths: extends inputs that reached a new program state, one read at a time.
//!
//! A state is a hash of the subject's globals at a read. Each is expanded with every answer that
//! has changed the state at that call before, so a state machine is walked breadth first.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::draft::{Kit, insert_answer};
use crate::corpus::budget::Step;
use crate::corpus::lab::Lab;
use crate::input::{Channel, Input, Piece};
use crate::outcome::{Read, Want};
use crate::rng::Rng;

const MOST_ANSWERS: usize = 16;
const MOST_STATES: usize = 1 << 20;
/// The frontier holds about this many values and bytes of input.
const FRONTIER_ROOM: usize = 1 << 21;

/// A state, and an input that stands in it after `depth` reads.
struct Node {
    input: Rc<Input>,
    read: Read,
    depth: u32,
    /// How many of its call's answers it has been expanded with.
    answered: usize,
}

impl Node {
    fn room(&self) -> usize {
        8 + self.input.size()
    }
}

#[derive(Default)]
pub struct Paths {
    /// The fewest reads in which each state was reached.
    depths: FxHashMap<u64, u32>,
    /// By rank, then by age. The lowest is expanded next.
    frontier: BTreeMap<(u32, u64), Node>,
    frontier_room: usize,
    nodes_made: u64,
    /// For each call, the answers that led from it to a new state.
    answers: FxHashMap<u32, Vec<Piece>>,
    entries_seen: usize,
    /// The shortest stdin on which the subject ends without asking for more.
    ending: Option<Piece>,
}

impl Paths {
    pub fn episode(&mut self, lab: &mut Lab, kit: &Kit, rng: &Rng, batch: usize) -> Step {
        self.absorb_corpus(lab);
        let (mut inputs, mut depths) = (Vec::new(), Vec::new());
        let mut expanded = Vec::new();
        while inputs.len() < batch {
            let mut rng = rng.stream(inputs.len() as u64);
            let Some((rank, mut node)) = self.pop() else { break };
            let known = self.answers.get(&node.read.site).map_or(&[][..], Vec::as_slice);
            let mut answers = known[node.answered..].to_vec();
            if answers.is_empty() || rng.one_in(8) {
                answers.push(kit.vocabulary.answer(&node.read.want, &mut rng));
            }
            node.answered = known.len();
            for answer in answers {
                inputs.push(self.extended(&node, &answer, lab.ignores_end_of_input));
                depths.push(node.depth);
            }
            expanded.push((rank, node));
        }
        // It goes to the back, to meet the answers that are found in the meantime.
        expanded.into_iter().for_each(|(rank, node)| self.push(rank.saturating_add(1 << 16), node));
        if inputs.is_empty() {
            return lab.try_inputs(vec![lab.corpus.pick(&mut rng.clone()).input.clone()]);
        }
        let runs = lab.explore(&mut inputs, &depths)?;
        self.absorb_corpus(lab);
        for ((input, run), depth) in inputs.iter().zip(runs).zip(depths) {
            self.absorb(|| run.as_read(input), &run.reads, depth, false);
        }
        Ok(())
    }

    fn extended(&self, node: &Node, answer: &Piece, needs_ending: bool) -> Input {
        let mut input = Input::clone(&node.input);
        insert_answer(&mut input, &node.read, node.read.range().start..usize::MAX, answer);
        if let Some(ending) =
            self.ending.as_ref().filter(|_| needs_ending && node.read.channel == Channel::Stdin)
        {
            insert_answer(&mut input, &node.read, usize::MAX..usize::MAX, ending);
        }
        input
    }

    fn absorb_corpus(&mut self, lab: &Lab) {
        for entry in &lab.corpus.entries
            [std::mem::replace(&mut self.entries_seen, lab.corpus.entries.len())..]
        {
            self.absorb(|| entry.input.clone(), &entry.reads, 0, entry.goals.is_some());
            let is_shorter =
                self.ending.as_ref().is_none_or(|ending| entry.input.stdin.len() < ending.len());
            if is_shorter
                && !entry.starved
                && entry.end.can_be_a_test()
                && !entry.input.stdin.is_empty()
            {
                self.ending = Some(Piece::Text(entry.input.stdin.clone()));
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
            let before = index.checked_sub(1).map(|index| &reads[index]);
            // Once a read finds nothing, later ones see states that no input chose.
            if before.is_some_and(|before| {
                before.range().is_empty() && !matches!(before.want, Want::File(_))
            }) {
                return;
            }
            if matches!(read.want, Want::File(_))
                || self.depths.get(&read.state).is_some_and(|&known| known <= depth)
            {
                continue;
            }
            if self.depths.len() == MOST_STATES {
                self.depths.clear();
            }
            self.depths.insert(read.state, depth);
            let input: &Rc<Input> = shared.get_or_insert_with(|| Rc::new(input()));
            if let Some(before) = before {
                self.learn_answer(before, input);
            }
            // States near new coverage come first; among the rest, the shallowest.
            let rank = if brought_coverage { depth } else { depth + 256 };
            self.push(
                rank,
                Node { input: Rc::clone(input), read: read.clone(), depth, answered: 0 },
            );
        }
    }

    fn learn_answer(&mut self, read: &Read, input: &Input) {
        let answer = match (input.piece(read.channel, read.range()), &read.want) {
            (Piece::Text(text), Want::Format(tokens))
                if tokens.first().is_some_and(super::vocabulary::runs_on) =>
            {
                Piece::Text(text.trim_ascii_start().to_vec())
            }
            (piece, _) => piece,
        };
        let answers = self.answers.entry(read.site).or_default();
        if answers.len() < MOST_ANSWERS && !answers.contains(&answer) {
            answers.push(answer);
        }
    }

    fn push(&mut self, rank: u32, node: Node) {
        self.frontier_room += node.room();
        self.nodes_made += 1;
        self.frontier.insert((rank, self.nodes_made), node);
        while self.frontier_room > FRONTIER_ROOM {
            self.frontier_room -= self.frontier.pop_last().map_or(0, |(_, dropped)| dropped.room());
        }
    }

    fn pop(&mut self) -> Option<(u32, Node)> {
        loop {
            let ((rank, _), node) = self.frontier.pop_first()?;
            self.frontier_room -= node.room();
            // A shorter way to the same state makes this one pointless.
            if self.depths.get(&node.read.state).is_none_or(|&known| known >= node.depth) {
                return Some((rank, node));
            }
        }
    }
}
