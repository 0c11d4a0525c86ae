//! A language model, live or replayed, within its budgets. Every exchange with it is recorded.
//!
//! Asking:
//! - [`config`]: which model the user chose, and whether it is asked or replayed.
//! - [`model`]: a model that is asked one question at a time, as by the search.
//! - [`shared`]: a model that many threads ask at once, as in `blackbox`.
//! - [`exchange`]: a question and its reply, in no vendor's format.
//! - [`prompts`]: the templates of questions.
//! - [`schema`]: builds the JSON schema that a reply must fit.
//! - [`mod@salvage`]: finds the usable JSON in a chatty or broken reply.
//!
//! Reaching a server:
//! - [`provider`]: the vendors, their addresses and their keys.
//! - [`client`]: sends a question over HTTP, and retries.
//! - [`wire`]: each vendor's format of requests and replies.
//! - [`server_error`]: reads a server's error, and decides whether to retry.
//!
//! Keeping account:
//! - [`tokens`]: estimates the length of a text in tokens.
//! - [`meter`]: the calls and tokens spent so far.
//! - [`recording`]: the format of recording.jsonl.
//! - [`journal`]: a recording that is written as replies arrive, so that a run can be resumed.

mod client;
mod config;
mod exchange;
mod journal;
mod meter;
mod model;
mod prompts;
mod provider;
mod recording;
mod salvage;
pub mod schema;
mod server_error;
mod shared;
mod tokens;
mod wire;

pub use self::config::{Access, ModelConfig};
pub use self::exchange::{Ending, Question, Unanswered};
pub use self::meter::{Meter, Usage};
pub use self::model::Model;
pub use self::prompts::{Prompts, Templates};
pub use self::provider::{ModelName, Server};
pub use self::recording::{FILE_NAME as RECORDING_FILE_NAME, Recording, Setup};
pub use self::salvage::{Object, salvage, without_thinking};
pub use self::shared::SharedModel;
pub use self::tokens::estimate_tokens;
