//! A trainer that runs on a board. If the board resets, the host restores it from the history of
//! states and rewards.

use anyhow::{Result, bail, ensure};
use policy_core::link::{self, Answer, Command, Download, Refusal};
use policy_core::{ACTIONS, Fixed, Settings, State, Trainer, Weights};

use super::board::{Board, REFLASH, unexpected};
use super::link::Traffic;

const MOST_RESETS_IN_A_ROW: u32 = 5;

/// All that a trainer starts from.
#[derive(Clone)]
pub struct TrainerConfig {
    pub settings: Settings,
    pub seed: u64,
    /// Weights to start from, in place of the random ones that the seed gives.
    pub weights: Option<Weights>,
}

impl TrainerConfig {
    pub fn trainer(&self) -> Result<Trainer> {
        let mut trainer = Trainer::new(self.settings, self.seed)?;
        if let Some(weights) = &self.weights {
            trainer.set_weights(weights.clone());
        }
        Ok(trainer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub action: usize,
    /// The checksum of the weights that made the decision.
    pub checksum: u32,
}

pub struct Session {
    board: Board,
    origin: TrainerConfig,
    /// Whether the board holds our trainer, as far as is known.
    is_open: bool,
    /// The state at each decision. `rewards[i]` is what the decision at `states[i]` earned.
    states: Vec<State>,
    rewards: Vec<Fixed>,
    last: Option<Decision>,
}

fn decision(answer: Answer) -> Result<Decision> {
    match answer {
        Answer::Decision { action, checksum } if usize::from(action) < ACTIONS => {
            Ok(Decision { action: action.into(), checksum })
        }
        other => Err(unexpected(&other)),
    }
}

impl Session {
    pub fn new(board: Board, origin: TrainerConfig) -> Self {
        Self { board, origin, is_open: false, states: Vec::new(), rewards: Vec::new(), last: None }
    }

    /// Makes the next decision. `reward` is what the previous one earned, and `None` for the first.
    pub fn decide(&mut self, reward: Option<Fixed>, state: &State) -> Result<Decision> {
        let command = match reward {
            Some(reward) => Command::Step { reward, next: *state },
            None => Command::Act(*state),
        };
        let decision = decision(self.ask(&command)?)?;
        self.states.push(*state);
        self.rewards.extend(reward);
        self.last = Some(decision);
        Ok(decision)
    }

    pub fn download(&mut self) -> Result<Weights> {
        let mut download = Download::EMPTY;
        while let Some(command) = download.request() {
            match self.ask(&command)? {
                Answer::Parameters(chunk) if download.receive(&chunk) => {}
                other => return Err(unexpected(&other)),
            }
        }
        Ok(download.finish())
    }

    pub fn traffic(&self) -> &Traffic {
        &self.board.link.traffic
    }

    pub fn into_board(self) -> Board {
        self.board
    }

    fn ask(&mut self, command: &Command) -> Result<Answer> {
        for _ in 0..=MOST_RESETS_IN_A_ROW {
            if !self.is_open {
                self.is_open = self.restore()?;
            }
            if self.is_open
                && let Some(answer) = self.ask_each([command.clone()])?
            {
                return Ok(answer);
            }
            self.is_open = false;
            self.board.link.traffic.resets += 1;
        }
        bail!("the device on {} keeps resetting. Check its power", self.traffic().port)
    }

    /// Returns the last answer, or `None` if the board has lost the session.
    fn ask_each(&mut self, commands: impl IntoIterator<Item = Command>) -> Result<Option<Answer>> {
        let mut last = None;
        for command in commands {
            match self.board.ask(&command)? {
                Answer::Refused(Refusal::OutOfSequence) => return Ok(None),
                refusal @ Answer::Refused(_) => return Err(unexpected(&refusal)),
                answer => last = Some(answer),
            }
        }
        Ok(last)
    }

    /// Brings the board to where the session stands. Returns false if it resets meanwhile.
    ///
    /// The trainer updates its weights once in each window of episodes. The host computes the same
    /// bits as the board, so it replays all whole windows itself and uploads the result. Only the
    /// unfinished window is replayed over the slow line, however long the session has been.
    fn restore(&mut self) -> Result<bool> {
        let TrainerConfig { settings, seed, .. } = self.origin;
        let mut trainer = self.origin.trainer()?;
        let learnt = self.rewards.len() - self.rewards.len() % usize::from(settings.window);
        for (pair, reward) in self.states.windows(2).zip(&self.rewards[..learnt]) {
            trainer.act(&pair[0]);
            trainer.learn(*reward, &pair[1]);
        }
        let mut setup = vec![Command::Start { settings, seed }];
        if learnt > 0 {
            setup.extend(link::continuation(&trainer));
        } else if let Some(weights) = &self.origin.weights {
            setup.extend(link::upload(weights));
        }
        let disagrees = format!(
            "the device on {} computes other bits than the host. {REFLASH}",
            self.traffic().port
        );
        let Some(answer) = self.ask_each(setup)? else { return Ok(false) };
        ensure!(answer == Answer::Done(trainer.weights().checksum()), disagrees);

        if let Some((first, later)) = self.states[learnt..].split_first() {
            let mut window = vec![Command::Act(*first)];
            for (&reward, &next) in self.rewards[learnt..].iter().zip(later) {
                window.push(Command::Step { reward, next });
            }
            let Some(answer) = self.ask_each(window)? else { return Ok(false) };
            ensure!(Some(decision(answer)?) == self.last, disagrees);
        }
        Ok(true)
    }
}
