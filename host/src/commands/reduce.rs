//! `covhound reduce`: writes a shorter source that behaves the same.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::progress::{Saved, Stage, start_saving_on_interrupt};
use crate::frontend::{self, Tools};
use crate::model::suite::BuildSpec;
use crate::output::folder::{Purpose, claim};
use crate::output::report::Savings;
use crate::research::reduce::{Comparison, Reduction, Rewriter};
use crate::services::llm::{self, Model, ModelConfig, Unanswered, Usage};
use crate::sys::json;

const FILE_NAME: &str = "reduction.json";
const FORMAT: u64 = 1;

pub struct ReduceOptions {
    pub spec: BuildSpec,
    pub out: PathBuf,
    pub tools: Tools,
    pub jobs: usize,
    pub seed: u64,
    pub model: Option<ModelConfig>,
}

/// The content of reduction.json.
#[derive(Serialize)]
pub struct Reduced {
    format: u64,
    #[serde(flatten)]
    pub savings: Savings,
    /// The names of the reduced sources in the output folder.
    pub files: Vec<String>,
    /// The size of the generated suite on which the versions were compared.
    pub compared_on: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub notes: Vec<String>,
}

pub fn run(options: ReduceOptions, mut announce: impl FnMut(Stage)) -> Result<Saved<Reduced>> {
    announce(Stage::Building);
    let frontend = frontend::find_compiler(&options.tools)?;
    frontend.require_judge()?;
    let out = claim(&options.out, Purpose::Reduction)?;
    let subject = frontend.build(&options.spec, Path::new("."))?;
    let originals = subject.build.documents()?;

    announce(Stage::Reducing);
    let editor = subject.build.editor().context("these sources cannot be rewritten")?;
    let mut reduction = Reduction::new(editor, &originals)?;
    let comparison = Comparison::new(&subject, &reduction, options.jobs, options.seed)?;
    if let Some(objection) = comparison.object_to(reduction.texts(), None)? {
        bail!(
            "the source cannot be reduced, because even without its comments and unreachable \
             functions it is another program: {objection}"
        );
    }
    start_saving_on_interrupt()?;

    let mut notes = subject.build.notes().to_vec();
    let mut usage = None;
    let mut failure = None;
    let mut staged = Vec::new();
    if let Some(config) = options.model {
        let is_replay = config.replayed().is_some();
        let mut model = Model::open(config, options.seed)?;
        let rewriter = Rewriter {
            reduction: &mut reduction,
            subject: &subject,
            originals: &originals,
            comparison: &comparison,
            model: &mut model,
            budget_share: 1.0,
        };
        let rewritten = rewriter.run(|name| announce(Stage::Rewriting { function: name.into() }));
        if let Err(Unanswered::Failed(error)) = rewritten {
            // Results are worth saving only if they hold a reply that is not recorded elsewhere.
            if is_replay || model.usage().calls == 0 {
                return Err(error);
            }
            failure = Some(error);
        }
        notes.extend(model.notes());
        usage = Some(model.usage());
        staged.push(out.stage(llm::RECORDING_FILE_NAME, &model.recording()?)?);
    }

    let mut files = Vec::new();
    for (name, text) in reduction.files() {
        staged.push(out.stage(&name, &text)?);
        files.push(name);
    }
    let compared_on = comparison.suite_size();
    let reduced =
        Reduced { format: FORMAT, savings: reduction.savings(), files, compared_on, usage, notes };
    staged.push(out.stage(FILE_NAME, &json::pretty(&reduced)?)?);
    out.commit(staged)?;
    Ok(Saved { results: reduced, failure })
}
