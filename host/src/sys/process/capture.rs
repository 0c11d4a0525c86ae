//! Runs a command to its end, feeding its stdin and collecting its output, all on one thread.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::child::{Child, Pipes};
use super::group::Group;
use crate::sys::error::Interrupted;
use crate::sys::interrupt;

const MAX_STDERR: usize = 1 << 16;
/// The most that a pipe can hold. Reading no more at a time keeps an endless writer from holding
/// up the checks of the limits.
const LARGEST_READ: u64 = 1 << 20;
/// The end of the process wakes the poll, so this only serves to notice a limit or an interrupt.
const POLL_WITH_NOTICE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// On a kernel that has no pidfd, the end of the process is only noticed between polls.
const POLL_WITHOUT_NOTICE: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Status(ExitStatus),
    TimedOut,
    TooMuchOutput,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        matches!(self.ending, Ending::Status(status) if status.success())
    }

    pub fn was_killed_by(&self, signal: i32) -> bool {
        matches!(self.ending, Ending::Status(status) if status.signal() == Some(signal))
    }
}

/// Runs a command with pipes for its three streams. It is killed at either limit.
pub fn run(
    command: &mut Command,
    stdin: &[u8],
    time_limit: Duration,
    max_stdout: usize,
) -> Result<Finished> {
    run_until(command, stdin, max_stdout, |waited| waited > time_limit)
}

/// Like [`run`], but the caller says when the time is up.
pub fn run_while_wanted(
    command: &mut Command,
    stdin: &[u8],
    max_stdout: usize,
    is_overdue: &dyn Fn() -> bool,
) -> Result<Finished> {
    run_until(command, stdin, max_stdout, |_| is_overdue())
}

fn run_until(
    command: &mut Command,
    stdin: &[u8],
    max_stdout: usize,
    is_overdue: impl Fn(Duration) -> bool,
) -> Result<Finished> {
    let (mut group, pipes) = Group::spawn_with_pipes(command)?;
    follow(&mut group, pipes, stdin, max_stdout, is_overdue)
}

/// Feeds a child and collects its output, until it ends or passes a limit. `is_overdue` is given the
/// time since the start.
pub fn follow(
    child: &mut dyn Child,
    pipes: Pipes,
    stdin: &[u8],
    max_stdout: usize,
    is_overdue: impl Fn(Duration) -> bool,
) -> Result<Finished> {
    let mut stdin = InputPipe { pipe: nonblocking(pipes.stdin), unwritten: stdin };
    // One byte beyond the limit shows that the limit was passed.
    let mut stdout = OutputPipe::new(pipes.stdout, max_stdout.saturating_add(1));
    let mut stderr = OutputPipe::new(pipes.stderr, MAX_STDERR);

    let started = Instant::now();
    let ending = loop {
        stdin.feed();
        // This is asked before the pipes are drained, so that the last output is not lost.
        let has_ended = child.has_ended();
        stdout.drain();
        stderr.drain();
        if stdout.bytes.len() > max_stdout {
            break Ending::TooMuchOutput;
        } else if has_ended {
            break Ending::Status(child.end()?);
        } else if is_overdue(started.elapsed()) {
            break Ending::TimedOut;
        } else if interrupt::must_stop() {
            return Err(Interrupted.into());
        }
        wait_until_ready([&stdout.pipe, &stderr.pipe], &stdin.pipe, child.end_notice());
    };
    Ok(Finished { ending, stdout: stdout.bytes, stderr: stderr.bytes })
}

fn wait_until_ready(
    to_read: [&Option<File>; 2],
    to_write: &Option<File>,
    end_notice: Option<BorrowedFd>,
) {
    let timeout = if end_notice.is_some() { POLL_WITH_NOTICE } else { POLL_WITHOUT_NOTICE };
    let readable = to_read.into_iter().flatten().map(File::as_fd).chain(end_notice);
    let readable = readable.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
    let writable = to_write.iter().map(|file| PollFd::new(file, PollFlags::OUT));
    let mut files: Vec<_> = readable.chain(writable).collect();
    let _ = poll(&mut files, Some(&timeout));
}

fn nonblocking(pipe: OwnedFd) -> Option<File> {
    rustix::fs::fcntl_setfl(&pipe, rustix::fs::OFlags::NONBLOCK).ok()?;
    Some(pipe.into())
}

struct InputPipe<'a> {
    /// `None` once it is closed.
    pipe: Option<File>,
    unwritten: &'a [u8],
}

impl InputPipe<'_> {
    /// Writes what fits now. After the last byte it closes the pipe, so that the child reads EOF.
    fn feed(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.write(self.unwritten) {
            Ok(written) if written < self.unwritten.len() => {
                self.unwritten = &self.unwritten[written..];
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.pipe = None,
        }
    }
}

struct OutputPipe {
    /// `None` once it is closed.
    pipe: Option<File>,
    bytes: Vec<u8>,
    /// Bytes beyond this many are read and dropped.
    max_bytes: usize,
}

impl OutputPipe {
    fn new(pipe: OwnedFd, max_bytes: usize) -> Self {
        Self { pipe: nonblocking(pipe), bytes: Vec::new(), max_bytes }
    }

    /// Reads what the pipe holds now, and closes it at EOF.
    fn drain(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.take(LARGEST_READ).read_to_end(&mut self.bytes) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Ok(read) if read as u64 == LARGEST_READ => {}
            _ => self.pipe = None,
        }
        self.bytes.truncate(self.max_bytes);
    }
}
