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

use super::Abandon;
use super::wire::{RESULTS_HEADER_SIZE, ResultsHeader, decode_results_header};
use crate::model::run::{End, Limit};
use crate::sys::confine::{Addresses, Confinement};
use crate::sys::process::Group;

/// A worker's own watchdog acts well before this, unless the subject has blocked its signal.
const PATIENCE: Duration = Duration::from_secs(4);
const GLANCE: Duration = Duration::from_millis(50);

/// Memory that both sides see. Only the pages in use take room.
pub fn shared_memory(size: usize) -> Result<File> {
    let file = File::from(rustix::fs::memfd_create("covhound", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.set_len(size as u64)
        .context("cannot make shared memory for the workers; is `ulimit -f` set?")?;
    Ok(file)
}

pub enum Reply {
    /// It stopped by itself: at the end, for lack of room, or to make way for a new process.
    Paused,
    /// It died or hung. The end is that of the first input without a record.
    Lost(End),
    /// The caller lost interest.
    Abandoned,
}

pub struct Worker {
    process: Group,
    socket: UnixStream,
    results: File,
    results_room: usize,
    /// Whether it has finished an input, and so may carry damage from it.
    pub is_used: bool,
    is_ready: bool,
}

impl Worker {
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
        drop(command);
        socket.set_read_timeout(Some(GLANCE))?;
        let mut worker =
            Self { process, socket, results, results_room, is_used: false, is_ready: false };
        if let Reply::Lost(end) = worker.wait(&|| false)? {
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
        // If it has died, waiting will tell.
        let _ = self.socket.write_all(command);
        Ok(())
    }

    pub fn header(&self) -> Result<ResultsHeader> {
        let mut bytes = [0; RESULTS_HEADER_SIZE];
        self.results.read_exact_at(&mut bytes, 0)?;
        Ok(decode_results_header(bytes))
    }

    pub fn records<'a>(&self, header: &ResultsHeader, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let size = header.size.min(self.results_room - RESULTS_HEADER_SIZE);
        buffer.resize(buffer.len().max(size), 0);
        self.results.read_exact_at(&mut buffer[..size], RESULTS_HEADER_SIZE as u64)?;
        Ok(&buffer[..size])
    }

    pub fn wait(&mut self, abandon: Abandon) -> Result<Reply> {
        let (mut done, mut since) = (0, Instant::now());
        loop {
            let mut reply = [0; 256];
            match self.socket.read(&mut reply) {
                Ok(size @ 2..) if reply[0] == b'!' => {
                    bail!("a worker gave up at {}", String::from_utf8_lossy(&reply[1..size]))
                }
                Ok(1..) => return Ok(Reply::Paused),
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => {
                    let signal = self.process.end()?.signal().unwrap_or(libc::SIGSEGV) as u8;
                    return Ok(if self.header()?.retiring {
                        Reply::Paused
                    } else {
                        Reply::Lost(End::by_signal(signal))
                    });
                }
            }
            if abandon() {
                return Ok(Reply::Abandoned);
            } else if std::mem::replace(&mut done, self.header()?.done) != done {
                since = Instant::now();
            } else if since.elapsed() > PATIENCE
                || self.is_ready && self.process.give_up_if_blocked(since.elapsed())
            {
                self.process.end()?;
                return Ok(Reply::Lost(End::Over(Limit::Waiting)));
            }
        }
    }
}
