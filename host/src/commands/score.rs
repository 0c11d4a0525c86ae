//! `covhound score`: measures any tool's suite with the judge that measures covhound's own.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::exec::Executor;
use crate::exec::fit::{ImportedTest, fit_input};
use crate::exec::replay::Replayer;
use crate::frontend::{self, Tools};
use crate::model::coverage::Coverage;
use crate::model::finding::FindingKind;
use crate::model::suite::BuildSpec;
use crate::output::import::{Imported, import};

pub struct ScoreOptions {
    pub spec: BuildSpec,
    pub suite: PathBuf,
    pub tools: Tools,
}

pub struct Score {
    pub coverage: Coverage,
    pub counted: usize,
    /// The name of each test that was unreadable or ended badly, and the reason.
    pub skipped: Vec<(String, String)>,
    pub notes: Vec<String>,
}

pub fn run(options: ScoreOptions) -> Result<Score> {
    let Imported { tests, mut skipped } = import(&options.suite)?;
    let subject = frontend::find_compiler(&options.tools)?.build(&options.spec, Path::new("."))?;
    let mut executor = Executor::of(&subject, 1)?;

    let mut replayer = Replayer::new()?;
    let mut counted = 0;
    for (name, test) in tests {
        if test.calls_functions() {
            skipped.push((
                name,
                "it calls a C library. `covhound check --fail-under 0` measures such tests".into(),
            ));
            continue;
        }
        let input = match test {
            ImportedTest::Typed(input) => *input,
            raw => fit_input(&raw, subject.channels, &mut executor)?.stored(),
        };
        if let Some(flaw) = input.flaw() {
            skipped.push((name, flaw));
            continue;
        }
        // A run that ends badly writes no counts, so it adds nothing to the coverage.
        let seen = replayer.run(&subject.judge.program_to_measure(), &input, 0)?;
        if seen.end.can_be_a_test() {
            counted += 1;
        } else {
            let (_, end) = FindingKind::describe(seen.end);
            skipped.push((name, format!("the program {}", seen.describe_refusal().unwrap_or(end))));
        }
    }
    let (coverage, _) = subject.judge.measure(replayer.counts_folder())?;
    Ok(Score { coverage, counted, skipped, notes: subject.build.notes().to_vec() })
}
