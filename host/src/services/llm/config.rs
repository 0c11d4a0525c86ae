//! What the user chose: which model, its limits, and whether it is asked or replayed.

use std::path::Path;

use super::connection::Connection;
use super::meter::Meter;
use super::recording::Recording;
use super::setup::Setup;

/// Where replies come from.
#[derive(Clone)]
pub enum Access {
    Live(Connection),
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
            Access::Live(_) => None,
        }
    }
}
