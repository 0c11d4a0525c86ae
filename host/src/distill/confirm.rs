//! Observing expectations in fresh processes, and the final replay that gcov judges.

use anyhow::Result;

use crate::executor::fresh::Replayer;
use crate::process::in_lanes;
use crate::subject::c::Subject;
use crate::subject::flow::Goals;
use crate::subject::{Coverage, Gap};
use crate::suite::{Expectation, StoredInput};
use crate::text::Text;

#[derive(Clone)]
pub struct Confirmed {
    pub input: StoredInput,
    pub expect: Expectation,
    /// Of the judge's build, and reached by every one of its runs.
    pub goals: Goals,
    pub path_varies: bool,
}

/// `None` for an input that does not end the same way every time, or not as a test may.
pub fn confirm(subject: &Subject, inputs: &[StoredInput]) -> Result<Vec<Option<Confirmed>>> {
    let judged = subject.judge.program();
    in_lanes(&mut Replayer::one_for_each_core()?, inputs, |replayer, input| {
        let mut covered = |disturbance| -> Result<_> {
            let seen = replayer.run(&judged, input, disturbance)?;
            Ok((seen, subject.judge.take_goals(replayer.counts_folder())?))
        };
        let (first, mut goals) = covered(0)?;
        let Some(exit) = first.exit() else { return Ok(None) };
        let (second, disturbed_goals) = covered(0x5b)?;
        let others = [
            second,
            replayer.run(&subject.plain, input, 0)?,
            replayer.run(&subject.plain, input, 0xc6)?,
        ];

        let is_steady = others.iter().all(|other| other.stdout == first.stdout);
        let expect = Expectation { exit, stdout: is_steady.then_some(Text(first.stdout)) };
        let path_varies = goals != disturbed_goals;
        goals.intersect_with(&disturbed_goals);
        let confirmed = Confirmed { input: input.clone(), expect, goals, path_varies };
        Ok(others.iter().all(|other| other.exit() == Some(exit)).then_some(confirmed))
    })
}

pub enum Verdict {
    Passed(Coverage, Vec<Gap>),
    /// These tests varied after all: by their index, and whether it was only their output.
    Varied(Vec<(usize, bool)>),
}

/// Replays the whole suite once more, and lets gcov count what it reached.
pub fn replay(subject: &Subject, tests: &[&Confirmed]) -> Result<Verdict> {
    let (mut replayer, program, mut varied) =
        (Replayer::new()?, subject.judge.program(), Vec::new());
    for (index, test) in tests.iter().enumerate() {
        let seen = replayer.run(&program, &test.input, 0)?;
        if !seen.meets(&test.expect) {
            varied.push((index, seen.exit() == Some(test.expect.exit)));
        }
    }
    if !varied.is_empty() {
        return Ok(Verdict::Varied(varied));
    }
    let (coverage, gaps) = subject.judge.verdict(replayer.counts_folder())?;
    Ok(Verdict::Passed(coverage, gaps))
}
