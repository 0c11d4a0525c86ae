//! The system calls that can change something outside a subject's folder, and a seccomp filter that stops at them.

use anyhow::Result;
use rustix::net::SendFlags;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// These mark the one message that passes the filter unseen: the one that hands over its listener.
pub const HANDOVER_FLAGS: SendFlags =
    SendFlags::NOSIGNAL.union(SendFlags::DONTROUTE).union(SendFlags::EOR);
pub const WRITING_FLAGS: [i32; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

// Linux has given new calls the same number on every architecture since 5.1.
const SYS_FCHMODAT2: i64 = 452;
const SYS_SETXATTRAT: i64 = 463;
const SYS_REMOVEXATTRAT: i64 = 466;
const SYS_FILE_SETATTR: i64 = 469;

const FS_IOC_SETFLAGS: u64 = 0x4008_6602;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;
/// The second byte of every `ioctl` request that reads or sets a network interface.
pub const NETWORK_REQUESTS: u64 = 0x8900;

/// Which arguments of a call name a file. Each number is an argument's position.
#[derive(Clone, Copy)]
pub struct Target {
    /// The descriptor that a relative path starts from. Without a path, it is the file itself.
    pub folder: Option<usize>,
    pub path: Option<usize>,
    pub links: Links,
}

/// What a call does when its path ends in a symbolic link.
#[derive(Clone, Copy)]
pub enum Links {
    Followed,
    NotFollowed,
    /// The argument at this position may hold `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// What a call does, and so what decides whether it may go on.
#[derive(Clone, Copy)]
pub enum Effect {
    /// The flags are at this position.
    Opens(Target, usize),
    /// The flags are in a `struct open_how`.
    OpensByStruct(Target),
    Writes(Target),
    Truncates(Target),
    Creates(Target),
    Removes(Target),
    Renames(Target, Target),
    Links(Target, Target),
    /// It changes this property of a file, which Landlock does not guard.
    Changes(&'static str, Target),
    /// The user's id is at this position, and the group's follows.
    ChangesOwner(Target, usize),
    Ioctl,
    MakesSocket,
    Binds,
    /// The socket's address is at this position, and its length follows.
    Connects(usize),
    SendsMessage,
    Signals,
    /// The program runs under the same rules, so this is never refused.
    Starts(Target),
    /// It takes this many ids.
    SetsUser(usize),
    SetsGroup(usize),
    /// It acts on the whole machine, and would succeed in a test that root runs.
    Forbidden(&'static str),
}

const fn path(path: usize, links: Links) -> Target {
    Target { folder: None, path: Some(path), links }
}

const fn at(folder: usize, links: Links) -> Target {
    Target { folder: Some(folder), path: Some(folder + 1), links }
}

pub const DESCRIPTOR: Target = Target { folder: Some(0), path: None, links: Links::Followed };

/// The calls that every architecture has.
#[rustfmt::skip]
const CALLS: &[(i64, Effect)] = {
    use {Effect::*, libc::*};
    use self::Links::{ByFlags, Followed, NotFollowed};
    &[
        (SYS_openat, Opens(at(0, Followed), 2)),
        (SYS_openat2, OpensByStruct(at(0, Followed))),
        (SYS_truncate, Truncates(path(0, Followed))),
        (SYS_mkdirat, Creates(at(0, NotFollowed))),
        (SYS_mknodat, Creates(at(0, NotFollowed))),
        (SYS_symlinkat, Creates(at(1, NotFollowed))),
        (SYS_unlinkat, Removes(at(0, NotFollowed))),
        (SYS_renameat, Renames(at(0, NotFollowed), at(2, NotFollowed))),
        (SYS_renameat2, Renames(at(0, NotFollowed), at(2, NotFollowed))),
        (SYS_linkat, Links(at(0, Followed), at(2, NotFollowed))),
        (SYS_execve, Starts(path(0, NotFollowed))),
        (SYS_execveat, Starts(at(0, NotFollowed))),

        (SYS_fchmod, Changes("mode", DESCRIPTOR)),
        (SYS_fchmodat, Changes("mode", at(0, Followed))),
        (SYS_FCHMODAT2, Changes("mode", at(0, ByFlags(3)))),
        (SYS_fchown, ChangesOwner(DESCRIPTOR, 1)),
        (SYS_fchownat, ChangesOwner(at(0, ByFlags(4)), 2)),
        (SYS_utimensat, Changes("times", at(0, ByFlags(3)))),
        (SYS_setxattr, Changes("attributes", path(0, Followed))),
        (SYS_lsetxattr, Changes("attributes", path(0, NotFollowed))),
        (SYS_fsetxattr, Changes("attributes", DESCRIPTOR)),
        (SYS_SETXATTRAT, Changes("attributes", at(0, ByFlags(2)))),
        (SYS_removexattr, Changes("attributes", path(0, Followed))),
        (SYS_lremovexattr, Changes("attributes", path(0, NotFollowed))),
        (SYS_fremovexattr, Changes("attributes", DESCRIPTOR)),
        (SYS_REMOVEXATTRAT, Changes("attributes", at(0, ByFlags(2)))),
        (SYS_FILE_SETATTR, Changes("attributes", at(0, ByFlags(4)))),
        (SYS_ioctl, Ioctl),

        (SYS_socket, MakesSocket),
        (SYS_bind, Binds),
        (SYS_connect, Connects(1)),
        (SYS_sendto, Connects(4)),
        (SYS_sendmsg, SendsMessage),
        (SYS_sendmmsg, SendsMessage),

        (SYS_kill, Signals),
        (SYS_tkill, Signals),
        (SYS_tgkill, Signals),
        (SYS_rt_sigqueueinfo, Signals),
        (SYS_rt_tgsigqueueinfo, Signals),

        (SYS_setuid, SetsUser(1)),
        (SYS_setreuid, SetsUser(2)),
        (SYS_setresuid, SetsUser(3)),
        (SYS_setgid, SetsGroup(1)),
        (SYS_setregid, SetsGroup(2)),
        (SYS_setresgid, SetsGroup(3)),
        (SYS_setgroups, Forbidden("change its groups")),
        (SYS_chroot, Forbidden("change its root folder")),
        (SYS_pivot_root, Forbidden("change its root folder")),
        (SYS_mount, Forbidden("mount a file system")),
        (SYS_move_mount, Forbidden("mount a file system")),
        (SYS_umount2, Forbidden("unmount a file system")),
        (SYS_swapon, Forbidden("change the swap space")),
        (SYS_swapoff, Forbidden("change the swap space")),
        (SYS_reboot, Forbidden("restart the machine")),
        (SYS_kexec_load, Forbidden("load a kernel")),
        (SYS_init_module, Forbidden("load a kernel module")),
        (SYS_finit_module, Forbidden("load a kernel module")),
        (SYS_delete_module, Forbidden("unload a kernel module")),
        (SYS_settimeofday, Forbidden("set the clock")),
        (SYS_clock_settime, Forbidden("set the clock")),
        (SYS_clock_adjtime, Forbidden("adjust the clock")),
        (SYS_adjtimex, Forbidden("adjust the clock")),
        (SYS_sethostname, Forbidden("rename the machine")),
        (SYS_setdomainname, Forbidden("rename the machine")),
        (SYS_ptrace, Forbidden("trace a process")),
        (SYS_process_vm_writev, Forbidden("write to another process's memory")),
        (SYS_io_uring_setup, Forbidden("use io_uring, whose requests cannot be watched")),
        (SYS_shmget, Forbidden(SHARED_OBJECT)),
        (SYS_shmctl, Forbidden(SHARED_OBJECT)),
        (SYS_semget, Forbidden(SHARED_OBJECT)),
        (SYS_semctl, Forbidden(SHARED_OBJECT)),
        (SYS_msgget, Forbidden(SHARED_OBJECT)),
        (SYS_msgctl, Forbidden(SHARED_OBJECT)),
        (SYS_mq_open, Forbidden(SHARED_OBJECT)),
        (SYS_mq_unlink, Forbidden(SHARED_OBJECT)),
    ]
};

const SHARED_OBJECT: &str = "use a queue, a semaphore or memory that the whole machine shares";

/// The older calls that only x86-64 keeps.
#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(i64, Effect)] = {
    use Effect::*;
    use libc::*;

    use self::Links::{Followed, NotFollowed};
    &[
        (SYS_open, Opens(path(0, Followed), 1)),
        (SYS_creat, Writes(path(0, Followed))),
        (SYS_mkdir, Creates(path(0, NotFollowed))),
        (SYS_mknod, Creates(path(0, NotFollowed))),
        (SYS_symlink, Creates(path(1, NotFollowed))),
        (SYS_unlink, Removes(path(0, NotFollowed))),
        (SYS_rmdir, Removes(path(0, NotFollowed))),
        (SYS_rename, Renames(path(0, NotFollowed), path(1, NotFollowed))),
        (SYS_link, Links(path(0, NotFollowed), path(1, NotFollowed))),
        (SYS_chmod, Changes("mode", path(0, Followed))),
        (SYS_chown, ChangesOwner(path(0, Followed), 1)),
        (SYS_lchown, ChangesOwner(path(0, NotFollowed), 1)),
        (SYS_utime, Changes("times", path(0, Followed))),
        (SYS_utimes, Changes("times", path(0, Followed))),
        (SYS_futimesat, Changes("times", at(0, Followed))),
        (SYS_iopl, Forbidden("use the processor's I/O ports")),
        (SYS_ioperm, Forbidden("use the processor's I/O ports")),
    ]
};
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(i64, Effect)] = &[];

fn all_calls() -> impl Iterator<Item = (i64, Effect)> {
    CALLS.iter().chain(OLDER_CALLS).copied()
}

pub fn effect_of(number: i64) -> Option<Effect> {
    all_calls().find(|(known, _)| *known == number).map(|(_, effect)| effect)
}

/// The arguments with which a call needs a look. With no rule, it always does.
fn rules(effect: Effect) -> Result<Vec<SeccompRule>> {
    use SeccompCmpArgLen::{Dword, Qword};
    use SeccompCmpOp::{Eq, MaskedEq, Ne};
    let conditions = match effect {
        Effect::Opens(_, flags) => {
            let has = |flag: i32| (flags, Dword, MaskedEq(flag as u64), flag as u64);
            WRITING_FLAGS.map(has).to_vec()
        }
        Effect::Ioctl => vec![
            (1, Dword, Eq, FS_IOC_SETFLAGS),
            (1, Dword, Eq, FS_IOC_FSSETXATTR),
            (1, Dword, MaskedEq(0xffff_ff00), NETWORK_REQUESTS),
        ],
        Effect::Connects(address) => vec![(address, Qword, Ne, 0)],
        Effect::SendsMessage => vec![(2, Dword, Ne, HANDOVER_FLAGS.bits().into())],
        _ => Vec::new(),
    };
    let mut rules = Vec::new();
    for (position, size, comparison, value) in conditions {
        let condition = SeccompCondition::new(position as u8, size, comparison, value)?;
        rules.push(SeccompRule::new(vec![condition])?);
    }
    Ok(rules)
}

fn compile(
    calls: impl Iterator<Item = (i64, Effect)>,
    action: SeccompAction,
) -> Result<BpfProgram> {
    let calls = calls.map(|(number, effect)| Ok((number, rules(effect)?)));
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(
        calls.collect::<Result<_>>()?,
        SeccompAction::Allow,
        action,
        architecture,
    )?;
    Ok(filter.try_into()?)
}

/// A filter that makes each of these calls wait for a supervisor's answer.
pub fn asking_filter() -> Result<BpfProgram> {
    // seccompiler has no action that notifies a listener, so another action holds its place.
    let placeholder = SeccompAction::Trace(0);
    let mut program = compile(all_calls(), placeholder.clone())?;
    let returns_placeholder = ((libc::BPF_RET | libc::BPF_K) as u16, u32::from(placeholder));
    for instruction in &mut program {
        if (instruction.code, instruction.k) == returns_placeholder {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(program)
}

/// A filter for a system that allows no supervisor. It cannot see paths, so it ends a process
/// at any change to a file that Landlock might let through, even inside the folder.
pub fn killing_filter() -> Result<BpfProgram> {
    let escapes_landlock = |(_, effect): &(i64, Effect)| {
        use Effect::{Changes, ChangesOwner, Forbidden, Ioctl, Truncates};
        matches!(effect, Changes(..) | ChangesOwner(..) | Truncates(_) | Ioctl | Forbidden(_))
    };
    compile(all_calls().filter(escapes_landlock), SeccompAction::KillProcess)
}
