//! `covhound gen`: build, search, distill, and write the output folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::exchange::Imported;
use crate::executor::Executor;
use crate::outdir::OutDir;
use crate::policy::{self, Policy, PolicyKind, RewardWeights, Start};
use crate::report::{self, Context, Report};
use crate::search::{self, Outcome, Status};
use crate::subject::c::{Build, Subject};
use crate::suite::{self, Recipe, Suite};
use crate::toolchain::Toolchain;
use crate::{confine, distill, exchange, interrupt};

#[derive(Clone)]
pub struct Settings {
    pub recipe: Recipe,
    pub out: PathBuf,
    /// Suites to start from.
    pub from: Vec<PathBuf>,
    pub tools: Tools,
    pub search: search::Settings,
    pub policy: policy::Settings,
}

/// What to build, judge and run with.
#[derive(Clone)]
pub struct Tools {
    pub cc: Option<String>,
    pub gcov: Option<PathBuf>,
    pub jobs: usize,
}

impl Tools {
    /// The compiler, and its gcov.
    pub fn find(&self) -> Result<(Toolchain, PathBuf)> {
        let toolchain = Toolchain::find(self.cc.as_deref())?;
        let gcov = toolchain.find_gcov(self.gcov.as_deref())?;
        Ok((toolchain, gcov))
    }
}

/// How far a run has got.
pub enum Stage {
    Building,
    Searching(Status),
    Shrinking,
    Confirming { tests: usize },
}

pub fn run(settings: Settings, mut announce: impl FnMut(Stage)) -> Result<Report> {
    announce(Stage::Building);
    let (toolchain, gcov) = settings.tools.find()?;
    let imports =
        settings.from.iter().map(|path| exchange::import(path)).collect::<Result<Vec<_>>>()?;
    let out = OutDir::claim(&settings.out)?;
    let build = Build::prepare(&toolchain, &settings.recipe, Path::new("."))?;
    run_on(&build, &Subject::new(&build, gcov)?, &out, settings, &imports, announce)
}

/// All that follows the build, which several runs can share.
pub fn run_on(
    build: &Build,
    subject: &Subject,
    out: &OutDir,
    settings: Settings,
    imports: &[Imported],
    mut announce: impl FnMut(Stage),
) -> Result<Report> {
    let mut trace = out.stage(search::TRACE_FILE_NAME, b"")?;
    let mut executor = Executor::of(subject, settings.tools.jobs)?;

    let given = imports.iter().flat_map(|imported| &imported.tests);
    let given = given
        .map(|(_, test)| exchange::fit(test, subject.shape, &mut executor))
        .collect::<Result<_>>()?;
    let skipped = imports
        .iter()
        .flat_map(|imported| &imported.skipped)
        .map(|(name, why)| format!("skipped {name}: {why}"));

    // Until here an interrupt leaves earlier results alone. From here on it saves new ones.
    if interrupt::must_stop() {
        return Err(crate::error::Interrupted.into());
    }
    interrupt::tolerate_one();
    let mut policy = Policy::new(&settings.policy, settings.search.seed)?;
    let Outcome { corpus, sightings, limits, summary, .. } = search::search(
        subject,
        &mut executor,
        &mut policy,
        &settings.search,
        given,
        |episode, status| {
            announce(Stage::Searching(status));
            trace.write(&[serde_json::to_vec(episode)?, b"\n".to_vec()].concat())
        },
    )?;

    announce(Stage::Shrinking);
    executor.clear_filter()?;
    let (candidates, others) = distill::candidates(corpus);
    let chosen = distill::choose_and_shrink(subject, &mut executor, limits, &candidates)?;
    let findings = distill::findings(subject, &mut executor, limits, sightings)?;
    let forked_because = executor.reason_to_fork().map(String::from);
    let reserves: Vec<_> =
        candidates.into_iter().map(|candidate| candidate.input).chain(others).collect();
    drop(executor);
    confine::release_unused_memory();
    announce(Stage::Confirming { tests: chosen.len() });
    let distilled = distill::confirm_suite(subject, &chosen, &reserves)?;

    let repeat_with = repeat_with(&settings, summary.executions);
    let derived = build
        .sources
        .iter()
        .filter_map(|source| Some((source.name.clone(), source.derived_name.clone()?)));
    let suite = Suite {
        format: suite::FORMAT,
        subject: Recipe { derived: derived.collect(), ..settings.recipe },
        tests: distilled.tests,
    };
    let base = pathdiff::diff_paths(Path::new(".").canonicalize()?, out.path().canonicalize()?)
        .unwrap_or_default();
    let report = Report {
        format: report::FORMAT,
        coverage: distilled.coverage,
        tests: suite.tests.len(),
        seed: settings.search.seed,
        policy: settings.policy.kind.name(),
        repeat_with,
        search: summary,
        forked_because,
        confinement: confine::enforced(),
        notes: build.notes.iter().cloned().chain(skipped).chain(distilled.notes).collect(),
        context: Context {
            base: base.to_string_lossy().into_owned(),
            compiler: build.toolchain.words(),
            compiler_version: build.toolchain.version(),
            flags: subject.flags_by_hand.clone(),
            extra_files: subject.files_to_keep.iter().map(|(name, _)| name.clone()).collect(),
            findings,
        },
        uncovered: distilled.gaps,
    };

    let mut files = subject
        .files_to_keep
        .iter()
        .map(|(name, bytes)| out.stage(name, bytes))
        .collect::<Result<Vec<_>>>()?;
    files.extend([
        trace,
        out.stage(report::FILE_NAME, &pretty(&report)?)?,
        out.stage(suite::FILE_NAME, &pretty(&suite)?)?,
    ]);
    let earlier = Context::load(out.path()).ok().flatten().unwrap_or_default().extra_files;
    out.commit(files)?;
    earlier
        .iter()
        .filter(|name| !report.context.extra_files.contains(name))
        .for_each(|name| out.remove(name));
    Ok(report)
}

pub fn pretty(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    Ok([serde_json::to_vec_pretty(value)?, b"\n".to_vec()].concat())
}

fn repeat_with(Settings { search, policy, from, .. }: &Settings, executions: u64) -> String {
    let mut options = vec![format!("--seed {} --execs {executions}", search.seed)];
    options.extend(
        (policy.kind != PolicyKind::Ppo).then(|| format!("--policy {}", policy.kind.name())),
    );
    options.extend(search.episodes.map(|episodes| format!("--episodes {episodes}")));
    if policy.reward_weights != RewardWeights::default() {
        let weights = policy.reward_weights.0.map(|weight| weight.to_string());
        options.push(format!("--reward-weights={}", weights.join(",")));
    }
    let with_path = |option: &str, path: &Path| {
        Some(format!("{option}={}", shlex::try_quote(&path.to_string_lossy()).ok()?))
    };
    options.extend(match &policy.start {
        Start::Shipped => None,
        Start::Untrained => Some("--untrained".into()),
        Start::File(path, _) => with_path("--weights", path),
    });
    options.extend(from.iter().filter_map(|path| with_path("--from", path)));
    options.join(" ")
}
