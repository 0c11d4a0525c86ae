//! The kernel's side of seccomp: installing a filter, and receiving and answering the system calls
//! that it holds back.

use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use rustix::process::Pid;
use seccompiler::sock_filter;

/// The filter lets a message with exactly these flags pass. The message that hands over the
/// listener must, since nobody could answer a held call before it has arrived.
pub const HANDOVER_FLAGS: SendFlags =
    SendFlags::NOSIGNAL.union(SendFlags::DONTROUTE).union(SendFlags::EOR);
/// Asks the kernel to switch straight between a caller and the supervisor, which is several times
/// quicker.
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// Installs a filter that needs no supervisor in this process.
pub fn install(filter: &[sock_filter]) -> std::io::Result<()> {
    install_with_flags(filter, 0)?;
    Ok(())
}

/// Installs a filter in this process, and gives what the kernel returns for these flags.
#[allow(unsafe_code)]
fn install_with_flags(filter: &[sock_filter], flags: libc::c_ulong) -> std::io::Result<i32> {
    let program =
        libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
    // Older kernels would otherwise slow the subject with defences against speculative execution.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel only reads the program, and seccompiler's instructions have the layout of
    // libc's.
    let result =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
    if result == -1 { Err(std::io::Error::last_os_error()) } else { Ok(result as i32) }
}

/// Installs a filter in this process, and gives the descriptor on which its held calls arrive.
#[allow(unsafe_code)]
pub fn install_with_listener(filter: &[sock_filter]) -> std::io::Result<OwnedFd> {
    let listening = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // From Linux 5.19 on, a signal need not restart a call that the supervisor is already judging.
    let listener =
        install_with_flags(filter, listening | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install_with_flags(filter, listening))?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener) })
}

/// Sends a listener to the supervisor, with the number of this process.
pub fn hand_over(listener: BorrowedFd, socket: BorrowedFd) -> std::io::Result<()> {
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attachment = SendAncillaryBuffer::new(&mut room);
    let listeners = [listener];
    attachment.push(SendAncillaryMessage::ScmRights(&listeners));
    let process = rustix::process::getpid().as_raw_nonzero().get().to_ne_bytes();
    rustix::net::sendmsg(socket, &[IoSlice::new(&process)], &mut attachment, HANDOVER_FLAGS)?;
    Ok(())
}

/// A confined process, and the listener that its calls and those of its descendants arrive on.
pub struct Supervised {
    pub root: Pid,
    pub listener: OwnedFd,
}

impl Supervised {
    /// Takes what [`hand_over`] sent. It gives `None` once the socket has been shut down.
    #[allow(unsafe_code)]
    pub fn receive(socket: &OwnedFd) -> Option<Self> {
        let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attachment = RecvAncillaryBuffer::new(&mut room);
        let mut process = [0; 4];
        let buffers = &mut [IoSliceMut::new(&mut process)];
        rustix::net::recvmsg(socket, buffers, &mut attachment, RecvFlags::CMSG_CLOEXEC).ok()?;
        let RecvAncillaryMessage::ScmRights(mut descriptors) = attachment.drain().next()? else {
            return None;
        };
        let listener = descriptors.next()?;
        // SAFETY: this request takes a number and no pointer. Kernels before 6.6 refuse it, which
        // costs only time.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
        };
        Some(Self { root: Pid::from_raw(i32::from_ne_bytes(process))?, listener })
    }

    /// The next held call, or `None` if its caller has stopped waiting.
    #[allow(unsafe_code)]
    pub fn next_call(&self) -> Option<libc::seccomp_notif> {
        // SAFETY: the struct holds only integers, and it is the one that this request fills.
        unsafe {
            let mut call = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            (libc::ioctl(self.listener.as_raw_fd(), request, &raw mut call) == 0).then_some(call)
        }
    }

    /// Whether the caller still waits for the answer to the call with this id.
    #[allow(unsafe_code)]
    pub fn is_waiting(&self, id: u64) -> bool {
        let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
        // SAFETY: this request reads one 64-bit number.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), request, &id) == 0 }
    }

    /// Lets a call go on, or fails it with an error number.
    #[allow(unsafe_code)]
    pub fn answer(&self, id: u64, error: Option<i32>) {
        let flags = if error.is_none() { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let answer = libc::seccomp_notif_resp { id, val: 0, error: -error.unwrap_or(0), flags };
        // SAFETY: the struct is the one that this request reads. The request fails only if the
        // caller has died.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}
