//! What `--model` names, and the defaults that suit each kind of model.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::provider::{Provider, ServedModel};

const COMMAND_PREFIX: &str = "command";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum ModelName {
    Served(ServedModel),
    /// A local program, with its arguments.
    Command(String),
}

impl ModelName {
    pub fn is_ollama(&self) -> bool {
        matches!(self, Self::Served(ServedModel { provider: Provider::Ollama, .. }))
    }

    /// In tokens. Ollama's is small, because it sets memory aside for the whole context.
    pub fn default_context(&self) -> u64 {
        if self.is_ollama() { 8192 } else { 32_768 }
    }

    /// Ollama queues calls by default, and their wait would count against the time-out. A program
    /// may not expect to run beside another copy of itself.
    pub fn default_calls_at_once(&self) -> usize {
        if self.is_ollama() || matches!(self, Self::Command(_)) { 1 } else { 4 }
    }
}

impl TryFrom<String> for ModelName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if let Some((prefix, name)) = text.split_once(':')
            && !name.trim().is_empty()
        {
            if prefix == COMMAND_PREFIX {
                return Ok(Self::Command(name.into()));
            }
            if let Some(provider) = Provider::named(prefix) {
                return Ok(Self::Served(ServedModel { provider, name: name.into() }));
            }
        }
        Err("give openai:NAME, anthropic:NAME, gemini:NAME, ollama:NAME or command:PROGRAM")
    }
}

impl From<ModelName> for String {
    fn from(model: ModelName) -> Self {
        model.to_string()
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Served(model) => model.fmt(f),
            Self::Command(program) => write!(f, "{COMMAND_PREFIX}:{program}"),
        }
    }
}
