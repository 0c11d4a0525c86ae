//! The sandbox around a subject: a scratch folder, an empty environment, resource limits, Landlock
//! and a seccomp filter.
//!
//! - [`caller`]: reads the memory of a process that waits in a system call, and resolves its paths.
//! - [`calls`]: the table of system calls that can reach outside the folder.
//! - [`confinement`]: [`Confinement`], which starts processes in the sandbox.
//! - [`enforced`](mod@enforced): which of the guarantees hold on this system.
//! - [`i386`]: the same calls as a 32-bit subject makes them.
//! - [`filter`]: compiles the table into seccomp filters.
//! - [`fork`]: what happens just before and just after the fork of a subject.
//! - [`launcher`]: starts many processes from one that is confined already.
//! - [`restrictions`]: resource limits, privileges and Landlock's rules.
//! - [`rules`]: decides whether one system call may go on.
//! - [`seccomp`]: the kernel's interface for installing a filter and answering the calls it holds.
//! - [`supervisor`]: the thread that receives those calls and applies the rules.
//!
//! All `unsafe` code of the crate is in [`fork`] and [`seccomp`].

mod caller;
mod calls;
mod confinement;
mod enforced;
mod filter;
mod fork;
mod i386;
mod launcher;
mod restrictions;
mod rules;
mod seccomp;
mod supervisor;

pub use self::confinement::Confinement;
pub use self::enforced::{Enforced, enforced};
pub use self::fork::{hide_secrets, kill_when_thread_ends, release_unused_memory};
pub use self::launcher::Launcher;
pub use self::restrictions::{Addresses, MAX_ADDRESS_SPACE};
pub use self::supervisor::OnRefusal;
