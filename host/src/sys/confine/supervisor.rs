//! A thread that answers the system calls which the seccomp filter holds back, and remembers what
//! it refused.
//!
//! Landlock refuses in silence, so a subject would go on as if a file were read-only, and its test
//! would come to expect that. The supervisor sees each attempt first, even those of the programs
//! that a subject starts. It guards against accidents only, since another thread could change a
//! path after it has been read.

use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{AddressFamily, Shutdown, SocketFlags, SocketType};
use rustix::process::{Pid, Signal};
use seccompiler::sock_filter;

use super::caller::Caller;
use super::rules::{Call, Denial};
use super::seccomp::{self, Supervised};
use super::{calls, i386};
use crate::sys::process::{descends_from, parent_of};

const MAX_REFUSALS_KEPT: usize = 16;

/// What follows when the supervisor refuses a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRefusal {
    /// The call fails, and the process goes on.
    Fail,
    /// The process also gets SIGSYS. That tells a worker that its input is no test, and ends any
    /// other process.
    Signal,
}

/// What a [`Supervisor`] and its thread share.
#[derive(Default)]
struct Shared {
    refusals: Mutex<Vec<String>>,
    hides_programs: AtomicBool,
    has_launcher: AtomicBool,
}

/// Owns the thread, which ends when this is dropped.
pub struct Supervisor {
    /// Each new process sends its filter's listener through this socket.
    socket: Arc<OwnedFd>,
    shared: Arc<Shared>,
}

impl Supervisor {
    pub fn start(writable: Vec<PathBuf>, on_refusal: OnRefusal) -> Result<Self> {
        let (sender, receiver) = rustix::net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let shared = Arc::<Shared>::default();
        let server = Server { writable, on_refusal, shared: shared.clone() };
        std::thread::Builder::new().spawn(move || server.serve(&receiver))?;
        Ok(Self { socket: sender.into(), shared })
    }

    pub fn handle(&self) -> SupervisorHandle {
        SupervisorHandle { socket: self.socket.clone() }
    }

    pub fn hide_programs(&self, hides: bool) {
        self.shared.hides_programs.store(hides, Ordering::SeqCst);
    }

    /// From now on, the process that covhound starts is a launcher and no part of the subject.
    pub fn expect_launcher(&self) {
        self.shared.has_launcher.store(true, Ordering::SeqCst);
    }

    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.refusals.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(&self.socket, Shutdown::Both);
    }
}

/// What a new process needs to reach its supervisor.
pub struct SupervisorHandle {
    socket: Arc<OwnedFd>,
}

impl SupervisorHandle {
    /// Puts the calling process under supervision. It allocates nothing, so it may run between fork
    /// and exec.
    pub fn attach(&self, filter: &[sock_filter]) -> std::io::Result<()> {
        let listener = seccomp::install_with_listener(filter)?;
        seccomp::hand_over(listener.as_fd(), self.socket.as_fd())
    }
}

/// What the supervisor's thread owns.
struct Server {
    writable: Vec<PathBuf>,
    on_refusal: OnRefusal,
    shared: Arc<Shared>,
}

impl Server {
    /// Serves only the latest process. If an earlier one left something running, its guarded calls
    /// fail, because its listener is closed.
    fn serve(&self, socket: &OwnedFd) {
        let mut current: Option<Supervised> = None;
        loop {
            let mut sources = vec![PollFd::new(socket, PollFlags::IN)];
            if let Some(supervised) = &current {
                sources.push(PollFd::new(&supervised.listener, PollFlags::IN));
            }
            let _ = poll(&mut sources, None);
            let has_new_process = !sources[0].revents().is_empty();
            let events = sources.get(1).map_or(PollFlags::empty(), PollFd::revents);
            if has_new_process {
                let Some(new) = Supervised::receive(socket) else { return };
                current = Some(new);
            } else if let Some(supervised) = &current
                && events.contains(PollFlags::IN)
            {
                self.answer_one(supervised);
            } else if events.contains(PollFlags::HUP) {
                current = None;
            }
        }
    }

    fn answer_one(&self, supervised: &Supervised) {
        let Some(libc::seccomp_notif { id, pid: thread, data, .. }) = supervised.next_call() else {
            return;
        };
        let launcher = self.shared.has_launcher.load(Ordering::SeqCst).then_some(supervised.root);
        // Programs are not hidden from a process that has yet to exec the subject itself.
        let is_starting = || match Pid::from_raw(thread as i32) {
            Some(caller) if caller == supervised.root => true,
            Some(caller) => launcher.is_some() && parent_of(caller) == launcher,
            None => false,
        };
        let (effect, word_size) = match data.arch {
            i386::ARCHITECTURE => (i386::effect_of(data.nr.into()), size_of::<u32>()),
            _ => (calls::effect_of(data.nr.into()), size_of::<usize>()),
        };
        // The kernel ignores the upper half of a register in a 32-bit call.
        let word_mask = u64::MAX >> (u64::BITS as usize - 8 * word_size);
        let call = Call {
            caller: Caller::new(thread),
            arguments: data.args.map(|argument| argument & word_mask),
            word_size,
            writable: &self.writable,
            root: supervised.root,
            launcher,
            lacks_programs: &|| self.shared.hides_programs.load(Ordering::SeqCst) && !is_starting(),
        };
        let error = match effect.map(|effect| call.judge(effect)) {
            None | Some(Ok(())) => None,
            Some(Err(Denial::Absent(error))) => Some(error),
            Some(Err(Denial::Refused(attempt))) => {
                // The refusal is recorded before the answer, so that the run cannot end first. A
                // caller that was killed meanwhile only seems at fault, as its memory is gone.
                if supervised.is_waiting(id) && !works_for(launcher, thread) {
                    self.report(attempt, thread, supervised.root);
                }
                Some(libc::EACCES)
            }
        };
        supervised.answer(id, error);
    }

    fn report(&self, attempt: String, thread: u32, root: Pid) {
        let mut refusals = self.shared.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        if refusals.len() < MAX_REFUSALS_KEPT {
            refusals.push(attempt);
        }
        // The signal goes to the leader of the caller's group. That is the process which runs the
        // input, even if a program that it started is at fault.
        if self.on_refusal == OnRefusal::Signal
            && let Some(leader) = group_leader(thread)
            && descends_from(leader, root)
        {
            let _ = rustix::process::kill_process(leader, Signal::SYS);
        }
    }
}

/// Whether the thread is the launcher's, or that of a program which it ran while it prepared for
/// the tests. Each test has a process group of its own, and must not be blamed for those.
fn works_for(launcher: Option<Pid>, thread: u32) -> bool {
    launcher.is_some() && group_leader(thread) == launcher
}

fn group_leader(thread: u32) -> Option<Pid> {
    rustix::process::getpgid(Some(Pid::from_raw(thread as i32)?)).ok()
}
