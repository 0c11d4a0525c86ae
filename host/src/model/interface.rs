//! How a library's functions are called. A suite stores it, so that its values keep their meaning when the code changes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Interface {
    /// Which rules its transcripts follow. See [`Self::REVISION`].
    #[serde(skip_serializing_if = "is_default")]
    pub revision: u8,
    /// How many pointers deep an argument is built.
    pub depth: u8,
    /// By `function.parameter`, `struct.member` or a global's name.
    #[serde(skip_serializing_if = "is_default")]
    pub ranges: BTreeMap<String, [f64; 2]>,
    /// The sibling that holds the length of a `function.parameter` or a `struct.member`.
    #[serde(skip_serializing_if = "is_default")]
    pub lengths: BTreeMap<String, String>,
    /// The functions whose coverage counts, unless all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted: Option<BTreeSet<String>>,
    /// One for each source. There are none until the sources have been studied.
    pub units: Vec<Unit>,
    #[serde(skip)]
    pub selection: Selection,
}

/// Which functions the user wants tested.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub named: Vec<String>,
    /// Names, which may end in `*`.
    pub excluded: Vec<String>,
    /// The Kth of N, from 1.
    pub shard: Option<(usize, usize)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unit {
    /// A test's first value picks one of all units' functions, in this order.
    pub functions: Vec<Function>,
    /// The globals that its own functions write.
    #[serde(skip_serializing_if = "is_default")]
    pub written: BTreeSet<String>,
    /// Expressions for memory at fixed addresses.
    #[serde(skip_serializing_if = "is_default")]
    pub registers: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub allocates: bool,
}

/// What a function's body shows, with the bodies of those that it calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    pub name: String,
    /// The parameters that it tests for null.
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: BTreeSet<String>,
    /// Those that it treats as arrays.
    #[serde(skip_serializing_if = "is_default")]
    pub indexed: BTreeSet<String>,
    /// What stands in a parameter's brackets.
    #[serde(skip_serializing_if = "is_default")]
    pub sizes: BTreeMap<String, String>,
    /// Globals and registers.
    #[serde(skip_serializing_if = "is_default")]
    pub reads: BTreeSet<String>,
    /// It is static and has a caller, which knows better what to give it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_internal: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_endless: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub returns_comparison: bool,
    /// It names a global, a register or a static local, or calls a function that the source lacks.
    #[serde(skip_serializing_if = "is_default")]
    pub has_state: bool,
    /// It turns a pointer into a number, as a test of alignment does.
    #[serde(skip_serializing_if = "is_default")]
    pub inspects_addresses: bool,
    /// It takes what a register holds for a pointer.
    #[serde(skip_serializing_if = "is_default")]
    pub follows_register: bool,
}

impl Interface {
    pub const DEFAULT_DEPTH: u8 = 3;
    /// From revision 1 on, a transcript says what a call read from stdin, and checks neither the inside of libc's
    /// objects nor the bytes of an address in a union. A stored suite keeps its revision, and so its transcripts.
    pub const REVISION: u8 = 1;

    pub fn counts(&self, function: &str) -> bool {
        self.counted.as_ref().is_none_or(|counted| counted.contains(function))
    }

    /// With the index of its unit.
    pub fn functions(&self) -> impl Iterator<Item = (usize, &Function)> {
        let units = self.units.iter().enumerate();
        units.flat_map(|(index, unit)| unit.functions.iter().map(move |function| (index, function)))
    }

    /// The unit whose functions a test with this first value calls.
    pub fn unit_of(&self, first_value: &str) -> Option<usize> {
        let index = first_value.parse::<usize>().ok()?.checked_rem(self.functions().count())?;
        Some(self.functions().nth(index)?.0)
    }
}
