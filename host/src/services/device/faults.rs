//! Sessions with the real request handler, over a line that spoils one frame in one way.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use policy_core::link::{Description, Device, Event, Platform};
use policy_core::{Fixed, Settings, State, Trainer, Weights};

use super::link::{Link, Transport};
use super::{Board, Decision, Session, Traffic, TrainerConfig};

const EPISODES: i32 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Drop,
    /// Flips a bit of the byte that lies this many hundredths into the frame.
    Corrupt(usize),
    Repeat,
    /// Half comes now, and half with the next frame.
    Split,
    /// Comes a byte at a time.
    Trickle,
    /// Comes after this many later frames.
    Delay(usize),
    /// The board resets as the frame passes.
    Reset,
    /// This frame and all after it are lost.
    Silence,
}

#[derive(Default)]
struct Direction {
    frames: usize,
    faults: Vec<(usize, Fault)>,
    /// Each with the number of the frame that it follows.
    held: Vec<(usize, Vec<u8>)>,
    rest_of_split: Vec<u8>,
}

impl Direction {
    /// The pieces that arrive now, and whether the board resets.
    fn carry(&mut self, mut frame: Vec<u8>) -> (Vec<Vec<u8>>, bool) {
        let (index, length) = (self.frames, frame.len());
        self.frames += 1;
        let strikes = |(at, fault): &&(usize, Fault)| {
            *at == index || (*at < index && *fault == Fault::Silence)
        };
        let fault = self.faults.iter().find(strikes).map(|(_, fault)| *fault);
        let mut pieces = vec![std::mem::take(&mut self.rest_of_split)];
        match fault {
            None | Some(Fault::Reset) => pieces.push(frame),
            Some(Fault::Drop | Fault::Silence) => {}
            Some(Fault::Corrupt(place)) => {
                frame[(length - 1) * place / 100] ^= 1 << (index % 8);
                pieces.push(frame);
            }
            Some(Fault::Repeat) => pieces.extend([frame.clone(), frame]),
            Some(Fault::Split) => {
                self.rest_of_split = frame.split_off(length / 2);
                pieces.push(frame);
            }
            Some(Fault::Trickle) => pieces.extend(frame.chunks(1).map(Vec::from)),
            Some(Fault::Delay(frames)) => self.held.push((index + frames, frame)),
        }
        pieces.extend(self.held.extract_if(.., |(due, _)| *due == index).map(|(_, frame)| frame));
        pieces.retain(|piece| !piece.is_empty());
        (pieces, fault == Some(Fault::Reset))
    }
}

#[derive(Default)]
struct Outbox(Vec<Vec<u8>>);

impl Platform for Outbox {
    fn send(&mut self, frame: &[u8]) {
        self.0.push(frame.into());
    }

    fn ticks(&mut self) -> u32 {
        0
    }

    fn take_peak_stack(&mut self) -> u32 {
        0
    }

    fn describe(&mut self) -> Description {
        Description::default()
    }

    fn note(&mut self, _: Event) {}
}

struct Line {
    device: Device,
    /// To the device, and from it.
    directions: Rc<RefCell<[Direction; 2]>>,
    arrived: VecDeque<Vec<u8>>,
}

impl Transport for Line {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        let ([down, up], mut outbox) = (&mut *self.directions.borrow_mut(), Outbox::default());
        let (pieces, resets) = down.carry(bytes.into());
        if resets {
            self.device = Device::NEW;
        }
        pieces.concat().into_iter().for_each(|byte| self.device.receive(byte, &mut outbox));
        for (pieces, resets) in outbox.0.into_iter().map(|frame| up.carry(frame)) {
            match resets {
                true => self.device = Device::NEW,
                false => self.arrived.extend(pieces),
            }
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> Result<usize> {
        let piece = self.arrived.pop_front().unwrap_or_default();
        buffer[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}

fn origin() -> TrainerConfig {
    let weights = Trainer::new(Settings::PAPER, 99).unwrap().weights().clone();
    TrainerConfig { settings: Settings::PPO, seed: 7, weights: Some(weights) }
}

fn state(episode: i32) -> State {
    std::array::from_fn(|feature| Fixed::ratio((episode * 7 + feature as i32 * 13) % 32, 31))
}

fn reward(episode: i32) -> Fixed {
    Fixed::ratio(episode % 5 - 2, 3)
}

type Results = (Vec<Decision>, Weights);

fn on_the_host() -> Results {
    let mut trainer = origin().trainer().unwrap();
    let decide = |episode| {
        trainer.learn(reward(episode), &state(episode));
        Decision { action: trainer.act(&state(episode)), checksum: trainer.weights().checksum() }
    };
    ((0..=EPISODES).map(decide).collect(), trainer.weights().clone())
}

/// Also gives the number of frames that went down.
fn over_a_line(direction: usize, faults: &[(usize, Fault)]) -> Result<(Results, Traffic, usize)> {
    let directions = Rc::new(RefCell::new(<[Direction; 2]>::default()));
    directions.borrow_mut()[direction].faults = faults.into();
    let line =
        Line { device: Device::NEW, directions: directions.clone(), arrived: VecDeque::new() };
    let mut session = Session::new(Board::greet(Link::new("the line", Box::new(line)))?, origin());
    let decide = |episode| session.decide((episode > 0).then(|| reward(episode)), &state(episode));
    let results = ((0..=EPISODES).map(decide).collect::<Result<_>>()?, session.download()?);
    Ok((results, session.traffic().clone(), directions.borrow()[0].frames))
}

fn frames_of_a_clean_run() -> usize {
    over_a_line(0, &[]).unwrap().2
}

#[test]
fn a_clean_line_gives_the_hosts_bits_in_one_round_trip_an_episode() {
    let (results, traffic, frames) = over_a_line(0, &[]).unwrap();
    assert_eq!(results, on_the_host());
    // The handshake, the start, 22 chunks each way and the first decision.
    assert_eq!((frames, traffic.repeats), (1 + 1 + 2 * 22 + 1 + EPISODES as usize, 0));
}

#[test]
fn no_fault_in_any_frame_changes_the_result() {
    use Fault::*;
    let (clean, frames) = (on_the_host(), frames_of_a_clean_run());
    let corruptions = [0, 10, 50, 99, 100].map(Corrupt);
    for fault in
        [Drop, Repeat, Split, Trickle, Delay(1), Delay(2), Delay(30)].into_iter().chain(corruptions)
    {
        for (direction, index) in (0..2).flat_map(|way| (0..frames).map(move |n| (way, n))) {
            let (results, traffic, _) = over_a_line(direction, &[(index, fault)]).unwrap();
            assert!(results == clean, "{fault:?} at frame {index} of direction {direction}");
            if matches!(fault, Drop | Corrupt(50) | Split | Delay(1)) {
                assert_eq!((traffic.repeats, traffic.resets), (1, 0), "{fault:?} at {index}");
            }
        }
    }
}

#[test]
fn a_reset_at_any_frame_changes_nothing_even_during_the_recovery_from_another() {
    let clean = on_the_host();
    for (direction, index) in
        (0..2).flat_map(|way| (2..frames_of_a_clean_run()).map(move |n| (way, n)))
    {
        for gap in [usize::MAX - index, 1, 2, 24, 26] {
            let faults = [(index, Fault::Reset), (index + gap, Fault::Reset)];
            let (results, traffic, _) = over_a_line(direction, &faults).unwrap();
            assert!(results == clean && traffic.resets > 0, "{faults:?} in direction {direction}");
        }
    }
}

#[test]
fn a_board_that_stays_silent_or_keeps_resetting_is_an_error() {
    let error = |direction, faults: &[_]| over_a_line(direction, faults).err().unwrap().to_string();
    for index in 0..frames_of_a_clean_run() {
        for direction in 0..2 {
            assert!(error(direction, &[(index, Fault::Silence)]).contains("has not answered"));
        }
    }
    let resets: Vec<_> = (30..200).step_by(10).map(|index| (index, Fault::Reset)).collect();
    assert!(error(0, &resets).contains("keeps resetting"));
}
