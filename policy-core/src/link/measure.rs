//! What the learner costs on this target, in either number type.

use core::hint::black_box;

use serde::{Deserialize, Serialize};

use crate::learner::{Learner, clipped};
use crate::network::Layers;
use crate::number::Number;
use crate::rng::Rng;
use crate::{Error, Fixed, Settings, State, Trainer};

/// Updates to take the mean of.
const ROUNDS: u32 = 4;

/// The number type to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arithmetic {
    /// The policy's own.
    Fixed,
    /// The same code on `f32`.
    Float,
}

/// Means, in a timer's ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Costs {
    /// Through the network, to both heads.
    pub forward: u32,
    /// A forward pass, the softmax and a draw.
    pub decision: u32,
    /// All epochs over one window.
    pub update: u32,
    /// In bytes, if the platform can tell.
    pub peak_stack: u32,
}

/// The memory of one learner of either kind, since a small chip has no room for two.
#[repr(u8)]
pub(super) enum Workspace {
    Fixed(Trainer),
    Float(Layers<f32>, Learner<f32>),
}

impl Workspace {
    pub const BLANK: Self = Self::Fixed(Trainer::BLANK);

    pub fn measure(
        &mut self,
        arithmetic: Arithmetic,
        settings: Settings,
        ticks: &mut dyn FnMut() -> u32,
    ) -> Result<Costs, Error> {
        self.prepare_for(arithmetic);
        match self {
            Self::Fixed(Trainer { weights, learner }) => {
                time(&mut weights.layers, learner, settings, ticks)
            }
            Self::Float(network, learner) => time(network, learner, settings, ticks),
        }
    }

    pub fn prepare_for(&mut self, arithmetic: Arithmetic) {
        // Constants, so that they are copied from flash and not built on the stack.
        match arithmetic {
            Arithmetic::Fixed => *self = Self::BLANK,
            Arithmetic::Float => *self = const { Self::Float(Layers::ZERO, Learner::BLANK) },
        }
    }
}

/// Runs the measurement that a device runs. `ticks` reads a timer, which may wrap.
pub fn measure(
    arithmetic: Arithmetic,
    settings: Settings,
    mut ticks: impl FnMut() -> u32,
) -> Result<Costs, Error> {
    let mut workspace = Workspace::BLANK;
    workspace.measure(arithmetic, settings, &mut ticks)
}

/// Every feature is above zero, so no product of the first layer is skipped.
fn dense_state(rng: &mut Rng) -> State {
    core::array::from_fn(|_| rng.below(Fixed::ONE) + Fixed::from_bits(1))
}

#[inline(never)]
fn time<N: Number>(
    network: &mut Layers<N>,
    learner: &mut Learner<N>,
    settings: Settings,
    ticks: &mut dyn FnMut() -> u32,
) -> Result<Costs, Error> {
    learner.start(network, settings, 1)?;
    let mut timed = |total: &mut u32, work: &mut dyn FnMut()| {
        let started = ticks();
        work();
        *total = total.saturating_add(ticks().wrapping_sub(started));
    };
    let (mut rng, mut total) = (Rng::new(2), Costs::default());
    let (mut state, episodes) = (dense_state(&mut rng), ROUNDS * u32::from(settings.window));
    for _ in 0..episodes {
        let inputs = clipped(&state);
        timed(&mut total.forward, &mut || _ = black_box(network.forward(black_box(&inputs))));
        timed(&mut total.decision, &mut || _ = black_box(learner.act(network, &state)));
        let reward = rng.below(Fixed::ONE + Fixed::ONE) - Fixed::ONE;
        state = dense_state(&mut rng);
        timed(&mut total.update, &mut || learner.learn(network, reward, &state));
    }
    Ok(Costs {
        forward: total.forward / episodes,
        decision: total.decision / episodes,
        update: total.update / ROUNDS,
        peak_stack: 0,
    })
}
