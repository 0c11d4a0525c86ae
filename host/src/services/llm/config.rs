//! What the user chose: which model, its limits, and whether it is asked or replayed.

use std::path::Path;
use std::time::Duration;

use super::meter::Meter;
use super::provider::Server;
use super::recording::{Recording, Setup};

/// Where replies come from.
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
    /// The recording that is being replayed, if there is one.
    pub fn replayed(&self) -> Option<&Path> {
        match &self.access {
            Access::Replay(recording) => Some(&recording.path),
            Access::Live { .. } => None,
        }
    }
}
