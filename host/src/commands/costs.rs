//! `covhound policy bench`: what the policy costs here or on a board, beside the same code on floats.

use std::time::{Duration, Instant};

use anyhow::Result;
use policy_core::link::{self, Answer, Arithmetic, Command, Costs, Description};
use policy_core::{Fixed, INPUTS, Settings};

use crate::services::device::{self, Board, Session, Timer, TrainerConfig, unexpected};

const HOST_REPEATS: usize = 201;
const ROUND_TRIPS: usize = 41;

/// What a target's timer counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Nanoseconds,
    Cycles {
        hertz: u32,
    },
    Instructions {
        per_tick: f64,
    },
    /// An emulator's timer that follows real time, which says nothing about a board.
    Ticks,
}

impl Unit {
    /// A serial port may lead to an emulator too. So the unit is told from how long the board says
    /// that a loop of two instructions took, measured twice.
    fn of(description: &Description) -> Self {
        let [first, second] = description.calibration;
        let per_turn = f64::from(first) / f64::from(Description::CALIBRATION_TURNS);
        if first == 0 || first.abs_diff(second) > 1 + first / 10_000 {
            Self::Ticks
        } else if per_turn > 2.5 {
            // On every Cortex-M below the M7, a subtraction and a taken branch need three cycles or more.
            Self::Cycles { hertz: description.timer_hertz }
        } else {
            Self::Instructions { per_tick: 2.0 / per_turn }
        }
    }
}

pub struct Measured {
    pub unit: Unit,
    /// The costs of each policy, first in fixed point and then in floats.
    pub paper: [Costs; 2],
    pub ppo: [Costs; 2],
    pub board: Option<OnBoard>,
}

pub struct OnBoard {
    pub description: Description,
    /// The median for an episode of `ppo`, in real time.
    pub round_trip: Duration,
}

fn median<T: Ord + Copy>(mut all: Vec<T>) -> T {
    all.sort_unstable();
    all[all.len() / 2]
}

fn each_case(
    mut measure: impl FnMut(Arithmetic, Settings) -> Result<Costs>,
) -> Result<[[Costs; 2]; 2]> {
    let mut pair = |settings| {
        anyhow::Ok([measure(Arithmetic::Fixed, settings)?, measure(Arithmetic::Float, settings)?])
    };
    Ok([pair(Settings::PAPER)?, pair(Settings::PPO)?])
}

pub fn on_host() -> Result<Measured> {
    let started = Instant::now();
    let [paper, ppo] = each_case(|arithmetic, settings| {
        let once = |_| link::measure(arithmetic, settings, || started.elapsed().as_nanos() as u32);
        let all = (0..HOST_REPEATS).map(once).collect::<Result<Vec<_>, _>>()?;
        let of = |cost: fn(&Costs) -> u32| median(all.iter().map(cost).collect());
        Ok(Costs {
            forward: of(|costs| costs.forward),
            decision: of(|costs| costs.decision),
            update: of(|costs| costs.update),
            peak_stack: 0,
        })
    })?;
    Ok(Measured { unit: Unit::Nanoseconds, paper, ppo, board: None })
}

pub fn on_device(settings: &device::DeviceConfig) -> Result<Measured> {
    // A whole session comes first, so that the peak stack covers every command.
    let mut origin = TrainerConfig { settings: Settings::PPO, seed: 1, weights: None };
    origin.weights = Some(origin.trainer()?.weights().clone());
    let mut session = Session::new(Board::connect(settings, Timer::Instructions)?, origin);
    let state = [Fixed::ratio(1, 2); INPUTS];
    session.decide(None, &state)?;
    let round_trip = |_| {
        let started = Instant::now();
        session.decide(Some(Fixed::ONE), &state).map(|_| started.elapsed())
    };
    let round_trip = median((0..ROUND_TRIPS).map(round_trip).collect::<Result<_>>()?);
    session.download()?;

    let mut board = session.into_board();
    let [paper, ppo] = each_case(|arithmetic, settings| {
        match board.ask(&Command::Measure { arithmetic, settings })? {
            Answer::Costs(costs) => Ok(costs),
            other => Err(unexpected(&other)),
        }
    })?;
    let description = board.describe()?;
    let unit = Unit::of(&description);
    Ok(Measured { unit, paper, ppo, board: Some(OnBoard { description, round_trip }) })
}

#[test]
fn the_known_loop_tells_a_board_from_an_emulator() {
    let unit = |calibration| {
        Unit::of(&Description { calibration, timer_hertz: 16_000_000, ..Description::default() })
    };
    assert_eq!(unit([400_012, 400_010]), Unit::Cycles { hertz: 16_000_000 });
    assert_eq!(unit([3200, 3201]), Unit::Instructions { per_tick: 62.5 });
    assert_eq!(unit([200_000, 200_000]), Unit::Instructions { per_tick: 1.0 });
    assert_eq!(unit([391_000, 348_000]), Unit::Ticks);
}
