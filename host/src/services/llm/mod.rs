//! A language model, live or replayed, under its budgets. Every exchange with it is recorded.

mod client;
mod complaint;
mod exchange;
mod journal;
mod meter;
mod prompts;
mod provider;
mod recording;
mod salvage;
pub mod schema;
mod shared;
mod tokens;
mod wire;

use std::time::Duration;

use anyhow::Result;

use self::client::Client;
use self::exchange::Reply;
pub use self::exchange::{Ending, Question, Unanswered};
pub use self::meter::{Meter, Usage};
pub use self::prompts::{Prompts, Templates};
pub use self::provider::{ModelName, Server};
use self::recording::Exchange;
pub use self::recording::{FILE_NAME as RECORDING_FILE_NAME, Recording, Setup};
pub use self::salvage::{Object, salvage, without_thinking};
pub use self::shared::SharedModel;
pub use self::tokens::estimate_tokens;
use self::wire::Terms;
use crate::sys::rng::Rng;

/// A shorter reply could hardly hold a test.
const SHORTEST_REPLY: u64 = 64;

#[derive(Clone)]
pub enum Access {
    Live { server: Server, timeout: Duration },
    Replay(Recording),
}

#[derive(Clone)]
pub struct ModelConfig {
    pub setup: Setup,
    pub access: Access,
    pub meter: Meter,
}

impl ModelConfig {
    pub fn replayed(&self) -> Option<&std::path::Path> {
        match &self.access {
            Access::Replay(recording) => Some(&recording.path),
            Access::Live { .. } => None,
        }
    }
}

enum Source {
    Live(Box<Client>),
    Replay(Recording),
}

pub struct Model {
    setup: Setup,
    source: Source,
    prompts: Prompts,
    /// The setup's, until the server shows that it has less.
    context: u64,
    rng: Rng,
    meter: Meter,
    usage: Usage,
    exchanges: Vec<Exchange>,
}

impl Model {
    /// Sends nothing yet.
    pub fn open(ModelConfig { setup, access, meter }: ModelConfig, seed: u64) -> Result<Self> {
        let source = match access {
            Access::Live { server, timeout } => {
                Source::Live(Client::new(setup.model.clone(), server, timeout)?.into())
            }
            Access::Replay(recording) => Source::Replay(recording),
        };
        meter.set_usage(Usage::default());
        Ok(Self {
            prompts: Prompts::compile(&setup.prompts)?,
            context: setup.context,
            setup,
            source,
            rng: Rng::new(seed),
            meter,
            usage: Usage::default(),
            exchanges: Vec::new(),
        })
    }

    pub fn name(&self) -> &ModelName {
        &self.setup.model
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Of the budget that is nearer to its end, from 0 to 1.
    pub fn share_spent(&self) -> f64 {
        let calls = self.usage.calls as f64 / self.setup.max_calls.max(1) as f64;
        calls.max(self.usage.tokens() as f64 / self.setup.max_tokens.max(1) as f64)
    }

    pub fn reply_room(&self) -> u64 {
        self.setup.reply_room(self.context)
    }

    /// Gives the text of the reply, which is empty for a refusal. `compose` is given the tokens
    /// that the question may take, and is called again with fewer if the server finds it too long.
    pub fn ask(
        &mut self,
        mut compose: impl FnMut(&Prompts, u64) -> Result<Question>,
        abandon: &dyn Fn() -> bool,
    ) -> Result<String, Unanswered> {
        loop {
            let room = self.context - self.reply_room();
            let question = compose(&self.prompts, room)?;
            let tokens = question.tokens();
            let affordable =
                self.setup.max_tokens.saturating_sub(self.usage.tokens().saturating_add(tokens));
            if self.usage.calls >= self.setup.max_calls || affordable < SHORTEST_REPLY {
                return Err(Unanswered::OverBudget);
            } else if tokens > room {
                return Err(Unanswered::TooLong);
            }
            let reply_tokens = affordable.min(self.reply_room());
            let reply = self.send(question, reply_tokens, abandon)?;
            match reply.ending {
                Ending::Complete | Ending::CutOff => return Ok(reply.text),
                Ending::Refused => return Ok(String::new()),
                Ending::Failed => return Err(anyhow::Error::msg(reply.text).into()),
                Ending::TooLong => {
                    let named = reply.context.filter(|&named| named < self.context);
                    self.context = named.unwrap_or((tokens + reply_tokens) / 2);
                }
            }
        }
    }

    fn send(
        &mut self,
        question: Question,
        reply_tokens: u64,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Reply, Unanswered> {
        let Setup { context, temperature, .. } = self.setup;
        let terms =
            Terms { reply_tokens, context, temperature, seed: (self.rng.bits() >> 33) as u32 };
        let reply = match &mut self.source {
            Source::Replay(recording) => recording.take_reply(&question, self.usage.calls + 1)?,
            Source::Live(client) => {
                self.meter.set_doing(Some("waiting".into()));
                let reply = client.ask(&question, terms, &self.meter, abandon);
                self.meter.set_doing(None);
                reply?
            }
        };
        self.usage = self.usage + reply.cost(&question, reply_tokens);
        self.meter.set_usage(self.usage);
        self.exchanges.push(Exchange { label: None, request: question, reply: reply.clone() });
        Ok(reply)
    }

    /// A replay may be written over its own recording, so it keeps the exchanges that it did not get to.
    pub fn recording(&self) -> Result<Vec<u8>> {
        let unused = match &self.source {
            Source::Replay(recording) => &recording.exchanges[..],
            Source::Live(_) => &[],
        };
        recording::to_bytes(&self.setup, self.exchanges.iter().chain(unused))
    }

    /// Why even the shortest prompt does not fit.
    pub fn too_long(&self) -> anyhow::Error {
        let mut replies = self.exchanges.iter().map(|exchange| &exchange.reply);
        match replies.rfind(|reply| reply.ending == Ending::TooLong) {
            Some(reply) => anyhow::anyhow!(
                "{} refused even the shortest prompt: {}\nGive the model a larger context",
                self.setup.model,
                reply.text
            ),
            None => crate::sys::error::bad_input!(
                "a context of {} tokens is too small for the prompts. Raise --context",
                self.context
            ),
        }
    }

    /// What the user should know about how the model took its questions.
    pub fn notes(&self) -> Vec<String> {
        let Usage { replies_cut_off, refusals, .. } = self.usage;
        let mut notes = Vec::new();
        if self.context < self.setup.context {
            notes.push(format!(
                "the server found a prompt too long, so the context was lowered to {} tokens",
                self.context
            ));
        }
        if replies_cut_off > 0 {
            notes.push(format!(
                "replies that were cut off, and of which only the complete parts were kept: {replies_cut_off}. \
                 A reply gets a quarter of --context, or --max-reply"
            ));
        }
        notes
            .extend((refusals > 0).then(|| format!("requests that the model refused: {refusals}")));
        if let Source::Live(client) = &self.source {
            notes.extend(client.notes());
        }
        notes
    }
}
