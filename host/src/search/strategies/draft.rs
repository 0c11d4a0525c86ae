//! An input on its way from a corpus entry to a proposal, and the edits that strategies share.

use std::ops::Range;

use super::dictionary::{Dictionary, runs_on};
use crate::model::field::{Field, numerals};
use crate::model::input::{Channel, File, Input, InputChannels, MAX_FILES, Piece};
use crate::model::run::{Read, Want};
use crate::model::suite::is_plain_file_name;
use crate::model::value::{Number, Scalar, Value};
use crate::search::corpus::{Corpus, CorpusEntry};
use crate::sys::rng::Rng;

/// What all generators know about the subject.
pub struct InputHints {
    pub channels: InputChannels,
    pub dictionary: Dictionary,
}

pub struct Draft<'a> {
    pub input: Input,
    /// Its reads describe `input` only until an edit shifts things. Edits tolerate stale positions.
    pub parent: &'a CorpusEntry,
    pub corpus: &'a Corpus,
    pub hints: &'a InputHints,
    pub rng: Rng,
}

/// Inserts an answer to a read, with a space before it where it would run into the last one.
pub fn insert_answer(input: &mut Input, read: &Read, range: Range<usize>, answer: &Piece) {
    let start = range.start.min(input.len(read.channel));
    input.splice(read.channel, range, answer);
    let text = input.text(read.channel);
    let joins = start > 0
        && text.get(start - 1..=start).is_some_and(|pair| pair.iter().all(u8::is_ascii_graphic));
    if joins && matches!(&read.want, Want::Format(tokens) if tokens.first().is_some_and(runs_on)) {
        input.splice(read.channel, start..start, &Piece::Text(b" ".to_vec()));
    }
}

/// Adds an empty file that the subject looked for. If an argument named it, both get a proper name.
pub fn supply_file(input: &mut Input, wanted: &[u8], keep_name: bool) {
    let as_wanted = String::from_utf8(wanted.to_vec()).ok().filter(|name| is_plain_file_name(name));
    let argument = input.arguments.iter().position(|argument| argument == wanted);
    let name = match argument {
        Some(_) if as_wanted.is_none() || !keep_name => {
            Some(format!("in{}.txt", input.files.len() + 1).replace("in1", "in"))
        }
        _ => as_wanted,
    };
    let is_free = |name: &String| {
        input.files.len() < MAX_FILES && input.files.iter().all(|file| file.name != *name)
    };
    let Some(name) = name.filter(is_free) else { return };
    if let Some(argument) = argument {
        input.arguments[argument] = name.clone().into_bytes();
    }
    input.files.push(File { name, content: Vec::new() });
}

impl<'a> Draft<'a> {
    pub fn new(
        parent: &'a CorpusEntry,
        corpus: &'a Corpus,
        hints: &'a InputHints,
        rng: Rng,
    ) -> Self {
        Self { input: parent.input.clone(), parent, corpus, hints, rng }
    }

    /// One of the parent's reads. Late ones are likelier, since a run ends where it was turned away.
    pub fn read(&mut self) -> Option<&'a Read> {
        self.parent.reads.get(self.rng.late(self.parent.reads.len()))
    }

    /// One of the ways in that the subject has.
    pub fn channel(&mut self) -> Channel {
        let (channels, arguments) = (self.hints.channels, self.input.arguments.len());
        let read = self.read().filter(|_| !self.rng.one_in(8)).map(|read| read.channel);
        if arguments > 0 && (read.is_none() || self.rng.one_in(3)) {
            Channel::Argument(self.rng.below(arguments) as u8)
        } else if let Some(channel) = read {
            channel
        } else if channels.values && !(channels.stdin && self.rng.one_in(2)) {
            Channel::Values
        } else {
            Channel::Stdin
        }
    }

    /// A value, a numeral, or a few raw bytes.
    pub fn field(&mut self) -> Field {
        let channel = self.channel();
        if channel == Channel::Values {
            return Field::Value(self.rng.late(self.input.values.len()));
        }
        let (len, count) = (self.input.len(channel), numerals(self.input.text(channel)).count());
        let is_binary = matches!(self.parent.reads.last(), Some(Read { want: Want::Bytes(_), .. }));
        if count > 0 && !self.rng.one_in(if is_binary { 2 } else { 8 }) {
            return Field::Numeral(channel, self.rng.late(count));
        }
        let bytes = if is_binary { self.rng.one_of([1, 1, 1, 1, 2, 2, 4, 8]) } else { 1 };
        let at = self.rng.late((len + 1).saturating_sub(bytes.into()));
        Field::Raw { channel, at, bytes, big_endian: self.rng.one_in(2) }
    }

    /// Gives a field the number that `choose` makes of its type and of what it holds.
    pub fn change_field(&mut self, choose: impl FnOnce(Scalar, Number, &mut Self) -> Number) {
        let field = self.field();
        let Some(old) = field.get(&self.input) else { return self.grow() };
        let scalar = match (field, old) {
            (Field::Numeral(..), Number::Real(_)) => Scalar::Double,
            (Field::Numeral(..), _) if !self.rng.one_in(4) => Scalar::INT,
            _ => field.scalar(&self.input),
        };
        let new = choose(scalar, old, self);
        field.set(&mut self.input, new);
    }

    /// What one read took, or several in a row, or any short stretch.
    pub fn stretch(&mut self) -> (Channel, Range<usize>) {
        let (channel, reads) = (self.channel(), &self.parent.reads);
        let first = self.rng.late(reads.len());
        let Some(start) =
            reads.get(first).filter(|read| read.channel == channel && !self.rng.one_in(4))
        else {
            let start = self.rng.below(self.input.len(channel));
            return (channel, start..start + 1 + self.rng.small(16));
        };
        // Up to a later read by the same call: whole turns of a loop.
        let mut turns = reads[first + 1..]
            .iter()
            .take(256)
            .filter(|read| read.site == start.site && read.channel == channel);
        let end = turns
            .nth(self.rng.small(4))
            .filter(|_| !self.rng.one_in(4))
            .map_or(start.end, |next| next.start);
        (channel, start.start as usize..end as usize)
    }

    /// A word of the text, or the place for one.
    pub fn word_in(&mut self, channel: Channel) -> Range<usize> {
        let text = self.input.text(channel);
        let at = self.rng.late(text.len());
        let before =
            text[..at].iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        at - before..at + text[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()
    }

    /// Replaces what a read took by a new answer to it.
    pub fn answer_anew(&mut self) {
        let Some(read) = self.read() else { return self.grow() };
        self.answer(read, read.range());
    }

    fn answer(&mut self, read: &Read, range: Range<usize>) {
        match &read.want {
            Want::File(name) => supply_file(&mut self.input, name, self.rng.one_in(4)),
            Want::Variable(name) => {
                self.input.set_variable(name, self.hints.dictionary.token(&mut self.rng));
            }
            want => insert_answer(
                &mut self.input,
                read,
                range,
                &self.hints.dictionary.answer(want, &mut self.rng),
            ),
        }
    }

    /// Adds to the input: an argument, or an answer to a read.
    pub fn grow(&mut self) {
        let last = if self.rng.one_in(2) { self.parent.reads.last() } else { self.read() };
        if let Some(read) = last.filter(|_| !(self.hints.channels.arguments && self.rng.one_in(3)))
        {
            self.answer(read, usize::MAX..usize::MAX);
        } else if self.hints.channels.arguments {
            let at = self.rng.late(self.input.arguments.len() + 1);
            self.input.arguments.insert(at, self.hints.dictionary.token(&mut self.rng));
        } else {
            let channel = self.channel();
            let want = if channel == Channel::Values {
                Want::Value(Scalar::INT)
            } else {
                Want::Line { room: 80 }
            };
            self.input.append(channel, &self.hints.dictionary.answer(&want, &mut self.rng));
        }
    }

    /// Adds a tail, so that a run which gets further than its parent does not stop for lack of input.
    pub fn pad(&mut self) {
        if self.hints.channels.values {
            self.pad_values();
        }
        // A variable is read whole, so it has no use for a tail.
        let last = self.parent.reads.iter().rfind(|read| !read.is_of_variable());
        let Some(last) = last.filter(|read| read.channel != Channel::Values) else { return };
        for _ in 0..self.rng.small(if last.want == Want::Bytes(1) { 48 } else { 12 }) {
            match self.read().filter(|read| read.channel == last.channel && read.end > read.start) {
                Some(read) if self.rng.one_in(2) => {
                    let repeated = self.parent.input.piece(read.channel, read.range());
                    insert_answer(&mut self.input, read, usize::MAX..usize::MAX, &repeated);
                }
                read => self.answer(read.unwrap_or(last), usize::MAX..usize::MAX),
            }
        }
    }

    fn pad_values(&mut self) {
        let (own, style) = (&self.parent.input.values, self.rng.below(8));
        let count = 1 + self.rng.small(16.max(own.len().min(256)) * 2);
        self.input.values.reserve(count);
        for _ in 0..count {
            let value = match self.rng.pick(own) {
                // What the parent got through with is likely to be accepted again.
                Some(&accepted) if style < 4 => accepted,
                _ if style == 4 => Value::new(Scalar::INT, Number::Int(0)),
                _ if style == 5 => Value::new(Scalar::INT, Number::Int(self.rng.below(2) as i128)),
                _ => Value::new(
                    Scalar::LONG,
                    self.hints.dictionary.number(Scalar::INT, &mut self.rng),
                ),
            };
            self.input.values.push(value);
        }
    }
}
