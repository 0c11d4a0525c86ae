//! One model for many threads, under one budget and one recording.
//!
//! Each call has a label. Its seed and its place in the recording come from that, and never from
//! the order in which calls happen to be made.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};

use super::config::{Access, ModelConfig};
use super::connection::Connection;
use super::exchange::{Ending, Question, Reply, Unanswered};
use super::journal::Journal;
use super::meter::{Meter, Usage};
use super::prompts::Prompts;
use super::recording::{self, Exchange};
use super::setup::Setup;
use crate::sys::error::{Interrupted, bad_input};
use crate::sys::interrupt;
use crate::sys::outdir::OutDir;

/// After this many calls in a row that failed, or whose replies were empty or refused, the run stops.
const FAILURES_IN_A_ROW: usize = 6;

pub struct Answer {
    /// The reply, or else why there is none.
    pub text: String,
    pub ending: Ending,
    pub usage: Usage,
}

impl Answer {
    fn of(question: &Question, reply: &Reply, reply_tokens: u64) -> Self {
        let usage = reply.cost(question, reply_tokens);
        Self { text: reply.text.clone(), ending: reply.ending, usage }
    }
}

struct State {
    journal: Journal,
    /// Each call takes a connection from here, so their number limits the concurrent calls.
    idle: Vec<Connection>,
    /// What this process has spent. Replies from a recording cost nothing.
    spent: Usage,
    /// The number of calls that are waiting for their reply.
    under_way: u64,
    /// The most that the calls under way can cost.
    reserved_tokens: u64,
    failures_in_a_row: usize,
    last_failure: String,
}

impl State {
    fn count_failures(&mut self, reply: &Reply, has_failed_before: bool) {
        let failure = match reply.ending {
            Ending::Failed => Some(reply.text.clone()),
            _ => reply.why_useless().map(|why| format!("the model keeps giving no answer: {why}")),
        };
        let Some(failure) = failure else {
            self.failures_in_a_row = 0;
            return;
        };
        // A resumed run first repeats the requests that failed. If the server always rejects those,
        // counting them would stop the run before it reached any new one.
        if !has_failed_before {
            self.failures_in_a_row += 1;
        }
        self.last_failure = failure;
    }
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
    /// Allows `at_once` concurrent calls. Replies that an earlier run left in `out` are reused.
    pub fn open(
        ModelConfig { setup, access, meter }: ModelConfig,
        at_once: usize,
        out: &OutDir,
    ) -> Result<Self> {
        let mut earlier = Journal::found_in(out, &setup)?;
        let (journal, idle, replayed) = match access {
            Access::Live(connection) => {
                earlier.save(&setup, out)?;
                (earlier, vec![connection; at_once], None)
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

    /// The failure of one call is an [`Answer`] too. `Err` means that the run cannot go on.
    pub fn ask(&self, label: &str, question: Question) -> Result<Answer> {
        let context = self.setup.context;
        let reply_tokens = self.setup.reply_room(context);
        let most_tokens = question.tokens() + reply_tokens;

        let state = self.lock();
        let recorded = state.journal.find(label, &question);
        // A live run repeats a call that failed, but a replay must fail as the recorded run did.
        if let Some(recorded) = recorded
            && (recorded.is_answered() || self.replayed.is_some())
        {
            return Ok(Answer::of(&question, &recorded.reply, reply_tokens));
        }
        let has_failed_before = recorded.is_some();
        if most_tokens > context {
            let text = format!("it needs a --context of {most_tokens}");
            return Ok(Answer { text, ending: Ending::TooLong, usage: Usage::default() });
        }
        if let Some(path) = &self.replayed {
            let nearest = state.journal.labelled(label).last();
            return Err(recording::not_recorded(path, label, nearest, &question));
        }

        let (mut connection, reasoning_tokens) = self.start_call(state, most_tokens)?;
        let options = self.setup.request(reply_tokens, reasoning_tokens, bits_of(label));
        let reply = match connection.ask(&question, options, &self.meter, &interrupt::received) {
            Ok(reply) => Ok(reply),
            Err(Unanswered::Failed(error)) => Ok(Reply::failed(format!("{error:#}"))),
            Err(_) => Err(Interrupted),
        };
        let mut state = self.end_call(connection, most_tokens + reasoning_tokens);

        let reply = reply?;
        let answer = Answer::of(&question, &reply, reply_tokens);
        state.count_failures(&reply, has_failed_before);
        state.spent = state.spent + answer.usage;
        self.meter.set_usage(state.spent);
        state.journal.add(Exchange { label: Some(label.into()), request: question, reply })?;
        Ok(answer)
    }

    /// Waits until a connection is free and the budgets are sure to cover a call of up to `most`
    /// tokens. It also returns how many more the call may spend on reasoning.
    fn start_call(&self, mut state: MutexGuard<'_, State>, most: u64) -> Result<(Connection, u64)> {
        let Setup { max_calls, max_tokens, .. } = self.setup;
        loop {
            if state.failures_in_a_row >= FAILURES_IN_A_ROW {
                return Err(anyhow!("{}", state.last_failure));
            }
            let has_calls = state.spent.calls + state.under_way < max_calls;
            let committed = state.spent.tokens().saturating_add(state.reserved_tokens + most);
            if has_calls
                && let Some(spare) = max_tokens.checked_sub(committed)
                && let Some(connection) = state.idle.pop()
            {
                let reasoning = self.setup.first_reasoning_room().min(spare);
                state.under_way += 1;
                state.reserved_tokens += most + reasoning;
                self.meter.set_doing(Some("waiting".into()));
                return Ok((connection, reasoning));
            }
            // Only the end of another call can free a connection or reserved tokens.
            if state.under_way == 0 {
                let budget = if has_calls {
                    format!(
                        "--max-tokens {max_tokens} leaves no room for a call of up to {most} tokens"
                    )
                } else {
                    format!("--max-calls {max_calls} is spent")
                };
                return Err(bad_input!(
                    "{budget}. Run again to go on, with a larger budget if need be"
                ));
            }
            state = self.call_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Gives back what [`Self::start_call`] took. The caller must add the call's real cost before
    /// it drops the lock, or another call could overspend.
    fn end_call(&self, connection: Connection, reserved_tokens: u64) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        state.idle.push(connection);
        state.under_way -= 1;
        state.reserved_tokens -= reserved_tokens;
        self.call_ended.notify_all();
        self.meter.set_doing((state.under_way > 0).then(|| "waiting".into()));
        state
    }

    /// Puts the recording in its final order.
    pub fn save(&self, out: &OutDir) -> Result<()> {
        self.lock().journal.save(&self.setup, out)
    }

    /// What the user should know about how the server took the requests.
    pub fn notes(&self) -> BTreeSet<String> {
        self.lock().idle.iter().flat_map(Connection::notes).collect()
    }
}

fn bits_of(label: &str) -> u32 {
    let hash = Sha256::digest(label);
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
}
