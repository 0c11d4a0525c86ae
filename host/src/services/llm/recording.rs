//! recording.jsonl: every exchange of a run, and all else that a replay needs.
//! docs/formats.md describes it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::exchange::{Question, Reply};
use super::prompts::Templates;
use super::provider::ModelName;
use crate::sys::error::bad_input;
use crate::sys::json::{json_lines, parse_line, refuse_newer};

pub const FILE_NAME: &str = "recording.jsonl";
const FORMAT: u64 = 1;
/// By default the reply gets one part in this many of the context. Whatever the user sets, the
/// question gets at least as much.
const REPLY_SHARE: u64 = 4;
const REMEDY: &str = "Restore it, or run with --model again";

/// All settings of the model that shape its questions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub model: ModelName,
    pub context: u64,
    pub max_calls: u64,
    pub max_tokens: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_reply: Option<u64>,
    pub temperature: Option<f64>,
    pub prompts: Templates,
}

impl Setup {
    /// The tokens that are kept for the reply. `context` is the setup's, or less if the server has
    /// turned out to have less.
    pub fn reply_room(&self, context: u64) -> u64 {
        let share = context / REPLY_SHARE;
        match self.max_reply {
            Some(wanted) => wanted.min(context - share),
            None => share,
        }
    }
}

/// The first line of a recording.
#[derive(Serialize)]
struct Heading {
    format: u64,
    #[serde(flatten)]
    setup: Setup,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// Names the call in a run whose calls are concurrent, and so come in no fixed order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub request: Question,
    pub reply: Reply,
}

pub fn to_bytes<'a>(
    setup: &Setup,
    exchanges: impl Iterator<Item = &'a Exchange>,
) -> Result<Vec<u8>> {
    let mut lines = vec![serde_json::to_string(&Heading { format: FORMAT, setup: setup.clone() })?];
    for exchange in exchanges {
        lines.push(serde_json::to_string(exchange)?);
    }
    Ok((lines.join("\n") + "\n").into())
}

#[derive(Clone)]
pub struct Recording {
    /// As the user named it.
    pub path: PathBuf,
    /// The exchanges that have not been replayed yet.
    pub(super) exchanges: Vec<Exchange>,
}

impl Recording {
    /// `path` is an output folder, or the file itself.
    pub fn load(path: PathBuf) -> Result<(Setup, Self)> {
        let file = if path.is_file() { path.clone() } else { path.join(FILE_NAME) };
        let bytes = std::fs::read(&file).map_err(|error| {
            bad_input!(
                "cannot read {}: {error}. Name the folder of a run with --model",
                file.display()
            )
        })?;
        let (setup, exchanges) = parse(&file, &bytes)?;
        Ok((setup, Self { path, exchanges }))
    }

    pub fn take_reply(&mut self, question: &Question, call: u64) -> Result<Reply> {
        if let Some(at) = self.exchanges.iter().position(|known| known.request == *question) {
            return Ok(self.exchanges.remove(at).reply);
        }
        Err(not_recorded(&self.path, &call.to_string(), self.exchanges.first(), question))
    }
}

pub fn parse(file: &Path, bytes: &[u8]) -> Result<(Setup, Vec<Exchange>)> {
    let mut lines = json_lines(bytes);
    let first = lines.next().unwrap_or_default();
    refuse_newer(file, first.1, FORMAT)?;
    // This is not read as a `Heading`, because serde_json cannot read a fraction, such as the
    // temperature, through `flatten`.
    let mut setup: Setup = parse_line(file, first, REMEDY)?;
    setup.prompts.add_missing();
    Ok((setup, lines.map(|line| parse_line(file, line, REMEDY)).collect::<Result<_>>()?))
}

/// The error for a question that a replay lacks. `nearest` is what was recorded in its place.
pub fn not_recorded(
    path: &Path,
    call: &str,
    nearest: Option<&Exchange>,
    question: &Question,
) -> anyhow::Error {
    let why = nearest.map_or("The recorded run ended before it".into(), |nearest| {
        first_difference(&nearest.request, question)
    });
    anyhow::anyhow!(
        "request {call} is not in the recording {}. {why}\n\
         Replay with that run's sources and options, which `gen` gives in its `repeat` line",
        path.display()
    )
}

fn first_difference(recorded: &Question, asked: &Question) -> String {
    let [recorded, asked] =
        [recorded, asked].map(|question| format!("{}\n{}", question.system, question.user));
    let ends = std::iter::repeat("");
    let mut pairs = recorded.lines().zip(asked.lines().chain(ends));
    match pairs.find(|(recorded, asked)| recorded != asked) {
        Some((recorded, asked)) => {
            format!("It differs here:\n  recorded: {recorded}\n  now:      {asked}")
        }
        None => "It differs at its end, or in its schema".into(),
    }
}
