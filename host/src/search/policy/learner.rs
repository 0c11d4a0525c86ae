//! The PPO network, on the host or on a board, and the record that lets a run of it be replayed.

use anyhow::Result;
use policy_core::{Fixed, State, Trainer, Weights};
use serde::{Deserialize, Serialize};

use crate::services::device::{Board, Decision, Session, Traffic, TrainerConfig};

/// Where the network runs. Both give the same results, to the bit.
#[allow(clippy::large_enum_variant)]
enum Backend {
    Host(Trainer),
    Board(Session),
}

#[derive(Clone, Copy)]
struct LatestDecision {
    decision: Decision,
    /// The state that it was made in.
    state: State,
}

/// A network that chooses actions and learns from their rewards.
///
/// [`Self::learn`] already makes the next decision, and [`Self::choose`] only looks it up. That way
/// an episode costs one request to a board instead of two.
pub struct Learner {
    backend: Backend,
    /// `None` if the first weights were made from the seed.
    start_weights: Option<Weights>,
    /// The label that its weights get.
    feature_set: u8,
    latest: Option<LatestDecision>,
}

/// What `covhound policy replay` needs besides the trace. It is a part of report.json.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The state after the last episode.
    pub final_state: State,
    pub weights_checksum: u32,
    /// A file of weights in hexadecimal. It is left out if they were made from the seed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_weights: Option<String>,
    /// Which features the states hold. See [`Weights::feature_set`].
    #[serde(default)]
    pub feature_set: u8,
}

impl Record {
    /// Decodes the weights that the run started from.
    pub fn start(&self) -> Result<Option<Weights>> {
        let Some(text) = &self.start_weights else { return Ok(None) };
        Ok(Some(Weights::load(&hex::decode(text)?)?))
    }
}

impl Learner {
    pub fn new(origin: TrainerConfig, feature_set: u8, board: Option<Board>) -> Result<Box<Self>> {
        let start_weights = origin.weights.clone();
        let backend = match board {
            Some(board) => Backend::Board(Session::new(board, origin)),
            None => Backend::Host(origin.trainer()?),
        };
        Ok(Box::new(Self { backend, start_weights, feature_set, latest: None }))
    }

    /// Returns the action for `state`. After the first episode, that must be the state that
    /// [`Self::learn`] was last given.
    pub fn choose(&mut self, state: &State) -> Result<usize> {
        let decision = match self.latest {
            Some(latest) => latest.decision,
            None => self.decide(None, state)?,
        };
        Ok(decision.action)
    }

    /// Learns from the reward of the latest action, and decides on the action for the next state.
    pub fn learn(&mut self, reward: Fixed, next: &State) -> Result<()> {
        self.decide(Some(reward), next)?;
        Ok(())
    }

    fn decide(&mut self, reward: Option<Fixed>, state: &State) -> Result<Decision> {
        let decision = match &mut self.backend {
            Backend::Board(session) => session.decide(reward, state)?,
            Backend::Host(trainer) => {
                if let Some(reward) = reward {
                    trainer.learn(reward, state);
                }
                Decision { action: trainer.act(state), checksum: trainer.weights().checksum() }
            }
        };
        self.latest = Some(LatestDecision { decision, state: *state });
        Ok(decision)
    }

    /// The checksum of the weights that made the latest decision, if there has been one.
    pub fn checksum(&self) -> Option<u32> {
        self.latest.map(|latest| latest.decision.checksum)
    }

    pub fn weights(&mut self) -> Result<Weights> {
        let weights = match &mut self.backend {
            Backend::Host(trainer) => trainer.weights().clone(),
            Backend::Board(session) => session.download()?,
        };
        Ok(weights.with_feature_set(self.feature_set))
    }

    /// The figures of the link to the board, if the network runs on one.
    pub fn traffic(&self) -> Option<Traffic> {
        match &self.backend {
            Backend::Host(_) => None,
            Backend::Board(session) => Some(session.traffic().clone()),
        }
    }

    /// Returns `None` if it has made no decision, and so has nothing to replay.
    pub fn record(&self) -> Result<Option<Record>> {
        let Some(LatestDecision { decision, state }) = self.latest else { return Ok(None) };
        let start_weights = match &self.start_weights {
            Some(weights) => Some(hex::encode(weights.save(&mut [0; Weights::MAX_BYTES])?)),
            None => None,
        };
        Ok(Some(Record {
            final_state: state,
            weights_checksum: decision.checksum,
            start_weights,
            feature_set: self.feature_set,
        }))
    }
}
