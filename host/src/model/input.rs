//! An input as typed data. Generators, the shrinker and the suite work on this, in any language.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::suite::{StoredInput, is_settable_variable};
use super::value::{Part, Value};
use crate::sys::text::Text;

pub const MAX_VALUES: usize = 1 << 15;
/// For stdin and each file. A pipe holds this much without a reader.
pub const MAX_TEXT: usize = 1 << 15;
pub const MAX_ARGUMENTS: usize = 64;
pub const MAX_ARGUMENT: usize = 4096;
pub const MAX_FILES: usize = 8;
/// runtime/subject.h has the same limit.
pub const MAX_VARIABLES: usize = 16;

/// One of an input's sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Values,
    Stdin,
    Argument(u8),
    File(u8),
    Variable(u8),
}

impl Channel {
    /// Whether it is handed over as one C string, and not read bit by bit.
    pub fn is_string(self) -> bool {
        matches!(self, Self::Argument(_) | Self::Variable(_))
    }
}

/// Which ways in a subject has.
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
    /// As it stands in an environment.
    pub fn entry(&self) -> Vec<u8> {
        [self.name.as_bytes(), b"=", &self.value].concat()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub values: Vec<Value>,
    pub stdin: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    pub files: Vec<File>,
    pub variables: Vec<Variable>,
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
            Channel::Variable(index) => {
                self.variables.get(usize::from(index)).map_or(&[], |variable| &variable.value)
            }
        }
    }

    pub fn text_mut(&mut self, channel: Channel) -> Option<&mut Vec<u8>> {
        match channel {
            Channel::Values => None,
            Channel::Stdin => Some(&mut self.stdin),
            Channel::Argument(index) => self.arguments.get_mut(usize::from(index)),
            Channel::File(index) => self.files.get_mut(usize::from(index)).map(|f| &mut f.content),
            Channel::Variable(index) => {
                self.variables.get_mut(usize::from(index)).map(|variable| &mut variable.value)
            }
        }
    }

    pub fn text_channels(&self) -> impl Iterator<Item = Channel> + use<> {
        let arguments = (0..self.arguments.len() as u8).map(Channel::Argument);
        let files = (0..self.files.len() as u8).map(Channel::File);
        let variables = (0..self.variables.len() as u8).map(Channel::Variable);
        [Channel::Stdin].into_iter().chain(arguments).chain(files).chain(variables)
    }

    /// Does nothing if a test may not set a variable of this name, or has no room for another.
    pub fn set_variable(&mut self, name: &[u8], value: Vec<u8>) {
        let Some(name) = str::from_utf8(name).ok().filter(|name| is_settable_variable(name)) else {
            return;
        };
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

    /// The number of values, bytes, arguments, files and variables, together.
    pub fn size(&self) -> usize {
        let text: usize = self.text_channels().map(|channel| self.len(channel)).sum();
        self.values.len() + text + self.arguments.len() + self.files.len() + self.variables.len()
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
        self.variables.truncate(MAX_VARIABLES);
        let values = self.variables.iter_mut().map(|variable| &mut variable.value);
        for string in self.arguments.iter_mut().chain(values) {
            let end = string.iter().position(|&byte| byte == 0).unwrap_or(string.len());
            string.truncate(end.min(MAX_ARGUMENT));
        }
        self.files.truncate(MAX_FILES);
        self.files.iter_mut().for_each(|file| file.content.truncate(MAX_TEXT));
    }

    pub fn fingerprint(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        self.values
            .iter()
            .for_each(|value| hasher.write_u64(crate::sys::rng::scramble(value.bits())));
        (self.values.len(), &self.stdin, &self.arguments, &self.files).hash(&mut hasher);
        Variable::hash_slice(&self.variables, &mut hasher);
        crate::sys::rng::scramble(hasher.finish())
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
            env: self.variables.iter().map(|v| (v.name.clone(), Text(v.value.clone()))).collect(),
        }
    }
}
