//! recording.jsonl: every exchange of a run, and all else that a replay needs. docs/formats.md describes it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::exchange::{Question, Reply};
use super::prompts::Templates;
use super::provider::ModelName;
use crate::error::bad_input;
use crate::suite::refuse_newer;
use crate::text::without_byte_order_mark;

pub const FILE_NAME: &str = "recording.jsonl";
const FORMAT: u64 = 1;

/// All settings of the model that shape its questions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub model: ModelName,
    pub context: u64,
    pub max_calls: u64,
    pub max_tokens: u64,
    pub temperature: Option<f64>,
    pub prompts: Templates,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    format: u64,
    #[serde(flatten)]
    setup: Setup,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Exchange {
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
    /// Those that have not been replayed yet.
    pub(super) exchanges: Vec<Exchange>,
}

fn parse<T: DeserializeOwned>(file: &Path, (index, line): (usize, &[u8])) -> Result<T> {
    serde_json::from_slice(line).map_err(|error| {
        bad_input!(
            "{} is damaged in line {}: {error}. Restore it, or run with --model again",
            file.display(),
            index + 1
        )
    })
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
        let lines = without_byte_order_mark(&bytes).split(|&byte| byte == b'\n').enumerate();
        let mut lines = lines.filter(|(_, line)| !line.trim_ascii().is_empty());
        let first = lines.next().unwrap_or_default();
        refuse_newer(&file, first.1, FORMAT)?;
        let Heading { setup, .. } = parse(&file, first)?;
        let exchanges = lines.map(|line| parse(&file, line)).collect::<Result<_>>()?;
        Ok((setup, Self { path, exchanges }))
    }

    pub fn take_reply(&mut self, question: &Question, call: u64) -> Result<Reply> {
        if let Some(at) = self.exchanges.iter().position(|known| known.request == *question) {
            return Ok(self.exchanges.remove(at).reply);
        }
        let why =
            self.exchanges.first().map_or("The recorded run ended before it".into(), |next| {
                first_difference(&next.request, question)
            });
        Err(anyhow::anyhow!(
            "request {call} is not in the recording {}. {why}\n\
             Replay with the same sources and the options of that run's `repeat` line",
            self.path.display()
        ))
    }
}

fn first_difference(recorded: &Question, asked: &Question) -> String {
    let [recorded, asked] =
        [recorded, asked].map(|question| format!("{}\n{}", question.system, question.user));
    let ends = std::iter::repeat("");
    let pairs = recorded.lines().zip(asked.lines().chain(ends));
    match pairs.into_iter().find(|(recorded, asked)| recorded != asked) {
        Some((recorded, asked)) => {
            format!("It differs here:\n  recorded: {recorded}\n  now:      {asked}")
        }
        None => "It differs at its end, or in its schema".into(),
    }
}
