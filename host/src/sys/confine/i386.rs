//! The system calls of a 32-bit subject on x86-64. They have other numbers than the host's, some
//! come in several forms, and those for sockets may all arrive through one call.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use syscalls::{x86, x86_64};

use super::calls::{self, Effect, SHARED_OBJECT};

/// How seccomp names the architecture of such a call.
pub const ARCHITECTURE: u32 = 0x4000_0003;

/// The calls that `socketcall` can stand for and that are guarded, each after its number there.
pub const SOCKET_CALLS: [(u64, i64); 6] = [
    (1, libc::SYS_socket),
    (2, libc::SYS_bind),
    (3, libc::SYS_connect),
    (11, libc::SYS_sendto),
    (16, libc::SYS_sendmsg),
    (20, libc::SYS_sendmmsg),
];

/// The later forms of a call, for wider ids, offsets or times, have its name and one of these.
const SUFFIXES: [&str; 4] = ["", "32", "64", "_time64"];

const OWN_CALLS: [(x86::Sysno, Effect); 4] = [
    (x86::Sysno::socketcall, Effect::SocketCall),
    (x86::Sysno::ipc, Effect::Forbidden(SHARED_OBJECT)),
    (x86::Sysno::stime, Effect::Forbidden("set the clock")),
    (x86::Sysno::umount, Effect::Forbidden("unmount a file system")),
];

/// Linux has given new calls the same number on every architecture from this one on.
const FIRST_COMMON_NUMBER: i64 = 424;

/// Each guarded call's number, with what it does.
pub fn all_calls() -> Vec<(i64, Effect)> {
    let mut all: Vec<_> =
        OWN_CALLS.iter().map(|&(call, effect)| (call.id().into(), effect)).collect();
    for (number, effect) in calls::all_calls() {
        if number >= FIRST_COMMON_NUMBER {
            all.push((number, effect));
        } else if let Some(call) = x86_64::Sysno::new(number as usize) {
            let forms = SUFFIXES
                .iter()
                .filter_map(|suffix| format!("{call}{suffix}").parse::<x86::Sysno>().ok());
            all.extend(forms.map(|form| (form.id().into(), effect)));
        }
    }
    all
}

pub fn effect_of(number: i64) -> Option<Effect> {
    static EFFECTS: LazyLock<BTreeMap<i64, Effect>> =
        LazyLock::new(|| all_calls().into_iter().collect());
    EFFECTS.get(&number).copied()
}

#[cfg(target_arch = "x86_64")]
#[test]
fn every_form_of_a_guarded_call_is_guarded() {
    use x86::Sysno::{
        chown32, clock_settime64, open, read, setresuid32, truncate64, utimensat_time64,
    };
    let is_guarded = |call: x86::Sysno| effect_of(call.id().into()).is_some();
    assert!(
        [open, chown32, truncate64, setresuid32, utimensat_time64, clock_settime64]
            .into_iter()
            .all(is_guarded)
    );
    assert!(!is_guarded(read));
}
