//! The device's request handler: bytes in, frames out.

use super::frame::{MAX_FRAME, Receiver, encode};
use super::measure::{Arithmetic, Costs, Workspace};
use super::message::{Answer, Command, Description, FromDevice, Greeting, Refusal};
use crate::{Settings, State, Trainer};

/// What the handler needs of a board.
pub trait Platform {
    /// Writes a frame to the host.
    fn send(&mut self, frame: &[u8]);
    /// Reads a timer, which may wrap.
    fn ticks(&mut self) -> u32;
    /// The deepest that the stack has been since the last call, in bytes.
    fn take_peak_stack(&mut self) -> u32;
    /// Measures and describes the board.
    fn describe(&mut self) -> Description;
    /// Hears of something worth a log message. That is always before a reply, when the host sends nothing.
    fn note(&mut self, event: Event);
}

/// Something worth a log message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Event {
    Started { window: u8, epochs: u8, seed: u64 },
    Discarded { frames: u32 },
    Repeated { sequence: u32 },
    Refused { sequence: u32, why: Refusal },
}

/// All the state of a device. It is large, and belongs in a static.
pub struct Device {
    receiver: Receiver,
    damaged_frames: u32,
    workspace: Workspace,
    /// Whether the workspace holds a trainer that `Start` made.
    has_session: bool,
    /// The number of the last request that was carried out, and its answer.
    last: Option<(u32, Answer)>,
}

impl Device {
    /// As after a reset.
    pub const NEW: Self = Self {
        receiver: Receiver::EMPTY,
        damaged_frames: 0,
        workspace: Workspace::BLANK,
        has_session: false,
        last: None,
    };

    /// Takes one byte from the host, and replies if it ends a sound frame.
    pub fn receive(&mut self, byte: u8, platform: &mut impl Platform) {
        let Some(frame) = self.receiver.push(byte) else { return };
        let Some((sequence, command)) =
            frame.ok().and_then(|message| postcard::take_from_bytes(message).ok())
        else {
            self.damaged_frames = self.damaged_frames.saturating_add(1);
            return;
        };
        let command = postcard::from_bytes(command).map_err(|_| Refusal::Unknown);
        if self.damaged_frames > 0 {
            platform.note(Event::Discarded { frames: core::mem::take(&mut self.damaged_frames) });
        }
        let answer = command.and_then(|command| self.answer(sequence, &command, platform));
        let answer = answer.unwrap_or_else(|why| {
            platform.note(Event::Refused { sequence, why });
            Answer::Refused(why)
        });
        send(&FromDevice::Reply { sequence, answer }, platform);
    }

    fn answer(
        &mut self,
        sequence: u32,
        command: &Command,
        platform: &mut impl Platform,
    ) -> Result<Answer, Refusal> {
        let is_next = self.last.as_ref().is_some_and(|(last, _)| last.wrapping_add(1) == sequence);
        let answer = match (command, &self.last, &mut self.workspace) {
            // These two change nothing, so that a late copy of one cannot upset a session.
            (Command::Hello, ..) => return Ok(Answer::Hello(Greeting::OURS)),
            (Command::Describe, ..) => return Ok(Answer::Description(platform.describe())),
            (_, Some((last, answer)), _) if *last == sequence => {
                platform.note(Event::Repeated { sequence });
                return Ok(answer.clone());
            }
            (&Command::Start { settings, seed }, ..) => self.start(settings, seed, platform)?,
            (&Command::Measure { arithmetic, settings }, ..) => {
                self.measure(arithmetic, settings, platform)?
            }
            (_, _, Workspace::Fixed(trainer)) if is_next && self.has_session => {
                train(trainer, command)?
            }
            _ => return Err(Refusal::OutOfSequence),
        };
        self.last = Some((sequence, answer.clone()));
        Ok(answer)
    }

    fn start(
        &mut self,
        settings: Settings,
        seed: u64,
        platform: &mut impl Platform,
    ) -> Result<Answer, Refusal> {
        self.has_session = false;
        self.workspace.prepare_for(Arithmetic::Fixed);
        let Workspace::Fixed(Trainer { weights, learner }) = &mut self.workspace else {
            return Err(Refusal::Unknown);
        };
        learner.start(&mut weights.layers, settings, seed).map_err(|_| Refusal::OutOfRange)?;
        self.has_session = true;
        platform.note(Event::Started { window: settings.window, epochs: settings.epochs, seed });
        Ok(Answer::Done(weights.checksum()))
    }

    fn measure(
        &mut self,
        arithmetic: Arithmetic,
        settings: Settings,
        platform: &mut impl Platform,
    ) -> Result<Answer, Refusal> {
        self.has_session = false;
        platform.take_peak_stack();
        let costs = self.workspace.measure(arithmetic, settings, &mut || platform.ticks());
        let costs = costs.map_err(|_| Refusal::OutOfRange)?;
        Ok(Answer::Costs(Costs { peak_stack: platform.take_peak_stack(), ..costs }))
    }
}

/// The commands of a session.
#[inline(never)]
fn train(trainer: &mut Trainer, command: &Command) -> Result<Answer, Refusal> {
    let decide = |trainer: &mut Trainer, state: &State| Answer::Decision {
        action: trainer.act(state) as u8,
        checksum: trainer.weights.checksum(),
    };
    match command {
        Command::Act(state) => return Ok(decide(trainer, state)),
        Command::Step { reward, next } => {
            trainer.learn(*reward, next);
            return Ok(decide(trainer, next));
        }
        Command::Download { first } => {
            let chunk = Some(trainer.weights.chunk(*first)).filter(|chunk| !chunk.is_empty());
            return chunk.map(Answer::Parameters).ok_or(Refusal::OutOfRange);
        }
        Command::Upload { first, parameters } if trainer.weights.store(*first, parameters) => {
            trainer.learner.forget_episodes();
        }
        Command::Reseed(words) => trainer.learner.rng.0 = *words,
        _ => return Err(Refusal::OutOfRange),
    }
    Ok(Answer::Done(trainer.weights.checksum()))
}

/// Not inlined, so that its buffer is not on the stack while the trainer works.
#[inline(never)]
fn send(message: &FromDevice, platform: &mut impl Platform) {
    if let Ok(frame) = encode(message, &mut [0; MAX_FRAME]) {
        platform.send(frame);
    }
}
