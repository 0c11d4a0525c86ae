//! One model for many threads, under one budget and one recording.
//!
//! Each call has a label. Its seed and its place in the recording come from that, and never from
//! the order in which calls happen to be made.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};

use super::client::Client;
use super::exchange::{Ending, Question, Reply, Unanswered};
use super::journal::Journal;
use super::meter::{Meter, Usage};
use super::prompts::Prompts;
use super::recording::{self, Exchange, Setup};
use super::wire::Terms;
use super::{Access, ModelConfig};
use crate::sys::error::{Interrupted, bad_input};
use crate::sys::interrupt;
use crate::sys::outdir::OutDir;

/// After this many failed calls in a row, it is the server that has failed and not an agent.
const FAILURES_IN_A_ROW: usize = 6;

pub struct Answer {
    /// For an ending without a reply, the reason.
    pub text: String,
    pub ending: Ending,
    pub usage: Usage,
}

struct State {
    journal: Journal,
    /// A call takes one, so their number limits the calls at a time.
    idle: Vec<Client>,
    /// By this process. Replies from a recording cost nothing.
    spent: Usage,
    under_way: u64,
    /// The most that the calls under way can cost.
    reserved_tokens: u64,
    failures_in_a_row: usize,
    last_failure: String,
}

pub struct SharedModel {
    setup: Setup,
    prompts: Prompts,
    meter: Meter,
    replayed: Option<PathBuf>,
    state: Mutex<State>,
    call_ended: Condvar,
}

impl SharedModel {
    /// Takes over the replies that `out` holds already.
    pub fn open(
        ModelConfig { setup, access, meter }: ModelConfig,
        at_once: usize,
        out: &OutDir,
    ) -> Result<Self> {
        let mut earlier = Journal::found_in(out, &setup)?;
        let (journal, idle, replayed) = match access {
            Access::Live { server, timeout } => {
                let client = Client::new(setup.model.clone(), server, timeout)?;
                earlier.save(&setup, out)?;
                (earlier, vec![client; at_once], None)
            }
            Access::Replay(recording) => {
                let journal = Journal::of(recording.exchanges, &recording.path)?;
                if !journal.has_every_reply_of(&earlier) {
                    return Err(bad_input!(
                        "{} holds other replies, which a replay would write over. Choose another --out",
                        out.path().display()
                    ));
                }
                (journal, Vec::new(), Some(recording.path))
            }
        };
        let state = Mutex::new(State {
            journal,
            idle,
            spent: Usage::default(),
            under_way: 0,
            reserved_tokens: 0,
            failures_in_a_row: 0,
            last_failure: String::new(),
        });
        let prompts = Prompts::compile(&setup.prompts)?;
        Ok(Self { setup, prompts, meter, replayed, state, call_ended: Condvar::new() })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn prompts(&self) -> &Prompts {
        &self.prompts
    }

    /// One call's failure is an answer. `Err` means that the run cannot go on.
    pub fn ask(&self, label: &str, question: Question) -> Result<Answer> {
        let Setup { context, temperature, .. } = self.setup;
        let reply_tokens = self.setup.reply_room(context);
        let answer = |reply: &Reply| Answer {
            text: reply.text.clone(),
            ending: reply.ending,
            usage: reply.cost(&question, reply_tokens),
        };
        let state = self.lock();
        let known = state.journal.find(label, &question);
        let has_failed_before = known.is_some();
        if let Some(known) = known.filter(|known| known.is_answered() || self.replayed.is_some()) {
            return Ok(answer(&known.reply));
        } else if question.tokens() + reply_tokens > context {
            let text = format!("it needs a --context of {}", question.tokens() + reply_tokens);
            return Ok(Answer { text, ending: Ending::TooLong, usage: Usage::default() });
        } else if let Some(path) = &self.replayed {
            let nearest = state.journal.labelled(label).last();
            return Err(recording::not_recorded(path, label, nearest, &question));
        }

        let most = question.tokens() + reply_tokens;
        let mut client = self.admit(state, most)?;
        let hash = Sha256::digest(label);
        let seed = u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) >> 1;
        let terms = Terms { reply_tokens, context, temperature, seed };
        let reply = match client.ask(&question, terms, &self.meter, &interrupt::received) {
            Ok(reply) => Ok(reply),
            Err(Unanswered::Failed(error)) => Ok(Reply::failed(format!("{error:#}"))),
            Err(_) => Err(Interrupted),
        };

        let mut state = self.lock();
        state.idle.push(client);
        state.under_way -= 1;
        state.reserved_tokens -= most;
        self.call_ended.notify_all();
        self.meter.set_doing((state.under_way > 0).then(|| "waiting".into()));
        let reply = reply?;
        let answered = answer(&reply);
        if reply.ending == Ending::Failed {
            // Requests that a server always rejects must not keep a resumed run from the rest.
            state.failures_in_a_row += usize::from(!has_failed_before);
            state.last_failure.clone_from(&reply.text);
        } else {
            state.failures_in_a_row = 0;
        }
        state.spent = state.spent + answered.usage;
        self.meter.set_usage(state.spent);
        state.journal.add(Exchange { label: Some(label.into()), request: question, reply })?;
        Ok(answered)
    }

    /// Waits for a free client, and until the budgets are sure to cover a call of up to `most` tokens.
    fn admit(&self, mut state: MutexGuard<'_, State>, most: u64) -> Result<Client> {
        let Setup { max_calls, max_tokens, .. } = self.setup;
        loop {
            let has_calls = state.spent.calls + state.under_way < max_calls;
            let has_tokens =
                state.spent.tokens().saturating_add(state.reserved_tokens + most) <= max_tokens;
            if state.failures_in_a_row >= FAILURES_IN_A_ROW {
                return Err(anyhow!("{}", state.last_failure));
            } else if has_calls
                && has_tokens
                && let Some(client) = state.idle.pop()
            {
                state.under_way += 1;
                state.reserved_tokens += most;
                self.meter.set_doing(Some("waiting".into()));
                return Ok(client);
            } else if state.under_way == 0 {
                let budget = match has_calls {
                    true => format!(
                        "--max-tokens {max_tokens} leaves no room for a call of up to {most} tokens"
                    ),
                    false => format!("--max-calls {max_calls} is spent"),
                };
                return Err(bad_input!(
                    "{budget}. Run again to go on, with a larger budget if need be"
                ));
            }
            state = self.call_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Puts the recording in its final order.
    pub fn save(&self, out: &OutDir) -> Result<()> {
        self.lock().journal.save(&self.setup, out)
    }

    /// What the user should know about how the server took the requests.
    pub fn notes(&self) -> BTreeSet<String> {
        self.lock().idle.iter().flat_map(Client::notes).collect()
    }
}
