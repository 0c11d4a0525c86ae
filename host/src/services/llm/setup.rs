//! The settings of a model that shape its questions and its replies. A recording holds them.

use serde::{Deserialize, Serialize};

use super::exchange::{RequestOptions, Sampling};
use super::name::ModelName;
use super::prompts::Templates;

/// By default the reply gets one part in this many of the context. Whatever the user sets, the
/// question gets at least as much.
const REPLY_SHARE: u64 = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    /// That of the recording.
    pub format: u64,
    pub model: ModelName,
    pub context: u64,
    pub max_calls: u64,
    pub max_tokens: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_reply: Option<u64>,
    /// The tokens that a model may spend on reasoning, beyond the context and the reply's limit.
    #[serde(default)]
    pub reasoning: u64,
    pub temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    pub prompts: Templates,
}

/// How hard a model thinks before it answers. Each vendor knows only some of these levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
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

    /// The room for reasoning before the model is known to need any. Ollama sets memory aside for
    /// all of it, and so gets none yet.
    pub(super) fn first_reasoning_room(&self) -> u64 {
        if self.model.is_ollama() { 0 } else { self.reasoning }
    }

    pub(super) fn sampling(&self) -> Sampling {
        Sampling { temperature: self.temperature, top_p: self.top_p, effort: self.effort }
    }

    /// `random_bits` give the seed. It has 31 bits, so that it also fits a signed integer.
    pub(super) fn request(
        &self,
        reply_tokens: u64,
        reasoning_tokens: u64,
        random_bits: u32,
    ) -> RequestOptions {
        RequestOptions {
            reply_tokens,
            reasoning_tokens,
            context: self.context,
            sampling: self.sampling(),
            seed: random_bits >> 1,
        }
    }
}
