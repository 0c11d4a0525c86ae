//! A question to a model and its reply, in no vendor's format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::meter::Usage;
use super::salvage::without_thinking;
use super::server_error::shortened;
use super::setup::Effort;
use super::tokens::estimate_tokens;

pub const MEBIBYTE: usize = 1 << 20;
pub const LARGEST_REPLY: usize = 4 * MEBIBYTE;
/// An allowance for the tokens that a server adds: its chat template, and words about the schema.
const FRAMING_TOKENS: u64 = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// What stays the same from call to call, and so can be cached.
    pub system: String,
    pub user: String,
    /// A JSON schema of the reply, or null for free text.
    pub schema: Value,
}

impl Question {
    pub fn text_tokens(&self) -> u64 {
        estimate_tokens(&self.system) + estimate_tokens(&self.user)
    }

    /// An estimate of all input tokens. It includes the schema, which hosted models are shown.
    pub fn tokens(&self) -> u64 {
        self.text_tokens() + estimate_tokens(&self.schema.to_string()) + FRAMING_TOKENS
    }
}

/// What a request holds beside the question.
#[derive(Clone, Copy)]
pub struct RequestOptions {
    pub reply_tokens: u64,
    /// These come on top of the reply's tokens, and of the context.
    pub reasoning_tokens: u64,
    pub context: u64,
    pub sampling: Sampling,
    pub seed: u32,
}

/// Whatever is `None` is left to the server.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub effort: Option<Effort>,
}

impl RequestOptions {
    /// Servers have one limit for the reasoning and the reply together.
    pub fn most_written(&self) -> u64 {
        self.reply_tokens + self.reasoning_tokens
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Complete,
    CutOff,
    /// The text is the reason, if the server gave one.
    Refused,
    /// The question did not fit, and the text is the server's message.
    TooLong,
    /// The call failed after its retries, and the text says why. This is recorded only by a run
    /// that can go on without the reply.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub ending: Ending,
    /// The server's counts, if it gave any.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// The size of the server's context, if it stated that when it refused a long question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<u64>,
}

impl Reply {
    pub fn too_long(message: String, context: Option<u64>) -> Self {
        Self {
            text: message,
            ending: Ending::TooLong,
            input_tokens: Some(0),
            output_tokens: Some(0),
            context,
        }
    }

    pub fn failed(message: String) -> Self {
        Self { ending: Ending::Failed, ..Self::too_long(message, None) }
    }

    /// Whether the limit on the reply was reached before the model had finished its reasoning.
    pub fn is_all_reasoning(&self) -> bool {
        self.ending == Ending::CutOff && without_thinking(&self.text).trim().is_empty()
    }

    /// Why the model's answer holds nothing to read, and what to do about that. It is `None` for
    /// a reply with a text, and for one that does not come from the model.
    pub fn why_useless(&self) -> Option<String> {
        match self.ending {
            Ending::Refused if self.text.trim().is_empty() => {
                Some("the model refused, and gave no reason. Try another model".into())
            }
            Ending::Refused => Some(format!("the model refused: {}", shortened(self.text.trim()))),
            _ if self.is_all_reasoning() => Some(
                "the model spent all the tokens of its reply on thinking. Lower --effort, or \
                 raise --max-reply and --context"
                    .into(),
            ),
            Ending::Complete if without_thinking(&self.text).trim().is_empty() => Some(
                "the reply was empty, or held only thinking. Try another --effort or another model"
                    .into(),
            ),
            _ => None,
        }
    }

    /// What the call cost, by the server's counts or else by an estimate. `reply_tokens` is the
    /// limit that the request set.
    pub fn cost(&self, question: &Question, reply_tokens: u64) -> Usage {
        let written = || estimate_tokens(&self.text).min(reply_tokens);
        Usage {
            calls: 1,
            input_tokens: self.input_tokens.unwrap_or_else(|| question.tokens()),
            output_tokens: self.output_tokens.unwrap_or_else(written),
            replies_cut_off: u64::from(self.ending == Ending::CutOff),
            refusals: u64::from(self.ending == Ending::Refused),
        }
    }
}

/// Why a question has no reply.
pub enum Unanswered {
    /// `--max-calls` or `--max-tokens` leaves no room for it.
    OverBudget,
    /// The caller gave up waiting.
    Abandoned,
    /// It does not fit the context, however it is cut.
    TooLong,
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Unanswered {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}
