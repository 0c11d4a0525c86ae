//! What is worth saying at each call that reads.

use rustc_hash::FxHashMap;

use crate::model::input::Piece;
use crate::model::run::{Read, Want};
use crate::search::corpus::CorpusEntry;
use crate::search::strategies::dictionary::runs_on;

/// Of single reads, and of turns.
const MOST_OF_A_KIND: [usize; 2] = [16, 48];

#[derive(Default)]
struct AtOneCall {
    pieces: Vec<Piece>,
    /// How many are single reads that changed the state, and how many are whole turns of a loop.
    counts: [usize; 2],
}

#[derive(Default)]
pub struct Answers {
    by_site: FxHashMap<u32, AtOneCall>,
    has_grown: bool,
}

impl Answers {
    /// In the order they were learnt.
    pub fn to(&self, read: &Read) -> &[Piece] {
        self.by_site.get(&read.site).map_or(&[], |call| &call.pieces)
    }

    /// Whether an answer was learnt since the last call.
    pub fn take_growth(&mut self) -> bool {
        std::mem::take(&mut self.has_grown)
    }

    pub fn learn_single(&mut self, read: &Read, answer: Piece) {
        self.learn(read, answer, false);
    }

    /// A message of several reads, such as a frame with its checksum, only makes sense whole.
    pub fn learn_last_turns(&mut self, entry: &CorpusEntry) {
        // The outermost loop is that of the earliest call that reads again.
        let last_visits: FxHashMap<_, _> =
            entry.reads.iter().enumerate().map(|(index, read)| (read.site, index)).collect();
        let repeated =
            entry.reads.iter().enumerate().find(|(index, read)| last_visits[&read.site] > *index);
        let Some((_, first)) = repeated else { return };
        let starts: Vec<_> =
            (0..entry.reads.len()).filter(|&at| entry.reads[at].site == first.site).collect();
        for turn in starts.windows(2).rev().take(3).filter(|turn| turn[1] - turn[0] > 1) {
            let (read, next) = (&entry.reads[turn[0]], &entry.reads[turn[1]]);
            self.learn(
                read,
                entry.input.piece(read.channel, read.range().start..next.range().start),
                true,
            );
        }
    }

    fn learn(&mut self, read: &Read, answer: Piece, is_turn: bool) {
        let answer = match (answer, &read.want) {
            (Piece::Text(text), Want::Format(tokens)) if tokens.first().is_some_and(runs_on) => {
                Piece::Text(text.trim_ascii_start().to_vec())
            }
            (piece, _) => piece,
        };
        let AtOneCall { pieces, counts } = self.by_site.entry(read.site).or_default();
        if counts[usize::from(is_turn)] < MOST_OF_A_KIND[usize::from(is_turn)]
            && !pieces.contains(&answer)
        {
            counts[usize::from(is_turn)] += 1;
            pieces.push(answer);
            self.has_grown = true;
        }
    }
}
