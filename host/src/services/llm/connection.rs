//! The way to a live model, which is a server or a local program.

use std::time::Duration;

use anyhow::Result;

use super::client::Client;
use super::exchange::{Question, Reply, RequestOptions, Unanswered};
use super::meter::Meter;
use super::name::ModelName;
use super::program::Program;
use super::provider::Server;
use crate::sys::confine;

#[derive(Clone)]
pub enum Connection {
    Server(Box<Client>),
    Program(Program),
}

impl Connection {
    /// Fails if the key or the program is missing. It does not contact the model yet.
    pub fn prepare(model: &ModelName, base_url: Option<String>, timeout: Duration) -> Result<Self> {
        match model {
            ModelName::Served(model) => {
                let server = Server::find(model.provider, base_url)?;
                if server.key.is_some() {
                    confine::hide_secrets();
                }
                Ok(Self::Server(Box::new(Client::new(model.clone(), server, timeout)?)))
            }
            ModelName::Command(command_line) => {
                // The program may take a key of its own from the environment.
                confine::hide_secrets();
                Ok(Self::Program(Program::find(command_line, timeout)?))
            }
        }
    }

    /// Blocks until there is a reply, until the retries run out, or until `abandon` returns true.
    pub(super) fn ask(
        &mut self,
        question: &Question,
        options: RequestOptions,
        meter: &Meter,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Reply, Unanswered> {
        match self {
            Self::Server(client) => client.ask(question, options, meter, abandon),
            Self::Program(program) => program.ask(question, options, meter, abandon),
        }
    }

    /// What the user should know about how the server took the requests.
    pub(super) fn notes(&self) -> Vec<String> {
        match self {
            Self::Server(client) => client.notes(),
            Self::Program(_) => Vec::new(),
        }
    }
}
