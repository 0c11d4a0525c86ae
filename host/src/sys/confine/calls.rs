//! The table of system calls that can change something outside a subject's folder.

/// The flags with which `open` can change a file.
pub const WRITING_FLAGS: [i32; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

// Linux has given new calls the same number on every architecture since 5.1.
const SYS_FCHMODAT2: i64 = 452;
const SYS_SETXATTRAT: i64 = 463;
const SYS_REMOVEXATTRAT: i64 = 466;
const SYS_FILE_SETATTR: i64 = 469;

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
    /// Its first argument says which call for sockets it is, and its second points to the arguments.
    SocketCall,
    Signals,
    /// The program runs under the same rules, so this is never refused.
    Starts(Target),
    /// It takes this many ids.
    SetsUser(usize),
    SetsGroup(usize),
    /// It acts on the whole machine, and would succeed in a test that root runs.
    Forbidden(&'static str),
}

/// A file that is named by the path at this position.
const fn path(path: usize, links: Links) -> Target {
    Target { folder: None, path: Some(path), links }
}

/// A file that is named as in `openat`: by the descriptor at this position, and the path after it.
const fn at(folder: usize, links: Links) -> Target {
    Target { folder: Some(folder), path: Some(folder + 1), links }
}

/// A file that is named by a descriptor in the first argument.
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

pub const SHARED_OBJECT: &str = "use a queue, a semaphore or memory that the whole machine shares";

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

/// Each guarded call's number, with what it does.
pub fn all_calls() -> impl Iterator<Item = (i64, Effect)> {
    CALLS.iter().chain(OLDER_CALLS).copied()
}

pub fn effect_of(number: i64) -> Option<Effect> {
    all_calls().find(|(known, _)| *known == number).map(|(_, effect)| effect)
}
