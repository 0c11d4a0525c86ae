//! The form of a test that suite.json holds, in which everything is known by its name.
//! docs/formats.md describes it. It has all that is needed to write the test as C.

use serde::{Deserialize, Serialize};

use super::step::StreamMode;
use crate::sys::text::Text;

fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Make {
        name: String,
        /// Its type in C, or for an array that of an element.
        #[serde(rename = "type")]
        of: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        count: Option<usize>,
        #[serde(default, skip_serializing_if = "is_false")]
        aligned: bool,
        /// It has a flexible array, which C can initialise only in a static variable.
        #[serde(default, skip_serializing_if = "is_false")]
        flexible: bool,
        /// Without one it is all zeros.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<Value>,
    },
    Set {
        place: Place,
        value: Value,
    },
    Call {
        function: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        arguments: Vec<Value>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        result: Option<ResultVariable>,
        #[serde(default, skip_serializing_if = "is_false")]
        stops: bool,
        #[serde(default, skip_serializing_if = "is_false")]
        reads_back: bool,
    },
    StubReturns {
        stub: String,
        value: Value,
    },
    /// The value is bytes or an object. Parameters count from 1.
    StubWrites {
        stub: String,
        parameter: usize,
        value: Value,
    },
    StubFails {
        stub: String,
        call: usize,
        returns: Value,
    },
    FailAllocation(usize),
    OverwriteStorage {
        device: usize,
        block: u64,
        offset: u64,
        bytes: Text,
    },
    StopAfterStubCalls(usize),
    GiveStdin(Text),
    Check {
        that: Probe,
        is: Expected,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResultVariable {
    pub name: String,
    /// An exporter empties this if the variable is declared elsewhere.
    #[serde(rename = "type")]
    pub of: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "`value_of` pairs with `address_of` in suite.json")]
pub enum Value {
    Null,
    /// The whole of a variable that the library is to write to.
    Pattern,
    /// An integer that is too wide for JSON, in decimal.
    Wide(String),
    /// An integer that reads best in hexadecimal, such as `0x1f`.
    Bits(String),
    Character(char),
    /// Macros or enumerators of the library, joined by `|`.
    Constants(Vec<String>),
    /// The shortest decimal that reads back as the same `double`, or `nan`, `inf` or `-inf`.
    Real(String),
    Complex(Box<[Value; 2]>),
    Text(Text),
    Bytes(Text),
    Members(#[serde(with = "in_order")] Vec<(String, Value)>),
    Elements(Vec<Value>),
    AddressOf(Place),
    ValueOf(Place),
    /// All the bytes of this variable, as a stub's answer.
    Object(String),
    Function(String),
    HeapCopyOf(String),
    Stream(StreamMode, Text),
    /// A type in C, and the value that is cast to it.
    Cast(String, Box<Value>),
    #[serde(untagged)]
    Integer(i64),
}

/// A variable or a global, and then the way to a part of it.
pub type Place = Vec<Part>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    /// A variable, a global or a member. `*` follows a pointer, and `__real__` and `__imag__` are
    /// the parts of a complex number.
    Name(String),
    Index(usize),
    /// Follows a pointer that is first cast to a pointer to this type.
    Follow {
        r#as: String,
    },
}

pub const FOLLOW: &str = "*";
pub const COMPLEX_PARTS: [&str; 2] = ["__real__", "__imag__"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    Output,
    File(Text),
    FileSize(Text),
    StubCalls,
    StubCall(usize),
    StubCallCount,
    AllocatedBlocks,
    ExitStatus,
    /// What has been written to the stream in this variable.
    Stream(String),
    #[serde(untagged)]
    Place(Place),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    Anything,
    Negative,
    Positive,
    NotNull,
    True,
    False,
    /// A pointer that equals this one.
    Pointer(Value),
    /// An integer that the place holds as an unsigned one.
    Unsigned(Value),
    #[serde(untagged)]
    Equal(Value),
}

impl Step {
    /// Calls `visit` on each value that it gives the library, and on each that lies within those.
    pub fn walk_values<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        let values = match self {
            Self::Make { value, .. } => value.as_slice(),
            Self::Call { arguments, .. } => arguments,
            Self::Set { value, .. }
            | Self::StubWrites { value, .. }
            | Self::StubReturns { value, .. } => std::slice::from_ref(value),
            _ => &[],
        };
        values.iter().for_each(|value| value.walk(visit));
    }

    /// Whether it gives the library a string or bytes that are not empty.
    pub fn holds_bytes(&self) -> bool {
        let mut found = matches!(self, Self::GiveStdin(_));
        self.walk_values(&mut |value| {
            found |= matches!(value, Value::Text(text) | Value::Bytes(text) if !text.is_empty());
        });
        found
    }
}

impl Value {
    /// Whether it is a struct or an array of which no part is given.
    pub fn is_empty_aggregate(&self) -> bool {
        match self {
            Self::Members(members) => members.is_empty(),
            Self::Elements(elements) => elements.is_empty(),
            _ => false,
        }
    }

    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::AddressOf(place) | Self::ValueOf(place) => Some(place),
            _ => None,
        }
    }

    pub fn integer(integer: i128) -> Self {
        i64::try_from(integer).map_or_else(|_| Self::Wide(integer.to_string()), Self::Integer)
    }

    /// Calls `visit` on this value and then on each that lies within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Members(members) => members.iter().for_each(|(_, member)| member.walk(visit)),
            Self::Elements(elements) => elements.iter().for_each(|element| element.walk(visit)),
            Self::Cast(_, inner) => inner.walk(visit),
            _ => {}
        }
    }
}

/// Writes members as a JSON object, in the order that the struct has them.
mod in_order {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Value;

    pub fn serialize<S: Serializer>(members: &[(String, Value)], to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(members.iter().map(|(name, value)| (name, value)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<(String, Value)>, D::Error> {
        let mut members = Vec::new();
        for (name, value) in serde_json::Map::deserialize(from)? {
            members.push((name, Value::deserialize(value).map_err(D::Error::custom)?));
        }
        Ok(members)
    }
}

/// The index of the step of the call that a test is about.
pub fn main_call(steps: &[Step]) -> Option<usize> {
    let main = steps.iter().rposition(|step| matches!(step, Step::Call { reads_back: false, .. }));
    main.or_else(|| steps.iter().rposition(|step| matches!(step, Step::Call { .. })))
}
