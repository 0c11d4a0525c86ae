//! Chooses among the confirmed tests, replays them once more, and has their coverage measured.

use anyhow::Result;

use super::confirm::Confirmed;
use super::cover::Selection;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::coverage::{Coverage, Line};
use crate::sys::process::OnOneCore;

pub struct FinalSuite {
    pub tests: Vec<Confirmed>,
    pub coverage: Coverage,
    /// The branches that the tests took which are not white-box.
    pub branches_public: usize,
    pub lines: Vec<Line>,
}

/// A test can vary in this last replay although it passed all earlier ones. It then loses its
/// expected output or its place, and the choice is made again.
pub fn choose_and_replay(
    subject: &Subject,
    mut pool: Vec<Confirmed>,
    selection: Selection,
) -> Result<FinalSuite> {
    let program = subject.judge.program_to_measure();
    loop {
        let choices: Vec<_> = pool.iter().map(Confirmed::choice).collect();
        let mut chosen = selection.choose(&choices);
        chosen.extend(selection.reserves(&choices, &chosen, usize::MAX));

        // The subject takes turns with the thread that supervises its system calls.
        let on_one_core = OnOneCore::enter();
        let mut replayer = Replayer::new()?;
        let mut to_weaken = Vec::new();
        let mut to_remove = Vec::new();
        // Counts add up, so the public tests run first and are measured before the others join them.
        let mut in_order = chosen.clone();
        in_order.sort_by_key(|&index| pool[index].is_white_box);
        let mut public_coverage = None;
        for index in in_order {
            let test = &pool[index];
            if test.is_white_box && public_coverage.is_none() {
                public_coverage = Some(subject.judge.measure(replayer.counts_folder())?.0);
            }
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
        drop(on_one_core);

        if to_weaken.is_empty() && to_remove.is_empty() {
            let (coverage, lines) = subject.judge.measure(replayer.counts_folder())?;
            let tests = chosen.into_iter().map(|index| pool[index].clone()).collect();
            let branches_public = public_coverage.unwrap_or(coverage).branches_taken;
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
