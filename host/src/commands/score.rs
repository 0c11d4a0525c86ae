//! `covhound score`: any tool's suite, measured by the same judge.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tools::Tools;
use crate::exec::Executor;
use crate::exec::fit::{ImportedTest, fit_input};
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::c::Build;
use crate::model::coverage::Coverage;
use crate::model::finding::FindingKind;
use crate::model::suite::BuildSpec;
use crate::output::import;

pub struct ScoreOptions {
    pub spec: BuildSpec,
    pub suite: PathBuf,
    pub tools: Tools,
}

pub struct Score {
    pub coverage: Coverage,
    pub counted: usize,
    /// The name of each test that added nothing because it was unreadable or ended badly, and why.
    pub skipped: Vec<(String, String)>,
    pub notes: Vec<String>,
}

pub fn run(settings: ScoreOptions) -> Result<Score> {
    let import::Imported { tests, mut skipped } = import::import(&settings.suite)?;
    let (toolchain, gcov) = settings.tools.find()?;
    let build = Build::prepare(&toolchain, &settings.spec, Path::new("."))?;
    let subject = Subject::of_c(&build, gcov)?;
    let mut executor = Executor::of(&subject, settings.tools.jobs)?;

    let (mut replayer, mut counted) = (Replayer::new()?, 0);
    for (name, test) in tests {
        let input = match test {
            ImportedTest::Typed(input) => input,
            raw => fit_input(&raw, subject.channels, &mut executor)?.stored(),
        };
        if let Some(flaw) = input.flaw() {
            skipped.push((name, flaw));
            continue;
        }
        // A run that ends badly writes no counts.
        let seen = replayer.run(&subject.judge.program_for_verdict(), &input, 0)?;
        if seen.end.can_be_a_test() {
            counted += 1;
        } else {
            let deed = seen.deed().unwrap_or_else(|| FindingKind::describe(seen.end).1);
            skipped.push((name, format!("the program {deed}")));
        }
    }
    let (coverage, _) = subject.judge.verdict(replayer.counts_folder())?;
    Ok(Score { coverage, counted, skipped, notes: build.notes.clone() })
}
