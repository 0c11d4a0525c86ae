//! `covhound check`: replay a suite on a plain build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tools::Tools;
use crate::exec::replay::{Observation, Replayer};
use crate::model::coverage::Coverage;
use crate::model::suite::{self, Suite, Test};
use crate::output::report::Context;
use crate::sys::error::bad_input;
use crate::sys::json::pretty;
use crate::sys::outdir::{OutDir, Purpose};
use crate::sys::process::in_lanes;
use crate::{minimize, mutation};

pub struct CheckOptions {
    pub folder: PathBuf,
    /// Sources to build in place of the suite's own.
    pub program: Vec<String>,
    pub tools: Tools,
    /// Make failing tests expect what they do now.
    pub update: bool,
    pub measures_coverage: bool,
}

pub struct Checked {
    /// In the suite's order, each with what it did if that was not expected.
    pub results: Vec<(Test, Option<Observation>)>,
    pub updated: usize,
    pub coverage: Option<Coverage>,
    pub notes: Vec<String>,
}

impl Checked {
    pub fn failures(&self) -> impl Iterator<Item = (&Test, &Observation)> {
        self.results.iter().filter_map(|(test, seen)| Some((test, seen.as_ref()?)))
    }
}

/// A folder's suite, with `program` for its sources unless that is empty, and the folder that its paths start from.
pub fn open_suite(folder: &Path, program: &[String]) -> Result<(Suite, PathBuf)> {
    let mut suite = Suite::load(&folder.join(suite::FILE_NAME))?;
    let spec = &mut suite.subject;
    // The report only says where to look for the sources, so a damaged one must not stop a check.
    let context = Context::load(folder).ok().flatten();
    let own_sources = if program.is_empty() { &spec.sources[..] } else { &[] };
    let base = Context::base_folder(context.as_ref(), folder, own_sources);
    if !program.is_empty() {
        let absolute =
            |file: &String| Ok(std::path::absolute(file)?.to_string_lossy().into_owned());
        let own_folders = spec
            .sources
            .iter()
            .filter_map(|source| base.join(source).parent()?.to_str().map(String::from));
        // A changed copy of a source may lie elsewhere, and still need the original's headers.
        spec.flags
            .extend(own_folders.flat_map(|folder| ["-iquote".into(), folder]).collect::<Vec<_>>());
        spec.sources = program.iter().map(absolute).collect::<Result<_>>()?;
    } else if spec.sources.is_empty() {
        return Err(bad_input!(
            "the suite does not name its sources. Name them with `check --program`"
        ));
    } else if let Some(missing) = spec.sources.iter().find(|source| !base.join(source).exists()) {
        return Err(bad_input!(
            "the suite's source {missing} was not found. Run this where `gen` ran, or name the source with `check --program`"
        ));
    }
    Ok((suite, base))
}

pub fn run(settings: CheckOptions) -> Result<Checked> {
    let (mut suite, base) = open_suite(&settings.folder, &settings.program)?;
    let code = settings.tools.prepare(&suite.subject, &base)?;
    let subject =
        (settings.update || settings.measures_coverage).then(|| code.subject(None)).transpose()?;
    let program = subject
        .as_ref()
        .map_or_else(|| code.plain_program(), |subject| Ok(subject.plain.clone()))?;
    let mut unexpected =
        in_lanes(&mut Replayer::one_for_each_core()?, &suite.tests, |replayer, test| {
            Ok(Some(replayer.run(&program, &test.input, 0)?)
                .filter(|seen| !seen.meets(&test.expect)))
        })?;

    let mut updated = 0;
    if let Some(subject) = subject.as_ref().filter(|_| settings.update) {
        let failing: Vec<_> =
            (0..unexpected.len()).filter(|&at| unexpected[at].is_some()).collect();
        let anew = minimize::expect_anew(
            subject,
            &failing.iter().map(|&at| &suite.tests[at]).collect::<Vec<_>>(),
        )?;
        for (at, expect) in
            failing.into_iter().zip(anew).filter_map(|(at, expect)| Some((at, expect?)))
        {
            (suite.tests[at].expect, unexpected[at], updated) = (expect, None, updated + 1);
        }
        if updated > 0 {
            let out = OutDir::claim(&settings.folder, Purpose::Suite)?;
            out.commit(vec![out.stage(suite::FILE_NAME, &pretty(&suite)?)?])?;
            out.remove_stale(mutation::report::FILE_NAME);
        }
    }
    let coverage = subject
        .as_ref()
        .filter(|_| settings.measures_coverage)
        .map(|subject| minimize::coverage_of(subject, &suite.tests));
    // A library's notes are about how it is built, and `gen` has given them.
    let notes = code
        .notes()
        .iter()
        .filter(|_| suite.subject.library.is_none() && suite.subject.python.is_none())
        .cloned()
        .collect();
    Ok(Checked {
        coverage: coverage.transpose()?,
        results: suite.tests.into_iter().zip(unexpected).collect(),
        updated,
        notes,
    })
}
