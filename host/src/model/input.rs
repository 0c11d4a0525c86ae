//! An input as typed data. Generators, the shrinker and the suite work on this, in any language.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::calls::TestCase;
use super::field::{Leaf, Leaves};
use super::python;
use super::value::Value;
use crate::sys::rng::scramble;

pub const MAX_VALUES: usize = 1 << 15;
/// The most bytes in stdin and in each file. A pipe holds this much without a reader.
pub const MAX_TEXT: usize = 1 << 15;
pub const MAX_ARGUMENTS: usize = 64;
/// The most bytes in one argument, or in the value of one variable.
pub const MAX_ARGUMENT: usize = 4096;
pub const MAX_FILES: usize = 8;
/// runtime/subject.h has the same limit.
pub const MAX_VARIABLES: usize = 16;
const MAX_FILE_NAME: usize = 255;
const MAX_VARIABLE_NAME: usize = 200;

/// Whether a test may have a file of this name, which must stay inside the test's folder.
pub fn is_plain_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.len() <= MAX_FILE_NAME && !name.contains(['/', '\0'])
}

/// Whether a test may set this environment variable. It may not set those that steer the loader,
/// the allocator or a measuring tool, since they would act in an exported test and not in the
/// search.
pub fn is_settable_variable(name: &str) -> bool {
    const RESERVED: [&str; 7] =
        ["ASAN_", "COVHOUND_", "GCOV_", "GLIBC_", "LD_", "MALLOC_", "PYTEST_"];
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word
        && (1..=MAX_VARIABLE_NAME).contains(&name.len())
        && !RESERVED.iter().any(|start| name.starts_with(start))
}

/// One of the sequences in an input that a subject can read: its values, or one of its texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Values,
    Stdin,
    Argument(u8),
    File(u8),
    Variable(u8),
    /// A string or a buffer in a test of functions.
    Buffer(Leaf),
}

impl Channel {
    /// Whether it is handed over as one C string, and not read piece by piece.
    pub fn is_string(self) -> bool {
        matches!(self, Self::Argument(_) | Self::Variable(_))
    }
}

/// Which kinds of input a subject reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputChannels {
    pub values: bool,
    /// Some of the values are floating-point.
    pub real_values: bool,
    pub stdin: bool,
    pub arguments: bool,
    pub files: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct File {
    pub name: String,
    pub content: Vec<u8>,
}

/// An environment variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: String,
    pub value: Vec<u8>,
}

impl Variable {
    /// `NAME=value`, as it stands in an environment.
    pub fn entry(&self) -> Vec<u8> {
        [self.name.as_bytes(), b"=", &self.value].concat()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// The answers to `__VERIFIER_nondet_*` and its like.
    pub values: Vec<Value>,
    pub stdin: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    pub files: Vec<File>,
    pub variables: Vec<Variable>,
    /// The steps of a test of a C library.
    pub calls: Option<TestCase>,
    /// The steps of a test of a Python module.
    pub python: Option<python::TestCase>,
}

/// A copy of a part of a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Values(Vec<Value>),
    Text(Vec<u8>),
}

impl Piece {
    pub fn len(&self) -> usize {
        match self {
            Self::Values(values) => values.len(),
            Self::Text(text) => text.len(),
        }
    }

    /// Repeated at most `times` times, and never beyond what a channel holds.
    pub fn repeated(&self, times: usize) -> Self {
        match self {
            Self::Values(values) => {
                Self::Values(values.repeat(times.min(MAX_VALUES / values.len().max(1))))
            }
            Self::Text(text) => Self::Text(text.repeat(times.min(MAX_TEXT / text.len().max(1)))),
        }
    }
}

/// Where the lines of a text lie, each with its line feed if it has one.
pub fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    text.split_inclusive(|&byte| byte == b'\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    })
}

/// The part of `range` that exists in a sequence of this length.
fn within(range: Range<usize>, len: usize) -> Range<usize> {
    range.start.min(range.end).min(len)..range.end.min(len)
}

impl Input {
    pub fn of_calls(case: TestCase) -> Self {
        Self { calls: Some(case), ..Self::default() }
    }

    pub fn of_python(case: python::TestCase) -> Self {
        Self { python: Some(case), ..Self::default() }
    }

    /// The numbers and the texts in its steps, if it is a test of functions.
    pub fn leaves(&self) -> Option<&dyn Leaves> {
        let of_c = self.calls.as_ref().map(|case| case as &dyn Leaves);
        of_c.or(self.python.as_ref().map(|case| case as _))
    }

    pub fn leaves_mut(&mut self) -> Option<&mut dyn Leaves> {
        let of_c = self.calls.as_mut().map(|case| case as &mut dyn Leaves);
        of_c.or(self.python.as_mut().map(|case| case as _))
    }

    /// Whether it is a test of functions, in C or in Python.
    pub fn has_steps(&self) -> bool {
        self.calls.is_some() || self.python.is_some()
    }

    /// A copy to which this many values can be added without moving the others.
    pub fn with_spare_room(&self, more_values: usize) -> Self {
        let mut values = Vec::with_capacity(self.values.len() + more_values);
        values.extend_from_slice(&self.values);
        Self {
            values,
            stdin: self.stdin.clone(),
            arguments: self.arguments.clone(),
            files: self.files.clone(),
            variables: self.variables.clone(),
            calls: self.calls.clone(),
            python: self.python.clone(),
        }
    }

    /// What its calls find around them, such as files.
    pub fn without_calls(&self) -> Self {
        Self { calls: None, ..self.clone() }
    }

    /// Whether it is a test that a caller with only the library's headers could not write.
    pub fn is_white_box(&self) -> bool {
        self.calls.as_ref().is_some_and(|case| case.validity().is_white_box)
    }

    /// Whether it is a test that fills an object of its own although a support file has one ready.
    pub fn bypasses_support(&self) -> bool {
        self.calls.as_ref().is_some_and(TestCase::bypasses_support)
    }

    /// Whether a channel is a buffer that holds something else than text.
    pub fn is_binary(&self, channel: Channel) -> bool {
        let is_readable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        matches!(channel, Channel::Buffer(_)) && !self.text(channel).iter().all(is_readable)
    }

    /// A channel's bytes. There are none for the values, or for a text that the input lacks.
    pub fn text(&self, channel: Channel) -> &[u8] {
        match channel {
            Channel::Values => &[],
            Channel::Stdin => &self.stdin,
            Channel::Buffer(leaf) => self.leaves().map_or(&[], |case| case.text(leaf)),
            Channel::Argument(index) => self.arguments.get(usize::from(index)).map_or(&[], |a| a),
            Channel::File(index) => self.files.get(usize::from(index)).map_or(&[], |f| &f.content),
            Channel::Variable(index) => {
                self.variables.get(usize::from(index)).map_or(&[], |variable| &variable.value)
            }
        }
    }

    pub fn text_mut(&mut self, channel: Channel) -> Option<&mut Vec<u8>> {
        match channel {
            Channel::Values => None,
            Channel::Stdin => Some(&mut self.stdin),
            Channel::Buffer(leaf) => self.leaves_mut()?.text_mut(leaf),
            Channel::Argument(index) => self.arguments.get_mut(usize::from(index)),
            Channel::File(index) => self.files.get_mut(usize::from(index)).map(|f| &mut f.content),
            Channel::Variable(index) => {
                self.variables.get_mut(usize::from(index)).map(|variable| &mut variable.value)
            }
        }
    }

    /// See [`TestCase::clear_patterns`].
    pub fn without_patterns(&self) -> Self {
        let mut input = self.clone();
        input.calls.iter_mut().for_each(TestCase::clear_patterns);
        input
    }

    /// A shorter text in a library's buffer is not followed by zeros, as it would be otherwise.
    pub fn replace_text(&mut self, channel: Channel, new: Vec<u8>) {
        if let Some(text) = self.text_mut(channel) {
            *text = new;
        }
        if let (Channel::Buffer(leaf), Some(case)) = (channel, &mut self.calls) {
            case.drop_padding(leaf);
        }
    }

    /// The texts that a subject reads piece by piece.
    pub fn streams(&self) -> impl Iterator<Item = Channel> + use<> {
        [Channel::Stdin].into_iter().chain((0..self.files.len() as u8).map(Channel::File))
    }

    pub fn text_channels(&self) -> impl Iterator<Item = Channel> + use<> {
        let arguments = (0..self.arguments.len() as u8).map(Channel::Argument);
        let files = (0..self.files.len() as u8).map(Channel::File);
        let variables = (0..self.variables.len() as u8).map(Channel::Variable);
        let buffers = self.leaves().map_or(Vec::new(), Leaves::texts);
        let buffers = buffers.into_iter().map(Channel::Buffer);
        [Channel::Stdin].into_iter().chain(arguments).chain(files).chain(variables).chain(buffers)
    }

    /// Does nothing if a test may not set a variable of this name, or has no room for another.
    pub fn set_variable(&mut self, name: &[u8], value: Vec<u8>) {
        let Ok(name) = str::from_utf8(name) else { return };
        if !is_settable_variable(name) {
            return;
        }
        if let Some(known) = self.variables.iter_mut().find(|known| known.name == name) {
            known.value = value;
        } else if self.variables.len() < MAX_VARIABLES {
            self.variables.push(Variable { name: name.into(), value });
            // A suite stores them in this order.
            self.variables.sort_by(|one, other| one.name.cmp(&other.name));
        }
    }

    pub fn len(&self, channel: Channel) -> usize {
        if channel == Channel::Values { self.values.len() } else { self.text(channel).len() }
    }

    /// The number of values, bytes, arguments, files and variables, and the size of any calls.
    pub fn size(&self) -> usize {
        let arguments = self.arguments.iter().map(Vec::len);
        let files = self.files.iter().map(|file| file.content.len());
        let variables = self.variables.iter().map(|variable| variable.value.len());
        let others: usize = arguments.chain(files).chain(variables).map(|len| 1 + len).sum();
        let calls = self.calls.as_ref().map_or(0, TestCase::size);
        let python = self.python.as_ref().map_or(0, python::TestCase::size);
        self.values.len() + self.stdin.len() + others + calls + python
    }

    /// The part of `range` that exists.
    pub fn piece(&self, channel: Channel, range: Range<usize>) -> Piece {
        let range = within(range, self.len(channel));
        match channel {
            Channel::Values => Piece::Values(self.values[range].to_vec()),
            _ => Piece::Text(self.text(channel)[range].to_vec()),
        }
    }

    /// Replaces the part of `range` that exists. A piece of the wrong kind, such as text for the
    /// values, counts as empty.
    pub fn splice(&mut self, channel: Channel, range: Range<usize>, piece: &Piece) {
        let range = within(range, self.len(channel));
        if channel == Channel::Values {
            let new = if let Piece::Values(new) = piece { &new[..] } else { &[] };
            self.values.splice(range, new.iter().copied());
        } else if let Some(text) = self.text_mut(channel) {
            let new = if let Piece::Text(new) = piece { &new[..] } else { &[] };
            text.splice(range, new.iter().copied());
        }
    }

    pub fn remove(&mut self, channel: Channel, range: Range<usize>) {
        let range = within(range, self.len(channel));
        if channel == Channel::Values {
            self.values.drain(range);
        } else if let Some(text) = self.text_mut(channel) {
            text.drain(range);
        }
    }

    pub fn truncate(&mut self, channel: Channel, len: usize) {
        self.remove(channel, len..usize::MAX);
    }

    pub fn append(&mut self, channel: Channel, piece: &Piece) {
        self.splice(channel, usize::MAX..usize::MAX, piece);
    }

    /// Cuts away whatever could not be passed to a process.
    pub fn make_runnable(&mut self) {
        // A test of functions reads no values, though an edit that knows no better may add some.
        self.values.truncate(if self.has_steps() { 0 } else { MAX_VALUES });
        self.stdin.truncate(MAX_TEXT);
        self.arguments.truncate(MAX_ARGUMENTS);
        self.variables.truncate(MAX_VARIABLES);
        let values = self.variables.iter_mut().map(|variable| &mut variable.value);
        for string in self.arguments.iter_mut().chain(values) {
            let end = string.iter().position(|&byte| byte == 0).unwrap_or(string.len());
            string.truncate(end.min(MAX_ARGUMENT));
        }
        if let Some(case) = &mut self.calls {
            case.make_runnable();
        }
        if let Some(case) = &mut self.python {
            case.make_runnable();
        }
        self.files.truncate(MAX_FILES);
        for file in &mut self.files {
            file.content.truncate(MAX_TEXT);
        }
    }

    /// A hash of what the subject is given. The types of the values are left out, since the subject
    /// decides them.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        for value in &self.values {
            // The hasher carries a change only upwards, and reals differ mostly in their top bits.
            hasher.write_u64(value.bits() ^ (value.bits() >> 32));
        }
        (self.values.len(), &self.stdin, &self.arguments, &self.files).hash(&mut hasher);
        Variable::hash_slice(&self.variables, &mut hasher);
        if let Some(case) = &self.calls {
            case.hash(&mut hasher);
        }
        if let Some(case) = &self.python {
            case.hash(&mut hasher);
        }
        scramble(hasher.finish())
    }
}
