//! A trainer that lives on a board, and is brought back if the board resets.

use anyhow::{Result, bail, ensure};
use policy_core::link::{self, Answer, Command, Download, Refusal};
use policy_core::{ACTIONS, Fixed, Settings, State, Trainer, Weights};

use super::{Board, REFLASH, Traffic, unexpected};

const MOST_RESETS_IN_A_ROW: u32 = 5;

/// All that a trainer starts from.
#[derive(Clone)]
pub struct Origin {
    pub settings: Settings,
    pub seed: u64,
    /// In place of those that the seed gives.
    pub weights: Option<Weights>,
}

impl Origin {
    pub fn trainer(&self) -> Result<Trainer> {
        let mut trainer = Trainer::new(self.settings, self.seed)?;
        self.weights.iter().for_each(|weights| trainer.set_weights(weights.clone()));
        Ok(trainer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub action: usize,
    /// Of the weights that made it.
    pub checksum: u32,
}

pub struct Session {
    board: Board,
    origin: Origin,
    /// Whether the board holds our trainer, as far as is known.
    is_open: bool,
    /// What each decision saw. The reward of the same index led to the next one.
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
    pub fn new(board: Board, origin: Origin) -> Self {
        Self { board, origin, is_open: false, states: Vec::new(), rewards: Vec::new(), last: None }
    }

    /// The first decision, or with the last one's reward the next.
    pub fn decide(&mut self, reward: Option<Fixed>, state: &State) -> Result<Decision> {
        let command =
            reward.map_or(Command::Act(*state), |reward| Command::Step { reward, next: *state });
        let decision = decision(self.ask(&command)?)?;
        self.states.push(*state);
        self.rewards.extend(reward);
        Ok(*self.last.insert(decision))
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
            self.is_open = self.is_open || self.open()?.is_some();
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

    /// Gives the last answer, or `None` if the board has lost the session.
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

    /// Brings the board to where the session stands. The host, which gets the same bits, works out the
    /// last update's weights, so this takes no longer after a million episodes than after ten.
    fn open(&mut self) -> Result<Option<()>> {
        let (Origin { settings, seed, .. }, mut trainer) =
            (self.origin.clone(), self.origin.trainer()?);
        let settled = self.rewards.len() - self.rewards.len() % usize::from(settings.window);
        for (pair, reward) in self.states.windows(2).zip(&self.rewards[..settled]) {
            trainer.act(&pair[0]);
            trainer.learn(*reward, &pair[1]);
        }
        let mut setup = vec![Command::Start { settings, seed }];
        match settled {
            0 => setup.extend(self.origin.weights.iter().flat_map(link::upload)),
            _ => setup.extend(link::continuation(&trainer)),
        }
        let disagrees = format!(
            "the device on {} computes other bits than the host. {REFLASH}",
            self.traffic().port
        );
        let Some(answer) = self.ask_each(setup)? else { return Ok(None) };
        ensure!(answer == Answer::Done(trainer.weights().checksum()), disagrees);

        if let Some((first, later)) = self.states[settled..].split_first() {
            let steps = self.rewards[settled..].iter().zip(later);
            let steps = steps.map(|(&reward, &next)| Command::Step { reward, next });
            let window: Vec<_> = [Command::Act(*first)].into_iter().chain(steps).collect();
            let Some(answer) = self.ask_each(window)? else { return Ok(None) };
            ensure!(Some(decision(answer)?) == self.last, disagrees);
        }
        Ok(Some(()))
    }
}
