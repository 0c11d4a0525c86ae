//! A library once it has been examined, and the names that covhound gives its parts.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::frontend::scaffolding::{Include, Part};
use crate::model::api::Api;
use crate::model::interface::Interface;

/// A source's own `main` is renamed with this prefix, and becomes a function like the others.
pub const MAIN_PREFIX: &str = "main_of_";
/// A generated function with this prefix branches on the result of the one that it is named after.
pub const RESULT_PREFIX: &str = "covhound_result_of_";
/// The functions of libc that the driver replaces, so that it knows which blocks are live.
pub const TRACKED: [&str; 6] = ["malloc", "calloc", "realloc", "strdup", "free", "exit"];

pub struct Library {
    pub interface: Interface,
    pub api: Arc<Api>,
    /// One for each source, and then one for each support file.
    pub parts: Vec<Part>,
    /// What a public test includes.
    pub headers: Vec<Include>,
    /// The flags with which it does so, apart from those for all sources.
    pub header_flags: Vec<String>,
    /// The functions that the library or a stub defines although libc has one of that name.
    pub shadowing_libc: BTreeSet<String>,
}

impl Library {
    /// The user's support files come after the sources.
    pub fn is_support(&self, unit: usize) -> bool {
        unit >= self.interface.units.len()
    }

    /// Whether the coverage of a function in this unit counts.
    pub fn counts(&self, unit: usize, function: &str) -> bool {
        !self.is_support(unit)
            && self.interface.counts(function.strip_prefix(RESULT_PREFIX).unwrap_or(function))
    }
}
