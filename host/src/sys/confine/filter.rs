//! Compiles the table of guarded system calls into seccomp filters.

use std::collections::BTreeMap;

use anyhow::Result;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::calls::{Effect, NETWORK_REQUESTS, WRITING_FLAGS, all_calls};
use super::i386;
use super::seccomp::HANDOVER_FLAGS;

/// The `ioctl` requests that change a file's attributes.
const FS_IOC_SETFLAGS: u64 = 0x4008_6602;
const FS_IOC32_SETFLAGS: u64 = 0x4004_6602;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;
/// The positions of the request in `ioctl`, and of the flags in `sendmsg`.
const IOCTL_REQUEST: usize = 1;
const SENDMSG_FLAGS: usize = 2;

/// A use of seccomp. They are listed from the strongest down.
#[derive(Clone, Copy)]
pub enum Filter {
    /// Each guarded call waits for a supervisor's answer.
    Notifying(&'static [sock_filter]),
    /// For a system that allows no supervisor: the kernel is older than 5.5, or a container has a
    /// supervisor of its own, or /proc hides a child's memory.
    Killing(&'static [sock_filter]),
    None,
}

impl Filter {
    pub fn notifying() -> Result<Self> {
        // seccompiler has no action that notifies a listener, so another action holds its place.
        let placeholder = SeccompAction::Trace(0);
        let mut program = compile(|_| true, &placeholder)?;
        let return_code = (libc::BPF_RET | libc::BPF_K) as u16;
        let placeholder = u32::from(placeholder);
        for instruction in &mut program {
            if instruction.code == return_code && instruction.k == placeholder {
                instruction.k = libc::SECCOMP_RET_USER_NOTIF;
            }
        }
        Ok(Self::Notifying(program.leak()))
    }

    /// A filter alone cannot see paths. So this one kills a process at any change that Landlock
    /// might let through, even a change to a file inside the folder.
    pub fn killing() -> Result<Self> {
        Ok(Self::Killing(compile(may_escape_landlock, &SeccompAction::KillProcess)?.leak()))
    }
}

fn may_escape_landlock(effect: Effect) -> bool {
    use Effect::{Changes, ChangesOwner, Forbidden, Ioctl, Truncates};
    matches!(effect, Changes(..) | ChangesOwner(..) | Truncates(_) | Ioctl | Forbidden(_))
}

/// A program that takes `action` on the calls whose effect `is_stopped`, and allows all others.
fn compile(is_stopped: fn(Effect) -> bool, action: &SeccompAction) -> Result<BpfProgram> {
    let for_calls = |calls: Vec<(i64, Effect)>| -> Result<BpfProgram> {
        let mut rules = BTreeMap::new();
        for (number, effect) in calls.into_iter().filter(|&(_, effect)| is_stopped(effect)) {
            rules.insert(number, argument_rules(effect)?);
        }
        let architecture = std::env::consts::ARCH.try_into()?;
        Ok(SeccompFilter::new(rules, SeccompAction::Allow, action.clone(), architecture)?
            .try_into()?)
    };
    let native = for_calls(all_calls().collect())?;
    if cfg!(target_arch = "x86_64") {
        return Ok(with_i386(native, for_calls(i386::all_calls())?));
    }
    Ok(native)
}

/// seccompiler's programs serve one architecture, and it has none for 32-bit x86. Each starts with
/// three instructions, which load the architecture, compare it, and kill the process if it is
/// another. So the first program jumps to the second instead, and that compares with 32-bit x86.
fn with_i386(mut native: BpfProgram, mut second: BpfProgram) -> BpfProgram {
    const COMPARISON: usize = 1;
    const KILL: usize = 2;
    let distance = (native.len() - KILL - 1) as u32;
    native[KILL] =
        sock_filter { code: (libc::BPF_JMP | libc::BPF_JA) as u16, jt: 0, jf: 0, k: distance };
    second[COMPARISON].k = i386::ARCHITECTURE;
    native.extend(second);
    native
}

/// The filter stops a call if its arguments match any of these rules, or always if there are none.
/// Harmless uses, such as opening a file to read it, thus cost no trip to the supervisor.
fn argument_rules(effect: Effect) -> Result<Vec<SeccompRule>> {
    use SeccompCmpArgLen::{Dword, Qword};
    use SeccompCmpOp::{Eq, MaskedEq, Ne};
    match effect {
        Effect::Opens(_, flags) => WRITING_FLAGS
            .iter()
            .map(|&flag| rule(flags, Dword, MaskedEq(flag as u64), flag as u64))
            .collect(),
        Effect::Ioctl => Ok(vec![
            rule(IOCTL_REQUEST, Dword, Eq, FS_IOC_SETFLAGS)?,
            rule(IOCTL_REQUEST, Dword, Eq, FS_IOC32_SETFLAGS)?,
            rule(IOCTL_REQUEST, Dword, Eq, FS_IOC_FSSETXATTR)?,
            rule(IOCTL_REQUEST, Dword, MaskedEq(0xffff_ff00), NETWORK_REQUESTS)?,
        ]),
        Effect::Connects(address) => Ok(vec![rule(address, Qword, Ne, 0)?]),
        Effect::SendsMessage => {
            Ok(vec![rule(SENDMSG_FLAGS, Dword, Ne, HANDOVER_FLAGS.bits().into())?])
        }
        Effect::SocketCall => {
            i386::SOCKET_CALLS.iter().map(|&(number, _)| rule(0, Dword, Eq, number)).collect()
        }
        _ => Ok(Vec::new()),
    }
}

fn rule(
    position: usize,
    size: SeccompCmpArgLen,
    comparison: SeccompCmpOp,
    value: u64,
) -> Result<SeccompRule> {
    let condition = SeccompCondition::new(position as u8, size, comparison, value)?;
    Ok(SeccompRule::new(vec![condition])?)
}
