//! What the user and a stored suite say about a C library. All else is inferred from its sources
//! each time that they are built.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::api::StubBehaviour;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Interface {
    /// How many pointers deep an argument is built.
    pub depth: u8,
    /// The least and the greatest value of a `function.parameter`, a `struct.member` or a global.
    #[serde(skip_serializing_if = "is_default")]
    pub ranges: BTreeMap<String, [f64; 2]>,
    /// For a `function.parameter` or a `struct.member`, the other parameter or member that holds
    /// its length.
    #[serde(skip_serializing_if = "is_default")]
    pub lengths: BTreeMap<String, String>,
    /// For a `void *` parameter, member or global, the type that it points to.
    #[serde(skip_serializing_if = "is_default")]
    pub types: BTreeMap<String, String>,
    /// The user's own files that help to test the library, and are not measured.
    #[serde(skip_serializing_if = "is_default")]
    pub support: Vec<String>,
    /// The macros and functions that check preconditions.
    #[serde(skip_serializing_if = "is_default")]
    pub assertions: BTreeSet<String>,
    /// The missing functions and the callbacks that allocate or free memory.
    #[serde(skip_serializing_if = "is_default")]
    pub allocators: BTreeSet<String>,
    /// The functions of libc that get stubs.
    #[serde(skip_serializing_if = "is_default")]
    pub stubbed: BTreeSet<String>,
    /// No test is white-box.
    #[serde(skip_serializing_if = "is_default")]
    pub public_only: bool,

    /// The functions whose coverage counts, or `None` if all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted: Option<BTreeSet<String>>,
    /// How each stub behaved when the suite was made.
    #[serde(skip_serializing_if = "is_default")]
    pub stubs: BTreeMap<String, StubBehaviour>,
    /// One for each source. There are none until the sources have been analysed.
    pub units: Vec<Unit>,
    /// The tests were made in format 1, when stubs knew fewer ways to behave.
    #[serde(skip_serializing_if = "is_default")]
    pub has_plain_stubs: bool,
    /// It comes from the options of `gen`, and not from a stored suite. Its other fields cannot tell
    /// that, since `gen` copies the units and the stubs of a suite that it keeps.
    #[serde(skip)]
    pub is_new: bool,
    #[serde(skip)]
    pub selection: Selection,
}

/// Which functions the user wants tested.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The functions to test. If there are none, all are tested.
    pub named: Vec<String>,
    /// The functions to leave out. A name may end in `*`.
    pub excluded: Vec<String>,
    /// K and N of `--shard K/N`: every Nth function, from the Kth on. K counts from 1.
    pub shard: Option<(usize, usize)>,
}

/// What a suite stores about one source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unit {
    /// The expressions by which tests name memory at fixed addresses. They stay valid even if the
    /// source stops using a register.
    #[serde(skip_serializing_if = "is_default")]
    pub registers: BTreeSet<String>,
    /// In format 1, a test's first value picks one of all units' functions, in this order. That
    /// tells which source's static functions the test means.
    #[serde(skip_serializing)]
    pub functions: Vec<ListedFunction>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ListedFunction {
    pub name: String,
    #[serde(default)]
    pub is_internal: bool,
}

impl Interface {
    pub const DEFAULT_DEPTH: u8 = 3;

    /// The interface of a library about which the user has said nothing.
    pub fn unconfigured() -> Self {
        Self { depth: Self::DEFAULT_DEPTH, is_new: true, ..Self::default() }
    }

    /// Whether it comes from a suite, and not from the options of `gen`.
    pub fn is_stored(&self) -> bool {
        !self.is_new
    }

    /// Whether this function's coverage counts.
    pub fn counts(&self, function: &str) -> bool {
        self.counted.as_ref().is_none_or(|counted| counted.contains(function))
    }

    /// The unit whose functions a test of format 1 with this first value calls.
    pub fn unit_of(&self, first_value: &str) -> Option<usize> {
        let units = self.units.iter().enumerate();
        let of_functions: Vec<_> =
            units.flat_map(|(index, unit)| vec![index; unit.functions.len()]).collect();
        let index = first_value.parse::<usize>().ok()?.checked_rem(of_functions.len())?;
        Some(of_functions[index])
    }
}
