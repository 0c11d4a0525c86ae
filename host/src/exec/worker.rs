//! One worker process: starting it, waiting for it, and learning what became of it.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::request::Abandon;
use super::wire::{RESULTS_HEADER_SIZE, ResultsHeader, decode_results_header};
use crate::model::run::{End, Limit};
use crate::sys::confine::{Addresses, Confinement};
use crate::sys::process::{Child, Group, give_up_if_blocked};

/// How long one input may keep a worker. The worker's own watchdog acts well before this, unless
/// the subject has blocked its signal.
const WATCHDOG: Duration = Duration::from_secs(4);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// An answer that starts with this byte goes on to say where the worker itself failed.
const FATAL_ERROR: u8 = b'!';

/// Memory that covhound and a worker both see. Only the pages in use take room.
pub fn shared_memory(size: usize) -> Result<File> {
    let file = File::from(rustix::fs::memfd_create("covhound", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.set_len(size as u64)
        .context("cannot make shared memory for the workers; is `ulimit -f` set?")?;
    Ok(file)
}

/// How a wait for a worker ended.
pub enum Reply {
    /// It stopped by itself: at the end, for lack of room, or to make way for a new process.
    Paused,
    /// It died or hung in this way, during the first input that has no record.
    Lost(End),
    /// The caller gave up the batch.
    Abandoned,
}

pub struct Worker {
    process: Group,
    socket: UnixStream,
    results: File,
    results_room: usize,
    /// Whether it has finished an input, and so may carry damage from it.
    pub is_used: bool,
    /// Whether it has finished starting. Until then, Ctrl-C does not shorten the wait for it.
    is_ready: bool,
}

impl Worker {
    /// The worker gets its socket, the batch and its results as its three standard streams.
    pub fn start(
        program: &Path,
        confinement: &Confinement,
        batch: &File,
        results_room: usize,
    ) -> Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let results = shared_memory(results_room)?;
        confinement.empty().context("cannot empty a worker's scratch folder")?;
        let mut command = confinement.command(program, Addresses::Fixed)?;
        command
            .stdin(OwnedFd::from(theirs))
            .stdout(batch.try_clone()?)
            .stderr(results.try_clone()?);
        let process = Group::spawn(&mut command).context("cannot start a worker")?;
        // The command holds the worker's end of the socket, and would hide the worker's death.
        drop(command);
        socket.set_read_timeout(Some(POLL_INTERVAL))?;
        let mut worker =
            Self { process, socket, results, results_room, is_used: false, is_ready: false };
        if let Reply::Lost(end) = worker.wait(&|| false)? {
            // The results are its stderr, so they hold any message from the loader or from Python.
            let mut complaint = vec![0; 1024];
            worker.results.read_exact_at(&mut complaint, 0)?;
            bail!(
                "a worker failed as it started ({end:?}) {}",
                String::from_utf8_lossy(&complaint).trim_end_matches('\0')
            );
        }
        worker.is_ready = true;
        Ok(worker)
    }

    pub fn send(&mut self, command: &[u8]) -> Result<()> {
        self.results.write_all_at(&[0; RESULTS_HEADER_SIZE], 0)?;
        // If the worker has died, the wait that follows finds that out.
        let _ = self.socket.write_all(command);
        Ok(())
    }

    pub fn header(&self) -> Result<ResultsHeader> {
        let mut bytes = [0; RESULTS_HEADER_SIZE];
        self.results.read_exact_at(&mut bytes, 0)?;
        Ok(decode_results_header(bytes))
    }

    /// Copies the records into `buffer`, since the subject could still change the shared memory.
    pub fn records<'a>(&self, header: &ResultsHeader, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let size = header.size.min(self.results_room - RESULTS_HEADER_SIZE);
        buffer.resize(buffer.len().max(size), 0);
        self.results.read_exact_at(&mut buffer[..size], RESULTS_HEADER_SIZE as u64)?;
        Ok(&buffer[..size])
    }

    /// Waits until the worker answers, dies or stops making progress.
    pub fn wait(&mut self, abandon: Abandon) -> Result<Reply> {
        let mut done_before = 0;
        let mut last_progress = Instant::now();
        loop {
            if let Some(reply) = self.poll()? {
                return Ok(reply);
            }
            if abandon() {
                return Ok(Reply::Abandoned);
            }
            let done = self.header()?.done;
            if done != done_before {
                done_before = done;
                last_progress = Instant::now();
            } else if self.is_stuck(last_progress.elapsed()) {
                self.process.end()?;
                return Ok(Reply::Lost(End::Over(Limit::Waiting)));
            }
        }
    }

    /// Gives `None` if the worker is still busy after [`POLL_INTERVAL`].
    fn poll(&mut self) -> Result<Option<Reply>> {
        let mut answer = [0; 256];
        match self.socket.read(&mut answer) {
            Ok(size @ 2..) if answer[0] == FATAL_ERROR => {
                bail!("a worker gave up at {}", String::from_utf8_lossy(&answer[1..size]))
            }
            Ok(1..) => Ok(Some(Reply::Paused)),
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                Ok(None)
            }
            _ => self.reap().map(Some),
        }
    }

    /// Finds out why the worker's socket has closed.
    fn reap(&mut self) -> Result<Reply> {
        let signal = self.process.end()?.signal().unwrap_or(libc::SIGSEGV) as u8;
        if self.header()?.retiring {
            Ok(Reply::Paused)
        } else {
            Ok(Reply::Lost(End::by_signal(signal)))
        }
    }

    fn is_stuck(&self, waited: Duration) -> bool {
        waited > WATCHDOG || (self.is_ready && give_up_if_blocked(self.process.leader(), waited))
    }
}
