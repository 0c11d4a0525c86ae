//! Starts confined processes through a launcher, which is a small program that is confined already.
//!
//! Confining a process takes a fork of covhound and a new seccomp filter, and so costs several times
//! what a short test does. A launcher pays that once. runtime/launch/requests.h has its protocol.

use std::ffi::OsStr;
use std::io::{ErrorKind, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread::ThreadId;

use anyhow::{Context, Result};
use rustix::net::{RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use rustix::process::{Pid, Signal};

use super::confinement::{Confinement, PROGRAM_NAME};
use super::restrictions::Addresses;
use crate::sys::process::{Child, Group, Pipes};

pub struct Launcher {
    program: PathBuf,
    addresses: Addresses,
    /// The launcher's own environment.
    variables: Vec<(String, String)>,
    /// It is started when it is first needed, and again whenever it has become unfit.
    running: Option<Running>,
}

struct Running {
    process: Group,
    socket: UnixStream,
    /// The kernel kills a confined process when the thread that started it ends.
    started_by: ThreadId,
}

/// A process that a launcher was asked for. Dropping it kills its group.
pub struct Launched<'a> {
    launcher: &'a mut Option<Running>,
    /// `None` if the launcher died before it could start one.
    id: Option<Pid>,
    status: Option<ExitStatus>,
}

impl Launcher {
    pub fn new(program: &Path, addresses: Addresses, variables: &[(&str, &str)]) -> Self {
        let variables =
            variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Self { program: program.into(), addresses, variables, running: None }
    }

    /// Starts the program of `command`, with its arguments, its folder and only its variables. Every
    /// call must name the same confinement, and nothing else may be started in that.
    pub fn spawn(
        &mut self,
        confinement: &Confinement,
        command: &Command,
    ) -> Result<(Launched<'_>, Pipes)> {
        let thread = std::thread::current().id();
        let mut running = match self.running.take() {
            Some(running) if running.started_by == thread => running,
            _ => self.start(confinement).context("cannot start the launcher of tests")?,
        };
        let (pipes, streams) = Pipes::new()?;
        let id = match running.request(command, streams) {
            Ok(id) if id < 0 => {
                return Err(std::io::Error::from_raw_os_error(-id))
                    .with_context(|| format!("cannot start {}", command.get_program().display()));
            }
            Ok(id) => Pid::from_raw(id),
            // A subject that is its own launcher can fail as it starts. That is then the test's end.
            Err(_) => None,
        };
        self.running = Some(running);
        Ok((Launched { launcher: &mut self.running, id, status: None }, pipes))
    }

    fn start(&self, confinement: &Confinement) -> Result<Running> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = confinement.command_for_launcher(&self.program, self.addresses)?;
        command.envs(self.variables.iter().cloned());
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        let process = Group::spawn(&mut command)?;
        Ok(Running { process, socket, started_by: std::thread::current().id() })
    }
}

impl Running {
    /// Returns the launcher's first answer.
    fn request(&mut self, command: &Command, streams: [OwnedFd; 3]) -> std::io::Result<i32> {
        let (header, strings) = encode(command);
        let streams = streams.each_ref().map(AsFd::as_fd);
        let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut room);
        attached.push(SendAncillaryMessage::ScmRights(&streams));
        let message = [header.as_flattened(), &strings].concat();
        let parts = [IoSlice::new(&message)];
        let sent = rustix::net::sendmsg(&self.socket, &parts, &mut attached, SendFlags::NOSIGNAL)?;
        self.socket.write_all(&message[sent..])?;
        self.read_word()
    }

    fn read_word(&mut self) -> std::io::Result<i32> {
        let mut word = [0; 4];
        self.socket.read_exact(&mut word)?;
        Ok(i32::from_ne_bytes(word))
    }

    /// The wait status of the process, and whether the launcher can take another request.
    fn read_end(&mut self) -> std::io::Result<(ExitStatus, bool)> {
        Ok((ExitStatus::from_raw(self.read_word()?), self.read_word()? != 0))
    }
}

/// The words of a `struct header`, and the strings that follow it.
fn encode(command: &Command) -> ([[u8; 4]; 3], Vec<u8>) {
    let mut strings = Vec::new();
    let mut put = |parts: &[&OsStr]| {
        strings.extend(parts.iter().flat_map(|part| part.as_bytes()));
        strings.push(0);
    };
    put(&[command.get_current_dir().map_or(".".as_ref(), Path::as_os_str)]);
    put(&[command.get_program()]);
    put(&[PROGRAM_NAME.as_ref()]);
    for argument in command.get_args() {
        put(&[argument]);
    }
    for (name, value) in command.get_envs() {
        put(&[name, "=".as_ref(), value.unwrap_or_default()]);
    }
    let header = [strings.len(), 1 + command.get_args().len(), command.get_envs().len()];
    (header.map(|word| (word as u32).to_ne_bytes()), strings)
}

impl Child for Launched<'_> {
    fn id(&self) -> Option<Pid> {
        self.id
    }

    fn end_notice(&self) -> Option<BorrowedFd<'_>> {
        self.launcher.as_ref().map(|running| running.socket.as_fd())
    }

    fn has_ended(&self) -> bool {
        let Some(socket) = self.end_notice() else { return true };
        let peeked = rustix::net::recv(socket, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        !peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    fn end(&mut self) -> std::io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let has_ended = self.has_ended();
        let Some(mut running) = self.launcher.take() else {
            return Err(ErrorKind::NotFound.into());
        };
        let status = if has_ended && let Ok((status, can_go_on)) = running.read_end() {
            *self.launcher = can_go_on.then_some(running);
            status
        } else {
            if let Some(id) = self.id {
                let _ = rustix::process::kill_process_group(id, Signal::KILL);
            }
            // The process dies with its launcher, even if it has moved to another group.
            running.process.end()?
        };
        self.status = Some(status);
        Ok(status)
    }
}

impl Drop for Launched<'_> {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
