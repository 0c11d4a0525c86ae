//! A copy of a corpus entry that a strategy is editing, and the edits that strategies share.
//!
//! An entry comes with a log of its *reads*: for each call to `scanf`, `fgets`, `getenv` and the
//! like, what the subject asked for and which part of the input it took. Edits use that log to
//! change whole numbers, words and loop iterations, so that most edited inputs still parse. An
//! *answer* is a piece of input that satisfies one read, such as `"12 7\n"` for `scanf("%d %d")`.

use std::ops::Range;
use std::sync::Arc;

use super::catalog::Catalog;
use super::dictionary::{Dictionary, starts_with_greedy_token};
use crate::model::field::{Field, numerals};
use crate::model::input::{Channel, File, Input, InputChannels, MAX_FILES, Piece};
use crate::model::python;
use crate::model::run::{Read, Want};
use crate::model::suite::is_plain_file_name;
use crate::model::value::{Number, Scalar, Value};
use crate::search::corpus::{Corpus, CorpusEntry};
use crate::sys::rng::Rng;

/// The empty range at the end of any channel. Splicing a piece into it appends the piece.
pub const AT_END: Range<usize> = usize::MAX..usize::MAX;

/// How many reads ahead to look for the next iteration of a loop.
const ITERATION_LOOKAHEAD: usize = 256;

/// Few edits add more values than this.
const USUAL_PADDING: usize = 32;

/// What is known about the subject's input before it has run.
pub struct InputHints {
    pub channels: InputChannels,
    pub dictionary: Dictionary,
    /// Present for a C library.
    pub catalog: Option<Catalog>,
    /// Present for Python modules.
    pub python: Option<Arc<python::Api>>,
}

pub struct Draft<'a> {
    pub input: Input,
    /// The entry that `input` was copied from. The positions in its log of reads go stale once an
    /// edit changes a length. That is harmless, since edits clip every range to the input.
    pub parent: &'a CorpusEntry,
    pub corpus: &'a Corpus,
    pub hints: &'a InputHints,
    pub rng: Rng,
}

/// Replaces `range` by an answer to `read`. A space goes before the answer if it would otherwise
/// merge with the previous word: appending `7` to `12` must give two numbers, not `127`.
pub fn insert_answer(input: &mut Input, read: &Read, range: Range<usize>, answer: &Piece) {
    let start = range.start.min(input.len(read.channel));
    input.splice(read.channel, range, answer);
    let text = input.text(read.channel);
    let touches_previous_word = start > 0
        && text.get(start - 1..=start).is_some_and(|pair| pair.iter().all(u8::is_ascii_graphic));
    if touches_previous_word && starts_with_greedy_token(&read.want) {
        input.splice(read.channel, start..start, &Piece::Text(b" ".to_vec()));
    }
}

/// Adds an empty file in place of one that the subject tried to open under the name `wanted`.
///
/// If that name came from an argument, it is usually random text. The file and the argument then
/// both get a readable name such as `in.txt`, unless `keep_name` is set and the name is usable.
pub fn supply_file(input: &mut Input, wanted: &[u8], keep_name: bool) {
    let usable_name = str::from_utf8(wanted).ok().filter(|name| is_plain_file_name(name));
    let argument = input.arguments.iter().position(|argument| argument == wanted);
    let name = match usable_name {
        Some(name) if keep_name || argument.is_none() => name.to_owned(),
        _ if argument.is_some() => readable_file_name(input.files.len()),
        _ => return,
    };
    if input.files.len() >= MAX_FILES || input.files.iter().any(|file| file.name == name) {
        return;
    }
    if let Some(argument) = argument {
        input.arguments[argument] = name.clone().into_bytes();
    }
    input.files.push(File { name, content: Vec::new() });
}

fn readable_file_name(index: usize) -> String {
    if index == 0 { "in.txt".to_owned() } else { format!("in{}.txt", index + 1) }
}

/// Choosing a place to edit. Late places are likelier throughout, because a subject stops reading
/// where it rejects its input, so the last things that it read decide whether it gets further.
impl<'a> Draft<'a> {
    pub fn new(
        parent: &'a CorpusEntry,
        corpus: &'a Corpus,
        hints: &'a InputHints,
        rng: Rng,
    ) -> Self {
        let input =
            parent.input.with_spare_room(if hints.channels.values { USUAL_PADDING } else { 0 });
        Self { input, parent, corpus, hints, rng }
    }

    /// Picks one of the parent's reads.
    pub fn pick_read(&mut self) -> Option<&'a Read> {
        self.parent.reads.get(self.rng.late(self.parent.reads.len()))
    }

    /// Picks a channel, usually one that the parent read from. Arguments get a share of their own,
    /// because the subject's use of `argv` does not show in the log of reads.
    pub fn pick_channel(&mut self) -> Channel {
        if let Some(case) = self.input.leaves()
            && (self.parent.reads.is_empty() || self.rng.one_in(2))
        {
            let texts = case.texts();
            return texts
                .get(self.rng.late(texts.len()))
                .map_or(Channel::Values, |&leaf| Channel::Buffer(leaf));
        }
        let channels = self.hints.channels;
        let argument_count = self.input.arguments.len();
        let read_channel = match self.pick_read() {
            Some(read) if !self.rng.one_in(8) => Some(read.channel),
            _ => None,
        };
        if argument_count > 0 && (read_channel.is_none() || self.rng.one_in(3)) {
            Channel::Argument(self.rng.below(argument_count) as u8)
        } else if let Some(channel) = read_channel {
            channel
        } else if channels.values && !(channels.stdin && self.rng.one_in(2)) {
            Channel::Values
        } else {
            Channel::Stdin
        }
    }

    /// Picks a value, a numeral, or a few raw bytes. The field may not exist if the input is short.
    pub fn pick_field(&mut self) -> Field {
        let channel = self.pick_channel();
        if let Some(case) = self.input.leaves()
            && (channel == Channel::Values || self.rng.one_in(2))
        {
            let numbers = case.numbers();
            if let Some(&(leaf, _)) = numbers.get(self.rng.late(numbers.len())) {
                return Field::Leaf(leaf);
            }
        }
        if channel == Channel::Values {
            return Field::Value(self.rng.late(self.input.values.len()));
        }
        let is_binary = self.input.is_binary(channel)
            || matches!(self.parent.reads.last(), Some(Read { want: Want::Bytes(_), .. }));
        let raw_odds = if is_binary { 2 } else { 8 };
        let numeral_count = numerals(self.input.text(channel)).count();
        if numeral_count > 0 && !self.rng.one_in(raw_odds) {
            return Field::Numeral(channel, self.rng.late(numeral_count));
        }
        let bytes = if is_binary { self.rng.one_of([1, 1, 1, 1, 2, 2, 4, 8]) } else { 1 };
        let positions = (self.input.len(channel) + 1).saturating_sub(bytes.into());
        let at = self.rng.late(positions);
        Field::Raw { channel, at, bytes, big_endian: self.rng.one_in(2) }
    }

    /// Picks a field, and returns the number in it.
    pub fn pick_number(&mut self) -> Option<Number> {
        self.pick_field().get(&self.input)
    }

    /// Picks a part of a channel: usually what one read or a few iterations of a reading loop
    /// took, and otherwise any short range.
    pub fn pick_span(&mut self) -> (Channel, Range<usize>) {
        let channel = self.pick_channel();
        let reads = &self.parent.reads;
        let index = self.rng.late(reads.len());
        let first = match reads.get(index) {
            Some(read) if read.channel == channel && !self.rng.one_in(4) => read,
            _ => {
                let start = self.rng.below(self.input.len(channel));
                return (channel, start..start + 1 + self.rng.small(16));
            }
        };
        // A span that ends where the same call reads again holds whole iterations of a loop.
        let mut later_iterations = reads[index + 1..]
            .iter()
            .take(ITERATION_LOOKAHEAD)
            .filter(|read| read.site == first.site && read.channel == channel);
        let end = match later_iterations.nth(self.rng.small(4)) {
            Some(later) if !self.rng.one_in(4) => later.start,
            _ => first.end,
        };
        (channel, first.start as usize..end as usize)
    }

    /// Picks a run of letters and digits. The range is empty if the chosen place touches none.
    pub fn pick_word(&mut self, channel: Channel) -> Range<usize> {
        let text = self.input.text(channel);
        let at = self.rng.late(text.len());
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric();
        let before = text[..at].iter().rev().take_while(is_in_word).count();
        let after = text[at..].iter().take_while(is_in_word).count();
        at - before..at + after
    }
}

/// The edits that several strategies share.
impl Draft<'_> {
    /// Picks a field, and sets it to what `choose` returns for its type and its current number.
    /// An input that has no such field grows instead.
    pub fn change_field(&mut self, choose: impl FnOnce(Scalar, Number, &mut Self) -> Number) {
        let field = self.pick_field();
        let Some(old) = field.get(&self.input) else { return self.grow() };
        // A numeral in text has no type of its own. Most are read into an `int`.
        let scalar = match (field, old) {
            (Field::Numeral(..), Number::Real(_)) => Scalar::Double,
            (Field::Numeral(..), _) if !self.rng.one_in(4) => Scalar::INT,
            _ => field.scalar(&self.input),
        };
        let new = choose(scalar, old, self);
        field.set(&mut self.input, new);
    }

    /// Whether there is any text to edit, other than in the steps of a test of functions.
    pub fn has_text(&self) -> bool {
        let Input { stdin, arguments, files, .. } = &self.input;
        !(stdin.is_empty() && arguments.is_empty() && files.is_empty())
    }

    /// Makes a token of the dictionary, or picks a word that the subject has compared with.
    pub fn token(&mut self) -> Vec<u8> {
        match self.corpus.vocabulary.pick_word(&mut self.rng) {
            Some(word) if self.rng.one_in(3) => word.to_vec(),
            _ => self.hints.dictionary.token(&mut self.rng),
        }
    }

    /// Sets a field to a random number of its type.
    pub fn randomize_field(&mut self) {
        self.change_field(|scalar, _, draft| draft.hints.dictionary.number(scalar, &mut draft.rng));
    }

    /// Replaces what one read took by a new answer to that read.
    pub fn replace_answer(&mut self) {
        let Some(read) = self.pick_read() else { return self.grow() };
        self.answer(read, read.range());
    }

    /// Puts a random answer to `read` in place of `range`.
    fn answer(&mut self, read: &Read, range: Range<usize>) {
        let dictionary = &self.hints.dictionary;
        match &read.want {
            Want::File(name) => supply_file(&mut self.input, name, self.rng.one_in(4)),
            Want::Variable(name) => self.input.set_variable(name, dictionary.token(&mut self.rng)),
            want => {
                let answer = dictionary.answer(want, &mut self.rng);
                insert_answer(&mut self.input, read, range, &answer);
            }
        }
    }

    /// Adds one thing to the input: an answer to a read, or an argument.
    pub fn grow(&mut self) {
        let InputHints { channels, dictionary, .. } = self.hints;
        let read = if self.rng.one_in(2) { self.parent.reads.last() } else { self.pick_read() };
        if let Some(read) = read
            && !(channels.arguments && self.rng.one_in(3))
        {
            self.answer(read, AT_END);
        } else if channels.arguments {
            let at = self.rng.late(self.input.arguments.len() + 1);
            self.input.arguments.insert(at, dictionary.token(&mut self.rng));
        } else {
            // The parent read nothing, so what the subject would ask for has to be guessed.
            let channel = self.pick_channel();
            let want = match channel {
                Channel::Values if self.input.has_steps() => return,
                Channel::Values => Want::Value(Scalar::INT),
                Channel::Buffer(_) => Want::Bytes(1),
                _ => Want::Line { room: 80 },
            };
            self.input.append(channel, &dictionary.answer(&want, &mut self.rng));
        }
    }

    /// Appends spare input, so that a run which gets further than its parent's does not stop for
    /// lack of it. Whatever the subject leaves unread is cut off before the corpus keeps the input.
    pub fn pad(&mut self) {
        let pads_values = self.hints.channels.values && self.may_lack_values();
        self.pad_channels(pads_values);
    }

    /// Like [`Self::pad`], even for a subject that seems to read a fixed number of values.
    pub fn pad_in_any_case(&mut self) {
        self.pad_channels(self.hints.channels.values);
    }

    fn pad_channels(&mut self, pads_values: bool) {
        if pads_values {
            self.pad_values();
        }
        // An environment variable is read whole, so padding one would change its meaning.
        let last_read = self.parent.reads.iter().rfind(|read| !read.is_of_variable());
        if let Some(last_read) = last_read
            && last_read.channel != Channel::Values
        {
            self.pad_text(last_read);
        }
    }

    /// Many subjects read a fixed number of values, and padding their inputs is wasted work. So an
    /// input that is as long as any that the subject has read to its end is seldom padded.
    fn may_lack_values(&mut self) -> bool {
        self.parent.starved
            || self.input.values.len() < self.corpus.most_values()
            || self.rng.one_in(8)
    }

    /// Appends answers to the channel of `last_read`. Some are new, and some repeat the parent's.
    fn pad_text(&mut self, last_read: &Read) {
        let max_answers = if last_read.want == Want::Bytes(1) { 48 } else { 12 };
        for _ in 0..self.rng.small(max_answers) {
            let answered_read = self
                .pick_read()
                .filter(|read| read.channel == last_read.channel && read.end > read.start);
            match answered_read {
                Some(read) if self.rng.one_in(2) => {
                    let repeated = self.parent.input.piece(read.channel, read.range());
                    insert_answer(&mut self.input, read, AT_END, &repeated);
                }
                Some(read) => self.answer(read, AT_END),
                None => self.answer(last_read, AT_END),
            }
        }
    }

    /// Appends values in one style: copies of the parent's, zeros, random bits, or random numbers.
    fn pad_values(&mut self) {
        let parent_values = &self.parent.input.values;
        let dictionary = &self.hints.dictionary;
        let style = self.rng.below(8);
        let count = 1 + self.rng.small(2 * parent_values.len().clamp(16, 256));
        self.input.values.reserve(count);
        for _ in 0..count {
            let value = match (style, self.rng.pick(parent_values)) {
                // A value that the subject accepted once is likely to be accepted again.
                (0..4, Some(&accepted)) => accepted,
                (4, _) => Value::new(Scalar::INT, Number::Int(0)),
                (5, _) => Value::new(Scalar::INT, Number::Int(self.rng.below(2) as i128)),
                _ => Value::new(Scalar::LONG, dictionary.number(Scalar::INT, &mut self.rng)),
            };
            self.input.values.push(value);
        }
    }
}
