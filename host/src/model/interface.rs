//! How a library's functions are called. A suite stores this, so that its values keep their meaning
//! when the code changes.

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
    /// The least and the greatest value of a `function.parameter`, a `struct.member` or a global.
    #[serde(skip_serializing_if = "is_default")]
    pub ranges: BTreeMap<String, [f64; 2]>,
    /// For a `function.parameter` or a `struct.member`, the other parameter or member that holds
    /// its length.
    #[serde(skip_serializing_if = "is_default")]
    pub lengths: BTreeMap<String, String>,
    /// The functions whose coverage counts, or `None` if all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted: Option<BTreeSet<String>>,
    /// One for each source. There are none until the sources have been analysed.
    pub units: Vec<Unit>,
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

/// One translation unit.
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
    /// The parameters that it treats as arrays.
    #[serde(skip_serializing_if = "is_default")]
    pub indexed: BTreeSet<String>,
    /// For a parameter that is declared as an array, what stands in its brackets.
    #[serde(skip_serializing_if = "is_default")]
    pub sizes: BTreeMap<String, String>,
    /// The globals and registers that it reads.
    #[serde(skip_serializing_if = "is_default")]
    pub reads: BTreeSet<String>,
    /// It is static and has a caller, which knows better than the driver which arguments are valid.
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
    /// It uses the content of a register as a pointer.
    #[serde(skip_serializing_if = "is_default")]
    pub follows_register: bool,
}

impl Interface {
    pub const DEFAULT_DEPTH: u8 = 3;
    /// The revision of new suites. A stored suite keeps its own, so its transcripts stay valid.
    ///
    /// From revision 1 on, a transcript says what a call read from stdin, and checks neither the
    /// inside of libc's objects nor the bytes of an address in a union.
    pub const REVISION: u8 = 1;

    /// Whether this function's coverage counts.
    pub fn counts(&self, function: &str) -> bool {
        self.counted.as_ref().is_none_or(|counted| counted.contains(function))
    }

    /// Every function, after the index of its unit.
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
