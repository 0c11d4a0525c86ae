//! One request and its reply, over a line that may lose, damage, repeat or delay any frame.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use policy_core::link::{self, Answer, Command, FromDevice, MAX_FRAME, Receiver, Request};
use serde::Serialize;

use crate::sys::error::Interrupted;
use crate::sys::interrupt;

/// How long to wait before repeating a request. It is longer than an update of `ppo` should take on
/// a Cortex-M0 at 16 MHz, though a repeat that comes too early does no harm.
const WAIT: Duration = Duration::from_millis(250);
const ATTEMPTS: u32 = 16;
const MOST_LOGS_KEPT: usize = 64;

/// Counts of a run's exchanges with its device.
#[derive(Clone, Default, Serialize)]
pub struct Traffic {
    pub port: String,
    pub board: String,
    pub round_trips: u64,
    /// Requests that were sent again because no reply came.
    pub repeats: u64,
    /// How often the board lost its session, which then had to be restored.
    pub resets: u64,
}

/// A line that carries bytes to a device and back.
pub trait Transport {
    fn send(&mut self, bytes: &[u8]) -> Result<()>;
    /// Returns the number of bytes read, which is 0 if none came within `wait`.
    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> Result<usize>;
    /// Why the line is silent, if that is known.
    fn trouble(&self) -> Option<String> {
        None
    }
}

pub struct Link {
    transport: Box<dyn Transport>,
    receiver: Receiver,
    sequence: u32,
    /// Raw defmt messages that nobody has taken yet.
    pub logs: Vec<Vec<u8>>,
    pub traffic: Traffic,
}

impl Link {
    pub fn new(name: &str, transport: Box<dyn Transport>) -> Self {
        Self {
            transport,
            receiver: Receiver::EMPTY,
            // A board answers a repeated sequence number with its stored reply. A random start
            // keeps us from getting the reply to an earlier process's last request.
            sequence: RandomState::new().hash_one(()) as u32,
            logs: Vec::new(),
            traffic: Traffic { port: name.into(), ..Traffic::default() },
        }
    }

    pub fn exchange(&mut self, command: &Command) -> Result<Answer> {
        self.sequence = self.sequence.wrapping_add(1);
        let request = Request { sequence: self.sequence, command: command.clone() };
        let mut buffer = [0; MAX_FRAME];
        let frame = link::encode(&request, &mut buffer)?;
        let mut received = 0;
        for attempt in 0..ATTEMPTS {
            if interrupt::must_stop() {
                return Err(Interrupted.into());
            }
            if attempt > 0 {
                self.traffic.repeats += 1;
            }
            self.transport.send(frame)?;
            if let Some(answer) = self.await_reply(&mut received)? {
                self.traffic.round_trips += 1;
                return Ok(answer);
            }
        }
        let name = &self.traffic.port;
        let seconds = (WAIT * ATTEMPTS).as_secs();
        bail!("the device on {name} has not answered for {seconds} s. {}", self.advice(received))
    }

    /// What to check when no reply comes, given how many bytes did.
    fn advice(&self, received: usize) -> String {
        match self.transport.trouble() {
            Some(trouble) => trouble,
            None if received > 0 => format!(
                "It sent {received} bytes that hold no reply. Check that it runs covhound's firmware, at 115,200 baud"
            ),
            None if self.traffic.round_trips == 0 => {
                "Check that this is the board's port, and that it runs covhound's firmware".into()
            }
            None => "Check its cable and its power".into(),
        }
    }

    /// Waits for the reply to the latest request, and adds the bytes that came to `received`.
    fn await_reply(&mut self, received: &mut usize) -> Result<Option<Answer>> {
        let deadline = Instant::now() + WAIT;
        let mut buffer = [0; MAX_FRAME];
        while let Some(wait) = deadline.checked_duration_since(Instant::now()) {
            let length = self.transport.receive(&mut buffer, wait)?;
            if length == 0 {
                break;
            }
            *received += length;
            if let Some(answer) = self.decode(&buffer[..length]) {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// Takes in all of `bytes`, and returns the reply to the latest request if they complete one.
    /// Log messages are kept. Damaged frames and replies to older requests are dropped.
    fn decode(&mut self, bytes: &[u8]) -> Option<Answer> {
        let mut reply = None;
        for &byte in bytes {
            let Some(Ok(message)) = self.receiver.push(byte) else { continue };
            match postcard::from_bytes(message) {
                Ok(FromDevice::Reply { sequence, answer }) if sequence == self.sequence => {
                    reply = reply.or(Some(answer));
                }
                Ok(FromDevice::Log(log)) if self.logs.len() < MOST_LOGS_KEPT => {
                    self.logs.push(log.into());
                }
                _ => {}
            }
        }
        reply
    }
}
