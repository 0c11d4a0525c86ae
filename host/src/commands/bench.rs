//! `covhound bench`: `gen` for every program, bound, method, policy and seed, and the results side by side.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::generate::{self, Saved, Stage};
use super::method;
use crate::exec::Executor;
use crate::frontend::c::Build;
use crate::frontend::c::toolchain::Toolchain;
use crate::frontend::{Code, Subject};
use crate::model::method::Method;
use crate::model::suite::{self, BuildSpec, Suite};
use crate::research::bench::table::{self, Grid};
use crate::research::bench::{Case, MEASUREMENT_FILE_NAME, Measurement, kills, plot};
use crate::research::sampler::Range;
use crate::search::policy::PolicyKind;
use crate::sys::error::{Interrupted, bad_input};
use crate::sys::outdir::{OutDir, Purpose};
use crate::sys::{interrupt, json};
use crate::{minimize, mutation, search};

pub struct BenchOptions {
    /// Files, and folders of files. Each file is a whole program.
    pub programs: Vec<String>,
    pub bounds: Vec<Option<u64>>,
    pub entrants: Vec<Entrant>,
    pub seeds: Vec<u64>,
    /// Make no suites, and take the coverage that the workers saw.
    pub search_only: bool,
    pub mutation: Option<mutation::AnalysisOptions>,
    pub domains: Vec<Domain>,
    /// What all runs have in common, and the folder of the whole study.
    pub common: generate::GenOptions,
}

/// The ranges that a method samples from, for one program or for all.
#[derive(Clone)]
pub struct Domain {
    /// The end of its path.
    pub program: Option<String>,
    pub ranges: Vec<Range>,
}

impl Domain {
    pub fn is_for(&self, program: &str) -> bool {
        self.program.as_ref().is_none_or(|name| Path::new(program).ends_with(name))
    }

    /// A program's own comes before the one for all.
    pub fn for_program(domains: &[Self], program: &str) -> Vec<Range> {
        let fitting = domains.iter().filter(|domain| domain.is_for(program));
        fitting
            .max_by_key(|domain| domain.program.is_some())
            .map_or(Vec::new(), |domain| domain.ranges.clone())
    }
}

/// A method with a policy.
pub struct Entrant {
    pub method: Method,
    pub policy: PolicyKind,
    /// As short as tells it from the others.
    pub name: String,
}

impl Entrant {
    /// Each method with each of the policies, or with its own if there are none.
    pub fn all(methods: &[Method], policies: &[PolicyKind]) -> Vec<Self> {
        let mut entrants: Vec<Self> = Vec::new();
        for &method in methods {
            let own = [generate::default_policy(method)];
            let is_named = method.has_policy() && !policies.is_empty();
            for &policy in if is_named { policies } else { &own } {
                let name = match methods {
                    [Method::Search] => policy.name().into(),
                    _ if is_named => format!("{}:{}", method.name(), policy.name()),
                    _ => method.name().into(),
                };
                if entrants.iter().all(|known| known.name != name) {
                    entrants.push(Self { method, policy, name });
                }
            }
        }
        entrants
    }
}

impl BenchOptions {
    /// The name of the entrant that the others are measured against.
    pub fn baseline(&self) -> &str {
        let uniform = self.entrants.iter().find(|entrant| entrant.policy == PolicyKind::Uniform);
        uniform.or(self.entrants.first()).map_or("", |entrant| &entrant.name)
    }

    fn compares_with_the_paper(&self) -> bool {
        self.entrants.iter().any(|entrant| entrant.method.keeps_every_input())
    }

    /// The summary first.
    pub fn grids(&self, cases: &[Case]) -> Vec<Grid> {
        let of_paper = self
            .entrants
            .iter()
            .any(|entrant| entrant.method.needs_model())
            .then(|| Grid::of_paper(cases));
        let of_kills =
            self.mutation.iter().flat_map(|_| [kills::summary(cases), kills::by_program(cases)]);
        of_kills
            .chain(of_paper)
            .chain([Grid::of_policies, Grid::of_cases].map(|grid| grid(cases, self.baseline())))
            .collect()
    }
}

/// The cases that were finished, which is all of them unless there was an interrupt or the model failed.
pub fn run(
    settings: &BenchOptions,
    mut announce: impl FnMut(&str, Stage),
) -> Result<Saved<Vec<Case>>> {
    let programs = list_programs(&settings.programs)?;
    let (toolchain, gcov) = settings.common.tools.find()?;
    let out = OutDir::claim(&settings.common.out, Purpose::Bench)?;
    // Marks the folder as ours, so that a study that is killed can resume.
    out.commit(Vec::new())?;

    let (mut cases, mut failure) = (Vec::new(), None);
    for (program, &bound) in programs
        .iter()
        .flat_map(|program| settings.bounds.iter().map(move |bound| (program, bound)))
    {
        let spec =
            BuildSpec { sources: vec![program.clone()], bound, ..settings.common.spec.clone() };
        let outcome = measure(settings, &spec, &toolchain, &gcov, &mut announce, &mut failure);
        if interrupt::received() || failure.is_some() {
            break;
        }
        cases.push(Case {
            program: program.clone(),
            bound,
            outcome: outcome.map_err(|error| format!("{error:#}")),
        });
    }
    let tables: Vec<_> = settings.grids(&cases).iter().map(Grid::markdown).collect();
    let mut files = vec![
        ("results.md", tables.join("\n").into()),
        ("results.csv", table::csv(&cases, settings.baseline())?),
        ("coverage.svg", plot::svg(&cases)?.into()),
    ];
    if settings.mutation.is_some() {
        files.push(("kills.svg", kills::growth_plot(&cases)?.into()));
        files.push(("correlation.svg", kills::correlation_plot(&cases)?.into()));
    }
    out.commit(files.iter().map(|(name, bytes)| out.stage(name, bytes)).collect::<Result<_>>()?)?;
    Ok(Saved { results: cases, failure })
}

/// The files themselves, and the C files in each folder.
pub fn list_programs(paths: &[String]) -> Result<Vec<String>> {
    Ok(paths.iter().map(|path| programs_in(path)).collect::<Result<Vec<_>>>()?.concat())
}

fn programs_in(path: &str) -> Result<Vec<String>> {
    let Ok(entries) = std::fs::read_dir(path) else { return Ok(vec![path.into()]) };
    let mut programs: Vec<_> =
        entries.flatten().map(|entry| entry.path().to_string_lossy().into_owned()).collect();
    programs.retain(|program| program.ends_with(".c"));
    programs.sort();
    if programs.is_empty() {
        Err(bad_input!("{path} holds no .c file. Name programs, or a folder of them"))
    } else {
        Ok(programs)
    }
}

/// Named for all that the results depend on, so that a run is reused only if none of that has changed.
fn case_folder(
    settings: &BenchOptions,
    spec: &BuildSpec,
    toolchain: &Toolchain,
) -> Result<PathBuf> {
    let common = &settings.common;
    let search::SearchLimits { time, executions, episodes, .. } = common.search;
    let setup = (
        env!("CARGO_PKG_VERSION"),
        toolchain.version(),
        spec,
        (common.tools.jobs, time, executions, episodes),
        settings.compares_with_the_paper(),
        common.policy.start.weights()?.map(|weights| weights.checksum()),
        (settings.search_only, settings.mutation, common.goal, common.max_tests),
        Domain::for_program(&settings.domains, &spec.sources[0]),
        common.model.as_ref().map(|model| (&model.setup, common.batch)),
    );
    let source = Path::new(&spec.sources[0]);
    let hash = Sha256::new()
        .chain_update(format!("{setup:?}"))
        .chain_update(std::fs::read(source).unwrap_or_default());
    let name = format!(
        "{}-{}",
        source.file_stem().unwrap_or_default().display(),
        hex::encode(&hash.finalize()[..6])
    );
    Ok(common.out.join("runs").join(name))
}

/// A failure of the model goes to `failure`, since no later run would fare better.
fn measure(
    settings: &BenchOptions,
    spec: &BuildSpec,
    toolchain: &Toolchain,
    gcov: &Path,
    announce: &mut impl FnMut(&str, Stage),
    failure: &mut Option<anyhow::Error>,
) -> Result<Vec<(String, Vec<Measurement>)>> {
    let case = case_folder(settings, spec, toolchain)?;
    let folder = |Entrant { method, policy, .. }: &Entrant, seed: u64| {
        let words = [
            (*method != Method::Search).then(|| method.name()),
            method.has_policy().then(|| policy.name()),
        ];
        let words: Vec<_> = words.into_iter().flatten().collect();
        case.join(format!("{}-{seed}", words.join("-")))
    };
    let all = settings
        .entrants
        .iter()
        .flat_map(|entrant| settings.seeds.iter().map(move |&seed| (entrant, seed)));
    let missing: Vec<_> = all
        .filter(|&(entrant, seed)| Measurement::read(&folder(entrant, seed)).is_none())
        .collect();
    if !missing.is_empty() {
        announce(&spec.sources[0], Stage::Building);
        let code = Code::C(Box::new(Build::prepare(toolchain, spec, Path::new("."))?));
        let subject = code.subject(Some(gcov))?;
        for (entrant, seed) in missing {
            if interrupt::received() || failure.is_some() {
                return Err(Interrupted.into());
            }
            let mut run = generate::GenOptions { spec: spec.clone(), ..settings.common.clone() };
            (run.method, run.policy.kind, run.search.seed) = (entrant.method, entrant.policy, seed);
            run.ranges = Domain::for_program(&settings.domains, &spec.sources[0]);
            // Beside the paper's methods, --episodes counts their prompts. A few episodes would be no search.
            if !entrant.method.keeps_every_input() && settings.compares_with_the_paper() {
                run.search.episodes = None;
            }
            let label = format!("{}, {}, seed {seed}", spec.sources[0], entrant.name);
            let out = OutDir::claim(&folder(entrant, seed), Purpose::Suite)?;
            let announce = |stage| announce(&label, stage);
            let measurement =
                measure_run(&code, &subject, &out, run, settings, announce)?.noting(failure);
            if !interrupt::received() && failure.is_none() {
                out.commit(vec![out.stage(MEASUREMENT_FILE_NAME, &json::pretty(&measurement)?)?])?;
            }
        }
    }
    let runs_of = |entrant: &Entrant| {
        let read =
            |&seed: &u64| Measurement::read(&folder(entrant, seed)).context("a run did not finish");
        Ok((entrant.name.clone(), settings.seeds.iter().map(read).collect::<Result<_>>()?))
    };
    settings.entrants.iter().map(runs_of).collect()
}

fn measure_run(
    code: &Code,
    subject: &Subject,
    out: &OutDir,
    run: generate::GenOptions,
    settings: &BenchOptions,
    mut announce: impl FnMut(Stage),
) -> Result<Saved<Measurement>> {
    let mut measurement = Measurement::of_source(subject.features.lines);
    let mut announce = |stage| {
        if let Stage::Searching(status) = stage {
            measurement.note(status);
        }
        announce(stage);
    };
    if !settings.search_only {
        let Saved { results: report, failure } =
            generate::run_on(code, subject, out, run, &[], None, &mut announce)?;
        if let Some((analysis, build)) = settings
            .mutation
            .zip(code.as_c())
            .filter(|_| failure.is_none() && !interrupt::received())
        {
            announce(Stage::Mutating);
            let tests = Suite::load(&out.path().join(suite::FILE_NAME))?.tests;
            let analysed = mutation::analyse(build, subject, &tests, analysis, &|_, _| {})?;
            out.commit(vec![out.stage(mutation::report::FILE_NAME, &json::pretty(&analysed)?)?])?;
            measurement.kills =
                Some(kills::Kills::of(analysed, minimize::coverage_after_each(subject, &tests)?));
        }
        return Ok(Saved { results: measurement.reported(report), failure });
    }
    let mut executor = Executor::of(subject, run.tools.jobs)?;
    let outcome = method::search(
        code,
        subject,
        &mut executor,
        &run,
        Default::default(),
        &mut announce,
        |_| Ok(()),
    )?
    .outcome;
    Ok(Saved {
        results: measurement.finished(&outcome.summary, outcome.coverage),
        failure: outcome.failure,
    })
}
