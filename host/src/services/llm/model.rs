//! A model that is asked one question at a time, within its budgets and its context.

use anyhow::{Result, anyhow};

use super::client::Client;
use super::config::{Access, ModelConfig};
use super::exchange::{Ending, Question, Reply, Unanswered};
use super::meter::{Meter, Usage};
use super::prompts::Prompts;
use super::provider::ModelName;
use super::recording::{self, Exchange, Recording, Setup};
use super::wire::RequestOptions;
use crate::sys::error::bad_input;
use crate::sys::rng::Rng;

/// In tokens. No call is made if the budget leaves less for the reply, which could not hold a test.
const SHORTEST_REPLY: u64 = 64;

enum Source {
    Live(Box<Client>),
    Replay(Recording),
}

pub struct Model {
    setup: Setup,
    source: Source,
    prompts: Prompts,
    /// The size of the context in tokens. It starts as the setup's, and shrinks if the server
    /// refuses a question as too long.
    context: u64,
    rng: Rng,
    meter: Meter,
    usage: Usage,
    exchanges: Vec<Exchange>,
}

impl Model {
    /// Prepares the model, without contacting its server.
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

    /// How much of the budget of calls or of tokens is spent, whichever is more, from 0 to 1.
    pub fn share_spent(&self) -> f64 {
        let calls = self.usage.calls as f64 / self.setup.max_calls.max(1) as f64;
        let tokens = self.usage.tokens() as f64 / self.setup.max_tokens.max(1) as f64;
        calls.max(tokens)
    }

    /// The tokens of the context that are kept for the reply.
    pub fn reply_room(&self) -> u64 {
        self.setup.reply_room(self.context)
    }

    /// Returns the text of the reply, which is empty if the model refuses.
    ///
    /// `compose` is told how many tokens the question may take. It is called again with fewer if
    /// the server finds the question too long. The wait ends as soon as `abandon` returns true.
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
            }
            if tokens > room {
                return Err(Unanswered::TooLong);
            }
            let reply_tokens = affordable.min(self.reply_room());
            let reply = self.send(question, reply_tokens, abandon)?;
            match reply.ending {
                Ending::Complete | Ending::CutOff => return Ok(reply.text),
                Ending::Refused => return Ok(String::new()),
                Ending::Failed => return Err(anyhow::Error::msg(reply.text).into()),
                Ending::TooLong => {
                    // If the server does not say how much it takes, try half of what it refused.
                    let stated = reply.context.filter(|&stated| stated < self.context);
                    self.context = stated.unwrap_or((tokens + reply_tokens) / 2);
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
        let seed = RequestOptions::seed_from((self.rng.bits() >> u32::BITS) as u32);
        let options = RequestOptions { reply_tokens, context, temperature, seed };
        let reply = match &mut self.source {
            Source::Replay(recording) => recording.take_reply(&question, self.usage.calls + 1)?,
            Source::Live(client) => {
                self.meter.set_doing(Some("waiting".into()));
                let reply = client.ask(&question, options, &self.meter, abandon);
                self.meter.set_doing(None);
                reply?
            }
        };
        self.usage = self.usage + reply.cost(&question, reply_tokens);
        self.meter.set_usage(self.usage);
        self.exchanges.push(Exchange { label: None, request: question, reply: reply.clone() });
        Ok(reply)
    }

    /// The text of recording.jsonl. A replay may write over its own recording, so the exchanges
    /// that it did not reach are kept too.
    pub fn recording(&self) -> Result<Vec<u8>> {
        let unused = match &self.source {
            Source::Replay(recording) => &recording.exchanges[..],
            Source::Live(_) => &[],
        };
        recording::to_bytes(&self.setup, self.exchanges.iter().chain(unused))
    }

    /// The error to report when even the shortest prompt does not fit.
    pub fn too_long(&self) -> anyhow::Error {
        let mut replies = self.exchanges.iter().map(|exchange| &exchange.reply);
        match replies.rfind(|reply| reply.ending == Ending::TooLong) {
            Some(reply) => anyhow!(
                "{} refused even the shortest prompt: {}\nGive the model a larger context",
                self.setup.model,
                reply.text
            ),
            None => bad_input!(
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
        if refusals > 0 {
            notes.push(format!("requests that the model refused: {refusals}"));
        }
        if let Source::Live(client) = &self.source {
            notes.extend(client.notes());
        }
        notes
    }
}
