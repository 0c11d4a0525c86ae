//! Survivors that no test could kill, as shown by object code equal to the original's at -O2.
//! For the path, that is the code which notes it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Verdict;
use crate::frontend::c::mutants::Plan;
use crate::sys::process::in_parallel;

pub fn mark(plan: &Plan, verdicts: &mut [Verdict]) -> Result<()> {
    let mut jobs = Vec::new();
    for (mutant, verdict) in
        verdicts.iter().enumerate().filter(|(_, verdict)| !verdict.does_not_compile)
    {
        let site = &plan.mutants[mutant];
        jobs.extend(verdict.by_output.is_none().then_some((site.unit, Some(mutant), false)));
        // Most faults outside a condition change no path, and no rate is adjusted for those.
        jobs.extend((verdict.by_path.is_none() && site.in_condition).then_some((
            site.unit,
            Some(mutant),
            true,
        )));
    }
    jobs.extend(BTreeSet::from_iter(
        jobs.iter().map(|&(unit, _, notes_path)| (unit, None, notes_path)),
    ));
    let hashes =
        in_parallel(&jobs, |&(unit, mutant, notes_path)| plan.optimised(unit, mutant, notes_path))?;
    let hashes = BTreeMap::from_iter(jobs.into_iter().zip(hashes));
    for (&(unit, mutant, notes_path), hash) in &hashes {
        if let Some(mutant) = mutant {
            verdicts[mutant].is_equivalent[usize::from(notes_path)] =
                hash.is_some() && *hash == hashes[&(unit, None, notes_path)];
        }
    }
    Ok(())
}
