//! Finds the subject's code, counters and globals in a linked worker.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::link::{CODE_SECTION, DATA_SECTIONS};
use super::symbols::COUNTERS_PREFIX;
use crate::frontend::{Span, WorkerImage};
use crate::model::features::SourceFeatures;

/// A worker hashes the subject's state each time that the subject reads input. To keep that cheap,
/// a global of more bytes than this is left out of the state.
const LARGEST_STATE_VARIABLE: u64 = 4096;
/// Once the state has this many bytes, no further global joins it.
const LARGEST_STATE: u64 = 16384;
/// A global of at most this many bytes is taken to hold a number, or a few.
const LARGEST_SCALAR: u64 = 32;
const MOST_SCALARS: usize = 64;
/// A gap of up to this many bytes between two variables is taken for alignment padding.
const LARGEST_PADDING: u64 = 32;
const COUNTER_BYTES: usize = size_of::<u64>();
/// The states of a state machine are usually small numbers. They count as thresholds even if no
/// comparison in the source names them, as when only a table or an enum does.
const SMALL_NUMBERS: std::ops::RangeInclusive<i32> = -1..=32;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// One function's coverage counters.
    Counters,
    /// A global that is part of the subject's state.
    State,
    Ignored,
}

/// Returns the image, and for each symbol of counters the index of its first in the array of all.
pub fn read(
    program: PathBuf,
    file: &object::File,
    features: &SourceFeatures,
) -> Result<(WorkerImage, BTreeMap<String, usize>)> {
    let code =
        file.section_by_name(CODE_SECTION).context("the worker has no code of the subject")?;
    let code = Span { start: code.address(), size: code.size() };
    let thresholds = features.thresholds.union(&SMALL_NUMBERS.collect()).copied().collect();
    let mut image = WorkerImage { program, code, thresholds, ..WorkerImage::default() };

    let mut first_counters = BTreeMap::new();
    let mut state_size = 0;
    let mut previous_role = Role::Ignored;
    for variable in variables(file) {
        let name = variable.name()?;
        let span = Span { start: variable.address(), size: variable.size() };
        let role = role_of(name, span.size, state_size);
        match role {
            Role::Counters => {
                add_span(&mut image.counters, span, previous_role == role);
                let first = image.counter_count() - span.size as usize / COUNTER_BYTES;
                first_counters.insert(name.to_owned(), first);
            }
            Role::State => {
                add_span(&mut image.state, span, previous_role == role);
                state_size += span.size;
                if span.size <= LARGEST_SCALAR && image.scalars.len() < MOST_SCALARS {
                    image.scalars.push(span);
                }
            }
            Role::Ignored => {}
        }
        previous_role = role;
    }
    Ok((image, first_counters))
}

/// The variables in the subject's data sections, by address.
fn variables<'data, 'file>(file: &'file object::File<'data>) -> Vec<object::Symbol<'data, 'file>> {
    let sections: Vec<_> =
        DATA_SECTIONS.iter().filter_map(|name| Some(file.section_by_name(name)?.index())).collect();
    let mut variables: Vec<_> = file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Data)
        .filter(|symbol| symbol.section_index().is_some_and(|index| sections.contains(&index)))
        .collect();
    variables.sort_by_key(|symbol| symbol.address());
    variables
}

/// `state_size` is the size of the state so far.
fn role_of(name: &str, size: u64, state_size: u64) -> Role {
    if name.starts_with(COUNTERS_PREFIX) {
        Role::Counters
    } else if name.starts_with("__gcov")
        || size > LARGEST_STATE_VARIABLE
        || state_size >= LARGEST_STATE
    {
        Role::Ignored
    } else {
        Role::State
    }
}

/// Widens the last span to cover `span` if only padding, which is always zero, lies between them.
/// `follows_last` says that no variable of another role does.
fn add_span(spans: &mut Vec<Span>, span: Span, follows_last: bool) {
    match spans.last_mut() {
        Some(last) if follows_last && span.start <= last.start + last.size + LARGEST_PADDING => {
            last.size = last.size.max(span.start + span.size - last.start);
        }
        _ => spans.push(span),
    }
}
