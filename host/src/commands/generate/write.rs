//! Fills the output folder of `gen`.

use std::path::Path;

use anyhow::Result;

use super::focus::Limitation;
use super::keep::Kept;
use super::options::GenOptions;
use super::search::SearchLog;
use super::snapshot;
use crate::commands::proving::{Measured, Proving};
use crate::frontend::Subject;
use crate::frontend::focus::Focus;
use crate::frontend::source_index::SourceIndex;
use crate::minimize::{Minimized, goals_of_each};
use crate::model::account::{ConditionTally, Tally};
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::document::Document;
use crate::model::finding;
use crate::model::suite::{self, Suite};
use crate::mutation;
use crate::output::details::{self, Details};
use crate::output::export::forms;
use crate::output::html;
use crate::output::report::{self, Report, ReportedCoverage, RunContext};
use crate::search::Stop;
use crate::services::llm::RECORDING_FILE_NAME;
use crate::sys::error::Interrupted;
use crate::sys::outdir::{OutDir, Staged};
use crate::sys::{confine, interrupt, json};

/// A search that was cut short still has its results saved. This fails instead if they would only
/// replace better ones. Otherwise it returns the failure to report once they are saved.
pub fn keep_earlier_results_if_better(
    out: &OutDir,
    options: &GenOptions,
    log: &mut SearchLog,
) -> Result<Option<anyhow::Error>> {
    let would_only_erase =
        log.summary.executions == 0 && out.path().join(suite::FILE_NAME).exists();
    // The recording may be the one in this folder, and must not give way to a part of itself.
    let replayed = options.model.as_ref().and_then(|model| model.replayed());
    let is_partial_replay = replayed.is_some_and(|recording| {
        log.summary.stopped_by == Stop::ModelFailure || out.holds(recording)
    });
    match log.failure.take() {
        Some(error) if would_only_erase || is_partial_replay => Err(error),
        None if would_only_erase && interrupt::received() => Err(Interrupted.into()),
        failure => Ok(failure),
    }
}

/// All that a run has made.
pub struct Results<'a> {
    pub log: SearchLog,
    pub trace: Staged,
    pub minimized: Minimized,
    pub kept: Option<Kept>,
    pub limitation: Limitation,
    pub proving: Proving<'a>,
}

pub fn write_results(
    out: &OutDir,
    (subject, index): (&Subject, &SourceIndex),
    options: &GenOptions,
    Results { log, trace, minimized, mut kept, limitation, proving }: Results,
) -> Result<Report> {
    let Minimized {
        mut tests,
        mut goals,
        coverage,
        lines,
        kills,
        mut findings,
        untested,
        mut library,
        notes,
    } = minimized;
    let manual_build = subject.build.manual_build();
    let mut extra_files = manual_build.files;
    if let Some(kept) = &mut kept {
        tests = kept.join(tests);
        extra_files.append(&mut kept.copies);
    }
    // The goals so far are only those that new tests were wanted for.
    if subject.focus.is_some() {
        goals = goals_of_each(subject, &tests)?;
    }
    if let Some(library) = &mut library {
        library.white_box_tests = tests.iter().filter(|test| test.white_box).count();
    }
    forms::settle_new(&*subject.build, &mut tests, index);
    for finding in &mut findings {
        finding.function =
            finding.place.as_ref().and_then(|place| function_at(place, &lines, index));
    }
    let unused_acceptances = finding::accept(&mut findings, &options.accepted);

    let measured = Measured::new(subject, tests.iter().collect(), &goals, &lines)?;
    let combined = limitation.combined_lines(&lines);
    let accounts = proving.account(&measured, combined.as_ref().unwrap_or(&lines));

    let mut staged = vec![trace];
    let mut model_report = None;
    let mut savings = None;
    if let Some(model) = log.model {
        extra_files.extend(model.files);
        staged.push(out.stage(RECORDING_FILE_NAME, &model.recording)?);
        model_report = Some(model.report);
        savings = model.savings;
    }

    let report = Report {
        format: report::FORMAT,
        coverage: ReportedCoverage {
            total: coverage,
            branches_public: library.as_ref().map(|library| library.branches_public),
            untaken: Tally::of(&accounts.untaken),
            mcdc: accounts.decisions.as_deref().map(ConditionTally::of),
        },
        combined_coverage: combined.as_deref().map(Coverage::of),
        tests: tests.len(),
        new_code: limitation.functions,
        hunt: kills,
        seed: options.seed,
        method: options.method.name(),
        policy: options.method.has_policy().then(|| options.policy.kind.name()),
        repeat_with: options.repeat_with(out.path(), &log.summary, kept.is_some()),
        kept: kept.map(|kept| kept.report),
        search: log.summary,
        forked_because: log.forked_because,
        device: log.device,
        model: model_report,
        reduction: savings,
        confinement: confine::enforced(),
        notes: [
            &options.notes,
            subject.build.notes(),
            &limitation.notes,
            &log.notes,
            &notes,
            &accounts.notes,
            &unused_acceptances,
        ]
        .concat(),
        untested,
        library,
        context: RunContext {
            base: way_back_from(out)?,
            compiler: manual_build.command,
            compiler_version: manual_build.version,
            flags: manual_build.flags,
            extra_files: extra_files.iter().map(|(name, _)| name.clone()).collect(),
            findings,
        },
        uncovered: lines.iter().filter_map(Line::gap).collect(),
        untaken_branches: accounts.untaken,
        stale_excuses: accounts.stale_excuses,
        proofs: accounts.proofs,
        decisions: accounts.decisions,
        learner: log.learner,
    };
    let made_from = snapshot::take(&*subject.build, index, &lines)?;
    let details = Details::new(subject, index, &tests, &goals, lines)?;
    let mut spec = subject.build.spec();
    if let (Some(library), Some(Focus { counted: Some(counted), .. })) =
        (&mut spec.library, &subject.focus)
    {
        library.counted = Some(counted.clone());
    }
    let suite = Suite::new(spec, tests, made_from);

    // The files take their places in this order, so a new suite never lies beside an old report.
    for (name, bytes) in &extra_files {
        staged.push(out.stage(name, bytes)?);
    }
    staged.push(out.stage(details::FILE_NAME, &serde_json::to_vec(&details)?)?);
    staged.push(out.stage(report::FILE_NAME, &json::pretty(&report)?)?);
    staged.push(out.stage(suite::FILE_NAME, &json::pretty(&suite)?)?);
    replace_earlier_run(out, staged, &report.context.extra_files, &index.documents)?;
    Ok(report)
}

fn function_at(place: &Place, lines: &[Line], index: &SourceIndex) -> Option<String> {
    let reported =
        lines.iter().find(|line| line.place == *place).map(|line| line.function.as_str());
    let name = reported.or_else(|| index.function_at(index.locate(place)?))?;
    (!name.is_empty()).then(|| name.into())
}

/// The path from the output folder to the current one, which the suite's paths are relative to.
fn way_back_from(out: &OutDir) -> Result<String> {
    let path = pathdiff::diff_paths(Path::new(".").canonicalize()?, out.path().canonicalize()?);
    Ok(path.unwrap_or_default().to_string_lossy().into_owned())
}

/// Puts the new files in place, and removes those of an earlier run that no longer hold.
fn replace_earlier_run(
    out: &OutDir,
    staged: Vec<Staged>,
    extra_files: &[String],
    documents: &[Document],
) -> Result<()> {
    let earlier = RunContext::load(out.path()).ok().flatten().unwrap_or_default();
    out.commit(staged)?;
    out.remove_stale(mutation::report::FILE_NAME);
    out.remove_stale(html::FILE_NAME);
    for name in earlier.extra_files.iter().filter(|name| !extra_files.contains(name)) {
        out.remove(name);
    }
    // The page is made from the other files, so it comes last.
    let page = html::page(out.path(), documents)?;
    out.commit(vec![out.stage(html::FILE_NAME, page.as_bytes())?])
}
