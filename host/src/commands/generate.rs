//! `covhound gen`: build, search, distill, and write the output folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::method::{self, Searched, Supplies};
use super::repeat::repeat_with;
use super::tools::Tools;
use crate::exec::Executor;
use crate::exec::fit::fit_input;
use crate::frontend::c::Build;
use crate::frontend::{Code, Subject};
use crate::minimize::{self, Aim, Distilled, KillJudge, Sanitizer};
use crate::model::coverage::Line;
use crate::model::language::Language;
use crate::model::method::{Method, Objective};
use crate::model::suite::{self, BuildSpec, Suite};
use crate::mutation;
use crate::output::details::{self, Details};
use crate::output::html;
use crate::output::import::{self, Imported};
use crate::output::report::{self, Context, Report};
use crate::research::sampler::Range;
use crate::search::policy::{self, PolicyKind};
use crate::search::{self, Outcome, Status, Stop};
use crate::services::device::{self, Board, Timer};
use crate::services::llm;
use crate::sys::outdir::{OutDir, Purpose};
use crate::sys::{confine, interrupt, json};

pub const DEFAULT_BATCH: usize = 10;

#[derive(Clone)]
pub struct GenOptions {
    pub spec: BuildSpec,
    /// Even of sources that have a `main`.
    pub tests_functions: bool,
    /// What reading the project showed.
    pub notes: Vec<String>,
    pub out: PathBuf,
    /// Suites to start from.
    pub from: Vec<PathBuf>,
    pub tools: Tools,
    /// With only the limits that the user gave.
    pub search: search::SearchLimits,
    pub policy: policy::PolicyConfig,
    pub method: Method,
    pub goal: Objective,
    pub max_tests: Option<usize>,
    /// The domain of a method that samples.
    pub ranges: Vec<Range>,
    pub model: Option<llm::ModelConfig>,
    /// How many tests a prompt asks for.
    pub batch: usize,
    pub device: Option<device::DeviceConfig>,
}

/// How far a run has got.
pub enum Stage {
    Connecting,
    Building,
    Reducing,
    Rewriting { function: String },
    Searching(Status),
    Shrinking,
    Confirming { tests: usize },
    Mutating,
    MutatingAlone { done: usize, all: usize },
}

/// Results that were saved, and the failure that cut them short, if one did.
pub struct Saved<T> {
    pub results: T,
    pub failure: Option<anyhow::Error>,
}

impl<T> Saved<T> {
    pub fn noting(self, failure: &mut Option<anyhow::Error>) -> T {
        *failure = self.failure;
        self.results
    }
}

pub fn run(mut settings: GenOptions, mut announce: impl FnMut(Stage)) -> Result<Saved<Report>> {
    let connect = |device| {
        announce(Stage::Connecting);
        Board::connect(device, Timer::RealTime)
    };
    let board = settings.device.as_ref().map(connect).transpose()?;
    announce(Stage::Building);
    let is_compiled = settings.spec.language() != Language::Python;
    let toolchain = is_compiled.then(|| settings.tools.find()).transpose()?;
    let imports =
        settings.from.iter().map(|path| import::import(path)).collect::<Result<Vec<_>>>()?;
    let out = OutDir::claim(&settings.out, Purpose::Suite)?;
    // The settings for a library serve only if the user asks for one, or there is no program.
    if let Some((toolchain, _)) = toolchain.filter(|_| !settings.tests_functions)
        && Build::has_main(&toolchain, &settings.spec, Path::new("."))?
    {
        settings.spec.library = None;
    }
    let code = settings.tools.prepare(&settings.spec, Path::new("."))?;
    run_on(
        &code,
        &code.subject(settings.tools.gcov.as_deref())?,
        &out,
        settings,
        &imports,
        board,
        announce,
    )
}

/// All that follows the build, which several runs can share.
pub fn run_on(
    code: &Code,
    subject: &Subject,
    out: &OutDir,
    settings: GenOptions,
    imports: &[Imported],
    board: Option<Board>,
    mut announce: impl FnMut(Stage),
) -> Result<Saved<Report>> {
    let mut trace = out.stage(search::TRACE_FILE_NAME, b"")?;
    let mut executor = Executor::of(subject, settings.tools.jobs)?;

    let given = imports.iter().flat_map(|imported| &imported.tests);
    let given = given
        .map(|(_, test)| fit_input(test, subject.channels, &mut executor))
        .collect::<Result<_>>()?;
    let skipped = imports
        .iter()
        .flat_map(|imported| &imported.skipped)
        .map(|(name, why)| format!("skipped {name}: {why}"));

    // Until here an interrupt leaves earlier results alone. From here on it saves new ones.
    if interrupt::must_stop() {
        return Err(crate::sys::error::Interrupted.into());
    }
    interrupt::tolerate_one();
    let searched = method::search(
        code,
        subject,
        &mut executor,
        &settings,
        Supplies { given, board },
        &mut announce,
        |episode| trace.write(&[serde_json::to_vec(episode)?, b"\n".to_vec()].concat()),
    )?;
    let Searched {
        outcome,
        hunter,
        learner,
        device,
        model,
        reduction,
        proposed,
        files: more_files,
        recording,
        notes,
    } = searched;
    let Outcome { corpus, mut failing_inputs, limits, summary, failure, .. } = outcome;
    let has_nothing = summary.executions == 0 && out.path().join(suite::FILE_NAME).exists();
    let replayed = settings.model.as_ref().and_then(|model| model.replayed());
    let is_replay_cut = replayed
        .is_some_and(|recording| summary.stopped_by == Stop::ModelFailure || out.holds(recording));
    match failure {
        // The run to repeat may be the one in this folder, and it must not give way to a part of itself.
        Some(error) if has_nothing || is_replay_cut => return Err(error),
        _ if has_nothing && interrupt::received() => {
            return Err(crate::sys::error::Interrupted.into());
        }
        _ => {}
    }

    announce(Stage::Shrinking);
    executor.clear_filter()?;
    let forked_because = executor.reason_to_fork().map(String::from);
    let (mut candidates, others) = minimize::candidates(subject, corpus);
    let judge = |hunter| KillJudge::new(hunter, subject, &mut executor, limits, &mut candidates);
    let mut aim = Aim {
        kills: hunter.map(judge).transpose()?,
        max_tests: settings.max_tests,
        sanitizer: Sanitizer::new(subject, code.as_c())?,
        tests_functions: subject.tests_functions,
    };
    let (chosen, unminimised) = match settings.method.keeps_every_input() {
        true => (Vec::new(), Some(executor.with_types(&proposed)?)),
        false => (
            minimize::choose_and_shrink(subject, &mut executor, limits, &candidates, &mut aim)?,
            None,
        ),
    };
    let refused = failing_inputs.take_refused();
    let mut findings = minimize::findings(subject, &mut executor, limits, failing_inputs)?;
    let reserves: Vec<_> =
        candidates.into_iter().map(|candidate| candidate.input).chain(others).collect();
    drop(executor);
    confine::release_unused_memory();
    announce(Stage::Confirming { tests: unminimised.as_ref().map_or(chosen.len(), Vec::len) });
    let Distilled { tests, coverage, lines, goals, kills, notes: mut test_notes } =
        match unminimised {
            Some(all) => minimize::confirm_all(subject, &all, &aim)?,
            None => minimize::confirm_suite(subject, &chosen, &reserves, &aim)?,
        };

    aim.sanitizer.findings(&mut findings)?;
    minimize::add_calls(subject, &mut findings)?;
    test_notes.extend(minimize::refusal_notes(subject, &refused, &lines)?);
    test_notes.extend(aim.sanitizer.note());

    let repeat_with = repeat_with(&settings, out.path(), summary.executions);
    let suite = Suite { format: suite::FORMAT, subject: code.as_built(settings.spec), tests };
    let base = pathdiff::diff_paths(Path::new(".").canonicalize()?, out.path().canonicalize()?)
        .unwrap_or_default();
    let extra_files = [code.as_c().map_or(Vec::new(), Build::files_to_keep), more_files].concat();
    let (compiler, compiler_version) = code.tool();
    let report = Report {
        format: report::FORMAT,
        coverage,
        tests: suite.tests.len(),
        hunt: kills.map(|[mutants, killed_by_output]| report::Hunt { mutants, killed_by_output }),
        seed: settings.search.seed,
        method: settings.method.name(),
        policy: settings.method.has_policy().then(|| settings.policy.kind.name()),
        repeat_with,
        search: summary,
        forked_because,
        device,
        model,
        reduction,
        confinement: confine::enforced(),
        notes: settings
            .notes
            .into_iter()
            .chain(code.notes().iter().cloned())
            .chain(skipped)
            .chain(notes)
            .chain(test_notes)
            .collect(),
        context: Context {
            base: base.to_string_lossy().into_owned(),
            compiler,
            compiler_version,
            flags: code.as_c().map_or(Vec::new(), Build::flags_by_hand),
            extra_files: extra_files.iter().map(|(name, _)| name.clone()).collect(),
            findings,
        },
        uncovered: lines.iter().filter_map(Line::gap).collect(),
        learner,
    };

    let documents = code.documents()?;
    let details = Details::new(code, subject, documents.clone(), &suite.tests, &goals, lines)?;
    let mut files = extra_files
        .iter()
        .map(|(name, bytes)| out.stage(name, bytes))
        .collect::<Result<Vec<_>>>()?;
    files.extend(recording.map(|bytes| out.stage(llm::RECORDING_FILE_NAME, &bytes)).transpose()?);
    files.extend([
        trace,
        out.stage(details::FILE_NAME, &serde_json::to_vec(&details)?)?,
        out.stage(report::FILE_NAME, &json::pretty(&report)?)?,
        out.stage(suite::FILE_NAME, &json::pretty(&suite)?)?,
    ]);
    let earlier = Context::load(out.path()).ok().flatten().unwrap_or_default().extra_files;
    out.commit(files)?;
    [mutation::report::FILE_NAME, html::FILE_NAME]
        .into_iter()
        .for_each(|name| out.remove_stale(name));
    earlier
        .iter()
        .filter(|name| !report.context.extra_files.contains(name))
        .for_each(|name| out.remove(name));
    out.commit(vec![out.stage(html::FILE_NAME, html::page(out.path(), &documents)?.as_bytes())?])?;
    Ok(Saved { results: report, failure })
}

/// The policy that a method has unless the user names one.
pub fn default_policy(method: Method) -> PolicyKind {
    if method == Method::PpoLlm { PolicyKind::Paper } else { PolicyKind::Ppo }
}
