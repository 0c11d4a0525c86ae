//! Policies, which choose the strategy of each episode and learn from how it went.
//!
//! This is reinforcement learning with the eight strategies as its actions. Before an episode, the
//! policy is shown a *state* and chooses an action. Afterwards it gets a *reward*. The network and
//! its training are in the `policy-core` crate, so that they can also run on a microcontroller.
//!
//! - [`agent`]: the policy itself, which puts a state, a reward and a way of choosing together.
//! - [`config`]: which policy the user asked for, and its options.
//! - [`learner`]: the PPO network, on the host or on a board.
//! - [`bandit`]: the UCB bandit that the network is compared with.
//! - [`state`]: what a policy may know, and the paper's features.
//! - [`features`]: the features and the reward of `ppo`.
//! - [`first_features`]: the features that older weights were trained on.
//! - [`reward`]: how an episode's progress becomes a reward.
//! - [`start`]: the weights that the network starts from, and their files.

mod agent;
mod bandit;
mod config;
mod features;
mod first_features;
mod learner;
mod reward;
mod start;
mod state;

pub use self::agent::Policy;
pub use self::config::{PolicyConfig, PolicyKind};
pub use self::learner::{Learner, Record};
pub use self::reward::{Progress, RewardWeights};
pub use self::start::{Start, save_weights};
pub use self::state::{Backlogs, Situation, SubjectKind};
