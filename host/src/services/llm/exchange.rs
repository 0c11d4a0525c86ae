//! A question to a model and its reply, in no vendor's format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::meter::Usage;
use super::tokens::estimate_tokens;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Complete,
    CutOff,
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
