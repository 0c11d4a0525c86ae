//! Judges the mutants of a language that needs no build. Each test runs in a fresh process, which
//! puts the mutant in place by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use serde_json::json;

use super::one_by_one::effect;
use super::result::MutantResult;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::mutants::InterpretedMutants;
use crate::model::coverage::Place;
use crate::model::goal::Goal;
use crate::model::python::StoredTest;
use crate::model::run::Path;
use crate::model::suite::{StoredInput, Test};
use crate::sys::process::parallel_map_with;

/// A mutant has timed out once it has run `SLOWDOWN` times as many lines as the original did, and
/// `EXTRA_LINES` more.
const SLOWDOWN: u32 = 20;
const EXTRA_LINES: u32 = 100_000;

/// What a test does on the unchanged code.
struct Baseline {
    lines: BTreeSet<Place>,
    path: Path,
}

/// With `imports_anew`, no mutant is put into modules that have been imported already. That is slow,
/// and serves to check the usual way.
pub fn judge(
    subject: &Subject,
    mutants: &InterpretedMutants,
    tests: &[Test],
    imports_anew: bool,
    on_progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<MutantResult>> {
    let mut replayers = Replayer::one_for_each_core(&*subject.build)?;
    let baselines = parallel_map_with(&mut replayers, tests, |replayer, test| {
        let (_, path) = replayer.run_mutant(&mutants.program, &test.input, "null", u32::MAX)?;
        Ok(Baseline { lines: lines_of(subject, replayer, &test.input)?, path })
    })?;
    let mut reaching = BTreeMap::<_, Vec<_>>::new();
    for (index, baseline) in baselines.iter().enumerate() {
        for line in &baseline.lines {
            reaching.entry(line).or_default().push(index);
        }
    }
    let of_import = lines_of_import(subject, &mut replayers[0])?;

    let all: Vec<_> = mutants.mutants.iter().zip(&mutants.statements).collect();
    let done = AtomicUsize::new(0);
    parallel_map_with(&mut replayers, &all, |replayer, &(mutant, statement)| {
        on_progress(done.fetch_add(1, Ordering::Relaxed), all.len());
        let request = json!({
            "file": mutant.unit,
            "range": [mutant.edit.range.start, mutant.edit.range.end],
            "text": mutant.edit.text,
            "imports_anew": imports_anew || of_import.contains(statement),
        });
        let mut result = MutantResult::default();
        for &index in reaching.get(statement).into_iter().flatten() {
            let (test, original) = (&tests[index], baselines[index].path);
            let limit = original.decisions.saturating_mul(SLOWDOWN).saturating_add(EXTRA_LINES);
            let (seen, path) =
                replayer.run_mutant(&mutants.program, &test.input, &request.to_string(), limit)?;
            result.is_reached = true;
            result.record(index, test, effect(&seen, test), path != original);
            if result.is_settled() {
                break;
            }
        }
        Ok(result)
    })
}

fn lines_of(
    subject: &Subject,
    replayer: &mut Replayer,
    input: &StoredInput,
) -> Result<BTreeSet<Place>> {
    replayer.run(&subject.judge.program_for_goals(), input, 0)?;
    let goals = subject.judge.take_goals(replayer.counts_folder())?;
    let place_of = |goal| match goal {
        Goal::Line(line) => Some(subject.judge.flow().place_of_line(line).clone()),
        _ => None,
    };
    Ok(goals.iter().filter_map(place_of).collect())
}

/// The lines that run as the modules are imported. What those have left behind must be made anew.
fn lines_of_import(subject: &Subject, replayer: &mut Replayer) -> Result<BTreeSet<Place>> {
    let Some(modules) = subject.build.spec().python.filter(|modules| !modules.is_script) else {
        return Ok(BTreeSet::new());
    };
    let imports = modules.names().into_iter().map(|name| (name.clone(), name)).collect();
    let only_imports = StoredTest { imports, code: Some(String::new()), ..StoredTest::default() };
    lines_of(
        subject,
        replayer,
        &StoredInput { python: Some(only_imports), ..StoredInput::default() },
    )
}
