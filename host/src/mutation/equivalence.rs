//! Finds survivors that no test could kill.
//!
//! If the optimiser turns a mutant into the same object code as the original, the two cannot differ
//! in output. If it does so for the builds that log their path, they cannot differ in path either.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::result::MutantResult;
use crate::frontend::mutants::{Instrumentation, MutantSet};
use crate::sys::process::parallel_map;

/// One source, compiled with a mutant in it or with none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Compilation {
    unit: usize,
    mutant: Option<usize>,
    instrumentation: Instrumentation,
}

impl Compilation {
    fn original(self) -> Self {
        Self { mutant: None, ..self }
    }
}

pub fn mark(mutants: &dyn MutantSet, results: &mut [MutantResult]) -> Result<()> {
    let mut survivors = Vec::new();
    for (index, (mutant, result)) in mutants.list().iter().zip(&*results).enumerate() {
        if result.does_not_compile {
            continue;
        }
        let with = |instrumentation| Compilation {
            unit: mutant.unit,
            mutant: Some(index),
            instrumentation,
        };
        if result.by_output.is_none() {
            survivors.push(with(Instrumentation::None));
        }
        // Most faults outside a condition change no path, and the rates are not adjusted for those.
        if result.by_path.is_none() && mutant.in_condition {
            survivors.push(with(Instrumentation::Path));
        }
    }

    let originals: BTreeSet<_> = survivors.iter().map(|survivor| survivor.original()).collect();
    let all: Vec<_> = survivors.iter().copied().chain(originals).collect();
    let hashes = parallel_map(&all, |each| {
        mutants.optimised_hash(each.unit, each.mutant, each.instrumentation)
    })?;
    let hashes = BTreeMap::from_iter(all.into_iter().zip(hashes));

    for survivor in survivors {
        let Some(mutant) = survivor.mutant else { continue };
        let hash = &hashes[&survivor];
        let is_equivalent = hash.is_some() && *hash == hashes[&survivor.original()];
        match survivor.instrumentation {
            Instrumentation::None => results[mutant].is_equivalent_in_output = is_equivalent,
            Instrumentation::Path => results[mutant].is_equivalent_in_path = is_equivalent,
        }
    }
    Ok(())
}
