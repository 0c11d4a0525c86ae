//! What a model has cost so far, for a progress line to read at any moment.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub replies_cut_off: u64,
    pub refusals: u64,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            replies_cut_off: self.replies_cut_off + other.replies_cut_off,
            refusals: self.refusals + other.refusals,
        }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), std::ops::Add::add)
    }
}

#[derive(Clone, Default)]
pub struct Reading {
    pub usage: Usage,
    /// Set while a call is under way.
    pub doing: Option<String>,
}

#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Reading>>);

impl Meter {
    fn lock(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self) -> Reading {
        self.lock().clone()
    }

    pub(super) fn set_doing(&self, doing: Option<String>) {
        self.lock().doing = doing;
    }

    pub(super) fn set_usage(&self, usage: Usage) {
        self.lock().usage = usage;
    }
}
