//! The PPO network, on the host or on a board, and what a replay of it needs.

use anyhow::Result;
use policy_core::{Fixed, State, Trainer, Weights};
use serde::{Deserialize, Serialize};

use crate::services::device::{Board, Decision, Origin, Session, Traffic};

#[allow(clippy::large_enum_variant)]
enum Seat {
    Host(Trainer),
    Board(Session),
}

/// It makes each decision as it hears the reward of the one before, so an episode is one request to a board.
pub struct Learner {
    seat: Seat,
    start: Option<Weights>,
    /// The latest decision, and the state that it was made in.
    latest: Option<(Decision, State)>,
}

/// What a trace lacks for a replay. It is part of report.json.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// After the last episode.
    pub final_state: State,
    pub weights_checksum: u32,
    /// A file of weights in hexadecimal, unless they came from the seed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_weights: Option<String>,
}

impl Record {
    pub fn start(&self) -> Result<Option<Weights>> {
        self.start_weights.as_ref().map(|text| Ok(Weights::load(&hex::decode(text)?)?)).transpose()
    }
}

impl Learner {
    pub fn new(origin: Origin, board: Option<Board>) -> Result<Box<Self>> {
        let start = origin.weights.clone();
        let seat = match board {
            Some(board) => Seat::Board(Session::new(board, origin)),
            None => Seat::Host(origin.trainer()?),
        };
        Ok(Box::new(Self { seat, start, latest: None }))
    }

    /// The action for `state`, which is the one that `learn` was last given.
    pub fn choose(&mut self, state: &State) -> Result<usize> {
        Ok(self.latest.map_or_else(|| self.decide(None, state), |(made, _)| Ok(made))?.action)
    }

    pub fn learn(&mut self, reward: Fixed, next: &State) -> Result<()> {
        self.decide(Some(reward), next).map(drop)
    }

    fn decide(&mut self, reward: Option<Fixed>, state: &State) -> Result<Decision> {
        let decision = match &mut self.seat {
            Seat::Board(session) => session.decide(reward, state)?,
            Seat::Host(trainer) => {
                reward.into_iter().for_each(|reward| trainer.learn(reward, state));
                Decision { action: trainer.act(state), checksum: trainer.weights().checksum() }
            }
        };
        self.latest = Some((decision, *state));
        Ok(decision)
    }

    /// Of the weights, once they have made a decision.
    pub fn checksum(&self) -> Option<u32> {
        self.latest.map(|(decision, _)| decision.checksum)
    }

    pub fn weights(&mut self) -> Result<Weights> {
        match &mut self.seat {
            Seat::Host(trainer) => Ok(trainer.weights().clone()),
            Seat::Board(session) => session.download(),
        }
    }

    pub fn traffic(&self) -> Option<Traffic> {
        match &self.seat {
            Seat::Host(_) => None,
            Seat::Board(session) => Some(session.traffic().clone()),
        }
    }

    pub fn record(&self) -> Result<Option<Record>> {
        let Some((decision, final_state)) = self.latest else { return Ok(None) };
        let save = |weights: &Weights| weights.save(&mut [0; Weights::MAX_BYTES]).map(hex::encode);
        let start_weights = self.start.as_ref().map(save).transpose()?;
        Ok(Some(Record { final_state, weights_checksum: decision.checksum, start_weights }))
    }
}
