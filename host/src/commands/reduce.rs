//! `covhound reduce`: Stage I on its own.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::generate::{Saved, Stage};
use super::tools::Tools;
use crate::frontend::Subject;
use crate::frontend::c::Build;
use crate::model::suite::BuildSpec;
use crate::output::report::Savings;
use crate::research::reduce::{self, Comparison, Reduction};
use crate::services::llm::{self, Model, Unanswered, Usage};
use crate::sys::error::Interrupted;
use crate::sys::interrupt;
use crate::sys::json::pretty;
use crate::sys::outdir::{OutDir, Purpose};

const FILE_NAME: &str = "reduction.json";
const FORMAT: u64 = 1;

pub struct ReduceOptions {
    pub spec: BuildSpec,
    pub out: PathBuf,
    pub tools: Tools,
    pub seed: u64,
    pub model: Option<llm::ModelConfig>,
}

#[derive(Serialize)]
pub struct Reduced {
    format: u64,
    #[serde(flatten)]
    pub savings: Savings,
    /// In the output folder.
    pub files: Vec<String>,
    /// The size of the generated suite on which the versions were compared.
    pub compared_on: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub notes: Vec<String>,
}

pub fn run(settings: ReduceOptions, mut announce: impl FnMut(Stage)) -> Result<Saved<Reduced>> {
    announce(Stage::Building);
    let (toolchain, gcov) = settings.tools.find()?;
    let out = OutDir::claim(&settings.out, Purpose::Reduction)?;
    let build = Build::prepare(&toolchain, &settings.spec, Path::new("."))?;
    let (subject, originals) = (Subject::of_c(&build, gcov)?, build.documents()?);

    announce(Stage::Reducing);
    let mut reduction = Reduction::new(&build, &originals)?;
    let comparison =
        Comparison::new(&build, &subject, reduction.sources(), settings.tools.jobs, settings.seed)?;
    if let Some(objection) = comparison.object_to(reduction.texts(), None)? {
        return Err(anyhow!(
            "the source cannot be reduced, because even without its comments and unreachable functions it is another program: {}",
            reduce::reason(objection)
        ));
    }
    if interrupt::must_stop() {
        return Err(Interrupted.into());
    }
    interrupt::tolerate_one();

    let is_replay = settings.model.as_ref().is_some_and(|model| model.replayed().is_some());
    let (mut model, mut failure) =
        (settings.model.map(|model| Model::open(model, settings.seed)).transpose()?, None);
    if let Some(model) = &mut model {
        let announce = |function: &str| announce(Stage::Rewriting { function: function.into() });
        match reduce::rewrite(
            &mut reduction,
            (&subject, &originals),
            &comparison,
            model,
            1.0,
            announce,
        ) {
            Err(Unanswered::Failed(error)) if is_replay || model.usage().calls == 0 => {
                return Err(error);
            }
            Err(Unanswered::Failed(error)) => failure = Some(error),
            _ => {}
        }
    }

    let mut files = reduction.files(&build);
    let reduced = Reduced {
        format: FORMAT,
        savings: reduction.savings(),
        files: files.iter().map(|(name, _)| name.clone()).collect(),
        compared_on: comparison.suite_size(),
        usage: model.as_ref().map(Model::usage),
        notes: build.notes.iter().cloned().chain(model.iter().flat_map(Model::notes)).collect(),
    };
    files.push((FILE_NAME.into(), pretty(&reduced)?));
    if let Some(model) = model {
        files.push((llm::RECORDING_FILE_NAME.into(), model.recording()?));
    }
    out.commit(files.iter().map(|(name, bytes)| out.stage(name, bytes)).collect::<Result<_>>()?)?;
    Ok(Saved { results: reduced, failure })
}
