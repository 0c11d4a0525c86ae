//! The pieces of input that are worth trying at each call that reads.
//!
//! They are learnt from runs, and are the alphabet with which states are expanded. For a menu that
//! is read by `scanf("%d")`, they soon become the valid choices, because only those change a state.

use rustc_hash::FxHashMap;

use crate::model::input::Piece;
use crate::model::run::{Read, Want};
use crate::search::corpus::CorpusEntry;
use crate::search::strategies::dictionary::starts_with_greedy_token;

// Each state is expanded with every answer of its call, so the number of answers has to stay small.
const MAX_SINGLE_READS: usize = 16;
const MAX_MESSAGES: usize = 48;
/// The number of loop iterations to learn from. What made an entry new is usually near its end.
const LAST_ITERATIONS: usize = 3;

#[derive(Clone, Copy)]
enum AnswerKind {
    /// What one read took.
    SingleRead,
    /// What all the reads of one loop iteration took.
    Message,
}

/// The answers to one call.
#[derive(Default)]
struct SiteAnswers {
    pieces: Vec<Piece>,
    single_reads: usize,
    messages: usize,
}

#[derive(Default)]
pub struct Answers {
    by_site: FxHashMap<u32, SiteAnswers>,
    has_grown: bool,
}

impl Answers {
    /// The answers to the call that made `read`. New ones are appended, so indices stay valid.
    pub fn for_read(&self, read: &Read) -> &[Piece] {
        self.by_site.get(&read.site).map_or(&[], |site| &site.pieces)
    }

    /// Whether an answer has been learnt since this was last asked.
    pub fn take_has_grown(&mut self) -> bool {
        std::mem::take(&mut self.has_grown)
    }

    /// Learns what one read took just before the subject entered a new state.
    pub fn learn_single_read(&mut self, read: &Read, answer: Piece) {
        self.learn(read, answer, AnswerKind::SingleRead);
    }

    /// Learns the last iterations of an entry's outermost reading loop, each as one answer. A
    /// message that takes several reads, such as a frame with its checksum, is only valid whole. So is a line
    /// that changes no state by itself, but may do so in another state.
    pub fn learn_messages(&mut self, entry: &CorpusEntry) {
        let reads = &entry.reads;
        let Some(loop_site) = outermost_loop_site(reads) else { return };
        let starts: Vec<_> = (0..reads.len()).filter(|&at| reads[at].site == loop_site).collect();
        for iteration in starts.windows(2).rev().take(LAST_ITERATIONS) {
            let read_count = iteration[1] - iteration[0];
            let first = &reads[iteration[0]];
            if read_count > 1 || matches!(first.want, Want::Line { .. }) {
                let end = reads[iteration[1]].range().start;
                let message = entry.input.piece(first.channel, first.range().start..end);
                self.learn(first, message, AnswerKind::Message);
            }
        }
    }

    fn learn(&mut self, read: &Read, mut answer: Piece, kind: AnswerKind) {
        // `%d` also takes the white space before its number, but " 1" and "\n1" are one answer.
        if let Piece::Text(text) = &mut answer
            && starts_with_greedy_token(&read.want)
        {
            *text = text.trim_ascii_start().to_vec();
        }
        let site = self.by_site.entry(read.site).or_default();
        let (count, limit) = match kind {
            AnswerKind::SingleRead => (&mut site.single_reads, MAX_SINGLE_READS),
            AnswerKind::Message => (&mut site.messages, MAX_MESSAGES),
        };
        if *count < limit && !site.pieces.contains(&answer) {
            *count += 1;
            site.pieces.push(answer);
            self.has_grown = true;
        }
    }
}

/// The earliest call that reads more than once, which is taken to head the outermost loop.
fn outermost_loop_site(reads: &[Read]) -> Option<u32> {
    let last_visits: FxHashMap<_, _> =
        reads.iter().enumerate().map(|(index, read)| (read.site, index)).collect();
    let (_, read) =
        reads.iter().enumerate().find(|(index, read)| last_visits[&read.site] > *index)?;
    Some(read.site)
}
