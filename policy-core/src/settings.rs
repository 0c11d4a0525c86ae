//! Every constant of the algorithm, in one record.

use serde::{Deserialize, Serialize};

use crate::{Error, Fixed};

/// The longest window that a trainer has room for.
pub(crate) const MAX_WINDOW: usize = 16;

/// How a [`Trainer`](crate::Trainer) learns. Start from a preset and change fields.
///
/// Every `Fixed` field lies between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The step size of gradient descent.
    pub learning_rate: Fixed,
    /// The discount on later rewards, gamma.
    pub discount: Fixed,
    /// The decay of generalised advantage estimation, lambda.
    pub gae_decay: Fixed,
    /// How far the probability ratio may leave 1 before it is clipped, epsilon.
    pub clip: Fixed,
    /// The weight of the value loss.
    pub value_weight: Fixed,
    /// The weight of the entropy bonus.
    pub entropy_weight: Fixed,
    /// A longer gradient is scaled down to this norm. Not 0.
    pub max_gradient_norm: Fixed,
    /// The share of the probability that is spread evenly over all actions.
    pub exploration: Fixed,
    /// A factor on the policy head's Xavier start. Near 0, the first choices are near uniform.
    pub head_scale: Fixed,
    /// How strongly input `n` raises the logit of action `n` at the start, where 1 stands for a
    /// factor of 16. With 0 the start is Xavier's alone.
    pub pass_through: Fixed,
    /// The number of episodes in one update, from 1 to 16.
    pub window: u8,
    /// The number of passes over the window in one update. Not 0.
    pub epochs: u8,
}

impl Settings {
    /// The paper's constants, with an update after each episode. It names no learning rate.
    pub const PAPER: Self = Self {
        learning_rate: Fixed::ratio(1, 100),
        discount: Fixed::ratio(99, 100),
        gae_decay: Fixed::ratio(95, 100),
        clip: Fixed::ratio(2, 10),
        value_weight: Fixed::ratio(1, 2),
        entropy_weight: Fixed::ratio(2, 100),
        max_gradient_norm: Fixed::ONE,
        exploration: Fixed::ZERO,
        head_scale: Fixed::ONE,
        pass_through: Fixed::ZERO,
        window: 1,
        epochs: 1,
    };

    /// The same network and loss, for rewards centred on 0 and a state whose first inputs say how
    /// well each action has done lately.
    pub const PPO: Self = Self {
        learning_rate: Fixed::ratio(4, 100),
        // A strategy's gain shows in its own episode; a long horizon only adds its neighbours' noise.
        discount: Fixed::ratio(1, 10),
        // With less, one favourite crowds out the strategies that end a stall.
        entropy_weight: Fixed::ratio(1, 10),
        exploration: Fixed::ratio(8, 100),
        head_scale: Fixed::ratio(1, 100),
        pass_through: Fixed::ratio(45, 100),
        window: 4,
        epochs: 4,
        ..Self::PAPER
    };

    pub(crate) const ZERO: Self = Self {
        learning_rate: Fixed::ZERO,
        discount: Fixed::ZERO,
        gae_decay: Fixed::ZERO,
        clip: Fixed::ZERO,
        value_weight: Fixed::ZERO,
        entropy_weight: Fixed::ZERO,
        max_gradient_norm: Fixed::ZERO,
        exploration: Fixed::ZERO,
        head_scale: Fixed::ZERO,
        pass_through: Fixed::ZERO,
        window: 0,
        epochs: 0,
    };

    pub(crate) fn check(&self) -> Result<(), Error> {
        let unit = |value| (Fixed::ZERO..=Fixed::ONE).contains(&value);
        let norm = self.max_gradient_norm;
        let checks = [
            ("learning_rate", unit(self.learning_rate)),
            ("discount", unit(self.discount)),
            ("gae_decay", unit(self.gae_decay)),
            ("clip", unit(self.clip)),
            ("value_weight", unit(self.value_weight)),
            ("entropy_weight", unit(self.entropy_weight)),
            ("max_gradient_norm", unit(norm) && norm != Fixed::ZERO),
            ("exploration", unit(self.exploration)),
            ("head_scale", unit(self.head_scale)),
            ("pass_through", unit(self.pass_through)),
            ("window", (1..=MAX_WINDOW).contains(&usize::from(self.window))),
            ("epochs", self.epochs > 0),
        ];
        checks
            .iter()
            .find(|(_, holds)| !holds)
            .map_or(Ok(()), |(name, _)| Err(Error::Setting(name)))
    }
}
