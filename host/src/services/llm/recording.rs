//! recording.jsonl: every exchange of a run, and all else that a replay needs.
//! docs/formats.md describes it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::exchange::{Question, Reply};
use super::setup::Setup;
use crate::sys::error::bad_input;
use crate::sys::json::{json_lines, parse_line, refuse_newer};

pub const FILE_NAME: &str = "recording.jsonl";
pub const FORMAT: u64 = 2;
const REMEDY: &str = "Restore it, or run with --model again";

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
    let mut lines = vec![serde_json::to_string(setup)?];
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
    /// An earlier release made it, and so asked other questions than this one does.
    pub(super) is_from_earlier_release: bool,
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
        let is_from_earlier_release = setup.format < FORMAT;
        Ok((setup, Self { path, exchanges, is_from_earlier_release }))
    }

    /// The exchange that answers a question. That of an earlier release is the next one of the same
    /// kind, and `None` once there is no more.
    pub fn take(&mut self, question: &Question, call: u64) -> Result<Option<Exchange>> {
        let mut requests = self.exchanges.iter().map(|known| &known.request);
        let at = match self.is_from_earlier_release {
            true => requests.position(|request| wanted_by(request) == wanted_by(question)),
            false => requests.position(|request| request == question),
        };
        if at.is_none() && !self.is_from_earlier_release {
            let nearest = self.exchanges.first();
            return Err(not_recorded(&self.path, &call.to_string(), nearest, question));
        }
        Ok(at.map(|at| self.exchanges.remove(at)))
    }
}

/// What a question asks for, such as `tests` or `rewrites`.
fn wanted_by(question: &Question) -> &serde_json::Value {
    &question.schema["required"]
}

pub fn parse(file: &Path, bytes: &[u8]) -> Result<(Setup, Vec<Exchange>)> {
    let mut lines = json_lines(bytes);
    let first = lines.next().unwrap_or_default();
    refuse_newer(file, first.1, FORMAT)?;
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
