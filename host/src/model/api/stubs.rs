//! The functions that covhound supplies: for those that no source defines, and as callbacks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::types::{Signature, TypeId, Types};
use super::usage::SlotId;
use crate::sys::json;

/// An index into `Api::stubs`.
pub type StubId = usize;

#[derive(Debug)]
pub struct Stub {
    pub name: String,
    pub signature: Signature,
    pub behaviour: StubBehaviour,
    /// The slot of its result, which tells what the library compares that with.
    pub result_slot: SlotId,
    /// The source with which its code is compiled.
    pub unit: usize,
    /// It is passed to the library as a function pointer.
    pub is_callback: bool,
    /// What the library's calls point to in their variable arguments, after each one's index.
    pub variadic_outputs: Vec<(usize, TypeId)>,
    /// The members that a stored suite has its log show, and that are gone.
    pub lost_members: Vec<String>,
}

/// What a stub does unless a test tells it otherwise. A suite stores this, because it is inferred
/// from names, and renaming a parameter must not change what a stored test means.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StubBehaviour {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<ParameterRole>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<StubEffect>,
    /// It returns how many bytes it has sent or received, as `write` and `read` do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub returns_count: bool,
    /// Its log shows the members of structs, and a checksum of data that is too long to show. That
    /// of a stub of format 1 does not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub logs_contents: bool,
    /// For the index of each parameter whose struct the log shows, its members in the log's order,
    /// such as `size.width`. So the log stays the same when a member is added or moved. It is
    /// `None` in a suite of an earlier release.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "json::on_one_line")]
    pub logged_members: Option<BTreeMap<usize, Vec<String>>>,
    /// What its log shows of its variable arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variadic: Option<VariadicRole>,
    /// If it is a callback that is named after a parameter, the function and that parameter's
    /// index. It then keeps its name when the parameter gets another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed_as: Option<(String, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VariadicRole {
    /// The last named parameter is a format like that of `printf`. The log shows the text that it gives.
    Format,
    /// Every call passes at least these.
    Values(Vec<Promoted>),
}

/// The type with which a variable argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Promoted {
    Int,
    LongLong,
    Double,
    Text,
    Pointer,
}

/// What a stub does with one argument. A number in a role is the index of another parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterRole {
    /// The log shows a number, and of a pointer only whether it is null.
    Plain,
    /// The log shows a number in hexadecimal.
    Bits,
    /// The log shows the string.
    Text,
    /// The log shows as many elements as that parameter says.
    Sends(usize),
    /// The log shows this many bytes, since the parameter is declared as an array.
    SendsBytes(usize),
    /// The log shows the bytes of a struct that is a pointer and a length, by their members' indices.
    SendsSlice(usize, usize),
    /// It writes as many elements as that parameter says.
    Fills(usize),
    /// It writes this many bytes, which are zeros unless the test gives others.
    FillsBytes(usize),
    /// It writes one object, but only if the test gives one.
    MayWrite,
}

/// Each number is the index of a parameter, apart from that of a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StubEffect {
    /// It gives a block whose size is the product of `sizes`, with the content of any `old` one.
    Allocates {
        sizes: Vec<usize>,
        old: Option<usize>,
    },
    Frees {
        block: usize,
    },
    /// It reports a failed assertion, so a run that calls it is no test.
    Halts,
    /// It never returns, so it ends the call as `exit` does.
    Stops,
    /// It reads what was stored at an address, into a buffer or else as its result.
    Loads {
        device: usize,
        address: Vec<usize>,
        buffer: Option<usize>,
    },
    /// It stores a buffer or a number at an address.
    Stores {
        device: usize,
        address: Vec<usize>,
        data: usize,
    },
    /// It forgets a block, or `length` bytes from an address on.
    Erases {
        device: usize,
        address: Vec<usize>,
        length: Option<usize>,
    },
}

impl StubBehaviour {
    /// Whether a stub with this signature can behave so. It may not, if the parameters have changed
    /// since a suite stored the behaviour.
    pub fn suits(&self, signature: &Signature, types: &Types) -> bool {
        let type_of = |index: usize| signature.parameters.get(index).map(|slot| slot.of);
        let is_number = |index: usize| type_of(index).is_some_and(|of| types.scalar(of).is_some());
        let is_buffer = |index: usize| {
            type_of(index)
                .is_some_and(|of| types.target(of).is_some() || types.elements(of).is_some())
        };
        let suits_parameter = |(index, role): (usize, &ParameterRole)| match *role {
            ParameterRole::Plain => true,
            ParameterRole::Bits => is_number(index),
            ParameterRole::Sends(length) | ParameterRole::Fills(length) => {
                is_buffer(index) && is_number(length)
            }
            ParameterRole::SendsSlice(..) => {
                type_of(index).is_some_and(|of| types.record(of).is_some())
            }
            _ => is_buffer(index),
        };
        let are_numbers = |indices: &[usize]| indices.iter().all(|&index| is_number(index));
        let suits_effect = match &self.effect {
            Some(StubEffect::Allocates { sizes, old }) => {
                are_numbers(sizes) && old.is_none_or(is_buffer)
            }
            Some(StubEffect::Frees { block }) => is_buffer(*block),
            Some(
                StubEffect::Loads { address, .. }
                | StubEffect::Stores { address, .. }
                | StubEffect::Erases { address, .. },
            ) => are_numbers(address),
            Some(StubEffect::Halts | StubEffect::Stops) | None => true,
        };
        self.parameters.len() == signature.parameters.len()
            && self.parameters.iter().enumerate().all(suits_parameter)
            && suits_effect
    }
}

impl Stub {
    pub fn uses_storage(&self) -> bool {
        self.device().is_some()
    }

    /// The storage that it stands in for.
    pub fn device(&self) -> Option<usize> {
        use StubEffect::{Erases, Loads, Stores};
        match self.behaviour.effect {
            Some(Loads { device, .. } | Stores { device, .. } | Erases { device, .. }) => {
                Some(device)
            }
            _ => None,
        }
    }

    /// The parameter that holds the length of its first buffer.
    pub fn length_parameter(&self) -> Option<usize> {
        self.behaviour.parameters.iter().find_map(|role| match role {
            ParameterRole::Sends(length) | ParameterRole::Fills(length) => Some(*length),
            _ => None,
        })
    }

    /// Whether it writes through a parameter.
    pub fn fills(&self, parameter: usize) -> bool {
        let role = self.behaviour.parameters.get(parameter);
        matches!(role, Some(ParameterRole::Fills(_) | ParameterRole::FillsBytes(_)))
    }

    /// Whether a test can give it something to write through a parameter.
    pub fn may_write(&self, parameter: usize) -> bool {
        self.fills(parameter)
            || self.behaviour.parameters.get(parameter) == Some(&ParameterRole::MayWrite)
    }

    /// Whether a test can give it results. An allocator's come from the heap.
    pub fn takes_answers(&self) -> bool {
        use StubEffect::{Allocates, Frees, Halts, Stops};
        !matches!(self.behaviour.effect, Some(Allocates { .. } | Frees { .. } | Halts | Stops))
    }
}
