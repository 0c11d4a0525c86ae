//! Finds the subject's code, counters and globals in a linked worker.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::link::{CODE_SECTION, DATA_SECTIONS};
use crate::frontend::{Span, WorkerImage};
use crate::model::features::SourceFeatures;

/// Hashing the globals is paid for at each read, so large buffers are left out of the state.
const LARGEST_STATE_VARIABLE: u64 = 4096;
const LARGEST_STATE: u64 = 16384;
const LARGEST_SCALAR: u64 = 32;
const MOST_SCALARS: usize = 64;
/// Likely names of states, even where only a table or an enum holds them.
const SMALL_NUMBERS: std::ops::RangeInclusive<i32> = -1..=32;

/// The image, and the index of each counter symbol in its array of counters.
pub fn read(
    program: PathBuf,
    file: &object::File,
    features: &SourceFeatures,
) -> Result<(WorkerImage, BTreeMap<String, usize>)> {
    let code =
        file.section_by_name(CODE_SECTION).context("the worker has no code of the subject")?;
    let code = Span { start: code.address(), size: code.size() };
    let data: Vec<_> =
        DATA_SECTIONS.iter().filter_map(|name| Some(file.section_by_name(name)?.index())).collect();
    let mut variables: Vec<_> =
        file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Data).collect();
    variables
        .retain(|symbol| symbol.section_index().is_some_and(|section| data.contains(&section)));
    variables.sort_by_key(|symbol| symbol.address());

    let thresholds = features.thresholds.union(&SMALL_NUMBERS.collect()).copied().collect();
    let mut image = WorkerImage { program, code, thresholds, ..WorkerImage::default() };
    let (mut first_counters, mut state_size, mut previous) = (BTreeMap::new(), 0, None);
    for variable in variables {
        let (name, start, size) = (variable.name()?, variable.address(), variable.size());
        let is_counter = name.starts_with("__gcov0.");
        let is_state = !name.starts_with("__gcov")
            && size <= LARGEST_STATE_VARIABLE
            && state_size < LARGEST_STATE;
        let spans = if is_counter { &mut image.counters } else { &mut image.state };
        let role = (is_counter || is_state).then_some(is_counter);
        // Only alignment's zeros lie between close neighbours of one role, so one span serves both.
        match spans
            .last_mut()
            .filter(|last| previous == role && start <= last.start + last.size + 32)
        {
            _ if role.is_none() => {}
            Some(last) => last.size = last.size.max(start + size - last.start),
            None => spans.push(Span { start, size }),
        }
        previous = role;
        if is_counter {
            first_counters.insert(name.to_owned(), image.counter_count() - size as usize / 8);
        } else if is_state {
            state_size += size;
            if size <= LARGEST_SCALAR && image.scalars.len() < MOST_SCALARS {
                image.scalars.push(Span { start, size });
            }
        }
    }
    Ok((image, first_counters))
}
