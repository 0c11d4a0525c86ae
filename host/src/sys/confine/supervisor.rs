//! A thread that answers the system calls which the seccomp filter holds back, and remembers what it refused.
//!
//! Landlock refuses in silence, so a subject would go on as if a file were read-only and that would become its
//! test. The supervisor sees each attempt first, also those of the programs that a subject starts. It guards
//! against accidents only: another thread could change a path after it has been read.

use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, Shutdown, SocketFlags, SocketType,
};
use rustix::process::{Pid, Signal};
use seccompiler::sock_filter;

use super::OnRefusal;
use super::caller::Caller;
use super::calls::{self, HANDOVER_FLAGS};
use super::rules::{Call, Denial};
use crate::sys::process::descends_from;

const MOST_REFUSALS_KEPT: usize = 16;
/// Asks the kernel to switch straight between a caller and the supervisor, which is several times quicker.
const SYNC_WAKE_UP: libc::c_ulong = 1;

type Refusals = Arc<Mutex<Vec<String>>>;

pub struct Supervisor {
    /// Each new process sends its filter's listener through this socket.
    socket: Arc<OwnedFd>,
    refusals: Refusals,
    hides_programs: Arc<AtomicBool>,
}

impl Supervisor {
    pub fn start(writable: Vec<PathBuf>, on_refusal: OnRefusal) -> Result<Self> {
        let (socket, theirs) = rustix::net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let refusals = Refusals::default();
        let hides_programs = Arc::<AtomicBool>::default();
        let watch = Watch {
            writable,
            on_refusal,
            refusals: refusals.clone(),
            hides_programs: hides_programs.clone(),
        };
        std::thread::Builder::new().spawn(move || watch.serve(&theirs))?;
        Ok(Self { socket: socket.into(), refusals, hides_programs })
    }

    /// Gives the step that puts a new process under supervision. It allocates nothing, so it may run after `fork`.
    pub fn admission(&self) -> impl Fn(&[sock_filter]) -> std::io::Result<()> + use<> {
        let socket = self.socket.clone();
        move |filter| hand_over(listen(filter)?.as_fd(), socket.as_fd())
    }

    pub fn hide_programs(&self, hides: bool) {
        self.hides_programs.store(hides, Ordering::SeqCst);
    }

    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.refusals.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(&self.socket, Shutdown::Both);
    }
}

/// Installs a filter in this process, and gives what the kernel returns for these flags.
#[allow(unsafe_code)]
pub fn install(filter: &[sock_filter], flags: libc::c_ulong) -> std::io::Result<i32> {
    let program =
        libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
    // Older kernels would otherwise slow the subject down with defences against speculative execution.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel only reads the program, and seccompiler's instructions have the layout of libc's.
    match unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
    } {
        -1 => Err(std::io::Error::last_os_error()),
        result => Ok(result as i32),
    }
}

#[allow(unsafe_code)]
fn listen(filter: &[sock_filter]) -> std::io::Result<OwnedFd> {
    let listening = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // From Linux 5.19 on, a signal need not restart a call that the supervisor is already judging.
    let listener = install(filter, listening | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| install(filter, listening))?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener) })
}

/// Sends a listener, with the number of this process.
fn hand_over(listener: BorrowedFd, socket: BorrowedFd) -> std::io::Result<()> {
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attachment = SendAncillaryBuffer::new(&mut room);
    let listeners = [listener];
    attachment.push(SendAncillaryMessage::ScmRights(&listeners));
    let process = rustix::process::getpid().as_raw_nonzero().get().to_ne_bytes();
    rustix::net::sendmsg(socket, &[IoSlice::new(&process)], &mut attachment, HANDOVER_FLAGS)?;
    Ok(())
}

/// A confined process, and the listener that its calls and those of its descendants arrive on.
struct Supervised {
    root: Pid,
    listener: OwnedFd,
}

impl Supervised {
    /// `None` once the supervisor has been dropped.
    #[allow(unsafe_code)]
    fn receive(socket: &OwnedFd) -> Option<Self> {
        let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attachment = RecvAncillaryBuffer::new(&mut room);
        let mut process = [0; 4];
        let buffers = &mut [IoSliceMut::new(&mut process)];
        rustix::net::recvmsg(socket, buffers, &mut attachment, RecvFlags::CMSG_CLOEXEC).ok()?;
        let RecvAncillaryMessage::ScmRights(mut descriptors) = attachment.drain().next()? else {
            return None;
        };
        let listener = descriptors.next()?;
        // SAFETY: this request takes a number and no pointer. Kernels before 6.6 refuse it, which costs only time.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
        };
        Some(Self { root: Pid::from_raw(i32::from_ne_bytes(process))?, listener })
    }

    /// `None` if the caller has stopped waiting.
    #[allow(unsafe_code)]
    fn next_call(&self) -> Option<libc::seccomp_notif> {
        // SAFETY: the struct holds only integers, and it is the one that this request fills.
        unsafe {
            let mut call = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            (libc::ioctl(self.listener.as_raw_fd(), request, &raw mut call) == 0).then_some(call)
        }
    }

    /// A caller that was killed meanwhile has no memory left to read, and that is no refusal.
    #[allow(unsafe_code)]
    fn is_waiting(&self, id: u64) -> bool {
        let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
        // SAFETY: this request reads one 64-bit number.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), request, &id) == 0 }
    }

    /// Lets a call go on, or fails it with an error number.
    #[allow(unsafe_code)]
    fn answer(&self, id: u64, error: Option<i32>) {
        let flags = if error.is_none() { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let answer = libc::seccomp_notif_resp { id, val: 0, error: -error.unwrap_or(0), flags };
        // SAFETY: the struct is the one that this request reads. It fails only if the caller has died.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}

/// What the supervisor's thread owns.
struct Watch {
    writable: Vec<PathBuf>,
    on_refusal: OnRefusal,
    refusals: Refusals,
    hides_programs: Arc<AtomicBool>,
}

impl Watch {
    /// Only the latest process is served. Whatever an earlier one left running has its guarded calls fail.
    fn serve(&self, socket: &OwnedFd) {
        let mut current: Option<Supervised> = None;
        loop {
            let listener = current.as_ref().map(|current| &current.listener);
            let sources = [socket].into_iter().chain(listener);
            let mut sources: Vec<_> =
                sources.map(|source| PollFd::new(source, PollFlags::IN)).collect();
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
        // The first process has yet to start the subject itself.
        let is_first = Pid::from_raw(thread as i32) == Some(supervised.root);
        let call = Call {
            caller: Caller::new(thread),
            arguments: data.args,
            writable: &self.writable,
            root: supervised.root,
            lacks_programs: !is_first && self.hides_programs.load(Ordering::SeqCst),
        };
        let error = match calls::effect_of(data.nr.into()).map(|effect| call.judge(effect)) {
            None | Some(Ok(())) => None,
            Some(Err(Denial::Absent(error))) => Some(error),
            Some(Err(Denial::Refused(attempt))) => {
                // This comes before the answer, so that a run cannot end unnoticed.
                if supervised.is_waiting(id) {
                    self.report(attempt, thread, supervised.root);
                }
                Some(libc::EACCES)
            }
        };
        supervised.answer(id, error);
    }

    fn report(&self, attempt: String, thread: u32, root: Pid) {
        let mut refusals = self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        if refusals.len() < MOST_REFUSALS_KEPT {
            refusals.push(attempt);
        }
        // The leader of the caller's group is the process that runs the input, even if a program that it started is at fault.
        if self.on_refusal == OnRefusal::Signal
            && let Some(thread) = Pid::from_raw(thread as i32)
            && let Ok(leader) = rustix::process::getpgid(Some(thread))
            && descends_from(leader, root)
        {
            let _ = rustix::process::kill_process(leader, Signal::SYS);
        }
    }
}
