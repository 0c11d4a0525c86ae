//! A language model, live or replayed, within its budgets. Every exchange with it is recorded.
//!
//! Asking:
//! - [`config`]: which model the user chose, and whether it is asked or replayed.
//! - [`name`], [`setup`]: what `--model` names, and the settings that a recording holds.
//! - [`model`]: a model that is asked one question at a time, as by the search.
//! - [`shared`]: a model that many threads ask at once, as in `blackbox`.
//! - [`exchange`]: a question and its reply, in no vendor's format.
//! - [`prompts`]: the templates of questions.
//! - [`schema`]: builds the JSON schema that a reply must fit.
//! - [`mod@salvage`]: finds the usable JSON in a chatty or broken reply.
//!
//! Reaching a live model:
//! - [`connection`]: the way to it, which is a server or a program.
//! - [`program`]: runs a local program for each question.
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
mod connection;
mod exchange;
mod journal;
mod meter;
mod model;
mod name;
mod program;
mod prompts;
mod provider;
mod recording;
mod salvage;
pub mod schema;
mod server_error;
mod setup;
mod shared;
mod tokens;
mod wire;

pub use self::config::{Access, ModelConfig};
pub use self::connection::Connection;
pub use self::exchange::{Ending, Question, Unanswered};
pub use self::meter::{Meter, Usage};
pub use self::model::{MOST_USELESS_IN_A_ROW, Model};
pub use self::name::ModelName;
pub use self::prompts::{Prompts, Templates};
pub use self::recording::{
    FILE_NAME as RECORDING_FILE_NAME, FORMAT as RECORDING_FORMAT, Recording,
};
pub use self::salvage::{Object, salvage, without_thinking};
pub use self::server_error::shortened;
pub use self::setup::{Effort, Setup};
pub use self::shared::SharedModel;
pub use self::tokens::estimate_tokens;
