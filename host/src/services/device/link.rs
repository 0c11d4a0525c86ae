//! One request and its reply, over a line that may lose, damage, repeat or delay any frame.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use policy_core::link::{self, Answer, Command, FromDevice, MAX_FRAME, Receiver, Request};

use super::Traffic;
use crate::sys::error::Interrupted;
use crate::sys::interrupt;

/// Longer than an update of `ppo` should take on a Cortex-M0 at 16 MHz. An early repeat does no harm.
const WAIT: Duration = Duration::from_millis(250);
const ATTEMPTS: u32 = 16;
const MOST_LOGS_KEPT: usize = 64;

pub trait Transport {
    fn send(&mut self, bytes: &[u8]) -> Result<()>;
    /// Gives 0 if nothing came within `wait`.
    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> Result<usize>;
    /// What is known of why nothing comes.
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
            // At random, so that the board's stored reply to an earlier process fits no request of this one.
            sequence: RandomState::new().hash_one(()) as u32,
            logs: Vec::new(),
            traffic: Traffic { port: name.into(), ..Traffic::default() },
        }
    }

    pub fn exchange(&mut self, command: &Command) -> Result<Answer> {
        self.sequence = self.sequence.wrapping_add(1);
        let (request, mut buffer) =
            (Request { sequence: self.sequence, command: command.clone() }, [0; MAX_FRAME]);
        let (frame, mut heard) = (link::encode(&request, &mut buffer)?, 0);
        for attempt in 0..ATTEMPTS {
            if interrupt::must_stop() {
                return Err(Interrupted.into());
            }
            self.traffic.repeats += u64::from(attempt > 0);
            self.transport.send(frame)?;
            if let Some(answer) = self.await_reply(&mut heard)? {
                self.traffic.round_trips += 1;
                return Ok(answer);
            }
        }
        let (name, seconds) = (&self.traffic.port, (WAIT * ATTEMPTS).as_secs());
        let advice = match self.transport.trouble() {
            Some(trouble) => trouble,
            None if heard > 0 => format!(
                "It sent {heard} bytes that hold no reply. Check that it runs covhound's firmware, at 115,200 baud"
            ),
            None if self.traffic.round_trips == 0 => {
                "Check that this is the board's port, and that it runs covhound's firmware".into()
            }
            None => "Check its cable and its power".into(),
        };
        bail!("the device on {name} has not answered for {seconds} s. {advice}")
    }

    /// Adds to `heard` the number of bytes that came.
    fn await_reply(&mut self, heard: &mut usize) -> Result<Option<Answer>> {
        let (deadline, mut buffer, mut reply) = (Instant::now() + WAIT, [0; MAX_FRAME], None);
        while reply.is_none()
            && let Some(wait) = deadline.checked_duration_since(Instant::now())
            && let length @ 1.. = self.transport.receive(&mut buffer, wait)?
        {
            *heard += length;
            for &byte in &buffer[..length] {
                let message = self.receiver.push(byte).and_then(Result::ok);
                match message.and_then(|message| postcard::from_bytes(message).ok()) {
                    Some(FromDevice::Reply { sequence, answer }) if sequence == self.sequence => {
                        reply = reply.or(Some(answer));
                    }
                    Some(FromDevice::Log(log)) if self.logs.len() < MOST_LOGS_KEPT => {
                        self.logs.push(log.into());
                    }
                    _ => {}
                }
            }
        }
        Ok(reply)
    }
}
