//! An input as typed data. Generators, the shrinker and the suite work on this, in any language.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::suite::StoredInput;
use crate::text::Text;
use crate::value::{Part, Value};

pub const MAX_VALUES: usize = 1 << 15;
/// For stdin and each file. A pipe holds this much without a reader.
pub const MAX_TEXT: usize = 1 << 15;
pub const MAX_ARGUMENTS: usize = 64;
pub const MAX_ARGUMENT: usize = 4096;
pub const MAX_FILES: usize = 8;

/// One of an input's sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Values,
    Stdin,
    Argument(u8),
    File(u8),
}

/// Which ways in a subject has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub values: Vec<Value>,
    pub stdin: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    pub files: Vec<File>,
}

/// A stretch of a channel.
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

fn within(range: Range<usize>, len: usize) -> Range<usize> {
    range.start.min(range.end).min(len)..range.end.min(len)
}

impl Input {
    /// Empty for the values, and for an argument or file that is not there.
    pub fn text(&self, channel: Channel) -> &[u8] {
        match channel {
            Channel::Values => &[],
            Channel::Stdin => &self.stdin,
            Channel::Argument(index) => self.arguments.get(usize::from(index)).map_or(&[], |a| a),
            Channel::File(index) => self.files.get(usize::from(index)).map_or(&[], |f| &f.content),
        }
    }

    pub fn text_mut(&mut self, channel: Channel) -> Option<&mut Vec<u8>> {
        match channel {
            Channel::Values => None,
            Channel::Stdin => Some(&mut self.stdin),
            Channel::Argument(index) => self.arguments.get_mut(usize::from(index)),
            Channel::File(index) => self.files.get_mut(usize::from(index)).map(|f| &mut f.content),
        }
    }

    pub fn text_channels(&self) -> impl Iterator<Item = Channel> + use<> {
        let arguments = (0..self.arguments.len() as u8).map(Channel::Argument);
        let files = (0..self.files.len() as u8).map(Channel::File);
        [Channel::Stdin].into_iter().chain(arguments).chain(files)
    }

    pub fn len(&self, channel: Channel) -> usize {
        if channel == Channel::Values { self.values.len() } else { self.text(channel).len() }
    }

    /// The number of values, bytes, arguments and files, together.
    pub fn size(&self) -> usize {
        let text: usize = self.text_channels().map(|channel| self.len(channel)).sum();
        self.values.len() + text + self.arguments.len() + self.files.len()
    }

    /// The part of `range` that exists.
    pub fn piece(&self, channel: Channel, range: Range<usize>) -> Piece {
        let range = within(range, self.len(channel));
        match channel {
            Channel::Values => Piece::Values(self.values[range].to_vec()),
            _ => Piece::Text(self.text(channel)[range].to_vec()),
        }
    }

    /// Replaces the part of `range` that exists. A piece of the wrong sort only removes it.
    pub fn splice(&mut self, channel: Channel, range: Range<usize>, piece: &Piece) {
        let range = within(range, self.len(channel));
        match (self.text_mut(channel), piece) {
            (Some(text), Piece::Text(new)) => drop(text.splice(range, new.iter().copied())),
            (Some(text), Piece::Values(_)) => drop(text.drain(range)),
            (None, _) if channel != Channel::Values => {}
            (None, Piece::Values(new)) => drop(self.values.splice(range, new.iter().copied())),
            (None, Piece::Text(_)) => drop(self.values.drain(range)),
        }
    }

    pub fn remove(&mut self, channel: Channel, range: Range<usize>) {
        self.splice(channel, range, &Piece::Text(Vec::new()));
    }

    pub fn truncate(&mut self, channel: Channel, len: usize) {
        self.remove(channel, len..usize::MAX);
    }

    pub fn append(&mut self, channel: Channel, piece: &Piece) {
        self.splice(channel, usize::MAX..usize::MAX, piece);
    }

    /// Cuts away whatever could not be passed to a process.
    pub fn make_runnable(&mut self) {
        self.values.truncate(MAX_VALUES);
        self.stdin.truncate(MAX_TEXT);
        self.arguments.truncate(MAX_ARGUMENTS);
        for argument in &mut self.arguments {
            let end = argument.iter().position(|&byte| byte == 0).unwrap_or(argument.len());
            argument.truncate(end.min(MAX_ARGUMENT));
        }
        self.files.truncate(MAX_FILES);
        self.files.iter_mut().for_each(|file| file.content.truncate(MAX_TEXT));
    }

    pub fn fingerprint(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        self.values.iter().for_each(|value| hasher.write_u64(crate::rng::scramble(value.bits())));
        (self.values.len(), &self.stdin, &self.arguments, &self.files).hash(&mut hasher);
        crate::rng::scramble(hasher.finish())
    }

    /// The form that suites hold. The values must have the types that the subject read them as.
    pub fn stored(&self) -> StoredInput {
        let objects = self.values.chunk_by(|_, next| next.part == Part::InsideObject);
        let spell = |object: &[Value]| match object {
            [single] if single.part == Part::Whole => single.decimal(),
            _ => {
                let memory: Vec<u8> = object.iter().flat_map(|value| value.memory()).collect();
                format!("hex:{}", hex::encode(memory))
            }
        };
        StoredInput {
            values: objects.map(spell).collect(),
            stdin: Text(self.stdin.clone()),
            args: self.arguments.iter().cloned().map(Text).collect(),
            files: self.files.iter().map(|f| (f.name.clone(), Text(f.content.clone()))).collect(),
        }
    }
}
