//! Chooses among the confirmed tests, replays them once more, and has their coverage measured.

use anyhow::Result;

use super::confirm::Confirmed;
use super::cover::Selection;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::coverage::{Coverage, Line};
use crate::model::suite::Test;
use crate::sys::process::OnOneCore;

pub struct FinalSuite {
    pub tests: Vec<Confirmed>,
    pub coverage: Coverage,
    /// The branches that the tests took which are not white-box.
    pub branches_public: usize,
    pub lines: Vec<Line>,
}

/// A test can vary in this last replay although it passed all earlier ones. It then loses its
/// expected output or its place, and the choice is made again. The coverage includes that of the
/// `kept` tests of an earlier suite.
pub fn choose_and_replay(
    subject: &Subject,
    mut pool: Vec<Confirmed>,
    selection: Selection,
    kept: &[Test],
) -> Result<FinalSuite> {
    let program = subject.judge.program_to_measure();
    loop {
        let choices: Vec<_> = pool.iter().map(Confirmed::choice).collect();
        let mut chosen = selection.choose(&choices);
        chosen.extend(selection.reserves(&choices, &chosen, usize::MAX));

        // The subject takes turns with the thread that supervises its system calls.
        let on_one_core = OnOneCore::enter();
        let mut replayer = Replayer::new(&*subject.build)?;
        let mut to_weaken = Vec::new();
        let mut to_remove = Vec::new();
        // Counts add up, so the public tests run first and are measured before the others join them.
        let mut measured = Vec::new();
        for is_white_box in [false, true] {
            let old: Vec<_> = kept.iter().filter(|test| test.white_box == is_white_box).collect();
            let new: Vec<_> =
                chosen.iter().filter(|&&index| pool[index].is_white_box == is_white_box).collect();
            if is_white_box && old.is_empty() && new.is_empty() {
                break;
            }
            for test in old {
                replayer.run(&program, &test.input, 0)?;
            }
            for &index in new {
                let test = &pool[index];
                let seen = replayer.run(&program, &test.input, 0)?;
                if seen.meets(&test.expect) {
                    continue;
                }
                // The output of a library's test holds its calls, so such a test cannot do without it.
                if seen.ends_as(&test.expect) && !subject.tests_functions {
                    to_weaken.push(index);
                } else {
                    to_remove.push(index);
                }
            }
            measured.push(subject.measure(replayer.counts_folder())?);
        }
        drop(on_one_core);

        if to_weaken.is_empty() && to_remove.is_empty() {
            let branches_public = measured[0].0.branches_taken;
            let (coverage, lines) = measured.pop().unwrap_or_default();
            let tests = chosen.into_iter().map(|index| pool[index].clone()).collect();
            return Ok(FinalSuite { tests, coverage, branches_public, lines });
        }
        for index in to_weaken {
            pool[index].expect.stdout = None;
            pool[index].expect.files.clear();
        }
        to_remove.sort_unstable();
        for index in to_remove.into_iter().rev() {
            pool.remove(index);
        }
    }
}
