//! A model that is asked one question at a time, within its budgets and its context.

use anyhow::{Result, anyhow};

use super::config::{Access, ModelConfig};
use super::exchange::{Ending, Question, Reply, RequestOptions, Unanswered};
use super::meter::{Meter, Usage};
use super::name::ModelName;
use super::prompts::Prompts;
use super::recording::{self, Exchange};
use super::setup::Setup;
use crate::sys::error::bad_input;
use crate::sys::rng::Rng;

/// In tokens. No call is made if the budget leaves less for the reply, which could not hold a test.
const SHORTEST_REPLY: u64 = 64;
/// After this many empty or refused replies in a row, more calls would only cost money.
pub const MOST_USELESS_IN_A_ROW: usize = 3;

pub struct Model {
    setup: Setup,
    access: Access,
    prompts: Prompts,
    /// The size of the context in tokens. It starts as the setup's, and shrinks if the server
    /// refuses a question as too long.
    context: u64,
    /// The tokens that a reply may spend on reasoning.
    reasoning_room: u64,
    rng: Rng,
    meter: Meter,
    usage: Usage,
    exchanges: Vec<Exchange>,
    /// Why each reply that was empty or refused is so.
    useless: Vec<String>,
    useless_in_a_row: usize,
    /// A replay was asked for more replies than an earlier release had recorded.
    has_run_out: bool,
}

impl Model {
    /// Prepares the model, without contacting its server.
    pub fn open(ModelConfig { setup, access, meter }: ModelConfig, seed: u64) -> Result<Self> {
        meter.set_usage(Usage::default());
        Ok(Self {
            prompts: Prompts::compile(&setup.prompts)?,
            context: setup.context,
            reasoning_room: setup.first_reasoning_room(),
            setup,
            access,
            rng: Rng::new(seed),
            meter,
            usage: Usage::default(),
            exchanges: Vec::new(),
            useless: Vec::new(),
            useless_in_a_row: 0,
            has_run_out: false,
        })
    }

    pub fn name(&self) -> &ModelName {
        &self.setup.model
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Whether its replies are those that an earlier release recorded, to other questions.
    pub fn is_from_earlier_release(&self) -> bool {
        matches!(&self.access, Access::Replay(recording) if recording.is_from_earlier_release)
    }

    /// Whether it is such a replay, and has no more replies.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out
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

    /// Returns the text of the reply, which is empty if the model refuses. It fails if the model
    /// keeps refusing, or keeps giving empty replies.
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
            let reasoning_tokens = self.reasoning_room.min(affordable - reply_tokens);
            let random_bits = (self.rng.bits() >> u32::BITS) as u32;
            let options = self.setup.request(reply_tokens, reasoning_tokens, random_bits);
            let reply = self.send(question, options, abandon)?;
            self.count_if_useless(&reply)?;
            if reply.is_all_reasoning() && self.reasoning_room < self.setup.reasoning {
                self.reasoning_room = self.setup.reasoning;
                continue;
            }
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
        options: RequestOptions,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Reply, Unanswered> {
        let exchange = match &mut self.access {
            Access::Replay(recording) => {
                let recorded = recording.take(&question, self.usage.calls + 1)?;
                self.has_run_out = recorded.is_none();
                recorded.ok_or(Unanswered::OverBudget)?
            }
            Access::Live(connection) => {
                self.meter.set_doing(Some("waiting".into()));
                let reply = connection.ask(&question, options, &self.meter, abandon);
                self.meter.set_doing(None);
                Exchange { label: None, request: question, reply: reply? }
            }
        };
        let reply = exchange.reply.clone();
        self.usage = self.usage + reply.cost(&exchange.request, options.most_written());
        self.meter.set_usage(self.usage);
        self.exchanges.push(exchange);
        Ok(reply)
    }

    fn count_if_useless(&mut self, reply: &Reply) -> Result<()> {
        let Some(why) = reply.why_useless() else {
            self.useless_in_a_row = 0;
            return Ok(());
        };
        self.useless.push(why.clone());
        self.useless_in_a_row += 1;
        // An earlier release went on, so its recording may hold good replies after these.
        if self.useless_in_a_row < MOST_USELESS_IN_A_ROW || self.is_from_earlier_release() {
            return Ok(());
        }
        let model = &self.setup.model;
        Err(anyhow!("{model} gave no answer {MOST_USELESS_IN_A_ROW} times in a row: {why}"))
    }

    /// The error to report if the model has been asked, and not one of its replies held a text.
    pub fn failure_to_answer(&self) -> Option<anyhow::Error> {
        let why = self.useless.last()?;
        let is_all_useless = self.useless.len() == self.exchanges.len();
        (is_all_useless && !self.is_from_earlier_release())
            .then(|| anyhow!("{} gave no answer: {why}", self.setup.model))
    }

    /// The text of recording.jsonl. A replay may write over its own recording, so the exchanges
    /// that it did not reach are kept too.
    pub fn recording(&self) -> Result<Vec<u8>> {
        let unused = match &self.access {
            Access::Replay(recording) => &recording.exchanges[..],
            Access::Live(_) => &[],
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
        let Usage { replies_cut_off, .. } = self.usage;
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
        if let Some(why) = self.useless.last() {
            let count = self.useless.len();
            notes.push(format!("replies that were empty or refused: {count}. In the last, {why}"));
        }
        match &self.access {
            Access::Live(connection) => notes.extend(connection.notes()),
            Access::Replay(recording) if recording.is_from_earlier_release => notes.push(format!(
                "the recording is from an earlier release, whose prompts were different, so its \
                 replies were served in order: {} of {}",
                self.exchanges.len(),
                self.exchanges.len() + recording.exchanges.len()
            )),
            Access::Replay(_) => {}
        }
        notes
    }
}
