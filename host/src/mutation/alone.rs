//! The slow way: a mutant is built as its user would build it, and each test runs in a fresh process.
//! A second build notes the path, and stops a loop before the first is given the test.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use super::runner::{Effect, most_decisions};
use super::{Verdict, most_output};
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::c::mutants::Plan;
use crate::model::run::{End, Limit, Path};
use crate::model::suite::Test;
use crate::sys::process::in_lanes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Everything,
    /// A worker has shown its path, and that it ends.
    Output,
}

pub fn judge(
    plan: &Plan,
    mutants: &[(usize, Need)],
    tests: &[Test],
    announce: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<Verdict>> {
    if mutants.is_empty() {
        return Ok(Vec::new());
    }
    let original =
        plan.alone(None, true)?.context("cannot build the program with notes of its path")?;
    let (mut replayers, done) = (Replayer::one_for_each_core()?, AtomicUsize::new(0));
    let paths = in_lanes(&mut replayers, tests, |replayer, test| {
        Ok(replayer.run_for_path(&original.path, &test.input, u32::MAX)?.1)
    })?;
    in_lanes(&mut replayers, mutants, |replayer, &mutant| {
        announce(done.fetch_add(1, Ordering::Relaxed), mutants.len());
        judge_one(plan, mutant, tests, &paths, replayer)
    })
}

fn judge_one(
    plan: &Plan,
    (mutant, need): (usize, Need),
    tests: &[Test],
    paths: &[Path],
    replayer: &mut Replayer,
) -> Result<Verdict> {
    let Some(plain) = plan.alone(Some(mutant), false)? else {
        return Ok(Verdict { does_not_compile: true, ..Verdict::default() });
    };
    let noting = if need == Need::Everything { plan.alone(Some(mutant), true)? } else { None };
    let mut verdict = Verdict::default();
    for (index, (test, &original)) in tests.iter().zip(paths).enumerate() {
        let noted = noting.as_ref().map(|noting| {
            replayer.run_for_path(&noting.path, &test.input, most_decisions(original))
        });
        let noted = noted.transpose()?;
        let effect = match &noted {
            Some((seen, _)) if matches!(seen.end, End::Over(_)) => effect(seen, test),
            _ if verdict.by_output.is_some() => Effect::None,
            _ => effect(&replayer.run(&plain.path, &test.input, 0)?, test),
        };
        verdict.note(
            index,
            test,
            effect,
            noted.is_some_and(|(seen, path)| path != original || !seen.end.can_be_a_test()),
        );
        if verdict.is_settled() || noting.is_none() && verdict.by_output.is_some() {
            break;
        }
    }
    Ok(verdict)
}

fn effect(seen: &Observation, test: &Test) -> Effect {
    match seen.end {
        _ if seen.meets(&test.expect) => Effect::None,
        End::Over(Limit::Steps | Limit::Waiting)
            if seen.stdout.len() as u64 <= most_output(test) =>
        {
            Effect::TimedOut
        }
        _ => Effect::Visible,
    }
}
